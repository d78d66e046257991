/* The back end through the API: pixel layouts, memory and devices. The CPU's file is the reference throughout. */
#include <string.h>

#include "dwt/dwt.h"
#include "tests/unit/cuda/parts.h"

#ifdef DWT_SIMT
#include "tests/simt/control.h"
#endif

enum {
    WIDTH = 45,
    HEIGHT = 38,
    PLANE = WIDTH * HEIGHT,
    ROOM = 16 * PLANE,
    GUARD = 0x6B,
};

/* In bytes. `start` is the first sample's place in the buffer. */
typedef struct layout {
    ptrdiff_t start, component, pixel, row;
} layout;

static const layout layouts[] = {
    {0, 1, 3, 3 * WIDTH},                    /* RGB */
    {2, -1, 3, 3 * WIDTH + 5},               /* BGR, padded */
    {1, 1, 4, 4 * WIDTH},                    /* XRGB */
    {0, PLANE, 1, WIDTH},                    /* planar */
    {0, WIDTH, 1, 3 * WIDTH},                /* a row of each in turn */
    {3 * (PLANE - WIDTH), 1, 3, -3 * WIDTH}, /* bottom up */
    {3 * (WIDTH - 1), 1, -3, 3 * WIDTH},     /* mirrored */
    {0, 1, 3 * HEIGHT, 3},                   /* transposed */
    {0, 3 * PLANE + 1, 3, 3 * WIDTH},        /* spaced as if interleaved */
};

static uint8_t reference[ROOM];
static size_t reference_size;

static dwt_context *open_context(dwt_backend backend, uint32_t device, bool time_stages)
{
    dwt_context_options options = DWT_CONTEXT_DEFAULTS;
    options.backend = backend;
    options.device = device;
    options.time_stages = time_stages;
    dwt_context *context;
    const dwt_status status = dwt_context_create(&options, &context);
    ck_assert_ok(context, status);
    return context;
}

/* Draws the one test picture, with guard bytes in every gap. */
static dwt_image draw(uint8_t *buffer, const layout *shape)
{
    test_random random = {3};
    memset(buffer, GUARD, ROOM);
    for (ptrdiff_t i = 0; i < 3 * PLANE; i++)
        buffer[shape->start + i / PLANE * shape->component + i % WIDTH * shape->pixel +
               i % PLANE / WIDTH * shape->row] = (uint8_t)random_bits(&random);
    dwt_image image = DWT_IMAGE_DEFAULTS;
    image.width = WIDTH;
    image.height = HEIGHT;
    image.components = 3;
    image.data = buffer + shape->start;
    image.component_stride = shape->component;
    image.pixel_stride = shape->pixel;
    image.row_stride = shape->row;
    return image;
}

static dwt_status encode_in_tiles(dwt_context *context, const dwt_image *image, uint8_t *file, size_t *size)
{
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.tile = (dwt_extent){32, 32};
    options.levels = 2;
    dwt_output output = DWT_OUTPUT_DEFAULTS;
    output.data = file;
    output.capacity = ROOM;
    const dwt_status status = dwt_encode(context, image, &options, &output);
    *size = output.size;
    return status;
}

static void make_reference(void)
{
    uint8_t pixels[ROOM];
    dwt_context *cpu = open_context(DWT_BACKEND_CPU, 0, false);
    const dwt_image image = draw(pixels, layouts);
    ck_assert_ok(cpu, encode_in_tiles(cpu, &image, reference, &reference_size));
    dwt_context_destroy(cpu);
}

/* Works in `buffers`, two of ROOM bytes. Returns a call's failure, but any wrong result fails the test. */
static dwt_status round_trip_in(dwt_context *context, const layout *shape, uint8_t *buffers)
{
    uint8_t expected[ROOM];
    uint8_t *file = buffers + ROOM;
    const dwt_image image = draw(buffers, shape);
    dwt_input input = DWT_INPUT_DEFAULTS;
    size_t size;
    DWT_TRY(encode_in_tiles(context, &image, file, &size));
    ck_assert_uint_eq(size, reference_size);
    assert_same_bytes(file, reference, size);

    input.data = file;
    input.size = size;
    memset(buffers, GUARD, ROOM);
    DWT_TRY(dwt_decode(context, &input, NULL, &image));
    draw(expected, shape);
    assert_same_bytes(buffers, expected, ROOM);
    return DWT_OK;
}

static dwt_status round_trip(dwt_context *context)
{
    uint8_t buffers[2 * ROOM];
    return round_trip_in(context, layouts, buffers);
}

START_TEST(any_layout_is_staged_and_its_gaps_are_left)
{
    uint8_t pageable[2 * ROOM];
    void *pinned;
    dwt_context *context = open_context(DWT_BACKEND_CUDA, 0, false);
    ck_assert_ok(context, dwt_allocate(context, DWT_MEMORY_HOST, sizeof pageable, &pinned));
    ck_assert_ok(context, round_trip_in(context, &layouts[_i], pageable));
    ck_assert_ok(context, round_trip_in(context, &layouts[_i], pinned));
    dwt_context_destroy(context);
}
END_TEST

/* Such files are sent ahead of their headers being read. Each takes the last one's place in both memories. */
START_TEST(large_pinned_files_are_not_taken_for_each_other)
{
    enum {
        SIDE = 300,
        SIZE = SIDE * SIDE
    };
    static uint8_t noise[SIZE], decoded[SIZE];
    test_random random = {5};
    dwt_context *context = open_context(DWT_BACKEND_CUDA, 0, false);
    dwt_image image = DWT_IMAGE_DEFAULTS;
    image.width = image.height = SIDE;
    image.components = 1;
    dwt_output output = DWT_OUTPUT_DEFAULTS;
    output.capacity = 2 * SIZE;
    ck_assert_ok(context, dwt_allocate(context, DWT_MEMORY_HOST, output.capacity, &output.data));
    for (int round = 0; round < 3; round++) {
        const bool cut = round == 1;
        fill_randomly(noise, SIZE, &random);
        image.data = noise;
        ck_assert_ok(context, dwt_encode(context, &image, NULL, &output));
        dwt_input input = DWT_INPUT_DEFAULTS;
        input.data = output.data;
        input.size = output.size - (cut ? 1000 : 0);
        image.data = decoded;
        ck_assert_int_eq(dwt_decode(context, &input, NULL, &image), cut ? DWT_ERROR_TRUNCATED : DWT_OK);
        if (!cut)
            assert_same_bytes(decoded, noise, SIZE);
    }
    dwt_context_destroy(context);
}
END_TEST

START_TEST(every_stage_is_timed)
{
    dwt_context *context = open_context(DWT_BACKEND_CUDA, 0, true);
    ck_assert_ok(context, round_trip(context));
    for (dwt_stage stage = DWT_STAGE_UPLOAD; stage <= DWT_STAGE_DOWNLOAD; stage++)
        ck_assert_double_gt(dwt_context_stage_seconds(context, stage), 0);
    dwt_context_destroy(context);
}
END_TEST

#ifdef DWT_SIMT
START_TEST(a_second_frame_allocates_nothing)
{
    const size_t live = simt_live_allocations();
    dwt_context *context = open_context(DWT_BACKEND_CUDA, 0, false);
    ck_assert_ok(context, round_trip(context));
    const size_t allocations = simt_allocations();
    for (int frame = 0; frame < 3; frame++)
        ck_assert_ok(context, round_trip(context));
    ck_assert_uint_eq(simt_allocations(), allocations);
    dwt_context_destroy(context);
    ck_assert_uint_eq(simt_live_allocations(), live);
}
END_TEST

/* A memory limit makes the arenas' chunks small, so that most of what the back end takes is an allocation. */
START_TEST(any_allocation_may_fail_and_the_context_goes_on)
{
    const size_t live = simt_live_allocations();
    dwt_context_options options = DWT_CONTEXT_DEFAULTS;
    options.backend = DWT_BACKEND_CUDA;
    options.max_memory = 1 << 20;
    size_t failures = 0;
    for (bool failed = true; failed; failures += failed) {
        dwt_context *context;
        ck_assert_int_eq(dwt_context_create(&options, &context), DWT_OK);
        const size_t before = simt_allocations();
        simt_fail_allocation(failures + 1);
        const dwt_status status = round_trip(context);
        failed = simt_allocations() > before + failures;
        simt_fail_allocation(0);
        ck_assert_int_eq(status, failed ? DWT_ERROR_OUT_OF_MEMORY : DWT_OK);
        ck_assert_int_eq(cudaGetLastError(), cudaSuccess);
        ck_assert_ok(context, round_trip(context));
        dwt_context_destroy(context);
        ck_assert_uint_eq(simt_live_allocations(), live);
    }
    ck_assert_uint_ge(failures, 5);
}
END_TEST

static int current_device(void)
{
    int device;
    ck_assert_int_eq(cudaGetDevice(&device), cudaSuccess);
    return device;
}

START_TEST(contexts_keep_to_their_devices_and_leave_the_callers)
{
    const int callers = _i;
    simt_set_device_count(2);
    ck_assert_int_eq(cudaSetDevice(callers), cudaSuccess);
    dwt_context *contexts[] = {open_context(DWT_BACKEND_CUDA, 0, false), open_context(DWT_BACKEND_CUDA, 1, true)};
    for (size_t turn = 0; turn < 4; turn++) {
        ck_assert_ok(contexts[turn % 2], round_trip(contexts[turn % 2]));
        ck_assert_int_eq(current_device(), callers);
    }

    uint8_t buffer[ROOM];
    size_t size;
    dwt_image image = draw(buffer, layouts);
    image.memory = DWT_MEMORY_DEVICE;
    ck_assert_ok(contexts[1], dwt_allocate(contexts[1], DWT_MEMORY_DEVICE, ROOM, &image.data));
    ck_assert_ok(contexts[1], encode_in_tiles(contexts[1], &image, buffer, &size));
    ck_assert_int_eq(encode_in_tiles(contexts[0], &image, buffer, &size), DWT_ERROR_INVALID_ARGUMENT);
    ck_assert_ptr_nonnull(strstr(dwt_context_error(contexts[0]), "device 1"));

    dwt_context_destroy(contexts[0]);
    dwt_context_destroy(contexts[1]);
    ck_assert_int_eq(current_device(), callers);
    ck_assert_int_eq(cudaSetDevice(0), cudaSuccess);
    simt_set_device_count(1);
}
END_TEST
#endif

void add_backend_tests(TCase *tests)
{
    tcase_add_unchecked_fixture(tests, make_reference, NULL);
    tcase_add_loop_test(tests, any_layout_is_staged_and_its_gaps_are_left, 0, DWT_COUNT(layouts));
    tcase_add_test(tests, large_pinned_files_are_not_taken_for_each_other);
    tcase_add_test(tests, every_stage_is_timed);
#ifdef DWT_SIMT
    tcase_add_test(tests, a_second_frame_allocates_nothing);
    tcase_add_test(tests, any_allocation_may_fail_and_the_context_goes_on);
    tcase_add_loop_test(tests, contexts_keep_to_their_devices_and_leave_the_callers, 0, 2);
#endif
}
