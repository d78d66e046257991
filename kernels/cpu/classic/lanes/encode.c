/*
 * A thread's encoder. A new block is modelled and listed at once, into the slot of a free lane. When no lane is free,
 * rounds run until one is. A block's bytes overwrite its symbols, which they never catch up with (encode_sizes.h).
 */
#include <assert.h>

#include "kernels/common/classic/tables.h"
#include "kernels/cpu/classic/encode_passes.h"
#include "kernels/cpu/classic/lanes/encode_list.h"
#include "kernels/cpu/classic/lanes/encode_mq.h"

enum {
    HEAD_START = 16,      /* of the symbols over the bytes */
    MOST_SYMBOLS = 72000, /* 16 planes of 4096 samples */
    /* An odd number of cache lines, so that the lanes' symbols do not crowd into a few sets. */
    SLOT_BYTES = (HEAD_START + MOST_SYMBOLS + ROUND_STEPS + DWT_LIST_SLACK + 127) / 128 * 128 + 64,
    LEAST_BUSY_LANES = DWT_LANES == 64 ? 7 : 5, /* fewer are quicker one by one */
    /* After these shifts, the five bytes that dwt_truncation_length() may read are closed, and so final. */
    SETTLING_SHIFTS = 48,
};

typedef struct lane_block {
    dwt_classic_request request;
    dwt_classic_output output;
    uint8_t style;
    bool is_busy;
    uint32_t done, count; /* of its symbols */
    dwt_mq_writer writer;
    pending_marks pending;
    uint32_t ends[DWT_MAX_WRITTEN_PASSES + 1];
    dwt_pass_mark marks[DWT_MAX_WRITTEN_PASSES];
} lane_block;

typedef struct lane_encoder {
    dwt_symbol_pairs pairs;
    mq_lanes mq;
    dwt_classic_sink *sink;
    void *user;
    unsigned busy;
    lane_block blocks[DWT_LANES];
    uint8_t slots[ROUND_STEPS + DWT_LANES * SLOT_BYTES]; /* after a round of no symbols, for the idle lanes */
} lane_encoder;

static uint32_t list_start(unsigned lane)
{
    return ROUND_STEPS + lane * SLOT_BYTES + HEAD_START;
}

static void start(void *room, dwt_classic_sink *sink, void *user)
{
    lane_encoder *encoder = room;
    dwt_classic_prepare_lookup();
    encoder->sink = sink;
    encoder->user = user;
    encoder->busy = 0;
    fill_tables(&encoder->mq.tables, &dwt_lane_encoder_states);
    for (unsigned i = 0; i < DWT_COUNT(encoder->mq.contexts); i++)
        encoder->mq.contexts[i] = all(DWT_LANE_FIXED_STATE);
    FOR_EACH_HALF (half) {
        encoder->mq.a[half] = (words){0} + DWT_MQ_WHOLE;
        encoder->mq.c[half] = (words){0};
    }
    for (unsigned lane = 0; lane < DWT_LANES; lane++)
        encoder->blocks[lane].is_busy = false;
    memset(encoder->slots, NO_SYMBOL, ROUND_STEPS);
}

/* `width` is A after the last symbol. */
static void end_block(lane_encoder *encoder, lane_block *block, uint32_t width)
{
    dwt_classic_output *output = &block->output;
    const unsigned marked = output->passes + (output->dropped_passes > 0);
    dwt_end_segment(&block->writer, width, block->style, marked - 1);
    block->marks[marked - 1] = dwt_mark_pass(&block->writer, DWT_MQ_WHOLE);
    for (unsigned pass = 0; output->wants_lengths && pass < output->passes; pass++)
        output->lengths[pass] = dwt_truncation_length(output->room, block->marks, block->style, pass, marked);
    output->length = output->dropped_passes ? output->lengths[output->passes - 1] : block->writer.start;
    block->is_busy = false;
    encoder->busy--;
    encoder->sink(encoder->user, &block->request, output);
}

static void run_round(lane_encoder *encoder)
{
    uint32_t at[DWT_LANES];
    for (unsigned lane = 0; lane < DWT_LANES; lane++)
        at[lane] = encoder->blocks[lane].is_busy ? list_start(lane) + encoder->blocks[lane].done : 0;
    DWT_LANES_NAME(dwt_lanes_run_round)(&encoder->mq, encoder->slots, at);
    for (unsigned lane = 0; lane < DWT_LANES; lane++) {
        lane_block *block = &encoder->blocks[lane];
        if (!block->is_busy)
            continue;
        DWT_LANES_NAME(dwt_lanes_write_round)(&encoder->mq, lane, block->done, &block->writer, &block->pending);
        block->done += ROUND_STEPS;
        if (block->done >= block->count)
            end_block(encoder, block, word_of(encoder->mq.a, lane));
    }
}

/* The scalar coder goes on from where the lane is. */
static void finish_alone(lane_encoder *encoder, unsigned lane)
{
    lane_block *block = &encoder->blocks[lane];
    dwt_mq_encoder mq = {.writer = block->writer, .width = word_of(encoder->mq.a, lane)};
    for (unsigned i = 0; i < DWT_CONTEXTS; i++) {
        const unsigned context = encoder->mq.contexts[i][lane];
        mq.contexts[i] = dwt_mq_word(dwt_state_of_lane_number(context % DWT_LANE_MPS), context / DWT_LANE_MPS);
    }
    for (;; block->pending.ends++) {
        const uint32_t end = DWT_MIN(*block->pending.ends, block->count);
        DWT_ISA_NAME(dwt_code_symbols)(&mq, encoder->slots + list_start(lane) + block->done, end - block->done);
        block->done = end;
        if (*block->pending.ends == UINT32_MAX)
            break;
        *block->pending.marks++ = dwt_mark_pass(&mq.writer, mq.width);
    }
    block->writer = mq.writer;
    end_block(encoder, block, mq.width);
}

static void finish(void *room)
{
    lane_encoder *encoder = room;
    while (encoder->busy >= LEAST_BUSY_LANES)
        run_round(encoder);
    for (unsigned lane = 0; lane < DWT_LANES; lane++)
        if (encoder->blocks[lane].is_busy)
            finish_alone(encoder, lane);
}

static uint32_t list_pass(lane_encoder *encoder, dwt_block_model *model, unsigned pass, uint8_t *symbols)
{
    const dwt_pass_kind kind = dwt_kind_of_pass(pass);
    if (pass == 0 || kind == DWT_PASS_SIGNIFICANCE) {
        DWT_ISA_NAME(dwt_model_plane)(model, false);
        DWT_LANES_NAME(dwt_pair_symbols)(model, &encoder->pairs);
    }
    return (uint32_t)DWT_LANES_NAME(dwt_list_pairs)(model, &encoder->pairs, kind, symbols);
}

/*
 * The bytes that end a pass depend on the symbols after it. This lists just enough of the dropped passes for those
 * bytes to be what they are in the whole block. Of two unlike decisions in a row in one context, one is the less
 * probable, and shifts C.
 */
static uint32_t list_until_settled(lane_encoder *encoder, dwt_block_model *model, const dwt_classic_output *output,
                                   uint8_t *symbols)
{
    uint8_t last[DWT_CONTEXTS];
    memset(last, NO_SYMBOL, sizeof last);
    uint32_t count = 0;
    unsigned shifts = 0;
    for (unsigned i = 0; i < output->dropped_passes && shifts < SETTLING_SHIFTS; i++) {
        const uint32_t end = count + list_pass(encoder, model, output->passes + i, symbols + count);
        for (; count < end && shifts < SETTLING_SHIFTS; count++) {
            const uint8_t symbol = symbols[count];
            const bool is_unlike = (last[symbol / 2] ^ symbol) == 1;
            last[symbol / 2] = is_unlike ? NO_SYMBOL : symbol;
            shifts += is_unlike;
        }
    }
    return count;
}

static void start_lane(lane_encoder *encoder, unsigned lane, dwt_block_model *model)
{
    lane_block *block = &encoder->blocks[lane];
    dwt_classic_output *output = &block->output;
    uint8_t *symbols = encoder->slots + list_start(lane);
    block->done = block->count = 0;
    for (unsigned pass = 0; pass < output->passes; pass++) {
        block->count += list_pass(encoder, model, pass, symbols + block->count);
        block->ends[pass] = block->count;
        if (output->wants_gains)
            output->gains[pass] = DWT_ISA_NAME(dwt_gain_of_pass)(model, dwt_kind_of_pass(pass));
    }
    block->count += list_until_settled(encoder, model, output, symbols + block->count);
    memset(symbols + block->count, NO_SYMBOL, ROUND_STEPS);

    /* A block's last pass is marked after its termination. */
    block->ends[output->wants_lengths ? output->passes - !output->dropped_passes : 0] = UINT32_MAX;
    block->pending = (pending_marks){block->ends, block->marks};
    block->writer = dwt_start_writing(output->room, 0);
    block->is_busy = true;
    encoder->busy++;
    for (unsigned i = 0; i < DWT_CONTEXTS; i++)
        ((uint8_t *)&encoder->mq.contexts[i])[lane] = initial_context(i);
    set_word(encoder->mq.a, lane, DWT_MQ_WHOLE);
    set_word(encoder->mq.c, lane, 0);
}

static bool add(void *room, const dwt_block_samples *samples, const dwt_classic_request *request, dwt_scratch scratch)
{
    lane_encoder *encoder = room;
    assert(request->wants_lengths || !request->dropped_passes);
    if (dwt_style_has_segments(samples->style) || (samples->style & DWT_STYLE_RESET))
        return false;
    dwt_block_model *model = DWT_TAKE(scratch, dwt_block_model, 1);
    const unsigned planes = DWT_ISA_NAME(dwt_model_block)(model, samples, request->wants_gains);
    if (dwt_most_decisions((uint64_t)samples->width * samples->height, 1, planes) > MOST_SYMBOLS)
        return false;

    unsigned lane = 0;
    while (encoder->blocks[lane].is_busy)
        lane++;
    lane_block *block = &encoder->blocks[lane];
    dwt_classic_output *output = &block->output;
    block->request = *request;
    block->style = samples->style;
    output->room = encoder->slots + list_start(lane) - HEAD_START;
    output->wants_lengths = request->wants_lengths;
    output->wants_gains = request->wants_gains;
    output->length = 0;
    output->dropped_passes = (uint8_t)DWT_MIN(request->dropped_passes, dwt_passes_of_planes(planes));
    output->passes = (uint8_t)(dwt_passes_of_planes(planes) - output->dropped_passes);
    output->missing_planes = (uint8_t)(samples->planes - planes);
    if (output->passes)
        start_lane(encoder, lane, model);
    else
        encoder->sink(encoder->user, request, output);
    while (encoder->busy == DWT_LANES)
        run_round(encoder);
    return true;
}

const dwt_lane_encoder DWT_LANES_NAME(dwt_lane_encoder) = {sizeof(lane_encoder), start, add, finish};
