#include "kernels/cuda/bytes.h"

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/warp.cuh"

enum {
    THREADS = 256,
    VECTORS_PER_THREAD = DWT_CUDA_PIECE_SIZE / sizeof(uint4) / THREADS,
    /* Enough to keep the bus full. More would only wait for it, in the room that other streams' kernels need. */
    COPYING_BLOCKS = 32,
};

static __global__ void __launch_bounds__(THREADS)
    summarise(const dwt_cuda_coded *coded, uint32_t count, dwt_cuda_summary *summaries)
{
    const uint32_t block = blockIdx.x * THREADS + threadIdx.x;
    if (block < count)
        summaries[block] = {coded[block].length, coded[block].passes, coded[block].missing_planes, 0};
}

dwt_status dwt_cuda_launch_summarise(const dwt_cuda_queue *queue, const dwt_cuda_coded *coded, uint32_t count,
                                     dwt_cuda_summary *summaries)
{
    LAUNCH(queue, summarise, DIVANDRND(count, THREADS), THREADS, 0, coded, count, summaries);
    return DWT_OK;
}

/* The bytes before the first aligned `Word` of a target and after the last. Returns how many come before. */
template <typename Word>
DWT_DEVICE uint32_t copy_edges(uint8_t *to, const uint8_t *from, uint32_t size, uint32_t thread)
{
    const uint32_t before = min(size, (uint32_t)(-(uintptr_t)to % sizeof(Word)));
    const uint32_t after = (size - before) % sizeof(Word);
    const uint32_t at = thread < before ? thread : size - 1 - (thread - before);
    if (thread < before + after)
        to[at] = from[at];
    return before;
}

/* Reads nothing past the last byte, where a caller's allocation may end, nor before the word that holds the first. */
DWT_DEVICE void copy_by_warp(uint8_t *to, const uint8_t *from, uint32_t size)
{
    const uint32_t before = copy_edges<uint32_t>(to, from, size, dwt_lane());
    const uint32_t phase = (uintptr_t)(from + before) % sizeof(uint32_t);
    uint32_t count = (size - before) / sizeof(uint32_t);
    if (phase && count) {
        const uint32_t at = before + --count * sizeof(uint32_t) + dwt_lane();
        if (dwt_lane() < sizeof(uint32_t))
            to[at] = from[at];
    }
#pragma unroll 4
    for (uint32_t word = dwt_lane(); word < count; word += DWT_WARP) {
        const uint32_t *low = (const uint32_t *)(from + before - phase) + word;
        ((uint32_t *)(to + before))[word] = __funnelshift_r(__ldg(low), __ldg(low + (phase != 0)), 8 * phase);
    }
}

/* A warp a run. */
static __global__ void __launch_bounds__(THREADS)
    gather(const dwt_cuda_run *runs, uint32_t count, const dwt_cuda_coded *coded, const uint8_t *literals)
{
    if (dwt_warp_in_grid() >= count)
        return;
    const dwt_cuda_run run = runs[dwt_warp_in_grid()];
    if (run.block == DWT_CUDA_LITERAL)
        return copy_by_warp(run.to, literals + run.from, run.length);
    const dwt_cuda_coded block = coded[run.block];
    const uint32_t from = (uint32_t)run.from;
    const uint32_t in_head = from < block.head_length ? min(run.length, block.head_length - from) : 0;
    if (in_head)
        copy_by_warp(run.to, block.head + from, in_head);
    if (in_head < run.length)
        copy_by_warp(run.to + in_head, block.tail + (from + in_head - block.head_length), run.length - in_head);
}

dwt_status dwt_cuda_launch_gather(const dwt_cuda_queue *queue, const dwt_cuda_run *runs, uint32_t count,
                                  const dwt_cuda_coded *coded, const uint8_t *literals)
{
    LAUNCH(queue, gather, DIVANDRND(count, THREADS / DWT_WARP), THREADS, 0, runs, count, coded, literals);
    return DWT_OK;
}

/* By a thread block. All the loads are under way before the first store, since each is a round trip over the bus. */
DWT_DEVICE void copy_piece(dwt_cuda_piece piece)
{
    const uint32_t before = copy_edges<uint4>(piece.to, piece.from, piece.size, threadIdx.x);
    const uint32_t vectors = (piece.size - before) / sizeof(uint4);
    uint4 held[VECTORS_PER_THREAD] = {};
#pragma unroll
    for (uint32_t i = 0; i < VECTORS_PER_THREAD; i++)
        if (i * THREADS + threadIdx.x < vectors)
            held[i] = ((const uint4 *)(piece.from + before))[i * THREADS + threadIdx.x];
#pragma unroll
    for (uint32_t i = 0; i < VECTORS_PER_THREAD; i++)
        if (i * THREADS + threadIdx.x < vectors)
            ((uint4 *)(piece.to + before))[i * THREADS + threadIdx.x] = held[i];
}

static __global__ void __launch_bounds__(THREADS) copy_pieces(const dwt_cuda_piece *pieces, size_t count)
{
    for (size_t index = blockIdx.x; index < count; index += gridDim.x)
        copy_piece(pieces[index]);
}

static __global__ void __launch_bounds__(THREADS) copy_stretch(uint8_t *to, const uint8_t *from, size_t size)
{
    const size_t most = DWT_CUDA_PIECE_SIZE;
    for (size_t at = blockIdx.x * most; at < size; at += gridDim.x * most)
        copy_piece({to + at, from + at, (uint32_t)DWT_MIN(size - at, most)});
}

static uint32_t blocks_to_copy(size_t pieces)
{
    return (uint32_t)DWT_MIN(pieces, (size_t)COPYING_BLOCKS);
}

dwt_status dwt_cuda_launch_copy(const dwt_cuda_queue *queue, const dwt_cuda_piece *pieces, size_t count)
{
    LAUNCH(queue, copy_pieces, blocks_to_copy(count), THREADS, 0, pieces, count);
    return DWT_OK;
}

dwt_status dwt_cuda_launch_copy_one(const dwt_cuda_queue *queue, void *to, const void *from, size_t size)
{
    LAUNCH(queue, copy_stretch, blocks_to_copy(DIVANDRND(size, DWT_CUDA_PIECE_SIZE)), THREADS, 0, (uint8_t *)to,
           (const uint8_t *)from, size);
    return DWT_OK;
}
