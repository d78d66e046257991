/* Coefficients in memory, found by their coordinates: a plain array, or a ring that holds only the rows in use. */
#ifndef DWT_CPU_ROWS_H
#define DWT_CPU_ROWS_H

#include "kernels/common/rect.h"

enum {
    DWT_CACHE_LINE = 64
};

typedef struct dwt_rows {
    uint8_t *data; /* the coefficient at (x0, y0) */
    size_t pitch;  /* bytes */
    uint32_t x0, y0;
    uint32_t ring;   /* rows this far apart share their memory; 0 for a plain array */
    uint8_t size;    /* of a coefficient */
    bool is_private; /* to one thread, and with DWT_VECTOR_SLACK to spare after each row */
} dwt_rows;

static inline uint8_t *dwt_rows_at(const dwt_rows *rows, uint32_t x, uint32_t y)
{
    const uint32_t row = rows->ring ? (y - rows->y0) % rows->ring : y - rows->y0;
    return rows->data + row * rows->pitch + (size_t)(x - rows->x0) * rows->size;
}

/*
 * Asks for the bytes that lie `ahead` of these. A patch's rows are too short for the processor to see them coming.
 * The address need not be valid, as past a last row it is not.
 */
static inline void dwt_prefetch(const void *at, size_t bytes, ptrdiff_t ahead)
{
    const uintptr_t start = (uintptr_t)at + (uintptr_t)ahead;
    for (uintptr_t line = start & -(uintptr_t)DWT_CACHE_LINE; line < start + bytes; line += DWT_CACHE_LINE)
        __builtin_prefetch((const void *)line, 0, 2);
}

/* What lies within `reach` of a rectangle, and in `bounds`. */
static inline dwt_rect dwt_rect_grow(dwt_rect rect, dwt_rect bounds, uint32_t reach)
{
    return dwt_rect_within(bounds, rect.x0 - DWT_MIN(rect.x0, reach), rect.y0 - DWT_MIN(rect.y0, reach),
                           (uint64_t)rect.x1 + reach, (uint64_t)rect.y1 + reach);
}

#endif
