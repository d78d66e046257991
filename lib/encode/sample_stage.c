#include "lib/encode/sample_stage.h"

#include "lib/schedule/image.h"

enum {
    HALF_INFINITY = 0x7C00,
    SINGLE_INFINITY = 0x7F800000,
};

/* The wide path orders singles as it loads them, so those come here only to be checked. */
static bool is_staged(const dwt_plane *plane, dwt_sampling sampling, bool is_lossy)
{
    return plane->type == DWT_SAMPLE_F16 || (plane->type == DWT_SAMPLE_F32 && is_lossy) || plane->bits != sampling.bits;
}

bool dwt_needs_sample_stage(const dwt_image *image, const dwt_frame *frame, bool is_lossy)
{
    for (uint32_t c = 0; c < (image->planes ? image->components : 1); c++) {
        const dwt_plane plane = dwt_plane_of(image, c);
        if (is_staged(&plane, frame->components[c], is_lossy))
            return true;
    }
    return false;
}

static dwt_render_task task_for(dwt_view from, dwt_view to, dwt_rect window, const dwt_plane *plane,
                                dwt_sampling sampling)
{
    const uint32_t width = dwt_rect_width(window), height = dwt_rect_height(window);
    if (sampling.is_float)
        from.type = to.type;
    return (dwt_render_task){
        .model = DWT_MODEL_BITS,
        .sources = {{.samples = from, .across = {.factor = 1, .count = width}, .down = {.factor = 1, .count = height}}},
        .target = to,
        .width = width,
        .height = height,
        .magnitude_mask = sampling.is_float ? dwt_float_magnitude_mask(sampling.bits) : 0,
        .dropped_bits = plane->bits - sampling.bits,
    };
}

/* In numeric order, the infinities and then the NaNs lie at both ends of the range. */
static dwt_status check_finite(const dwt_backend_ops *backend, dwt_workspace *workspace, const dwt_render_task *task,
                               dwt_diag *diag)
{
    const int32_t infinity = task->target.type == DWT_SAMPLE_S16 ? HALF_INFINITY : SINGLE_INFINITY;
    dwt_range_task range = {task->target, task->width, task->height, DWT_NO_SAMPLE, dwt_nothing_seen()};
    DWT_TRY(backend->find_ranges(workspace, &range, 1, diag));
    if (range.seen.no_data || range.seen.most >= infinity || range.seen.least <= ~infinity)
        return dwt_fail(diag, DWT_ERROR_SAMPLE_RANGE,
                        "the picture holds a NaN or an infinity, which lossy coding would blend with its neighbours; "
                        "lossless coding keeps them");
    return DWT_OK;
}

dwt_status dwt_run_sample_stage(dwt_worker *worker, dwt_job *job, const dwt_image *image, bool is_lossy, dwt_diag *diag)
{
    dwt_render_task *tasks = dwt_arena_take(job->arena, job->plan.component_count, sizeof *tasks);
    if (!tasks)
        return dwt_out_of_memory(diag);
    uint32_t count = 0;
    for (uint32_t c = 0; c < job->plan.component_count; c++) {
        const dwt_plane plane = dwt_plane_of(image, c);
        const dwt_sampling sampling = job->plan.components[c].sampling;
        const dwt_rect window = dwt_component_window(&job->plan.components[c]);
        if (!is_staged(&plane, sampling, is_lossy) || dwt_rect_is_empty(window))
            continue;
        const dwt_view callers = job->pixels[c];
        DWT_TRY(dwt_take_component_buffer(worker, DWT_WORKSPACE_MAIN, job->memory, job->arena, sampling, window,
                                          &job->pixels[c], diag));
        tasks[count++] = task_for(callers, job->pixels[c], window, &plane, sampling);
    }
    if (!count)
        return DWT_OK;
    const dwt_backend_ops *backend = worker->runtime->backend_in[job->memory];
    dwt_workspace *workspace;
    DWT_TRY(dwt_workspace_for(worker, backend, DWT_WORKSPACE_MAIN, &workspace, diag));
    DWT_TRY(backend->render(workspace, &(dwt_render_list){tasks, count}, 1, diag));
    for (uint32_t i = 0; is_lossy && i < count; i++)
        if (tasks[i].magnitude_mask)
            DWT_TRY(check_finite(backend, workspace, &tasks[i], diag));
    return DWT_OK;
}
