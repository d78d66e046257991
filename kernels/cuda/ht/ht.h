/*
 * The HT block coder's kernels (T.814), and the scratch memory through which they talk: a slot for each block.
 *
 *     encoding:  | dwt_ht_totals | MEL events | MagSgn -> MEL ->        <- VLC | the rest of Scup |
 *     decoding:  | a word for each pair of quads, in rows of whole runs | a dwt_ht_group for each 4 x 4, if refined |
 */
#ifndef DWT_KERNELS_CUDA_HT_H
#define DWT_KERNELS_CUDA_HT_H

#include "kernels/common/ht/refinement.h"
#include "kernels/cuda/blocks.h"
#include "kernels/cuda/ht/tables.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    DWT_HT_NARROW_PLANES = 14, /* up to here, two samples share a register */
    DWT_HT_RUN_PAIRS = 4,      /* the pairs that the VLC decoder stores at once */
    DWT_HT_RUN_WIDTH = 4 * DWT_HT_RUN_PAIRS,
    DWT_HT_SLOT_UNIT = 32,
};

typedef struct dwt_cuda_ht_launch {
    const dwt_cuda_block *blocks;
    uint32_t count;
    uint32_t widest; /* of the blocks */
    const dwt_cuda_ht_tables *tables;
    uint8_t *slots;
    const size_t *slot_offsets; /* NULL if every slot has `slot_size` */
    size_t slot_size;
} dwt_cuda_ht_launch;

/* The bits that the first encoding kernel leaves in each stream, stuffing included. */
typedef struct __attribute__((aligned(16))) dwt_ht_totals {
    uint32_t magsgn, vlc, events;
} dwt_ht_totals;

/* Offsets in an encoder's slot. */
typedef struct dwt_ht_encoder_slot {
    uint32_t magsgn, vlc_end, size;
} dwt_ht_encoder_slot;

DWT_INLINE uint32_t dwt_ht_round_up(uint32_t value, uint32_t unit)
{
    return (value + unit - 1) / unit * unit;
}

DWT_INLINE uint32_t dwt_ht_quads_across(uint32_t samples)
{
    return (samples + 1) / 2;
}

DWT_INLINE dwt_ht_encoder_slot dwt_ht_lay_out_encoder_slot(const dwt_cuda_block *block)
{
    /* Narrow arithmetic does not clamp to the block's planes, and streams are stored in whole words. */
    const uint32_t planes = DWT_MAX(block->planes, (uint32_t)DWT_HT_NARROW_PLANES), spare = 4 * sizeof(uint32_t);
    const uint32_t quads = dwt_ht_quads_across(block->width) * dwt_ht_quads_across(block->height);
    const uint32_t room = DWT_HT_MAGSGN_ROOM(4 * quads, planes) + DWT_HT_MEL_ROOM(quads) + DWT_HT_VLC_ROOM(quads);
    dwt_ht_encoder_slot slot;
    slot.magsgn = dwt_ht_round_up(sizeof(dwt_ht_totals) + (quads + 7) / 8, DWT_HT_SLOT_UNIT);
    slot.size = dwt_ht_round_up(slot.magsgn + room + spare, DWT_HT_SLOT_UNIT);
    slot.vlc_end = slot.size - sizeof(uint32_t);
    return slot;
}

/* A pair's word has the patterns of quads A and B in bytes 0 and 1, and their u in bytes 2 and 3. */
DWT_INLINE uint32_t dwt_ht_pairs_in_row(uint32_t width)
{
    return dwt_ht_round_up(width, DWT_HT_RUN_WIDTH) / 4;
}

DWT_INLINE uint32_t dwt_ht_pairs_size(const dwt_cuda_block *block)
{
    return dwt_ht_pairs_in_row(block->width) * dwt_ht_quads_across(block->height) * sizeof(uint32_t);
}

DWT_INLINE uint32_t dwt_ht_decoder_slot_size(const dwt_cuda_block *block)
{
    const uint32_t groups = dwt_ht_groups_across(block->width) * dwt_ht_groups_across(block->height);
    const uint32_t refinement = block->passes > 1 ? groups * sizeof(dwt_ht_group) : 0;
    return dwt_ht_round_up(dwt_ht_pairs_size(block) + refinement, DWT_HT_SLOT_UNIT);
}

DWT_INLINE uint8_t *dwt_ht_slot(const dwt_cuda_ht_launch *launch, uint32_t block)
{
    return launch->slots + (launch->slot_offsets ? launch->slot_offsets[block] : block * launch->slot_size);
}

/* Encoding is these two in turn. */
dwt_status dwt_cuda_ht_code_quads(const dwt_cuda_queue *queue, const dwt_cuda_ht_launch *launch);
dwt_status dwt_cuda_ht_terminate(const dwt_cuda_queue *queue, const dwt_cuda_ht_launch *launch, dwt_cuda_coded *coded);

/* Decoding is these three. The second is needed only if a block has more than one pass. */
dwt_status dwt_cuda_ht_decode_vlc(const dwt_cuda_queue *queue, const dwt_cuda_ht_launch *launch);
dwt_status dwt_cuda_ht_decode_refinement(const dwt_cuda_queue *queue, const dwt_cuda_ht_launch *launch);
dwt_status dwt_cuda_ht_decode_magsgn(const dwt_cuda_queue *queue, const dwt_cuda_ht_launch *launch, uint8_t *damaged);

#ifdef __cplusplus
}
#endif

#endif
