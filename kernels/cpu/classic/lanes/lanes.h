/* The classic coder with a block in each byte lane of a vector. It is built for each instruction set and width. */
#ifndef DWT_KERNELS_CPU_CLASSIC_LANES_H
#define DWT_KERNELS_CPU_CLASSIC_LANES_H

#include "kernels/cpu/block.h"
#include "kernels/cpu/isa.h"

enum {
    DWT_MOST_LANES = 64,

    /* Of a block that a lane can decode. */
    DWT_LANE_MOST_SIDE = 64,
    DWT_LANE_MOST_PLANES = 15,       /* that its passes touch: a sample travels as a 16-bit word, with its sign */
    DWT_LANE_MOST_BITS = 29,         /* of a magnitude, so that twice that fits a signed word */
    DWT_LANE_STREAM_BYTES = 9 << 10, /* its dwt_stream_room(); enough for that many planes of noise */
};

typedef struct dwt_lane_decoder {
    unsigned lanes;
    size_t room; /* of a thread's memory, which is aligned to 64 bytes */
    /*
     * Takes a bundle: 1 to `lanes` blocks of one style, each with a pass to decode and no region of interest. It calls
     * every wrong segmentation symbol invalid, also one that the scalar decoder would forgive.
     */
    void (*decode)(dwt_listed_block *const *blocks, unsigned count, void *room);
} dwt_lane_decoder;

extern const dwt_lane_decoder dwt_lane_decoder_avx2, dwt_lane_decoder_avx512, dwt_lane_decoder_vbmi_32,
    dwt_lane_decoder_vbmi_64, dwt_lane_decoder_neon;

#endif
