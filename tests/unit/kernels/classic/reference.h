/*
 * A classic block encoder that follows T.800 annexes C and D sample by sample, with no thought for speed. It makes the
 * decoders' test blocks, and fast encoders must write its bytes.
 */
#ifndef DWT_TEST_KERNELS_CLASSIC_REFERENCE_H
#define DWT_TEST_KERNELS_CLASSIC_REFERENCE_H

#include "dwt/coding.h"
#include "kernels/common/quantiser.h"

enum {
    REFERENCE_MAX_SAMPLES = 4096,
    REFERENCE_MAX_PASSES = 3 * DWT_MAX_PLANES - 2,
    REFERENCE_MAX_BYTES = 8 * REFERENCE_MAX_SAMPLES,
};

typedef struct reference_block {
    int width, height;
    dwt_orientation orientation;
    unsigned style, planes;
    int32_t values[REFERENCE_MAX_SAMPLES]; /* quantised, row after row, with magnitudes below 2^planes */
} reference_block;

typedef struct reference_code {
    uint8_t bytes[REFERENCE_MAX_BYTES];
    uint32_t length;
    unsigned passes, missing_planes; /* a block of zeros has no passes */
    /* The bytes that decode a pass and all before it: exact where a segment ends, and elsewhere a few too many. */
    uint32_t pass_lengths[REFERENCE_MAX_PASSES];
    /* After each pass, the last plane in which each sample was coded. */
    uint8_t lowest[REFERENCE_MAX_PASSES][REFERENCE_MAX_SAMPLES];
} reference_code;

void reference_encode(const reference_block *block, reference_code *code);

#endif
