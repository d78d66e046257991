/* A vector of the includer's `coefficient`. The plain build has one lane, so that its sums wrap as the others' do. */
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "kernels/cpu/wavelet/lines.h"

#ifndef DWT_VECTOR_BYTES
#define DWT_VECTOR_BYTES COEFFICIENT_BYTES
#endif

typedef coefficient vector __attribute__((vector_size(DWT_VECTOR_BYTES)));

#if COEFFICIENT_BYTES == 2
typedef int16_t lane_number;
#else
typedef int32_t lane_number;
#endif

#define LANES (DWT_VECTOR_BYTES / COEFFICIENT_BYTES)

/* EACH_LANE(f) is f(0), f(1) and so on. */
#define LANES_2(f, i) f(i), f((i) + 1)
#define LANES_4(f, i) LANES_2(f, i), LANES_2(f, (i) + 2)
#define LANES_8(f, i) LANES_4(f, i), LANES_4(f, (i) + 4)
#define LANES_16(f, i) LANES_8(f, i), LANES_8(f, (i) + 8)
#if LANES == 1
#define EACH_LANE(f) f(0)
#elif LANES == 4
#define EACH_LANE(f) LANES_4(f, 0)
#elif LANES == 8
#define EACH_LANE(f) LANES_8(f, 0)
#elif LANES == 16
#define EACH_LANE(f) LANES_16(f, 0)
#else
#define EACH_LANE(f) LANES_16(f, 0), LANES_16(f, 16)
#endif

/* Lane i of the result is lane source(i) of a and b laid end to end. */
#ifdef __clang__
#define SHUFFLE(a, b, source) __builtin_shufflevector(a, b, EACH_LANE(source))
#else
typedef lane_number lane_numbers __attribute__((vector_size(DWT_VECTOR_BYTES)));
#define SHUFFLE(a, b, source) __builtin_shuffle(a, b, (lane_numbers){EACH_LANE(source)})
#endif

#define LANE_BEFORE(i) (LANES - 1 + (i))
#define FIRST_OF_PAIR(i) (2 * (i))
#define SECOND_OF_PAIR(i) (2 * (i) + 1)
#define WOVEN_FRONT(i) ((i) / 2 + (i) % 2 * LANES)
#define WOVEN_BACK(i) WOVEN_FRONT(LANES + (i))

DWT_INLINE vector load(const coefficient *at)
{
    vector value;
    memcpy(&value, at, sizeof value);
    return value;
}

DWT_INLINE void store(coefficient *at, vector value)
{
    memcpy(at, &value, sizeof value);
}

/* Each lane's neighbour to the left, where `before` is the vector that came before. */
DWT_INLINE vector left_of(vector before, vector current)
{
#if defined(__SSE2__) && !defined(__SSSE3__) && LANES == 8
    /* SSE2 has no shuffle of two vectors in 16-bit lanes, and the compiler would move them one by one. */
    return (vector)(_mm_srli_si128((__m128i)before, 14) | _mm_slli_si128((__m128i)current, 2));
#else
    return SHUFFLE(before, current, LANE_BEFORE);
#endif
}

/* Neighbouring samples: in two rows, or in the same lane of two vectors. */
typedef struct pair {
    vector first, second;
} pair;

DWT_INLINE pair load_pairs(const coefficient *at)
{
    const vector front = load(at), back = load(at + LANES);
    return (pair){SHUFFLE(front, back, FIRST_OF_PAIR), SHUFFLE(front, back, SECOND_OF_PAIR)};
}

DWT_INLINE void store_pairs(coefficient *at, pair values)
{
    store(at, SHUFFLE(values.first, values.second, WOVEN_FRONT));
    store(at + LANES, SHUFFLE(values.first, values.second, WOVEN_BACK));
}
