/* GCC's vector types at the build's width, and the few operations that its operators lack or compile badly. */
#ifndef DWT_KERNELS_CPU_HT_VECTOR_H
#define DWT_KERNELS_CPU_HT_VECTOR_H

#include <string.h>

#include "kernels/common/portable.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "bit streams and lanes are read as little-endian words");

/* X86(max_epi16) is that intrinsic at this width. */
#if DWT_VECTOR_BYTES == 64
#include <immintrin.h>
#define X86(name) _mm512_##name
typedef __m512i native;
#elif DWT_VECTOR_BYTES == 32
#include <immintrin.h>
#define X86(name) _mm256_##name
typedef __m256i native;
#elif defined __SSE2__
#include <emmintrin.h>
#define X86(name) _mm_##name
typedef __m128i native;
#elif defined __aarch64__
#include <arm_neon.h>
#endif

/* COUNT_16(f, 0) is f(0), f(1) and so on, once for each 16-bit lane. */
#define TIMES_2(f, i) f(i), f((i) + 1)
#define TIMES_4(f, i) TIMES_2(f, i), TIMES_2(f, (i) + 2)
#define TIMES_8(f, i) TIMES_4(f, i), TIMES_4(f, (i) + 4)
#define TIMES_16(f, i) TIMES_8(f, i), TIMES_8(f, (i) + 8)
#define TIMES_32(f, i) TIMES_16(f, i), TIMES_16(f, (i) + 16)
#if DWT_VECTOR_BYTES == 64
#define COUNT_16 TIMES_32
#define COUNT_32 TIMES_16
#define COUNT_64 TIMES_8
#elif DWT_VECTOR_BYTES == 32
#define COUNT_16 TIMES_16
#define COUNT_32 TIMES_8
#define COUNT_64 TIMES_4
#else
#define COUNT_16 TIMES_8
#define COUNT_32 TIMES_4
#define COUNT_64 TIMES_2
#endif
#define ITSELF(i) (i)

typedef uint8_t u8v __attribute__((vector_size(DWT_VECTOR_BYTES)));
typedef int16_t i16v __attribute__((vector_size(DWT_VECTOR_BYTES)));
typedef uint16_t u16v __attribute__((vector_size(DWT_VECTOR_BYTES)));
typedef int32_t i32v __attribute__((vector_size(DWT_VECTOR_BYTES)));
typedef uint32_t u32v __attribute__((vector_size(DWT_VECTOR_BYTES)));
typedef uint64_t u64v __attribute__((vector_size(DWT_VECTOR_BYTES)));
typedef float f32v __attribute__((vector_size(DWT_VECTOR_BYTES)));
typedef int16_t i16_half __attribute__((vector_size(DWT_VECTOR_BYTES / 2)));

enum {
    LANES_16 = DWT_VECTOR_BYTES / 2,
    LANES_32 = DWT_VECTOR_BYTES / 4,
    LANES_64 = DWT_VECTOR_BYTES / 8,
    /* The greatest U that lanes take. In 16 bits, it lets bits_at() fetch a whole quad. */
    DEEPEST_16 = 14,
    DEEPEST_32 = 30,
};

#define VECTOR_ALIGNED _Alignas(DWT_VECTOR_BYTES)

/* Neither needs alignment. memcpy() would do, but GCC splits it into 16-byte moves. */
#define UNALIGNED(type)                                                                                                \
    struct __attribute__((packed, may_alias)) {                                                                        \
        type value;                                                                                                    \
    }
#define LOAD(type, at) (((const UNALIGNED(type) *)(at))->value)
#define STORE(type, at, stored) (((UNALIGNED(type) *)(at))->value = (stored))

/* At least the 57 bits that start at bit `position`. */
DWT_INLINE uint64_t bits_at(const uint8_t *bytes, size_t position)
{
    return LOAD(uint64_t, bytes + position / 8) >> position % 8;
}

#define SELECT(mask, chosen, other) (((mask) & (chosen)) | (~(mask) & (other)))

DWT_INLINE i16v max_16(i16v a, i16v b)
{
#ifdef X86
    return (i16v)X86(max_epi16)((native)a, (native)b);
#elif defined __aarch64__
    return vmaxq_s16(a, b);
#else
    return SELECT(a > b, a, b);
#endif
}

DWT_INLINE i32v max_32(i32v a, i32v b)
{
#if DWT_VECTOR_BYTES > 16
    return (i32v)X86(max_epi32)((native)a, (native)b);
#elif defined __aarch64__
    return vmaxq_s32(a, b);
#else
    return SELECT(a > b, a, b);
#endif
}

DWT_INLINE i16v abs_16(i16v a)
{
#if DWT_VECTOR_BYTES > 16
    return (i16v)X86(abs_epi16)((native)a);
#elif defined __aarch64__
    return vabsq_s16(a);
#else
    return max_16(a, -a);
#endif
}

DWT_INLINE i32v abs_32(i32v a)
{
    return max_32(a, -a);
}

/* Into -limit to limit. NaN becomes `limit`. */
DWT_INLINE f32v clamp_float(f32v a, f32v limit)
{
#ifdef X86
    return X86(max_ps)(X86(min_ps)(a, limit), -limit);
#else
    const f32v below = (f32v)SELECT(a < limit, (i32v)a, (i32v)limit);
    return (f32v)SELECT(below > -limit, (i32v)below, (i32v)-limit);
#endif
}

/* The lanes of `low`, then those of `high`, saturated. */
DWT_INLINE i16v narrow(i32v low, i32v high)
{
#ifdef X86
#define UNPACKED(i) (2 * (i) % LANES_64 + 2 * (i) / LANES_64)
    const u64v packed = (u64v)X86(packs_epi32)((native)low, (native)high);
    return (i16v)__builtin_shufflevector(packed, packed, COUNT_64(UNPACKED, 0));
#elif defined __aarch64__
    return vqmovn_high_s32(vqmovn_s32(low), high);
#else
    const i32v least = (i32v){0} + INT16_MIN, negated_most = (i32v){0} - INT16_MAX;
    return __builtin_shufflevector((i16v)-max_32(-max_32(low, least), negated_most),
                                   (i16v)-max_32(-max_32(high, least), negated_most), 0, 2, 4, 6, 8, 10, 12, 14);
#endif
}

DWT_INLINE i32v widen(i16_half half)
{
#if DWT_VECTOR_BYTES == 64
    return (i32v)_mm512_cvtepi16_epi32((__m256i)half);
#elif DWT_VECTOR_BYTES == 32
    return (i32v)_mm256_cvtepi16_epi32((__m128i)half);
#elif defined __aarch64__
    return vmovl_s16(half);
#else
    return __builtin_convertvector(half, i32v);
#endif
}

/* A bit for each lane of a comparison's result. */
DWT_INLINE uint64_t mask_8(u8v mask)
{
#if DWT_VECTOR_BYTES == 64
    return _mm512_movepi8_mask((native)mask);
#elif defined X86
    return (uint32_t)X86(movemask_epi8)((native)mask);
#else
    const u64v bits = (u64v)mask & 0x8040201008040201;
    return bits[0] * 0x0101010101010101 >> 56 | bits[1] * 0x0101010101010101 >> 56 << 8;
#endif
}

/* These two take the lanes' signs. */
DWT_INLINE uint64_t mask_16(i16v mask)
{
#if DWT_VECTOR_BYTES == 64
    return _mm512_movepi16_mask((native)mask);
#elif DWT_VECTOR_BYTES == 32
    return (uint32_t)_mm_movemask_epi8(
        _mm_packs_epi16(_mm256_castsi256_si128((native)mask), _mm256_extracti128_si256((native)mask, 1)));
#elif defined X86
    return mask_8((u8v)_mm_packs_epi16((native)mask, (native){0}));
#else
    const u64v bits = (u64v)((mask < 0) & (i16v){1, 2, 4, 8, 16, 32, 64, 128});
    return (bits[0] | bits[1]) * 0x0001000100010001 >> 48;
#endif
}

DWT_INLINE uint64_t mask_32(i32v mask)
{
    return mask_16(narrow(mask, (i32v){0}));
}

#define ANY(vector) any_bit((u64v)(vector))

DWT_INLINE bool any_bit(u64v bits)
{
#if DWT_VECTOR_BYTES == 64
    return _mm512_test_epi64_mask((native)bits, (native)bits);
#elif DWT_VECTOR_BYTES == 32
    return !_mm256_testz_si256((native)bits, (native)bits);
#else
    return bits[0] | bits[1];
#endif
}

#endif
