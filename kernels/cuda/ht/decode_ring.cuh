/*
 * The MagSgn bits of a block, for the half warp that decodes it. Its lanes unstuff a chunk each into a ring in shared
 * memory whenever either half of the warp runs short.
 */
#ifndef DWT_KERNELS_CUDA_HT_DECODE_RING_CUH
#define DWT_KERNELS_CUDA_HT_DECODE_RING_CUH

#include "kernels/cuda/ht/decode_streams.cuh"

enum {
    LANES = DWT_WARP / 2,
    /* The most that the lanes claim at once, 128 x 32 bits, and a refill. The first words recur after the last. */
    RING_WORDS = 256,
    REPEATED_WORDS = 2,
};

/* Positions are the same in all of a block's lanes. */
struct magsgn_reader {
    uint32_t *ring;
    chunk_source source;
    uint32_t last_stuffed, last_unstuffed; /* this lane's last 32 bits at the last refill */
    int position, filled;
};

DWT_DEVICE unsigned block_lane(void)
{
    return threadIdx.x % LANES;
}

DWT_DEVICE magsgn_reader open_magsgn(uint32_t *ring, const uint8_t *bytes, uint32_t length)
{
    const chunk_source source = open_chunks<MAGSGN>(bytes, 0, 8 * (int)length, (int)block_lane());
    return {ring, source, 0, 0, source.lead_in + (int)block_lane() * CHUNK_BITS, 0};
}

DWT_DEVICE uint32_t *ring_words(const magsgn_reader *reader, uint32_t position)
{
    return &reader->ring[position / 32 % RING_WORDS];
}

/* By the whole warp. A half without room leaves its reader as it is. */
DWT_DEVICE void refill(magsgn_reader *reader)
{
    const bool has_room = reader->filled - reader->position <= 32 * (RING_WORDS - 2) - LANES * CHUNK_BITS;
    chunk taken = {};
    if (has_room)
        take_chunk<MAGSGN>(&taken, &reader->source, LANES);
    const uint32_t last_stuffed = taken.words[3];
    unstuff_chunk<MAGSGN>(&taken, from_lane_below<LANES>(last_stuffed, reader->last_stuffed));

    /* Each lane takes over the bits of the one below, so that it can store whole words. */
    const uint32_t last_unstuffed =
        __funnelshift_rc(taken.words[2] << (32 - taken.lengths[2]), taken.words[3], taken.lengths[3]);
    const uint32_t length = taken.lengths[0] + taken.lengths[1] + taken.lengths[2] + taken.lengths[3];
    const uint32_t through = dwt_warp_scan<LANES>(length), total = dwt_warp_last<LANES>(through);
    const uint32_t start = reader->filled + through - length;
    word_packer packer = {from_lane_below<LANES>(last_unstuffed, reader->last_unstuffed), start};
    __syncwarp();
    if (has_room) {
#pragma unroll
        for (unsigned i = 0; i < 4; i++) {
            const uint32_t position = packer.position, word = pack_bits(&packer, taken.words[i], taken.lengths[i]);
            if ((position ^ packer.position) & 32)
                *ring_words(reader, position) = word;
        }
        reader->last_stuffed = last_stuffed;
        reader->last_unstuffed = last_unstuffed;
        reader->filled += (int)total;
    }
    __syncwarp();
    if (block_lane() < REPEATED_WORDS)
        reader->ring[RING_WORDS + block_lane()] = reader->ring[block_lane()];
    __syncwarp();
}

/* By the whole warp. Returns the position of this lane's `count` bits, which are then in the ring. */
DWT_DEVICE uint32_t claim_bits(magsgn_reader *reader, uint32_t count)
{
    const uint32_t through = dwt_warp_scan<LANES>(count), start = reader->position + through - count;
    const int end = reader->position + (int)dwt_warp_last<LANES>(through);
    /* The last 31 bits of `filled` may still be in a register. */
    while (__any_sync(DWT_ALL_LANES, end + 31 > reader->filled))
        refill(reader);
    reader->position = end;
    return start;
}

#endif
