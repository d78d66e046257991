/* Measuring samples in host memory: the range that they use, and how far a decoded picture is from its source. */
#include "lib/cpu/calls.h"

enum {
    SAMPLES_A_STRIP = 1 << 18 /* that a thread takes at a time */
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

dwt_status dwt_cpu_find_ranges(dwt_workspace *workspace, dwt_range_task *tasks, uint32_t count, dwt_diag *diag)
{
    dwt_cpu_workspace *cpu = dwt_cpu_workspace_of(workspace);
    const unsigned threads = dwt_pool_threads(cpu->options.pool);
    uint64_t row_samples = 1;
    uint32_t height = 0;
    for (uint32_t i = 0; i < count; i++) {
        row_samples += tasks[i].width;
        height = DWT_MAX(height, tasks[i].height);
    }
    measuring work = {tasks, count, (uint32_t)(SAMPLES_A_STRIP / row_samples + 1),
                      dwt_cpu_new_list(cpu, (size_t)threads * count, sizeof(dwt_values_seen))};
    if (!work.seen)
        return dwt_cpu_refusal(cpu, diag);
    for (size_t i = 0; i < (size_t)threads * count; i++)
        work.seen[i] = dwt_nothing_seen();
    dwt_pool_run(cpu->options.pool, threads, DIVANDRND(height, work.strip_rows), see_strip, &work);
    for (size_t i = 0; i < (size_t)threads * count; i++)
        tasks[i % count].seen = dwt_seen_together(tasks[i % count].seen, work.seen[i]);
    return DWT_OK;
}

typedef struct comparing {
    const dwt_error_task *task;
    uint32_t strip_rows;
    dwt_error_sum *sums;
} comparing;

static void compare_strip(void *user, size_t strip, unsigned thread)
{
    (void)thread;
    const comparing *work = user;
    const dwt_error_task task = *work->task;
    const uint32_t end = (uint32_t)DWT_MIN((strip + 1) * work->strip_rows, task.height);
    for (uint32_t y = (uint32_t)strip * work->strip_rows; y < end; y++) {
        dwt_error_sum sum = {0, 0};
        for (uint32_t x = 0; x < task.width; x++)
            sum = dwt_add_square(sum, dwt_load_sample(dwt_view_at(&task.source, x, y), task.source.type) -
                                          dwt_load_sample(dwt_view_at(&task.decoded, x, y), task.decoded.type));
        work->sums[task.first_row + y] = sum;
    }
}

dwt_status dwt_cpu_squared_error(dwt_workspace *workspace, const dwt_error_task *tasks, size_t count,
                                 dwt_error_sum *sums, dwt_diag *diag)
{
    (void)diag;
    dwt_pool *pool = dwt_cpu_workspace_of(workspace)->options.pool;
    for (const dwt_error_task *task = tasks; task < tasks + count; task++) {
        comparing work = {task, SAMPLES_A_STRIP / task->width + 1, sums};
        dwt_pool_run(pool, dwt_pool_threads(pool), DIVANDRND(task->height, work.strip_rows), compare_strip, &work);
    }
    return DWT_OK;
}
