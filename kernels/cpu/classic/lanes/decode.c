/* Takes a bundle of blocks through their segments and passes, in every style. */
#include <assert.h>

#include "kernels/cpu/classic/decode.h"
#include "kernels/cpu/classic/lanes/decoder.h"

/* Unstuffs a block's segments from `next` on, and returns where the next block's go. */
static uint32_t plan_lane(lane_plan *plan, const dwt_listed_block *block, uint8_t *streams, uint32_t next)
{
    const dwt_block_code *code = &block->code;
    const unsigned style = block->samples.style;
    plan->depth = dwt_depth_of(block->samples.planes, code->missing_planes, code->passes);
    plan->next_segment = 0;
    assert(plan->depth.planes <= DWT_LANE_MOST_PLANES);
    assert(next + dwt_stream_room(code) <= (uint64_t)DWT_LANES * DWT_LANE_STREAM_BYTES);
    uint32_t start = 0;
    for (unsigned first = 0, segment = 0; first < plan->depth.passes; segment++) {
        const uint32_t length = dwt_segment_length(code, style, segment, start);
        plan->starts[segment] = next;
        plan->ends[segment] = next + dwt_unstuff_segment(code->bytes + start, length, streams + next);
        next = plan->ends[segment] + DWT_STREAM_PADDING;
        start += length;
        first = dwt_last_pass_of_segment(style, first, plan->depth.passes) + 1;
    }
    return next;
}

static void reset_contexts(context_set *set)
{
    memset(set, initial_context(DWT_CONTEXT_SIGN), sizeof *set);
    set->zero[0] = all(initial_context(0));
    set->run = all(initial_context(DWT_CONTEXT_RUN));
}

static void start_bundle(lane_decoder *decoder, dwt_listed_block *const *blocks, unsigned count, unsigned planes,
                         unsigned stripes)
{
    memset(decoder, 0, offsetof(lane_decoder, significant));
    const size_t size = first_column(stripes + 1) * sizeof(bytes);
    memset(decoder->significant, 0, size);
    memset(decoder->signs, 0, size);
    memset(decoder->visited, 0, size);
    memset(decoder->refined, 0, size);
    for (unsigned plane = 0; plane < planes; plane++)
        memset(decoder->ones[plane], 0, size);
    decoder->memory.streams = decoder->streams;
    fill_tables(&decoder->memory.tables, &dwt_lane_decoder_states);
    reset_contexts(&decoder->contexts);
    decoder->sees_below = all(blocks[0]->samples.style & DWT_STYLE_CAUSAL ? 0 : 0xFF);
    for (unsigned lane = 0; lane < count; lane++) {
        const dwt_orientation band = blocks[lane]->samples.orientation;
        decoder->is_hl[lane] = band == DWT_BAND_HL ? 0xFF : 0;
        decoder->is_hh[lane] = band == DWT_BAND_HH ? 0xFF : 0;
        decoder->vertical_weight[lane] = band == DWT_BAND_HH ? 16 : band == DWT_BAND_HL ? 3 : 1;
        decoder->plans[lane].first_pass = 3 * (planes - decoder->plans[lane].depth.planes);
    }
}

/* Sets the sides of the blocks that have this pass. Those that start a segment with it do INITDEC (T.800 C.3.5). */
static void enter_pass(lane_decoder *decoder, dwt_listed_block *const *blocks, unsigned count, unsigned bundle_pass)
{
    const unsigned style = blocks[0]->samples.style;
    mq_memory *memory = &decoder->memory;
    bytes starts = all(0);
    unsigned height = 0;
    decoder->widths = decoder->heights = all(0);
    decoder->is_coded = all(0x80);
    decoder->width = 0;
    memory->taken += decoder->mq.used;
    for (unsigned lane = 0; lane < count; lane++) {
        lane_plan *plan = &decoder->plans[lane];
        const unsigned pass = bundle_pass - plan->first_pass;
        if (bundle_pass < plan->first_pass || pass >= plan->depth.passes)
            continue;
        const dwt_block_samples *samples = &blocks[lane]->samples;
        decoder->widths[lane] = (uint8_t)samples->width;
        decoder->heights[lane] = (uint8_t)samples->height;
        decoder->width = DWT_MAX(decoder->width, samples->width);
        height = DWT_MAX(height, samples->height);
        if (dwt_pass_is_raw(style, pass))
            decoder->is_coded[lane] = 0;
        if (pass == 0 || dwt_pass_ends_segment(style, pass - 1)) {
            starts[lane] = 0xFF;
            memory->taken[lane] = 0;
            memory->at[lane] = plan->starts[plan->next_segment];
            memory->end[lane] = plan->ends[plan->next_segment++];
        }
    }
    decoder->stripes = DIVANDRND(height, DWT_STRIPE_ROWS);

    refill(memory);
    open_window(&decoder->mq, memory);
    words shifts[2];
    FOR_EACH_HALF (half) {
        const words keeps = ~widen(starts, starts, half);
        decoder->mq.a[half] = (decoder->mq.a[half] & keeps) | 0x8000;
        decoder->mq.c[half] &= keeps;
        shifts[half] = shift_of(starts & 15, half);
    }
    take_bits(&decoder->mq, memory, starts & 15, shifts);
}

/* Sets the contexts of lanes whose pass is raw: to those of `from`, or without it to the one that reads raw bits. */
static void set_raw_contexts(lane_decoder *decoder, const context_set *from)
{
    bytes *contexts = (bytes *)&decoder->contexts;
    for (size_t i = 0; i < sizeof *from / sizeof(bytes); i++)
        contexts[i] = choose_by_bit(decoder->is_coded, 7, contexts[i],
                                    from ? ((const bytes *)from)[i] : all(DWT_LANE_MPS | DWT_LANE_FIXED_STATE));
}

/* T.800 D.5. */
static void check_segmentation(lane_decoder *decoder, dwt_listed_block *const *blocks, unsigned count)
{
    const mask lanes = nonzero(decoder->widths);
    bytes symbol = all(0);
    for (unsigned i = 0; i < 4; i++)
        symbol = add_where(decide_uniform(&decoder->mq, &decoder->memory, lanes), symbol + symbol, all(1));
    for (unsigned lane = 0; lane < count; lane++)
        if (decoder->widths[lane] && symbol[lane] != DWT_SEGMENTATION_SYMBOL)
            blocks[lane]->is_valid = false;
}

static void decode_pass(lane_decoder *decoder, unsigned style, dwt_pass_kind kind, bytes *ones)
{
    if (style & DWT_STYLE_RESET)
        reset_contexts(&decoder->contexts);
    if (kind == DWT_PASS_CLEANUP) {
        DWT_LANES_NAME(dwt_lanes_clean)(decoder, ones);
        return;
    }
    const context_set saved = decoder->contexts;
    set_raw_contexts(decoder, NULL);
    if (kind == DWT_PASS_SIGNIFICANCE)
        DWT_LANES_NAME(dwt_lanes_propagate)(decoder, ones);
    else
        DWT_LANES_NAME(dwt_lanes_refine)(decoder, ones);
    set_raw_contexts(decoder, &saved);
}

static void decode_bundle(dwt_listed_block *const *blocks, unsigned count, void *room, dwt_scratch scratch)
{
    assert(count >= 1 && count <= DWT_LANES);
    lane_decoder *decoder = room;
    const unsigned style = blocks[0]->samples.style;
    unsigned planes = 0, width = 0, stripes = 0;
    for (uint32_t lane = 0, next = 0; lane < count; lane++) {
        next = plan_lane(&decoder->plans[lane], blocks[lane], decoder->streams, next);
        planes = DWT_MAX(planes, decoder->plans[lane].depth.planes);
        width = DWT_MAX(width, blocks[lane]->samples.width);
        stripes = DWT_MAX(stripes, DIVANDRND(blocks[lane]->samples.height, DWT_STRIPE_ROWS));
        blocks[lane]->is_valid = true;
    }
    start_bundle(decoder, blocks, count, planes, stripes);
    for (unsigned pass = 0; pass + 2 < 3 * planes; pass++) {
        const dwt_pass_kind kind = dwt_kind_of_pass(pass);
        enter_pass(decoder, blocks, count, pass);
        decode_pass(decoder, style, kind, decoder->ones[planes - 1 - (pass + 2) / 3]);
        if (kind == DWT_PASS_CLEANUP && (style & DWT_STYLE_SEGSYM))
            check_segmentation(decoder, blocks, count);
    }
    for (unsigned stripe = 0; stripe < stripes; stripe++)
        DWT_LANES_NAME(dwt_lanes_store)(decoder, blocks, count, planes, stripe, width, scratch);
}

const dwt_lane_decoder DWT_LANES_NAME(dwt_lane_decoder) = {DWT_LANES, sizeof(lane_decoder), decode_bundle};
