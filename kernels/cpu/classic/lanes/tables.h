/*
 * Tables of bytes for the lanes' shuffles. Chief among them are the MQ coder's states (T.800 table C.2).
 *
 * A context is a byte: the number of its state, with the more probable symbol in bit 7.
 */
#ifndef DWT_KERNELS_CPU_CLASSIC_LANES_TABLES_H
#define DWT_KERNELS_CPU_CLASSIC_LANES_TABLES_H

#include "kernels/common/classic/mq.h"

enum {
    DWT_LANE_STATES = 48,
    DWT_LANE_MPS = 0x80,
    DWT_LANE_FIXED_STATE = 47, /* never moves */
};

/*
 * States are renumbered so that 0 is free for idle lanes, and those that do not move up by one after an MPS are among
 * the last 16, where one shuffle finds them.
 */
DWT_INLINE uint8_t dwt_lane_number_of(unsigned state)
{
    return (uint8_t)(state < 14 ? state + 33 : state < 46 ? state - 13 : DWT_LANE_FIXED_STATE);
}

DWT_INLINE unsigned dwt_state_of_lane_number(unsigned number)
{
    return number < 33 ? number + 13 : number < DWT_LANE_FIXED_STATE ? number - 33 : DWT_MQ_STATES - 1;
}

typedef struct dwt_lane_states {
    uint8_t qe_low[DWT_LANE_STATES], qe_high[DWT_LANE_STATES];
    uint8_t qe_shift[DWT_LANE_STATES];                            /* that renormalises an interval of Qe */
    uint8_t mps_move[DWT_LANE_STATES], lps_move[DWT_LANE_STATES]; /* one less than is added to the context */
} dwt_lane_states;

/* The encoder's fixed state is the uniform one. The decoder's halves the interval, and so reads raw bits. */
extern __attribute__((visibility("hidden"))) dwt_lane_states dwt_lane_encoder_states, dwt_lane_decoder_states;

/* By a byte of flags: the places of the bytes to keep from pairs of a symbol and a sign, and how many those are. */
typedef struct dwt_pick_tables {
    uint8_t symbols[256][8];    /* of eight pairs, the symbols that are flagged */
    uint8_t with_signs[256][8]; /* of four; the low flags are for symbols, and the high ones for signs */
    uint8_t counts[256];
} dwt_pick_tables;

extern __attribute__((visibility("hidden"))) dwt_pick_tables dwt_lane_picks;

/* Each byte, repeated to fill the widest register. */
extern __attribute__((visibility("hidden"))) const uint8_t dwt_lane_constants[256][64];

/* Any thread may call this, any number of times, before it reads the states or the picks. */
void dwt_prepare_lane_tables(void);

#endif
