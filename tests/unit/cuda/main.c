#include "tests/unit/cuda/parts.h"

void fill_randomly(uint8_t *bytes, size_t size, test_random *random)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)random_bits(random);
}

void assert_same_bytes(const uint8_t *got, const uint8_t *expected, size_t size)
{
    size_t same = 0;
    while (same < size && got[same] == expected[same])
        same++;
    ck_assert_msg(same == size, "byte %zu of %zu differs", same, size);
}

void add_tests(TCase *tests)
{
    add_bytes_tests(tests);
    add_transfer_tests(tests);
    add_backend_tests(tests);
    add_helper_tests(tests);
}
