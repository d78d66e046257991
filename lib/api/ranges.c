#include "lib/api/ranges.h"

#include <assert.h>

#include "lib/api/image.h"
#include "lib/format/format.h"

enum {
    SAMPLES_A_STRIP = 1 << 18,
    ROWS_AT_ONCE_BYTES = 8 << 20, /* of an image with on_rows */
};

typedef struct measuring {
    const dwt_range_task *tasks;
    uint32_t count, strip_rows;
    dwt_values_seen *seen; /* [thread][task] */
} measuring;

DWT_INLINE dwt_values_seen see_row(const uint8_t *row, ptrdiff_t stride, dwt_sample_type type, uint32_t width,
                                   int32_t no_data)
{
    dwt_values_seen seen = dwt_nothing_seen();
    for (ptrdiff_t x = 0; x < width; x++)
        seen = dwt_seen_together(seen, dwt_see_value(dwt_load_sample(row + x * stride, type), no_data));
    return seen;
}

/* The usual types get loops of their own, which the compiler vectorises. */
static dwt_values_seen see_any_row(const dwt_range_task *task, uint32_t y)
{
    const dwt_view *view = &task->samples;
    const uint8_t *row = dwt_view_at(view, 0, y);
    if (view->type == DWT_SAMPLE_U8 && view->sample_stride == 1)
        return see_row(row, 1, DWT_SAMPLE_U8, task->width, task->no_data);
    if (view->type == DWT_SAMPLE_U16 && view->sample_stride == 2)
        return see_row(row, 2, DWT_SAMPLE_U16, task->width, task->no_data);
    if (view->type == DWT_SAMPLE_S16 && view->sample_stride == 2)
        return see_row(row, 2, DWT_SAMPLE_S16, task->width, task->no_data);
    return see_row(row, view->sample_stride, view->type, task->width, task->no_data);
}

static void see_strip(void *user, size_t strip, unsigned thread)
{
    const measuring *work = user;
    dwt_values_seen *seen = work->seen + (size_t)thread * work->count;
    for (uint64_t y = strip * work->strip_rows; y < (strip + 1) * work->strip_rows; y++)
        for (uint32_t i = 0; i < work->count; i++)
            if (y < work->tasks[i].height && work->tasks[i].width)
                seen[i] = dwt_seen_together(seen[i], see_any_row(&work->tasks[i], (uint32_t)y));
}

dwt_values_seen *dwt_take_values_seen(dwt_arena *arena, uint32_t components)
{
    dwt_values_seen *seen = dwt_arena_take(arena, components, sizeof *seen);
    for (uint32_t c = 0; seen && c < components; c++)
        seen[c] = dwt_nothing_seen();
    return seen;
}

static dwt_status see_on_host(dwt_lane *lane, const dwt_image *image, dwt_range_task *tasks, uint32_t count,
                              dwt_diag *diag)
{
    const unsigned threads = DWT_MAX(lane->workers, 1u);
    const uint64_t row_samples = (uint64_t)image->width * image->components;
    assert(row_samples > 0);
    measuring work = {tasks, count, (uint32_t)DIVANDRND((uint64_t)SAMPLES_A_STRIP, row_samples),
                      dwt_take_values_seen(&lane->trial_arena, threads * count)};
    if (!work.seen)
        return dwt_out_of_memory(diag);
    dwt_pool_run(lane->context->pool, threads, DIVANDRND(image->height, work.strip_rows), see_strip, &work);
    for (size_t i = 0; i < (size_t)threads * count; i++)
        tasks[i % count].seen = dwt_seen_together(tasks[i % count].seen, work.seen[i]);
    return DWT_OK;
}

/* Whether each row of the image is one run of samples. */
static bool is_interleaved(const dwt_image *image)
{
    const dwt_plane first = dwt_plane_of(image, 0);
    const ptrdiff_t size = (ptrdiff_t)dwt_sample_bytes(first.type);
    return !image->planes && first.sample_stride == image->components * size &&
           (!image->component_stride || image->component_stride == size) &&
           image->width <= UINT32_MAX / image->components;
}

dwt_status dwt_see_image(dwt_lane *lane, const dwt_image *image, dwt_no_data no_data, dwt_values_seen *seen,
                         dwt_diag *diag)
{
    const uint32_t stated_colours =
        dwt_colour_channels(dwt_stated_colour(image->colour, image->alpha, image->components));
    const uint32_t colours = image->palette ? 1 : DWT_MIN(stated_colours, image->components);
    const bool as_one = colours == image->components && is_interleaved(image);
    const uint32_t count = as_one ? 1 : image->components;
    dwt_arena_reset(&lane->trial_arena);
    dwt_range_task *tasks = dwt_arena_take(&lane->trial_arena, count, sizeof *tasks);
    if (!tasks)
        return dwt_out_of_memory(diag);
    for (uint32_t c = 0; c < count; c++) {
        const dwt_plane plane = dwt_plane_of(image, c);
        tasks[c] = (dwt_range_task){dwt_view_of(&plane), plane.width, plane.height,
                                    no_data.rule == DWT_NO_DATA_UNSTATED ? DWT_NO_SAMPLE : no_data.value, seen[c]};
    }
    if (as_one) {
        tasks->width *= image->components;
        tasks->samples.sample_stride /= image->components;
    }
    if (image->memory == DWT_MEMORY_DEVICE)
        DWT_TRY(lane->context->cuda->find_ranges(lane->workspaces[DWT_BACKEND_CUDA], tasks, count, diag));
    else
        DWT_TRY(see_on_host(lane, image, tasks, count, diag));

    for (uint32_t c = 1; c < DWT_MIN(colours, count); c++)
        tasks->seen = dwt_seen_together(tasks->seen, tasks[c].seen);
    for (uint32_t c = 0; c < image->components; c++)
        seen[c] = tasks[c < colours ? 0 : c].seen;
    return DWT_OK;
}

static dwt_status see_rows(dwt_lane *lane, dwt_image image, dwt_no_data no_data, dwt_values_seen *seen, dwt_diag *diag)
{
    const uint32_t height = image.height;
    const uint64_t room = DWT_MIN(dwt_memory_limit(lane->context) / 16, (uint64_t)ROWS_AT_ONCE_BYTES);
    const size_t row_bytes = dwt_row_bytes(&image);
    assert(row_bytes > 0);
    for (uint32_t y = 0; y < height; y += image.height) {
        image.height = (uint32_t)DWT_MIN(room / row_bytes + 1, height - y);
        DWT_TRY(dwt_take_band(lane, &image, image.height, diag));
        DWT_TRY(dwt_pass_band(&image, y, image.height, diag));
        DWT_TRY(dwt_see_image(lane, &image, no_data, seen, diag));
    }
    return DWT_OK;
}

static dwt_status measure_ranges(dwt_context *context, const dwt_image *callers, dwt_no_data no_data, dwt_range *ranges)
{
    dwt_diag *diag = &context->diag;
    dwt_lane *lane = &context->lanes[0];
    dwt_image image;
    DWT_TRY(dwt_adopt_image(&image, callers, diag));
    if (!ranges)
        return dwt_invalid(diag, "the place for the ranges is NULL");
    for (uint32_t c = 0; c < image.components; c++)
        if (dwt_plane_of(&image, c).type == DWT_SAMPLE_F32)
            return dwt_fail(diag, DWT_ERROR_UNSUPPORTED, "floating-point samples are not supported");
    if (image.memory == DWT_MEMORY_DEVICE) {
        DWT_TRY(dwt_choose_backend(context, &(dwt_workload){.on_device = true}));
        DWT_TRY(dwt_await_stream(context));
    }
    DWT_TRY(dwt_check_pixels(lane, &image, diag));
    lane->workers = context->options.threads;
    dwt_arena_reset(&lane->survey_arena);
    dwt_values_seen *seen = dwt_take_values_seen(&lane->survey_arena, image.components);
    if (!seen)
        return dwt_out_of_memory(diag);
    DWT_TRY(image.on_rows ? see_rows(lane, image, no_data, seen, diag)
                          : dwt_see_image(lane, &image, no_data, seen, diag));
    for (uint32_t c = 0; c < image.components; c++)
        ranges[c] = dwt_range_of(seen[c]);
    return DWT_OK;
}

dwt_status dwt_measure_ranges(dwt_context *context, const dwt_image *image, dwt_no_data no_data, dwt_range *ranges)
{
    return DWT_CALL(context, measure_ranges(context, image, no_data, ranges));
}
