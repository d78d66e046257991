/*
 * The stages that a group of jobs passes through on the GPU. Each queues work on the workspace's stream, takes its
 * memory from the workspace, and returns without waiting.
 */
#ifndef DWT_CUDA_STAGES_H
#define DWT_CUDA_STAGES_H

#include "kernels/cuda/blocks.h"
#include "lib/cuda/workspace.h"

/*
 * Where the coefficients of a band's dwt_band_coverage() lie. `data` is that rectangle's top left. Columns that are
 * multiples of 8 in the band's coordinates are aligned to 16 bytes, in every row.
 */
typedef struct dwt_cuda_band {
    uint8_t *data;
    uint32_t pitch; /* in coefficients */
    bool quantised; /* it holds 16-bit integers, as dwt_cuda_block says, though its component's type is F32 */
} dwt_cuda_band;

/* A job with its data on the device. The struct and its arrays are in host memory. */
typedef struct dwt_cuda_job {
    dwt_job *job;
    dwt_view *pixels;     /* as job->pixels */
    dwt_cuda_band *bands; /* those of component 0 in the plan's order, then of component 1, and so on */
} dwt_cuda_job;

/* Gives each job its `bands`, all zeros. */
dwt_status dwt_cuda_list_bands(dwt_cuda_workspace *workspace, dwt_cuda_job *jobs, size_t count);

/*
 * May follow that, to halve the memory and traffic of the finer 9/7 bands: where it changes no result, the wavelet then
 * does the quantising or its reverse, and the block coder sees integers.
 */
void dwt_cuda_quantise_bands(const dwt_cuda_job *jobs, size_t count);

/* Then this finds memory for the coefficients. */
dwt_status dwt_cuda_place_bands(dwt_cuda_workspace *workspace, const dwt_cuda_job *jobs, size_t count);

/* Pixels to bands. Sets the zeroed pinned byte out_of_range[j] if job j has a sample that does not fit its depth. */
dwt_status dwt_cuda_analyse(dwt_cuda_workspace *workspace, const dwt_cuda_job *jobs, size_t count,
                            uint8_t *out_of_range);

dwt_status dwt_cuda_synthesise(dwt_cuda_workspace *workspace, const dwt_cuda_job *jobs, size_t count);

/* A whole dwt_forward() or dwt_inverse(), in either memory. The workspace's device is current. */
dwt_status dwt_cuda_transform(dwt_cuda_workspace *workspace, const dwt_transform_task *task);

/* The blocks of a group that one coder handles. */
typedef struct dwt_cuda_block_list {
    const dwt_cuda_block *host;
    const dwt_cuda_block *device; /* the same records; their upload is queued */
    uint32_t count;
} dwt_cuda_block_list;

/* Fills the device array `coded`, which has a record for each block. */
dwt_status dwt_cuda_ht_encode(dwt_cuda_workspace *workspace, const dwt_cuda_block_list *blocks, dwt_cuda_coded *coded);

typedef struct dwt_cuda_pass_records {
    bool wants_gains; /* otherwise they are 0 */
    dwt_pass *passes; /* set to pinned memory that will hold those of each block in turn */
} dwt_cuda_pass_records;

/* Likewise, but it waits once, to learn how much memory the blocks need. `records` may be NULL. */
dwt_status dwt_cuda_classic_encode(dwt_cuda_workspace *workspace, const dwt_cuda_block_list *blocks,
                                   dwt_cuda_coded *coded, dwt_cuda_pass_records *records);

/*
 * The decoders write every coefficient of every block: zeros for one without passes, and for a damaged one, whose byte
 * in the zeroed array `damaged` they set to 1. For HT that array is pinned memory, so it is best not read.
 */
dwt_status dwt_cuda_ht_decode(dwt_cuda_workspace *workspace, const dwt_cuda_block_list *blocks, uint8_t *damaged);
dwt_status dwt_cuda_classic_decode(dwt_cuda_workspace *workspace, const dwt_cuda_block_list *blocks,
                                   const uint32_t *device_segment_lengths, uint8_t *damaged);

#endif
