/*
 * The MQ coder's probability estimate, in each lane. A lane that sits a step out gets a Qe of 0, which leaves its
 * registers and its context as they are, so the arithmetic needs no other mask.
 */
#ifndef DWT_KERNELS_CPU_CLASSIC_LANES_ESTIMATE_H
#define DWT_KERNELS_CPU_CLASSIC_LANES_ESTIMATE_H

#include "kernels/cpu/classic/lanes/vector.h"

/* Both are as in dwt_lane_states. */
typedef struct mq_tables {
    state_table qe_low, qe_high, qe_shift, mps_move, lps_move;
} mq_tables;

typedef struct mq_estimate {
    bytes qe_low, qe_high, qe_shift, mps_move, lps_move;
} mq_estimate;

DWT_INLINE void fill_tables(mq_tables *tables, const dwt_lane_states *states)
{
    fill_table(&tables->qe_low, states->qe_low);
    fill_table(&tables->qe_high, states->qe_high);
    fill_table(&tables->qe_shift, states->qe_shift);
    fill_table(&tables->mps_move, states->mps_move);
    fill_table(&tables->lps_move, states->lps_move);
}

DWT_INLINE uint8_t initial_context(unsigned context)
{
    return dwt_lane_number_of(dwt_mq_initial_state(context));
}

DWT_INLINE mq_estimate estimate_of(const mq_tables *tables, mask lanes, bytes context)
{
    mq_estimate estimate;
    estimate.qe_high = settled(look_up_state(&tables->qe_high, lanes, context, 0));
    estimate.qe_low = settled(look_up_state(&tables->qe_low, lanes, context, 0));
    estimate.qe_shift = settled(look_up_state(&tables->qe_shift, lanes, context, 0));
    estimate.lps_move = settled(look_up_state(&tables->lps_move, lanes, context, 0));
    estimate.mps_move = settled(look_up_state(&tables->mps_move, lanes, context, 2));
    return estimate;
}

/* The shift that renormalises A - Qe, from its top two bits: it has at most two leading zeros. */
DWT_INLINE bytes shift_of_rest(const words tops[2])
{
    return excess(all(2), narrow(tops));
}

/* A context moves when the coder renormalises. `is_lps` is in bit 7. */
DWT_INLINE bytes moved(bytes context, const mq_estimate *estimate, bytes is_lps, bytes shift)
{
    const bytes move = choose_by_bit(is_lps, 7, estimate->lps_move, estimate->mps_move);
    return add_where(nonzero(shift), context, move - all(0xFF));
}

#endif
