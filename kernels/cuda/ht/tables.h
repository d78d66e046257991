/* The HT coder's look-up tables, laid out so that a kernel gets each field with one operation. */
#ifndef DWT_KERNELS_CUDA_HT_TABLES_H
#define DWT_KERNELS_CUDA_HT_TABLES_H

#include "kernels/common/ht/cxtvlc.h"
#include "kernels/common/ht/mel.h"

/* A set of a quad's samples is a word with sample n in bit 0 of byte n, so one product gives all four bit counts. */
#define DWT_HT_QUAD_SAMPLES 0x01010101u

/*
 * encode_quad[first row][context + the weights of the significant samples + those of the top ones] holds e_k as a set
 * of samples, and the codeword. The weights are powers of 3 times 9: with 8, a context would use only four banks.
 * encode_pair[first row][uA][uB] holds the U-VLC from bit 0. Either may bring a MEL event.
 */
#define DWT_HT_SAMPLE_WEIGHTS (9u | 27u << 8 | 81u << 16 | 243u << 24)
enum {
    DWT_HT_QUAD_CODES = 732, /* 9 * 81, in whole vectors */
    DWT_HT_QUAD_BITS_AT = 1,
    DWT_HT_QUAD_LENGTH_AT = 9,
    DWT_HT_U_VALUES = 32,
    DWT_HT_PAIR_LENGTH_AT = 16,
    DWT_HT_EVENT_AT = 30,
    DWT_HT_HAS_EVENT_AT = 31,
};

/* encode_mel[coder][four events] holds their bits from bit 0. A coder is a MEL state with its pending zeros. */
enum {
    DWT_HT_MEL_CODERS = 85,
    DWT_HT_MEL_LENGTH_AT = 20,
    DWT_HT_MEL_CODER_AT = 25,
};

/*
 * decode_quad[first row][context][seven bits] holds the codeword's length from bit 0, u_off twice, what the quad adds
 * to its right neighbour's context, its pattern in byte 2, and in the top two bits the significance of its lower row.
 * A pattern has two bits a sample: a dwt_ht_sample_state.
 */
enum {
    DWT_HT_U_OFF_A = 1 << 5,
    DWT_HT_U_OFF_B = 1 << 6,
    DWT_HT_CONTEXT_AT = DWT_HT_LONGEST_CODEWORD + 2, /* where it is in the next entry's offset in bytes */
    DWT_HT_PATTERN_AT = 16,
    DWT_HT_PATTERNS = 256,
};

typedef enum dwt_ht_sample_state {
    DWT_HT_INSIGNIFICANT,
    DWT_HT_TOP_BIT_SENT,
    DWT_HT_TOP_BIT_0,
    DWT_HT_TOP_BIT_1,
} dwt_ht_sample_state;

typedef struct __attribute__((aligned(16))) dwt_ht_pattern {
    uint32_t significant, known; /* rho and e_k, as sets of samples */
    uint32_t ones[2];            /* e_1 in the upper and the lower row, with a sample in each half */
} dwt_ht_pattern;

/* decode_pair[kind][six bits]. Kinds 0 to 3 are the two u_off; a first-row pair with both adds 1 + its MEL event. */
enum {
    DWT_HT_PAIR_KINDS = 6,
    DWT_HT_PEEKED_BITS = 6,
    DWT_HT_SPENT_BITS = 2, /* the decoder keeps these below its next VLC bits, which then are an offset in bytes */
};

typedef struct __attribute__((aligned(8))) dwt_ht_pair_code {
    uint32_t places;   /* bytes: the whole length, where A's suffix starts, and where B's does */
    uint32_t suffixes; /* bytes: the masks of A's and B's suffixes, and then their bases */
} dwt_ht_pair_code;

/* decode_mel[state][six bits, the first in bit 0]: the whole codewords among them, up to 32 events. */
typedef struct __attribute__((aligned(8))) dwt_ht_mel_run {
    uint32_t events;
    uint32_t counts; /* bytes: the bits used, the events, and the next state */
} dwt_ht_mel_run;

typedef struct __attribute__((aligned(16))) dwt_ht_vlc_tables {
    uint32_t decode_quad[2][DWT_HT_CONTEXTS << DWT_HT_LONGEST_CODEWORD];
    dwt_ht_pair_code decode_pair[DWT_HT_PAIR_KINDS << DWT_HT_PEEKED_BITS];
    dwt_ht_mel_run decode_mel[DWT_HT_MEL_STATES << DWT_HT_PEEKED_BITS];
} dwt_ht_vlc_tables;

/* Each member starts at a multiple of 16 bytes, so that kernels can copy it as vectors. */
typedef struct dwt_cuda_ht_tables {
    dwt_ht_vlc_tables vlc;
    dwt_ht_pattern patterns[DWT_HT_PATTERNS];
    uint32_t encode_quad[2][DWT_HT_QUAD_CODES];
    uint32_t encode_pair[2][DWT_HT_U_VALUES][DWT_HT_U_VALUES];
    uint32_t encode_mel[DWT_HT_MEL_CODERS][16];
    struct {
        uint8_t state, zeros;
    } mel_coders[DWT_HT_MEL_CODERS];
} dwt_cuda_ht_tables;

/* Built in host memory by the first call. Any thread may call. */
const dwt_cuda_ht_tables *dwt_cuda_ht_get_tables(void);

#endif
