/* The most that a classic block can need, whatever its samples. Sums over blocks obey the same bounds. */
#ifndef DWT_KERNELS_CLASSIC_ENCODE_SIZES_H
#define DWT_KERNELS_CLASSIC_ENCODE_SIZES_H

#include "kernels/common/quantiser.h"

enum {
    DWT_MAX_WRITTEN_PASSES = 3 * DWT_MAX_WRITTEN_PLANES - 2,
    DWT_SEGMENTATION_DECISIONS = 4,
    /*
     * A decision may cost 15 bits, but only after cheap ones have led its context there. No walk through the table of
     * states, from where a context starts, costs more than this on average.
     */
    DWT_MOST_BITS_A_DECISION = 6,
    DWT_MOST_ENDING_BYTES = 3, /* that a segment has beyond its decisions' share */
};

DWT_INLINE unsigned dwt_passes_of_planes(unsigned planes)
{
    return planes ? 3 * planes - 2 : 0;
}

/* A bit in every plane and a sign; and once in a column of four, a run that ends costs two decisions more. */
DWT_INLINE uint64_t dwt_most_decisions(uint64_t samples, uint64_t blocks, unsigned planes)
{
    return samples * (planes + 1) + samples / 2 + blocks * planes * DWT_SEGMENTATION_DECISIONS;
}

/* At worst every other byte is FF, so that two bytes hold 15 bits. */
DWT_INLINE uint64_t dwt_most_classic_bytes(uint64_t samples, uint64_t blocks, unsigned planes)
{
    return dwt_most_decisions(samples, blocks, planes) * DWT_MOST_BITS_A_DECISION * 2 / 15 +
           blocks * (1 + dwt_passes_of_planes(planes) * DWT_MOST_ENDING_BYTES);
}

#endif
