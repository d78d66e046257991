#include "lib/base/list.h"

#include <string.h>

bool dwt_list_reserve(dwt_list *list, size_t more, size_t item_size, dwt_arena *arena)
{
    if (list->items && more <= list->capacity - list->count)
        return true;
    const size_t capacity = DWT_MAX(list->count + more, 2 * list->capacity);
    void *items = dwt_arena_take(arena, capacity, item_size);
    if (!items)
        return false;
    if (list->items)
        memcpy(items, list->items, list->count * item_size);
    list->items = items;
    list->capacity = capacity;
    return true;
}
