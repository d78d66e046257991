/*
 * The classic block encoder on the GPU.
 *
 * 1. A count finds each block's planes, from which the host gives it a slot that is large enough for any samples.
 * 2. Modelling, with a thread for each cell, fills the slot with symbols. Each pass is padded to whole chunks with at
 *    least one DWT_IDLE_SYMBOL, so a chunk that ends with one ends a pass.
 * 3. The MQ coder takes a block a lane. It writes a block's bytes over its symbols, which they never catch up with.
 * 4. If the passes' records are wanted, a last kernel works out their lengths.
 */
#ifndef DWT_KERNELS_CUDA_CLASSIC_ENCODE_H
#define DWT_KERNELS_CUDA_CLASSIC_ENCODE_H

#include "kernels/common/classic/encode_record.h"
#include "kernels/common/classic/encode_sizes.h"
#include "kernels/common/classic/encode_writer.h"
#include "kernels/common/classic/tables.h"
#include "kernels/cuda/blocks.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    DWT_CHUNK_SYMBOLS = 32,
    DWT_CONTEXT_IDLE = DWT_CONTEXT_RAW + 1, /* its decisions change nothing */
    DWT_IDLE_SYMBOL = 2 * DWT_CONTEXT_IDLE,
};

typedef struct __attribute__((aligned(4))) dwt_block_counts {
    uint16_t planes;
    uint16_t chunks; /* an estimate */
} dwt_block_counts;

/* A block that has passes. */
typedef struct __attribute__((aligned(16))) dwt_classic_slot {
    uint8_t *symbols; /* dwt_classic_slot_size() bytes, aligned to a chunk */
    uint32_t block;
    uint32_t first_pass; /* in the launch's arrays of passes */
} dwt_classic_slot;

/* Beside the padding, there is a chunk for the coder to read ahead. */
DWT_INLINE size_t dwt_classic_slot_size(const dwt_cuda_block *block, unsigned planes)
{
    const size_t decisions = dwt_most_decisions((uint64_t)block->width * block->height, 1, planes);
    return (decisions / DWT_CHUNK_SYMBOLS + dwt_passes_of_planes(planes) + 1) * DWT_CHUNK_SYMBOLS;
}

typedef struct dwt_classic_encode_launch {
    const dwt_cuda_block *blocks;
    dwt_cuda_coded *coded;
    uint32_t block_count, most_cells;

    /* From the count on. */
    const dwt_classic_slot *slots; /* the longest first, so that a warp's lanes finish together */
    uint32_t slot_count, most_planes;
    const dwt_classic_tables *tables;
    dwt_pass_mark *marks; /* NULL unless lengths are wanted */
    int32_t *gains;       /* likewise for gains */
} dwt_classic_encode_launch;

/* `counts` may be pinned memory. Fills `coded` but for the bytes. */
dwt_status dwt_cuda_classic_count(const dwt_cuda_queue *queue, const dwt_classic_encode_launch *launch,
                                  dwt_block_counts *counts);
dwt_status dwt_cuda_classic_model(const dwt_cuda_queue *queue, const dwt_classic_encode_launch *launch);
dwt_status dwt_cuda_classic_code(const dwt_cuda_queue *queue, const dwt_classic_encode_launch *launch);
/* `passes` may be pinned memory. */
dwt_status dwt_cuda_classic_report(const dwt_cuda_queue *queue, const dwt_classic_encode_launch *launch,
                                   dwt_pass *passes);

#ifdef __cplusplus
}
#endif

#endif
