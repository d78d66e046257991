/* The HT encoder as T.814 describes it, a pair of quads at a time. */
#include "kernels/common/ht/cxtvlc.h"
#include "kernels/common/ht/mel.h"
#include "kernels/common/ht/uvlc.h"
#include "kernels/cpu/ht/reference.h"

typedef struct encoder {
    const dwt_ht_codebook *codebook;
    const dwt_ht_values *values;
    dwt_ht_writer magsgn, vlc;
    dwt_ht_mel_writer mel;
} encoder;

/* Returns whether any is significant. */
static bool load_values(dwt_ht_values *values, const dwt_block_samples *samples)
{
    dwt_ht_clear_values(values, samples);
    bool any = false;
    for (uint32_t y = 0; y < samples->height; y++)
        for (uint32_t x = 0; x < samples->width; x++) {
            bool negative;
            const uint64_t magnitude = dwt_ht_load_magnitude(samples, x, y, &negative);
            values->at[y * values->width + x] = magnitude ? 2 * magnitude - 1 + negative : 0;
            any |= magnitude != 0;
        }
    return any;
}

/* Writes all of a quad but its U-VLC. */
static void encode_quad(encoder *coder, dwt_ht_quad *quad, unsigned left_rho)
{
    unsigned exponents[4], greatest = 0, top = 0;
    for (int n = 0; n < 4; n++) {
        exponents[n] = dwt_ht_exponent(coder->values, quad->x + n / 2, quad->y + n % 2);
        greatest = DWT_MAX(greatest, exponents[n]);
        quad->rho |= (unsigned)(exponents[n] != 0) << n;
    }
    const unsigned kappa = dwt_ht_kappa(coder->values, quad), bound = DWT_MAX(greatest, kappa);
    quad->u = bound - kappa;
    for (int n = 0; n < 4; n++)
        top |= (unsigned)(quad->u && exponents[n] == greatest) << n;

    const unsigned context = dwt_ht_context(coder->values, quad, left_rho);
    const dwt_ht_codeword word = coder->codebook->by_pattern[quad->y == 0][context][quad->rho][top];
    if (context == 0)
        dwt_ht_mel_put(&coder->mel, quad->rho != 0);
    dwt_ht_put_bits(&coder->vlc, word.bits, word.length);

    for (int n = 0; n < 4; n++)
        if (exponents[n]) {
            const unsigned length = bound - (word.e_k >> n & 1);
            const uint64_t v = dwt_ht_value(coder->values, quad->x + n / 2, quad->y + n % 2) - 1;
            dwt_ht_put_bits(&coder->magsgn, (uint32_t)(v & (((uint64_t)1 << length) - 1)), length);
        }
}

static void encode_quad_row(encoder *coder, int32_t y)
{
    unsigned left_rho = 0;
    for (int32_t x = 0; x < coder->values->width; x += 4) {
        dwt_ht_quad a = {.x = x, .y = y}, b = {.x = x + 2, .y = y};
        encode_quad(coder, &a, left_rho);
        if (b.x < coder->values->width)
            encode_quad(coder, &b, a.rho);
        left_rho = b.rho;

        const dwt_ht_pair_mode mode = dwt_ht_choose_pair_mode(y == 0, a.u, b.u);
        if (mode != DWT_HT_PAIR_PLAIN)
            dwt_ht_mel_put(&coder->mel, mode == DWT_HT_PAIR_LARGE);
        const dwt_ht_bits code = dwt_ht_encode_pair(mode, a.u, b.u);
        dwt_ht_put_bits(&coder->vlc, code.bits, code.length);
    }
}

uint32_t dwt_ht_reference_encode(const dwt_block_samples *samples, uint8_t *bytes, dwt_scratch scratch)
{
    dwt_ht_values *values = DWT_TAKE(scratch, dwt_ht_values, 1);
    if (!load_values(values, samples))
        return 0;
    uint8_t mel_bytes[DWT_HT_MEL_ROOM(DWT_HT_MAX_QUADS)], vlc_bytes[DWT_HT_VLC_ROOM(DWT_HT_MAX_QUADS)];
    encoder coder = {dwt_ht_get_codebook(),
                     values,
                     dwt_ht_start_writing(bytes, false),
                     dwt_ht_start_writing(vlc_bytes, true),
                     {.at = mel_bytes}};
    dwt_ht_put_bits(&coder.vlc, 15, 4);
    for (int32_t y = 0; y < values->height; y += 2)
        encode_quad_row(&coder, y);
    return dwt_ht_finish_cleanup(&coder.magsgn, &coder.mel, mel_bytes, &coder.vlc);
}
