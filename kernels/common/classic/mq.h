/*
 * The MQ coder's probability estimate (T.800 annex C).
 *
 * A context is one word, laid out for the inner loops: Qe in bits 0 to 15, the state's number in bits 19 to 24, and the
 * more probable symbol (MPS) in bit 25. State and MPS together are its `estimate`. The high half of the word is then
 * the byte offset of its estimate in a table of successors.
 */
#ifndef DWT_KERNELS_CLASSIC_MQ_H
#define DWT_KERNELS_CLASSIC_MQ_H

#include "kernels/common/classic/contexts.h"

enum {
    DWT_MQ_STATES = 47,
    DWT_MQ_MPS_ESTIMATE = 64, /* what an MPS of 1 adds to an estimate */
};

typedef struct dwt_mq_state {
    uint16_t qe;
    uint8_t after_mps, after_lps, inverts_mps;
} dwt_mq_state;

/* Table C.2. Too slow for an inner loop: those use tables.h. */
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

DWT_INLINE unsigned dwt_mq_estimate(unsigned state, unsigned mps)
{
    return state + DWT_MQ_MPS_ESTIMATE * mps;
}

DWT_INLINE uint32_t dwt_mq_pack(unsigned state, unsigned mps, uint32_t qe)
{
    return dwt_mq_estimate(state, mps) << 19 | qe;
}

DWT_INLINE uint32_t dwt_mq_word(unsigned state, unsigned mps)
{
    return dwt_mq_pack(state, mps, dwt_mq_state_at(state).qe);
}

DWT_INLINE bool dwt_mq_mps(uint32_t word)
{
    return word >= dwt_mq_pack(0, 1, 0);
}

/* Table D.7. Every MPS starts as 0. */
DWT_INLINE unsigned dwt_mq_initial_state(unsigned context)
{
    return context == 0 ? 4 : context == DWT_CONTEXT_RUN ? 3 : context == DWT_CONTEXT_UNIFORM ? 46 : 0;
}

#endif
