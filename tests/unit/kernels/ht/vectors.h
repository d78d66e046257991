/* The worked blocks of vectors.txt. */
#ifndef DWT_TEST_KERNELS_HT_VECTORS_H
#define DWT_TEST_KERNELS_HT_VECTORS_H

#include "kernels/cpu/ht/ht.h"

enum {
    TEST_VECTOR_COUNT = 14,
    TEST_VECTOR_ROOM = 512,
};

/* Its pointers lead into itself. Samples are 32-bit integers, with no gap between rows. */
typedef struct test_vector {
    char name[32];
    dwt_block_samples samples; /* of `input`; one vector has more than DWT_MAX_PLANES */
    dwt_block_code code;
    int32_t input[TEST_VECTOR_ROOM], output[TEST_VECTOR_ROOM];
    uint8_t bytes[TEST_VECTOR_ROOM];
} test_vector;

void test_read_vector(test_vector *vector, int index);

#endif
