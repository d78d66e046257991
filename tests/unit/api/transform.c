/* The bare transforms against a direct 64-bit rendering of T.800 annex F. */
#include <math.h>
#include <string.h>

#include "kernels/common/portable.h"
#include "tests/support/random.h"
#include "tests/support/targets.h"

enum {
    EXTENSION = 4,
    LONGEST_LINE = 1100,
    GUARD = 0x7A7A7A7A,
};

typedef union sample {
    int32_t integer;
    float real;
} sample;

/* F.4.8.1 and F.4.8.2, on a line that is extended to both sides. */
static void lift_extended(double *y, int length, dwt_wavelet wavelet)
{
    if (wavelet == DWT_WAVELET_53) {
        for (int i = -1; i < length + 1; i += 2)
            y[i] -= floor((y[i - 1] + y[i + 1]) / 2);
        for (int i = 0; i < length; i += 2)
            y[i] += floor((y[i - 1] + y[i + 1] + 2) / 4);
        return;
    }
    static const double factors[] = {-1.586134342059924, -0.052980118572961, 0.882911075530934, 0.443506852043971};
    for (int step = 0; step < 4; step++)
        for (int i = step - 3; i < length + 3 - step; i += 2)
            y[i] += factors[step] * (y[i - 1] + y[i + 1]);
    for (int i = 0; i < length; i++)
        y[i] = i % 2 ? y[i] * 1.230174104914001 : y[i] / 1.230174104914001;
}

static void analyse_line(double *line, size_t stride, int length, dwt_wavelet wavelet)
{
    if (length <= 1)
        return;
    double buffer[LONGEST_LINE + 2 * EXTENSION] = {0};
    double *extended = buffer + EXTENSION;
    const int period = 2 * (length - 1);
    for (int i = -EXTENSION; i < length + EXTENSION; i++) {
        const int folded = (i + EXTENSION * period) % period;
        extended[i] = line[DWT_MIN(folded, period - folded) * stride];
    }
    lift_extended(extended, length, wavelet);
    for (int i = 0; i < length; i++)
        line[(i / 2 + i % 2 * ((length + 1) / 2)) * stride] = extended[i];
}

static void analyse_plane(double *plane, const dwt_transform *shape)
{
    int width = (int)shape->width;
    int height = (int)shape->height;
    for (uint32_t level = 0; level < shape->levels; level++, width = (width + 1) / 2, height = (height + 1) / 2) {
        for (int x = 0; x < width; x++)
            analyse_line(plane + x, shape->width, height, shape->wavelet);
        for (int y = 0; y < height; y++)
            analyse_line(plane + (size_t)y * shape->width, 1, width, shape->wavelet);
    }
}

static size_t samples_in(const dwt_transform *shape)
{
    return (size_t)shape->width * shape->height * shape->planes;
}

static size_t place_of(const dwt_transform *shape, dwt_strides strides, size_t index)
{
    const size_t row = index / shape->width;
    return (row / shape->height * strides.plane + row % shape->height * strides.row) / sizeof(sample) +
           index % shape->width;
}

static dwt_strides padded_strides(const dwt_transform *shape, uint32_t padding)
{
    const size_t row = (shape->width + padding) * sizeof(sample);
    return (dwt_strides){row, row * shape->height + padding * sizeof(sample)};
}

static sample *guarded_array(size_t count)
{
    return memset(scratch(count, sizeof(sample)), GUARD & 0xFF, count * sizeof(sample));
}

/* The seed picks the padding, the alignment and whether it is in place; 0 is the plainest. Arrays here have no gaps. */
static sample *transformed(const target *where, dwt_transform shape, bool inverse, const sample *given, uint32_t seed)
{
    const bool in_place = seed % 3 == 2;
    const size_t start = seed % 4;
    shape.memory = where->memory;
    shape.source = padded_strides(&shape, seed % 5);
    shape.target = in_place ? shape.source : padded_strides(&shape, seed % 7);
    const size_t count = start + DWT_MAX(shape.source.plane, shape.target.plane) / sizeof(sample) * shape.planes;
    sample *host = guarded_array(count);
    sample *to = in_place ? NULL : copy_to_target(where, host, count * sizeof(sample));
    for (size_t i = 0; i < samples_in(&shape); i++)
        host[start + place_of(&shape, shape.source, i)] = given[i];
    sample *from = copy_to_target(where, host, count * sizeof(sample));
    to = in_place ? from : to;
    ck_assert_ok(where->context,
                 (inverse ? dwt_inverse : dwt_forward)(where->context, &shape, from + start, to + start));
    copy_from_target(where, host, to, count * sizeof(sample));
    dwt_free(where->context, from);
    dwt_free(where->context, in_place ? NULL : to);

    sample *result = scratch(samples_in(&shape), sizeof(sample));
    for (size_t i = 0; i < samples_in(&shape); i++) {
        sample *at = &host[start + place_of(&shape, shape.target, i)];
        result[i] = *at;
        at->integer = GUARD;
    }
    ck_assert_msg(memcmp(host, guarded_array(count), count * sizeof(sample)) == 0, "the padding was written");
    return result;
}

static void assert_near(const dwt_transform *shape, const sample *got, const double *expected, const char *what)
{
    const bool exact = shape->wavelet == DWT_WAVELET_53;
    for (size_t i = 0; i < samples_in(shape); i++) {
        const double value = exact ? (double)got[i].integer : got[i].real;
        if (!(fabs(value - expected[i]) <= (exact ? 0 : 0.05)))
            ck_abort_msg("%s of %ux%u, %u levels: sample %zu is %g, not %g", what, shape->width, shape->height,
                         shape->levels, i, value, expected[i]);
    }
}

static void assert_follows_annex_f(const target *where, const dwt_transform *shape, uint32_t seed)
{
    const size_t count = samples_in(shape);
    sample *given = scratch(count, sizeof *given);
    double *original = scratch(count, sizeof *original);
    test_random random = {seed};
    for (size_t i = 0; i < count; i++) {
        const int32_t value = random_between(&random, 0, 4095);
        given[i] = shape->wavelet == DWT_WAVELET_53 ? (sample){.integer = value} : (sample){.real = (float)value};
        original[i] = value;
    }
    double *expected = memcpy(scratch(count, sizeof *expected), original, count * sizeof *expected);
    for (uint32_t plane = 0; plane < shape->planes; plane++)
        analyse_plane(expected + plane * (count / shape->planes), shape);

    const sample *bands = transformed(where, *shape, false, given, seed);
    const sample *returned = transformed(where, *shape, true, bands, seed / 2);
    assert_near(shape, bands, expected, "forward");
    assert_near(shape, returned, original, "inverse");
    ck_assert(memcmp(bands, transformed(reference_target(), *shape, false, given, 0), count * sizeof(sample)) == 0);
    ck_assert(memcmp(returned, transformed(reference_target(), *shape, true, bands, 0), count * sizeof(sample)) == 0);
    forget_scratch();
}

static dwt_transform shape_of(dwt_wavelet wavelet, uint32_t width, uint32_t height, uint32_t levels)
{
    dwt_transform shape = DWT_TRANSFORM_DEFAULTS;
    shape.wavelet = wavelet;
    shape.width = width;
    shape.height = height;
    shape.levels = levels;
    return shape;
}

START_TEST(odd_even_and_one_sample_sizes)
{
    static const uint32_t cases[][4] = {
        {1, 1, 5, 1},     {1, 9, 3, 2},     {10, 1, 32, 1},  {2, 2, 1, 1},     {3, 2, 2, 3},
        {5, 7, 32, 1},    {33, 20, 0, 2},   {64, 64, 6, 3},  {129, 255, 5, 1}, {256, 128, 5, 2},
        {255, 130, 4, 1}, {1031, 37, 3, 1}, {21, 700, 7, 1}, {520, 260, 2, 1},
    };
    for (uint32_t i = 0; i < 2 * DWT_COUNT(cases); i++) {
        const uint32_t *sizes = cases[i / 2];
        dwt_transform shape = shape_of((dwt_wavelet)(i % 2), sizes[0], sizes[1], sizes[2]);
        shape.planes = sizes[3];
        assert_follows_annex_f(target_at(_i), &shape, (i + _i) % 3 ? i + 31 * _i : 0);
    }
}
END_TEST

START_TEST(any_int32_comes_back_exact)
{
    const dwt_transform shape = shape_of(DWT_WAVELET_53, 150, 67, 5);
    sample *given = scratch(samples_in(&shape), sizeof *given);
    test_random random = {3};
    for (size_t i = 0; i < samples_in(&shape); i++)
        given[i].integer = (int32_t)random_bits(&random);
    const sample *bands = transformed(target_at(_i), shape, false, given, 0);
    ck_assert(memcmp(bands, transformed(reference_target(), shape, false, given, 0),
                     samples_in(&shape) * sizeof(sample)) == 0);
    ck_assert(memcmp(transformed(target_at(_i), shape, true, bands, 0), given, samples_in(&shape) * sizeof(sample)) ==
              0);
}
END_TEST

static void assert_region(dwt_region got, dwt_region expected)
{
    ck_assert_mem_eq(&got, &expected, sizeof got);
}

START_TEST(low_bands_take_the_rounded_up_half)
{
    const dwt_transform shape = shape_of(DWT_WAVELET_53, 129, 255, 2);
    assert_region(dwt_band_region(&shape, 0, DWT_BAND_LL), (dwt_region){0, 0, 129, 255});
    assert_region(dwt_band_region(&shape, 1, DWT_BAND_HL), (dwt_region){65, 0, 64, 128});
    assert_region(dwt_band_region(&shape, 1, DWT_BAND_LH), (dwt_region){0, 128, 65, 127});
    assert_region(dwt_band_region(&shape, 2, DWT_BAND_HH), (dwt_region){33, 64, 32, 64});
    assert_region(dwt_band_region(&shape, 2, DWT_BAND_LL), (dwt_region){0, 0, 33, 64});
    assert_region(dwt_band_region(&shape, 3, DWT_BAND_LL), (dwt_region){0});
    assert_region(dwt_band_region(&shape, 0, DWT_BAND_HH), (dwt_region){0});
}
END_TEST

START_TEST(bad_arrays_are_refused)
{
    dwt_context *context = target_at(_i)->context;
    int32_t *array = scratch(1000, sizeof *array);
    const dwt_transform good = shape_of(DWT_WAVELET_53, 10, 10, 2);
    dwt_transform shape = good;
    assert_failure(context, dwt_forward(context, NULL, array, array), DWT_ERROR_INVALID_ARGUMENT, "NULL");
    assert_failure(context, dwt_forward(context, &good, NULL, array), DWT_ERROR_INVALID_ARGUMENT, "source is NULL");
    assert_failure(context, dwt_inverse(context, &good, array, NULL), DWT_ERROR_INVALID_ARGUMENT, "target is NULL");
    assert_failure(context, dwt_forward(context, &good, array, array + 99), DWT_ERROR_INVALID_ARGUMENT, "overlap");
    ck_assert_ok(context, dwt_forward(context, &good, array, array + 100));
    shape.target.row = 44;
    assert_failure(context, dwt_forward(context, &shape, array, array), DWT_ERROR_INVALID_ARGUMENT, "overlap");
    shape.target.row = 36;
    assert_failure(context, dwt_forward(context, &shape, array, array + 500), DWT_ERROR_INVALID_ARGUMENT, "row stride");
    shape = good;
    shape.levels = 33;
    assert_failure(context, dwt_forward(context, &shape, array, array), DWT_ERROR_INVALID_ARGUMENT, "33 levels");
    shape = good;
    shape.memory = DWT_MEMORY_DEVICE;
    assert_failure(context, dwt_forward(context, &shape, array, array), DWT_ERROR_INVALID_ARGUMENT, "memory");
}
END_TEST

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    add_target_test(tests, odd_even_and_one_sample_sizes);
    add_target_test(tests, any_int32_comes_back_exact);
    add_target_test(tests, bad_arrays_are_refused);
    tcase_add_test(tests, low_bands_take_the_rounded_up_half);
}
