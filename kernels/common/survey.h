/*
 * A survey counts how large a picture's 9/7 coefficients are, from which rate control forecasts what any step would
 * give. It looks at some of the squares of 8 x 8 in each band. The counts are integers, so back ends agree.
 */
#ifndef DWT_KERNELS_COMMON_SURVEY_H
#define DWT_KERNELS_COMMON_SURVEY_H

#include <math.h>
#include <string.h>

#include "kernels/common/portable.h"

enum {
    DWT_SURVEY_SIDE_LOG2 = 3,
    DWT_SURVEY_SIDE = 1 << DWT_SURVEY_SIDE_LOG2,
    DWT_SURVEY_SCALES = DWT_SURVEY_SIDE_LOG2 + 1,
    /* A bin is the top of a float: eight an octave, from 2^-8 steps to 2^40. The outer bins take what lies beyond. */
    DWT_SURVEY_BIN_SHIFT = 20,
    DWT_SURVEY_FIRST_BIN = (127 - 8) * 8,
    DWT_SURVEY_BINS = 48 * 8,
};

/* At scale s, how many squares of side 2^s have their greatest magnitude in each bin. */
typedef struct dwt_survey {
    uint64_t counts[DWT_SURVEY_SCALES][DWT_SURVEY_BINS];
} dwt_survey;

/* The same for a part of the picture. */
typedef struct dwt_survey_part {
    uint32_t counts[DWT_SURVEY_SCALES][DWT_SURVEY_BINS];
} dwt_survey_part;

/*
 * A square is surveyed if the sum of its column and row is a multiple of this, and then counts as many times. Coarse
 * levels have few squares and many of the bytes, so more of theirs are taken.
 */
DWT_INLINE uint32_t dwt_survey_spacing(uint32_t level)
{
    return level > 3 ? 1 : 16u >> level;
}

/* From `column` to the first that is surveyed in this row. */
DWT_INLINE uint32_t dwt_columns_to_surveyed(uint32_t column, uint32_t row, uint32_t spacing)
{
    return (0 - column - row) & (spacing - 1);
}

/* A square never reaches past its code-block. Where it is cut short, zeros fill it. */
DWT_INLINE unsigned dwt_survey_side_log2(unsigned block_side_log2)
{
    return DWT_MIN(block_side_log2, (unsigned)DWT_SURVEY_SIDE_LOG2);
}

DWT_INLINE uint32_t dwt_survey_bin(float coefficient, float inverse_step)
{
    const float steps = fabsf(coefficient) * inverse_step;
    uint32_t bits;
    memcpy(&bits, &steps, sizeof bits);
    const uint32_t bin = DWT_MAX(bits >> DWT_SURVEY_BIN_SHIFT, (uint32_t)DWT_SURVEY_FIRST_BIN) - DWT_SURVEY_FIRST_BIN;
    return DWT_MIN(bin, DWT_SURVEY_BINS - 1u);
}

/* In steps. */
DWT_INLINE float dwt_survey_bin_start(uint32_t bin)
{
    const uint32_t bits = (DWT_SURVEY_FIRST_BIN + bin) << DWT_SURVEY_BIN_SHIFT;
    float start;
    memcpy(&start, &bits, sizeof start);
    return start;
}

/* On the GPU the threads of a block share the part. */
DWT_INLINE void dwt_add_to_count(uint32_t *count, uint32_t weight)
{
#ifdef __CUDA_ARCH__
    atomicAdd(count, weight);
#else
    *count += weight;
#endif
}

/* Takes the bin of each of a square's coefficients, and overwrites them. */
DWT_INLINE void dwt_survey_square(dwt_survey_part *part, uint32_t bins[DWT_SURVEY_SIDE][DWT_SURVEY_SIDE],
                                  uint32_t weight)
{
    DWT_UNROLLED
    for (unsigned scale = 0; scale < DWT_SURVEY_SCALES; scale++) {
        const unsigned side = DWT_SURVEY_SIDE >> scale;
        DWT_UNROLLED
        for (unsigned i = 0; i < side * side; i++) {
            const size_t x = i % side, y = i / side;
            if (scale) {
                const uint32_t upper = DWT_MAX(bins[2 * y][2 * x], bins[2 * y][2 * x + 1]);
                const uint32_t lower = DWT_MAX(bins[2 * y + 1][2 * x], bins[2 * y + 1][2 * x + 1]);
                bins[y][x] = DWT_MAX(upper, lower);
            }
            dwt_add_to_count(&part->counts[scale][bins[y][x]], weight);
        }
    }
}

#endif
