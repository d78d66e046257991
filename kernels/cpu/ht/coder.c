/* Sends each block to the narrowest lanes that hold its magnitudes, and the very deepest to plain C. */
#include "kernels/cpu/ht/coder.h"

#include "kernels/cpu/ht/decode.h"
#include "kernels/cpu/ht/encode.h"

enum {
    GROUP_ROOM = DWT_HT_MAX_GROUPS + LANES_32 / 4,
    /* Lanes take the same time however few of them are busy. Below these, blocks are quicker in twos. */
    LEAST_LANE_BLOCKS = 6,
    LEAST_LANE_SUFFIX = 24, /* bytes of MEL and VLC; with fewer, most rows are blank and can be skipped */
};

static uint32_t encode(const dwt_block_samples *samples, uint8_t *bytes, dwt_scratch scratch)
{
    uint32_t length;
    if (DWT_ISA_NAME(dwt_ht_encode_16)(samples, bytes, &length, scratch) ||
        DWT_ISA_NAME(dwt_ht_encode_32)(samples, bytes, &length, scratch))
        return length;
    return dwt_ht_reference_encode(samples, bytes, scratch);
}

/* A quad's rho, placed as the top left quad of a group. */
static unsigned spread_rho(unsigned entry)
{
    const unsigned rho = entry >> DWT_HT_E_K_SHIFT | entry >> DWT_HT_MARKS_SHIFT;
    return (rho & 3) | (rho & 12) << 2;
}

static void mark_significant(const dwt_ht_refinement *block, const quad_reader *quads)
{
    for (uint32_t y = 0; y < block->height; y += 4) {
        const uint16_t *top = quads->entries + first_quad(quads, y / 2);
        const uint16_t *bottom = y + 2 < block->height ? top + quads->across + 1 : top;
        for (uint32_t x = 0; x < block->width; x += 4, top += 2, bottom += 2) {
            const unsigned marked =
                spread_rho(top[0]) | spread_rho(bottom[0]) << 2 | spread_rho(top[1]) << 8 | spread_rho(bottom[1]) << 10;
            dwt_ht_group_of(block, x, y)->significant = (uint16_t)(marked & dwt_ht_group_inside(block, x, y));
        }
    }
}

/* Blocks of a list that wait to go through the first stage together. */
typedef struct block_batch {
    size_t count;
    dwt_listed_block *blocks[LANE_BLOCKS];
    dwt_ht_layout layouts[LANE_BLOCKS];
    const dwt_listed_block *list_end;
} block_batch;

/* With the quads' patterns and residuals read: SigProp and MagRef (T.814 7.4, 7.5), and MagSgn's bytes. */
static void prepare_magsgn(magsgn_block *prepared, dwt_ht_group *groups, const block_batch *batch, size_t index,
                           const quad_reader *quads)
{
    const dwt_listed_block *block = batch->blocks[index];
    const dwt_ht_layout *layout = &batch->layouts[index];
    const dwt_block_samples *samples = &block->samples;
    prepared->quads = quads;
    prepared->limit = dwt_ht_exponent_limit(block->code.missing_planes);
    prepared->later_samples = index + 2 < batch->count ? &batch->blocks[index + 2]->samples : NULL;
    prepared->later_code = batch->list_end - block > LANE_BLOCKS ? &block[LANE_BLOCKS].code : NULL;
    prepared->store = (block_store){*samples,
                                    layout->plane,
                                    layout->passes,
                                    (float)(1u << layout->plane) * (0.5f * samples->step),
                                    {groups, samples->width, samples->height, samples->style & DWT_STYLE_CAUSAL}};
    if (layout->passes > 1) {
        memset(groups, 0, GROUP_ROOM * sizeof *groups);
        mark_significant(&prepared->store.refinement, quads);
        dwt_ht_decode_refinement(&prepared->store.refinement, block->code.bytes + layout->lcup, layout->lref,
                                 layout->passes);
    }
    DWT_ISA_NAME(dwt_ht_unstuff_magsgn)(&prepared->magsgn, block->code.bytes, layout);
}

/* The second stage (T.814 7.3.8) for one or two blocks of a batch, whose readers are given. */
static void finish_blocks(const block_batch *batch, size_t first, size_t count, const quad_reader *readers,
                          dwt_scratch scratch)
{
    dwt_ht_group groups[2][GROUP_ROOM];
    magsgn_block *prepared = DWT_TAKE(scratch, magsgn_block, 2);
    for (size_t i = 0; i < count; i++)
        prepare_magsgn(&prepared[i], groups[i], batch, first + i, &readers[i]);
    /* Few blocks come near the depth that their headers allow, so narrow lanes are always tried first. */
    DWT_ISA_NAME(dwt_ht_read_magsgn_16)(prepared, count, scratch);
    for (size_t i = 0; i < count; i++) {
        dwt_listed_block *block = batch->blocks[first + i];
        if (prepared[i].is_too_deep && prepared[i].limit > DEEPEST_16)
            DWT_ISA_NAME(dwt_ht_read_magsgn_32)(&prepared[i], 1, scratch);
        block->is_valid = !prepared[i].is_too_deep || (prepared[i].limit > DEEPEST_32 &&
                                                       dwt_ht_reference_decode(&block->code, &block->samples, scratch));
    }
}

static bool suits_lanes(const dwt_block_samples *samples, const dwt_ht_layout *layout)
{
    return HAS_BLOCK_LANES && samples->width <= 2 * LANE_QUADS && samples->height <= 2 * LANE_QUADS &&
           layout->lcup - layout->pcup >= LEAST_LANE_SUFFIX;
}

static void open_quads(const block_batch *batch, size_t index, quad_reader *quads)
{
    const dwt_listed_block *block = batch->blocks[index];
    DWT_ISA_NAME(dwt_ht_open_quads)(quads, block->code.bytes, &batch->layouts[index], &block->samples);
}

/* Neighbours of one shape go together, and others alone. */
static void decode_in_twos(block_batch *batch, dwt_scratch scratch)
{
    quad_reader *readers = DWT_TAKE(scratch, quad_reader, 2);
    for (size_t first = 0, count; first < batch->count; first += count) {
        const dwt_block_samples *one = &batch->blocks[first]->samples;
        const dwt_block_samples *other = first + 1 < batch->count ? &batch->blocks[first + 1]->samples : NULL;
        count = other && other->width == one->width && other->height == one->height && 2 * one->width <= DWT_HT_MAX_SIDE
                    ? 2
                    : 1;
        for (size_t i = 0; i < count; i++)
            open_quads(batch, first + i, &readers[i]);
        DWT_ISA_NAME(dwt_ht_read_quads)(readers, (int)count);
        finish_blocks(batch, first, count, readers, scratch);
    }
    batch->count = 0;
}

#if HAS_BLOCK_LANES
static void decode_in_lanes(block_batch *batch, dwt_scratch scratch)
{
    quad_reader *readers = DWT_TAKE(scratch, quad_reader, LANE_BLOCKS);
    for (size_t i = 0; i < batch->count; i++)
        open_quads(batch, i, &readers[i]);
    DWT_ISA_NAME(dwt_ht_read_quads_in_lanes)(readers, batch->count);
    for (size_t i = 0; i < batch->count; i += 2)
        finish_blocks(batch, i, DWT_MIN(batch->count - i, 2u), &readers[i], scratch);
    batch->count = 0;
}
#else
#define decode_in_lanes decode_in_twos
#endif

static void decode_list(dwt_listed_block *blocks, size_t count, dwt_scratch scratch)
{
    block_batch for_lanes, others;
    for_lanes.count = others.count = 0;
    for_lanes.list_end = others.list_end = blocks + count;
    /* The bytes are seldom in the cache. Those of later blocks are fetched during MagSgn. */
    for (size_t i = 0; i < count && i < LANE_BLOCKS; i++)
        prefetch(blocks[i].code.bytes, blocks[i].code.length);
    for (dwt_listed_block *block = blocks; block < blocks + count; block++) {
        const dwt_block_code *code = &block->code;
        dwt_ht_layout layout;
        block->is_valid = dwt_ht_locate(&layout, code->bytes, code->length, code->refinement_length,
                                        block->samples.planes, code->missing_planes, code->passes);
        if (!block->is_valid)
            continue;
        block_batch *batch = suits_lanes(&block->samples, &layout) ? &for_lanes : &others;
        batch->blocks[batch->count] = block;
        batch->layouts[batch->count++] = layout;
        if (for_lanes.count == LANE_BLOCKS)
            decode_in_lanes(&for_lanes, scratch);
        if (others.count == LANE_BLOCKS)
            decode_in_twos(&others, scratch);
    }
    if (for_lanes.count >= LEAST_LANE_BLOCKS)
        decode_in_lanes(&for_lanes, scratch);
    decode_in_twos(&for_lanes, scratch);
    decode_in_twos(&others, scratch);
}

static bool decode(const dwt_block_code *code, const dwt_block_samples *samples, dwt_scratch scratch)
{
    dwt_listed_block block = {.code = *code, .samples = *samples};
    decode_list(&block, 1, scratch);
    return block.is_valid;
}

const dwt_ht_coder DWT_ISA_NAME(dwt_ht_coder) = {encode, decode, decode_list};
