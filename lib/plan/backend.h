/*
 * What a back end does with jobs. Every call but a transform in device memory returns with its work done. Overlap
 * comes from running several workspaces on several threads, so a workspace needs no locks.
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
} dwt_workspace_options;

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
     * now, and the block records are zeroed. Doing so many times takes no more memory than doing it once.
     */
    dwt_status (*requantise)(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag);
    /* Puts the assembly of each of those jobs, given in the same order, at its destination. May be repeated. */
    dwt_status (*gather)(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag);
    /* Block records to pixels. A damaged block is marked, and is no failure of the call. */
    dwt_status (*decode)(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag);
    /*
     * Turns a decoder's block records into an encoder's, for the new coder with no style but the causal one; gather
     * then works as after encode. NULL in a back end that cannot.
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
    dwt_status (*allocate)(dwt_workspace *workspace, dwt_memory memory, size_t size, void **pointer, dwt_diag *diag);
    void (*release)(dwt_workspace *workspace, dwt_memory memory, void *pointer);

    /* The rest is NULL in a back end that computes in host memory. */
    dwt_status (*free_memory)(dwt_workspace *workspace, uint64_t *bytes, dwt_diag *diag);
    dwt_status (*download)(dwt_workspace *workspace, void *host, const void *device, size_t size, dwt_diag *diag);
    /* DWT_ERROR_INVALID_ARGUMENT unless the workspace's kernels can reach the pointer as device memory. */
    dwt_status (*check_pointer)(dwt_workspace *workspace, const void *pointer, dwt_diag *diag);
    /* Waits for what the caller has queued on a cudaStream_t. */
    dwt_status (*await_stream)(dwt_workspace *workspace, void *stream, dwt_diag *diag);
    /* Device memory for decoded components. It outlasts decode calls, until it is recycled. */
    dwt_status (*take_component_buffer)(dwt_workspace *workspace, size_t size, void **pointer, dwt_diag *diag);
    /*
     * A hint that decode calls will soon want most of these bytes, which may start for the device while headers are
     * read. They must stay as they are until the component buffers are recycled.
     */
    dwt_status (*preload)(dwt_workspace *workspace, const void *bytes, size_t size, dwt_diag *diag);
    void (*recycle_component_buffers)(dwt_workspace *workspace);
} dwt_backend_ops;

#endif
