/* Measuring samples on the device. */
#include <string.h>

#include "kernels/cuda/range.h"
#include "kernels/cuda/squared_error.h"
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

dwt_status dwt_cuda_squared_error(dwt_cuda_workspace *workspace, const dwt_error_task *tasks, size_t count,
                                  dwt_error_sum *sums)
{
    const dwt_cuda_queue *queue = &workspace->queue;
    const uint64_t rows = tasks[count - 1].first_row + tasks[count - 1].height;
    dwt_error_sum *pinned_sums = dwt_cuda_take_pinned(workspace, rows, sizeof *sums);
    dwt_error_task *pinned = dwt_cuda_take_pinned(workspace, count, sizeof *tasks);
    const dwt_error_task *device =
        pinned ? dwt_cuda_upload(workspace, memcpy(pinned, tasks, count * sizeof *tasks), count, sizeof *tasks) : NULL;
    if (!pinned_sums || !device)
        return queue->diag->status;
    DWT_TRY(dwt_cuda_launch_squared_error(queue, device, (uint32_t)count, rows, pinned_sums));
    DWT_TRY(dwt_cuda_wait(workspace));
    memcpy(sums, pinned_sums, rows * sizeof *sums);
    return DWT_OK;
}
