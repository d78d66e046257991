/*
 * The bits of packet headers (T.800 B.10.1), a word at a time. They wait at the top of a 64-bit register.
 *
 * The byte after an FF has a stuffed 0 on top. Lblock's runs of ones make that common, so it must not cost a branch:
 * an FF counts as 7 bits, and its last bit lies over the stuffed one. Each step moves the bytes up to the first FF.
 *
 * Readers and writers are meant to stay in registers, so the rare paths take and return them by value.
 */
#ifndef DWT_FORMAT_BITS_H
#define DWT_FORMAT_BITS_H

#include "lib/format/source.h"

/* Of the word's bytes, from the top; 7 if there is none. */
DWT_INLINE unsigned dwt_index_of_first_ff(uint64_t word)
{
    const uint64_t tops = ((word & 0x7F7F7F7F7F7F7F7F) + 0x0101010101010101) & word & 0x8080808080808080;
    return (unsigned)__builtin_clzll(tops | 1) / 8;
}

typedef struct dwt_bit_reader {
    uint64_t bits;
    unsigned count;
    uint64_t offset; /* of the next byte to take */
    dwt_source *source;
} dwt_bit_reader;

/* Never needed, but a call every 25 bits or so keeps the readers below off their slow paths. */
DWT_INLINE void dwt_bits_top_up(dwt_bit_reader *reader)
{
    const uint64_t word = dwt_source_word(reader->source, reader->offset);
    const unsigned room = (63 - reader->count) / 8;
    const unsigned through_ff = dwt_index_of_first_ff(word) + 1;
    const unsigned bytes = DWT_MIN(room, through_ff);
    reader->bits |= (word & ~(UINT64_MAX >> 8 * bytes)) >> reader->count;
    reader->count += 8 * bytes - (through_ff <= room);
    reader->offset += bytes;
}

/* With at least 56 bits. */
__attribute__((cold)) dwt_bit_reader dwt_bits_filled(dwt_bit_reader reader);

DWT_INLINE void dwt_bits_skip(dwt_bit_reader *reader, unsigned count)
{
    reader->bits <<= count;
    reader->count -= count;
}

/* 1 to 32 bits. */
DWT_INLINE uint32_t dwt_bits_peek(dwt_bit_reader *reader, unsigned count)
{
    if (reader->count < count)
        *reader = dwt_bits_filled(*reader);
    return (uint32_t)(reader->bits >> (64 - count));
}

DWT_INLINE uint32_t dwt_bits_get(dwt_bit_reader *reader, unsigned count)
{
    const uint32_t value = dwt_bits_peek(reader, count);
    dwt_bits_skip(reader, count);
    return value;
}

/* Counts bits that equal `bit`, and takes the other one that ends them. Stops short of that at `limit`. */
DWT_INLINE unsigned dwt_bits_get_run(dwt_bit_reader *reader, bool bit, unsigned limit)
{
    for (unsigned run = 0;; *reader = dwt_bits_filled(*reader)) {
        const unsigned equal = (unsigned)__builtin_clzll((bit ? ~reader->bits : reader->bits) | 1);
        if (__builtin_expect(equal < reader->count && equal < limit - run, 1)) {
            dwt_bits_skip(reader, equal + 1);
            return run + equal;
        }
        const unsigned step = DWT_MIN(reader->count, limit - run);
        dwt_bits_skip(reader, step);
        run += step;
        if (run == limit)
            return run;
    }
}

/* The offset after the last byte that was read from, which may be past the file's end. */
DWT_INLINE uint64_t dwt_bits_end(dwt_bit_reader reader)
{
    for (; reader.count >= 7; reader.offset--) {
        const unsigned width = dwt_source_word(reader.source, reader.offset - 1) >> 56 == 0xFF ? 7 : 8;
        if (width > reader.count)
            break;
        reader.count -= width;
    }
    return reader.offset;
}

enum {
    DWT_BIT_WRITER_SLACK = 8 /* bytes after the last that it may overwrite */
};

typedef struct dwt_bit_writer {
    uint64_t bits;
    unsigned count;
    uint8_t *next;
} dwt_bit_writer;

/* The writer's dwt_bits_top_up(). */
DWT_INLINE void dwt_bits_flush(dwt_bit_writer *writer)
{
    dwt_store_word(writer->next, writer->bits);
    const unsigned whole = writer->count / 8;
    const unsigned through_ff = dwt_index_of_first_ff(writer->bits) + 1;
    const unsigned bytes = DWT_MIN(whole, through_ff);
    const unsigned stuffed = through_ff <= whole;
    writer->bits = writer->bits << 8 * bytes >> stuffed;
    writer->count -= 8 * bytes - stuffed;
    writer->next += bytes;
}

/* With fewer than 8 bits waiting. */
__attribute__((cold)) dwt_bit_writer dwt_bits_drained(dwt_bit_writer writer);

/* 0 to 56 bits, with none set above them. */
DWT_INLINE void dwt_bits_put(dwt_bit_writer *writer, uint64_t value, unsigned count)
{
    if (writer->count + count > 63)
        *writer = dwt_bits_drained(*writer);
    writer->count += count;
    writer->bits |= value << (-writer->count & 63);
}

/* Pads the last byte with zeros, and returns the place after it. */
DWT_INLINE uint8_t *dwt_bits_finish(dwt_bit_writer writer)
{
    while (writer.count >= 8)
        dwt_bits_flush(&writer);
    dwt_store_word(writer.next, writer.bits);
    return writer.next + (writer.count > 0);
}

#endif
