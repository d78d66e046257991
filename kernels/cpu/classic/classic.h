/* The classic block coder (T.800 annexes C and D) on the CPU. */
#ifndef DWT_KERNELS_CPU_CLASSIC_H
#define DWT_KERNELS_CPU_CLASSIC_H

#include "kernels/cpu/block.h"
#include "kernels/cpu/isa.h"

typedef struct dwt_classic_coder {
    /* Takes at least one pass. Returns false if the bytes are invalid, leaving anything in the block's coefficients. */
    bool (*decode)(const dwt_block_code *code, const dwt_block_samples *samples);
} dwt_classic_coder;

void dwt_classic_coder_init(dwt_classic_coder *coder, dwt_isa isa);

#endif
