/* Sends each block to the narrowest lanes that hold its magnitudes, and the very deepest to plain C. */
#include "kernels/cpu/ht/coder.h"

#include "kernels/cpu/ht/decode.h"
#include "kernels/cpu/ht/encode.h"

enum {
    DEEPEST_16 = 14,
    DEEPEST_32 = 30,
};

static uint32_t encode(const dwt_block_samples *samples, uint8_t *bytes)
{
    uint32_t length;
    if (DWT_ISA_NAME(dwt_ht_encode_16)(samples, bytes, &length) ||
        DWT_ISA_NAME(dwt_ht_encode_32)(samples, bytes, &length))
        return length;
    return dwt_ht_encode_plain(samples, bytes);
}

static bool locate(dwt_ht_layout *layout, const dwt_block_code *code, const dwt_block_samples *samples)
{
    return dwt_ht_locate(layout, code->bytes, code->length, code->refinement_length, samples->planes,
                         code->missing_planes, code->passes);
}

/* Few blocks come near the depth that their headers allow, so narrow lanes are always tried first. */
static bool read_magsgn(const quad_reader *quads, const dwt_block_code *code, const dwt_ht_layout *layout,
                        unsigned plane, const dwt_block_samples *samples)
{
    magsgn_stream magsgn;
    DWT_ISA_NAME(dwt_ht_unstuff_magsgn)(&magsgn, code->bytes, layout);
    const unsigned limit = dwt_ht_exponent_limit(code->missing_planes);
    return DWT_ISA_NAME(dwt_ht_read_magsgn_16)(quads, &magsgn, DWT_MIN(limit, DEEPEST_16), plane, samples) ||
           DWT_ISA_NAME(dwt_ht_read_magsgn_32)(quads, &magsgn, DWT_MIN(limit, DEEPEST_32), plane, samples);
}

static bool finish_block(const quad_reader *quads, const dwt_block_code *code, const dwt_ht_layout *layout,
                         const dwt_block_samples *samples)
{
    const bool direct =
        layout->passes == 1 && !samples->roi_shift && samples->planes < 8 * dwt_coefficient_size(samples->type) - 1;
    return (direct && read_magsgn(quads, code, layout, layout->plane, samples)) || dwt_ht_decode_plain(code, samples);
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
