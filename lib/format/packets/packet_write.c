/*
 * A band's two tag trees (T.800 B.10.2) share their nodes, which lie level by level with the leaves first. A leaf has
 * both its values from the start, so the codes are put together from the leaf upwards and leave as one word each.
 *
 * Since every layer's header goes through the inclusion tree, that tree needs no state: a node sends one bit a layer,
 * at its top left block, from its parent's first layer to its own.
 */
#include "lib/format/packets/packet_write.h"

#include "kernels/common/passes.h"
#include "lib/format/packets/packet_fields.h"

enum {
    NEVER = UINT16_MAX
};

typedef struct tag_node {
    uint32_t to_parent; /* nodes onwards */
    uint16_t first_layer;
    uint8_t missing_planes;
    uint8_t lblock; /* 0 until missing_planes has been sent */
} tag_node;

/* What stays the same for all blocks of one band of a packet. */
typedef struct band_writer {
    const dwt_job *job;
    const dwt_band *band;
    dwt_rect blocks;
    tag_node *nodes;
    uint32_t layer, layers;
    unsigned style;
} band_writer;

uint64_t dwt_block_header_bound(const dwt_tile_component *component, uint32_t layers)
{
    enum {
        NODES = 3, /* for each leaf, in the thinnest tree */
        LENGTH_BITS = 32,
        PASS_COUNT_BITS = 16
    };
    unsigned planes = 0;
    for (uint32_t b = 0; b < component->band_count; b++)
        planes = DWT_MAX(planes, component->bands[b].planes);
    const uint64_t segments = dwt_style_has_segments(component->coding->style) ? 3 * planes : 1;
    const uint64_t once = NODES * (planes + 1) + LENGTH_BITS + segments * LENGTH_BITS;
    const uint64_t each_layer = NODES + PASS_COUNT_BITS + 1 + LENGTH_BITS;
    return (once + layers * each_layer) / 7 + 1;
}

/* With one more above the root, which stands for what the reader knows beforehand. */
static size_t count_nodes(dwt_rect blocks)
{
    if (dwt_rect_is_empty(blocks))
        return 0;
    size_t count = 2;
    for (uint32_t w = dwt_rect_width(blocks), h = dwt_rect_height(blocks); w * h > 1; w = (w + 1) / 2, h = (h + 1) / 2)
        count += (size_t)w * h;
    return count;
}

static tag_node leaf_of(const band_writer *writer, uint32_t index)
{
    const dwt_block *block = &writer->job->blocks[index];
    uint32_t layer = !block->passes;
    if (writer->job->layer_passes) {
        const uint8_t *passes = &writer->job->layer_passes[(size_t)index * writer->layers];
        for (layer = 0; layer < writer->layers && !passes[layer];)
            layer++;
    }
    const bool included = block->passes && layer < writer->layers;
    return (tag_node){.first_layer = included ? layer : NEVER,
                      .missing_planes = included ? block->missing_planes : UINT8_MAX};
}

static void build_trees(const band_writer *writer)
{
    uint32_t width = dwt_rect_width(writer->blocks);
    uint32_t height = dwt_rect_height(writer->blocks);
    tag_node *node = writer->nodes;
    for (uint32_t y = 0; y < height; y++) {
        const uint32_t first = dwt_block_index(writer->band, writer->blocks.x0, writer->blocks.y0 + y);
        for (uint32_t x = 0; x < width; x++)
            *node++ = leaf_of(writer, first + x);
    }
    for (tag_node *level = writer->nodes; width * height > 1; width = (width + 1) / 2, height = (height + 1) / 2) {
        for (uint32_t y = 0; y < height; y += 2) {
            tag_node *upper = level + (size_t)y * width;
            tag_node *lower = y + 1 < height ? upper + width : upper;
            for (uint32_t x = 0; x < width; x += 2, node++) {
                const uint32_t right = DWT_MIN(x + 1, width - 1);
                tag_node *const children[] = {upper + x, upper + right, lower + x, lower + right};
                tag_node least = {.first_layer = NEVER, .missing_planes = UINT8_MAX};
                for (unsigned i = 0; i < DWT_COUNT(children); i++) {
                    children[i]->to_parent = (uint32_t)(node - children[i]);
                    least.first_layer = DWT_MIN(least.first_layer, children[i]->first_layer);
                    least.missing_planes = DWT_MIN(least.missing_planes, children[i]->missing_planes);
                }
                *node = least;
            }
        }
        level += (size_t)width * height;
    }
    node[-1].to_parent = 1;
    *node = (tag_node){.lblock = DWT_FIRST_LBLOCK};
}

/* T.800 B.10.4. For the leaf and the `corners` nodes above it whose top left block it is. */
DWT_INLINE void put_inclusion(dwt_bit_writer *bits, const tag_node *node, unsigned corners, uint32_t layer)
{
    unsigned code = 0;
    unsigned length = 0;
    do {
        const tag_node *parent = node + node->to_parent;
        code |= (unsigned)(node->first_layer == layer) << length;
        length += parent->first_layer <= layer && layer <= node->first_layer;
        node = parent;
    } while (corners--);
    dwt_bits_put(bits, code, length);
}

/* T.800 B.10.5, for the leaf and those nodes above it that have not sent theirs. */
DWT_INLINE void put_missing_planes(dwt_bit_writer *bits, tag_node *node)
{
    uint64_t code = 0;
    unsigned length = 0;
    do {
        tag_node *parent = node + node->to_parent;
        code |= (uint64_t)1 << length;
        length += 1u + node->missing_planes - parent->missing_planes;
        node->lblock = DWT_FIRST_LBLOCK;
        node = parent;
    } while (!node->lblock);
    dwt_bits_put(bits, code, length);
}

/* Where the length field that starts with pass `first` ends. */
DWT_INLINE unsigned field_end(const dwt_block *block, unsigned style, unsigned first, unsigned end)
{
    if (block->is_ht)
        return first == 0 ? 1 : end;
    if (!dwt_style_has_segments(style))
        return end;
    while (first + 1 < end && !dwt_pass_ends_segment(style, first))
        first++;
    return first + 1;
}

static uint32_t bytes_between(const band_writer *writer, const dwt_block *block, unsigned first, unsigned end)
{
    return dwt_bytes_through(writer->job, block, end) - dwt_bytes_through(writer->job, block, first);
}

/* T.800 B.10.7: the rise of Lblock that the longest field needs, and then a field for each codeword segment. */
DWT_INLINE void put_lengths(dwt_bit_writer *bits, const band_writer *writer, const dwt_block *block, tag_node *leaf,
                            unsigned first, unsigned end)
{
    unsigned rise = 0;
    for (unsigned from = first, to; from < end; from = to) {
        to = field_end(block, writer->style, from, end);
        rise += dwt_lblock_rise(leaf->lblock + rise, to - from, bytes_between(writer, block, from, to));
    }
    dwt_bits_put(bits, dwt_rise_code(rise), rise + 1);
    leaf->lblock += rise;
    for (unsigned from = first, to; from < end; from = to) {
        to = field_end(block, writer->style, from, end);
        dwt_bits_put(bits, bytes_between(writer, block, from, to), dwt_length_bits(leaf->lblock, to - from));
        dwt_bits_flush(bits);
    }
}

/* For a block that is included in this layer or was before. Returns what it adds to the body. */
DWT_INLINE dwt_run put_block(dwt_bit_writer *bits, const band_writer *writer, uint32_t index, tag_node *leaf)
{
    const dwt_job *job = writer->job;
    const dwt_block *block = &job->blocks[index];
    unsigned first = 0;
    unsigned end = block->passes;
    if (job->layer_passes) {
        const uint8_t *passes = &job->layer_passes[(size_t)index * writer->layers + writer->layer];
        first = writer->layer ? passes[-1] : 0;
        end = passes[0];
    }
    if (first == 0)
        put_missing_planes(bits, leaf);
    else
        dwt_bits_put(bits, end > first, 1);
    if (end <= first)
        return (dwt_run){0};

    dwt_put_pass_count(bits, end - first);
    put_lengths(bits, writer, block, leaf, first, end);
    return (dwt_run){index, dwt_bytes_through(job, block, first), bytes_between(writer, block, first, end)};
}

DWT_INLINE void put_band(dwt_packet_writer *packet_writer, dwt_bit_writer *bits, const band_writer *writer)
{
    dwt_assembly *assembly = &packet_writer->job->assembly;
    const uint32_t width = dwt_rect_width(writer->blocks);
    const uint32_t height = dwt_rect_height(writer->blocks);
    const uint32_t root_size = 1u << dwt_tree_depth(writer->blocks);
    const uint32_t layer = writer->layer;
    dwt_run *run = assembly->runs + assembly->run_count;
    uint64_t body_size = 0;
    tag_node *leaf = writer->nodes;
    for (uint32_t y = 0; y < height; y++) {
        const uint32_t first = dwt_block_index(writer->band, writer->blocks.x0, writer->blocks.y0 + y);
        for (uint32_t x = 0; x < width; x++, leaf++) {
            put_inclusion(bits, leaf, (unsigned)__builtin_ctz(x | y | root_size), layer);
            if (leaf->first_layer > layer)
                continue;
            const dwt_run bytes = put_block(bits, writer, first + x, leaf);
            *run = bytes;
            run += bytes.length > 0;
            body_size += bytes.length;
        }
    }
    assembly->run_count = (size_t)(run - assembly->runs);
    packet_writer->body_size += body_size;
}

/* A precinct with one layer needs its nodes only while its packet is written. */
static tag_node *nodes_for(dwt_packet_writer *writer, const dwt_packet *packet, size_t count)
{
    dwt_arena *arena = writer->job->arena;
    if (!packet->state)
        return dwt_list_reserve(&writer->spare, count * sizeof(tag_node), 1, arena) ? writer->spare.items : NULL;
    if (!*packet->state)
        *packet->state = dwt_arena_take(arena, count, sizeof(tag_node));
    return *packet->state;
}

bool dwt_write_packet_header(dwt_packet_writer *writer, const dwt_packet *packet)
{
    const dwt_resolution *resolution = packet->resolution;
    const dwt_job *job = writer->job;
    dwt_rect blocks[3];
    size_t first_nodes[4] = {0};
    for (unsigned b = 0; b < resolution->band_count; b++) {
        blocks[b] = dwt_packet_blocks(packet, &resolution->bands[b]);
        first_nodes[b + 1] = first_nodes[b] + count_nodes(blocks[b]);
    }
    tag_node *nodes = nodes_for(writer, packet, first_nodes[resolution->band_count]);
    if (!nodes)
        return false;

    dwt_bit_writer bits = {.next = writer->literals.bytes + writer->literals.size};
    dwt_bits_put(&bits, 1, 1);
    writer->body_size = 0;
    for (unsigned b = 0; b < resolution->band_count; b++) {
        if (dwt_rect_is_empty(blocks[b]))
            continue;
        const band_writer band = {job,
                                  &resolution->bands[b],
                                  blocks[b],
                                  nodes + first_nodes[b],
                                  packet->layer,
                                  job->plan.coding->layers,
                                  packet->coding->style};
        if (packet->layer == 0)
            build_trees(&band);
        put_band(writer, &bits, &band);
    }
    writer->literals.size = (size_t)(dwt_bits_finish(bits) - writer->literals.bytes);
    return true;
}
