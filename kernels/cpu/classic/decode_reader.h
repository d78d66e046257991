/*
 * The MQ decoder and the raw reader, which take the bits of a segment as kernels/common/classic/decoding.h defines
 * them.
 *
 * A and C are aligned to the top of 64 bits. Under its 16 bits C holds those that come next, and then a single 1 that
 * marks their end, so there is no count to keep.
 */
#ifndef DWT_KERNELS_CPU_CLASSIC_DECODE_READER_H
#define DWT_KERNELS_CPU_CLASSIC_DECODE_READER_H

#include "kernels/common/classic/tables.h"

enum {
    DWT_MQ_SPARE_BITS = 48
};

/* What only a refill needs, apart from the registers so that those stay out of memory. */
typedef struct dwt_segment_bytes {
    const uint8_t *next, *end;
    const uint8_t *ones_end; /* where the last search for a carry stopped */
    uint32_t fill_bits;      /* the ones supplied after the end */
} dwt_segment_bytes;

typedef struct dwt_mq_decoder {
    uint64_t a, c;
} dwt_mq_decoder;

/* BYTEIN (T.800 C.3.4), for up to six bytes at once. Returns C with at least 16 bits in it. */
uint64_t dwt_refill_segment(dwt_segment_bytes *bytes, uint64_t c);

/* INITDEC (T.800 C.3.5), or the start of a raw segment (D.6). */
DWT_INLINE dwt_mq_decoder dwt_start_segment(dwt_segment_bytes *bytes, const uint8_t *start, uint32_t length, bool raw)
{
    *bytes = (dwt_segment_bytes){start, start + length, start, 0};
    const uint64_t half = (uint64_t)1 << 63;
    return (dwt_mq_decoder){half, dwt_refill_segment(bytes, raw ? half : half >> 1)};
}

DWT_INLINE bool dwt_mq_is_past_end(const dwt_mq_decoder *mq, const dwt_segment_bytes *bytes)
{
    return bytes->fill_bits + (unsigned)__builtin_ctzll(mq->c) >= DWT_MQ_SPARE_BITS;
}

/* The shifts of RENORMD (T.800 C.3.3), all at once. */
DWT_INLINE void dwt_drop_bits(dwt_mq_decoder *mq, dwt_segment_bytes *bytes, unsigned count)
{
    mq->c <<= count;
    if (__builtin_expect(mq->c << 16 == 0, 0))
        mq->c = dwt_refill_segment(bytes, mq->c);
}

DWT_INLINE unsigned dwt_read_raw(dwt_mq_decoder *mq, dwt_segment_bytes *bytes)
{
    const unsigned bit = (unsigned)(mq->c >> 63);
    dwt_drop_bits(mq, bytes, 1);
    return bit;
}

/*
 * DECODE (T.800 C.3.2), with its two exchanges. No branch depends on the decision, which no predictor could guess:
 * masks choose between the outcomes.
 */
DWT_INLINE unsigned dwt_mq_decode(dwt_mq_decoder *mq, dwt_segment_bytes *bytes, uint32_t *context)
{
    const uint32_t word = *context;

    const uint64_t qe = (uint64_t)word << DWT_MQ_SPARE_BITS, rest = mq->a - qe;
    const uint64_t is_lower = 0 - (uint64_t)(mq->c < qe);
    const uint32_t is_lps = (uint32_t)is_lower ^ (0 - (uint32_t)(rest < qe));
    const uint64_t a = rest ^ ((rest ^ qe) & is_lower);

    const dwt_mq_successors next = dwt_mq_successors_of(&dwt_classic_lookup, word);
    const uint32_t stays = (uint32_t)((int64_t)rest >> 63), moved = next.after_mps;
    const uint32_t after_mps = moved ^ ((moved ^ word) & stays);
    *context = after_mps ^ ((after_mps ^ next.after_lps) & is_lps);

    const unsigned shift = (unsigned)__builtin_clzll(a);
    mq->a = a << shift;
    mq->c -= qe & ~is_lower;
    dwt_drop_bits(mq, bytes, shift);
    return dwt_mq_mps(word) ^ (is_lps & 1);
}

/* Takes `count` decisions at once, if all are zeros that leave the context as it is. Empty areas are mostly these. */
DWT_INLINE bool dwt_mq_skip_zeros(dwt_mq_decoder *mq, uint32_t context, unsigned count)
{
    const uint64_t width = (uint64_t)(uint16_t)context * count;
    const uint64_t room = DWT_MIN(mq->a << 1 >> 1, mq->c) >> DWT_MQ_SPARE_BITS;
    if (width > room || dwt_mq_mps(context))
        return false;
    mq->a -= width << DWT_MQ_SPARE_BITS;
    mq->c -= width << DWT_MQ_SPARE_BITS;
    return true;
}

#endif
