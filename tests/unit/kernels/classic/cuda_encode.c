/*
 * The classic encoder's kernels: the reference's bytes and the CPU's passes, with blocks of every kind in one launch.
 */
#include <stdlib.h>
#include <string.h>

#include "tests/unit/kernels/classic/cuda_record.h"
#include "tests/unit/kernels/classic/inputs.h"

enum {
    MOST_INPUTS = 192
};

typedef enum wanted {
    WANTS_BYTES,
    WANTS_LENGTHS,
    WANTS_GAINS,
} wanted;

static encoder_input inputs[MOST_INPUTS];

/* Every other block starts one coefficient past an aligned address, as those at a band's edge may. */
static dwt_cuda_block upload_input(dwt_cuda_workspace *workspace, const encoder_input *input, uint32_t index)
{
    const dwt_block_samples *samples = &input->samples;
    const size_t offset = index % 2 * dwt_coefficient_size(samples->type);
    uint8_t *moved = dwt_cuda_take_host(workspace, offset + input->size, 1);
    ck_assert_ptr_nonnull(moved);
    memset(moved, CASE_BACKGROUND, offset);
    memcpy(moved + offset, samples->coefficients, input->size);
    return record_of(samples, (uint8_t *)copy_to_device(workspace, moved, offset + input->size) + offset);
}

static void check_bytes(dwt_cuda_workspace *workspace, const reference_block *block, const dwt_cuda_coded *coded)
{
    static reference_code expected;
    static uint8_t bytes[REFERENCE_MAX_BYTES];
    reference_encode(block, &expected);
    const bool fits = coded->length == expected.length && coded->head_length == expected.length;
    if (fits && coded->length)
        copy_from_device(workspace, bytes, coded->head, coded->length);
    ck_assert_msg(fits && coded->passes == expected.passes && coded->missing_planes == expected.missing_planes &&
                      !memcmp(bytes, expected.bytes, expected.length),
                  "%d x %d, style %u, %u passes", block->width, block->height, block->style, expected.passes);
}

/* Returns the next block's. */
static const dwt_pass *check_passes(const encoder_input *input, const dwt_pass *passes, bool has_gains)
{
    const dwt_classic_output expected = encode_on_cpu(input, dwt_best_isa(), has_gains);
    for (unsigned pass = 0; pass < expected.passes; pass++)
        ck_assert_msg(passes[pass].length == expected.lengths[pass] && passes[pass].gain == expected.gains[pass],
                      "pass %u of %u, style %u", pass, expected.passes, input->block.style);
    free(expected.room);
    return passes + expected.passes;
}

/* Frees the inputs. */
static void check_inputs(uint32_t count, wanted what)
{
    static dwt_cuda_block records[MOST_INPUTS];
    static dwt_cuda_coded coded[MOST_INPUTS];
    dwt_cuda_workspace *workspace = fresh_workspace();
    for (uint32_t index = 0; index < count; index++)
        records[index] = upload_input(workspace, &inputs[index], index);
    const dwt_cuda_block_list blocks = {records, copy_to_device(workspace, records, sizeof records), count};
    dwt_cuda_coded *on_device = filled_on_device(workspace, CASE_BACKGROUND, sizeof coded);
    dwt_cuda_pass_records reported = {.wants_gains = what == WANTS_GAINS};
    ck_assert_queued(workspace, dwt_cuda_classic_encode(workspace, &blocks, on_device, what ? &reported : NULL));

    copy_from_device(workspace, coded, on_device, sizeof coded);
    const dwt_pass *passes = reported.passes;
    for (uint32_t index = 0; index < count; index++) {
        check_bytes(workspace, &inputs[index].block, &coded[index]);
        if (what != WANTS_BYTES)
            passes = check_passes(&inputs[index], passes, what == WANTS_GAINS);
        free(inputs[index].samples.coefficients);
    }
}

/* The largest block of a launch sets the number of threads for all. */
static const struct {
    uint32_t count;
    int most_area_log2;
    wanted what;
} launches[] = {
    {0, 4, WANTS_GAINS},           {1, 12, WANTS_LENGTHS}, {33, 12, WANTS_GAINS}, {CASE_STYLES, 11, WANTS_BYTES},
    {MOST_INPUTS, 8, WANTS_GAINS},
};

START_TEST(every_style_shape_and_depth_gives_the_reference_bytes)
{
    test_random random = {(uint64_t)_i};
    const int most = launches[_i].most_area_log2;
    for (uint32_t index = 0; index < launches[_i].count; index++)
        random_input(&random, &inputs[index], index * 7 % CASE_STYLES,
                     index % 3 ? random_between(&random, 4, most) : most);
    check_inputs(launches[_i].count, launches[_i].what);
}
END_TEST

START_TEST(hard_blocks_give_the_reference_bytes)
{
    test_random random = {(uint64_t)_i};
    for (unsigned kind = 0; kind < HARD_KINDS; kind++)
        hard_input(&random, &inputs[kind], kind, _i ? CASE_STYLES - 1 : 0);
    check_inputs(HARD_KINDS, WANTS_GAINS);
}
END_TEST

START_TEST(a_launch_of_zeros_has_no_passes)
{
    test_random random = {0};
    hard_input(&random, &inputs[0], HARD_ZEROS, 0);
    check_inputs(1, WANTS_GAINS);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_style_shape_and_depth_gives_the_reference_bytes, 0, DWT_COUNT(launches));
    tcase_add_loop_test(tests, hard_blocks_give_the_reference_bytes, 0, 2);
    tcase_add_test(tests, a_launch_of_zeros_has_no_passes);
}
