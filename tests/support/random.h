/* Seeded random numbers that are the same on every machine. */
#ifndef DWT_TESTS_RANDOM_H
#define DWT_TESTS_RANDOM_H

#include <stdint.h>

/* Any value is a good seed: `test_random random = {7};`. */
typedef struct test_random {
    uint64_t state;
} test_random;

uint32_t random_bits(test_random *random);

/* Both ends are included. */
int32_t random_between(test_random *random, int32_t lowest, int32_t highest);

#endif
