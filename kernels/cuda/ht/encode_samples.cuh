/*
 * What one lane of the encoder sees of a block: a patch of two rows of four words. A NARROW word holds two neighbouring
 * samples, so the patch has four quads; otherwise it holds one, and the patch has two.
 */
#ifndef DWT_KERNELS_CUDA_HT_ENCODE_SAMPLES_CUH
#define DWT_KERNELS_CUDA_HT_ENCODE_SAMPLES_CUH

#include "kernels/common/quantiser.h"
#include "kernels/cuda/ht/bits.cuh"

template <bool NARROW> struct patch {
    static constexpr unsigned QUADS = NARROW ? 4 : 2, WIDTH = 2 * QUADS;
    uint32_t values[2][4];      /* 2 (magnitude - 1) + sign, or 0 */
    uint32_t significant[2][4]; /* 1 or 0 */
    uint32_t above[6];          /* values | significant in the row above, with a word more at each side */
};

struct sample_source {
    const uint8_t *first;
    size_t row_bytes;
    uint32_t width, height;
    dwt_coefficient_type type;
    bool aligned;
    float inverse_step, ceiling;
    uint32_t greatest;
};

DWT_DEVICE sample_source open_samples(const dwt_cuda_block *block)
{
    sample_source source;
    source.first = (const uint8_t *)block->coefficients;
    source.type = (dwt_coefficient_type)block->type;
    source.row_bytes = block->pitch * dwt_coefficient_size(source.type);
    source.width = block->width;
    source.height = block->height;
    source.aligned = (uintptr_t)source.first % sizeof(uint4) == 0;
    source.inverse_step = source.type == DWT_COEFFICIENT_F32 ? 1.0f / block->step : 0;
    source.ceiling = dwt_magnitude_ceiling(block->planes);
    source.greatest = (1u << block->planes) - 1;
    return source;
}

/* Loads COUNT words of both rows as they are in memory, with zeros outside the block. */
template <typename Sample, unsigned COUNT>
DWT_DEVICE void load_words(uint32_t words[2][COUNT], const sample_source *source, uint32_t x, uint32_t y)
{
    constexpr unsigned PER_WORD = sizeof(uint32_t) / sizeof(Sample);
    const uint8_t *first = source->first + y * source->row_bytes + x * sizeof(Sample);
    if (COUNT % 4 == 0 && source->aligned && x + COUNT * PER_WORD <= source->width && y + 1 < source->height) {
#pragma unroll
        for (int i = 0; i < 2 * (int)(COUNT / 4); i++) {
            const uint4 vector = __ldg((const uint4 *)(first + i % 2 * source->row_bytes) + i / 2);
            memcpy(&words[i % 2][i / 2 * 4], &vector, sizeof vector);
        }
        return;
    }
#pragma unroll
    for (unsigned row = 0; row < 2; row++) {
        const Sample *samples = (const Sample *)(first + row * source->row_bytes);
        const int present = y + row < source->height ? (int)(source->width - x) : 0;
#pragma unroll
        for (unsigned i = 0; i < COUNT * PER_WORD; i++) {
            const uint32_t sample = (int)i < present ? __ldg(samples + i) : 0;
            words[row][i / PER_WORD] = i % PER_WORD ? words[row][i / PER_WORD] | sample << 16 : sample;
        }
    }
}

/* Whatever the coefficients, the values are below 2^15. */
DWT_DEVICE void load_halves(patch<true> *samples, const sample_source *source, uint32_t x, uint32_t y)
{
    uint32_t words[2][4];
    load_words<uint16_t, 4>(words, source, x, y);
#pragma unroll
    for (unsigned i = 0; i < 8; i++) {
        const uint32_t word = words[i / 4][i % 4], doubled = 2 * word & ~EACH_HALF;
        samples->values[i / 4][i % 4] = __viaddmax_s16x2_relu(doubled, 0xFFFEFFFE, ~doubled);
        samples->significant[i / 4][i % 4] = __vminu2(word, EACH_HALF);
    }
}

template <bool IS_FLOAT> DWT_DEVICE uint32_t magnitude_of(uint32_t word, const sample_source *source)
{
    if (IS_FLOAT)
        return dwt_quantise(__uint_as_float(word), source->inverse_step, source->ceiling);
    return min((int32_t)word < 0 ? 0 - word : word, source->greatest);
}

/* From a word a sample, with its sign in bit 31. */
template <bool IS_FLOAT, bool NARROW>
DWT_DEVICE void quantise_patch(patch<NARROW> *samples, const uint32_t words[2][patch<NARROW>::WIDTH],
                               const sample_source *source)
{
#pragma unroll
    for (unsigned i = 0; i < 8; i++) {
        const uint32_t *word = &words[i / 4][NARROW ? i % 4 * 2 : i % 4];
        uint32_t *value = &samples->values[i / 4][i % 4], *significant = &samples->significant[i / 4][i % 4];
        const uint32_t left = magnitude_of<IS_FLOAT>(word[0], source);
        if constexpr (NARROW) {
            const uint32_t magnitudes = left + (magnitude_of<IS_FLOAT>(word[1], source) << 16);
            const uint32_t signs = __byte_perm(word[0], word[1], 0x7632) >> 15 & EACH_HALF;
            *significant = __vminu2(magnitudes, EACH_HALF);
            *value = __viaddmax_s16x2(2 * magnitudes + signs, 0xFFFEFFFE, 0);
        } else {
            *significant = min(left, 1u);
            *value = max((int32_t)(2 * left + (word[0] >> 31) - 2), 0);
        }
    }
}

/* Sets all but `above`. */
template <bool NARROW>
DWT_DEVICE void load_patch(patch<NARROW> *samples, const sample_source *source, uint32_t x, uint32_t y)
{
    constexpr unsigned WIDTH = patch<NARROW>::WIDTH;
    uint32_t words[2][WIDTH];
    if (source->type != DWT_COEFFICIENT_I16) {
        load_words<uint32_t, WIDTH>(words, source, x, y);
        if (source->type == DWT_COEFFICIENT_F32)
            quantise_patch<true>(samples, words, source);
        else
            quantise_patch<false>(samples, words, source);
    } else if constexpr (NARROW) {
        load_halves(samples, source, x, y);
    } else {
        uint32_t halves[2][WIDTH / 2];
        load_words<uint16_t, WIDTH / 2>(halves, source, x, y);
#pragma unroll
        for (unsigned i = 0; i < 2 * WIDTH; i++)
            words[i % 2][i / 2] = (int16_t)(halves[i % 2][i / 4] >> (i & 2) * 8);
        quantise_patch<false>(samples, words, source);
    }
}

/* The rest describe quad q of a patch. */

/* Sample n, with anything above its 16 bits if it is NARROW. */
template <bool NARROW> DWT_DEVICE uint32_t value_of(const patch<NARROW> *samples, unsigned q, unsigned n)
{
    return NARROW ? samples->values[n % 2][q] >> n / 2 * 16 : samples->values[n % 2][2 * q + n / 2];
}

/* A set of samples, from words that hold 1 or 0 for each. */
template <bool NARROW> DWT_DEVICE uint32_t set_of_samples(const uint32_t flags[2][4], unsigned q)
{
    if constexpr (NARROW)
        return flags[0][q] + (flags[1][q] << 8);
    return flags[0][2 * q] + (flags[1][2 * q] << 8) + (flags[0][2 * q + 1] << 16) + (flags[1][2 * q + 1] << 24);
}

template <bool NARROW> DWT_DEVICE uint32_t samples_with_bit(const patch<NARROW> *samples, unsigned q, unsigned bit)
{
    uint32_t flags[2][4];
#pragma unroll
    for (unsigned i = 0; i < 8; i++)
        flags[i / 4][i % 4] = samples->values[i / 4][i % 4] >> bit & (NARROW ? EACH_HALF : 1);
    return set_of_samples<NARROW>(flags, q);
}

template <bool NARROW> DWT_DEVICE uint32_t or_of_values(const patch<NARROW> *samples, unsigned q)
{
    const uint32_t(*values)[4] = samples->values;
    if constexpr (NARROW)
        return or_of_halves(values[0][q] | values[1][q]);
    return values[0][2 * q] | values[1][2 * q] | values[0][2 * q + 1] | values[1][2 * q + 1];
}

/* Returns what the four samples above add to the quad's context, and gives their OR. */
template <bool NARROW> DWT_DEVICE uint32_t look_above(const patch<NARROW> *samples, unsigned q, uint32_t *all)
{
    const uint32_t *above = samples->above + (NARROW ? q : 2 * q);
    if constexpr (NARROW) {
        const uint32_t sides = above[1] | flanking_halves(above[0], above[2]);
        *all = or_of_halves(sides);
        return __dp4a(__vminu2(sides, EACH_HALF), 1u | 4u << 16, 0u);
    }
    const uint32_t left = above[0] | above[1], right = above[2] | above[3];
    *all = left | right;
    return min(left, 1u) + 4 * min(right, 1u);
}

#endif
