#include "lib/base/arena.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/common/portable.h"
#include "lib/base/machine.h"

enum {
    MOST_GROWTH = 32 << 20,
};

struct dwt_chunk {
    dwt_chunk *next;
    uint8_t *bytes;
    size_t size;
};

static const dwt_chunk_source heap = {dwt_heap_allocate, free, DWT_HEAP_ALIGNMENT, 4096};

static const dwt_chunk_source *source_of(const dwt_arena *arena)
{
    return arena->source ? arena->source : &heap;
}

static void release_chunks(dwt_arena *arena, dwt_chunk **link)
{
    while (*link) {
        dwt_chunk *chunk = *link;
        *link = chunk->next;
        arena->held -= chunk->size;
        source_of(arena)->release(chunk->bytes);
        free(chunk);
    }
}

/*
 * Chunks double up to a point, so that many small pieces take few of them and a large arena wastes little. Unless there
 * is a limit, a large piece gets room to grow: its size may follow the picture's content, and freeing memory stops a
 * GPU.
 */
static dwt_chunk *new_chunk(dwt_arena *arena, size_t needed)
{
    const dwt_chunk_source *source = source_of(arena);
    const size_t growth = DWT_MIN(arena->held, (uint64_t)MOST_GROWTH);
    const size_t generous = DWT_MAX(growth, source->least_chunk);
    const size_t margin = arena->limit ? 0 : DWT_MIN(needed / 4, (size_t)MOST_GROWTH) & ~(source->alignment - 1);
    size_t size = DWT_MAX(needed + margin, generous);
    if (arena->limit && arena->held + size > arena->limit)
        size = needed;
    if (arena->limit && arena->held + size > arena->limit) {
        arena->at_limit = true;
        return NULL;
    }

    dwt_chunk *chunk = malloc(sizeof *chunk);
    if (!chunk)
        return NULL;
    *chunk = (dwt_chunk){.bytes = source->allocate(size), .size = size};
    if (!chunk->bytes) {
        free(chunk);
        return NULL;
    }
    arena->held += size;
    return chunk;
}

/* Moves the first chunk that is large enough to the front of a list. Returns whether there is one. */
static bool bring_forward(dwt_chunk **front, size_t needed)
{
    dwt_chunk **link = front;
    while (*link && (*link)->size < needed)
        link = &(*link)->next;
    dwt_chunk *found = *link;
    if (!found)
        return false;
    *link = found->next;
    found->next = *front;
    *front = found;
    return true;
}

/* If all the chunks that are left are too small, the shapes have changed, so they make way. */
static bool advance(dwt_arena *arena, size_t needed)
{
    dwt_chunk **link = arena->current ? &arena->current->next : &arena->first;
    if (!bring_forward(link, needed)) {
        release_chunks(arena, link);
        *link = new_chunk(arena, needed);
        if (!*link)
            return false;
    }
    arena->current = *link;
    arena->used = 0;
    return true;
}

void *dwt_arena_take(dwt_arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
        return NULL;
    const size_t alignment = source_of(arena)->alignment;
    bytes = (bytes + alignment - 1) & ~(alignment - 1);
    if ((!arena->current || bytes > arena->current->size - arena->used) && !advance(arena, bytes))
        return NULL;
    void *piece = arena->current->bytes + arena->used;
    arena->used += bytes;
    return piece;
}

void *dwt_arena_take_zeroed(dwt_arena *arena, size_t count, size_t size)
{
    void *piece = dwt_arena_take(arena, count, size);
    return piece ? memset(piece, 0, count * size) : NULL;
}

void dwt_blame_limit(const dwt_arena *arena, dwt_diag *diag)
{
    if (diag->status != DWT_ERROR_OUT_OF_MEMORY || !arena->at_limit)
        return;
    dwt_diag_clear(diag);
    (void)dwt_past_limit(diag, DWT_LIMIT_MEMORY, arena->limit,
                         "this needs more than the %" PRIu64 " bytes of memory allowed; max_memory raises that",
                         arena->limit);
}

void dwt_arena_reset(dwt_arena *arena)
{
    arena->at_limit = false;
    arena->current = NULL;
    arena->used = 0;
}

void dwt_arena_release(dwt_arena *arena)
{
    release_chunks(arena, &arena->first);
    dwt_arena_reset(arena);
}
