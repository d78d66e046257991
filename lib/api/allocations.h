/* The memory that a context has given to its caller, kept in a search tree so that a bare pointer finds its kind. */
#ifndef DWT_API_ALLOCATIONS_H
#define DWT_API_ALLOCATIONS_H

#include "lib/schedule/select_backend.h"

typedef struct dwt_allocation {
    void *pointer;
    dwt_memory memory;
    const dwt_backend_ops *backend;
    uint32_t device;
    dwt_plane planes[]; /* of the image that it was made for, if that has them */
} dwt_allocation;

/* With room for so many planes. Reports to the runtime's diag. */
dwt_status dwt_add_allocation(void **tree, dwt_worker *first, dwt_memory memory, uint64_t size, uint32_t planes,
                              dwt_allocation **result);

/* Does nothing for a pointer that the tree lacks. */
void dwt_free_allocation(void **tree, void *pointer);
void dwt_free_allocations(void **tree);

#endif
