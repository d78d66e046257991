/*
 * Vectors of the includer's LANE_BITS, 16 or 32. A lane holds one quad, so four vectors hold the four samples of a run
 * of quads, and whatever is worked out once for each quad takes one.
 */
#include "kernels/cpu/ht/vector.h"

#if LANE_BITS == 16
typedef int16_t lane;
typedef i16v lanes;
#define COUNT_LANES COUNT_16
#define max_lanes max_16
#define abs_lanes abs_16
#define mask_lanes mask_16
#else
typedef int32_t lane;
typedef i32v lanes;
#define COUNT_LANES COUNT_32
#define max_lanes max_32
#define abs_lanes abs_32
#define mask_lanes mask_32
#endif

enum {
    LANES = sizeof(lanes) / sizeof(lane),
    DEEPEST = LANE_BITS == 16 ? DEEPEST_16 : DEEPEST_32,
};

#define EACH_SAMPLE(n) _Pragma("GCC unroll 4") for (int(n) = 0; (n) < 4; (n)++)

DWT_INLINE lanes splat(int value)
{
    return (lanes){0} + (lane)value;
}

DWT_INLINE lanes lanes_below(int count)
{
    return (lanes){COUNT_LANES(ITSELF, 0)} < splat(count);
}

DWT_INLINE lanes has_bit(lanes value, unsigned bit)
{
    return value << (LANE_BITS - 1 - bit) >> (LANE_BITS - 1);
}

/* Between lanes and as many 16-bit numbers in memory. */
DWT_INLINE lanes load_shorts(const void *at)
{
#if LANE_BITS == 16
    return LOAD(lanes, at);
#else
    return widen(LOAD(i16_half, at));
#endif
}

DWT_INLINE void store_shorts(void *at, lanes value)
{
#if LANE_BITS == 16
    STORE(lanes, at, value);
#else
    STORE(i16_half, at, __builtin_convertvector(value, i16_half));
#endif
}

/* Negated where `sign` is negative, and 0 where it is 0. */
DWT_INLINE lanes with_sign(lanes value, lanes sign)
{
#if LANE_BITS == 16 && DWT_VECTOR_BYTES == 32
    return (lanes)_mm256_sign_epi16((native)value, (native)sign);
#else
    return ((value ^ (sign < 0)) - (sign < 0)) & (sign != 0);
#endif
}

DWT_INLINE i32v float_exponent(i32v value)
{
    return (i32v) __builtin_convertvector(value, f32v) >> 23;
}

/* The place of the highest 1 in each lane, which must be positive. */
DWT_INLINE lanes highest_bit(lanes value)
{
#if LANE_BITS == 16
    return (lanes)(float_exponent((i32v)value & 0xFFFF) | float_exponent((i32v)value >> 16) << 16) - 127;
#else
    /* Clearing the next bit stops the conversion from rounding up. */
    return float_exponent(value & ~(value >> 1)) - 127;
#endif
}

DWT_INLINE i32v power_of_two_32(i32v exponent)
{
#if DWT_VECTOR_BYTES == 16 && defined X86
    return __builtin_convertvector((f32v)((exponent + 127) << 23), i32v);
#else
    return 1 << exponent;
#endif
}

DWT_INLINE lanes power_of_two(lanes exponent)
{
#if LANE_BITS == 32
    return power_of_two_32(exponent);
#elif DWT_VECTOR_BYTES < 64 && defined X86
    return (lanes)(power_of_two_32((i32v)exponent & 0xFFFF) | power_of_two_32((i32v)exponent >> 16) << 16);
#else
    return 1 << exponent;
#endif
}

#define EVEN(i) (2 * (i))
#define ODD(i) (2 * (i) + 1)
#define ALTERNATE(i) ((i) / 2 + (i) % 2 * LANES)

/* From a stretch of a row in two vectors to its even and its odd columns. */
DWT_INLINE void split_columns(const lanes row[2], lanes *even, lanes *odd)
{
    *even = __builtin_shufflevector(row[0], row[1], COUNT_LANES(EVEN, 0));
    *odd = __builtin_shufflevector(row[0], row[1], COUNT_LANES(ODD, 0));
}

DWT_INLINE void join_columns(lanes row[2], lanes even, lanes odd)
{
    row[0] = __builtin_shufflevector(even, odd, COUNT_LANES(ALTERNATE, 0));
    row[1] = __builtin_shufflevector(even, odd, COUNT_LANES(ALTERNATE, LANES));
}
