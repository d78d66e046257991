/* What the classic encoder reports of each pass. */
#ifndef DWT_KERNELS_CLASSIC_ENCODE_RECORD_H
#define DWT_KERNELS_CLASSIC_ENCODE_RECORD_H

#include <stdint.h>

typedef struct __attribute__((aligned(8))) dwt_pass {
    uint32_t length; /* the block's bytes that decode it and all before it; exact where a segment ends */
    /* The fall in squared error that it brings, in 2^-10 of (the step * 2^its plane)^2; the same on every back end. */
    int32_t gain;
} dwt_pass;

#endif
