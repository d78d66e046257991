/* What is to cross the bus, and where on the device it lies. */
#ifndef DWT_CUDA_TRANSFER_LIST_H
#define DWT_CUDA_TRANSFER_LIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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
    uint8_t *mapped; /* the device's address for `host`; NULL if it must pass through a staging buffer */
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

    /* Set by dwt_cuda_place_transfers(): those that are staged, which lie in this order in one stretch of the device.
     */
    const dwt_cuda_transfer **staged;
    size_t staged_count, staged_size;
    uint8_t *staged_start;
} dwt_cuda_transfers;

#endif
