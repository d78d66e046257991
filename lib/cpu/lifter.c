/*
 * A line holds a row's even columns and then its odd ones, each half starting on a vector at the patch's first pair:
 *
 *     | slack, with the evens' left reach | evens, right reach ... odds' left reach | odds, right reach ... | slack |
 *
 * Columns are lifted over the whole line, reach and all, and rows between the two halves. Edges are mirrored in the
 * input, so the kernels meet none.
 */
#include "lib/cpu/lifter.h"

#include <string.h>

#include "kernels/common/lifting.h"

enum {
    SCRATCH_LINES = 4 + DWT_STATE_LINES
};

static size_t half_bytes(const dwt_line_kernels *kernels, uint32_t pairs)
{
    const size_t bytes = ((size_t)pairs + DWT_97_REACH) * kernels->size;
    return DIVANDRND(bytes, DWT_LINE_SLACK) * DWT_LINE_SLACK;
}

static size_t line_bytes(size_t half)
{
    return 2 * (half + DWT_LINE_SLACK);
}

size_t dwt_lifter_room(const dwt_line_kernels *kernels, uint32_t width)
{
    return SCRATCH_LINES * line_bytes(half_bytes(kernels, width / 2 + 1));
}

void dwt_lifter_start(dwt_lifter *lifter, const dwt_line_kernels *kernels, dwt_rect span, dwt_rect patch,
                      const dwt_rows bands[4], uint8_t *scratch)
{
    const uint32_t rows_around = dwt_rect_height(span) > 1 ? kernels->reach : 0;
    const uint32_t pairs = dwt_shift_up(patch.x1, 1) - patch.x0 / 2;
    const size_t half = half_bytes(kernels, pairs), line = line_bytes(half);
    /* The lanes that nothing fills are lifted too, and stale bytes there could be slow denormals. */
    memset(scratch, 0, SCRATCH_LINES * line);
    *lifter = (dwt_lifter){
        .kernels = kernels,
        .bands = bands,
        .span = span,
        .patch = patch,
        .input = dwt_rect_grow(patch, span, kernels->reach),
        .next_row = (int64_t)patch.y0 - rows_around,
        .end_row = (int64_t)patch.y1 + rows_around,
        .pairs = pairs,
        .half_bytes = half,
        .lines = {scratch, scratch + line},
        .staging = scratch + 2 * line,
        .spare = scratch + 3 * line,
        .state = scratch + 4 * line,
    };
}

/* Whole-sample symmetric extension of the range from `start` to `end` (T.800 F.3.7). */
static uint32_t mirror(int64_t position, uint32_t start, uint32_t end)
{
    if (end - start == 1)
        return start;
    while (position < start || position >= end)
        position = 2 * (int64_t)(position < start ? start : end - 1) - position;
    return (uint32_t)position;
}

static uint8_t *column_in(const dwt_lifter *lifter, uint8_t *line, int64_t x)
{
    const ptrdiff_t pair = (x >> 1) - lifter->patch.x0 / 2;
    return line + DWT_LINE_SLACK + (x & 1) * lifter->half_bytes + pair * (ptrdiff_t)lifter->kernels->size;
}

static dwt_halves halves_of(const dwt_lifter *lifter, uint8_t *line)
{
    return (dwt_halves){line + DWT_LINE_SLACK, line + DWT_LINE_SLACK + lifter->half_bytes};
}

static size_t line_count(const dwt_lifter *lifter)
{
    return (DWT_LINE_SLACK + 2 * lifter->half_bytes) >> (lifter->kernels->size / 2);
}

static void mirror_columns(const dwt_lifter *lifter, uint8_t *line, int64_t from, int64_t to)
{
    for (int64_t x = from; x < to; x++) {
        const uint8_t *twin = column_in(lifter, line, mirror(x, lifter->span.x0, lifter->span.x1));
        if (lifter->kernels->size == sizeof(int16_t))
            memcpy(column_in(lifter, line, x), twin, sizeof(int16_t));
        else
            memcpy(column_in(lifter, line, x), twin, sizeof(int32_t));
    }
}

static void mirror_edges(const dwt_lifter *lifter, uint8_t *line)
{
    const int64_t reach = lifter->kernels->reach;
    mirror_columns(lifter, line, lifter->patch.x0 - reach, lifter->span.x0);
    mirror_columns(lifter, line, lifter->span.x1, lifter->patch.x1 + reach);
}

static void lift_row(const dwt_lifter *lifter, const dwt_lifting_kernels *lifting, uint8_t *line, dwt_halves target)
{
    const dwt_halves source = halves_of(lifter, line);
    if (dwt_rect_width(lifter->span) > 1) {
        lifting->row(source, target, halves_of(lifter, lifter->spare), lifter->pairs);
        return;
    }
    memcpy(target.even, source.even, lifter->kernels->size);
    memcpy(target.odd, source.odd, lifter->kernels->size);
    lifting->lone(target.odd, 1);
}

/* Lifts row y, whose columns are done, into its two bands. */
static void emit(const dwt_lifter *lifter, uint8_t *line, int64_t y)
{
    if (y < lifter->patch.y0 || y >= lifter->patch.y1)
        return;
    const dwt_rows *bands = &lifter->bands[2 * (y & 1)];
    const dwt_rect parts[2] = {dwt_rect_band(lifter->patch, 0), dwt_rect_band(lifter->patch, 1)};
    uint8_t *rows[2];
    bool is_direct[2];
    for (unsigned odd = 0; odd < 2; odd++) {
        const bool exists = dwt_rect_width(parts[odd]) > 0;
        rows[odd] = exists ? dwt_rows_at(&bands[odd], parts[odd].x0, (uint32_t)(y >> 1)) : NULL;
        is_direct[odd] = exists && bands[odd].is_private && parts[odd].x0 == lifter->patch.x0 / 2;
    }
    const dwt_halves staged = halves_of(lifter, lifter->staging);
    lift_row(lifter, &lifter->kernels->forward, line,
             (dwt_halves){is_direct[0] ? rows[0] : staged.even, is_direct[1] ? rows[1] : staged.odd});
    for (unsigned odd = 0; odd < 2; odd++) {
        if (!rows[odd] || is_direct[odd])
            continue;
        const size_t bytes = (size_t)dwt_rect_width(parts[odd]) * lifter->kernels->size;
        memcpy(rows[odd], column_in(lifter, lifter->staging, 2 * (int64_t)parts[odd].x0 + odd), bytes);
        dwt_prefetch(rows[odd], bytes, (ptrdiff_t)bands[odd].pitch);
    }
}

bool dwt_lifter_wants(const dwt_lifter *lifter, uint32_t *y)
{
    *y = mirror(lifter->next_row, lifter->span.y0, lifter->span.y1);
    return lifter->next_row < lifter->end_row;
}

void dwt_lifter_push(dwt_lifter *lifter, const void *row)
{
    const dwt_line_kernels *kernels = lifter->kernels;
    const int64_t y = lifter->next_row++, x = lifter->input.x0;
    const bool is_odd = y & 1;
    uint8_t *line = lifter->lines[!is_odd];
    kernels->split(row, column_in(lifter, line, x), column_in(lifter, line, x + 1), dwt_rect_width(lifter->input));
    mirror_edges(lifter, line);
    if (dwt_rect_height(lifter->span) == 1) {
        if (is_odd)
            kernels->forward.lone(line, line_count(lifter));
        emit(lifter, line, y);
    } else if (!is_odd) {
        kernels->forward.columns(lifter->lines[0], lifter->lines[1], lifter->state, line_count(lifter));
        emit(lifter, lifter->lines[0], y - kernels->reach);
        emit(lifter, lifter->lines[1], y - kernels->reach + 1);
    }
}

/* Makes a line of the next row, from its two bands. */
static void fetch(dwt_lifter *lifter, uint8_t *line)
{
    const uint32_t y = mirror(lifter->next_row++, lifter->span.y0, lifter->span.y1);
    for (unsigned odd = 0; odd < 2; odd++) {
        const dwt_rect part = dwt_rect_band(lifter->input, odd);
        const size_t bytes = (size_t)dwt_rect_width(part) * lifter->kernels->size;
        if (!bytes)
            continue;
        const dwt_rows *band = &lifter->bands[2 * (y & 1) + odd];
        const uint8_t *row = dwt_rows_at(band, part.x0, y >> 1);
        memcpy(column_in(lifter, lifter->staging, 2 * (int64_t)part.x0 + odd), row, bytes);
        dwt_prefetch(row, bytes, (ptrdiff_t)band->pitch);
    }
    mirror_edges(lifter, lifter->staging);
    lift_row(lifter, &lifter->kernels->inverse, lifter->staging, halves_of(lifter, line));
}

void dwt_lifter_pull(dwt_lifter *lifter, uint32_t y, void *row)
{
    const dwt_line_kernels *kernels = lifter->kernels;
    const bool is_odd = y & 1;
    uint8_t *line = lifter->lines[!is_odd];
    if (dwt_rect_height(lifter->span) == 1) {
        fetch(lifter, line);
        if (is_odd)
            kernels->inverse.lone(line, line_count(lifter));
    } else {
        for (const int64_t last = ((int64_t)y + kernels->reach - 1) | 1; lifter->next_row <= last;) {
            const bool ends_pair = lifter->next_row & 1;
            fetch(lifter, lifter->lines[ends_pair]);
            if (ends_pair)
                kernels->inverse.columns(lifter->lines[0], lifter->lines[1], lifter->state, line_count(lifter));
        }
    }
    const int64_t x = lifter->patch.x0;
    kernels->merge(row, column_in(lifter, line, x), column_in(lifter, line, x + 1), dwt_rect_width(lifter->patch));
}
