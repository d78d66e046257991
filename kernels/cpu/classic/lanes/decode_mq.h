/*
 * An MQ decoder in each lane.
 *
 * Bits reach C in three stages: the lane's unstuffed stream, a queue of 8 words, and a window of 16 bits.
 */
#ifndef DWT_KERNELS_CPU_CLASSIC_LANES_DECODE_MQ_H
#define DWT_KERNELS_CPU_CLASSIC_LANES_DECODE_MQ_H

#include "kernels/cpu/classic/lanes/estimate.h"
#include "kernels/cpu/classic/lanes/unstuff.h"

enum {
    QUEUE_WORDS = DWT_STREAM_PADDING / 2,
    UNIFORM_QE = 0x5601,
};

/* What stays in registers. */
typedef struct mq_registers {
    words a[2], c[2], window[2];
    bytes used; /* of the window's bits */
} mq_registers;

typedef struct mq_memory {
    mq_tables tables;
    words queue[2][QUEUE_WORDS];
    bytes taken; /* bits from `at` to the window's start */
    const uint8_t *streams;
    uint32_t at[DWT_LANES], end[DWT_LANES]; /* in the streams; ones follow the end */
} mq_memory;

/* Loads every lane's queue afresh. */
static __attribute__((noinline, unused)) void refill(mq_memory *memory)
{
    uint8_t taken[DWT_LANES];
    memcpy(taken, &memory->taken, sizeof taken);
    for (unsigned lane = 0; lane < DWT_LANES; lane++)
        memory->at[lane] = DWT_MIN(memory->at[lane] + taken[lane] / 16 * 2, memory->end[lane]);
    memory->taken &= 15;
    const bytes big_endian = TABLE_16(1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10, 13, 12, 15, 14);
    FOR_EACH_HALF (half) {
        words rows[QUEUE_WORDS];
        load_words(rows, memory->streams, memory->at, half);
        UNROLLED
        for (unsigned i = 0; i < QUEUE_WORDS; i++)
            memory->queue[half][i] = (words)look_up_16((bytes)rows[i], big_endian);
    }
}

#if defined __x86_64__ && !defined __clang__ && !defined DWT_SANITIZED
/* The same without vector registers. GCC then spills none of them around its rare call in the middle of a step. */
static __attribute__((noinline, unused, cold, target("general-regs-only"))) void refill_in_step(mq_memory *memory)
{
    uint8_t *taken = (uint8_t *)&memory->taken;
    for (unsigned lane = 0; lane < DWT_LANES; lane++) {
        memory->at[lane] = DWT_MIN(memory->at[lane] + taken[lane] / 16 * 2, memory->end[lane]);
        taken[lane] %= 16;
        for (unsigned i = 0; i < 2 * QUEUE_WORDS; i++)
            ((uint8_t *)&memory->queue[lane / 8 % 2][i / 2])[lane / 16 * 16 + lane % 8 * 2 + 1 - i % 2] =
                memory->streams[memory->at[lane] + i];
    }
}
#else
#define refill_in_step refill
#endif

DWT_INLINE void open_window(mq_registers *mq, const mq_memory *memory)
{
    FOR_EACH_HALF (half)
        mq->window[half] =
            shifted_pair(memory->queue[half][0], memory->queue[half][1], shift_of(memory->taken & all(15), half));
    mq->used = all(0);
}

/* Makes the window whole again. Lanes that have left a word behind move their queue up. */
DWT_INLINE void top_up(mq_registers *mq, mq_memory *memory)
{
    const bytes taken = memory->taken + mq->used, crossed = (taken ^ memory->taken) & all(16);
    memory->taken = taken;
    if (__builtin_expect(any(greater(taken, all(16 * (QUEUE_WORDS - 1) - 1))), 0)) {
        refill(memory);
    } else {
        FOR_EACH_HALF (half) {
            const mask moves = nonzero((bytes)widen(crossed, crossed, half));
            words *queue = memory->queue[half];
            UNROLLED
            for (unsigned i = 0; i + 1 < QUEUE_WORDS; i++)
                queue[i] = (words)choose(moves, (bytes)queue[i + 1], (bytes)queue[i]);
        }
    }
    open_window(mq, memory);
    forget_loads();
}

/* The shifts of RENORMD (T.800 C.3.3) for C, all at once. `count` and `shifts` are the same numbers, in two forms. */
DWT_INLINE void take_bits(mq_registers *mq, mq_memory *memory, bytes count, const words shifts[2])
{
    if (__builtin_expect(any(greater(mq->used + count, all(16))), 0)) {
        memory->taken += mq->used;
        refill_in_step(memory);
        open_window(mq, memory);
    }
    mq->used += count;
    FOR_EACH_HALF (half) {
        mq->c[half] = shifted_pair(mq->c[half], mq->window[half], shifts[half]);
        mq->window[half] = shifted(mq->window[half], shifts[half]);
    }
}

typedef struct mq_outcome {
    bytes is_lps; /* in bit 7 */
    bytes shift;
} mq_outcome;

/* DECODE (T.800 C.3.2). The symbol is the LPS in the lower part, unless that is the greater: then in the upper. */
DWT_INLINE mq_outcome divide_interval(mq_registers *mq, mq_memory *memory, bytes qe_low, bytes qe_high, bytes qe_shift)
{
    words is_lps[2], shifts[2];
#ifdef __AVX512BW__
    FOR_EACH_HALF (half) {
        const words qe = widen(qe_low, qe_high, half), rest = mq->a[half] - qe, short_by = excess_words(qe, rest);
        const __mmask32 is_upper = V(cmpge_epu16_mask)((native)mq->c[half], (native)qe);
        mq->c[half] = (words)V(mask_sub_epi16)((native)mq->c[half], is_upper, (native)mq->c[half], (native)qe);
        is_lps[half] = (words)V(mask_sub_epi16)((native)(short_by - 1), is_upper, (native)all(0), (native)short_by);
        shifts[half] = (words)V(mask_subs_epu16)((native)shift_of(qe_shift, half), is_upper, V(set1_epi16)(2),
                                                 (native)(rest >> 14));
        mq->a[half] = shifted((words)V(mask_blend_epi16)(is_upper, (native)qe, (native)rest), shifts[half]);
    }
    const bytes shift = narrow(shifts);
#else
    words is_upper[2], tops[2];
    FOR_EACH_HALF (half) {
        const words qe = widen(qe_low, qe_high, half), rest = mq->a[half] - qe, lowered = mq->c[half] - qe;
        mq->c[half] = least_words(mq->c[half], lowered);
        is_upper[half] = (words)(mq->c[half] == lowered);
        is_lps[half] = is_upper[half] ^ (excess_words(qe, rest) - 1);
        tops[half] = rest >> 14;
        mq->a[half] = (words)choose((mask)is_upper[half], (bytes)rest, (bytes)qe);
    }
    const bytes shift = choose(narrow(is_upper), shift_of_rest(tops), qe_shift);
    FOR_EACH_HALF (half) {
        shifts[half] = shift_of(shift, half);
        mq->a[half] = shifted(mq->a[half], shifts[half]);
    }
#endif
    const mq_outcome outcome = {settled(narrow(is_lps)), shift};
    take_bits(mq, memory, shift, shifts);
    return outcome;
}

/* One decision in each of `lanes`, returned in bit 7. */
DWT_INLINE bytes decide(mq_registers *mq, mq_memory *memory, mask lanes, bytes *context)
{
    const bytes before = *context;
    forget_loads();
    const mq_estimate estimate = estimate_of(&memory->tables, lanes, before);
    const mq_outcome outcome = divide_interval(mq, memory, estimate.qe_low, estimate.qe_high, estimate.qe_shift);
    *context = moved(before, &estimate, outcome.is_lps, outcome.shift);
    forget_loads();
    return outcome.is_lps ^ before;
}

/* Returns those of `lanes` that decide on a 1. */
DWT_INLINE mask decide_uniform(mq_registers *mq, mq_memory *memory, mask lanes)
{
    const bytes qe_low = only(lanes, all(UNIFORM_QE & 0xFF)), qe_high = only(lanes, all(UNIFORM_QE >> 8));
    return negative_among(lanes, divide_interval(mq, memory, qe_low, qe_high, all(1)).is_lps);
}

#endif
