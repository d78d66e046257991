/* The HT encoder as T.814 describes it, a pair of quads at a time. */
#include <string.h>

#include "kernels/common/ht/cxtvlc.h"
#include "kernels/common/ht/mel.h"
#include "kernels/common/ht/refinement.h"
#include "kernels/common/ht/uvlc.h"
#include "kernels/common/quantiser.h"
#include "kernels/cpu/ht/plain.h"

typedef struct encoder {
    const dwt_ht_codebook *codebook;
    const dwt_ht_values *values;
    dwt_ht_writer magsgn, vlc;
    dwt_ht_mel_writer mel;
} encoder;

static uint32_t load_magnitude(const dwt_block_samples *samples, uint32_t x, uint32_t y, bool *negative)
{
    const size_t at = y * samples->pitch + x;
    if (samples->type == DWT_COEFFICIENT_F32) {
        const float coefficient = ((const float *)samples->coefficients)[at];
        *negative = coefficient < 0;
        return dwt_quantise(coefficient, 1.0f / samples->step, dwt_magnitude_ceiling(samples->planes));
    }
    const int32_t coefficient = samples->type == DWT_COEFFICIENT_I16 ? ((const int16_t *)samples->coefficients)[at]
                                                                     : ((const int32_t *)samples->coefficients)[at];
    *negative = coefficient < 0;
    return *negative ? 0 - (uint32_t)coefficient : (uint32_t)coefficient;
}

/* Returns whether any is significant. */
static bool load_values(dwt_ht_values *values, const dwt_block_samples *samples, unsigned plane)
{
    dwt_ht_clear_values(values, samples);
    bool any = false;
    for (uint32_t y = 0; y < samples->height; y++)
        for (uint32_t x = 0; x < samples->width; x++) {
            bool negative;
            const uint64_t magnitude = load_magnitude(samples, x, y, &negative) >> plane;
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

static uint32_t encode_cleanup(const dwt_block_samples *samples, unsigned plane, uint8_t *bytes)
{
    dwt_ht_values values;
    if (!load_values(&values, samples, plane))
        return 0;
    uint8_t mel_bytes[DWT_HT_MEL_ROOM(DWT_HT_MAX_QUADS)], vlc_bytes[DWT_HT_VLC_ROOM(DWT_HT_MAX_QUADS)];
    encoder coder = {dwt_ht_get_codebook(),
                     &values,
                     dwt_ht_start_writing(bytes, false),
                     dwt_ht_start_writing(vlc_bytes, true),
                     {.at = mel_bytes}};
    dwt_ht_put_bits(&coder.vlc, 15, 4);
    for (int32_t y = 0; y < values.height; y += 2)
        encode_quad_row(&coder, y);
    return dwt_ht_finish_cleanup(&coder.magsgn, &coder.mel, mel_bytes, &coder.vlc);
}

static uint32_t encode_refinement(const dwt_block_samples *samples, unsigned plane, unsigned passes, uint8_t *bytes)
{
    dwt_ht_group groups[DWT_HT_MAX_GROUPS] = {0};
    const dwt_ht_refinement block = {groups, samples->width, samples->height, samples->style & DWT_STYLE_CAUSAL};
    for (uint32_t y = 0; y < samples->height; y++)
        for (uint32_t x = 0; x < samples->width; x++) {
            bool negative;
            const uint32_t magnitude = load_magnitude(samples, x, y, &negative) >> (plane - 1);
            dwt_ht_group *group = dwt_ht_group_of(&block, x, y);
            const unsigned bit = dwt_ht_group_bit(x, y);
            group->significant |= (magnitude > 1) << bit;
            group->ones |= (magnitude & 1) << bit;
            group->negative |= negative << bit;
        }
    uint8_t scratch[DWT_HT_REFINEMENT_ROOM(DWT_HT_MAX_SAMPLES)];
    return dwt_ht_encode_refinement(&block, passes, bytes, scratch);
}

uint32_t dwt_ht_encode_plain(const dwt_block_samples *samples, uint8_t *bytes)
{
    return encode_cleanup(samples, 0, bytes);
}

dwt_block_code dwt_ht_encode_passes(const dwt_block_samples *samples, unsigned plane, unsigned passes, uint8_t *bytes)
{
    dwt_block_code code = {.bytes = bytes, .length = encode_cleanup(samples, plane, bytes)};
    if (!code.length)
        return code;
    if (passes > 1 && plane > 0)
        code.refinement_length = encode_refinement(samples, plane, passes, bytes + code.length);
    code.length += code.refinement_length;
    code.passes = (uint8_t)(code.refinement_length ? passes : 1);
    code.missing_planes = (uint8_t)(samples->planes - 1 - plane);
    return code;
}
