#include "lib/api/allocations.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

#include "lib/schedule/image.h"

static int compare_pointers(const void *a, const void *b)
{
    const uintptr_t first = (uintptr_t)((const dwt_allocation *)a)->pointer;
    const uintptr_t second = (uintptr_t)((const dwt_allocation *)b)->pointer;
    return (first > second) - (first < second);
}

static void release(void *record)
{
    dwt_allocation *allocation = record;
    allocation->backend->release(allocation->device, allocation->memory, allocation->pointer);
    free(allocation);
}

dwt_status dwt_add_allocation(void **tree, dwt_worker *first, dwt_memory memory, uint64_t size, uint32_t planes,
                              dwt_allocation **result)
{
    dwt_diag *diag = &first->runtime->diag;
    const uint64_t limit = first->runtime->memory_limit;
    DWT_TRY(dwt_check_memory_kind(memory, diag));
    if (memory == DWT_MEMORY_HOST && size > limit)
        return dwt_past_limit(
            diag, DWT_LIMIT_MEMORY, limit,
            "%" PRIu64 " bytes are more than the %" PRIu64 " of memory allowed; max_memory raises that", size, limit);
    const dwt_backend_ops *backend;
    const uint32_t device = first->runtime->options.device;
    void *pointer;
    DWT_TRY(dwt_select_allocator(first, memory, &backend));
    /* Some systems, such as WSL2, pin little memory. */
    const dwt_backend_ops *ordinary = first->runtime->backend_in[memory];
    if (backend == ordinary ||
        backend->allocate(device, memory, DWT_MAX(size, 1u), &pointer, &(dwt_diag){0}) != DWT_OK) {
        backend = ordinary;
        DWT_TRY(backend->allocate(device, memory, DWT_MAX(size, 1u), &pointer, diag));
    }

    dwt_allocation *allocation = calloc(1, sizeof *allocation + planes * sizeof(dwt_plane));
    if (allocation)
        *allocation = (dwt_allocation){pointer, memory, backend, device};
    if (!allocation || !tsearch(allocation, tree, compare_pointers)) {
        backend->release(device, memory, pointer);
        free(allocation);
        return dwt_out_of_memory(diag);
    }
    *result = allocation;
    return DWT_OK;
}

void dwt_free_allocation(void **tree, void *pointer)
{
    dwt_allocation **found = tfind(&(dwt_allocation){.pointer = pointer}, tree, compare_pointers);
    if (!found)
        return;
    dwt_allocation *allocation = *found;
    tdelete(allocation, tree, compare_pointers);
    release(allocation);
}

void dwt_free_allocations(void **tree)
{
    tdestroy(*tree, release);
    *tree = NULL;
}
