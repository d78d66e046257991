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
    bool launches_early; /* a kernel can start before the one ahead of it ends */
} dwt_cuda_limits;

/* For the current device. */
dwt_status dwt_cuda_can_launch_early(bool *can, dwt_diag *diag);

/* These change when and where work runs, but not what it does. */
typedef struct dwt_cuda_hints {
    /* A kernel may start before the last has ended, and waits for that by itself. */
    bool starts_early;
    /*
     * Kernels share a multiprocessor only if they split its memory alike between cache and shared memory, and each
     * would choose a split of its own. If not 0, all ask for this percentage as shared memory.
     */
    uint8_t shared_percent;
    /* A launch of no more blocks than this goes ahead of other streams' larger ones. */
    uint32_t most_urgent_blocks;
    /* The GPU is busier than the bus, so a copy engine sends a large table sooner than a kernel would. */
    bool has_idle_bus;
} dwt_cuda_hints;

/* Where a launcher queues its kernels and reports failure. */
typedef struct dwt_cuda_queue {
    cudaStream_t stream;
    const dwt_cuda_limits *limits;
    dwt_cuda_hints hints;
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
