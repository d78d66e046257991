/*
 * The loops of lines.h for either wavelet. The includer supplies the arithmetic: REACH lifting steps (even-numbered
 * ones change the odd samples), the two scalings, and the colour transform.
 *
 * A lifting kernel does both axes in registers, and both in the same way: samples arrive in pairs, each step needs
 * one value that came before, and the results come out REACH samples late. Down the columns that value is in the
 * state, from the call before. Along a row it is in the lane to the left.
 */
#include "dwt/coding.h"
#include "kernels/cpu/wavelet/packing_template.h"

enum {
    DELAY = REACH / 2,                     /* in pairs */
    RUN_UP = LANES > REACH ? LANES : REACH /* the pairs that are taken before any result is of use */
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

/* From an odd sample and the even one after it, to a low and a high coefficient. */
DWT_INLINE pair analyse(pair samples, vector kept[REACH], axis along, bool is_lone)
{
    vector odd = samples.first, even = samples.second, high = odd;
#pragma GCC unroll 2
    for (int step = 0; step < REACH; step += 2) {
        const vector even_before = earlier(&kept[step], even, along);
        high = is_lone ? odd : lift(odd, even_before, even, step);
        odd = earlier(&kept[step + 1], high, along);
        even = is_lone ? even_before : lift(even_before, odd, high, step + 1);
    }
    return is_lone ? (pair){even, high + high} : (pair){shrink(even), grow(high)};
}

/* From a low and a high coefficient, to an even and an odd sample. */
DWT_INLINE pair synthesise(pair coefficients, vector kept[REACH], axis along, bool is_lone)
{
    vector low = is_lone ? coefficients.first : grow(coefficients.first);
    vector high = is_lone ? halve(coefficients.second) : shrink(coefficients.second);
#pragma GCC unroll 2
    for (int step = REACH - 2; step >= 0; step -= 2) {
        const vector high_before = earlier(&kept[step + 1], high, along);
        const vector even = is_lone ? low : unlift(low, high_before, high, step + 1);
        low = earlier(&kept[step], even, along);
        high = is_lone ? high_before : unlift(high_before, low, even, step);
    }
    return (pair){low, high};
}

DWT_INLINE void analyse_down(const dwt_lifting *lines, ptrdiff_t i, pair rows[2])
{
    vector *state = (vector *)lines->state + (size_t)(i + RUN_UP) / LANES * 2 * REACH;
    const pair upper = load_pairs((const coefficient *)lines->rows[0] + 2 * (i + DELAY) - 1);
    const pair lower = load_pairs((const coefficient *)lines->rows[1] + 2 * (i + DELAY) - 1);
    const pair odd = analyse((pair){upper.first, lower.first}, state, DOWN, lines->is_lone_row);
    const pair even = analyse((pair){upper.second, lower.second}, state + REACH, DOWN, lines->is_lone_row);
    rows[0] = (pair){odd.first, even.first};
    rows[1] = (pair){odd.second, even.second};
}

DWT_INLINE void analyse_across(const dwt_lifting *lines, ptrdiff_t i, const pair rows[2], vector left[2][REACH])
{
    const pair low = analyse(rows[0], left[0], ACROSS, lines->is_lone_column);
    const pair high = analyse(rows[1], left[1], ACROSS, lines->is_lone_column);
    if (i < 0)
        return;
    store((coefficient *)lines->bands[DWT_BAND_LL] + i, low.first);
    store((coefficient *)lines->bands[DWT_BAND_HL] + i, low.second);
    store((coefficient *)lines->bands[DWT_BAND_LH] + i, high.first);
    store((coefficient *)lines->bands[DWT_BAND_HH] + i, high.second);
}

DWT_INLINE pair load_bands(void *const bands[2], ptrdiff_t i)
{
    return (pair){load((const coefficient *)bands[0] + i), load((const coefficient *)bands[1] + i)};
}

DWT_INLINE void synthesise_across(const dwt_lifting *lines, ptrdiff_t i, pair rows[2], vector left[2][REACH])
{
    rows[0] = synthesise(load_bands(&lines->bands[DWT_BAND_LL], i + DELAY), left[0], ACROSS, lines->is_lone_column);
    rows[1] = synthesise(load_bands(&lines->bands[DWT_BAND_LH], i + DELAY), left[1], ACROSS, lines->is_lone_column);
}

DWT_INLINE void synthesise_down(const dwt_lifting *lines, ptrdiff_t i, const pair rows[2])
{
    vector *state = (vector *)lines->state + (size_t)i / LANES * 2 * REACH;
    const pair even = synthesise((pair){rows[0].first, rows[1].first}, state, DOWN, lines->is_lone_row);
    const pair odd = synthesise((pair){rows[0].second, rows[1].second}, state + REACH, DOWN, lines->is_lone_row);
    store_pairs((coefficient *)lines->rows[0] + 2 * i, (pair){even.first, odd.first});
    store_pairs((coefficient *)lines->rows[1] + 2 * i, (pair){even.second, odd.second});
}

/*
 * The second axis runs a vector behind the first. Both on the same vector would be a chain of dependent operations too
 * long for the processor to overlap with the next.
 */
DWT_INLINE void forward_rows(dwt_lifting lines)
{
    vector left[2][REACH] = {{{0}}};
    pair rows[2];
    ptrdiff_t i = -RUN_UP;
    analyse_down(&lines, i, rows);
    for (; i + LANES < (ptrdiff_t)lines.pairs; i += LANES) {
        const pair before[] = {rows[0], rows[1]};
        analyse_down(&lines, i + LANES, rows);
        analyse_across(&lines, i, before, left);
    }
    analyse_across(&lines, i, rows, left);
}

DWT_INLINE void inverse_rows(dwt_lifting lines)
{
    vector left[2][REACH] = {{{0}}};
    pair rows[2];
    for (ptrdiff_t i = -RUN_UP; i <= 0; i += LANES)
        synthesise_across(&lines, i, rows, left);
    ptrdiff_t i = 0;
    for (; i + LANES < (ptrdiff_t)lines.pairs; i += LANES) {
        const pair before[] = {rows[0], rows[1]};
        synthesise_across(&lines, i + LANES, rows, left);
        synthesise_down(&lines, i, before);
    }
    synthesise_down(&lines, i, rows);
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

const dwt_line_kernels DWT_ISA_NAME(LINE_KERNELS) = {
    .size = sizeof(coefficient),
    .reach = REACH,
    .forward = forward,
    .inverse = inverse,
    .forward_colour = forward_colour,
    .inverse_colour = inverse_colour,
    .unpack = unpack,
    .pack = pack,
};
