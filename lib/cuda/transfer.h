/* Moving the caller's host memory to and from the device, by whichever way is quickest for each piece of it. */
#ifndef DWT_CUDA_TRANSFER_H
#define DWT_CUDA_TRANSFER_H

#include "lib/cuda/workspace.h"

/* Rows of 1-, 2- or 4-byte elements. On the device a row has no gaps; on the host, gaps are not touched. */
typedef struct dwt_cuda_transfer {
    uint8_t *host;
    ptrdiff_t element_stride, row_stride;
    size_t element_size, width, height;
    /* Places it on the device at the host's address modulo 16, if not at a multiple. For one row of bytes. */
    bool keeps_phase;

    /* Set by dwt_cuda_place_transfers(). The pitch is a multiple of 16. */
    uint8_t *device;
    size_t pitch;
    uint8_t *mapped; /* the device's address for `host`; NULL if it must pass through a bounce buffer */
} dwt_cuda_transfer;

static inline dwt_cuda_transfer dwt_cuda_transfer_of_bytes(const uint8_t *host, size_t size)
{
    return (dwt_cuda_transfer){.host = (uint8_t *)host,
                               .element_stride = 1,
                               .element_size = 1,
                               .width = size,
                               .height = 1,
                               .keeps_phase = true};
}

/* None of the transfers is empty. */
typedef struct dwt_cuda_transfers {
    dwt_cuda_transfer *list;
    size_t count;

    /* Set by dwt_cuda_place_transfers(): those that bounce, which lie in this order in one stretch of the device. */
    const dwt_cuda_transfer **bounced;
    size_t bounced_count, bounced_size;
    uint8_t *bounced_start;
} dwt_cuda_transfers;

dwt_status dwt_cuda_place_transfers(dwt_cuda_workspace *workspace, dwt_cuda_transfers *transfers);

/* The host memory and the bounce buffers are in use until the workspace is waited for, so send only once before that.
 */
dwt_status dwt_cuda_send(dwt_cuda_workspace *workspace, const dwt_cuda_transfers *transfers);
dwt_status dwt_cuda_fetch(dwt_cuda_workspace *workspace, const dwt_cuda_transfers *transfers);

/* Sets workspace->preloaded and starts the copy, if the bytes are pinned and there are enough of them to matter. */
dwt_status dwt_cuda_preload(dwt_cuda_workspace *workspace, const uint8_t *bytes, size_t size);

/* The part of sending and fetching that goes through bounce buffers. */
dwt_status dwt_cuda_bounce_up(dwt_cuda_workspace *workspace, const dwt_cuda_transfers *transfers);
dwt_status dwt_cuda_bounce_down(dwt_cuda_workspace *workspace, const dwt_cuda_transfers *transfers);

#endif
