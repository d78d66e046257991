/* What every Check program shares. */
#ifndef DWT_TESTS_RUNNER_H
#define DWT_TESTS_RUNNER_H

#include <check.h>

enum {
    TEST_SKIPPED = 77 /* the exit status that meson reports as a skip */
};

/* Each test program defines this. */
void add_tests(TCase *tests);

/* Runs them all in this process, since CUDA does not survive a fork, and returns the exit status. */
int run_tests(const char *program);

#endif
