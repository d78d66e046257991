/*
 * Packing 8-bit samples with AVX2, whose narrowing saturates and so does the clamping. Compilers do not find that, and
 * take twice as long. AVX-512 has no better shuffles of bytes until VBMI, so it uses this too.
 */
#include <immintrin.h>

enum {
    BYTE_RUN = 32 /* pixels */
};

/* Eight samples in 32 bits. What is too low for those, and NaN, becomes the lowest. */
DWT_INLINE __m256i load_integers(const void *at)
{
    const bool is_float = (coefficient)0.5 != 0;
    return is_float ? _mm256_cvtps_epi32(_mm256_min_ps(_mm256_set1_ps(INT8_MAX), _mm256_loadu_ps(at)))
                    : _mm256_loadu_si256(at);
}

/* A run of one channel, as signed bytes. Narrowing works within each half of a vector, so the order is then mended. */
DWT_INLINE __m256i load_signed_bytes(const coefficient *at)
{
    if (sizeof(coefficient) == sizeof(int16_t)) {
        const __m256i bytes = _mm256_packs_epi16(_mm256_loadu_si256((const void *)at),
                                                 _mm256_loadu_si256((const void *)(at + BYTE_RUN / 2)));
        return _mm256_permute4x64_epi64(bytes, _MM_SHUFFLE(3, 1, 2, 0));
    }
    const __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(load_integers(at), load_integers(at + 8)),
                                             _mm256_packs_epi32(load_integers(at + 16), load_integers(at + 24)));
    return _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

/* A channel's share of the `part`th 16 bytes of the pixels in each half. A negative index gives 0. */
DWT_INLINE __m256i spread_bytes(__m256i bytes, int channel, int channels, int part)
{
#define PIXEL_AT(i) ((16 * part + (i)) % channels == channel ? (16 * part + (i)) / channels : -1)
    return _mm256_shuffle_epi8(bytes, _mm256_setr_epi8(LANES_16(PIXEL_AT, 0), LANES_16(PIXEL_AT, 0)));
}

DWT_INLINE void convert_run(coefficient rgb[3][BYTE_RUN], const coefficient *const ycc[3], size_t x)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < BYTE_RUN; i += LANES) {
        vector colour[3] = {load(ycc[0] + x + i), load(ycc[1] + x + i), load(ycc[2] + x + i)};
        to_rgb(colour);
        for (int channel = 0; channel < 3; channel++)
            store(rgb[channel] + i, colour[channel]);
    }
}

/* The shuffles are constants only if the loop is unrolled whole, which clang does only for a constant bound. */
#define EACH_BELOW(i, count) _Pragma("GCC unroll 4") for (int(i) = 0; (i) < DWT_MOST_CHANNELS; (i)++) if ((i) < (count))

/* Needs a whole run at least. The last may overlap the one before. */
DWT_INLINE void pack_byte_runs(uint8_t *pixels, void *const *lines, size_t count, int channels, bool is_signed,
                               bool is_ycc)
{
    const __m256i shift = _mm256_set1_epi8((char)dwt_level_shift(8, is_signed));
    const coefficient *sources[DWT_MOST_CHANNELS];
    for (int channel = 0; channel < channels; channel++)
        sources[channel] = lines[channel];
    for (size_t next = 0; next < count; next += BYTE_RUN) {
        const size_t x = DWT_MIN(next, count - BYTE_RUN);
        coefficient rgb[3][BYTE_RUN];
        if (is_ycc)
            convert_run(rgb, sources, x);
        __m256i bytes[DWT_MOST_CHANNELS];
        EACH_BELOW(channel, channels)
        {
            bytes[channel] = load_signed_bytes(is_ycc ? rgb[channel] : sources[channel] + x);
        }
        __m128i *parts = (__m128i *)(pixels + x * channels);
        EACH_BELOW(part, channels)
        {
            __m256i woven = shift;
            EACH_BELOW(channel, channels)
            {
                woven ^= spread_bytes(bytes[channel], channel, channels, part);
            }
            _mm256_storeu2_m128i(parts + channels + part, parts + part, woven);
        }
    }
}

DWT_INLINE bool has_byte_runs(const dwt_packing *packing, size_t count)
{
    return packing->sample_bytes == 1 && packing->bits == 8 && packing->stride == packing->channels &&
           count >= BYTE_RUN;
}

static void pack_bytes(const dwt_packing *packing, uint8_t *pixels, void *const *lines, size_t count)
{
    if (packing->channels == 3)
        pack_byte_runs(pixels, lines, count, 3, packing->is_signed, false);
    else if (packing->channels == 4)
        pack_byte_runs(pixels, lines, count, 4, packing->is_signed, false);
    else
        pack_byte_runs(pixels, lines, count, 1, packing->is_signed, false);
}
