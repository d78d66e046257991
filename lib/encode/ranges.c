#include "lib/encode/ranges.h"

#include <assert.h>

#include "lib/format/format.h"
#include "lib/schedule/image.h"

enum {
    ROWS_AT_ONCE_BYTES = 8 << 20, /* of an image with on_rows */
};

dwt_values_seen *dwt_take_values_seen(dwt_arena *arena, uint32_t components)
{
    dwt_values_seen *seen = dwt_arena_take(arena, components, sizeof *seen);
    for (uint32_t c = 0; seen && c < components; c++)
        seen[c] = dwt_nothing_seen();
    return seen;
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

dwt_status dwt_see_image(dwt_worker *worker, const dwt_image *image, dwt_no_data no_data, dwt_values_seen *seen,
                         dwt_diag *diag)
{
    const uint32_t stated_colours =
        dwt_colour_channels(dwt_stated_colour(image->colour, image->alpha, image->components));
    const uint32_t colours = image->palette ? 1 : DWT_MIN(stated_colours, image->components);
    const bool as_one = colours == image->components && is_interleaved(image);
    const uint32_t count = as_one ? 1 : image->components;
    dwt_arena_reset(&worker->trial_arena);
    dwt_range_task *tasks = dwt_arena_take(&worker->trial_arena, count, sizeof *tasks);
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
    const dwt_backend_ops *backend = worker->runtime->backend_in[image->memory];
    dwt_workspace *workspace;
    DWT_TRY(dwt_workspace_for(worker, backend, DWT_WORKSPACE_MAIN, &workspace, diag));
    DWT_TRY(backend->find_ranges(workspace, tasks, count, diag));

    for (uint32_t c = 1; c < DWT_MIN(colours, count); c++)
        tasks->seen = dwt_seen_together(tasks->seen, tasks[c].seen);
    for (uint32_t c = 0; c < image->components; c++)
        seen[c] = tasks[c < colours ? 0 : c].seen;
    return DWT_OK;
}

static dwt_status see_rows(dwt_worker *worker, dwt_image image, dwt_no_data no_data, dwt_values_seen *seen,
                           dwt_diag *diag)
{
    const uint32_t height = image.height;
    const uint64_t room = DWT_MIN(worker->runtime->memory_limit / 16, (uint64_t)ROWS_AT_ONCE_BYTES);
    const size_t row_bytes = dwt_row_bytes(&image);
    assert(row_bytes > 0);
    for (uint32_t y = 0; y < height; y += image.height) {
        image.height = (uint32_t)DWT_MIN(room / row_bytes + 1, height - y);
        DWT_TRY(dwt_take_strip(worker, &image, image.height, diag));
        DWT_TRY(dwt_pass_strip(&image, y, image.height, diag));
        DWT_TRY(dwt_see_image(worker, &image, no_data, seen, diag));
    }
    return DWT_OK;
}

dwt_status dwt_measure_image(dwt_worker *worker, const dwt_image *callers, dwt_no_data no_data, dwt_range *ranges)
{
    dwt_diag *diag = &worker->runtime->diag;
    dwt_image image;
    DWT_TRY(dwt_copy_in_image(&image, callers, diag));
    for (uint32_t c = 0; c < image.components; c++)
        if (dwt_sample_is_float(dwt_plane_of(&image, c).type))
            return dwt_fail(diag, DWT_ERROR_UNSUPPORTED, "the ranges of floating-point samples cannot be measured");
    if (image.memory == DWT_MEMORY_DEVICE) {
        DWT_TRY(dwt_select_backend(worker, &(dwt_workload){.on_device = true}));
        DWT_TRY(dwt_await_stream(worker));
    }
    DWT_TRY(dwt_check_pixels(worker, &image, diag));
    dwt_arena_reset(&worker->table_arena);
    dwt_values_seen *seen = dwt_take_values_seen(&worker->table_arena, image.components);
    if (!seen)
        return dwt_out_of_memory(diag);
    DWT_TRY(image.on_rows ? see_rows(worker, image, no_data, seen, diag)
                          : dwt_see_image(worker, &image, no_data, seen, diag));
    for (uint32_t c = 0; c < image.components; c++)
        ranges[c] = dwt_range_of(seen[c]);
    return DWT_OK;
}
