/* For tests that call the CPU's block coders themselves, on one thread. */
#ifndef DWT_TESTS_SCRATCH_H
#define DWT_TESTS_SCRATCH_H

#include <stdalign.h>

#include "kernels/cpu/scratch.h"

static inline dwt_scratch test_scratch(void)
{
    static alignas(DWT_SCRATCH_ALIGNMENT) uint8_t room[DWT_SCRATCH_BYTES];
    return dwt_scratch_at(room);
}

#endif
