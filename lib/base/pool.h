/* The threads of one or more contexts. They start when first needed; if the system refuses one, the others do its
 * share. */
#ifndef DWT_BASE_POOL_H
#define DWT_BASE_POOL_H

#include "dwt/context.h"

/* `thread` is below the loop's number of threads, and no two tasks of one loop run under the same at once. */
typedef void (*dwt_task)(void *user, size_t index, unsigned thread);

/* `threads` counts the caller's own; 0 means the usable cores. NULL if memory runs out. */
dwt_pool *dwt_pool_new(unsigned threads);
/* False for a pool that was made before a fork(). The last release ends its threads. */
bool dwt_pool_retain(dwt_pool *pool);
void dwt_pool_release(dwt_pool *pool);
unsigned dwt_pool_threads(const dwt_pool *pool);

/*
 * Runs tasks 0 to count - 1 on at most `threads` threads, and returns when all have ended. Tasks start in order, so
 * one may wait for an earlier one. The caller is thread 0, and a task may run a loop of its own.
 */
void dwt_pool_run(dwt_pool *pool, unsigned threads, size_t count, dwt_task task, void *user);

enum {
    DWT_HELPER_ROOM = 320 << 10
};

/* So many bytes that belong to the calling thread, if a pool has started it, and otherwise NULL. */
void *dwt_helper_room(void);

#endif
