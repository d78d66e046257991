/* The classic decoder on the CPU, in each instruction set that this machine has. */
#include <stdlib.h>
#include <string.h>

#include "tests/support/runner.h"
#include "tests/support/scratch.h"
#include "tests/unit/kernels/classic/cases.h"

/* Returns the verdict. A block that is valid must also have the case's coefficients. */
static bool decodes_rightly(const block_case *test, dwt_isa isa)
{
    dwt_classic_coder coder;
    dwt_classic_coder_init(&coder, isa);
    dwt_block_samples samples = test->samples;
    samples.coefficients = malloc(case_size(test));
    ck_assert_ptr_nonnull(samples.coefficients);
    memset(samples.coefficients, CASE_BACKGROUND, case_size(test));
    const bool is_valid = coder.decode(&test->code, &samples, test_scratch());
    const bool is_equal = memcmp(samples.coefficients, test->samples.coefficients, case_size(test)) == 0;
    free(samples.coefficients);
    ck_assert_msg(!is_valid || is_equal, "%s: %u x %u, style %u, %u passes", dwt_isa_name(isa), samples.width,
                  samples.height, samples.style, test->code.passes);
    return is_valid;
}

static void check_verdict(const block_case *test, bool is_valid)
{
    for (unsigned isa = DWT_ISA_C; isa <= dwt_best_isa(); isa++)
        ck_assert_int_eq(decodes_rightly(test, (dwt_isa)isa), is_valid);
}

static block_case noise_case(unsigned style, unsigned passes, uint64_t seed)
{
    test_random random = {seed};
    reference_block block = {.width = 16, .height = 16, .style = style, .planes = 8};
    for (int at = 0; at < block.width * block.height; at++)
        block.values[at] = random_between(&random, -255, 255);
    return make_case(&block, passes, DWT_COEFFICIENT_I32, 0);
}

START_TEST(every_style_shape_and_depth_decodes)
{
    test_random random = {(uint64_t)_i};
    for (int round = 0; round < 24; round++) {
        block_case test = random_case(&random, (unsigned)_i, round < 4 ? 12 : 4 + round % 6);
        check_verdict(&test, true);
        free_case(&test);
    }
}
END_TEST

/* The reference shares its tables with the decoders, so it is pinned to bytes that OpenJPEG 2.5.4 wrote. */
START_TEST(the_reference_agrees_with_another_encoder)
{
    static const uint8_t bytes[] = {0x12, 0x0D, 0xC7, 0x85, 0x67, 0x99, 0x12, 0x6E, 0xC2, 0x3F, 0x1A,
                                    0x28, 0xBA, 0xD0, 0x52, 0x47, 0xFD, 0xEE, 0x51, 0xFF, 0x5F, 0xDB};
    reference_block block = {.width = 8, .height = 6, .planes = 9};
    for (int at = 0; at < block.width * block.height; at++)
        block.values[at] = at % 24 < 15 ? (int32_t)floor((at * at * 7 % 61 - 30.0) / (1 + at % 5 * 4)) : 0;
    block_case test = make_case(&block, REFERENCE_MAX_PASSES, DWT_COEFFICIENT_I16, 0);
    ck_assert_uint_eq(test.code.length, sizeof bytes);
    ck_assert_mem_eq(test.code.bytes, bytes, sizeof bytes);
    check_verdict(&test, true);
    free_case(&test);
}
END_TEST

START_TEST(passes_below_plane_zero_are_ignored)
{
    block_case test = noise_case(0, REFERENCE_MAX_PASSES, 1);
    test.code.passes = UINT8_MAX;
    check_verdict(&test, true);
    free_case(&test);
}
END_TEST

START_TEST(a_block_that_misses_every_plane_is_zero)
{
    block_case test = noise_case(0, 0, 1);
    test.code.passes = 5;
    test.code.missing_planes = _i ? UINT8_MAX : test.samples.planes;
    check_verdict(&test, true);
    free_case(&test);
}
END_TEST

START_TEST(a_segmentation_symbol_reveals_damage)
{
    block_case test = noise_case(DWT_STYLE_SEGSYM | (_i ? DWT_STYLE_TERMALL : 0), REFERENCE_MAX_PASSES, 2);
    ((uint8_t *)test.code.bytes)[10] ^= 0x24;
    check_verdict(&test, false);
    free_case(&test);
}
END_TEST

START_TEST(a_layer_that_is_cut_early_is_not_damage)
{
    block_case test = noise_case(DWT_STYLE_SEGSYM, 7, (uint64_t)_i);
    test.code.length -= 4;
    ck_assert(adopt_result(&test));
    check_verdict(&test, true);
    free_case(&test);
}
END_TEST

START_TEST(instruction_sets_agree_on_damaged_blocks)
{
    test_random random = {1000 + (uint64_t)_i};
    for (int round = 0; round < 20; round++) {
        block_case test = random_case(&random, (unsigned)_i, 4 + round % 7);
        damage_case(&random, &test);
        check_verdict(&test, adopt_result(&test));
        free_case(&test);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_style_shape_and_depth_decodes, 0, CASE_STYLES);
    tcase_add_test(tests, the_reference_agrees_with_another_encoder);
    tcase_add_test(tests, passes_below_plane_zero_are_ignored);
    tcase_add_loop_test(tests, a_block_that_misses_every_plane_is_zero, 0, 2);
    tcase_add_loop_test(tests, a_segmentation_symbol_reveals_damage, 0, 2);
    tcase_add_loop_test(tests, a_layer_that_is_cut_early_is_not_damage, 0, 20);
    tcase_add_loop_test(tests, instruction_sets_agree_on_damaged_blocks, 0, CASE_STYLES);
}
