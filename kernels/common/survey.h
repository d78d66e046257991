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

typedef struct dwt_survey {
    /* At scale s, how many squares of side 2^s have their greatest magnitude in each bin. */
    uint64_t counts[DWT_SURVEY_SCALES][DWT_SURVEY_BINS];
    uint32_t first_spacing; /* that of the finest level: a power of 2 below 256 */
} dwt_survey;

/* The counts for a part of the picture. */
typedef struct dwt_survey_part {
    uint32_t counts[DWT_SURVEY_SCALES][DWT_SURVEY_BINS];
} dwt_survey_part;

/*
 * A square is surveyed if the sum of its column and row is a multiple of this, and then counts as many times. Coarse
 * levels have few squares and many of the bytes, so more of theirs are taken.
 */
DWT_INLINE uint32_t dwt_survey_spacing(const dwt_survey *survey, uint32_t level)
{
    return DWT_MAX(survey->first_spacing >> (DWT_MAX(level, 1u) - 1), 1u);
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

/* Takes the bin of each of a square's coefficients, row by row, and overwrites them. */
DWT_INLINE void dwt_survey_square(dwt_survey_part *part, uint32_t *bins, uint32_t weight)
{
    DWT_UNROLLED
    for (unsigned scale = 0; scale < DWT_SURVEY_SCALES; scale++) {
        const unsigned side = 1u << scale, half = side / 2, below = half * DWT_SURVEY_SIDE;
        DWT_UNROLLED
        for (unsigned y = 0; y < DWT_SURVEY_SIDE; y++) {
            DWT_UNROLLED
            for (unsigned x = 0; x < DWT_SURVEY_SIDE; x++) {
                if ((x | y) % side)
                    continue;
                const unsigned at = y * DWT_SURVEY_SIDE + x;
                const uint32_t upper = DWT_MAX(bins[at], bins[at + half]);
                const uint32_t lower = DWT_MAX(bins[at + below], bins[at + below + half]);
                bins[at] = DWT_MAX(upper, lower);
                dwt_add_to_count(&part->counts[scale][bins[at]], weight);
            }
        }
    }
}

#endif
