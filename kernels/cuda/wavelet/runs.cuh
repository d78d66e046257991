/* A run is what one lane holds of one row of an array, packed in words as memory has it. */
#ifndef DWT_KERNELS_CUDA_WAVELET_RUNS_CUH
#define DWT_KERNELS_CUDA_WAVELET_RUNS_CUH

#include "kernels/cuda/wavelet/place.cuh"

template <int BYTES> constexpr int WIDEST_ACCESS = BYTES % 16 == 0 ? 16 : BYTES % 8 == 0 ? 8 : 4;

template <typename Element, int LENGTH> struct alignas(WIDEST_ACCESS<LENGTH * sizeof(Element)>) run {
    static constexpr int WORDS = LENGTH * sizeof(Element) / 4;
    uint32_t words[WORDS];
};

template <typename Element, int LENGTH> DWT_DEVICE int32_t element_of(const run<Element, LENGTH> &packed, int i)
{
    constexpr int IN_WORD = 4 / sizeof(Element);
    return (Element)(packed.words[i / IN_WORD] >> (i % IN_WORD * 8 * sizeof(Element)));
}

template <int LENGTH> DWT_DEVICE float element_of(const run<float, LENGTH> &packed, int i)
{
    return __uint_as_float(packed.words[i]);
}

/* Left to itself the compiler shifts an upper half down first. */
template <int LENGTH> DWT_DEVICE float float_of(const run<int16_t, LENGTH> &packed, int i)
{
#ifdef __CUDA_ARCH__
    float both[2];
    asm("{ .reg .b16 low, high; mov.b32 {low, high}, %2; cvt.rn.f32.s16 %0, low; cvt.rn.f32.s16 %1, high; }"
        : "=f"(both[0]), "=f"(both[1])
        : "r"(packed.words[i / 2]));
    return both[i % 2];
#else
    return (float)element_of(packed, i);
#endif
}

DWT_DEVICE uint32_t bits_of(int32_t value)
{
    return (uint32_t)value;
}

DWT_DEVICE uint32_t bits_of(float value)
{
    return __float_as_uint(value);
}

DWT_DEVICE uint32_t join_bytes(uint32_t low, uint32_t high)
{
    return __byte_perm(low, high, 0x0040);
}

DWT_DEVICE uint32_t join_halves(uint32_t low, uint32_t high)
{
    return __byte_perm(low, high, 0x5410);
}

/* The run of value(0), value(1) and so on. */
template <typename Element, int LENGTH, typename Source> DWT_DEVICE run<Element, LENGTH> pack_run(Source value)
{
    run<Element, LENGTH> packed;
#pragma unroll
    for (int i = 0; i < packed.WORDS; i++) {
        if constexpr (sizeof(Element) == 4)
            packed.words[i] = bits_of(value(i));
        else if constexpr (sizeof(Element) == 2)
            packed.words[i] = join_halves(value(2 * i), value(2 * i + 1));
        else
            packed.words[i] =
                join_halves(join_bytes(value(4 * i), value(4 * i + 1)), join_bytes(value(4 * i + 2), value(4 * i + 3)));
    }
    return packed;
}

#endif
