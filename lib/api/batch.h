/*
 * The one loop. It cuts pictures into jobs and gathers jobs into groups, so that one picture, a batch of small ones
 * and a picture larger than the memory allowed all take the same path.
 */
#ifndef DWT_API_BATCH_H
#define DWT_API_BATCH_H

#include "lib/api/choice.h"

/* Encoding or decoding. Each step reports to the diag of the item or slot that it is given. */
typedef struct dwt_direction {
    size_t request_size;  /* of the caller's record for a picture */
    size_t status_offset; /* of the status in it */
    size_t item_size;     /* of the struct that starts with a dwt_item */
    bool encodes;

    /* Adds a request to the workload, checking nothing. */
    void (*weigh)(dwt_context *context, const void *request, dwt_workload *work);
    /* Checks a request and says how many jobs it has. Memory comes from lane->arena. */
    dwt_status (*open)(dwt_lane *lane, dwt_item *item, const void *request);
    const dwt_steps *steps;
    /* Runs all the jobs of an item that is `alone`, in a lane that has no others. */
    dwt_status (*run_alone)(dwt_lane *lane, dwt_item *item);
    /* Completes the lane's open items, all of whose jobs have run. */
    void (*finish)(dwt_lane *lane);
} dwt_direction;

dwt_status dwt_run_batch(dwt_context *context, const dwt_direction *direction, void *requests, size_t count);

/* The weight of each of `jobs` that share a picture's samples. A component costs something even where it is empty. */
uint64_t dwt_job_weight(uint64_t samples, uint32_t components, uint32_t jobs);

#endif
