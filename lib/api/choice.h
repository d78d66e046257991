/* Which back end a call runs on. */
#ifndef DWT_API_CHOICE_H
#define DWT_API_CHOICE_H

#include "lib/api/context.h"

typedef enum dwt_work_kind {
    DWT_WORK_HT,
    DWT_WORK_CLASSIC,
    DWT_WORK_TRANSFORM,
    DWT_WORK_TRANSCODE, /* for the CPU only */
} dwt_work_kind;

typedef struct dwt_workload {
    dwt_work_kind kind;
    double samples;
    bool on_device; /* some of it is in device memory */
} dwt_workload;

/* Does nothing the second time, but gives the same answer. */
dwt_status dwt_start_cuda(dwt_context *context, dwt_diag *diag);

/* Sets context->backend, starting CUDA if that pays. */
dwt_status dwt_choose_backend(dwt_context *context, const dwt_workload *work);

/* Whether coding is going to run on the GPU, as far as can be told before any picture is seen. */
bool dwt_expects_cuda(dwt_context *context);

/* Waits for the caller's stream, if CUDA is running. */
dwt_status dwt_await_stream(dwt_context *context);

/* Fails unless the call runs on the GPU and `pointer` is that GPU's memory. */
dwt_status dwt_check_device_memory(dwt_lane *lane, const void *pointer, dwt_diag *diag);

#endif
