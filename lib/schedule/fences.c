#include "lib/schedule/fences.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    MOST_PINNED_MEMORY = 512 << 20 /* as dwt/ticket.h states */
};

struct dwt_fence_store {
    const dwt_fence_ops *ops;
    uint32_t device;
    uint64_t most_pinned;
    _Atomic uint64_t pinned; /* by the fences that are out */

    pthread_mutex_t lock;      /* of the rest */
    dwt_taken_fence *spare[2]; /* by whether they hold memory */
    size_t out;
    bool is_closed;
};

dwt_fence_store *dwt_fence_store_new(const dwt_fence_ops *ops, uint32_t device, uint64_t memory_limit)
{
    dwt_fence_store *store = malloc(sizeof *store);
    if (store)
        *store = (dwt_fence_store){ops, device, DWT_MIN(memory_limit, (uint64_t)MOST_PINNED_MEMORY),
                                   .lock = PTHREAD_MUTEX_INITIALIZER};
    return store;
}

/* Entered with the lock held, and left without it. */
static void destroy_spare(dwt_fence_store *store)
{
    for (size_t kind = 0; kind < DWT_COUNT(store->spare); kind++) {
        while (store->spare[kind]) {
            dwt_taken_fence *spare = store->spare[kind];
            store->spare[kind] = spare->next;
            store->ops->destroy(spare->fence);
            free(spare);
        }
    }
    const bool is_done = store->is_closed && !store->out;
    pthread_mutex_unlock(&store->lock);
    if (!is_done)
        return;
    pthread_mutex_destroy(&store->lock);
    free(store);
}

void dwt_fence_store_trim(dwt_fence_store *store)
{
    if (!store)
        return;
    pthread_mutex_lock(&store->lock);
    destroy_spare(store);
}

void dwt_fence_store_close(dwt_fence_store *store)
{
    if (!store)
        return;
    pthread_mutex_lock(&store->lock);
    store->is_closed = true;
    destroy_spare(store);
}

bool dwt_fence_store_is_full(dwt_fence_store *store)
{
    return store->pinned > store->most_pinned;
}

dwt_status dwt_take_fence(dwt_fence_store *store, bool holds_memory, dwt_taken_fence **result, dwt_diag *diag)
{
    pthread_mutex_lock(&store->lock);
    dwt_taken_fence *taken = store->spare[holds_memory];
    if (taken)
        store->spare[holds_memory] = taken->next;
    pthread_mutex_unlock(&store->lock);
    dwt_fence *fence = taken ? taken->fence : NULL;
    if (!taken) {
        taken = malloc(sizeof *taken);
        const dwt_status status = taken ? store->ops->create(store->device, &fence, diag) : dwt_out_of_memory(diag);
        if (status != DWT_OK) {
            free(taken);
            return status;
        }
    }
    pthread_mutex_lock(&store->lock);
    store->out++;
    pthread_mutex_unlock(&store->lock);
    *taken = (dwt_taken_fence){.fence = fence, .store = store};
    *result = taken;
    return DWT_OK;
}

void dwt_count_fence(dwt_taken_fence *taken)
{
    taken->counted = taken->store->ops->pinned_size(taken->fence);
    taken->store->pinned += taken->counted;
}

void dwt_give_fence_back(dwt_taken_fence *taken)
{
    dwt_fence_store *store = taken->store;
    const bool holds_memory = store->ops->pinned_size(taken->fence) > 0;
    store->pinned -= taken->counted;
    pthread_mutex_lock(&store->lock);
    taken->next = store->spare[holds_memory];
    store->spare[holds_memory] = taken;
    store->out--;
    if (store->is_closed)
        destroy_spare(store);
    else
        pthread_mutex_unlock(&store->lock);
}
