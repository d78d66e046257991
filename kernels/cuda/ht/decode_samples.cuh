/* How the decoder stores a pair of quads: two rows of four coefficients. */
#ifndef DWT_KERNELS_CUDA_HT_DECODE_SAMPLES_CUH
#define DWT_KERNELS_CUDA_HT_DECODE_SAMPLES_CUH

#include "kernels/common/quantiser.h"
#include "kernels/cuda/ht/bits.cuh"

struct sample_sink {
    uint8_t *first;
    size_t row_bytes;
    uint32_t width, height;
    dwt_coefficient_type type;
    bool aligned;
    float step;
};

DWT_DEVICE sample_sink open_sink(const dwt_cuda_block *block)
{
    sample_sink sink;
    sink.first = (uint8_t *)block->coefficients;
    sink.type = (dwt_coefficient_type)block->type;
    sink.row_bytes = block->pitch * dwt_coefficient_size(sink.type);
    sink.width = block->width;
    sink.height = block->height;
    sink.aligned = (uintptr_t)sink.first % (4 * dwt_coefficient_size(sink.type)) == 0;
    sink.step = block->step;
    return sink;
}

/* Stores the part that lies in the block. Each row is given as it will be in memory. */
template <typename Sample, typename Row>
DWT_DEVICE void store_rows(const sample_sink *sink, uint32_t x, uint32_t y, Row upper, Row lower)
{
    uint8_t *first = sink->first + y * sink->row_bytes + x * sizeof(Sample);
    if (sink->aligned && x + 4 <= sink->width && y + 1 < sink->height) {
        __stcs((Row *)first, upper);
        __stcs((Row *)(first + sink->row_bytes), lower);
        return;
    }
    Sample samples[2][4];
    memcpy(samples[0], &upper, sizeof upper);
    memcpy(samples[1], &lower, sizeof lower);
#pragma unroll
    for (unsigned i = 0; i < 8; i++)
        if (x + i % 4 < sink->width && y + i / 4 < sink->height)
            __stcs((Sample *)(first + i / 4 * sink->row_bytes) + i % 4, samples[i / 4][i % 4]);
}

DWT_DEVICE uint2 low_halves(const uint32_t row[4])
{
    return make_uint2(__byte_perm(row[0], row[1], 0x5410), __byte_perm(row[2], row[3], 0x5410));
}

DWT_DEVICE void store_words(const sample_sink *sink, uint32_t x, uint32_t y, const uint32_t rows[2][4])
{
    store_rows<uint32_t>(sink, x, y, make_uint4(rows[0][0], rows[0][1], rows[0][2], rows[0][3]),
                         make_uint4(rows[1][0], rows[1][1], rows[1][2], rows[1][3]));
}

/* From a word a coefficient, whatever the block's type. */
DWT_DEVICE void store_pair(const sample_sink *sink, uint32_t x, uint32_t y, const uint32_t rows[2][4])
{
    if (sink->type == DWT_COEFFICIENT_I16)
        store_rows<uint16_t>(sink, x, y, low_halves(rows[0]), low_halves(rows[1]));
    else
        store_words(sink, x, y, rows);
}

DWT_DEVICE uint32_t restore(const sample_sink *sink, uint32_t magnitude, unsigned lowest, bool negative)
{
    if (sink->type == DWT_COEFFICIENT_F32)
        return __float_as_uint(dwt_restore_float(magnitude, lowest, negative, sink->step));
    return (uint32_t)dwt_restore_integer(magnitude, lowest, negative);
}

/*
 * What restore() and store_pair() do at plane 0, for two samples at once. Each half of [row][quad] holds a sample's
 * value, 2 (magnitude - 1) + sign, or whether it is significant.
 */
DWT_DEVICE void store_narrow_pair(const sample_sink *sink, uint32_t x, uint32_t y, const uint32_t values[2][2],
                                  const uint32_t significant[2][2])
{
    uint32_t rows[2][4], halves[2][2];
    if (sink->type == DWT_COEFFICIENT_F32) {
#pragma unroll
        for (unsigned i = 0; i < 8; i++) {
            const uint32_t value = values[i / 4][i / 2 % 2], ones = significant[i / 4][i / 2 % 2], half = i % 2 * 16;
            const float middle = (float)(uint16_t)(((value | ones) + 2 * ones) >> half) * (0.5f * sink->step);
            rows[i / 4][i % 4] = __float_as_uint(middle) ^ (value << (31 - half) & 0x80000000u);
        }
        store_words(sink, x, y, rows);
        return;
    }
#pragma unroll
    for (unsigned i = 0; i < 4; i++) {
        const uint32_t value = values[i / 2][i % 2], signs = value & EACH_HALF;
        halves[i / 2][i % 2] = ((value - signs) / 2 + significant[i / 2][i % 2] - signs) ^ signs * 0xFFFF;
    }
    if (sink->type == DWT_COEFFICIENT_I16) {
        store_rows<uint16_t>(sink, x, y, make_uint2(halves[0][0], halves[0][1]),
                             make_uint2(halves[1][0], halves[1][1]));
        return;
    }
#pragma unroll
    for (unsigned i = 0; i < 8; i++)
        rows[i / 4][i % 4] = (int16_t)(halves[i / 4][i / 2 % 2] >> i % 2 * 16);
    store_words(sink, x, y, rows);
}

#endif
