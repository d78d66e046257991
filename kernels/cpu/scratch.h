/*
 * Where a block coder keeps its large arrays, so that it runs on a caller's small stack. Scratch is passed by value: a
 * function takes what it needs from its own copy and passes the rest on, and all is free again once it returns.
 */
#ifndef DWT_KERNELS_CPU_SCRATCH_H
#define DWT_KERNELS_CPU_SCRATCH_H

#include <assert.h>

#include "kernels/common/portable.h"

#ifdef DWT_SANITIZED
#include <sanitizer/asan_interface.h>
#endif

enum {
    DWT_SCRATCH_BYTES = 320 << 10, /* transcoding to the classic coder takes most, about 280 KiB */
    DWT_SCRATCH_ALIGNMENT = 64,
};

typedef struct dwt_scratch {
    uint8_t *next, *end;
} dwt_scratch;

/* Of DWT_SCRATCH_BYTES at an aligned address. */
DWT_INLINE dwt_scratch dwt_scratch_at(void *room)
{
    return (dwt_scratch){(uint8_t *)room, (uint8_t *)room + DWT_SCRATCH_BYTES};
}

/* Sizes never depend on the input, so this cannot fail. The gap after each piece lets ASan see an overrun. */
DWT_INLINE void *dwt_scratch_take(dwt_scratch *scratch, size_t size)
{
    uint8_t *piece = scratch->next;
    const size_t with_gap = (DIVANDRND(size, DWT_SCRATCH_ALIGNMENT) + 1) * DWT_SCRATCH_ALIGNMENT;
    assert(with_gap <= (size_t)(scratch->end - piece));
    scratch->next += with_gap;
#ifdef DWT_SANITIZED
    ASAN_POISON_MEMORY_REGION(piece, with_gap);
    ASAN_UNPOISON_MEMORY_REGION(piece, size);
#endif
    return __builtin_assume_aligned(piece, DWT_SCRATCH_ALIGNMENT);
}

#define DWT_TAKE(scratch, type, count) ((type *)dwt_scratch_take(&(scratch), sizeof(type) * (count)))

#endif
