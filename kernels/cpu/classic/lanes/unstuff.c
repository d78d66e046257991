#include "kernels/cpu/classic/lanes/unstuff.h"

#include <endian.h>
#include <string.h>

#include "kernels/common/classic/decoding.h"

typedef struct bit_writer {
    uint8_t *start, *next;
    uint64_t bits; /* the low `count` are not yet a whole byte */
    unsigned count;
} bit_writer;

/* Takes 1 to 56 bits. */
DWT_INLINE void put_bits(bit_writer *writer, uint64_t bits, unsigned count)
{
    writer->bits = writer->bits << count | bits;
    writer->count += count;
    const uint64_t word = htobe64(writer->bits << (64 - writer->count));
    memcpy(writer->next, &word, sizeof word);
    writer->next += writer->count / 8;
    writer->count %= 8;
}

/* A byte that a carry passes through is 0 afterwards, so all carries together take linear time. */
DWT_INLINE void add_carry(bit_writer *writer)
{
    writer->bits++;
    bool goes_on = !(writer->bits & ((1u << writer->count) - 1));
    for (uint8_t *at = writer->next; goes_on && at > writer->start; at--) {
        at[-1]++;
        goes_on = at[-1] == 0;
    }
}

uint32_t dwt_unstuff_segment(const uint8_t *bytes, uint32_t length, uint8_t *stream)
{
    bit_writer writer = {stream, stream, 0, 0};
    const uint64_t low_bits = 0x01010101010101;
    for (uint32_t at = 0; at < length;) {
        uint64_t ahead;
        if (length - at >= sizeof ahead) {
            /* Up to seven bytes at once, as far as the first FF. */
            memcpy(&ahead, bytes + at, sizeof ahead);
            const uint64_t ffs = (~le64toh(ahead) - low_bits) & le64toh(ahead) & low_bits << 7;
            if (!ffs) {
                put_bits(&writer, be64toh(ahead) >> 8, 56);
                at += 7;
                continue;
            }
            const unsigned plain = (unsigned)__builtin_ctzll(ffs) / 8;
            if (plain)
                put_bits(&writer, be64toh(ahead) >> (64 - 8 * plain), 8 * plain);
            at += plain;
        }
        if (bytes[at] != 0xFF) {
            put_bits(&writer, bytes[at++], 8);
            continue;
        }
        if (length - at < 2 || bytes[at + 1] >= DWT_LEAST_MARKER)
            break;
        if (bytes[at + 1] >= DWT_LEAST_CARRY)
            add_carry(&writer);
        put_bits(&writer, ((0xFFu << 7) + bytes[at + 1]) & 0x7FFF, 15);
        at += 2;
    }
    put_bits(&writer, 0xFF, 8);
    memset(writer.next, 0xFF, DWT_STREAM_PADDING + 1);
    return (uint32_t)(writer.next - stream + 1) / 2 * 2;
}
