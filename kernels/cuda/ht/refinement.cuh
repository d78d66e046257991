/* Where the decoder keeps what SigProp and MagRef add to a block. */
#ifndef DWT_KERNELS_CUDA_HT_REFINEMENT_CUH
#define DWT_KERNELS_CUDA_HT_REFINEMENT_CUH

#include "dwt/coding.h"
#include "kernels/cuda/ht/bits.cuh"

DWT_DEVICE dwt_ht_refinement refinement_in_slot(uint8_t *slot, const dwt_cuda_block *block)
{
    return {(dwt_ht_group *)(slot + dwt_ht_pairs_size(block)), block->width, block->height,
            (block->style & DWT_STYLE_CAUSAL) != 0};
}

#endif
