/*
 * The back ends that a program tests. Built for the host, they are the instruction sets and several threads; built with
 * TEST_CUDA, they are the GPU or its stand-in, with pixels in host and in device memory.
 */
#ifndef DWT_TESTS_SUPPORT_TARGETS_H
#define DWT_TESTS_SUPPORT_TARGETS_H

#include "dwt/dwt.h"
#include "tests/support/runner.h"

typedef struct target {
    const char *name;
    dwt_backend backend;
    dwt_memory memory;
    uint32_t threads;
    const char *isa;
    dwt_context *context;
} target;

extern const int target_count;
extern const dwt_backend target_backend;
target *target_at(int index);

/* Plain C on one thread, which every target must equal. */
target *reference_target(void);

/* A context of its own, like the target's but for these options, of which NULL gives the defaults. */
dwt_context *context_like(const target *where, const dwt_context_options *options);

/* Adds a test that runs once for each target, which is target_at(_i). */
#define add_target_test(tests, test) tcase_add_loop_test((tests), (test), 0, target_count)

#define ck_assert_ok(context, call) ck_assert_msg((call) == DWT_OK, "%s", dwt_context_error(context))

/* Checks the status, and that the message holds these words. */
void assert_failure(const dwt_context *context, dwt_status got, dwt_status expected, const char *words);

/* A copy in the target's memory, for dwt_free(). */
void *copy_to_target(const target *where, const void *host, size_t size);
void copy_from_target(const target *where, void *host, const void *copy, size_t size);

/* Zeroed, and freed by forget_scratch(), which tests run after each case. */
void *scratch(size_t count, size_t size);
void forget_scratch(void);

/* Frees the scratch after each test, and the contexts after the last. */
void add_fixtures(TCase *tests);

#endif
