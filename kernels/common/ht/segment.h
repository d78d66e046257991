/*
 * An HT block's bytes (T.814 clause 7): their layout, their greatest sizes, and what makes them invalid.
 *
 *     | MagSgn ->  | MEL ->      <- VLC | SigProp ->   <- MagRef |
 *     |    Pcup    |        Scup        |          Lref          |
 *
 * Every decoder gives the same verdict and the same samples, whatever the bytes. A block is invalid if, and only if,
 * dwt_ht_locate() refuses it or some quad has U > dwt_ht_exponent_limit(). In any other block:
 * - A stream that runs out is fed ones (MagSgn and MEL) or zeros (the rest).
 * - Stuffing is decided by the bytes as stored, even by a bit 7 that is then dropped.
 * - The cleanup pass decodes whole quads. What rho marks in the padding of an odd width or height takes its MagSgn
 *   bits and counts in contexts and predictors, but is not stored and does not exist for SigProp and MagRef.
 * - A magnitude can reach 2^planes, one too many. It is not clamped: quantiser.h wraps, and a 16-bit coefficient is
 *   the low half of the 32-bit one.
 */
#ifndef DWT_KERNELS_HT_SEGMENT_H
#define DWT_KERNELS_HT_SEGMENT_H

#include "kernels/common/portable.h"

enum {
    DWT_HT_MAX_SIDE = 1024,
    DWT_HT_MAX_SAMPLES = 4096, /* even with both sides rounded up to powers of two, and to 4 */
    DWT_HT_MAX_QUADS = DWT_HT_MAX_SAMPLES / 4,
    DWT_HT_MAX_LCUP = 65534,
    DWT_HT_MAX_SCUP = 4079,
    DWT_HT_MAX_LREF = 2046,
};

/* The most bytes that an encoder writes to each stream, for magnitudes below 2^planes. Stuffing costs a bit in 16. */
#define DWT_HT_MAGSGN_ROOM(samples, planes) ((2 * (samples) * ((planes) + 1) + 14) / 15 + 1)
#define DWT_HT_VLC_ROOM(quads) (2 * (quads) + 3) /* with Scup */
#define DWT_HT_MEL_ROOM(quads) (((quads) + 4) / 5 + 2)
#define DWT_HT_REFINEMENT_ROOM(samples) ((4 * (samples) + 14) / 15 + 3)

typedef struct dwt_ht_layout {
    uint32_t pcup, lcup, lref;
    unsigned plane;  /* the cleanup pass's lowest */
    unsigned passes; /* those to decode: refinement needs bytes, and a plane below the cleanup's */
} dwt_ht_layout;

/* `length` counts the refinement bytes too. Returns false for an invalid block. */
DWT_INLINE bool dwt_ht_locate(dwt_ht_layout *layout, const uint8_t *bytes, uint32_t length, uint32_t refinement_length,
                              unsigned planes, unsigned missing_planes, unsigned passes)
{
    if (missing_planes >= planes || refinement_length > DWT_HT_MAX_LREF || length < refinement_length + 2)
        return false;
    const uint32_t lcup = length - refinement_length;
    const uint32_t scup = 16u * bytes[lcup - 1] + (bytes[lcup - 2] & 15u);
    if (lcup > DWT_HT_MAX_LCUP || scup < 2 || scup > lcup || scup > DWT_HT_MAX_SCUP)
        return false;
    layout->pcup = lcup - scup;
    layout->lcup = lcup;
    layout->lref = refinement_length;
    layout->plane = planes - 1 - missing_planes;
    layout->passes = refinement_length && layout->plane ? passes : 1;
    return true;
}

/* The greatest valid U. But on the wide path it is at most 32, so a U-VLC with an extension is invalid. */
DWT_INLINE unsigned dwt_ht_exponent_limit(unsigned missing_planes)
{
    return missing_planes + 2;
}

/* A byte of the cleanup segment as MEL and VLC see it: with ones in place of Scup. */
DWT_INLINE unsigned dwt_ht_suffix_byte(const uint8_t *bytes, uint32_t lcup, uint32_t at)
{
    return at + 1 >= lcup ? 0xFFu : at + 2 == lcup ? bytes[at] | 0x0Fu : bytes[at];
}

/* The bits that a byte holds in MagSgn, MEL and SigProp, given the byte before it. A stream starts as if after 0. */
DWT_INLINE unsigned dwt_ht_forward_width(unsigned previous)
{
    return previous == 0xFF ? 7 : 8;
}

/* The same for VLC and MagRef, which start as if after 0xFF. */
DWT_INLINE unsigned dwt_ht_backward_width(unsigned previous, unsigned byte)
{
    return previous > 0x8F && (byte & 0x7F) == 0x7F ? 7 : 8;
}

/*
 * Writes the unfinished bytes of MEL and VLC where the two meet, as one if they can share it, and returns how many it
 * wrote: 0 to 2. MEL has used its byte's high bits (a stuffed 0 counts), VLC its low bits, and the rest are 0.
 * `vlc_is_first` says that VLC has finished no byte, so that this one will hold part of Scup.
 */
DWT_INLINE unsigned dwt_ht_join(uint8_t *at, unsigned mel, unsigned mel_used, unsigned vlc, unsigned vlc_used,
                                bool vlc_is_first)
{
    const unsigned mel_mask = 0xFF00u >> mel_used & 0xFF, vlc_mask = (1u << vlc_used) - 1, fused = mel | vlc;
    if (!mel_used && !vlc_used)
        return 0;
    if ((fused & mel_mask) == mel && (fused & vlc_mask) == vlc && fused != 0xFF && !vlc_is_first) {
        at[0] = (uint8_t)fused;
        return 1;
    }
    at[0] = (uint8_t)mel;
    at[1] = (uint8_t)vlc;
    return 2;
}

/* `end` is just past the cleanup segment, whose last byte but one is VLC's first. */
DWT_INLINE void dwt_ht_store_scup(uint8_t *end, uint32_t scup)
{
    end[-1] = (uint8_t)(scup >> 4);
    end[-2] = (uint8_t)((end[-2] & 0xF0) | (scup & 15));
}

#endif
