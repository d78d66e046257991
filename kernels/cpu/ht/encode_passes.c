/* Blocks whose cleanup pass stops above the lowest plane, as transcoding needs. */
#include "kernels/common/recoding.h"
#include "kernels/cpu/ht/reference.h"

/* Parts each index into what the cleanup pass codes and the bit below that. `block` starts as zeros. */
static void split_indices(const dwt_block_samples *samples, unsigned plane, int32_t *upper,
                          const dwt_ht_refinement *block)
{
    const dwt_block_samples source = *samples;
    for (uint32_t y = 0; y < source.height; y++)
        for (uint32_t x = 0; x < source.width; x++) {
            bool negative;
            const uint32_t magnitude = dwt_ht_load_magnitude(&source, x, y, &negative) >> (plane - 1);
            *upper++ = dwt_ht_split_sample(dwt_ht_group_of(block, x, y), dwt_ht_group_bit(x, y), magnitude, negative);
        }
}

static void encode_split(const dwt_ht_coder *coder, const dwt_block_samples *samples, unsigned plane, unsigned passes,
                         uint8_t *bytes, dwt_block_code *code, dwt_scratch scratch)
{
    int32_t *indices = DWT_TAKE(scratch, int32_t, DWT_HT_MAX_SAMPLES + DWT_BLOCK_ROW_SLACK / sizeof(int32_t));
    dwt_ht_group groups[DWT_HT_MAX_GROUPS] = {0};
    const dwt_ht_refinement block = {groups, samples->width, samples->height, samples->style & DWT_STYLE_CAUSAL};
    split_indices(samples, plane, indices, &block);

    const dwt_block_samples upper = {.coefficients = indices,
                                     .pitch = samples->width,
                                     .width = samples->width,
                                     .height = samples->height,
                                     .type = DWT_COEFFICIENT_I32,
                                     .planes = (uint8_t)(samples->planes - plane)};
    code->length = coder->encode(&upper, bytes, scratch);
    uint8_t spare[DWT_HT_REFINEMENT_ROOM(DWT_HT_MAX_SAMPLES)];
    if (code->length && passes > 1)
        code->refinement_length = dwt_ht_encode_refinement(&block, passes, bytes + code->length, spare);
    code->length += code->refinement_length;
}

dwt_block_code dwt_ht_encode_passes(const dwt_ht_coder *coder, const dwt_block_samples *samples, unsigned plane,
                                    unsigned passes, uint8_t *bytes, dwt_scratch scratch)
{
    dwt_block_code code = {.bytes = bytes};
    if (plane)
        encode_split(coder, samples, plane, passes, bytes, &code, scratch);
    else
        code.length = coder->encode(samples, bytes, scratch);
    if (code.length) {
        code.passes = (uint8_t)(code.refinement_length ? passes : 1);
        code.missing_planes = (uint8_t)(samples->planes - 1 - plane);
    }
    return code;
}
