/* Every instruction set against plain C, on seeded blocks of every shape and kind, whole and damaged. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/common/quantiser.h"
#include "tests/support/runner.h"
#include "tests/support/scratch.h"
#include "tests/unit/kernels/ht/blocks.h"

enum {
    ROUNDS = TEST_ROUNDS(300),
    MOST_LISTED = 40,
    UNTOUCHED = 0xA5,
};

static size_t block_bytes(const dwt_block_samples *samples)
{
    return ((samples->height - 1) * samples->pitch + samples->width) * dwt_coefficient_size(samples->type);
}

/* Buffers are no larger than the contract says, so that a sanitiser sees any access beyond them. */
static dwt_block_samples allocate_like(dwt_block_samples samples, size_t slack)
{
    samples.coefficients = malloc(block_bytes(&samples) + slack);
    ck_assert_ptr_nonnull(samples.coefficients);
    memset(samples.coefficients, UNTOUCHED, block_bytes(&samples) + slack);
    return samples;
}

static dwt_block_samples make_block(test_random *random, test_content content, dwt_block_samples shape)
{
    test_choose_coding(random, &shape);
    shape.pitch = shape.width + (size_t)random_between(random, 0, 3);
    const dwt_block_samples samples = allocate_like(shape, DWT_BLOCK_ROW_SLACK);
    test_fill_block(random, content, &samples);
    return samples;
}

static dwt_block_samples make_any_block(test_random *random, test_content content)
{
    dwt_block_samples shape = {0};
    test_choose_shape(random, &shape);
    return make_block(random, content, shape);
}

static dwt_ht_coder coder_for(dwt_isa isa)
{
    dwt_ht_coder coder;
    dwt_ht_coder_init(&coder, isa);
    return coder;
}

static void check_encoders(const dwt_block_samples *samples)
{
    uint8_t expected[DWT_HT_BLOCK_ROOM], bytes[DWT_HT_BLOCK_ROOM];
    const uint32_t length = coder_for(DWT_ISA_C).encode(samples, expected, test_scratch());
    for (dwt_isa isa = DWT_ISA_PORTABLE; isa <= dwt_best_isa(); isa++)
        ck_assert_msg(coder_for(isa).encode(samples, bytes, test_scratch()) == length &&
                          memcmp(bytes, expected, length) == 0,
                      "%s differs on %u x %u, type %d, %d planes", dwt_isa_name(isa), samples->width, samples->height,
                      samples->type, samples->planes);
}

START_TEST(encoders_agree)
{
    test_random random = {100 + _i};
    for (int round = 0; round < ROUNDS; round++) {
        const dwt_block_samples samples = make_any_block(&random, (test_content)_i);
        check_encoders(&samples);
        free(samples.coefficients);
    }
}
END_TEST

/* Pixels outside their stated depth lead to these; the job fails, but only after its blocks are coded. */
START_TEST(encoders_agree_on_coefficients_out_of_range)
{
    test_random random = {7};
    for (int round = 0; round < ROUNDS; round++) {
        const dwt_block_samples samples = make_any_block(&random, TEST_CONTENT_NATURAL);
        const float floats[] = {NAN, -NAN, INFINITY, -INFINITY, -0.0f, -1e30f};
        if (samples.type == DWT_COEFFICIENT_F32)
            *(float *)samples.coefficients = floats[round % DWT_COUNT(floats)];
        else if (samples.type == DWT_COEFFICIENT_I32)
            *(int32_t *)samples.coefficients = round % 2 ? INT32_MIN : INT32_MAX;
        else
            *(int16_t *)samples.coefficients = round % 2 ? INT16_MIN : INT16_MAX;
        check_encoders(&samples);
        free(samples.coefficients);
    }
}
END_TEST

static void check_restored(const dwt_block_samples *original, const dwt_block_samples *decoded)
{
    size_t wrong = 0;
    for (size_t y = 0; y < original->height; y++)
        for (size_t at = y * original->pitch; at < y * original->pitch + original->width; at++) {
            const size_t size = dwt_coefficient_size(original->type);
            const void *before = (char *)original->coefficients + at * size,
                       *after = (char *)decoded->coefficients + at * size;
            if (original->type != DWT_COEFFICIENT_F32) {
                wrong += memcmp(before, after, size) != 0;
                continue;
            }
            const float value = *(const float *)before;
            const uint32_t index = dwt_quantise(value, 1.0f / original->step, dwt_magnitude_ceiling(original->planes));
            wrong += *(const float *)after != dwt_restore_float(index, 0, value < 0, original->step);
        }
    ck_assert_uint_eq(wrong, 0);
}

START_TEST(one_pass_restores_every_index)
{
    test_random random = {200 + _i};
    const dwt_ht_coder coder = coder_for(dwt_best_isa());
    for (int round = 0; round < ROUNDS; round++) {
        const dwt_block_samples samples = make_any_block(&random, (test_content)_i),
                                decoded = allocate_like(samples, 0);
        uint8_t bytes[DWT_HT_BLOCK_ROOM];
        const dwt_block_code code = {
            bytes, coder.encode(&samples, bytes, test_scratch()), 0, NULL, 1, samples.planes - 1};
        if (code.length)
            ck_assert(coder.decode(&code, &decoded, test_scratch()));
        else
            memset(decoded.coefficients, 0, block_bytes(&decoded));
        check_restored(&samples, &decoded);
        free(samples.coefficients);
        free(decoded.coefficients);
    }
}
END_TEST

/* A block with passes, in bytes of its own, and what plain C makes of it. */
typedef struct coded_block {
    dwt_block_code code;
    dwt_block_samples expected;
    bool valid;
} coded_block;

static coded_block make_coded_block(test_random *random, test_content content, dwt_block_samples shape, bool damage)
{
    coded_block block = {0};
    uint8_t bytes[DWT_HT_BLOCK_ROOM];
    for (; !block.code.passes; content = (test_content)random_between(random, 0, TEST_CONTENT_KINDS - 1)) {
        block.expected = make_block(random, content, shape);
        block.code = test_encode_passes(random, &block.expected, bytes);
        free(block.expected.coefficients);
    }
    if (damage)
        test_damage_block(random, &block.code, bytes);
    uint8_t *exact = malloc(DWT_MAX(block.code.length, 1));
    ck_assert_ptr_nonnull(exact);
    block.code.bytes = memcpy(exact, bytes, block.code.length);
    block.expected = allocate_like(block.expected, 0);
    if (random_between(random, 0, 7) == 0)
        block.expected.roi_shift = (uint8_t)random_between(random, 0, block.expected.planes - 1);
    block.valid = coder_for(DWT_ISA_C).decode(&block.code, &block.expected, test_scratch());
    return block;
}

static void check_decoder(dwt_isa isa, const coded_block *blocks, size_t count, bool together)
{
    dwt_listed_block listed[MOST_LISTED];
    for (size_t i = 0; i < count; i++)
        listed[i] = (dwt_listed_block){blocks[i].code, allocate_like(blocks[i].expected, 0), !blocks[i].valid};
    if (together)
        coder_for(isa).decode_list(listed, count, test_scratch());
    for (size_t i = 0; i < count; i++) {
        const dwt_block_samples *decoded = &listed[i].samples;
        const bool valid =
            together ? listed[i].is_valid : coder_for(isa).decode(&listed[i].code, decoded, test_scratch());
        const bool same =
            !valid || memcmp(decoded->coefficients, blocks[i].expected.coefficients, block_bytes(decoded)) == 0;
        ck_assert_msg(valid == blocks[i].valid && same, "%s differs on %u x %u, type %d, %d planes, %d passes",
                      dwt_isa_name(isa), decoded->width, decoded->height, decoded->type, decoded->planes,
                      listed[i].code.passes);
        free(decoded->coefficients);
    }
}

/* Long lists are mostly of blocks that fit the lanes, whole or cut to any size. */
static void choose_listed_shape(test_random *random, size_t count, dwt_block_samples *shape)
{
    test_choose_shape(random, shape);
    if (count <= 2 || random_between(random, 0, 7) == 0)
        return;
    shape->width = random_bits(random) & 1 ? 64 : (uint32_t)random_between(random, 1, 64);
    shape->height = random_bits(random) & 1 ? 64 : (uint32_t)random_between(random, 1, 64);
}

/* Returns the share of blocks that were invalid. */
static double check_decoders(test_random *random, test_content content, bool damage)
{
    size_t invalid = 0, total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        coded_block blocks[MOST_LISTED];
        const size_t count = round % 6 == 1 ? (size_t)random_between(random, 3, MOST_LISTED) : 2;
        dwt_block_samples shape = {0};
        for (size_t i = 0; i < count; i++) {
            if (i == 0 || random_between(random, 0, count > 2 ? 2 : 7) == 0)
                choose_listed_shape(random, count, &shape);
            blocks[i] = make_coded_block(random, content, shape, damage && (count == 2 || random_bits(random) & 1));
            invalid += !blocks[i].valid;
        }
        total += count;
        for (dwt_isa isa = DWT_ISA_PORTABLE; isa <= dwt_best_isa(); isa++)
            check_decoder(isa, blocks, count, round % 3);
        for (size_t i = 0; i < count; i++) {
            free((void *)blocks[i].code.bytes);
            free(blocks[i].expected.coefficients);
        }
    }
    return (double)invalid / (double)total;
}

START_TEST(decoders_agree)
{
    test_random random = {300 + _i};
    ck_assert_double_eq(check_decoders(&random, (test_content)_i, false), 0);
}
END_TEST

START_TEST(decoders_agree_on_damaged_bytes)
{
    test_random random = {400 + _i};
    const double invalid = check_decoders(&random, (test_content)_i, true);
    ck_assert_double_gt(invalid, 0.05);
    ck_assert_double_lt(invalid, 0.95);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, encoders_agree, 0, TEST_CONTENT_KINDS);
    tcase_add_test(tests, encoders_agree_on_coefficients_out_of_range);
    tcase_add_loop_test(tests, one_pass_restores_every_index, 0, TEST_CONTENT_KINDS);
    tcase_add_loop_test(tests, decoders_agree, 0, TEST_CONTENT_ZERO);
    tcase_add_loop_test(tests, decoders_agree_on_damaged_bytes, 0, TEST_CONTENT_ZERO);
}
