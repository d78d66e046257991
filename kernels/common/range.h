/* The range of values that a rectangle of samples uses. */
#ifndef DWT_KERNELS_RANGE_H
#define DWT_KERNELS_RANGE_H

#include "kernels/common/samples.h"

/* Samples of up to 24 bits never have this value. */
#define DWT_NO_SAMPLE INT32_MIN

typedef struct dwt_values_seen {
    int32_t least, most; /* of those that are not no-data; least > most if there is none */
    int32_t no_data;     /* 1 if that occurs */
} dwt_values_seen;

typedef struct dwt_range_task {
    dwt_view samples;
    uint32_t width, height;
    int32_t no_data; /* or DWT_NO_SAMPLE */
    dwt_values_seen seen;
} dwt_range_task;

DWT_INLINE dwt_values_seen dwt_nothing_seen(void)
{
    const dwt_values_seen seen = {INT32_MAX, INT32_MIN, 0};
    return seen;
}

DWT_INLINE dwt_values_seen dwt_seen_together(dwt_values_seen a, dwt_values_seen b)
{
    const dwt_values_seen seen = {DWT_MIN(a.least, b.least), DWT_MAX(a.most, b.most), a.no_data | b.no_data};
    return seen;
}

/* In masks, so that a loop over it vectorises. */
DWT_INLINE dwt_values_seen dwt_see_value(int32_t value, int32_t no_data)
{
    const int32_t is_void = -(value == no_data);
    const dwt_values_seen seen = {(value & ~is_void) | (INT32_MAX & is_void),
                                  (value & ~is_void) | (INT32_MIN & is_void), is_void & 1};
    return seen;
}

#endif
