#include "kernels/cpu/classic/decode_reader.h"

#include <endian.h>
#include <string.h>

#include "kernels/common/classic/decoding.h"

/* Puts the low `count` bits of `bits` in the place of C's end mark, and a new mark after them. */
static uint64_t append(uint64_t c, uint64_t bits, unsigned count)
{
    const uint64_t marked = (2 * bits + 1) & (((uint64_t)2 << count) - 1);
    return (c & (c - 1)) | marked << ((unsigned)__builtin_ctzll(c) - count);
}

/* Whether a carry comes out of the bytes from `at` on. It passes through pairs FF 7F, which are all ones. */
static bool carry_from(dwt_segment_bytes *bytes, const uint8_t *at)
{
    at = DWT_MAX(at, bytes->ones_end);
    while (bytes->end - at >= 2 && at[0] == 0xFF && at[1] == 0x7F)
        at += 2;
    bytes->ones_end = at;
    return bytes->end - at >= 2 && at[0] == 0xFF && at[1] >= DWT_LEAST_CARRY && at[1] < DWT_LEAST_MARKER;
}

/* One byte, or an FF with the byte that it shortens. */
static uint64_t append_carefully(dwt_segment_bytes *bytes, uint64_t c)
{
    const uint8_t *at = bytes->next;
    if (at == bytes->end) {
        bytes->fill_bits += 32;
        return append(c, UINT32_MAX, 32);
    }
    if (at[0] != 0xFF) {
        bytes->next += 1;
        return append(c, at[0] + carry_from(bytes, bytes->next), 8);
    }
    if (bytes->end - at < 2 || at[1] >= DWT_LEAST_MARKER) {
        bytes->next = bytes->end;
        return append(c, 0xFF, 8);
    }
    bytes->next += 2;
    return append(c, (0xFFu << 7) + at[1] + carry_from(bytes, bytes->next), 15);
}

uint64_t dwt_refill_segment(dwt_segment_bytes *bytes, uint64_t c)
{
    uint64_t ahead;
    if (bytes->end - bytes->next >= (ptrdiff_t)sizeof ahead) {
        memcpy(&ahead, bytes->next, sizeof ahead);
        ahead = be64toh(ahead) >> 8;
        /* Six bytes are plain if no FF is among them, or right after them. */
        const uint64_t low_bits = 0x01010101010101;
        if (!((~ahead - low_bits) & ahead & low_bits << 7)) {
            bytes->next += DWT_MQ_SPARE_BITS / 8;
            return append(c, ahead >> 8, DWT_MQ_SPARE_BITS);
        }
    }
    do
        c = append_carefully(bytes, c);
    while ((uint32_t)c == 0);
    return c;
}
