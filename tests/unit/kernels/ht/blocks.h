/* Seeded code-blocks for the tests of every HT coder. */
#ifndef DWT_TEST_KERNELS_HT_BLOCKS_H
#define DWT_TEST_KERNELS_HT_BLOCKS_H

#include "kernels/cpu/ht/ht.h"
#include "tests/support/random.h"

typedef enum test_content {
    TEST_CONTENT_NOISE,    /* uniform, up to a random number of planes */
    TEST_CONTENT_NATURAL,  /* small, with a scale that wanders */
    TEST_CONTENT_SPARSE,   /* long MEL runs */
    TEST_CONTENT_EXTREME,  /* 0, 1 and the greatest magnitude */
    TEST_CONTENT_STUFFING, /* mostly one negative power of two, whose MagSgn bits are all ones */
    TEST_CONTENT_TILED,    /* a small pattern repeated, so that VLC and MEL repeat their stuffing too */
    TEST_CONTENT_ZERO,
    TEST_CONTENT_KINDS,
} test_content;

/* Sets a legal width and height: half the time a whole block of any shape, and otherwise one cut short. */
void test_choose_shape(test_random *random, dwt_block_samples *samples);

/* Sets the type, with planes (up to 15 or 31) and a step to suit, and the causal style half the time. */
void test_choose_coding(test_random *random, dwt_block_samples *samples);

/* Fills a block whose other fields are all set. Floats may exceed what its planes hold. */
void test_fill_block(test_random *random, test_content content, const dwt_block_samples *samples);

/* Codes a block in one to three passes, with the cleanup at a random plane. `bytes` needs DWT_HT_BLOCK_ROOM. */
dwt_block_code test_encode_passes(test_random *random, const dwt_block_samples *samples, uint8_t *bytes);

/* Damages a block that has passes: its bytes (at `bytes`, where code->bytes points), lengths or planes. Never grows. */
void test_damage_block(test_random *random, dwt_block_code *code, uint8_t *bytes);

#endif
