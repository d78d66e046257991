/* One stream on one GPU, with the memory that its work uses. */
#ifndef DWT_CUDA_WORKSPACE_H
#define DWT_CUDA_WORKSPACE_H

#include "kernels/cuda/blocks.h"
#include "lib/plan/backend.h"

/* When each stage of the call in hand began on the GPU, and when the last one ended. */
typedef struct dwt_cuda_clock {
    cudaEvent_t marks[DWT_STAGE_COUNT + 1];
    dwt_stage stages[DWT_STAGE_COUNT];
    unsigned count;
} dwt_cuda_clock;

struct dwt_preloaded {
    const uint8_t *host, *device;
    size_t size; /* 0 if nothing was sent */
    cudaEvent_t arrived;
};

typedef struct dwt_cuda_workspace {
    dwt_workspace_options options;
    dwt_cuda_limits limits;
    dwt_cuda_queue queue; /* its diag is that of the call in hand */
    dwt_arena device, pinned, host;
    dwt_arena kept, lasting, staging;
    dwt_chunk_source device_source, pinned_source;
    const void *ht_tables, *classic_tables; /* from dwt_cuda_keep(); NULL until a coder first needs them */
    struct dwt_cuda_encoding *encoding;     /* what the last call left, if it encoded */
    cudaEvent_t staged[2];                  /* each staging buffer's latest trip over the bus */
    dwt_preloaded preloaded;
    dwt_cuda_clock clock;
    cudaEvent_t wake_up;      /* for a wait in which the thread sleeps */
    bool is_slow;             /* what has been queued since the last wait takes milliseconds */
    cudaEvent_t scratch_idle; /* follows the last transform that was queued on a caller's stream, or the last fence */

    /* While a call is deferred, `pinned` and `host` are the fence's, and nothing waits. */
    dwt_fence *fence;
    cudaEvent_t after; /* no pixel may be written before this; may be NULL */
    bool has_deferred; /* the stream may still be at work on an earlier call */
} dwt_cuda_workspace;

static inline dwt_cuda_workspace *dwt_cuda_workspace_of(dwt_workspace *workspace)
{
    return (dwt_cuda_workspace *)workspace;
}

/* How many workspaces share the GPU and the threads in the call in hand. */
static inline unsigned dwt_cuda_workspaces_at_once(const dwt_cuda_workspace *workspace)
{
    return workspace->options.workspaces_at_once ? *workspace->options.workspaces_at_once : 1;
}

/* Whether others keep the GPU busy meanwhile. */
static inline bool dwt_cuda_shares_device(const dwt_cuda_workspace *workspace)
{
    return dwt_cuda_workspaces_at_once(workspace) > 2;
}

/* The options' device must be current, here and for all that follows. */
dwt_status dwt_cuda_open(const dwt_workspace_options *options, dwt_cuda_workspace **workspace, dwt_diag *diag);
void dwt_cuda_close(dwt_cuda_workspace *workspace);

/* For an arena of pinned memory that outlasts its workspace. */
extern const dwt_chunk_source dwt_cuda_pinned_source;

/* Takes back all the memory below. Only device memory may still be in use, by work on the workspace's own stream. */
void dwt_cuda_recycle(dwt_cuda_workspace *workspace);

/* How much of that memory is in use. Rewinding takes back what was taken since, on the same condition. */
typedef struct dwt_cuda_mark {
    struct {
        dwt_chunk *current;
        size_t used;
    } device, pinned, host;
} dwt_cuda_mark;

dwt_cuda_mark dwt_cuda_mark_memory(const dwt_cuda_workspace *workspace);
void dwt_cuda_rewind(dwt_cuda_workspace *workspace, const dwt_cuda_mark *mark);
void dwt_cuda_rewind_device(dwt_cuda_workspace *workspace, const dwt_cuda_mark *mark);

dwt_status dwt_cuda_wait(dwt_cuda_workspace *workspace);

/* What is queued from now on may write the caller's pixels. */
dwt_status dwt_cuda_follow_caller(dwt_cuda_workspace *workspace);

/* What is queued from now on counts towards this stage, if stages are timed. Each may begin once between finishes. */
dwt_status dwt_cuda_begin_stage(dwt_cuda_workspace *workspace, dwt_stage stage);
/* Waits, and adds up the stages' times; unless the call is deferred. */
dwt_status dwt_cuda_finish(dwt_cuda_workspace *workspace);

/*
 * Ends a call, and returns its status. After a failure this waits until nothing uses the caller's memory, and leaves
 * the workspace fit for the next call.
 */
dwt_status dwt_cuda_end_call(dwt_cuda_workspace *workspace, dwt_status status);

static inline bool dwt_cuda_ran_short(dwt_status status)
{
    return status == DWT_ERROR_OUT_OF_MEMORY || status == DWT_ERROR_LIMIT;
}

/*
 * Memory that lasts until the workspace next starts to encode, decode or transform. Device memory is aligned to 256
 * bytes. On failure these return NULL, and workspace->queue.diag has the status.
 */
void *dwt_cuda_take_device(dwt_cuda_workspace *workspace, size_t count, size_t size);
void *dwt_cuda_take_pinned(dwt_cuda_workspace *workspace, size_t count, size_t size);
void *dwt_cuda_take_host(dwt_cuda_workspace *workspace, size_t count, size_t size);
/* Zeroed bytes that kernels set and the host reads. They are pinned, which saves a memset and a copy. */
uint8_t *dwt_cuda_take_flags(dwt_cuda_workspace *workspace, size_t count);

/* Pinned memory that takes the place of the last such, so that buffers for both ways are pinned only once. */
uint8_t *dwt_cuda_take_staging(dwt_cuda_workspace *workspace, size_t size);

/* Device memory that lasts until workspace->lasting is reset. */
void *dwt_cuda_take_lasting(dwt_cuda_workspace *workspace, size_t size);

/* Queues the copy of a table from the workspace's pinned memory to new device memory. Fails as those above do. */
void *dwt_cuda_upload(dwt_cuda_workspace *workspace, const void *pinned, size_t count, size_t size);

/* Queues the copy of any host memory to device memory that lasts as long as the workspace. Fails likewise. */
const void *dwt_cuda_keep(dwt_cuda_workspace *workspace, const void *host, size_t size);

#endif
