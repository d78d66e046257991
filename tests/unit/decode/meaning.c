/* What samples mean, and so what may be done to them: palettes, colour spaces, no-data values and ranges in use. */
#include <math.h>
#include <string.h>

#include "kernels/common/portable.h"
#include "tests/support/pictures.h"

static test_file encode_image(const target *where, const dwt_image *image, const dwt_encode_options *options)
{
    dwt_output output = output_for(where, image, options);
    ck_assert_ok(where->context, dwt_encode(where->context, image, options, &output));
    return (test_file){output.data, output.size};
}

static test_picture photo(uint32_t count, uint32_t bits, uint64_t seed)
{
    const test_picture picture = new_picture(45, 37, count, bits, false);
    fill_picture(&picture, CONTENT_PHOTO, &(test_random){seed});
    return picture;
}

static int32_t sample_at(const test_picture *picture, uint32_t c, uint32_t x, uint32_t y)
{
    return picture->components[c].samples[y * picture->width + x];
}

START_TEST(a_palette_is_kept_and_its_indices_are_never_filtered)
{
    const target *where = target_at(_i);
    for (uint32_t bits = 3; bits <= 11; bits += 8) {
        test_random random = {bits};
        uint16_t *values = scratch(3u << bits, sizeof *values);
        for (size_t i = 0; i < 3u << bits; i++)
            values[i] = (uint8_t)random_bits(&random);
        const test_picture indices = photo(1, bits, 1);
        dwt_image image = place_picture(where, &indices, 0).image;
        image.palette = &(dwt_palette){1u << bits, 3, 8, values};
        const test_file file = encode_image(where, &image, NULL);

        dwt_decode_options options = DWT_DECODE_DEFAULTS;
        options.reduce = 2;
        options.region = (dwt_region){5, 3, 40, 30};
        const test_picture shown = decode_on(where, file, &options, 3);
        ck_assert(shown.count == 3 && shown.width == 10 && shown.height == 8);
        for (uint32_t i = 0; i < 3 * 10 * 8; i++)
            ck_assert_int_eq(sample_at(&shown, i / 80, i % 10, i / 10 % 8),
                             values[3 * sample_at(&indices, 0, 8 + i % 10 * 4, 4 + i / 10 % 8 * 4) + i / 80]);

        options = (dwt_decode_options){sizeof options, .render = DWT_RENDER_AS_CODED};
        const dwt_input input = input_of(file);
        dwt_image layout = DWT_IMAGE_DEFAULTS;
        ck_assert_ok(where->context, dwt_decode_layout(where->context, &input, &options, &layout));
        ck_assert(layout.components == 1 && layout.palette && layout.palette->entries == 1u << bits);
        ck_assert_mem_eq(layout.palette->values, values, (3u << bits) * sizeof *values);

        dwt_output output = output_for(where, &image, NULL);
        dwt_encode_options lossy = DWT_ENCODE_DEFAULTS;
        lossy.quality = 90;
        assert_failure(where->context, dwt_encode(where->context, &image, &lossy, &output), DWT_ERROR_INVALID_ARGUMENT,
                       "lossless");
    }
}
END_TEST

/* The command line's tests check the colours themselves; here every back end must give the same ones. */
START_TEST(conversions_agree_everywhere)
{
    static const uint8_t spaces[] = {4, 11, 12, 13, 14, 18};
    for (size_t i = 0; i < 3 * DWT_COUNT(spaces); i++) {
        const uint8_t space = spaces[i / 3];
        const bool has_inks = space == 12 || space == 13;
        test_picture picture = photo(has_inks ? 5 : 4, i % 2 ? 8 : 14, i);
        fill_picture(&picture, CONTENT_NOISE, &(test_random){i});
        picture.colour = has_inks ? DWT_COLOUR_CMYK : DWT_COLOUR_YCC;
        picture.alpha = DWT_ALPHA_PREMULTIPLIED;
        const test_file file = encode_on(reference_target(), &picture, NULL, 0);
        ((uint8_t *)memmem(file.bytes, file.size, "colr", 4))[10] = space;
        dwt_decode_options options = DWT_DECODE_DEFAULTS;
        options.colour = (dwt_colour)(i % 3);
        options.straighten_alpha = i % 4 < 2;
        options.bits = i % 5 ? 0 : 8;
        const test_picture expected = decode_on(reference_target(), file, &options, 0);
        const test_picture found = decode_on(target_at(_i), file, &options, i);
        assert_same_picture(&found, &expected, "converted");
    }
}
END_TEST

START_TEST(a_bare_codestream_can_be_said_to_be_ycc)
{
    test_picture picture = photo(3, 8, 2);
    picture.colour = DWT_COLOUR_YCC;
    dwt_encode_options bare = DWT_ENCODE_DEFAULTS;
    bare.container = DWT_CONTAINER_BARE;
    dwt_decode_options options = DWT_DECODE_DEFAULTS;
    options.assume_colour = DWT_COLOUR_YCC;
    const target *where = target_at(_i);
    const test_picture expected = decode_on(where, encode_on(where, &picture, NULL, 0), NULL, 0);
    test_picture found = decode_on(where, encode_on(where, &picture, &bare, 0), &options, 0);
    assert_same_picture(&found, &expected, "said to be YCC");
    picture.colour = DWT_COLOUR_RGB; /* the colour transform then says otherwise */
    found = decode_on(where, encode_on(where, &picture, &bare, 0), &options, 0);
    assert_same_picture(&found, &picture, "under the colour transform");
}
END_TEST

START_TEST(quality_follows_the_range_of_each_band)
{
    const target *where = target_at(_i);
    const test_picture narrow = photo(2, 12, 3);
    const test_picture wide = photo(2, 16, 3);
    memcpy(wide.components->samples, narrow.components->samples, sizeof(int32_t) * narrow.width * narrow.height);
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.quality = 80;
    double squares[2] = {0};
    for (size_t i = 0; i < 2; i++) {
        const test_picture *picture = i ? &wide : &narrow;
        assert_round_trip(where, picture, &options, 5 + i);
        const test_picture found = decode_on(where, encode_on(where, picture, &options, 0), NULL, 0);
        for (uint32_t at = 0; at < narrow.width * narrow.height; at++)
            squares[i] += pow(found.components->samples[at] - narrow.components->samples[at], 2);
    }
    ck_assert_double_eq_tol(squares[1] / squares[0], 1, 0.1);
}
END_TEST

START_TEST(ranges_leave_out_no_data)
{
    const target *where = target_at(_i);
    for (uint64_t seed = 0; seed < 6; seed++) {
        test_picture picture = new_picture(301, 9, seed % 2 ? 3 : 4, 16, true);
        picture.colour = DWT_COLOUR_RGB;
        picture.components[0].samples[5] = -9999;
        picture.components[1].samples[300] = -7;
        picture.components[2].samples[301 * 9 - 1] = 1234;
        dwt_range ranges[4] = {{0}};
        const dwt_image image = place_picture(where, &picture, seed / 2).image;
        ck_assert_ok(where->context,
                     dwt_measure_ranges(where->context, &image, (dwt_no_data){DWT_NO_DATA_KEEP, -9999}, ranges));
        for (size_t c = 0; c < 4; c++)
            ck_assert(ranges[c].least == (c < 3 ? -7 : 0) && ranges[c].most == (c < 3 ? 1234 : 0));
    }
}
END_TEST

START_TEST(no_data_is_neither_blended_nor_invented)
{
    const target *where = target_at(_i);
    const test_picture picture = new_picture(45, 37, 1, 8, false);
    int32_t *samples = picture.components->samples;
    for (uint32_t i = 0; i < 45 * 37; i++)
        samples[i] = i % 45 / 7 % 2 ? 1 : 250;
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.quality = 30;
    options.metadata = &(dwt_metadata)DWT_METADATA_DEFAULTS;
    options.no_data = (dwt_no_data){DWT_NO_DATA_KEEP, 0};
    const test_file file = encode_on(where, &picture, &options, 1);
    dwt_decode_options blend = DWT_DECODE_DEFAULTS;
    blend.no_data.rule = DWT_NO_DATA_BLEND;
    const test_picture kept = decode_on(where, file, NULL, 0), blended = decode_on(where, file, &blend, 0);
    size_t moved = 0;
    for (uint32_t i = 0; i < 45 * 37; i++) {
        moved += blended.components->samples[i] == 0;
        ck_assert_int_eq(kept.components->samples[i], DWT_MAX(blended.components->samples[i], 1));
    }
    ck_assert_uint_gt(moved, 0);

    samples[45 * 37 - 1] = 0;
    const dwt_image image = place_picture(where, &picture, 2).image;
    dwt_output output = output_for(where, &image, &options);
    assert_failure(where->context, dwt_encode(where->context, &image, &options, &output), DWT_ERROR_NO_DATA, "no-data");
    options.quality = 0;
    const test_picture half =
        decode_on(where, encode_image(where, &image, &options), &(dwt_decode_options){sizeof blend, .reduce = 1}, 0);
    for (uint32_t i = 0; i < 23 * 19; i++)
        ck_assert_int_eq(half.components->samples[i], sample_at(&picture, 0, i % 23 * 2, i / 23 * 2));
}
END_TEST

START_TEST(pages_are_found_and_none_is_dropped_unasked)
{
    const target *where = reference_target();
    const test_picture pictures[] = {photo(1, 8, 1), photo(3, 12, 2)};
    const test_file first = encode_on(where, &pictures[0], NULL, 0), second = encode_on(where, &pictures[1], NULL, 0);
    const test_file both = {scratch(first.size + second.size, 1), first.size + second.size};
    memcpy(mempcpy(both.bytes, first.bytes, first.size), second.bytes, second.size);
    dwt_input input = input_of(both);
    dwt_output output = DWT_OUTPUT_DEFAULTS;
    output.data = scratch(output.capacity = 2 * both.size, 1);
    assert_failure(where->context, dwt_transcode(where->context, &input, NULL, &output), DWT_ERROR_UNSUPPORTED,
                   "2 pictures");
    input.page = 1;
    assert_failure(where->context, dwt_transcode(where->context, &input, NULL, &output), DWT_ERROR_INVALID_ARGUMENT,
                   "dwt_pages_find");
    dwt_pages *pages;
    input.page = 0;
    ck_assert_ok(where->context, dwt_pages_find(where->context, &input, &pages));
    ck_assert_uint_eq(dwt_pages_count(pages), 2);
    input.pages = pages;
    for (input.page = 0; input.page < 2; input.page++) {
        ck_assert_ok(where->context, dwt_transcode(where->context, &input, NULL, &output));
        const test_picture found = decode_on(where, (test_file){output.data, output.size}, NULL, 0);
        assert_same_picture(&found, &pictures[input.page], "a page");
    }
    assert_failure(where->context, dwt_transcode(where->context, &input, NULL, &output), DWT_ERROR_INVALID_ARGUMENT,
                   "no page 2");
    dwt_pages_free(pages);
}
END_TEST

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    add_target_test(tests, a_palette_is_kept_and_its_indices_are_never_filtered);
    add_target_test(tests, conversions_agree_everywhere);
    add_target_test(tests, a_bare_codestream_can_be_said_to_be_ycc);
    add_target_test(tests, quality_follows_the_range_of_each_band);
    add_target_test(tests, ranges_leave_out_no_data);
    add_target_test(tests, no_data_is_neither_blended_nor_invented);
    tcase_add_test(tests, pages_are_found_and_none_is_dropped_unasked);
}
