/* A thread's cell of a block, from coefficients to a word for each sample (kernels/common/classic/encode_planes.h). */
#ifndef DWT_KERNELS_CUDA_CLASSIC_ENCODE_LOAD_CUH
#define DWT_KERNELS_CUDA_CLASSIC_ENCODE_LOAD_CUH

#include "kernels/common/classic/encode_planes.h"
#include "kernels/cuda/warp.cuh"

typedef struct cell_place {
    unsigned across, stripe;
    unsigned columns, rows; /* that the block has from the cell's first on; no rows for a thread without a cell */
} cell_place;

DWT_DEVICE cell_place place_of_thread(const dwt_cuda_block *block)
{
    const unsigned cells_across = DIVANDRND(block->width, (unsigned)DWT_CELL_COLUMNS);
    cell_place place;
    place.stripe = threadIdx.x / cells_across;
    place.across = threadIdx.x % cells_across;
    place.columns = block->width - place.across * DWT_CELL_COLUMNS;
    place.rows = block->height - min(place.stripe * DWT_STRIPE_ROWS, (unsigned)block->height);
    return place;
}

/* `Stored` is int16_t, or int32_t for the bits of either wide type. */
template <typename Stored>
DWT_DEVICE void fetch_cell(const dwt_cuda_block *block, cell_place place, uint32_t words[DWT_CELL_SAMPLES])
{
    struct alignas(16) cell_row {
        Stored values[DWT_CELL_COLUMNS];
    };
    const Stored *first = (const Stored *)block->coefficients + (size_t)place.stripe * DWT_STRIPE_ROWS * block->pitch +
                          (size_t)place.across * DWT_CELL_COLUMNS;
    if (place.columns >= DWT_CELL_COLUMNS && place.rows >= DWT_STRIPE_ROWS &&
        (uintptr_t)first % alignof(cell_row) == 0) {
#pragma unroll
        for (unsigned y = 0; y < DWT_STRIPE_ROWS; y++) {
            const cell_row row = *(const cell_row *)(first + (size_t)y * block->pitch);
#pragma unroll
            for (unsigned x = 0; x < DWT_CELL_COLUMNS; x++)
                words[x * DWT_STRIPE_ROWS + y] = (uint32_t)row.values[x];
        }
        return;
    }
#pragma unroll
    for (unsigned i = 0; i < DWT_CELL_SAMPLES; i++) {
        const unsigned x = i / DWT_STRIPE_ROWS, y = i % DWT_STRIPE_ROWS;
        words[i] = x < place.columns && y < place.rows ? (uint32_t)first[(size_t)y * block->pitch + x] : 0;
    }
}

DWT_DEVICE void load_cell(const dwt_cuda_block *block, cell_place place, dwt_loading loading,
                          uint32_t words[DWT_CELL_SAMPLES])
{
    if (block->type == DWT_COEFFICIENT_I16)
        fetch_cell<int16_t>(block, place, words);
    else
        fetch_cell<int32_t>(block, place, words);
    if (block->type == DWT_COEFFICIENT_F32) {
#pragma unroll
        for (unsigned i = 0; i < DWT_CELL_SAMPLES; i++)
            words[i] = dwt_load_float(__uint_as_float(words[i]), loading);
    } else {
#pragma unroll
        for (unsigned i = 0; i < DWT_CELL_SAMPLES; i++)
            words[i] = dwt_load_integer((int32_t)words[i], loading);
    }
}

#endif
