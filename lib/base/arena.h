/*
 * Memory that is taken piece by piece and given back all at once. A reset keeps the chunks, so a second picture of the
 * same shape allocates nothing. One thread uses an arena at a time.
 */
#ifndef DWT_BASE_ARENA_H
#define DWT_BASE_ARENA_H

#include "lib/base/diag.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Where an arena's chunks come from, if not from the heap. The arena never touches their bytes. */
typedef struct dwt_chunk_source {
    void *(*allocate)(size_t size); /* NULL on failure; at least as aligned as `alignment` */
    void (*release)(void *chunk);
    size_t alignment; /* of every piece; a power of two */
    size_t least_chunk;
} dwt_chunk_source;

typedef struct dwt_chunk dwt_chunk;

/* All zeros is an empty arena on the heap, whose pieces are aligned to 64 bytes. */
typedef struct dwt_arena {
    const dwt_chunk_source *source;
    uint64_t limit; /* on `held`; 0: none */
    uint64_t held;  /* bytes in all chunks */
    bool at_limit;  /* the limit has refused a piece since the last reset */
    dwt_chunk *first, *current;
    size_t used; /* of the current chunk */
} dwt_arena;

/* Room for `count` things of `size` bytes; NULL if memory or the limit runs out, but not for a count of 0. */
void *dwt_arena_take(dwt_arena *arena, size_t count, size_t size);
void *dwt_arena_take_zeroed(dwt_arena *arena, size_t count, size_t size);

/* If a failure for want of memory came from the arena's limit, makes it DWT_ERROR_LIMIT and names the limit. */
void dwt_blame_limit(const dwt_arena *arena, dwt_diag *diag);

void dwt_arena_reset(dwt_arena *arena);
/* Frees the chunks. The arena can be used again. */
void dwt_arena_release(dwt_arena *arena);

#ifdef __cplusplus
}
#endif

#endif
