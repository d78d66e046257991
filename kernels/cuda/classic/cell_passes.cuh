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

/* Masks of waiting samples are reversed, since the hardware finds the highest bit sooner than the lowest. */
DWT_DEVICE uint32_t reversed_bit(unsigned sample)
{
    return __funnelshift_r(0x80000000u, 0, sample);
}

/* Reversed: the neighbours of a sample that come after it. Each byte of the constant serves one row. */
DWT_DEVICE uint32_t later_neighbours(unsigned sample)
{
    return (__funnelshift_l(0, 0x4C5C5C18, 8 * sample) & 0xFF000000) >> sample;
}

/* The sample that is next, with its context fetched while the sign of the one before is decoded. */
typedef struct next_sample {
    unsigned sample, place;
    uint32_t patch;
    bool starts_run;
    unsigned context;
 uint32_t word;
} next_sample;

DWT_DEVICE next_sample find_next(const lane_coder *coder, uint32_t waiting, uint64_t significant, uint32_t run_starts)
{
    next_sample next;
    next.sample = leading_zeros(waiting);
    next.place = place_of(next.sample);
    next.patch = (uint32_t)(significant >> next.place );
    next.starts_run = !(next.patch & DWT_PATCH_COLUMNS) && (run_starts & reversed_bit(next.sample));
    const unsigned zero_context = coder->zero_contexts[dwt_zero_index(next.patch)];
    next.context = next.starts_run ? (unsigned)DWT_CONTEXT_RUN : zero_context;
    next.word = *context_at(coder, next.context);
    return next;
}

DWT_DEVICE unsigned sign_entry_of(const lane_coder *coder, const next_sample *next, uint64_t negative)
{
    return coder->sign_contexts[dwt_sign_index(next->patch, (uint32_t)(negative >> next->place))];
}

DWT_DEVICE uint64_t centre_if(bool is_set, unsigned place)
{
    return (uint64_t)(is_set ? 1u << DWT_PATCH_CENTRE : 0) << place;
}

/*
 * Codes the samples in `waiting`. In a significance pass each new significant sample adds its later neighbours that are
 * `open`; in a cleanup pass a column may be a run if its top is in `run_starts`. All three masks are reversed.
 * Returns the samples that were added, likewise.
 */
template <dwt_pass_kind KIND>
DWT_DEVICE uint32_t code_samples(lane_coder *coder, uint64_t *significant, uint64_t *negative, uint32_t waiting,
                                 uint32_t open, uint32_t run_starts)
{
    uint32_t added = 0;
    next_sample next = find_next(coder, waiting, *significant, run_starts);
    unsigned sign_entry = sign_entry_of(coder, &next, *negative);
    do {
        next_sample now = next;
        uint32_t *sign_context = context_at(coder, sign_entry / 2), sign_word = *sign_context;
        top_up(&coder->mq);
        const bool is_one = decide(&coder->mq, coder->tables, &now.word);
        *context_at(coder, now.context) = now.word;
        if (now.starts_run && is_one) {
            const unsigned row = decide_uniform<2>(&coder->mq, coder->tables);
            now.sample += row;
            now.place += row;
        }
        const uint32_t reached = later_neighbours(now.sample) & open & (0u - is_one);
        waiting = (waiting & (now.starts_run && !is_one ? 0x0FFFFFFFu : 0x7FFFFFFFu) >> now.sample) | reached;
        added |= reached;
        *significant |= centre_if(is_one, now.place);
        next = find_next(coder, waiting, *significant, run_starts);

        const bool is_negative = decide(&coder->mq, coder->tables, &sign_word, is_one) != (sign_entry & 1);
        *sign_context = sign_word;
        *negative |= centre_if(is_one && is_negative, now.place);
        sign_entry = sign_entry_of(coder, &next, *negative);
    } while (waiting);
    return added;
}

template <dwt_pass_kind KIND>
DWT_DEVICE uint32_t find_significant(lane_coder *coder, dwt_classic_cell *cell, surroundings significance,
                                     surroundings signs, uint32_t present)
{
    const bool is_cleanup = KIND == DWT_PASS_CLEANUP;
    const uint32_t open = present & ~cell->significant;
    const uint32_t waiting = open & (is_cleanup ? ~cell->visited : neighbours_of(significance));
    cell->visited = 0;
    if (!waiting)
        return 0;

    uint64_t significant = window_of(significance), negative = window_of(signs);
    const uint32_t run_starts = is_cleanup ? __brev((present & BOTTOM_ROW) >> 3) : 0;
    const uint32_t added =
        code_samples<KIND>(coder, &significant, &negative, __brev(waiting), is_cleanup ? 0 : __brev(open), run_starts);
    if (!is_cleanup)
        cell->visited = waiting | __brev(added);
    cell->significant = dwt_pack_window(significant);
    cell->negative = dwt_pack_window(negative);
    return cell->significant & open;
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
 top_up(&coder->mq);
#pragma unroll
        for (unsigned slot = 0; slot < 2; slot++) {
            const uint32_t bit = waiting & (0 - waiting);
            const bool is_again = again & bit, is_crowded = crowded & ~again & bit;
            uint32_t word = is_again ? contexts->again : is_crowded ? contexts->crowded : contexts->lone;
            ones |= decide(&coder->mq, coder->tables, &word, slot == 0 || bit) ? bit : 0;
            contexts->again = is_again ? word : contexts->again;
            contexts->crowded = is_crowded ? word : contexts->crowded;
            contexts->lone = is_again || is_crowded ? contexts->lone : word;
            waiting ^= bit; }
    }
    return ones;
}

#endif
