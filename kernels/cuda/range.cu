/* A warp a row at a time. Each task has a row of the grid to itself. */
#include "kernels/cuda/range.h"

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/warp.cuh"

enum {
    RANGE_THREADS = 128,
    RANGE_WARPS = RANGE_THREADS / DWT_WARP,
};

/* Flipping the top bit gives signed values the order of unsigned ones. */
DWT_DEVICE int32_t warp_most(int32_t value)
{
    return (int32_t)(dwt_warp_max((uint32_t)value ^ 0x80000000u) ^ 0x80000000u);
}

static __global__ void __launch_bounds__(RANGE_THREADS) find_ranges(dwt_range_task *tasks)
{
    dwt_range_task *task = &tasks[blockIdx.y];
    const dwt_view samples = task->samples;
    const uint32_t width = task->width, height = task->height;
    const int32_t no_data = task->no_data;
    dwt_values_seen seen = dwt_nothing_seen();
    for (uint64_t y = dwt_warp_in_grid(); y < height; y += gridDim.x * RANGE_WARPS)
        for (uint64_t x = dwt_lane(); x < width; x += DWT_WARP)
            seen = dwt_seen_together(
                seen,
                dwt_see_value(dwt_load_sample(dwt_view_at(&samples, (uint32_t)x, (uint32_t)y), samples.type), no_data));
    const int32_t least = ~warp_most(~seen.least), most = warp_most(seen.most);
    const int32_t has_no_data = (int32_t)dwt_warp_or((uint32_t)seen.no_data);
    if (dwt_lane() == 0) {
        atomicMin(&task->seen.least, least);
        atomicMax(&task->seen.most, most);
        atomicOr(&task->seen.no_data, has_no_data);
    }
}

dwt_status dwt_cuda_launch_ranges(const dwt_cuda_queue *queue, dwt_range_task *tasks, uint32_t count,
                                  uint32_t most_rows)
{
    const uint32_t resident = queue->limits->multiprocessors * queue->limits->threads_per_multiprocessor;
    const dim3 grid(DWT_MIN(DIVANDRND(most_rows, (uint32_t)RANGE_WARPS), resident / RANGE_THREADS), count);
    LAUNCH(queue, find_ranges, grid, RANGE_THREADS, 0, tasks);
    return DWT_OK;
}
