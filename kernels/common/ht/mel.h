/*
 * MEL, the adaptive run-length code for the cleanup pass's binary events (T.814 7.3.3). In state k, the bit 1 stands
 * for 2^e(k) zeros, and the bit 0 with a count in e(k) bits for that many zeros and a one. Its bytes fill from bit 7.
 */
#ifndef DWT_KERNELS_HT_MEL_H
#define DWT_KERNELS_HT_MEL_H

#include "kernels/common/ht/segment.h"

enum {
    DWT_HT_MEL_STATES = 13,
    DWT_HT_MEL_LONGEST_CODEWORD = 6,
    DWT_HT_MEL_LONGEST_RUN = 32,
};

DWT_INLINE unsigned dwt_ht_mel_exponent(unsigned state)
{
    return (unsigned)(0x5433222111000ull >> 4 * state) & 15;
}

DWT_INLINE unsigned dwt_ht_mel_after_run(unsigned state)
{
    return state + (state < DWT_HT_MEL_STATES - 1);
}

DWT_INLINE unsigned dwt_ht_mel_after_one(unsigned state)
{
    return state - (state > 0);
}

/* Starts as all zeros but `at`. */
typedef struct dwt_ht_mel_writer {
    uint8_t *at;
    uint32_t bits; /* the low `used` of them wait for their byte to fill; a stuffed 0 counts */
    unsigned used;
    unsigned state, zeros;
} dwt_ht_mel_writer;

/* Up to 24 bits, the highest first. */
DWT_INLINE void dwt_ht_mel_put_bits(dwt_ht_mel_writer *mel, uint32_t bits, unsigned length)
{
    mel->bits = mel->bits << length | bits;
    mel->used += length;
    while (mel->used >= 8) {
        mel->used -= 8;
        const uint8_t byte = (uint8_t)(mel->bits >> mel->used);
        *mel->at++ = byte;
        mel->bits &= (1u << mel->used) - 1;
        mel->used += 8 - dwt_ht_forward_width(byte);
    }
}

DWT_INLINE void dwt_ht_mel_put_zeros(dwt_ht_mel_writer *mel, unsigned count)
{
    mel->zeros += count;
    while (mel->zeros >> dwt_ht_mel_exponent(mel->state)) {
        mel->zeros -= 1u << dwt_ht_mel_exponent(mel->state);
        mel->state = dwt_ht_mel_after_run(mel->state);
        dwt_ht_mel_put_bits(mel, 1, 1);
    }
}

DWT_INLINE void dwt_ht_mel_put_one(dwt_ht_mel_writer *mel)
{
    dwt_ht_mel_put_bits(mel, mel->zeros, 1 + dwt_ht_mel_exponent(mel->state));
    mel->zeros = 0;
    mel->state = dwt_ht_mel_after_one(mel->state);
}

DWT_INLINE void dwt_ht_mel_put(dwt_ht_mel_writer *mel, bool event)
{
    if (event)
        dwt_ht_mel_put_one(mel);
    else
        dwt_ht_mel_put_zeros(mel, 1);
}

/* Closes the last run, and returns the unfinished byte for dwt_ht_join(). */
DWT_INLINE unsigned dwt_ht_mel_finish(dwt_ht_mel_writer *mel)
{
    if (mel->zeros)
        dwt_ht_mel_put_bits(mel, 1, 1);
    return mel->bits << (8 - mel->used) & 0xFF;
}

typedef struct dwt_ht_mel_reader {
    const uint8_t *bytes;
    uint32_t at, lcup;
    uint32_t bits; /* the low `held` of them are unread */
    unsigned held, previous, state;
} dwt_ht_mel_reader;

DWT_INLINE dwt_ht_mel_reader dwt_ht_mel_open(const uint8_t *bytes, const dwt_ht_layout *layout)
{
    const dwt_ht_mel_reader mel = {bytes, layout->pcup, layout->lcup, 0, 0, 0, 0};
    return mel;
}

/* Needs `held` to be 24 at most. */
DWT_INLINE void dwt_ht_mel_take_byte(dwt_ht_mel_reader *mel)
{
    const unsigned byte = dwt_ht_suffix_byte(mel->bytes, mel->lcup, mel->at++);
    const unsigned width = dwt_ht_forward_width(mel->previous);
    mel->bits = mel->bits << width | (byte & ((1u << width) - 1));
    mel->held += width;
    mel->previous = byte;
}

/* Reads one codeword. Returns twice its zeros, plus 1 if a one follows them: never 0. */
DWT_INLINE unsigned dwt_ht_mel_get_run(dwt_ht_mel_reader *mel)
{
    if (mel->held < DWT_HT_MEL_LONGEST_CODEWORD)
        dwt_ht_mel_take_byte(mel);
    const unsigned exponent = dwt_ht_mel_exponent(mel->state);
    if (mel->bits >> --mel->held & 1) {
        mel->state = dwt_ht_mel_after_run(mel->state);
        return 2u << exponent;
    }
    mel->state = dwt_ht_mel_after_one(mel->state);
    mel->held -= exponent;
    return 2 * (mel->bits >> mel->held & ((1u << exponent) - 1)) + 1;
}

/* `run` holds what is left of the last codeword, and starts as 0. */
DWT_INLINE bool dwt_ht_mel_get(dwt_ht_mel_reader *mel, unsigned *run)
{
    if (!*run)
        *run = dwt_ht_mel_get_run(mel);
    const bool event = *run == 1;
    *run = event ? 0 : *run - 2;
    return event;
}

#endif
