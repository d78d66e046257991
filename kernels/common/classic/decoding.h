/*
 * What every classic decoder must agree on, so that any bytes give one answer.
 *
 * A segment is a string of bits: 8 from each byte, or 7 after an FF, up to its end or a marker, and then ones. The bit
 * that is dropped after an FF is a carry, added to all that came before; a carry out of the first byte is lost.
 *
 * A wrong segmentation symbol means damage, unless the MQ decoder has begun on the ones after the block's last segment.
 * Real encoders cut a layer a byte too early now and then.
 */
#ifndef DWT_KERNELS_CLASSIC_DECODING_H
#define DWT_KERNELS_CLASSIC_DECODING_H

#include "kernels/common/classic/cell.h"
#include "kernels/common/passes.h"
#include "kernels/common/quantiser.h"

enum {
    DWT_LEAST_CARRY = 0x80,  /* of the bytes that may follow an FF */
    DWT_LEAST_MARKER = 0x90, /* likewise */
};

/* How far down a block's passes reach. */
typedef struct dwt_depth {
    unsigned passes;   /* less any that lie below plane 0 */
    unsigned planes;   /* that those passes touch */
    unsigned lowest;   /* the last of those planes */
    bool is_unrefined; /* they stop before its refinement pass */
} dwt_depth;

DWT_INLINE dwt_depth dwt_depth_of(unsigned band_planes, unsigned missing_planes, unsigned passes)
{
    const unsigned available = band_planes > missing_planes ? band_planes - missing_planes : 0;
    dwt_depth depth;
    depth.passes = available ? DWT_MIN(passes, 3 * available - 2) : 0;
    depth.planes = depth.passes ? (depth.passes + 4) / 3 : 0;
    depth.lowest = depth.passes ? available - depth.planes : 0;
    depth.is_unrefined = depth.passes && dwt_kind_of_pass(depth.passes - 1) == DWT_PASS_SIGNIFICANCE;
    return depth;
}

/* No block can consume this much: its 31 planes of 4096 samples have under 200,000 decisions, of 15 bits at most. */
DWT_INLINE uint32_t dwt_usable_length(uint32_t length)
{
    return DWT_MIN(length, 1u << 19);
}

/* The last pass of the segment that holds `pass`. */
DWT_INLINE unsigned dwt_last_pass_of_segment(unsigned style, unsigned pass, unsigned passes)
{
    if (!dwt_style_has_segments(style))
        return passes - 1;
    while (pass + 1 < passes && !dwt_pass_ends_segment(style, pass))
        pass++;
    return pass;
}

typedef struct dwt_magnitude {
    uint32_t value;
    unsigned lowest; /* the last plane in which it was coded */
} dwt_magnitude;

/* `bits` has a sample's bit from each plane of the depth. */
DWT_INLINE dwt_magnitude dwt_magnitude_of(uint32_t bits, dwt_depth depth, unsigned roi_shift)
{
    dwt_magnitude magnitude = {bits << depth.lowest, depth.lowest + (depth.is_unrefined & (bits > 1))};
    if (roi_shift)
        dwt_undo_roi(&magnitude.value, &magnitude.lowest, roi_shift);
    return magnitude;
}

#endif
