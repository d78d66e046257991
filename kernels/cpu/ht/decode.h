/*
 * The vector HT decoder. It goes in two stages, each over the whole block:
 *
 * 1. MEL and VLC, to an entry for each quad. Each look-up waits for the one before, so the steps are short and free
 *    of branches, and two blocks take turns when there are two.               decode_vlc.c
 *    With AVX2 or AVX-512, many blocks go together, one in each lane.         decode_vlc_lanes.c
 * 2. MagSgn, a row of quads at a time, with a quad in each lane. Each row waits for the one above, so here too
 *    two blocks take turns.                                                   decode_template.h
 *
 * Each stream is first copied without its stuffing and with what it is fed at its end, so reading needs no checks.
 */
#ifndef DWT_KERNELS_CPU_HT_DECODE_H
#define DWT_KERNELS_CPU_HT_DECODE_H

#include "kernels/common/ht/refinement.h"
#include "kernels/common/quantiser.h"
#include "kernels/cpu/ht/packer.h"
#include "kernels/cpu/ht/tables.h"
#include "kernels/cpu/ht/vector.h"

enum {
    /* Rows of quads have one insignificant quad before and after them, which neighbouring rows share. */
    QUAD_ROOM = 1 + DWT_HT_MAX_QUADS + DWT_HT_MAX_SIDE / 2 + 2 * LANES_16,
    ROW_EVENTS = DWT_HT_MAX_SIDE / 2 + DWT_HT_MAX_SIDE / 4, /* the first row's pairs have them too */
    EVENT_BYTES = (DWT_HT_MAX_QUADS + ROW_EVENTS) / 8 + 32,
    VLC_BYTES = DWT_HT_MAX_QUADS * 15 / 8 + 16,
    MAGSGN_BYTES = DWT_HT_MAX_SAMPLES / 8 * DEEPEST_32,
    /* More than a vector of quads can take. */
    MAGSGN_FEED = 4 * DWT_VECTOR_BYTES + 16,
    UNSTUFFING_GAP = DWT_VECTOR_BYTES + 8,
};

/* The first stage in lanes needs gathers. It takes so many blocks, of at most so many quads across and down. */
#define HAS_BLOCK_LANES (DWT_VECTOR_BYTES >= 32)
enum {
    LANE_BLOCKS = 16,
    LANE_QUADS = 32,
};

/* The most bytes that it takes to fill `bytes`. */
#define STUFFED(bytes) ((bytes)*8 / 7 + 1)

typedef struct quad_reader {
    uint32_t across, down;
    size_t events_used, position; /* of MEL and VLC */
    dwt_ht_mel_reader mel;
    packer packed_events;
    uint16_t entries[QUAD_ROOM]; /* DWT_HT_PATTERN and u; the first quad is at 1 */
    uint8_t event_bits[EVENT_BYTES];
    uint8_t vlc[STUFFED(VLC_BYTES) + 2 * UNSTUFFING_GAP];
} quad_reader;

typedef struct magsgn_stream {
    size_t length; /* in bytes; MAGSGN_FEED more follow */
    uint8_t bytes[STUFFED(MAGSGN_BYTES) + UNSTUFFING_GAP + MAGSGN_FEED];
} magsgn_stream;

/* What turns a block's cleanup samples into coefficients. */
typedef struct block_store {
    dwt_block_samples samples;
    unsigned plane, passes;
    float half_step_at_plane;
    dwt_ht_refinement refinement; /* decoded already, if there are such passes */
} block_store;

/* A block in the second stage. */
typedef struct magsgn_block {
    const quad_reader *quads;
    unsigned limit;   /* of U */
    bool is_too_deep; /* the result: some U is above that limit, or above what the lanes hold */
    /* What is prefetched meanwhile, since bursts would stall: where a later block goes, and another's bytes. Or NULL.
     */
    const dwt_block_samples *later_samples;
    const dwt_block_code *later_code;
    block_store store;
    magsgn_stream magsgn;
} magsgn_block;

DWT_INLINE void prefetch(const void *start, size_t size)
{
    enum {
        CACHE_LINE = 64
    };
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)start + at), 0, 2);
}

DWT_INLINE size_t first_quad(const quad_reader *quads, size_t row)
{
    return 1 + row * (quads->across + 1);
}

DWT_INLINE size_t events_ahead(const quad_reader *quads, const packer *events)
{
    return 8 * (size_t)(events->at - quads->event_bits) + events->used - quads->events_used;
}

void DWT_ISA_NAME(dwt_ht_unstuff_vlc)(uint8_t *vlc, const uint8_t *bytes, const dwt_ht_layout *layout);
void DWT_ISA_NAME(dwt_ht_unstuff_magsgn)(magsgn_stream *magsgn, const uint8_t *bytes, const dwt_ht_layout *layout);
/* For the wide path: fills so many bytes of each. A buffer needs STUFFED() of that, and two gaps. */
void DWT_ISA_NAME(dwt_ht_unstuff_both)(uint8_t *vlc, size_t vlc_size, uint8_t *magsgn, size_t magsgn_size,
                                       const uint8_t *bytes, const dwt_ht_layout *layout);

void DWT_ISA_NAME(dwt_ht_open_quads)(quad_reader *quads, const uint8_t *bytes, const dwt_ht_layout *layout,
                                     const dwt_block_samples *samples);
/* Takes one reader, or two whose blocks have the same quads across and down. */
void DWT_ISA_NAME(dwt_ht_read_quads)(quad_reader *readers, int count);
/* Takes up to LANE_BLOCKS. Only with HAS_BLOCK_LANES. */
void DWT_ISA_NAME(dwt_ht_read_quads_in_lanes)(quad_reader *readers, size_t count);

/* What those two share. Nothing tells how many events a block has, so they are read as rows need them. */
void DWT_ISA_NAME(dwt_ht_read_mel)(const dwt_ht_tables *tables, quad_reader *quads, size_t wanted);
void DWT_ISA_NAME(dwt_ht_read_first_row)(const dwt_ht_tables *tables, quad_reader *quads);

/* These store one block, or two that are at most half of DWT_HT_MAX_SIDE wide. */
void DWT_ISA_NAME(dwt_ht_read_magsgn_16)(magsgn_block *blocks, size_t count, dwt_scratch scratch);
void DWT_ISA_NAME(dwt_ht_read_magsgn_32)(magsgn_block *blocks, size_t count, dwt_scratch scratch);

#endif
