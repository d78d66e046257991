/* Part of vector.h: AArch64. vector_x86.h says what each function does. */
#ifndef DWT_KERNELS_CPU_CLASSIC_LANES_VECTOR_NEON_H
#define DWT_KERNELS_CPU_CLASSIC_LANES_VECTOR_NEON_H

#include <arm_neon.h>

#define HAS_MANY_REGISTERS 1

DWT_INLINE bytes all(uint8_t value)
{
    return (bytes)vdupq_n_u8(value);
}

#include "kernels/cpu/classic/lanes/vector_masks.h"

DWT_INLINE bytes settled(bytes value)
{
    return value;
}

DWT_INLINE bytes look_up_16(bytes table, bytes index)
{
    return (bytes)vqtbl1q_u8((uint8x16_t)table, (uint8x16_t)(index & all(0x8F)));
}

DWT_INLINE bytes least(bytes a, bytes b)
{
    return (bytes)vminq_u8((uint8x16_t)a, (uint8x16_t)b);
}

DWT_INLINE words least_words(words a, words b)
{
    return (words)vminq_u16((uint16x8_t)a, (uint16x8_t)b);
}

DWT_INLINE bytes excess(bytes a, bytes b)
{
    return (bytes)vqsubq_u8((uint8x16_t)a, (uint8x16_t)b);
}

DWT_INLINE words excess_words(words a, words b)
{
    return (words)vqsubq_u16((uint16x8_t)a, (uint16x8_t)b);
}

DWT_INLINE words widen(bytes low, bytes high, unsigned half)
{
    return (words)(half ? vzip2q_u8((uint8x16_t)low, (uint8x16_t)high) : vzip1q_u8((uint8x16_t)low, (uint8x16_t)high));
}

DWT_INLINE bytes narrow(const words halves[2])
{
    return (bytes)vqmovn_high_s16(vqmovn_s16((int16x8_t)halves[0]), (int16x8_t)halves[1]);
}

DWT_INLINE words interleave_16(words a, words b, unsigned half)
{
    return (words)(half ? vzip2q_u16((uint16x8_t)a, (uint16x8_t)b) : vzip1q_u16((uint16x8_t)a, (uint16x8_t)b));
}

DWT_INLINE words interleave_32(words a, words b, unsigned half)
{
    return (words)(half ? vzip2q_u32((uint32x4_t)a, (uint32x4_t)b) : vzip1q_u32((uint32x4_t)a, (uint32x4_t)b));
}

DWT_INLINE words interleave_64(words a, words b, unsigned half)
{
    return (words)(half ? vzip2q_u64((uint64x2_t)a, (uint64x2_t)b) : vzip1q_u64((uint64x2_t)a, (uint64x2_t)b));
}

DWT_INLINE words load_pieces(const uint8_t *base, const uint32_t *at)
{
    return (words)vld1q_u8(base + at[0]);
}

DWT_INLINE void store_pieces(uint8_t *to, size_t stride, words value)
{
    (void)stride;
    vst1q_u8(to, (uint8x16_t)value);
}

DWT_INLINE void pick_bytes(uint8_t *to, const uint8_t *from, const uint8_t places[8])
{
    vst1_u8(to, vqtbl1_u8(vld1q_u8(from), vld1_u8(places)));
}

/* Narrowing to four bits a lane is quicker than a maximum across the register. */
DWT_INLINE bool any(mask lanes)
{
    return vget_lane_u64((uint64x1_t)vshrn_n_u16((uint16x8_t)lanes, 4), 0);
}

DWT_INLINE bytes choose(mask where, bytes yes, bytes no)
{
    return (bytes)vbslq_u8((uint8x16_t)where, (uint8x16_t)yes, (uint8x16_t)no);
}

DWT_INLINE bytes choose_by_bit(bytes value, unsigned bit, bytes yes, bytes no)
{
    return choose((mask)vtstq_u8((uint8x16_t)value, vdupq_n_u8((uint8_t)(1 << bit))), yes, no);
}

DWT_INLINE words shift_of(bytes count, unsigned half)
{
    return widen(count, all(0), half);
}

DWT_INLINE words shifted(words value, words shift)
{
    return (words)vshlq_u16((uint16x8_t)value, (int16x8_t)shift);
}

/* A negative count shifts down. */
DWT_INLINE words shifted_pair(words high, words low, words shift)
{
    return shifted(high, shift) | shifted(low, shift - 16);
}

typedef struct state_table {
    uint8_t entries[DWT_LANE_STATES];
} state_table;

DWT_INLINE void fill_table(state_table *table, const uint8_t entries[DWT_LANE_STATES])
{
    memcpy(table->entries, entries, DWT_LANE_STATES);
}

DWT_INLINE bytes look_up_state(const state_table *table, mask lanes, bytes state, unsigned first_part)
{
    const bytes index = state & only(lanes, all(63));
    if (first_part == 2)
        return (bytes)vqtbl1q_u8(vld1q_u8(table->entries + 32), (uint8x16_t)(index - all(32)));
    return (bytes)vqtbl3q_u8(vld1q_u8_x3(table->entries), (uint8x16_t)index);
}

#endif
