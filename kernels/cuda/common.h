/* The helpers that all CUDA code shares, in C and in .cu files. */
#ifndef DWT_KERNELS_CUDA_COMMON_H
#define DWT_KERNELS_CUDA_COMMON_H

#include <cuda_runtime_api.h>

#include "kernels/common/samples.h"
#include "lib/base/diag.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Tile-local indices only: operands are cut to 24 bits. Image offsets use size_t. */
#define IMUL(a, b) __mul24((a), (b))

#define DWT_WARP 32
#define DWT_ALL_LANES 0xFFFFFFFFu

/* What launch plans need to know of a device. */
typedef struct dwt_cuda_limits {
    uint32_t multiprocessors, threads_per_multiprocessor, threads_per_block;
    size_t shared_per_block; /* with the opt-in */
    size_t shared_per_multiprocessor;
    size_t cache_size;
    bool launches_early; /* a kernel can start before the one ahead of it ends */
} dwt_cuda_limits;

/* For the current device. */
dwt_status dwt_cuda_can_launch_early(bool *can, dwt_diag *diag);

/* Where a launcher queues its kernels and reports failure. */
typedef struct dwt_cuda_queue {
    cudaStream_t stream;
    const dwt_cuda_limits *limits;
    bool wait_after_launch; /* DWT_CUDA_SYNC=1 */
    dwt_diag *diag;
} dwt_cuda_queue;

/* Never returns DWT_OK. */
dwt_status dwt_cuda_fail(dwt_diag *diag, cudaError_t error, const char *file, int line, const char *call);

/* Records file, line and CUDA's message, then returns a status. Never prints or exits. */
#define cudaCheckError(diag, call)                                                                                     \
    do {                                                                                                               \
        const cudaError_t error_ = (call);                                                                             \
        if (error_ != cudaSuccess)                                                                                     \
            return dwt_cuda_fail((diag), error_, __FILE__, __LINE__, #call);                                           \
    } while (0)

#ifdef __cplusplus
}
#endif

#endif
