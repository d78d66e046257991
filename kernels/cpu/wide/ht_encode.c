/* The HT cleanup pass (T.814 7.3) for magnitudes of up to 37 bits, a pair of quads at a time. */
#include "kernels/cpu/ht/packer.h"
#include "kernels/cpu/ht/tables.h"
#include "kernels/cpu/wide/quads.h"

/* A row of samples as the cleanup pass sees them, with zeros up to a whole pair of quads. */
typedef struct sample_row {
    uint64_t v[DWT_HT_MAX_SIDE + 4]; /* T.814's 2 * (magnitude - 1) + sign */
    exponent_row exponents;
} sample_row;

typedef struct encoder {
    const dwt_ht_codebook *codebook;
    const dwt_ht_tables *tables;
    packer magsgn, vlc;
    dwt_ht_mel_writer mel;
} encoder;

/*
 * Returns whether any sample is significant. Vectors cannot count bits, so an exponent is read from a double: with the
 * bits of 2^52 set above it, an integer reads as itself plus 2^52.
 */
static bool load_row(sample_row *restrict row, const dwt_wide *restrict coefficients, size_t width)
{
    const dwt_wide two_to_52 = {.real = 0x1p52};
    int64_t any = 0;
    for (size_t x = 0; x < width; x++) {
        const int64_t value = coefficients[x].integer, sign = -(int64_t)(value < 0),
                      is_significant = -(int64_t)(value != 0);
        const int64_t v = (2 * ((value ^ sign) - sign) - 2 - sign) & is_significant;
        dwt_wide odd = {.integer = two_to_52.integer | v | 1};
        odd.real -= two_to_52.real;
        row->v[x] = (uint64_t)v;
        row->exponents.at[x + 1] = (uint8_t)((((uint64_t)odd.integer >> 52) - 1022) & (uint64_t)is_significant);
        any |= value;
    }
    return any;
}

static void clear_row(sample_row *row, size_t first, size_t end)
{
    memset(row->v + first, 0, (end - first) * sizeof *row->v);
    row->exponents.at[0] = 0;
    memset(row->exponents.at + 1 + first, 0, end - first + 1);
}

/* Writes all of a quad but its U-VLC, and returns its u. `rho` comes in as that of the quad before. */
DWT_INLINE unsigned encode_quad(encoder *coder, const sample_row *above, const sample_row *top,
                                const sample_row *bottom, size_t x, bool is_first_row, unsigned *rho)
{
    const unsigned context = quad_context(is_first_row, above->exponents.at + x, *rho);
    unsigned exponents[4], greatest = 0, tops = 0;
    *rho = 0;
#pragma GCC unroll 4
    for (size_t n = 0; n < 4; n++) {
        exponents[n] = (n % 2 ? bottom : top)->exponents.at[1 + x + n / 2];
        greatest = DWT_MAX(greatest, exponents[n]);
        *rho |= (unsigned)(exponents[n] != 0) << n;
    }
    if (context == 0) {
        dwt_ht_mel_put(&coder->mel, *rho != 0);
        if (!*rho)
            return 0;
    }
    const unsigned kappa = quad_kappa(above->exponents.at + x, *rho), bound = DWT_MAX(greatest, kappa);
#pragma GCC unroll 4
    for (size_t n = 0; n < 4; n++)
        tops |= (unsigned)(exponents[n] == greatest) << n;
    const dwt_ht_codeword word =
        coder->codebook->by_pattern[is_first_row][context][*rho][tops & -(unsigned)(greatest > kappa)];
    pack(&coder->vlc, word.bits, word.length);
#pragma GCC unroll 4
    for (size_t n = 0; n < 4; n++) {
        const unsigned length = (bound - (word.e_k >> n & 1)) & -(unsigned)(exponents[n] != 0);
        pack(&coder->magsgn, low_bits((n % 2 ? bottom : top)->v[x + n / 2], length), length);
    }
    return bound - kappa;
}

DWT_INLINE void encode_quad_row(encoder *coder, const sample_row *above, const sample_row *top,
                                const sample_row *bottom, size_t width, bool is_first_row)
{
    unsigned rho = 0;
    for (size_t x = 0; x < width; x += 4) {
        const unsigned u_a = encode_quad(coder, above, top, bottom, x, is_first_row, &rho);
        const unsigned u_b = x + 2 < width ? encode_quad(coder, above, top, bottom, x + 2, is_first_row, &rho) : 0;
        if (!is_first_row && (u_a | u_b) < DWT_HT_U_RANGE) {
            const uint32_t code = coder->tables->pair_codes[u_b * DWT_HT_U_RANGE + u_a];
            pack(&coder->vlc, code & UINT16_MAX, code >> 16);
            continue;
        }
        const dwt_ht_pair_mode mode = dwt_ht_choose_pair_mode(is_first_row, u_a, u_b);
        if (mode != DWT_HT_PAIR_PLAIN)
            dwt_ht_mel_put(&coder->mel, mode == DWT_HT_PAIR_LARGE);
        const dwt_ht_bits code = dwt_ht_encode_extended_pair(mode, u_a, u_b);
        pack(&coder->vlc, code.bits, code.length);
    }
}

uint32_t DWT_ISA_NAME(dwt_wide_encode)(const dwt_wide_block *block, uint8_t *bytes, dwt_scratch scratch)
{
    uint8_t *packed_magsgn =
        DWT_TAKE(scratch, uint8_t, DWT_HT_MAX_SAMPLES / 8 * (DWT_MAX_WIDE_PLANES + 1) + PACKER_SLACK);
    uint8_t packed_vlc[DWT_WIDE_VLC_ROOM + PACKER_SLACK], vlc_bytes[DWT_WIDE_VLC_ROOM + DWT_VECTOR_BYTES];
    uint8_t mel_bytes[DWT_HT_MEL_ROOM(DWT_HT_MAX_QUADS)];
    /* Scup will take the place of VLC's first four bits. */
    encoder coder = {
        dwt_ht_get_codebook(), dwt_ht_get_tables(), {packed_magsgn, 0, 0}, {packed_vlc, 15, 4}, {.at = mel_bytes}};
    const size_t width = block->width, padded = DIVANDRND(width, 4) * 4;
    sample_row *top = DWT_TAKE(scratch, sample_row, 1), *bottoms = DWT_TAKE(scratch, sample_row, 2);
    clear_row(top, width, padded);
    clear_row(&bottoms[0], width, padded);
    clear_row(&bottoms[1], 0, padded);
    bool any = false;
    for (size_t y = 0; y < block->height; y += 2) {
        sample_row *bottom = &bottoms[y / 2 % 2];
        const sample_row *above = &bottoms[1 - y / 2 % 2];
        any |= load_row(top, block->coefficients + y * block->pitch, width);
        if (y + 1 < block->height)
            any |= load_row(bottom, block->coefficients + (y + 1) * block->pitch, width);
        else
            clear_row(bottom, 0, padded);
        if (y == 0)
            encode_quad_row(&coder, above, top, bottom, width, true);
        else
            encode_quad_row(&coder, above, top, bottom, width, false);
    }
    if (!any)
        return 0;
    dwt_ht_writer magsgn = stuff(bytes, packed_magsgn, &coder.magsgn, false);
    const dwt_ht_writer vlc = stuff(vlc_bytes, packed_vlc, &coder.vlc, true);
    return dwt_ht_finish_cleanup(&magsgn, &coder.mel, mel_bytes, &vlc);
}
