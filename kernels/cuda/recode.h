/*
 * What recoding needs between the block decoders and the encoders (kernels/common/recoding.h). Each block has memory of
 * its own, with rows and columns up to a multiple of 4.
 */
#ifndef DWT_KERNELS_CUDA_RECODE_H
#define DWT_KERNELS_CUDA_RECODE_H

#include "kernels/common/ht/refinement.h"
#include "kernels/cuda/blocks.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct dwt_cuda_recoding {
    const void *marked;  /* laid out as the block's coefficients are */
    uint8_t *refinement; /* dwt_cuda_refinement_size() bytes, for an HT block of 2 or 3 passes; otherwise NULL */
    uint8_t plane;       /* HT: the lowest of the cleanup pass */
    uint8_t passes;      /* HT: 1 to 3 */
} dwt_cuda_recoding;

/* Everything is in device memory. The first `ht_count` blocks become HT, and the rest classic. */
typedef struct dwt_cuda_recode_launch {
    const dwt_cuda_block *blocks; /* as the encoders take them, with integer coefficients */
    const dwt_cuda_recoding *recodings;
    uint32_t count, ht_count;
} dwt_cuda_recode_launch;

/* Its groups, then its bytes, and as much again for MagRef to wait in. */
DWT_INLINE uint32_t dwt_cuda_refinement_size(const dwt_cuda_block *block)
{
    const uint32_t groups = dwt_ht_groups_across(block->width) * dwt_ht_groups_across(block->height);
    return groups * (uint32_t)sizeof(dwt_ht_group) + 2 * DWT_HT_REFINEMENT_ROOM((uint32_t)block->width * block->height);
}

/* From the marked values to the blocks' coefficients, and to the groups of those that are refined. */
dwt_status dwt_cuda_launch_split(const dwt_cuda_queue *queue, const dwt_cuda_recode_launch *launch);

/* SigProp and MagRef from those groups. Fills a record of `coded` for each HT block, which may have no bytes. */
dwt_status dwt_cuda_launch_refine(const dwt_cuda_queue *queue, const dwt_cuda_recode_launch *launch,
                                  dwt_cuda_coded *coded);

/* Sets a block's byte to 1 if its coefficients are not its marked values. `differs` may be pinned memory. */
dwt_status dwt_cuda_launch_compare(const dwt_cuda_queue *queue, const dwt_cuda_recode_launch *launch, uint8_t *differs);

#ifdef __cplusplus
}
#endif

#endif
