/* What the libFuzzer targets share. */
#ifndef DWT_TESTS_FUZZ_H
#define DWT_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "dwt/context.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* One for all inputs, as in a program that reads many files. */
static inline dwt_context *fuzz_context(void)
{
    static dwt_context *context;
    dwt_context_options options = DWT_CONTEXT_DEFAULTS;
    options.backend = DWT_BACKEND_CPU;
    options.threads = 1;
    options.max_memory = 128 << 20;
    if (!context && dwt_context_create(&options, &context) != DWT_OK)
        abort();
    return context;
}

/* An input of the block fuzzer starts with this. Each field is taken into its valid range. */
typedef struct fuzzed_block {
    uint8_t is_ht, type, orientation, style, planes, roi_shift, passes, missing_planes;
    uint16_t width, height, refinement_length;
    uint8_t segment_lengths[6]; /* repeated as needed */
} fuzzed_block;

#endif
