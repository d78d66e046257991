/*
 * From the bit planes of classic blocks to their coefficients, a thread a cell. A warp takes eight cells of four
 * blocks: neighbouring blocks share sectors as it reads, and neighbouring cells as it writes.
 */
#include "kernels/cuda/classic/decode.h"
#include "kernels/cuda/classic/opaque.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/warp.cuh"

enum {
    THREADS = 128,
    MEMBERS = 4, /* of a thread block */
    SLICES = 16, /* the bits of a narrow coefficient */
};

/* Gives each sample its bit of every plane. Eight planes at a time gather in bytes, for four samples at once. */
DWT_DEVICE void transpose_planes(uint32_t *bits, const uint32_t *word, unsigned plane_stride, unsigned planes)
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

template <typename T> DWT_DEVICE void store_row(const dwt_cuda_block *block, unsigned x, unsigned y, cell_row<T> values)
{
    if (y >= block->height)
        return;
    T *to = (T *)block->coefficients + (size_t)y * block->pitch + x;
    if (x + DWT_CELL_COLUMNS <= block->width && (uintptr_t)block->coefficients % 16 == 0) {
        *(cell_row<T> *)to = values;
        return;
    }
#pragma unroll
    for (unsigned column = 0; column < DWT_CELL_COLUMNS; column++)
        if (x + column < block->width)
            to[column] = values.columns[column];
}

/* A cell's coefficients as the passes leave them, and its place in the block. */
typedef struct coded_cell {
    const uint32_t *words; /* one in each plane, the highest first */
    unsigned plane_stride;
    uint32_t signs;
    dwt_depth depth;
    unsigned x, y;
} coded_cell;

template <typename T> DWT_DEVICE void assemble_samples(const dwt_cuda_block *block, const coded_cell *cell)
{
    uint32_t bits[DWT_CELL_SAMPLES] = {};
    transpose_planes(bits, cell->words, cell->plane_stride, cell->depth.planes);
#pragma unroll
    for (unsigned row = 0; row < DWT_STRIPE_ROWS; row++) {
        cell_row<T> values;
#pragma unroll
        for (unsigned column = 0, i = row; column < DWT_CELL_COLUMNS; column++, i += DWT_STRIPE_ROWS)
            values.columns[column] =
                restore<T>(dwt_magnitude_of(bits[i], cell->depth, block->roi_shift), cell->signs >> i & 1, block->step);
        store_row(block, cell->x, cell->y + row, values);
    }
}

/* Leaves bit n of every coefficient in slices[n], as if the last plane were bit LAST. Any bit below is a half step. */
template <unsigned LAST> DWT_DEVICE void slice_coefficients(uint32_t *slices, const coded_cell *cell)
{
    uint32_t older = 0;
#pragma unroll
    for (unsigned n = LAST; n < SLICES; n++) {
        const unsigned at = opaque((cell->depth.planes - 1 - (n - LAST)) * cell->plane_stride);
        slices[n] = n - LAST < cell->depth.planes ? __ldg(cell->words + at) : 0;
        older |= n > LAST ? slices[n] : 0;
    }

    /* A sample that the last plane has not refined has its half step there. */
    const uint32_t unrefined = cell->depth.is_unrefined ? older : 0;
    if (LAST)
        slices[0] = (older | slices[LAST]) & ~unrefined;
    slices[LAST] |= unrefined;

    uint32_t inverted = 0; /* negation inverts the bits above the lowest one */
#pragma unroll
    for (unsigned n = 0; n < SLICES; n++) {
        const uint32_t magnitudes = slices[n];
        slices[n] ^= inverted;
        inverted |= magnitudes & cell->signs;
    }
}

/* Transposes both squares of 16 x 16 bits, so that word n has sample n in its low half and sample n + 16 in its high.
 */
DWT_DEVICE void transpose_slices(uint32_t *words)
{
#pragma unroll
    for (unsigned distance = SLICES / 2; distance; distance /= 2) {
        const uint32_t lower = UINT32_MAX / ((1u << distance) + 1);
#pragma unroll
        for (unsigned n = 0; n < SLICES; n++) {
            if (n & distance)
                continue;
            const uint32_t first = words[n], second = words[n + distance];
            const bool is_bytes = distance == 8;
            words[n] = is_bytes ? __byte_perm(first, second, 0x6240) : blend(lower, first, second << distance);
            words[n + distance] =
                is_bytes ? __byte_perm(first, second, 0x7351) : blend(lower, first >> distance, second);
        }
    }
}

/* For 16-bit coefficients: all 32 are restored at once, by logic on their planes. */
DWT_DEVICE void assemble_slices(const dwt_cuda_block *block, const coded_cell *cell)
{
    const unsigned last = cell->depth.lowest + (block->step != 0); /* with a step, integers count half steps */
    uint32_t words[SLICES] = {};
    if (cell->depth.planes && !last) {
        slice_coefficients<0>(words, cell);
        transpose_slices(words);
    } else if (cell->depth.planes) {
        slice_coefficients<1>(words, cell);
        transpose_slices(words);
        const uint32_t scale = opaque(1u << (last - 1)), strays = (scale - 1) << SLICES;
#pragma unroll
        for (uint32_t &word : words)
            word = word * scale & ~strays;
    }
#pragma unroll
    for (unsigned row = 0; row < DWT_STRIPE_ROWS; row++) {
        cell_row<int16_t> values;
#pragma unroll
        for (unsigned column = 0, i = row; column < DWT_CELL_COLUMNS; column++, i += DWT_STRIPE_ROWS)
            values.columns[column] = (int16_t)(words[i % SLICES] >> i / SLICES * SLICES);
        store_row(block, cell->x, cell->y + row, values);
    }
}

DWT_DEVICE void assemble_cell(const dwt_cuda_block *block, const coded_cell *cell)
{
    if (block->type == DWT_COEFFICIENT_I16 && !block->roi_shift)
        assemble_slices(block, cell);
    else if (block->type == DWT_COEFFICIENT_I16)
        assemble_samples<int16_t>(block, cell);
    else if (block->type == DWT_COEFFICIENT_I32)
        assemble_samples<int32_t>(block, cell);
    else
        assemble_samples<float>(block, cell);
}

static __global__ void __launch_bounds__(THREADS) assemble_classic(const dwt_classic_decoding task)
{
    const uint32_t index = blockIdx.x * MEMBERS + threadIdx.x % MEMBERS;
    if (index >= task.member_count)
        return;
    const dwt_classic_member member = task.members[index];
    const dwt_classic_team team = task.teams[member.team];
    const dwt_cuda_block block = task.blocks[member.block];
    const unsigned across = DIVANDRND(block.width, DWT_CELL_COLUMNS);
    coded_cell cell;
    cell.plane_stride = team.cells * team.size;
    cell.depth = task.damaged[member.block] ? dwt_depth{} : dwt_classic_depth(&block);

    for (unsigned number = threadIdx.x / MEMBERS; number < dwt_count_cells(block.width, block.height);
         number += THREADS / MEMBERS) {
        const unsigned at = number * team.size + index - team.first_member;
        cell.words = task.planes + team.first_plane_word + at;
        cell.signs = cell.depth.planes ? dwt_pack_window(task.signs[team.first_cell + at].negative) : 0;
        cell.x = number % across * DWT_CELL_COLUMNS;
        cell.y = number / across * DWT_STRIPE_ROWS;
        assemble_cell(&block, &cell);
    }
}

dwt_status dwt_cuda_launch_classic_assemble(const dwt_cuda_queue *queue, const dwt_classic_decoding *task)
{
    LAUNCH(queue, assemble_classic, DIVANDRND(task->member_count, MEMBERS), THREADS, 0, *task);
    return DWT_OK;
}
