/*
 * SigProp and MagRef: a thread a block. They need only which samples the cleanup pass makes significant, so they run
 * before MagSgn, and each coefficient is stored once.
 */
#include "kernels/cuda/ht/decode_streams.cuh"
#include "kernels/cuda/ht/refinement.cuh"
#include "kernels/cuda/launch.cuh"

enum {
    THREADS = DWT_WARP /* threads seldom keep in step here, so spread them widely */
};

/* As the upper two rows of a dwt_ht_group. */
DWT_DEVICE unsigned significance_of_pair(uint32_t pair)
{
    unsigned significant = 0;
#pragma unroll
    for (unsigned sample = 0; sample < 8; sample++)
        significant |= ((pair >> 2 * sample & 3) != DWT_HT_INSIGNIFICANT) << dwt_ht_group_bit(sample / 2, sample % 2);
    return significant;
}

DWT_DEVICE void gather_significance(const dwt_ht_refinement *block, const uint32_t *pairs)
{
    const uint32_t pitch = dwt_ht_pairs_in_row(block->width);
    for (uint32_t y = 0; y < block->height; y += 4)
        for (uint32_t x = 0; x < block->width; x += 4) {
            const uint32_t *upper = &pairs[IMUL(y / 2, pitch) + x / 4];
            const unsigned lower = y + 2 < block->height ? significance_of_pair(upper[pitch]) : 0;
            const unsigned significant = (significance_of_pair(*upper) | lower << 2) & dwt_ht_group_inside(block, x, y);
            *dwt_ht_group_of(block, x, y) = {(uint16_t)significant, 0, 0};
        }
}

static __global__ void __launch_bounds__(THREADS) ht_decode_refinement(const dwt_cuda_ht_launch launch)
{
    const uint32_t index = blockIdx.x * THREADS + threadIdx.x;
    dwt_ht_layout layout;
    if (index >= launch.count || !locate_block(&layout, &launch.blocks[index]) || layout.passes == 1)
        return;
    const dwt_cuda_block *block = &launch.blocks[index];
    uint8_t *slot = dwt_ht_slot(&launch, index);
    const dwt_ht_refinement refinement = refinement_in_slot(slot, block);
    gather_significance(&refinement, (const uint32_t *)slot);
    dwt_ht_decode_refinement(&refinement, block->bytes + layout.lcup, layout.lref, layout.passes);
}

dwt_status dwt_cuda_ht_decode_refinement(const dwt_cuda_queue *queue, const dwt_cuda_ht_launch *launch)
{
    LAUNCH(queue, ht_decode_refinement, DIVANDRND(launch->count, THREADS), THREADS, 0, *launch);
    return DWT_OK;
}
