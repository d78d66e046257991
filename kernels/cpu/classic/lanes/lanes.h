/* The classic coder with a block in each byte lane of a vector. It is built for each instruction set and width. */
#ifndef DWT_KERNELS_CPU_CLASSIC_LANES_H
#define DWT_KERNELS_CPU_CLASSIC_LANES_H

#include "kernels/cpu/classic/encode.h"

/* The name that a global has in the build in hand. DWT_ISA is that of the scalar code which it calls. */
#define DWT_LANES_NAME(name) DWT_ISA_JOIN(name, DWT_LANES_BUILD)

enum {
    DWT_MOST_LANES = 64,

    /* Of a block that a lane can decode. */
    DWT_LANE_MOST_SIDE = 64,
    DWT_LANE_MOST_PLANES = 15,        /* that its passes touch: a sample travels as a 16-bit word, with its sign */
    DWT_LANE_MOST_BITS = 29,          /* of a magnitude, so that twice that fits a signed word */
    DWT_LANE_STREAM_BYTES = 10 << 10, /* its dwt_stream_room(); enough for that many planes of noise */
};

typedef struct dwt_lane_decoder {
    unsigned lanes;
    size_t room; /* of a thread's memory, which is aligned to 64 bytes */
    /*
     * Takes a bundle: 1 to `lanes` blocks of one style, each with a pass to decode and no region of interest. It calls
     * every wrong segmentation symbol invalid, also one that the scalar decoder would forgive.
     */
    void (*decode)(dwt_listed_block *const *blocks, unsigned count, void *room, dwt_scratch scratch);
} dwt_lane_decoder;

typedef struct dwt_classic_request {
    bool wants_lengths, wants_gains;
    /* The last passes, counted up from plane 0, that need not be coded. The others' bytes and lengths stay the same. */
    uint8_t dropped_passes;
    uint16_t samples;
    void *job, *record; /* like `samples`, for the sink */
} dwt_classic_request;

/* Gets each block as it ends, in any order. The output's bytes last only until it returns. */
typedef void dwt_classic_sink(void *user, const dwt_classic_request *request, const dwt_classic_output *output);

/* It gives the same as dwt_classic_encode(). One thread uses a room at a time. */
typedef struct dwt_lane_encoder {
    size_t room; /* aligned to 64 bytes */
    void (*start)(void *room, dwt_classic_sink *sink, void *user);
    /*
     * The coefficients are not needed afterwards. False for a block that is left to the scalar coder: one whose style
     * has segments or resets, or a large one with more than 16 planes.
     */
    bool (*add)(void *room, const dwt_block_samples *samples, const dwt_classic_request *request, dwt_scratch scratch);
    /* Ends the blocks that are still in lanes. */
    void (*finish)(void *room);
} dwt_lane_encoder;

extern const dwt_lane_encoder dwt_lane_encoder_avx2, dwt_lane_encoder_avx512, dwt_lane_encoder_vbmi_32,
    dwt_lane_encoder_vbmi_64, dwt_lane_encoder_neon;
extern const dwt_lane_decoder dwt_lane_decoder_avx2, dwt_lane_decoder_avx512, dwt_lane_decoder_vbmi_32,
    dwt_lane_decoder_vbmi_64, dwt_lane_decoder_neon;

#endif
