/* The inside of a context, and what every entry point does first and last. */
#ifndef DWT_API_CONTEXT_H
#define DWT_API_CONTEXT_H

#include <pthread.h>
#include <unistd.h>

#include "lib/api/lane.h"
#include "lib/cuda/cuda.h"

struct dwt_context {
    dwt_context_options options; /* with the defaults of threads and max_pixels worked out */
    pid_t process;
    uint64_t host_memory;
    dwt_pool *pool;
    dwt_diag diag;
    pthread_mutex_t callback_lock;
    void *stream;

    dwt_backend backend;      /* of the call in hand, or the last */
    const dwt_cuda_ops *cuda; /* NULL until CUDA has started */
    dwt_diag cuda_refusal;    /* why it did not start, if it was tried */
    uint64_t device_memory;   /* what was free then */
    double seconds_forgone;   /* what a GPU would have saved so far */

    dwt_lane *lanes; /* options.threads of them */
    unsigned active_lanes;
    char **item_errors;
    size_t item_error_count;
    dwt_arena descriptions; /* what dwt_read_info() and dwt_decode_layout() point to */
    dwt_arena metadata;     /* and dwt_read_metadata() */
    void *allocations;      /* a search tree of what dwt_allocate() gave */
};

/* The child of a fork() has none of the context's threads, and must not touch its GPU. */
static inline bool dwt_is_own_context(const dwt_context *context)
{
    return context->process == getpid();
}

/* Forgets the last call's errors and times. False, with the reason as the error, if the context cannot be used. */
bool dwt_begin_call(dwt_context *context);

/* Reports a failure to the message callback, and returns the status. */
dwt_status dwt_end_call(dwt_context *context, dwt_status status);

/* The body of an entry point. `work` is evaluated only for a context that was created. */
#define DWT_CALL(context, work)                                                                                        \
    ((context) && (context)->lanes && dwt_begin_call(context) ? dwt_end_call((context), (work))                        \
                                                              : DWT_ERROR_INVALID_ARGUMENT)

/* Makes `diag` empty, with the context's message callback. */
void dwt_init_diag(const dwt_context *context, dwt_diag *diag);

void dwt_report_progress(dwt_context *context, double fraction);

/* The most working memory on the host. */
uint64_t dwt_memory_limit(const dwt_context *context);

dwt_status dwt_check_pixel_limit(const dwt_context *context, uint32_t width, uint32_t height, dwt_diag *diag);

/*
 * Copies a caller's struct over `ours`, which holds the defaults, as far as the caller's struct_size goes. The
 * caller's size is kept, so that dwt_hand_back() writes no further than that.
 */
dwt_status dwt_adopt(void *ours, const void *callers, const char *name, dwt_diag *diag);
void dwt_hand_back(void *callers, const void *ours);

void dwt_free_allocations(dwt_context *context);

#endif
