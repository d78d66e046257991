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
    quads->mel = dwt_ht_mel_open(bytes, layout);
    quads->packed_events = (packer){quads->event_bits, 0, 0};
    quads->events_used = 0;
    quads->position = 4;
    DWT_ISA_NAME(dwt_ht_unstuff_vlc)(quads->vlc, bytes, layout);
}

void DWT_ISA_NAME(dwt_ht_read_mel)(const dwt_ht_tables *tables, quad_reader *quads, size_t wanted)
{
    enum {
        STEPS = 4,
        WIDTH = DWT_HT_MEL_LONGEST_CODEWORD
    };
    dwt_ht_mel_reader mel = quads->mel;
    packer events = quads->packed_events;
    size_t state = mel.state << WIDTH;
    while (events_ahead(quads, &events) < wanted) {
        while (mel.held < STEPS * WIDTH)
            dwt_ht_mel_take_byte(&mel);
        uint32_t bits = mel.bits << (32 - mel.held);
        for (int step = 0; step < STEPS; step++) {
            const dwt_ht_mel_events *found = &tables->mel_events[state + (bits >> (32 - WIDTH))];
            pack(&events, found->events, found->count);
            bits <<= found->length;
            mel.held -= found->length;
            state = found->state;
        }
    }
    mel.state = (unsigned)state >> WIDTH;
    quads->mel = mel;
    quads->packed_events = events;
}

#define OWN_BIT(i) (1 << (i) % 16)
#define OWN_WORD(i) ((i) / 16)

/* As many events as a row may need, each 0 or DWT_HT_EVENT. */
typedef struct row_events {
    uint16_t each[ROW_EVENTS + LANES];
} row_events;

/* Sets out a row's events from the xth on. */
DWT_INLINE u16v set_out_events(const quad_reader *quads, row_events *row, int x)
{
    const uint64_t bits = bits_at(quads->event_bits, quads->events_used + (size_t)x);
    const u16v own_bit = {COUNT_16(OWN_BIT, 0)}, both = (u16v)((u32v){0} + (uint32_t)bits);
    const u16v words =
        LANES > 16 ? __builtin_shufflevector(both, both, COUNT_16(OWN_WORD, 0)) : (u16v){0} + (uint16_t)bits;
    const u16v events = (u16v)((words & own_bit) == own_bit) & DWT_HT_EVENT;
    STORE(u16v, row->each + x, events);
    return events;
}

/* What a reader keeps in registers along a row. */
typedef struct cursor {
    uint64_t bits; /* the next 27 at least */
    size_t position;
    const uint16_t *event;
    size_t entry; /* the last quad's */
} cursor;

DWT_INLINE cursor enter_row(const quad_reader *quads, const row_events *events)
{
    return (cursor){bits_at(quads->vlc, quads->position), quads->position, events->each, 0};
}

DWT_INLINE void leave_row(quad_reader *quads, const row_events *events, const cursor *at)
{
    quads->position = at->position;
    quads->events_used += (size_t)(at->event - events->each);
}

DWT_INLINE void set_u(uint16_t *entry, unsigned u)
{
    *(uint8_t *)entry = (uint8_t)u;
}

DWT_INLINE size_t read_long_pair(uint16_t entries[2], dwt_ht_pair_mode mode, uint64_t bits)
{
    unsigned both[2];
    const unsigned length = dwt_ht_decode_pair(mode, true, true, (uint32_t)bits, both);
    set_u(&entries[0], both[0]);
    set_u(&entries[1], both[1]);
    return length;
}

/* Makes the compiler form an address from its early parts first, so that the last has only to be added. */
DWT_INLINE const void *settled(const void *address)
{
    __asm__("" : "+r"(address));
    return address;
}

/*
 * Reads the U-VLC after a pair's codewords, and tops up the bits. Where they are loaded from was known when the pair
 * began, so the load is done before the look-ups are.
 */
DWT_INLINE void read_offsets(const dwt_ht_tables *tables, quad_reader *quads, cursor *at, size_t quad, size_t first,
                             size_t second, dwt_ht_pair_mode mode)
{
    const size_t u_offs = (first & DWT_HT_U_OFF) + 2 * (second & DWT_HT_U_OFF);
    const size_t pair = 256 * mode + 256 / DWT_HT_U_OFF * u_offs + (uint8_t)at->bits;
    const size_t codeword_lengths = (first + second) & DWT_HT_LENGTH;
    size_t length = tables->pair_lengths[pair];
    set_u(&quads->entries[quad], tables->pair_u[pair][0]);
    set_u(&quads->entries[quad + 1], tables->pair_u[pair][1]);
    at->bits = bits_at(quads->vlc, at->position) >> codeword_lengths;
    if (__builtin_expect(length > 8, false))
        length = read_long_pair(quads->entries + quad, mode, at->bits);
    at->position += codeword_lengths + length;
    at->bits >>= length;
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

void DWT_ISA_NAME(dwt_ht_read_first_row)(const dwt_ht_tables *tables, quad_reader *quads)
{
    const size_t across = quads->across;
    const int most_events = (int)(across + across / 2 + 1);
    DWT_ISA_NAME(dwt_ht_read_mel)(tables, quads, (size_t)most_events);
    row_events events;
    set_out_events(quads, &events, 0);
    for (int x = LANES; x < most_events; x += LANES)
        set_out_events(quads, &events, x);
    cursor at = enter_row(quads, &events);
    for (size_t quad = 1; quad <= across; quad += 2) {
        const size_t first = read_first_codeword(tables, &at),
                     second = quad < across ? read_first_codeword(tables, &at) : 0;
        quads->entries[quad] = (uint16_t)first;
        quads->entries[quad + 1] = (uint16_t)second;
        const size_t has_event = (first & second & DWT_HT_U_OFF) != 0;
        const size_t mode = has_event * (DWT_HT_PAIR_SMALL + *at.event / DWT_HT_EVENT);
        at.event += has_event;
        read_offsets(tables, quads, &at, quad, first, second, (dwt_ht_pair_mode)mode);
    }
    quads->entries[1 + across] = 0;
    leave_row(quads, &events, &at);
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
DWT_INLINE bool prepare_row(const dwt_ht_tables *tables, quad_reader *quads, row_events *events, size_t start)
{
    const int across = (int)quads->across;
    if (events_ahead(quads, &quads->packed_events) < quads->across)
        DWT_ISA_NAME(dwt_ht_read_mel)(tables, quads, quads->across);
    uint16_t *row = quads->entries + start;
    u16v coded = {0};
    for (int x = 0; x < across; x += LANES) {
        const uint16_t *above = row + x - across - 1;
        const u16v middle = load_rho(above), present = (u16v)lanes_below(across - x);
        const u16v contexts = ((load_rho(above - 1) >> 7 | middle >> 5) & DWT_HT_ABOVE_LEFT) |
                              ((middle >> 6 | load_rho(above + 1) >> 4) & DWT_HT_ABOVE_RIGHT);
        STORE(u16v, row + x, contexts);
        coded |= (contexts | set_out_events(quads, events, x)) & present;
    }
    row[across] = 0;
    if (ANY(coded))
        return true;
    quads->events_used += across;
    return false;
}

DWT_INLINE size_t read_codeword(const dwt_ht_tables *tables, quad_reader *quads, cursor *at, size_t quad)
{
    const size_t context = quads->entries[quad] + (at->entry & DWT_HT_LEFT);
    const uint16_t *by_bits = settled(tables->entries + (context + *at->event));
    at->entry = by_bits[at->bits & 0x7F];
    at->event += context < 1;
    at->bits >>= at->entry & DWT_HT_LENGTH;
    quads->entries[quad] = (uint16_t)at->entry;
    return at->entry;
}

DWT_INLINE void read_pair(const dwt_ht_tables *tables, quad_reader *quads, cursor *at, size_t quad, bool whole)
{
    const size_t first = read_codeword(tables, quads, at, quad);
    const size_t second = whole ? read_codeword(tables, quads, at, quad + 1) : 0;
    read_offsets(tables, quads, at, quad, first, second, DWT_HT_PAIR_PLAIN);
}

DWT_INLINE void read_rows_abreast(const dwt_ht_tables *tables, quad_reader *readers, const row_events *events,
                                  int count, size_t quad)
{
    const size_t last = quad + readers->across - 1;
    quad_reader *const a = readers, *const b = readers + count - 1;
    cursor in_a = enter_row(a, events), in_b = enter_row(b, events + count - 1);
    for (; quad < last; quad += 2) {
        read_pair(tables, a, &in_a, quad, true);
        if (count > 1)
            read_pair(tables, b, &in_b, quad, true);
    }
    if (quad == last) {
        read_pair(tables, a, &in_a, quad, false);
        if (count > 1)
            read_pair(tables, b, &in_b, quad, false);
    }
    leave_row(a, events, &in_a);
    if (count > 1)
        leave_row(b, events + 1, &in_b);
}

static __attribute__((noinline)) void read_row(const dwt_ht_tables *tables, quad_reader *quads,
                                               const row_events *events, size_t start)
{
    read_rows_abreast(tables, quads, events, 1, start);
}

static __attribute__((noinline)) void read_two_rows(const dwt_ht_tables *tables, quad_reader readers[2],
                                                    const row_events events[2], size_t start)
{
    read_rows_abreast(tables, readers, events, 2, start);
}

void DWT_ISA_NAME(dwt_ht_read_quads)(quad_reader *readers, int count)
{
    const dwt_ht_tables *tables = dwt_ht_get_tables();
    for (int i = 0; i < count; i++)
        DWT_ISA_NAME(dwt_ht_read_first_row)(tables, &readers[i]);
    row_events events[2];
    for (size_t row = 1; row < readers->down; row++) {
        const size_t start = first_quad(readers, row);
        const bool first = prepare_row(tables, &readers[0], &events[0], start),
                   second = count > 1 && prepare_row(tables, &readers[1], &events[1], start);
        if (first && second)
            read_two_rows(tables, readers, events, start);
        else if (first || second)
            read_row(tables, &readers[second], &events[second], start);
    }
}
