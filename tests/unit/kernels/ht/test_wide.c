/* The wide HT coder against the plain one, and beyond its reach against the worked blocks and itself. */
#include "kernels/cpu/wide/wide.h"
#include "tests/support/runner.h"
#include "tests/support/scratch.h"
#include "tests/unit/kernels/ht/blocks.h"
#include "tests/unit/kernels/ht/vectors.h"

static dwt_wide wide[DWT_HT_MAX_SAMPLES];

static dwt_wide_block wide_like(const dwt_block_samples *samples)
{
    return (dwt_wide_block){
        wide, samples->width, samples->width, samples->height, samples->planes, samples->style & DWT_STYLE_CAUSAL};
}

START_TEST(it_agrees_with_the_plain_coder)
{
    static int32_t narrow[DWT_HT_MAX_SAMPLES + DWT_BLOCK_ROW_SLACK], decoded[DWT_HT_MAX_SAMPLES];
    static uint8_t expected[DWT_HT_BLOCK_ROOM], bytes[DWT_WIDE_BLOCK_ROOM];
    test_random random = {_i};
    dwt_block_samples samples = {.coefficients = narrow,
                                 .type = DWT_COEFFICIENT_I32,
                                 .planes = (uint8_t)random_between(&random, 2, DWT_MAX_PLANES - 1),
                                 .style = _i % 2 ? DWT_STYLE_CAUSAL : 0};
    test_choose_shape(&random, &samples);
    samples.pitch = samples.width;
    test_fill_block(&random, (test_content)(_i % TEST_CONTENT_KINDS), &samples);
    const size_t count = (size_t)samples.width * samples.height;
    const dwt_wide_block block = wide_like(&samples);
    const dwt_wide_kernels kernels = dwt_wide_kernels_for((dwt_isa)random_between(&random, DWT_ISA_C, dwt_best_isa()));
    dwt_ht_coder plain;
    dwt_ht_coder_init(&plain, DWT_ISA_C);

    for (size_t i = 0; i < count; i++)
        wide[i].integer = narrow[i];
    const uint32_t length = plain.encode(&samples, expected, test_scratch());
    ck_assert_uint_eq(kernels.encode(&block, bytes, test_scratch()), length);
    ck_assert_mem_eq(bytes, expected, length);

    dwt_block_code code = test_encode_passes(&random, &samples, bytes);
    if (!code.passes)
        return;
    if (_i % 3 == 0)
        test_damage_block(&random, &code, bytes);
    samples.coefficients = decoded;
    const bool is_valid = plain.decode(&code, &samples, test_scratch());
    ck_assert_int_eq(kernels.decode(&code, &block, test_scratch()), is_valid);
    size_t wrong = 0;
    for (size_t i = 0; is_valid && i < count; i++)
        wrong += wide[i].integer != decoded[i];
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

/* The samples of the block with U-VLC extensions are known only in their low halves, but its bytes in full. */
START_TEST(worked_blocks_come_out_and_go_back)
{
    static uint8_t bytes[DWT_WIDE_BLOCK_ROOM];
    test_vector vector;
    test_read_vector(&vector, _i);
    const dwt_wide_block block = wide_like(&vector.samples);
    const dwt_wide_kernels kernels = dwt_wide_kernels_for(dwt_best_isa());
    ck_assert(kernels.decode(&vector.code, &block, test_scratch()));
    for (uint32_t i = 0; i < block.width * block.height; i++)
        ck_assert_int_eq((int32_t)wide[i].integer, vector.output[i]);
    if (vector.code.missing_planes + 1u == block.planes) {
        ck_assert_uint_eq(kernels.encode(&block, bytes, test_scratch()), vector.code.length);
        ck_assert_mem_eq(bytes, vector.bytes, vector.code.length);
    }
}
END_TEST

START_TEST(the_deepest_blocks_survive)
{
    static int64_t original[DWT_HT_MAX_SAMPLES];
    static uint8_t bytes[DWT_WIDE_BLOCK_ROOM];
    test_random random = {_i};
    dwt_block_samples samples = {.planes = DWT_MAX_WIDE_PLANES};
    test_choose_shape(&random, &samples);
    const dwt_wide_block block = wide_like(&samples);
    const size_t count = (size_t)block.width * block.height;
    const int64_t most = ((int64_t)1 << DWT_MAX_WIDE_PLANES) - 1;
    for (size_t i = 0; i < count; i++) {
        const int64_t noise = ((int64_t)random_bits(&random) << 5 | 1) >> random_between(&random, 0, 6);
        const int64_t magnitude = i && random_between(&random, 0, _i % 8) ? 0 : _i % 3 ? noise | 1 : most;
        original[i] = wide[i].integer = random_bits(&random) % 2 ? -magnitude : magnitude;
    }
    const dwt_wide_kernels kernels = dwt_wide_kernels_for(dwt_best_isa());
    const dwt_block_code code = {bytes, kernels.encode(&block, bytes, test_scratch()), .passes = 1,
                                 .missing_planes = DWT_MAX_WIDE_PLANES - 1};
    for (size_t i = 0; i < count; i++)
        wide[i].integer = 1;
    ck_assert(kernels.decode(&code, &block, test_scratch()));
    ck_assert_mem_eq(wide, original, count * sizeof *original);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, it_agrees_with_the_plain_coder, 0, TEST_ROUNDS(600));
    tcase_add_loop_test(tests, worked_blocks_come_out_and_go_back, 0, TEST_VECTOR_COUNT);
    tcase_add_loop_test(tests, the_deepest_blocks_survive, 0, TEST_ROUNDS(200));
}
