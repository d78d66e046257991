/* Copies MagSgn and VLC without their stuffed bits, eight bytes at a time. */
#include "kernels/cpu/ht/decode.h"

#define EACH_BYTE(value) (0x0101010101010101u * (uint64_t)(value))

typedef struct bit_copier {
    uint8_t *at;
    uint64_t bits; /* the low `used` of them have yet to fill a word */
    unsigned used;
    uint64_t previous; /* the last byte, as stored */
} bit_copier;

/* Bit 7 of each byte that holds only seven. */
DWT_INLINE uint64_t find_stuffing(uint64_t word, uint64_t previous, bool backward)
{
    const uint64_t before = word << 8 | previous;
    if (backward)
        return before & ((before & EACH_BYTE(0x7F)) + EACH_BYTE(0x70)) & ((word & EACH_BYTE(0x7F)) + EACH_BYTE(1)) &
               EACH_BYTE(0x80);
    return before & ((before & EACH_BYTE(0x7F)) + EACH_BYTE(1)) & EACH_BYTE(0x80);
}

DWT_INLINE void copy_word(bit_copier *copier, uint64_t word, bool backward)
{
    uint64_t stuffing = find_stuffing(word, copier->previous, backward);
    copier->previous = word >> 56;
    unsigned length = 64;
    for (; stuffing; length--) {
        const uint64_t below = (stuffing - 1) & ~stuffing;
        word = (word & below) | (word >> 1 & ~below);
        stuffing = (stuffing & (stuffing - 1)) >> 1;
    }
    copier->bits |= word << copier->used;
    STORE(uint64_t, copier->at, copier->bits);
    if (copier->used + length >= 64) {
        copier->at += 8;
        copier->bits = word >> 1 >> (63 - copier->used);
    }
    copier->used = (copier->used + length) % 64;
}

void DWT_ISA_NAME(dwt_ht_unstuff_vlc)(uint8_t *vlc, const uint8_t *bytes, const dwt_ht_layout *layout)
{
    bit_copier copier = {vlc, 0, 0, 0xFF};
    const uint8_t *start = bytes + layout->pcup;
    size_t left = layout->lcup - 1 - layout->pcup;
    uint64_t scup_bits = 15;
    for (; left >= 8 && copier.at < vlc + VLC_BYTES; left -= 8, scup_bits = 0)
        copy_word(&copier, __builtin_bswap64(LOAD(uint64_t, start + left - 8)) | scup_bits, true);
    uint64_t last = 0;
    for (size_t i = 0; i < left % 8; i++)
        last = last << 8 | start[i];
    copy_word(&copier, last | scup_bits, true);
    STORE(uint64_t, copier.at, copier.bits);
    if (copier.at < vlc + VLC_BYTES)
        memset(copier.at + 8, 0, (size_t)(vlc + VLC_BYTES - copier.at));
}

void DWT_ISA_NAME(dwt_ht_unstuff_magsgn)(magsgn_stream *magsgn, const uint8_t *bytes, const dwt_ht_layout *layout)
{
    bit_copier copier = {magsgn->bytes, 0, 0, 0};
    size_t left = layout->pcup;
    for (; left >= 8 && copier.at < magsgn->bytes + MAGSGN_BYTES; left -= 8, bytes += 8)
        copy_word(&copier, LOAD(uint64_t, bytes), false);
    uint64_t last = UINT64_MAX;
    for (size_t i = left % 8; i > 0; i--)
        last = last << 8 | bytes[i - 1];
    copy_word(&copier, last, false);
    STORE(uint64_t, copier.at, copier.bits | UINT64_MAX << copier.used);
    magsgn->length = (size_t)(copier.at + 8 - magsgn->bytes);
    memset(copier.at + 8, 0xFF, MAGSGN_FEED);
}
