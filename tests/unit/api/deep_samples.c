/* Floats, integers of more than 24 bits, and a cinema master's top bits, on every back end. */
#include <stdlib.h>
#include <string.h>

#include "kernels/common/samples.h"
#include "tests/support/pictures.h"

static size_t count_of(const dwt_image *image)
{
    return (size_t)image->width * image->height * image->components;
}

static size_t size_of(const dwt_image *image)
{
    return count_of(image) * dwt_sample_size(image->type);
}

static dwt_image blank_image(uint32_t width, uint32_t height, uint32_t components, dwt_sample_type type)
{
    dwt_image image = DWT_IMAGE_DEFAULTS;
    image.width = width;
    image.height = height;
    image.components = components;
    image.type = type;
    image.data = scratch(size_of(&image), 1);
    return image;
}

static void set_sample(const dwt_image *image, size_t index, uint32_t bits)
{
    dwt_store_sample((uint8_t *)image->data + index * dwt_sample_size(image->type), image->type, (int32_t)bits);
}

/* A float's bits. */
static int32_t sample_at(const dwt_image *image, size_t index)
{
    const size_t size = dwt_sample_size(image->type);
    return dwt_load_sample((uint8_t *)image->data + index * size, size == 2 ? DWT_SAMPLE_S16 : DWT_SAMPLE_S32);
}

/* Noise, zeros and the ends of the range, which as floats include every kind of NaN. */
static void fill_awkwardly(const dwt_image *image, test_random *random)
{
    const uint32_t sign = 1u << (8 * dwt_sample_size(image->type) - 1), extremes[] = {0, sign, sign - 1, UINT32_MAX};
    const int32_t calm = random_between(random, 0, 8);
    for (size_t i = 0; i < count_of(image); i++)
        set_sample(image, i,
                   random_between(random, 0, calm) ? extremes[calm % 2 ? 0 : random_bits(random) % 4]
                                                   : random_bits(random));
}

/* Finite as floats of either size, and negative in every other component. */
static void fill_smoothly(const dwt_image *image)
{
    const unsigned shift = 8 * (unsigned)dwt_sample_size(image->type) - 16;
    for (size_t i = 0; i < count_of(image); i++) {
        const size_t pixel = i / image->components, x = pixel % image->width, y = pixel / image->width;
        set_sample(image, i,
                   (uint32_t)((i % image->components % 2 << 15) + 0x3000 + 9 * x + 5 * y + x * y % 7) << shift);
    }
}

static dwt_status try_encode(const target *where, dwt_image image, const dwt_encode_options *options, test_file *file)
{
    dwt_output output = DWT_OUTPUT_DEFAULTS;
    uint64_t bound;
    const dwt_status bounded = dwt_encode_bound(where->context, &image, options, &bound);
    if (bounded != DWT_OK)
        return bounded;
    output.data = scratch(output.capacity = bound, 1);
    image.memory = where->memory;
    image.data = copy_to_target(where, image.data, size_of(&image));
    const dwt_status status = dwt_encode(where->context, &image, options, &output);
    if (status == DWT_OK)
        *file = (test_file){output.data, output.size};
    dwt_free(where->context, image.data);
    return status;
}

static test_file encode(const target *where, dwt_image image, const dwt_encode_options *options)
{
    test_file file = {0};
    ck_assert_ok(where->context, try_encode(where, image, options, &file));
    return file;
}

static dwt_image decode(const target *where, test_file file, const dwt_decode_options *options)
{
    const dwt_input input = input_of(file);
    dwt_image image = DWT_IMAGE_DEFAULTS;
    ck_assert_ok(where->context, dwt_decode_layout(where->context, &input, options, &image));
    const dwt_image result = blank_image(image.width, image.height, image.components, image.type);
    image.memory = where->memory;
    image.data = copy_to_target(where, result.data, size_of(&image));
    ck_assert_ok(where->context, dwt_decode(where->context, &input, options, &image));
    copy_from_target(where, result.data, image.data, size_of(&image));
    dwt_free(where->context, image.data);
    return result;
}

static void assert_window(const dwt_image *got, const dwt_image *whole, uint32_t x, uint32_t y)
{
    ck_assert_int_eq(got->type, whole->type);
    const size_t pixel = got->components * dwt_sample_size(got->type);
    for (size_t row = 0; row < got->height; row++)
        ck_assert_mem_eq((uint8_t *)got->data + row * got->width * pixel,
                         (uint8_t *)whole->data + ((y + row) * whole->width + x) * pixel, got->width * pixel);
}

static void check_seeded_pictures(const target *where, dwt_sample_type type, int rounds, int32_t most_side)
{
    for (int seed = 0; seed < rounds; seed++) {
        test_random random = {(uint64_t)seed * 8 + type};
        const uint32_t width = random_between(&random, 1, seed % 3 ? most_side : 4);
        const uint32_t height = random_between(&random, 1, seed % 4 ? most_side : 4);
        const dwt_image image = blank_image(width, height, random_between(&random, 1, 5), type);
        dwt_encode_options options = random_structure(&random, width, height);
        options.offset = (dwt_point){options.tile.width ? 0 : seed % 5, options.tile.width ? 0 : seed % 7};
        options.coder = type == DWT_SAMPLE_F16 && seed % 4 == 1 ? DWT_CODER_CLASSIC : DWT_CODER_HT;
        options.step = seed % 5 == 2 ? 1e-5 : 0;
        if (options.step != 0)
            fill_smoothly(&image);
        else
            fill_awkwardly(&image, &random);
        const test_file file = encode(where, image, &options);
        assert_same_file(file, encode(reference_target(), image, &options), "deep samples");
        const dwt_image whole = decode(where, file, NULL);
        const dwt_image expected = options.step != 0 ? decode(reference_target(), file, NULL) : image;
        assert_window(&whole, &expected, 0, 0);
        int64_t peak = 0;
        for (size_t i = 0; i < count_of(&image); i++)
            peak = DWT_MAX(peak, llabs((int64_t)sample_at(&whole, i) - sample_at(&image, i)));
        ck_assert_int_le(peak, type == DWT_SAMPLE_F16 ? 8 : 8 << 16);

        dwt_decode_options window = DWT_DECODE_DEFAULTS;
        window.region.x = random_between(&random, 0, (int32_t)width - 1);
        window.region.y = random_between(&random, 0, (int32_t)height - 1);
        window.region.width = random_between(&random, 1, (int32_t)(width - window.region.x));
        window.region.height = random_between(&random, 1, (int32_t)(height - window.region.y));
        const dwt_image part = decode(where, file, &window);
        assert_window(&part, &whole, window.region.x, window.region.y);
    }
}

START_TEST(halves_survive)
{
    check_seeded_pictures(target_at(_i), DWT_SAMPLE_F16, TEST_ROUNDS(16), 50);
}
END_TEST

START_TEST(halves_are_coded_in_numeric_order)
{
    static const uint16_t patterns[] = {0x0000, 0x8000, 0x3C00, 0xBC00, 0x7C00, 0xFC00, 0x7FFF, 0xFFFF};
    static const int16_t integers[] = {0, -1, 0x3C00, -0x3C01, 0x7C00, -0x7C01, INT16_MAX, INT16_MIN};
    dwt_image image = blank_image(4, 2, 1, DWT_SAMPLE_F16);
    memcpy(image.data, patterns, sizeof patterns);
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.container = DWT_CONTAINER_BARE;
    const test_file file = encode(target_at(_i), image, &options);
    uint8_t *nlt = memmem(file.bytes, file.size, "\xFF\x76\0\6\xFF\xFF\x8F\3", 8);
    ck_assert_ptr_nonnull(nlt);
    nlt[7] = 0;
    image = decode(target_at(_i), file, NULL);
    ck_assert_int_eq(image.type, DWT_SAMPLE_S16);
    ck_assert_mem_eq(image.data, integers, sizeof integers);
}
END_TEST

START_TEST(loss_is_refused_for_what_is_not_finite)
{
    static const uint32_t halves[] = {0x7BFF, 0xFBFF, 0x7C00, 0xFC00, 0x7E00, 0xFFFF};
    static const uint32_t singles[] = {0x7F7FFFFF, 0xFF7FFFFF, 0x7F800000, 0xFF800000, 0x7FC00000, 0xFFFFFFFF};
    const target *where = target_at(_i);
    for (int is_single = 0; is_single <= (where->backend == DWT_BACKEND_CPU); is_single++)
        for (size_t i = 0; i < DWT_COUNT(halves); i++) {
            const dwt_image image = blank_image(30, 20, 3, is_single ? DWT_SAMPLE_F32 : DWT_SAMPLE_F16);
            fill_smoothly(&image);
            set_sample(&image, count_of(&image) - 1, is_single ? singles[i] : halves[i]);
            dwt_encode_options options = DWT_ENCODE_DEFAULTS;
            options.tile = (dwt_extent){16, 16};
            options.max_bytes = 700;
            test_file file = {0};
            const dwt_status status = try_encode(where, image, &options, &file);
            ck_assert_int_eq(status, i < 2 ? DWT_OK : DWT_ERROR_SAMPLE_RANGE);
            ck_assert_uint_le(file.size, options.max_bytes);
        }
}
END_TEST

START_TEST(cinema_takes_the_top_12_bits)
{
    test_random random = {3};
    const dwt_image master = blank_image(40, 24, 3, DWT_SAMPLE_U16);
    dwt_image top = blank_image(40, 24, 3, DWT_SAMPLE_U16);
    top.bits = 12;
    fill_awkwardly(&master, &random);
    for (size_t i = 0; i < count_of(&master); i++)
        set_sample(&top, i, (uint16_t)sample_at(&master, i) >> 4);
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    ck_assert_int_eq(dwt_use_profile(&options, DWT_PROFILE_CINEMA_2K), DWT_OK);
    options.max_bytes = 1500;
    assert_same_file(encode(target_at(_i), master, &options), encode(reference_target(), top, &options), "cinema");
}
END_TEST

#ifdef TEST_CUDA
START_TEST(wide_samples_are_for_the_cpu)
{
    const dwt_image image = blank_image(40, 30, 1, DWT_SAMPLE_F32);
    fill_smoothly(&image);
    const test_file file = encode(reference_target(), image, NULL);
    const dwt_input input = input_of(file);
    dwt_output output = output_for(reference_target(), &image, NULL);
    dwt_context *cuda = target_at(_i)->context;
    assert_failure(cuda, dwt_encode(cuda, &image, NULL, &output), DWT_ERROR_UNSUPPORTED, "only on the CPU");
    assert_failure(cuda, dwt_decode(cuda, &input, NULL, &image), DWT_ERROR_UNSUPPORTED, "only on the CPU");

    /* With so much to come, the GPU is chosen for any picture as large as this that it can take. */
    dwt_context_options settings = DWT_CONTEXT_DEFAULTS;
    settings.threads = 1;
    settings.expected_samples = (uint64_t)1 << 50;
    target automatic = {.memory = DWT_MEMORY_HOST};
    ck_assert_int_eq(dwt_context_create(&settings, &automatic.context), DWT_OK);
    const dwt_image large = blank_image(1024, 1024, 1, DWT_SAMPLE_U32);
    const dwt_image decoded = decode(&automatic, encode(&automatic, large, NULL), NULL);
    ck_assert_int_eq(dwt_context_backend(automatic.context), DWT_BACKEND_CPU);
    assert_window(&decoded, &large, 0, 0);
    dwt_context_destroy(automatic.context);
}
END_TEST
#else
START_TEST(wide_samples_survive)
{
    check_seeded_pictures(target_at(_i), DWT_SAMPLE_F32, TEST_ROUNDS(16), 300);
    check_seeded_pictures(target_at(_i), DWT_SAMPLE_U32, TEST_ROUNDS(16), 70);
    check_seeded_pictures(target_at(_i), DWT_SAMPLE_S32, TEST_ROUNDS(16), 20);
}
END_TEST

/* The 5/3 knows nothing of depth, so the fused kernels say what each resolution of small numbers must be. */
START_TEST(the_wide_path_reduces_as_the_fused_one)
{
    test_random random = {5};
    dwt_image image = blank_image(531, 301, 3, DWT_SAMPLE_S32);
    for (size_t i = 0; i < count_of(&image); i++)
        set_sample(&image, i, (uint32_t)random_between(&random, -99999, 99999));
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.offset = (dwt_point){3, 125};
    const test_file wide = encode(target_at(_i), image, &options);
    image.bits = 24;
    const test_file fused = encode(target_at(_i), image, &options);
    dwt_decode_options reduced = DWT_DECODE_DEFAULTS;
    for (reduced.reduce = 1; reduced.reduce <= options.levels; reduced.reduce += 2) {
        const dwt_image got = decode(target_at(_i), wide, &reduced), expected = decode(target_at(_i), fused, &reduced);
        assert_window(&got, &expected, 0, 0);
    }
}
END_TEST

START_TEST(components_may_mix_their_types)
{
    static const dwt_sample_type types[] = {DWT_SAMPLE_F16, DWT_SAMPLE_U32, DWT_SAMPLE_F32, DWT_SAMPLE_U8};
    dwt_context *context = target_at(_i)->context;
    test_random random = {1};
    dwt_image parts[DWT_COUNT(types)], image = blank_image(33, 21, DWT_COUNT(types), DWT_SAMPLE_U8);
    dwt_plane planes[DWT_COUNT(types)];
    for (size_t c = 0; c < DWT_COUNT(types); c++) {
        parts[c] = blank_image(image.width, image.height, 1, types[c]);
        fill_awkwardly(&parts[c], &random);
        planes[c] = dwt_image_plane(&parts[c], 0);
    }
    image.planes = planes;
    dwt_output output = output_for(target_at(_i), &image, NULL);
    ck_assert_ok(context, dwt_encode(context, &image, NULL, &output));
    const test_file file = {output.data, output.size};
    const dwt_input input = input_of(file);
    assert_failure(context, dwt_decode_layout(context, &input, NULL, &image), DWT_ERROR_UNSUPPORTED, "differ in type");
    for (uint32_t c = 0; c < DWT_COUNT(types); c++) {
        dwt_decode_options options = DWT_DECODE_DEFAULTS;
        options.components = &c;
        options.component_count = 1;
        const dwt_image decoded = decode(target_at(_i), file, &options);
        assert_window(&decoded, &parts[c], 0, 0);
    }
}
END_TEST
#endif

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    add_target_test(tests, halves_survive);
    add_target_test(tests, halves_are_coded_in_numeric_order);
    add_target_test(tests, loss_is_refused_for_what_is_not_finite);
    add_target_test(tests, cinema_takes_the_top_12_bits);
#ifdef TEST_CUDA
    add_target_test(tests, wide_samples_are_for_the_cpu);
#else
    add_target_test(tests, wide_samples_survive);
    add_target_test(tests, the_wide_path_reduces_as_the_fused_one);
    add_target_test(tests, components_may_mix_their_types);
#endif
}
