/*
 * SigProp and MagRef (T.814 7.4 and 7.5), which add one bit plane below the cleanup pass's. They need nothing of that
 * pass but which samples it made significant, so they work on bit masks and leave the samples to the caller.
 */
#ifndef DWT_KERNELS_HT_REFINEMENT_H
#define DWT_KERNELS_HT_REFINEMENT_H

#include "kernels/common/ht/stream.h"

/* 4 x 4 samples. Sample (x, y) is bit 4x + y, so bits rise in scan order. Samples outside the block are 0. */
typedef struct dwt_ht_group {
    uint16_t significant; /* in the cleanup pass */
    uint16_t ones;        /* the refinement plane's bits */
    uint16_t negative;    /* matters only for ones that are not significant */
} dwt_ht_group;

enum {
    DWT_HT_MAX_GROUPS = DWT_HT_MAX_SAMPLES / 16
};

typedef struct dwt_ht_refinement {
    dwt_ht_group *groups; /* in raster order, with no gap between rows */
    uint32_t width, height;
    bool causal;
} dwt_ht_refinement;

DWT_INLINE uint32_t dwt_ht_groups_across(uint32_t samples)
{
    return (samples + 3) / 4;
}

DWT_INLINE uint32_t dwt_ht_group_count(const dwt_ht_refinement *block)
{
    return dwt_ht_groups_across(block->width) * dwt_ht_groups_across(block->height);
}

DWT_INLINE dwt_ht_group *dwt_ht_group_of(const dwt_ht_refinement *block, uint32_t x, uint32_t y)
{
    return &block->groups[y / 4 * dwt_ht_groups_across(block->width) + x / 4];
}

DWT_INLINE unsigned dwt_ht_group_bit(uint32_t x, uint32_t y)
{
    return 4 * (x % 4) + y % 4;
}

/* The samples of the group at (x, y) that lie in the block. */
DWT_INLINE unsigned dwt_ht_group_inside(const dwt_ht_refinement *block, uint32_t x, uint32_t y)
{
    const unsigned columns = DWT_MIN(block->width - x, 4), rows = DWT_MIN(block->height - y, 4);
    return 0x1111u * ((1u << rows) - 1) & ((1u << 4 * columns) - 1);
}

DWT_INLINE unsigned dwt_ht_known(const dwt_ht_group *group, bool passed)
{
    return group->significant | (passed ? group->ones : 0);
}

/* Six columns: the group's at (x, y) and one to each side. SigProp has passed those that start before `passed_x`. */
DWT_INLINE uint32_t dwt_ht_six_columns(const dwt_ht_refinement *block, uint32_t x, uint32_t y, uint32_t passed_x)
{
    const dwt_ht_group *group = dwt_ht_group_of(block, x, y);
    const uint32_t left = x ? dwt_ht_known(group - 1, x - 4 < passed_x) : 0;
    const uint32_t right = x + 4 < block->width ? dwt_ht_known(group + 1, x + 4 < passed_x) : 0;
    return left >> 12 | dwt_ht_known(group, x < passed_x) << 4 | (right & 15) << 20;
}

DWT_INLINE uint32_t dwt_ht_spread_down_columns(uint32_t columns)
{
    return columns | (columns & 0x777777) << 1 | (columns & 0xEEEEEE) >> 1;
}

DWT_INLINE uint32_t dwt_ht_spread_across_columns(uint32_t columns)
{
    return columns | columns << 4 | columns >> 4;
}

/* SigProp's progress through a group. Its next bit is for the lowest of `members`. */
typedef struct dwt_ht_propagation {
    unsigned candidates; /* not significant, and yet to be passed */
    unsigned members;    /* those of them with a significant neighbour so far */
    unsigned ones;
} dwt_ht_propagation;

DWT_INLINE dwt_ht_propagation dwt_ht_enter_group(const dwt_ht_refinement *block, uint32_t x, uint32_t y)
{
    uint32_t near = dwt_ht_spread_down_columns(dwt_ht_six_columns(block, x, y, x));
    if (y)
        near |= (dwt_ht_six_columns(block, x, y - 4, block->width) & 0x888888) >> 3;
    if (y + 4 < block->height && !block->causal)
        near |= (dwt_ht_six_columns(block, x, y + 4, 0) & 0x111111) << 3;
    const unsigned candidates = dwt_ht_group_inside(block, x, y) & ~dwt_ht_group_of(block, x, y)->significant;
    const dwt_ht_propagation state = {candidates, dwt_ht_spread_across_columns(near) >> 4 & candidates, 0};
    return state;
}

DWT_INLINE unsigned dwt_ht_lowest(unsigned mask)
{
    return mask & (0 - mask);
}

DWT_INLINE void dwt_ht_propagate(dwt_ht_propagation *state, bool one)
{
    const unsigned sample = dwt_ht_lowest(state->members), found = sample & (0u - one);
    state->ones |= found;
    state->candidates &= 0 - 2 * sample;
    state->members |= dwt_ht_spread_across_columns(dwt_ht_spread_down_columns(found));
    state->members &= state->candidates;
}

/* Reads a bit for each of a group's `samples`. */
DWT_INLINE unsigned dwt_ht_get_for(dwt_ht_reader *reader, unsigned samples)
{
#if defined __BMI2__ && !defined __CUDA_ARCH__
    return __builtin_ia32_pdep_si(dwt_ht_get_bits(reader, (unsigned)__builtin_popcount(samples)), samples);
#else
    unsigned ones = 0;
    for (dwt_ht_peek(reader); samples; samples &= samples - 1) {
        ones |= reader->bits & 1 ? dwt_ht_lowest(samples) : 0;
        dwt_ht_skip(reader, 1);
    }
    return ones;
#endif
}

DWT_INLINE void dwt_ht_put_for(dwt_ht_writer *writer, unsigned samples, unsigned ones)
{
    unsigned bits = 0, count = 0;
    for (; samples; samples &= samples - 1)
        bits |= (unsigned)((ones & dwt_ht_lowest(samples)) != 0) << count++;
    dwt_ht_put_bits(writer, bits, count);
}

/* Given each group's `significant`, sets the rest. `passes` is 2, or 3 with MagRef. */
DWT_INLINE void dwt_ht_decode_refinement(const dwt_ht_refinement *block, const uint8_t *bytes, uint32_t length,
                                         unsigned passes)
{
    dwt_ht_reader sigprop = dwt_ht_read_forward(bytes, length, 0), magref = dwt_ht_read_backward(bytes, length);
    for (uint32_t y = 0; y < block->height; y += 4)
        for (uint32_t x = 0; x < block->width; x += 4) {
            dwt_ht_group *group = dwt_ht_group_of(block, x, y);
            dwt_ht_propagation state = dwt_ht_enter_group(block, x, y);
            for (dwt_ht_peek(&sigprop); state.members && state.members != state.candidates; dwt_ht_skip(&sigprop, 1))
                dwt_ht_propagate(&state, sigprop.bits & 1);
            /* Once all the rest are members, their bits do not depend on each other. */
            state.ones |= dwt_ht_get_for(&sigprop, state.members);
            group->negative = (uint16_t)dwt_ht_get_for(&sigprop, state.ones);
            group->ones = (uint16_t)(state.ones | (passes > 2 ? dwt_ht_get_for(&magref, group->significant) : 0));
        }
}

/*
 * Writes SigProp, then MagRef if `passes` is 3, and returns their length. Clears the `ones` that SigProp cannot reach.
 * `bytes` and `scratch` each need DWT_HT_REFINEMENT_ROOM().
 */
DWT_INLINE uint32_t dwt_ht_encode_refinement(const dwt_ht_refinement *block, unsigned passes, uint8_t *bytes,
                                             uint8_t *scratch)
{
    dwt_ht_writer sigprop = dwt_ht_start_writing(bytes, false), magref = dwt_ht_start_writing(scratch, true);
    for (uint32_t y = 0; y < block->height; y += 4)
        for (uint32_t x = 0; x < block->width; x += 4) {
            dwt_ht_group *group = dwt_ht_group_of(block, x, y);
            dwt_ht_propagation state = dwt_ht_enter_group(block, x, y);
            unsigned bits = 0, count = 0;
            while (state.members) {
                const bool one = group->ones & dwt_ht_lowest(state.members);
                bits |= (unsigned)one << count++;
                dwt_ht_propagate(&state, one);
            }
            dwt_ht_put_bits(&sigprop, bits, count);
            dwt_ht_put_for(&sigprop, state.ones, group->negative);
            dwt_ht_put_for(&magref, passes > 2 ? group->significant : 0, group->ones);
            group->ones &= (uint16_t)(group->significant | state.ones);
        }
    if (sigprop.used || sigprop.previous == 0xFF)
        bytes[sigprop.length++] = (uint8_t)sigprop.bits;
    if (magref.used)
        scratch[magref.length++] = (uint8_t)magref.bits;
    return (uint32_t)(dwt_ht_append_reversed(bytes + sigprop.length, &magref) - bytes);
}

/*
 * Turns the cleanup pass's magnitude and sign for a sample into the refined ones. `lowest` comes in as the cleanup's
 * plane, and `magnitude` in its place above it, as quantiser.h takes them.
 */
DWT_INLINE void dwt_ht_refine_sample(const dwt_ht_group *group, unsigned bit, unsigned passes, uint32_t *magnitude,
                                     unsigned *lowest, bool *negative)
{
    if (*magnitude && passes < 3)
        return;
    if (!*magnitude)
        *negative = group->negative >> bit & 1;
    *magnitude |= (uint32_t)(group->ones >> bit & 1) << --*lowest;
}

#endif
