/* An event, and the host memory that the GPU needs until it has passed: tables, staged bytes and verdicts. */
#ifndef DWT_CUDA_FENCE_H
#define DWT_CUDA_FENCE_H

#include "lib/cuda/workspace.h"

/* Where the next block of each kind goes in a decoder's table, or how many there are. */
typedef struct dwt_cuda_table_places {
    size_t ht, classic, segments;
} dwt_cuda_table_places;

/* A byte for each record of that table, which its decoder sets if the block is damaged. */
typedef struct dwt_cuda_verdicts {
    uint8_t *damaged;
    dwt_cuda_table_places *starts; /* of each job's records, and then their end */
} dwt_cuda_verdicts;

struct dwt_fence {
    uint32_t device;
    cudaEvent_t event;
    dwt_arena pinned, host;
    dwt_cuda_verdicts verdicts; /* all zeros unless a decode was queued in full */
};

extern const dwt_fence_ops dwt_cuda_fence_ops;

#endif
