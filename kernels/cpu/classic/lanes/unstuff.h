/* From a segment's bytes to its bits, as kernels/common/classic/decoding.h defines them. */
#ifndef DWT_KERNELS_CPU_CLASSIC_LANES_UNSTUFF_H
#define DWT_KERNELS_CPU_CLASSIC_LANES_UNSTUFF_H

#include "kernels/cpu/block.h"

enum {
    DWT_STREAM_PADDING = 16
};

/* Writes the bits, and then ones. Returns an even length, after which DWT_STREAM_PADDING bytes are all ones. */
uint32_t dwt_unstuff_segment(const uint8_t *bytes, uint32_t length, uint8_t *stream);

/* The most that the streams of all a block's segments take. */
static inline uint64_t dwt_stream_room(const dwt_block_code *code)
{
    const unsigned segments = code->segment_lengths ? code->passes : 1;
    return (uint64_t)code->length + segments * (DWT_STREAM_PADDING + 4);
}

#endif
