/* Between coefficients and the signs and magnitudes that the block coders see (T.800 annexes E and H). */
#ifndef DWT_KERNELS_QUANTISER_H
#define DWT_KERNELS_QUANTISER_H

#include <math.h>

#include "kernels/common/portable.h"

/* The most magnitude planes that a band may have, with any ROI shift: what fits beside a sign in 32 bits. */
#define DWT_MAX_PLANES 31
/* The same on the wide path, which is all that a header can state. */
#define DWT_MAX_WIDE_PLANES 37
/* The most that the encoder uses, but for lossless wide samples, which is what other decoders accept. */
#define DWT_MAX_WRITTEN_PLANES 30

/* The greatest float whose integer part has `planes` bits. */
DWT_INLINE float dwt_magnitude_ceiling(unsigned planes)
{
    const uint32_t ones = ((uint32_t)1 << planes) - 1;
    return (float)(planes > 24 ? ones >> (planes - 24) << (planes - 24) : ones);
}

/* inverse_step is 1.0f / step, worked out once in float. */
DWT_INLINE uint32_t dwt_quantise(float coefficient, float inverse_step, float ceiling)
{
    const float magnitude = fabsf(coefficient) * inverse_step;
    return (uint32_t)(magnitude < ceiling ? magnitude : ceiling);
}

/*
 * A decoder knows a sample's magnitude down to plane `lowest`, with zeros below. This takes it out of the region of
 * interest, if it lies in one.
 */
DWT_INLINE void dwt_undo_roi(uint32_t *magnitude, unsigned *lowest, unsigned roi_shift)
{
    if (*magnitude >> roi_shift) {
        *magnitude >>= roi_shift;
        *lowest = *lowest > roi_shift ? *lowest - roi_shift : 0;
    }
}

/* The middle of what such a magnitude may have been. Zero stays zero, whatever its sign. */
DWT_INLINE int32_t dwt_restore_integer(uint32_t magnitude, unsigned lowest, bool negative)
{
    const uint32_t middle = magnitude ? magnitude + ((uint32_t)1 << lowest >> 1) : 0;
    return (int32_t)(negative ? 0 - middle : middle);
}

DWT_INLINE int32_t dwt_restore_half_steps(uint32_t magnitude, unsigned lowest, bool negative)
{
    return dwt_restore_integer(2 * magnitude, lowest + 1, negative);
}

DWT_INLINE float dwt_restore_float(uint32_t magnitude, unsigned lowest, bool negative, float step)
{
    const float middle = (float)(2 * magnitude + ((uint32_t)1 << lowest)) * (0.5f * step);
    return magnitude ? (negative ? -middle : middle) : 0.0f;
}

#endif
