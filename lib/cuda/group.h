/* The jobs of one call, on their way through the stages. Everything here lies in the workspace's memory. */
#ifndef DWT_CUDA_GROUP_H
#define DWT_CUDA_GROUP_H

#include "lib/cuda/cuda.h"
#include "lib/cuda/stages.h"
#include "lib/cuda/transfer.h"

typedef struct dwt_cuda_group {
    dwt_cuda_job *jobs;
    size_t count;
    uint32_t block_count;
    dwt_cuda_transfers pixels; /* of the jobs whose pixels are on the host */
} dwt_cuda_group;

/* Finds device memory for the bands, and for pixels that are on the host. Moves nothing. */
dwt_status dwt_cuda_place_group(dwt_cuda_workspace *workspace, dwt_job *const *jobs, size_t count,
                                dwt_cuda_group *group);

/* Visits a job's blocks band by band: `while (dwt_cuda_next_band(&walk))`, from a walk that has only its `job`. */
typedef struct dwt_cuda_walk {
    const dwt_cuda_job *job;
    uint32_t next_component, next_band, visited;

    const dwt_tile_component *component;
    const dwt_band *band;
    const dwt_cuda_band *place;
    dwt_block *blocks; /* the band's */
    uint32_t block_count;
} dwt_cuda_walk;

bool dwt_cuda_next_band(dwt_cuda_walk *walk);

/* Writes what encoding and decoding share in the record of each of the band's blocks, and zeros for the rest. */
void dwt_cuda_describe_blocks(const dwt_cuda_walk *walk, dwt_cuda_block *records);

/* The back end's functions of these names, with the workspace's device current and its memory recycled. */
dwt_status dwt_cuda_encode(dwt_cuda_workspace *workspace, dwt_job *const *jobs, size_t count);
dwt_status dwt_cuda_decode(dwt_cuda_workspace *workspace, dwt_job *const *jobs, size_t count);
dwt_status dwt_cuda_recode(dwt_cuda_workspace *workspace, dwt_job *const *jobs, size_t count);
dwt_status dwt_cuda_find_ranges(dwt_cuda_workspace *workspace, dwt_range_task *tasks, uint32_t count);
dwt_status dwt_cuda_squared_error(dwt_cuda_workspace *workspace, const dwt_error_task *tasks, size_t count,
                                  dwt_error_sum *sums);
dwt_status dwt_cuda_render(dwt_cuda_workspace *workspace, const dwt_render_list *pictures, size_t count);

/*
 * What dwt_cuda_encode() leaves for the two functions below, which rewind the memory so that they can be repeated.
 * dwt_cuda_recode() leaves only what the second needs.
 */
typedef struct dwt_cuda_encoding {
    dwt_cuda_group group;
    dwt_cuda_coded *coded; /* on the device; a dwt_block's offset is its index here */
    size_t coded_count, coded_capacity;
    dwt_cuda_mark after_wavelet, after_coder;
} dwt_cuda_encoding;

dwt_status dwt_cuda_requantise(dwt_cuda_workspace *workspace, dwt_job *const *jobs, size_t count);
dwt_status dwt_cuda_gather(dwt_cuda_workspace *workspace, dwt_job *const *jobs, size_t count);

#endif
