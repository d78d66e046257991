/*
 * The loops of lines.h for either wavelet. The includer supplies the arithmetic: REACH lifting steps (even-numbered
 * ones change the odd samples), the two scalings, and the colour transform.
 *
 * Steps go in pairs, one pair for 5/3 and two for 9/7. Down the columns each pair keeps two rows as its state. Along a
 * row each pair is one pass, which works out its first step twice, a lane apart, and so needs no shuffle.
 */
#include "kernels/cpu/wavelet/packing_template.h"

static void forward_columns(void *first, void *second, void *state, size_t count)
{
    coefficient *first_row = first, *second_row = second, *kept = state;
    for (size_t i = 0; i < count; i += LANES) {
        vector odd = load(first_row + i), even = load(second_row + i), high = odd;
        for (int step = 0; step < REACH; step += 2, kept += 2 * LANES) {
            const vector even_above = load(kept), high_above = load(kept + LANES);
            high = lift(odd, even_above, even, step);
            store(kept, even);
            store(kept + LANES, high);
            even = lift(even_above, high_above, high, step + 1);
            odd = high_above;
        }
        store(first_row + i, shrink(even));
        store(second_row + i, grow(high));
    }
}

static void inverse_columns(void *first, void *second, void *state, size_t count)
{
    coefficient *first_row = first, *second_row = second, *kept = state;
    for (size_t i = 0; i < count; i += LANES) {
        vector low = grow(load(first_row + i)), high = shrink(load(second_row + i)), even = low;
        for (int step = REACH - 2; step >= 0; step -= 2, kept += 2 * LANES) {
            const vector even_above = load(kept), high_above = load(kept + LANES);
            even = unlift(low, high_above, high, step + 1);
            store(kept, even);
            store(kept + LANES, high);
            high = unlift(high_above, even_above, even, step);
            low = even_above;
        }
        store(first_row + i, high);
        store(second_row + i, even);
    }
}

DWT_INLINE void forward_pass(dwt_halves source, dwt_halves target, size_t pairs, int step)
{
    const coefficient *even = source.even, *odd = source.odd;
    coefficient *lows = target.even, *highs = target.odd;
    for (size_t i = 0; i < pairs; i += LANES) {
        const vector middle = load(even + i);
        const vector high_before = lift(load(odd + i - 1), load(even + i - 1), middle, step);
        const vector high = lift(load(odd + i), middle, load(even + i + 1), step);
        const vector low = lift(middle, high_before, high, step + 1);
        store(lows + i, step == REACH - 2 ? shrink(low) : low);
        store(highs + i, step == REACH - 2 ? grow(high) : high);
    }
}

DWT_INLINE void inverse_pass(dwt_halves source, dwt_halves target, size_t pairs, int step)
{
    const coefficient *lows = source.even, *highs = source.odd;
    coefficient *evens = target.even, *odds = target.odd;
    for (size_t i = 0; i < pairs; i += LANES) {
        vector low = load(lows + i), low_after = load(lows + i + 1);
        vector high_before = load(highs + i - 1), high = load(highs + i), high_after = load(highs + i + 1);
        if (step == REACH - 2) {
            low = grow(low);
            low_after = grow(low_after);
            high_before = shrink(high_before);
            high = shrink(high);
            high_after = shrink(high_after);
        }
        const vector even = unlift(low, high_before, high, step + 1);
        const vector even_after = unlift(low_after, high, high_after, step + 1);
        store(evens + i, even);
        store(odds + i, unlift(high, even, even_after, step));
    }
}

DWT_INLINE dwt_halves moved(dwt_halves halves, ptrdiff_t pairs)
{
    return (dwt_halves){(coefficient *)halves.even + pairs, (coefficient *)halves.odd + pairs};
}

static void forward_row(dwt_halves source, dwt_halves target, dwt_halves spare, size_t pairs)
{
    if (REACH > 2) {
        forward_pass(moved(source, -1), spare, pairs + 2, 0);
        source = moved(spare, 1);
    }
    forward_pass(source, target, pairs, REACH - 2);
}

static void inverse_row(dwt_halves source, dwt_halves target, dwt_halves spare, size_t pairs)
{
    if (REACH > 2) {
        inverse_pass(moved(source, -1), spare, pairs + 2, REACH - 2);
        source = moved(spare, 1);
    }
    inverse_pass(source, target, pairs, 0);
}

static void forward_lone(void *line, size_t count)
{
    coefficient *samples = line;
    for (size_t i = 0; i < count; i += LANES)
        store(samples + i, load(samples + i) * 2);
}

static void inverse_lone(void *line, size_t count)
{
    coefficient *samples = line;
    for (size_t i = 0; i < count; i += LANES)
        store(samples + i, halve(load(samples + i)));
}

DWT_INLINE void convert_colour(void *const lines[3], size_t count, bool inverse)
{
    coefficient *first = lines[0], *second = lines[1], *third = lines[2];
    for (size_t i = 0; i < count; i += LANES) {
        vector colour[3] = {load(first + i), load(second + i), load(third + i)};
        if (inverse)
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
    .forward = {forward_columns, forward_row, forward_lone, forward_colour},
    .inverse = {inverse_columns, inverse_row, inverse_lone, inverse_colour},
    .split = split,
    .merge = merge,
    .unpack = unpack,
    .pack = pack,
};
