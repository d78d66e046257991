/*
 * Takes the stuffing out of a block's streams, 16 aligned bytes at a time. What precedes a stream in its first chunk is
 * replaced by bytes that leave the stuffing rule in its initial state, and readers start past them. What follows its
 * end is replaced by its feed, so no later step needs a bound.
 */
#ifndef DWT_KERNELS_CUDA_HT_DECODE_STREAMS_CUH
#define DWT_KERNELS_CUDA_HT_DECODE_STREAMS_CUH

#include "kernels/cuda/ht/bits.cuh"

enum {
    CHUNK_BITS = 8 * sizeof(uint4)
};

/* One thread's chunks. The next is loaded as soon as the last is taken, long before it is needed. */
struct chunk_source {
    const uint4 *at;
    uint4 loaded;
    int lead_in, end; /* where the stream starts and ends, in bits from the start of `loaded` */
};

/* A chunk in stream order. */
struct chunk {
    uint32_t words[4], lengths[4];
};

/* False for a block without passes too. */
DWT_DEVICE bool locate_block(dwt_ht_layout *layout, const dwt_cuda_block *block)
{
    return block->passes && dwt_ht_locate(layout, block->bytes, block->length, block->refinement_length, block->planes,
                                          block->missing_planes, block->passes);
}

DWT_DEVICE void load_chunk(chunk_source *source)
{
    if (source->end > max(source->lead_in, 0))
        source->loaded = __ldg(source->at);
}

/* Opens a stream of `bits`, from bit `first_bit` of the byte `first`, at its chunk number `skipped`. */
template <stream_kind KIND>
DWT_DEVICE chunk_source open_chunks(const uint8_t *first, int first_bit, int bits, int skipped)
{
    const int offset = (int)((uintptr_t)first % sizeof(uint4));
    const int lead_in = 8 * (KIND == VLC ? 15 - offset : offset) + first_bit - skipped * CHUNK_BITS;
    chunk_source source = {(const uint4 *)(first - offset) + skipped, make_uint4(0, 0, 0, 0), lead_in, lead_in + bits};
    load_chunk(&source);
    return source;
}

/* Sets the chunk's words, and moves on by `stride` chunks. */
template <stream_kind KIND> DWT_DEVICE void take_chunk(chunk *taken, chunk_source *source, int stride)
{
    const uint32_t loaded[4] = {source->loaded.x, source->loaded.y, source->loaded.z, source->loaded.w};
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const uint32_t word = KIND == VLC   ? reverse_bytes(loaded[3 - i])
                              : KIND == MEL ? reverse_bytes(__brev(loaded[i]))
                                            : loaded[i];
        const uint32_t inside = low_ones(source->end - 32 * i);
        taken->words[i] = KIND == VLC ? word & inside : word | ~inside;
    }
    if (source->lead_in > 0)
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const uint32_t before = low_ones(source->lead_in - 32 * i);
            taken->words[i] = KIND == VLC ? taken->words[i] | before : taken->words[i] & ~before;
        }
    source->lead_in = 0;
    /* Once past the end it stays there, and so cannot wrap. */
    source->end = max(source->end - stride * CHUNK_BITS, 0);
    source->at += KIND == VLC ? -stride : stride;
    load_chunk(source);
}

/* Closes up each word and sets its length. `word_before` is as it was before its own turn. */
template <stream_kind KIND> DWT_DEVICE void unstuff_chunk(chunk *taken, uint32_t word_before)
{
    uint32_t stuffed[4], left;
#pragma unroll
    for (unsigned i = 0; i < 4; i++) {
        stuffed[i] = stuffed_bits<KIND>(i ? taken->words[i - 1] : word_before, taken->words[i]);
        taken->lengths[i] = 32 - __popc(stuffed[i]);
    }
    /* Some lane or other has a stuffed bit in nearly every chunk, but seldom two in a word. */
    do {
        left = 0;
#pragma unroll
        for (unsigned i = 0; i < 4; i++) {
            const uint32_t below = stuffed[i] - 1, kept = below & ~stuffed[i];
            taken->words[i] = (taken->words[i] & kept) | (taken->words[i] >> 1 & ~kept);
            stuffed[i] = (stuffed[i] & below) >> 1;
            left |= stuffed[i];
        }
    } while (left);
}

#endif
