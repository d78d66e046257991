/* A thread a pixel. Each task has a row of the grid to itself, whose blocks stride over its pixels. */
#include "kernels/cuda/render.h"

#include "kernels/cuda/launch.cuh"

enum {
    RENDER_THREADS = 256,
    PIXELS_PER_THREAD = 8,
    MOST_GRID_ROWS = 65535,
};

static __global__ void __launch_bounds__(RENDER_THREADS) render_channels(const dwt_render_task *tasks)
{
    __shared__ dwt_render_task task;
    static_assert(sizeof task <= RENDER_THREADS * sizeof(uint32_t), "a thread fetches one word of the task");
    if (threadIdx.x < sizeof task / sizeof(uint32_t))
        ((uint32_t *)&task)[threadIdx.x] = ((const uint32_t *)&tasks[blockIdx.y])[threadIdx.x];
    __syncthreads();
    if (!task.width)
        return;

    const uint32_t first = blockIdx.x * RENDER_THREADS + threadIdx.x;
    const uint32_t stride = gridDim.x * RENDER_THREADS;
    const uint32_t stride_x = stride % task.width, stride_y = stride / task.width;
    for (uint64_t x = first % task.width, y = first / task.width; y < task.height;) {
        dwt_render_pixel(&task, (uint32_t)x, (uint32_t)y);
        const bool wraps = x + stride_x >= task.width;
        x = x + stride_x - (wraps ? task.width : 0);
        y += stride_y + wraps;
    }
}

dwt_status dwt_cuda_launch_render(const dwt_cuda_queue *queue, const dwt_render_task *tasks, size_t count,
                                  uint64_t most_pixels)
{
    const uint64_t wanted = DIVANDRND(most_pixels, RENDER_THREADS * PIXELS_PER_THREAD);
    const uint32_t resident = queue->limits->multiprocessors * queue->limits->threads_per_multiprocessor;
    const uint32_t blocks = (uint32_t)DWT_MIN(wanted, resident / RENDER_THREADS);
    for (size_t first = 0; first < count; first += MOST_GRID_ROWS) {
        const dim3 grid(blocks, (uint32_t)DWT_MIN(count - first, (size_t)MOST_GRID_ROWS));
        LAUNCH(queue, render_channels, grid, RENDER_THREADS, 0, tasks + first);
    }
    return DWT_OK;
}
