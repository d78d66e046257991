/*
 * The coding passes of classic blocks, a block a lane. The lanes of a warp share a pass and a cell number, and meet
 * again after each cell. A cell's flags wait in global memory between passes, and are fetched two cells ahead.
 */
#include "kernels/cuda/classic/cell_passes.cuh"
#include "kernels/cuda/launch.cuh"

/* A lane's block, and its part of the team's memory. */
typedef struct lane_block {
    dwt_classic_cell *cells;
    unsigned stride; /* between its cells, and between the words of a plane */
    unsigned across, cell_count;
    uint32_t last_columns, last_rows; /* the samples that exist in the last cell of a stripe, and in the last stripe */
    bool is_causal;
} lane_block;

/* A cell, with the significant (x) and negative (y) samples of those above and below it. */
typedef struct column {
    dwt_classic_cell own;
    uint2 above, below;
} column;

DWT_DEVICE column fetch_column(const lane_block *block, unsigned cell, unsigned cell_count)
{
    const dwt_classic_cell *at = block->cells + cell * block->stride;
    const unsigned stripe = block->across * block->stride;
    column fetched = {};
    if (cell < cell_count)
        fetched.own = *at;
    if (cell < cell_count && cell >= block->across)
        fetched.above = *(const uint2 *)(at - stripe);
    if (cell + block->across < cell_count && !block->is_causal)
        fetched.below = *(const uint2 *)(at + stripe);
    return fetched;
}

DWT_DEVICE stack significance_of(const column *cells, bool exists)
{
    return exists ? stack_of(cells->above.x, cells->own.significant, cells->below.x) : stack{};
}

DWT_DEVICE stack signs_of(const column *cells, bool exists)
{
    return exists ? stack_of(cells->above.y, cells->own.negative, cells->below.y) : stack{};
}

/* A lane that has no part in the pass has a `cell_count` of 0. */
template <dwt_pass_kind KIND>
DWT_DEVICE void scan_block(lane_coder *coder, refinement_contexts *contexts, const lane_block *block, uint32_t *plane,
                           unsigned cell_count, unsigned team_cells)
{
    column here = fetch_column(block, 0, cell_count), right = fetch_column(block, 1, cell_count);
    stack left_significance = {}, left_signs = {};
    for (unsigned cell = 0, x = 0; cell < team_cells; cell++) {
        column ahead = fetch_column(block, cell + 2, cell_count);
        const bool has_right = x + 1 < block->across;
        const uint32_t present = (has_right ? UINT32_MAX : block->last_columns) &
                                 (cell + block->across < cell_count ? UINT32_MAX : block->last_rows);
        if (cell < cell_count) {

            const surroundings significance = {left_significance, significance_of(&here, true),
                                               significance_of(&right, has_right)};
            const surroundings signs = {left_signs, signs_of(&here, true), signs_of(&right, has_right)};
            const uint32_t ones = KIND == DWT_PASS_REFINEMENT
                                      ? refine(coder, contexts, &here.own, significance)
                                      : find_significant<KIND>(coder, &here.own, significance, signs, present);
            block->cells[cell * block->stride] = here.own;
            if (KIND == DWT_PASS_SIGNIFICANCE)
                plane[cell * block->stride] = ones;
            else if (ones)
                atomicOr(&plane[cell * block->stride], ones); /* unlike |=, it does not wait for memory */
        }
        __syncwarp();

        /* In a narrow block the cell below has been fetched already. */
        const uint2 done = make_uint2(here.own.significant, here.own.negative);
        right.above = block->across == 1 ? done : right.above;
        ahead.above = block->across == 2 ? done : ahead.above;
        left_significance = significance_of(&here, has_right);
        left_signs = signs_of(&here, has_right);
        here = right;
        right = ahead;
        x = has_right ? x + 1 : 0;
    }
}

DWT_DEVICE void refine_block(lane_coder *coder, const lane_block *block, uint32_t *plane, unsigned cell_count,
                             unsigned team_cells, bool is_raw)
{
    uint32_t *lone = context_at(coder, is_raw ? DWT_CONTEXT_RAW : DWT_CONTEXT_REFINE);
    uint32_t *crowded = is_raw ? lone : context_at(coder, DWT_CONTEXT_REFINE_CROWDED);
    uint32_t *again = is_raw ? lone : context_at(coder, DWT_CONTEXT_REFINE_AGAIN);
    refinement_contexts contexts = {*lone, *crowded, *again};
    scan_block<DWT_PASS_REFINEMENT>(coder, &contexts, block, plane, cell_count, team_cells);
    *lone = contexts.lone;
    *crowded = contexts.crowded;
    *again = contexts.again;
}

DWT_DEVICE void decode_pass(lane_coder *coder, const dwt_cuda_block *record, const lane_block *block, uint32_t *plane,
                            unsigned pass, unsigned cell_count, unsigned team_cells)
{
    if (pass == 0 || (record->style & DWT_STYLE_RESET))
        for (unsigned context = 0; context <= DWT_CONTEXT_RAW; context++)
            *context_at(coder, context) = coder->tables->initial_contexts[context];
    const bool is_raw = dwt_pass_is_raw(record->style, pass);
    coder->zero_contexts = coder->tables->zero_contexts[is_raw ? (unsigned)DWT_RAW_BAND : record->orientation];
    coder->sign_contexts = coder->tables->sign_contexts[is_raw];

    if (dwt_kind_of_pass(pass) == DWT_PASS_SIGNIFICANCE)
        scan_block<DWT_PASS_SIGNIFICANCE>(coder, NULL, block, plane, cell_count, team_cells);
    else if (dwt_kind_of_pass(pass) == DWT_PASS_REFINEMENT)
        refine_block(coder, block, plane, cell_count, team_cells, is_raw);
    else
        scan_block<DWT_PASS_CLEANUP>(coder, NULL, block, plane, cell_count, team_cells);
}

DWT_DEVICE lane_block describe_block(const dwt_cuda_block *record, dwt_classic_cell *cells, unsigned stride)
{
    const unsigned missing_columns = (0u - record->width) % DWT_CELL_COLUMNS,
                   missing_rows = (0u - record->height) % DWT_STRIPE_ROWS;
    return lane_block{cells,
                      stride,
                      (unsigned)DIVANDRND(record->width, DWT_CELL_COLUMNS),
                      dwt_count_cells(record->width, record->height),
                      UINT32_MAX >> missing_columns * DWT_STRIPE_ROWS,
                      TOP_ROW * (15u >> missing_rows),
                      (record->style & DWT_STYLE_CAUSAL) != 0};
}

DWT_DEVICE void decode_team(const dwt_classic_decoding *task, const dwt_classic_team *team, lane_coder *coder)
{
    const bool is_member = dwt_lane() < team->size;
    const dwt_classic_member member = task->members[team->first_member + (is_member ? dwt_lane() : 0)];
    const dwt_cuda_block record = task->blocks[member.block];
    const lane_block block = describe_block(&record, task->cells + team->first_cell + dwt_lane(), team->size);
    const unsigned passes = is_member ? dwt_classic_depth(&record).passes : 0;
    uint32_t *planes = dwt_classic_planes(task, team) + dwt_lane();
    for (unsigned cell = 0; passes && cell < block.cell_count; cell++) {
        block.cells[cell * block.stride] = dwt_classic_cell{};
        planes[cell * block.stride] = 0;
    }

    uint32_t start = 0;
    for (unsigned pass = 0, segment = 0, segment_end = 0; pass < team->passes; pass++) {
        const bool takes_part = pass < passes;
        if (takes_part && pass == segment_end) {
            coder->mq = start_segment(task->words + member.first_word + dwt_classic_segment_word(segment, start));
            start += dwt_classic_segment_length(task, &record, segment++, start);
            segment_end = dwt_last_pass_of_segment(record.style, pass, passes) + 1;
        }
        decode_pass(coder, &record, &block, planes + (pass + 2) / 3 * team->cells * team->size, pass,
                    takes_part ? block.cell_count : 0, team->cells);
        if (takes_part && dwt_kind_of_pass(pass) == DWT_PASS_CLEANUP && (record.style & DWT_STYLE_SEGSYM)) {
            open_reserve(&coder->mq);
            const unsigned symbol = decide_uniform<4>(&coder->mq, coder->tables);
            close_reserve(&coder->mq);
            if (symbol != DWT_SEGMENTATION_SYMBOL && !(segment_end == passes && is_past_end(&coder->mq)))
                task->damaged[member.block] = true;
        }
    }
}

static __global__ void __launch_bounds__(PASS_THREADS, 1) decode_classic_passes(const dwt_classic_decoding task)
{
    __shared__ dwt_classic_tables tables;
    __shared__ uint32_t contexts[(DWT_CONTEXT_RAW + 1) * PASS_THREADS];
    for (unsigned i = threadIdx.x; i < sizeof tables / sizeof(uint4); i += PASS_THREADS)
        ((uint4 *)&tables)[i] = ((const uint4 *)task.tables)[i];
    __syncthreads();
    if (dwt_warp_in_grid() >= task.team_count)
        return;

    const dwt_classic_team team = task.teams[dwt_warp_in_grid()];
    lane_coder coder = {};
    coder.tables = &tables;
    coder.contexts = &contexts[threadIdx.x];
    decode_team(&task, &team, &coder);
}

dwt_status dwt_cuda_launch_classic_passes(const dwt_cuda_queue *queue, const dwt_classic_decoding *task)
{
    LAUNCH(queue, decode_classic_passes, DIVANDRND(task->team_count, PASS_THREADS / DWT_WARP), PASS_THREADS, 0, *task);
    return DWT_OK;
}
