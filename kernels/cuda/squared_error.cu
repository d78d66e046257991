/* A warp takes a row at a time, of whichever task holds it. */
#include "kernels/cuda/squared_error.h"

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/tasks.cuh"

enum {
    ERROR_THREADS = 128,
    ERROR_WARPS = ERROR_THREADS / DWT_WARP,
};

DWT_DEVICE uint64_t warp_total(uint64_t value)
{
    for (int distance = DWT_WARP / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(DWT_ALL_LANES, value, distance);
    return value;
}

/* This lane's share of a row. With types that are known when it is compiled, the loads of several turns overlap. */
DWT_DEVICE dwt_error_sum sum_row(const dwt_error_task *task, uint32_t y, dwt_sample_type source_type,
                                 dwt_sample_type decoded_type)
{
    const uint8_t *source = dwt_view_at(&task->source, dwt_lane(), y);
    const uint8_t *decoded = dwt_view_at(&task->decoded, dwt_lane(), y);
    dwt_error_sum sum = {0, 0};
#pragma unroll 8
    for (uint32_t turns = task->width / DWT_WARP + (dwt_lane() < task->width % DWT_WARP); turns; turns--) {
        sum = dwt_add_square(sum, dwt_load_sample(source, source_type) - dwt_load_sample(decoded, decoded_type));
        source += DWT_WARP * task->source.sample_stride;
        decoded += DWT_WARP * task->decoded.sample_stride;
    }
    return sum;
}

DWT_DEVICE bool are_both(const dwt_error_task *task, dwt_sample_type type)
{
    return task->source.type == type && task->decoded.type == type;
}

static __global__ void __launch_bounds__(ERROR_THREADS)
    sum_squared_errors(const dwt_error_task *tasks, uint32_t count, uint64_t rows, dwt_error_sum *sums)
{
    for (uint64_t row = dwt_warp_in_grid(); row < rows; row += gridDim.x * ERROR_WARPS) {
        const dwt_error_task task = *dwt_task_at(tasks, count, &dwt_error_task::first_row, row);
        const uint32_t y = (uint32_t)(row - task.first_row);
        dwt_error_sum sum = are_both(&task, DWT_SAMPLE_U8)    ? sum_row(&task, y, DWT_SAMPLE_U8, DWT_SAMPLE_U8)
                            : are_both(&task, DWT_SAMPLE_U16) ? sum_row(&task, y, DWT_SAMPLE_U16, DWT_SAMPLE_U16)
                                                              : sum_row(&task, y, task.source.type, task.decoded.type);
        sum = dwt_error_sum{warp_total(sum.high), warp_total(sum.low)};
        if (dwt_lane() == 0)
            sums[row] = sum;
    }
}

dwt_status dwt_cuda_launch_squared_error(const dwt_cuda_queue *queue, const dwt_error_task *tasks, uint32_t count,
                                         uint64_t rows, dwt_error_sum *sums)
{
    const uint32_t resident = queue->limits->multiprocessors * queue->limits->threads_per_multiprocessor;
    const uint32_t blocks = (uint32_t)DWT_MIN(DIVANDRND(rows, (uint64_t)ERROR_WARPS), resident / ERROR_THREADS);
    LAUNCH(queue, sum_squared_errors, blocks, ERROR_THREADS, 0, tasks, count, rows, sums);
    return DWT_OK;
}
