/* The GPU's HT coder against the plain C one: the same bytes, the same samples and the same verdicts. */
#include <string.h>

#include "kernels/common/quantiser.h"
#include "kernels/cuda/blocks.h"
#include "tests/support/runner.h"
#include "tests/unit/kernels/ht/cuda_batch.h"
#include "tests/unit/kernels/ht/vectors.h"

enum {
    NARROW_PLANES = 14 /* the most that the kernels' 16-bit arithmetic takes */
};

static void copy_rows(const dwt_block_samples *to, const int32_t *from)
{
    for (uint32_t y = 0; y < to->height; y++)
        memcpy((int32_t *)to->coefficients + y * to->pitch, from + y * to->width, to->width * sizeof *from);
}

/* Returns NULL for a vector with more planes than `most_planes`. */
static test_block *add_vector(test_vector *vector, int index, unsigned most_planes)
{
    test_random random = {(uint64_t)index};
    test_read_vector(vector, index);
    if (vector->samples.planes > most_planes)
        return NULL;
    test_block *block = add_block(&random, &vector->samples);
    copy_rows(&block->samples, vector->input);
    memcpy(block->bytes, vector->bytes, vector->code.length);
    block->code = vector->code;
    block->code.bytes = block->bytes;
    return block;
}

START_TEST(vectors_encode_to_their_bytes)
{
    static test_vector vector;
    start_batch();
    for (int i = 0; i < TEST_VECTOR_COUNT; i++) {
        test_block *block = add_vector(&vector, i, DWT_MAX_WRITTEN_PLANES);
        if (block && (block->code.passes > 1 || block->code.missing_planes + 1 < block->samples.planes))
            encode_on_cpu(block);
    }
    check_encoding();
}
END_TEST

START_TEST(vectors_decode_to_their_samples)
{
    static test_vector vector;
    for (int i = 0; i < TEST_VECTOR_COUNT; i++) {
        start_batch();
        const test_block *block = add_vector(&vector, i, DWT_MAX_PLANES);
        if (!block)
            continue;
        ck_assert_uint_eq(check_decoding(), 0);
        const dwt_block_samples *samples = &block->samples;
        for (uint32_t y = 0; y < samples->height; y++)
            ck_assert_mem_eq((int32_t *)samples->coefficients + y * samples->pitch, vector.output + y * samples->width,
                             samples->width * sizeof(int32_t));
    }
}
END_TEST

/* Narrow blocks are the ones that the kernels' quickest paths take, which they do only if neighbours agree. */
static test_block *add_random_block(test_random *random, bool narrow, unsigned most_planes)
{
    dwt_block_samples samples = {0};
    do {
        test_choose_shape(random, &samples);
        test_choose_coding(random, &samples);
    } while (samples.planes > most_planes || (narrow && (samples.width > 64 || samples.planes > NARROW_PLANES)));
    test_block *block = add_block(random, &samples);
    test_fill_block(random, (test_content)(random_bits(random) % TEST_CONTENT_KINDS), &block->samples);
    if (samples.type == DWT_COEFFICIENT_I16 && samples.planes <= DWT_CUDA_MOST_QUANTISED_PLANES &&
        random_bits(random) % 2)
        block->samples.step = 0.3f;
    return block;
}

static void check_both_ways(void)
{
    check_encoding();
    ck_assert_uint_eq(check_decoding(), 0);
}

START_TEST(any_shape_and_coding)
{
    test_random random = {(uint64_t)_i};
    start_batch();
    for (unsigned i = 0; i < BATCH_BLOCKS - 3; i++)
        encode_on_cpu(add_random_block(&random, _i % 2, DWT_MAX_WRITTEN_PLANES));
    check_both_ways();
}
END_TEST

/* Slots of one size lie close together, so a stream that outgrew its room would spoil its neighbour. */
START_TEST(longest_streams_fit_their_slots)
{
    static const uint32_t shapes[][2] = {{64, 64}, {1024, 4}, {4, 1024}, {4, 4}, {1, 1}};
    test_random random = {(uint64_t)_i};
    const dwt_block_samples samples = {.width = shapes[_i / 2][0],
                                       .height = shapes[_i / 2][1],
                                       .type = DWT_COEFFICIENT_I32,
                                       .planes = _i % 2 ? DWT_MAX_WRITTEN_PLANES : NARROW_PLANES};
    start_batch();
    for (unsigned kind = 0; kind < 6; kind++) {
        test_block *block = add_block(&random, &samples);
        const int32_t greatest = (1 << samples.planes) - 1;
        for (uint32_t y = 0; y < samples.height; y++)
            for (uint32_t x = 0; x < samples.width; x++) {
                const int32_t choices[] = {-greatest, random_between(&random, -greatest, greatest),
                                           y % 2 ? 0 : -greatest};
                ((int32_t *)block->samples.coefficients)[y * block->samples.pitch + x] = choices[kind % 3];
            }
        encode_on_cpu(block);
    }
    check_both_ways();
}
END_TEST

/* One large block among small ones gets slots of several sizes. */
START_TEST(small_blocks_beside_a_large_one)
{
    test_random random = {7};
    start_batch();
    for (unsigned i = 0; i < BATCH_BLOCKS; i++) {
        dwt_block_samples samples = {.width = i == 9 ? 64 : 1 + i % 9, .height = i == 9 ? 64 : 1 + i % 7};
        test_choose_coding(&random, &samples);
        samples.planes = DWT_MIN(samples.planes, DWT_MAX_WRITTEN_PLANES);
        test_block *block = add_block(&random, &samples);
        test_fill_block(&random, (test_content)(i % TEST_CONTENT_KINDS), &block->samples);
        encode_on_cpu(block);
    }
    check_both_ways();
}
END_TEST

/* Samples beyond their stated depth make such coefficients. Their bytes are of no use, but the others' must be. */
START_TEST(coefficients_beyond_their_planes_harm_no_other_block)
{
    test_random random = {11};
    start_batch();
    for (unsigned i = 0; i < 24; i++) {
        const dwt_block_samples samples = {.width = 64,
                                           .height = 64,
                                           .type = (dwt_coefficient_type)(i % 3),
                                           .step = i % 3 == DWT_COEFFICIENT_F32 ? 1 : 0,
                                           .planes = _i ? NARROW_PLANES + 1 : 3};
        test_block *block = add_block(&random, &samples);
        block->beyond_planes = i % 2 == 0;
        if (block->beyond_planes) {
            uint8_t *bytes = block->samples.coefficients;
            for (size_t at = 0; at < block->samples.pitch * samples.height * dwt_coefficient_size(samples.type); at++)
                bytes[at] = (uint8_t)random_bits(&random);
        } else {
            test_fill_block(&random, TEST_CONTENT_NOISE, &block->samples);
            encode_on_cpu(block);
        }
    }
    check_encoding();
}
END_TEST

static test_block *add_block_with_passes(test_random *random)
{
    test_block *block = add_random_block(random, false, DWT_MAX_PLANES);
    block->code = test_encode_passes(random, &block->samples, block->bytes);
    if (random_bits(random) % 4 == 0)
        block->samples.roi_shift = (uint8_t)random_between(random, 0, block->samples.planes - 1);
    return block;
}

START_TEST(refinement_and_regions_of_interest)
{
    test_random random = {21};
    start_batch();
    for (unsigned i = 0; i < BATCH_BLOCKS; i++)
        add_block_with_passes(&random);
    ck_assert_uint_eq(check_decoding(), 0);
}
END_TEST

START_TEST(damaged_bytes)
{
    test_random random = {(uint64_t)(30 + _i)};
    start_batch();
    for (unsigned i = 0; i < BATCH_BLOCKS; i++) {
        test_block *block = _i % 2 ? add_random_block(&random, true, NARROW_PLANES) : add_block_with_passes(&random);
        if (_i % 2)
            encode_on_cpu(block);
        if (block->code.passes)
            test_damage_block(&random, &block->code, block->bytes);
    }
    const unsigned damaged = check_decoding();
    ck_assert_uint_gt(damaged, BATCH_BLOCKS / 10);
    ck_assert_uint_lt(damaged, BATCH_BLOCKS * 7 / 10);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, vectors_encode_to_their_bytes);
    tcase_add_test(tests, vectors_decode_to_their_samples);
    tcase_add_loop_test(tests, any_shape_and_coding, 0, 4);
    tcase_add_loop_test(tests, longest_streams_fit_their_slots, 0, 10);
    tcase_add_test(tests, small_blocks_beside_a_large_one);
    tcase_add_loop_test(tests, coefficients_beyond_their_planes_harm_no_other_block, 0, 2);
    tcase_add_test(tests, refinement_and_regions_of_interest);
    tcase_add_loop_test(tests, damaged_bytes, 0, 4);
}
