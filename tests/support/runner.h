/* What every Check program shares. */
#ifndef DWT_TESTS_RUNNER_H
#define DWT_TESTS_RUNNER_H

#include <check.h>

enum {
    TEST_SKIPPED = 77 /* the exit status that meson reports as a skip */
};

/* How many seeded rounds to run: fewer under a sanitizer, which makes each ten times as long. */
#ifdef DWT_SANITIZED
#define TEST_ROUNDS(count) (((count) + 3) / 4)
#else
#define TEST_ROUNDS(count) (count)
#endif

/* Each test program defines this. */
void add_tests(TCase *tests);

/* Runs them all in this process, since CUDA does not survive a fork, and returns the exit status. */
int run_tests(const char *program);

#endif
