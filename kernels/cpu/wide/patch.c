/*
 * One level of the wavelet for one patch, with the pixels and the colour transform if it is the top one. The patch is
 * lifted with the wavelet's reach around it, as if that were a small tile.
 */
#include <assert.h>
#include <string.h>

#include "kernels/common/colour.h"
#include "kernels/cpu/wide/wide.h"

enum {
    ROWS_AHEAD = 2, /* even, so that the row is of the same bands */
    CACHE_LINE = 64,
};

/* One row of a patch, with its columns in their own order. */
typedef struct line {
    dwt_wide at[DWT_WIDE_PATCH_WIDTH + 2 * DWT_97_REACH];
} line;

/* The steps of lifting.h, in their forward order. Even ones change odd samples. */
static int step_count(const dwt_wide_level *level)
{
    return level->is_reversible ? 2 : 4;
}

static void lift(const dwt_wide_level *level, int step, bool inverse, dwt_wide *restrict own, const dwt_wide *a,
                 const dwt_wide *b, size_t count)
{
    static const double factors[] = {DWT_97_ALPHA, DWT_97_BETA, DWT_97_GAMMA, DWT_97_DELTA};
    const double factor = inverse ? -factors[step] : factors[step];
    if (!level->is_reversible)
        for (size_t i = 0; i < count; i++)
            own[i].real = DWT_97_LIFT(own[i].real, factor, a[i].real, b[i].real);
    else if (step == 0 && !inverse)
        for (size_t i = 0; i < count; i++)
            own[i].integer -= DWT_53_PREDICT(a[i].integer, b[i].integer);
    else if (step == 0)
        for (size_t i = 0; i < count; i++)
            own[i].integer += DWT_53_PREDICT(a[i].integer, b[i].integer);
    else if (!inverse)
        for (size_t i = 0; i < count; i++)
            own[i].integer += DWT_53_UPDATE(a[i].integer, b[i].integer);
    else
        for (size_t i = 0; i < count; i++)
            own[i].integer -= DWT_53_UPDATE(a[i].integer, b[i].integer);
}

/* What follows the forward steps and precedes the inverse ones, for samples of one parity in a line of `length`. */
static void scale(const dwt_wide_level *level, bool inverse, bool is_odd, uint32_t length, dwt_wide *own, size_t count)
{
    const double gain = length == 1 ? 1 + is_odd
                        : is_odd    ? DWT_97_K
                                    : 1.0 / DWT_97_K,
                 factor = inverse ? 1 / gain : gain;
    if (!level->is_reversible)
        for (size_t i = 0; i < count; i++)
            own[i].real *= factor;
    else if (length == 1 && is_odd)
        for (size_t i = 0; i < count; i++)
            own[i].integer = inverse ? own[i].integer >> 1 : own[i].integer * 2;
}

/* The columns of one parity in a row of scratch. */
static dwt_wide *half_row(dwt_wide_scratch *scratch, dwt_rect span, uint32_t y, unsigned parity)
{
    return scratch->rows[y - span.y0][parity] + DWT_WIDE_MARGIN;
}

static size_t half_width(dwt_rect span, unsigned parity)
{
    return dwt_rect_width(dwt_rect_band(span, parity));
}

static void lift_row(const dwt_wide_level *level, bool inverse, dwt_wide_scratch *scratch, dwt_rect span, uint32_t y)
{
    const uint32_t length = dwt_rect_width(span);
    for (unsigned parity = 0; inverse && parity < 2; parity++)
        scale(level, true, parity, length, half_row(scratch, span, y, parity), half_width(span, parity));
    for (int i = 0; length > 1 && i < step_count(level); i++) {
        const int step = inverse ? step_count(level) - 1 - i : i;
        const unsigned parity = step % 2 == 0;
        dwt_wide *others = half_row(scratch, span, y, !parity);
        const size_t other_count = half_width(span, !parity);
        others[-1] = others[0];
        others[other_count] = others[other_count - 1];
        const dwt_wide *left = others - (span.x0 % 2 == parity);
        lift(level, step, inverse, half_row(scratch, span, y, parity), left, left + 1, half_width(span, parity));
    }
    for (unsigned parity = 0; !inverse && parity < 2; parity++)
        scale(level, false, parity, length, half_row(scratch, span, y, parity), half_width(span, parity));
}

static void lift_columns(const dwt_wide_level *level, bool inverse, dwt_wide_scratch *scratch, dwt_rect span)
{
    const uint32_t length = dwt_rect_height(span);
    for (unsigned half = 0; half < 2; half++) {
        const size_t count = half_width(span, half);
        for (uint32_t y = span.y0; inverse && y < span.y1; y++)
            scale(level, true, y % 2, length, half_row(scratch, span, y, half), count);
        for (int i = 0; length > 1 && i < step_count(level); i++) {
            const int step = inverse ? step_count(level) - 1 - i : i;
            for (uint32_t row = span.y0 % 2 == (unsigned)step % 2; row < length; row += 2) {
                const uint32_t y = span.y0 + row, above = row ? y - 1 : y + 1, below = row + 1 < length ? y + 1 : y - 1;
                lift(level, step, inverse, half_row(scratch, span, y, half), half_row(scratch, span, above, half),
                     half_row(scratch, span, below, half), count);
            }
        }
        for (uint32_t y = span.y0; !inverse && y < span.y1; y++)
            scale(level, false, y % 2, length, half_row(scratch, span, y, half), count);
    }
}

static void split_row(dwt_wide_scratch *scratch, dwt_rect span, uint32_t y, const dwt_wide *restrict samples)
{
    dwt_wide *restrict first = half_row(scratch, span, y, span.x0 % 2), *restrict second =
                                                                            half_row(scratch, span, y, !(span.x0 % 2));
    const size_t width = dwt_rect_width(span);
    for (size_t i = 0; i < width / 2; i++) {
        first[i].integer = samples[2 * i].integer;
        second[i].integer = samples[2 * i + 1].integer;
    }
    if (width % 2)
        first[width / 2] = samples[width - 1];
}

static void merge_row(dwt_wide_scratch *scratch, dwt_rect span, uint32_t y, dwt_wide *restrict samples)
{
    const dwt_wide *first = half_row(scratch, span, y, span.x0 % 2),
                   *second = half_row(scratch, span, y, !(span.x0 % 2));
    const size_t width = dwt_rect_width(span);
    for (size_t i = 0; i < width / 2; i++) {
        samples[2 * i].integer = first[i].integer;
        samples[2 * i + 1].integer = second[i].integer;
    }
    if (width % 2)
        samples[width - 1] = first[width / 2];
}

/* Between the columns of `part` in row y of the scratch, and the two bands that they belong to. */
static void exchange_with_bands(const dwt_wide_member *member, bool inverse, dwt_wide_scratch *scratch, dwt_rect span,
                                dwt_rect part, uint32_t y)
{
    for (unsigned parity = 0; parity < 2; parity++) {
        const dwt_rect columns = dwt_rect_band(part, parity);
        if (columns.x0 == columns.x1)
            continue;
        dwt_wide *own = half_row(scratch, span, y, parity) + (columns.x0 - dwt_rect_band(span, parity).x0);
        dwt_wide *band = dwt_wide_at(&member->bands[parity + 2 * (y % 2)], columns.x0, y / 2);
        /* The rows of a patch are too short for the hardware to fetch ahead. */
        if (part.y1 - y > ROWS_AHEAD) {
            const dwt_wide *later = dwt_wide_at(&member->bands[parity + 2 * (y % 2)], columns.x0, (y + ROWS_AHEAD) / 2);
            for (size_t x = 0; x < dwt_rect_width(columns); x += CACHE_LINE / sizeof *later)
                __builtin_prefetch(later + x);
        }
        memcpy(inverse ? own : band, inverse ? band : own, dwt_rect_width(columns) * sizeof *own);
    }
}

DWT_INLINE bool load_as(const dwt_wide_member *member, dwt_sample_type type, ptrdiff_t stride, const uint8_t *pixels,
                        dwt_wide *restrict samples, size_t count)
{
    const int32_t mask = member->pixels.type == DWT_SAMPLE_F32 ? dwt_float_magnitude_mask(32) : 0;
    /* With this added, a sample of either sign counts from the lowest value. */
    const uint32_t half = 1u << (member->bits - 1), bias = member->is_signed ? half : 0;
    uint32_t all = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t value =
            (uint32_t)dwt_order_pattern(dwt_load_sample(pixels + (ptrdiff_t)i * stride, type), mask) + bias;
        all |= value;
        samples[i].integer = (int32_t)(value - half);
    }
    return all / 2 < half;
}

static bool load_pixels(const dwt_wide_level *level, const dwt_wide_member *member, uint32_t x, uint32_t y,
                        dwt_wide *samples, size_t count)
{
    const dwt_view *view = &member->pixels;
    const uint8_t *pixels = dwt_view_at(view, x - level->wanted.x0, y - level->wanted.y0);
    const bool fits =
        dwt_sample_bytes(view->type) < 4 ? load_as(member, view->type, view->sample_stride, pixels, samples, count)
        : view->sample_stride == 4       ? load_as(member, DWT_SAMPLE_S32, 4, pixels, samples, count)
                                         : load_as(member, DWT_SAMPLE_S32, view->sample_stride, pixels, samples, count);
    for (size_t i = 0; !level->is_reversible && i < count; i++)
        samples[i].real = (double)samples[i].integer;
    return fits;
}

DWT_INLINE void store_as(const dwt_wide_member *member, dwt_sample_type type, ptrdiff_t stride,
                         uint8_t *restrict pixels, const dwt_wide *samples, size_t count)
{
    const int32_t mask = member->pixels.type == DWT_SAMPLE_F32 ? dwt_float_magnitude_mask(32) : 0;
    const int64_t half = (int64_t)1 << (member->bits - 1), shift = member->is_signed ? 0 : half;
    const int64_t lowest = member->wraps ? INT64_MIN : -half;
    for (size_t i = 0; i < count; i++) {
        const int64_t raised = DWT_MAX(samples[i].integer, lowest), value = DWT_MIN(raised, half - 1) + shift;
        dwt_store_sample(pixels + (ptrdiff_t)i * stride, type, dwt_order_pattern((int32_t)value, mask));
    }
}

static void store_pixels(const dwt_wide_level *level, const dwt_wide_member *member, uint32_t x, uint32_t y,
                         dwt_wide *samples, size_t count)
{
    const double beyond_any_sample = 0x1p40;
    for (size_t i = 0; !level->is_reversible && i < count; i++) {
        const double raised = DWT_MAX(samples[i].real, -beyond_any_sample);
        samples[i].integer = llrint(DWT_MIN(raised, beyond_any_sample));
    }
    const dwt_view *view = &member->pixels;
    uint8_t *pixels = dwt_view_at(view, x - level->wanted.x0, y - level->wanted.y0);
    if (dwt_sample_bytes(view->type) < 4)
        store_as(member, view->type, view->sample_stride, pixels, samples, count);
    else if (view->sample_stride == 4)
        store_as(member, DWT_SAMPLE_S32, 4, pixels, samples, count);
    else
        store_as(member, DWT_SAMPLE_S32, view->sample_stride, pixels, samples, count);
}

static void forward_colour(bool is_reversible, line *lines, size_t count)
{
    for (size_t i = 0; is_reversible && i < count; i++) {
        const int64_t red = lines[0].at[i].integer, green = lines[1].at[i].integer, blue = lines[2].at[i].integer;
        lines[0].at[i].integer = DWT_RCT_Y(red, green, blue);
        lines[1].at[i].integer = DWT_RCT_CB(green, blue);
        lines[2].at[i].integer = DWT_RCT_CR(red, green);
    }
    for (size_t i = 0; !is_reversible && i < count; i++) {
        const double red = lines[0].at[i].real, blue = lines[2].at[i].real,
                     luma = DWT_ICT_Y(red, lines[1].at[i].real, blue);
        lines[0].at[i].real = luma;
        lines[1].at[i].real = DWT_ICT_CB(luma, blue);
        lines[2].at[i].real = DWT_ICT_CR(luma, red);
    }
}

static void inverse_colour(bool is_reversible, line *lines, size_t first, size_t end)
{
    for (size_t i = first; is_reversible && i < end; i++) {
        const int64_t cb = lines[1].at[i].integer, cr = lines[2].at[i].integer,
                      green = DWT_RCT_GREEN(lines[0].at[i].integer, cb, cr);
        lines[0].at[i].integer = cr + green;
        lines[1].at[i].integer = green;
        lines[2].at[i].integer = cb + green;
    }
    for (size_t i = first; !is_reversible && i < end; i++) {
        const double luma = lines[0].at[i].real, cb = lines[1].at[i].real, cr = lines[2].at[i].real;
        lines[0].at[i].real = DWT_ICT_RED(luma, cr);
        lines[1].at[i].real = DWT_ICT_GREEN(luma, cb, cr);
        lines[2].at[i].real = DWT_ICT_BLUE(luma, cb);
    }
}

static dwt_rect span_of(const dwt_wide_level *level, dwt_rect patch)
{
    const uint32_t reach = level->is_reversible ? DWT_53_REACH : DWT_97_REACH;
    return dwt_rect_with_reach(patch, level->span, reach);
}

bool DWT_ISA_NAME(dwt_wide_analyse)(const dwt_wide_level *level, dwt_rect patch, dwt_wide_scratch *scratch)
{
    const dwt_rect span = span_of(level, patch);
    const size_t width = dwt_rect_width(span);
    assert(!level->has_colour_transform || (level->is_top && level->member_count >= 3));
    bool fits = true;
    line lines[DWT_WIDE_MEMBERS];
    for (uint32_t y = span.y0; y < span.y1; y++) {
        for (uint32_t m = 0; level->is_top && m < level->member_count; m++)
            fits &= load_pixels(level, &level->members[m], span.x0, y, lines[m].at, width);
        if (level->has_colour_transform)
            forward_colour(level->is_reversible, lines, width);
        for (uint32_t m = 0; m < level->member_count; m++) {
            const dwt_wide_member *member = &level->members[m];
            if (member->is_lifted)
                split_row(&scratch[m], span, y,
                          level->is_top ? lines[m].at : dwt_wide_at(&member->samples, span.x0, y));
            else if (level->is_top && y >= patch.y0 && y < patch.y1)
                memcpy(dwt_wide_at(member->bands, patch.x0, y), lines[m].at + (patch.x0 - span.x0),
                       dwt_rect_width(patch) * sizeof(dwt_wide));
        }
    }
    for (uint32_t m = 0; m < level->member_count; m++) {
        if (!level->members[m].is_lifted)
            continue;
        lift_columns(level, false, &scratch[m], span);
        for (uint32_t y = patch.y0; y < patch.y1; y++) {
            lift_row(level, false, &scratch[m], span, y);
            exchange_with_bands(&level->members[m], false, &scratch[m], span, patch, y);
        }
    }
    return fits;
}

void DWT_ISA_NAME(dwt_wide_synthesise)(const dwt_wide_level *level, dwt_rect patch, dwt_wide_scratch *scratch)
{
    const dwt_rect span = span_of(level, patch);
    for (uint32_t m = 0; m < level->member_count; m++) {
        if (!level->members[m].is_lifted)
            continue;
        for (uint32_t y = span.y0; y < span.y1; y++) {
            exchange_with_bands(&level->members[m], true, &scratch[m], span, span, y);
            lift_row(level, true, &scratch[m], span, y);
        }
        lift_columns(level, true, &scratch[m], span);
    }
    const size_t width = dwt_rect_width(patch), margin = patch.x0 - span.x0;
    line lines[DWT_WIDE_MEMBERS];
    for (uint32_t y = patch.y0; y < patch.y1; y++) {
        for (uint32_t m = 0; m < level->member_count; m++) {
            const dwt_wide_member *member = &level->members[m];
            if (member->is_lifted)
                merge_row(&scratch[m], span, y, lines[m].at);
            if (member->is_lifted && !level->is_top)
                memcpy(dwt_wide_at(&member->samples, patch.x0, y), lines[m].at + margin, width * sizeof(dwt_wide));
            if (!member->is_lifted && level->is_top)
                memcpy(lines[m].at + margin, dwt_wide_at(member->bands, patch.x0, y), width * sizeof(dwt_wide));
        }
        if (level->has_colour_transform)
            inverse_colour(level->is_reversible, lines, margin, margin + width);
        for (uint32_t m = 0; level->is_top && m < level->member_count; m++)
            if (level->members[m].pixels.data)
                store_pixels(level, &level->members[m], patch.x0, y, lines[m].at + margin, width);
    }
}
