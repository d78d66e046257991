/* One code-block as the CPU's block coders see it. They quantise as they load and dequantise as they store. */
#ifndef DWT_KERNELS_CPU_BLOCK_H
#define DWT_KERNELS_CPU_BLOCK_H

#include "dwt/coding.h"
#include "kernels/common/samples.h"
#include "kernels/cpu/scratch.h"

/* Encoders may load, but must ignore, this many bytes after any row of a block. Decoders store only the block. */
enum {
    DWT_BLOCK_ROW_SLACK = 64
};

typedef struct dwt_block_samples {
    void *coefficients; /* aligned only to their own size */
    size_t pitch;       /* in coefficients */
    uint32_t width, height;
    dwt_coefficient_type type;
    dwt_orientation orientation;
    float step; /* 0 on the 5/3 path */
    uint8_t planes, style, roi_shift;
} dwt_block_samples;

/* As in dwt_block. A decoder reads nothing outside these `length` bytes. */
typedef struct dwt_block_code {
    const uint8_t *bytes;
    uint32_t length, refinement_length;
    const uint32_t *segment_lengths; /* classic with bypass or termall */
    uint8_t passes, missing_planes;
} dwt_block_code;

/* A block that waits to be decoded along with others. */
typedef struct dwt_listed_block {
    dwt_block_code code;
    dwt_block_samples samples;
    bool is_valid; /* the decoder's verdict. If false, the coefficients may be anything */
} dwt_listed_block;

#endif
