#include "tests/unit/cuda/wavelet/reference.h"

#include <stdlib.h>

#include "kernels/common/lifting.h"
#include "tests/support/runner.h"

typedef struct value_line {
    reference_value *first;
    size_t stride;
    uint32_t length, first_parity;
} value_line;

reference_plane reference_create(dwt_rect area, dwt_wavelet wavelet)
{
    const reference_plane plane = {area, wavelet, calloc(dwt_rect_area(area) + 1, sizeof(reference_value))};
    ck_assert_ptr_nonnull(plane.values);
    return plane;
}

reference_value *reference_at(const reference_plane *plane, unsigned level, unsigned orientation, uint32_t x,
                              uint32_t y)
{
    const uint64_t column = ((uint64_t)x << level) + ((uint64_t)(orientation & 1) << level >> 1);
    const uint64_t row = ((uint64_t)y << level) + ((uint64_t)(orientation >> 1) << level >> 1);
    return &plane->values[(row - plane->area.y0) * dwt_rect_width(plane->area) + (column - plane->area.x0)];
}

/* `step` counts in the forward order. */
static void lift_step(value_line line, dwt_wavelet wavelet, unsigned step, int sign)
{
    static const float factors[] = {DWT_97_ALPHA, DWT_97_BETA, DWT_97_GAMMA, DWT_97_DELTA};
    for (uint32_t i = (step + 1 + line.first_parity) % 2; i < line.length; i += 2) {
        const reference_value a = line.first[(i > 0 ? i - 1 : 1) * line.stride];
        const reference_value b = line.first[(i + 1 < line.length ? i + 1 : i - 1) * line.stride];
        reference_value *x = &line.first[i * line.stride];
        if (wavelet == DWT_WAVELET_97)
            x->real = DWT_97_LIFT(x->real, (float)sign * factors[step], a.real, b.real);
        else
            x->integer += sign * (step ? DWT_53_UPDATE(a.integer, b.integer) : -DWT_53_PREDICT(a.integer, b.integer));
    }
}

static void scale_line(value_line line, float even, float odd)
{
    for (uint32_t i = 0; i < line.length; i++)
        line.first[i * line.stride].real *= (i + line.first_parity) % 2 ? odd : even;
}

static void lift_line(value_line line, dwt_wavelet wavelet, bool inverse)
{
    const bool real = wavelet == DWT_WAVELET_97;
    if (line.length == 1) {
        if (real)
            scale_line(line, 1, inverse ? 0.5f : 2);
        else if (line.first_parity)
            line.first->integer = inverse ? line.first->integer >> 1 : line.first->integer * 2;
        return;
    }
    const unsigned steps = real ? 4 : 2;
    if (real && inverse)
        scale_line(line, DWT_97_K, DWT_97_INVERSE_K);
    for (unsigned i = 0; i < steps; i++)
        lift_step(line, wavelet, inverse ? steps - 1 - i : i, inverse ? -1 : 1);
    if (real && !inverse)
        scale_line(line, DWT_97_INVERSE_K, DWT_97_K);
}

/* Lifts the LL band of level `above`. */
static void lift_lines(const reference_plane *plane, unsigned above, bool columns, bool inverse)
{
    const dwt_rect rect = dwt_rect_reduce(plane->area, above);
    const uint32_t width = dwt_rect_width(rect), height = dwt_rect_height(rect);
    for (uint32_t i = 0; !dwt_rect_is_empty(rect) && i < (columns ? width : height); i++) {
        const value_line column = {NULL, (size_t)dwt_rect_width(plane->area) << above, height, rect.y0 % 2};
        const value_line row = {NULL, (size_t)1 << above, width, rect.x0 % 2};
        value_line chosen = columns ? column : row;
        chosen.first =
            reference_at(plane, above, DWT_BAND_LL, rect.x0 + (columns ? i : 0), rect.y0 + (columns ? 0 : i));
        lift_line(chosen, plane->wavelet, inverse);
    }
}

void reference_forward(const reference_plane *plane, unsigned levels)
{
    for (unsigned above = 0; above < levels; above++) {
        lift_lines(plane, above, true, false);
        lift_lines(plane, above, false, false);
    }
}

void reference_inverse(const reference_plane *plane, unsigned levels, unsigned reduce)
{
    for (unsigned above = levels; above-- > reduce;) {
        lift_lines(plane, above, false, true);
        lift_lines(plane, above, true, true);
    }
}
