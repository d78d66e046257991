/*
 * Level shift and the colour transforms of T.800 annex G, as macros for scalars and vectors alike.
 *
 * Encoding: subtract the level shift as an integer, convert to float for 9/7, then transform.
 * Decoding: transform, round with dwt_round_sample() for 9/7, clamp to the signed range, then add the shift.
 */
#ifndef DWT_KERNELS_COLOUR_H
#define DWT_KERNELS_COLOUR_H

#include <math.h>

#include "kernels/common/portable.h"

#define DWT_RCT_Y(r, g, b) (((r) + (g) + (g) + (b)) >> 2)
#define DWT_RCT_CB(g, b) ((b) - (g))
#define DWT_RCT_CR(r, g) ((r) - (g))
/* Red is Cr + green, and blue Cb + green. */
#define DWT_RCT_GREEN(y, cb, cr) ((y) - (((cb) + (cr)) >> 2))

#define DWT_ICT_Y(r, g, b) (0.299f * (r) + 0.587f * (g) + 0.114f * (b))
#define DWT_ICT_CB(y, b) (((b) - (y)) * 0.564334086f)
#define DWT_ICT_CR(y, r) (((r) - (y)) * 0.713266762f)
#define DWT_ICT_RED(y, cr) ((y) + 1.402f * (cr))
#define DWT_ICT_GREEN(y, cb, cr) ((y) - (0.344136286f * (cb) + 0.714136286f * (cr)))
#define DWT_ICT_BLUE(y, cb) ((y) + 1.772f * (cb))

DWT_INLINE int32_t dwt_level_shift(unsigned bits, bool is_signed)
{
    return is_signed ? 0 : (int32_t)1 << (bits - 1);
}

/* The nearest integer from -half_range to half_range - 1, ties to even. NaN gives the lowest. */
DWT_INLINE int32_t dwt_round_sample(float value, int32_t half_range)
{
    const float lowest = (float)-half_range;
    const float highest = (float)(half_range - 1);
#ifdef __CUDA_ARCH__
    return (int32_t)rintf(fminf(fmaxf(value, lowest), highest));
#else
    value = value > lowest ? value : lowest;
    return (int32_t)rintf(value < highest ? value : highest);
#endif
}

#endif
