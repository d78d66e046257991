/* Writes a stream in two steps: its bits are packed without regard to stuffing, and then stuffed a vector at a time. */
#ifndef DWT_KERNELS_CPU_HT_PACKER_H
#define DWT_KERNELS_CPU_HT_PACKER_H

#include <assert.h>

#include "kernels/cpu/ht/reference.h"
#include "kernels/cpu/ht/vector.h"

enum {
    LONGEST_PIECE = 56,
    PACKER_SLACK = 2 * DWT_VECTOR_BYTES, /* bytes that may be touched after the last bit */
};

typedef struct packer {
    uint8_t *at;
    uint64_t bits; /* those of the byte at `at` */
    uint64_t used;
} packer;

DWT_INLINE void pack(packer *stream, uint64_t bits, uint64_t length)
{
    stream->bits |= bits << stream->used;
    stream->used += length;
    STORE(uint64_t, stream->at, stream->bits);
    stream->at += stream->used / 8;
    stream->bits >>= stream->used & 56;
    stream->used %= 8;
}

/* Packs `count` pieces for each lane in turn. Short ones, as most are, are first joined in their lanes. */
DWT_INLINE void pack_lanes(packer *stream, const u64v *pieces, const u64v *lengths, int count)
{
    u64v joined = pieces[0], length = lengths[0];
#pragma GCC unroll 8
    for (int i = 1; i < count; i++) {
        joined |= pieces[i] << (length & 63);
        length += lengths[i];
    }
    if (!ANY((i16v)length > LONGEST_PIECE)) {
#pragma GCC unroll 8
        for (int group = 0; group < LANES_64; group++)
            pack(stream, joined[group], length[group]);
        return;
    }
    for (int group = 0; group < LANES_64; group++)
#pragma GCC unroll 8
        for (int i = 0; i < count; i++)
            pack(stream, pieces[i][group], lengths[i][group]);
}

DWT_INLINE u8v bytes_at(const uint8_t *packed, size_t position)
{
    const uint8_t *at = packed + position / 8;
    return (u8v)(LOAD(u64v, at) >> position % 8 | LOAD(u64v, at + 1) << (8 - position % 8));
}

/* Marks the bytes that hold only seven bits, as dwt_ht_forward_width() and dwt_ht_backward_width() do. */
DWT_INLINE u8v find_stuffing(u8v before, u8v bytes, bool backward)
{
    return (u8v)(backward ? (before > 0x8F) & ((bytes | 0x80) == 0xFF) : before == 0xFF);
}

/* Copies whole bytes, up to `most`, until one makes the next byte short. Returns how many. */
DWT_INLINE size_t copy_until_stuffing(uint8_t *to, const uint8_t *packed, size_t position, size_t most, bool backward)
{
    for (size_t copied = 0; copied < most; copied += DWT_VECTOR_BYTES, packed += DWT_VECTOR_BYTES) {
        const u8v bytes = bytes_at(packed, position);
        STORE(u8v, to + copied, bytes);
        const uint64_t stops = mask_8(find_stuffing(bytes, bytes_at(packed + 1, position), backward));
        if (stops)
            return DWT_MIN(copied + (size_t)__builtin_ctzll(stops) + 1, most);
    }
    return most;
}

/* Returns a plain writer that has been given all that `stream` packed at `packed`. `bytes` needs a vector's slack. */
DWT_INLINE dwt_ht_writer stuff(uint8_t *bytes, uint8_t *packed, const packer *stream, bool backward)
{
    dwt_ht_writer writer = dwt_ht_start_writing(bytes, backward);
    const size_t end = 8 * (size_t)(stream->at - packed) + stream->used;
    memset(stream->at + 1, 0, PACKER_SLACK - 1);
    size_t position = 0;
    while (end - position >= 8) {
        writer.bits = bits_at(packed, position);
        if (dwt_ht_next_width(&writer) == 7) {
            bytes[writer.length++] = writer.bits & 0x7F;
            position += 7;
        }
        const size_t copied =
            copy_until_stuffing(bytes + writer.length, packed, position, (end - position) / 8, backward);
        writer.length += (uint32_t)copied;
        assert(writer.length > 0);
        writer.previous = bytes[writer.length - 1];
        position += 8 * copied;
    }
    writer.bits = 0;
    dwt_ht_put_bits(&writer, bits_at(packed, position) & ((1u << (end - position)) - 1), (unsigned)(end - position));
    return writer;
}

#endif
