/*
 * Turns the segments of classic blocks into plain strings of bits (kernels/common/classic/decoding.h), so that the MQ
 * decoder's loop knows nothing of stuffing, carries or markers. A warp takes a block, four bytes a lane at a time.
 */
#include "kernels/cuda/classic/decode.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/warp.cuh"

enum {
    THREADS = 128,
    LANE_BYTES = 4,
};

typedef struct piece {
    uint64_t value; /* any bit above the width is a carry */
    unsigned width;
    bool meets_marker;
} piece;

DWT_DEVICE piece read_piece(const uint8_t *bytes, uint32_t at, uint32_t length)
{
    unsigned loaded[1 + LANE_BYTES];
#pragma unroll
    for (unsigned i = 0; i <= LANE_BYTES; i++)
        loaded[i] = at + i - 1 < length ? __ldg(bytes + at + i - 1) : 0;

    piece own = {0, 0, false};
#pragma unroll
    for (unsigned i = 0; i < LANE_BYTES; i++) {
        const bool is_stuffed = loaded[i] == 0xFF;
        own.meets_marker |= is_stuffed && loaded[i + 1] >= DWT_LEAST_MARKER;
        if (at + i < length && !own.meets_marker) {
            own.value = (own.value << (8 - is_stuffed)) + loaded[i + 1];
            own.width += 8 - is_stuffed;
        }
    }
    return own;
}

DWT_DEVICE void put_bits(uint32_t *words, uint32_t position, uint32_t value, unsigned width)
{
    const uint32_t aligned = __funnelshift_lc(0, value, 32 - width);
    const uint32_t first = aligned >> position % 32, second = __funnelshift_r(0, aligned, position);
    if (first)
        atomicOr(&words[position / 32], first);
    if (second)
        atomicOr(&words[position / 32 + 1], second);
}

/* Adds 1 to the bits before `position`. */
DWT_DEVICE void add_carry(uint32_t *words, uint32_t position)
{
    uint32_t addend = 1u << (0 - position) % 32;
    for (uint32_t after = DIVANDRND(position, 32); after && addend; after--)
        addend = atomicAdd(&words[after - 1], addend) + addend < addend;
}

DWT_DEVICE void unstuff_segment(const uint8_t *bytes, uint32_t length, uint32_t *header)
{
    uint32_t *words = header + 1;
    for (uint32_t word = dwt_lane(); word < length / 4 + 1; word += DWT_WARP)
        words[word] = 0;
    __syncwarp();

    uint32_t bits = 0, markers = 0;
    for (uint32_t start = 0; start < length && !markers; start += LANE_BYTES * DWT_WARP) {
        piece own = read_piece(bytes, start + LANE_BYTES * dwt_lane(), length);
        markers = __ballot_sync(DWT_ALL_LANES, own.meets_marker);
        if (markers & ((1u << dwt_lane()) - 1))
            own = piece{0, 0, true};
        const uint32_t end = bits + dwt_warp_scan(own.width);
        put_bits(words, end - own.width, (uint32_t)own.value, own.width);
        __syncwarp();
        if (own.value >> own.width)
            add_carry(words, end - own.width);
        bits = dwt_warp_last(end);
    }
    if (dwt_lane() == 0) {
        *header = bits;
        atomicOr(&words[bits / 32], UINT32_MAX >> bits % 32);
    }
    if (dwt_lane() < DWT_CLASSIC_ONES_WORDS)
        words[bits / 32 + 1 + dwt_lane()] = UINT32_MAX;
}

static __global__ void __launch_bounds__(THREADS) unstuff_classic(const dwt_classic_decoding task)
{
    if (dwt_warp_in_grid() >= task.member_count)
        return;
    const dwt_classic_member member = task.members[dwt_warp_in_grid()];
    const dwt_cuda_block block = task.blocks[member.block];
    const unsigned passes = dwt_classic_depth(&block).passes;
    uint32_t start = 0;
    for (unsigned pass = 0, segment = 0; pass < passes; segment++) {
        const uint32_t length = dwt_classic_segment_length(&task, &block, segment, start);
        unstuff_segment(block.bytes + start, length,
                        task.words + member.first_word + dwt_classic_segment_word(segment, start));
        start += length;
        pass = dwt_last_pass_of_segment(block.style, pass, passes) + 1;
    }
}

dwt_status dwt_cuda_launch_classic_unstuff(const dwt_cuda_queue *queue, const dwt_classic_decoding *task)
{
    LAUNCH(queue, unstuff_classic, DIVANDRND(task->member_count, THREADS / DWT_WARP), THREADS, 0, *task);
    return DWT_OK;
}
