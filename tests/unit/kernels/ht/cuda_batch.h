/* Blocks that go through the GPU's HT coder in one launch, and through the plain C coder one by one. */
#ifndef DWT_TEST_KERNELS_HT_CUDA_BATCH_H
#define DWT_TEST_KERNELS_HT_CUDA_BATCH_H

#include "tests/unit/kernels/ht/blocks.h"

enum {
    BATCH_BLOCKS = 300
};

typedef struct test_block {
    dwt_block_samples samples;
    dwt_block_code code;
    uint8_t *bytes;     /* DWT_HT_BLOCK_ROOM for `code`, at any alignment */
    bool beyond_planes; /* so any bytes will do */
} test_block;

/* Forgets the blocks that were added. */
void start_batch(void);

/* Gives a block of this shape and coding its memory, at any alignment, with other data all around it. */
test_block *add_block(test_random *random, const dwt_block_samples *samples);

/* Sets the block's code with the plain C encoder. */
void encode_on_cpu(test_block *block);

/* Asserts that the GPU gives each block's code, from its samples. */
void check_encoding(void);

/*
 * Asserts that the GPU gives the plain C decoder's verdicts and samples, from each block's code, and touches nothing
 * around them. Leaves those samples in the blocks, and returns how many were damaged.
 */
unsigned check_decoding(void);

#endif
