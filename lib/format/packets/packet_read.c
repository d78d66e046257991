/*
 * A band's two tag trees (T.800 B.10.2) share their nodes, and a leaf also holds what later layers need to know of its
 * block.
 *
 * A precinct may have 2^26 blocks and a header of one byte. So a node gets its children only when the header says that
 * something below it is included, and the walk jumps over each node that is not: time and memory follow the bits read.
 */
#include "lib/format/packets/packet_read.h"

#include <assert.h>

#include "kernels/common/passes.h"
#include "lib/format/packets/packet_fields.h"

enum {
    MOST_DEPTH = 15,
    FIRST_STOCK = 32, /* nodes */
    MOST_PASSES = UINT8_MAX,
    MOST_REFINEMENT_LENGTH = UINT16_MAX / 2,
    PASSES_IN_SET = 3,
};

typedef enum block_phase {
    PHASE_PLACEHOLDERS, /* HT or mixed, before the first length that is not 0 */
    PHASE_CLASSIC,
    PHASE_HT,
    PHASE_EMPTY_SET, /* HT, after a cleanup pass without bytes */
} block_phase;

typedef struct block_state {
    uint8_t lblock, passes, missing_planes, phase;
    uint8_t segment; /* the one that the next pass belongs to */
} block_state;

typedef struct tag_node {
    union {
        struct tag_node *children; /* four, in raster order */
        block_state block;
    };
    uint16_t first_layer; /* the least that it can be, until `included` */
    bool included, knows_planes;
    uint8_t missing_planes;
} tag_node;

/* One block's entry in a header, from its lengths on. */
typedef struct entry {
    dwt_packet_reader *reader;
    block_state state;
    uint32_t block;
    bool wanted;
    unsigned end; /* the block's passes, with the new ones */
} entry;

typedef struct band_walk {
    dwt_packet_reader *reader;
    const dwt_component_coding *coding;
    const dwt_band *band;
    dwt_rect blocks, wanted;
    uint32_t layer;
    unsigned depth;
    tag_node *path[MOST_DEPTH + 2]; /* by level, from the current leaf's parent to one above the root */
} band_walk;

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

DWT_INLINE unsigned field_size(const entry *self, unsigned passes)
{
    return dwt_length_bits(self->state.lblock, passes);
}

/* T.800 B.10.7.1. */
static dwt_status get_length(dwt_bit_reader *bits, const entry *self, unsigned passes, uint32_t *length)
{
    const unsigned size = field_size(self, passes);
    if (size > 32)
        return fail(self->reader, "a code-block's length takes more than 32 bits");
    dwt_bits_top_up(bits);
    *length = dwt_bits_get(bits, size);
    if (*length >> DWT_MOST_LENGTH_BITS)
        return fail(self->reader, "a code-block is longer than any can be");
    return DWT_OK;
}

/* `part` describes the next bytes of the body. */
DWT_INLINE dwt_status add_contribution(const entry *self, dwt_block part, bool continues)
{
    dwt_packet_reader *reader = self->reader;
    part.offset = reader->body_size;
    reader->body_size += part.length;
    if (!self->wanted)
        return DWT_OK;
    dwt_contribution *contribution = dwt_list_append(reader->contributions, sizeof *contribution, reader->arena);
    if (!contribution)
        return DWT_ERROR_OUT_OF_MEMORY;
    *contribution = (dwt_contribution){part, self->block, continues};
    return DWT_OK;
}

/* Both of these bring the block to `end` passes. */
DWT_INLINE dwt_status add_classic_contribution(entry *self, unsigned end, uint32_t length)
{
    const block_state old = self->state;
    self->state.passes = (uint8_t)end;
    self->state.phase = PHASE_CLASSIC;
    return add_contribution(
        self,
        (dwt_block){
            .length = length, .first_detail = old.segment + 1u, .passes = end, .missing_planes = old.missing_planes},
        old.phase == PHASE_CLASSIC && old.passes);
}

DWT_INLINE dwt_status add_ht_contribution(entry *self, unsigned end, uint32_t length)
{
    const unsigned set = (end - 1) / PASSES_IN_SET;
    const unsigned passes = end - PASSES_IN_SET * set;
    const bool refines = passes > 1;
    if (refines && length > MOST_REFINEMENT_LENGTH)
        return fail(self->reader, "an HT code-block's refinement is longer than any can be");
    self->state.passes = (uint8_t)end;
    if (!refines)
        self->state.phase = length ? PHASE_HT : PHASE_EMPTY_SET;
    if (self->state.phase == PHASE_EMPTY_SET) {
        self->reader->body_size += length;
        return DWT_OK;
    }
    return add_contribution(self,
                            (dwt_block){.length = length,
                                        .refinement_length = refines ? length : 0,
                                        .passes = passes,
                                        .missing_planes = self->state.missing_planes + set,
                                        .is_ht = true},
                            refines);
}

/* A length for each codeword segment that the new passes touch (T.800 B.10.7.2). */
static dwt_status read_classic_lengths(dwt_bit_reader *bits, entry *self, unsigned style)
{
    while (self->state.passes < self->end) {
        unsigned end = self->state.passes + 1u;
        while (end < self->end && !dwt_pass_ends_segment(style, end - 1))
            end++;
        uint32_t length;
        DWT_TRY(get_length(bits, self, end - self->state.passes, &length));
        DWT_TRY(add_classic_contribution(self, end, length));
        self->state.segment += dwt_pass_ends_segment(style, end - 1);
    }
    return DWT_OK;
}

/* After the first real cleanup pass: a field for each later one, and one for what lies between them. */
static dwt_status read_ht_lengths(dwt_bit_reader *bits, entry *self)
{
    while (self->state.passes < self->end) {
        const unsigned done = self->state.passes;
        const unsigned count = done % PASSES_IN_SET == 1 && done + 1 < self->end ? 2 : 1;
        uint32_t length;
        DWT_TRY(get_length(bits, self, count, &length));
        DWT_TRY(add_ht_contribution(self, done + count, length));
    }
    return DWT_OK;
}

/*
 * T.814 B.3. The first field runs to the last cleanup pass among the new ones, if that has bytes. If not, it is a
 * longer field for all of them: 0 for placeholders, or in a mixed stream the length of what is thereby known to be a
 * classic block.
 */
static dwt_status read_first_lengths(dwt_bit_reader *bits, entry *self, bool mixed)
{
    const unsigned done = self->state.passes;
    const unsigned cleanup_end = (self->end - 1) / PASSES_IN_SET * PASSES_IN_SET + 1;
    uint32_t length;
    if (cleanup_end > done) {
        dwt_bit_reader after = *bits;
        DWT_TRY(get_length(&after, self, cleanup_end - done, &length));
        const unsigned top_bit = field_size(self, cleanup_end - done) - 1;
        if (mixed ? length >= 2 && self->state.lblock > DWT_FIRST_LBLOCK && !(length >> top_bit) : length > 0) {
            *bits = after;
            DWT_TRY(add_ht_contribution(self, cleanup_end, length));
            return read_ht_lengths(bits, self);
        }
    }
    DWT_TRY(get_length(bits, self, self->end - done, &length));
    self->state.passes = (uint8_t)self->end;
    if (length == 0)
        return DWT_OK;
    if (!mixed)
        return fail(self->reader, "an HT code-block has bytes before its first cleanup pass");
    return add_classic_contribution(self, self->end, length);
}

static __attribute__((noinline)) dwt_status read_any_lengths(dwt_bit_reader *bits, entry *self,
                                                             const dwt_component_coding *coding)
{
    if (self->end > MOST_PASSES)
        return fail(self->reader, "a code-block has more than 255 passes");
    if (self->state.phase == PHASE_PLACEHOLDERS)
        return read_first_lengths(bits, self, coding->coder == DWT_CODER_MIXED);
    return self->state.phase == PHASE_CLASSIC ? read_classic_lengths(bits, self, coding->style)
                                              : read_ht_lengths(bits, self);
}

/*
 * Nearly every entry has one short field: for a lone cleanup pass, or for a classic block of one segment. The others
 * are read through copies, so that the originals have no address and stay in registers.
 */
DWT_INLINE dwt_status read_lengths(dwt_bit_reader *bits, entry *self, const dwt_component_coding *coding)
{
    if (coding->coder == DWT_CODER_HT) {
        if (self->end == 1 && self->state.lblock <= DWT_MOST_LENGTH_BITS) {
            const uint32_t length = dwt_bits_get(bits, self->state.lblock);
            self->state.passes = 1;
            return length ? add_ht_contribution(self, 1, length) : DWT_OK;
        }
    } else if (self->state.phase == PHASE_CLASSIC && !dwt_style_has_segments(coding->style)) {
        const unsigned size = field_size(self, self->end - self->state.passes);
        if (size <= DWT_MOST_LENGTH_BITS && self->end <= MOST_PASSES)
            return add_classic_contribution(self, self->end, dwt_bits_get(bits, size));
    }
    dwt_bit_reader bits_copy = *bits;
    entry copy = *self;
    const dwt_status status = read_any_lengths(&bits_copy, &copy, coding);
    *bits = bits_copy;
    self->state = copy.state;
    return status;
}

/* T.800 B.10.4, for a node that no earlier layer has included. */
DWT_INLINE bool read_inclusion(dwt_bit_reader *bits, tag_node *node, uint32_t layer)
{
    if (node->first_layer == layer)
        node->first_layer += !dwt_bits_get(bits, 1);
    else if (node->first_layer < layer)
        node->first_layer += dwt_bits_get_run(bits, 0, layer + 1 - node->first_layer);
    node->included = node->first_layer <= layer;
    return node->included;
}

/* T.800 B.10.5. Of a leaf that has just been included, and of the nodes on its path that do not know theirs yet. */
DWT_INLINE unsigned read_missing_planes(dwt_bit_reader *bits, tag_node *const *path)
{
    unsigned level = 1;
    while (!path[level]->knows_planes)
        level++;
    unsigned planes = path[level]->missing_planes;
    while (--level > 0) {
        planes += dwt_bits_get_run(bits, 0, DWT_MOST_MISSING_PLANES - planes);
        path[level]->missing_planes = (uint8_t)planes;
        path[level]->knows_planes = true;
    }
    return planes + dwt_bits_get_run(bits, 0, DWT_MOST_MISSING_PLANES - planes);
}

DWT_INLINE tag_node *child_towards(const tag_node *parent, uint32_t x, uint32_t y, unsigned level)
{
    return &parent->children[(y >> level & 1) * 2 + (x >> level & 1)];
}

/* One code-block's entry, in the order of T.800 B.10.8: inclusion, missing planes, passes, Lblock, lengths. */
DWT_INLINE dwt_status read_block(dwt_bit_reader *bits, const band_walk *walk, uint32_t x, uint32_t y)
{
    tag_node *leaf = child_towards(walk->path[1], x, y, 0);
    const uint32_t column = walk->blocks.x0 + x;
    const uint32_t row = walk->blocks.y0 + y;
    const bool is_new = !leaf->included;
    dwt_bits_top_up(bits);
    if (is_new ? !read_inclusion(bits, leaf, walk->layer) : !dwt_bits_get(bits, 1))
        return DWT_OK;
    entry self = {walk->reader, leaf->block, dwt_block_index(walk->band, column, row),
                  dwt_rect_holds(walk->wanted, column, row), 0};
    if (is_new) {
        self.state = (block_state){DWT_FIRST_LBLOCK, 0, read_missing_planes(bits, walk->path),
                                   walk->coding->coder == DWT_CODER_CLASSIC ? PHASE_CLASSIC : PHASE_PLACEHOLDERS, 0};
        if (self.state.missing_planes == DWT_MOST_MISSING_PLANES)
            return fail(walk->reader, "a code-block lacks more bit planes than any can have");
    }
    self.end = self.state.passes + dwt_get_pass_count(bits);
    self.state.lblock += dwt_bits_get_run(bits, 1, 32);
    DWT_TRY(read_lengths(bits, &self, walk->coding));
    leaf->block = self.state;
    return DWT_OK;
}

/*
 * Goes down towards block (x, y) of the precinct from *level, where its path leaves the last one's. Stops at level 0,
 * or at a node with nothing included below it.
 */
DWT_INLINE dwt_status descend(dwt_bit_reader *bits, band_walk *walk, uint32_t x, uint32_t y, unsigned *level)
{
    for (tag_node *node = walk->path[*level + 1]; *level > 0; --*level) {
        node = walk->path[*level] = child_towards(node, x, y, *level);
        if (node->included)
            continue;
        if (!read_inclusion(bits, node, walk->layer))
            return DWT_OK;
        node->children = take_nodes(walk->reader, node->first_layer);
        if (!node->children)
            return DWT_ERROR_OUT_OF_MEMORY;
    }
    return DWT_OK;
}

DWT_INLINE dwt_status read_band(dwt_bit_reader *bits, band_walk *walk, uint64_t end)
{
    const uint32_t width = dwt_rect_width(walk->blocks);
    const uint32_t height = dwt_rect_height(walk->blocks);
    for (uint32_t y = 0; y < height;) {
        unsigned lowest = walk->depth;
        for (uint32_t x = 0; x < width;) {
            unsigned level = (unsigned)__builtin_ctz(x | 1u << walk->depth);
            DWT_TRY(descend(bits, walk, x, y, &level));
            lowest = DWT_MIN(lowest, level);
            if (level > 0) {
                x += 1u << level;
                continue;
            }
            do
                DWT_TRY(read_block(bits, walk, x++, y));
            while (x & 1 && x < width);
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
    walk.coding = packet->coding;
    walk.layer = packet->layer;
    for (unsigned b = 0; b < packet->resolution->band_count; b++) {
        walk.band = &packet->resolution->bands[b];
        walk.blocks = dwt_packet_blocks(packet, walk.band);
        if (dwt_rect_is_empty(walk.blocks))
            continue;
        walk.wanted = wanted ? walk.band->grid : (dwt_rect){0};
        walk.depth = dwt_tree_depth(walk.blocks);
        assert(walk.depth <= MOST_DEPTH); /* a precinct is at most 2^15 wide, and a block at least 1 */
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
    /* A first bit of 0 is an empty packet (T.800 B.10.3). */
    const dwt_status status = dwt_bits_get(&bits, 1) ? read_bands(&bits, reader, packet, wanted, end) : DWT_OK;
    *offset = dwt_bits_end(bits);
    return status;
}
