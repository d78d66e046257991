/*
 * A context's fences. Pinning memory is slow, so those that have passed are kept for later calls. Tickets give theirs
 * back from any thread, perhaps after the context has gone.
 */
#ifndef DWT_SCHEDULE_FENCES_H
#define DWT_SCHEDULE_FENCES_H

#include "lib/plan/backend.h"

typedef struct dwt_fence_store dwt_fence_store;

/* A fence that has been taken from a store. */
typedef struct dwt_taken_fence {
    struct dwt_taken_fence *next; /* while it is spare */
    dwt_fence *fence;
    dwt_fence_store *store;
    uint64_t counted; /* of its pinned memory, towards the store's limit */
} dwt_taken_fence;

/* NULL if memory runs out. */
dwt_fence_store *dwt_fence_store_new(const dwt_fence_ops *ops, uint32_t device, uint64_t memory_limit);

/* Both accept NULL, and destroy the spare fences. After closing, the store lasts until the last is given back. */
void dwt_fence_store_trim(dwt_fence_store *store);
void dwt_fence_store_close(dwt_fence_store *store);

/* Whether the fences that are out hold all the pinned memory that they may. */
bool dwt_fence_store_is_full(dwt_fence_store *store);

/* One that `holds_memory` is for a deferred call; any other only marks a stream. */
dwt_status dwt_take_fence(dwt_fence_store *store, bool holds_memory, dwt_taken_fence **result, dwt_diag *diag);

/* Follows a deferred call. */
void dwt_count_fence(dwt_taken_fence *taken);

/* It must have passed. */
void dwt_give_fence_back(dwt_taken_fence *taken);

#endif
