/*
 * An MQ encoder in each lane, fed by lists of symbols. Lanes need not be at the same place in their blocks, so a lane
 * may start a new list between any two rounds.
 */
#ifndef DWT_KERNELS_CPU_CLASSIC_LANES_ENCODE_MQ_H
#define DWT_KERNELS_CPU_CLASSIC_LANES_ENCODE_MQ_H

#include "kernels/common/classic/encode_writer.h"
#include "kernels/cpu/classic/lanes/estimate.h"
#include "kernels/cpu/classic/lanes/lanes.h"

enum {
    ROUND_STEPS = 128,
    NO_SYMBOL = 0x40,   /* leaves a lane as it is */
    RECORDS_A_SPAN = 3, /* of 15 bits each: with the open byte, its carry and the 10 bits under it, they fill 64 */
    MOST_RECORDS = ROUND_STEPS + RECORDS_A_SPAN,
};

/* What one decision does to the registers. */
typedef struct mq_step {
    words addend[2], a[2];
    bytes shift;
} mq_step;

/* Lanes keep the low 16 bits of C. What leaves those, carries included, piles up until one lane's word is full. */
typedef struct mq_record {
    words c[2], above[2];
    bytes used; /* bits of `above` */
} mq_record;

typedef struct mq_lanes {
    mq_tables tables;
    bytes contexts[DWT_CONTEXTS + 1];
    words a[2], c[2];

    /* Of the last round. Record i has the steps from first_steps[i] to the next one's. */
    mq_step steps[ROUND_STEPS];
    mq_record records[MOST_RECORDS];
    uint8_t first_steps[MOST_RECORDS + 1];
    unsigned record_count; /* whole spans */
} mq_lanes;

/* Codes the ROUND_STEPS symbols at base + at[lane] in each lane. */
void DWT_LANES_NAME(dwt_lanes_run_round)(mq_lanes *mq, const uint8_t *base, const uint32_t at[DWT_LANES]);

/* The passes of a list whose marks are still to be made. */
typedef struct pending_marks {
    const uint32_t *ends; /* the symbols up to the end of each; UINT32_MAX after the last */
    dwt_pass_mark *marks;
} pending_marks;

/*
 * Takes a lane's writer through the last round, which began `done` symbols into its list, exactly as the scalar coder
 * would. It may store up to 8 bytes beyond the open one.
 */
void DWT_LANES_NAME(dwt_lanes_write_round)(const mq_lanes *mq, unsigned lane, uint32_t done, dwt_mq_writer *writer,
                                           pending_marks *pending);

#endif
