/* Encoding and decoding give one answer on every back end, and lossless coding loses nothing. */
#include <math.h>

#include "kernels/common/portable.h"
#include "tests/support/pictures.h"

/* The stand-in is too slow for large pictures. */
#ifdef DWT_SIMT
enum {
    PROPERTY_CASES = TEST_ROUNDS(40),
    LARGE_SIDE = 192
};
#elif defined(TEST_CUDA)
enum {
    PROPERTY_CASES = TEST_ROUNDS(300),
    LARGE_SIDE = 4096
};
#else
enum {
    PROPERTY_CASES = TEST_ROUNDS(150),
    LARGE_SIDE = 1024
};
#endif

static uint32_t random_side(test_random *random)
{
    static const int32_t most[] = {3, 20, 80, 150, 300};
    return random_between(random, 1, most[random_between(random, 0, DWT_COUNT(most) - 1)]);
}

static test_picture random_picture(test_random *random)
{
    static const uint32_t usual_depths[] = {8, 8, 10, 12, 16};
    const uint32_t bits = random_between(random, 0, 1) ? usual_depths[random_between(random, 0, 4)]
                                                       : (uint32_t)random_between(random, 1, 24);
    const uint32_t width = random_side(random);
    const uint32_t height = random_side(random);
    const uint32_t count = random_between(random, 0, 1) ? 3 : random_between(random, 1, 5);
    test_picture picture = new_picture(width, height, count, bits, !random_between(random, 0, 3));
    if (count >= 3 && random_between(random, 0, 1))
        picture.colour = DWT_COLOUR_RGB;
    for (uint32_t c = random_between(random, 0, 20); c < count; c++) {
        const uint32_t dx = random_between(random, 1, 3);
        const uint32_t dy = random_between(random, 1, 3);
        reshape_component(&picture, c, dx, dy, random_between(random, 1, 24), c % 2);
    }
    fill_picture(&picture, (test_content)random_between(random, CONTENT_PHOTO, CONTENT_SPARSE), random);
    return picture;
}

START_TEST(seeded_pictures_and_structures)
{
    for (uint64_t seed = (uint64_t)_i * PROPERTY_CASES; seed < (_i + 1u) * PROPERTY_CASES; seed++) {
        test_random random = {seed};
        const test_picture picture = random_picture(&random);
        dwt_encode_options options = random_structure(&random, picture.width, picture.height);
        if (!random_between(&random, 0, 2))
            options.step = ldexp(random_between(&random, 8, 15), -random_between(&random, 4, 30));
        if (!random_between(&random, 0, 3)) {
            options.coder = DWT_CODER_CLASSIC;
            options.style = random_between(&random, 0, 1) ? random_between(&random, 0, 63) : 0;
            options.layers = random_between(&random, 1, 3);
        }
        assert_round_trip(target_at(_i), &picture, &options, seed);
        forget_scratch();
    }
}
END_TEST

START_TEST(signed_samples_and_the_upper_half_of_unsigned)
{
    static const int32_t pattern[] = {-1000, -1, 0, 1000};
    const test_picture pictures[] = {new_picture(64, 64, 1, 16, true), new_picture(64, 64, 1, 12, true),
                                     new_picture(64, 64, 1, 16, false)};
    for (size_t p = 0; p < DWT_COUNT(pictures); p++) {
        const test_component *component = pictures[p].components;
        for (size_t i = 0; i < (size_t)64 * 64; i++)
            component->samples[i] = pattern[i % 4] + (component->is_signed ? 0 : 64000);
        assert_round_trip(target_at(_i), &pictures[p], NULL, 0);
    }
}
END_TEST

START_TEST(a_sample_beyond_its_depth_is_named)
{
    static const struct {
        uint32_t count, bits;
        bool is_signed;
        int32_t value;
        const char *words;
    } cases[] = {
        {1, 12, false, 5000, "x=37, y=21 of component 0 is 5000"},
        {3, 12, false, 4096, "x=37, y=21 of component 2 is 4096"},
        {3, 7, false, 128, "is 128"},
        {1, 12, true, -2049, "is -2049"},
        {2, 24, false, -1, "is 4294967295"},
    };
    const target *where = target_at(_i);
    for (size_t i = 0; i < 2 * DWT_COUNT(cases); i++) {
        const test_picture picture = new_picture(50, 40, cases[i / 2].count, cases[i / 2].bits, cases[i / 2].is_signed);
        picture.components[picture.count - 1].samples[21 * 50 + 37] = cases[i / 2].value;
        dwt_encode_options options = DWT_ENCODE_DEFAULTS;
        options.quality = i % 2 ? 80 : 0;
        options.tile = (dwt_extent){32, 16};
        const placed_picture placed = place_picture(where, &picture, i % 2 * 4);
        dwt_output output = output_for(where, &placed.image, &options);
        assert_failure(where->context, dwt_encode(where->context, &placed.image, &options, &output),
                       DWT_ERROR_SAMPLE_RANGE, cases[i / 2].words);
    }
}
END_TEST

static void assert_content_survives(const target *where, test_picture picture, test_content content,
                                    const dwt_encode_options *options)
{
    fill_picture(&picture, content, &(test_random){picture.width});
    assert_round_trip(where, &picture, options, 0);
}

START_TEST(tiny_images_need_no_options)
{
    assert_content_survives(target_at(_i), new_picture(1, 1, 3, 8, false), CONTENT_NOISE, NULL);
    assert_content_survives(target_at(_i), new_picture(17, 3, 3, 8, false), CONTENT_NOISE, NULL);
    assert_content_survives(target_at(_i), new_picture(31, 31, 1, 8, false), CONTENT_NOISE, NULL);
}
END_TEST

START_TEST(no_decomposition)
{
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.levels = 0;
    assert_content_survives(target_at(_i), new_picture(70, 33, 1, 1, false), CONTENT_EXTREMES, &options);
    assert_content_survives(target_at(_i), new_picture(70, 33, 1, 8, false), CONTENT_EXTREMES, &options);
    assert_content_survives(target_at(_i), new_picture(70, 33, 3, 8, false), CONTENT_EXTREMES, &options);
}
END_TEST

enum {
    PATTERN_SIDE = 128
};

/* The signs with which a line's samples add to a coefficient in the middle of a band, found by pushing each through. */
static void filter_signs(uint32_t level, bool high, int signs[PATTERN_SIDE])
{
    dwt_context *context = reference_target()->context;
    dwt_transform line = DWT_TRANSFORM_DEFAULTS;
    line.width = PATTERN_SIDE;
    line.height = 1;
    line.levels = level;
    const dwt_region band = dwt_band_region(&line, level, high ? DWT_BAND_HL : DWT_BAND_LL);
    for (size_t x = 0; x < PATTERN_SIDE; x++) {
        int32_t impulse[PATTERN_SIDE] = {0};
        impulse[x] = 1 << 24;
        ck_assert_ok(context, dwt_forward(context, &line, impulse, impulse));
        signs[x] = impulse[band.x + band.width / 2] < 0 ? -1 : 1;
    }
}

START_TEST(the_worst_case_of_the_filter_at_full_swing)
{
    static const struct {
        uint32_t count, bits;
    } kinds[] = {{1, 1}, {1, 8}, {3, 8}, {1, 10}, {3, 9}, {3, 24}};
    for (size_t variant = 0; variant < 2 * DWT_COUNT(kinds); variant++) {
        int signs[PATTERN_SIDE];
        filter_signs(5, variant % 2, signs);
        const test_picture picture =
            new_picture(PATTERN_SIDE, PATTERN_SIDE, kinds[variant / 2].count, kinds[variant / 2].bits, false);
        /* Green opposes red and blue, which gives both colour differences their full range. */
        for (uint32_t c = 0; c < picture.count; c++)
            for (size_t i = 0; i < (size_t)PATTERN_SIDE * PATTERN_SIDE; i++)
                if ((signs[i % PATTERN_SIDE] == signs[i / PATTERN_SIDE]) != (c == 1))
                    picture.components[c].samples[i] = highest_sample(picture.components);
        assert_round_trip(target_at(_i), &picture, NULL, 0);
    }
}
END_TEST

START_TEST(noise_fits_the_buffers)
{
    assert_content_survives(target_at(_i), new_picture(64, 64, 3, 8, false), CONTENT_NOISE, NULL);
    assert_content_survives(target_at(_i), new_picture(64, 64, 3, 24, false), CONTENT_EXTREMES, NULL);
    assert_content_survives(target_at(_i), new_picture(LARGE_SIDE, LARGE_SIDE, 1, 16, false), CONTENT_NOISE, NULL);
}
END_TEST

START_TEST(flat_code_blocks)
{
    static const dwt_extent blocks[] = {{128, 32}, {128, 16}, {1024, 4}, {4, 1024}};
    for (size_t i = 0; i < DWT_COUNT(blocks); i++) {
        dwt_encode_options options = DWT_ENCODE_DEFAULTS;
        options.block = blocks[i];
        options.levels = 1;
        assert_content_survives(target_at(_i),
                                new_picture(2 * blocks[i].width + 9, 2 * blocks[i].height + 5, 1, 8, false),
                                CONTENT_PHOTO, &options);
    }
}
END_TEST

START_TEST(many_bands_stay_plain_bands)
{
    static const uint32_t counts[] = {4, 8, 13};
    const target *where = target_at(_i);
    for (size_t i = 0; i < DWT_COUNT(counts); i++) {
        const test_picture picture = new_picture(40, 30, counts[i], 16, false);
        assert_content_survives(where, picture, CONTENT_PHOTO, NULL);
        const dwt_input input = input_of(encode_on(where, &picture, NULL, 0));
        dwt_info info = DWT_INFO_DEFAULTS;
        ck_assert_ok(where->context, dwt_read_info(where->context, &input, &info));
        ck_assert(!info.colour_transform);
        ck_assert_int_eq(info.alpha, DWT_ALPHA_NONE);
        ck_assert_int_eq(info.colour, DWT_COLOUR_GREY);
    }
}
END_TEST

START_TEST(higher_quality_is_larger_and_closer)
{
    const test_picture picture = new_picture(160, 120, 3, 8, false);
    fill_picture(&picture, CONTENT_PHOTO, &(test_random){5});
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    size_t last_size = 0;
    double last_psnr = 15;
    for (int quality = 1; quality <= 100; quality += 33) {
        options.quality = quality;
        const test_file file = encode_on(target_at(_i), &picture, &options, 0);
        const test_picture decoded = decode_on(target_at(_i), file, NULL, 0);
        ck_assert_uint_gt(file.size, last_size);
        ck_assert_double_gt(psnr_between(&picture, &decoded), last_psnr);
        last_size = file.size;
        last_psnr = psnr_between(&picture, &decoded);
    }
    ck_assert_double_gt(last_psnr, 48);
}
END_TEST

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    add_target_test(tests, seeded_pictures_and_structures);
    add_target_test(tests, signed_samples_and_the_upper_half_of_unsigned);
    add_target_test(tests, a_sample_beyond_its_depth_is_named);
    add_target_test(tests, tiny_images_need_no_options);
    add_target_test(tests, no_decomposition);
    add_target_test(tests, the_worst_case_of_the_filter_at_full_swing);
    add_target_test(tests, noise_fits_the_buffers);
    add_target_test(tests, flat_code_blocks);
    add_target_test(tests, many_bands_stay_plain_bands);
    add_target_test(tests, higher_quality_is_larger_and_closer);
}
