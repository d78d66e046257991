/*
 * The vector HT encoder. Nothing in the cleanup pass depends on what has been written, so it goes in stages, each over
 * the whole block:
 *
 * 1. Quantise into four planes, one for each sample of a quad.      encode_template.h
 * 2. Find every quad's context, exponent bound and pattern.         encode_template.h
 * 3. Look up the codewords, and write VLC and MEL.                  encode_vlc.c
 * 4. Write MagSgn.                                                  encode_template.h
 *
 * Quads are numbered straight through the block, and vectors run on from one row into the next, so narrow blocks waste
 * no lanes. An odd row of quads is padded with an absent one, which writes nothing, to keep pairs aligned.
 */
#ifndef DWT_KERNELS_CPU_HT_ENCODE_H
#define DWT_KERNELS_CPU_HT_ENCODE_H

#include "kernels/cpu/ht/packer.h"
#include "kernels/cpu/ht/tables.h"

enum {
    QUAD_SET_WORDS = DWT_HT_MAX_QUADS / 64
};

/* What stage 2 tells stage 3. */
typedef struct quad_codes {
    uint32_t across, count; /* with the absent quads */
    /* Indices into the table of codewords, which stage 3 replaces with what they find. */
    VECTOR_ALIGNED uint16_t codewords[DWT_HT_MAX_QUADS];
    /* A pair's two add up to its index in pair_codes. */
    VECTOR_ALIGNED uint16_t pair_parts[DWT_HT_MAX_QUADS];
    /* A bit for each quad. */
    uint64_t significant[QUAD_SET_WORDS], has_event[QUAD_SET_WORDS];
} quad_codes;

/* The streams after MagSgn, not yet terminated. */
typedef struct suffix_streams {
    dwt_ht_mel_writer mel;
    dwt_ht_writer vlc;
    uint8_t mel_bytes[DWT_HT_MEL_ROOM(DWT_HT_MAX_QUADS)];
    uint8_t vlc_bytes[DWT_HT_VLC_ROOM(DWT_HT_MAX_QUADS) + DWT_VECTOR_BYTES];
} suffix_streams;

/* Lists the first quad of each vector that holds one of a set, so that sparse blocks skip the rest without branches. */
DWT_INLINE uint32_t list_vectors(uint16_t *list, const uint64_t *set, uint32_t count, unsigned lanes_in_one)
{
    uint32_t listed = 0;
    for (uint32_t quad = 0; quad < count; quad += lanes_in_one) {
        list[listed] = (uint16_t)quad;
        listed += (set[quad / 64] >> quad % 64 & (((uint64_t)1 << lanes_in_one) - 1)) != 0;
    }
    return listed;
}

void DWT_ISA_NAME(dwt_ht_write_suffix)(quad_codes *quads, suffix_streams *suffix);

/* These return false if the block's magnitudes are too great for their lanes. */
bool DWT_ISA_NAME(dwt_ht_encode_16)(const dwt_block_samples *samples, uint8_t *bytes, uint32_t *length,
                                    dwt_scratch scratch);
bool DWT_ISA_NAME(dwt_ht_encode_32)(const dwt_block_samples *samples, uint8_t *bytes, uint32_t *length,
                                    dwt_scratch scratch);

#endif
