/* Size and PSNR targets, layers, and pictures that pass through a callback. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/common/portable.h"
#include "tests/support/pictures.h"

/* The stand-in is too slow for the full sizes. */
#ifdef DWT_SIMT
enum {
    MARKED_TILE_SIDE = 64,
    TARGETED_FILES = TEST_ROUNDS(4),
    TRANSCODED_FILES = TEST_ROUNDS(4)
};
#else
enum {
    MARKED_TILE_SIDE = 256,
    TARGETED_FILES = TEST_ROUNDS(30),
    TRANSCODED_FILES = TEST_ROUNDS(40)
};
#endif

static const dwt_coder coders[] = {DWT_CODER_HT, DWT_CODER_CLASSIC};

static test_picture photo(uint32_t width, uint32_t height, uint32_t count, uint32_t bits)
{
    const test_picture picture = new_picture(width, height, count, bits, false);
    fill_picture(&picture, CONTENT_PHOTO, &(test_random){width});
    return picture;
}

static dwt_encode_options options_for(dwt_coder coder)
{
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.coder = coder;
    return options;
}

static test_file encode_alike(const target *where, const test_picture *picture, const dwt_encode_options *options)
{
    const test_file file = encode_on(where, picture, options, 1);
    assert_same_file(file, encode_on(reference_target(), picture, options, 0), where->name);
    return file;
}

static void assert_just_under(test_file file, size_t ceiling)
{
    ck_assert_uint_le(file.size, ceiling);
    ck_assert_uint_ge(file.size, ceiling - ceiling / 100);
}

static double psnr_of(test_file file, const test_picture *picture, uint32_t layers)
{
    dwt_decode_options options = DWT_DECODE_DEFAULTS;
    options.layers = layers;
    const test_picture decoded = decode_on(reference_target(), file, &options, 0);
    return psnr_between(picture, &decoded);
}

/* As the error for a ceiling that is too small gives it. */
static size_t least_size(const target *where, const test_picture *picture, const dwt_encode_options *options)
{
    const dwt_image image = place_picture(where, picture, 0).image;
    dwt_output output = output_for(where, &image, options);
    assert_failure(where->context, dwt_encode(where->context, &image, options, &output), DWT_ERROR_TARGET, "least is");
    return strtoull(strrchr(dwt_context_error(where->context), ' '), NULL, 10);
}

START_TEST(a_ceiling_is_met_within_a_hundredth)
{
    const test_picture colour = photo(200, 160, 3, 8);
    const test_picture deep = photo(160, 100, 1, 16);
    for (size_t i = 0; i < DWT_COUNT(coders); i++) {
        dwt_encode_options options = options_for(coders[i]);
        options.max_bytes = 3000;
        assert_just_under(encode_alike(target_at(_i), &colour, &options), 3000);
        options.max_bytes = 0;
        options.bits_per_pixel = 2;
        assert_just_under(encode_alike(target_at(_i), &colour, &options), 8000);
        options.bits_per_pixel = 0;
        options.ratio = 2;
        assert_just_under(encode_alike(target_at(_i), &deep, &options), 16000);
    }
}
END_TEST

START_TEST(targets_give_the_same_file_in_any_structure)
{
    for (uint64_t seed = 0; seed < TARGETED_FILES; seed++) {
        test_random random = {seed};
        const test_picture picture = photo(random_between(&random, 70, 190), 90, seed % 4 ? 3 : 1, seed % 5 ? 8 : 14);
        dwt_encode_options options = random_structure(&random, picture.width, picture.height);
        options.coder = seed % 3 == 1 ? DWT_CODER_CLASSIC : DWT_CODER_HT;
        options.style = 0;
        options.layers = 1;
        options.psnr = 38;
        const size_t ceiling = encode_alike(target_at(_i), &picture, &options).size;
        options.psnr = 0;
        options.max_bytes = ceiling;
        ck_assert_uint_le(encode_alike(target_at(_i), &picture, &options).size, ceiling);
        forget_scratch();
    }
}
END_TEST

/* Such a picture's low band has alike samples, whose error may seem to be gone after a few planes. */
START_TEST(a_narrow_range_keeps_its_brightness)
{
    const test_picture picture = new_picture(64, 64, 1, 16, false);
    dwt_encode_options options = options_for(DWT_CODER_CLASSIC);
    options.container = DWT_CONTAINER_BARE;
    options.max_bytes = 1500;
    for (int32_t base = 100; base < 65000; base += 397) {
        test_random random = {(uint64_t)base};
        for (size_t i = 0; i < (size_t)picture.width * picture.height; i++)
            picture.components->samples[i] = base + (int32_t)random_between(&random, 0, 31);
        /* A flat picture of the mean has 77 dB. */
        ck_assert_double_gt(psnr_of(encode_on(reference_target(), &picture, &options, 0), &picture, 0), 85);
    }
}
END_TEST

/* Without levels the wavelets are alike, and the 5/3 gives rate control every plane to choose from. */
START_TEST(few_levels_leave_planes_to_choose_from)
{
    const test_picture picture = photo(300, 260, 1, 8);
    dwt_encode_options options = options_for(DWT_CODER_CLASSIC);
    options.levels = 0;
    for (options.max_bytes = 600; options.max_bytes < 5000; options.max_bytes *= 2) {
        options.wavelet = DWT_USE_53;
        const double best = psnr_of(encode_on(reference_target(), &picture, &options, 0), &picture, 0);
        options.wavelet = DWT_USE_EITHER;
        ck_assert_double_gt(psnr_of(encode_on(reference_target(), &picture, &options, 0), &picture, 0), best - 0.3);
    }
}
END_TEST

START_TEST(room_for_the_lossless_file_gives_it)
{
    const test_picture pictures[] = {photo(120, 90, 3, 8), photo(120, 90, 1, 1), new_picture(100, 100, 3, 12, true)};
    for (size_t i = 0; i < DWT_COUNT(coders) * DWT_COUNT(pictures); i++) {
        const test_picture *picture = &pictures[i % DWT_COUNT(pictures)];
        dwt_encode_options options = options_for(coders[i / DWT_COUNT(pictures)]);
        const test_file lossless = encode_on(reference_target(), picture, &options, 0);
        options.max_bytes = lossless.size;
        assert_same_file(encode_on(target_at(_i), picture, &options, 0), lossless, "with just enough room");
        options.max_bytes = UINT64_MAX;
        assert_same_file(encode_on(reference_target(), picture, &options, 0), lossless, "with ample room");
        options.max_bytes = lossless.size - 1;
        const bool blank = picture->components->is_signed;
        if (blank)
            ck_assert_uint_eq(least_size(reference_target(), picture, &options), lossless.size);
        else
            ck_assert_uint_lt(encode_on(reference_target(), picture, &options, 0).size, lossless.size);
    }
}
END_TEST

START_TEST(room_for_a_lossless_drawing_gives_it)
{
    const test_picture rings = new_picture(200, 160, 1, 16, false);
    for (uint32_t y = 0; y < rings.height; y++)
        for (uint32_t x = 0; x < rings.width; x++)
            rings.components->samples[y * rings.width + x] = (int32_t)((x * x + y * y) / 9000 % 3 * 20000);
    for (size_t i = 0; i < DWT_COUNT(coders); i++) {
        dwt_encode_options options = options_for(coders[i]);
        const test_file lossless = encode_on(reference_target(), &rings, &options, 0);
        options.max_bytes = lossless.size;
        assert_same_file(encode_on(target_at(_i), &rings, &options, 0), lossless, "with just enough room");
    }
}
END_TEST

START_TEST(the_least_size_is_exact_beside_long_metadata)
{
    static const char xmp[20000] = "<x/>";
    static const dwt_metadata metadata = {sizeof metadata, .xmp = {xmp, sizeof xmp}};
    const test_picture picture = photo(130, 130, 3, 8);
    dwt_encode_options options = options_for(DWT_CODER_HT);
    options.metadata = &metadata;
    options.max_bytes = 1000;
    const size_t least = options.max_bytes = least_size(reference_target(), &picture, &options);
    ck_assert_uint_eq(encode_on(reference_target(), &picture, &options, 0).size, least);
    options.max_bytes--;
    ck_assert_uint_eq(least_size(reference_target(), &picture, &options), least);
}
END_TEST

START_TEST(an_impossible_ceiling_gives_the_least_size)
{
    const target *where = target_at(_i);
    const test_picture picture = photo(130, 130, 3, 8);
    for (size_t i = 0; i < DWT_COUNT(coders); i++) {
        dwt_encode_options options = options_for(coders[i]);
        options.tile = (dwt_extent){64, 64};
        options.markers = DWT_MARKERS_SOP | DWT_MARKERS_EPH;
        options.ratio = 200;
        const size_t least = least_size(where, &picture, &options);
        ck_assert_ptr_nonnull(strstr(dwt_context_error(where->context), "253 bytes"));
        options.ratio = 0;
        options.max_bytes = least;
        ck_assert_uint_eq(encode_on(where, &picture, &options, 0).size, least);
        options.max_bytes--;
        ck_assert_uint_eq(least_size(where, &picture, &options), least);
    }
}
END_TEST

START_TEST(a_psnr_is_reached_and_hardly_passed)
{
    const test_picture pictures[] = {photo(150, 110, 3, 8), photo(150, 110, 1, 12)};
    static const double goals[] = {31, 44.5, 52, 66};
    for (size_t i = 0; i < DWT_COUNT(coders) * DWT_COUNT(goals); i++) {
        const test_picture *picture = &pictures[i % 2];
        dwt_encode_options options = options_for(coders[i / DWT_COUNT(goals)]);
        options.psnr = goals[i % DWT_COUNT(goals)];
        options.tile = (dwt_extent){i % 3 ? 0 : 100, i % 3 ? 0 : 100};
        options.style = options.coder == DWT_CODER_CLASSIC && i % 2 ? DWT_STYLE_BYPASS : 0;
        const double psnr = psnr_of(encode_alike(target_at(_i), picture, &options), picture, 0);
        ck_assert_double_ge(psnr, options.psnr);
        ck_assert_double_le(psnr, options.psnr + 0.2);
    }
    for (size_t i = 0; i < DWT_COUNT(coders); i++) {
        dwt_encode_options options = options_for(coders[i]);
        options.psnr = 300;
        ck_assert(isinf(psnr_of(encode_on(target_at(_i), pictures, &options, 0), pictures, 0)));
    }
}
END_TEST

START_TEST(layers_double_and_end_lossless)
{
    const test_picture picture = photo(140, 100, 3, 8);
    dwt_encode_options options = options_for(DWT_CODER_CLASSIC);
    options.layers = 5;
    options.order = DWT_ORDER_LRCP;
    options.container = DWT_CONTAINER_BARE;
    const test_file file = encode_alike(target_at(_i), &picture, &options);
    ck_assert(isinf(psnr_of(file, &picture, 0)));
    dwt_decode_options partial = DWT_DECODE_DEFAULTS;
    partial.partial = true;
    /* In this order a layer is whole once the file reaches a little past its share, and not before it. */
    for (uint32_t layer = 2; layer < 5; layer++) {
        const size_t share = file.size >> (5 - layer);
        const test_picture before = decode_on(reference_target(), (test_file){file.bytes, share * 8 / 10}, &partial, 0);
        const test_picture after =
            decode_on(reference_target(), (test_file){file.bytes, share * 12 / 10 + 300}, &partial, 0);
        ck_assert_double_lt(psnr_between(&picture, &before), psnr_of(file, &picture, layer));
        ck_assert_double_ge(psnr_between(&picture, &after), psnr_of(file, &picture, layer));
    }
}
END_TEST

START_TEST(rate_with_markers)
{
    const uint32_t tile = MARKED_TILE_SIDE;
    const test_picture picture = photo(2 * tile + 2, 2 * tile + 2, 3, 8);
    dwt_encode_options options = options_for(DWT_CODER_CLASSIC);
    options.tile = (dwt_extent){tile, tile};
    options.markers = DWT_MARKERS_SOP | DWT_MARKERS_EPH;
    options.layers = 6;
    options.max_bytes = 60 * tile + 9000;
    assert_just_under(encode_alike(target_at(_i), &picture, &options), options.max_bytes);
}
END_TEST

START_TEST(transcoding_changes_no_sample_either_way)
{
    for (uint64_t seed = 0; seed < TRANSCODED_FILES; seed++) {
        test_random random = {seed};
        const test_picture picture = photo(random_between(&random, 40, 150), 90, seed % 4 ? 3 : 1, seed % 5 ? 8 : 20);
        dwt_encode_options options = random_structure(&random, picture.width, picture.height);
        options.coder = DWT_CODER_CLASSIC;
        options.style = random_between(&random, 0, 63);
        options.layers = random_between(&random, 1, 3);
        options.psnr = seed % 3 ? random_between(&random, 25, 50) : 0;
        test_file file = encode_on(reference_target(), &picture, &options, 0);
        const test_picture expected = decode_on(reference_target(), file, NULL, 0);
        for (size_t i = 0; i < DWT_COUNT(coders); i++) {
            dwt_transcode_options recoding = DWT_TRANSCODE_DEFAULTS;
            recoding.coder = coders[i];
            file = transcode_on(reference_target(), file, &recoding);
            const test_picture decoded = decode_on(target_at((int)seed % target_count), file, NULL, 0);
            assert_same_picture(&decoded, &expected, "after transcoding");
            const dwt_input input = input_of(file);
            dwt_info info = DWT_INFO_DEFAULTS;
            ck_assert_ok(reference_target()->context, dwt_read_info(reference_target()->context, &input, &info));
            ck_assert(dwt_info_component(&info, 0)->coder == coders[i] && info.layers == 1);
            ck_assert(info.order == options.order && info.markers == options.markers);
        }
        forget_scratch();
    }
}
END_TEST

typedef struct row_traffic {
    uint8_t *pixels;
    size_t row_bytes;
    bool decoding;
    uint32_t next_row, bands, failing_band, runs;
} row_traffic;

static bool pass_rows(void *user, uint32_t y, uint32_t count, void *pixels)
{
    row_traffic *traffic = user;
    uint8_t *ours = traffic->pixels + y * traffic->row_bytes;
    ck_assert(y == traffic->next_row || (y == 0 && !traffic->decoding));
    memcpy(traffic->decoding ? ours : pixels, traffic->decoding ? pixels : ours, count * traffic->row_bytes);
    traffic->next_row = y + count;
    traffic->runs += y == 0;
    return ++traffic->bands != traffic->failing_band;
}

static dwt_image by_rows(dwt_image image, row_traffic *traffic)
{
    image.data = NULL;
    image.on_rows = pass_rows;
    image.user = traffic;
    return image;
}

/* Allows so little memory that a picture of some size must go in pieces. */
static target confined(const target *where)
{
    dwt_context_options options = DWT_CONTEXT_DEFAULTS;
    options.max_memory = 3 << 20;
    target limited = *where;
    limited.memory = DWT_MEMORY_HOST;
    limited.context = context_like(where, &options);
    return limited;
}

START_TEST(rows_by_callback_give_the_same_file)
{
    const target where = confined(target_at(_i));
    const test_picture picture = photo(400, 300, 3, 8);
    const placed_picture placed = place_picture(reference_target(), &picture, 0);
    for (size_t i = 0; i < 2 * DWT_COUNT(coders); i++) {
        dwt_encode_options options = options_for(coders[i / 2]);
        options.tile = (dwt_extent){128, 64};
        options.ratio = i % 2 ? 20 : 0;
        options.offset = (dwt_point){i * 50, i * 30};
        options.tile_offset = (dwt_point){i * 20, i * 11};
        row_traffic traffic = {.pixels = placed.memory, .row_bytes = (size_t)400 * 3};
        const dwt_image image = by_rows(placed.image, &traffic);
        dwt_output output = output_for(&where, &image, &options);
        ck_assert_ok(where.context, dwt_encode(where.context, &image, &options, &output));
        assert_same_file((test_file){output.data, output.size}, encode_on(reference_target(), &picture, &options, 0),
                         "by rows");
        ck_assert(traffic.bands > 1 && traffic.next_row == 300);
        traffic.failing_band = traffic.bands + 2;
        assert_failure(where.context, dwt_encode(where.context, &image, &options, &output), DWT_ERROR_IO, "rows");
    }
    dwt_context_destroy(where.context);
}
END_TEST

/* With blocks so large, a trial of the whole picture guesses its headers. One in pieces has to write them. */
START_TEST(a_memory_limit_does_not_change_a_search)
{
    const target where = confined(reference_target());
    const test_picture picture = new_picture(768, 512, 1, 8, false);
    fill_picture(&picture, CONTENT_NOISE, &(test_random){1});
    dwt_encode_options options = options_for(DWT_CODER_HT);
    options.tile = (dwt_extent){256, 256};
    options.levels = 2;
    for (uint32_t ratio = 2; ratio < 10; ratio++) {
        options.ratio = ratio;
        encode_alike(&where, &picture, &options);
    }
    dwt_context_destroy(where.context);
}
END_TEST

START_TEST(a_survey_leaves_few_trials)
{
    const target where = confined(reference_target());
    const test_picture picture = photo(500, 400, 3, 8);
    const placed_picture placed = place_picture(reference_target(), &picture, 0);
    for (size_t i = 0; i < 6; i++) {
        dwt_encode_options options = options_for(i % 3 == 1 ? DWT_CODER_CLASSIC : DWT_CODER_HT);
        options.tile = (dwt_extent){256, 128};
        options.ratio = i % 3 < 2 ? 16 << i / 3 : 0;
        options.psnr = i % 3 < 2 ? 0 : 30 + 2.0 * (double)i;
        row_traffic traffic = {.pixels = placed.memory, .row_bytes = (size_t)500 * 3};
        const dwt_image image = by_rows(placed.image, &traffic);
        dwt_output output = output_for(&where, &image, &options);
        ck_assert_ok(where.context, dwt_encode(where.context, &image, &options, &output));
        const uint32_t trials = traffic.runs - 2; /* beside the survey and the writing */
        ck_assert_uint_le(trials, 2);
    }
    dwt_context_destroy(where.context);
}
END_TEST

static void assert_bands_make_the_picture(const target *where, test_file file, const dwt_decode_options *options)
{
    const test_picture expected = decode_on(reference_target(), file, options, 0);
    const placed_picture whole = place_picture(reference_target(), &expected, 0);
    row_traffic traffic = {scratch(whole.size, 1), whole.size / expected.height, .decoding = true};
    const dwt_input input = input_of(file);
    dwt_image image = DWT_IMAGE_DEFAULTS;
    image.on_rows = pass_rows;
    image.user = &traffic;
    ck_assert_ok(where->context, dwt_decode_layout(where->context, &input, options, &image));
    ck_assert_ok(where->context, dwt_decode(where->context, &input, options, &image));
    ck_assert(memcmp(traffic.pixels, whole.memory, whole.size) == 0);
    ck_assert_uint_gt(traffic.bands, options->reduce ? 0 : 1);
}

START_TEST(decoding_in_bands_gives_the_same_rows)
{
    const target where = confined(target_at(_i));
    test_picture picture = photo(330, 410, 3, 12);
    picture.colour = DWT_COLOUR_YCC;
    reshape_component(&picture, 2, 2, 3, 12, false);
    dwt_encode_options coding = DWT_ENCODE_DEFAULTS;
    coding.tile = (dwt_extent){200, 75};
    coding.quality = 80;
    const test_file file = encode_on(reference_target(), &picture, &coding, 0);
    dwt_decode_options options = DWT_DECODE_DEFAULTS;
    assert_bands_make_the_picture(&where, file, &options);
    options.region = (dwt_region){7, 13, 320, 390};
    assert_bands_make_the_picture(&where, file, &options);
    options.reduce = 1;
    assert_bands_make_the_picture(&where, file, &options);
    dwt_context_destroy(where.context);
}
END_TEST

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    add_target_test(tests, a_ceiling_is_met_within_a_hundredth);
    add_target_test(tests, targets_give_the_same_file_in_any_structure);
    tcase_add_test(tests, a_narrow_range_keeps_its_brightness);
    tcase_add_test(tests, few_levels_leave_planes_to_choose_from);
    add_target_test(tests, room_for_the_lossless_file_gives_it);
    add_target_test(tests, room_for_a_lossless_drawing_gives_it);
    tcase_add_test(tests, the_least_size_is_exact_beside_long_metadata);
    add_target_test(tests, an_impossible_ceiling_gives_the_least_size);
    add_target_test(tests, a_psnr_is_reached_and_hardly_passed);
    add_target_test(tests, layers_double_and_end_lossless);
    add_target_test(tests, rate_with_markers);
    tcase_add_test(tests, transcoding_changes_no_sample_either_way);
    add_target_test(tests, rows_by_callback_give_the_same_file);
    tcase_add_test(tests, a_memory_limit_does_not_change_a_search);
    tcase_add_test(tests, a_survey_leaves_few_trials);
    add_target_test(tests, decoding_in_bands_gives_the_same_rows);
}
