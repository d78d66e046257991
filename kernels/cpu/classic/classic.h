/* The classic block coder (T.800 annexes C and D) on the CPU. */
#ifndef DWT_KERNELS_CPU_CLASSIC_H
#define DWT_KERNELS_CPU_CLASSIC_H

#include "kernels/cpu/classic/lanes/lanes.h"

typedef struct dwt_lane_build {
    const char *name;
    dwt_isa isa;
    bool needs_vbmi;
    float step_cost; /* the time of a step in all its lanes, where AVX2's is 1 */
    const dwt_lane_decoder *decoder;
    const dwt_lane_encoder *encoder;
} dwt_lane_build;

/* The builds that this machine runs under a cap on its instruction set, from the least able. NULL after the last. */
const dwt_lane_build *dwt_lane_build_at(unsigned index, dwt_isa isa);

typedef struct dwt_classic_coder {
    /* Takes at least one pass. Returns false if the bytes are invalid, leaving anything in the block's coefficients. */
    bool (*decode)(const dwt_block_code *code, const dwt_block_samples *samples, dwt_scratch scratch);
    /* The best builds for short lists and for long ones. They may be the same, or both NULL. */
    const dwt_lane_build *narrow, *wide;
} dwt_classic_coder;

void dwt_classic_coder_init(dwt_classic_coder *coder, dwt_isa isa);

#endif
