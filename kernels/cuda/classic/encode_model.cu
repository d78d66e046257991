/*
 * The count and the modelling of classic blocks. Both give a block a thread block, and each of its cells a thread.
 *
 * Modelling goes plane by plane. The threads settle the middle map together, work out their cells' symbols, and scan
 * their counts. They then lay the plane's three passes out in shared memory, from where it goes to the slot in whole
 * chunks.
 */
#include "kernels/common/classic/encode_model.h"
#include "kernels/cuda/classic/encode.h"
#include "kernels/cuda/classic/encode_load.cuh"
#include "kernels/cuda/launch.cuh"

enum {
    MOST_WARPS = DWT_MAX_CELLS / DWT_WARP,
    MOST_CELL_SYMBOLS = DWT_CELL_SAMPLES * 5 / 2, /* in one plane */
    MOST_PADDING = (DWT_PASS_KINDS + 1) * DWT_CHUNK_SYMBOLS,
};

/* A column costs a decision a plane while it is part of a run, then four. Its neighbour's ones end that too. */
DWT_DEVICE uint32_t estimate_decisions(const uint32_t words[DWT_CELL_SAMPLES], uint32_t magnitudes, uint32_t *all)
{
    const unsigned pair_samples = 2 * DWT_STRIPE_ROWS;
    uint32_t beyond_runs = 0;
#pragma unroll
    for (unsigned first = 0; first < DWT_CELL_SAMPLES; first += pair_samples) {
        uint32_t pair = 0;
#pragma unroll
        for (unsigned i = first; i < first + pair_samples; i++) {
            pair |= words[i] & magnitudes;
            beyond_runs += (words[i] & magnitudes) != 0;
        }
        beyond_runs += (pair_samples - 2) * dwt_bit_length(pair);
        *all |= pair;
    }
    return beyond_runs;
}

static __global__ void __launch_bounds__(DWT_MAX_CELLS)
    count_blocks(const dwt_classic_encode_launch launch, dwt_block_counts *counts)
{
    __shared__ uint2 warps[MOST_WARPS];
    const dwt_cuda_block block = launch.blocks[blockIdx.x];
    const dwt_loading loading = dwt_loading_for(block.step, block.planes, false);
    uint32_t words[DWT_CELL_SAMPLES], all = 0;
    load_cell(&block, place_of_thread(&block), loading, words);
    uint32_t decisions = dwt_warp_sum(estimate_decisions(words, loading.magnitudes, &all));
    all = dwt_warp_or(all);
    if (dwt_lane() == 0)
        warps[threadIdx.x / DWT_WARP] = make_uint2(all, decisions);
    __syncthreads();
    if (threadIdx.x)
        return;
    for (unsigned warp = 1; warp < blockDim.x / DWT_WARP; warp++) {
        all |= warps[warp].x;
        decisions += warps[warp].y;
    }
    const unsigned planes = dwt_bit_length(all), passes = dwt_passes_of_planes(planes);
    decisions += planes * block.width * DIVANDRND(block.height, (unsigned)DWT_STRIPE_ROWS);
    counts[blockIdx.x] = dwt_block_counts{(uint16_t)planes, (uint16_t)(decisions / DWT_CHUNK_SYMBOLS + passes)};
    launch.coded[blockIdx.x] = dwt_cuda_coded{NULL, NULL, 0, 0, (uint8_t)passes, (uint8_t)(block.planes - planes)};
}

/* Shared memory, as word offsets. The plane's symbols come first. */
typedef struct shared_layout {
    unsigned middle, after, planes, end;
} shared_layout;

static shared_layout lay_out_shared(unsigned threads, unsigned planes)
{
    /* A block that is one stripe high needs most. */
    const unsigned map_words = DWT_MIN(3 * (threads + 1) + 1, (unsigned)DWT_MAP_WORDS);
    shared_layout layout;
    layout.middle = (threads * MOST_CELL_SYMBOLS + MOST_PADDING) / sizeof(uint32_t);
    layout.after = layout.middle + map_words;
    layout.planes = layout.after + map_words;
    layout.end = layout.planes + threads * planes;
    return layout;
}

/* What a thread keeps while it goes down the planes. */
typedef struct modeller {
    dwt_cell_state cell;
    dwt_map_shape shape;
    uint32_t *middle, *after; /* its words in those maps; a thread without a cell only reads the first cell's */
    const uint32_t *planes;   /* its word in the lowest plane; the others follow at the thread block's width */
    unsigned fraction_bits;
} modeller;

DWT_DEVICE void publish(const modeller *model, uint32_t *word, uint32_t samples)
{
    if (model->cell.present)
        *word = samples;
}

DWT_DEVICE modeller start_block(const dwt_cuda_block *block, unsigned planes, shared_layout layout, bool wants_gains)
{
    uint32_t *shared = (uint32_t *)dwt_dynamic_shared();
    for (unsigned i = layout.middle + threadIdx.x; i < layout.planes; i += blockDim.x)
        shared[i] = 0;

    const cell_place place = place_of_thread(block);
    const dwt_loading loading = dwt_loading_for(block->step, block->planes, wants_gains);
    uint32_t words[DWT_CELL_SAMPLES];
    load_cell(block, place, loading, words);
    dwt_transpose_cell(words);
#pragma unroll
    for (unsigned i = 0; i < DWT_SIGN_PLANE; i++)
        if (i < planes + loading.fraction_bits)
            shared[layout.planes + i * blockDim.x + threadIdx.x] = words[i];

    modeller model = {};
    model.shape = dwt_map_shape_of(block->width, block->style);
    const unsigned at = dwt_map_index(model.shape, place.across, place.rows ? place.stripe : 0);
    model.middle = shared + layout.middle + at;
    model.after = shared + layout.after + at;
    model.planes = shared + layout.planes + threadIdx.x;
    model.fraction_bits = loading.fraction_bits;
    model.cell.present = dwt_present_samples(place.columns, place.rows);
    model.cell.negative = words[DWT_SIGN_PLANE];
    __syncthreads();
    publish(&model, model.after, model.cell.negative);
    __syncthreads();
    model.cell.negatives = dwt_look_around(model.after, model.shape);
    __syncthreads();
    return model;
}

/* Significance spreads from cell to cell along the scan, so the threads take turns until none finds more. */
DWT_DEVICE void enter_plane(modeller *model, uint32_t bits)
{
    dwt_cell_state *cell = &model->cell;
    cell->refined = cell->significant;
    cell->significant |= cell->bits;
    cell->before = cell->after;
    cell->bits = bits;
    publish(model, model->after, cell->significant | bits);

    const uint32_t ones = bits & ~cell->significant;
    uint32_t known, reached = dwt_spread_in_cell(ones, dwt_any_around(cell->before));
    do {
        known = reached;
        publish(model, model->middle, cell->significant | known);
        __syncthreads();
        const uint32_t entering = dwt_reach_of_earlier_cells(model->middle, model->shape) & ones & ~known;
        if (entering)
            reached = dwt_spread_in_cell(ones, known | entering);
    } while (__syncthreads_or(reached != known));
    cell->middle = dwt_look_around(model->middle, model->shape);
    cell->after = dwt_look_around(model->after, model->shape);
}

/* A number for each kind of pass. */
typedef struct by_kind {
    uint32_t of[DWT_PASS_KINDS];
} by_kind;

/* Returns how many symbols of each pass come before this thread's. A plane has few enough for two counts to a word. */
DWT_DEVICE by_kind count_symbols(const dwt_cell_symbols *cell, by_kind *totals)
{
    __shared__ uint2 warps[MOST_WARPS];
    const uint32_t propagated = cell->members[DWT_PASS_SIGNIFICANCE], cleaned = cell->members[DWT_PASS_CLEANUP];
    const uint32_t early =
        __popc(propagated) + __popc(propagated & cell->fresh) + (__popc(cell->members[DWT_PASS_REFINEMENT]) << 16);
    const uint32_t late = __popc(cleaned) + __popc(cleaned & cell->fresh) + 2 * __popc(cell->ends_run);
    const uint2 scanned = make_uint2(dwt_warp_scan(early), dwt_warp_scan(late));
    if (dwt_lane() == DWT_WARP - 1)
        warps[threadIdx.x / DWT_WARP] = scanned;
    __syncthreads();
    uint2 before = make_uint2(scanned.x - early, scanned.y - late), all = make_uint2(0, 0);
#pragma unroll 1
    for (unsigned warp = 0; warp < blockDim.x / DWT_WARP; warp++) {
        if (warp == threadIdx.x / DWT_WARP)
            before = make_uint2(before.x + all.x, before.y + all.y);
        all = make_uint2(all.x + warps[warp].x, all.y + warps[warp].y);
    }
    *totals = by_kind{{all.y, all.x & 0xFFFF, all.x >> 16}};
    return by_kind{{before.y, before.x & 0xFFFF, before.x >> 16}};
}

template <dwt_pass_kind KIND> DWT_DEVICE void list_cell(const dwt_cell_symbols *cell, uint8_t *next)
{
    const uint32_t members = cell->members[KIND], fresh = members & cell->fresh;
    if (!members)
        return;
#pragma unroll
    for (unsigned sample = 0; sample < DWT_CELL_SAMPLES; sample++) {
        const unsigned word = sample % DWT_SYMBOL_WORDS;
        if (KIND == DWT_PASS_CLEANUP && sample % DWT_STRIPE_ROWS == 0 && (cell->ends_run & 15u << sample)) {
            *next++ = dwt_run_symbol(0, false);
            *next++ = dwt_run_symbol(1, cell->ends_run & DWT_LOWER_ROWS & 15u << sample);
        }
        if (members & 1u << sample)
            *next++ = (uint8_t)(cell->symbols[word] >> (sample - word));
        if (KIND != DWT_PASS_REFINEMENT && (fresh & 1u << sample))
            *next++ = (uint8_t)(cell->signs[word] >> (sample - word));
    }
}

/* Lays a pass out from `start` on, and returns where the next one starts. */
template <dwt_pass_kind KIND>
DWT_DEVICE uint32_t list_pass(const dwt_cell_symbols *cell, by_kind before, by_kind totals, unsigned style,
                              uint32_t start)
{
    uint8_t *symbols = (uint8_t *)dwt_dynamic_shared();
    list_cell<KIND>(cell, symbols + start + before.of[KIND]);
    uint32_t end = start + totals.of[KIND];
    if (KIND == DWT_PASS_CLEANUP && (style & DWT_STYLE_SEGSYM)) {
        if (threadIdx.x < DWT_SEGMENTATION_DECISIONS)
            symbols[end + threadIdx.x] = dwt_segmentation_symbol(threadIdx.x);
        end += DWT_SEGMENTATION_DECISIONS;
    }
    const uint32_t padded = (end / DWT_CHUNK_SYMBOLS + 1) * DWT_CHUNK_SYMBOLS;
    if (end + threadIdx.x < padded)
        symbols[end + threadIdx.x] = DWT_IDLE_SYMBOL;
    return padded;
}

/* Returns the end of the plane's symbols in the slot. `cleanup` is the number of its last pass. */
DWT_DEVICE uint4 *list_plane(const dwt_cell_symbols *cell, unsigned style, unsigned cleanup, uint4 *slot)
{
    by_kind totals;
    const by_kind before = count_symbols(cell, &totals);
    uint32_t end = 0;
    if (cleanup) {
        end = list_pass<DWT_PASS_SIGNIFICANCE>(cell, before, totals, style, end);
        end = list_pass<DWT_PASS_REFINEMENT>(cell, before, totals, style, end);
    }
    end = list_pass<DWT_PASS_CLEANUP>(cell, before, totals, style, end) / sizeof *slot;
    __syncthreads();
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < end; i += blockDim.x)
        slot[i] = ((const uint4 *)dwt_dynamic_shared())[i];
    return slot + end;
}

DWT_DEVICE void add_gains(const dwt_fractions *fractions, const dwt_cell_symbols *cell, uint32_t bits, unsigned cleanup,
                          int32_t *gains)
{
#pragma unroll
    for (unsigned back = 0; back < DWT_PASS_KINDS; back++) {
        const dwt_pass_kind kind = dwt_kind_of_pass(DWT_PASS_KINDS - back);
        const uint32_t gain = dwt_warp_sum((uint32_t)dwt_gain_of_cell(fractions, kind, cell->members[kind], bits));
        if (dwt_lane() == 0 && back <= cleanup)
            atomicAdd(&gains[cleanup - back], (int32_t)gain);
    }
}

static __global__ void __launch_bounds__(DWT_MAX_CELLS, 3)
    model_blocks(const dwt_classic_encode_launch launch, const shared_layout layout)
{
    const dwt_classic_slot slot = launch.slots[blockIdx.x];
    const dwt_cuda_block block = launch.blocks[slot.block];
    const unsigned planes = block.planes - launch.coded[slot.block].missing_planes;
    for (unsigned pass = threadIdx.x; launch.gains && pass < dwt_passes_of_planes(planes); pass += blockDim.x)
        launch.gains[slot.first_pass + pass] = 0;
    modeller model = start_block(&block, planes, layout, launch.gains);

    uint4 *next = (uint4 *)slot.symbols;
    for (unsigned plane = planes, cleanup = 0; plane-- > 0; cleanup += DWT_PASS_KINDS) {
        const uint32_t *bits = model.planes + (size_t)(plane + model.fraction_bits) * blockDim.x;
        enter_plane(&model, *bits);
        const bool is_bypassed = cleanup && dwt_pass_is_raw(block.style, cleanup - 1);
        const dwt_cell_symbols cell =
            dwt_model_cell(&model.cell, (dwt_orientation)block.orientation, is_bypassed ? UINT32_MAX : 0);
        if (launch.gains) {
            const dwt_fractions fractions =
                dwt_fractions_below(bits, blockDim.x, plane, model.fraction_bits, block.step == 0);
            add_gains(&fractions, &cell, *bits, cleanup, launch.gains + slot.first_pass);
        }
        next = list_plane(&cell, block.style, cleanup, next);
    }
}

static unsigned threads_for(const dwt_classic_encode_launch *launch)
{
    return DIVANDRND(launch->most_cells, DWT_WARP) * DWT_WARP;
}

dwt_status dwt_cuda_classic_count(const dwt_cuda_queue *queue, const dwt_classic_encode_launch *launch,
                                  dwt_block_counts *counts)
{
    LAUNCH(queue, count_blocks, launch->block_count, threads_for(launch), 0, *launch, counts);
    return DWT_OK;
}

dwt_status dwt_cuda_classic_model(const dwt_cuda_queue *queue, const dwt_classic_encode_launch *launch)
{
    const unsigned threads = threads_for(launch);
    const shared_layout layout = lay_out_shared(threads, launch->most_planes + (launch->gains ? DWT_GAIN_PLANES : 0));
    LAUNCH(queue, model_blocks, launch->slot_count, threads, layout.end * sizeof(uint32_t), *launch, layout);
    return DWT_OK;
}
