/*
 * The three coding passes over one cell of 8 x 4 samples, as one lane runs them. Each needs a fresh reserve in the
 * decoder, and returns the cell's ones.
 *
 * The samples that a pass must code are a mask, and the flags that contexts need are two windows
 * (kernels/common/classic/cell.h). Every turn of a loop codes a sample or two and has room for a sign, so the lanes of
 * a warp part only as they run out of samples.
 */
#ifndef DWT_KERNELS_CUDA_CLASSIC_DECODE_CELL_CUH
#define DWT_KERNELS_CUDA_CLASSIC_DECODE_CELL_CUH

#include "kernels/cuda/classic/decode_mq.cuh"

enum {
    /* Parts of a word. */
    TOP_SAMPLES = 0x11111111,
    BELOW_FIRST_SAMPLE = 0xE,
};

typedef struct refinement_contexts {
    uint32_t lone, crowded, again;
} refinement_contexts;

typedef struct lane_coder {
    mq_decoder mq;
    shared_address contexts;
    shared_table successors;
    shared_table zero_map, sign_map; /* for this pass */
    shared_address reaches;          /* likewise */
    refinement_contexts refinement;  /* in registers during their pass */
} lane_coder;

DWT_DEVICE uint32_t *context_at(const lane_coder *coder, unsigned context)
{
    return shared_at<uint32_t>(coder->contexts + context * CONTEXT_STRIDE);
}

/* Which bit is a word's only one. The result for 0 means nothing. */
DWT_DEVICE unsigned number_of(uint32_t bit)
{
#ifdef __CUDA_ARCH__
    unsigned number;
    asm("bfind.u32 %0, %1;" : "=r"(number) : "r"(bit));
    return number;
#else
    return bit ? __ffs((int)bit) - 1 : 0;
#endif
}

/* As dwt_pack_window(), in fewer instructions. */
DWT_DEVICE uint32_t pack(uint64_t window)
{
    uint32_t halves[2];
#pragma unroll
    for (unsigned half = 0; half < 2; half++) {
        const uint32_t columns = (uint32_t)(window >> (DWT_NEIGHBOURHOOD_CENTRE + half * DWT_CELL_BITS / 2));
        const uint32_t pairs = blend(0x0F00F0, columns * 16, columns * 4);
        halves[half] = blend(0xFF00, pairs * 16, pairs);
    }
    return __byte_perm(halves[0], halves[1], 0x6521);
}

/* Flags the sample at `place` if `bit` is 1. */
DWT_DEVICE uint64_t with_flag(uint64_t window, unsigned place, uint32_t bit)
{
    const uint64_t flag = (uint64_t)1 << DWT_NEIGHBOURHOOD_CENTRE << place;
    return (uint64_t)((uint32_t)(window >> 32) + (uint32_t)(flag >> 32) * bit) << 32 |
           ((uint32_t)window + (uint32_t)flag * bit);
}

/* A sample that waits to be coded. */
typedef struct candidate {
    uint32_t bit; /* in a word; 0 if there is no such sample */
    unsigned place;
    uint32_t *context;
} candidate;

/* A significance or cleanup pass on its way through a cell. */
template <dwt_pass_kind KIND> struct search {
    /* A turn codes up to this many samples, and stops at a one. Cleanup finds fewer of those. */
    static constexpr unsigned STEPS = KIND == DWT_PASS_CLEANUP ? 2 : 1;

    dwt_classic_signs window;
    uint32_t waiting;
    uint32_t open;    /* those that wait, or will if a neighbour becomes significant */
    uint32_t visited; /* significance: those coded so far */
    uint32_t runs;    /* cleanup: the tops of columns that are coded as runs. The rest of those do not wait. */

    /* Their contexts are fetched while the sign of the sample before is decoded. */
    candidate next[STEPS];
    uint32_t first_word;
};

template <dwt_pass_kind KIND> DWT_DEVICE void fetch_candidates(const lane_coder *coder, search<KIND> *cell)
{
    uint32_t waiting = cell->waiting;
#pragma unroll
    for (candidate &next : cell->next) {
        next.bit = waiting & (0 - waiting);
        waiting -= next.bit;
        next.place = opaque(place_of(number_of(next.bit)));
        const uint32_t neighbourhood = (uint32_t)(cell->window.significant >> next.place);
        const unsigned context = opaque(*zero_entry_of(coder->zero_map, neighbourhood));
        const bool is_run = KIND == DWT_PASS_CLEANUP && (next.bit & cell->runs);
        next.context = context_at(coder, opaque(is_run ? (unsigned)DWT_CONTEXT_RUN : context));
    }
    cell->first_word = *cell->next[0].context;
}

/* The last sample of a turn, with what is needed if it is a one. */
typedef struct finding {
    uint32_t bit;
    uint32_t reach; /* the later samples that it would then touch */
    unsigned place;
    int sign_entry;
} finding;

DWT_DEVICE finding look_up(const lane_coder *coder, dwt_classic_signs window, candidate sample)
{
    const int8_t *sign_entry = sign_entry_of(coder->sign_map, (uint32_t)(window.significant >> sample.place),
                                             (uint32_t)(window.negative >> sample.place));
    const uint32_t reach = *shared_at<uint32_t>(coder->reaches + sample.place * sizeof(uint32_t));
    return finding{sample.bit, reach, sample.place, (int)opaque(*sign_entry)};
}

/*
 * Codes candidates until one is a one, and returns whether it was. They also stop once two bits are shifted out, so
 * that one top-up lasts for these decisions and a sign.
 */
template <dwt_pass_kind KIND> DWT_DEVICE bool find_one(lane_coder *coder, search<KIND> *cell, finding *found)
{
    candidate last = cell->next[0];
    bool is_wanted = true, is_one = false;
#pragma unroll
    for (unsigned step = 0; step < search<KIND>::STEPS; step++) {
        const candidate next = cell->next[step];
        if (step)
            is_wanted = is_wanted & !is_one & (coder->mq.owed <= 1) & (next.bit != 0);
        const uint32_t wanted = step ? opaque(is_wanted) : 1;
        uint32_t word = step ? *next.context : cell->first_word;
        last = is_wanted ? next : last;
        if (step + 1 == search<KIND>::STEPS) /* before the store, which no load from shared memory may pass */
            *found = look_up(coder, cell->window, last);
        is_one |= decide(&coder->mq, coder->successors, &word, wanted) & is_wanted;
        *next.context = word;
        cell->waiting -= next.bit * wanted;
        cell->visited += next.bit * wanted;
    }
    return is_one;
}

/* Codes the next samples or runs of four, and any sign that follows. */
template <dwt_pass_kind KIND> DWT_DEVICE void take_turn(lane_coder *coder, search<KIND> *cell)
{
    finding found = {};
    top_up(&coder->mq);
    const uint32_t one = opaque(find_one(coder, cell, &found));
    uint32_t *sign_context = context_at(coder, abs(found.sign_entry)), sign_word = *sign_context;
    uint32_t reach = opaque(found.reach * one);
    if (KIND == DWT_PASS_CLEANUP && (found.bit * one & cell->runs)) {
        const unsigned row = decide_uniform<2>(&coder->mq, coder->successors);
        found.place += row;
        reach &= 0 - (2 * found.bit << row);
    }
    cell->waiting = opaque(cell->waiting | (reach & cell->open));
    cell->runs = opaque(cell->runs & ~reach);
    cell->window.significant = with_flag(cell->window.significant, found.place, one);
    fetch_candidates(coder, cell);

    const bool is_inverse = opaque(found.sign_entry) > INT8_MAX; /* a test of the sign bit would take longer */
    const bool is_negative = decide(&coder->mq, coder->successors, &sign_word, one) != is_inverse;
    *sign_context = sign_word;
    cell->window.negative = with_flag(cell->window.negative, found.place, opaque(is_negative ? one : 0));
}

template <dwt_pass_kind KIND> DWT_DEVICE void search_cell(lane_coder *coder, search<KIND> *cell)
{
    const unsigned second_top_up = KIND == DWT_PASS_CLEANUP ? SPARE_BITS : 0; /* before the row that ends a run */
    fetch_candidates(coder, cell);
    for (;; renew_reserve(&coder->mq)) {
        do
            take_turn(coder, cell);
        while (cell->waiting && reserve_lasts(&coder->mq, second_top_up));
        if (!opaque(cell->waiting)) /* otherwise each turn would end with two branches */
            return;
    }
}

/* `window` has the cell's neighbours too, and `present` is the word of its samples that lie in the block. */
DWT_DEVICE uint32_t propagate(lane_coder *coder, dwt_classic_signs *window, dwt_classic_marks *marks, uint32_t present)
{
    search<DWT_PASS_SIGNIFICANCE> cell = {};
    cell.open = present & ~marks->significant;
    cell.waiting = cell.open & pack(dwt_neighbours_of(window->significant));
    if (!cell.waiting)
        return 0;

    cell.window = *window;
    search_cell(coder, &cell);
    *window = cell.window;
    marks->seen |= cell.visited;
    return pack(window->significant) & cell.open;
}

/* Also leaves the marks ready for the next plane. */
DWT_DEVICE uint32_t clean_up(lane_coder *coder, dwt_classic_signs *window, dwt_classic_marks *marks, uint32_t present)
{
    search<DWT_PASS_CLEANUP> cell = {};
    cell.open = present & ~(marks->significant | marks->seen);
    const bool is_all_runs = present == UINT32_MAX && !window->significant;
    if (cell.open && !(is_all_runs && skip_zeros(&coder->mq, *context_at(coder, DWT_CONTEXT_RUN), DWT_CELL_COLUMNS))) {
        const uint32_t lone = present & ~pack(dwt_neighbours_of(window->significant)), pairs = lone & lone >> 1;
        cell.runs = pairs & pairs >> 2 & TOP_SAMPLES;
        cell.waiting = cell.open - cell.runs * BELOW_FIRST_SAMPLE;
        cell.window = *window;
        search_cell(coder, &cell);
        *window = cell.window;
    }
    *marks = dwt_classic_marks{pack(window->significant), marks->significant};
    return marks->significant & cell.open;
}

/* Codes the lowest of the waiting samples, if there is one, and returns its bit if that is 1. */
DWT_DEVICE uint32_t refine_sample(lane_coder *coder, uint32_t *waiting, uint32_t again, uint32_t crowded, bool wanted)
{
    refinement_contexts *contexts = &coder->refinement;
    const uint32_t bit = *waiting & (0 - *waiting);
    const bool is_again = again & bit, is_crowded = crowded & bit;
    *waiting -= bit;
    uint32_t first = is_crowded ? contexts->crowded : contexts->lone, word = is_again ? contexts->again : first;
    const bool is_one = decide(&coder->mq, coder->successors, &word, wanted);
    contexts->again = is_again ? word : contexts->again;
    contexts->crowded = is_crowded ? word : contexts->crowded;
    contexts->lone = is_again || is_crowded ? contexts->lone : word;
    return is_one ? bit : 0;
}

DWT_DEVICE uint32_t refine(lane_coder *coder, uint64_t significant, dwt_classic_marks marks)
{
    const uint32_t again = marks.seen;
    uint32_t waiting = marks.significant, ones = 0;
    if (!waiting)
        return 0;

    const uint32_t crowded = opaque(pack(dwt_neighbours_of(significant)) & ~again);
    for (;; renew_reserve(&coder->mq)) {
        do {
            top_up(&coder->mq);
            ones |= refine_sample(coder, &waiting, again, crowded, true);
            ones |= refine_sample(coder, &waiting, again, crowded, waiting != 0);
        } while (waiting && reserve_lasts(&coder->mq));
        if (!opaque(waiting))
            return ones;
    }
}

#endif
