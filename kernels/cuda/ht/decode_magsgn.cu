/*
 * The decoder's parallel part: half a warp a block, and a pair of quads a lane. A row of quads needs the values in the
 * row above to know its bit counts; one scan then tells each lane where its bits are. The two halves of a warp keep in
 * step, so the one that finishes first goes on with empty quads.
 */
#include <cuda_pipeline.h>

#include "kernels/cuda/ht/decode_ring.cuh"
#include "kernels/cuda/ht/decode_samples.cuh"
#include "kernels/cuda/ht/refinement.cuh"
#include "kernels/cuda/launch.cuh"

enum {
    BLOCKS = 8,
    THREADS = BLOCKS * LANES,
    RESIDENT_BLOCKS = 6, /* thread blocks; more would spill registers */
    SPAN = 4 * LANES,    /* the columns of one step */
    NARROW_PAIRS = DWT_HT_MAX_QUADS / 2,
};

typedef dwt_ht_pattern pattern_table[DWT_HT_PATTERNS];

struct block_memory {
    union {
        /* The narrow decoder's copy of the slot. */
        uint4 pairs[NARROW_PAIRS / DWT_HT_RUN_PAIRS];
        /* The general one's highest bit of each value, a byte each, for two rows with a spare word at both ends. */
        uint32_t exponents[2][DWT_HT_MAX_SIDE / 4 + 2];
    };
    uint32_t ring[RING_WORDS + REPEATED_WORDS];
};

struct block_decoder {
    magsgn_reader magsgn;
    sample_sink sink;
    const pattern_table *patterns;
    const uint32_t *pairs;
    uint32_t pitch, rows; /* of `pairs`; no rows if there is nothing to decode */
    int limit, greatest;  /* of U: the valid one, and this lane's so far */
};

struct quad {
    dwt_ht_pattern pattern;
    uint32_t bound;   /* U */
    uint32_t lengths; /* a byte a sample */
};

DWT_DEVICE uint32_t load_pair(const block_decoder *decoder, uint32_t column, uint32_t row)
{
    return row < decoder->rows && column < decoder->pitch ? __ldg(&decoder->pairs[row * decoder->pitch + column]) : 0;
}

DWT_DEVICE dwt_ht_pattern pattern_of(const block_decoder *decoder, uint32_t pair, unsigned q)
{
    return (*decoder->patterns)[byte_of(pair, q)];
}

/* An invalid bound is noted and cut short, so that a damaged block asks for no more bits than a valid one. */
DWT_DEVICE quad bound_quad(block_decoder *decoder, dwt_ht_pattern pattern, int kappa, uint32_t u)
{
    decoder->greatest = max(decoder->greatest, kappa + (int)u);
    const uint32_t bound = min(kappa + (int)u, decoder->limit);
    return {pattern, bound, pattern.significant * bound - pattern.known};
}

/* The upper and the lower row, with a value in each half. */
DWT_DEVICE void read_narrow_quad(const magsgn_reader *reader, uint32_t position, const quad *coded, uint32_t *upper,
                                 uint32_t *lower)
{
    const uint32_t *words = ring_words(reader, position), lengths = coded->lengths;
    const uint32_t left = __funnelshift_r(words[0], words[1], position);
    const uint32_t right =
        __funnelshift_r(left, __funnelshift_r(words[1], words[2], position), __dp4a(lengths, 0x0101u, 0u));
    const uint32_t top = 1u << (coded->bound - 1);
    *upper = low_bits(left, lengths) + (low_bits(right, lengths >> 16) << 16) + coded->pattern.ones[0] * top;
    *lower = low_bits(drop_bits(left, lengths), lengths >> 8) +
             (low_bits(drop_bits(right, lengths >> 16), lengths >> 24) << 16) + coded->pattern.ones[1] * top;
}

/* `above` has the values above the two quads, and gets those of their lower row. */
template <bool HAS_FLOATS>
DWT_DEVICE void decode_narrow_pair(block_decoder *decoder, uint32_t pair, uint32_t above[2], const sample_sink *sink)
{
    const uint32_t left = __shfl_up_sync(DWT_ALL_LANES, above[1], 1),
                   right = __shfl_down_sync(DWT_ALL_LANES, above[0], 1);
    const uint32_t row[4] = {block_lane() ? left : 0, above[0], above[1], block_lane() + 1 < LANES ? right : 0};
    quad quads[2];
#pragma unroll
    for (unsigned q = 0; q < 2; q++) {
        const dwt_ht_pattern pattern = pattern_of(decoder, pair, q);
        const uint32_t near = or_of_halves(row[q + 1] | flanking_halves(row[q], row[q + 2]) | 2);
        quads[q] = bound_quad(decoder, pattern, kappa_of(pattern.significant, near), byte_of(pair, 2 + q));
    }
    const uint32_t length_a = sum_of_bytes(quads[0].lengths);
    const uint32_t position = claim_bits(&decoder->magsgn, length_a + sum_of_bytes(quads[1].lengths));

    uint32_t values[2][2], significant[2][2];
#pragma unroll
    for (unsigned q = 0; q < 2; q++) {
        read_narrow_quad(&decoder->magsgn, position + q * length_a, &quads[q], &values[0][q], &values[1][q]);
        significant[0][q] = quads[q].pattern.significant & EACH_HALF;
        significant[1][q] = __byte_perm(quads[q].pattern.significant, 0, 0x4341);
        above[q] = values[1][q];
    }
    store_narrow_pair<HAS_FLOATS>(sink, values, significant);
}

/* A row takes less time than a load from global memory, so they are all fetched at once. */
DWT_DEVICE void fetch_pairs(uint4 *runs, const block_decoder *decoder)
{
#pragma unroll
    for (uint32_t start = 0; start < NARROW_PAIRS / DWT_HT_RUN_PAIRS; start += LANES)
        if ((start + block_lane()) * DWT_HT_RUN_PAIRS < decoder->pitch * decoder->rows)
            __pipeline_memcpy_async(&runs[start + block_lane()], (const uint4 *)decoder->pairs + start + block_lane(),
                                    sizeof *runs);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncwarp();
}

/* For blocks of one SPAN, with values of 15 bits at plane 0 and nothing more to be done to them. */
template <bool HAS_FLOATS> DWT_DEVICE void decode_narrow(block_decoder *decoder, block_memory *memory)
{
    fetch_pairs(memory->pairs, decoder);
    const uint32_t zeros[2][2] = {}, *pairs = (const uint32_t *)memory->pairs + block_lane();
    sample_sink sink = moved_by(decoder->sink, 4 * block_lane(), 0);
    if (sink.columns <= 0)
        sink.rows = 0;
    uint32_t above[2] = {0, 0};
#pragma unroll 1
    for (; __any_sync(DWT_ALL_LANES, sink.rows > 0); pairs += decoder->pitch, sink = moved_by(sink, 0, 2)) {
        const uint32_t pair = sink.rows > 0 ? *pairs : 0;
        if (__any_sync(DWT_ALL_LANES, pair)) {
            decode_narrow_pair<HAS_FLOATS>(decoder, pair, above, &sink);
        } else {
            above[0] = above[1] = 0;
            store_narrow_pair<HAS_FLOATS>(&sink, zeros, zeros);
        }
    }
}

/* What the general decoder does to a sample after the cleanup pass. */
struct sample_finish {
    dwt_ht_refinement refinement;
    unsigned plane, passes, roi_shift;
};

DWT_DEVICE uint32_t read_value(const magsgn_reader *reader, uint32_t *position, const quad *coded, unsigned n)
{
    const uint32_t *words = ring_words(reader, *position), length = byte_of(coded->lengths, n);
    const uint32_t bits = __funnelshift_r(words[0], words[1], *position) & low_ones((int)length);
    *position += length;
    return bits | (coded->pattern.ones[n % 2] >> n / 2 * 16 & 1) << (coded->bound - 1);
}

DWT_DEVICE void finish_pair(const sample_sink *block, const sample_finish *finish, const quad quads[2],
                            const uint32_t values[8], uint32_t x, uint32_t y)
{
    const sample_sink sink = moved_by(*block, x, y);
    const bool refined = finish->passes > 1 && sink.columns > 0 && sink.rows > 0;
    const dwt_ht_group group = refined ? *dwt_ht_group_of(&finish->refinement, x, y) : dwt_ht_group{0, 0, 0};
    uint32_t rows[2][4];
#pragma unroll
    for (unsigned i = 0; i < 8; i++) {
        uint32_t magnitude = (values[i] / 2 + byte_of(quads[i / 4].pattern.significant, i % 4)) << finish->plane;
        unsigned lowest = finish->plane;
        bool negative = values[i] & 1;
        if (refined)
            dwt_ht_refine_sample(&group, dwt_ht_group_bit(i / 2, y + i % 2), finish->passes, &magnitude, &lowest,
                                 &negative);
        if (finish->roi_shift)
            dwt_undo_roi(&magnitude, &lowest, finish->roi_shift);
        rows[i % 2][i / 2] = restore(&sink, magnitude, lowest, negative);
    }
    store_pair(&sink, rows);
}

/* `above` points to the exponents above the pair. Returns those of its own lower row. */
DWT_DEVICE uint32_t decode_pair(block_decoder *decoder, uint32_t pair, const uint32_t *above, uint32_t values[8],
                                quad quads[2])
{
    const uint32_t row[2] = {__funnelshift_l(above[-1], above[0], 8), __funnelshift_r(above[0], above[1], 8)};
#pragma unroll
    for (unsigned q = 0; q < 2; q++) {
        const dwt_ht_pattern pattern = pattern_of(decoder, pair, q);
        const uint32_t highest =
            max(max(byte_of(row[q], 0), byte_of(row[q], 1)), max(byte_of(row[q], 2), byte_of(row[q], 3)));
        quads[q] = bound_quad(decoder, pattern, kappa_of(pattern.significant, 1u << highest | 2), byte_of(pair, 2 + q));
    }
    uint32_t position = claim_bits(&decoder->magsgn, sum_of_bytes(quads[0].lengths + quads[1].lengths)), lower = 0;
#pragma unroll
    for (unsigned i = 0; i < 8; i++) {
        values[i] = read_value(&decoder->magsgn, &position, &quads[i / 4], i % 4);
        if (i % 2)
            lower += highest_bit(values[i] | 1) << i / 2 * 8;
    }
    return lower;
}

DWT_DEVICE void decode_general(block_decoder *decoder, const sample_finish *finish, block_memory *memory)
{
    const uint32_t columns = dwt_ht_round_up(decoder->pitch, LANES);
    const uint32_t steps = dwt_warp_max(decoder->rows * columns / LANES);
    for (uint32_t i = block_lane(); i < columns + 2; i += LANES)
        memory->exponents[0][i] = memory->exponents[1][i] = 0;
    uint32_t column = block_lane(), row = 0, next = load_pair(decoder, column, row);
    for (uint32_t step = 0; step < steps; step++) {
        const uint32_t pair = next, x = 4 * column, y = 2 * row;
        const uint32_t *above = &memory->exponents[row % 2][column + 1];
        uint32_t *lower = &memory->exponents[1 - row % 2][column + 1];
        column += LANES;
        row += column >= columns;
        column = column >= columns ? block_lane() : column;
        next = load_pair(decoder, column, row);

        __syncwarp();
        uint32_t values[8];
        quad quads[2];
        *lower = decode_pair(decoder, pair, above, values, quads);
        finish_pair(&decoder->sink, finish, quads, values, x, y);
    }
}

/* Each lane clears just what it may have stored before. */
DWT_DEVICE void store_zeros(const dwt_cuda_block *block)
{
    const uint32_t zeros[2][4] = {};
    for (uint32_t x = 4 * block_lane(); x < block->width; x += SPAN)
        for (sample_sink sink = moved_by(open_sink(block), x, 0); sink.rows > 0; sink = moved_by(sink, 0, 2))
            store_pair(&sink, zeros);
}

DWT_DEVICE bool is_narrow(const dwt_cuda_block *block, const dwt_ht_layout *layout)
{
    return block->width <= SPAN && dwt_ht_pairs_size(block) <= NARROW_PAIRS * sizeof(uint32_t) &&
           block->planes <= DWT_HT_NARROW_PLANES && !layout->plane && !block->roi_shift;
}

/* By the whole warp. A half that is not `wanted` stores nothing. Returns whether the bounds were valid. */
DWT_DEVICE bool decode_block(const dwt_cuda_block *block, const dwt_ht_layout *layout, bool wanted, uint8_t *slot,
                             const pattern_table *patterns, block_memory *memory)
{
    block_decoder decoder = {open_magsgn(memory->ring, block->bytes, layout->pcup),
                             open_sink(block),
                             patterns,
                             (const uint32_t *)slot,
                             dwt_ht_pairs_in_row(block->width),
                             wanted ? dwt_ht_quads_across(block->height) : 0,
                             (int)dwt_ht_exponent_limit(wanted ? block->missing_planes : 0),
                             0};
    if (!wanted)
        decoder.sink.rows = 0;
    const bool narrow = is_narrow(block, layout);
    if (__all_sync(DWT_ALL_LANES, !wanted || (narrow && block->type == DWT_COEFFICIENT_I16))) {
        decode_narrow<false>(&decoder, memory);
    } else if (__all_sync(DWT_ALL_LANES, !wanted || (narrow && block->type != DWT_COEFFICIENT_I32))) {
        decode_narrow<true>(&decoder, memory);
    } else {
        const sample_finish finish = {refinement_in_slot(slot, block), layout->plane, layout->passes, block->roi_shift};
        decode_general(&decoder, &finish, memory);
    }
    const uint32_t invalid = __ballot_sync(DWT_ALL_LANES, decoder.greatest > decoder.limit);
    return !(uint16_t)(invalid >> (dwt_lane() & LANES));
}

static __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    ht_decode_magsgn(const dwt_cuda_ht_launch launch, uint8_t *damaged)
{
    __shared__ pattern_table patterns;
    __shared__ block_memory memory[BLOCKS];
    copy_table<THREADS>(&patterns, &launch.tables->patterns);
    const uint32_t place = blockIdx.x * BLOCKS + threadIdx.x / LANES, index = min(place, launch.count - 1);
    const dwt_cuda_block *block = &launch.blocks[index];
    dwt_ht_layout layout = {0, 0, 0, 0, 0};
    const bool wanted = place == index && locate_block(&layout, block);
    __syncthreads();

    const bool valid =
        decode_block(block, &layout, wanted, dwt_ht_slot(&launch, index), &patterns, &memory[threadIdx.x / LANES]);
    if (place != index || (wanted && valid))
        return;
    store_zeros(block);
    if (block->passes && !block_lane())
        damaged[index] = 1;
}

dwt_status dwt_cuda_ht_decode_magsgn(const dwt_cuda_queue *queue, const dwt_cuda_ht_launch *launch, uint8_t *damaged)
{
    LAUNCH(queue, ht_decode_magsgn, DIVANDRND(launch->count, BLOCKS), THREADS, 0, *launch, damaged);
    return DWT_OK;
}
