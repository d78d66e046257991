/* An array in an arena that grows by doubling, for things whose number only the file's own bytes can justify. */
#ifndef DWT_BASE_LIST_H
#define DWT_BASE_LIST_H

#include "kernels/common/portable.h"
#include "lib/base/arena.h"

/* All zeros is an empty list. */
typedef struct dwt_list {
    void *items;
    size_t count, capacity;
} dwt_list;

/* Makes room for `more` items after the last. The items may move. */
bool dwt_list_reserve(dwt_list *list, size_t more, size_t item_size, dwt_arena *arena);

/* A new last item, not yet set; NULL if memory runs out. */
DWT_INLINE void *dwt_list_append(dwt_list *list, size_t item_size, dwt_arena *arena)
{
    if (__builtin_expect(list->count == list->capacity, 0) && !dwt_list_reserve(list, 1, item_size, arena))
        return NULL;
    return (char *)list->items + list->count++ * item_size;
}

#endif
