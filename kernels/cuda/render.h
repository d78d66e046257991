/* Turns decoded components into the channels of a picture. */
#ifndef DWT_KERNELS_CUDA_RENDER_H
#define DWT_KERNELS_CUDA_RENDER_H

#include "kernels/common/render.h"
#include "kernels/cuda/common.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The tasks and all that they point to are in device memory. None has more than `most_pixels`. */
dwt_status dwt_cuda_launch_render(const dwt_cuda_queue *queue, const dwt_render_task *tasks, size_t count,
                                  uint64_t most_pixels);

#ifdef __cplusplus
}
#endif

#endif
