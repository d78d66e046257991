#include "lib/decode/file.h"

#include <stdlib.h>

#include "lib/format/packets/packet_index.h"

void dwt_retain_file(dwt_file *file)
{
    if (file)
        file->users++;
}

void dwt_release_file(dwt_file *file)
{
    if (!file || atomic_fetch_sub(&file->users, 1) > 1)
        return;
    if (file->copy.bytes)
        file->copy.backend->release(file->copy.device, DWT_MEMORY_DEVICE, file->copy.bytes);
    dwt_packet_index_free(file->parsed.packets);
    dwt_arena_release(&file->arena);
    free(file);
}
