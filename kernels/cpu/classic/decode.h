/* The two halves of the classic decoder, as they are built for each instruction set. */
#ifndef DWT_KERNELS_CPU_CLASSIC_DECODE_H
#define DWT_KERNELS_CPU_CLASSIC_DECODE_H

#include "kernels/common/classic/decoding.h"
#include "kernels/cpu/block.h"
#include "kernels/cpu/isa.h"

/* The bytes in a block's segment, which begins at `start`. A damaged header may claim more than there are. */
DWT_INLINE uint32_t dwt_segment_length(const dwt_block_code *code, unsigned style, unsigned segment, uint32_t start)
{
    const uint32_t left = dwt_usable_length(code->length) - start;
    return dwt_style_has_segments(style) ? DWT_MIN(code->segment_lengths[segment], left) : left;
}

bool dwt_classic_decode_portable(const dwt_block_code *code, const dwt_block_samples *samples, dwt_scratch scratch);
bool dwt_classic_decode_avx2(const dwt_block_code *code, const dwt_block_samples *samples, dwt_scratch scratch);
bool dwt_classic_decode_avx512(const dwt_block_code *code, const dwt_block_samples *samples, dwt_scratch scratch);

#ifdef DWT_ISA
/* `planes` has the signs and then each plane of the depth, highest first: a word for each cell, in scan order. */
void DWT_ISA_NAME(dwt_classic_store)(const uint32_t *planes, dwt_depth depth, const dwt_block_samples *samples);
#endif

#endif
