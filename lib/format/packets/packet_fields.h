/* The codes for a code-block's passes and lengths in a packet header (T.800 B.10.6 and B.10.7). */
#ifndef DWT_FORMAT_PACKETS_PACKET_FIELDS_H
#define DWT_FORMAT_PACKETS_PACKET_FIELDS_H

#include "lib/format/packets/bits.h"
#include "lib/plan/job.h"

enum {
    DWT_FIRST_LBLOCK = 3,
    /* These keep the sums in a block's record from overflowing. No valid block comes near them. */
    DWT_MOST_MISSING_PLANES = 128,
    DWT_MOST_LENGTH_BITS = 24,
};

DWT_INLINE unsigned dwt_get_pass_count(dwt_bit_reader *bits)
{
    if (!dwt_bits_get(bits, 1))
        return 1;
    if (!dwt_bits_get(bits, 1))
        return 2;
    unsigned more = dwt_bits_get(bits, 2);
    if (more < 3)
        return 3 + more;
    more = dwt_bits_get(bits, 5);
    return more < 31 ? 6 + more : 37 + dwt_bits_get(bits, 7);
}

DWT_INLINE void dwt_put_pass_count(dwt_bit_writer *bits, unsigned count)
{
    if (count <= 2)
        dwt_bits_put(bits, 2 * (count - 1), count);
    else if (count <= 5)
        dwt_bits_put(bits, 0xC | (count - 3), 4);
    else if (count <= 36)
        dwt_bits_put(bits, 0x1E0 | (count - 6), 9);
    else
        dwt_bits_put(bits, 0xFF80 | (count - 37), 16);
}

/* The size of the length field for so many passes. */
DWT_INLINE unsigned dwt_length_bits(unsigned lblock, unsigned passes)
{
    return lblock + dwt_floor_log2(passes);
}

/* How far Lblock must rise for this length to fit. */
DWT_INLINE unsigned dwt_lblock_rise(unsigned lblock, unsigned passes, uint32_t length)
{
    const unsigned needed = dwt_floor_log2(length) + 1;
    const unsigned size = dwt_length_bits(lblock, passes);
    return needed - DWT_MIN(needed, size);
}

/* The code for that: so many ones, and a zero. */
DWT_INLINE uint64_t dwt_rise_code(unsigned rise)
{
    return ((uint64_t)2 << rise) - 2;
}

/* The bytes that an encoded block's first `passes` take. */
DWT_INLINE uint32_t dwt_bytes_through(const dwt_job *job, const dwt_block *block, unsigned passes)
{
    if (passes == 0)
        return 0;
    if (block->is_ht)
        return passes == 1 ? block->length - block->refinement_length : block->length;
    return job->passes ? job->passes[block->first_detail + passes - 1].length : block->length;
}

#endif
