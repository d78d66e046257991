/*
 * Splitting and comparing give a block a warp, and each lane a group of 4 x 4 samples at a time. SigProp is one chain
 * through a block, so refining gives it a thread. No thread reads what another of the same launch writes.
 */
#include "kernels/cuda/recode.h"

#include "dwt/coding.h"
#include "kernels/common/recoding.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/warp.cuh"

enum {
    SIDE = 4, /* of a group */
    WARPS = 4,
    THREADS = WARPS * DWT_WARP,
    REFINING_THREADS = DWT_WARP, /* threads seldom keep in step there, so spread them widely */
};

template <typename T> struct alignas(SIDE * sizeof(T)) group_row {
    T columns[SIDE];
};

struct group_place {
    uint32_t first;  /* its top left sample, among the block's coefficients */
    unsigned inside; /* its samples that lie in the block; the others may hold anything */
};

DWT_DEVICE dwt_ht_refinement refinement_of(const dwt_cuda_block *block, const dwt_cuda_recoding *recoding)
{
    return {(dwt_ht_group *)recoding->refinement, block->width, block->height, (block->style & DWT_STYLE_CAUSAL) != 0};
}

DWT_DEVICE group_place place_of_group(const dwt_ht_refinement *shape, uint32_t pitch, uint32_t group)
{
    const uint32_t across = dwt_ht_groups_across(shape->width), x = group % across * SIDE, y = group / across * SIDE;
    return {IMUL(y, pitch) + x, dwt_ht_group_inside(shape, x, y)};
}

template <typename T>
DWT_DEVICE void load_group(group_row<T> rows[SIDE], const void *coefficients, uint32_t pitch, group_place place)
{
#pragma unroll
    for (unsigned y = 0; y < SIDE; y++)
        rows[y] = *(const group_row<T> *)((const T *)coefficients + place.first + IMUL(y, pitch));
}

template <typename T>
DWT_DEVICE void split_block(const dwt_cuda_block *block, const dwt_cuda_recoding *recoding, bool to_ht)
{
    const dwt_ht_refinement refinement = refinement_of(block, recoding);
    for (uint32_t index = dwt_lane(); index < dwt_ht_group_count(&refinement); index += DWT_WARP) {
        const group_place place = place_of_group(&refinement, block->pitch, index);
        group_row<T> rows[SIDE];
        load_group(rows, recoding->marked, block->pitch, place);
        dwt_ht_group group = {0, 0, 0};
#pragma unroll
        for (unsigned y = 0; y < SIDE; y++) {
#pragma unroll
            for (unsigned x = 0; x < SIDE; x++) {
                const unsigned bit = dwt_ht_group_bit(x, y);
                const int32_t marked = place.inside >> bit & 1 ? rows[y].columns[x] : 0;
                const uint32_t magnitude = dwt_absolute(marked) >> recoding->plane;
                rows[y].columns[x] =
                    (T)(to_ht ? dwt_ht_split_sample(&group, bit, magnitude, marked < 0) : dwt_unmark(marked));
            }
            *(group_row<T> *)((T *)block->coefficients + place.first + IMUL(y, block->pitch)) = rows[y];
        }
        if (refinement.groups)
            refinement.groups[index] = group;
    }
}

static __global__ void __launch_bounds__(THREADS) split_blocks(const dwt_cuda_recode_launch launch)
{
    const uint32_t index = dwt_warp_in_grid();
    if (index >= launch.count)
        return;
    const dwt_cuda_block block = launch.blocks[index];
    const dwt_cuda_recoding recoding = launch.recodings[index];
    if (block.type == DWT_COEFFICIENT_I16)
        split_block<int16_t>(&block, &recoding, index < launch.ht_count);
    else
        split_block<int32_t>(&block, &recoding, index < launch.ht_count);
}

dwt_status dwt_cuda_launch_split(const dwt_cuda_queue *queue, const dwt_cuda_recode_launch *launch)
{
    LAUNCH(queue, split_blocks, DIVANDRND(launch->count, WARPS), THREADS, 0, *launch);
    return DWT_OK;
}

static __global__ void __launch_bounds__(REFINING_THREADS)
    refine_blocks(const dwt_cuda_recode_launch launch, dwt_cuda_coded *coded)
{
    const uint32_t index = blockIdx.x * REFINING_THREADS + threadIdx.x;
    if (index >= launch.ht_count)
        return;
    const dwt_cuda_recoding recoding = launch.recodings[index];
    if (!recoding.refinement) {
        coded[index] = {NULL, NULL, 0, 0, 0, 0};
        return;
    }
    const dwt_ht_refinement refinement = refinement_of(&launch.blocks[index], &recoding);
    uint8_t *bytes = (uint8_t *)(refinement.groups + dwt_ht_group_count(&refinement));
    uint8_t *scratch = bytes + DWT_HT_REFINEMENT_ROOM(IMUL(refinement.width, refinement.height));
    const uint32_t length = dwt_ht_encode_refinement(&refinement, recoding.passes, bytes, scratch);
    coded[index] = {bytes, bytes, length, length, 0, 0};
}

dwt_status dwt_cuda_launch_refine(const dwt_cuda_queue *queue, const dwt_cuda_recode_launch *launch,
                                  dwt_cuda_coded *coded)
{
    LAUNCH(queue, refine_blocks, DIVANDRND(launch->ht_count, REFINING_THREADS), REFINING_THREADS, 0, *launch, coded);
    return DWT_OK;
}

/* In this lane's groups. */
template <typename T> DWT_DEVICE bool find_difference(const dwt_cuda_block *block, const dwt_cuda_recoding *recoding)
{
    const dwt_ht_refinement shape = refinement_of(block, recoding);
    unsigned found = 0;
    for (uint32_t index = dwt_lane(); index < dwt_ht_group_count(&shape); index += DWT_WARP) {
        const group_place place = place_of_group(&shape, block->pitch, index);
        group_row<T> before[SIDE], after[SIDE];
        load_group(before, recoding->marked, block->pitch, place);
        load_group(after, block->coefficients, block->pitch, place);
        unsigned unequal = 0;
#pragma unroll
        for (unsigned i = 0; i < SIDE * SIDE; i++) {
            const unsigned x = i % SIDE, y = i / SIDE;
            unequal |= (unsigned)(before[y].columns[x] != after[y].columns[x]) << dwt_ht_group_bit(x, y);
        }
        found |= unequal & place.inside;
    }
    return found != 0;
}

static __global__ void __launch_bounds__(THREADS) compare_blocks(const dwt_cuda_recode_launch launch, uint8_t *differs)
{
    const uint32_t index = dwt_warp_in_grid();
    if (index >= launch.count)
        return;
    const dwt_cuda_block block = launch.blocks[index];
    const dwt_cuda_recoding recoding = launch.recodings[index];
    const bool found = block.type == DWT_COEFFICIENT_I16 ? find_difference<int16_t>(&block, &recoding)
                                                         : find_difference<int32_t>(&block, &recoding);
    if (__any_sync(DWT_ALL_LANES, found) && !dwt_lane())
        differs[index] = 1;
}

dwt_status dwt_cuda_launch_compare(const dwt_cuda_queue *queue, const dwt_cuda_recode_launch *launch, uint8_t *differs)
{
    LAUNCH(queue, compare_blocks, DIVANDRND(launch->count, WARPS), THREADS, 0, *launch, differs);
    return DWT_OK;
}
