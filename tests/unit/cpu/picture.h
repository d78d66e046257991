/* Random tiles with all that a plan can hold, and what the reference makes of them. */
#ifndef DWT_TESTS_CPU_PICTURE_H
#define DWT_TESTS_CPU_PICTURE_H

#include "lib/plan/job.h"
#include "tests/support/random.h"
#include "tests/unit/cpu/reference.h"

enum {
    MOST_COMPONENTS = 5
};

typedef struct picture {
    dwt_arena *arena;
    dwt_frame frame;
    dwt_tile_coding coding;
    dwt_job whole; /* with random pixels, ready to encode */

    /* The reference's coding of them. */
    dwt_block *blocks;
    uint8_t *coded;
    size_t coded_size;
} picture;

/* A tile of this size at a random origin. */
picture *picture_new(dwt_arena *arena, test_random *random, uint32_t width, uint32_t height);

/* A job that decodes the reference's blocks into a random layout: all of them, or a random window and resolution. */
dwt_job *picture_decoding(const picture *source, test_random *random, bool is_whole);

/* Asserts that such a job's pixels are the reference's. Blocks without passes count as zeros. */
void picture_check_decoded(const picture *source, const dwt_job *job);

#endif
