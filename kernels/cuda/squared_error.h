/* Sums the squared differences in each row of pairs of rectangles. */
#ifndef DWT_KERNELS_CUDA_SQUARED_ERROR_H
#define DWT_KERNELS_CUDA_SQUARED_ERROR_H

#include "kernels/common/squared_error.h"
#include "kernels/cuda/common.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The tasks and their samples are in device memory. `sums` may be pinned, and has an entry for each of the `rows`. */
dwt_status dwt_cuda_launch_squared_error(const dwt_cuda_queue *queue, const dwt_error_task *tasks, uint32_t count,
                                         uint64_t rows, dwt_error_sum *sums);

#ifdef __cplusplus
}
#endif

#endif
