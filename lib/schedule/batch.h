/*
 * The one loop. It cuts pictures into jobs and gathers jobs into groups, so that one picture, a batch of small ones
 * and a picture larger than the memory allowed all take the same path.
 */
#ifndef DWT_SCHEDULE_BATCH_H
#define DWT_SCHEDULE_BATCH_H

#include "lib/schedule/fences.h"
#include "lib/schedule/select_backend.h"

typedef struct dwt_scheduler {
    dwt_runtime *runtime;
    dwt_worker *workers;     /* one for each of the runtime's threads; NULL until it has started */
    dwt_outcomes outcomes;   /* of the last batch */
    dwt_fence_store *fences; /* NULL until work is first queued */
} dwt_scheduler;

/* Takes a runtime that has started. The scheduler is released either way; all zeros can be released too. */
dwt_status dwt_scheduler_start(dwt_scheduler *scheduler, dwt_runtime *runtime);
void dwt_scheduler_release(dwt_scheduler *scheduler);

/* As dwt_context_trim(). */
void dwt_scheduler_trim(dwt_scheduler *scheduler);

/* Encoding, decoding or transcoding. Each function reports to the diags of the items that it works on. */
typedef struct dwt_operation {
    size_t request_size;  /* of the caller's record for a picture */
    size_t status_offset; /* of the status in it */
    size_t item_size;     /* of the struct that starts with a dwt_item */

    /* Checks a request and says how many jobs it has. Memory comes from worker->arena. */
    dwt_status (*open)(dwt_worker *worker, dwt_item *item, const void *request);
    /* Runs the worker's group, which has at least one job. */
    void (*run_group)(dwt_worker *worker);
    /* Runs all the jobs of an exclusive item, from an empty group. */
    dwt_status (*run_exclusive)(dwt_worker *worker, dwt_item *item);
    /* Completes the worker's open items, all of whose jobs have run. */
    void (*finish)(dwt_worker *worker);
} dwt_operation;

/*
 * There is at least one request, `load` is that of them all, and the back end has been selected for it. The first
 * failure is also the runtime's.
 */
dwt_status dwt_run_batch(dwt_scheduler *scheduler, const dwt_operation *operation, void *requests, size_t count,
                         const dwt_workload *load);

/* The cost of each of `jobs` that share a picture's samples. */
uint64_t dwt_job_cost(uint64_t samples, uint32_t components, uint32_t jobs);

#endif
