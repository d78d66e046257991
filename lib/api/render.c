#include "lib/api/render.h"

enum {
    PIXELS_A_STRIP = 1 << 16
};

typedef struct rendering {
    const dwt_render_task *tasks;
    size_t count;
    uint32_t strip_rows;
} rendering;

/* All channels of a row are done together, since they usually share cache lines. */
static void render_strip(void *user, size_t strip, unsigned worker)
{
    (void)worker;
    const rendering *work = user;
    for (uint64_t y = strip * work->strip_rows; y < (strip + 1) * work->strip_rows; y++) {
        for (size_t i = 0; i < work->count; i++) {
            const dwt_render_task task = work->tasks[i]; /* a copy, which stores of bytes cannot alias */
            for (uint32_t x = 0; y < task.height && x < task.width; x++)
                dwt_render_pixel(&task, x, (uint32_t)y);
        }
    }
}

void dwt_render_on_host(dwt_pool *pool, const dwt_render_task *tasks, size_t count)
{
    uint32_t width = 1;
    uint32_t height = 0;
    for (size_t i = 0; i < count; i++) {
        width = DWT_MAX(width, tasks[i].width);
        height = DWT_MAX(height, tasks[i].height);
    }
    rendering work = {tasks, count, DIVANDRND((uint32_t)PIXELS_A_STRIP, width)};
    dwt_pool_run(pool, dwt_pool_threads(pool), DIVANDRND(height, work.strip_rows), render_strip, &work);
}
