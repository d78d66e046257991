/*
 * The MQ coder's probability estimate (T.800 annex C).
 *
 * A context is one word: its Qe in the low half and its `estimate` in the high half. An estimate is twice the state's
 * number, plus the more probable symbol (MPS), and indexes a table of the words that follow it.
 */
#ifndef DWT_KERNELS_CLASSIC_MQ_H
#define DWT_KERNELS_CLASSIC_MQ_H

#include "kernels/common/classic/contexts.h"

enum {
    DWT_MQ_STATES = 47,
    DWT_MQ_ESTIMATES = 2 * DWT_MQ_STATES,
};

typedef struct dwt_mq_state {
    uint16_t qe;
    uint8_t after_mps, after_lps, inverts_mps;
} dwt_mq_state;

/* Table C.2. Too slow for an inner loop: build a table with dwt_mq_successor(). */
DWT_INLINE dwt_mq_state dwt_mq_state_at(unsigned state)
{
    static const dwt_mq_state states[DWT_MQ_STATES] = {
        {0x5601, 1, 1, 1},   {0x3401, 2, 6, 0},   {0x1801, 3, 9, 0},   {0x0AC1, 4, 12, 0},  {0x0521, 5, 29, 0},
        {0x0221, 38, 33, 0}, {0x5601, 7, 6, 1},   {0x5401, 8, 14, 0},  {0x4801, 9, 14, 0},  {0x3801, 10, 14, 0},
        {0x3001, 11, 17, 0}, {0x2401, 12, 18, 0}, {0x1C01, 13, 20, 0}, {0x1601, 29, 21, 0}, {0x5601, 15, 14, 1},
        {0x5401, 16, 14, 0}, {0x5101, 17, 15, 0}, {0x4801, 18, 16, 0}, {0x3801, 19, 17, 0}, {0x3401, 20, 18, 0},
        {0x3001, 21, 19, 0}, {0x2801, 22, 19, 0}, {0x2401, 23, 20, 0}, {0x2201, 24, 21, 0}, {0x1C01, 25, 22, 0},
        {0x1801, 26, 23, 0}, {0x1601, 27, 24, 0}, {0x1401, 28, 25, 0}, {0x1201, 29, 26, 0}, {0x1101, 30, 27, 0},
        {0x0AC1, 31, 28, 0}, {0x09C1, 32, 29, 0}, {0x08A1, 33, 30, 0}, {0x0521, 34, 31, 0}, {0x0441, 35, 32, 0},
        {0x02A1, 36, 33, 0}, {0x0221, 37, 34, 0}, {0x0141, 38, 35, 0}, {0x0111, 39, 36, 0}, {0x0085, 40, 37, 0},
        {0x0049, 41, 38, 0}, {0x0025, 42, 39, 0}, {0x0015, 43, 40, 0}, {0x0009, 44, 41, 0}, {0x0005, 45, 42, 0},
        {0x0001, 45, 43, 0}, {0x5601, 46, 46, 0},
    };
    return states[state];
}

DWT_INLINE uint32_t dwt_mq_word(unsigned state, unsigned mps)
{
    return (2 * state + mps) << 16 | dwt_mq_state_at(state).qe;
}

DWT_INLINE unsigned dwt_mq_estimate(uint32_t word)
{
    return word >> 16;
}

/* What a context becomes when the coder renormalises. */
DWT_INLINE uint32_t dwt_mq_successor(unsigned estimate, bool after_lps)
{
    const dwt_mq_state state = dwt_mq_state_at(estimate / 2);
    const unsigned mps = estimate & 1;
    return after_lps ? dwt_mq_word(state.after_lps, mps ^ state.inverts_mps) : dwt_mq_word(state.after_mps, mps);
}

/* Table D.7. Every MPS starts as 0. */
DWT_INLINE unsigned dwt_mq_initial_state(unsigned context)
{
    return context == 0 ? 4 : context == DWT_CONTEXT_RUN ? 3 : context == DWT_CONTEXT_UNIFORM ? 46 : 0;
}

#endif
