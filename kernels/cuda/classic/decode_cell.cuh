/*
 * The three coding passes over one cell of 8 x 4 samples, as one lane runs them. Each needs the decoder's reserve
 * open, and returns the cell's ones.
 *
 * The samples that a pass must code are a mask, and the flags that contexts need are two windows
 * (kernels/common/classic/cell.h). Every turn of a loop codes one sample and has room for its sign, so the lanes of a
 * warp part only as they run out of samples.
 */
#ifndef DWT_KERNELS_CUDA_CLASSIC_DECODE_CELL_CUH
#define DWT_KERNELS_CUDA_CLASSIC_DECODE_CELL_CUH

#include "kernels/cuda/classic/decode.h"
#include "kernels/cuda/classic/decode_mq.cuh"

enum {
    PASS_THREADS = 128
};

typedef struct refinement_contexts {
    uint32_t lone, crowded, again;
} refinement_contexts;

typedef struct lane_coder {
    mq_decoder mq;
    const dwt_classic_tables *tables;
    unsigned zero_map, sign_map;    /* where this pass's maps start among those of the tables */
    uint32_t *contexts;             /* PASS_THREADS apart, so that each lane has a bank to itself */
    refinement_contexts refinement; /* in registers during their pass */
} lane_coder;

DWT_DEVICE uint32_t *context_at(const lane_coder *coder, unsigned context)
{
    return &coder->contexts[context * PASS_THREADS];
}

/* The shift that brings the nth sample of a cell to the centre of a neighbourhood. */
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
    const uint64_t flag = (uint64_t)1 << DWT_NEIGHBOURHOOD_CENTRE << place;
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
    const uint32_t neighbourhood = (uint32_t)(cell->significant >> cell->place);
    const bool starts_run = KIND == DWT_PASS_CLEANUP && !((neighbourhood & DWT_NEIGHBOURHOOD_COLUMNS) |
                                                          (__funnelshift_l(0, cell->no_runs, sample) & 1u << 31));
    const unsigned context =
        opaque(((const uint8_t *)coder->tables->zero_contexts + coder->zero_map)[dwt_zero_index(neighbourhood)]);
    cell->context = starts_run ? (unsigned)DWT_CONTEXT_RUN : context;
    cell->word = *context_at(coder, cell->context);
}

DWT_DEVICE void fetch_sign_entry(const lane_coder *coder, search *cell)
{
    const uint32_t significant = (uint32_t)(cell->significant >> cell->place);
    cell->sign_entry =
        opaque(((const uint8_t *)coder->tables->sign_contexts +
                coder->sign_map)[dwt_sign_index(significant, (uint32_t)(cell->negative >> cell->place))]);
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

/* `window` has the cell's neighbours too, and `present` is the word of its samples that lie in the block. */
template <dwt_pass_kind KIND>
DWT_DEVICE uint32_t find_significant(lane_coder *coder, dwt_classic_signs *window, uint32_t *visited, uint32_t present)
{
    const bool is_cleanup = KIND == DWT_PASS_CLEANUP;
    const uint32_t open = present & ~dwt_pack_window(window->significant);
    const uint32_t members = open & (is_cleanup ? ~*visited : dwt_pack_window(dwt_neighbours_of(window->significant)));
    *visited = 0;
    const bool is_all_runs = is_cleanup && present == UINT32_MAX && !window->significant;
    if (!members || (is_all_runs && skip_zeros(&coder->mq, *context_at(coder, DWT_CONTEXT_RUN), DWT_CELL_COLUMNS)))
        return 0;

    search cell = {};
    cell.significant = window->significant;
    cell.negative = window->negative;
    cell.members = __brev(members);
    cell.open = __brev(open);
    cell.no_runs = ~__brev(present >> 3 & dwt_pack_window(DWT_TOP_ROW));
    fetch_context<KIND>(coder, &cell, leading_zeros(cell.members));
    fetch_sign_entry(coder, &cell);
    do {
        do
            code_sample<KIND>(coder, &cell);
        while (cell.waiting && reserve_lasts(&coder->mq));
    } while (renew_reserve(&coder->mq, cell.waiting));

    *visited = __brev(cell.members);
    *window = dwt_classic_signs{cell.significant, cell.negative};
    return dwt_pack_window(cell.significant) & open;
}

/* Codes the lowest of the waiting samples, if there is one, and returns its bit if that is 1. */
DWT_DEVICE uint32_t refine_sample(lane_coder *coder, uint32_t *waiting, uint32_t again, uint32_t crowded, bool wanted)
{
    refinement_contexts *contexts = &coder->refinement;
    const uint32_t bit = *waiting & (0 - *waiting);
    const bool is_again = again & bit, is_crowded = crowded & bit;
    *waiting ^= bit;
    uint32_t first = is_crowded ? contexts->crowded : contexts->lone, word = is_again ? contexts->again : first;
    const bool is_one = decide(&coder->mq, coder->tables, &word, wanted);
    contexts->again = is_again ? word : contexts->again;
    contexts->crowded = is_crowded ? word : contexts->crowded;
    contexts->lone = is_again || is_crowded ? contexts->lone : word;
    return is_one ? bit : 0;
}

DWT_DEVICE uint32_t refine(lane_coder *coder, uint64_t significant, dwt_classic_marks *marks)
{
    const uint32_t again = marks->refined;
    uint32_t waiting = dwt_pack_window(significant) & ~marks->visited, ones = 0;
    marks->refined = waiting;
    if (!waiting)
        return 0;

    const uint32_t crowded = opaque(dwt_pack_window(dwt_neighbours_of(significant)) & ~again);
    do {
        do {
            top_up(&coder->mq);
            ones |= refine_sample(coder, &waiting, again, crowded, true);
            ones |= refine_sample(coder, &waiting, again, crowded, waiting != 0);
        } while (waiting && reserve_lasts(&coder->mq));
    } while (renew_reserve(&coder->mq, waiting));
    return ones;
}

#endif
