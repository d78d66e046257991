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

    DWT_HT_ABOVE_LEFT = 1 << 8,
    DWT_HT_ABOVE_RIGHT = 1 << 9,
    DWT_HT_EVENT = 1 << 10,
};

/* A pair's whole U-VLC, if it lies within eight bits. */
typedef struct dwt_ht_short_pair {
    uint8_t length, too_long;
    uint8_t u[2];
} dwt_ht_short_pair;

typedef struct dwt_ht_tables {
    /* By row (the first is last), context and pattern. */
    uint16_t codewords[2 * DWT_HT_FIRST_ROW_PATTERNS];
    /* By row, the second u and the first: the bits, with their length in the high half. */
    uint32_t pair_codes[2 * DWT_HT_FIRST_ROW_PAIRS];
    dwt_ht_mel_code mel_codes[DWT_HT_SHORT_RUNS][DWT_HT_MEL_STATES];

    uint16_t entries[2 * DWT_HT_EVENT];
    /* The first row's, by event, context and bits. */
    uint16_t first_entries[2][DWT_HT_CONTEXTS][1 << DWT_HT_LONGEST_CODEWORD];
    /* By the second u_off, the first and the bits. The two modes of the first row follow. */
    dwt_ht_short_pair short_pairs[(3 + DWT_HT_PAIR_LARGE + 1) * 256];
} dwt_ht_tables;

/* Built by the first call. Any thread may call. */
const dwt_ht_tables *dwt_ht_get_tables(void);

#endif
