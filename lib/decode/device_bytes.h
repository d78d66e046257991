/* A file in device memory, seen from the host through read_at. */
#ifndef DWT_DECODE_DEVICE_BYTES_H
#define DWT_DECODE_DEVICE_BYTES_H

#include "lib/format/format.h"
#include "lib/plan/backend.h"

typedef struct dwt_device_bytes {
    const dwt_backend_ops *backend;
    uint32_t device;
    uint8_t *bytes;
    uint64_t start; /* of `bytes` in the file; what comes before belongs to other pages, and reads as zeros */
} dwt_device_bytes;

/* Points the input's read_at at them. They must not move. */
void dwt_read_from_device(dwt_input *input, dwt_device_bytes *bytes);

#endif
