#include "tests/unit/kernels/ht/blocks.h"

#include <string.h>

#include "kernels/common/ht/segment.h"
#include "kernels/common/quantiser.h"
#include "tests/support/scratch.h"

static bool one_in(test_random *random, uint32_t odds)
{
    return random_bits(random) % odds == 0;
}

void test_choose_shape(test_random *random, dwt_block_samples *samples)
{
    const bool usual = one_in(random, 3);
    const int32_t log_width = usual ? 6 : random_between(random, 2, 10);
    const int32_t log_height = usual ? 6 : random_between(random, 2, 12 - log_width);
    const bool whole = one_in(random, 2);
    samples->width = (uint32_t)(whole ? 1 << log_width : random_between(random, 1, 1 << log_width));
    samples->height = (uint32_t)(whole ? 1 << log_height : random_between(random, 1, 1 << log_height));
}

void test_choose_coding(test_random *random, dwt_block_samples *samples)
{
    samples->type = (dwt_coefficient_type)random_between(random, DWT_COEFFICIENT_I16, DWT_COEFFICIENT_F32);
    samples->planes = (uint8_t)random_between(random, 1, samples->type == DWT_COEFFICIENT_I16 ? 15 : DWT_MAX_PLANES);
    samples->step = samples->type == DWT_COEFFICIENT_F32 ? (float)random_between(random, 1, 5000) / 1000 : 0;
    samples->style = one_in(random, 2) ? DWT_STYLE_CAUSAL : 0;
}

/* What stays the same throughout a block. */
typedef struct recipe {
    test_content content;
    uint32_t greatest; /* all ones */
    int32_t planes;    /* at most the block's */
    uint32_t rarity;
    uint32_t tile_width, tile_height, tile_seed;
} recipe;

static uint32_t random_magnitude(test_random *random, int32_t planes)
{
    return planes > 0 ? random_bits(random) >> (32 - planes) : 0;
}

static int32_t choose_index(test_random *random, const recipe *block, uint32_t x, uint32_t y)
{
    const int32_t sign = one_in(random, 2) ? -1 : 1;
    switch (block->content) {
    case TEST_CONTENT_NOISE:
        return sign * (int32_t)random_magnitude(random, block->planes);
    case TEST_CONTENT_NATURAL: {
        const int32_t scale = (int32_t)((x / 8 + y / 8 + block->tile_seed) % 8) - random_between(random, 0, 2);
        return sign * (int32_t)random_magnitude(random, DWT_MIN(scale, block->planes));
    }
    case TEST_CONTENT_SPARSE:
        return one_in(random, block->rarity) ? sign * (int32_t)random_magnitude(random, block->planes) : 0;
    case TEST_CONTENT_EXTREME:
        return sign * (one_in(random, 3) ? (int32_t)block->greatest : random_between(random, 0, 1));
    case TEST_CONTENT_STUFFING:
        return one_in(random, block->rarity) ? sign : -(1 << (block->planes - 1));
    case TEST_CONTENT_TILED: {
        test_random place = {block->tile_seed + x % block->tile_width * 4 + y % block->tile_height};
        return (int32_t)random_magnitude(&place, random_between(&place, 0, DWT_MIN(block->planes, 3)));
    }
    default:
        return 0;
    }
}

void test_fill_block(test_random *random, test_content content, const dwt_block_samples *samples)
{
    recipe block = {.content = content, .greatest = ((uint32_t)1 << samples->planes) - 1};
    block.planes = random_between(random, 1, samples->planes);
    block.rarity = 1u << random_between(random, 2, 12);
    block.tile_width = (uint32_t)random_between(random, 1, 4);
    block.tile_height = (uint32_t)random_between(random, 1, 4);
    block.tile_seed = random_bits(random);
    for (uint32_t y = 0; y < samples->height; y++)
        for (uint32_t x = 0; x < samples->width; x++) {
            const int32_t index = choose_index(random, &block, x, y);
            const size_t at = y * samples->pitch + x;
            if (samples->type == DWT_COEFFICIENT_I16) {
                ((int16_t *)samples->coefficients)[at] = (int16_t)index;
            } else if (samples->type == DWT_COEFFICIENT_I32) {
                ((int32_t *)samples->coefficients)[at] = index;
            } else {
                const float fraction = (float)random_between(random, 0, 100) / (index > 0 ? 99.0f : -101.0f);
                ((float *)samples->coefficients)[at] = ((float)index + fraction) * samples->step;
            }
        }
}

dwt_block_code test_encode_passes(test_random *random, const dwt_block_samples *samples, uint8_t *bytes)
{
    const int32_t highest = one_in(random, 4) ? samples->planes - 1 : DWT_MIN(samples->planes - 1, 2);
    const unsigned plane = (unsigned)random_between(random, 0, highest);
    dwt_ht_coder coder;
    dwt_ht_coder_init(&coder, DWT_ISA_C);
    return dwt_ht_encode_passes(&coder, samples, plane, (unsigned)random_between(random, 1, 3), bytes, test_scratch());
}

/* Bytes that matter to stuffing, or any. */
static uint8_t awkward_byte(test_random *random)
{
    static const uint8_t awkward[] = {0xFF, 0xFF, 0x7F, 0x8F, 0x90, 0x00};
    return one_in(random, 3) ? (uint8_t)random_bits(random) : awkward[random_bits(random) % sizeof awkward];
}

void test_damage_block(test_random *random, dwt_block_code *code, uint8_t *bytes)
{
    const uint32_t at = random_bits(random) % code->length, lcup = code->length - code->refinement_length;
    switch (random_between(random, 0, 6)) {
    case 0:
        bytes[at] ^= 1u << random_between(random, 0, 7);
        break;
    case 1:
        for (uint32_t i = at, end = at + (uint32_t)random_between(random, 1, 80); i < end && i < code->length; i++)
            bytes[i] = awkward_byte(random);
        break;
    case 2:
        memset(bytes + at, awkward_byte(random), at + 2 < lcup ? lcup - 2 - at : 1);
        break;
    case 3:
        dwt_ht_store_scup(bytes + lcup, random_bits(random) % (lcup + 2));
        break;
    case 4: /* streams that run out early */
        code->length = DWT_MAX(at, 2);
        code->refinement_length = 0;
        dwt_ht_store_scup(bytes + code->length, (uint32_t)random_between(random, 2, (int32_t)code->length));
        break;
    case 5:
        code->length = at;
        code->refinement_length = DWT_MIN(code->refinement_length, at);
        break;
    default:
        code->missing_planes = (uint8_t)random_between(random, 0, code->missing_planes + 2);
    }
}
