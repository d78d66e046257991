/* Samples and coefficients in memory, as kernels on either side see them. */
#ifndef DWT_KERNELS_SAMPLES_H
#define DWT_KERNELS_SAMPLES_H

#include "dwt/image.h"
#include "kernels/common/portable.h"

/* A rectangle of one component's samples; whoever holds it knows the size. Strides are in bytes. */
typedef struct dwt_view {
    uint8_t *data;
    ptrdiff_t sample_stride, row_stride;
    dwt_sample_type type;
} dwt_view;

typedef enum dwt_coefficient_type {
    DWT_COEFFICIENT_I16,
    DWT_COEFFICIENT_I32,
    DWT_COEFFICIENT_F32,
} dwt_coefficient_type;

DWT_INLINE size_t dwt_coefficient_size(dwt_coefficient_type type)
{
    return type == DWT_COEFFICIENT_I16 ? 2 : 4;
}

DWT_INLINE size_t dwt_sample_bytes(dwt_sample_type type)
{
    return type <= DWT_SAMPLE_S8 ? 1 : type <= DWT_SAMPLE_S16 || type == DWT_SAMPLE_F16 ? 2 : 4;
}

DWT_INLINE bool dwt_sample_is_float(dwt_sample_type type)
{
    return type == DWT_SAMPLE_F16 || type == DWT_SAMPLE_F32;
}

/* The bits of a float beside its sign. */
DWT_INLINE int32_t dwt_float_magnitude_mask(unsigned bits)
{
    return INT32_MAX >> (32 - bits);
}

/*
 * Between a float's bit pattern, read as a signed integer, and the integer that is coded for it, which is in numeric
 * order (T.801's non-linearity of type 3). It is its own inverse.
 */
DWT_INLINE int32_t dwt_order_pattern(int32_t pattern, int32_t magnitude_mask)
{
    return pattern ^ (pattern >> 31 & magnitude_mask);
}

DWT_INLINE bool dwt_sample_is_signed(dwt_sample_type type)
{
    return type == DWT_SAMPLE_S8 || type == DWT_SAMPLE_S16 || type == DWT_SAMPLE_S32;
}

DWT_INLINE uint8_t *dwt_view_at(const dwt_view *view, uint32_t x, uint32_t y)
{
    return view->data + (ptrdiff_t)y * view->row_stride + (ptrdiff_t)x * view->sample_stride;
}

/* For the integer types. */
DWT_INLINE int32_t dwt_load_sample(const uint8_t *at, dwt_sample_type type)
{
    switch (type) {
    case DWT_SAMPLE_U8:
        return *at;
    case DWT_SAMPLE_S8:
        return *(const int8_t *)at;
    case DWT_SAMPLE_U16:
        return *(const uint16_t *)at;
    case DWT_SAMPLE_S16:
        return *(const int16_t *)at;
    default:
        return *(const int32_t *)at;
    }
}

DWT_INLINE void dwt_store_sample(uint8_t *at, dwt_sample_type type, int32_t value)
{
    if (dwt_sample_bytes(type) == 1)
        *at = (uint8_t)value;
    else if (dwt_sample_bytes(type) == 2)
        *(uint16_t *)at = (uint16_t)value;
    else
        *(int32_t *)at = value;
}

#endif
