#include "kernels/cpu/ht/tables.h"

#include <pthread.h>

static dwt_ht_tables tables;

static void lay_out_codewords(const dwt_ht_codebook *codebook)
{
    for (unsigned pattern = 0; pattern < DWT_HT_PATTERNS; pattern++) {
        unsigned rho = 0, top = 0;
        for (unsigned n = 0, digits = pattern; n < 4; n++, digits /= 3) {
            rho |= (unsigned)(digits % 3 > 0) << n;
            top |= (unsigned)(digits % 3 > 1) << n;
        }
        for (unsigned i = 0; i < 2 * DWT_HT_CONTEXTS; i++) {
            const dwt_ht_codeword word = codebook->by_pattern[i / DWT_HT_CONTEXTS][i % DWT_HT_CONTEXTS][rho][top];
            tables.codewords[i * DWT_HT_PATTERNS + pattern] =
                (uint16_t)(word.bits | word.length << DWT_HT_WRITTEN_LENGTH_SHIFT |
                           word.e_k << DWT_HT_WRITTEN_E_K_SHIFT);
        }
    }
}

static void lay_out_pair_codes(void)
{
    for (unsigned i = 0; i < DWT_COUNT(tables.pair_codes); i++) {
        const unsigned u_a = i % DWT_HT_U_RANGE, u_b = i / DWT_HT_U_RANGE % DWT_HT_U_RANGE;
        const dwt_ht_bits code =
            dwt_ht_encode_pair(dwt_ht_choose_pair_mode(i >= DWT_HT_FIRST_ROW_PAIRS, u_a, u_b), u_a, u_b);
        tables.pair_codes[i] = code.bits | code.length << 16;
    }
}

/* A long run is a 1, then the code for the rest of it, which is already in the table. */
static void lay_out_mel_codes(void)
{
    for (unsigned zeros = 0; zeros < DWT_HT_SHORT_RUNS; zeros++)
        for (unsigned state = 0; state < DWT_HT_MEL_STATES; state++) {
            const unsigned exponent = dwt_ht_mel_exponent(state);
            dwt_ht_mel_code code = {zeros, (uint16_t)(1 + exponent), (uint16_t)dwt_ht_mel_after_one(state)};
            if (zeros >> exponent) {
                code = tables.mel_codes[zeros - (1u << exponent)][dwt_ht_mel_after_run(state)];
                code.bits |= 1u << code.length++;
            }
            tables.mel_codes[zeros][state] = code;
        }
}

static uint16_t make_entry(dwt_ht_codeword word)
{
    const unsigned marks = (word.rho & ~word.e_k) | word.e_1;
    return (uint16_t)(word.length | (word.u_off ? DWT_HT_U_OFF : 0) | (word.rho >> 2 ? DWT_HT_LEFT : 0) |
                      word.e_k << DWT_HT_E_K_SHIFT | marks << DWT_HT_MARKS_SHIFT);
}

static void lay_out_entries(const dwt_ht_codebook *codebook)
{
    for (unsigned context = 0; context < DWT_HT_CONTEXTS; context++) {
        const unsigned start = (context & 1 ? DWT_HT_ABOVE_LEFT : 0) | (context & 2 ? DWT_HT_LEFT : 0) |
                               (context & 4 ? DWT_HT_ABOVE_RIGHT : 0);
        for (unsigned bits = 0; bits < 1u << DWT_HT_LONGEST_CODEWORD; bits++) {
            const uint16_t entry = make_entry(codebook->by_bits[0][context][bits]);
            const uint16_t first_entry = make_entry(codebook->by_bits[1][context][bits]);
            tables.entries[DWT_HT_EVENT + start + bits] = entry;
            tables.entries[start + bits] = context ? entry : 0;
            tables.first_entries[1][context][bits] = first_entry;
            tables.first_entries[0][context][bits] = context ? first_entry : 0;
        }
    }
}

static void lay_out_short_pairs(void)
{
    for (unsigned i = 0; i < DWT_HT_SHORT_PAIRS; i++) {
        const unsigned u_offs = DWT_MIN(i / 256, DWT_HT_PLAIN_PAIR_KINDS - 1);
        unsigned u[2];
        const unsigned length =
            dwt_ht_decode_pair((dwt_ht_pair_mode)(i / 256 - u_offs), u_offs & 1, u_offs & 2, i % 256, u);
        tables.pair_lengths[i] = (uint8_t)length;
        tables.pair_u[i][0] = (uint8_t)u[0];
        tables.pair_u[i][1] = (uint8_t)u[1];
    }
}

static void lay_out_prefixes(void)
{
    for (unsigned i = 0; i < DWT_COUNT(tables.prefix_bases); i++) {
        const unsigned base = i & 8 ? dwt_ht_decode_prefix(i) : 0;
        tables.prefix_bases[i] = (uint8_t)base;
        tables.prefix_lengths[i] = (uint8_t)dwt_ht_prefix_length(base);
        tables.suffix_lengths[i] = (uint8_t)dwt_ht_suffix_length(base);
        tables.suffix_masks[i] = (uint8_t)((1u << tables.suffix_lengths[i]) - 1);
    }
}

static void lay_out_mel_events(void)
{
    const unsigned width = DWT_HT_MEL_LONGEST_CODEWORD;
    for (unsigned i = 0; i < DWT_COUNT(tables.mel_events); i++) {
        /* The bits are padded, so that the reader never asks for more. */
        dwt_ht_mel_reader mel = {.bits = i << width, .held = 2 * width, .state = i >> width};
        dwt_ht_mel_events *found = &tables.mel_events[i];
        for (;;) {
            const unsigned run = dwt_ht_mel_get_run(&mel), count = found->count + run / 2 + run % 2;
            if (mel.held < width || count > DWT_HT_MEL_LONGEST_RUN)
                break;
            *found = (dwt_ht_mel_events){found->events | run % 2 << (count - 1), (uint8_t)count,
                                         (uint8_t)(2 * width - mel.held), (uint16_t)(mel.state << width)};
        }
    }
}

static void build_tables(void)
{
    const dwt_ht_codebook *codebook = dwt_ht_get_codebook();
    lay_out_codewords(codebook);
    lay_out_pair_codes();
    lay_out_mel_codes();
    lay_out_entries(codebook);
    lay_out_short_pairs();
    lay_out_prefixes();
    lay_out_mel_events();
}

const dwt_ht_tables *dwt_ht_get_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_tables);
    return &tables;
}
