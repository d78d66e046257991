/* Targets for each layer, the grid's offsets, tile-parts and the delivery profiles. */
#include <string.h>

#include "kernels/common/portable.h"
#include "tests/support/pictures.h"

static test_picture filled(uint32_t width, uint32_t height, uint32_t count, uint32_t bits, test_content content)
{
    const test_picture picture = new_picture(width, height, count, bits, false);
    fill_picture(&picture, content, &(test_random){width});
    return picture;
}

static test_file encode_alike(const target *where, const test_picture *picture, const dwt_encode_options *options)
{
    const test_file file = encode_on(where, picture, options, 1);
    assert_same_file(file, encode_on(reference_target(), picture, options, 0), where->name);
    return file;
}

static dwt_encode_options layered(dwt_target_unit unit, const double targets[3])
{
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.coder = DWT_CODER_CLASSIC;
    options.layers = 3;
    options.layer_unit = unit;
    memcpy(options.layer_targets, targets, 3 * sizeof *targets);
    return options;
}

static dwt_encode_options of_profile(dwt_profile profile)
{
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.coder = DWT_CODER_CLASSIC;
    ck_assert_int_eq(dwt_use_profile(&options, profile), DWT_OK);
    return options;
}

static dwt_info info_of(test_file file)
{
    dwt_info info = DWT_INFO_DEFAULTS;
    const dwt_input input = input_of(file);
    ck_assert_int_eq(dwt_read_info(reference_target()->context, &input, &info), DWT_OK);
    return info;
}

/* Of a file with one tile. Coded bytes never look like SOT. Returns how many there are. */
static size_t find_parts(test_file file, size_t *starts)
{
    size_t count = 0;
    for (size_t at = 0; at + 4 < file.size; at++)
        if (memcmp(file.bytes + at, "\xFF\x90\x00\x0A", 4) == 0)
            starts[count++] = at;
    starts[count] = file.size - 2;
    return count;
}

START_TEST(each_layer_keeps_to_its_ceiling)
{
    const test_picture picture = filled(120, 90, 3, 8, CONTENT_PHOTO);
    for (int lossless = 0; lossless < 2; lossless++) {
        const double ceilings[] = {900, 2500, lossless ? DWT_LOSSLESS : 5000};
        dwt_encode_options options = layered(DWT_TARGET_BYTES, ceilings);
        options.order = DWT_ORDER_LRCP;
        options.tile_parts = DWT_TILE_PARTS_BY_LAYER;
        const test_file file = encode_alike(target_at(_i), &picture, &options);
        size_t starts[8] = {0};
        ck_assert_uint_eq(find_parts(file, starts), 3);
        for (int layer = 0; layer < 3 - lossless; layer++) {
            const size_t later_headers = (size_t)14 * (2 - layer), size = starts[layer + 1] + later_headers + 2;
            ck_assert_msg(size <= ceilings[layer] && size >= 0.95 * ceilings[layer], "layer %d: %zu", layer, size);
        }
        const test_picture decoded = decode_on(reference_target(), file, NULL, 0);
        if (lossless)
            assert_same_picture(&decoded, &picture, "the last layer");
    }
}
END_TEST

START_TEST(each_layer_reaches_its_psnr)
{
    const double floors[] = {26, 32, 38};
    const test_picture picture = filled(80, 64, 1, 8, CONTENT_PHOTO);
    const dwt_encode_options options = layered(DWT_TARGET_PSNR, floors);
    const test_file file = encode_alike(target_at(_i), &picture, &options);
    dwt_decode_options some = DWT_DECODE_DEFAULTS;
    for (some.layers = 1; some.layers <= 3; some.layers++) {
        const test_picture decoded = decode_on(reference_target(), file, &some, 0);
        const double beyond = psnr_between(&picture, &decoded) - floors[some.layers - 1];
        ck_assert_msg(beyond >= 0 && beyond < 1, "layer %u is %g dB beyond", some.layers, beyond);
    }
}
END_TEST

START_TEST(a_stated_wavelet_stays)
{
    const test_picture picture = filled(64, 64, 1, 8, CONTENT_PHOTO);
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.coder = DWT_CODER_CLASSIC;
    for (options.wavelet = DWT_USE_53; options.wavelet <= DWT_USE_97; options.wavelet++) {
        options.max_bytes = options.wavelet == DWT_USE_53 ? 600 : 100000;
        const test_file file = encode_alike(target_at(_i), &picture, &options);
        const dwt_info info = info_of(file);
        ck_assert_uint_le(file.size, options.max_bytes);
        ck_assert_int_eq(dwt_info_component(&info, 0)->wavelet,
                         options.wavelet == DWT_USE_53 ? DWT_WAVELET_53 : DWT_WAVELET_97);
    }
}
END_TEST

START_TEST(offsets_and_guard_bits_change_no_sample)
{
    test_random random = {17};
    for (int round = 0; round < TEST_ROUNDS(12); round++) {
        const test_picture picture = filled(random_between(&random, 1, 50), random_between(&random, 1, 50),
                                            1 + round % 3, random_between(&random, 1, 16), CONTENT_EXTREMES);
        dwt_encode_options options = DWT_ENCODE_DEFAULTS;
        const int32_t far = round % 4 ? 300 : INT32_MAX - 100;
        options.coder = round % 2 ? DWT_CODER_CLASSIC : DWT_CODER_HT;
        options.guard_bits = 1 + round % 7;
        options.tile = round % 3 ? (dwt_extent){37, 29} : (dwt_extent){0, 0};
        options.tile_offset = (dwt_point){far - random_between(&random, 0, 300), random_between(&random, 0, 300)};
        options.offset = (dwt_point){options.tile_offset.x + random_between(&random, 0, 36),
                                     options.tile_offset.y + random_between(&random, 0, 28)};
        assert_round_trip(target_at(_i), &picture, &options, round);
    }
}
END_TEST

/* In grey noise the first component wants every byte. A high frame rate makes a small picture meet the limits. */
START_TEST(cinema_keeps_each_tile_part_within_its_limit)
{
    const test_picture picture = filled(192, 160, 3, 12, CONTENT_NOISE);
    for (uint32_t c = 1; c < 3; c++)
        memcpy(picture.components[c].samples, picture.components->samples, (size_t)192 * 160 * sizeof(int32_t));
    for (dwt_profile profile = DWT_PROFILE_CINEMA_2K; profile <= DWT_PROFILE_CINEMA_4K; profile++) {
        dwt_encode_options options = of_profile(profile);
        options.fps = 1000;
        const test_file file = encode_alike(target_at(_i), &picture, &options);
        size_t starts[8], largest = 0;
        const size_t parts = find_parts(file, starts);
        for (size_t part = 0; part < parts; part++)
            largest = DWT_MAX(largest, starts[part + 1] - starts[part]);
        const bool is_2k = profile == DWT_PROFILE_CINEMA_2K;
        ck_assert(parts == (is_2k ? 3 : 6) && info_of(file).profile == (is_2k ? 3 : 4));
        ck_assert_msg(file.size <= 31250 && largest <= 25000 && (is_2k ? largest > 24500 : file.size > 30900),
                      "%zu bytes, %zu in one part", file.size, largest);
    }
}
END_TEST

START_TEST(imf_states_its_level_and_keeps_it_only_while_it_holds)
{
    static const struct {
        uint64_t ceiling;
        uint32_t rsiz, after_transcoding;
    } cases[] = {{0, 0x0701, 0x0701}, {1000000, 0x0411, 0}, {1500000, 0x0424, 0}, {4000000, 0x0435, 0}};
    const test_picture picture = filled(64, 40, 3, 10, CONTENT_PHOTO);
    for (size_t i = 0; i < DWT_COUNT(cases); i++) {
        dwt_encode_options options = of_profile(DWT_PROFILE_IMF);
        options.max_bytes = cases[i].ceiling;
        test_file file = encode_on(reference_target(), &picture, &options, 0);
        ck_assert_uint_eq(info_of(file).profile, cases[i].rsiz);
        dwt_transcode_options to = DWT_TRANSCODE_DEFAULTS;
        to.container = DWT_CONTAINER_BARE;
        for (to.coder = DWT_CODER_HT; to.coder <= DWT_CODER_CLASSIC; to.coder++) {
            file = transcode_on(reference_target(), file, &to);
            ck_assert_uint_eq(info_of(file).tile_parts, 3);
        }
        ck_assert_uint_eq(info_of(file).profile, cases[i].after_transcoding);
    }
}
END_TEST

START_TEST(imf_with_ht_bounds_its_magnitudes)
{
    const test_picture picture = filled(40, 40, 3, 16, CONTENT_EXTREMES);
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    ck_assert_int_eq(dwt_use_profile(&options, DWT_PROFILE_IMF), DWT_OK);
    options.max_bytes = 1000000;
    const test_file file = encode_on(reference_target(), &picture, &options, 0);
    const uint8_t *cap = memmem(file.bytes, file.size, "\xFF\x50\x00\x08", 4);
    ck_assert(cap && (cap[9] & 31) + 8 <= 21);
}
END_TEST

START_TEST(a_profile_that_is_only_named_is_refused)
{
    dwt_context *context = reference_target()->context;
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    for (options.profile = DWT_PROFILE_NDNP; options.profile <= DWT_PROFILE_IMF + 1; options.profile++)
        assert_failure(context, dwt_encode_check(context, &options), DWT_ERROR_INVALID_ARGUMENT, "profile");
    ck_assert_int_eq(dwt_use_profile(&options, DWT_PROFILE_NONE), DWT_ERROR_INVALID_ARGUMENT);
}
END_TEST

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    add_target_test(tests, each_layer_keeps_to_its_ceiling);
    add_target_test(tests, each_layer_reaches_its_psnr);
    add_target_test(tests, a_stated_wavelet_stays);
    add_target_test(tests, offsets_and_guard_bits_change_no_sample);
    add_target_test(tests, cinema_keeps_each_tile_part_within_its_limit);
    tcase_add_test(tests, imf_states_its_level_and_keeps_it_only_while_it_holds);
    tcase_add_test(tests, imf_with_ht_bounds_its_magnitudes);
    tcase_add_test(tests, a_profile_that_is_only_named_is_refused);
}
