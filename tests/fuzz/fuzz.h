/* What the libFuzzer targets share. */
#ifndef DWT_TESTS_FUZZ_H
#define DWT_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* An input of the block fuzzer starts with this. Each field is taken into its valid range. */
typedef struct fuzzed_block {
    uint8_t is_ht, type, orientation, style, planes, roi_shift, passes, missing_planes;
    uint16_t width, height, refinement_length;
    uint8_t segment_lengths[6]; /* repeated as needed */
} fuzzed_block;

#endif
