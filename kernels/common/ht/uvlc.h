/*
 * U-VLC, which codes how far the exponent bounds of a pair of quads exceed their predictors (T.814 7.3.6). A quad
 * without u_off has u = 0 and sends nothing. Both prefixes come before both suffixes, and bit 0 is first.
 *
 *     u         1    2     3-4     5-32
 *     prefix    1    0 1   0 0 1   0 0 0
 *     suffix    -    -     1 bit   5 bits
 *
 * From 33 on, which only wide samples reach, the suffix has u's low two bits and an extension has the rest. A pair's
 * extensions follow its suffixes.
 */
#ifndef DWT_KERNELS_HT_UVLC_H
#define DWT_KERNELS_HT_UVLC_H

#include "kernels/common/portable.h"

typedef struct dwt_ht_bits {
    uint32_t bits;
    unsigned length;
} dwt_ht_bits;

enum {
    DWT_HT_LEAST_EXTENDED_U = 33, /* or 2 more in a large pair */
    DWT_HT_EXTENSION_BITS = 4,
    DWT_HT_EXTENSION_UNIT = 4,
};

/* How a pair is coded. A first-row pair with both u_off has a MEL event, which chooses between the last two. */
typedef enum dwt_ht_pair_mode {
    DWT_HT_PAIR_PLAIN,
    DWT_HT_PAIR_SMALL, /* event 0: one u at least is 1 or 2 */
    DWT_HT_PAIR_LARGE, /* event 1: both exceed 2 */
} dwt_ht_pair_mode;

DWT_INLINE dwt_ht_pair_mode dwt_ht_choose_pair_mode(bool first_row, unsigned u_a, unsigned u_b)
{
    if (!first_row || !u_a || !u_b)
        return DWT_HT_PAIR_PLAIN;
    return u_a > 2 && u_b > 2 ? DWT_HT_PAIR_LARGE : DWT_HT_PAIR_SMALL;
}

/* The least u that shares its prefix with `u`. */
DWT_INLINE unsigned dwt_ht_uvlc_base(unsigned u)
{
    return u >= 5 ? 5 : u == 4 ? 3 : u;
}

DWT_INLINE unsigned dwt_ht_prefix_length(unsigned base)
{
    return DWT_MIN(base, 3);
}

DWT_INLINE unsigned dwt_ht_suffix_length(unsigned base)
{
    return base == 5 ? 5 : base == 3;
}

DWT_INLINE void dwt_ht_append(dwt_ht_bits *code, uint32_t bits, unsigned length)
{
    code->bits |= bits << code->length;
    code->length += length;
}

DWT_INLINE void dwt_ht_append_prefix(dwt_ht_bits *code, unsigned base)
{
    dwt_ht_append(code, 1u << base >> 1 & 7, dwt_ht_prefix_length(base));
}

/* At most 16 bits, for u up to 32. */
DWT_INLINE dwt_ht_bits dwt_ht_encode_pair(dwt_ht_pair_mode mode, unsigned u_a, unsigned u_b)
{
    if (mode == DWT_HT_PAIR_LARGE) {
        u_a -= 2;
        u_b -= 2;
    }
    const unsigned base_a = dwt_ht_uvlc_base(u_a), base_b = dwt_ht_uvlc_base(u_b);
    dwt_ht_bits code = {0, 0};
    dwt_ht_append_prefix(&code, base_a);
    if (mode == DWT_HT_PAIR_SMALL && u_a > 2)
        dwt_ht_append(&code, u_b - 1, 1);
    else
        dwt_ht_append_prefix(&code, base_b);
    dwt_ht_append(&code, u_a - base_a, dwt_ht_suffix_length(base_a));
    dwt_ht_append(&code, u_b - base_b, dwt_ht_suffix_length(base_b));
    return code;
}

DWT_INLINE unsigned dwt_ht_least_extended(dwt_ht_pair_mode mode)
{
    return DWT_HT_LEAST_EXTENDED_U + (mode == DWT_HT_PAIR_LARGE ? 2 : 0);
}

/* At most 24 bits, for any u. */
DWT_INLINE dwt_ht_bits dwt_ht_encode_extended_pair(dwt_ht_pair_mode mode, unsigned u_a, unsigned u_b)
{
    const unsigned least = dwt_ht_least_extended(mode);
    const unsigned extension_a = u_a < least ? 0 : (u_a - least) / DWT_HT_EXTENSION_UNIT;
    const unsigned extension_b = u_b < least ? 0 : (u_b - least) / DWT_HT_EXTENSION_UNIT;
    dwt_ht_bits code =
        dwt_ht_encode_pair(mode, u_a - DWT_HT_EXTENSION_UNIT * extension_a, u_b - DWT_HT_EXTENSION_UNIT * extension_b);
    dwt_ht_append(&code, extension_a, u_a < least ? 0 : DWT_HT_EXTENSION_BITS);
    dwt_ht_append(&code, extension_b, u_b < least ? 0 : DWT_HT_EXTENSION_BITS);
    return code;
}

/* What a pair's prefixes say: each u is its base plus its suffix. */
typedef struct dwt_ht_prefixes {
    unsigned length; /* of the two together: at most 6 */
    unsigned base_a, base_b;
    unsigned suffix_length_a, suffix_length_b;
} dwt_ht_prefixes;

DWT_INLINE unsigned dwt_ht_decode_prefix(uint32_t bits)
{
    return bits & 1 ? 1 : bits & 2 ? 2 : bits & 4 ? 3 : 5;
}

DWT_INLINE dwt_ht_prefixes dwt_ht_decode_prefixes(dwt_ht_pair_mode mode, bool u_off_a, bool u_off_b, uint32_t bits)
{
    const unsigned base_a = u_off_a ? dwt_ht_decode_prefix(bits) : 0, length_a = dwt_ht_prefix_length(base_a);
    const bool one_bit = mode == DWT_HT_PAIR_SMALL && base_a > 2;
    const unsigned base_b = one_bit ? 1 + (bits >> length_a & 1) : u_off_b ? dwt_ht_decode_prefix(bits >> length_a) : 0;
    const unsigned bias = mode == DWT_HT_PAIR_LARGE ? 2 : 0;
    const dwt_ht_prefixes prefixes = {length_a + (one_bit ? 1 : dwt_ht_prefix_length(base_b)), base_a + bias,
                                      base_b + bias, dwt_ht_suffix_length(base_a), dwt_ht_suffix_length(base_b)};
    return prefixes;
}

/* Takes the stream's next 16 bits or more, and returns how many the pair used. */
DWT_INLINE unsigned dwt_ht_decode_pair(dwt_ht_pair_mode mode, bool u_off_a, bool u_off_b, uint32_t bits, unsigned u[2])
{
    const dwt_ht_prefixes prefixes = dwt_ht_decode_prefixes(mode, u_off_a, u_off_b, bits);
    const uint32_t suffixes = bits >> prefixes.length;
    u[0] = prefixes.base_a + (suffixes & ((1u << prefixes.suffix_length_a) - 1));
    u[1] = prefixes.base_b + (suffixes >> prefixes.suffix_length_a & ((1u << prefixes.suffix_length_b) - 1));
    return prefixes.length + prefixes.suffix_length_a + prefixes.suffix_length_b;
}

/* Adds any extensions to what dwt_ht_decode_pair() gave. Takes the next 8 bits or more, and returns how many it used.
 */
DWT_INLINE unsigned dwt_ht_decode_extensions(dwt_ht_pair_mode mode, uint32_t bits, unsigned u[2])
{
    unsigned length = 0;
    for (int i = 0; i < 2; i++)
        if (u[i] >= dwt_ht_least_extended(mode)) {
            u[i] += DWT_HT_EXTENSION_UNIT * (bits >> length & ((1u << DWT_HT_EXTENSION_BITS) - 1));
            length += DWT_HT_EXTENSION_BITS;
        }
    return length;
}

#endif
