/* Seeded coefficients for the classic encoders, with the quantised block that they stand for. */
#ifndef DWT_TEST_KERNELS_CLASSIC_INPUTS_H
#define DWT_TEST_KERNELS_CLASSIC_INPUTS_H

#include "kernels/cpu/classic/encode.h"
#include "tests/unit/kernels/classic/cases.h"

typedef struct encoder_input {
    reference_block block;
    dwt_block_samples samples; /* in rows that are a multiple of 16 bytes apart, with CASE_BACKGROUND between them */
    size_t size;               /* of those rows, and the slack after the last */
} encoder_input;

/* Floats get a random fraction of a step on top. */
void make_input(test_random *random, encoder_input *input, dwt_coefficient_type type);

/* Fills in the block too, of any depth and type. */
void random_input(test_random *random, encoder_input *input, unsigned style, int area_log2);

/* Blocks that are hard in one way each. */
enum {
    HARD_ZEROS,
    HARD_DEEPEST_NOISE,
    HARD_BROKEN_RUNS, /* the most decisions that a plane can have */
    HARD_LONG_CHAIN,  /* one significance pass spreads through every stripe */
    HARD_RARE_ONES,   /* decisions so unlikely that one finishes two bytes */
    HARD_NARROWEST,
    HARD_FLATTEST,
    HARD_KINDS,
};

void hard_input(test_random *random, encoder_input *input, unsigned kind, unsigned style);

/* A sample's magnitude in steps, before it is rounded down. */
double exact_magnitude(const encoder_input *input, int x, int y);

/* With the lengths of the passes. The caller frees its room. */
dwt_classic_output encode_on_cpu(const encoder_input *input, dwt_isa isa, bool wants_gains);

#endif
