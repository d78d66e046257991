/*
 * Copies MagSgn and VLC without their stuffed bits. A stream is first laid out in the order of reading, with the byte
 * that it starts as if after and some that it is fed. Then it is moved down within the same buffer, a vector at a time.
 */
#include "kernels/cpu/ht/decode.h"

/* Moves all but the last byte of a vector to bit `position`, and leaves what lies below that. */
DWT_INLINE void move_bytes(uint8_t *to, size_t position, const uint8_t *from)
{
    const unsigned phase = position % 8;
    uint8_t *at = to + position / 8;
    const unsigned first = (*at & ((1u << phase) - 1)) | (unsigned)*from << phase;
    STORE(u64v, at, LOAD(u64v, from) << phase | LOAD(u64v, from - 1) >> (8 - phase));
    *at = (uint8_t)first;
}

/* Takes `length` bytes that start at UNSTUFFING_GAP. Returns how many whole bytes it made of them and their feed. */
DWT_INLINE size_t unstuff(uint8_t *buffer, size_t length, bool backward, uint8_t feed)
{
    enum {
        STEP = DWT_VECTOR_BYTES - 1
    };
    uint8_t *from = buffer + UNSTUFFING_GAP;
    from[-1] = backward ? 0xFF : 0;
    memset(from + length, feed, UNSTUFFING_GAP);
    buffer[0] = 0;
    size_t position = 0;
    for (const uint8_t *end = from + length + 2; from < end;) {
        const u8v bytes = LOAD(u8v, from), before = LOAD(u8v, from - 1);
        const uint64_t stuffed = mask_8(find_stuffing(before, bytes, backward)) & (((uint64_t)1 << STEP) - 1);
        move_bytes(buffer, position, from);
        if (__builtin_expect(!stuffed, true)) {
            from += STEP;
            position += 8 * STEP;
        } else {
            const size_t count = (size_t)__builtin_ctzll(stuffed) + 1;
            from += count;
            position += 8 * count - 1;
        }
    }
    return position / 8;
}

void DWT_ISA_NAME(dwt_ht_unstuff_vlc)(uint8_t *restrict vlc, const uint8_t *restrict bytes, const dwt_ht_layout *layout)
{
    const size_t length = DWT_MIN(layout->lcup - 1 - layout->pcup, STUFFED(VLC_BYTES));
    const uint8_t *first = bytes + layout->lcup - 2;
    for (size_t i = 0; i < length; i++)
        vlc[UNSTUFFING_GAP + i] = *(first - i);
    vlc[UNSTUFFING_GAP] = (uint8_t)dwt_ht_suffix_byte(bytes, layout->lcup, layout->lcup - 2);
    const size_t made = unstuff(vlc, length, true, 0);
    if (made < VLC_BYTES)
        memset(vlc + made, 0, VLC_BYTES - made);
}

void DWT_ISA_NAME(dwt_ht_unstuff_magsgn)(magsgn_stream *magsgn, const uint8_t *bytes, const dwt_ht_layout *layout)
{
    const size_t length = DWT_MIN(layout->pcup, STUFFED(MAGSGN_BYTES));
    memcpy(magsgn->bytes + UNSTUFFING_GAP, bytes, length);
    magsgn->length = unstuff(magsgn->bytes, length, false, 0xFF);
    memset(magsgn->bytes + magsgn->length, 0xFF, MAGSGN_FEED);
}
