/*
 * The encoder's serial part: a thread a block. It ends MagSgn, codes the MEL events after it, four at a time, and joins
 * MEL to VLC. The block's bytes are then two runs in its slot.
 */
#include "kernels/cuda/ht/bits.cuh"
#include "kernels/cuda/launch.cuh"

enum {
    THREADS = 64,
    MOST_BITS_AT_ONCE = 24, /* for dwt_ht_mel_put_bits() */
};

typedef uint32_t mel_table[DWT_HT_MEL_CODERS][16];

/* Fills the last byte with ones and drops a final 0xFF, as dwt_ht_finish_magsgn() does. Returns the stream's end. */
DWT_DEVICE uint8_t *finish_magsgn(uint8_t *bytes, uint32_t bits)
{
    uint8_t *end = bytes + bits / 8;
    const bool after_ff = end > bytes && end[-1] == 0xFF;
    const unsigned used = bits % 8 - (bits % 8 && after_ff);
    if (!used)
        return end - after_ff;
    *end = (uint8_t)((*end | 0xFF << used) & (after_ff ? 0x7F : 0xFF));
    return end + (*end != 0xFF);
}

/* Threads complete their bytes at different times, so each gathers the bits of many events before it looks for any. */
template <unsigned COUNT>
DWT_DEVICE void put_some_events(dwt_ht_mel_writer *mel, unsigned *coder, const mel_table *table, uint32_t events)
{
    uint64_t bits = 0;
    unsigned length = 0;
#pragma unroll
    for (unsigned i = 0; i < COUNT; i += 4) {
        const uint32_t entry = (*table)[*coder][events >> i & 15], added = entry >> DWT_HT_MEL_LENGTH_AT & 31;
        *coder = entry >> DWT_HT_MEL_CODER_AT;
        bits = bits << added | entry % (1u << DWT_HT_MEL_LENGTH_AT);
        length += added;
    }
    /* 16 events make at most 43 bits. */
    if (length > MOST_BITS_AT_ONCE) {
        length -= MOST_BITS_AT_ONCE;
        dwt_ht_mel_put_bits(mel, (uint32_t)(bits >> length), MOST_BITS_AT_ONCE);
    }
    dwt_ht_mel_put_bits(mel, low_bits((uint32_t)bits, length), length);
}

DWT_DEVICE void put_events(dwt_ht_mel_writer *mel, const uint32_t *words, uint32_t count, const mel_table *table,
                           const dwt_cuda_ht_tables *tables)
{
    unsigned coder = 0;
    uint32_t events = *words;
    for (; count >= 32; count -= 32) {
        const uint32_t next = count > 32 ? *++words : 0;
        put_some_events<16>(mel, &coder, table, events);
        put_some_events<16>(mel, &coder, table, events >> 16);
        events = next;
    }
    for (; count >= 4; count -= 4, events >>= 4)
        put_some_events<4>(mel, &coder, table, events);
    mel->state = tables->mel_coders[coder].state;
    mel->zeros = tables->mel_coders[coder].zeros;
    for (; count; count--, events >>= 1)
        dwt_ht_mel_put(mel, events & 1);
}

static __global__ void __launch_bounds__(THREADS) ht_terminate(const dwt_cuda_ht_launch launch, dwt_cuda_coded *coded)
{
    __shared__ __align__(16) mel_table table;
    copy_table<THREADS>(&table, &launch.tables->encode_mel);
    __syncthreads();
    const uint32_t index = blockIdx.x * THREADS + threadIdx.x;
    if (index >= launch.count)
        return;

    const dwt_cuda_block *block = &launch.blocks[index];
    const dwt_ht_encoder_slot layout = dwt_ht_lay_out_encoder_slot(block);
    uint8_t *slot = dwt_ht_slot(&launch, index), *head = slot + layout.magsgn, *end = slot + layout.vlc_end + 1;
    const dwt_ht_totals totals = *(const dwt_ht_totals *)slot;
    /* Every significant sample sends a sign at least. */
    if (!totals.magsgn) {
        coded[index] = {head, head, 0, 0, 0, 0};
        return;
    }

    uint8_t *const suffix = finish_magsgn(head, totals.magsgn), *tail = end - 1 - totals.vlc / 8;
    const unsigned vlc_used = totals.vlc % 8, vlc = vlc_used ? tail[-1] : 0;
    dwt_ht_mel_writer mel = {suffix, 0, 0, 0, 0};
    put_events(&mel, (const uint32_t *)(slot + sizeof totals), totals.events, &table, launch.tables);
    const unsigned unfinished = dwt_ht_mel_finish(&mel);

    /* The bytes where the two meet go with the tail, since Scup may need one of them. */
    uint8_t joint[2] = {0, 0};
    for (unsigned i = dwt_ht_join(joint, unfinished, mel.used, vlc, vlc_used, totals.vlc < 8); i; i--)
        *--tail = i == 2 ? joint[1] : joint[0];
    dwt_ht_store_scup(end, (uint32_t)((mel.at - suffix) + (end - tail)));
    const uint32_t head_length = (uint32_t)(mel.at - head);
    coded[index] = {head, tail, head_length, head_length + (uint32_t)(end - tail), 1, (uint8_t)(block->planes - 1)};
}

dwt_status dwt_cuda_ht_terminate(const dwt_cuda_queue *queue, const dwt_cuda_ht_launch *launch, dwt_cuda_coded *coded)
{
    LAUNCH(queue, ht_terminate, DIVANDRND(launch->count, THREADS), THREADS, 0, *launch, coded);
    return DWT_OK;
}
