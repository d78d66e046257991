/* Classic blocks on their way through a thread's lane encoder. They get their records when they come out. */
#ifndef DWT_CPU_LANE_QUEUE_H
#define DWT_CPU_LANE_QUEUE_H

#include <stdalign.h>

#include "lib/cpu/slabs.h"

typedef struct dwt_lane_queue {
    alignas(64) dwt_cpu_workspace *workspace;
    const dwt_lane_encoder *encoder;
    void *room;
    dwt_slab *slab;
    bool is_started, is_refused;

    /* Its part in the early stop of the picture in hand. */
    dwt_early_stop *stop;
    unsigned dropped_passes;
    uint64_t unreported_samples;
    dwt_pass_bytes unreported_bytes;
} dwt_lane_queue;

/* One for each of the budget's threads, which have about so many blocks to share. NULL if memory is refused. */
dwt_lane_queue *dwt_cpu_take_lane_queues(const dwt_thread_budget *budget, uint64_t blocks);

/* False if the block is left to the scalar coder. */
bool dwt_cpu_queue_block(dwt_lane_queue *queue, dwt_job *job, dwt_block *record, const dwt_block_samples *samples);

/* Ends the blocks of all the budget's queues. False if memory was refused for any of them. */
bool dwt_cpu_finish_lane_queues(dwt_lane_queue *queues, const dwt_thread_budget *budget);

/* For a block whose bytes lie at `bytes`. The old record has the place of its passes. */
void dwt_cpu_record_classic_block(const dwt_job *job, dwt_block *record, const dwt_classic_output *output,
                                  const uint8_t *bytes);

#endif
