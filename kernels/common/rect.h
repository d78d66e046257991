/* Half-open rectangles, and the roundings of T.800 annex B. */
#ifndef DWT_KERNELS_RECT_H
#define DWT_KERNELS_RECT_H

#include "kernels/common/portable.h"

/* x0 <= x1 and y0 <= y1, also when it is empty. */
typedef struct dwt_rect {
    uint32_t x0, y0, x1, y1;
} dwt_rect;

static inline uint32_t dwt_rect_width(dwt_rect rect)
{
    return rect.x1 - rect.x0;
}

static inline uint32_t dwt_rect_height(dwt_rect rect)
{
    return rect.y1 - rect.y0;
}

static inline uint64_t dwt_rect_area(dwt_rect rect)
{
    return (uint64_t)dwt_rect_width(rect) * dwt_rect_height(rect);
}

static inline bool dwt_rect_is_empty(dwt_rect rect)
{
    return rect.x0 == rect.x1 || rect.y0 == rect.y1;
}

static inline uint32_t dwt_clamp_coordinate(uint64_t value, uint32_t low, uint32_t high)
{
    return value < low ? low : value > high ? high : (uint32_t)value;
}

/* The part of a rectangle that lies in `bounds`. Its corners may be past 32 bits. */
static inline dwt_rect dwt_rect_within(dwt_rect bounds, uint64_t x0, uint64_t y0, uint64_t x1, uint64_t y1)
{
    const dwt_rect part = {
        dwt_clamp_coordinate(x0, bounds.x0, bounds.x1), dwt_clamp_coordinate(y0, bounds.y0, bounds.y1),
        dwt_clamp_coordinate(x1, bounds.x0, bounds.x1), dwt_clamp_coordinate(y1, bounds.y0, bounds.y1)};
    return part;
}

static inline dwt_rect dwt_rect_intersect(dwt_rect a, dwt_rect b)
{
    return dwt_rect_within(a, b.x0, b.y0, b.x1, b.y1);
}

/* What lies within `reach` of a rectangle, and in `area`. */
static inline dwt_rect dwt_rect_with_reach(dwt_rect wanted, dwt_rect area, uint32_t reach)
{
    const dwt_rect none = {0, 0, 0, 0};
    if (dwt_rect_is_empty(wanted))
        return none;
    return dwt_rect_within(area, wanted.x0 - DWT_MIN(wanted.x0, reach), wanted.y0 - DWT_MIN(wanted.y0, reach),
                           (uint64_t)wanted.x1 + reach, (uint64_t)wanted.y1 + reach);
}

/* The smallest rectangle that holds both; an empty one counts for nothing. */
static inline dwt_rect dwt_rect_enclose(dwt_rect a, dwt_rect b)
{
    if (dwt_rect_is_empty(a) || dwt_rect_is_empty(b))
        return dwt_rect_is_empty(a) ? b : a;
    const dwt_rect both = {DWT_MIN(a.x0, b.x0), DWT_MIN(a.y0, b.y0), DWT_MAX(a.x1, b.x1), DWT_MAX(a.y1, b.y1)};
    return both;
}

/* value / 2^shift rounded up, for shifts up to 32. */
static inline uint32_t dwt_shift_up(uint32_t value, unsigned shift)
{
    return (uint32_t)((value + ((uint64_t)1 << shift) - 1) >> shift);
}

/* The samples that remain when `levels` resolution levels are dropped. */
static inline dwt_rect dwt_rect_reduce(dwt_rect rect, unsigned levels)
{
    const dwt_rect reduced = {dwt_shift_up(rect.x0, levels), dwt_shift_up(rect.y0, levels),
                              dwt_shift_up(rect.x1, levels), dwt_shift_up(rect.y1, levels)};
    return reduced;
}

/* The samples that a subsampled component has in a rectangle of the reference grid. */
static inline dwt_rect dwt_rect_subsample(dwt_rect rect, uint32_t dx, uint32_t dy)
{
    const dwt_rect samples = {DIVANDRND(rect.x0, dx), DIVANDRND(rect.y0, dy), DIVANDRND(rect.x1, dx),
                              DIVANDRND(rect.y1, dy)};
    return samples;
}

/* The coefficients that one level makes of a rectangle, in a band's own coordinates. Takes a dwt_orientation. */
static inline dwt_rect dwt_rect_band(dwt_rect rect, unsigned orientation)
{
    const uint64_t low_x = !(orientation & 1);
    const uint64_t low_y = !(orientation & 2);
    const dwt_rect band = {(uint32_t)((rect.x0 + low_x) >> 1), (uint32_t)((rect.y0 + low_y) >> 1),
                           (uint32_t)((rect.x1 + low_x) >> 1), (uint32_t)((rect.y1 + low_y) >> 1)};
    return band;
}

/* The indices of the cells that a rectangle meets, in a partition that is anchored at 0. */
static inline dwt_rect dwt_rect_cells(dwt_rect rect, unsigned width_log2, unsigned height_log2)
{
    dwt_rect cells = {rect.x0 >> width_log2, rect.y0 >> height_log2, rect.x0 >> width_log2, rect.y0 >> height_log2};
    if (!dwt_rect_is_empty(rect)) {
        cells.x1 = dwt_shift_up(rect.x1, width_log2);
        cells.y1 = dwt_shift_up(rect.y1, height_log2);
    }
    return cells;
}

/* The part of `bounds` that those cells cover. */
static inline dwt_rect dwt_rect_of_cells(dwt_rect bounds, dwt_rect cells, unsigned width_log2, unsigned height_log2)
{
    return dwt_rect_within(bounds, (uint64_t)cells.x0 << width_log2, (uint64_t)cells.y0 << height_log2,
                           (uint64_t)cells.x1 << width_log2, (uint64_t)cells.y1 << height_log2);
}

#endif
