#include "lib/openjp2/read_ahead.h"

#include <stdlib.h>

#include "lib/openjp2/contexts.h"
#include "lib/openjp2/window.h"

enum {
    TILED_SAMPLES_A_THREAD = 4 << 20, /* four full lists of 64x64 blocks */
    MOST_SAMPLES = 32 << 20,
    MARGIN = 128, /* the pixels that a 64x64 block of the finest level spans */
};

static uint64_t pixels_of(const plane_set *window)
{
    return rect_area(rect_samples(window->area, 1, 1, window->reduce));
}

/* The window and as many like it as fit the budget: the rest of its row, and then further rows. */
grid_rect area_in_rows(const file_decoder *decoder, const plane_set *window, grid_rect expected)
{
    grid_rect area = window->area;
    const uint64_t samples = pixels_of(window) * window->count;
    const uint64_t threads = threads_for(&decoder->codec, rect_area(rect_samples(expected, 1, 1, window->reduce)));
    const uint64_t budget =
        tile_count(&decoder->grid) > 1 ? MIN(threads * TILED_SAMPLES_A_THREAD, MOST_SAMPLES) : MOST_SAMPLES;
    if (!samples || samples > budget / 2)
        return area;
    const uint64_t count = budget / samples, width = area.x1 - area.x0, height = area.y1 - area.y0;
    const uint64_t across = divide_up(expected.x1 - area.x0, width);
    area.x1 = (uint32_t)MIN(area.x0 + count * width, expected.x1);
    if (area.x0 == expected.x0 && count > across)
        area.y1 = (uint32_t)MIN(area.y0 + count / across * height, expected.y1);
    return area;
}

/* As a file system reads ahead: never more than the client has taken so far, which bounds what a wrong guess costs. */
static grid_rect follow_rows(file_decoder *decoder, grid_rect window)
{
    read_ahead *ahead = &decoder->ahead;
    const grid_rect run = ahead->run, picture = decoder->grid.picture;
    const bool goes_on = ahead->run_pixels && rects_touch(window, run) &&
                         (window.x1 >= run.x1 || window.y1 >= run.y1) &&
                         (ahead->run_pixels + rect_area(window)) * 2 >= rect_area(rect_around(run, window));
    ahead->run = goes_on ? rect_around(run, window) : window;
    ahead->run_pixels = (goes_on ? ahead->run_pixels : 0) + rect_area(window);
    grid_rect expected = window;
    if (goes_on && window.x0 == run.x1) {
        expected.x1 = (uint32_t)MIN((uint64_t)window.x1 + (run.x1 - run.x0), picture.x1);
    } else if (goes_on && window.x0 == run.x0 && window.y0 == run.y1) {
        expected.x1 = MAX(window.x1, run.x1);
        expected.y1 = (uint32_t)MIN((uint64_t)window.y0 + MAX(window.y1 - window.y0, run.y1 - run.y0), picture.y1);
    } else if (goes_on && window.x0 > run.x0 && window.y1 == run.y1 && ahead->kept.area.x1 == window.x0) {
        expected.x0 = run.x0;
        expected.x1 = MAX(window.x1, run.x1);
    }
    return expected;
}

grid_rect area_by_guess(file_decoder *decoder, const plane_set *window)
{
    const grid_rect area = window->area, last = decoder->ahead.last, picture = decoder->grid.picture;
    const grid_rect rows = area_in_rows(decoder, window, follow_rows(decoder, area));
    decoder->ahead.last = area;
    if (!rect_holds(area, rows) || tile_count(&decoder->grid) > 1 || !rect_area(last) || !rects_touch(area, last) ||
        pixels_of(window) * window->count > MOST_SAMPLES / 2)
        return rows;
    /* A viewer that pans, or small steps in any direction, need mostly the blocks of the window before. */
    if (!rect_area(rect_overlap(area, last)) && pixels_of(window) > (uint64_t)MARGIN * MARGIN)
        return rows;
    const uint64_t margin = (uint64_t)MARGIN << window->reduce;
    return (grid_rect){area.x0 - (uint32_t)MIN(margin, area.x0 - picture.x0),
                       area.y0 - (uint32_t)MIN(margin, area.y0 - picture.y0),
                       (uint32_t)MIN(area.x1 + margin, picture.x1), (uint32_t)MIN(area.y1 + margin, picture.y1)};
}

static bool make_room(file_decoder *decoder, const plane_set *window, grid_rect area)
{
    read_ahead *ahead = &decoder->ahead;
    if (!ahead->kept.planes && !(ahead->kept.planes = new_planes(decoder)))
        return false;
    ahead->kept = (plane_set){area, window->reduce, window->count, ahead->kept.planes};
    const size_t size = planes_shape(&ahead->kept, true);
    if (size >= ahead->capacity) {
        opj_image_data_free(ahead->bytes);
        ahead->bytes = size < SIZE_MAX ? opj_image_data_alloc(size + 1) : NULL;
        ahead->capacity = ahead->bytes ? size + 1 : 0;
    }
    if (ahead->bytes)
        planes_place(&ahead->kept, ahead->bytes, true);
    return ahead->bytes;
}

static bool is_aligned(const plane_set *window)
{
    for (uint32_t c = 0; c < window->count; c++)
        if ((uintptr_t)window->planes[c].data % dwt_sample_size(window->planes[c].type))
            return false;
    return true;
}

bool fetch_window(file_decoder *decoder, const plane_set *window, grid_rect area)
{
    read_ahead *ahead = &decoder->ahead;
    bool is_kept = rect_area(ahead->kept.area) && ahead->kept.reduce == window->reduce &&
                   rect_holds(ahead->kept.area, window->area);
    if (!is_kept && !ahead->has_failed && !rect_holds(window->area, area)) {
        is_kept = make_room(decoder, window, area) && try_window(decoder, &ahead->kept);
        ahead->has_failed = !is_kept;
    }
    if (!is_kept) {
        const bool is_direct = is_aligned(window);
        const bool is_done = is_direct                                  ? decode_window(decoder, window)
                             : make_room(decoder, window, window->area) ? decode_window(decoder, &ahead->kept)
                                                                        : codec_out_of_memory(&decoder->codec);
        if (is_direct || !is_done) {
            ahead->kept.area = (grid_rect){0};
            return is_done;
        }
    }
    for (uint32_t c = 0; c < window->count; c++)
        plane_copy(window->planes[c], plane_part(&ahead->kept, c, window->area));
    return true;
}

void forget_read_ahead(read_ahead *ahead)
{
    free(ahead->kept.planes);
    opj_image_data_free(ahead->bytes);
    *ahead = (read_ahead){0};
}
