/* An open file gives what its bytes give, from any thread and wherever they lie, with fewer reads. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "kernels/common/portable.h"
#include "tests/support/pictures.h"

enum {
#ifdef DWT_SIMT
    FILES = TEST_ROUNDS(12),
#else
    FILES = TEST_ROUNDS(60),
#endif
    THREADS = 4,
};

typedef struct counted_file {
    test_file file;
    atomic_uint reads;
    atomic_size_t bytes;
    bool fails;
    dwt_context *cancels;
} counted_file;

static bool read_counted(void *user, uint64_t offset, void *bytes, size_t size)
{
    counted_file *counted = user;
    counted->reads++;
    counted->bytes += size;
    if (counted->cancels)
        dwt_context_cancel(counted->cancels);
    memcpy(bytes, counted->file.bytes + offset, size);
    return !counted->fails;
}

static dwt_input counted_input(counted_file *counted)
{
    dwt_input input = DWT_INPUT_DEFAULTS;
    input.size = counted->file.size;
    input.read_at = read_counted;
    input.user = counted;
    return input;
}

static dwt_file *open_on(const target *where, dwt_input input, const dwt_file_options *options)
{
    dwt_file *file;
    ck_assert_ok(where->context, dwt_file_open(where->context, &input, options, &file));
    return file;
}

static test_file photo_file(uint32_t width, uint32_t height, const dwt_encode_options *options, test_random *random)
{
    const test_picture picture = new_picture(width, height, 3, 8, false);
    fill_picture(&picture, CONTENT_PHOTO, random);
    return encode_on(reference_target(), &picture, options, 0);
}

static dwt_region random_region(test_random *random, uint32_t width, uint32_t height, uint32_t least)
{
    dwt_region region = {0, 0, random_between(random, least, width), 0};
    region.height = random_between(random, least, height);
    region.x = random_between(random, 0, width - region.width);
    region.y = random_between(random, 0, height - region.height);
    return region;
}

static void assert_same_window(const target *where, const dwt_input *input, test_file file,
                               const dwt_decode_options *options)
{
    const test_picture expected = decode_on(reference_target(), file, options, 0);
    const test_picture got = decode_input_on(where, input, options, &expected);
    assert_same_picture(&got, &expected, where->name);
}

/* In turn: in memory, behind a callback, copied to the device, and in the caller's device memory. */
START_TEST(every_window_is_that_of_the_bytes)
{
    const target *where = target_at(_i);
    for (uint64_t seed = 0; seed < FILES; seed++) {
        test_random random = {seed};
        const uint32_t width = random_between(&random, 40, 150), height = random_between(&random, 40, 110);
        dwt_encode_options coding = random_structure(&random, width, height);
        coding.step = seed % 5 ? 0.02 : 0;
        if (seed % 3) {
            coding.coder = DWT_CODER_CLASSIC;
            coding.layers = coding.tile_parts ? 1 : random_between(&random, 1, 5);
            coding.style = random_between(&random, 0, 63);
        }
        counted_file counted = {.file = photo_file(width, height, &coding, &random)};
        dwt_input bytes = seed % 4 == 1 ? counted_input(&counted) : input_of(counted.file);
        dwt_file_options options = DWT_FILE_DEFAULTS;
        options.max_index_memory = seed % 7 ? 0 : 20000;
        options.copy_to_device = seed % 4 == 2 && where->backend == DWT_BACKEND_CUDA;
        void *copy = copy_to_target(where, counted.file.bytes, counted.file.size);
        if (seed % 4 >= 2) {
            bytes.data = copy;
            bytes.memory = where->memory;
            assert_same_window(where, &bytes, counted.file, NULL);
        }
        const dwt_input input = input_of_open(open_on(where, bytes, &options));
        if (options.copy_to_device)
            dwt_free(where->context, copy);

        for (int round = 0; round < 5; round++) {
            dwt_decode_options window = DWT_DECODE_DEFAULTS;
            window.region = round == 3 ? window.region : random_region(&random, width, height, 8);
            window.reduce = random_between(&random, 0, DWT_MIN(coding.levels, 2u));
            window.layers = random_between(&random, 0, coding.layers);
            assert_same_window(round == 4 ? reference_target() : where, &input, counted.file, &window);
        }
        dwt_info info = DWT_INFO_DEFAULTS;
        ck_assert_ok(where->context, dwt_read_info(where->context, &input, &info));
        ck_assert(info.width == width && info.layers == coding.layers);
        ck_assert_ok(where->context, dwt_read_metadata(where->context, &input, &(dwt_metadata)DWT_METADATA_DEFAULTS));
        dwt_file_close(input.file);
        if (!options.copy_to_device)
            dwt_free(where->context, copy);
    }
}
END_TEST

START_TEST(windows_of_one_file_in_a_batch_are_those_of_single_calls)
{
    enum {
        WINDOWS = 10
    };
    const target *where = target_at(_i);
    test_random random = {1};
    test_file files[] = {photo_file(120, 90, NULL, &random), photo_file(120, 90, NULL, &random), {0}};
    files[2] = (test_file){files[0].bytes, 100};
    dwt_input inputs[WINDOWS];
    dwt_decode_options options[WINDOWS];
    dwt_decode_item items[WINDOWS];
    test_picture expected[WINDOWS], got[WINDOWS];
    placed_picture *placed = scratch(WINDOWS, sizeof *placed);
    for (size_t i = 0; i < WINDOWS; i++) {
        inputs[i] = input_of(files[i % 3]);
        options[i] = (dwt_decode_options)DWT_DECODE_DEFAULTS;
        options[i].region = random_region(&random, 120, 90, 1);
        expected[i] = decode_on(reference_target(), files[i % 3 % 2], &options[i], 0);
        got[i] = picture_for(where, files[0], &options[i]);
        placed[i] = place_picture(where, &got[i], i);
        items[i] = (dwt_decode_item){&inputs[i], &options[i], &placed[i].image, DWT_OK};
    }
    ck_assert_int_eq(dwt_decode_batch(where->context, items, WINDOWS), DWT_ERROR_TRUNCATED);
    for (size_t i = 0; i < WINDOWS; i++) {
        collect_picture(&placed[i], &got[i]);
        ck_assert_int_eq(items[i].status, i % 3 == 2 ? DWT_ERROR_TRUNCATED : DWT_OK);
        if (i % 3 != 2)
            assert_same_picture(&got[i], &expected[i], where->name);
    }
}
END_TEST

START_TEST(a_later_window_takes_few_reads)
{
    const target *where = reference_target();
    test_random random = {1};
    dwt_encode_options codings[3] = {DWT_ENCODE_DEFAULTS, DWT_ENCODE_DEFAULTS, DWT_ENCODE_DEFAULTS};
    codings[0].tile = (dwt_extent){64, 64};
    codings[1].block = codings[2].block = (dwt_extent){16, 16};
    codings[2].precincts[0] = (dwt_extent){64, 64};
    codings[2].markers = DWT_MARKERS_PLT;
    counted_file counted = {.file = photo_file(2048, 512, &codings[_i], &random)};
    const dwt_input input = input_of_open(open_on(where, counted_input(&counted), NULL));
    for (int round = 0; round < 8; round++) {
        dwt_decode_options window = DWT_DECODE_DEFAULTS;
        window.region = (dwt_region){random_between(&random, 0, 1900), random_between(&random, 0, 400), 100, 100};
        /* With PLT a precinct's header is read only when a window first meets it. */
        if (codings[_i].markers)
            assert_same_window(where, &input, counted.file, &window);
        counted.reads = 0;
        assert_same_window(where, &input, counted.file, &window);
        ck_assert_uint_le(counted.reads, 16);
    }
    dwt_file_close(input.file);
}
END_TEST

START_TEST(cancelling_stops_the_reading_of_tiles)
{
    const target *where = reference_target();
    dwt_encode_options coding = DWT_ENCODE_DEFAULTS;
    coding.tile = (dwt_extent){32, 32};
    counted_file counted = {.file = photo_file(512, 512, &coding, &(test_random){1})};
    const dwt_input input = input_of_open(open_on(where, counted_input(&counted), NULL));
    dwt_image image = DWT_IMAGE_DEFAULTS;
    ck_assert_ok(where->context, dwt_decode_layout(where->context, &input, NULL, &image));
    image.data = scratch(512 * 512, 3);
    counted.reads = 0;
    counted.cancels = where->context;
    ck_assert_int_eq(dwt_decode(where->context, &input, NULL, &image), DWT_ERROR_CANCELLED);
    ck_assert_uint_lt(counted.reads, 128);
    dwt_file_close(input.file);
}
END_TEST

START_TEST(a_later_page_is_copied_without_those_before_it)
{
    const target *where = target_at(_i);
    test_random random = {2};
    const test_file first = photo_file(200, 200, NULL, &random), second = photo_file(61, 47, NULL, &random);
    counted_file counted = {.file = {scratch(first.size + second.size, 1), first.size + second.size}};
    memcpy(counted.file.bytes, first.bytes, first.size);
    memcpy(counted.file.bytes + first.size, second.bytes, second.size);
    dwt_input joined = counted_input(&counted);
    dwt_pages *pages;
    ck_assert_ok(where->context, dwt_pages_find(where->context, &joined, &pages));
    joined.pages = pages;
    joined.page = 1;
    dwt_file_options options = DWT_FILE_DEFAULTS;
    options.copy_to_device = where->memory == DWT_MEMORY_DEVICE;
    counted.bytes = 0;
    const dwt_input input = input_of_open(open_on(where, joined, &options));
    ck_assert_uint_lt(counted.bytes, first.size);
    assert_same_window(where, &input, second, NULL);
    assert_same_window(reference_target(), &input, second, NULL);
    dwt_file_close(input.file);
    dwt_pages_free(pages);
}
END_TEST

START_TEST(a_failed_read_spoils_only_its_decode)
{
    const target *where = reference_target();
    counted_file counted = {.file = photo_file(200, 200, NULL, &(test_random){1})};
    const dwt_input input = input_of_open(open_on(where, counted_input(&counted), NULL));
    dwt_image image = DWT_IMAGE_DEFAULTS;
    ck_assert_ok(where->context, dwt_decode_layout(where->context, &input, NULL, &image));
    image.data = scratch(200 * 200, 3);
    for (int round = 0; round < 2; round++) {
        counted.fails = true;
        assert_failure(where->context, dwt_decode(where->context, &input, NULL, &image), DWT_ERROR_IO, "cannot read");
        counted.fails = false;
        assert_same_window(where, &input, counted.file, NULL);
    }
    dwt_file_close(input.file);
}
END_TEST

START_TEST(a_cut_file_opens_only_as_partial)
{
    const target *where = target_at(_i);
    dwt_encode_options coding = DWT_ENCODE_DEFAULTS;
    coding.tile = (dwt_extent){40, 40};
    test_file cut = photo_file(100, 70, &coding, &(test_random){1});
    cut.size /= 2;
    const dwt_input bytes = input_of(cut);
    dwt_file *file;
    ck_assert_int_eq(dwt_file_open(where->context, &bytes, NULL, &file), DWT_ERROR_TRUNCATED);
    ck_assert_ptr_null(file);

    dwt_file_options options = DWT_FILE_DEFAULTS;
    dwt_decode_options partial = DWT_DECODE_DEFAULTS;
    options.partial = partial.partial = true;
    const dwt_input input = input_of_open(open_on(where, bytes, &options));
    const test_picture expected = decode_on(reference_target(), cut, &partial, 0);
    const placed_picture placed = place_picture(where, &expected, 0);
    dwt_result result = DWT_RESULT_DEFAULTS;
    ck_assert_ok(where->context, dwt_decode(where->context, &input, NULL, &placed.image));
    ck_assert(dwt_context_result(where->context, 0, &result) == DWT_OK && result.status == DWT_OK && result.lacks_data);
    dwt_free(where->context, placed.memory);
    assert_same_window(where, &input, cut, &partial);
    dwt_file_close(input.file);
}
END_TEST

typedef struct viewer {
    dwt_input input;
    dwt_pool *pool;
    const uint8_t *whole;
    uint64_t seed;
    unsigned right;
} viewer;

enum {
    SLIDE_SIDE = 384,
    VIEW_SIDE = 48,
    VIEWS = 40,
};

static void *view_windows(void *user)
{
    viewer *self = user;
    test_random random = {self->seed};
    dwt_context_options settings = DWT_CONTEXT_DEFAULTS;
    settings.backend = DWT_BACKEND_CPU;
    settings.pool = self->pool;
    dwt_context *context;
    dwt_context_create(&settings, &context);
    for (int i = 0; i < VIEWS; i++) {
        uint8_t pixels[VIEW_SIDE][VIEW_SIDE * 3];
        dwt_decode_options options = DWT_DECODE_DEFAULTS;
        options.region = (dwt_region){random_bits(&random) % (SLIDE_SIDE - VIEW_SIDE), 0, VIEW_SIDE, VIEW_SIDE};
        options.region.y = random_bits(&random) % (SLIDE_SIDE - VIEW_SIDE);
        dwt_image image = DWT_IMAGE_DEFAULTS;
        bool same = dwt_decode_layout(context, &self->input, &options, &image) == DWT_OK;
        image.data = pixels;
        same = same && dwt_decode(context, &self->input, &options, &image) == DWT_OK;
        for (size_t y = 0; same && y < VIEW_SIDE; y++)
            same = !memcmp(pixels[y], self->whole + 3 * ((options.region.y + y) * SLIDE_SIDE + options.region.x),
                           sizeof *pixels);
        self->right += same;
    }
    dwt_context_destroy(context);
    return NULL;
}

/* The index has room for a few tiles only, so threads also forget each other's. */
START_TEST(threads_share_a_file_that_outlives_its_context)
{
    dwt_encode_options coding = DWT_ENCODE_DEFAULTS;
    coding.tile = (dwt_extent){96, 96};
    const dwt_input bytes = input_of(photo_file(SLIDE_SIDE, SLIDE_SIDE, &coding, &(test_random){1}));
    target opener = *reference_target();
    opener.context = context_like(&opener, NULL);
    dwt_image whole = DWT_IMAGE_DEFAULTS;
    ck_assert_ok(opener.context, dwt_decode_layout(opener.context, &bytes, NULL, &whole));
    whole.data = scratch((size_t)SLIDE_SIDE * SLIDE_SIDE, 3);
    ck_assert_ok(opener.context, dwt_decode(opener.context, &bytes, NULL, &whole));
    dwt_file_options options = DWT_FILE_DEFAULTS;
    options.max_index_memory = 100000;
    dwt_file *file = open_on(&opener, bytes, &options);
    dwt_context_destroy(opener.context);

    dwt_pool *pool = dwt_pool_create(3);
    viewer viewers[THREADS];
    pthread_t threads[THREADS];
    for (unsigned i = 0; i < THREADS; i++) {
        viewers[i] = (viewer){input_of_open(file), pool, whole.data, i, 0};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, view_windows, &viewers[i]), 0);
    }
    for (unsigned i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        ck_assert_uint_eq(viewers[i].right, VIEWS);
    }
    dwt_pool_destroy(pool);
    dwt_file_close(file);
}
END_TEST

START_TEST(an_output_in_the_targets_memory_has_the_same_bytes)
{
    const target *where = target_at(_i);
    test_random random = {1};
    const test_picture picture = new_picture(90, 70, 3, 8, false);
    fill_picture(&picture, CONTENT_PHOTO, &random);
    for (int round = 0; round < 3; round++) {
        dwt_encode_options coding = random_structure(&random, picture.width, picture.height);
        coding.coder = round == 1 ? DWT_CODER_CLASSIC : DWT_CODER_HT;
        coding.psnr = round == 2 ? 40 : 0;
        const test_file expected = encode_on(reference_target(), &picture, &coding, 0);
        const placed_picture placed = place_picture(where, &picture, 0);
        const test_file got = {scratch(expected.size, 1), expected.size};
        dwt_output output = DWT_OUTPUT_DEFAULTS;
        output.memory = where->memory;
        output.capacity = expected.size;
        output.data = copy_to_target(where, got.bytes, got.size);
        ck_assert_ok(where->context, dwt_encode(where->context, &placed.image, &coding, &output));
        copy_from_target(where, got.bytes, output.data, output.size);
        assert_same_file(got, expected, where->name);
        dwt_free(where->context, output.data);
        collect_picture(&placed, &picture);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    add_target_test(tests, every_window_is_that_of_the_bytes);
    add_target_test(tests, windows_of_one_file_in_a_batch_are_those_of_single_calls);
    add_target_test(tests, a_later_page_is_copied_without_those_before_it);
    add_target_test(tests, a_cut_file_opens_only_as_partial);
    add_target_test(tests, an_output_in_the_targets_memory_has_the_same_bytes);
    if (target_backend != DWT_BACKEND_CPU)
        return;
    tcase_add_loop_test(tests, a_later_window_takes_few_reads, 0, 3);
    tcase_add_test(tests, cancelling_stops_the_reading_of_tiles);
    tcase_add_test(tests, a_failed_read_spoils_only_its_decode);
    tcase_add_test(tests, threads_share_a_file_that_outlives_its_context);
}
