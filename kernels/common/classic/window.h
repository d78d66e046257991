/*
 * Flags of a stripe's samples, packed six bits to a column: the row above the stripe, its four rows, and the row below.
 * Bits then rise in scan order, and a sample's eight neighbours lie at fixed distances from it:
 *
 *     0   6  12
 *     1  (7) 13
 *     2   8  14
 *
 * A `neighbourhood` is such a word, shifted so that the sample in hand is bit 7. Its higher bits do not matter.
 */
#ifndef DWT_KERNELS_CLASSIC_WINDOW_H
#define DWT_KERNELS_CLASSIC_WINDOW_H

#include "kernels/common/classic/contexts.h"

enum {
    DWT_STRIPE_ROWS = 4,
    DWT_COLUMN_BITS = 6,

    DWT_NEIGHBOURHOOD_CENTRE = 7,
    DWT_NEIGHBOURHOOD_COLUMNS = 0x3FFFF, /* for a top sample: its column, with all the neighbours of that */
    DWT_NEIGHBOURHOOD_AROUND = 0x7147,   /* all eight neighbours */
    DWT_NEIGHBOURHOOD_STRAIGHT = 0x2142, /* left, above, below and right */
    DWT_NEIGHBOURHOOD_LATER = 0x7100,    /* those that the scan has yet to reach, if they are in the stripe */
    DWT_NEIGHBOURHOOD_INDICES = 512,
};

/* Moves the third column into the gap after the first. */
DWT_INLINE unsigned dwt_fold_neighbourhood(uint32_t bits)
{
    return bits * (1u << 23 | 1u << 14) >> 23;
}

DWT_INLINE unsigned dwt_zero_index(uint32_t significant)
{
    return dwt_fold_neighbourhood(significant & DWT_NEIGHBOURHOOD_AROUND);
}

/* Only significant samples may be flagged negative. */
DWT_INLINE unsigned dwt_sign_index(uint32_t significant, uint32_t negative)
{
    return dwt_fold_neighbourhood((significant & DWT_NEIGHBOURHOOD_STRAIGHT) +
                                  2 * (negative & DWT_NEIGHBOURHOOD_STRAIGHT));
}

/* Bit `place` of the neighbourhood that was folded into `index`. */
DWT_INLINE unsigned dwt_folded_bit(unsigned index, unsigned place)
{
    return index >> place % 9 & 1;
}

/* The entry for a dwt_zero_index(). */
DWT_INLINE unsigned dwt_zero_context_at(dwt_orientation band, unsigned index)
{
    const unsigned left_corners = dwt_folded_bit(index, 0) + dwt_folded_bit(index, 2);
    const unsigned right_corners = dwt_folded_bit(index, 12) + dwt_folded_bit(index, 14);
    return dwt_zero_context(band, dwt_folded_bit(index, 1) + dwt_folded_bit(index, 13),
                            dwt_folded_bit(index, 6) + dwt_folded_bit(index, 8), left_corners + right_corners);
}

DWT_INLINE int dwt_folded_sign(unsigned index, unsigned place)
{
    return (int)dwt_folded_bit(index, place) - 2 * (int)dwt_folded_bit(index, place + 1);
}

/* The entry for a dwt_sign_index(), as dwt_sign_context() gives it. */
DWT_INLINE unsigned dwt_sign_context_at(unsigned index)
{
    return dwt_sign_context(dwt_folded_sign(index, 1) + dwt_folded_sign(index, 13),
                            dwt_folded_sign(index, 6) + dwt_folded_sign(index, 8));
}

#endif
