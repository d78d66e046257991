/* Rendering channels that lie in host memory, whichever back end decoded them. */
#include "lib/cpu/calls.h"

enum {
    PIXELS_A_STRIP = 1 << 16
};

typedef struct rendering {
    const dwt_render_task *tasks;
    size_t count;
    uint32_t strip_rows;
} rendering;

/* The task is a copy, which stores of bytes cannot alias. */
DWT_INLINE void render_row(dwt_render_task task, uint32_t y)
{
    for (uint32_t x = 0; x < task.width; x++)
        dwt_render_pixel(&task, x, y);
}

static bool only_makes_floats(const dwt_render_task *task, dwt_sample_type from)
{
    const dwt_render_source *source = &task->sources[0];
    return task->model == DWT_MODEL_DIRECT && task->target.type == DWT_SAMPLE_F32 && source->samples.type == from &&
           !source->palette && !source->nudge && source->across.factor == 1 && !source->across.shift &&
           !source->across.skip && source->across.count >= task->width &&
           source->samples.sample_stride == (ptrdiff_t)dwt_sample_bytes(from);
}

/* Restates what only_makes_floats() found as constants, which gives the usual tensor a loop without tests. */
DWT_INLINE dwt_render_task making_floats(dwt_render_task task, dwt_sample_type from)
{
    task.model = DWT_MODEL_DIRECT;
    task.target.type = DWT_SAMPLE_F32;
    task.sources[0].samples.type = from;
    task.sources[0].samples.sample_stride = (ptrdiff_t)dwt_sample_bytes(from);
    task.sources[0].palette = NULL;
    task.sources[0].nudge = 0;
    task.sources[0].across = (dwt_render_axis){.factor = 1}; /* a count of 0 clamps nothing */
    return task;
}

/* All channels of a row are done together, since they usually share cache lines. */
static void render_strip(void *user, size_t strip, unsigned thread)
{
    (void)thread;
    const rendering *work = user;
    for (uint64_t y = strip * work->strip_rows; y < (strip + 1) * work->strip_rows; y++) {
        for (const dwt_render_task *task = work->tasks; task < work->tasks + work->count; task++) {
            if (y >= task->height)
                continue;
            if (only_makes_floats(task, DWT_SAMPLE_U8))
                render_row(making_floats(*task, DWT_SAMPLE_U8), (uint32_t)y);
            else if (only_makes_floats(task, DWT_SAMPLE_U16))
                render_row(making_floats(*task, DWT_SAMPLE_U16), (uint32_t)y);
            else
                render_row(*task, (uint32_t)y);
        }
    }
}

dwt_status dwt_cpu_render(dwt_workspace *workspace, const dwt_render_list *pictures, size_t count, dwt_diag *diag)
{
    (void)diag;
    dwt_pool *pool = dwt_cpu_workspace_of(workspace)->options.pool;
    for (const dwt_render_list *list = pictures; list < pictures + count; list++) {
        uint32_t width = 1;
        uint32_t height = 0;
        for (uint32_t i = 0; i < list->count; i++) {
            width = DWT_MAX(width, list->tasks[i].width);
            height = DWT_MAX(height, list->tasks[i].height);
        }
        rendering work = {list->tasks, list->count, DIVANDRND((uint32_t)PIXELS_A_STRIP, width)};
        dwt_pool_run(pool, dwt_pool_threads(pool), DIVANDRND(height, work.strip_rows), render_strip, &work);
    }
    return DWT_OK;
}
