/* The inside of a context, and what every entry point does first and last. Only lib/api includes this. */
#ifndef DWT_API_CONTEXT_H
#define DWT_API_CONTEXT_H

#include <unistd.h>

#include "lib/schedule/batch.h"

struct dwt_context {
    dwt_runtime runtime;
    dwt_scheduler scheduler;
    pid_t process;
    dwt_arena descriptions; /* what dwt_read_info() and dwt_decode_layout() point to */
    dwt_arena metadata;     /* and dwt_read_metadata() */
    void *allocations;      /* a search tree of what dwt_allocate() gave */
};

/* The child of a fork() has none of the context's threads, and must not touch its GPU. */
static inline bool dwt_is_own_context(const dwt_context *context)
{
    return context->process == getpid();
}

/* The worker of the calls that need only one. */
static inline dwt_worker *dwt_first_worker(const dwt_context *context)
{
    return context->scheduler.workers;
}

/* Forgets the last call's errors and times. False, with the reason as the error, if the context cannot be used. */
bool dwt_begin_call(dwt_context *context);

/* Reports a failure to the message callback, and returns the status. */
dwt_status dwt_end_call(dwt_context *context, dwt_status status);

/* The body of an entry point. `work` is evaluated only for a context that was created. */
#define DWT_CALL(context, work)                                                                                        \
    ((context) && dwt_first_worker(context) && dwt_begin_call(context) ? dwt_end_call((context), (work))               \
                                                                       : DWT_ERROR_INVALID_ARGUMENT)

#endif
