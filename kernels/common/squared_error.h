/* The squared difference of two rectangles of samples, row by row and in integers, so that back ends agree. */
#ifndef DWT_KERNELS_COMMON_SQUARED_ERROR_H
#define DWT_KERNELS_COMMON_SQUARED_ERROR_H

#include "kernels/common/samples.h"

typedef struct dwt_error_task {
    dwt_view source, decoded;
    uint32_t width, height;
    uint64_t first_row; /* among the rows of all the call's tasks */
} dwt_error_task;

/* A square has up to 48 bits and a row up to 2^32 of them, so the halves of the squares are summed apart. */
typedef struct dwt_error_sum {
    uint64_t high, low;
} dwt_error_sum;

DWT_INLINE dwt_error_sum dwt_add_square(dwt_error_sum sum, int32_t difference)
{
    const uint64_t square = (uint64_t)((int64_t)difference * difference);
    const dwt_error_sum result = {sum.high + (square >> 32), sum.low + (uint32_t)square};
    return result;
}

DWT_INLINE double dwt_error_value(dwt_error_sum sum)
{
    return (double)sum.high * 4294967296.0 + (double)sum.low;
}

#endif
