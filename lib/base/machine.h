/* What the host offers. */
#ifndef DWT_BASE_MACHINE_H
#define DWT_BASE_MACHINE_H

#include <stdint.h>

/* A clock that only runs forward. */
double dwt_seconds(void);

/* The cores that this process may run on; at least 1. */
unsigned dwt_usable_cores(void);

uint64_t dwt_physical_memory(void);

#endif
