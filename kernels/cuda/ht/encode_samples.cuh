/*
 * What one lane of the encoder sees of a block: a quad run of two rows of four words. A NARROW word holds two
 * neighbouring samples, so the quad run has four quads; otherwise it holds one, and the quad run has two.
 */
#ifndef DWT_KERNELS_CUDA_HT_ENCODE_SAMPLES_CUH
#define DWT_KERNELS_CUDA_HT_ENCODE_SAMPLES_CUH

#include "kernels/common/quantiser.h"
#include "kernels/cuda/ht/bits.cuh"

template <bool NARROW> struct quad_run {
    static constexpr unsigned QUADS = NARROW ? 4 : 2, WIDTH = 2 * QUADS;
    uint32_t values[2][4];      /* 2 (magnitude - 1) + sign, or 0 */
    uint32_t significant[2][4]; /* 1 or 0 */
    uint32_t above[6];          /* values | significant in the row above, with a word more at each side */
};

/* Rows are padded to a power of two, so that a lane finds its place without dividing. */
struct quad_run_place {
    uint32_t index, column, row; /* in quad runs */
    uint32_t columns, rows_a_step;
    int quads; /* from here to the end of the row; 0 or less outside the block */
};

struct sample_source {
    const void *first;
    uint32_t pitch, width, height;
    uint32_t vector_width; /* 0 if the block is not aligned */
    dwt_coefficient_type type;
    float inverse_step, ceiling;
    uint32_t greatest;
    uint32_t blanks; /* how many of the latest quad runs were all zeros; a row of them lies above the block */
};

DWT_DEVICE sample_source open_samples(const dwt_cuda_block *block)
{
    return {block->coefficients,
            block->pitch,
            block->width,
            block->height,
            (uintptr_t)block->coefficients % sizeof(uint4) ? 0u : block->width,
            (dwt_coefficient_type)block->type,
            block->type == DWT_COEFFICIENT_F32 ? 1.0f / block->step : 0,
            dwt_magnitude_ceiling(block->planes),
            (1u << block->planes) - 1,
            DWT_HT_MAX_SIDE};
}

DWT_DEVICE void prefetch(const void *address)
{
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
#else
    (void)address;
#endif
}

/* Loads COUNT words of both rows as they are in memory, with zeros outside the block. */
template <typename Sample, unsigned COUNT>
DWT_DEVICE void load_words(uint32_t words[2][COUNT], const sample_source *source, const quad_run_place *place)
{
    constexpr unsigned PER_WORD = sizeof(Sample) == 2 ? 2 : 1;
    const uint32_t x = place->column * COUNT * PER_WORD, y = 2 * place->row;
    const Sample *first = (const Sample *)source->first + ((size_t)y * source->pitch + x);
    if (COUNT % 4 == 0 && x + COUNT * PER_WORD <= source->vector_width && y + 1 < source->height) {
#pragma unroll
        for (int i = 0; i < 2 * (int)(COUNT / 4); i++) {
            const uint4 vector = __ldg((const uint4 *)(first + i % 2 * source->pitch) + i / 2);
            memcpy(&words[i % 2][i / 2 * 4], &vector, sizeof vector);
        }
        /* For the next step. Neighbouring lanes share a cache line, so each asks for one of the two rows. */
        const uint32_t ahead = 2 * place->rows_a_step + dwt_lane() % 2;
        if (y + ahead < source->height)
            prefetch(first + (size_t)ahead * source->pitch);
        return;
    }
#pragma unroll
    for (unsigned row = 0; row < 2; row++) {
        const Sample *samples = first + row * source->pitch;
        const int present = y + row < source->height ? (int)(source->width - x) : 0;
#pragma unroll
        for (unsigned i = 0; i < COUNT * PER_WORD; i++) {
            const uint32_t sample = (int)i < present ? __ldg(samples + i) : 0;
            words[row][i / PER_WORD] = i % PER_WORD ? words[row][i / PER_WORD] | sample << 16 : sample;
        }
    }
}

/* Whatever the coefficients, the values are below 2^15. */
DWT_DEVICE void convert_halves(quad_run<true> *samples, const uint32_t words[2][4])
{
#pragma unroll
    for (unsigned i = 0; i < 8; i++) {
        const uint32_t word = words[i / 4][i % 4], doubled = __vadd2(word, word);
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
DWT_DEVICE void quantise_quad_run(quad_run<NARROW> *samples, const uint32_t words[2][quad_run<NARROW>::WIDTH],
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

/* By the whole warp. Returns true if these quad runs are blank, and so are all that their contexts come from. */
template <bool IS_FLOAT, unsigned COUNT>
DWT_DEVICE bool amid_blanks(const uint32_t words[2][COUNT], sample_source *source, const quad_run_place *place)
{
    uint32_t any = 0;
    float largest = 0;
#pragma unroll
    for (unsigned i = 0; i < 2 * COUNT; i++) {
        any |= words[i % 2][i / 2];
        largest = fmaxf(largest, fabsf(__uint_as_float(words[i % 2][i / 2])));
    }
    const uint32_t lanes = __ballot_sync(DWT_ALL_LANES, IS_FLOAT ? largest * source->inverse_step >= 1 : any);
    source->blanks = lanes ? __clz((int)lanes) : source->blanks + DWT_WARP;
    return source->blanks > DWT_WARP + place->columns;
}

template <bool IS_FLOAT, bool NARROW>
DWT_DEVICE bool load_word_quad_run(quad_run<NARROW> *samples, sample_source *source, const quad_run_place *place)
{
    uint32_t words[2][quad_run<NARROW>::WIDTH];
    load_words<uint32_t, quad_run<NARROW>::WIDTH>(words, source, place);
    if (amid_blanks<IS_FLOAT, quad_run<NARROW>::WIDTH>(words, source, place))
        return false;
    quantise_quad_run<IS_FLOAT>(samples, words, source);
    return true;
}

template <bool NARROW>
DWT_DEVICE bool load_half_quad_run(quad_run<NARROW> *samples, sample_source *source, const quad_run_place *place)
{
    constexpr unsigned WIDTH = quad_run<NARROW>::WIDTH;
    uint32_t halves[2][WIDTH / 2];
    load_words<uint16_t, WIDTH / 2>(halves, source, place);
    if (amid_blanks<false, WIDTH / 2>(halves, source, place))
        return false;
    if constexpr (NARROW) {
        convert_halves(samples, halves);
    } else {
        uint32_t words[2][WIDTH];
#pragma unroll
        for (unsigned i = 0; i < 2 * WIDTH; i++)
            words[i % 2][i / 2] = (int16_t)(halves[i % 2][i / 4] >> (i & 2) * 8);
        quantise_quad_run<false>(samples, words, source);
    }
    return true;
}

/* By the whole warp. Sets all but `above`, or returns false if every quad is a MEL event 0 and nothing more. */
template <bool NARROW>
DWT_DEVICE bool load_quad_run(quad_run<NARROW> *samples, sample_source *source, const quad_run_place *place)
{
    if (source->type == DWT_COEFFICIENT_I16)
        return load_half_quad_run(samples, source, place);
    if (source->type == DWT_COEFFICIENT_F32)
        return load_word_quad_run<true>(samples, source, place);
    return load_word_quad_run<false>(samples, source, place);
}

/* The rest describe quad q of a quad run. */

/* Sample n, with anything above its 16 bits if it is NARROW. */
template <bool NARROW> DWT_DEVICE uint32_t value_of(const quad_run<NARROW> *samples, unsigned q, unsigned n)
{
    return NARROW ? samples->values[n % 2][q] >> n / 2 * 16 : samples->values[n % 2][2 * q + n / 2];
}

/* As a set of samples. */
template <bool NARROW> DWT_DEVICE uint32_t significant_samples(const quad_run<NARROW> *samples, unsigned q)
{
    const uint32_t(*flags)[4] = samples->significant;
    if constexpr (NARROW)
        return flags[0][q] + (flags[1][q] << 8);
    return flags[0][2 * q] + (flags[1][2 * q] << 8) + (flags[0][2 * q + 1] << 16) + (flags[1][2 * q + 1] << 24);
}

/* Adds the weights of the samples whose values have this bit. */
template <bool NARROW>
DWT_DEVICE uint32_t add_weights_with_bit(uint32_t sum, const quad_run<NARROW> *samples, unsigned q, unsigned bit)
{
#pragma unroll
    for (unsigned n = 0; n < (NARROW ? 2 : 4); n++)
        sum = __dp4a(value_of(samples, q, n) >> bit & (NARROW ? EACH_HALF : 1), DWT_HT_SAMPLE_WEIGHTS >> 8 * n, sum);
    return sum;
}

template <bool NARROW> DWT_DEVICE uint32_t or_of_values(const quad_run<NARROW> *samples, unsigned q)
{
    const uint32_t(*values)[4] = samples->values;
    if constexpr (NARROW)
        return or_of_halves(values[0][q] | values[1][q]);
    return values[0][2 * q] | values[1][2 * q] | values[0][2 * q + 1] | values[1][2 * q + 1];
}

/* Returns what the four samples above add to the quad's context, and gives their OR for kappa_of(). */
template <bool NARROW> DWT_DEVICE uint32_t look_above(const quad_run<NARROW> *samples, unsigned q, uint32_t *all)
{
    const uint32_t *above = samples->above + (NARROW ? q : 2 * q);
    if constexpr (NARROW) {
        const uint32_t sides = above[1] | flanking_halves(above[0], above[2]);
        *all = or_of_halves(sides) | 2;
        return __dp4a(__vminu2(sides, EACH_HALF), 1u | 4u << 16, 0u);
    }
    const uint32_t left = above[0] | above[1], right = above[2] | above[3];
    *all = left | right | 2;
    return min(left, 1u) + 4 * min(right, 1u);
}

#endif
