/* The bare transform against the reference, bit for bit, and its use of streams. */
#include <stdlib.h>
#include <string.h>

#include "tests/support/random.h"
#include "tests/unit/cuda/wavelet/reference.h"
#include "tests/unit/cuda/wavelet/suites.h"

/* An array with gaps. `expected` is what all of it should hold, and `actual` is in the memory under test. */
typedef struct test_array {
    dwt_strides strides;
    size_t offset, size;
    uint8_t *expected, *actual;
} test_array;

static test_array create_array(const dwt_transform *shape, bool gaps, test_random *random)
{
    test_array made = {.offset = gaps ? 4 * random_between(random, 0, 4) : 0};
    made.strides.row = 4 * ((size_t)shape->width + (gaps ? random_between(random, 0, 5) : 0));
    made.strides.plane = made.strides.row * shape->height + (gaps ? 4 * random_between(random, 0, 2) : 0);
    made.size = made.offset + (shape->planes - 1) * made.strides.plane + (shape->height - 1) * made.strides.row +
                4 * (size_t)shape->width;
    reference_value *values = malloc(made.size);
    ck_assert_ptr_nonnull(values);
    for (size_t i = 0; i < made.size / 4; i++) {
        values[i].integer = (int32_t)random_bits(random);
        if (shape->wavelet == DWT_WAVELET_97)
            values[i].real = (float)values[i].integer / 65536;
    }
    made.expected = (uint8_t *)values;
    ck_assert_cuda((shape->memory == DWT_MEMORY_HOST ? cudaMallocHost : cudaMalloc)((void **)&made.actual, made.size));
    ck_assert_cuda(cudaMemcpy(made.actual, values, made.size, cudaMemcpyDefault));
    ck_assert_cuda(cudaDeviceSynchronize());
    return made;
}

static void check_and_destroy(const dwt_transform *shape, test_array *array)
{
    uint8_t *copy = malloc(array->size);
    ck_assert_ptr_nonnull(copy);
    ck_assert_cuda(cudaMemcpy(copy, array->actual, array->size, cudaMemcpyDefault));
    ck_assert_msg(!memcmp(copy, array->expected, array->size), "%u planes of %ux%u differ with %u levels of wavelet %d",
                  shape->planes, shape->width, shape->height, shape->levels, shape->wavelet);
    ck_assert_cuda((shape->memory == DWT_MEMORY_HOST ? cudaFreeHost : cudaFree)(array->actual));
    free(array->expected);
    free(copy);
}

static reference_value *in_mallat_layout(const reference_plane *plane, unsigned levels, uint32_t x, uint32_t y)
{
    for (unsigned level = 1; level <= levels; level++) {
        const dwt_rect low = dwt_rect_reduce(plane->area, level);
        const bool right = x >= low.x1, below = y >= low.y1;
        if (right || below)
            return reference_at(plane, level, right + 2 * below, x - right * low.x1, y - below * low.y1);
    }
    return reference_at(plane, levels, DWT_BAND_LL, x, y);
}

static void exchange(const reference_plane *plane, unsigned levels, const test_array *array, uint32_t index,
                     bool into_array)
{
    for (uint32_t y = 0; y < plane->area.y1; y++) {
        reference_value *row = (reference_value *)(array->expected + array->offset + index * array->strides.plane +
                                                   y * array->strides.row);
        for (uint32_t x = 0; x < plane->area.x1; x++) {
            reference_value *value = in_mallat_layout(plane, levels, x, y);
            *(into_array ? &row[x] : value) = into_array ? *value : row[x];
        }
    }
}

static void queue_and_expect(dwt_cuda_workspace *workspace, dwt_transform shape, bool inverse, const test_array *source,
                             const test_array *target, cudaStream_t stream)
{
    const reference_plane plane = reference_create((dwt_rect){0, 0, shape.width, shape.height}, shape.wavelet);
    for (uint32_t index = 0; index < shape.planes; index++) {
        exchange(&plane, inverse ? shape.levels : 0, source, index, false);
        inverse ? reference_inverse(&plane, shape.levels, 0) : reference_forward(&plane, shape.levels);
        exchange(&plane, inverse ? 0 : shape.levels, target, index, true);
    }
    free(plane.values);
    shape.source = source->strides;
    shape.target = target->strides;
    const dwt_transform_task task = {shape, inverse, source->actual + source->offset, target->actual + target->offset,
                                     stream};
    ck_assert_queued(workspace, dwt_cuda_transform(workspace, &task));
}

static void check_transform(dwt_transform shape, bool inverse, bool gaps, bool in_place, test_random *random)
{
    test_array source = create_array(&shape, gaps, random);
    test_array target = in_place ? source : create_array(&shape, gaps, random);
    queue_and_expect(fresh_workspace(), shape, inverse, &source, &target, NULL);
    check_and_destroy(&shape, &source);
    if (!in_place)
        check_and_destroy(&shape, &target);
}

static dwt_transform shape_of(int wavelet, uint32_t levels, uint32_t width, uint32_t height, uint32_t planes)
{
    return (dwt_transform){.wavelet = wavelet % 2 ? DWT_WAVELET_97 : DWT_WAVELET_53,
                           .levels = levels,
                           .width = width,
                           .height = height,
                           .planes = planes,
                           .memory = DWT_MEMORY_DEVICE};
}

START_TEST(every_small_size)
{
    test_random random = {_i};
    for (uint32_t size = 0; size < 10 * 10; size++)
        check_transform(shape_of(_i, 1 + size % 3, 1 + size % 10, 1 + size / 10, 1), _i / 2, false, false, &random);
}
END_TEST

START_TEST(edges_near_the_end_of_a_swath)
{
    test_random random = {_i};
    for (uint32_t width = 254; width < 259; width++)
        check_transform(shape_of(_i, 2, width, 5, 1), _i / 2, false, false, &random);
    for (uint32_t beyond = 0; beyond < 20; beyond++) {
        check_transform(shape_of(_i, 1, 478 + beyond, 3, 1), _i / 2, false, false, &random);
        check_transform(shape_of(_i, 2, 446 + beyond, 3, 1), _i / 2, false, false, &random);
    }
}
END_TEST

START_TEST(any_shape_stride_and_memory)
{
    test_random random = {_i};
    const bool aligned = _i % 3 == 0, wide = random_bits(&random) % 2;
    const uint32_t step = aligned ? 16 : 1;
    const uint32_t width = step * random_between(&random, 1, (wide ? 800 : 48) * EFFORT / (int)step);
    const uint32_t height = random_between(&random, 1, (wide ? 40 : 500) * EFFORT);
    dwt_transform shape = shape_of(_i, _i % 11 ? random_between(&random, 0, 6) : DWT_MAX_LEVELS, width, height,
                                   random_between(&random, 1, 3));
    if (_i % 5 == 0)
        shape.memory = DWT_MEMORY_HOST;
    check_transform(shape, _i / 2 % 2, !aligned, _i % 7 < 2, &random);
}
END_TEST

/* The calls share the workspace's scratch memory. Only the last stream is waited for, which must see to the others. */
START_TEST(calls_on_other_streams_take_turns)
{
    test_random random = {5};
    const dwt_transform shape = shape_of(0, 5, 64 * EFFORT, 48 * EFFORT, 2);
    dwt_cuda_workspace *workspace = fresh_workspace();
    cudaStream_t streams[3];
    test_array arrays[3];
    for (int i = 0; i < 3; i++) {
        ck_assert_cuda(cudaStreamCreateWithFlags(&streams[i], cudaStreamNonBlocking));
        arrays[i] = create_array(&shape, false, &random);
    }
    for (int i = 0; i < 3; i++) {
        dwt_cuda_recycle(workspace);
        queue_and_expect(workspace, shape, i == 1, &arrays[i], &arrays[i], streams[i]);
    }
    ck_assert_cuda(cudaStreamSynchronize(_i ? streams[2] : workspace->queue.stream));
    for (int i = 0; i < 3; i++) {
        check_and_destroy(&shape, &arrays[i]);
        ck_assert_cuda(cudaStreamDestroy(streams[i]));
    }
}
END_TEST

#ifndef DWT_SIMT
enum {
    HUGE_SIDE = 46368,
    HUGE_PERIOD = 207, /* rows; it divides the side */
};

static bool has_room_for_huge_planes(void)
{
    size_t available, total;
    return cudaMemGetInfo(&available, &total) == cudaSuccess && available > (size_t)HUGE_SIDE * HUGE_SIDE * 4 * 5 / 2;
}

START_TEST(more_than_2_to_the_31_samples_come_back)
{
    test_random random = {_i};
    dwt_transform shape = shape_of(0, 5, HUGE_SIDE - _i, HUGE_PERIOD, 1);
    test_array period = create_array(&shape, false, &random);
    shape.height = HUGE_SIDE;
    shape.source = shape.target = (dwt_strides){period.strides.row, period.strides.row * HUGE_SIDE};
    const size_t size = shape.source.plane;
    ck_assert_uint_gt(size / 4, (size_t)1 << 31);
    uint8_t *samples, *bands;
    ck_assert_cuda(cudaMalloc((void **)&samples, size));
    ck_assert_cuda(cudaMalloc((void **)&bands, size));
    for (size_t at = 0; at < size; at += period.size)
        ck_assert_cuda(cudaMemcpy(samples + at, period.actual, period.size, cudaMemcpyDefault));

    dwt_cuda_workspace *workspace = fresh_workspace();
    ck_assert_queued(workspace,
                     dwt_cuda_transform(workspace, &(dwt_transform_task){shape, false, samples, bands, NULL}));
    ck_assert_cuda(cudaMemset(samples, 0, size));
    ck_assert_queued(workspace,
                     dwt_cuda_transform(workspace, &(dwt_transform_task){shape, true, bands, samples, NULL}));

    uint8_t *copy = dwt_cuda_take_pinned(workspace, period.size, 1);
    ck_assert_ptr_nonnull(copy);
    for (size_t at = 0; at < size; at += period.size) {
        copy_from_device(workspace, copy, samples + at, period.size);
        ck_assert_msg(!memcmp(copy, period.expected, period.size), "rows from %zu differ", at / period.strides.row);
    }
    ck_assert_cuda(cudaFree(samples));
    ck_assert_cuda(cudaFree(bands));
    check_and_destroy(&shape, &period);
}
END_TEST
#endif

void add_transform_tests(TCase *tests)
{
#ifndef DWT_SIMT
    if (!is_small_run() && has_room_for_huge_planes())
        tcase_add_loop_test(tests, more_than_2_to_the_31_samples_come_back, 0, 2);
#endif
    if (!is_small_run()) {
        tcase_add_loop_test(tests, every_small_size, 0, 4);
        tcase_add_loop_test(tests, edges_near_the_end_of_a_swath, 0, 4);
    }
    tcase_add_loop_test(tests, any_shape_stride_and_memory, 0, cases(60));
    tcase_add_loop_test(tests, calls_on_other_streams_take_turns, 0, 2);
}
