/*
 * The vector decoder's first stage for many blocks at once, with a block in each 32-bit lane. All go through the same
 * pair of quads together, so nothing waits for one block's chain of look-ups. Each lane does what decode_vlc.c does,
 * which also reads the first row and MEL for it.
 *
 * Blocks may differ in size. A quad right of its block is absent: it reads no bits and no event. Rows below a block are
 * read like any others, from whatever its streams are fed, and never used.
 */
#include "kernels/cpu/ht/decode.h"

#include <assert.h>

#if HAS_BLOCK_LANES

enum {
    VECTORS = LANE_BLOCKS / LANES_32,
    ROW_PAIRS = LANE_QUADS / 2,
};

_Static_assert(ROW_PAIRS % LANES_32 == 0, "a row is transposed in whole squares");
_Static_assert(LANE_QUADS <= 32, "a lane holds a row's events");
_Static_assert(LANE_QUADS *LANE_QUADS <= DWT_HT_MAX_QUADS, "the rows below a block must fit its reader");

/* As many blocks as a vector has lanes. */
typedef struct block_vector {
    u32v pairs[ROW_PAIRS + 1]; /* the last row's entries, two to a lane, and then zeros */
    u32v absent[LANE_QUADS];   /* DWT_HT_ABSENT or 0 */
    u32v position;             /* in bits, from the first reader's start */
    u32v words[2];             /* the aligned words of VLC at that position */
    u32v events, events_used;  /* of this row; the first is lowest */
    u32v entry;                /* the last quad's */
    u32v edge;                 /* DWT_HT_ABOVE_LEFT of the next quad */
} block_vector;

/* The 32 bits at each of these offsets, which count 16-bit units. */
DWT_INLINE u32v gather(const void *base, u32v offsets)
{
#if DWT_VECTOR_BYTES == 64
    return (u32v)_mm512_i32gather_epi32((native)offsets, base, 2);
#else
    /* AVX2's own gather is no quicker than this on AMD, and Intel's microcode against Downfall slows it. */
    return (u32v)_mm256_i32gather_epi32(base, (native)offsets, 2);
#endif
}

/* Shifts that give 0 from a count of 32 on, where C's are undefined. */
DWT_INLINE u32v shift_left(u32v value, u32v count)
{
    return (u32v)X86(sllv_epi32)((native)value, (native)count);
}

DWT_INLINE u32v load_word(const quad_reader *readers, u32v position, unsigned ahead)
{
    return gather((const uint32_t *)readers + ahead, position >> 5 << 1);
}

#define KEEP_FIRST(i) ((i)&STEP ? LANES_32 + (i)-STEP : (i))
#define KEEP_SECOND(i) ((i)&STEP ? LANES_32 + (i) : (i) + STEP)
#define SWAP_SQUARES(rows, step)                                                                                       \
    _Pragma("GCC unroll 16") for (int row = 0; row < LANES_32; row++)                                                  \
    {                                                                                                                  \
        enum {                                                                                                         \
            STEP = (step) % LANES_32                                                                                   \
        };                                                                                                             \
        if (!STEP || row & STEP)                                                                                       \
            continue;                                                                                                  \
        const u32v first = (rows)[row], second = (rows)[row + STEP];                                                   \
        (rows)[row] = __builtin_shufflevector(first, second, COUNT_32(KEEP_FIRST, 0));                                 \
        (rows)[row + STEP] = __builtin_shufflevector(first, second, COUNT_32(KEEP_SECOND, 0));                         \
    }

/* Swaps the two squares off the diagonal, then does so within each square, and so on. */
DWT_INLINE void transpose(u32v rows[LANES_32])
{
    SWAP_SQUARES(rows, 8)
    SWAP_SQUARES(rows, 4)
    SWAP_SQUARES(rows, 2)
    SWAP_SQUARES(rows, 1)
}

/* Takes over from readers that have read their first row. Lanes past `count` have only absent quads. */
static void enter_lanes(block_vector *blocks, const quad_reader *readers, size_t first, size_t count)
{
    u32v across = {0};
    for (size_t lane = 0; lane < LANES_32; lane++) {
        const quad_reader *quads = &readers[first + (lane < count ? lane : 0)];
        across[lane] = lane < count ? quads->across : 0;
        blocks->position[lane] = (uint32_t)(8 * (size_t)(quads->vlc - (const uint8_t *)readers) + quads->position);
        for (size_t pair = 0; pair < ROW_PAIRS; pair += LANES_32)
            blocks->pairs[pair + lane] = LOAD(u32v, quads->entries + first_quad(quads, 0) + 2 * pair);
    }
    for (size_t pair = 0; pair < ROW_PAIRS; pair += LANES_32)
        transpose(blocks->pairs + pair);
    for (uint32_t x = 0; x < LANE_QUADS; x++)
        blocks->absent[x] = (u32v)(across <= x) & DWT_HT_ABSENT;
    for (uint32_t pair = 0; pair < ROW_PAIRS; pair++)
        blocks->pairs[pair] &= (u32v)(across > 2 * pair);
    blocks->pairs[ROW_PAIRS] = blocks->events = blocks->events_used = (u32v){0};
    for (unsigned i = 0; i < 2; i++)
        blocks->words[i] = load_word(readers, blocks->position, i);
}

/* With rho in the top four bits of each entry. */
DWT_INLINE u32v find_rho(u32v pair)
{
    return pair | pair << (DWT_HT_MARKS_SHIFT - DWT_HT_E_K_SHIFT);
}

/* Whether the bottom right sample of one quad or the bottom left of the next is significant. */
DWT_INLINE u32v find_edge(u32v left_rho, u32v right_rho)
{
    return (left_rho >> 7 | right_rho >> 5) & DWT_HT_ABOVE_LEFT;
}

DWT_INLINE void start_row(const dwt_ht_tables *tables, block_vector *blocks, quad_reader *readers, size_t count)
{
    for (size_t lane = 0; lane < count; lane++) {
        quad_reader *quads = &readers[lane];
        quads->events_used += blocks->events_used[lane];
        if (events_ahead(quads, &quads->packed_events) < quads->across)
            DWT_ISA_NAME(dwt_ht_read_mel)(tables, quads, 2 * (size_t)quads->across);
        blocks->events[lane] = (uint32_t)bits_at(quads->event_bits, quads->events_used);
    }
    blocks->events_used = blocks->entry = (u32v){0};
    blocks->edge = find_edge((u32v){0}, find_rho(blocks->pairs[0]));
}

/* The entry's high half is spoilt. */
DWT_INLINE u32v read_codeword(const dwt_ht_tables *tables, block_vector *blocks, size_t x, u32v edge, u32v bits)
{
    const u32v above = blocks->edge | (edge + edge) | blocks->absent[x], left = blocks->entry & DWT_HT_LEFT;
    const u32v event = (blocks->events >> blocks->events_used) * DWT_HT_EVENT & DWT_HT_EVENT;
    blocks->entry = gather(tables->entries, (above | event | left) + (bits & 0x7F));
    blocks->events_used -= (u32v)((above | left) == 0);
    blocks->edge = edge;
    return blocks->entry;
}

/* What a U-VLC prefix says. All are 0 without u_off. */
typedef struct prefix {
    u32v length, base, suffix_length, suffix_mask;
} prefix;

DWT_INLINE u32v look_up(const uint8_t table[16], u32v index)
{
#if DWT_VECTOR_BYTES == 64
    return (u32v)_mm512_shuffle_epi8(_mm512_broadcast_i32x4(LOAD(__m128i, table)), (native)index);
#else
    return (u32v)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(LOAD(__m128i, table)), (native)index);
#endif
}

/* A lane's other bytes look up index 0, which gives 0. */
DWT_INLINE prefix read_prefix(const dwt_ht_tables *tables, u32v entry, u32v bits)
{
    const u32v index = (entry & DWT_HT_U_OFF) / (DWT_HT_U_OFF / 8) | (bits & 7);
    return (prefix){look_up(tables->prefix_lengths, index), look_up(tables->prefix_bases, index),
                    look_up(tables->suffix_lengths, index), look_up(tables->suffix_masks, index)};
}

/* Reads the U-VLC after a pair's codewords, and moves on by all of the pair's bits, which are at most 30. */
DWT_INLINE void read_offsets(const dwt_ht_tables *tables, const quad_reader *readers, block_vector *blocks, size_t pair,
                             u32v first, u32v second, u32v bits)
{
    const prefix a = read_prefix(tables, first, bits), b = read_prefix(tables, second, bits >> a.length);
    const u32v suffixes = bits >> (a.length + b.length);
    const u32v u_a = a.base + (suffixes & a.suffix_mask), u_b = b.base + (suffixes >> a.suffix_length & b.suffix_mask);
    blocks->pairs[pair] = (first & DWT_HT_PATTERN) | u_a | ((second & DWT_HT_PATTERN) | u_b) << 16;

    const u32v before = blocks->position, following = load_word(readers, before, 2);
    blocks->position += ((first + second) & DWT_HT_LENGTH) + a.length + a.suffix_length + (b.length + b.suffix_length);
    const u32v moved_on = (u32v)((i32v)((blocks->position ^ before) << 26) < 0);
    blocks->words[0] = SELECT(moved_on, blocks->words[1], blocks->words[0]);
    blocks->words[1] = SELECT(moved_on, following, blocks->words[1]);
}

#define EACH_VECTOR(v) _Pragma("GCC unroll 2") for (size_t(v) = 0; (v) < vectors; (v)++)

/* The vectors take turns at each step, so that one's look-up is under way while the other's is awaited. */
DWT_INLINE void read_pairs(const dwt_ht_tables *tables, const quad_reader *readers, block_vector *restrict blocks,
                           size_t vectors, size_t pairs)
{
    for (size_t pair = 0; pair < pairs; pair++) {
        u32v bits[VECTORS], above[VECTORS], first[VECTORS], second[VECTORS];
        EACH_VECTOR(v)
        {
            const u32v phase = blocks[v].position & 31;
            bits[v] = blocks[v].words[0] >> phase | shift_left(blocks[v].words[1], 32 - phase);
            above[v] = find_rho(blocks[v].pairs[pair]);
            first[v] = read_codeword(tables, &blocks[v], 2 * pair, find_edge(above[v], above[v] >> 16), bits[v]);
        }
        EACH_VECTOR(v)
        {
            bits[v] >>= first[v] & DWT_HT_LENGTH;
            const u32v edge = find_edge(above[v] >> 16, find_rho(blocks[v].pairs[pair + 1]));
            second[v] = read_codeword(tables, &blocks[v], 2 * pair + 1, edge, bits[v]);
        }
        EACH_VECTOR(v)
        {
            read_offsets(tables, readers, &blocks[v], pair, first[v], second[v],
                         bits[v] >> (second[v] & DWT_HT_LENGTH));
        }
    }
}

/* What overhangs a block's row lands on the next, which is stored later. */
DWT_INLINE void store_row(const block_vector *blocks, quad_reader *readers, size_t count, size_t row, size_t pairs)
{
    for (size_t pair = 0; pair < pairs; pair += LANES_32) {
        u32v square[LANES_32];
#pragma GCC unroll 16
        for (size_t i = 0; i < LANES_32; i++)
            square[i] = blocks->pairs[pair + i];
        transpose(square);
#pragma GCC unroll 16
        for (size_t lane = 0; lane < LANES_32; lane++)
            if (lane < count)
                STORE(u32v, readers[lane].entries + first_quad(&readers[lane], row) + 2 * pair, square[lane]);
    }
}

void DWT_ISA_NAME(dwt_ht_read_quads_in_lanes)(quad_reader *readers, size_t count)
{
    assert(count >= 1 && count <= LANE_BLOCKS);
    const dwt_ht_tables *tables = dwt_ht_get_tables();
    size_t pairs = 0, rows = 0;
    for (size_t i = 0; i < count; i++) {
        assert(readers[i].across <= LANE_QUADS && readers[i].down <= LANE_QUADS);
        pairs = DWT_MAX(pairs, DIVANDRND(readers[i].across, 2));
        rows = DWT_MAX(rows, readers[i].down);
        DWT_ISA_NAME(dwt_ht_read_first_row)(tables, &readers[i]);
    }
    const size_t vectors = DIVANDRND(count, LANES_32);
    block_vector blocks[VECTORS];
    size_t counts[VECTORS] = {0};
    for (size_t v = 0; v < vectors; v++) {
        counts[v] = DWT_MIN(count - v * LANES_32, (size_t)LANES_32);
        enter_lanes(&blocks[v], readers, v * LANES_32, counts[v]);
    }
    for (size_t row = 1; row < rows; row++) {
        for (size_t v = 0; v < vectors; v++)
            start_row(tables, &blocks[v], readers + v * LANES_32, counts[v]);
        if (vectors == VECTORS)
            read_pairs(tables, readers, blocks, VECTORS, pairs);
        else
            read_pairs(tables, readers, blocks, 1, pairs);
        for (size_t v = 0; v < vectors; v++)
            store_row(&blocks[v], readers + v * LANES_32, counts[v], row, pairs);
    }
}

#endif
