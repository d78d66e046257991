/* What the code below lib/api knows of a context: its threads, limits, callbacks and back ends. */
#ifndef DWT_SCHEDULE_RUNTIME_H
#define DWT_SCHEDULE_RUNTIME_H

#include <pthread.h>

#include "lib/plan/backend.h"
#include "lib/schedule/tuning.h"

enum {
    DWT_MEMORY_KINDS = DWT_MEMORY_DEVICE + 1
};

typedef struct dwt_runtime {
    dwt_context_options options; /* with the defaults of threads and max_pixels worked out */
    uint64_t memory_limit;       /* of working memory on the host */
    dwt_pool *pool;
    dwt_diag diag; /* of the call in hand */
    pthread_mutex_t callback_lock;
    void *stream;
    struct dwt_ticket *ticket; /* NULL unless the call in hand only queues its work */
    unsigned active_workers;
    unsigned retries;  /* rounds of trying again what ran out of memory, in all calls */
    bool is_cancelled; /* the call in hand */

    /* Only select_backend.c sets the rest. */
    const dwt_backend_ops *backend; /* of the call in hand, or the last */
    const dwt_tuning *tuning;       /* for that back end */
    /* The back end that computes in each kind of memory. The device's is of use only once it has started. */
    const dwt_backend_ops *backend_in[DWT_MEMORY_KINDS];
    bool gpu_started;
    dwt_diag gpu_refusal;   /* why it did not start, if it was tried */
    uint64_t device_memory; /* what was free when it was last asked; 0 if it should be asked again */
    double seconds_forgone; /* what a GPU would have saved so far */
} dwt_runtime;

/* Checks the options, of which NULL gives the defaults. The runtime must not move, and is released either way. */
dwt_status dwt_runtime_start(dwt_runtime *runtime, const dwt_context_options *callers);
void dwt_runtime_release(dwt_runtime *runtime);

/* Makes `diag` empty, with the caller's message callback. */
void dwt_init_diag(const dwt_runtime *runtime, dwt_diag *diag);

void dwt_report_progress(const dwt_runtime *runtime, double fraction);

dwt_status dwt_check_pixel_limit(const dwt_runtime *runtime, uint32_t width, uint32_t height, dwt_diag *diag);

#endif
