/* Every instruction set against plain C, on seeded blocks of every shape and kind, whole and damaged. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/common/quantiser.h"
#include "tests/support/runner.h"
#include "tests/unit/kernels/ht/blocks.h"

enum {
    ROUNDS = TEST_ROUNDS(300),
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
    const uint32_t length = coder_for(DWT_ISA_C).encode(samples, expected);
    for (dwt_isa isa = DWT_ISA_PORTABLE; isa <= dwt_best_isa(); isa++)
        ck_assert_msg(coder_for(isa).encode(samples, bytes) == length && memcmp(bytes, expected, length) == 0,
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
        const dwt_block_code code = {bytes, coder.encode(&samples, bytes), 0, NULL, 1, samples.planes - 1};
        if (code.length)
            ck_assert(coder.decode(&code, &decoded));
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
    block.valid = coder_for(DWT_ISA_C).decode(&block.code, &block.expected);
    return block;
}

static void check_decoder(dwt_isa isa, const coded_block blocks[2], bool together)
{
    const dwt_block_code codes[] = {blocks[0].code, blocks[1].code};
    const dwt_block_samples decoded[] = {allocate_like(blocks[0].expected, 0), allocate_like(blocks[1].expected, 0)};
    bool valid[2] = {0};
    if (together)
        coder_for(isa).decode_two(codes, decoded, valid);
    for (int i = 0; i < 2; i++) {
        if (!together)
            valid[i] = coder_for(isa).decode(&codes[i], &decoded[i]);
        const bool same = !valid[i] || memcmp(decoded[i].coefficients, blocks[i].expected.coefficients,
                                              block_bytes(&decoded[i])) == 0;
        ck_assert_msg(valid[i] == blocks[i].valid && same, "%s differs on %u x %u, type %d, %d planes, %d passes",
                      dwt_isa_name(isa), decoded[i].width, decoded[i].height, decoded[i].type, decoded[i].planes,
                      codes[i].passes);
        free(decoded[i].coefficients);
    }
}

/* Returns how many blocks were invalid. */
static int check_decoders(test_random *random, test_content content, bool damage)
{
    int invalid = 0;
    for (int round = 0; round < ROUNDS; round++) {
        coded_block blocks[2];
        dwt_block_samples shape = {0};
        for (int i = 0; i < 2; i++) {
            if (i == 0 || round % 8 == 0)
                test_choose_shape(random, &shape);
            blocks[i] = make_coded_block(random, content, shape, damage);
            invalid += !blocks[i].valid;
        }
        for (dwt_isa isa = DWT_ISA_PORTABLE; isa <= dwt_best_isa(); isa++)
            check_decoder(isa, blocks, round % 3);
        for (int i = 0; i < 2; i++) {
            free((void *)blocks[i].code.bytes);
            free(blocks[i].expected.coefficients);
        }
    }
    return invalid;
}

START_TEST(decoders_agree)
{
    test_random random = {300 + _i};
    ck_assert_int_eq(check_decoders(&random, (test_content)_i, false), 0);
}
END_TEST

START_TEST(decoders_agree_on_damaged_bytes)
{
    test_random random = {400 + _i};
    const int invalid = check_decoders(&random, (test_content)_i, true);
    ck_assert_int_gt(invalid, ROUNDS / 10);
    ck_assert_int_lt(invalid, 2 * ROUNDS - ROUNDS / 10);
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
