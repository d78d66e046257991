#include "lib/cpu/slabs.h"

enum {
    SLAB_BYTES = 256 << 10
};

static bool has_room(const dwt_slab *slab, size_t room)
{
    return slab && (size_t)(slab->end - slab->free) >= room;
}

dwt_slab *dwt_cpu_slab_with_room(dwt_cpu_workspace *workspace, dwt_slab *slab, size_t room)
{
    if (has_room(slab, room))
        return slab;
    pthread_mutex_lock(&workspace->lock);
    slab = workspace->open_slabs;
    if (slab)
        workspace->open_slabs = slab->next_open;
    pthread_mutex_unlock(&workspace->lock);
    if (has_room(slab, room))
        return slab;
    slab = dwt_cpu_take(workspace, &workspace->coded, 1, SLAB_BYTES);
    if (slab)
        *slab = (dwt_slab){.free = (uint8_t *)(slab + 1), .end = (uint8_t *)slab + SLAB_BYTES};
    return slab;
}

void dwt_cpu_return_slab(dwt_cpu_workspace *workspace, dwt_slab *slab)
{
    if (!has_room(slab, DWT_HT_BLOCK_ROOM))
        return;
    pthread_mutex_lock(&workspace->lock);
    slab->next_open = workspace->open_slabs;
    workspace->open_slabs = slab;
    pthread_mutex_unlock(&workspace->lock);
}

void dwt_cpu_forget_blocks(dwt_cpu_workspace *workspace)
{
    dwt_arena_reset(&workspace->coded);
    workspace->open_slabs = NULL;
}
