/*
 * Fails the nth allocation, for every n: each time there must be a status, no leak, and a context that still works.
 * The linker sends the library's calls of the allocator here. Under the stand-in, it is the device's that fail.
 */
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/pictures.h"

#ifdef DWT_SIMT
#include "tests/simt/control.h"
#define fail_allocation simt_fail_allocation
#define allocations simt_allocations
#define live_allocations simt_live_allocations
#else
static atomic_size_t made, live, failing;

static void fail_allocation(size_t nth)
{
    failing = nth ? made + nth : 0;
}

static size_t allocations(void)
{
    return made;
}

static size_t live_allocations(void)
{
    return live;
}

static bool must_fail(void)
{
    return ++made == failing;
}

static void *counted(void *memory)
{
    live += memory != NULL;
    return memory;
}

void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size), *__wrap_realloc(void *memory, size_t size);
int __real_posix_memalign(void **memory, size_t alignment, size_t size),
    __wrap_posix_memalign(void **memory, size_t alignment, size_t size);
char *__real_strdup(const char *text), *__wrap_strdup(const char *text);
void __real_free(void *memory), __wrap_free(void *memory);

void *__wrap_malloc(size_t size)
{
    return must_fail() ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return must_fail() ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *memory, size_t size)
{
    return must_fail() ? NULL : memory ? __real_realloc(memory, size) : counted(__real_malloc(size));
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size)
{
    const int error = must_fail() ? ENOMEM : __real_posix_memalign(memory, alignment, size);
    live += !error;
    return error;
}

char *__wrap_strdup(const char *text)
{
    return must_fail() ? NULL : counted(__real_strdup(text));
}

void __wrap_free(void *memory)
{
    live -= memory != NULL;
    __real_free(memory);
}
#endif

enum {
    BATCH = 4,
    SIDE = 40,
    ROOM = 20000
};

typedef struct results {
    uint8_t coded[ROOM], recoded[ROOM], submitted[ROOM], pixels[SIDE * SIDE * 3];
} results;

static dwt_status decode_into(dwt_context *context, const dwt_input *input, uint8_t *pixels)
{
    dwt_image image = DWT_IMAGE_DEFAULTS;
    dwt_status status = dwt_decode_layout(context, input, NULL, &image);
    status = status ? status : dwt_image_allocate(context, &image);
    status = status ? status : dwt_decode(context, input, NULL, &image);
    if (status == DWT_OK)
        memcpy(pixels, image.data, (size_t)SIDE * SIDE * 3);
    dwt_image_free(context, &image);
    return status;
}

/* The pixels come back through a lossless encode, which reads either kind of memory. */
static dwt_status submit_from_open_file(dwt_context *context, const dwt_input *bytes, uint8_t *coded)
{
    dwt_file_options options = DWT_FILE_DEFAULTS;
    options.copy_to_device = target_backend == DWT_BACKEND_CUDA;
    dwt_input input = DWT_INPUT_DEFAULTS;
    dwt_image image = DWT_IMAGE_DEFAULTS;
    image.memory = options.copy_to_device ? DWT_MEMORY_DEVICE : DWT_MEMORY_HOST;
    dwt_ticket *ticket = NULL;
    dwt_status status = dwt_file_open(context, bytes, &options, &input.file);
    status = status ? status : dwt_decode_layout(context, &input, NULL, &image);
    status = status ? status : dwt_image_allocate(context, &image);
    status = status ? status
                    : dwt_decode_submit(context, &(dwt_decode_item){&input, NULL, &image, DWT_OK}, 1, NULL, &ticket);
    dwt_file_close(input.file);
    dwt_output output = {sizeof output, coded, ROOM, NULL, NULL, 0, DWT_MEMORY_HOST};
    status = status ? status : dwt_encode(context, &image, NULL, &output);
    status = status ? status : dwt_ticket_wait(ticket);
    dwt_ticket_free(ticket);
    dwt_image_free(context, &image);
    return status;
}

/* Stops at the first failure. */
static dwt_status use_everything(dwt_context *context, const dwt_image *image, const dwt_encode_options *options,
                                 results *out)
{
    memset(out, 0, sizeof *out);
    dwt_output output = {sizeof output, out->coded, ROOM, NULL, NULL, 0, DWT_MEMORY_HOST};
    dwt_status status = dwt_encode(context, image, options, &output);
    const dwt_input input = {sizeof input, out->coded, output.size, NULL, NULL, NULL, 0, NULL, DWT_MEMORY_HOST};
    status = status ? status : dwt_read_info(context, &input, &(dwt_info)DWT_INFO_DEFAULTS);
    status = status ? status : dwt_read_metadata(context, &input, &(dwt_metadata)DWT_METADATA_DEFAULTS);
    status = status ? status : decode_into(context, &input, out->pixels);
    status = status ? status : submit_from_open_file(context, &input, out->submitted);
    output.data = out->recoded;
    status = status ? status : dwt_transcode(context, &input, NULL, &output);
    const dwt_transform shape = {sizeof shape, DWT_WAVELET_53, 2, SIDE, 9, 1, DWT_MEMORY_HOST, {0, 0}, {0, 0}};
    return status ? status : dwt_forward(context, &shape, out->pixels, out->pixels);
}

static dwt_encode_options scenario(int number)
{
    static const dwt_metadata metadata = {sizeof metadata, .xmp = {"<x/>", 4}};
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.metadata = &metadata;
    options.levels = 2;
    options.tile = (dwt_extent){number % 2 * 32, number % 2 * 32};
    options.coder = number < 2 ? DWT_CODER_HT : DWT_CODER_CLASSIC;
    options.layers = number < 2 ? 1 : 2;
    options.max_bytes = number == 1 ? 900 : 0;
    options.psnr = number == 3 ? 30 : 0;
    return options;
}

START_TEST(the_nth_allocation_fails)
{
    test_picture picture = new_picture(SIDE, SIDE, 3, 8, false);
    picture.colour = _i % 2 ? DWT_COLOUR_RGB : DWT_COLOUR_YCC;
    fill_picture(&picture, CONTENT_PHOTO, &(test_random){1});
    const dwt_image image = place_picture(reference_target(), &picture, 0).image;
    const dwt_encode_options coding = scenario(_i);
    results *expected = scratch(2, sizeof *expected);
    results *got = expected + 1;
    dwt_context_options options = DWT_CONTEXT_DEFAULTS;
    options.backend = target_backend;
    options.threads = 1;

    size_t failures = 0;
    for (size_t nth = 0, needed = 0; nth <= needed; nth++) {
        const size_t made_before = allocations();
        const size_t live_before = live_allocations();
        dwt_context *context;
        fail_allocation(nth);
        const dwt_status created = dwt_context_create(&options, &context);
        const dwt_status status = created ? created : use_everything(context, &image, &coding, nth ? got : expected);
        fail_allocation(0);
        needed = nth ? needed : allocations() - made_before;
        failures += status != DWT_OK;
        ck_assert_msg(status == DWT_OK || (nth && status == DWT_ERROR_OUT_OF_MEMORY), "allocation %zu: %s", nth,
                      dwt_context_error(context));
        if (status != DWT_OK && created == DWT_OK)
            ck_assert_ok(context, use_everything(context, &image, &coding, got));
        ck_assert_msg(!nth || created || memcmp(got, expected, sizeof *got) == 0, "allocation %zu: a wrong result",
                      nth);
        dwt_context_destroy(context);
        ck_assert_uint_eq(live_allocations(), live_before);
    }
    ck_assert_uint_ge(failures, 3);
}
END_TEST

START_TEST(a_batch_with_targets_survives_the_nth_allocation)
{
    const test_picture picture = new_picture(2 * SIDE, 2 * SIDE, 1, 8, false);
    fill_picture(&picture, CONTENT_PHOTO, &(test_random){1});
    const dwt_image image = place_picture(reference_target(), &picture, 0).image;
    dwt_encode_options codings[BATCH];
    dwt_output outputs[BATCH];
    dwt_encode_item items[BATCH];
    test_file expected[BATCH];
    for (int i = 0; i < BATCH; i++) {
        codings[i] = scenario(i % 2 ? 3 : 1);
        codings[i].tile = (dwt_extent){0, 0};
        codings[i].max_bytes *= 1 + i;
        outputs[i] = output_for(reference_target(), &image, &codings[i]);
        items[i] = (dwt_encode_item){&image, &codings[i], &outputs[i], DWT_OK};
        expected[i] = encode_on(reference_target(), &picture, &codings[i], 0);
    }
    dwt_context_options options = DWT_CONTEXT_DEFAULTS;
    options.threads = 1;
    options.max_memory = 4 << 20; /* makes the chunks small, so that later trials allocate too */
    for (size_t nth = 0, needed = 0; nth <= needed; nth++) {
        dwt_context *context = context_like(target_at(0), &options);
        const size_t before = allocations();
        fail_allocation(nth);
        (void)dwt_encode_batch(context, items, BATCH);
        fail_allocation(0);
        needed = nth ? needed : allocations() - before;
        for (int i = 0; i < BATCH; i++) {
            ck_assert_msg(items[i].status == DWT_OK, "allocation %zu: %s", nth, dwt_context_error(context));
            assert_same_file((test_file){outputs[i].data, outputs[i].size}, expected[i], "in a batch");
        }
        dwt_context_destroy(context);
    }
}
END_TEST

START_TEST(a_second_frame_allocates_nothing)
{
    const test_picture picture = new_picture(SIDE, SIDE, 3, 8, false);
    const target *where = target_at(_i);
    const dwt_image image = place_picture(where, &picture, 0).image;
    dwt_output output = output_for(where, &image, NULL);
    /* Check's assertions allocate, so they stay outside what is counted. */
    for (int call = 0; call < 4; call++) {
        const dwt_input input = input_of((test_file){output.data, output.size});
        const size_t before = allocations();
        const dwt_status status = call < 2 ? dwt_encode(where->context, &image, NULL, &output)
                                           : dwt_decode(where->context, &input, NULL, &image);
        const size_t made_by_call = allocations() - before;
        ck_assert_ok(where->context, status);
        ck_assert_msg(call % 2 == 0 || made_by_call == 0, "call %d allocated %zu times", call, made_by_call);
    }
}
END_TEST

START_TEST(auto_goes_on_with_the_cpu)
{
    const test_picture picture = new_picture(1000, 800, 1, 8, false);
    fill_picture(&picture, CONTENT_PHOTO, &(test_random){1});
    const dwt_image image = place_picture(reference_target(), &picture, 0).image;
    dwt_encode_options coding = DWT_ENCODE_DEFAULTS;
    coding.coder = DWT_CODER_CLASSIC;
    dwt_output output = output_for(reference_target(), &image, &coding);
    dwt_context_options options = DWT_CONTEXT_DEFAULTS;
    options.threads = 1;
    options.expected_samples = UINT32_MAX;
    dwt_context *context;
    ck_assert_int_eq(dwt_context_create(&options, &context), DWT_OK);
    const size_t before = allocations();
    fail_allocation(1);
    ck_assert_ok(context, dwt_encode(context, &image, &coding, &output));
    ck_assert(allocations() > before && dwt_context_backend(context) == DWT_BACKEND_CPU);
    assert_same_file((test_file){output.data, output.size}, encode_on(reference_target(), &picture, &coding, 0),
                     "auto");
    dwt_context_destroy(context);
}
END_TEST

START_TEST(memory_that_cannot_be_pinned_is_ordinary)
{
    dwt_context *context = context_like(target_at(0), NULL);
    const size_t before = live_allocations();
    void *pointer;
    fail_allocation(1);
    ck_assert_ok(context, dwt_allocate(context, DWT_MEMORY_HOST, ROOM, &pointer));
    ck_assert_uint_eq(live_allocations(), before);
    memset(pointer, 1, ROOM);
    dwt_context_destroy(context);
}
END_TEST

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    tcase_add_loop_test(tests, the_nth_allocation_fails, 0, 4);
    if (target_backend == DWT_BACKEND_CUDA) {
        tcase_add_test(tests, a_batch_with_targets_survives_the_nth_allocation);
        tcase_add_test(tests, auto_goes_on_with_the_cpu);
        tcase_add_test(tests, memory_that_cannot_be_pinned_is_ordinary);
    }
    add_target_test(tests, a_second_frame_allocates_nothing);
}
