/* Where the bytes of encoded blocks wait. A block's length is known only once it is coded, so a thread borrows a slab.
 */
#ifndef DWT_CPU_SLABS_H
#define DWT_CPU_SLABS_H

#include "lib/cpu/workspace.h"

struct dwt_slab {
    dwt_slab *next_open;
    uint8_t *free, *end;
};

/* Returns `slab` if it has this much room, and otherwise another. NULL stands for none, and for refused memory. */
dwt_slab *dwt_cpu_slab_with_room(dwt_cpu_workspace *workspace, dwt_slab *slab, size_t room);
void dwt_cpu_return_slab(dwt_cpu_workspace *workspace, dwt_slab *slab);

/* The record of an HT block whose one pass has just been written to the slab, and which keeps those bytes. */
static inline dwt_block dwt_cpu_cleanup_record(dwt_slab *slab, uint32_t length, unsigned planes)
{
    if (!length)
        return (dwt_block){0};
    const dwt_block block = {
        .offset = (uintptr_t)slab->free,
        .length = length,
        .passes = 1,
        .missing_planes = (uint8_t)(planes - 1),
        .is_ht = true,
    };
    slab->free += length;
    return block;
}

void dwt_cpu_forget_blocks(dwt_cpu_workspace *workspace);

#endif
