/*
 * How kernels are launched. The stub behind <<< >>> keeps a static that only the C++ runtime could guard, and no C++
 * compiler but nvcc reads that syntax, so everything goes through the runtime's functions.
 */
#ifndef DWT_KERNELS_CUDA_LAUNCH_CUH
#define DWT_KERNELS_CUDA_LAUNCH_CUH

#include <cuda_runtime.h>

#include "kernels/cuda/common.h"

/* With DWT_CUDA_SYNC=1, waits for the kernel just launched, so that a fault names it. */
#define cudaCheckAsyncError(queue, name)                                                                               \
    do {                                                                                                               \
        const cudaError_t fault_ = (queue)->wait_after_launch ? cudaStreamSynchronize((queue)->stream) : cudaSuccess;  \
        if (fault_ != cudaSuccess)                                                                                     \
            return dwt_cuda_fail((queue)->diag, fault_, __FILE__, __LINE__, (name));                                   \
    } while (0)

/*
 * Queues a kernel, or returns a failure from the calling function. The arguments convert as in an ordinary call, and an
 * empty grid does nothing. A template's name needs brackets if it holds a comma.
 */
#define LAUNCH(queue, kernel, grid, block, shared_bytes, ...)                                                          \
    do {                                                                                                               \
        const cudaError_t refusal_ = dwt_cuda_launch((queue), (kernel), (grid), (block), (shared_bytes), __VA_ARGS__); \
        if (refusal_ != cudaSuccess)                                                                                   \
            return dwt_cuda_fail((queue)->diag, refusal_, __FILE__, __LINE__, #kernel);                                \
        cudaCheckAsyncError((queue), #kernel);                                                                         \
    } while (0)

/* Keeps a parameter out of template deduction. */
template <typename T> struct dwt_exactly {
    typedef T type;
};

/* Always raises the kernel's allowance to the most there is, so that threads cannot lower it under each other. */
template <typename Kernel> static cudaError_t dwt_allow_shared(const dwt_cuda_queue *queue, Kernel *kernel, size_t size)
{
    cudaFuncAttributes attributes;
    const cudaError_t error = cudaFuncGetAttributes(&attributes, kernel);
    if (error != cudaSuccess || size <= (size_t)attributes.maxDynamicSharedSizeBytes)
        return error;
    const size_t most = queue->limits->shared_per_block - attributes.sharedSizeBytes;
    return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)most);
}

#ifdef __CUDACC__
static inline cudaError_t dwt_launch_with_hints(const dwt_cuda_queue *queue, const void *kernel, dim3 grid, dim3 block,
                                                void **arguments, size_t shared_bytes)
{
    cudaLaunchAttribute attributes[3] = {}, *next = attributes;
    if (queue->hints.starts_early) {
        next->id = cudaLaunchAttributeProgrammaticStreamSerialization;
        next++->val.programmaticStreamSerializationAllowed = 1;
    }
    if ((uint64_t)grid.x * grid.y * grid.z <= queue->hints.most_urgent_blocks) {
        next->id = cudaLaunchAttributePriority;
        next++->val.priority = -1;
    }
#if CUDART_VERSION >= 13000 /* 12.5 has it too, but a build with that must run on earlier drivers */
    if (queue->hints.shared_percent) {
        next->id = cudaLaunchAttributePreferredSharedMemoryCarveout;
        next++->val.sharedMemCarveout = queue->hints.shared_percent;
    }
#endif
    const cudaLaunchConfig_t launch = {grid,          block,      shared_bytes,
                                       queue->stream, attributes, (unsigned)(next - attributes)};
    return cudaLaunchKernelExC(&launch, kernel, arguments);
}
#endif

template <typename... Parameters>
static cudaError_t dwt_cuda_launch(const dwt_cuda_queue *queue, void (*kernel)(Parameters...), dim3 grid, dim3 block,
                                   size_t shared_bytes, typename dwt_exactly<Parameters>::type... arguments)
{
    if (!grid.x || !grid.y || !grid.z)
        return cudaSuccess;
    const cudaError_t error = shared_bytes ? dwt_allow_shared(queue, kernel, shared_bytes) : cudaSuccess;
    void *addresses[] = {&arguments...};
    if (error != cudaSuccess)
        return error;
#ifdef __CUDACC__
    return dwt_launch_with_hints(queue, (const void *)kernel, grid, block, addresses, shared_bytes);
#else
    return cudaLaunchKernel(kernel, grid, block, addresses, shared_bytes, queue->stream);
#endif
}

#ifdef __CUDACC__
/* The launch's `shared_bytes`, aligned to 16. The stand-in for CUDA has its own. */
static __device__ __forceinline__ void *dwt_dynamic_shared(void)
{
    extern __shared__ uint4 dwt_shared_memory[];
    return dwt_shared_memory;
}
#endif

#endif
