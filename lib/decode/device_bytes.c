#include "lib/decode/device_bytes.h"

static bool download(void *user, uint64_t offset, void *host, size_t size)
{
    const dwt_device_bytes *source = user;
    return source->backend->copy(source->device, host, source->bytes + offset, size, &(dwt_diag){0}) == DWT_OK;
}

void dwt_read_from_device(dwt_input *input, dwt_device_bytes *bytes)
{
    input->data = NULL;
    input->read_at = download;
    input->user = bytes;
}
