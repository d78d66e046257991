/*
 * What a back end does with jobs. A call returns with its work done, unless it is deferred to a fence or is a transform
 * in device memory. Overlap comes from running several workspaces on several threads, so a workspace needs no locks.
 */
#ifndef DWT_PLAN_BACKEND_H
#define DWT_PLAN_BACKEND_H

#include "dwt/transform.h"
#include "kernels/common/range.h"
#include "kernels/common/render.h"
#include "kernels/common/squared_error.h"
#include "lib/base/pool.h"
#include "lib/plan/job.h"

enum {
    DWT_STAGE_COUNT = DWT_STAGE_DOWNLOAD + 1
};

/* Scratch memory that is kept between calls, and for CUDA a stream. Each back end has its own kind. */
typedef struct dwt_workspace dwt_workspace;

typedef struct dwt_workspace_options {
    dwt_pool *pool;
    uint32_t device;
    uint64_t max_memory;                /* 0: no limit */
    double *stage_seconds;              /* DWT_STAGE_COUNT sums to add to; NULL if stages are not timed */
    const unsigned *workspaces_at_once; /* in the call in hand; NULL means 1 */
    const bool *is_cancelled;           /* once this is set, a call may end early; NULL means never */
} dwt_workspace_options;

/* For a flag that another thread may set. C++ reads this header too, so it is no atomic_bool. */
static inline bool dwt_is_set(const bool *flag)
{
    return flag && __atomic_load_n(flag, __ATOMIC_RELAXED);
}

static inline dwt_status dwt_check_cancel(const bool *is_cancelled, dwt_diag *diag)
{
    return dwt_is_set(is_cancelled) ? dwt_fail(diag, DWT_ERROR_CANCELLED, "the call was cancelled") : DWT_OK;
}

/* A checked call of dwt_forward() or dwt_inverse(), with every stride filled in. */
typedef struct dwt_transform_task {
    dwt_transform shape;
    bool inverse;
    const void *source;
    void *target; /* the source, or apart from it */
    void *stream;
} dwt_transform_task;

/* The channels of one picture that are made from its decoded components. */
typedef struct dwt_render_list {
    const dwt_render_task *tasks;
    uint32_t count;
} dwt_render_list;

/* A point in a device's work, which can be asked after and waited for. It outlives any workspace. */
typedef struct dwt_fence dwt_fence;

typedef struct dwt_fence_ops {
    dwt_status (*create)(uint32_t device, dwt_fence **fence, dwt_diag *diag);
    /* It must have passed, here and before it is marked or deferred to again. */
    void (*destroy)(dwt_fence *fence);
    uint64_t (*pinned_size)(const dwt_fence *fence);

    /* The fence passes when what is on the caller's stream now has ended. */
    dwt_status (*mark_stream)(dwt_fence *fence, void *stream, dwt_diag *diag);
    /* What the caller queues from now on starts only when the fence has passed. */
    dwt_status (*hold_stream)(const dwt_fence *fence, void *stream, dwt_diag *diag);

    /*
     * Between these two, one call of decode or render with pixels in device memory only queues its work. It writes no
     * pixel before `after`, if there is one, and is done when `fence` has passed. Its jobs are not needed again, and
     * mark no damage.
     */
    void (*defer)(dwt_workspace *workspace, const dwt_fence *after, dwt_fence *fence);
    dwt_status (*seal)(dwt_workspace *workspace, dwt_diag *diag);
    /* Waits for the workspace's deferred calls. */
    dwt_status (*drain)(dwt_workspace *workspace, dwt_diag *diag);

    bool (*has_passed)(const dwt_fence *fence);
    dwt_status (*await)(const dwt_fence *fence, dwt_diag *diag);
    /* Of a job of the decode call, once the fence has been waited for. */
    uint64_t (*damaged_blocks)(const dwt_fence *fence, size_t job);
} dwt_fence_ops;

typedef struct dwt_backend_ops {
    dwt_backend kind;
    dwt_memory memory; /* that it computes in */

    dwt_status (*count_devices)(uint32_t *count, dwt_diag *diag);
    dwt_status (*describe_device)(uint32_t device, dwt_device_info *info, dwt_diag *diag);

    /* After any failure a workspace is still fit for the next call. */
    dwt_status (*open)(const dwt_workspace_options *options, dwt_workspace **workspace, dwt_diag *diag);
    void (*close)(dwt_workspace *workspace);

    /* Pixels to block records. The blocks' bytes wait in the workspace until it next encodes or decodes. */
    dwt_status (*encode)(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag);
    /*
     * As encode, for the same jobs again, from the coefficients that were kept: the bands have other steps and planes
     * now, but for those whose blocks are kept. Only a call that keeps none frees the bytes of the calls before it.
     */
    dwt_status (*requantise)(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag);
    /* Puts the assembly of each of those jobs, given in the same order, at its destination. May be repeated. */
    dwt_status (*gather)(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag);
    /* Block records to pixels. A damaged block is marked, and is no failure of the call. */
    dwt_status (*decode)(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag);
    /*
     * Turns a decoder's block records into an encoder's, for the new coder with no style but the causal one; gather
     * then works as after encode. A block that is damaged or inexact is marked, and is no failure of the call.
     */
    dwt_status (*recode)(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag);
    dwt_status (*transform)(dwt_workspace *workspace, const dwt_transform_task *task, dwt_diag *diag);

    /* These three take samples in the back end's own memory. The tasks themselves are on the host. */
    dwt_status (*render)(dwt_workspace *workspace, const dwt_render_list *pictures, size_t count, dwt_diag *diag);
    /* Adds to what each task has seen. */
    dwt_status (*find_ranges)(dwt_workspace *workspace, dwt_range_task *tasks, uint32_t count, dwt_diag *diag);
    /* Fills `sums`, which is on the host, with a sum for each row of each task. No task is empty. */
    dwt_status (*squared_error)(dwt_workspace *workspace, const dwt_error_task *tasks, size_t count,
                                dwt_error_sum *sums, dwt_diag *diag);

    /* Memory for the caller. A GPU's back end pins DWT_MEMORY_HOST, and the CPU's has no other kind. */
    dwt_status (*allocate)(uint32_t device, dwt_memory memory, size_t size, void **pointer, dwt_diag *diag);
    void (*release)(uint32_t device, dwt_memory memory, void *pointer);

    /* The rest is NULL in a back end that computes in host memory. */
    const dwt_fence_ops *fences;
    dwt_status (*free_memory)(uint32_t device, uint64_t *bytes, dwt_diag *diag);
    /* Between host and device, either way. Any thread may call it, and it waits for no other work. */
    dwt_status (*copy)(uint32_t device, void *to, const void *from, size_t size, dwt_diag *diag);
    /* DWT_ERROR_INVALID_ARGUMENT unless the workspace's kernels can reach the pointer as device memory. */
    dwt_status (*check_pointer)(dwt_workspace *workspace, const void *pointer, dwt_diag *diag);
    /* Waits for what the caller has queued on a cudaStream_t. */
    dwt_status (*await_stream)(uint32_t device, void *stream, dwt_diag *diag);
    /* Device memory for decoded components. It outlasts decode calls, until it is recycled. */
    dwt_status (*take_component_buffer)(dwt_workspace *workspace, size_t size, void **pointer, dwt_diag *diag);
    /*
     * A hint that decode calls will soon want most of these bytes, which may start for the device while headers are
     * read. They must stay as they are until the component buffers are recycled. So long, jobs on any workspace may
     * name the result.
     */
    dwt_status (*preload)(dwt_workspace *workspace, const void *bytes, size_t size, const dwt_preloaded **preloaded,
                          dwt_diag *diag);
    void (*recycle_component_buffers)(dwt_workspace *workspace);
} dwt_backend_ops;

#endif
