/* The part of sending and fetching that goes through pinned staging buffers. */
#ifndef DWT_CUDA_STAGING_H
#define DWT_CUDA_STAGING_H

#include "lib/cuda/transfer_list.h"
#include "lib/cuda/workspace.h"

dwt_status dwt_cuda_stage_up(dwt_cuda_workspace *workspace, const dwt_cuda_transfers *transfers);
dwt_status dwt_cuda_stage_down(dwt_cuda_workspace *workspace, const dwt_cuda_transfers *transfers);

#endif
