/* From a classic block's bit planes to its coefficients, a cell at a time, in loops that the compiler vectorises. */
#include <string.h>

#include "kernels/cpu/classic/decode.h"

#define ROW_BITS(row)                                                                                                  \
    0x1u << (row), 0x10u << (row), 0x100u << (row), 0x1000u << (row), 0x10000u << (row), 0x100000u << (row),           \
        0x1000000u << (row), 0x10000000u << (row)

/* Each sample's bit in a cell's word, row by row. */
static const uint32_t sample_bits[DWT_CELL_SAMPLES] = {ROW_BITS(0), ROW_BITS(1), ROW_BITS(2), ROW_BITS(3)};

typedef union cell_coefficients {
    int16_t i16[DWT_CELL_SAMPLES];
    int32_t i32[DWT_CELL_SAMPLES];
    float f32[DWT_CELL_SAMPLES];
} cell_coefficients;

DWT_INLINE void restore_cell(cell_coefficients *out, const uint32_t *words, size_t plane_stride, dwt_depth depth,
                             const dwt_block_samples *samples, dwt_coefficient_type type, unsigned roi_shift)
{
    uint32_t bits[DWT_CELL_SAMPLES] = {0};
    for (unsigned plane = 1; plane <= depth.planes; plane++) {
        const uint32_t word = words[plane * plane_stride];
        for (unsigned i = 0; i < DWT_CELL_SAMPLES; i++)
            bits[i] = 2 * bits[i] + ((word & sample_bits[i]) == sample_bits[i]);
    }
    const uint32_t signs = words[0];
    const float step = samples->step;
    for (unsigned i = 0; i < DWT_CELL_SAMPLES; i++) {
        const dwt_magnitude magnitude = dwt_magnitude_of(bits[i], depth, roi_shift);
        const bool negative = signs & sample_bits[i];
        if (type == DWT_COEFFICIENT_F32)
            out->f32[i] = dwt_restore_float(magnitude.value, magnitude.lowest, negative, step);
        else if (type == DWT_COEFFICIENT_I32)
            out->i32[i] = dwt_restore_integer(magnitude.value, magnitude.lowest, negative);
        else
            out->i16[i] = (int16_t)dwt_restore_integer(magnitude.value, magnitude.lowest, negative);
    }
}

DWT_INLINE void store_cells(const uint32_t *words, dwt_depth depth, const dwt_block_samples *samples,
                            dwt_coefficient_type type, unsigned roi_shift)
{
    const size_t size = dwt_coefficient_size(type), pitch = samples->pitch * size, cell_pitch = DWT_CELL_COLUMNS * size;
    const uint32_t width = samples->width, height = samples->height;
    const size_t cells = dwt_count_cells(width, height);
    for (uint32_t y = 0; y < height; y += DWT_STRIPE_ROWS) {
        for (uint32_t x = 0; x < width; x += DWT_CELL_COLUMNS) {
            cell_coefficients cell;
            restore_cell(&cell, words++, cells, depth, samples, type, roi_shift);
            uint8_t *to = (uint8_t *)samples->coefficients + y * pitch + x * size;
            for (uint32_t row = 0; row < DWT_MIN(height - y, DWT_STRIPE_ROWS); row++) {
                const uint8_t *from = (const uint8_t *)&cell + row * cell_pitch;
                if (width - x >= DWT_CELL_COLUMNS)
                    memcpy(to + row * pitch, from, cell_pitch);
                else
                    memcpy(to + row * pitch, from, (width - x) * size);
            }
        }
    }
}

/* Each call is compiled apart, for its constants; regions of interest are too rare for that. */
void DWT_ISA_NAME(dwt_classic_store)(const uint32_t *planes, dwt_depth depth, const dwt_block_samples *samples)
{
    if (samples->roi_shift)
        store_cells(planes, depth, samples, samples->type, samples->roi_shift);
    else if (samples->type == DWT_COEFFICIENT_I16)
        store_cells(planes, depth, samples, DWT_COEFFICIENT_I16, 0);
    else if (samples->type == DWT_COEFFICIENT_I32)
        store_cells(planes, depth, samples, DWT_COEFFICIENT_I32, 0);
    else
        store_cells(planes, depth, samples, DWT_COEFFICIENT_F32, 0);
}
