/* What lets one line of arithmetic compile as C, as C++ and as CUDA. */
#ifndef DWT_KERNELS_PORTABLE_H
#define DWT_KERNELS_PORTABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define DWT_INLINE static __host__ __device__ __forceinline__
#elif defined DWT_SANITIZED /* forced inlining would make the instrumented code take minutes to compile */
#define DWT_INLINE static inline __attribute__((unused))
#else
#define DWT_INLINE static inline __attribute__((always_inline, unused))
#endif

#if defined(__CUDA_ARCH__) || defined(__clang__) /* given a count, clang unrolls too late to vectorise around it */
#define DWT_UNROLLED _Pragma("unroll")
#elif defined(__CUDACC__)
#define DWT_UNROLLED
#else
#define DWT_UNROLLED _Pragma("GCC unroll 32")
#endif

/* These three evaluate their arguments twice. */
#define DWT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define DWT_MAX(a, b) ((a) > (b) ? (a) : (b))
/* n / d rounded up, for n >= 0 and d > 0. Cannot overflow. */
#define DIVANDRND(n, d) ((n) / (d) + ((n) % (d) != 0))

#define DWT_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* The number of bits up to the highest 1; 0 for 0. */
DWT_INLINE unsigned dwt_bit_length(uint32_t value)
{
#ifdef __CUDA_ARCH__
    return 32 - __clz((int)value);
#else
    return value ? 32 - (unsigned)__builtin_clz(value) : 0;
#endif
}

#endif
