/*
 * The loops of lines.h for either wavelet. The includer supplies the arithmetic: REACH lifting steps (even-numbered
 * ones change the odd samples), the two scalings, and the colour transform.
 *
 * Both axes are lifted in the same way: samples arrive in pairs, each step needs one value that came before, and the
 * results come out REACH samples late. Down the columns that value is in the state, from the call before. Along a row
 * it is in the lane to the left.
 *
 * A kernel takes a stretch of vectors through a few steps at a time. All steps on one vector would be a chain of
 * dependent operations too long for the processor to overlap with the next.
 */
#include "dwt/coding.h"
#include "kernels/cpu/wavelet/packing_template.h"

enum {
    LAST_STEPS = REACH - 2,                 /* steps go in twos */
    DELAY = REACH / 2,                      /* in pairs */
    RUN_UP = LANES > REACH ? LANES : REACH, /* the pairs that are taken before any result is of use */
    STRETCH = 18,                           /* vectors */
};

typedef enum axis {
    DOWN,
    ACROSS,
} axis;

/* Returns what came before `current`, and keeps that in its place. */
DWT_INLINE vector earlier(vector *kept, vector current, axis along)
{
    const vector before = *kept;
    *kept = current;
    return along == ACROSS ? left_of(before, current) : before;
}

/* Two steps on the way from an odd sample and the even one after it to a low and a high coefficient. */
DWT_INLINE pair analyse(pair samples, vector kept[REACH], int step, axis along, bool is_lone)
{
    const vector even_before = earlier(&kept[step], samples.second, along);
    const vector high = is_lone ? samples.first : lift(samples.first, even_before, samples.second, step);
    const vector high_before = earlier(&kept[step + 1], high, along);
    const vector low = is_lone ? even_before : lift(even_before, high_before, high, step + 1);
    if (step < LAST_STEPS)
        return (pair){high_before, low};
    return is_lone ? (pair){low, high + high} : (pair){shrink(low), grow(high)};
}

/* Undoes two steps, on the way from a low and a high coefficient to an even and an odd sample. */
DWT_INLINE pair synthesise(pair coefficients, vector kept[REACH], int step, axis along, bool is_lone)
{
    vector low = coefficients.first, high = coefficients.second;
    if (step == LAST_STEPS) {
        low = is_lone ? low : grow(low);
        high = is_lone ? halve(high) : shrink(high);
    }
    const vector high_before = earlier(&kept[step + 1], high, along);
    const vector even = is_lone ? low : unlift(low, high_before, high, step + 1);
    const vector even_before = earlier(&kept[step], even, along);
    return (pair){even_before, is_lone ? high_before : unlift(high_before, even_before, even, step)};
}

/* Two rows of pairs. */
typedef struct square {
    pair upper, lower;
} square;

DWT_INLINE square transposed(square s)
{
    return (square){{s.upper.first, s.lower.first}, {s.upper.second, s.lower.second}};
}

DWT_INLINE square analyse_rows(square s, vector *kept, int step, axis along, bool is_lone)
{
    return (square){analyse(s.upper, kept, step, along, is_lone), analyse(s.lower, kept + REACH, step, along, is_lone)};
}

DWT_INLINE square synthesise_rows(square s, vector *kept, int step, axis along, bool is_lone)
{
    return (square){synthesise(s.upper, kept, step, along, is_lone),
                    synthesise(s.lower, kept + REACH, step, along, is_lone)};
}

DWT_INLINE coefficient *place(void *line, ptrdiff_t index)
{
    return (coefficient *)line + index;
}

DWT_INLINE vector *state_at(const dwt_lifting *lines, ptrdiff_t i)
{
    return (vector *)place(lines->state, (i + RUN_UP) * 2 * REACH);
}

DWT_INLINE square analyse_columns(const dwt_lifting *lines, ptrdiff_t i)
{
    const ptrdiff_t odd_column = 2 * (i + DELAY) - 1;
    square s = {load_pairs(place(lines->rows[0], odd_column)), load_pairs(place(lines->rows[1], odd_column))};
    s = analyse_rows(transposed(s), state_at(lines, i), 0, DOWN, lines->is_lone_row);
    if (LAST_STEPS > 0)
        s = analyse_rows(s, state_at(lines, i), LAST_STEPS, DOWN, lines->is_lone_row);
    return transposed(s);
}

DWT_INLINE void synthesise_columns(const dwt_lifting *lines, ptrdiff_t i, square s)
{
    s = transposed(s);
    if (LAST_STEPS > 0)
        s = synthesise_rows(s, state_at(lines, i), LAST_STEPS, DOWN, lines->is_lone_row);
    s = transposed(synthesise_rows(s, state_at(lines, i), 0, DOWN, lines->is_lone_row));
    store_pairs(place(lines->rows[0], 2 * i), s.upper);
    store_pairs(place(lines->rows[1], 2 * i), s.lower);
}

DWT_INLINE square load_bands(const dwt_lifting *lines, ptrdiff_t i)
{
    return (square){{load(place(lines->bands[DWT_BAND_LL], i)), load(place(lines->bands[DWT_BAND_HL], i))},
                    {load(place(lines->bands[DWT_BAND_LH], i)), load(place(lines->bands[DWT_BAND_HH], i))}};
}

DWT_INLINE void store_bands(const dwt_lifting *lines, ptrdiff_t i, square s)
{
    store(place(lines->bands[DWT_BAND_LL], i), s.upper.first);
    store(place(lines->bands[DWT_BAND_HL], i), s.upper.second);
    store(place(lines->bands[DWT_BAND_LH], i), s.lower.first);
    store(place(lines->bands[DWT_BAND_HH], i), s.lower.second);
}

DWT_INLINE void forward_rows(dwt_lifting lines)
{
    vector left[2 * REACH] = {{0}};
    square stretch[STRETCH];
    for (ptrdiff_t start = -RUN_UP; start < (ptrdiff_t)lines.pairs; start += STRETCH * LANES) {
        const ptrdiff_t end = DWT_MIN(start + STRETCH * LANES, (ptrdiff_t)lines.pairs);
        for (ptrdiff_t i = start, n = 0; i < end; i += LANES, n++)
            stretch[n] = analyse_columns(&lines, i);
        if (LAST_STEPS > 0)
            for (ptrdiff_t i = start, n = 0; i < end; i += LANES, n++)
                stretch[n] = analyse_rows(stretch[n], left, 0, ACROSS, lines.is_lone_column);
        for (ptrdiff_t i = start, n = 0; i < end; i += LANES, n++) {
            const square bands = analyse_rows(stretch[n], left, LAST_STEPS, ACROSS, lines.is_lone_column);
            if (i >= 0)
                store_bands(&lines, i, bands);
        }
    }
}

/* In one burst before the call, these would keep the arithmetic waiting. */
DWT_INLINE void prefetch_bands(const dwt_lifting *lines, ptrdiff_t i)
{
    for (int band = 0; band < 4; band++)
        __builtin_prefetch((const void *)(lines->next_bands[band] + (uintptr_t)i * sizeof(coefficient)), 0, 2);
}

DWT_INLINE void inverse_rows(dwt_lifting lines)
{
    vector left[2 * REACH] = {{0}};
    square stretch[STRETCH];
    for (ptrdiff_t start = -RUN_UP; start < (ptrdiff_t)lines.pairs; start += STRETCH * LANES) {
        const ptrdiff_t end = DWT_MIN(start + STRETCH * LANES, (ptrdiff_t)lines.pairs);
        for (ptrdiff_t i = start, n = 0; i < end; i += LANES, n++)
            stretch[n] = synthesise_rows(load_bands(&lines, i + DELAY), left, LAST_STEPS, ACROSS, lines.is_lone_column);
        if (LAST_STEPS > 0)
            for (ptrdiff_t i = start, n = 0; i < end; i += LANES, n++)
                stretch[n] = synthesise_rows(stretch[n], left, 0, ACROSS, lines.is_lone_column);
        for (ptrdiff_t i = start, n = 0; i < end; i += LANES, n++) {
            prefetch_bands(&lines, i + RUN_UP);
            if (i >= 0)
                synthesise_columns(&lines, i, stretch[n]);
        }
    }
}

/* Gives the usual case a loop of its own, without the tests. */
DWT_INLINE dwt_lifting without_lone_lines(dwt_lifting lines)
{
    lines.is_lone_column = lines.is_lone_row = false;
    return lines;
}

static void forward(const dwt_lifting *lifting)
{
    if (lifting->is_lone_column || lifting->is_lone_row)
        forward_rows(*lifting);
    else
        forward_rows(without_lone_lines(*lifting));
}

static void inverse(const dwt_lifting *lifting)
{
    if (lifting->is_lone_column || lifting->is_lone_row)
        inverse_rows(*lifting);
    else
        inverse_rows(without_lone_lines(*lifting));
}

DWT_INLINE void convert_colour(void *const lines[3], size_t count, bool is_inverse)
{
    coefficient *first = lines[0], *second = lines[1], *third = lines[2];
    for (size_t i = 0; i < count; i += LANES) {
        vector colour[3] = {load(first + i), load(second + i), load(third + i)};
        if (is_inverse)
            to_rgb(colour);
        else
            to_luma_chroma(colour);
        store(first + i, colour[0]);
        store(second + i, colour[1]);
        store(third + i, colour[2]);
    }
}

static void forward_colour(void *const lines[3], size_t count)
{
    convert_colour(lines, count, false);
}

static void inverse_colour(void *const lines[3], size_t count)
{
    convert_colour(lines, count, true);
}

static void pack_colour(const dwt_packing *packing, uint8_t *pixels, void *const lines[3], size_t count)
{
#ifdef __AVX2__
    if (has_byte_runs(packing, count)) {
        pack_byte_runs(pixels, lines, count, 3, packing->is_signed, true);
        return;
    }
#endif
    inverse_colour(lines, count);
    pack(packing, pixels, lines, count);
}

const dwt_line_kernels DWT_ISA_NAME(LINE_KERNELS) = {
    .size = sizeof(coefficient),
    .reach = REACH,
    .forward = forward,
    .inverse = inverse,
    .forward_colour = forward_colour,
    .inverse_colour = inverse_colour,
    .unpack = unpack,
    .pack = pack,
    .pack_colour = pack_colour,
};
