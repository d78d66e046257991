/* What a thread does with one patch of a decomposition. */
#ifndef DWT_CPU_PATCHES_H
#define DWT_CPU_PATCHES_H

#include "lib/cpu/decomposition.h"

/* A decomposition while it runs, with rows for every band that is not private to a thread. */
typedef struct dwt_patch_work {
    const dwt_decomposition *decomposition;
    dwt_cpu_workspace *workspace;
    dwt_pixels pixels;
    uint32_t width, height; /* that no patch exceeds */
    uint8_t *scratch;       /* dwt_patch_room() for each thread */
    atomic_bool is_refused; /* memory, for coded blocks */
} dwt_patch_work;

size_t dwt_patch_room(const dwt_patch_work *work);

/* Passes the blocks of a patch to a queue, to be decoded. */
void dwt_queue_patch(dwt_block_queue *queue, const dwt_decomposition *decomposition, unsigned depth, dwt_rect patch);

/* For dwt_pipeline_stage.run, with a dwt_patch_work. The first also encodes the patch's blocks. */
void dwt_patch_analyse(void *user, unsigned depth, dwt_rect patch, unsigned thread);
void dwt_patch_decode(void *user, unsigned depth, dwt_rect patch, unsigned thread);
void dwt_patch_synthesise(void *user, unsigned depth, dwt_rect patch, unsigned thread);

#endif
