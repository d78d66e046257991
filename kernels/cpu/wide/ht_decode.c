/* The HT decoder for magnitudes of up to 37 bits, a pair of quads at a time. segment.h says what is valid. */
#include "kernels/cpu/ht/decode.h"
#include "kernels/cpu/wide/quads.h"

enum {
    /* The most that a block can read, with what bits_at() loads beyond. */
    READ_AHEAD = 16,
    WIDE_VLC_BYTES = DWT_HT_MAX_QUADS * DWT_WIDE_QUAD_VLC_BITS / 8 + READ_AHEAD,
    WIDE_MAGSGN_BYTES = DWT_HT_MAX_SAMPLES * (DWT_MAX_WIDE_PLANES + 2) / 8 + READ_AHEAD,
};

typedef struct decoder {
    const dwt_ht_tables *tables;
    const uint8_t *vlc, *magsgn; /* without their stuffing */
    size_t vlc_position, magsgn_position;
    dwt_ht_mel_reader mel;
    unsigned run, exponent_limit;
} decoder;

/* A row of quads: T.814's v + 1 for each sample, or 0 if it is not significant. */
typedef struct quad_row {
    uint64_t values[2][DWT_HT_MAX_SIDE];
} quad_row;

/* T.814 7.3.5. Gives the quad's entry, as tables.h lays it out. */
DWT_INLINE unsigned decode_codeword(decoder *coder, uint64_t *bits, const uint8_t *above, bool is_first_row,
                                    unsigned left_rho)
{
    const unsigned context = quad_context(is_first_row, above, left_rho);
    if (context == 0 && !dwt_ht_mel_get(&coder->mel, &coder->run))
        return 0;
    const unsigned start = DWT_HT_EVENT + (context & 1) * DWT_HT_ABOVE_LEFT + (context >> 1 & 1) * DWT_HT_LEFT +
                           (context >> 2) * DWT_HT_ABOVE_RIGHT;
    const unsigned entry = is_first_row ? coder->tables->first_entries[1][context][*bits & 0x7F]
                                        : coder->tables->entries[start + (*bits & 0x7F)];
    *bits >>= entry & DWT_HT_LENGTH;
    coder->vlc_position += entry & DWT_HT_LENGTH;
    return entry;
}

DWT_INLINE unsigned rho_of(unsigned entry)
{
    return (entry >> DWT_HT_E_K_SHIFT | entry >> DWT_HT_MARKS_SHIFT) & 15;
}

/* T.814 7.3.6. */
DWT_INLINE void decode_offsets(decoder *coder, uint64_t bits, bool is_first_row, bool u_off_a, bool u_off_b,
                               unsigned u[2])
{
    dwt_ht_pair_mode mode = DWT_HT_PAIR_PLAIN;
    if (is_first_row && u_off_a && u_off_b)
        mode = dwt_ht_mel_get(&coder->mel, &coder->run) ? DWT_HT_PAIR_LARGE : DWT_HT_PAIR_SMALL;
    const size_t pair = 256 * ((size_t)mode + u_off_a + 2 * (size_t)u_off_b) + (uint8_t)bits;
    unsigned length = coder->tables->pair_lengths[pair];
    u[0] = coder->tables->pair_u[pair][0];
    u[1] = coder->tables->pair_u[pair][1];
    if (length > 8)
        length = dwt_ht_decode_pair(mode, u_off_a, u_off_b, (uint32_t)bits, u);
    if (u[0] >= DWT_HT_LEAST_EXTENDED_U || u[1] >= DWT_HT_LEAST_EXTENDED_U)
        length += dwt_ht_decode_extensions(mode, (uint32_t)(bits >> length), u);
    coder->vlc_position += length;
}

/* T.814 7.3.8. False if the quad's exponent bound is past the block's planes. */
DWT_INLINE bool decode_magsgn(decoder *coder, unsigned entry, unsigned u, size_t x, const exponent_row *above,
                              exponent_row *below, quad_row *row)
{
    const unsigned rho = rho_of(entry), e_k = entry >> DWT_HT_E_K_SHIFT, e_1 = e_k & entry >> DWT_HT_MARKS_SHIFT;
    const unsigned bound = quad_kappa(above->at + x, rho) + u;
    if (bound > coder->exponent_limit)
        return false;
#pragma GCC unroll 4
    for (size_t n = 0; n < 4; n++) {
        const uint64_t is_significant = -(uint64_t)(rho >> n & 1);
        const unsigned length = (bound - (e_k >> n & 1)) & (unsigned)is_significant;
        const uint64_t v = low_bits(bits_at(coder->magsgn, coder->magsgn_position), length) | (uint64_t)(e_1 >> n & 1)
                                                                                                  << length;
        coder->magsgn_position += length;
        row->values[n % 2][x + n / 2] = v - is_significant;
        if (n % 2)
            below->at[1 + x + n / 2] = (uint8_t)(exponent_of(v) & is_significant);
    }
    return true;
}

DWT_INLINE bool decode_quad_row(decoder *coder, const exponent_row *above, exponent_row *below, quad_row *row,
                                size_t width, bool is_first_row)
{
    unsigned left_rho = 0;
    for (size_t x = 0; x < width; x += 4) {
        const bool is_whole = x + 2 < width;
        uint64_t bits = bits_at(coder->vlc, coder->vlc_position);
        const unsigned a = decode_codeword(coder, &bits, above->at + x, is_first_row, left_rho);
        const unsigned b = is_whole ? decode_codeword(coder, &bits, above->at + x + 2, is_first_row, rho_of(a)) : 0;
        left_rho = rho_of(b);
        unsigned u[2];
        decode_offsets(coder, bits, is_first_row, a & DWT_HT_U_OFF, b & DWT_HT_U_OFF, u);
        if (!decode_magsgn(coder, a, u[0], x, above, below, row) ||
            (is_whole && !decode_magsgn(coder, b, u[1], x + 2, above, below, row)))
            return false;
    }
    return true;
}

/* Each is the middle of what a magnitude that is known down to `plane` may have been. */
static void store_row(dwt_wide *restrict coefficients, const uint64_t *restrict values, size_t width, unsigned plane)
{
    const uint64_t half = (uint64_t)1 << plane >> 1;
    for (size_t x = 0; x < width; x++) {
        const uint64_t middle = (((values[x] + 1) / 2 << plane) + half) & -(uint64_t)(values[x] != 0);
        const uint64_t sign = values[x] % 2 - 1;
        coefficients[x].integer = (int64_t)((middle ^ sign) - sign);
    }
}

/* SigProp and MagRef (T.814 7.4, 7.5), for a block that holds the cleanup pass's values unshifted. */
static void refine(const dwt_wide_block *block, const uint8_t *bytes, const dwt_ht_layout *layout)
{
    dwt_ht_group groups[DWT_HT_MAX_GROUPS];
    const dwt_ht_refinement passes = {groups, block->width, block->height, block->is_causal};
    memset(groups, 0, sizeof *groups * dwt_ht_group_count(&passes));
    for (uint32_t y = 0; y < block->height; y++)
        for (uint32_t x = 0; x < block->width; x++)
            dwt_ht_group_of(&passes, x, y)->significant |= (block->coefficients[y * block->pitch + x].integer != 0)
                                                           << dwt_ht_group_bit(x, y);
    dwt_ht_decode_refinement(&passes, bytes + layout->lcup, layout->lref, layout->passes);
    for (uint32_t y = 0; y < block->height; y++)
        for (uint32_t x = 0; x < block->width; x++) {
            int64_t *value = &block->coefficients[y * block->pitch + x].integer;
            bool negative = *value < 0;
            /* Refinement needs to know only that there are bits above its own, so a 2 stands in for them. */
            uint32_t low = *value ? 2 : 0;
            unsigned lowest = 1;
            dwt_ht_refine_sample(dwt_ht_group_of(&passes, x, y), dwt_ht_group_bit(x, y), layout->passes, &low, &lowest,
                                 &negative);
            const int64_t magnitude = (2 * (*value < 0 ? -*value : *value) + (low & 1)) << (layout->plane - 1);
            const int64_t middle = magnitude ? magnitude + ((int64_t)1 << (layout->plane - 1 + lowest) >> 1) : 0;
            *value = negative ? -middle : middle;
        }
}

bool DWT_ISA_NAME(dwt_wide_decode)(const dwt_block_code *code, const dwt_wide_block *block, dwt_scratch scratch)
{
    dwt_ht_layout layout;
    if (!dwt_ht_locate(&layout, code->bytes, code->length, code->refinement_length, block->planes, code->missing_planes,
                       code->passes))
        return false;
    uint8_t vlc[STUFFED(WIDE_VLC_BYTES) + 2 * UNSTUFFING_GAP];
    uint8_t *magsgn = DWT_TAKE(scratch, uint8_t, STUFFED(WIDE_MAGSGN_BYTES) + 2 * UNSTUFFING_GAP);
    decoder coder = {.tables = dwt_ht_get_tables(),
                     .vlc = vlc,
                     .magsgn = magsgn,
                     .vlc_position = 4, /* after Scup */
                     .mel = dwt_ht_mel_open(code->bytes, &layout),
                     .exponent_limit = dwt_ht_exponent_limit(code->missing_planes)};
    const size_t width = block->width, quads = DIVANDRND(width, 2) * DIVANDRND(block->height, 2);
    DWT_ISA_NAME(dwt_ht_unstuff_both)
    (vlc, quads * DWT_WIDE_QUAD_VLC_BITS / 8 + READ_AHEAD, magsgn, quads * coder.exponent_limit / 2 + READ_AHEAD,
     code->bytes, &layout);

    exponent_row exponents[2];
    memset(exponents[0].at, 0, width + 4);
    memset(exponents[1].at, 0, width + 4);
    quad_row *row = DWT_TAKE(scratch, quad_row, 1);
    for (size_t y = 0; y < block->height; y += 2) {
        for (size_t i = 0; i < 2 && y + i < block->height; i++)
            prefetch(block->coefficients + (y + i) * block->pitch, width * sizeof(dwt_wide));
        const exponent_row *above = &exponents[y / 2 % 2];
        exponent_row *below = &exponents[1 - y / 2 % 2];
        if (!(y == 0 ? decode_quad_row(&coder, above, below, row, width, true)
                     : decode_quad_row(&coder, above, below, row, width, false)))
            return false;
        for (size_t i = 0; i < 2 && y + i < block->height; i++)
            store_row(block->coefficients + (y + i) * block->pitch, row->values[i], width,
                      layout.passes > 1 ? 0 : layout.plane);
    }
    if (layout.passes > 1)
        refine(block, code->bytes, &layout);
    return true;
}
