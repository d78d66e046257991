/*
 * With one layer, the tag trees need only the nodes above the current row of blocks, and those make a binary heap:
 * the block in column x is node `leaves + x`, node n's parent is n / 2, and node 0 stands above the root. A node is
 * set up on reaching its top left block. It holds its missing planes, once they have been coded.
 */
#include "lib/format/packets/packet_single_layer.h"

#include "kernels/common/passes.h"
#include "lib/format/packets/packet_fields.h"

enum {
    MOST_DEPTH = DWT_NO_PRECINCTS_LOG2 - 2,
    PENDING = UINT8_MAX - 1, /* included, with its planes yet to come */
    EXCLUDED = UINT8_MAX,
    LONGEST_RUN = 64,
    SAME_PLANES_ONE_PASS = 2, /* the bits 1 and 0 */
};

// The analyser cannot follow the heap's indices, and takes nodes for unset.
// NOLINTBEGIN(clang-analyzer-core.uninitialized.*,clang-analyzer-core.UndefinedBinaryOperatorResult)

typedef struct band_row {
    uint32_t width, height, leaves;
    uint32_t y, first_block;
    uint8_t nodes[1 << MOST_DEPTH];
} band_row;

static bool is_single_layer(const dwt_packet *packet)
{
    return !packet->state && packet->coding->coder != DWT_CODER_MIXED && !dwt_style_has_segments(packet->coding->style);
}

DWT_INLINE void start_band(band_row *row, const dwt_band *band, dwt_rect blocks)
{
    row->width = dwt_rect_width(blocks);
    row->height = dwt_rect_height(blocks);
    row->leaves = 1u << dwt_tree_depth(blocks);
    row->y = 0;
    row->first_block = dwt_block_index(band, blocks.x0, blocks.y0);
    row->nodes[0] = 0;
}

/* The number of nodes above a leaf whose top left block it is. */
DWT_INLINE unsigned count_corners(const band_row *row, uint32_t leaf)
{
    return (unsigned)__builtin_ctz(leaf | row->y);
}

/* The level of the highest pending node above a leaf whose parent is one. */
DWT_INLINE unsigned highest_pending(const band_row *row, uint32_t leaf)
{
    unsigned level = 1;
    while (row->nodes[leaf >> (level + 1)] == PENDING)
        level++;
    return level;
}

typedef struct header_reader {
    dwt_bit_reader bits;
    dwt_contribution *contribution;
    uint64_t body_size;
} header_reader;

/* Reads up to the leaf's own planes, and returns its parent's, or EXCLUDED. They stop rising at the limit. */
DWT_INLINE unsigned get_path(dwt_bit_reader *bits, band_row *row, uint32_t leaf)
{
    uint8_t *nodes = row->nodes;
    if (!((leaf | row->y) & 1))
        for (unsigned level = count_corners(row, leaf); level > 0; level--)
            nodes[leaf >> level] = nodes[leaf >> level >> 1] == EXCLUDED ? EXCLUDED : EXCLUDED - dwt_bits_get(bits, 1);
    unsigned planes = nodes[leaf >> 1];
    if (planes == EXCLUDED || !dwt_bits_get(bits, 1))
        return EXCLUDED;
    if (planes != PENDING)
        return planes;
    unsigned level = highest_pending(row, leaf);
    for (planes = nodes[leaf >> level >> 1]; level > 0; level--) {
        planes += dwt_bits_get_short_run(bits, 0);
        nodes[leaf >> level] = planes = DWT_MIN(planes, (unsigned)LONGEST_RUN);
    }
    return planes;
}

DWT_INLINE bool read_row(header_reader *self, band_row *row, bool is_ht)
{
    dwt_bit_reader *bits = &self->bits;
    const uint32_t to_block = row->first_block - row->leaves;
    const uint32_t end = row->leaves + row->width;
    for (uint32_t leaf = row->leaves; leaf < end; leaf++) {
        unsigned planes = get_path(bits, row, leaf);
        if (planes == EXCLUDED)
            continue;
        dwt_bits_top_up(bits);
        /* HT encoders give a band's blocks the same planes. */
        const bool usual = is_ht && dwt_bits_accept(bits, SAME_PLANES_ONE_PASS, 2);
        planes += usual ? 0 : dwt_bits_get_short_run(bits, 0);
        const unsigned passes = usual ? 1 : dwt_get_pass_count(bits);
        if (planes >= LONGEST_RUN || (is_ht && passes > 1))
            return false;
        const unsigned size = dwt_length_bits(DWT_FIRST_LBLOCK + dwt_bits_get_short_run(bits, 1), passes);
        if (size > DWT_MOST_LENGTH_BITS)
            return false;
        const uint32_t length = dwt_bits_get(bits, size);
        if (is_ht && length == 0)
            continue;
        *self->contribution++ = (dwt_contribution){
            .part = {.offset = self->body_size,
                     .length = length,
                     .first_detail = !is_ht,
                     .passes = passes,
                     .missing_planes = planes,
                     .is_ht = is_ht},
            .block = to_block + leaf,
        };
        self->body_size += length;
    }
    return true;
}

DWT_INLINE bool read_bands(header_reader *self, dwt_packet_reader *reader, const dwt_packet *packet, bool is_ht)
{
    band_row row;
    dwt_list *contributions = reader->contributions;
    for (unsigned b = 0; b < packet->resolution->band_count; b++) {
        const dwt_band *band = &packet->resolution->bands[b];
        const dwt_rect blocks = dwt_packet_blocks(packet, band);
        if (dwt_rect_is_empty(blocks))
            continue;
        if (!dwt_rect_holds(band->grid, blocks.x0, blocks.y0) ||
            !dwt_rect_holds(band->grid, blocks.x1 - 1, blocks.y1 - 1))
            return false;
        for (start_band(&row, band, blocks); row.y < row.height; row.y++) {
            if (contributions->capacity - contributions->count < row.width &&
                !dwt_list_reserve(contributions, row.width, sizeof(dwt_contribution), reader->arena))
                return false;
            self->contribution = (dwt_contribution *)contributions->items + contributions->count;
            if (!read_row(self, &row, is_ht))
                return false;
            contributions->count = (size_t)(self->contribution - (dwt_contribution *)contributions->items);
            row.first_block += dwt_rect_width(band->grid);
        }
    }
    return true;
}

bool dwt_read_single_layer_header(dwt_packet_reader *reader, const dwt_packet *packet, dwt_source *source,
                                  uint64_t *offset)
{
    if (!is_single_layer(packet))
        return false;
    const size_t contribution_count = reader->contributions->count;
    header_reader self = {.bits = {.offset = *offset, .source = source}};
    dwt_bits_top_up(&self.bits);
    const bool is_ht = packet->coding->coder == DWT_CODER_HT;
    if (dwt_bits_get(&self.bits, 1) &&
        !(is_ht ? read_bands(&self, reader, packet, true) : read_bands(&self, reader, packet, false))) {
        reader->contributions->count = contribution_count;
        return false;
    }
    reader->body_size = self.body_size;
    *offset = dwt_bits_end(self.bits);
    return true;
}

typedef struct header_writer {
    dwt_bit_writer bits;
    dwt_run *run;
    uint64_t body_size;
} header_writer;

/* The least missing planes below each node, or EXCLUDED. Level 0 is not stored: that is the blocks themselves. */
typedef struct pyramid {
    uint8_t *levels[MOST_DEPTH + 1];
    uint32_t widths[MOST_DEPTH + 1];
} pyramid;

DWT_INLINE uint8_t planes_of(const dwt_block *block)
{
    return block->passes ? block->missing_planes : EXCLUDED;
}

DWT_INLINE uint8_t least_of(uint8_t a, uint8_t b, uint8_t c, uint8_t d)
{
    return DWT_MIN(DWT_MIN(a, b), DWT_MIN(c, d));
}

DWT_INLINE uint8_t *node_at(const pyramid *tree, unsigned level, uint32_t x, uint32_t y)
{
    return tree->levels[level] + (size_t)(y >> level) * tree->widths[level] + (x >> level);
}

/* `room` has a byte for each block, and for each level. */
static void build_pyramid(pyramid *tree, uint8_t *room, const band_row *row, const dwt_block *blocks, size_t pitch)
{
    uint32_t width = row->width;
    uint32_t height = row->height;
    for (unsigned level = 1; row->leaves >> level; level++, width = (width + 1) / 2, height = (height + 1) / 2) {
        tree->levels[level] = room;
        tree->widths[level] = (width + 1) / 2;
        for (size_t y = 0; y < height; y += 2) {
            const size_t lower = DWT_MIN(y + 1, height - 1);
            for (uint32_t x = 0; x < width; x += 2) {
                const uint32_t right = DWT_MIN(x + 1, width - 1);
                if (level == 1) {
                    *room++ =
                        least_of(planes_of(&blocks[y * pitch + x]), planes_of(&blocks[y * pitch + right]),
                                 planes_of(&blocks[lower * pitch + x]), planes_of(&blocks[lower * pitch + right]));
                } else {
                    const uint8_t *below = tree->levels[level - 1];
                    *room++ = least_of(below[y * width + x], below[y * width + right], below[lower * width + x],
                                       below[lower * width + right]);
                }
            }
        }
    }
}

/* The mirror of get_path(), but the leaf's own planes follow at once. Returns whether it is included. */
DWT_INLINE bool put_path(dwt_bit_writer *bits, band_row *row, const pyramid *tree, uint32_t leaf,
                         const dwt_block *block)
{
    uint8_t *nodes = row->nodes;
    const uint32_t x = leaf - row->leaves;
    if (!((leaf | row->y) & 1)) {
        for (unsigned level = count_corners(row, leaf); level > 0; level--) {
            const bool included = *node_at(tree, level, x, row->y) != EXCLUDED;
            nodes[leaf >> level] = EXCLUDED - included;
            dwt_bits_put(bits, included, nodes[leaf >> level >> 1] != EXCLUDED);
        }
    }
    unsigned planes = nodes[leaf >> 1];
    if (!block->passes) {
        dwt_bits_put(bits, 0, planes != EXCLUDED);
        return false;
    }
    uint64_t code = 1;
    unsigned length = 1;
    if (planes == PENDING) {
        unsigned level = highest_pending(row, leaf);
        for (planes = nodes[leaf >> level >> 1]; level > 0; level--) {
            const unsigned step = *node_at(tree, level, x, row->y) - planes;
            nodes[leaf >> level] = planes += step;
            code = code << (step + 1) | 1;
            length += step + 1;
        }
    }
    const unsigned step = block->missing_planes - planes;
    dwt_bits_put(bits, code << (step + 1) | 1, length + step + 1);
    return true;
}

DWT_INLINE bool write_row(header_writer *self, band_row *row, const pyramid *tree, const dwt_job *job, bool is_ht)
{
    dwt_bit_writer *bits = &self->bits;
    const uint32_t to_block = row->first_block - row->leaves;
    const uint32_t end = row->leaves + row->width;
    const dwt_block *block = job->blocks + row->first_block;
    for (uint32_t leaf = row->leaves; leaf < end; leaf++, block++) {
        if (!put_path(bits, row, tree, leaf, block))
            continue;
        if (is_ht && block->passes > 1)
            return false;
        const unsigned passes = is_ht ? 1 : block->passes;
        const uint32_t length = dwt_bytes_through(job, block, passes);
        const unsigned rise = dwt_lblock_rise(DWT_FIRST_LBLOCK, passes, length);
        const unsigned size = dwt_length_bits(DWT_FIRST_LBLOCK + rise, passes);
        dwt_put_pass_count(bits, passes);
        dwt_bits_put(bits, dwt_rise_code(rise) << size | length, rise + 1 + size);
        dwt_bits_flush(bits);
        *self->run = (dwt_run){to_block + leaf, 0, length};
        self->run += length > 0;
        self->body_size += length;
    }
    return true;
}

DWT_INLINE bool write_bands(header_writer *self, dwt_packet_writer *writer, const dwt_packet *packet, bool is_ht)
{
    const dwt_job *job = writer->job;
    band_row row;
    pyramid tree;
    for (unsigned b = 0; b < packet->resolution->band_count; b++) {
        const dwt_band *band = &packet->resolution->bands[b];
        const dwt_rect blocks = dwt_packet_blocks(packet, band);
        if (dwt_rect_is_empty(blocks))
            continue;
        start_band(&row, band, blocks);
        if (row.leaves > 1) {
            if (!dwt_list_reserve(&writer->spare, dwt_rect_area(blocks) + MOST_DEPTH, 1, job->arena))
                return false;
            build_pyramid(&tree, writer->spare.items, &row, job->blocks + row.first_block, dwt_rect_width(band->grid));
        }
        for (; row.y < row.height; row.y++, row.first_block += dwt_rect_width(band->grid))
            if (!write_row(self, &row, &tree, job, is_ht))
                return false;
    }
    return true;
}

bool dwt_write_single_layer_header(dwt_packet_writer *writer, const dwt_packet *packet)
{
    if (!is_single_layer(packet) || writer->job->layer_passes)
        return false;
    dwt_assembly *assembly = &writer->job->assembly;
    header_writer self = {.bits = {.next = writer->literals.bytes + writer->literals.size},
                          .run = assembly->runs + assembly->run_count};
    dwt_bits_put(&self.bits, 1, 1);
    const bool is_ht = packet->coding->coder == DWT_CODER_HT;
    if (!(is_ht ? write_bands(&self, writer, packet, true) : write_bands(&self, writer, packet, false)))
        return false;
    assembly->run_count = (size_t)(self.run - assembly->runs);
    writer->body_size = self.body_size;
    writer->literals.size = (size_t)(dwt_bits_finish(self.bits) - writer->literals.bytes);
    return true;
}

// NOLINTEND(clang-analyzer-core.uninitialized.*,clang-analyzer-core.UndefinedBinaryOperatorResult)
