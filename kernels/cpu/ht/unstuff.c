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

DWT_INLINE void unstuff_vlc(uint8_t *restrict vlc, size_t size, const uint8_t *restrict bytes,
                            const dwt_ht_layout *layout)
{
    const size_t length = DWT_MIN(layout->lcup - 1 - layout->pcup, STUFFED(size));
    const uint8_t *first = bytes + layout->lcup - 2;
    for (size_t i = 0; i < length; i++)
        vlc[UNSTUFFING_GAP + i] = *(first - i);
    vlc[UNSTUFFING_GAP] = (uint8_t)dwt_ht_suffix_byte(bytes, layout->lcup, layout->lcup - 2);
    const size_t made = unstuff(vlc, length, true, 0);
    if (made < size)
        memset(vlc + made, 0, size - made);
}

DWT_INLINE size_t unstuff_magsgn(uint8_t *magsgn, size_t size, const uint8_t *bytes, const dwt_ht_layout *layout)
{
    const size_t length = DWT_MIN(layout->pcup, STUFFED(size));
    memcpy(magsgn + UNSTUFFING_GAP, bytes, length);
    return unstuff(magsgn, length, false, 0xFF);
}

void DWT_ISA_NAME(dwt_ht_unstuff_vlc)(uint8_t *restrict vlc, const uint8_t *restrict bytes, const dwt_ht_layout *layout)
{
    unstuff_vlc(vlc, VLC_BYTES, bytes, layout);
}

void DWT_ISA_NAME(dwt_ht_unstuff_both)(uint8_t *vlc, size_t vlc_size, uint8_t *magsgn, size_t magsgn_size,
                                       const uint8_t *bytes, const dwt_ht_layout *layout)
{
    unstuff_vlc(vlc, vlc_size, bytes, layout);
    const size_t made = unstuff_magsgn(magsgn, magsgn_size, bytes, layout);
    if (made < magsgn_size)
        memset(magsgn + made, 0xFF, magsgn_size - made);
}

void DWT_ISA_NAME(dwt_ht_unstuff_magsgn)(magsgn_stream *magsgn, const uint8_t *bytes, const dwt_ht_layout *layout)
{
    magsgn->length = unstuff_magsgn(magsgn->bytes, MAGSGN_BYTES, bytes, layout);
    memset(magsgn->bytes + magsgn->length, 0xFF, MAGSGN_FEED);
}
