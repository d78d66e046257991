/*
 * A band's two tag trees share their nodes, and a leaf also holds what later layers need to know of its block.
 *
 * A precinct may have 2^26 blocks and a header of one byte. So a node gets its children only when the header says that
 * something below it is included, and the walk jumps over each node that is not: time and memory follow the bits read.
 */
#include "lib/format/packet_read.h"

#include "kernels/common/passes.h"
#include "lib/format/bits.h"
#include "lib/format/syntax.h"

enum {
    MOST_DEPTH = 15,
    FIRST_STOCK = 32, /* nodes */
    /* These keep the sums in a block's record from overflowing. No valid block comes near them. */
    MOST_MISSING_PLANES = 128,
    MOST_PASSES = UINT8_MAX,
    MOST_LENGTH = (1 << 24) - 1,
    MOST_REFINEMENT_LENGTH = UINT16_MAX / 2,
    PASSES_IN_SET = 3,
};

typedef enum block_phase {
    PHASE_PLACEHOLDERS, /* HT or mixed, before the first length that is not 0 */
    PHASE_CLASSIC,
    PHASE_HT,
    PHASE_EMPTY_SET, /* HT, after a cleanup pass without bytes */
} block_phase;

typedef struct tag_node {
    union {
        struct tag_node *children; /* four, in raster order */
        struct {
            uint8_t lblock, passes, segment, phase;
        };
    };
    uint16_t first_layer; /* the least that it can be, until `included` */
    bool included, knows_planes;
    uint8_t missing_planes;
} tag_node;

/* One block's entry in a header. */
typedef struct entry {
    dwt_packet_reader *reader;
    tag_node *leaf;
    uint32_t block;
    bool wanted;
    unsigned end; /* the block's passes, with the new ones */
} entry;

static dwt_status fail(dwt_packet_reader *reader, const char *fault)
{
    reader->fault = fault;
    return DWT_ERROR_CORRUPT;
}

/* Nodes are pointed at, so a stock that runs out is left where it is and a larger one is begun. */
DWT_INLINE tag_node *take_nodes(dwt_packet_reader *reader, uint16_t first_layer)
{
    dwt_list *stock = &reader->nodes;
    if (stock->count == stock->capacity) {
        stock->count = 0;
        if (!dwt_list_reserve(stock, stock->capacity + FIRST_STOCK, sizeof(tag_node), reader->arena))
            return NULL;
    }
    tag_node *nodes = (tag_node *)stock->items + stock->count;
    stock->count += 4;
    for (unsigned i = 0; i < 4; i++)
        nodes[i] = (tag_node){.first_layer = first_layer};
    return nodes;
}

/* T.800 table B.4. */
DWT_INLINE unsigned get_pass_count(dwt_bit_reader *bits)
{
    if (!dwt_bits_get(bits, 1))
        return 1;
    if (!dwt_bits_get(bits, 1))
        return 2;
    unsigned more = dwt_bits_get(bits, 2);
    if (more < 3)
        return 3 + more;
    more = dwt_bits_get(bits, 5);
    return more < 31 ? 6 + more : 37 + dwt_bits_get(bits, 7);
}

DWT_INLINE unsigned field_size(const entry *self, unsigned passes)
{
    return self->leaf->lblock + 31 - (unsigned)__builtin_clz(passes);
}

DWT_INLINE dwt_status get_length(dwt_bit_reader *bits, const entry *self, unsigned passes, uint32_t *length)
{
    const unsigned size = field_size(self, passes);
    if (size > 32)
        return fail(self->reader, "a code-block's length takes more than 32 bits");
    *length = dwt_bits_get(bits, size);
    return DWT_OK;
}

/* The next `length` bytes of the body bring the block to `end` passes. */
DWT_INLINE dwt_status add_piece(const entry *self, dwt_piece_kind kind, unsigned end, uint32_t length)
{
    dwt_packet_reader *reader = self->reader;
    tag_node *leaf = self->leaf;
    if (length > (kind == DWT_PIECE_REFINEMENT ? MOST_REFINEMENT_LENGTH : MOST_LENGTH))
        return fail(reader, "a code-block is longer than any can be");
    if (self->wanted && leaf->phase != PHASE_EMPTY_SET) {
        dwt_piece *piece = dwt_list_append(reader->pieces, sizeof *piece, reader->arena);
        if (!piece)
            return DWT_ERROR_OUT_OF_MEMORY;
        const unsigned set = kind == DWT_PIECE_CLASSIC ? 0 : (end - 1) / PASSES_IN_SET;
        *piece = (dwt_piece){reader->body_size,          self->block,  length, kind, end - PASSES_IN_SET * set,
                             leaf->missing_planes + set, leaf->segment};
    }
    reader->body_size += length;
    leaf->passes = (uint8_t)end;
    return DWT_OK;
}

DWT_INLINE dwt_status read_classic_lengths(dwt_bit_reader *bits, const entry *self, unsigned style)
{
    tag_node *leaf = self->leaf;
    do {
        unsigned end = dwt_style_has_segments(style) ? leaf->passes + 1u : self->end;
        while (end < self->end && !dwt_pass_ends_segment(style, end - 1))
            end++;
        uint32_t length;
        DWT_TRY(get_length(bits, self, end - leaf->passes, &length));
        DWT_TRY(add_piece(self, DWT_PIECE_CLASSIC, end, length));
        if (dwt_style_has_segments(style)) {
            leaf->segment += dwt_pass_ends_segment(style, end - 1);
            dwt_bits_top_up(bits);
        }
    } while (leaf->passes < self->end);
    return DWT_OK;
}

/* After the first real cleanup pass: a field for each later one, and one for what lies between them. */
DWT_INLINE dwt_status read_ht_lengths(dwt_bit_reader *bits, const entry *self)
{
    tag_node *leaf = self->leaf;
    while (leaf->passes < self->end) {
        const unsigned place = leaf->passes % PASSES_IN_SET;
        const unsigned count = place == 1 && leaf->passes + 1u < self->end ? 2 : 1;
        uint32_t length;
        DWT_TRY(get_length(bits, self, count, &length));
        if (place == 0)
            leaf->phase = length ? PHASE_HT : PHASE_EMPTY_SET;
        DWT_TRY(add_piece(self, place ? DWT_PIECE_REFINEMENT : DWT_PIECE_CLEANUP, leaf->passes + count, length));
    }
    return DWT_OK;
}

/*
 * The first field runs to the last cleanup pass among the new ones, if that has bytes. If not, it is a longer field for
 * all of them: 0 for placeholders, or in a mixed stream the length of what is thereby known to be a classic block.
 */
DWT_INLINE dwt_status read_first_lengths(dwt_bit_reader *bits, const entry *self, bool mixed)
{
    tag_node *leaf = self->leaf;
    const unsigned cleanup_end = (self->end - 1) / PASSES_IN_SET * PASSES_IN_SET + 1;
    uint32_t length;
    if (cleanup_end > leaf->passes) {
        dwt_bit_reader after = *bits;
        DWT_TRY(get_length(&after, self, cleanup_end - leaf->passes, &length));
        const unsigned top_bit = field_size(self, cleanup_end - leaf->passes) - 1;
        if (mixed ? length >= 2 && leaf->lblock > DWT_FIRST_LBLOCK && !(length >> top_bit) : length > 0) {
            *bits = after;
            leaf->phase = PHASE_HT;
            DWT_TRY(add_piece(self, DWT_PIECE_CLEANUP, cleanup_end, length));
            return read_ht_lengths(bits, self);
        }
    }
    DWT_TRY(get_length(bits, self, self->end - leaf->passes, &length));
    leaf->passes = (uint8_t)self->end;
    if (length == 0)
        return DWT_OK;
    if (!mixed)
        return fail(self->reader, "an HT code-block has bytes before its first cleanup pass");
    leaf->phase = PHASE_CLASSIC;
    return add_piece(self, DWT_PIECE_CLASSIC, self->end, length);
}

DWT_INLINE dwt_status read_entry(dwt_bit_reader *bits, entry *self, const dwt_component_coding *coding)
{
    tag_node *leaf = self->leaf;
    self->end = leaf->passes + get_pass_count(bits);
    if (self->end > MOST_PASSES)
        return fail(self->reader, "a code-block has more than 255 passes");
    leaf->lblock += dwt_bits_get_run(bits, 1, 32);
    if (leaf->phase == PHASE_PLACEHOLDERS)
        return read_first_lengths(bits, self, coding->coder == DWT_CODER_MIXED);
    return leaf->phase == PHASE_CLASSIC ? read_classic_lengths(bits, self, coding->style) : read_ht_lengths(bits, self);
}

DWT_INLINE bool read_inclusion(dwt_bit_reader *bits, tag_node *node, uint32_t layer)
{
    if (node->first_layer <= layer)
        node->first_layer += dwt_bits_get_run(bits, 0, layer + 1 - node->first_layer);
    node->included = node->first_layer <= layer;
    return node->included;
}

/* path[0] is a leaf that has just been included, and the path ends in a node that knows its planes. */
DWT_INLINE dwt_status start_block(dwt_bit_reader *bits, dwt_packet_reader *reader, tag_node *const *path,
                                  const dwt_component_coding *coding)
{
    unsigned level = 1;
    while (!path[level]->knows_planes)
        level++;
    unsigned planes = path[level]->missing_planes;
    while (level-- > 0) {
        planes += dwt_bits_get_run(bits, 0, MOST_MISSING_PLANES);
        if (planes >= MOST_MISSING_PLANES)
            return fail(reader, "a code-block lacks more bit planes than any can have");
        path[level]->missing_planes = (uint8_t)planes;
        path[level]->knows_planes = true;
    }
    path[0]->lblock = DWT_FIRST_LBLOCK;
    path[0]->phase = coding->coder == DWT_CODER_CLASSIC ? PHASE_CLASSIC : PHASE_PLACEHOLDERS;
    return DWT_OK;
}

typedef struct band_walk {
    dwt_packet_reader *reader;
    const dwt_packet *packet;
    const dwt_band *band;
    dwt_rect blocks;
    dwt_rect wanted;
    unsigned depth;
    tag_node *path[MOST_DEPTH + 2]; /* by level, from the current leaf to one above the root */
} band_walk;

/*
 * Goes down towards block (x, y) of the precinct from *level, where its path leaves the last one's. Stops at the leaf,
 * or at a node with nothing included below it.
 */
DWT_INLINE dwt_status descend(dwt_bit_reader *bits, band_walk *walk, uint32_t x, uint32_t y, unsigned *level)
{
    for (tag_node *node = walk->path[*level + 1];; --*level) {
        node = walk->path[*level] = &node->children[(y >> *level & 1) * 2 + (x >> *level & 1)];
        if (*level == 0)
            return DWT_OK;
        if (node->included)
            continue;
        if (!read_inclusion(bits, node, walk->packet->layer))
            return DWT_OK;
        node->children = take_nodes(walk->reader, node->first_layer);
        if (!node->children)
            return DWT_ERROR_OUT_OF_MEMORY;
    }
}

DWT_INLINE dwt_status read_block(dwt_bit_reader *bits, band_walk *walk, uint32_t column, uint32_t row)
{
    tag_node *leaf = walk->path[0];
    if (leaf->included) {
        if (!dwt_bits_get(bits, 1))
            return DWT_OK;
    } else {
        if (!read_inclusion(bits, leaf, walk->packet->layer))
            return DWT_OK;
        DWT_TRY(start_block(bits, walk->reader, walk->path, walk->packet->coding));
    }
    entry self = {walk->reader, leaf, dwt_block_index(walk->band, column, row),
                  dwt_rect_holds(walk->wanted, column, row), 0};
    return read_entry(bits, &self, walk->packet->coding);
}

DWT_INLINE dwt_status read_band(dwt_bit_reader *bits, band_walk *walk, uint64_t end)
{
    const uint32_t width = dwt_rect_width(walk->blocks);
    const uint32_t height = dwt_rect_height(walk->blocks);
    for (uint32_t y = 0; y < height;) {
        unsigned lowest = walk->depth;
        for (uint32_t x = 0; x < width;) {
            unsigned level = (unsigned)__builtin_ctz(x | 1u << walk->depth);
            dwt_bits_top_up(bits);
            DWT_TRY(descend(bits, walk, x, y, &level));
            if (level == 0)
                DWT_TRY(read_block(bits, walk, walk->blocks.x0 + x, walk->blocks.y0 + y));
            lowest = DWT_MIN(lowest, level);
            x += 1u << level;
        }
        y = ((y >> lowest) + 1) << lowest;
        if (bits->offset > end + 2 * sizeof bits->bits)
            return DWT_ERROR_TRUNCATED;
    }
    return DWT_OK;
}

/* A root for each band. A precinct with one layer needs its nodes only while its packet is read. */
static tag_node *roots_of(dwt_packet_reader *reader, const dwt_packet *packet)
{
    if (!packet->state) {
        reader->nodes.count = 0;
        return take_nodes(reader, 0);
    }
    if (!*packet->state)
        *packet->state = take_nodes(reader, 0);
    return *packet->state;
}

DWT_INLINE dwt_status read_bands(dwt_bit_reader *bits, dwt_packet_reader *reader, const dwt_packet *packet, bool wanted,
                                 uint64_t end)
{
    tag_node *roots = roots_of(reader, packet);
    if (!roots)
        return DWT_ERROR_OUT_OF_MEMORY;
    band_walk walk;
    walk.reader = reader;
    walk.packet = packet;
    for (unsigned b = 0; b < packet->resolution->band_count; b++) {
        walk.band = &packet->resolution->bands[b];
        walk.blocks = dwt_packet_blocks(packet, walk.band);
        if (dwt_rect_is_empty(walk.blocks))
            continue;
        walk.wanted = wanted ? walk.band->grid : (dwt_rect){0};
        walk.depth = dwt_bit_length((dwt_rect_width(walk.blocks) - 1) | (dwt_rect_height(walk.blocks) - 1));
        tag_node above = {.children = &roots[b], .knows_planes = true};
        walk.path[walk.depth + 1] = &above;
        DWT_TRY(read_band(bits, &walk, end));
    }
    return DWT_OK;
}

dwt_status dwt_read_packet_header(dwt_packet_reader *reader, const dwt_packet *packet, bool wanted, dwt_source *source,
                                  uint64_t *offset, uint64_t end)
{
    dwt_bit_reader bits = {.offset = *offset, .source = source};
    reader->body_size = 0;
    dwt_bits_top_up(&bits);
    const dwt_status status = dwt_bits_get(&bits, 1) ? read_bands(&bits, reader, packet, wanted, end) : DWT_OK;
    *offset = dwt_bits_end(bits);
    return *offset > end ? DWT_ERROR_TRUNCATED : status;
}
