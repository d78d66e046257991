/*
 * The samples of a block on their way from one coder to the other.
 *
 * A block is decoded to *marked* values, which count half steps. The mid-point bit that decoders set is then always
 * there, so a value tells both a magnitude and how far down it is known, and equal values mean equal samples on either
 * wavelet's path.
 */
#ifndef DWT_KERNELS_RECODING_H
#define DWT_KERNELS_RECODING_H

#include "kernels/common/ht/refinement.h"
#include "kernels/common/quantiser.h"

DWT_INLINE uint32_t dwt_absolute(int32_t value)
{
    return value < 0 ? 0 - (uint32_t)value : (uint32_t)value;
}

/* The quantiser's index, with zeros in the planes that were not coded. */
DWT_INLINE int32_t dwt_unmark(int32_t marked)
{
    const uint32_t magnitude = dwt_absolute(marked);
    return dwt_restore_integer((magnitude & (magnitude - 1)) >> 1, 0, marked < 0);
}

/*
 * Takes a magnitude whose lowest bit is for SigProp or MagRef, and notes that bit in the group, which starts as zeros.
 * Returns what is left for the cleanup pass.
 */
DWT_INLINE int32_t dwt_ht_split_sample(dwt_ht_group *group, unsigned bit, uint32_t magnitude, bool negative)
{
    group->significant |= (uint16_t)((magnitude > 1) << bit);
    group->ones |= (uint16_t)((magnitude & 1) << bit);
    group->negative |= (uint16_t)(negative << bit);
    return dwt_restore_integer(magnitude / 2, 0, negative);
}

#endif
