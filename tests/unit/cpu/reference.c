#include "tests/unit/cpu/reference.h"

#include "kernels/common/lifting.h"
#include "kernels/cpu/block.h"

typedef struct line {
    reference_value *values;
    size_t stride;
    uint32_t start, count;
} line;

reference_plane reference_new(dwt_arena *arena, dwt_rect area)
{
    const size_t count = dwt_rect_area(area) + DWT_BLOCK_ROW_SLACK;
    return (reference_plane){area, dwt_arena_take_zeroed(arena, count, sizeof(reference_value))};
}

static void lift_step(line samples, dwt_wavelet wavelet, unsigned step, int sign)
{
    static const float factors[] = {DWT_97_ALPHA, DWT_97_BETA, DWT_97_GAMMA, DWT_97_DELTA};
    for (uint32_t i = (samples.start + step + 1) % 2; i < samples.count; i += 2) {
        reference_value *x = &samples.values[i * samples.stride];
        const reference_value a = samples.values[(i ? i - 1 : 1) * samples.stride];
        const reference_value b = samples.values[(i + 1 < samples.count ? i + 1 : i - 1) * samples.stride];
        if (wavelet == DWT_WAVELET_97)
            x->real = DWT_97_LIFT(x->real, (float)sign * factors[step], a.real, b.real);
        else
            x->integer += sign * (step ? DWT_53_UPDATE(a.integer, b.integer) : -DWT_53_PREDICT(a.integer, b.integer));
    }
}

static void scale(line samples, float even, float odd)
{
    for (uint32_t i = 0; i < samples.count; i++)
        samples.values[i * samples.stride].real *= (samples.start + i) % 2 ? odd : even;
}

static void lift_line(line samples, dwt_wavelet wavelet, bool inverse)
{
    const bool is_real = wavelet == DWT_WAVELET_97;
    if (samples.count == 1) {
        if (is_real)
            scale(samples, 1, inverse ? 0.5f : 2);
        else if (samples.start % 2)
            samples.values->integer = inverse ? samples.values->integer >> 1 : samples.values->integer * 2;
        return;
    }
    if (is_real && inverse)
        scale(samples, DWT_97_K, DWT_97_INVERSE_K);
    for (unsigned i = 0, steps = is_real ? 4 : 2; i < steps; i++)
        lift_step(samples, wavelet, inverse ? steps - 1 - i : i, inverse ? -1 : 1);
    if (is_real && !inverse)
        scale(samples, DWT_97_INVERSE_K, DWT_97_K);
}

static void lift_lines(reference_plane plane, dwt_wavelet wavelet, bool columns, bool inverse)
{
    const uint32_t width = dwt_rect_width(plane.area), height = dwt_rect_height(plane.area);
    for (size_t i = 0; width && height && i < (columns ? width : height); i++)
        lift_line(columns ? (line){plane.values + i, width, plane.area.y0, height}
                          : (line){plane.values + i * width, 1, plane.area.x0, width},
                  wavelet, inverse);
}

static reference_value *place_in_bands(const reference_plane bands[4], uint32_t x, uint32_t y)
{
    return reference_at(bands[x % 2 + y % 2 * 2], x / 2, y / 2);
}

void reference_forward(dwt_arena *arena, dwt_wavelet wavelet, reference_plane plane, reference_plane bands[4])
{
    lift_lines(plane, wavelet, true, false);
    lift_lines(plane, wavelet, false, false);
    for (unsigned orientation = 0; orientation < 4; orientation++)
        bands[orientation] = reference_new(arena, dwt_rect_band(plane.area, orientation));
    for (uint32_t y = plane.area.y0; y < plane.area.y1; y++)
        for (uint32_t x = plane.area.x0; x < plane.area.x1; x++)
            *place_in_bands(bands, x, y) = *reference_at(plane, x, y);
}

reference_plane reference_inverse(dwt_arena *arena, dwt_wavelet wavelet, dwt_rect area, const reference_plane bands[4])
{
    const reference_plane plane = reference_new(arena, area);
    for (uint32_t y = area.y0; y < area.y1; y++)
        for (uint32_t x = area.x0; x < area.x1; x++)
            *reference_at(plane, x, y) = *place_in_bands(bands, x, y);
    lift_lines(plane, wavelet, false, true);
    lift_lines(plane, wavelet, true, true);
    return plane;
}
