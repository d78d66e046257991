/*
 * Steps that the lanes of a warp take together. All 32 must be active, and blockDim.x a multiple of 32. Where a step
 * has a WIDTH, each aligned group of that many lanes gets an answer of its own.
 */
#ifndef DWT_KERNELS_CUDA_WARP_CUH
#define DWT_KERNELS_CUDA_WARP_CUH

#include <cuda_runtime.h>

#include "kernels/cuda/common.h"

#define DWT_DEVICE static __device__ __forceinline__

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
#define DWT_REDUCE(value, intrinsic, combined)                                                                         \
    for (int distance = DWT_WARP / 2; distance; distance /= 2) {                                                       \
        const uint32_t other = __shfl_xor_sync(DWT_ALL_LANES, value, distance);                                        \
        value = combined;                                                                                              \
    }
#else
#define DWT_REDUCE(value, intrinsic, combined) value = intrinsic(DWT_ALL_LANES, value)
#endif

DWT_DEVICE unsigned dwt_lane(void)
{
    return threadIdx.x % DWT_WARP;
}

/* In a one-dimensional launch. */
DWT_DEVICE uint32_t dwt_warp_in_grid(void)
{
    return blockIdx.x * (blockDim.x / DWT_WARP) + threadIdx.x / DWT_WARP;
}

/* The sum over this lane and those below it. */
template <unsigned WIDTH = DWT_WARP> DWT_DEVICE uint32_t dwt_warp_scan(uint32_t value)
{
#pragma unroll
    for (unsigned distance = 1; distance < WIDTH; distance *= 2) {
#ifdef __CUDA_ARCH__
        /* The shuffle itself tells whether there is such a lane, which saves half the instructions. */
        asm volatile("{ .reg .u32 t; .reg .pred p; shfl.sync.up.b32 t|p, %0, %1, %2, -1; @p add.u32 %0, %0, t; }"
                     : "+r"(value)
                     : "r"(distance), "n"((DWT_WARP - WIDTH) << 8));
#else
        const uint32_t below = __shfl_up_sync(DWT_ALL_LANES, value, distance, WIDTH);
        value += threadIdx.x % WIDTH >= distance ? below : 0;
#endif
    }
    return value;
}

/* The highest lane's value: after a scan, the total. */
template <unsigned WIDTH = DWT_WARP, typename T> DWT_DEVICE T dwt_warp_last(T value)
{
    return __shfl_sync(DWT_ALL_LANES, value, WIDTH - 1, WIDTH);
}

DWT_DEVICE uint32_t dwt_warp_sum(uint32_t value)
{
    DWT_REDUCE(value, __reduce_add_sync, value + other);
    return value;
}

DWT_DEVICE uint32_t dwt_warp_max(uint32_t value)
{
    DWT_REDUCE(value, __reduce_max_sync, max(value, other));
    return value;
}

DWT_DEVICE uint32_t dwt_warp_or(uint32_t value)
{
    DWT_REDUCE(value, __reduce_or_sync, value | other);
    return value;
}

#endif
