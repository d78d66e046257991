/* Seeded blocks for the classic decoders, with the coefficients that they must give. */
#ifndef DWT_TEST_KERNELS_CLASSIC_CASES_H
#define DWT_TEST_KERNELS_CLASSIC_CASES_H

#include "kernels/cpu/classic/classic.h"
#include "tests/support/random.h"
#include "tests/unit/kernels/classic/reference.h"

enum {
    CASE_STYLES = 64,
    CASE_BACKGROUND = 0xA5, /* the bytes around a block's coefficients, which no decoder may touch */
};

typedef struct block_case {
    dwt_block_code code;       /* its arrays have no room to spare, so that a sanitiser sees any read past them */
    dwt_block_samples samples; /* the right coefficients, in rows that are a multiple of 16 bytes apart */
    unsigned segment_count;
} block_case;

/* Never returns NULL. */
void *allocate(size_t size);

/* Any legal shape of at most 2^area_log2 samples, any orientation, and values from sparse to dense. */
void random_block(test_random *random, reference_block *block, unsigned style, unsigned planes, int area_log2);

/* The first `passes` of the block, or all if it has fewer. */
block_case make_case(const reference_block *block, unsigned passes, dwt_coefficient_type type, uint8_t roi_shift);

/* Of any depth and type, and now and then truncated or with a region of interest. */
block_case random_case(test_random *random, unsigned style, int area_log2);

/* Spoils bytes, lengths or counts. The case's coefficients are no longer the right ones. */
void damage_case(test_random *random, block_case *test);

/* Makes the CPU's coefficients the right ones, or zeros if it finds the block invalid. Returns its verdict. */
bool adopt_result(block_case *test);

size_t case_size(const block_case *test);

void free_case(block_case *test);

#endif
