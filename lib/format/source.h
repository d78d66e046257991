/*
 * An input's bytes by their offset. A file in memory is held whole; one behind a callback is held a stretch at a time.
 * Everything that reads a file goes through here, so nothing else cares which it is.
 */
#ifndef DWT_FORMAT_SOURCE_H
#define DWT_FORMAT_SOURCE_H

#include <inttypes.h>

#include "dwt/decode.h"
#include "lib/base/arena.h"
#include "lib/base/diag.h"
#include "lib/format/bytes.h"

typedef struct dwt_source {
    const uint8_t *held; /* the bytes from `start` to `end` */
    uint64_t start, end;
    const dwt_input *input;
    uint8_t *buffer;
    size_t capacity;
    /* For all that is made of the bytes, too. */
    dwt_arena *arena;
    dwt_diag *diag;
    dwt_status status; /* of the first fetch that failed */
} dwt_source;

dwt_source dwt_source_of(const dwt_input *input, dwt_arena *arena, dwt_diag *diag);

/* Gives a reader of `size` bytes, or of fewer where the file ends. It lasts until the source is next used. */
dwt_status dwt_source_view(dwt_source *source, uint64_t offset, size_t size, dwt_reader *view);

/* Cuts a read that only saves time to a size that leaves the job most of its memory limit. */
uint64_t dwt_affordable_read(const dwt_source *source, uint64_t wanted);

/* The bytes, if they need no fetch; or NULL. */
static inline const uint8_t *dwt_source_if_held(const dwt_source *source, uint64_t offset, uint64_t size)
{
    return source->held && offset >= source->start && offset + size <= source->end
               ? source->held + (offset - source->start)
               : NULL;
}

/* Moves *offset on to where the pattern next starts before `end`, or to `end`. */
dwt_status dwt_source_find(dwt_source *source, uint64_t *offset, uint64_t end, const uint8_t *pattern, size_t size);

uint64_t dwt_source_fetch_word(dwt_source *source, uint64_t offset);

/* Eight bytes with the first on top; zeros past the file's end, and after a failure, which `status` keeps. */
DWT_INLINE uint64_t dwt_source_word(dwt_source *source, uint64_t offset)
{
    if (__builtin_expect(offset < source->start || offset + 8 > source->end, 0))
        return dwt_source_fetch_word(source, offset);
    return dwt_load_word(source->held + (offset - source->start));
}

/* Small packets spend most of their time waiting for memory to bring their header. */
static inline void dwt_source_prefetch(const dwt_source *source, uint64_t offset)
{
    if (offset >= source->start && offset < source->end)
        __builtin_prefetch(source->held + (offset - source->start));
}

static inline uint32_t dwt_source_marker(dwt_source *source, uint64_t offset)
{
    return (uint32_t)(dwt_source_word(source, offset) >> 48);
}

#endif
