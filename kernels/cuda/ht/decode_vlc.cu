/*
 * The decoder's serial part: a thread a block reads MEL and VLC, and leaves a word for each pair of quads. The 32
 * blocks of a warp keep in step. They take a run of four pairs at a time without branching, and refill their rings of
 * unstuffed bits together, as soon as one of them runs low.
 */
#include "kernels/cuda/ht/decode_streams.cuh"
#include "kernels/cuda/launch.cuh"

enum {
    THREADS = 128,
    RUN_QUADS = 2 * DWT_HT_RUN_PAIRS,
    /* What a run may read: 30 bits a pair; a look-up for each event and one ahead. */
    VLC_NEED = 30 * DWT_HT_RUN_PAIRS,
    MEL_NEED = DWT_HT_PEEKED_BITS * (RUN_QUADS + 1),
    VLC_RING_WORDS = 16,
    MEL_RING_WORDS = 8,
};

/* A thread has a column of each, and so a bank of its own. A ring's first word is repeated after its last. */
struct thread_columns {
    uint32_t vlc[VLC_RING_WORDS + 1][THREADS], mel[MEL_RING_WORDS + 1][THREADS];
    uint16_t above[DWT_HT_MAX_SIDE / DWT_HT_RUN_WIDTH][THREADS]; /* the significance of the samples above each run */
};

template <stream_kind KIND> struct ring_reader {
    static constexpr unsigned WORDS = KIND == VLC ? VLC_RING_WORDS : MEL_RING_WORDS;
    uint32_t *words; /* of all threads */
    chunk_source source;
    word_packer packer;
    uint32_t last_word;
    uint32_t position;
};

struct mel_reader {
    ring_reader<MEL> ring;
    uint64_t events;
    uint32_t count, state;
};

struct vlc_reader {
    ring_reader<VLC> ring;
    uint32_t next; /* the 32 bits before the ring's position, of which the first DWT_HT_SPENT_BITS have been read */
};

struct run_place {
    uint32_t column, columns;
    int quads; /* from here to the end of the row */
    bool first_row;
};

/* What passes from quad to quad. */
struct run_state {
    uint32_t left;   /* the last quad's table entry */
    uint32_t sides;  /* bit 2q says whether quad q has a significant sample above its left side */
    uint32_t lower;  /* the significance of the lower row so far, the latest sample lowest */
    uint32_t events; /* under a 1 that marks how many are left */
};

template <stream_kind KIND> DWT_DEVICE uint32_t *ring_word(const ring_reader<KIND> *ring, uint32_t position)
{
    constexpr uint32_t ROW = THREADS * sizeof(uint32_t);
    return at_byte(ring->words, (position * (ROW / 32) & (ring->WORDS - 1) * ROW) | threadIdx.x * sizeof(uint32_t));
}

template <stream_kind KIND> DWT_DEVICE uint32_t peek(const ring_reader<KIND> *ring)
{
    const uint32_t *word = ring_word(ring, ring->position);
    return __funnelshift_r(word[0], word[THREADS], ring->position);
}

/* The bits that can be read. Up to 31 more wait for their word to fill. */
template <stream_kind KIND> DWT_DEVICE int level(const ring_reader<KIND> *ring)
{
    return (int)(ring->packer.position / 32 * 32 - ring->position);
}

template <stream_kind KIND>
DWT_DEVICE ring_reader<KIND> open_ring(uint32_t *words, const uint8_t *first, int first_bit, int bits)
{
    const chunk_source source = open_chunks<KIND>(first, first_bit, bits, 0);
    /* VLC's lead-in is all ones, so each of its bytes loses a bit. */
    const uint32_t start = source.lead_in - (KIND == VLC ? source.lead_in / 8 + DWT_HT_SPENT_BITS : 0);
    return {words, source, {0, 0}, KIND == VLC ? ~0u : 0, start};
}

/* Adds a chunk if there is room. */
template <stream_kind KIND> DWT_DEVICE void refill(ring_reader<KIND> *ring)
{
    if (level(ring) > 32 * ((int)ring->WORDS - 1) - CHUNK_BITS)
        return;
    chunk taken;
    take_chunk<KIND>(&taken, &ring->source, 1);
    const uint32_t word_before = ring->last_word;
    ring->last_word = taken.words[3];
    unstuff_chunk<KIND>(&taken, word_before);
#pragma unroll
    for (unsigned i = 0; i < 4; i++) {
        uint32_t *word = ring_word(ring, ring->packer.position);
        *word = pack_bits(&ring->packer, taken.words[i], taken.lengths[i]);
    }
    ring->words[ring->WORDS * THREADS + threadIdx.x] = ring->words[threadIdx.x];
}

/* By the whole warp. */
template <stream_kind KIND> DWT_DEVICE void fill_ring(ring_reader<KIND> *ring, int need)
{
    while (__any_sync(DWT_ALL_LANES, level(ring) < need))
        refill(ring);
}

DWT_DEVICE void read_events(mel_reader *mel, const dwt_ht_vlc_tables *tables)
{
    const uint32_t bits = peek(&mel->ring) % (1u << DWT_HT_PEEKED_BITS);
    const dwt_ht_mel_run run = tables->decode_mel[mel->state << DWT_HT_PEEKED_BITS | bits];
    const bool has_room = mel->count <= 32;
    const uint32_t counts = has_room ? run.counts : mel->state << 16;
    mel->events |= (uint64_t)(has_room ? run.events : 0) << mel->count % 64;
    mel->ring.position += byte_of(counts, 0);
    mel->count += byte_of(counts, 1);
    mel->state = counts >> 16;
}

/* Only a run AT_EDGE may be in the first row or reach outside the block. Returns the quad's table entry. */
template <bool AT_EDGE>
DWT_DEVICE uint32_t decode_quad(run_state *state, unsigned q, uint32_t bits, const run_place *place,
                                const dwt_ht_vlc_tables *tables)
{
    const uint32_t from_above = state->sides << DWT_HT_CONTEXT_AT >> 2 * q & 5 << DWT_HT_CONTEXT_AT;
    const uint32_t context = from_above | (state->left & 7 << DWT_HT_CONTEXT_AT);
    const uint32_t offset = context | (bits & ((1u << DWT_HT_LONGEST_CODEWORD) - 1) << DWT_HT_SPENT_BITS);
    const uint32_t entry = *at_byte(tables->decode_quad[AT_EDGE && place->first_row], offset);
    const bool present = !AT_EDGE || (int)q < place->quads;
    state->left = present && (context | (state->events & 1)) ? entry : 0;
    state->events = present && !context ? state->events >> 1 : state->events;
    state->lower = __funnelshift_l(state->left, state->lower, 2);
    return state->left;
}

template <bool AT_EDGE>
DWT_DEVICE uint32_t decode_pair(run_state *state, unsigned q, vlc_reader *vlc, const run_place *place,
                                const dwt_ht_vlc_tables *tables)
{
    const uint32_t ahead = peek(&vlc->ring);
    const uint32_t a = decode_quad<AT_EDGE>(state, q, vlc->next, place, tables), after_a = drop_bits(vlc->next, a);
    const uint32_t b = decode_quad<AT_EDGE>(state, q + 1, after_a, place, tables), after_b = drop_bits(after_a, b);

    uint32_t kind = (a & DWT_HT_U_OFF_A) | (b & DWT_HT_U_OFF_B);
    if (AT_EDGE && place->first_row && kind == (DWT_HT_U_OFF_A | DWT_HT_U_OFF_B)) {
        kind += (1 + (state->events & 1)) * DWT_HT_U_OFF_A;
        state->events >>= 1;
    }
    const uint32_t prefixes = after_b & ((1u << DWT_HT_PEEKED_BITS) - 1) << DWT_HT_SPENT_BITS;
    const uint32_t offset = kind * ((sizeof(uint32_t) << DWT_HT_PEEKED_BITS) / DWT_HT_U_OFF_A) + prefixes;
    const dwt_ht_pair_code code = *at_byte(tables->decode_pair, 2 * offset);
    const uint32_t length = a + b + code.places;
    vlc->next = slide_in(vlc->next, ahead, length);
    vlc->ring.position += length % 32;

    const uint32_t suffixes =
        __byte_perm(drop_bits(after_b, code.places >> 8), drop_bits(after_b, code.places >> 16), 0x40);
    const uint32_t u = ((suffixes & code.suffixes) << 16) + code.suffixes;
    return __byte_perm(__byte_perm(a, b, 0x62), u, 0x7610);
}

template <bool AT_EDGE>
DWT_DEVICE uint4 decode_run(run_state *state, vlc_reader *vlc, mel_reader *mel, const run_place *place,
                            const dwt_ht_vlc_tables *tables)
{
    state->events = (uint32_t)mel->events % (1u << RUN_QUADS) | 1u << RUN_QUADS;
    /* For the next run. It does not wait for the quads, so it fills the gaps between their look-ups. */
    read_events(mel, tables);
    uint32_t pairs[DWT_HT_RUN_PAIRS];
#pragma unroll
    for (unsigned i = 0; i < DWT_HT_RUN_PAIRS; i++)
        pairs[i] = decode_pair<AT_EDGE>(state, 2 * i, vlc, place, tables);
    const uint32_t used = RUN_QUADS - highest_bit(state->events);
    mel->events >>= used;
    mel->count -= used;
    return make_uint4(pairs[0], pairs[1], pairs[2], pairs[3]);
}

/* `above` is the run's own entry. `row` has the samples that were above the last run, and gets those above this. */
DWT_DEVICE void enter_run(run_state *state, uint32_t *row, const uint16_t *above, const run_place *place)
{
    const uint32_t left = place->column ? *row >> (DWT_HT_RUN_WIDTH - 1) : 0;
    const uint32_t right = !place->first_row && place->column + 1 < place->columns ? above[THREADS] : 0;
    *row = place->first_row ? 0 : *above;
    const uint32_t samples = left | *row << 1 | right << (DWT_HT_RUN_WIDTH + 1);
    state->sides = samples | samples >> 1;
    state->left = place->column ? state->left : 0;
}

/* By the whole warp. A thread that has done its `runs` goes on reading the feed, and stores nothing. */
DWT_DEVICE void decode_block(uint4 *pairs, uint32_t runs, uint32_t width, vlc_reader *vlc, mel_reader *mel,
                             uint16_t *above, const dwt_ht_vlc_tables *tables)
{
    const int quads_across = (int)dwt_ht_quads_across(width);
    run_place place = {0, dwt_ht_pairs_in_row(width) / DWT_HT_RUN_PAIRS, quads_across, true};
    run_state state = {0, 0, 0, 0};
    uint32_t row = 0;
    const uint32_t most_runs = dwt_warp_max(runs);
    fill_ring(&vlc->ring, VLC_NEED);
    vlc->next = peek(&vlc->ring);
    vlc->ring.position += 32;
    for (uint32_t run = 0; run < most_runs; run++) {
        fill_ring(&vlc->ring, VLC_NEED);
        enter_run(&state, &row, &above[place.column * THREADS], &place);
        /* A lone warp waits long for each branch, so all that is rare hides behind one. */
        const bool at_edge = (run < runs) & (place.first_row | (place.quads < RUN_QUADS));
        const bool needs_events = (level(&mel->ring) < MEL_NEED) | (mel->count < RUN_QUADS);
        uint4 decoded;
        if (__any_sync(DWT_ALL_LANES, at_edge | needs_events)) {
            fill_ring(&mel->ring, MEL_NEED);
            while (mel->count < RUN_QUADS)
                read_events(mel, tables);
            decoded = decode_run<true>(&state, vlc, mel, &place, tables);
        } else {
            decoded = decode_run<false>(&state, vlc, mel, &place, tables);
        }
        if (run < runs)
            pairs[run] = decoded;
        above[place.column * THREADS] = (uint16_t)(__brev(state.lower) >> 16);

        place.column++;
        place.quads -= RUN_QUADS;
        if (place.quads <= 0)
            place = {0, place.columns, quads_across, false};
    }
}

/*
 * By the thread block. Deals those of its blocks that have passes to its first threads, so that blank ones cost no
 * lanes. The other threads get `launch->count`.
 */
DWT_DEVICE uint32_t deal_blocks(const dwt_cuda_ht_launch *launch)
{
    __shared__ uint32_t coded_lanes[THREADS / DWT_WARP];
    __shared__ uint8_t dealt[THREADS];
    const uint32_t first = blockIdx.x * THREADS, warp = threadIdx.x / DWT_WARP;
    const bool is_coded = first + threadIdx.x < launch->count && launch->blocks[first + threadIdx.x].passes;
    const uint32_t lanes = __ballot_sync(DWT_ALL_LANES, is_coded);
    if (!dwt_lane())
        coded_lanes[warp] = lanes;
    __syncthreads();
    uint32_t before = __popc(low_bits(lanes, dwt_lane())), total = 0;
#pragma unroll
    for (uint32_t i = 0; i < THREADS / DWT_WARP; i++) {
        before += i < warp ? __popc(coded_lanes[i]) : 0;
        total += __popc(coded_lanes[i]);
    }
    if (is_coded)
        dealt[before] = (uint8_t)threadIdx.x;
    __syncthreads();
    return threadIdx.x < total ? first + dealt[threadIdx.x] : launch->count;
}

static __global__ void __launch_bounds__(THREADS) ht_decode_vlc(const dwt_cuda_ht_launch launch)
{
    __shared__ dwt_ht_vlc_tables tables;
    __shared__ thread_columns columns;
    copy_table<THREADS>(&tables, &launch.tables->vlc);
    const uint32_t place = deal_blocks(&launch), index = min(place, launch.count - 1);
    const dwt_cuda_block *block = &launch.blocks[index];
    dwt_ht_layout layout = {0, 2, 0, 0, 0};
    const bool wanted = place == index && locate_block(&layout, block);

    /* Both streams stop short of the 12 bits of Scup, and VLC starts there. */
    const int bits = wanted ? 8 * (int)(layout.lcup - layout.pcup) - 12 : 0;
    vlc_reader vlc = {open_ring<VLC>(columns.vlc[0], block->bytes + (layout.lcup - 2), 4, bits), 0};
    mel_reader mel = {open_ring<MEL>(columns.mel[0], block->bytes + layout.pcup, 0, bits), 0, 0, 0};
    __syncthreads();
    decode_block((uint4 *)dwt_ht_slot(&launch, index), wanted ? dwt_ht_pairs_size(block) / sizeof(uint4) : 0,
                 block->width, &vlc, &mel, &columns.above[0][threadIdx.x], &tables);
}

dwt_status dwt_cuda_ht_decode_vlc(const dwt_cuda_queue *queue, const dwt_cuda_ht_launch *launch)
{
    LAUNCH(queue, ht_decode_vlc, DIVANDRND(launch->count, THREADS), THREADS, 0, *launch);
    return DWT_OK;
}
