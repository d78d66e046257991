/* The classic decoder's kernels, with blocks of every kind mixed in one launch. */
#include <string.h>

#include "tests/unit/kernels/classic/cuda_record.h"

enum {
    MOST_CASES = 512,
    MOST_SEGMENTS = MOST_CASES * UINT8_MAX,
    CROWD = 1000,
};

typedef struct case_list {
    block_case cases[MOST_CASES];
    uint8_t damaged[MOST_CASES];
    uint32_t count;
} case_list;

/* Every other block starts one coefficient past an aligned address, as those at a band's edge may. */
static dwt_cuda_block upload_case(dwt_cuda_workspace *workspace, const block_case *test, uint32_t index)
{
    const dwt_block_samples *samples = &test->samples;
    const size_t offset = index % 2 * dwt_coefficient_size(samples->type);
    dwt_cuda_block record =
        record_of(samples, (uint8_t *)filled_on_device(workspace, CASE_BACKGROUND, offset + case_size(test)) + offset);
    record.bytes = copy_to_device(workspace, test->code.bytes, test->code.length);
    record.length = test->code.length;
    record.passes = test->code.passes;
    record.missing_planes = test->code.missing_planes;
    record.roi_shift = samples->roi_shift;
    return record;
}

static void check_coefficients(dwt_cuda_workspace *workspace, const dwt_cuda_block *record, const block_case *test)
{
    void *decoded = dwt_cuda_take_host(workspace, case_size(test), 1);
    ck_assert_ptr_nonnull(decoded);
    copy_from_device(workspace, decoded, record->coefficients, case_size(test));
    ck_assert_msg(memcmp(decoded, test->samples.coefficients, case_size(test)) == 0, "%u x %u, style %u, %u passes",
                  record->width, record->height, record->style, record->passes);
}

/* Frees the cases. The more workspaces seem to share the GPU, the more blocks share a warp. */
static void check_cases(case_list *list, unsigned workspaces)
{
    static dwt_cuda_block records[MOST_CASES];
    static uint32_t lengths[MOST_SEGMENTS];
    dwt_cuda_workspace *workspace = fresh_workspace();
    uint32_t segments = 0;
    for (uint32_t index = 0; index < list->count; index++) {
        const block_case *test = &list->cases[index];
        records[index] = upload_case(workspace, test, index);
        records[index].first_segment = segments;
        memcpy(lengths + segments, test->code.segment_lengths, test->segment_count * sizeof *lengths);
        segments += test->segment_count;
    }
    const dwt_cuda_block_list blocks = {records, copy_to_device(workspace, records, sizeof records), list->count};
    const uint32_t *device_lengths = copy_to_device(workspace, lengths, segments * sizeof *lengths);
    uint8_t *device_damaged = filled_on_device(workspace, 0, MOST_CASES), damaged[MOST_CASES];
    workspace->options.workspaces_at_once = &workspaces;
    const dwt_status status = dwt_cuda_classic_decode(workspace, &blocks, device_lengths, device_damaged);
    workspace->options.workspaces_at_once = NULL;
    ck_assert_queued(workspace, status);

    copy_from_device(workspace, damaged, device_damaged, sizeof damaged);
    ck_assert_mem_eq(damaged, list->damaged, sizeof damaged);
    for (uint32_t index = 0; index < list->count; index++) {
        check_coefficients(workspace, &records[index], &list->cases[index]);
        free_case(&list->cases[index]);
    }
}

static uint32_t affordable(uint32_t count)
{
    return is_small_run() ? DWT_MIN(count, (uint32_t)CASE_STYLES) : count;
}

static const uint32_t case_counts[] = {0, 1, 7, MOST_CASES, MOST_CASES};

START_TEST(every_style_shape_and_depth_decodes)
{
    test_random random = {(uint64_t)_i};
    case_list list = {.count = affordable(case_counts[_i])};
    for (uint32_t index = 0; index < list.count; index++)
        list.cases[index] = random_case(&random, index % CASE_STYLES, index % 3 ? 4 + (int)index % 7 : 12);
    check_cases(&list, _i % 2 ? 1 : CROWD);
}
END_TEST

START_TEST(damaged_blocks_decode_as_on_the_cpu)
{
    test_random random = {100 + (uint64_t)_i};
    case_list list = {.count = affordable(MOST_CASES)};
    uint32_t invalid = 0;
    for (uint32_t index = 0; index < list.count; index++) {
        list.cases[index] = random_case(&random, index % CASE_STYLES, 4 + (int)index % 7);
        damage_case(&random, &list.cases[index]);
        list.damaged[index] = !adopt_result(&list.cases[index]);
        invalid += list.damaged[index];
    }
    ck_assert(invalid > 0 && invalid < list.count / 2);
    check_cases(&list, _i % 2 ? 1 : CROWD);
}
END_TEST

/* The CPU has no such coefficients, but its floats for a step of 2 are the same numbers. */
static block_case half_step_case(const reference_block *block, unsigned passes)
{
    block_case floats = make_case(block, passes, DWT_COEFFICIENT_F32, 0);
    block_case test = make_case(block, passes, DWT_COEFFICIENT_I16, 0);
    floats.samples.step = test.samples.step = 2;
    ck_assert(adopt_result(&floats));
    for (size_t y = 0; y < test.samples.height; y++)
        for (size_t at = y * test.samples.pitch; at < y * test.samples.pitch + test.samples.width; at++)
            ((int16_t *)test.samples.coefficients)[at] = (int16_t)((float *)floats.samples.coefficients)[at];
    free_case(&floats);
    return test;
}

START_TEST(narrow_coefficients_with_a_step_count_half_steps)
{
    test_random random = {200};
    case_list list = {.count = affordable(MOST_CASES)};
    for (uint32_t index = 0; index < list.count; index++) {
        const int32_t planes = random_between(&random, 1, DWT_CUDA_MOST_QUANTISED_PLANES);
        reference_block block;
        random_block(&random, &block, 0, (unsigned)planes, 4 + (int)index % 7);
        list.cases[index] = half_step_case(&block, (unsigned)random_between(&random, 1, 3 * planes));
    }
    check_cases(&list, CROWD);
}
END_TEST

/* Whether a wrong segmentation symbol is damage depends on the very bit at which the bytes end. */
START_TEST(every_cut_gets_the_verdict_of_the_cpu)
{
    case_list list = {.count = affordable(MOST_CASES)};
    for (uint32_t index = 0; index < list.count; index++) {
        test_random random = {index / 16};
        block_case *test = &list.cases[index];
        *test = random_case(&random, DWT_STYLE_SEGSYM, 5);
        if (test->code.length)
            *(uint8_t *)test->code.bytes ^= 0x10;
        test->code.length = DWT_MIN(test->code.length, index % 16);
        list.damaged[index] = !adopt_result(test);
    }
    check_cases(&list, _i % 2 ? 1 : CROWD);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_style_shape_and_depth_decodes, 0, DWT_COUNT(case_counts));
    tcase_add_loop_test(tests, damaged_blocks_decode_as_on_the_cpu, 0, 2);
    tcase_add_test(tests, narrow_coefficients_with_a_step_count_half_steps);
    tcase_add_loop_test(tests, every_cut_gets_the_verdict_of_the_cpu, 0, 2);
}
