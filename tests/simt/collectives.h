/* Barriers, and the steps that a warp's lanes take together. */
#ifndef DWT_SIMT_COLLECTIVES_H
#define DWT_SIMT_COLLECTIVES_H

#include <string.h>

#include "tests/simt/block.h"

namespace simt
{

template <typename T> int64_t bits_of(T value)
{
    static_assert(sizeof value <= sizeof(int64_t), "a warp step moves at most 64 bits");
    int64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    return bits;
}

/* `place` counts within the lane's group of `width`. Outside the group, a lane reads itself. */
template <typename T> T shuffle(unsigned mask, T value, int64_t place, int width)
{
    const unsigned source = place >= 0 && place < width ? (lane() & -width) + place : lane();
    const int64_t bits = meet_warp(warp_step::shuffle, mask, bits_of(value), source);
    memcpy(&value, &bits, sizeof value);
    return value;
}

} // namespace simt

inline void __syncthreads()
{
    simt::meet_block(false);
}

inline int __syncthreads_count(int predicate)
{
    return (int)simt::meet_block(predicate);
}

inline int __syncthreads_or(int predicate)
{
    return simt::meet_block(predicate) != 0;
}

inline int __syncthreads_and(int predicate)
{
    return simt::meet_block(!predicate) == 0;
}

inline void __syncwarp(unsigned mask = ~0u)
{
    simt::meet_warp(simt::warp_step::sync, mask, 0);
}

/* Unary plus widens what is narrower than int, as CUDA's overloads do. */
template <typename T> auto __shfl_sync(unsigned mask, T value, int source, int width = warpSize)
{
    return simt::shuffle(mask, +value, source & (width - 1), width);
}

template <typename T> auto __shfl_up_sync(unsigned mask, T value, unsigned distance, int width = warpSize)
{
    return simt::shuffle(mask, +value, int64_t{simt::lane() % width} - distance % warpSize, width);
}

template <typename T> auto __shfl_down_sync(unsigned mask, T value, unsigned distance, int width = warpSize)
{
    return simt::shuffle(mask, +value, simt::lane() % width + distance % warpSize, width);
}

template <typename T> auto __shfl_xor_sync(unsigned mask, T value, int flipped, int width = warpSize)
{
    return simt::shuffle(mask, +value, (simt::lane() % width) ^ flipped, width);
}

inline unsigned __ballot_sync(unsigned mask, int predicate)
{
    return (unsigned)simt::meet_warp(simt::warp_step::ballot, mask, int64_t{predicate != 0} << simt::lane());
}

inline int __any_sync(unsigned mask, int predicate)
{
    return __ballot_sync(mask, predicate) != 0;
}

inline int __all_sync(unsigned mask, int predicate)
{
    return __ballot_sync(mask, !predicate) == 0;
}

template <typename T> unsigned __match_any_sync(unsigned mask, T value)
{
    return (unsigned)simt::meet_warp(simt::warp_step::match, mask, simt::bits_of(+value));
}

/* CUDA promises no convergence beyond the lane itself. */
inline unsigned __activemask()
{
    return 1u << simt::lane();
}

#define SIMT_REDUCTION(name, step)                                                                                     \
    template <typename T> auto __reduce_##name##_sync(unsigned mask, T value)                                          \
    {                                                                                                                  \
        return (decltype(+value))simt::meet_warp(simt::warp_step::step, mask, value);                                  \
    }

SIMT_REDUCTION(add, add)
SIMT_REDUCTION(min, min)
SIMT_REDUCTION(max, max)
SIMT_REDUCTION(and, bit_and)
SIMT_REDUCTION(or, bit_or)
SIMT_REDUCTION(xor, bit_xor)

#endif
