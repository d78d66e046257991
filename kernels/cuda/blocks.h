/* The block table as the GPU's block coders see it: one array of records for all the jobs of a launch. */
#ifndef DWT_KERNELS_CUDA_BLOCKS_H
#define DWT_KERNELS_CUDA_BLOCKS_H

#include "kernels/cuda/common.h"

enum {
    DWT_CUDA_MOST_QUANTISED_PLANES = 13 /* leaves room for a half step, a sign, and the excess of a damaged block */
};

/*
 * A block may have a step and yet integer coefficients. They are then the quantiser's indices when encoding, and
 * count half steps when decoding.
 *
 * `coefficients` is aligned to 16 bytes if the block starts at a multiple of 8 in its band, and `pitch` always is.
 * Loads may touch the rest of any 16 bytes that hold one of the block's coefficients or coded bytes; stores may not.
 */
typedef struct dwt_cuda_block {
    void *coefficients;
    uint32_t pitch; /* in coefficients */
    uint16_t width, height;
    float step;   /* 0 on the 5/3 path */
    uint8_t type; /* dwt_coefficient_type */
    uint8_t planes, orientation, style;

    /* Decoding only, as in dwt_block. */
    const uint8_t *bytes;
    uint32_t length;
    uint32_t first_segment; /* in the launch's array of segment lengths */
    uint16_t refinement_length;
    uint8_t passes, missing_planes, roi_shift;
} dwt_cuda_block;

/* What an encoder leaves of a block: `length` bytes, the first `head_length` at `head` and the rest at `tail`. */
typedef struct dwt_cuda_coded {
    const uint8_t *head, *tail;
    uint32_t head_length, length;
    uint8_t passes, missing_planes;
} dwt_cuda_coded;

#endif
