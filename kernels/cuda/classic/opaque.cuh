#ifndef DWT_KERNELS_CUDA_CLASSIC_OPAQUE_CUH
#define DWT_KERNELS_CUDA_CLASSIC_OPAQUE_CUH

#include "kernels/cuda/warp.cuh"

/*
 * Hides where a value came from. The MQ coders' loops are bound by the pipe that does logic and selection, and the
 * compiler would otherwise move their products by 0 or 1 there from the idle multiplier, and narrow their bytes at a
 * cost.
 */
DWT_DEVICE uint32_t opaque(uint32_t value)
{
    asm("" : "+r"(value));
    return value;
}

#endif
