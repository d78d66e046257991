/* The classic block encoder (T.800 annexes C and D) on the CPU. */
#ifndef DWT_KERNELS_CPU_CLASSIC_ENCODE_H
#define DWT_KERNELS_CPU_CLASSIC_ENCODE_H

#include "kernels/common/classic/encode_sizes.h"
#include "kernels/cpu/block.h"
#include "kernels/cpu/isa.h"

typedef struct dwt_classic_output {
    uint8_t *room; /* dwt_classic_room() bytes; the block's own start at the second */
    bool wants_lengths, wants_gains;

    uint32_t length;
    uint8_t passes, missing_planes; /* a block of zeros has no passes */
    uint8_t dropped_passes;         /* that follow those, and were not coded */
    /* As in dwt_pass, if wanted. */
    uint32_t lengths[DWT_MAX_WRITTEN_PASSES];
    int32_t gains[DWT_MAX_WRITTEN_PASSES];
} dwt_classic_output;

static inline size_t dwt_classic_room(const dwt_block_samples *samples)
{
    return 1 + dwt_most_classic_bytes((uint64_t)samples->width * samples->height, 1, samples->planes);
}

/* Codes every pass of a block of at most DWT_MAX_WRITTEN_PLANES planes. */
void dwt_classic_encode(dwt_isa isa, const dwt_block_samples *samples, dwt_classic_output *output, dwt_scratch scratch);

void dwt_classic_encode_portable(const dwt_block_samples *samples, dwt_classic_output *output, dwt_scratch scratch);
void dwt_classic_encode_avx2(const dwt_block_samples *samples, dwt_classic_output *output, dwt_scratch scratch);
void dwt_classic_encode_avx512(const dwt_block_samples *samples, dwt_classic_output *output, dwt_scratch scratch);

#endif
