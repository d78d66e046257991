/* For a launch whose work is numbered straight through a table of tasks. */
#ifndef DWT_KERNELS_CUDA_TASKS_CUH
#define DWT_KERNELS_CUDA_TASKS_CUH

#include "kernels/cuda/warp.cuh"

/* The last task whose `start` is at or before `place`. */
template <typename Task>
DWT_DEVICE const Task *dwt_task_at(const Task *tasks, uint32_t count, uint64_t Task::*start, uint64_t place)
{
    while (count > 1) {
        const uint32_t half = count / 2;
        tasks += tasks[half].*start <= place ? half : 0;
        count -= half;
    }
    return tasks;
}

#endif
