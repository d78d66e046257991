/* Finds the range of values in rectangles of samples. */
#ifndef DWT_KERNELS_CUDA_RANGE_H
#define DWT_KERNELS_CUDA_RANGE_H

#include "kernels/common/range.h"
#include "kernels/cuda/common.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Adds to what each task has seen. The tasks and their samples are in device memory, and none has more rows. */
dwt_status dwt_cuda_launch_ranges(const dwt_cuda_queue *queue, dwt_range_task *tasks, uint32_t count,
                                  uint32_t most_rows);

#ifdef __cplusplus
}
#endif

#endif
