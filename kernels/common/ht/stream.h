/*
 * The plain way to read and write the four stuffed streams whose bytes fill from bit 0, a byte at a time. MagSgn and
 * SigProp run forward through memory; VLC and MagRef run backward.
 */
#ifndef DWT_KERNELS_HT_STREAM_H
#define DWT_KERNELS_HT_STREAM_H

#include "kernels/common/ht/segment.h"

typedef struct dwt_ht_reader {
    const uint8_t *bytes;
    uint32_t length, taken;
    uint64_t bits;
    unsigned held, previous;
    unsigned feed; /* the byte that follows the last */
    bool backward;
} dwt_ht_reader;

DWT_INLINE dwt_ht_reader dwt_ht_read_forward(const uint8_t *bytes, uint32_t length, unsigned feed)
{
    const dwt_ht_reader reader = {bytes, length, 0, 0, 0, 0, feed, false};
    return reader;
}

DWT_INLINE dwt_ht_reader dwt_ht_read_backward(const uint8_t *bytes, uint32_t length)
{
    const dwt_ht_reader reader = {bytes, length, 0, 0, 0, 0xFF, 0, true};
    return reader;
}

DWT_INLINE void dwt_ht_take_byte(dwt_ht_reader *reader, unsigned byte)
{
    const unsigned width =
        reader->backward ? dwt_ht_backward_width(reader->previous, byte) : dwt_ht_forward_width(reader->previous);
    reader->bits |= (uint64_t)(byte & ((1u << width) - 1)) << reader->held;
    reader->held += width;
    reader->previous = byte;
    reader->taken++;
}

/* The next 32 bits. Taking bytes in fours makes the branches fewer and easier to predict. */
DWT_INLINE uint32_t dwt_ht_peek(dwt_ht_reader *reader)
{
    while (reader->held < 32)
        for (int i = 0; i < 4; i++) {
            const uint32_t at = reader->backward ? reader->length - 1 - reader->taken : reader->taken;
            dwt_ht_take_byte(reader, reader->taken < reader->length ? reader->bytes[at] : reader->feed);
        }
    return (uint32_t)reader->bits;
}

/* Only bits that have been peeked at. */
DWT_INLINE void dwt_ht_skip(dwt_ht_reader *reader, unsigned count)
{
    reader->bits >>= count;
    reader->held -= count;
}

/* Up to 32. */
DWT_INLINE uint32_t dwt_ht_get_bits(dwt_ht_reader *reader, unsigned count)
{
    const uint32_t bits = dwt_ht_peek(reader) & (uint32_t)(((uint64_t)1 << count) - 1);
    dwt_ht_skip(reader, count);
    return bits;
}

DWT_INLINE dwt_ht_reader dwt_ht_read_vlc(const uint8_t *bytes, const dwt_ht_layout *layout)
{
    dwt_ht_reader reader = dwt_ht_read_backward(bytes + layout->pcup, layout->lcup - 1 - layout->pcup);
    dwt_ht_take_byte(&reader, dwt_ht_suffix_byte(bytes, layout->lcup, layout->lcup - 2));
    dwt_ht_skip(&reader, 4);
    return reader;
}

/* Stores bytes in the order of writing, so a backward stream must be reversed afterwards. */
typedef struct dwt_ht_writer {
    uint8_t *bytes;
    uint32_t length;
    uint64_t bits; /* the low `used` of them wait for their byte to fill */
    unsigned used, previous;
    bool backward;
} dwt_ht_writer;

DWT_INLINE dwt_ht_writer dwt_ht_start_writing(uint8_t *bytes, bool backward)
{
    const dwt_ht_writer writer = {bytes, 0, 0, 0, backward ? 0xFFu : 0, backward};
    return writer;
}

DWT_INLINE unsigned dwt_ht_next_width(const dwt_ht_writer *writer)
{
    return writer->backward ? dwt_ht_backward_width(writer->previous, (unsigned)writer->bits)
                            : dwt_ht_forward_width(writer->previous);
}

/* Up to 32, with zeros above them. */
DWT_INLINE void dwt_ht_put_bits(dwt_ht_writer *writer, uint32_t bits, unsigned count)
{
    writer->bits |= (uint64_t)bits << writer->used;
    writer->used += count;
    for (unsigned width; writer->used >= (width = dwt_ht_next_width(writer)); writer->used -= width) {
        writer->previous = (unsigned)writer->bits & ((1u << width) - 1);
        writer->bytes[writer->length++] = (uint8_t)writer->previous;
        writer->bits >>= width;
    }
}

/* Fills the last byte with ones, and drops a final 0xFF, since readers are fed those. */
DWT_INLINE void dwt_ht_finish_magsgn(dwt_ht_writer *writer)
{
    const unsigned spare = dwt_ht_next_width(writer) - writer->used;
    if (writer->used)
        dwt_ht_put_bits(writer, (1u << spare) - 1, spare);
    writer->length -= writer->previous == 0xFF;
}

/* Appends the bytes that a backward writer has finished. Returns their end. */
DWT_INLINE uint8_t *dwt_ht_append_reversed(uint8_t *at, const dwt_ht_writer *writer)
{
    const uint8_t *bytes = writer->bytes;
    for (size_t i = writer->length; i > 0; i--)
        *at++ = bytes[i - 1];
    return at;
}

#endif
