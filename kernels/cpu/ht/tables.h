/* The HT codes, laid out for the vector coders. Contexts and codewords are explained in kernels/common/ht/. */
#ifndef DWT_KERNELS_CPU_HT_TABLES_H
#define DWT_KERNELS_CPU_HT_TABLES_H

#include "kernels/common/ht/cxtvlc.h"
#include "kernels/common/ht/mel.h"
#include "kernels/common/ht/uvlc.h"

/* Encoding. */
enum {
    /* A quad's pattern has a digit in base 3 for each sample: 1 if it is significant, 2 if it is in `top` too. */
    DWT_HT_PATTERNS = 81,
    DWT_HT_FIRST_ROW_PATTERNS = DWT_HT_CONTEXTS * DWT_HT_PATTERNS,
    /* A written codeword has its bits lowest, then these. */
    DWT_HT_WRITTEN_LENGTH_SHIFT = 8,
    DWT_HT_WRITTEN_E_K_SHIFT = 12,
    DWT_HT_U_RANGE = 32,
    DWT_HT_FIRST_ROW_PAIRS = DWT_HT_U_RANGE * DWT_HT_U_RANGE,
    DWT_HT_SHORT_RUNS = 64,
};

/* What MEL writes for some zeros and a one. */
typedef struct dwt_ht_mel_code {
    uint32_t bits;
    uint16_t length, state;
} dwt_ht_mel_code;

/*
 * Decoding. A quad's entry has its codeword's length alone in the low six bits, so that it serves as a shift count.
 * It is found by the next seven bits, the three parts of the context and the next MEL event, which only context 0
 * heeds. DWT_HT_LEFT has the same place in an entry as in the next quad's index.
 */
enum {
    DWT_HT_LENGTH = 0x3F,
    DWT_HT_U_OFF = 1 << 6,
    DWT_HT_LEFT = 1 << 7,
    DWT_HT_E_K_SHIFT = 8,
    DWT_HT_MARKS_SHIFT = 12, /* e_1 where e_k has a bit, and rho elsewhere */
    DWT_HT_PATTERN = 0xFF00, /* those two; once the quad's u is read, it replaces the rest */

    DWT_HT_ABOVE_LEFT = 1 << 8,
    DWT_HT_ABOVE_RIGHT = 1 << 9,
    DWT_HT_EVENT = 1 << 10,
    DWT_HT_ABSENT = 1 << 11, /* there is no such quad, so the entry is 0 */
};

enum {
    /* Pairs are of four kinds by their u_off, and of two more by their mode in the first row. */
    DWT_HT_PLAIN_PAIR_KINDS = 4,
    DWT_HT_SHORT_PAIRS = (DWT_HT_PLAIN_PAIR_KINDS + 2) * 256,
};

/* What the whole MEL codewords among six bits say, up to the longest run's worth of events. */
typedef struct dwt_ht_mel_events {
    uint32_t events; /* the first is lowest */
    uint8_t count, length;
    uint16_t state; /* times 64, ready for the next look-up */
} dwt_ht_mel_events;

typedef struct dwt_ht_tables {
    uint16_t entries[2 * DWT_HT_ABSENT];
    /* The first row's, by event, context and bits. */
    uint16_t first_entries[2][DWT_HT_CONTEXTS][1 << DWT_HT_LONGEST_CODEWORD];
    /* A pair's U-VLC by its kind and the next eight bits. Where the length is above 8, neither is right. */
    uint8_t pair_lengths[DWT_HT_SHORT_PAIRS], pair_u[DWT_HT_SHORT_PAIRS][2];
    /* One quad's U-VLC prefix, by 8 for u_off plus the next three bits. */
    uint8_t prefix_lengths[16], prefix_bases[16], suffix_lengths[16], suffix_masks[16];
    /* By state and bits. */
    dwt_ht_mel_events mel_events[DWT_HT_MEL_STATES << DWT_HT_MEL_LONGEST_CODEWORD];

    /* By row (the first is last), context and pattern. */
    uint16_t codewords[2 * DWT_HT_FIRST_ROW_PATTERNS];
    /* By row, the second u and the first: the bits, with their length in the high half. */
    uint32_t pair_codes[2 * DWT_HT_FIRST_ROW_PAIRS];
    dwt_ht_mel_code mel_codes[DWT_HT_SHORT_RUNS][DWT_HT_MEL_STATES];
} dwt_ht_tables;

/* Built by the first call. Any thread may call. */
const dwt_ht_tables *dwt_ht_get_tables(void);

#endif
