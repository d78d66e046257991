/*
 * The coding passes of classic blocks, a block a lane. The lanes of a warp share a pass and a cell number, and meet
 * again after each cell. A cell's flags wait in global memory between passes, and are fetched two cells ahead.
 */
#include "kernels/cuda/classic/decode_cell.cuh"
#include "kernels/cuda/launch.cuh"

enum {
    RESIDENT_BLOCKS = 4 /* with the fewer registers that more would leave, the loops' loads no longer overlap */
};

/* A lane's block, and its part of the team's memory. */
typedef struct lane_block {
    dwt_classic_signs *signs;
    dwt_classic_marks *marks;
    uint32_t *plane; /* the one in hand */
    unsigned stride; /* between cells, in all three */
    unsigned across, team_cells;
    unsigned cells;                   /* 0 once the lane has no more passes */
    uint32_t last_columns, last_rows; /* the samples that exist in the last cell of a stripe, and in the last stripe */
    bool is_causal;
} lane_block;

typedef struct fetched_cell {
    dwt_classic_signs above, own, below;
    dwt_classic_marks marks;
} fetched_cell;

DWT_DEVICE fetched_cell fetch_cell(const lane_block *block, unsigned cell)
{
    fetched_cell fetched = {};
    if (cell < block->cells) {
        fetched.own = block->signs[cell * block->stride];
        fetched.marks = block->marks[cell * block->stride];
    }
    if (cell < block->cells && cell >= block->across)
        fetched.above = block->signs[(cell - block->across) * block->stride];
    if (cell + block->across < block->cells && !block->is_causal)
        fetched.below = block->signs[(cell + block->across) * block->stride];
    return fetched;
}

DWT_DEVICE uint64_t with_rows(uint64_t above, uint64_t own, uint64_t below)
{
    return dwt_seen_from_below(above) | own | dwt_seen_from_above(below);
}

/* The cell's own columns, with the rows above and below. */
DWT_DEVICE dwt_classic_signs columns_of(fetched_cell cell)
{
    return dwt_classic_signs{with_rows(cell.above.significant, cell.own.significant, cell.below.significant),
                             with_rows(cell.above.negative, cell.own.negative, cell.below.negative)};
}

DWT_DEVICE dwt_classic_signs masked(dwt_classic_signs window, uint64_t mask)
{
    return dwt_classic_signs{window.significant & mask, window.negative & mask};
}

/* Runs the pass over the cell, and saves what has changed. */
template <dwt_pass_kind KIND>
DWT_DEVICE void visit_cell(lane_coder *coder, const lane_block *block, unsigned at, dwt_classic_signs *window,
                           dwt_classic_marks marks, uint32_t present)
{
    const uint32_t ones = KIND == DWT_PASS_SIGNIFICANCE ? propagate(coder, window, &marks, present)
                          : KIND == DWT_PASS_REFINEMENT ? refine(coder, window->significant, marks)
                                                        : clean_up(coder, window, &marks, present);
    if (KIND != DWT_PASS_REFINEMENT && ones)
        block->signs[at] = masked(*window, DWT_OWN_SAMPLES);
    if (KIND != DWT_PASS_REFINEMENT)
        block->marks[at] = marks;
    if (KIND == DWT_PASS_SIGNIFICANCE)
        block->plane[at] = ones;
    else if (ones)
        atomicOr(&block->plane[at], ones); /* unlike |=, it does not wait for memory */
}

template <dwt_pass_kind KIND> DWT_DEVICE void scan_block(lane_coder *coder, const lane_block *block)
{
    fetched_cell next = fetch_cell(block, 0);
    dwt_classic_signs left = {}, here = columns_of(next);
    dwt_classic_marks marks = next.marks;
    next = fetch_cell(block, 1);
    for (unsigned cell = 0, x = 0; cell < block->team_cells; cell++) {
        /* In a narrow block the cells above these two were fetched too early. */
        if (block->across <= 2) {
            here = columns_of(fetch_cell(block, cell));
            next = fetch_cell(block, cell + 1);
        }
        /* Waiting for one load waits for all, so what has arrived is taken before more is asked for. */
        renew_reserve(&coder->mq);
        const dwt_classic_signs right = columns_of(next);
        const dwt_classic_marks right_marks = next.marks;
        next = fetch_cell(block, cell + 2);

        const bool has_right = x + 1 < block->across, has_below = cell + block->across < block->cells;
        const dwt_classic_signs beside = masked(right, has_right ? DWT_OWN_COLUMNS : 0);
        dwt_classic_signs window = {dwt_with_sides(left.significant, here.significant, beside.significant),
                                    dwt_with_sides(left.negative, here.negative, beside.negative)};
        const uint32_t present =
            (has_right ? UINT32_MAX : block->last_columns) & (has_below ? UINT32_MAX : block->last_rows);
        if (cell < block->cells)
            visit_cell<KIND>(coder, block, cell * block->stride, &window, marks, present);
        __syncwarp();

        left = masked(window, has_right ? DWT_OWN_COLUMNS : 0);
        here = right;
        marks = right_marks;
        x = has_right ? x + 1 : 0;
    }
}

DWT_DEVICE void refine_block(lane_coder *coder, const lane_block *block, bool is_raw)
{
    uint32_t *lone = context_at(coder, is_raw ? DWT_CONTEXT_RAW : DWT_CONTEXT_REFINE);
    uint32_t *crowded = is_raw ? lone : context_at(coder, DWT_CONTEXT_REFINE_CROWDED);
    uint32_t *again = is_raw ? lone : context_at(coder, DWT_CONTEXT_REFINE_AGAIN);
    coder->refinement = refinement_contexts{*lone, *crowded, *again};
    scan_block<DWT_PASS_REFINEMENT>(coder, block);
    *lone = coder->refinement.lone;
    *crowded = coder->refinement.crowded;
    *again = coder->refinement.again;
}

DWT_DEVICE void choose_tables(lane_coder *coder, dwt_pass_kind kind, unsigned band)
{
    const pass_memory *memory = shared_memory();
    coder->zero_map.start = pinned(address_of(memory->zero_maps)) + band * ZERO_MAP_BYTES;
    coder->sign_map.start = pinned(address_of(memory->sign_maps)) + (band == DWT_RAW_BAND) * SIGN_MAP_BYTES;
    coder->reaches =
        pinned(address_of(kind == DWT_PASS_CLEANUP ? memory->up_to_next_column : memory->later_neighbours));
}

DWT_DEVICE void decode_pass(lane_coder *coder, const dwt_cuda_block *record, const lane_block *block, unsigned pass)
{
    if (pass == 0 || (record->style & DWT_STYLE_RESET))
        for (unsigned context = 0; context <= DWT_CONTEXT_RAW; context++)
            *context_at(coder, context) = shared_memory()->initial_contexts[context];
    const bool is_raw = dwt_pass_is_raw(record->style, pass);
    choose_tables(coder, dwt_kind_of_pass(pass), is_raw ? (unsigned)DWT_RAW_BAND : record->orientation);

    if (dwt_kind_of_pass(pass) == DWT_PASS_SIGNIFICANCE)
        scan_block<DWT_PASS_SIGNIFICANCE>(coder, block);
    else if (dwt_kind_of_pass(pass) == DWT_PASS_REFINEMENT)
        refine_block(coder, block, is_raw);
    else
        scan_block<DWT_PASS_CLEANUP>(coder, block);
}

DWT_DEVICE bool segmentation_symbol_passes(lane_coder *coder, bool is_last_segment)
{
    renew_reserve(&coder->mq);
    const unsigned symbol = decide_uniform<4>(&coder->mq, coder->successors);
    return symbol == DWT_SEGMENTATION_SYMBOL || (is_last_segment && is_past_end(&coder->mq));
}

/* Leaves every cell empty, and the first plane too. */
DWT_DEVICE lane_block start_block(const dwt_classic_decoding *task, const dwt_classic_team *team,
                                  const dwt_cuda_block *record, bool has_passes)
{
    const unsigned missing_columns = (0u - record->width) % DWT_CELL_COLUMNS;
    const unsigned missing_rows = (0u - record->height) % DWT_STRIPE_ROWS;
    lane_block block;
    block.signs = task->signs + team->first_cell + dwt_lane();
    block.marks = task->marks + team->first_cell + dwt_lane();
    block.plane = task->planes + team->first_plane_word + dwt_lane();
    block.stride = team->size;
    block.across = opaque(DIVANDRND(record->width, DWT_CELL_COLUMNS));
    block.team_cells = team->cells;
    block.cells = has_passes ? dwt_count_cells(record->width, record->height) : 0;
    block.last_columns = opaque(UINT32_MAX >> missing_columns * DWT_STRIPE_ROWS);
    block.last_rows = opaque(dwt_pack_window(DWT_TOP_ROW) * (15u >> missing_rows));
    block.is_causal = record->style & DWT_STYLE_CAUSAL;
    for (unsigned at = 0; at < block.cells * block.stride; at += block.stride) {
        block.signs[at] = dwt_classic_signs{};
        block.marks[at] = dwt_classic_marks{};
        block.plane[at] = 0;
    }
    return block;
}

DWT_DEVICE void decode_team(const dwt_classic_decoding *task, const dwt_classic_team *team, lane_coder *coder)
{
    const bool is_member = dwt_lane() < team->size;
    const dwt_classic_member member = task->members[team->first_member + (is_member ? dwt_lane() : 0)];
    const dwt_cuda_block record = task->blocks[member.block];
    const unsigned passes = is_member ? dwt_classic_depth(&record).passes : 0;
    lane_block block = start_block(task, team, &record, passes > 0);

    uint32_t start = 0;
    for (unsigned pass = 0, segment = 0, segment_end = 0; pass < team->passes; pass++) {
        if (pass == passes) {
            block.cells = 0;
        } else if (pass == segment_end) {
            coder->mq = start_segment(task->words + member.first_word + dwt_classic_segment_word(segment, start));
            start += dwt_classic_segment_length(task, &record, segment++, start);
            segment_end = dwt_last_pass_of_segment(record.style, pass, passes) + 1;
        }
        decode_pass(coder, &record, &block, pass);
        if (dwt_kind_of_pass(pass) != DWT_PASS_CLEANUP)
            continue;
        block.plane += team->cells * team->size;
        if (block.cells && (record.style & DWT_STYLE_SEGSYM) &&
            !segmentation_symbol_passes(coder, segment_end == passes))
            task->damaged[member.block] = true;
    }
}

DWT_DEVICE lane_coder start_coder(const dwt_classic_decoding *task)
{
    lane_coder coder = {};
    coder.mq.words = task->words; /* a lane without passes still renews its reserve */
    coder.contexts = pinned(address_of(shared_memory()->contexts)) + threadIdx.x * sizeof(uint32_t);
    coder.successors = shared_table{pinned(address_of(shared_memory()->successors)), pinned(ESTIMATE_WEIGHTS)};
    coder.zero_map.weights = coder.sign_map.weights = pinned(NEIGHBOUR_WEIGHTS);
    return coder;
}

static __global__ void __launch_bounds__(PASS_THREADS, RESIDENT_BLOCKS)
    decode_classic_passes(const dwt_classic_decoding task)
{
    load_tables(task.tables);
    const uint32_t index = dwt_warp_in_grid();
    if (index >= task.team_count)
        return;

    const dwt_classic_team team = task.teams[index];
    lane_coder coder = start_coder(&task);
    decode_team(&task, &team, &coder);
}

dwt_status dwt_cuda_launch_classic_passes(const dwt_cuda_queue *queue, const dwt_classic_decoding *task)
{
    LAUNCH(queue, decode_classic_passes, DIVANDRND(task->team_count, PASS_THREADS / DWT_WARP), PASS_THREADS, 0, *task);
    return DWT_OK;
}
