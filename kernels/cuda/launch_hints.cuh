/* Launches with hints, which change when and where a kernel runs but not what it does. */
#ifndef DWT_KERNELS_CUDA_LAUNCH_HINTS_CUH
#define DWT_KERNELS_CUDA_LAUNCH_HINTS_CUH

#include "kernels/cuda/launch.cuh"

struct launch_hints {
    /* It may start before the last kernel has ended, and waits for that by itself. */
    bool early;
    /*
     * Kernels share a multiprocessor only if they split its memory alike between cache and shared memory, and each
     * would choose a split of its own. This asks for one that suits all of the encoder's.
     */
    bool common_split;
};

/* LAUNCH(), with hints. */
#define LAUNCH_HINTED(hints, queue, kernel, grid, block, shared_bytes, ...)                                            \
    do {                                                                                                               \
        const cudaError_t refusal_ =                                                                                   \
            launch_hinted((hints), (queue), (kernel), (grid), (block), (shared_bytes), __VA_ARGS__);                   \
        if (refusal_ != cudaSuccess)                                                                                   \
            return dwt_cuda_fail((queue)->diag, refusal_, __FILE__, __LINE__, #kernel);                                \
        cudaCheckAsyncError((queue), #kernel);                                                                         \
    } while (0)

#ifdef __CUDACC__
enum {
    MOST_LAUNCH_HINTS = 2,
    COMMON_SPLIT_PERCENT = 60,
    LEAST_SPLIT_MEMORY = 200 << 10, /* with less, the common split would leave room for fewer thread blocks */
};

/* Returns how many of the hints the device and the toolkit take. */
static inline unsigned list_hints(launch_hints hints, const dwt_cuda_limits *limits, cudaLaunchAttribute *attributes)
{
    unsigned count = 0;
    if (hints.early && limits->launches_early) {
        attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
        attributes[count++].val.programmaticStreamSerializationAllowed = 1;
    }
#if CUDART_VERSION >= 13000 /* 12.5 has it too, but a build with that must run on earlier drivers */
    if (hints.common_split && limits->shared_per_multiprocessor >= LEAST_SPLIT_MEMORY) {
        attributes[count].id = cudaLaunchAttributePreferredSharedMemoryCarveout;
        attributes[count++].val.sharedMemCarveout = COMMON_SPLIT_PERCENT;
    }
#endif
    return count;
}
#endif

template <typename... Parameters>
static cudaError_t launch_hinted([[maybe_unused]] launch_hints hints, const dwt_cuda_queue *queue,
                                 void (*kernel)(Parameters...), uint32_t grid, uint32_t block, size_t shared_bytes,
                                 typename dwt_exactly<Parameters>::type... arguments)
{
#ifdef __CUDACC__
    cudaLaunchAttribute attributes[MOST_LAUNCH_HINTS] = {};
    const unsigned count = list_hints(hints, queue->limits, attributes);
    if (count && grid) {
        const cudaError_t error = shared_bytes ? dwt_allow_shared(queue, kernel, shared_bytes) : cudaSuccess;
        const cudaLaunchConfig_t configuration = {grid, block, shared_bytes, queue->stream, attributes, count};
        void *addresses[] = {&arguments...};
        return error != cudaSuccess ? error : cudaLaunchKernelExC(&configuration, (const void *)kernel, addresses);
    }
#endif
    return dwt_cuda_launch(queue, kernel, grid, block, shared_bytes, arguments...);
}

#endif
