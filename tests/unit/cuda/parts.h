/* The tests of the CUDA back end's own files, which share one program. */
#ifndef DWT_TESTS_CUDA_PARTS_H
#define DWT_TESTS_CUDA_PARTS_H

#include "tests/simt/device_test.h"
#include "tests/support/random.h"

void add_backend_tests(TCase *tests);
void add_helper_tests(TCase *tests);
void add_bytes_tests(TCase *tests);
void add_transfer_tests(TCase *tests);

#define ck_assert_ok(context, call) ck_assert_msg((call) == DWT_OK, "%s", dwt_context_error(context))

void fill_randomly(uint8_t *bytes, size_t size, test_random *random);

/* Names the first byte that differs, where ck_assert_mem_eq() would show only the start. */
void assert_same_bytes(const uint8_t *got, const uint8_t *expected, size_t size);

#endif
