#ifndef DWT_TESTS_WAVELET_SUITES_H
#define DWT_TESTS_WAVELET_SUITES_H

#include <stdlib.h>

#include "tests/simt/device_test.h"

/* A real GPU has time for more, and larger, cases. */
#ifdef DWT_SIMT
#define EFFORT 1
#else
#define EFFORT 4
#endif

/* DWT_TEST_SMALL is for compute-sanitizer, which takes far longer over each case. */
static inline bool is_small_run(void)
{
    return getenv("DWT_TEST_SMALL") != NULL;
}

static inline int cases(int usual)
{
    return is_small_run() ? usual / 6 : TEST_ROUNDS(usual);
}

#define ck_assert_cuda(call) ck_assert_int_eq((call), cudaSuccess)

void add_codec_tests(TCase *tests);
void add_transform_tests(TCase *tests);

#endif
