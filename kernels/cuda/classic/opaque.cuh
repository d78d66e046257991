/* Ways to keep the compiler from adding instructions to the classic coder's loops. */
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

/* Keeps a constant in a register, where the compiler would make it afresh in each turn. All lanes must call this. */
DWT_DEVICE uint32_t pinned(uint32_t constant)
{
    return __shfl_sync(DWT_ALL_LANES, constant + dwt_lane(), 0);
}

/* The bits of `ones` where `mask` has a 1, and of `zeros` elsewhere. The compiler would take two instructions. */
DWT_DEVICE uint32_t blend(uint32_t mask, uint32_t ones, uint32_t zeros)
{
#ifdef __CUDA_ARCH__
    uint32_t blended;
    asm("lop3.b32 %0, %1, %2, %3, 0xCA;" : "=r"(blended) : "r"(mask), "r"(ones), "r"(zeros));
    return blended;
#else
    return (ones & mask) | (zeros & ~mask);
#endif
}

#endif
