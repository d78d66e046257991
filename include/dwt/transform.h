/*
 * The bare wavelet transforms of T.800 annex F: int32 for 5/3 and float32 for 9/7, columns and then rows, with
 * whole-sample symmetric edges and no level shift. The low band takes the rounded-up half and lies at the top left
 * (the Mallat layout). 5/3 arithmetic wraps, so any int32 array comes back exact.
 */
#ifndef DWT_TRANSFORM_H
#define DWT_TRANSFORM_H

#include "dwt/coding.h"
#include "dwt/context.h"

#ifdef __cplusplus
extern "C" {
#endif

/* In bytes, and multiples of 4. */
typedef struct dwt_strides {
    size_t row;   /* 0: 4 * width */
    size_t plane; /* 0: height * row */
} dwt_strides;

typedef struct dwt_transform {
    size_t struct_size;
    dwt_wavelet wavelet;
    uint32_t levels; /* 0 to 32 */
    uint32_t width, height;
    uint32_t planes;   /* of a stack; each is transformed on its own */
    dwt_memory memory; /* of both arrays */
    dwt_strides source, target;
} dwt_transform;

// clang-format off
#define DWT_TRANSFORM_DEFAULTS {sizeof(dwt_transform), DWT_WAVELET_53, 5, 0, 0, 1, DWT_MEMORY_HOST, {0, 0}, {0, 0}}
// clang-format on

/*
 * The arrays are either the same, with the same strides, or do not overlap. In device memory the work is queued on
 * the context's stream and the call returns at once; in host memory it returns when the result is there.
 */
DWT_API dwt_status dwt_forward(dwt_context *context, const dwt_transform *transform, const void *source, void *target);
DWT_API dwt_status dwt_inverse(dwt_context *context, const dwt_transform *transform, const void *source, void *target);

/*
 * Where a band lies in a transformed plane. Level 1 is the finest. Only the last level has its DWT_BAND_LL in the
 * result; that of an earlier level is the rectangle that the later ones share. An empty rectangle if there is no such
 * band.
 */
DWT_API dwt_region dwt_band_region(const dwt_transform *transform, uint32_t level, dwt_orientation orientation);

#ifdef __cplusplus
}
#endif

#endif
