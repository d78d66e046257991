/*
 * A cell is 8 columns of a stripe. One flag of its samples takes either of two forms:
 *
 * - a word, with bit 4 * column + row for each sample, as bit planes are kept;
 * - a 64-bit window (window.h) of ten columns: the cell's own, and one from each side.
 */
#ifndef DWT_KERNELS_CLASSIC_CELL_H
#define DWT_KERNELS_CLASSIC_CELL_H

#include "kernels/common/classic/window.h"

enum {
    DWT_CELL_COLUMNS = 8,
    DWT_CELL_SAMPLES = DWT_CELL_COLUMNS * DWT_STRIPE_ROWS,
    DWT_CELL_BITS = DWT_CELL_COLUMNS * DWT_COLUMN_BITS,
    DWT_MAX_CELLS = 256, /* in a block of 4 x 1024 */
};

/* Parts of a window. */
#define DWT_OWN_COLUMNS ((((uint64_t)1 << DWT_CELL_BITS) - 1) << DWT_COLUMN_BITS)
#define DWT_TOP_ROW (DWT_OWN_COLUMNS / 63 << 1)
#define DWT_BOTTOM_ROW (DWT_TOP_ROW << 3)
#define DWT_OWN_SAMPLES (DWT_TOP_ROW * 15)

DWT_INLINE unsigned dwt_count_cells(unsigned width, unsigned height)
{
    return DIVANDRND(width, DWT_CELL_COLUMNS) * DIVANDRND(height, DWT_STRIPE_ROWS);
}

/* The window of a cell, from three that have only their own columns. */
DWT_INLINE uint64_t dwt_with_sides(uint64_t left, uint64_t own, uint64_t right)
{
    return left >> DWT_CELL_BITS | own | (right & (uint64_t)63 << DWT_COLUMN_BITS) << DWT_CELL_BITS;
}

/* What a window adds to that of the cell above it. */
DWT_INLINE uint64_t dwt_seen_from_above(uint64_t window)
{
    return (window & DWT_TOP_ROW) << DWT_STRIPE_ROWS;
}

DWT_INLINE uint64_t dwt_seen_from_below(uint64_t window)
{
    return (window & DWT_BOTTOM_ROW) >> DWT_STRIPE_ROWS;
}

/* Right only for the cell's own samples. */
DWT_INLINE uint64_t dwt_neighbours_of(uint64_t window)
{
    const uint64_t vertical = window << 1 | window >> 1, columns = vertical | window;
    return vertical | columns << DWT_COLUMN_BITS | columns >> DWT_COLUMN_BITS;
}

/* From six bits a column to four, in the low half. */
DWT_INLINE uint32_t dwt_pack_four_columns(uint32_t columns)
{
    const uint32_t pairs = (columns & 0x00F00F) | (columns >> 2 & ~0x00F00Fu);
    return (pairs & 0xFF) | (pairs >> 4 & ~0xFFu);
}

DWT_INLINE uint32_t dwt_pack_window(uint64_t window)
{
    const uint64_t own = window >> DWT_NEIGHBOURHOOD_CENTRE;
    return (uint16_t)dwt_pack_four_columns((uint32_t)own) | dwt_pack_four_columns((uint32_t)(own >> DWT_CELL_BITS / 2))
                                                                << 16;
}

#endif
