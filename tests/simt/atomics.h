/* Atomics, fences and cache hints. One thread runs at a time, so they are all plain accesses. */
#ifndef DWT_SIMT_ATOMICS_H
#define DWT_SIMT_ATOMICS_H

#include "tests/simt/block.h"

#define SIMT_ATOMIC(name, updated)                                                                                     \
    template <typename T> T name(T *address, decltype(T()) value)                                                      \
    {                                                                                                                  \
        const T old = *address;                                                                                        \
        *address = (updated);                                                                                          \
        return old;                                                                                                    \
    }

SIMT_ATOMIC(atomicAdd, old + value)
SIMT_ATOMIC(atomicSub, old - value)
SIMT_ATOMIC(atomicAnd, (old & value))
SIMT_ATOMIC(atomicOr, old | value)
SIMT_ATOMIC(atomicXor, old ^ value)
SIMT_ATOMIC(atomicMin, old < value ? old : value)
SIMT_ATOMIC(atomicMax, old > value ? old : value)
SIMT_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
SIMT_ATOMIC(atomicExch, value)

template <typename T> T atomicCAS(T *address, decltype(T()) expected, decltype(T()) value)
{
    return atomicExch(address, *address == expected ? value : *address);
}

#define SIMT_LOAD(name)                                                                                                \
    template <typename T> T name(const T *address)                                                                     \
    {                                                                                                                  \
        return *address;                                                                                               \
    }

#define SIMT_STORE(name)                                                                                               \
    template <typename T> void name(T *address, decltype(T()) value)                                                   \
    {                                                                                                                  \
        *address = value;                                                                                              \
    }

SIMT_LOAD(__ldg)
SIMT_LOAD(__ldca)
SIMT_LOAD(__ldcg)
SIMT_LOAD(__ldcs)
SIMT_LOAD(__ldlu)
SIMT_STORE(__stcg)
SIMT_STORE(__stcs)
SIMT_STORE(__stwb)

inline void __threadfence()
{
}

inline void __threadfence_block()
{
}

/* A loop that polls must call this, or nothing else runs. */
inline void __nanosleep(unsigned)
{
    simt::yield();
}

#endif
