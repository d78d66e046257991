/* Decoding part of a file, and rendering it: windows, reduction, channels, sYCC, grey and RGB. */
#include <math.h>
#include <stdio.h>

#include "kernels/common/rect.h"
#include "tests/support/pictures.h"

#ifdef DWT_SIMT
enum {
    PROPERTY_CASES = TEST_ROUNDS(25)
};
#else
enum {
    PROPERTY_CASES = TEST_ROUNDS(120)
};
#endif

/* Noise in a picture of this shape, which is moved with its tiles on the reference grid. */
static test_file file_with_offsets(test_picture *shape, dwt_encode_options options, test_random *random)
{
    options.tile_offset = (dwt_point){random_between(random, 0, 70), random_between(random, 0, 70)};
    const dwt_extent tile = options.tile.width ? options.tile : (dwt_extent){shape->width, shape->height};
    const uint32_t x0 = options.tile_offset.x + random_bits(random) % tile.width;
    const uint32_t y0 = options.tile_offset.y + random_bits(random) % tile.height;
    options.offset = (dwt_point){x0, y0};
    const dwt_rect area = {x0, y0, x0 + shape->width, y0 + shape->height};
    for (test_component *component = shape->components; component < shape->components + shape->count; component++) {
        const dwt_rect samples = dwt_rect_subsample(area, component->dx, component->dy);
        component->width = dwt_rect_width(samples);
        component->height = dwt_rect_height(samples);
    }
    fill_picture(shape, CONTENT_NOISE, random);
    return encode_on(reference_target(), shape, &options, 0);
}

static dwt_rect samples_of(const dwt_info *info, dwt_region region, uint32_t reduce, const test_component *component)
{
    const uint32_t x0 = info->x_offset + region.x;
    const uint32_t y0 = info->y_offset + region.y;
    const dwt_rect area = {x0, y0, x0 + region.width, y0 + region.height};
    return dwt_rect_reduce(dwt_rect_subsample(area, component->dx, component->dy), reduce);
}

static test_picture crop_of(const test_picture *whole, const dwt_info *info, const dwt_decode_options *options)
{
    test_picture crop = {.count = options->component_count ? options->component_count : whole->count};
    for (uint32_t i = 0; i < crop.count; i++) {
        const test_component *from = &whole->components[options->component_count ? options->components[i] : i];
        const dwt_rect all = samples_of(info, (dwt_region){0, 0, info->width, info->height}, options->reduce, from);
        const dwt_rect part = samples_of(info, options->region, options->reduce, from);
        test_component *to = &crop.components[i];
        *to = *from;
        to->width = dwt_rect_width(part);
        to->height = dwt_rect_height(part);
        int32_t *sample = to->samples = scratch(dwt_rect_area(part), sizeof(int32_t));
        for (uint32_t y = part.y0; y < part.y1; y++)
            for (uint32_t x = part.x0; x < part.x1; x++)
                *sample++ = from->samples[(size_t)(y - all.y0) * from->width + x - all.x0];
    }
    return crop;
}

static void assert_window_is_crop(const target *where, uint64_t seed)
{
    test_random random = {seed};
    const uint32_t width = random_between(&random, 50, 170);
    test_picture shape = new_picture(width, random_between(&random, 50, 130), seed % 3 ? 3 : 1, 8, false);
    for (uint32_t c = random_between(&random, 0, 6); c < shape.count; c++) {
        const uint32_t dx = random_between(&random, 1, 3);
        reshape_component(&shape, c, dx, random_between(&random, 1, 3), 8, false);
    }
    dwt_encode_options coding = random_structure(&random, shape.width, shape.height);
    coding.step = seed % 2 ? 0.02 : 0;
    coding.coder = seed % 5 ? DWT_CODER_HT : DWT_CODER_CLASSIC;
    const test_file file = file_with_offsets(&shape, coding, &random);
    const dwt_input input = input_of(file);
    dwt_info info = DWT_INFO_DEFAULTS;
    ck_assert_ok(where->context, dwt_read_info(where->context, &input, &info));

    dwt_decode_options options = DWT_DECODE_DEFAULTS;
    options.render = random_between(&random, 0, 1) ? DWT_RENDER_COMPONENTS : DWT_RENDER_PICTURE;
    options.reduce = random_between(&random, 0, (int32_t)DWT_MIN(coding.levels, 4u));
    const test_picture whole = decode_on(reference_target(), file, &options, 0);
    char what[96];
    snprintf(what, sizeof what, "%s, seed %llu", where->name, (unsigned long long)seed);
    for (int round = 0; round < 3; round++) {
        dwt_region *region = &options.region;
        region->width = random_between(&random, 1 << options.reduce, (int32_t)shape.width / (3 - round));
        region->height = random_between(&random, 1 << options.reduce, (int32_t)shape.height / (3 - round));
        region->x = random_between(&random, 0, (int32_t)(shape.width - region->width));
        region->y = random_between(&random, 0, (int32_t)(shape.height - region->height));
        const uint32_t picked[] = {shape.count - 1, random_bits(&random) % shape.count};
        options.components = picked;
        options.component_count = random_between(&random, 0, 1) ? 0 : random_between(&random, 1, 2);
        const test_picture window = decode_on(where, file, &options, seed + round);
        const test_picture crop = crop_of(&whole, &info, &options);
        assert_same_picture(&window, &crop, what);
    }
}

START_TEST(a_window_is_that_crop_of_the_whole)
{
    for (uint64_t seed = (uint64_t)_i * PROPERTY_CASES; seed < (_i + 1u) * PROPERTY_CASES; seed++) {
        assert_window_is_crop(target_at(_i), seed);
        forget_scratch();
    }
}
END_TEST

START_TEST(a_reduction_is_the_low_band)
{
    const target *where = target_at(_i);
    const test_picture picture = new_picture(91, 70, 1, 12, true);
    fill_picture(&picture, CONTENT_PHOTO, &(test_random){2});
    dwt_decode_options options = DWT_DECODE_DEFAULTS;
    options.reduce = 2;
    const test_picture small = decode_on(where, encode_on(where, &picture, NULL, 0), &options, 0);
    dwt_transform shape = DWT_TRANSFORM_DEFAULTS;
    shape.width = 91;
    shape.height = 70;
    shape.levels = 2;
    int32_t *bands = picture.components->samples;
    ck_assert_ok(where->context, dwt_forward(where->context, &shape, bands, bands));
    ck_assert(small.width == 23 && small.height == 18);
    for (size_t y = 0; y < 18; y++)
        ck_assert_mem_eq(&small.components->samples[y * 23], &bands[y * 91], 23 * sizeof(int32_t));
}
END_TEST

static void paint(const test_picture *picture, const int32_t *values)
{
    for (uint32_t c = 0; c < picture->count; c++)
        for (size_t i = 0; i < (size_t)picture->components[c].width * picture->components[c].height; i++)
            picture->components[c].samples[i] = values[c];
}

static void assert_renders_as(const target *where, const test_picture *flat, dwt_render render, uint32_t bits,
                              uint32_t count, const int32_t *values)
{
    dwt_decode_options options = DWT_DECODE_DEFAULTS;
    options.render = render;
    const test_picture got = decode_on(where, encode_on(where, flat, NULL, 0), &options, 1);
    const test_picture expected = new_picture(flat->width, flat->height, count, bits, false);
    paint(&expected, values);
    assert_same_picture(&got, &expected, where->name);
}

START_TEST(sycc_becomes_rgb_at_full_size)
{
    test_picture picture = new_picture(21, 11, 3, 8, false);
    picture.colour = DWT_COLOUR_YCC;
    reshape_component(&picture, 1, 2, 2, 8, false);
    reshape_component(&picture, 2, 2, 2, 8, false);
    paint(&picture, (int32_t[]){124, 86, 182});
    assert_renders_as(target_at(_i), &picture, DWT_RENDER_PICTURE, 8, 3, (int32_t[]){200, 100, 50});
    assert_renders_as(target_at(_i), &picture, DWT_RENDER_GREY, 8, 1, (int32_t[]){124});
}
END_TEST

START_TEST(any_file_renders_as_grey_or_rgb)
{
    const target *where = target_at(_i);
    test_picture picture = new_picture(9, 5, 4, 8, false);
    paint(&picture, (int32_t[]){200, 100, 50, 51});
    picture.alpha = DWT_ALPHA_STRAIGHT;
    assert_renders_as(where, &picture, DWT_RENDER_RGB, 8, 3, (int32_t[]){200, 100, 50});
    assert_renders_as(where, &picture, DWT_RENDER_GREY, 8, 1, (int32_t[]){124});
    picture.alpha = DWT_ALPHA_NONE;
    picture.colour = DWT_COLOUR_CMYK;
    assert_renders_as(where, &picture, DWT_RENDER_RGB, 8, 3, (int32_t[]){44, 124, 164});

    picture = new_picture(9, 5, 1, 4, true);
    paint(&picture, (int32_t[]){-3});
    assert_renders_as(where, &picture, DWT_RENDER_RGB, 8, 3, (int32_t[]){85, 85, 85});

    picture = new_picture(9, 5, 2, 8, false);
    picture.alpha = DWT_ALPHA_STRAIGHT;
    reshape_component(&picture, 1, 1, 1, 1, false);
    paint(&picture, (int32_t[]){7, 1});
    assert_renders_as(where, &picture, DWT_RENDER_PICTURE, 8, 2, (int32_t[]){7, 255});
}
END_TEST

START_TEST(floats_run_from_0_to_1)
{
    const target *where = target_at(_i);
    const test_picture picture = new_picture(30, 20, 3, 12, false);
    fill_picture(&picture, CONTENT_NOISE, &(test_random){4});
    const dwt_input input = input_of(encode_on(where, &picture, NULL, 0));
    dwt_decode_options options = DWT_DECODE_DEFAULTS;
    options.render = DWT_RENDER_RGB;
    dwt_image image = DWT_IMAGE_DEFAULTS;
    image.memory = where->memory;
    ck_assert_ok(where->context, dwt_decode_layout(where->context, &input, &options, &image));
    image.type = DWT_SAMPLE_F32;
    ck_assert_ok(where->context, dwt_image_allocate(where->context, &image));
    ck_assert_ok(where->context, dwt_decode(where->context, &input, &options, &image));
    float levels[30 * 20 * 3];
    copy_from_target(where, levels, image.data, sizeof levels);
    dwt_image_free(where->context, &image);
    for (size_t i = 0; i < DWT_COUNT(levels); i++) {
        const size_t pixel = i / 3;
        ck_assert_float_eq(levels[i], (float)picture.components[i % 3].samples[pixel] / 4095);
    }
}
END_TEST

START_TEST(impossible_selections_are_named)
{
    const target *where = reference_target();
    const test_picture picture = new_picture(40, 30, 3, 8, false);
    const dwt_input input = input_of(encode_on(where, &picture, NULL, 0));
    const size_t size = sizeof(dwt_decode_options);
    const struct {
        dwt_decode_options options;
        const char *words;
    } cases[] = {
        {{size, .reduce = 6}, "only 5"},
        {{size, .region = {30, 0, 11, 5}}, "40x30"},
        {{size, .region = {UINT32_MAX, 0, 2, 5}}, "40x30"},
        {{size, .region = {1, 1, 0, 5}}, "empty"},
        {{size, .reduce = 3, .region = {1, 1, 2, 2}}, "no pixel"},
        {{size, .component_count = 1, .components = (uint32_t[]){3}}, "no component 3"},
        {{size, .component_count = 1}, "NULL"},
    };
    for (size_t i = 0; i < DWT_COUNT(cases); i++) {
        dwt_image image = DWT_IMAGE_DEFAULTS;
        assert_failure(where->context, dwt_decode_layout(where->context, &input, &cases[i].options, &image),
                       DWT_ERROR_INVALID_ARGUMENT, cases[i].words);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    add_target_test(tests, a_window_is_that_crop_of_the_whole);
    add_target_test(tests, a_reduction_is_the_low_band);
    add_target_test(tests, sycc_becomes_rgb_at_full_size);
    add_target_test(tests, any_file_renders_as_grey_or_rgb);
    add_target_test(tests, floats_run_from_0_to_1);
    tcase_add_test(tests, impossible_selections_are_named);
}
