/* What the host offers. */
#ifndef DWT_BASE_MACHINE_H
#define DWT_BASE_MACHINE_H

#include <stddef.h>
#include <stdint.h>

/* A clock that only runs forward. */
double dwt_seconds(void);

/* The cores that this process may run on, and that its cgroup gives it time for; at least 1. */
unsigned dwt_usable_cores(void);

/* The machine's, or the cgroup's limit if that is less. */
uint64_t dwt_usable_memory(void);

enum {
    DWT_HEAP_ALIGNMENT = 64
};

/* Aligned memory for free(); NULL if there is none. Large sizes get huge pages, whose first touch costs far less. */
void *dwt_heap_allocate(size_t size);

/* As memcpy(), for bytes that a device reads next. The bus is far slower to fetch what lies in a core's cache. */
void dwt_copy_past_cache(void *to, const void *from, size_t size);

#endif
