#include "lib/decode/device_bytes.h"

#include <string.h>

static bool download(void *user, uint64_t offset, void *host, size_t size)
{
    const dwt_device_bytes *source = user;
    const size_t absent = offset < source->start ? DWT_MIN(source->start - offset, size) : 0;
    memset(host, 0, absent);
    return absent == size || source->backend->copy(source->device, (uint8_t *)host + absent,
                                                   source->bytes + (offset + absent - source->start), size - absent,
                                                   &(dwt_diag){0}) == DWT_OK;
}

void dwt_read_from_device(dwt_input *input, dwt_device_bytes *bytes)
{
    input->data = NULL;
    input->read_at = download;
    input->user = bytes;
}
