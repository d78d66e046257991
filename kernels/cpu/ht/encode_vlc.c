/* The vector encoder's third stage: VLC and MEL. */
#include "kernels/cpu/ht/encode.h"

static void look_up(const dwt_ht_tables *tables, quad_codes *quads, uint32_t *pair_codes, const uint16_t *vectors,
                    uint32_t vector_count)
{
    for (uint32_t i = 0; i < vector_count; i++) {
        uint16_t *codewords = quads->codewords + vectors[i];
        const uint16_t *parts = quads->pair_parts + vectors[i];
        uint32_t *codes = pair_codes + vectors[i] / 2;
#pragma GCC unroll 16
        for (int quad = 0; quad < LANES_16; quad += 2) {
            codewords[quad] = tables->codewords[codewords[quad]];
            codewords[quad + 1] = tables->codewords[codewords[quad + 1]];
            codes[quad / 2] = tables->pair_codes[parts[quad] + parts[quad + 1]];
        }
    }
}

DWT_INLINE void pack_pairs(packer *stream, u32v codewords, u32v pair_codes)
{
    const u32v first_length = codewords >> DWT_HT_WRITTEN_LENGTH_SHIFT & 7;
    const u32v both_lengths = first_length + (codewords >> (16 + DWT_HT_WRITTEN_LENGTH_SHIFT) & 7);
    const u64v bits =
        (u64v)((codewords & 0x7F) | (codewords >> 16 & 0x7F) << first_length | (pair_codes & 0xFFFF) << both_lengths);
    const u64v length = (u64v)(both_lengths + (pair_codes >> 16));
    pack_lanes(stream, (u64v[]){bits & UINT32_MAX, bits >> 32}, (u64v[]){length & UINT32_MAX, length >> 32}, 2);
}

static void write_vlc(const dwt_ht_tables *tables, quad_codes *quads, suffix_streams *suffix)
{
    uint16_t vectors[DWT_HT_MAX_QUADS / LANES_16];
    uint64_t has_codeword[QUAD_SET_WORDS];
    for (uint32_t word = 0; 64 * word < quads->count; word++)
        has_codeword[word] = quads->significant[word] | ~quads->has_event[word];
    const uint32_t vector_count = list_vectors(vectors, has_codeword, quads->count, LANES_16);
    VECTOR_ALIGNED uint32_t pair_codes[DWT_HT_MAX_QUADS / 2];
    look_up(tables, quads, pair_codes, vectors, vector_count);

    uint8_t packed[DWT_HT_VLC_ROOM(DWT_HT_MAX_QUADS) + PACKER_SLACK];
    packer stream = {packed, 15, 4}; /* Scup will take these bits' place */
    for (uint32_t i = 0; i < vector_count; i++)
        pack_pairs(&stream, LOAD(u32v, quads->codewords + vectors[i]), LOAD(u32v, pair_codes + vectors[i] / 2));
    suffix->vlc = stuff(suffix->vlc_bytes, packed, &stream, true);
}

/* MEL's events, as the number of zeros before each one, and after the last. */
typedef struct runs {
    uint32_t count, zeros;
    uint16_t before[DWT_HT_MAX_QUADS + DWT_HT_MAX_SIDE / 4 + 1];
} runs;

DWT_INLINE void add_event(runs *events, bool happens, bool one)
{
    events->before[events->count] = (uint16_t)events->zeros;
    events->count += happens & one;
    events->zeros = (happens & one) ? 0 : events->zeros + happens;
}

/* Here the events of pairs come between those of quads. */
DWT_INLINE void add_first_row(runs *events, const quad_codes *quads)
{
    for (uint32_t quad = 0; quad < quads->across; quad += 2) {
        const uint64_t has_event = quads->has_event[quad / 64] >> quad % 64;
        const uint64_t significant = quads->significant[quad / 64] >> quad % 64;
        add_event(events, has_event & 1, significant & 1);
        add_event(events, has_event & 2, significant & 2);
        const unsigned pair = quads->pair_parts[quad] + quads->pair_parts[quad + 1] - DWT_HT_FIRST_ROW_PAIRS;
        const unsigned least = DWT_MIN(pair % DWT_HT_U_RANGE, pair / DWT_HT_U_RANGE);
        const dwt_ht_pair_mode mode = dwt_ht_choose_pair_mode(true, least, least);
        add_event(events, mode != DWT_HT_PAIR_PLAIN, mode == DWT_HT_PAIR_LARGE);
    }
}

DWT_INLINE void add_other_rows(runs *events, const quad_codes *quads)
{
    uint64_t wanted = UINT64_MAX << quads->across % 64;
    for (uint32_t word = quads->across / 64; 64 * word < quads->count; word++, wanted = UINT64_MAX) {
        const uint64_t has_event = quads->has_event[word] & wanted;
        uint64_t zeros = has_event & ~quads->significant[word];
        for (uint64_t ones = has_event ^ zeros; ones; ones &= ones - 1) {
            const uint64_t passed = zeros & (ones ^ (ones - 1));
            events->before[events->count++] = (uint16_t)(events->zeros + (unsigned)__builtin_popcountll(passed));
            events->zeros = 0;
            zeros ^= passed;
        }
        events->zeros += (unsigned)__builtin_popcountll(zeros);
    }
}

static void write_mel(const dwt_ht_tables *tables, const quad_codes *quads, suffix_streams *suffix)
{
    runs events;
    events.count = events.zeros = 0;
    add_first_row(&events, quads);
    add_other_rows(&events, quads);

    dwt_ht_mel_writer mel = {.at = suffix->mel_bytes};
    for (uint32_t i = 0; i < events.count; i++) {
        unsigned zeros = events.before[i];
        if (zeros >= DWT_HT_SHORT_RUNS) {
            dwt_ht_mel_put_zeros(&mel, zeros);
            zeros = mel.zeros;
            mel.zeros = 0;
        }
        const dwt_ht_mel_code code = tables->mel_codes[zeros][mel.state];
        mel.state = code.state;
        dwt_ht_mel_put_bits(&mel, code.bits, code.length);
    }
    dwt_ht_mel_put_zeros(&mel, events.zeros);
    suffix->mel = mel;
}

void DWT_ISA_NAME(dwt_ht_write_suffix)(quad_codes *quads, suffix_streams *suffix)
{
    const dwt_ht_tables *tables = dwt_ht_get_tables();
    write_mel(tables, quads, suffix);
    write_vlc(tables, quads, suffix);
}
