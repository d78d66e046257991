/* The vector decoder's first stage: MEL and VLC. */
#include "kernels/cpu/ht/decode.h"

#define LANE_BITS 16
#include "kernels/cpu/ht/lanes.h"

void DWT_ISA_NAME(dwt_ht_open_quads)(quad_reader *quads, const uint8_t *bytes, const dwt_ht_layout *layout,
                                     const dwt_block_samples *samples)
{
    quads->across = DIVANDRND(samples->width, 2);
    quads->down = DIVANDRND(samples->height, 2);
    quads->entries[0] = 0;
    memset(quads->u, 0, first_quad(quads, quads->down));
    quads->mel = dwt_ht_mel_open(bytes, layout);
    quads->events_read = quads->events_used = 0;
    quads->position = 4;
    DWT_ISA_NAME(dwt_ht_unstuff_vlc)(quads->vlc, bytes, layout);
}

/* Reads ahead, since nothing tells how many events a block has. */
static void read_events(quad_reader *quads, uint32_t wanted)
{
    dwt_ht_mel_reader mel = quads->mel;
    uint32_t count = quads->events_read;
    while (count < quads->events_used + wanted + LONGEST_RUN) {
        const unsigned run = dwt_ht_mel_get_run(&mel);
        memset(quads->events + count, 0, LONGEST_RUN * sizeof quads->events[0]);
        count += run / 2;
        quads->events[count] = DWT_HT_EVENT;
        count += run % 2;
    }
    quads->mel = mel;
    quads->events_read = count;
}

/* What a reader keeps in registers along a row. */
typedef struct cursor {
    uint64_t bits; /* the next 30 at least */
    uint32_t position;
    const uint16_t *event;
    size_t entry; /* the last quad's */
} cursor;

DWT_INLINE cursor enter_row(const quad_reader *quads)
{
    return (cursor){bits_at(quads->vlc, quads->position), quads->position, quads->events + quads->events_used, 0};
}

DWT_INLINE void leave_row(quad_reader *quads, const cursor *at)
{
    quads->position = at->position;
    quads->events_used = (uint32_t)(at->event - quads->events);
}

static __attribute__((noinline)) unsigned read_long_pair(uint8_t u[2], size_t kind, uint64_t bits)
{
    unsigned both[2];
    const unsigned length = dwt_ht_decode_pair((dwt_ht_pair_mode)(kind - 3), true, true, (uint32_t)bits, both);
    u[0] = (uint8_t)both[0];
    u[1] = (uint8_t)both[1];
    return length;
}

/*
 * Reads the U-VLC after a pair's codewords. `kind` is the pair's place among short_pairs. The next bits are fetched
 * while the look-up is under way.
 */
DWT_INLINE void read_offsets(const dwt_ht_tables *tables, quad_reader *quads, cursor *at, size_t quad, size_t entries,
                             size_t kind)
{
    const dwt_ht_short_pair *pair = &tables->short_pairs[256 * kind + (uint8_t)at->bits];
    at->position += entries & DWT_HT_LENGTH;
    at->bits = bits_at(quads->vlc, at->position);
    unsigned length = pair->length;
    memcpy(quads->u + quad, pair->u, 2);
    if (__builtin_expect(pair->too_long, false))
        length = read_long_pair(quads->u + quad, kind, at->bits);
    at->position += length;
    at->bits >>= length;
}

DWT_INLINE size_t kind_of_pair(size_t first, size_t second)
{
    return ((first & DWT_HT_U_OFF) + 2 * (second & DWT_HT_U_OFF)) / DWT_HT_U_OFF;
}

DWT_INLINE size_t read_first_codeword(const dwt_ht_tables *tables, cursor *at)
{
    const unsigned rho = (at->entry >> DWT_HT_E_K_SHIFT | at->entry >> DWT_HT_MARKS_SHIFT) & 15;
    const unsigned context = (rho & 1) | rho >> 1;
    at->entry = tables->first_entries[*at->event / DWT_HT_EVENT][context][at->bits & 0x7F];
    at->event += context == 0;
    at->bits >>= at->entry & DWT_HT_LENGTH;
    return at->entry;
}

static void read_first_row(const dwt_ht_tables *tables, quad_reader *quads)
{
    const size_t across = quads->across;
    read_events(quads, (uint32_t)(across + across / 2));
    cursor at = enter_row(quads);
    for (size_t quad = 1; quad <= across; quad += 2) {
        const size_t first = read_first_codeword(tables, &at),
                     second = quad < across ? read_first_codeword(tables, &at) : 0;
        quads->entries[quad] = (uint16_t)first;
        quads->entries[quad + 1] = (uint16_t)second;
        const size_t kind = kind_of_pair(first, second), has_event = kind == 3;
        const size_t mode = has_event * (DWT_HT_PAIR_SMALL + *at.event / DWT_HT_EVENT);
        at.event += has_event;
        read_offsets(tables, quads, &at, quad, first + second, kind + mode);
    }
    quads->entries[1 + across] = 0;
    leave_row(quads, &at);
}

/* With rho in the top four bits. */
DWT_INLINE u16v load_rho(const uint16_t *entries)
{
    const u16v loaded = LOAD(u16v, entries);
    return loaded | loaded << (DWT_HT_MARKS_SHIFT - DWT_HT_E_K_SHIFT);
}

/*
 * Leaves in each of a row's entries the part of its context that lies above it. Returns false if the row is all zeros,
 * which needs no more reading.
 */
DWT_INLINE bool prepare_row(quad_reader *quads, size_t start)
{
    const int across = (int)quads->across;
    if (quads->events_read < quads->events_used + across)
        read_events(quads, across);
    uint16_t *row = quads->entries + start;
    u16v coded = {0};
    for (int x = 0; x < across; x += LANES) {
        const uint16_t *above = row + x - across - 1;
        const u16v middle = load_rho(above), present = (u16v)lanes_below(across - x);
        const u16v contexts = ((load_rho(above - 1) >> 7 | middle >> 5) & DWT_HT_ABOVE_LEFT) |
                              ((middle >> 6 | load_rho(above + 1) >> 4) & DWT_HT_ABOVE_RIGHT);
        STORE(u16v, row + x, contexts);
        coded |= (contexts | LOAD(u16v, quads->events + quads->events_used + x)) & present;
    }
    row[across] = 0;
    if (ANY(coded))
        return true;
    quads->events_used += across;
    return false;
}

DWT_INLINE size_t read_codeword(const dwt_ht_tables *tables, cursor *at, uint16_t *entry)
{
    const size_t context = *entry + (at->entry & DWT_HT_LEFT);
    at->entry = (tables->entries + context + *at->event)[at->bits & 0x7F];
    at->event += context == 0;
    at->bits >>= at->entry & DWT_HT_LENGTH;
    *entry = (uint16_t)at->entry;
    return at->entry;
}

DWT_INLINE void read_pair(const dwt_ht_tables *tables, quad_reader *quads, cursor *at, size_t quad, bool whole)
{
    const size_t first = read_codeword(tables, at, quads->entries + quad);
    const size_t second = whole ? read_codeword(tables, at, quads->entries + quad + 1) : 0;
    read_offsets(tables, quads, at, quad, first + second, kind_of_pair(first, second));
}

DWT_INLINE void read_rows_abreast(const dwt_ht_tables *tables, quad_reader *readers, int count, size_t quad)
{
    const size_t last = quad + readers->across - 1;
    cursor at[2];
    for (int i = 0; i < count; i++)
        at[i] = enter_row(&readers[i]);
    for (; quad < last; quad += 2)
#pragma GCC unroll 2
        for (int i = 0; i < count; i++)
            read_pair(tables, &readers[i], &at[i], quad, true);
    for (int i = 0; i < count; i++) {
        if (quad == last)
            read_pair(tables, &readers[i], &at[i], quad, false);
        leave_row(&readers[i], &at[i]);
    }
}

static __attribute__((noinline)) void read_row(const dwt_ht_tables *tables, quad_reader *quads, size_t start)
{
    read_rows_abreast(tables, quads, 1, start);
}

static __attribute__((noinline)) void read_two_rows(const dwt_ht_tables *tables, quad_reader readers[2], size_t start)
{
    read_rows_abreast(tables, readers, 2, start);
}

void DWT_ISA_NAME(dwt_ht_read_quads)(quad_reader *readers, int count)
{
    const dwt_ht_tables *tables = dwt_ht_get_tables();
    for (int i = 0; i < count; i++)
        read_first_row(tables, &readers[i]);
    for (size_t row = 1; row < readers->down; row++) {
        const size_t start = first_quad(readers, row);
        const bool first = prepare_row(&readers[0], start), second = count > 1 && prepare_row(&readers[1], start);
        if (first && second)
            read_two_rows(tables, readers, start);
        else if (first || second)
            read_row(tables, &readers[second], start);
    }
}
