/*
 * The bits of packet headers (T.800 B.10.1), a word at a time. They wait at the top of a 64-bit register.
 *
 * The byte after an FF has a stuffed 0 on top. Lblock's runs of ones make that common, so it must not cost a branch:
 * an FF counts as 7 bits, and its last bit lies over the stuffed one. Each step moves the bytes up to the first FF.
 */
#ifndef DWT_FORMAT_PACKETS_BITS_H
#define DWT_FORMAT_PACKETS_BITS_H

#include "lib/format/source.h"

/* 63 at most. */
DWT_INLINE unsigned dwt_leading_zeros(uint64_t word)
{
    return (unsigned)__builtin_clzll(word | 1);
}

/* 0 for 0. */
DWT_INLINE unsigned dwt_floor_log2(uint32_t value)
{
    return 31 ^ (unsigned)__builtin_clz(value | 1);
}

/* The bits from the word's top to the end of its first FF byte; 64 if there is none. */
DWT_INLINE unsigned dwt_bits_through_ff(uint64_t word)
{
    typedef uint8_t byte_vector __attribute__((vector_size(8)));
    const uint64_t matches = (uint64_t)((byte_vector)__builtin_bswap64(word) == 0xFF);
    return (unsigned)__builtin_ctzll(matches | (uint64_t)1 << 56) + 8;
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
    const unsigned room = ~reader->count & 56;
    const unsigned through_ff = dwt_bits_through_ff(word);
    const unsigned taken = DWT_MIN(room, through_ff);
    reader->bits |= (word & ~(UINT64_MAX >> taken)) >> reader->count;
    reader->count += taken - (through_ff <= room);
    reader->offset += taken / 8;
}

DWT_INLINE void dwt_bits_skip(dwt_bit_reader *reader, unsigned count)
{
    reader->bits <<= count;
    reader->count -= count;
}

/* 1 to 32 bits. */
DWT_INLINE uint32_t dwt_bits_get(dwt_bit_reader *reader, unsigned count)
{
    while (__builtin_expect(reader->count < count, 0))
        dwt_bits_top_up(reader);
    const uint32_t value = (uint32_t)(reader->bits >> (64 - count));
    dwt_bits_skip(reader, count);
    return value;
}

/* Counts bits that equal `bit`, and takes the other one that ends them. Stops short of that at `limit`. */
DWT_INLINE unsigned dwt_bits_get_run(dwt_bit_reader *reader, bool bit, unsigned limit)
{
    for (unsigned run = 0;; dwt_bits_top_up(reader)) {
        const unsigned equal = dwt_leading_zeros(bit ? ~reader->bits : reader->bits);
        if (equal < reader->count && equal < limit - run) {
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

/* The same for the fast path, which can give up: 64 or more if the run does not end within a few bytes. */
DWT_INLINE unsigned dwt_bits_get_short_run(dwt_bit_reader *reader, bool bit)
{
    const unsigned equal = dwt_leading_zeros(bit ? ~reader->bits : reader->bits);
    if (__builtin_expect(equal >= reader->count, 0))
        return dwt_bits_get_run(reader, bit, 64);
    dwt_bits_skip(reader, equal + 1);
    return equal;
}

/* Takes these bits if they come next, and are at hand. */
DWT_INLINE bool dwt_bits_accept(dwt_bit_reader *reader, uint32_t value, unsigned count)
{
    if (reader->bits >> (64 - count) != value || reader->count < count)
        return false;
    dwt_bits_skip(reader, count);
    return true;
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
    const unsigned whole = writer->count & 56;
    const unsigned through_ff = dwt_bits_through_ff(writer->bits);
    const unsigned sent = DWT_MIN(whole, through_ff);
    const unsigned stuffed = through_ff <= whole;
    writer->bits = writer->bits << sent >> stuffed;
    writer->count -= sent - stuffed;
    writer->next += sent / 8;
}

/* 0 to 56 bits, with none set above them. */
DWT_INLINE void dwt_bits_put(dwt_bit_writer *writer, uint64_t value, unsigned count)
{
    while (__builtin_expect(writer->count + count > 63, 0))
        dwt_bits_flush(writer);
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
