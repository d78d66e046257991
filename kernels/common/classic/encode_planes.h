/*
 * From coefficients to the bit planes of cells (decoding.h), and what each pass of a plane gains.
 *
 * A sample is first a word with its sign on top and its magnitude at the bottom. If gains are wanted on the 9/7 path,
 * the magnitude has a few bits of fraction. Transposing a cell's 32 words then gives a word for each plane.
 */
#ifndef DWT_KERNELS_CLASSIC_ENCODE_PLANES_H
#define DWT_KERNELS_CLASSIC_ENCODE_PLANES_H

#include "kernels/common/classic/decoding.h"

enum {
    DWT_SIGN_PLANE = 31,
    DWT_GAIN_PLANES = 4, /* how far below a plane its gains look */
    DWT_GAIN_ONE = 1024,
};

typedef struct dwt_loading {
    unsigned fraction_bits;
    uint32_t magnitudes; /* keeps samples that are out of range from costing more planes than the band has */
    float inverse_step, ceiling;
} dwt_loading;

DWT_INLINE dwt_loading dwt_loading_for(float step, unsigned planes, bool wants_gains)
{
    dwt_loading loading;
    loading.fraction_bits = wants_gains && step != 0 ? DWT_MIN((unsigned)DWT_GAIN_PLANES, DWT_SIGN_PLANE - planes) : 0;
    loading.magnitudes = (1u << (planes + loading.fraction_bits)) - 1;
    loading.inverse_step = step != 0 ? 1.0f / step * (float)(1 << loading.fraction_bits) : 0;
    loading.ceiling = dwt_magnitude_ceiling(planes + loading.fraction_bits);
    return loading;
}

DWT_INLINE uint32_t dwt_load_integer(int32_t value, dwt_loading loading)
{
    const uint32_t bits = (uint32_t)value;
    return ((value < 0 ? 0 - bits : bits) & loading.magnitudes) | (bits & 1u << DWT_SIGN_PLANE);
}

DWT_INLINE uint32_t dwt_load_float(float value, dwt_loading loading)
{
    return dwt_quantise(value, loading.inverse_step, loading.ceiling) | (uint32_t)(value < 0) << DWT_SIGN_PLANE;
}

DWT_INLINE uint32_t dwt_blend(uint32_t where, uint32_t there, uint32_t elsewhere)
{
    return (there & where) | (elsewhere & ~where);
}

DWT_INLINE void dwt_swap_squares(uint32_t *words, unsigned count, unsigned side)
{
    const uint32_t low = UINT32_MAX / ((1u << side) + 1);
    DWT_UNROLLED
    for (unsigned pair = 0; pair < count / 2; pair++) {
        const unsigned i = pair + pair / side * side;
        const uint32_t first = words[i], second = words[i + side];
        words[i] = dwt_blend(low, first, second << side);
        words[i + side] = dwt_blend(low, first >> side, second);
    }
}

/* Transposes the four squares of 8 x 8 bits that lie side by side in 8 words. */
DWT_INLINE void dwt_transpose_bytes(uint32_t *words, unsigned count)
{
    dwt_swap_squares(words, count, 4);
    dwt_swap_squares(words, count, 2);
    dwt_swap_squares(words, count, 1);
}

DWT_INLINE void dwt_transpose_cell(uint32_t words[DWT_CELL_SAMPLES])
{
    dwt_swap_squares(words, DWT_CELL_SAMPLES, 16);
    dwt_swap_squares(words, DWT_CELL_SAMPLES, 8);
    dwt_transpose_bytes(words, DWT_CELL_SAMPLES);
}

/* The samples of a cell that has this many of the block's columns and rows at or after its first. */
DWT_INLINE uint32_t dwt_present_samples(unsigned columns, unsigned rows)
{
    const uint32_t column = (1u << DWT_MIN(rows, (unsigned)DWT_STRIPE_ROWS)) - 1;
    return column * 0x11111111 >> DWT_STRIPE_ROWS * (DWT_CELL_COLUMNS - DWT_MIN(columns, (unsigned)DWT_CELL_COLUMNS));
}

DWT_INLINE int32_t dwt_count_ones(uint32_t word)
{
#ifdef __CUDA_ARCH__
    return __popc(word);
#else
    return __builtin_popcount(word);
#endif
}

/*
 * Gains. Let f, from 0 to 1, be what a magnitude has below the plane in hand. A decoder takes it for 1/2, so squared
 * error falls by 3/4 + 3f when a sample becomes significant, by f - 1/4 when a 1 refines it and by 3/4 - f when a 0
 * does. All are linear in f, so sums over a cell come from counting bits. Plane 0 of integers leaves no error at all.
 */
typedef struct dwt_fractions {
    uint32_t planes[DWT_GAIN_PLANES]; /* the next ones down; zeros where there are no more */
    int32_t rest;                     /* the mean of what lies below those */
    bool is_exact;
} dwt_fractions;

/* `bits` is the cell's word in `plane`, and lower planes lie at multiples of `pitch` before it. */
DWT_INLINE dwt_fractions dwt_fractions_below(const uint32_t *bits, ptrdiff_t pitch, unsigned plane,
                                             unsigned fraction_bits, bool is_integer)
{
    const unsigned known = DWT_MIN(plane + fraction_bits, (unsigned)DWT_GAIN_PLANES);
    dwt_fractions fractions;
    DWT_UNROLLED
    for (unsigned down = 1; down <= DWT_GAIN_PLANES; down++)
        fractions.planes[down - 1] = down <= known ? *(bits - down * pitch) : 0;
    fractions.rest = (DWT_GAIN_ONE / 2 >> known) - (is_integer ? DWT_GAIN_ONE / 2 >> plane : 0);
    fractions.is_exact = is_integer && plane == 0;
    return fractions;
}

DWT_INLINE int32_t dwt_sum_fractions(const dwt_fractions *fractions, uint32_t samples)
{
    int32_t sum = fractions->rest * dwt_count_ones(samples);
    DWT_UNROLLED
    for (unsigned i = 0; i < DWT_GAIN_PLANES; i++)
        sum += (DWT_GAIN_ONE / 2 >> i) * dwt_count_ones(samples & fractions->planes[i]);
    return sum;
}

/* `members` are the samples that the pass codes. */
DWT_INLINE int32_t dwt_gain_of_cell(const dwt_fractions *fractions, dwt_pass_kind kind, uint32_t members, uint32_t bits)
{
    const uint32_t ones = members & bits, zeros = members & ~bits;
    if (fractions->is_exact)
        return DWT_GAIN_ONE * dwt_count_ones(kind == DWT_PASS_REFINEMENT ? zeros : ones);
    if (kind != DWT_PASS_REFINEMENT)
        return 3 * (DWT_GAIN_ONE / 4 * dwt_count_ones(ones) + dwt_sum_fractions(fractions, ones));
    return DWT_GAIN_ONE / 4 * (3 * dwt_count_ones(zeros) - dwt_count_ones(ones)) + dwt_sum_fractions(fractions, ones) -
           dwt_sum_fractions(fractions, zeros);
}

#endif
