/* The HT block coder in plain C: the reference for every other, and the slow path for rare kinds of block. */
#ifndef DWT_KERNELS_CPU_HT_REFERENCE_H
#define DWT_KERNELS_CPU_HT_REFERENCE_H

#include <string.h>

#include "kernels/common/ht/mel.h"
#include "kernels/common/ht/stream.h"
#include "kernels/common/quantiser.h"
#include "kernels/cpu/ht/ht.h"

/* A block's cleanup values, with sides rounded up to even and no gap between rows. */
typedef struct dwt_ht_values {
    int32_t width, height;
    /* 2 * magnitude - 1 + sign: one more than T.814's v, so that 0 is an insignificant sample. */
    uint64_t at[DWT_HT_MAX_SAMPLES];
} dwt_ht_values;

typedef struct dwt_ht_quad {
    int32_t x, y;
    unsigned rho, e_k, e_1, u;
    bool u_off;
} dwt_ht_quad;

DWT_INLINE uint32_t dwt_ht_load_magnitude(const dwt_block_samples *samples, uint32_t x, uint32_t y, bool *negative)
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

DWT_INLINE void dwt_ht_clear_values(dwt_ht_values *values, const dwt_block_samples *samples)
{
    values->width = (int32_t)(samples->width + samples->width % 2);
    values->height = (int32_t)(samples->height + samples->height % 2);
    memset(values->at, 0, sizeof values->at[0] * (size_t)values->width * (size_t)values->height);
}

DWT_INLINE uint64_t dwt_ht_value(const dwt_ht_values *values, int32_t x, int32_t y)
{
    return x >= 0 && y >= 0 && x < values->width ? values->at[y * values->width + x] : 0;
}

DWT_INLINE unsigned dwt_ht_exponent(const dwt_ht_values *values, int32_t x, int32_t y)
{
    const uint64_t value = dwt_ht_value(values, x, y);
    return value ? dwt_bit_length((uint32_t)(value - 1) | 1) : 0;
}

DWT_INLINE unsigned dwt_ht_context(const dwt_ht_values *values, const dwt_ht_quad *quad, unsigned left_rho)
{
    const int32_t x = quad->x, above = quad->y - 1;
    if (quad->y == 0)
        return ((left_rho & 3) != 0) + 2 * (left_rho >> 2);
    return (dwt_ht_value(values, x - 1, above) || dwt_ht_value(values, x, above)) + 2 * (left_rho >> 2 != 0) +
           4 * (dwt_ht_value(values, x + 1, above) || dwt_ht_value(values, x + 2, above));
}

/* The predictor of a quad's exponent bound U. */
DWT_INLINE unsigned dwt_ht_kappa(const dwt_ht_values *values, const dwt_ht_quad *quad)
{
    unsigned greatest = 2;
    if (quad->rho & (quad->rho - 1))
        for (int32_t x = quad->x - 1; x <= quad->x + 2; x++)
            greatest = DWT_MAX(greatest, dwt_ht_exponent(values, x, quad->y - 1));
    return greatest - 1;
}

/* Ends the three streams and joins them after MagSgn's bytes. Returns the segment's length. */
DWT_INLINE uint32_t dwt_ht_finish_cleanup(dwt_ht_writer *magsgn, dwt_ht_mel_writer *mel, const uint8_t *mel_bytes,
                                          const dwt_ht_writer *vlc)
{
    dwt_ht_finish_magsgn(magsgn);
    const unsigned last_mel = dwt_ht_mel_finish(mel);
    uint8_t *const suffix = magsgn->bytes + magsgn->length;
    uint8_t *at = mempcpy(suffix, mel_bytes, (size_t)(mel->at - mel_bytes));
    at += dwt_ht_join(at, last_mel, mel->used, (unsigned)vlc->bits, vlc->used, vlc->length == 0);
    at = dwt_ht_append_reversed(at, vlc) + 1;
    dwt_ht_store_scup(at, (uint32_t)(at - suffix));
    return (uint32_t)(at - magsgn->bytes);
}

uint32_t dwt_ht_reference_encode(const dwt_block_samples *samples, uint8_t *bytes, dwt_scratch scratch);
bool dwt_ht_reference_decode(const dwt_block_code *code, const dwt_block_samples *samples, dwt_scratch scratch);

#endif
