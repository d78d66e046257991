#include "kernels/cuda/ht/tables.h"

#include <pthread.h>

#include "kernels/common/ht/uvlc.h"

static dwt_cuda_ht_tables tables;

static uint32_t set_of_samples(unsigned pattern)
{
    return pattern * 0x204081u & DWT_HT_QUAD_SAMPLES;
}

static unsigned weight_of_samples(unsigned pattern)
{
    unsigned weight = 0;
    for (unsigned n = 0; n < 4; n++)
        weight += (pattern >> n & 1) * (DWT_HT_SAMPLE_WEIGHTS >> 8 * n & 0xFF);
    return weight;
}

static uint32_t event_fields(bool has_event, bool event)
{
    return (uint32_t)has_event << DWT_HT_HAS_EVENT_AT | (uint32_t)(has_event && event) << DWT_HT_EVENT_AT;
}

static void fill_encode_quad(uint32_t *entries, const dwt_ht_codeword codewords[16][16], unsigned context)
{
    for (unsigned rho = 0; rho < 16; rho++)
        for (unsigned top = 0; top < 16; top++) {
            const dwt_ht_codeword codeword = codewords[rho][top];
            if ((top & rho) == top)
                entries[context + weight_of_samples(rho) + weight_of_samples(top)] =
                    set_of_samples(codeword.e_k) | (uint32_t)codeword.bits << DWT_HT_QUAD_BITS_AT |
                    (uint32_t)codeword.length << DWT_HT_QUAD_LENGTH_AT | event_fields(context == 0, rho != 0);
        }
}

static void fill_encode_pair(bool first_row)
{
    for (unsigned u_a = 0; u_a < DWT_HT_U_VALUES; u_a++)
        for (unsigned u_b = 0; u_b < DWT_HT_U_VALUES; u_b++) {
            const dwt_ht_pair_mode mode = dwt_ht_choose_pair_mode(first_row, u_a, u_b);
            const dwt_ht_bits code = dwt_ht_encode_pair(mode, u_a, u_b);
            tables.encode_pair[first_row][u_a][u_b] =
                code.bits | code.length << DWT_HT_PAIR_LENGTH_AT |
                event_fields(mode != DWT_HT_PAIR_PLAIN, mode == DWT_HT_PAIR_LARGE);
        }
}

static unsigned mel_coder_number(unsigned state, unsigned zeros)
{
    while (state--)
        zeros += 1u << dwt_ht_mel_exponent(state);
    return zeros;
}

/* Runs the plain writer, but takes each event's bits from it before they fill a byte. */
static uint32_t encode_four_events(unsigned state, unsigned zeros, unsigned events)
{
    uint8_t unused;
    uint32_t bits = 0, length = 0;
    for (unsigned i = 0; i < 4; i++) {
        dwt_ht_mel_writer mel = {.at = &unused, .state = state, .zeros = zeros};
        dwt_ht_mel_put(&mel, events >> i & 1);
        bits = bits << mel.used | mel.bits;
        length += mel.used;
        state = mel.state;
        zeros = mel.zeros;
    }
    return bits | length << DWT_HT_MEL_LENGTH_AT | mel_coder_number(state, zeros) << DWT_HT_MEL_CODER_AT;
}

static void fill_encode_mel(unsigned state)
{
    for (unsigned zeros = 0; zeros < 1u << dwt_ht_mel_exponent(state); zeros++) {
        const unsigned coder = mel_coder_number(state, zeros);
        tables.mel_coders[coder].state = (uint8_t)state;
        tables.mel_coders[coder].zeros = (uint8_t)zeros;
        for (unsigned events = 0; events < 16; events++)
            tables.encode_mel[coder][events] = encode_four_events(state, zeros, events);
    }
}

static uint32_t decode_quad_entry(dwt_ht_codeword codeword, bool first_row)
{
    const unsigned rho = codeword.rho;
    const unsigned context = first_row ? ((rho & 3) != 0) | (rho >> 1 & 6) : (rho >> 2 != 0) << 1;
    uint32_t pattern = 0;
    for (unsigned n = 0; n < 4; n++)
        pattern |= ((rho >> n & 1) + (codeword.e_k >> n & 1) + (codeword.e_1 >> n & 1)) << 2 * n;
    return codeword.length | (codeword.u_off ? DWT_HT_U_OFF_A | DWT_HT_U_OFF_B : 0) | context << DWT_HT_CONTEXT_AT |
           pattern << DWT_HT_PATTERN_AT | (rho >> 1 & 1) << 31 | (rho >> 3) << 30;
}

static void fill_decode_pair(unsigned kind)
{
    const dwt_ht_pair_mode mode = kind == 5 ? DWT_HT_PAIR_LARGE : kind == 4 ? DWT_HT_PAIR_SMALL : DWT_HT_PAIR_PLAIN;
    const unsigned u_offs = DWT_MIN(kind, 3);
    for (unsigned bits = 0; bits < 1u << DWT_HT_PEEKED_BITS; bits++) {
        const dwt_ht_prefixes prefixes = dwt_ht_decode_prefixes(mode, u_offs & 1, u_offs >> 1, bits);
        const unsigned suffix_b = prefixes.length + prefixes.suffix_length_a;
        dwt_ht_pair_code *code = &tables.vlc.decode_pair[kind << DWT_HT_PEEKED_BITS | bits];
        code->places = (suffix_b + prefixes.suffix_length_b) | (DWT_HT_SPENT_BITS + prefixes.length) << 8 |
                       (DWT_HT_SPENT_BITS + suffix_b) << 16;
        code->suffixes = ((1u << prefixes.suffix_length_a) - 1) | ((1u << prefixes.suffix_length_b) - 1) << 8 |
                         prefixes.base_a << 16 | prefixes.base_b << 24;
    }
}

static dwt_ht_mel_run decode_mel_entry(unsigned state, unsigned bits)
{
    /* The plain reader wants the first bit highest, and touches no byte while it holds a whole codeword more. */
    dwt_ht_mel_reader mel = {.held = 2 * DWT_HT_PEEKED_BITS, .state = state};
    for (unsigned i = 0; i < DWT_HT_PEEKED_BITS; i++)
        mel.bits |= (bits >> i & 1) << (mel.held - 1 - i);

    dwt_ht_mel_run entry = {0, 0};
    for (unsigned count = 0;;) {
        const unsigned run = dwt_ht_mel_get_run(&mel);
        count += run / 2 + run % 2;
        if (mel.held < DWT_HT_PEEKED_BITS || count > 32)
            return entry;
        entry.events |= run % 2 << (count - 1);
        entry.counts = (2 * DWT_HT_PEEKED_BITS - mel.held) | count << 8 | mel.state << 16;
    }
}

static void fill_patterns(void)
{
    for (unsigned pattern = 0; pattern < DWT_HT_PATTERNS; pattern++)
        for (unsigned n = 0; n < 4; n++) {
            const unsigned state = pattern >> 2 * n & 3;
            tables.patterns[pattern].significant |= (uint32_t)(state != DWT_HT_INSIGNIFICANT) << 8 * n;
            tables.patterns[pattern].known |= (uint32_t)(state >= DWT_HT_TOP_BIT_0) << 8 * n;
            tables.patterns[pattern].ones[n % 2] |= (uint32_t)(state == DWT_HT_TOP_BIT_1) << 16 * (n / 2);
        }
}

static void fill_row_kind(bool first_row)
{
    const dwt_ht_codebook *codebook = dwt_ht_get_codebook();
    for (unsigned context = 0; context < DWT_HT_CONTEXTS; context++) {
        fill_encode_quad(tables.encode_quad[first_row], codebook->by_pattern[first_row][context], context);
        for (unsigned bits = 0; bits < 1u << DWT_HT_LONGEST_CODEWORD; bits++)
            tables.vlc.decode_quad[first_row][context << DWT_HT_LONGEST_CODEWORD | bits] =
                decode_quad_entry(codebook->by_bits[first_row][context][bits], first_row);
    }
    fill_encode_pair(first_row);
}

static void fill_tables(void)
{
    fill_row_kind(false);
    fill_row_kind(true);
    fill_patterns();
    for (unsigned kind = 0; kind < DWT_HT_PAIR_KINDS; kind++)
        fill_decode_pair(kind);
    for (unsigned state = 0; state < DWT_HT_MEL_STATES; state++) {
        fill_encode_mel(state);
        for (unsigned bits = 0; bits < 1u << DWT_HT_PEEKED_BITS; bits++)
            tables.vlc.decode_mel[state << DWT_HT_PEEKED_BITS | bits] = decode_mel_entry(state, bits);
    }
}

const dwt_cuda_ht_tables *dwt_cuda_ht_get_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
    return &tables;
}
