/*
 * The classic block decoder on the GPU. A block's decisions form one chain, so each block gets one lane, and the blocks
 * of a warp, its `team`, are chosen to be alike. Three kernels run in turn:
 *
 * 1. unstuff: a warp a block turns each segment into plain 32-bit words.
 * 2. passes: a lane a block decodes those into bit planes, a cell of 8 x 4 samples at a time.
 * 3. assemble: a thread a cell turns the planes into coefficients.
 */
#ifndef DWT_KERNELS_CUDA_CLASSIC_DECODE_H
#define DWT_KERNELS_CUDA_CLASSIC_DECODE_H

#include "kernels/common/classic/decoding.h"
#include "kernels/common/classic/tables.h"
#include "kernels/cuda/blocks.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Windows that have only the cell's own samples. */
typedef struct dwt_classic_signs {
    alignas(16) uint64_t significant;
    uint64_t negative;
} dwt_classic_signs;

/* Words. */
typedef struct dwt_classic_marks {
    alignas(8) uint32_t significant; /* before this plane */
    uint32_t seen;                   /* of those, the ones refined before; of the rest, the ones coded in this plane */
} dwt_classic_marks;

/* Its memory interleaves the members: signs and marks are [cells][size], and plane words [planes][cells][size]. */
typedef struct dwt_classic_team {
    size_t first_cell, first_plane_word;
    uint32_t first_member;
    uint16_t cells; /* the most of any member; 0 if none has passes */
    uint8_t passes; /* likewise */
    uint8_t size;
} dwt_classic_team;

typedef struct dwt_classic_member {
    size_t first_word; /* in the launch's `words` */
    uint32_t block, team;
} dwt_classic_member;

/* Everything is in device memory. Every block is a member of one team. */
typedef struct dwt_classic_decoding {
    const dwt_cuda_block *blocks;
    const uint32_t *segment_lengths;
    const dwt_classic_tables *tables;
    const dwt_classic_team *teams;
    const dwt_classic_member *members;
    uint32_t team_count, member_count;
    uint32_t *words;
    dwt_classic_signs *signs;
    dwt_classic_marks *marks;
    uint32_t *planes;
    uint8_t *damaged;
} dwt_classic_decoding;

enum {
    DWT_CLASSIC_ONES_WORDS = 2
};

/*
 * Where a segment lies among its block's words, from the segments and bytes before it. Its first word is the number of
 * its bits. They follow from the top of the next word, with ones to the end of their last word and in
 * DWT_CLASSIC_ONES_WORDS more.
 */
DWT_INLINE uint32_t dwt_classic_segment_word(unsigned segments, uint32_t bytes)
{
    return (2 + DWT_CLASSIC_ONES_WORDS) * segments + bytes / 4;
}

DWT_INLINE dwt_depth dwt_classic_depth(const dwt_cuda_block *block)
{
    return dwt_depth_of(block->planes, block->missing_planes, block->passes);
}

/* Of a segment that starts `start` bytes into its block. */
DWT_INLINE uint32_t dwt_classic_segment_length(const dwt_classic_decoding *task, const dwt_cuda_block *block,
                                               unsigned segment, uint32_t start)
{
    const uint32_t left = dwt_usable_length(block->length) - start;
    return dwt_style_has_segments(block->style) ? DWT_MIN(task->segment_lengths[block->first_segment + segment], left)
                                                : left;
}

dwt_status dwt_cuda_launch_classic_unstuff(const dwt_cuda_queue *queue, const dwt_classic_decoding *task);
dwt_status dwt_cuda_launch_classic_passes(const dwt_cuda_queue *queue, const dwt_classic_decoding *task);
dwt_status dwt_cuda_launch_classic_assemble(const dwt_cuda_queue *queue, const dwt_classic_decoding *task);

#ifdef __cplusplus
}
#endif

#endif
