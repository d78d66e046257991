#include "cli/run/difference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct measuring {
    picture_difference *found;
    cli_picture *offered;
    int32_t *rows; /* one of each picture */
} measuring;

bool same_size(const dwt_image *a, const dwt_image *b)
{
    return a->width == b->width && a->height == b->height && a->components == b->components;
}

bool same_depth(const dwt_image *a, const dwt_image *b)
{
    return a->bits == b->bits && is_signed_type(a->type) == is_signed_type(b->type);
}

static void compare_rows(picture_difference *found, const int32_t *a, const int32_t *b, uint32_t width, uint32_t y,
                         uint32_t component)
{
    double squares = 0;
    for (uint32_t x = 0; x < width; x++) {
        const uint32_t error = (uint32_t)llabs((int64_t)a[x] - b[x]);
        found->count += error != 0;
        squares += (double)error * error;
        if (error > found->peak)
            *found = (picture_difference){found->count, error, x, y, component, found->squares};
    }
    found->squares += squares;
}

static void compare_strips(const measuring *state, uint32_t top, const dwt_image *a, uint32_t skip, const dwt_image *b)
{
    const bool alike = a->type == b->type && !a->row_stride && !b->row_stride;
    if (alike && memcmp((const uint8_t *)a->data + skip * row_bytes(a), b->data, image_bytes(b)) == 0)
        return;
    for (uint32_t y = 0; y < b->height; y++)
        for (uint32_t c = 0; c < b->components; c++) {
            const dwt_plane first = dwt_image_plane(a, c), second = dwt_image_plane(b, c);
            load_plane_row(state->rows, &first, skip + y);
            load_plane_row(state->rows + b->width, &second, y);
            compare_rows(state->found, state->rows, state->rows + b->width, b->width, top + skip + y, c);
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

bool measure_difference(picture_difference *found, cli_picture *scanned, cli_picture *offered)
{
    *found = (picture_difference){0};
    measuring state = {found, offered, calloc(scanned->image.width, 2 * sizeof(int32_t))};
    if (!state.rows)
        return report_no_memory(&scanned->worker->report);
    const bool measured = picture_scan(scanned, take_strip, &state);
    free(state.rows);
    return measured;
}

double difference_psnr(const picture_difference *found, const dwt_image *image)
{
    const double range = highest_value(image->bits);
    return found->count ? 10 * log10(range * range * (double)image_samples(image) / found->squares) : INFINITY;
}
