/* The HT decoder as T.814 describes it, a pair of quads at a time. */
#include "kernels/common/ht/cxtvlc.h"
#include "kernels/common/ht/refinement.h"
#include "kernels/common/ht/uvlc.h"
#include "kernels/common/quantiser.h"
#include "kernels/cpu/ht/reference.h"

typedef struct decoder {
    const dwt_ht_codebook *codebook;
    dwt_ht_values *values;
    dwt_ht_reader magsgn, vlc;
    dwt_ht_mel_reader mel;
    unsigned run, exponent_limit;
} decoder;

/* A quad's significance pattern, from MEL and CxtVLC (T.814 7.3.5). */
static void decode_codeword(decoder *coder, dwt_ht_quad *quad, unsigned left_rho)
{
    const unsigned context = dwt_ht_context(coder->values, quad, left_rho);
    if (context == 0 && !dwt_ht_mel_get(&coder->mel, &coder->run))
        return;
    const dwt_ht_codeword word = coder->codebook->by_bits[quad->y == 0][context][dwt_ht_peek(&coder->vlc) & 0x7F];
    dwt_ht_skip(&coder->vlc, word.length);
    quad->rho = word.rho;
    quad->u_off = word.u_off;
    quad->e_k = word.e_k;
    quad->e_1 = word.e_1;
}

/* The unsigned residuals of a pair of quads (T.814 7.3.6). */
static void decode_offsets(decoder *coder, dwt_ht_quad *a, dwt_ht_quad *b)
{
    dwt_ht_pair_mode mode = DWT_HT_PAIR_PLAIN;
    if (a->y == 0 && a->u_off && b->u_off)
        mode = dwt_ht_mel_get(&coder->mel, &coder->run) ? DWT_HT_PAIR_LARGE : DWT_HT_PAIR_SMALL;
    unsigned u[2];
    dwt_ht_skip(&coder->vlc, dwt_ht_decode_pair(mode, a->u_off, b->u_off, dwt_ht_peek(&coder->vlc), u));
    a->u = u[0];
    b->u = u[1];
}

/*
 * The quad's exponent bound (T.814 7.3.7), and then its samples (7.3.8). False if the bound is past the block's planes.
 */
static bool decode_magsgn(decoder *coder, const dwt_ht_quad *quad)
{
    dwt_ht_values *values = coder->values;
    const unsigned bound = dwt_ht_kappa(values, quad) + quad->u;
    if (bound > coder->exponent_limit)
        return false;
    for (int n = 0; n < 4; n++)
        if (quad->rho >> n & 1) {
            const unsigned length = bound - (quad->e_k >> n & 1);
            const uint64_t v = dwt_ht_get_bits(&coder->magsgn, length) | (uint64_t)(quad->e_1 >> n & 1) << length;
            values->at[(quad->y + n % 2) * values->width + quad->x + n / 2] = v + 1;
        }
    return true;
}

/* The cleanup pass (T.814 7.3). */
static bool decode_cleanup(dwt_ht_values *values, const dwt_block_code *code, const dwt_ht_layout *layout)
{
    decoder coder = {.codebook = dwt_ht_get_codebook(),
                     .values = values,
                     .magsgn = dwt_ht_read_forward(code->bytes, layout->pcup, 0xFF),
                     .vlc = dwt_ht_read_vlc(code->bytes, layout),
                     .mel = dwt_ht_mel_open(code->bytes, layout),
                     .exponent_limit = dwt_ht_exponent_limit(code->missing_planes)};
    for (int32_t y = 0; y < values->height; y += 2) {
        unsigned left_rho = 0;
        for (int32_t x = 0; x < values->width; x += 4) {
            dwt_ht_quad a = {.x = x, .y = y}, b = {.x = x + 2, .y = y};
            decode_codeword(&coder, &a, left_rho);
            if (b.x < values->width)
                decode_codeword(&coder, &b, a.rho);
            left_rho = b.rho;
            decode_offsets(&coder, &a, &b);
            if (!decode_magsgn(&coder, &a) || !decode_magsgn(&coder, &b))
                return false;
        }
    }
    return true;
}

static void mark_significant(const dwt_ht_refinement *block, const dwt_ht_values *values)
{
    memset(block->groups, 0, sizeof *block->groups * dwt_ht_group_count(block));
    for (uint32_t y = 0; y < block->height; y++)
        for (uint32_t x = 0; x < block->width; x++)
            dwt_ht_group_of(block, x, y)->significant |= (dwt_ht_value(values, x, y) != 0) << dwt_ht_group_bit(x, y);
}

static void store_sample(const dwt_block_samples *samples, size_t at, uint32_t magnitude, unsigned lowest,
                         bool negative)
{
    if (samples->roi_shift)
        dwt_undo_roi(&magnitude, &lowest, samples->roi_shift);
    if (samples->type == DWT_COEFFICIENT_F32)
        ((float *)samples->coefficients)[at] = dwt_restore_float(magnitude, lowest, negative, samples->step);
    else if (samples->type == DWT_COEFFICIENT_I32)
        ((int32_t *)samples->coefficients)[at] = dwt_restore_integer(magnitude, lowest, negative);
    else
        ((int16_t *)samples->coefficients)[at] = (int16_t)dwt_restore_integer(magnitude, lowest, negative);
}

static void store_block(const dwt_block_samples *samples, const dwt_ht_values *values, const dwt_ht_layout *layout,
                        const dwt_ht_refinement *block)
{
    for (uint32_t y = 0; y < samples->height; y++)
        for (uint32_t x = 0; x < samples->width; x++) {
            const uint64_t value = dwt_ht_value(values, x, y);
            uint32_t magnitude = (uint32_t)((value + 1) / 2) << layout->plane;
            unsigned lowest = layout->plane;
            bool negative = value % 2 == 0;
            if (layout->passes > 1)
                dwt_ht_refine_sample(dwt_ht_group_of(block, x, y), dwt_ht_group_bit(x, y), layout->passes, &magnitude,
                                     &lowest, &negative);
            store_sample(samples, y * samples->pitch + x, magnitude, lowest, negative);
        }
}

bool dwt_ht_reference_decode(const dwt_block_code *code, const dwt_block_samples *samples, dwt_scratch scratch)
{
    dwt_ht_layout layout;
    if (!dwt_ht_locate(&layout, code->bytes, code->length, code->refinement_length, samples->planes,
                       code->missing_planes, code->passes))
        return false;
    dwt_ht_values *values = DWT_TAKE(scratch, dwt_ht_values, 1);
    dwt_ht_clear_values(values, samples);
    if (!decode_cleanup(values, code, &layout))
        return false;

    dwt_ht_group groups[DWT_HT_MAX_GROUPS];
    const dwt_ht_refinement block = {groups, samples->width, samples->height, samples->style & DWT_STYLE_CAUSAL};
    if (layout.passes > 1) {
        mark_significant(&block, values);
        dwt_ht_decode_refinement(&block, code->bytes + layout.lcup, layout.lref, layout.passes);
    }
    store_block(samples, values, &layout, &block);
    return true;
}
