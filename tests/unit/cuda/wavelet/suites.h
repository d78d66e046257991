#ifndef DWT_TEST_CUDA_WAVELET_SUITES_H
#define DWT_TEST_CUDA_WAVELET_SUITES_H

#include "tests/simt/device_test.h"

/* A real GPU has time for more, and larger, cases. */
#ifdef DWT_SIMT
#define EFFORT 1
#else
#define EFFORT 4
#endif

static inline int cases(int usual)
{
    return is_small_run() ? usual / 6 : TEST_ROUNDS(usual);
}

void add_codec_tests(TCase *tests);
void add_transform_tests(TCase *tests);

#endif
