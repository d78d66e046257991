/*
 * The kernels work on scratch lines, two of samples and one for each band, which all start at the pair of columns that
 * holds the patch's first. Edges are mirrored in the lines that they read, so the kernels meet none.
 */
#include "lib/cpu/lifter.h"

#include <string.h>

enum {
    MARGIN = 3 * DWT_VECTOR_SLACK /* between lines */
};

static size_t band_line_bytes(const dwt_line_kernels *kernels, size_t pairs)
{
    return DIVANDRND(pairs * kernels->size, DWT_VECTOR_SLACK) * DWT_VECTOR_SLACK + MARGIN;
}

static size_t room_for_pairs(const dwt_line_kernels *kernels, size_t pairs)
{
    return MARGIN + (4 + 2 * (2 + kernels->reach)) * band_line_bytes(kernels, pairs);
}

size_t dwt_lifter_room(const dwt_line_kernels *kernels, uint32_t width)
{
    return room_for_pairs(kernels, width / 2 + 1);
}

void dwt_lifter_start(dwt_lifter *lifter, const dwt_line_kernels *kernels, dwt_rect span, dwt_rect patch,
                      const dwt_rows bands[4], uint8_t *scratch)
{
    const size_t pairs = dwt_shift_up(patch.x1, 1) - patch.x0 / 2, line = band_line_bytes(kernels, pairs);
    /* The lanes that nothing fills are lifted too, and stale bytes there could be slow denormals. */
    uint8_t *first = (uint8_t *)memset(scratch, 0, room_for_pairs(kernels, pairs)) + MARGIN;
    *lifter = (dwt_lifter){
        .kernels = kernels,
        .bands = bands,
        .span = span,
        .patch = patch,
        .input = dwt_rect_grow(patch, span, kernels->reach),
        .next_row = (int64_t)patch.y0 - kernels->reach,
        .lines = {.bands = {first, first + line, first + 2 * line, first + 3 * line},
                  .rows = {first + 4 * line, first + 6 * line},
                  .state = first + 8 * line,
                  .pairs = pairs,
                  .is_lone_column = dwt_rect_width(span) == 1,
                  .is_lone_row = dwt_rect_height(span) == 1},
    };
    const size_t vector_pairs = DWT_VECTOR_SLACK / kernels->size;
    lifter->writes_exactly = patch.x0 % 2 == 0 && patch.x1 % 2 == 0 && pairs % vector_pairs == 0;
    lifter->reads_inside =
        lifter->writes_exactly && patch.x0 - span.x0 >= 2 * vector_pairs && span.x1 - patch.x1 >= kernels->reach;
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

/* Column x of a row that lies in one line, or that is split into a low and a high one. */
static uint8_t *column_in(const dwt_lifter *lifter, void *const *lines, bool is_split, int64_t x)
{
    const int64_t offset = x - (lifter->patch.x0 & ~1u);
    return (uint8_t *)lines[offset & is_split] + (offset >> is_split) * (ptrdiff_t)lifter->kernels->size;
}

static void mirror_columns(const dwt_lifter *lifter, void *const *lines, bool is_split, int64_t from, int64_t to)
{
    for (int64_t x = from; x < to; x++) {
        const uint8_t *twin = column_in(lifter, lines, is_split, mirror(x, lifter->span.x0, lifter->span.x1));
        if (lifter->kernels->size == sizeof(int16_t))
            memcpy(column_in(lifter, lines, is_split, x), twin, sizeof(int16_t));
        else
            memcpy(column_in(lifter, lines, is_split, x), twin, sizeof(int32_t));
    }
}

static void mirror_edges(const dwt_lifter *lifter, void *const *lines, bool is_split)
{
    const int64_t reach = lifter->kernels->reach;
    if (lifter->input.x0 == lifter->span.x0)
        mirror_columns(lifter, lines, is_split, lifter->patch.x0 - reach, lifter->span.x0);
    if (lifter->input.x1 == lifter->span.x1)
        mirror_columns(lifter, lines, is_split, lifter->span.x1, lifter->patch.x1 + reach);
}

/* What a band has of a rectangle in one row of samples: where it lies in the band, and where in the band's line. */
typedef struct band_row {
    uint8_t *stored, *staged;
    size_t bytes; /* 0 if it has nothing */
} band_row;

static band_row find_band_row(const dwt_lifter *lifter, dwt_rect rect, unsigned orientation, int64_t y)
{
    const dwt_rect part = dwt_rect_band(rect, orientation);
    if (y < rect.y0 || y >= rect.y1 || part.x0 == part.x1)
        return (band_row){0};
    const dwt_rows *band = &lifter->bands[orientation];
    return (band_row){
        dwt_rows_at(band, part.x0, (uint32_t)y / 2),
        column_in(lifter, &lifter->lines.bands[orientation & 2], true, 2 * (int64_t)part.x0 + orientation % 2),
        (size_t)dwt_rect_width(part) * lifter->kernels->size,
    };
}

bool dwt_lifter_wants(const dwt_lifter *lifter, uint32_t *y)
{
    *y = mirror(lifter->next_row, lifter->span.y0, lifter->span.y1);
    return lifter->next_row < (int64_t)lifter->patch.y1 + lifter->kernels->reach;
}

static void *const *next_line(const dwt_lifter *lifter)
{
    return &lifter->lines.rows[(lifter->next_row + 1) & 1];
}

void *dwt_lifter_line(const dwt_lifter *lifter)
{
    return column_in(lifter, next_line(lifter), false, lifter->input.x0);
}

void dwt_lifter_push(dwt_lifter *lifter)
{
    mirror_edges(lifter, next_line(lifter), false);
    const int64_t y = lifter->next_row++;
    if (y & 1)
        return;
    dwt_lifting lines = lifter->lines;
    band_row targets[4];
    for (unsigned band = 0; band < 4; band++) {
        targets[band] = find_band_row(lifter, lifter->patch, band, y - lifter->kernels->reach + band / 2);
        if (targets[band].bytes && !lifter->bands[band].is_private)
            dwt_prefetch(targets[band].stored, targets[band].bytes, (ptrdiff_t)lifter->bands[band].pitch);
        if ((lifter->writes_exactly || lifter->bands[band].is_private) && targets[band].staged == lines.bands[band]) {
            lines.bands[band] = targets[band].stored;
            targets[band].bytes = 0;
        }
    }
    lifter->kernels->forward(&lines);
    for (unsigned band = 0; band < 4; band++)
        if (targets[band].bytes)
            memcpy(targets[band].stored, targets[band].staged, targets[band].bytes);
}

/* Nothing is fetched for a row past the reach, which only completes a pair, or for the partner of a lone one. */
static void fetch_row(dwt_lifter *lifter, dwt_lifting *lines)
{
    const int64_t row = lifter->next_row++;
    const uint32_t y = mirror(row, lifter->span.y0, lifter->span.y1);
    if ((row ^ y) & 1)
        return;
    const unsigned low_band = y % 2 * 2;
    for (unsigned band = low_band; band <= low_band + 1; band++) {
        const band_row source = find_band_row(lifter, lifter->input, band, y);
        lines->next_bands[band] = (uintptr_t)source.stored + lifter->bands[band].pitch;
        if (source.bytes && lifter->reads_inside)
            lines->bands[band] = source.stored + lifter->kernels->reach / 2 * lifter->kernels->size;
        else if (source.bytes)
            memcpy(source.staged, source.stored, source.bytes);
    }
    mirror_edges(lifter, &lifter->lines.bands[low_band], true);
}

void *dwt_lifter_pull(dwt_lifter *lifter, uint32_t y)
{
    while (lifter->next_row <= (int64_t)(y | 1) + lifter->kernels->reach) {
        dwt_lifting lines = lifter->lines;
        do
            fetch_row(lifter, &lines);
        while (lifter->next_row % 2 != 0);
        lifter->kernels->inverse(&lines);
    }
    return column_in(lifter, &lifter->lines.rows[y % 2], false, lifter->patch.x0);
}
