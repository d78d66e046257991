/* Moving the caller's host memory to and from the device, by whichever way is quickest for each piece of it. */
#ifndef DWT_CUDA_TRANSFER_H
#define DWT_CUDA_TRANSFER_H

#include "lib/cuda/transfer_list.h"
#include "lib/cuda/workspace.h"

dwt_status dwt_cuda_place_transfers(dwt_cuda_workspace *workspace, dwt_cuda_transfers *transfers);

/* The host memory and the staging buffers are in use until the workspace is waited for. Send once before that. */
dwt_status dwt_cuda_send(dwt_cuda_workspace *workspace, const dwt_cuda_transfers *transfers);
dwt_status dwt_cuda_fetch(dwt_cuda_workspace *workspace, const dwt_cuda_transfers *transfers);

/* Sets workspace->preloaded and starts the copy, if the bytes are pinned and there are enough of them to matter. */
dwt_status dwt_cuda_preload(dwt_cuda_workspace *workspace, const uint8_t *bytes, size_t size);

#endif
