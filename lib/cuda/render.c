/* Rendering on the device. One table holds the tasks, and after them the palettes that they point to. */
#include <string.h>

#include "kernels/cuda/render.h"
#include "lib/cuda/group.h"

static size_t count_palette_entries(const dwt_render_task *task)
{
    size_t entries = 0;
    for (unsigned s = 0; s < dwt_task_sources(task); s++)
        entries += task->sources[s].palette ? task->sources[s].palette_entries : 0;
    return entries;
}

/* Copies the task's palettes to `pinned`, points it at the same places in `device`, and counts the entries. */
static size_t move_palettes(dwt_render_task *task, int32_t *pinned, const int32_t *device)
{
    size_t entries = 0;
    for (dwt_render_source *source = task->sources; source < task->sources + dwt_task_sources(task); source++) {
        if (!source->palette)
            continue;
        memcpy(pinned + entries, source->palette, source->palette_entries * sizeof *pinned);
        source->palette = device + entries;
        entries += source->palette_entries;
    }
    return entries;
}

dwt_status dwt_cuda_render(dwt_cuda_workspace *workspace, const dwt_render_list *pictures, size_t count)
{
    const dwt_cuda_queue *queue = &workspace->queue;
    size_t task_count = 0, size = 0;
    uint64_t most_pixels = 0;
    for (const dwt_render_list *list = pictures; list < pictures + count; list++) {
        for (const dwt_render_task *task = list->tasks; task < list->tasks + list->count; task++) {
            size += sizeof *task + count_palette_entries(task) * sizeof(int32_t);
            most_pixels = DWT_MAX(most_pixels, (uint64_t)task->width * task->height);
        }
        task_count += list->count;
    }
    dwt_render_task *pinned = dwt_cuda_take_pinned(workspace, size, 1);
    dwt_render_task *device = dwt_cuda_take_device(workspace, size, 1);
    if (!pinned || !device)
        return queue->diag->status;
    for (size_t i = 0, first = 0; i < count; first += pictures[i++].count)
        memcpy(pinned + first, pictures[i].tasks, pictures[i].count * sizeof *pinned);
    for (size_t i = 0, entries = 0; i < task_count; i++)
        entries += move_palettes(&pinned[i], (int32_t *)(pinned + task_count) + entries,
                                 (int32_t *)(device + task_count) + entries);
    DWT_TRY(dwt_cuda_begin_stage(workspace, DWT_STAGE_WAVELET));
    cudaCheckError(queue->diag, cudaMemcpyAsync(device, pinned, size, cudaMemcpyHostToDevice, queue->stream));
    DWT_TRY(dwt_cuda_follow_caller(workspace));
    DWT_TRY(dwt_cuda_launch_render(queue, device, task_count, most_pixels));
    return dwt_cuda_finish(workspace);
}
