/*
 * The encoder's parallel part: a warp a block. Everything that a quad sends follows from the samples alone, so each
 * step codes 32 quad runs, in raster order, and one scan tells the lanes where their bits go. This leaves MagSgn and
 * VLC stuffed in the block's slot, and the MEL events as a string of bits.
 */
#include "kernels/cuda/ht/encode_samples.cuh"
#include "kernels/cuda/ht/encode_streams.cuh"
#include "kernels/cuda/launch.cuh"

enum {
    WARPS = 4,
    THREADS = WARPS * DWT_WARP,
    RESIDENT_BLOCKS = 7,
    /* A step's three bit counts share a word, with MagSgn's lowest. */
    VLC_COUNT_AT = 13,
    EVENT_COUNT_AT = 24,
};

typedef uint32_t quad_table[2][DWT_HT_QUAD_CODES];

/* What the quads of a quad run look up. */
struct lookups {
    const quad_table *quads; /* in shared memory */
    const dwt_cuda_ht_tables *tables;
};

/* The lower rows of the latest quad runs, which the quad runs below them need. */
struct row_ring {
    uint4 *quad_runs;
    uint32_t mask; /* of an offset in bytes */
};

template <bool NARROW> struct quad_run_code {
    static constexpr unsigned QUADS = quad_run<NARROW>::QUADS;
    uint32_t magsgn_lengths[QUADS]; /* a byte a sample */
    uint32_t vlc[QUADS / 2], vlc_length[QUADS / 2];
    uint32_t events, event_count;
};

DWT_DEVICE uint4 *ring_quad_run(row_ring ring, uint32_t index)
{
    return at_byte(ring.quad_runs, index * (uint32_t)sizeof(uint4) & ring.mask);
}

template <bool NARROW>
DWT_DEVICE void exchange_rows(quad_run<NARROW> *samples, row_ring ring, const quad_run_place *place)
{
    uint32_t lower[4];
#pragma unroll
    for (unsigned i = 0; i < 4; i++)
        lower[i] = samples->values[1][i] | samples->significant[1][i];
    __syncwarp();
    *ring_quad_run(ring, place->index) = make_uint4(lower[0], lower[1], lower[2], lower[3]);
    __syncwarp();
    /* No row wraps around the ring. */
    const uint4 *above = ring_quad_run(ring, place->index - place->columns);
    const uint4 middle = place->row ? *above : make_uint4(0, 0, 0, 0);
    memcpy(&samples->above[1], &middle, sizeof middle);
    samples->above[0] = place->row && place->column ? above[-1].w : 0;
    samples->above[5] = place->row && place->column + 1 < place->columns ? above[1].x : 0;
}

DWT_DEVICE uint32_t first_row_context(uint32_t left)
{
    return ((left & 0xFFFF) != 0) + __dp4a(left, 2u << 16 | 4u << 24, 0u);
}

/*
 * Returns the quad's table entry. `significant` starts with the quad to the left of the quad run. Only a step AT_EDGE
 * has quad runs in the first row, or quads outside the block.
 */
template <bool AT_EDGE, bool NARROW>
DWT_DEVICE uint32_t code_quad(const quad_run<NARROW> *samples, unsigned q, const uint32_t *significant,
                              const quad_run_place *place, const lookups *look, uint32_t *u, uint32_t *magsgn_lengths)
{
    const uint32_t left = significant[q], own = significant[q + 1];
    uint32_t above, index = look_above(samples, q, &above) + 2 * min(left >> 16, 1u);
    if (AT_EDGE && !place->row)
        index = DWT_HT_QUAD_CODES + first_row_context(left);

    /* If u = 0 then no value has bit kappa, and so no sample counts as top. */
    const int kappa = kappa_of(own, above), highest = highest_bit(or_of_values(samples, q));
    const int bound = max(highest + 1, kappa);
    index = __dp4a(own, DWT_HT_SAMPLE_WEIGHTS, add_weights_with_bit(index, samples, q, max(highest, kappa)));
    const uint32_t entry = AT_EDGE && (int)q >= place->quads ? 0 : ((const uint32_t *)look->quads)[index];
    *u = bound - kappa;
    *magsgn_lengths = own * bound - (entry & DWT_HT_QUAD_SAMPLES);
    return entry;
}

template <bool AT_EDGE, bool NARROW>
DWT_DEVICE void code_quad_run(quad_run_code<NARROW> *code, const quad_run<NARROW> *samples, const uint32_t *significant,
                              const quad_run_place *place, const lookups *look)
{
    uint32_t events = 0;
    code->event_count = 0;
#pragma unroll
    for (unsigned q = 0; q < quad_run<NARROW>::QUADS; q += 2) {
        uint32_t u_a, u_b;
        const uint32_t a = code_quad<AT_EDGE>(samples, q, significant, place, look, &u_a, &code->magsgn_lengths[q]);
        uint32_t b = code_quad<AT_EDGE>(samples, q + 1, significant, place, look, &u_b, &code->magsgn_lengths[q + 1]);
        const uint32_t index = ((AT_EDGE && !place->row) * DWT_HT_U_VALUES + u_a) * DWT_HT_U_VALUES + u_b;
        const uint32_t pair = __ldg((const uint32_t *)look->tables->encode_pair + index);

        const uint32_t length_a = a >> DWT_HT_QUAD_LENGTH_AT, length_b = b >> DWT_HT_QUAD_LENGTH_AT;
        const uint32_t both =
            slide_in(slide_in(0, a >> DWT_HT_QUAD_BITS_AT, length_a), b >> DWT_HT_QUAD_BITS_AT, length_b);
        code->vlc[q / 2] = slid_bits_then(both, length_a + length_b, pair);
        code->vlc_length[q / 2] = (length_a + length_b + (pair >> DWT_HT_PAIR_LENGTH_AT)) % 32;

        /* A pair has an event only if B has none. */
        if (AT_EDGE)
            b |= pair >> DWT_HT_EVENT_AT << DWT_HT_EVENT_AT;
        events = slide_in(events, a >> DWT_HT_EVENT_AT, a >> DWT_HT_HAS_EVENT_AT);
        events = slide_in(events, b >> DWT_HT_EVENT_AT, b >> DWT_HT_HAS_EVENT_AT);
        code->event_count += (a >> DWT_HT_HAS_EVENT_AT) + (b >> DWT_HT_HAS_EVENT_AT);
    }
    code->events = slid_bits_then(events, code->event_count, 0);
}

/* Joins the samples of each quad into pieces of TOGETHER, which must fit a word. */
template <unsigned TOGETHER, bool NARROW>
DWT_DEVICE void write_magsgn(lane_writer *writer, const quad_run<NARROW> *samples, const quad_run_code<NARROW> *code)
{
#pragma unroll
    for (unsigned first = 0; first < 4 * quad_run<NARROW>::QUADS; first += TOGETHER) {
        const unsigned q = first / 4, n = first % 4, last = n + TOGETHER - 1;
        const uint32_t lengths = code->magsgn_lengths[q],
                       piece = DWT_HT_QUAD_SAMPLES >> 8 * (3 - last) >> 8 * n << 8 * n;
        uint32_t window = 0;
#pragma unroll
        for (unsigned i = n; i < last; i++)
            window = slide_in(window, value_of(samples, q, i), lengths >> 8 * i);
        const uint32_t slid = TOGETHER == 2 ? lengths >> 8 * n : __dp4a(lengths, piece & ~(1u << 8 * last), 0u);
        const uint32_t bits = value_of(samples, q, last);
        write_bits(writer, TOGETHER == 1 ? bits : slid_bits_then(window, slid, bits), __dp4a(lengths, piece, 0u));
    }
}

template <bool NARROW>
DWT_DEVICE void write_step(block_streams *streams, const quad_run<NARROW> *samples, const quad_run_code<NARROW> *code)
{
    constexpr unsigned QUADS = quad_run<NARROW>::QUADS;
    uint32_t counts = code->event_count << EVENT_COUNT_AT, longest = 0;
#pragma unroll
    for (unsigned q = 0; q < QUADS; q++) {
        const uint32_t length = sum_of_bytes(code->magsgn_lengths[q]);
        counts += length + (q % 2 ? code->vlc_length[q / 2] << VLC_COUNT_AT : 0);
        longest |= length;
    }
    const uint32_t through = dwt_warp_scan(counts), before = through - counts, total = dwt_warp_last(through);
    const uint32_t magsgn_mask = (1u << VLC_COUNT_AT) - 1, vlc_mask = (1u << (EVENT_COUNT_AT - VLC_COUNT_AT)) - 1;

    reserve_bits<MAGSGN>(&streams->magsgn, streams->buffers->magsgn, total & magsgn_mask);
    lane_writer writer = write_from(streams->buffers->magsgn, streams->magsgn.held + (before & magsgn_mask));
    if (__all_sync(DWT_ALL_LANES, longest < 32))
        write_magsgn<4>(&writer, samples, code);
    else
        write_magsgn<NARROW ? 2 : 1>(&writer, samples, code);
    stop_writing(&writer);
    streams->magsgn.held += total & magsgn_mask;

    reserve_bits<VLC>(&streams->vlc, streams->buffers->vlc, total >> VLC_COUNT_AT & vlc_mask);
    writer = write_from(streams->buffers->vlc, streams->vlc.held + (before >> VLC_COUNT_AT & vlc_mask));
#pragma unroll
    for (unsigned pair = 0; pair < QUADS / 2; pair++)
        write_bits(&writer, code->vlc[pair], code->vlc_length[pair]);
    stop_writing(&writer);
    streams->vlc.held += total >> VLC_COUNT_AT & vlc_mask;

    if (__any_sync(DWT_ALL_LANES, code->events)) {
        writer = write_from(streams->buffers->events, streams->events + (before >> EVENT_COUNT_AT));
        write_bits(&writer, code->events, code->event_count);
        stop_writing(&writer);
    }
    streams->events += total >> EVENT_COUNT_AT;
}

/* `last_quad` carries the significance of each lane's last quad to the next step. */
template <bool NARROW>
DWT_DEVICE void code_step(block_streams *streams, const quad_run<NARROW> *samples, const quad_run_place *place,
                          const lookups *look, uint32_t *last_quad)
{
    constexpr unsigned QUADS = quad_run<NARROW>::QUADS;
    uint32_t significant[QUADS + 1];
#pragma unroll
    for (unsigned q = 0; q < QUADS; q++)
        significant[q + 1] = significant_samples(samples, q);
    const uint32_t left = from_lane_below<DWT_WARP>(significant[QUADS], *last_quad);
    significant[0] = place->column ? left : 0;
    *last_quad = significant[QUADS];

    quad_run_code<NARROW> code;
    if (__any_sync(DWT_ALL_LANES, !place->row || place->quads < (int)QUADS))
        code_quad_run<true>(&code, samples, significant, place, look);
    else
        code_quad_run<false>(&code, samples, significant, place, look);
    write_step(streams, samples, &code);
}

/* Events are zeros until they are written, so these need only be counted. */
DWT_DEVICE void skip_step(block_streams *streams, row_ring ring, const quad_run_place *place, int quads)
{
    __syncwarp();
    *ring_quad_run(ring, place->index) = make_uint4(0, 0, 0, 0);
    streams->events += dwt_warp_sum(max(min(place->quads, quads), 0));
}

template <bool NARROW>
DWT_DEVICE void code_block(block_streams *streams, sample_source *source, row_ring ring, const lookups *look)
{
    constexpr unsigned QUADS = quad_run<NARROW>::QUADS;
    const uint32_t quads_across = dwt_ht_quads_across(source->width), rows = dwt_ht_quads_across(source->height);
    const uint32_t columns_log2 = dwt_bit_length((quads_across - 1) / QUADS), columns = 1u << columns_log2;
    uint32_t last_quad = 0;
    for (uint32_t done = 0; done < rows * columns; done += DWT_WARP) {
        const uint32_t index = done + dwt_lane(), column = index & (columns - 1), row = index >> columns_log2;
        const int quads = row < rows ? (int)(quads_across - column * QUADS) : 0;
        const quad_run_place place = {index, column, row, columns, (uint32_t)DWT_WARP >> columns_log2, quads};
        quad_run<NARROW> samples;
        if (load_quad_run(&samples, source, &place)) {
            exchange_rows(&samples, ring, &place);
            code_step(streams, &samples, &place, look, &last_quad);
        } else {
            skip_step(streams, ring, &place, QUADS);
        }
    }
}

static __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    ht_code_quads(const dwt_cuda_ht_launch launch, uint32_t ring_size)
{
    __shared__ __align__(16) quad_table quads;
    __shared__ stream_buffers buffers[WARPS];
    copy_table<THREADS>(&quads, &launch.tables->encode_quad);
    __syncthreads();
    /* The shuffle tells the compiler that all lanes agree, so what follows from the block can use uniform registers. */
    const uint32_t warp = __shfl_sync(DWT_ALL_LANES, threadIdx.x / DWT_WARP, 0), index = blockIdx.x * WARPS + warp;
    if (index >= launch.count)
        return;

    const dwt_cuda_block *block = &launch.blocks[index];
    const dwt_ht_encoder_slot layout = dwt_ht_lay_out_encoder_slot(block);
    sample_source source = open_samples(block);
    const row_ring ring = {(uint4 *)dwt_dynamic_shared() + warp * ring_size, ring_size * (uint32_t)sizeof(uint4) - 1};
    const lookups look = {&quads, launch.tables};
    uint8_t *slot = dwt_ht_slot(&launch, index);
    block_streams streams = open_streams(&buffers[warp], slot, &layout);
    if (block->planes <= DWT_HT_NARROW_PLANES)
        code_block<true>(&streams, &source, ring, &look);
    else
        code_block<false>(&streams, &source, ring, &look);
    close_streams(&streams, slot);
}

dwt_status dwt_cuda_ht_code_quads(const dwt_cuda_queue *queue, const dwt_cuda_ht_launch *launch)
{
    /* A step's quad runs and the row above them. */
    const uint32_t columns = 1u << dwt_bit_length((launch->widest - 1) / quad_run<false>::WIDTH);
    const uint32_t ring_size = 2 * DWT_MAX(columns, DWT_WARP);
    LAUNCH(queue, ht_code_quads, DIVANDRND(launch->count, WARPS), THREADS, WARPS * ring_size * sizeof(uint4), *launch,
           ring_size);
    return DWT_OK;
}
