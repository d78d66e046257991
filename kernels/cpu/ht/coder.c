/* Sends each block to the narrowest lanes that hold its magnitudes, and the very deepest to plain C. */
#include "kernels/cpu/ht/coder.h"

#include "kernels/cpu/ht/decode.h"
#include "kernels/cpu/ht/encode.h"

static uint32_t encode(const dwt_block_samples *samples, uint8_t *bytes)
{
    uint32_t length;
    if (DWT_ISA_NAME(dwt_ht_encode_16)(samples, bytes, &length) ||
        DWT_ISA_NAME(dwt_ht_encode_32)(samples, bytes, &length))
        return length;
    return dwt_ht_reference_encode(samples, bytes);
}

static bool locate(dwt_ht_layout *layout, const dwt_block_code *code, const dwt_block_samples *samples)
{
    /* The bytes are seldom in the cache, and VLC runs the wrong way for the processor to guess. */
    prefetch(code->bytes, code->length);
    return dwt_ht_locate(layout, code->bytes, code->length, code->refinement_length, samples->planes,
                         code->missing_planes, code->passes);
}

/* A quad's rho, placed as the top left quad of a group. */
static unsigned spread_rho(unsigned entry)
{
    const unsigned rho = entry >> DWT_HT_E_K_SHIFT | entry >> DWT_HT_MARKS_SHIFT;
    return (rho & 3) | (rho & 12) << 2;
}

static void mark_significant(const dwt_ht_refinement *block, const quad_reader *quads)
{
    for (uint32_t y = 0; y < block->height; y += 4) {
        const uint16_t *top = quads->entries + first_quad(quads, y / 2);
        const uint16_t *bottom = y + 2 < block->height ? top + quads->across + 1 : top;
        for (uint32_t x = 0; x < block->width; x += 4, top += 2, bottom += 2) {
            const unsigned marked =
                spread_rho(top[0]) | spread_rho(bottom[0]) << 2 | spread_rho(top[1]) << 8 | spread_rho(bottom[1]) << 10;
            dwt_ht_group_of(block, x, y)->significant = (uint16_t)(marked & dwt_ht_group_inside(block, x, y));
        }
    }
}

/* With the quads' patterns and residuals read: SigProp and MagRef (T.814 7.4, 7.5), and then MagSgn (7.3.8). */
static bool finish_block(const quad_reader *quads, const dwt_block_code *code, const dwt_ht_layout *layout,
                         const dwt_block_samples *samples)
{
    dwt_ht_group groups[DWT_HT_MAX_GROUPS + LANES_32 / 4];
    const block_store store = {*samples,
                               layout->plane,
                               layout->passes,
                               (float)(1u << layout->plane) * (0.5f * samples->step),
                               {groups, samples->width, samples->height, samples->style & DWT_STYLE_CAUSAL}};
    if (layout->passes > 1) {
        memset(groups, 0, sizeof groups);
        mark_significant(&store.refinement, quads);
        dwt_ht_decode_refinement(&store.refinement, code->bytes + layout->lcup, layout->lref, layout->passes);
    }
    magsgn_stream magsgn;
    DWT_ISA_NAME(dwt_ht_unstuff_magsgn)(&magsgn, code->bytes, layout);
    /* Few blocks come near the depth that their headers allow, so narrow lanes are always tried first. */
    const unsigned limit = dwt_ht_exponent_limit(code->missing_planes);
    return DWT_ISA_NAME(dwt_ht_read_magsgn_16)(quads, &magsgn, DWT_MIN(limit, DEEPEST_16), &store) ||
           (limit > DEEPEST_16 &&
            DWT_ISA_NAME(dwt_ht_read_magsgn_32)(quads, &magsgn, DWT_MIN(limit, DEEPEST_32), &store)) ||
           (limit > DEEPEST_32 && dwt_ht_reference_decode(code, samples));
}

static bool decode(const dwt_block_code *code, const dwt_block_samples *samples)
{
    dwt_ht_layout layout;
    if (!locate(&layout, code, samples))
        return false;
    quad_reader quads;
    DWT_ISA_NAME(dwt_ht_open_quads)(&quads, code->bytes, &layout, samples);
    DWT_ISA_NAME(dwt_ht_read_quads)(&quads, 1);
    return finish_block(&quads, code, &layout, samples);
}

/* Reading VLC is one long chain of dependent steps, so two blocks of one shape are read in step. */
static void decode_two(const dwt_block_code codes[2], const dwt_block_samples samples[2], bool valid[2])
{
    dwt_ht_layout layouts[2];
    if (samples[0].width != samples[1].width || samples[0].height != samples[1].height ||
        !locate(&layouts[0], &codes[0], &samples[0]) || !locate(&layouts[1], &codes[1], &samples[1])) {
        for (int i = 0; i < 2; i++)
            valid[i] = decode(&codes[i], &samples[i]);
        return;
    }
    quad_reader readers[2];
    for (int i = 0; i < 2; i++)
        DWT_ISA_NAME(dwt_ht_open_quads)(&readers[i], codes[i].bytes, &layouts[i], &samples[i]);
    DWT_ISA_NAME(dwt_ht_read_quads)(readers, 2);
    for (int i = 0; i < 2; i++)
        valid[i] = finish_block(&readers[i], &codes[i], &layouts[i], &samples[i]);
}

const dwt_ht_coder DWT_ISA_NAME(dwt_ht_coder) = {encode, decode, decode_two};
