#include "tests/unit/kernels/classic/inputs.h"
#include "tests/support/scratch.h"

#include <stdlib.h>
#include <string.h>

static const float input_step = 0.25f; /* a power of two, so that quantising is exact */

enum {
    FLOAT_BITS = 24,
    FRACTION_BITS = 8,
};

/* Drops any bits of the value that a float cannot hold. */
static float coefficient_for(test_random *random, int32_t *value)
{
    const int shift = (int)dwt_bit_length((uint32_t)abs(*value)) - FLOAT_BITS;
    if (shift > 0)
        *value = *value / (1 << shift) * (1 << shift);
    const float fraction = shift + FRACTION_BITS > 0 ? 0 : ldexpf((float)(uint8_t)random_bits(random), -FRACTION_BITS);
    const bool is_negative = *value ? *value < 0 : random_bits(random) & 1;
    return ((float)*value + (is_negative ? -fraction : fraction)) * input_step;
}

void make_input(test_random *random, encoder_input *input, dwt_coefficient_type type)
{
    reference_block *block = &input->block;
    const size_t pitch = (size_t)block->width / 8 * 8 + 8;
    input->size = pitch * (size_t)block->height * dwt_coefficient_size(type) + DWT_BLOCK_ROW_SLACK;
    void *coefficients = memset(allocate(input->size), CASE_BACKGROUND, input->size);
    input->samples = (dwt_block_samples){.coefficients = coefficients,
                                         .pitch = pitch,
                                         .width = (uint32_t)block->width,
                                         .height = (uint32_t)block->height,
                                         .type = type,
                                         .orientation = block->orientation,
                                         .step = type == DWT_COEFFICIENT_F32 ? input_step : 0,
                                         .planes = (uint8_t)block->planes,
                                         .style = (uint8_t)block->style};
    for (int i = 0; i < block->width * block->height; i++) {
        const size_t at = (size_t)(i / block->width) * pitch + (size_t)(i % block->width);
        if (type == DWT_COEFFICIENT_F32)
            ((float *)coefficients)[at] = coefficient_for(random, &block->values[i]);
        else if (type == DWT_COEFFICIENT_I32)
            ((int32_t *)coefficients)[at] = block->values[i];
        else
            ((int16_t *)coefficients)[at] = (int16_t)block->values[i];
    }
}

void random_input(test_random *random, encoder_input *input, unsigned style, int area_log2)
{
    const dwt_coefficient_type type = (dwt_coefficient_type)random_between(random, 0, DWT_COEFFICIENT_F32);
    const int32_t most_planes = type == DWT_COEFFICIENT_I16 ? 15 : DWT_MAX_WRITTEN_PLANES;
    const int32_t planes = random_between(random, 0, 7) ? random_between(random, 1, most_planes / 2) : most_planes;
    random_block(random, &input->block, style, (unsigned)planes, area_log2);
    make_input(random, input, type);
}

static int32_t hard_value(test_random *random, unsigned kind, int x, int y)
{
    const int32_t most = (1 << DWT_MAX_WRITTEN_PLANES) - 1;
    switch (kind) {
    case HARD_ZEROS:
        return 0;
    case HARD_DEEPEST_NOISE:
        return random_between(random, -most, most);
    case HARD_BROKEN_RUNS:
        return x % 2 == 0 || y % 4 ? -1 : 0;
    case HARD_LONG_CHAIN:
        return x == 0 && y == 0 ? 2 : 1;
    case HARD_RARE_ONES:
        return x == 0 && y == 0 ? 1 << 20 : y > 60 && x % 29 == 28;
    default:
        return random_between(random, -40, 40);
    }
}

void hard_input(test_random *random, encoder_input *input, unsigned kind, unsigned style)
{
    reference_block *block = &input->block;
    block->width = kind == HARD_NARROWEST ? 4 : kind == HARD_FLATTEST ? 1024 : 64;
    block->height = REFERENCE_MAX_SAMPLES / block->width;
    block->orientation = (dwt_orientation)random_between(random, DWT_BAND_LL, DWT_BAND_HH);
    block->style = style;
    block->planes = DWT_MAX_WRITTEN_PLANES;
    for (int at = 0; at < REFERENCE_MAX_SAMPLES; at++)
        block->values[at] = hard_value(random, kind, at % block->width, at / block->width);
    make_input(random, input, DWT_COEFFICIENT_I32);
}

double exact_magnitude(const encoder_input *input, int x, int y)
{
    const dwt_block_samples *samples = &input->samples;
    if (samples->type != DWT_COEFFICIENT_F32)
        return abs(input->block.values[y * input->block.width + x]);
    return fabsf(((const float *)samples->coefficients)[(size_t)y * samples->pitch + (size_t)x]) / input_step;
}

dwt_classic_output encode_on_cpu(const encoder_input *input, dwt_isa isa, bool wants_gains)
{
    dwt_classic_output output = {
        .room = allocate(dwt_classic_room(&input->samples)), .wants_lengths = true, .wants_gains = wants_gains};
    dwt_classic_encode(isa, &input->samples, &output, test_scratch());
    return output;
}
