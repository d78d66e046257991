#include "cli/run/difference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct measuring {
    picture_difference *found;
    cli_picture *offered;
    int32_t *rows; /* one of each picture */
    uint32_t dropped_bits;
} measuring;

bool same_size(const dwt_image *a, const dwt_image *b)
{
    return a->width == b->width && a->height == b->height && a->components == b->components;
}

bool same_depth(const dwt_image *a, const dwt_image *b)
{
    return a->bits == b->bits && is_signed_type(a->type) == is_signed_type(b->type) &&
           is_float_type(a->type) == is_float_type(b->type);
}

/* Row `y` of the second plane, which is row `a_y` of the first and row `picture_y` of the picture. */
static void compare_rows(const measuring *state, const dwt_plane *a, uint32_t a_y, const dwt_plane *b, uint32_t y,
                         uint32_t picture_y, uint32_t component)
{
    picture_difference *found = state->found;
    int32_t *a_row = state->rows, *b_row = state->rows + b->width;
    load_plane_row(a_row, a, a_y);
    load_plane_row(b_row, b, y);
    const bool has_floats = is_float_type(a->type) || is_float_type(b->type);
    double squares = 0;
    for (uint32_t x = 0; x < b->width; x++) {
        const int32_t other = b_row[x] >> state->dropped_bits;
        const bool has_same_bits = a_row[x] == other && a->type == b->type;
        if (has_same_bits && !has_floats)
            continue;
        const double first = sample_value(a_row[x], a->type), second = sample_value(other, b->type);
        if (has_floats && isfinite(second) && fabs(second) > found->largest)
            found->largest = fabs(second);
        if (has_same_bits || (a->type != b->type && first == second))
            continue;
        const double error = isfinite(first - second) ? fabs(first - second) : INFINITY;
        squares += error * error;
        if (!found->count++ || error > found->peak) {
            found->peak = error;
            found->peak_x = x;
            found->peak_y = picture_y;
            found->peak_component = component;
        }
    }
    found->squares += squares;
}

static void compare_strips(const measuring *state, uint32_t top, const dwt_image *a, uint32_t skip, const dwt_image *b)
{
    const bool alike =
        a->type == b->type && !is_float_type(a->type) && !state->dropped_bits && !a->row_stride && !b->row_stride;
    if (alike && memcmp((const uint8_t *)a->data + skip * row_bytes(a), b->data, image_bytes(b)) == 0)
        return;
    for (uint32_t y = 0; y < b->height; y++)
        for (uint32_t c = 0; c < b->components; c++) {
            const dwt_plane first = dwt_image_plane(a, c), second = dwt_image_plane(b, c);
            compare_rows(state, &first, skip + y, &second, y, top + skip + y, c);
        }
}

static bool take_strip(void *user, uint32_t y, const dwt_image *strip)
{
    const measuring *state = user;
    dwt_image other;
    for (uint32_t done = 0; done < strip->height; done += other.height) {
        if (!picture_strip(state->offered, y + done, strip->height - done, &other))
            return false;
        compare_strips(state, y, strip, done, &other);
    }
    return true;
}

bool measure_difference(picture_difference *found, cli_picture *scanned, cli_picture *offered, uint32_t dropped_bits)
{
    *found = (picture_difference){.samples = image_samples(&scanned->image)};
    measuring state = {found, offered, calloc(scanned->image.width, 2 * sizeof(int32_t)), dropped_bits};
    if (!state.rows)
        return report_no_memory(&scanned->worker->report);
    const bool measured = picture_scan(scanned, take_strip, &state);
    free(state.rows);
    return measured;
}

bool measure_plane_difference(picture_difference *found, const cli_picture *a, const cli_picture *b)
{
    *found = (picture_difference){0};
    const measuring state = {.found = found, .rows = calloc(a->image.width, 2 * sizeof(int32_t))};
    if (!state.rows)
        return report_no_memory(&a->worker->report);
    bool fits = true;
    for (uint32_t c = 0; c < a->image.components && fits; c++) {
        const dwt_plane first = dwt_image_plane(&a->image, c), second = dwt_image_plane(&b->image, c);
        fits = first.width == second.width && first.height == second.height;
        for (uint32_t y = 0; y < first.height && fits; y++)
            compare_rows(&state, &first, y, &second, y, y, c);
        found->samples += (uint64_t)first.width * first.height;
    }
    free(state.rows);
    return fits || report_fail(&a->worker->report, "its subsampling is not the input's");
}

double difference_psnr(const picture_difference *found, const dwt_image *image)
{
    const double range = is_float_type(image->type) ? found->largest : highest_value(image->bits);
    return found->squares > 0 ? 10 * log10(range * range * (double)found->samples / found->squares) : INFINITY;
}
