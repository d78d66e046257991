/* Measuring samples on the device. */
#include <string.h>

#include "kernels/cuda/range.h"
#include "lib/cuda/group.h"

dwt_status dwt_cuda_find_ranges(dwt_cuda_workspace *workspace, dwt_range_task *tasks, uint32_t count)
{
    const dwt_cuda_queue *queue = &workspace->queue;
    const size_t size = count * sizeof *tasks;
    dwt_range_task *pinned = dwt_cuda_take_pinned(workspace, count, sizeof *tasks);
    dwt_range_task *device =
        pinned ? dwt_cuda_upload(workspace, memcpy(pinned, tasks, size), count, sizeof *tasks) : NULL;
    if (!device)
        return queue->diag->status;
    uint32_t most_rows = 0;
    for (uint32_t i = 0; i < count; i++)
        most_rows = DWT_MAX(most_rows, tasks[i].height);
    DWT_TRY(dwt_cuda_launch_ranges(queue, device, count, most_rows));
    cudaCheckError(queue->diag, cudaMemcpyAsync(pinned, device, size, cudaMemcpyDeviceToHost, queue->stream));
    DWT_TRY(dwt_cuda_wait(workspace));
    memcpy(tasks, pinned, size);
    return DWT_OK;
}
