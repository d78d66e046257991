/*
 * The vector HT decoder. It goes in two stages, each over the whole block:
 *
 * 1. MEL and VLC, to an entry and a u for each quad. Each look-up waits for the one before, so the steps are short and
 *    free of branches, and two blocks take turns when there are two.          decode_vlc.c
 * 2. MagSgn, a row of quads at a time, with a quad in each lane.              decode_template.h
 *
 * Each stream is first copied without its stuffing and with what it is fed at its end, so reading needs no checks.
 */
#ifndef DWT_KERNELS_CPU_HT_DECODE_H
#define DWT_KERNELS_CPU_HT_DECODE_H

#include "kernels/cpu/ht/plain.h"
#include "kernels/cpu/ht/tables.h"
#include "kernels/cpu/ht/vector.h"

enum {
    /* Rows of quads have one insignificant quad before and after them, which neighbouring rows share. */
    QUAD_ROOM = 1 + DWT_HT_MAX_QUADS + DWT_HT_MAX_SIDE / 2 + 2 * LANES_16,
    LONGEST_RUN = 32,
    EVENT_ROOM = DWT_HT_MAX_QUADS + DWT_HT_MAX_SIDE / 4 + 4 * LONGEST_RUN,
    VLC_BYTES = DWT_HT_MAX_QUADS * 15 / 8 + 16,
    MAGSGN_BYTES = DWT_HT_MAX_SAMPLES / 8 * 30,
    /* More than a vector of quads can take. */
    MAGSGN_FEED = 4 * DWT_VECTOR_BYTES + 16,
    UNSTUFFING_SLACK = 2 * DWT_VECTOR_BYTES,
};

typedef struct quad_reader {
    uint32_t across, down;
    uint16_t entries[QUAD_ROOM]; /* as in dwt_ht_tables; the first quad is at 1 */
    uint8_t u[QUAD_ROOM];

    dwt_ht_mel_reader mel;
    uint32_t events_read, events_used;
    uint16_t events[EVENT_ROOM]; /* 0 or DWT_HT_EVENT */
    uint32_t position;
    uint8_t vlc[VLC_BYTES + UNSTUFFING_SLACK];
} quad_reader;

typedef struct magsgn_stream {
    size_t length; /* in bytes; MAGSGN_FEED more follow */
    uint8_t bytes[MAGSGN_BYTES + UNSTUFFING_SLACK + MAGSGN_FEED];
} magsgn_stream;

DWT_INLINE size_t first_quad(const quad_reader *quads, size_t row)
{
    return 1 + row * (quads->across + 1);
}

void DWT_ISA_NAME(dwt_ht_unstuff_vlc)(uint8_t *vlc, const uint8_t *bytes, const dwt_ht_layout *layout);
void DWT_ISA_NAME(dwt_ht_unstuff_magsgn)(magsgn_stream *magsgn, const uint8_t *bytes, const dwt_ht_layout *layout);

void DWT_ISA_NAME(dwt_ht_open_quads)(quad_reader *quads, const uint8_t *bytes, const dwt_ht_layout *layout,
                                     const dwt_block_samples *samples);
/* Takes one reader, or two whose blocks have the same quads across and down. */
void DWT_ISA_NAME(dwt_ht_read_quads)(quad_reader *readers, int count);

/*
 * These store the block, given a cleanup pass that ends at `plane`, no ROI, and planes that its type holds with a bit
 * to spare. They return false at a U above `limit`, which may be 14 for 16-bit lanes and 30 for 32-bit ones.
 */
bool DWT_ISA_NAME(dwt_ht_read_magsgn_16)(const quad_reader *quads, const magsgn_stream *magsgn, unsigned limit,
                                         unsigned plane, const dwt_block_samples *samples);
bool DWT_ISA_NAME(dwt_ht_read_magsgn_32)(const quad_reader *quads, const magsgn_stream *magsgn, unsigned limit,
                                         unsigned plane, const dwt_block_samples *samples);

#endif
