/*
 * The three coding passes over one cell of 8 x 4 samples, as one lane runs them. Each returns the cell's ones.
 *
 * The samples that a pass must code are a mask, and the flags that contexts need are two 64-bit windows
 * (kernels/common/classic/window.h) of ten columns. Every turn of a loop codes one sample and has room for its sign,
 * so the lanes of a warp part only as they run out of samples.
 */
#ifndef DWT_KERNELS_CUDA_CLASSIC_CELL_PASSES_CUH
#define DWT_KERNELS_CUDA_CLASSIC_CELL_PASSES_CUH

#include "kernels/cuda/classic/decode.h"
#include "kernels/cuda/classic/mq_decoder.cuh"

enum {
    PASS_THREADS = 128
};

#define TOP_ROW 0x11111111u
#define BOTTOM_ROW 0x88888888u

typedef struct lane_coder {
    mq_decoder mq;
    const dwt_classic_tables *tables;
    const uint8_t *zero_contexts, *sign_contexts;
    uint32_t *contexts; /* PASS_THREADS apart, so that each lane has a bank to itself */
} lane_coder;

/* One flag of a cell's samples, of the sample above each, and of the one below each. */
typedef struct stack {
    uint32_t upper, own, lower;
} stack;

typedef struct surroundings {
    stack left, centre, right;
} surroundings;

DWT_DEVICE uint32_t *context_at(const lane_coder *coder, unsigned context)
{
    return &coder->contexts[context * PASS_THREADS];
}

DWT_DEVICE stack stack_of(uint32_t above, uint32_t own, uint32_t below)
{
    return stack{(own << 1 & ~TOP_ROW) | (above >> 3 & TOP_ROW), own,
                 (own >> 1 & ~BOTTOM_ROW) | (below << 3 & BOTTOM_ROW)};
}

DWT_DEVICE uint32_t any_of(stack flags)
{
    return flags.upper | flags.own | flags.lower;
}

DWT_DEVICE uint32_t neighbours_of(surroundings flags)
{
    const uint32_t centre = any_of(flags.centre);
    return flags.centre.upper | flags.centre.lower | __funnelshift_l(any_of(flags.left), centre, DWT_STRIPE_ROWS) |
           __funnelshift_r(centre, any_of(flags.right), DWT_STRIPE_ROWS);
}

/* Four columns, from four bits each to six. */
DWT_DEVICE uint32_t spread(uint32_t columns)
{
    const uint32_t pairs = (columns & 0xFF) | (columns << 4 & 0xFF000);
    return (pairs & 0x00F00F) | (pairs << 2 & 0x3C03C0);
}

DWT_DEVICE uint64_t window_of(surroundings flags)
{
    const stack left = flags.left, centre = flags.centre, right = flags.right;
    const uint32_t first =
        left.upper >> 28 | left.lower >> 28 << 2 | (spread(centre.upper) | spread(centre.lower) << 2) << 6;
    const uint32_t second = spread(centre.upper >> 16) | spread(centre.lower >> 16) << 2 |
                            ((right.upper & 15) | (right.lower & 15) << 2) << 24;
    return first | (uint64_t)second << 30;
}

/* The shift that brings the nth sample of a cell to the centre of a patch. */
DWT_DEVICE unsigned place_of(unsigned sample)
{
    return sample + __funnelshift_r(sample & ~3u, 0, 1);
}

/* Reversed: the neighbours of a sample that come after it. Each byte of the constant serves one row. */
DWT_DEVICE uint32_t later_neighbours(unsigned sample)
{
    return (__funnelshift_l(0, 0x4C5C5C18, 8 * sample) & 0xFF000000) >> sample;
}

/* Reversed: all that come after `count` samples from this one. */
DWT_DEVICE uint32_t samples_after(unsigned sample, unsigned count)
{
    return UINT32_MAX >> count >> sample;
}

/* Flags the sample at `place` if `bit` is 1. */
DWT_DEVICE uint64_t with_flag(uint64_t window, unsigned place, uint32_t bit)
{
    const uint64_t flag = (uint64_t)1 << DWT_PATCH_CENTRE << place;
    return (uint64_t)((uint32_t)(window >> 32) + (uint32_t)(flag >> 32) * bit) << 32 |
           ((uint32_t)window + (uint32_t)flag * bit);
}

/*
 * A significance or cleanup pass on its way through a cell. Its masks are reversed, with the first sample in bit 31,
 * since the hardware finds the highest bit sooner than the lowest.
 */
typedef struct search {
    uint64_t significant, negative;
    uint32_t members; /* the samples to code, with those already coded */
    uint32_t waiting; /* without them */
    uint32_t open;    /* significance: those that may yet become members */
    uint32_t no_runs; /* cleanup: all but the tops of full columns */

    /* The sample that is next. Its context is fetched while the sign of the one before is decoded. */
    unsigned sample, place, context, sign_entry;
    uint32_t word;
} search;

template <dwt_pass_kind KIND> DWT_DEVICE void fetch_context(const lane_coder *coder, search *cell, unsigned sample)
{
    cell->sample = sample;
    cell->place = opaque(place_of(sample));
    const uint32_t patch = (uint32_t)(cell->significant >> cell->place);
    const bool starts_run = KIND == DWT_PASS_CLEANUP &&
                            !((patch & DWT_PATCH_COLUMNS) | (__funnelshift_l(0, cell->no_runs, sample) & 1u << 31));
    const unsigned context = opaque(coder->zero_contexts[dwt_zero_index(patch)]);
    cell->context = starts_run ? (unsigned)DWT_CONTEXT_RUN : context;
    cell->word = *context_at(coder, cell->context);
}

DWT_DEVICE void fetch_sign_entry(const lane_coder *coder, search *cell)
{
    const uint32_t significant = (uint32_t)(cell->significant >> cell->place);
    cell->sign_entry =
        opaque(coder->sign_contexts[dwt_sign_index(significant, (uint32_t)(cell->negative >> cell->place))]);
}

/* Codes the next sample, or run of four, and any sign that follows. */
template <dwt_pass_kind KIND> DWT_DEVICE void code_sample(lane_coder *coder, search *cell)
{
    uint32_t *sign_context = context_at(coder, cell->sign_entry / 2), sign_word = *sign_context;
    const bool is_run = KIND == DWT_PASS_CLEANUP && cell->context == DWT_CONTEXT_RUN;
    top_up(&coder->mq);
    const bool is_one = decide(&coder->mq, coder->tables, &cell->word);
    const uint32_t one = opaque(is_one);
    *context_at(coder, cell->context) = cell->word;

    if (KIND == DWT_PASS_SIGNIFICANCE)
        cell->members |= (later_neighbours(cell->sample) & cell->open) * one;
    cell->waiting =
        cell->members & (is_run ? samples_after(cell->sample, DWT_STRIPE_ROWS) : samples_after(cell->sample, 1));
    unsigned place = cell->place, next = leading_zeros(cell->waiting);
    if (is_run && is_one) {
        const unsigned row = decide_uniform<2>(&coder->mq, coder->tables);
        place += row;
        cell->waiting = cell->members & samples_after(cell->sample + row, 1);
        next = leading_zeros(cell->waiting);
    }
    cell->significant = with_flag(cell->significant, place, one);
    fetch_context<KIND>(coder, cell, next);

    const bool is_negative = decide(&coder->mq, coder->tables, &sign_word, one) != (cell->sign_entry & 1);
    *sign_context = sign_word;
    cell->negative = with_flag(cell->negative, place, opaque(is_negative ? one : 0));
    fetch_sign_entry(coder, cell);
}

template <dwt_pass_kind KIND>
DWT_DEVICE uint32_t find_significant(lane_coder *coder, dwt_classic_cell *flags, surroundings significance,
                                     surroundings signs, uint32_t present)
{
    const bool is_cleanup = KIND == DWT_PASS_CLEANUP;
    const uint32_t open = present & ~flags->significant;
    const uint32_t members = open & (is_cleanup ? ~flags->visited : neighbours_of(significance));
    flags->visited = 0;
    if (!members)
        return 0;

    search cell = {};
    cell.significant = window_of(significance);
    cell.negative = window_of(signs);
    cell.members = __brev(members);
    cell.open = __brev(open);
    cell.no_runs = ~__brev((present & BOTTOM_ROW) >> 3);
    fetch_context<KIND>(coder, &cell, leading_zeros(cell.members));
    fetch_sign_entry(coder, &cell);
    do {
        open_reserve(&coder->mq);
        do
            code_sample<KIND>(coder, &cell);
        while (cell.waiting && reserve_lasts(&coder->mq));
        close_reserve(&coder->mq);
    } while (cell.waiting);

    flags->visited = is_cleanup ? 0 : __brev(cell.members);
    flags->significant = dwt_pack_window(cell.significant);
    flags->negative = dwt_pack_window(cell.negative);
    return flags->significant & open;
}

/* The three contexts of a refinement pass stay in registers. */
typedef struct refinement_contexts {
    uint32_t lone, crowded, again;
} refinement_contexts;

DWT_DEVICE uint32_t refine(lane_coder *coder, refinement_contexts *contexts, dwt_classic_cell *cell,
                           surroundings significance)
{
    const uint32_t again = cell->refined, crowded = neighbours_of(significance);
    uint32_t waiting = cell->significant & ~cell->visited, ones = 0;
    cell->refined = waiting;
    while (waiting) {
        open_reserve(&coder->mq);
        do {
            top_up(&coder->mq);
#pragma unroll
            for (unsigned slot = 0; slot < 2; slot++) {
                const uint32_t bit = waiting & (0 - waiting);
                const bool is_again = again & bit, is_crowded = crowded & ~again & bit;
                uint32_t word = is_again ? contexts->again : is_crowded ? contexts->crowded : contexts->lone;
                ones |= decide(&coder->mq, coder->tables, &word, slot == 0 || bit != 0) ? bit : 0;
                contexts->again = is_again ? word : contexts->again;
                contexts->crowded = is_crowded ? word : contexts->crowded;
                contexts->lone = is_again || is_crowded ? contexts->lone : word;
                waiting ^= bit;
            }
        } while (waiting && reserve_lasts(&coder->mq));
        close_reserve(&coder->mq);
    }
    return ones;
}

#endif
