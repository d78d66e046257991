/*
 * The few vector operations that the lanes need. DWT_LANES is 16, 32 or 64: the bytes in a register.
 *
 * Everything but the MQ coder's registers is a byte for each lane. Those registers are 16-bit words, in two halves,
 * whose order is that of the unpack instructions: of each 16 lanes, the first 8 go to half 0 and the others to half 1.
 *
 * vector_x86.h and vector_neon.h define the same functions. A `mask` is a set of lanes, in the processor's own form.
 */
#ifndef DWT_KERNELS_CPU_CLASSIC_LANES_VECTOR_H
#define DWT_KERNELS_CPU_CLASSIC_LANES_VECTOR_H

#include <string.h>

#include "kernels/cpu/classic/lanes/tables.h"

typedef uint8_t bytes __attribute__((vector_size(DWT_LANES)));
typedef int8_t signed_bytes __attribute__((vector_size(DWT_LANES)));
typedef uint16_t words __attribute__((vector_size(DWT_LANES)));
typedef int16_t signed_words __attribute__((vector_size(DWT_LANES)));

#ifdef __clang__
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED _Pragma("GCC unroll 32")
#endif
#define FOR_EACH_HALF(half) UNROLLED for (unsigned(half) = 0; (half) < 2; (half)++)

/* The 16 entries of a table for look_up_16(), repeated across a register. */
#if DWT_LANES == 64
#define TABLE_16(...) ((bytes){__VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__})
#elif DWT_LANES == 32
#define TABLE_16(...) ((bytes){__VA_ARGS__, __VA_ARGS__})
#else
#define TABLE_16(...) ((bytes){__VA_ARGS__})
#endif

/* Stops the compiler from copying to the stack what it can load again. */
DWT_INLINE void forget_loads(void)
{
    __asm__ volatile("" ::: "memory");
}

/* These two shift in bits of the neighbouring lane, which the caller masks off. */
DWT_INLINE bytes shift_up(bytes value, unsigned count)
{
    return (bytes)((words)value << (uint16_t)count);
}

DWT_INLINE bytes shift_down(bytes value, unsigned count)
{
    return (bytes)((words)value >> (uint16_t)count);
}

#ifdef __aarch64__
#include "kernels/cpu/classic/lanes/vector_neon.h"
#else
#include "kernels/cpu/classic/lanes/vector_x86.h"
#endif

/* Where a lane's word is in the two halves, in bytes. */
DWT_INLINE size_t word_offset(unsigned lane)
{
    return lane / 8 % 2 * DWT_LANES + lane / 16 * 16 + lane % 8 * 2;
}

DWT_INLINE uint16_t word_of(const words halves[2], unsigned lane)
{
    uint16_t word;
    memcpy(&word, (const uint8_t *)halves + word_offset(lane), sizeof word);
    return word;
}

DWT_INLINE void set_word(words halves[2], unsigned lane, uint16_t word)
{
    memcpy((uint8_t *)halves + word_offset(lane), &word, sizeof word);
}

/* In each 16 bytes, word j of rows[i] becomes word i of rows[j]. */
DWT_INLINE void transpose_words(words rows[8])
{
    words pairs[8], fours[8];
    UNROLLED
    for (unsigned i = 0; i < 8; i++)
        pairs[i] = interleave_16(rows[i % 4 * 2], rows[i % 4 * 2 + 1], i / 4);
    UNROLLED
    for (unsigned i = 0; i < 8; i++)
        fours[i] = interleave_32(pairs[i / 4 * 4 + i % 2 * 2], pairs[i / 4 * 4 + i % 2 * 2 + 1], i / 2 % 2);
    UNROLLED
    for (unsigned i = 0; i < 8; i++)
        rows[i] = interleave_64(fours[i / 2 * 2], fours[i / 2 * 2 + 1], i % 2);
}

/* The 8 words at base + at[lane] for each lane of a half. This is quicker than any gather instruction. */
DWT_INLINE void load_words(words rows[8], const uint8_t *base, const uint32_t at[DWT_LANES], unsigned half)
{
    UNROLLED
    for (unsigned i = 0; i < 8; i++)
        rows[i] = load_pieces(base, &at[8 * half + i]);
    transpose_words(rows);
}

#endif
