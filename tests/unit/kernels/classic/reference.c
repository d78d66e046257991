#include "tests/unit/kernels/classic/reference.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/common/classic/mq.h"
#include "kernels/common/passes.h"

typedef struct encoder {
    const reference_block *block;
    reference_code *code;
    unsigned plane;
    bool is_raw;

    bool significant[REFERENCE_MAX_SAMPLES], refined[REFERENCE_MAX_SAMPLES];
    uint8_t lowest[REFERENCE_MAX_SAMPLES];
    uint8_t states[DWT_CONTEXTS], mps[DWT_CONTEXTS];

    uint32_t segment_start;
    uint32_t a, c, ct; /* a raw segment gathers a byte in C, with room for CT more bits */
} encoder;

static void put_byte(encoder *e, uint32_t byte)
{
    assert(e->code->length < REFERENCE_MAX_BYTES);
    e->code->bytes[e->code->length++] = (uint8_t)byte;
}

static bool ends_with(const encoder *e, uint32_t back, uint8_t byte)
{
    return e->code->length - e->segment_start >= back && e->code->bytes[e->code->length - back] == byte;
}

static void mq_byte_out(encoder *e)
{
    if (!ends_with(e, 1, 0xFF) && e->c >> 27) {
        e->code->bytes[e->code->length - 1]++;
        e->c &= 0x7FFFFFF;
    }
    e->ct = ends_with(e, 1, 0xFF) ? 7 : 8;
    put_byte(e, e->c >> (27 - e->ct));
    e->c &= (1u << (27 - e->ct)) - 1;
}

static void mq_encode(encoder *e, unsigned context, unsigned decision)
{
    const dwt_mq_state state = dwt_mq_state_at(e->states[context]);
    const bool is_lps = decision != e->mps[context];
    e->a -= state.qe;
    if ((e->a < state.qe) != is_lps)
        e->a = state.qe;
    else
        e->c += state.qe;
    if (e->a < 0x8000) {
        e->states[context] = is_lps ? state.after_lps : state.after_mps;
        e->mps[context] ^= is_lps && state.inverts_mps;
    }
    while (e->a < 0x8000) {
        e->a <<= 1;
        e->c <<= 1;
        if (--e->ct == 0)
            mq_byte_out(e);
    }
}

static void mq_finish(encoder *e)
{
    if (e->block->style & DWT_STYLE_PTERM) {
        for (int left = 12 - (int)e->ct; left > 0; left -= (int)e->ct) {
            e->c <<= e->ct;
            mq_byte_out(e);
        }
    } else {
        const uint32_t top = e->c + e->a;
        e->c |= 0xFFFF;
        if (e->c >= top)
            e->c -= 0x8000;
        for (int i = 0; i < 2; i++) {
            e->c <<= e->ct;
            mq_byte_out(e);
        }
    }
    e->code->length -= ends_with(e, 1, 0xFF);
}

static void raw_encode(encoder *e, unsigned bit)
{
    e->c |= bit << --e->ct;
    if (e->ct == 0) {
        put_byte(e, e->c);
        e->ct = e->c == 0xFF ? 7 : 8;
        e->c = 0;
    }
}

static void raw_finish(encoder *e)
{
    const bool is_predictable = e->block->style & DWT_STYLE_PTERM, after_ff = ends_with(e, 1, 0xFF);
    if (e->ct < (after_ff && !is_predictable ? 7 : 8))
        put_byte(e, e->c | 0x55 >> (8 - e->ct));
    else if (after_ff)
        e->code->length -= 1;
    else if (!is_predictable && ends_with(e, 2, 0xFF) && ends_with(e, 1, 0x7F))
        e->code->length -= 2;
}

static void encode(encoder *e, unsigned context, unsigned decision)
{
    if (e->is_raw)
        raw_encode(e, decision);
    else
        mq_encode(e, context, decision);
}

static unsigned bit_at(const encoder *e, int x, int y)
{
    return (unsigned)abs(e->block->values[y * e->block->width + x]) >> e->plane & 1;
}

/* How the sample at (x, y) sees a neighbour: +1 or -1 if it is significant, otherwise 0. */
static int neighbour(const encoder *e, int x, int y, int right, int down)
{
    const reference_block *block = e->block;
    if (x + right < 0 || x + right >= block->width || y + down < 0 || y + down >= block->height)
        return 0;
    if ((block->style & DWT_STYLE_CAUSAL) && y % 4 + down == 4)
        return 0;
    const int at = (y + down) * block->width + x + right;
    return !e->significant[at] ? 0 : block->values[at] < 0 ? -1 : 1;
}

/* The significant ones among a neighbour and its opposite. */
static unsigned count_pair(const encoder *e, int x, int y, int right, int down)
{
    return (unsigned)(abs(neighbour(e, x, y, right, down)) + abs(neighbour(e, x, y, -right, -down)));
}

/* It is 0 only for a sample with no significant neighbour. */
static unsigned zero_context(const encoder *e, int x, int y)
{
    return dwt_zero_context(e->block->orientation, count_pair(e, x, y, 1, 0), count_pair(e, x, y, 0, 1),
                            count_pair(e, x, y, 1, 1) + count_pair(e, x, y, 1, -1));
}

static void encode_sign(encoder *e, int x, int y)
{
    const int at = y * e->block->width + x;
    const unsigned entry = dwt_sign_context(neighbour(e, x, y, -1, 0) + neighbour(e, x, y, 1, 0),
                                            neighbour(e, x, y, 0, -1) + neighbour(e, x, y, 0, 1));
    encode(e, entry / 2, (e->block->values[at] < 0) ^ (e->is_raw ? 0 : entry & 1));
    e->significant[at] = true;
    e->lowest[at] = (uint8_t)e->plane;
}

static void encode_sample(encoder *e, dwt_pass_kind kind, int x, int y)
{
    const int at = y * e->block->width + x;
    if (e->lowest[at] == e->plane || e->significant[at] != (kind == DWT_PASS_REFINEMENT))
        return;
    const unsigned context = zero_context(e, x, y), bit = bit_at(e, x, y);
    if (kind == DWT_PASS_SIGNIFICANCE && context == 0)
        return;

    e->lowest[at] = (uint8_t)e->plane;
    if (kind == DWT_PASS_REFINEMENT) {
        const unsigned first = context ? DWT_CONTEXT_REFINE_CROWDED : DWT_CONTEXT_REFINE;
        encode(e, e->refined[at] ? DWT_CONTEXT_REFINE_AGAIN : first, bit);
        e->refined[at] = true;
    } else {
        encode(e, context, bit);
        if (bit)
            encode_sign(e, x, y);
    }
}

/* Codes the top of a column in run-length mode, if that applies. Returns the number of rows that it dealt with. */
static int encode_run(encoder *e, int x, int top)
{
    for (int y = top; y < top + 4; y++)
        if (y >= e->block->height || e->significant[y * e->block->width + x] || zero_context(e, x, y))
            return 0;
    int row = 0;
    while (row < 4 && !bit_at(e, x, top + row))
        row++;
    encode(e, DWT_CONTEXT_RUN, row < 4);
    if (row == 4)
        return 4;
    encode(e, DWT_CONTEXT_UNIFORM, (unsigned)row >> 1);
    encode(e, DWT_CONTEXT_UNIFORM, (unsigned)row & 1);
    encode_sign(e, x, top + row);
    return row + 1;
}

static void encode_pass(encoder *e, dwt_pass_kind kind)
{
    const reference_block *block = e->block;
    for (int top = 0; top < block->height; top += 4) {
        for (int x = 0; x < block->width; x++) {
            const int run = kind == DWT_PASS_CLEANUP ? encode_run(e, x, top) : 0;
            for (int y = top + run; y < DWT_MIN(top + 4, block->height); y++)
                encode_sample(e, kind, x, y);
        }
    }
    if (kind == DWT_PASS_CLEANUP && (block->style & DWT_STYLE_SEGSYM))
        for (int bit = 3; bit >= 0; bit--)
            encode(e, DWT_CONTEXT_UNIFORM, DWT_SEGMENTATION_SYMBOL >> bit & 1);
}

static void reset_contexts(encoder *e)
{
    for (unsigned context = 0; context < DWT_CONTEXTS; context++) {
        e->states[context] = (uint8_t)dwt_mq_initial_state(context);
        e->mps[context] = 0;
    }
}

/* Returns the pass that comes after the segment. */
static unsigned encode_segment(encoder *e, unsigned first)
{
    reference_code *code = e->code;
    const unsigned style = e->block->style;
    e->is_raw = dwt_pass_is_raw(style, first);
    e->segment_start = code->length;
    e->a = 0x8000;
    e->c = 0;
    e->ct = e->is_raw ? 8 : 12;

    unsigned pass = first;
    do {
        if (pass == 0 || (style & DWT_STYLE_RESET))
            reset_contexts(e);
        e->plane = e->block->planes - 1 - code->missing_planes - (pass + 2) / 3;
        encode_pass(e, dwt_kind_of_pass(pass));
        memcpy(code->lowest[pass], e->lowest, (size_t)e->block->width * (size_t)e->block->height);
        /* Room for every bit that is still in C. */
        code->pass_lengths[pass] = code->length + (e->is_raw ? 1 : DIVANDRND(27 - e->ct, 7));
    } while (++pass < code->passes && !dwt_pass_ends_segment(style, pass - 1));

    if (e->is_raw)
        raw_finish(e);
    else
        mq_finish(e);
    for (unsigned earlier = first; earlier < pass; earlier++)
        code->pass_lengths[earlier] = DWT_MIN(code->pass_lengths[earlier], code->length);
    code->pass_lengths[pass - 1] = code->length;
    return pass;
}

void reference_encode(const reference_block *block, reference_code *code)
{
    uint32_t magnitudes = 0;
    for (int at = 0; at < block->width * block->height; at++)
        magnitudes |= (uint32_t)abs(block->values[at]);
    const unsigned planes = dwt_bit_length(magnitudes);
    code->length = 0;
    code->passes = planes ? 3 * planes - 2 : 0;
    code->missing_planes = block->planes - planes;

    encoder e = {.block = block, .code = code};
    memset(e.lowest, (int)planes, sizeof e.lowest);
    for (unsigned pass = 0; pass < code->passes;)
        pass = encode_segment(&e, pass);
}
