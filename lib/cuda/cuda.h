/*
 * The CUDA back end, as the API sees it: without CUDA's headers. Every call leaves the thread's current device as it
 * found it.
 */
#ifndef DWT_CUDA_CUDA_H
#define DWT_CUDA_CUDA_H

#include "lib/plan/backend.h"

typedef struct dwt_render_task dwt_render_task;
typedef struct dwt_range_task dwt_range_task;

typedef struct dwt_cuda_ops {
    dwt_backend_ops backend;

    /* DWT_MEMORY_HOST is pinned. */
    dwt_status (*allocate)(dwt_workspace *workspace, dwt_memory memory, size_t size, void **pointer, dwt_diag *diag);
    void (*release)(dwt_workspace *workspace, dwt_memory memory, void *pointer);
    dwt_status (*free_memory)(dwt_workspace *workspace, uint64_t *bytes, dwt_diag *diag);
    dwt_status (*download)(dwt_workspace *workspace, void *host, const void *device, size_t size, dwt_diag *diag);
    /* DWT_ERROR_INVALID_ARGUMENT unless the workspace's kernels can reach the pointer as device memory. */
    dwt_status (*check_pointer)(dwt_workspace *workspace, const void *pointer, dwt_diag *diag);
    /* Waits for what the caller has queued on a cudaStream_t. */
    dwt_status (*await_stream)(dwt_workspace *workspace, void *stream, dwt_diag *diag);

    /* Device memory for components that wait to be rendered. It outlasts decode calls, until it is recycled. */
    dwt_status (*take_canvas)(dwt_workspace *workspace, size_t size, void **pointer, dwt_diag *diag);
    /*
     * A hint that decode calls will soon want most of these bytes, which may start for the device while headers are
     * read. They must stay as they are until the canvases are recycled.
     */
    dwt_status (*preload)(dwt_workspace *workspace, const void *bytes, size_t size, dwt_diag *diag);
    void (*recycle_canvases)(dwt_workspace *workspace);
    dwt_status (*render)(dwt_workspace *workspace, const dwt_render_task *const *tasks, size_t count, dwt_diag *diag);
    /* Adds to what each task has seen of its samples, which are in device memory. */
    dwt_status (*find_ranges)(dwt_workspace *workspace, dwt_range_task *tasks, uint32_t count, dwt_diag *diag);
} dwt_cuda_ops;

/* NULL in a build without CUDA. */
const dwt_cuda_ops *dwt_cuda_backend(void);

#endif
