/*
 * The MQ encoder's code register, and its bytes (T.800 C.2 and D.4).
 *
 * The last byte stays in the register for as long as a carry may reach it, so every byte is stored once, and finally.
 * A segment starts with the byte before it in that place; the block's first has a spare byte there, bytes[0]. An index
 * in `bytes` is thus also the length of the block up to and including that byte.
 *
 * Raw bits take the same path: they are decisions that halve the interval (tables.h). Only their ending differs.
 */
#ifndef DWT_KERNELS_CLASSIC_ENCODE_WRITER_H
#define DWT_KERNELS_CLASSIC_ENCODE_WRITER_H

#include "kernels/common/classic/decoding.h"

enum {
    DWT_MQ_WHOLE = 0x8000, /* A at a segment's start, and its least value */
    DWT_FIRST_PLACE = 15,
    DWT_CLOSING_PLACE = 27, /* the standard's CT is the distance from here */
};

typedef struct dwt_mq_writer {
    uint64_t low;   /* C, under the open byte */
    uint32_t place; /* of that byte's lowest bit */
    uint32_t open;  /* its index */
    uint32_t start; /* the length before this segment */
    uint8_t *bytes;
} dwt_mq_writer;

/* INITENC (T.800 C.2.8). */
DWT_INLINE dwt_mq_writer dwt_start_writing(uint8_t *bytes, uint32_t length)
{
    const dwt_mq_writer writer = {length ? (uint64_t)bytes[length] << DWT_FIRST_PLACE : 0, DWT_FIRST_PLACE, length,
                                  length, bytes};
    return writer;
}

DWT_INLINE uint32_t dwt_bits_after(uint32_t byte)
{
    return byte == 0xFF ? 7 : 8;
}

/*
 * BYTEOUT (T.800 C.2.7). A carry into an FF stays behind, as the top bit of the next byte. A GPU needs no branch for
 * this.
 */
DWT_INLINE void dwt_close_byte_if(dwt_mq_writer *writer, bool is_due)
{
    const uint32_t sum = (uint32_t)(writer->low >> writer->place), most = is_due ? 0xFF : 0, byte = DWT_MIN(sum, most);
    if (is_due)
        writer->bytes[writer->open] = (uint8_t)byte;
    writer->open += is_due;
    writer->low -= (uint64_t)byte << writer->place;
    writer->place -= is_due ? dwt_bits_after(byte) : 0;
}

DWT_INLINE void dwt_close_byte(dwt_mq_writer *writer)
{
    dwt_close_byte_if(writer, true);
}

DWT_INLINE void dwt_raise_and_shift(dwt_mq_writer *writer, uint32_t addend, uint32_t shift)
{
    writer->low = (writer->low + addend) << shift;
    writer->place += shift;
}

/* Adds to C, and then does the shifts of RENORME (T.800 C.2.6) all at once. */
DWT_INLINE void dwt_write_step(dwt_mq_writer *writer, uint32_t addend, uint32_t shift)
{
    dwt_raise_and_shift(writer, addend, shift);
    while (writer->place >= DWT_CLOSING_PLACE)
        dwt_close_byte(writer);
}

DWT_INLINE void dwt_push_byte_out(dwt_mq_writer *writer)
{
    dwt_write_step(writer, 0, DWT_CLOSING_PLACE - writer->place);
}

/* Decoders supply a last FF themselves, and it could make a marker with what follows. */
DWT_INLINE uint32_t dwt_without_last_ff(const uint8_t *bytes, uint32_t length)
{
    return length - (bytes[length] == 0xFF);
}

/* FLUSH (T.800 C.2.9), or the predictable termination of D.4.2. */
DWT_INLINE uint32_t dwt_end_mq_segment(dwt_mq_writer *writer, uint32_t width, bool is_predictable)
{
    if (is_predictable) {
        for (int left = (int)writer->place - DWT_FIRST_PLACE; left > 0; left -= DWT_CLOSING_PLACE - (int)writer->place)
            dwt_push_byte_out(writer);
    } else {
        const uint64_t ones = writer->low | 0xFFFF;
        writer->low = ones < writer->low + width ? ones : ones - DWT_MQ_WHOLE;
        dwt_push_byte_out(writer);
        dwt_push_byte_out(writer);
    }
    dwt_close_byte(writer);
    return dwt_without_last_ff(writer->bytes, writer->open - 1);
}

/* T.800 D.6: the last byte is filled with 0 and 1 by turns. */
DWT_INLINE uint32_t dwt_end_raw_segment(dwt_mq_writer *writer, bool is_predictable)
{
    while (writer->place >= DWT_FIRST_PLACE)
        dwt_close_byte(writer);
    uint8_t *bytes = writer->bytes;
    const uint32_t length = writer->open - 1, unused = DWT_FIRST_PLACE - writer->place;
    if (unused < (is_predictable ? 8 : dwt_bits_after(bytes[length]))) {
        bytes[length + 1] = (uint8_t)(writer->low >> writer->place | 0x55u >> (8 - unused));
        return length + 1;
    }
    if (!is_predictable && length >= writer->start + 2 && bytes[length - 1] == 0xFF && bytes[length] == 0x7F)
        return length - 2;
    return dwt_without_last_ff(bytes, length);
}

/* Ends the segment whose last pass is `pass`, with `width` in A, and starts another. */
DWT_INLINE void dwt_end_segment(dwt_mq_writer *writer, uint32_t width, unsigned style, unsigned pass)
{
    const bool is_predictable = style & DWT_STYLE_PTERM;
    const uint32_t length = dwt_pass_is_raw(style, pass) ? dwt_end_raw_segment(writer, is_predictable)
                                                         : dwt_end_mq_segment(writer, width, is_predictable);
    *writer = dwt_start_writing(writer->bytes, length);
}

/* The interval that a pass leaves. Where it ends a segment, that of the next one's start. */
typedef struct __attribute__((aligned(16))) dwt_pass_mark {
    uint64_t low;
    uint32_t open;
    uint16_t width, place;
} dwt_pass_mark;

DWT_INLINE dwt_pass_mark dwt_mark_pass(const dwt_mq_writer *writer, uint32_t width)
{
    const dwt_pass_mark mark = {writer->low, writer->open, (uint16_t)width, (uint16_t)writer->place};
    return mark;
}

/*
 * The fewest of a finished block's bytes that decode a pass and all before it. A decoder goes on with ones, which
 * brings it to just under the next value of the last byte: that must lie in the pass's interval. It does once the bytes
 * reach the register's lowest bit, at the latest.
 */
DWT_INLINE uint32_t dwt_truncation_length(const uint8_t *bytes, const dwt_pass_mark *marks, unsigned style,
                                          unsigned pass, unsigned passes)
{
    const dwt_pass_mark mark = marks[pass];
    const uint32_t segment_end = marks[dwt_last_pass_of_segment(style, pass, passes)].open;
    const unsigned spare_bits = 8;
    const uint64_t low = mark.low << spare_bits, high = (mark.low + mark.width) << spare_bits;
    uint64_t kept = 0, unit = (uint64_t)1 << mark.place << spare_bits;
    for (uint32_t length = mark.open; length < segment_end; length++) {
        kept += bytes[length] * unit;
        if (kept + unit > low && kept + unit <= high)
            return dwt_without_last_ff(bytes, length);
        unit >>= dwt_bits_after(bytes[length]);
    }
    return segment_end;
}

#endif
