/*
 * What the wide HT encoder and decoder know of a quad's neighbours. It is what reference.h works out from the samples,
 * kept instead as the exponents of the row above, which are 0 for insignificant samples.
 */
#ifndef DWT_KERNELS_CPU_WIDE_QUADS_H
#define DWT_KERNELS_CPU_WIDE_QUADS_H

#include "kernels/cpu/wide/wide.h"

/* Column x is at x + 1. There is room for an absent quad, and for the neighbours after it. */
typedef struct exponent_row {
    uint8_t at[DWT_HT_MAX_SIDE + 8];
} exponent_row;

/* `above` points at the exponent to the quad's upper left (T.814 7.3.5). */
DWT_INLINE unsigned quad_context(bool is_first_row, const uint8_t *above, unsigned left_rho)
{
    if (is_first_row)
        return ((left_rho & 3) != 0) + 2 * (left_rho >> 2);
    return ((above[0] | above[1]) != 0) + 2 * (left_rho >> 2 != 0) + 4 * ((above[2] | above[3]) != 0);
}

/* T.814 7.3.7. */
DWT_INLINE unsigned quad_kappa(const uint8_t *above, unsigned rho)
{
    const unsigned left = DWT_MAX(above[0], above[1]), right = DWT_MAX(above[2], above[3]);
    const unsigned greatest = DWT_MAX(left, right) & -(unsigned)((rho & (rho - 1)) != 0);
    return DWT_MAX(greatest, 2) - 1;
}

/* Of a significant sample, from T.814's v. */
DWT_INLINE unsigned exponent_of(uint64_t v)
{
    return 64 - (unsigned)__builtin_clzll(v | 1);
}

DWT_INLINE uint64_t low_bits(uint64_t bits, unsigned count)
{
    return bits & (((uint64_t)1 << count) - 1);
}

#endif
