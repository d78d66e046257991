/* The back end against a whole-plane reference: the same bits at every thread count and instruction set. */
#include <stdlib.h>
#include <string.h>

#include "lib/cpu/cpu.h"
#include "lib/cpu/workspace.h"
#include "tests/support/runner.h"
#include "tests/unit/cpu/picture.h"

static dwt_arena arena;
static dwt_pool *pool;
static dwt_workspace *workspace;
static dwt_diag diag;

static dwt_cpu_workspace *insides(void)
{
    return (dwt_cpu_workspace *)workspace;
}

static void open_workspace(unsigned threads, uint64_t max_memory)
{
    pool = dwt_pool_create(threads);
    const dwt_workspace_options options = {.pool = pool, .max_memory = max_memory};
    dwt_diag_clear(&diag);
    ck_assert_int_eq(dwt_cpu_backend.open(&options, &workspace, &diag), DWT_OK);
}

/* Round by round, every pair of a thread count and an instruction set for the lines. */
static void open_variant(int round)
{
    static const unsigned threads[] = {1, 2, 3, 7, 16};
    open_workspace(threads[round % DWT_COUNT(threads)], 0);
    insides()->isa = (dwt_isa)(round % (dwt_best_isa() + 1));
}

static void close_workspace(void)
{
    dwt_cpu_backend.close(workspace);
    dwt_pool_destroy(pool);
    dwt_arena_release(&arena);
}

/* Each block in two runs, after a literal that numbers it. */
static void assemble(dwt_job *job)
{
    dwt_assembly *assembly = &job->assembly;
    *assembly = (dwt_assembly){.literals = dwt_arena_take(&arena, 256, 1), .literal_size = 256};
    assembly->runs = dwt_arena_take(&arena, job->plan.block_count, 3 * sizeof(dwt_run));
    for (uint32_t i = 0; i < job->plan.block_count; i++) {
        const uint32_t length = job->blocks[i].length;
        assembly->literals[i % 256] = (uint8_t)i;
        assembly->runs[assembly->run_count++] = (dwt_run){DWT_RUN_LITERAL, i % 256, 1};
        assembly->runs[assembly->run_count++] = (dwt_run){i, 0, length / 2};
        assembly->runs[assembly->run_count++] = (dwt_run){i, length / 2, length - length / 2};
        assembly->size += 1 + length;
    }
    job->destination = dwt_arena_take(&arena, assembly->size, 1);
}

static void check_encoded(const picture *source)
{
    const dwt_job *job = &source->whole;
    const uint8_t *bytes = job->destination;
    ck_assert(!job->out_of_range);
    for (uint32_t i = 0; i < job->plan.block_count; i++) {
        const dwt_block found = job->blocks[i], expected = source->blocks[i];
        if (found.length != expected.length || found.passes != expected.passes || found.is_ht != expected.is_ht ||
            found.missing_planes != expected.missing_planes || *bytes++ != (uint8_t)i ||
            memcmp(bytes, source->coded + expected.offset, expected.length) != 0)
            ck_abort_msg("block %u of %u differs", i, job->plan.block_count);
        bytes += expected.length;
    }
}

static void gather_and_check(picture *const *pictures, dwt_job *const *jobs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assemble(jobs[i]);
    ck_assert_int_eq(dwt_cpu_backend.gather(workspace, jobs, count, &diag), DWT_OK);
    for (size_t i = 0; i < count; i++)
        check_encoded(pictures[i]);
}

static void scale_steps(dwt_job *job, float factor)
{
    memset(job->blocks, 0, job->plan.block_count * sizeof *job->blocks);
    for (uint32_t c = 0; c < job->plan.component_count; c++)
        for (uint32_t i = 0; i < job->plan.components[c].band_count; i++)
            job->plan.components[c].bands[i].step *= factor;
}

static void check_call(picture *const *pictures, size_t count, test_random *random)
{
    dwt_job **jobs = dwt_arena_take(&arena, 2 * count, sizeof(dwt_job *));
    for (size_t i = 0; i < count; i++)
        jobs[i] = &pictures[i]->whole;
    ck_assert_int_eq(dwt_cpu_backend.encode(workspace, jobs, count, &diag), DWT_OK);
    gather_and_check(pictures, jobs, count);

    for (size_t i = 0; i < count; i++) {
        jobs[i]->keeps_coefficients = true;
        scale_steps(jobs[i], 16);
    }
    ck_assert_int_eq(dwt_cpu_backend.encode(workspace, jobs, count, &diag), DWT_OK);
    for (size_t i = 0; i < count; i++)
        scale_steps(jobs[i], 1.0f / 16);
    ck_assert_int_eq(dwt_cpu_backend.requantise(workspace, jobs, count, &diag), DWT_OK);
    gather_and_check(pictures, jobs, count);

    for (size_t i = 0; i < 2 * count; i++)
        jobs[i] = picture_decoding(pictures[i / 2], random, i % 2);
    ck_assert_int_eq(dwt_cpu_backend.decode(workspace, jobs, 2 * count, &diag), DWT_OK);
    for (size_t i = 0; i < 2 * count; i++)
        picture_check_decoded(pictures[i / 2], jobs[i]);
}

static uint32_t small_side(test_random *random)
{
    return random_between(random, 1, 1 << random_between(random, 0, 8));
}

START_TEST(many_small_jobs_match_the_reference)
{
    test_random random = {100 + _i};
    picture *pictures[40];
    open_variant(_i);
    for (size_t i = 0; i < DWT_COUNT(pictures); i++) {
        const uint32_t width = small_side(&random);
        pictures[i] = picture_new(&arena, &random, width, small_side(&random));
    }
    check_call(pictures, DWT_COUNT(pictures), &random);
}
END_TEST

/* Tall ones wrap the rings at several depths, and wide ones have several patches a strip. */
START_TEST(one_large_job_matches_the_reference)
{
    static const dwt_extent sizes[] = {{90, 3100}, {2300, 135}, {330, 1200}};
    test_random random = {200 + _i};
    open_variant(_i);
    const dwt_extent size = sizes[_i % DWT_COUNT(sizes)];
    picture *source = picture_new(&arena, &random, size.width + _i, size.height + _i / 2);
    check_call(&source, 1, &random);
}
END_TEST

START_TEST(damaged_blocks_are_marked_and_count_as_zeros)
{
    test_random random = {300 + _i};
    open_variant(_i);
    picture *source = picture_new(&arena, &random, 200, 150);
    dwt_job *job = picture_decoding(source, &random, true);
    for (uint32_t i = 0; i < job->plan.block_count; i += 3) {
        job->blocks[i].length = 1; /* too short for a cleanup pass */
        source->blocks[i].passes = 0;
    }
    ck_assert_int_eq(dwt_cpu_backend.decode(workspace, &job, 1, &diag), DWT_OK);
    picture_check_decoded(source, job);
    for (uint32_t i = 0; i < job->plan.block_count; i++)
        ck_assert_int_eq(job->blocks[i].damaged, i % 3 == 0 && job->blocks[i].passes);
}
END_TEST

/* A block without passes may find its place in a ring blank already, or holding another block. */
START_TEST(blank_blocks_are_zeros_wherever_the_rings_wrap)
{
    test_random random = {600 + _i};
    open_variant(_i);
    picture *source = picture_new(&arena, &random, 140, 1500);
    for (uint32_t i = 0; i < source->whole.plan.block_count; i++)
        if (random_between(&random, 0, 2))
            source->blocks[i] = (dwt_block){0};
    for (int is_whole = 0; is_whole < 2; is_whole++) {
        dwt_job *job = picture_decoding(source, &random, is_whole);
        ck_assert_int_eq(dwt_cpu_backend.decode(workspace, &job, 1, &diag), DWT_OK);
        picture_check_decoded(source, job);
    }
}
END_TEST

START_TEST(a_sample_past_its_depth_is_noticed)
{
    test_random random = {400 + _i};
    open_variant(_i);
    dwt_job *job;
    do
        job = &picture_new(&arena, &random, 150, 140)->whole;
    while (job->plan.components->sampling.bits == 8 * dwt_sample_bytes(job->pixels->type));
    const dwt_rect window = dwt_component_window(job->plan.components);
    uint8_t *last = dwt_view_at(job->pixels, dwt_rect_width(window) - 1, dwt_rect_height(window) - 1);
    dwt_store_sample(last, job->pixels->type, 1 << job->plan.components->sampling.bits);
    ck_assert_int_eq(dwt_cpu_backend.encode(workspace, &job, 1, &diag), DWT_OK);
    ck_assert(job->out_of_range);
}
END_TEST

START_TEST(a_second_frame_allocates_nothing)
{
    test_random random = {500};
    open_workspace(1, 0);
    picture *source = picture_new(&arena, &random, 300, 300);
    dwt_job *job = &source->whole;
    ck_assert_int_eq(dwt_cpu_backend.encode(workspace, &job, 1, &diag), DWT_OK);
    const uint64_t held = insides()->held;
    ck_assert_int_eq(dwt_cpu_backend.encode(workspace, &job, 1, &diag), DWT_OK);
    ck_assert_uint_eq(insides()->held, held);
}
END_TEST

static dwt_transform_task stack_task(dwt_wavelet wavelet, dwt_extent size, uint32_t planes, uint32_t levels)
{
    dwt_transform_task task = {.shape = DWT_TRANSFORM_DEFAULTS};
    task.shape.wavelet = wavelet;
    task.shape.levels = levels;
    task.shape.width = size.width;
    task.shape.height = size.height;
    task.shape.planes = planes;
    task.shape.source = task.shape.target =
        (dwt_strides){4 * (size.width + 3), 4 * (size.width + 3) * (size.height + 1)};
    task.source = dwt_arena_take_zeroed(&arena, planes, task.shape.source.plane);
    task.target = dwt_arena_take_zeroed(&arena, planes, task.shape.target.plane);
    return task;
}

START_TEST(memory_follows_the_width_and_keeps_to_the_limit)
{
    const uint64_t limit = 1 << 20;
    open_workspace(16, limit);
    const dwt_transform_task tall = stack_task(DWT_WAVELET_53, (dwt_extent){300, 8000}, 1, 5);
    const dwt_transform_task wide = stack_task(DWT_WAVELET_53, (dwt_extent){8000, 300}, 1, 5);
    ck_assert_int_eq(dwt_cpu_backend.transform(workspace, &wide, &diag), DWT_ERROR_LIMIT);
    ck_assert_ptr_nonnull(strstr(diag.message, "max_memory"));
    ck_assert_int_eq(dwt_cpu_backend.transform(workspace, &tall, &diag), DWT_OK);
    ck_assert_uint_le(insides()->held, limit);
}
END_TEST

static void place(reference_plane band, uint8_t *plane, size_t pitch, uint32_t x, uint32_t y)
{
    for (uint32_t row = 0; row < dwt_rect_height(band.area); row++)
        memcpy(plane + (y + row) * pitch + 4 * x, reference_at(band, 0, row), 4 * dwt_rect_width(band.area));
}

/* Writes a random plane, its Mallat layout, and what the inverse makes of that. */
static void transform_by_reference(const dwt_transform *shape, uint8_t *const planes[3], test_random *random)
{
    reference_plane bands[DWT_MAX_LEVELS + 1][4] = {
        {reference_new(&arena, (dwt_rect){0, 0, shape->width, shape->height})}};
    for (size_t i = 0; i < dwt_rect_area(bands[0]->area); i++) {
        bands[0]->values[i].integer = (int32_t)random_bits(random);
        if (shape->wavelet == DWT_WAVELET_97)
            bands[0]->values[i].real = (float)random_between(random, -4096, 4095);
    }
    place(bands[0][0], planes[0], shape->source.row, 0, 0);
    for (uint32_t level = 1; level <= shape->levels; level++) {
        reference_forward(&arena, shape->wavelet, bands[level - 1][0], bands[level]);
        const dwt_rect low = bands[level]->area;
        for (unsigned i = 1; i < 4; i++)
            place(bands[level][i], planes[1], shape->source.row, i & 1 ? low.x1 : 0, i & 2 ? low.y1 : 0);
    }
    place(bands[shape->levels][0], planes[1], shape->source.row, 0, 0);
    for (uint32_t level = shape->levels; level > 0; level--)
        bands[level - 1][0] = reference_inverse(&arena, shape->wavelet, bands[level - 1]->area, bands[level]);
    place(bands[0][0], planes[2], shape->source.row, 0, 0);
}

START_TEST(transforms_match_the_reference)
{
    static const dwt_extent sizes[] = {{1, 1}, {1, 700}, {700, 1}, {2, 3}, {129, 255}, {256, 128}, {1701, 530}};
    static const uint32_t levels[] = {5, 0, 1, DWT_MAX_LEVELS};
    test_random random = {600 + _i};
    open_variant(_i);
    const dwt_wavelet wavelet = _i / DWT_COUNT(sizes) % 2;
    dwt_transform_task task = stack_task(wavelet, sizes[_i % DWT_COUNT(sizes)], 1 + _i % 3 / 2, levels[_i % 4]);
    const size_t plane = task.shape.source.plane, bytes = task.shape.planes * plane;
    uint8_t *expected = dwt_arena_take_zeroed(&arena, 2, bytes);
    for (size_t at = 0; at < bytes; at += plane)
        transform_by_reference(
            &task.shape, (uint8_t *[]){(uint8_t *)task.source + at, expected + at, expected + bytes + at}, &random);
    /* One way is in place and the other not, by turns. */
    for (unsigned inverse = 0; inverse < 2; inverse++) {
        uint8_t *source = inverse ? task.target : (uint8_t *)task.source;
        task.inverse = inverse;
        task.source = source;
        task.target = (_i / 4 + inverse) % 2 ? source : dwt_arena_take_zeroed(&arena, 1, bytes);
        ck_assert_int_eq(dwt_cpu_backend.transform(workspace, &task, &diag), DWT_OK);
        ck_assert(memcmp(task.target, expected + inverse * bytes, bytes) == 0);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, close_workspace);
    tcase_add_loop_test(tests, many_small_jobs_match_the_reference, 0, 12);
    tcase_add_loop_test(tests, one_large_job_matches_the_reference, 0, 15);
    tcase_add_loop_test(tests, damaged_blocks_are_marked_and_count_as_zeros, 0, 4);
    tcase_add_loop_test(tests, blank_blocks_are_zeros_wherever_the_rings_wrap, 0, 10);
    tcase_add_loop_test(tests, a_sample_past_its_depth_is_noticed, 0, 4);
    tcase_add_test(tests, a_second_frame_allocates_nothing);
    tcase_add_test(tests, memory_follows_the_width_and_keeps_to_the_limit);
    tcase_add_loop_test(tests, transforms_match_the_reference, 0, 28);
}
