#ifndef DWT_TESTS_WAVELET_SUITES_H
#define DWT_TESTS_WAVELET_SUITES_H

#include "tests/simt/device_test.h"

/* A real GPU has time for more, and larger, cases. */
#ifdef DWT_SIMT
#define EFFORT 1
#else
#define EFFORT 4
#endif

#define ck_assert_cuda(call) ck_assert_int_eq((call), cudaSuccess)

void add_codec_tests(TCase *tests);
void add_transform_tests(TCase *tests);

#endif
