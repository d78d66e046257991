/* Part of vector.h: AVX2, and AVX-512 with or without VBMI2. */
#ifndef DWT_KERNELS_CPU_CLASSIC_LANES_VECTOR_X86_H
#define DWT_KERNELS_CPU_CLASSIC_LANES_VECTOR_X86_H

#include <immintrin.h>

#if DWT_LANES == 64
#define V(name) _mm512_##name
typedef __m512i native;
#else
#define V(name) _mm256_##name
typedef __m256i native;
#endif

/* GCC 12 would build a constant from a scalar at each use, by two shuffles. It cannot see into the table. */
DWT_INLINE bytes all(uint8_t value)
{
    if (__builtin_constant_p(value) && value != 0 && value != 0xFF)
        return *(const bytes *)dwt_lane_constants[value];
    return (bytes){0} + value;
}

/* Makes the compiler finish a value here, and not keep its ingredients in registers that are scarce. */
DWT_INLINE bytes settled(bytes value)
{
    __asm__ volatile("" : "+v"(value));
    return value;
}

/* Bits 4 to 6 of an index are ignored, and bit 7 gives 0. */
DWT_INLINE bytes look_up_16(bytes table, bytes index)
{
    return (bytes)V(shuffle_epi8)((native)table, (native)index);
}

DWT_INLINE bytes least(bytes a, bytes b)
{
    return (bytes)V(min_epu8)((native)a, (native)b);
}

DWT_INLINE words least_words(words a, words b)
{
    return (words)V(min_epu16)((native)a, (native)b);
}

/* a - b, or 0 if b is greater. */
DWT_INLINE bytes excess(bytes a, bytes b)
{
    return (bytes)V(subs_epu8)((native)a, (native)b);
}

DWT_INLINE words excess_words(words a, words b)
{
    return (words)V(subs_epu16)((native)a, (native)b);
}

DWT_INLINE words widen(bytes low, bytes high, unsigned half)
{
    return (words)(half ? V(unpackhi_epi8)((native)low, (native)high) : V(unpacklo_epi8)((native)low, (native)high));
}

/* Saturates, so signs and small values survive. */
DWT_INLINE bytes narrow(const words halves[2])
{
    return (bytes)V(packs_epi16)((native)halves[0], (native)halves[1]);
}

/* In each 16 bytes, the elements of one half of `a` and of `b` by turns. */
DWT_INLINE words interleave_16(words a, words b, unsigned half)
{
    return (words)(half ? V(unpackhi_epi16)((native)a, (native)b) : V(unpacklo_epi16)((native)a, (native)b));
}

DWT_INLINE words interleave_32(words a, words b, unsigned half)
{
    return (words)(half ? V(unpackhi_epi32)((native)a, (native)b) : V(unpacklo_epi32)((native)a, (native)b));
}

DWT_INLINE words interleave_64(words a, words b, unsigned half)
{
    return (words)(half ? V(unpackhi_epi64)((native)a, (native)b) : V(unpacklo_epi64)((native)a, (native)b));
}

/* Piece i of a register is its 16 bytes from 16i on. It comes from base + at[16i]. */
DWT_INLINE words load_pieces(const uint8_t *base, const uint32_t *at)
{
    const __m256i low = _mm256_loadu2_m128i((const void *)(base + at[16]), (const void *)(base + at[0]));
#if DWT_LANES == 64
    const __m256i high = _mm256_loadu2_m128i((const void *)(base + at[48]), (const void *)(base + at[32]));
    return (words)_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
#else
    return (words)low;
#endif
}

/* Each piece goes `stride` bytes after the one before. */
DWT_INLINE void store_pieces(uint8_t *to, size_t stride, words value)
{
#if DWT_LANES == 64
    _mm_storeu_si128((void *)to, _mm512_castsi512_si128((native)value));
    _mm_storeu_si128((void *)(to + stride), _mm512_extracti32x4_epi32((native)value, 1));
    _mm_storeu_si128((void *)(to + 2 * stride), _mm512_extracti32x4_epi32((native)value, 2));
    _mm_storeu_si128((void *)(to + 3 * stride), _mm512_extracti32x4_epi32((native)value, 3));
#else
    _mm256_storeu2_m128i((void *)(to + stride), (void *)to, (native)value);
#endif
}

/* Stores 8 of the 16 bytes at `from`. */
DWT_INLINE void pick_bytes(uint8_t *to, const uint8_t *from, const uint8_t places[8])
{
    _mm_storel_epi64((void *)to,
                     _mm_shuffle_epi8(_mm_loadu_si128((const void *)from), _mm_loadl_epi64((const void *)places)));
}

#ifdef __AVX512BW__

#define HAS_MANY_REGISTERS 1

#if DWT_LANES == 64
typedef __mmask64 mask;
#define K(name, suffix) _k##name##_mask64##suffix
#else
typedef __mmask32 mask;
#define K(name, suffix) _k##name##_mask32##suffix
#endif

DWT_INLINE mask equal(bytes a, bytes b)
{
    return V(cmpeq_epi8_mask)((native)a, (native)b);
}

DWT_INLINE mask has(bytes value, uint8_t bit)
{
    return V(test_epi8_mask)((native)value, (native)all(bit));
}

/* Of signed bytes. */
DWT_INLINE mask greater(bytes a, bytes b)
{
    return V(cmpgt_epi8_mask)((native)a, (native)b);
}

/* For values under 128. */
DWT_INLINE mask nonzero(bytes value)
{
    return V(test_epi8_mask)((native)value, (native)value);
}

DWT_INLINE mask negative_among(mask among, bytes value)
{
    return V(mask_cmpgt_epi8_mask)(among, (native)all(0), (native)value);
}

DWT_INLINE mask either(mask a, mask b)
{
    return K(or, )(a, b);
}

DWT_INLINE bool any(mask lanes)
{
    return !K(ortestz, _u8)(lanes, lanes);
}

DWT_INLINE bytes choose(mask where, bytes yes, bytes no)
{
    return (bytes)V(mask_blend_epi8)(where, (native)no, (native)yes);
}

DWT_INLINE bytes choose_by_bit(bytes value, unsigned bit, bytes yes, bytes no)
{
    return choose(bit == 7 ? V(movepi8_mask)((native)value) : has(value, (uint8_t)(1 << bit)), yes, no);
}

DWT_INLINE bytes only(mask where, bytes value)
{
    return (bytes)V(maskz_mov_epi8)(where, (native)value);
}

DWT_INLINE bytes add_where(mask where, bytes value, bytes addend)
{
    return (bytes)V(mask_add_epi8)((native)value, where, (native)value, (native)addend);
}

/* Words are shifted up by 0 to 15 bits, each by its own count, in the form that this gives. */
DWT_INLINE words shift_of(bytes count, unsigned half)
{
    return widen(count, all(0), half);
}

DWT_INLINE words shifted(words value, words shift)
{
    return (words)V(sllv_epi16)((native)value, (native)shift);
}

/* `high`, with the top of `low` shifted in. */
DWT_INLINE words shifted_pair(words high, words low, words shift)
{
#ifdef __AVX512VBMI2__
    return (words)V(shldv_epi16)((native)high, (native)low, (native)shift);
#else
    return shifted(high, shift) | (words)V(srlv_epi16)((native)low, (native)(16 - shift));
#endif
}

#else

#define HAS_MANY_REGISTERS 0

#include "kernels/cpu/classic/lanes/vector_masks.h"

DWT_INLINE bool any(mask lanes)
{
    return V(movemask_epi8)((native)lanes);
}

/* Written out for GCC, or it adds a comparison to each blend. */
DWT_INLINE bytes choose(mask where, bytes yes, bytes no)
{
#ifdef __clang__
    return (bytes)V(blendv_epi8)((native)no, (native)yes, (native)where);
#else
    bytes chosen;
    __asm__("vpblendvb %3, %2, %1, %0" : "=x"(chosen) : "x"(no), "xm"(yes), "x"(where));
    return chosen;
#endif
}

DWT_INLINE bytes choose_by_bit(bytes value, unsigned bit, bytes yes, bytes no)
{
    return choose(shift_up(value, 7 - bit), yes, no);
}

/* AVX2 cannot shift words each by its own count, so it multiplies them. */
DWT_INLINE words shift_of(bytes count, unsigned half)
{
    return widen(look_up_16(TABLE_16(1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0), count),
                 look_up_16(TABLE_16(0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 4, 8, 16, 32, 64, 128), count), half);
}

DWT_INLINE words shifted(words value, words shift)
{
    return value * shift;
}

DWT_INLINE words shifted_pair(words high, words low, words shift)
{
    return high * shift | (words)V(mulhi_epu16)((native)low, (native)shift);
}

#endif

/*
 * A byte for each state (tables.h). A look-up gives 0 outside `lanes`, ignores the top two bits of a state, and may
 * take it that the first 16 * `first_part` entries are 0.
 */
#ifdef __AVX512VBMI__

typedef struct state_table {
    bytes parts[64 / DWT_LANES];
} state_table;

DWT_INLINE void fill_table(state_table *table, const uint8_t entries[DWT_LANE_STATES])
{
    memset(table, 0, sizeof *table);
    memcpy(table, entries, DWT_LANE_STATES);
}

DWT_INLINE bytes look_up_state(const state_table *table, mask lanes, bytes state, unsigned first_part)
{
    (void)first_part;
#if DWT_LANES == 64
    return (bytes)V(maskz_permutexvar_epi8)(lanes, (native)state, (native)table->parts[0]);
#else
    return (bytes)V(maskz_permutex2var_epi8)(lanes, (native)table->parts[0], (native)state, (native)table->parts[1]);
#endif
}

#else

/* Each part is XORed with the one before, since an index reaches all parts up to its own. */
typedef struct state_table {
    bytes parts[DWT_LANE_STATES / 16];
} state_table;

DWT_INLINE void fill_table(state_table *table, const uint8_t entries[DWT_LANE_STATES])
{
    const uint32_t same_place[DWT_LANES] = {0};
    bytes before = all(0);
    for (size_t part = 0; part < DWT_COUNT(table->parts); part++) {
        const bytes own = (bytes)load_pieces(entries + 16 * part, same_place);
        table->parts[part] = own ^ before;
        before = own;
    }
}

DWT_INLINE bytes look_up_state(const state_table *table, mask lanes, bytes state, unsigned first_part)
{
    const bytes index = state & only(lanes, all(63)), last = look_up_16(table->parts[2], index - all(32));
    if (first_part == 2)
        return last;
    return look_up_16(table->parts[0], index) ^ look_up_16(table->parts[1], index - all(16)) ^ last;
}

#endif

#endif
