/* How the decoder stores a pair of quads: two rows of four coefficients. */
#ifndef DWT_KERNELS_CUDA_HT_DECODE_SAMPLES_CUH
#define DWT_KERNELS_CUDA_HT_DECODE_SAMPLES_CUH

#include "kernels/common/quantiser.h"
#include "kernels/cuda/ht/bits.cuh"

/* A place in a block, and how much of the block lies to its right and below. */
struct sample_sink {
    uint8_t *at;
    size_t row_bytes;
    int columns, rows;
    bool aligned;
    dwt_coefficient_type type;
    float step;
};

DWT_DEVICE sample_sink open_sink(const dwt_cuda_block *block)
{
    const size_t size = dwt_coefficient_size((dwt_coefficient_type)block->type);
    return {(uint8_t *)block->coefficients,
            block->pitch * size,
            block->width,
            block->height,
            ((uintptr_t)block->coefficients & (4 * size - 1)) == 0,
            (dwt_coefficient_type)block->type,
            block->step};
}

DWT_DEVICE sample_sink moved_by(sample_sink sink, uint32_t x, uint32_t y)
{
    sink.at += y * sink.row_bytes + x * dwt_coefficient_size(sink.type);
    sink.columns -= (int)x;
    sink.rows -= (int)y;
    return sink;
}

/* Stores the part that lies in the block. Each row is given as it will be in memory. */
template <typename Sample, typename Row> DWT_DEVICE void store_rows(const sample_sink *sink, Row upper, Row lower)
{
    if (sink->aligned && sink->columns >= 4 && sink->rows >= 2) {
        __stcs((Row *)sink->at, upper);
        __stcs((Row *)(sink->at + sink->row_bytes), lower);
        return;
    }
    if (sink->columns <= 0 || sink->rows <= 0)
        return;
    Sample samples[2][4];
    memcpy(samples[0], &upper, sizeof upper);
    memcpy(samples[1], &lower, sizeof lower);
#pragma unroll
    for (int i = 0; i < 8; i++)
        if (i % 4 < sink->columns && i / 4 < sink->rows)
            __stcs((Sample *)(sink->at + i / 4 * sink->row_bytes) + i % 4, samples[i / 4][i % 4]);
}

DWT_DEVICE uint2 low_halves(const uint32_t row[4])
{
    return make_uint2(__byte_perm(row[0], row[1], 0x5410), __byte_perm(row[2], row[3], 0x5410));
}

DWT_DEVICE void store_words(const sample_sink *sink, const uint32_t rows[2][4])
{
    store_rows<uint32_t>(sink, make_uint4(rows[0][0], rows[0][1], rows[0][2], rows[0][3]),
                         make_uint4(rows[1][0], rows[1][1], rows[1][2], rows[1][3]));
}

/* From a word a coefficient, whatever the block's type. */
DWT_DEVICE void store_pair(const sample_sink *sink, const uint32_t rows[2][4])
{
    if (sink->type == DWT_COEFFICIENT_I16)
        store_rows<uint16_t>(sink, low_halves(rows[0]), low_halves(rows[1]));
    else
        store_words(sink, rows);
}

DWT_DEVICE uint32_t restore(const sample_sink *sink, uint32_t magnitude, unsigned lowest, bool negative)
{
    if (sink->type == DWT_COEFFICIENT_F32)
        return __float_as_uint(dwt_restore_float(magnitude, lowest, negative, sink->step));
    if (sink->step != 0)
        return (uint32_t)dwt_restore_integer(2 * magnitude, lowest + 1, negative);
    return (uint32_t)dwt_restore_integer(magnitude, lowest, negative);
}

/*
 * The next two do what restore() and store_pair() do at plane 0, from samples in halves of words. Each half of
 * [row][quad] holds a value, 2 (magnitude - 1) + sign, or whether it is significant.
 */
DWT_DEVICE void store_narrow_floats(const sample_sink *sink, const uint32_t values[2][2],
                                    const uint32_t significant[2][2])
{
    uint32_t rows[2][4];
#pragma unroll
    for (unsigned i = 0; i < 8; i++) {
        const uint32_t value = values[i / 4][i / 2 % 2], ones = significant[i / 4][i / 2 % 2], half = i % 2 * 16;
        const float middle = (float)(uint16_t)(((value | ones) + 2 * ones) >> half) * (0.5f * sink->step);
        rows[i / 4][i % 4] = __float_as_uint(middle) ^ (value << (31 - half) & 0x80000000u);
    }
    store_words(sink, rows);
}

DWT_DEVICE void store_narrow_integers(const sample_sink *sink, const uint32_t values[2][2],
                                      const uint32_t significant[2][2])
{
    /*
     * With h = value / 2, a positive sample is h + 1 and a negative one ~h. In half steps they are 2h + 3 and its
     * negative, which differ in all bits but the lowest.
     */
    const bool whole = sink->step == 0;
    const uint32_t added = whole ? 2 : 3, taken = whole ? -3 : -1, inverted = whole ? 0xFFFF : 0xFFFE;
    uint32_t halves[2][2];
#pragma unroll
    for (unsigned i = 0; i < 4; i++) {
        const uint32_t value = values[i / 2][i % 2], signs = value & EACH_HALF;
        halves[i / 2][i % 2] = (value + added * significant[i / 2][i % 2] + taken * signs) >> whole ^ signs * inverted;
    }
    store_rows<uint16_t>(sink, make_uint2(halves[0][0], halves[0][1]), make_uint2(halves[1][0], halves[1][1]));
}

/* Floats may share a warp with 16-bit integers, where a low band meets quantised details. */
template <bool HAS_FLOATS>
DWT_DEVICE void store_narrow_pair(const sample_sink *sink, const uint32_t values[2][2],
                                  const uint32_t significant[2][2])
{
    if (HAS_FLOATS && sink->type == DWT_COEFFICIENT_F32)
        store_narrow_floats(sink, values, significant);
    else
        store_narrow_integers(sink, values, significant);
}

#endif
