/*
 * Which back end a call runs on. No other file above the back ends names one. The functions that take a `first` worker
 * use its workspace for what concerns the whole context.
 */
#ifndef DWT_SCHEDULE_SELECT_BACKEND_H
#define DWT_SCHEDULE_SELECT_BACKEND_H

#include "lib/schedule/worker.h"

/* What a call asks for, as far as can be told before it is checked. */
typedef struct dwt_workload {
    dwt_work_kind kind;
    double samples;
    bool encodes, transcodes;
    bool on_device;    /* some of it is in device memory */
    bool on_host;      /* some pixels are in host memory */
    bool reads_device; /* some headers are there, and the caller's stream may still be writing them */
    bool is_wide;      /* some of it needs the wide path */
} dwt_workload;

/* One that this build has, whether or not it has a device. */
dwt_status dwt_find_backend(dwt_backend kind, const dwt_backend_ops **backend, dwt_diag *diag);

/* For a new context. Starts the GPU if the options ask for it. */
dwt_status dwt_start_backends(dwt_worker *first);

/* Sets runtime->backend, starting the GPU if that pays. */
dwt_status dwt_select_backend(dwt_worker *first, const dwt_workload *work);

/* Fails if the frame is wide and the call runs on the GPU. */
dwt_status dwt_check_wide_frame(const dwt_runtime *runtime, const dwt_frame *frame, dwt_diag *diag);

/* Whether the call may go on on the CPU if the GPU has no room for it; and the change itself. */
bool dwt_can_fall_back(const dwt_runtime *runtime, const dwt_workload *work);
void dwt_fall_back(dwt_runtime *runtime);

/* The one that allocates this kind of memory for the caller. The GPU's pins host memory, if it is going to be used. */
dwt_status dwt_select_allocator(dwt_worker *first, dwt_memory memory, const dwt_backend_ops **backend);

/* Whether dwt_select_backend() looks at the kind of work. */
bool dwt_selects_by_work(const dwt_runtime *runtime);

/* As dwt_context_backend(). */
dwt_backend dwt_selected_backend(const dwt_runtime *runtime);

/* Waits for the caller's stream, if the GPU has started. */
dwt_status dwt_await_stream(dwt_worker *first);

/* Fails unless the call runs on the GPU and `pointer` is that GPU's memory. */
dwt_status dwt_check_device_memory(dwt_worker *worker, const void *pointer, dwt_diag *diag);

#endif
