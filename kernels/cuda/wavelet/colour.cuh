/* Between a pixel's samples and the values that are lifted: level shift, range and the colour transforms. */
#ifndef DWT_KERNELS_CUDA_WAVELET_COLOUR_CUH
#define DWT_KERNELS_CUDA_WAVELET_COLOUR_CUH

#include "kernels/common/colour.h"
#include "kernels/cuda/wavelet/place.cuh"

typedef struct sample_range {
    int32_t shift, half;
} sample_range;

DWT_DEVICE sample_range range_of(dwt_sampling sampling)
{
    return {dwt_level_shift(sampling.bits, sampling.is_signed), (int32_t)1 << (sampling.bits - 1)};
}

DWT_DEVICE int32_t clamp_sample(int32_t sample, sample_range depth)
{
    return min(max(sample, depth.shift - depth.half), depth.shift + depth.half - 1);
}

/* A sample that does not fit is clamped, so that the coefficients stay within the planes that the coder expects. */
DWT_DEVICE int32_t check_sample(int32_t sample, sample_range depth, bool &out_of_range)
{
    const int32_t clamped = clamp_sample(sample, depth);
    out_of_range |= clamped != sample;
    return clamped;
}

DWT_DEVICE int32_t to_sample(int32_t value, sample_range depth)
{
    return max(min(value, depth.half - 1) + depth.shift, depth.shift - depth.half);
}

DWT_DEVICE int32_t to_sample(float value, sample_range depth)
{
    return dwt_round_sample(value, depth.half) + depth.shift;
}

/*
 * dwt_round_sample() of value(0), value(1) and so on to the whole range of a signed type, packed in a word. No decoded
 * value is NaN.
 */
template <typename Signed, typename Source> DWT_DEVICE uint32_t round_to_word(Source value)
{
    uint32_t word = 0;
#ifdef __CUDA_ARCH__
    const auto whole = [&](int i) { return __float2int_rn(value(i)); };
    if constexpr (sizeof(Signed) == 1) {
        asm("cvt.pack.sat.s8.s32.b32 %0, %1, %2, 0;" : "=r"(word) : "r"(whole(3)), "r"(whole(2)));
        asm("cvt.pack.sat.s8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(whole(1)), "r"(whole(0)));
    } else {
        asm("cvt.pack.sat.s16.s32 %0, %1, %2;" : "=r"(word) : "r"(whole(1)), "r"(whole(0)));
    }
#else
    constexpr int BITS = 8 * sizeof(Signed);
    for (int i = 0; i < 32 / BITS; i++)
        word |= (uint32_t)(dwt_round_sample(value(i), 1 << (BITS - 1)) & ((1 << BITS) - 1)) << i * BITS;
#endif
    return word;
}

DWT_DEVICE void from_rgb(int32_t &first, int32_t &second, int32_t &third)
{
    const int32_t red = first, green = second, blue = third;
    first = DWT_RCT_Y(red, green, blue);
    second = DWT_RCT_CB(green, blue);
    third = DWT_RCT_CR(red, green);
}

DWT_DEVICE void from_rgb(float &first, float &second, float &third)
{
    const float red = first, green = second, blue = third;
    first = DWT_ICT_Y(red, green, blue);
    second = DWT_ICT_CB(first, blue);
    third = DWT_ICT_CR(first, red);
}

DWT_DEVICE void to_rgb(int32_t &first, int32_t &second, int32_t &third)
{
    const int32_t y = first, cb = second, cr = third;
    second = DWT_RCT_GREEN(y, cb, cr);
    first = cr + second;
    third = cb + second;
}

DWT_DEVICE void to_rgb(float &first, float &second, float &third)
{
    const float y = first, cb = second, cr = third;
    first = DWT_ICT_RED(y, cr);
    second = DWT_ICT_GREEN(y, cb, cr);
    third = DWT_ICT_BLUE(y, cb);
}

#endif
