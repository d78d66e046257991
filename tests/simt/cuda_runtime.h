/* What nvcc gives a .cu file, in plain C++, so that kernels run unchanged on the CPU. For tests only. */
#ifndef DWT_SIMT_CUDA_RUNTIME_H
#define DWT_SIMT_CUDA_RUNTIME_H

#include "tests/simt/cuda_runtime_api.h"

#ifdef __cplusplus

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __noinline__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(condition) ((void)0)
/* One block runs at a time, in the whole process. */
#define __shared__ static

#include "tests/simt/atomics.h"
#include "tests/simt/collectives.h"
#include "tests/simt/intrinsics.h"
#include "tests/simt/kernels.h"
#include "tests/simt/packed.h"

#endif

#endif
