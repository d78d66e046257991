/* Rendering channels that lie in host memory, whichever back end decoded them. */
#include "kernels/cpu/render/render.h"
#include "lib/cpu/calls.h"

enum {
    PIXELS_A_STRIP = 1 << 16
};

typedef struct rendering {
    dwt_row_renderer render_row;
    const dwt_render_list *list;
    uint32_t height, strip_rows;
} rendering;

static void render_strip(void *user, size_t strip, unsigned thread)
{
    (void)thread;
    const rendering *work = user;
    for (uint64_t y = strip * work->strip_rows; y < (strip + 1) * work->strip_rows && y < work->height; y++)
        work->render_row(work->list->tasks, work->list->count, (uint32_t)y);
}

dwt_status dwt_cpu_render(dwt_workspace *workspace, const dwt_render_list *pictures, size_t count, dwt_diag *diag)
{
    (void)diag;
    const dwt_cpu_workspace *cpu = dwt_cpu_workspace_of(workspace);
    dwt_pool *pool = cpu->options.pool;
    for (const dwt_render_list *list = pictures; list < pictures + count; list++) {
        uint32_t width = 1;
        uint32_t height = 0;
        for (uint32_t i = 0; i < list->count; i++) {
            width = DWT_MAX(width, list->tasks[i].width);
            height = DWT_MAX(height, list->tasks[i].height);
        }
        rendering work = {dwt_row_renderer_for(cpu->isa), list, height, DIVANDRND((uint32_t)PIXELS_A_STRIP, width)};
        dwt_pool_run(pool, dwt_pool_threads(pool), DIVANDRND(height, work.strip_rows), render_strip, &work);
    }
    return DWT_OK;
}
