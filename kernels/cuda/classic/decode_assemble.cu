/*
 * From the bit planes of classic blocks to their coefficients, a thread a cell. A warp takes eight cells of four
 * blocks: neighbouring blocks share sectors as it reads, and neighbouring cells as it writes.
 */
#include "kernels/cuda/classic/decode.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/warp.cuh"

enum {
    THREADS = 128,
    MEMBERS = 4, /* of a thread block */
};

/* Gives each sample its bit of every plane. Eight planes at a time gather in bytes, for four samples at once. */
DWT_DEVICE void transpose_planes(uint32_t *bits, const uint32_t *word, size_t plane_stride, unsigned planes)
{
    while (planes) {
        const unsigned count = min(planes, 8u);
        uint32_t bytes[8] = {};
        for (unsigned plane = 0; plane < count; plane++, word += plane_stride) {
            const uint32_t ones = __ldg(word);
#pragma unroll
            for (unsigned i = 0; i < 8; i++)
                bytes[i] = 2 * bytes[i] + (ones >> i & 0x01010101);
        }
#pragma unroll
        for (unsigned i = 0; i < DWT_CELL_SAMPLES; i++)
            bits[i] = bits[i] << count | (bytes[i % 8] >> i / 8 * 8 & 0xFF);
        planes -= count;
    }
}

template <typename T> DWT_DEVICE T restore(dwt_magnitude magnitude, bool negative, float step)
{
    if (step != 0)
        return (T)dwt_restore_half_steps(magnitude.value, magnitude.lowest, negative);
    return (T)dwt_restore_integer(magnitude.value, magnitude.lowest, negative);
}

template <> __device__ __forceinline__ float restore(dwt_magnitude magnitude, bool negative, float step)
{
    return dwt_restore_float(magnitude.value, magnitude.lowest, negative, step);
}

template <typename T> struct alignas(16) cell_row {
    T columns[DWT_CELL_COLUMNS];
};

template <typename T>
DWT_DEVICE void store_cell(const dwt_cuda_block *block, unsigned cell, const uint32_t *bits, uint32_t signs,
                           dwt_depth depth)
{
    const unsigned across = DIVANDRND(block->width, DWT_CELL_COLUMNS);
    const unsigned x = cell % across * DWT_CELL_COLUMNS, y = cell / across * DWT_STRIPE_ROWS;
    const bool is_whole = x + DWT_CELL_COLUMNS <= block->width && (uintptr_t)block->coefficients % 16 == 0;
#pragma unroll
    for (unsigned row = 0; row < DWT_STRIPE_ROWS; row++) {
        if (y + row >= block->height)
            break;
        cell_row<T> values;
#pragma unroll
        for (unsigned column = 0, i = row; column < DWT_CELL_COLUMNS; column++, i += DWT_STRIPE_ROWS)
            values.columns[column] =
                restore<T>(dwt_magnitude_of(bits[i], depth, block->roi_shift), signs >> i & 1, block->step);

        T *to = (T *)block->coefficients + (size_t)(y + row) * block->pitch + x;
        if (is_whole) {
            *(cell_row<T> *)to = values;
            continue;
        }
#pragma unroll
        for (unsigned column = 0; column < DWT_CELL_COLUMNS; column++)
            if (x + column < block->width)
                to[column] = values.columns[column];
    }
}

static __global__ void __launch_bounds__(THREADS) assemble_classic(const dwt_classic_decoding task)
{
    const uint32_t index = blockIdx.x * MEMBERS + threadIdx.x % MEMBERS;
    if (index >= task.member_count)
        return;
    const dwt_classic_member member = task.members[index];
    const dwt_classic_team team = task.teams[member.team];
    const dwt_cuda_block block = task.blocks[member.block];
    const dwt_depth depth = dwt_classic_depth(&block);
    const unsigned planes = task.damaged[member.block] ? 0 : depth.planes;

    for (unsigned cell = threadIdx.x / MEMBERS; cell < dwt_count_cells(block.width, block.height);
         cell += THREADS / MEMBERS) {
        const unsigned at = cell * team.size + index - team.first_member;
        const uint32_t signs = planes ? dwt_pack_window(task.signs[team.first_cell + at].negative) : 0;
        uint32_t bits[DWT_CELL_SAMPLES] = {};
        transpose_planes(bits, task.planes + team.first_plane_word + at, team.cells * team.size, planes);
        if (block.type == DWT_COEFFICIENT_I16)
            store_cell<int16_t>(&block, cell, bits, signs, depth);
        else if (block.type == DWT_COEFFICIENT_I32)
            store_cell<int32_t>(&block, cell, bits, signs, depth);
        else
            store_cell<float>(&block, cell, bits, signs, depth);
    }
}

dwt_status dwt_cuda_launch_classic_assemble(const dwt_cuda_queue *queue, const dwt_classic_decoding *task)
{
    LAUNCH(queue, assemble_classic, DIVANDRND(task->member_count, MEMBERS), THREADS, 0, *task);
    return DWT_OK;
}
