/*
 * The decisions of one bit plane (T.800 D.3), for the 32 samples of a cell at once.
 *
 * An encoder knows every bit beforehand, so it need not follow the scan. It needs three maps of significance: before
 * the plane, after its significance pass, and after its cleanup. A sample sees the neighbours that the scan has passed
 * as they are after its pass, and the others as they were before. Only the middle map takes work to find.
 *
 * A map is a word for each cell, stripe after stripe, with an empty cell between stripes and an empty stripe above and
 * below. A decision and its context make a `symbol`: twice the context, plus the decision. Symbols are worked out as
 * slices, each a word with one bit of every sample's, by the rules of contexts.h restated for whole words.
 */
#ifndef DWT_KERNELS_CLASSIC_ENCODE_MODEL_H
#define DWT_KERNELS_CLASSIC_ENCODE_MODEL_H

#include "kernels/common/classic/encode_planes.h"

#define DWT_WORD_TOP_ROW 0x11111111u
#define DWT_WORD_BOTTOM_ROW 0x88888888u
#define DWT_ODD_ROWS 0xAAAAAAAAu
#define DWT_LOWER_ROWS 0xCCCCCCCCu

enum {
    DWT_MAP_WORDS = 2 * (DWT_MAX_CELLS + 2) + 2, /* for a block of 4 x 1024, which needs most */
    DWT_SYMBOL_WORDS = 8,
    DWT_PASS_KINDS = 3,
};

typedef struct dwt_map_shape {
    int pitch;           /* from a cell to the one below it */
    uint32_t seen_below; /* the bottom row, or nothing in the causal style */
} dwt_map_shape;

DWT_INLINE dwt_map_shape dwt_map_shape_of(unsigned width, unsigned style)
{
    const dwt_map_shape shape = {(int)DIVANDRND(width, DWT_CELL_COLUMNS) + 1,
                                 style & DWT_STYLE_CAUSAL ? 0 : DWT_WORD_BOTTOM_ROW};
    return shape;
}

DWT_INLINE unsigned dwt_map_index(dwt_map_shape shape, unsigned across, unsigned stripe)
{
    return (stripe + 1) * (unsigned)shape.pitch + across + 1;
}

/* Each sample's eight neighbours in some map, moved to the sample's own bit. */
typedef struct dwt_around {
    uint32_t nw, n, ne, w, e, sw, s, se;
} dwt_around;

DWT_INLINE uint32_t dwt_from_above(const uint32_t *cell, dwt_map_shape shape)
{
    return dwt_blend(DWT_WORD_TOP_ROW, cell[-shape.pitch] >> 3, *cell << 1);
}

DWT_INLINE uint32_t dwt_from_below(const uint32_t *cell, dwt_map_shape shape)
{
    return (cell[shape.pitch] << 3 & shape.seen_below) | (*cell >> 1 & ~DWT_WORD_BOTTOM_ROW);
}

DWT_INLINE dwt_around dwt_look_around(const uint32_t *cell, dwt_map_shape shape)
{
    dwt_around around;
    around.n = dwt_from_above(cell, shape);
    around.s = dwt_from_below(cell, shape);
    around.nw = around.n << 4 | dwt_from_above(cell - 1, shape) >> 28;
    around.w = *cell << 4 | cell[-1] >> 28;
    around.sw = around.s << 4 | dwt_from_below(cell - 1, shape) >> 28;
    around.ne = around.n >> 4 | dwt_from_above(cell + 1, shape) << 28;
    around.e = *cell >> 4 | cell[1] << 28;
    around.se = around.s >> 4 | dwt_from_below(cell + 1, shape) << 28;
    return around;
}

DWT_INLINE uint32_t dwt_any_but_north(dwt_around around)
{
    return around.nw | around.ne | around.w | around.e | around.sw | around.s | around.se;
}

DWT_INLINE uint32_t dwt_any_around(dwt_around around)
{
    return around.n | dwt_any_but_north(around);
}

/* What samples see during a pass that turns one map into another. */
DWT_INLINE dwt_around dwt_seen_in_pass(dwt_around before, dwt_around after)
{
    dwt_around seen = before;
    seen.nw = after.nw;
    seen.n = after.n;
    seen.w = after.w;
    seen.ne = dwt_blend(DWT_WORD_TOP_ROW, after.ne, before.ne);
    seen.sw = dwt_blend(DWT_WORD_BOTTOM_ROW, before.sw, after.sw);
    return seen;
}

DWT_INLINE dwt_around dwt_blend_around(uint32_t where, dwt_around a, dwt_around b)
{
    const dwt_around blend = {dwt_blend(where, a.nw, b.nw), dwt_blend(where, a.n, b.n),  dwt_blend(where, a.ne, b.ne),
                              dwt_blend(where, a.w, b.w),   dwt_blend(where, a.e, b.e),  dwt_blend(where, a.sw, b.sw),
                              dwt_blend(where, a.s, b.s),   dwt_blend(where, a.se, b.se)};
    return blend;
}

/* The samples of a cell that have a neighbour in the cells of a map that the scan has passed. */
DWT_INLINE uint32_t dwt_reach_of_earlier_cells(const uint32_t *cell, dwt_map_shape shape)
{
    const uint32_t *above = cell - shape.pitch;
    const uint32_t top = *above >> 3 & DWT_WORD_TOP_ROW, left = cell[-1] >> 28;
    const uint32_t corners = above[-1] >> 31 | (above[1] & 8) << 25;
    return top | top << 4 | top >> 4 | corners | ((left | left << 1 | left >> 1) & 15);
}

/*
 * Those of `ones`, the insignificant samples with a 1 in this plane, that the significance pass codes. `crowded` have a
 * significant neighbour whatever the pass finds in this cell.
 */
DWT_INLINE uint32_t dwt_spread_in_cell(uint32_t ones, uint32_t crowded)
{
    uint32_t reached = crowded & ones;
    for (uint32_t fresh = 0; fresh != reached;) {
        fresh = reached;
        const uint32_t down = fresh << 1 & ~DWT_WORD_TOP_ROW, up = fresh >> 1 & ~DWT_WORD_BOTTOM_ROW;
        reached |= (down | (fresh | down | up) << 4) & ones;
    }
    return reached;
}

/* One cell in one plane. */
typedef struct dwt_cell_state {
    uint32_t present, bits, negative;
    uint32_t refined;     /* significant before the plane above */
    uint32_t significant; /* before this one */
    dwt_around before, middle, after, negatives;
} dwt_cell_state;

/*
 * A pass codes the symbol of each of its `members`, and then the sign of one that is `fresh`. Before the symbol of one
 * that `ends_run` come two more: dwt_run_symbol(). A run that does not end is a member in the top row.
 */
typedef struct dwt_cell_symbols {
    uint32_t members[DWT_PASS_KINDS], fresh, ends_run;
    uint32_t symbols[DWT_SYMBOL_WORDS], signs[DWT_SYMBOL_WORDS]; /* sample i has byte i / 8 of word i % 8 */
} dwt_cell_symbols;

DWT_INLINE uint8_t dwt_symbol(unsigned context, unsigned decision)
{
    return (uint8_t)(2 * context + decision);
}

DWT_INLINE uint8_t dwt_run_symbol(unsigned which, bool ends_in_lower_rows)
{
    return which == 0 ? dwt_symbol(DWT_CONTEXT_RUN, 1) : dwt_symbol(DWT_CONTEXT_UNIFORM, ends_in_lower_rows);
}

DWT_INLINE uint8_t dwt_segmentation_symbol(unsigned which)
{
    return dwt_symbol(DWT_CONTEXT_UNIFORM, DWT_SEGMENTATION_SYMBOL >> (3 - which) & 1);
}

/* For samples that have none yet. */
DWT_INLINE void dwt_give_context(uint32_t *slices, uint32_t samples, unsigned context)
{
    DWT_UNROLLED
    for (unsigned bit = 1; bit < DWT_SYMBOL_WORDS; bit++)
        slices[bit] |= 2 * context >> bit & 1 ? samples : 0;
}

/* Where at least so many of four neighbours are significant. */
typedef struct dwt_tally {
    uint32_t one, two, three;
} dwt_tally;

DWT_INLINE dwt_tally dwt_tally_of(uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    const uint32_t full_pair = (a & b) | (c & d), both_pairs = (a | b) & (c | d);
    const dwt_tally tally = {a | b | c | d, full_pair | both_pairs, full_pair & both_pairs};
    return tally;
}

DWT_INLINE void dwt_give_diagonal_contexts(uint32_t *slices, uint32_t samples, dwt_around seen)
{
    const dwt_tally diagonal = dwt_tally_of(seen.nw, seen.ne, seen.sw, seen.se);
    const dwt_tally straight = dwt_tally_of(seen.n, seen.s, seen.w, seen.e);
    const uint32_t two = samples & diagonal.two & ~diagonal.three, one = samples & diagonal.one & ~diagonal.two;
    const uint32_t none = samples & ~diagonal.one;
    dwt_give_context(slices, samples & diagonal.three, 8);
    dwt_give_context(slices, two & straight.one, 7);
    dwt_give_context(slices, two & ~straight.one, 6);
    dwt_give_context(slices, one & straight.two, 5);
    dwt_give_context(slices, one & straight.one & ~straight.two, 4);
    dwt_give_context(slices, one & ~straight.one, 3);
    dwt_give_context(slices, none & straight.two, 2);
    dwt_give_context(slices, none & straight.one & ~straight.two, 1);
}

DWT_INLINE void dwt_give_straight_contexts(uint32_t *slices, uint32_t samples, dwt_around seen, bool is_turned)
{
    const dwt_tally diagonal = dwt_tally_of(seen.nw, seen.ne, seen.sw, seen.se);
    const dwt_tally horizontal = dwt_tally_of(seen.w, seen.e, 0, 0), vertical = dwt_tally_of(seen.n, seen.s, 0, 0);
    const dwt_tally along = is_turned ? vertical : horizontal, across = is_turned ? horizontal : vertical;
    const uint32_t one = samples & along.one & ~along.two, none = samples & ~along.one;
    dwt_give_context(slices, samples & along.two, 8);
    dwt_give_context(slices, one & across.one, 7);
    dwt_give_context(slices, one & ~across.one & diagonal.one, 6);
    dwt_give_context(slices, one & ~across.one & ~diagonal.one, 5);
    dwt_give_context(slices, none & across.two, 4);
    dwt_give_context(slices, none & across.one & ~across.two, 3);
    dwt_give_context(slices, none & ~across.one & diagonal.two, 2);
    dwt_give_context(slices, none & ~across.one & diagonal.one & ~diagonal.two, 1);
}

DWT_INLINE void dwt_give_refinement_contexts(uint32_t *slices, const dwt_cell_state *cell, uint32_t samples)
{
    const uint32_t first = samples & ~cell->refined, crowded = dwt_any_around(cell->middle);
    dwt_give_context(slices, first & ~crowded, DWT_CONTEXT_REFINE);
    dwt_give_context(slices, first & crowded, DWT_CONTEXT_REFINE_CROWDED);
    dwt_give_context(slices, samples & cell->refined, DWT_CONTEXT_REFINE_AGAIN);
}

DWT_INLINE void dwt_slice_signs(uint32_t *slices, const dwt_cell_state *cell, dwt_around seen, uint32_t raw)
{
    const dwt_around minus = cell->negatives;
    const uint32_t row_plus = (seen.w & ~minus.w) | (seen.e & ~minus.e);
    const uint32_t row_minus = (seen.w & minus.w) | (seen.e & minus.e);
    const uint32_t column_plus = (seen.n & ~minus.n) | (seen.s & ~minus.s);
    const uint32_t column_minus = (seen.n & minus.n) | (seen.s & minus.s);
    const uint32_t row_leans = (row_plus ^ row_minus) & ~raw, column_leans = (column_plus ^ column_minus) & ~raw;
    slices[0] = cell->negative ^ dwt_blend(row_leans, row_minus, column_leans & column_minus);
    dwt_give_context(slices, ~(row_leans | column_leans | raw), DWT_CONTEXT_SIGN);
    dwt_give_context(slices, ~row_leans & column_leans, DWT_CONTEXT_SIGN + 1);
    dwt_give_context(slices, row_leans & column_leans & (row_minus ^ column_minus), DWT_CONTEXT_SIGN + 2);
    dwt_give_context(slices, row_leans & ~column_leans, DWT_CONTEXT_SIGN + 3);
    dwt_give_context(slices, row_leans & column_leans & ~(row_minus ^ column_minus), DWT_CONTEXT_SIGN + 4);
    dwt_give_context(slices, raw, DWT_CONTEXT_RAW);
}

typedef struct dwt_runs {
    uint32_t covered;  /* the samples of each run, down to its first 1 */
    uint32_t ends;     /* those ones */
    uint32_t unbroken; /* the top of each run without one */
} dwt_runs;

DWT_INLINE dwt_runs dwt_find_runs(uint32_t cleaned, uint32_t bits, dwt_around seen)
{
    const uint32_t quiet = cleaned & ~(dwt_any_but_north(seen) | (seen.n & DWT_WORD_TOP_ROW)),
                   pairs = quiet & quiet >> 1;
    const uint32_t tops = pairs & pairs >> 2 & DWT_WORD_TOP_ROW, columns = (tops << DWT_STRIPE_ROWS) - tops;
    uint32_t from_first_one = bits | (bits << 1 & ~DWT_WORD_TOP_ROW);
    from_first_one |= from_first_one << 2 & DWT_LOWER_ROWS;
    const uint32_t covered = columns & ~(from_first_one << 1 & ~DWT_WORD_TOP_ROW);
    const dwt_runs runs = {covered, covered & bits, tops & ~(from_first_one >> 3)};
    return runs;
}

/* `bypassed` is all ones if the plane's first two passes are raw, and otherwise 0. */
DWT_INLINE dwt_cell_symbols dwt_model_cell(const dwt_cell_state *cell, dwt_orientation band, uint32_t bypassed)
{
    const dwt_around seen_early = dwt_seen_in_pass(cell->before, cell->middle);
    const uint32_t open = cell->present & ~cell->significant, propagated = open & dwt_any_around(seen_early);
    const uint32_t cleaned = open & ~propagated, raw = bypassed & ~cleaned;
    const dwt_around seen = dwt_blend_around(propagated, seen_early, dwt_seen_in_pass(cell->middle, cell->after));
    const dwt_runs runs = dwt_find_runs(cleaned, cell->bits, seen);

    dwt_cell_symbols out = {{0}, open & cell->bits, runs.ends, {0}, {0}};
    out.members[DWT_PASS_SIGNIFICANCE] = propagated;
    out.members[DWT_PASS_REFINEMENT] = cell->significant;
    out.members[DWT_PASS_CLEANUP] = (cleaned & ~runs.covered) | runs.ends | runs.unbroken;

    out.symbols[0] = dwt_blend(runs.ends, DWT_ODD_ROWS, cell->bits);
    if (band == DWT_BAND_HH)
        dwt_give_diagonal_contexts(out.symbols, open & ~(runs.covered | raw), seen);
    else
        dwt_give_straight_contexts(out.symbols, open & ~(runs.covered | raw), seen, band == DWT_BAND_HL);
    dwt_give_refinement_contexts(out.symbols, cell, cell->significant & ~raw);
    dwt_give_context(out.symbols, runs.unbroken, DWT_CONTEXT_RUN);
    dwt_give_context(out.symbols, runs.ends, DWT_CONTEXT_UNIFORM);
    dwt_give_context(out.symbols, raw, DWT_CONTEXT_RAW);
    dwt_slice_signs(out.signs, cell, seen, raw);
    dwt_transpose_bytes(out.symbols, DWT_SYMBOL_WORDS);
    dwt_transpose_bytes(out.signs, DWT_SYMBOL_WORDS);
    return out;
}

#endif
