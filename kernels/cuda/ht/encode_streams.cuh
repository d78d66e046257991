/*
 * The streams that a warp writes for one block. Lanes write their bits to a zeroed buffer in shared memory. When that
 * fills, the warp stuffs it a window of 1024 bits at a time, a word a lane, and stores the bytes in the block's slot.
 */
#ifndef DWT_KERNELS_CUDA_HT_ENCODE_STREAMS_CUH
#define DWT_KERNELS_CUDA_HT_ENCODE_STREAMS_CUH

#include "kernels/cuda/ht/bits.cuh"

enum {
    WINDOW_BITS = 32 * DWT_WARP,
    /* Each holds what is left of a window and the most that one step adds: 256 x 31 and 64 x 30 bits. */
    MAGSGN_CAPACITY = 9 * WINDOW_BITS,
    VLC_CAPACITY = 3 * WINDOW_BITS,
    OVERHANG_WORDS = DWT_WARP + 4, /* the last window may start at the very end */
};

struct __align__(16) stream_buffers
{
    uint32_t magsgn[MAGSGN_CAPACITY / 32 + OVERHANG_WORDS];
    uint32_t vlc[VLC_CAPACITY / 32 + OVERHANG_WORDS];
    uint32_t events[DWT_HT_MAX_QUADS / 32 + 1];
};

struct stuffed_stream {
    uint32_t held;      /* bits in the buffer */
    uint32_t stored;    /* bits in the slot */
    uint32_t last_word; /* this lane's part of the last window */
    uint32_t *start;    /* in the slot: MagSgn's first word, or just past VLC's */
};

struct block_streams {
    stream_buffers *buffers;
    stuffed_stream magsgn, vlc;
    uint32_t events;
};

/* One lane's place in a buffer. */
struct lane_writer {
    uint32_t *at;
    word_packer packer;
};

/* By the whole warp. A word that lanes share is stored by the one that completes it; the others OR theirs in later. */
DWT_DEVICE lane_writer write_from(uint32_t *buffer, uint32_t position)
{
    uint32_t *at = buffer + position / 32;
    const lane_writer writer = {at, {slide_in(0, *at, position), position}};
    __syncwarp();
    return writer;
}

DWT_DEVICE void write_bits(lane_writer *writer, uint32_t bits, uint32_t count)
{
    const uint32_t start = writer->packer.position, word = pack_bits(&writer->packer, bits, count);
    if ((start ^ writer->packer.position) & 32)
        *writer->at++ = word;
}

/* By the whole warp. */
DWT_DEVICE void stop_writing(lane_writer *writer)
{
    const uint32_t word = pack_bits(&writer->packer, 0, 0);
    __syncwarp();
    if (word)
        atomicOr(writer->at, word);
}

DWT_DEVICE uint32_t read_window(const uint32_t *buffer, uint32_t position)
{
    const uint32_t *words = buffer + position / 32 + dwt_lane();
    return __funnelshift_r(words[0], words[1], position);
}

/*
 * A stuffed zero moves every later byte, so each round inserts only the first one that is due. Returns their number:
 * as many bits fall off the window's end.
 */
template <stream_kind KIND> DWT_DEVICE uint32_t stuff_window(uint32_t *word, uint32_t last_word)
{
    uint32_t unsettled = ~0u;
    for (uint32_t inserted = 0;; inserted++) {
        const uint32_t before = from_lane_below<DWT_WARP>(*word, last_word);
        const uint32_t due = stuffed_bits<KIND>(before, *word) & unsettled;
        const uint32_t lanes = __ballot_sync(DWT_ALL_LANES, due);
        if (!lanes)
            return inserted;
        const bool past = lanes & ((1u << dwt_lane()) - 1);
        const uint32_t kept = past ? 0 : (due - 1) & ~due;
        unsettled = past ? ~0u : ~(due ^ (due - 1));
        *word = (*word & kept) | (__funnelshift_l(before, *word, 1) & unsettled);
    }
}

/* Stores the window that starts at `position` in the buffer, and returns where the next one starts. */
template <stream_kind KIND>
DWT_DEVICE uint32_t store_window(stuffed_stream *stream, const uint32_t *buffer, uint32_t position)
{
    uint32_t word = read_window(buffer, position);
    const uint32_t inserted = stuff_window<KIND>(&word, stream->last_word);
    const int index = (int)(stream->stored / 32 + dwt_lane());
    if (32 * dwt_lane() < stream->held - position + inserted)
        stream->start[KIND == VLC ? -1 - index : index] = KIND == VLC ? reverse_bytes(word) : word;
    stream->last_word = word;
    stream->stored += WINDOW_BITS;
    return position + WINDOW_BITS - inserted;
}

/* Makes room for `count` more bits. */
template <stream_kind KIND> DWT_DEVICE void reserve_bits(stuffed_stream *stream, uint32_t *buffer, uint32_t count)
{
    if (stream->held + count <= (KIND == VLC ? VLC_CAPACITY : MAGSGN_CAPACITY))
        return;
    __syncwarp();
    uint32_t position = 0;
    while (stream->held - position >= WINDOW_BITS)
        position = store_window<KIND>(stream, buffer, position);
    const uint32_t rest = read_window(buffer, position);
    __syncwarp();
    buffer[dwt_lane()] = rest;
#pragma unroll
    for (unsigned i = 1; i < (KIND == VLC ? VLC_CAPACITY : MAGSGN_CAPACITY) / WINDOW_BITS; i++)
        buffer[i * DWT_WARP + dwt_lane()] = 0;
    stream->held -= position;
    __syncwarp();
}

/* Returns the stream's length in bits. A MagSgn byte after 0xFF counts its stuffed bit as soon as it is begun. */
template <stream_kind KIND> DWT_DEVICE uint32_t flush_stream(stuffed_stream *stream, const uint32_t *buffer)
{
    uint32_t position = 0;
    while (position < stream->held)
        position = store_window<KIND>(stream, buffer, position);
    return stream->stored + stream->held - position;
}

DWT_DEVICE block_streams open_streams(stream_buffers *buffers, uint8_t *slot, const dwt_ht_encoder_slot *layout)
{
    /* VLC starts after a byte of ones, with four more where Scup will go. */
    const block_streams streams = {
        buffers, {0, 0, 0, (uint32_t *)(slot + layout->magsgn)}, {4, 0, ~0u, (uint32_t *)(slot + layout->vlc_end)}, 0};
#pragma unroll
    for (unsigned start = 0; start < sizeof *buffers / sizeof(uint4); start += DWT_WARP)
        if (start + dwt_lane() < sizeof *buffers / sizeof(uint4))
            ((uint4 *)buffers)[start + dwt_lane()] = make_uint4(0, 0, 0, 0);
    __syncwarp();
    if (!dwt_lane())
        buffers->vlc[0] = 15;
    __syncwarp();
    return streams;
}

DWT_DEVICE void close_streams(block_streams *streams, uint8_t *slot)
{
    __syncwarp();
    const dwt_ht_totals totals = {flush_stream<MAGSGN>(&streams->magsgn, streams->buffers->magsgn),
                                  flush_stream<VLC>(&streams->vlc, streams->buffers->vlc), streams->events};
    if (!dwt_lane())
        *(dwt_ht_totals *)slot = totals;
    if (32 * dwt_lane() < totals.events)
        ((uint32_t *)(slot + sizeof totals))[dwt_lane()] = streams->buffers->events[dwt_lane()];
}

#endif
