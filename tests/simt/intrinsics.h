/* CUDA's integer and floating-point intrinsics, with the GPU's results where C++ leaves them undefined. */
#ifndef DWT_SIMT_INTRINSICS_H
#define DWT_SIMT_INTRINSICS_H

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define SIMT_FUNCTION(type, signature, ...)                                                                            \
    inline type signature                                                                                              \
    {                                                                                                                  \
        return __VA_ARGS__;                                                                                            \
    }

namespace simt
{

template <typename To, typename From> To reinterpret(From value)
{
    To result;
    memcpy(&result, &value, sizeof result);
    return result;
}

/* NaN gives 0. */
inline int64_t saturate(double value, double lowest, double highest)
{
    return value != value ? 0 : (int64_t)(value < lowest ? lowest : value > highest ? highest : value);
}

SIMT_FUNCTION(uint64_t, join(unsigned low, unsigned high), (uint64_t)high << 32 | low)
SIMT_FUNCTION(int, low_24(int value), (int)((unsigned)value << 8) >> 8)

} // namespace simt

/* With mixed signs the result is unsigned, as in CUDA. */
template <typename A, typename B> auto min(A a, B b)
{
    using T = decltype(a + b);
    return (T)b < (T)a ? (T)b : (T)a;
}

template <typename A, typename B> auto max(A a, B b)
{
    using T = decltype(a + b);
    return (T)b > (T)a ? (T)b : (T)a;
}

SIMT_FUNCTION(unsigned, umin(unsigned a, unsigned b), min(a, b))
SIMT_FUNCTION(unsigned, umax(unsigned a, unsigned b), max(a, b))

SIMT_FUNCTION(int, __clz(int value), value ? __builtin_clz(value) : 32)
SIMT_FUNCTION(int, __clzll(long long value), value ? __builtin_clzll(value) : 64)
SIMT_FUNCTION(int, __ffs(int value), __builtin_ffs(value))
SIMT_FUNCTION(int, __ffsll(long long value), __builtin_ffsll(value))
SIMT_FUNCTION(int, __popc(unsigned value), __builtin_popcount(value))
SIMT_FUNCTION(int, __popcll(unsigned long long value), __builtin_popcountll(value))

inline unsigned __brev(unsigned value)
{
    value = (value & 0x55555555) << 1 | (value >> 1 & 0x55555555);
    value = (value & 0x33333333) << 2 | (value >> 2 & 0x33333333);
    return __builtin_bswap32((value & 0x0F0F0F0F) << 4 | (value >> 4 & 0x0F0F0F0F));
}

SIMT_FUNCTION(unsigned long long, __brevll(unsigned long long value), simt::join(__brev(value >> 32), __brev(value)))

SIMT_FUNCTION(unsigned, __funnelshift_lc(unsigned low, unsigned high, unsigned shift),
              simt::join(low, high) << min(shift, 32) >> 32)
SIMT_FUNCTION(unsigned, __funnelshift_rc(unsigned low, unsigned high, unsigned shift),
              simt::join(low, high) >> min(shift, 32))
SIMT_FUNCTION(unsigned, __funnelshift_l(unsigned low, unsigned high, unsigned shift),
              __funnelshift_lc(low, high, shift % 32))
SIMT_FUNCTION(unsigned, __funnelshift_r(unsigned low, unsigned high, unsigned shift),
              __funnelshift_rc(low, high, shift % 32))

/* Unlike PTX's prmt, it ignores the top bit of each selector. */
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors)
{
    unsigned result = 0;
    for (unsigned place = 0; place < 4; place++)
        result |= (unsigned)(uint8_t)(simt::join(low, high) >> 8 * (selectors >> 4 * place & 7)) << 8 * place;
    return result;
}

SIMT_FUNCTION(int, __mul24(int a, int b), (int)((int64_t)simt::low_24(a) * simt::low_24(b)))
SIMT_FUNCTION(unsigned, __umul24(unsigned a, unsigned b), (a & 0xFFFFFF) * (b & 0xFFFFFF))
SIMT_FUNCTION(int, __mulhi(int a, int b), (int)((int64_t)a *b >> 32))
SIMT_FUNCTION(unsigned, __umulhi(unsigned a, unsigned b), (uint64_t)a *b >> 32)

SIMT_FUNCTION(int, __float_as_int(float value), simt::reinterpret<int>(value))
SIMT_FUNCTION(unsigned, __float_as_uint(float value), simt::reinterpret<unsigned>(value))
SIMT_FUNCTION(float, __int_as_float(int value), simt::reinterpret<float>(value))
SIMT_FUNCTION(float, __uint_as_float(unsigned value), simt::reinterpret<float>(value))
SIMT_FUNCTION(int, __float2int_rz(float value), (int)simt::saturate(value, INT32_MIN, INT32_MAX))
SIMT_FUNCTION(int, __float2int_rn(float value), __float2int_rz(rintf(value)))
SIMT_FUNCTION(int, __float2int_rd(float value), __float2int_rz(floorf(value)))
SIMT_FUNCTION(unsigned, __float2uint_rz(float value), (unsigned)simt::saturate(value, 0, UINT32_MAX))
SIMT_FUNCTION(unsigned, __float2uint_rn(float value), __float2uint_rz(rintf(value)))
SIMT_FUNCTION(float, __int2float_rn(int value), (float)value)
SIMT_FUNCTION(float, __uint2float_rn(unsigned value), (float)value)
SIMT_FUNCTION(float, __fadd_rn(float a, float b), a + b)
SIMT_FUNCTION(float, __fmul_rn(float a, float b), (a * b))
SIMT_FUNCTION(float, __fmaf_rn(float a, float b, float c), fmaf(a, b, c))
SIMT_FUNCTION(float, __frcp_rn(float value), 1.0f / value)

#endif
