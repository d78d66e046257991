/*
 * A workspace cuts its device and pinned memory from large chunks, inside which AddressSanitizer would see no overrun.
 * In a build with it, the linker puts this in front of dwt_arena_take(), and every such piece gets a poisoned margin.
 */
#include <sanitizer/asan_interface.h>
#include <string.h>

#include "lib/cuda/workspace.h"

enum {
    VECTOR = 16, /* kernels may load the rest of one */
    MARGIN = 256,
};

void *__real_dwt_arena_take(dwt_arena *arena, size_t count, size_t size);
void *__wrap_dwt_arena_take(dwt_arena *arena, size_t count, size_t size);

void *__wrap_dwt_arena_take(dwt_arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (!arena->source || __builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
        return __real_dwt_arena_take(arena, count, size);
    /* A transform may still be queued on the pieces as they were cut before. */
    if (!arena->current)
        (void)cudaDeviceSynchronize();
    bytes = DIVANDRND(bytes, VECTOR) * VECTOR;
    uint8_t *piece = __real_dwt_arena_take(arena, bytes + MARGIN, 1);
    if (!piece)
        return NULL;
    ASAN_UNPOISON_MEMORY_REGION(piece, bytes);
    ASAN_POISON_MEMORY_REGION(piece + bytes, MARGIN);
    return memset(piece, 0xA5, bytes);
}

void __real_dwt_cuda_rewind_device(dwt_cuda_workspace *workspace, const dwt_cuda_mark *mark);
void __wrap_dwt_cuda_rewind_device(dwt_cuda_workspace *workspace, const dwt_cuda_mark *mark);

/* Queued kernels may still use what is taken back, and cutting it anew would overwrite it ahead of them. */
void __wrap_dwt_cuda_rewind_device(dwt_cuda_workspace *workspace, const dwt_cuda_mark *mark)
{
    (void)cudaStreamSynchronize(workspace->queue.stream);
    __real_dwt_cuda_rewind_device(workspace, mark);
}
