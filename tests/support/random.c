#include "tests/support/random.h"

/* SplitMix64. */
uint32_t random_bits(test_random *random)
{
    uint64_t mixed = random->state += 0x9E3779B97F4A7C15u;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9u;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EBu;
    return (uint32_t)((mixed ^ mixed >> 31) >> 32);
}

int32_t random_between(test_random *random, int32_t lowest, int32_t highest)
{
    const uint64_t choices = (uint64_t)((int64_t)highest - lowest) + 1;
    return (int32_t)(lowest + (int64_t)(random_bits(random) * choices >> 32));
}
