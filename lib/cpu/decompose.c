#include "lib/cpu/decompose.h"

#include <string.h>

#include "lib/cpu/patches.h"
#include "lib/cpu/pipeline.h"

enum {
    PATCH_BYTES_LOG2 = 18, /* of one member, so that a patch stays in the second-level cache */
    LEAST_SIDE_LOG2 = 7,   /* so that the reach around a patch adds little */
    PATCHES_A_THREAD = 4,  /* fewer, and the last of them would leave threads idle */
    LISTS_A_THREAD = 3,    /* the same for patches that are lists of classic blocks, which gain by being long */
};

typedef struct layout {
    const dwt_decomposition *decomposition;
    const dwt_thread_budget *budget;
    dwt_pipeline_stage shape;  /* what all stages share */
    uint8_t blocks_width_log2; /* but for the width of those that decode blocks */
    dwt_pipeline_stage *stages;
    size_t stage_count;
} layout;

bool dwt_take_levels(dwt_decomposition *decomposition, const dwt_thread_budget *budget)
{
    size_t count = 1;
    for (uint32_t member = 0; member < decomposition->members; member++)
        count = DWT_MAX(count, decomposition->levels[member]);
    decomposition->at_depth = dwt_cpu_take(budget->workspace, budget->arena, count, sizeof(dwt_decomposition_level));
    if (decomposition->at_depth)
        memset(decomposition->at_depth, 0, count * sizeof(dwt_decomposition_level));
    return decomposition->at_depth;
}

/* A patch holds whole blocks of every band, and is narrower where that is needed to keep the threads busy. */
static dwt_pipeline_stage choose_shape(const dwt_decomposition *decomposition, unsigned threads)
{
    int width_log2 = LEAST_SIDE_LOG2, height_log2 = LEAST_SIDE_LOG2;
    for (uint32_t member = 0; decomposition->job && member < decomposition->members; member++) {
        const dwt_component_coding *coding = decomposition->job->plan.components[decomposition->first + member].coding;
        width_log2 = DWT_MAX(width_log2, coding->block_width_log2 + 1);
        height_log2 = DWT_MAX(height_log2, coding->block_height_log2 + 1);
    }
    const int least_width_log2 = width_log2;
    width_log2 = DWT_MAX(width_log2, PATCH_BYTES_LOG2 - height_log2 - (int)decomposition->kernels->size / 2);
    while (threads > 1 && width_log2 > least_width_log2 &&
           dwt_rect_area(dwt_rect_cells(decomposition->at_depth[0].span, width_log2, height_log2)) <
               (uint64_t)PATCHES_A_THREAD * threads)
        width_log2--;
    return (dwt_pipeline_stage){.width_log2 = (uint8_t)width_log2, .height_log2 = (uint8_t)height_log2};
}

static size_t list_length(const dwt_tile_component *component, const dwt_cpu_workspace *workspace)
{
    const unsigned area_log2 = component->coding->block_width_log2 + component->coding->block_height_log2;
    return dwt_cpu_list_length(workspace, dwt_coefficient_size(component->coefficient_type) << area_log2);
}

/* Widens the patches of blocks, and then makes all patches taller, until one has about a list of blocks. */
static void grow_for_lists(layout *plan)
{
    const dwt_decomposition *decomposition = plan->decomposition;
    const dwt_tile_component *component = &decomposition->job->plan.components[decomposition->first];
    const dwt_rect span = decomposition->at_depth[0].span;
    const unsigned area_log2 = component->coding->block_width_log2 + component->coding->block_height_log2;
    const unsigned threads = dwt_cpu_free_threads(plan->budget->workspace, plan->budget->threads);
    uint64_t wanted = ((uint64_t)list_length(component, plan->budget->workspace) << area_log2) / decomposition->members;
    if (threads > 1)
        wanted = DWT_MIN(wanted, dwt_rect_area(span) / ((uint64_t)LISTS_A_THREAD * threads));
    for (;;) {
        const uint64_t width = DWT_MIN((uint64_t)1 << plan->blocks_width_log2, dwt_rect_width(span));
        const uint64_t height = DWT_MIN((uint64_t)1 << plan->shape.height_log2, dwt_rect_height(span));
        if (width * height >= wanted || width * height == dwt_rect_area(span))
            return;
        if (width < dwt_rect_width(span))
            plan->blocks_width_log2++;
        else
            plan->shape.height_log2++;
    }
}

static dwt_pipeline_stage *place_stage(const layout *plan, size_t rank, unsigned depth)
{
    dwt_pipeline_stage *stage = &plan->stages[rank];
    *stage = plan->shape;
    stage->area = plan->decomposition->at_depth[depth].span;
    stage->depth = depth;
    return stage;
}

/* The strips by which a producer must be able to run ahead for every thread to find a patch. */
static uint32_t lead_of(const layout *plan, const dwt_pipeline_stage *producer)
{
    const dwt_rect cells =
        dwt_rect_cells(plan->decomposition->at_depth[0].span, producer->width_log2, producer->height_log2);
    const uint64_t patches_a_strip = (uint64_t)DWT_MAX(dwt_rect_width(cells), 1) << producer->depth;
    return plan->budget->threads > 1 ? (uint32_t)DIVANDRND(2 * (uint64_t)plan->budget->threads, patches_a_strip) : 0;
}

/* Gives a rectangle its rows: a ring of `ring`, unless that is no fewer than it has. */
static bool take_rows(const layout *plan, dwt_rect rect, uint32_t ring, dwt_rows *rows)
{
    const unsigned size = plan->decomposition->kernels->size;
    const bool wraps = dwt_rect_height(rect) > ring;
    /* An odd number of cache lines, so that the rows of a block do not crowd into a few sets. */
    const size_t pitch = (DIVANDRND((size_t)dwt_rect_width(rect) * size, DWT_VECTOR_SLACK) | 1) * DWT_VECTOR_SLACK;
    *rows = (dwt_rows){
        .data = dwt_cpu_take(plan->budget->workspace, plan->budget->arena, wraps ? ring : dwt_rect_height(rect), pitch),
        .pitch = pitch,
        .x0 = rect.x0,
        .y0 = wraps ? 0 : rect.y0,
        .ring = wraps ? ring : 0,
        .size = (uint8_t)size,
    };
    return rows->data;
}

/* For the low bands that pass between this depth and the next. */
static bool take_low_rings(const layout *plan, unsigned depth, uint32_t ring)
{
    dwt_decomposition_level *level = &plan->decomposition->at_depth[depth];
    for (uint32_t member = 0; member < plan->decomposition->members; member++)
        if (depth + 1 < plan->decomposition->levels[member] &&
            !take_rows(plan, dwt_rect_band(level->span, DWT_BAND_LL), ring, &level->rows[member][DWT_BAND_LL]))
            return false;
    return true;
}

static bool take_block_rings(const layout *plan, unsigned depth, uint32_t ring)
{
    dwt_decomposition_level *level = &plan->decomposition->at_depth[depth];
    for (uint32_t member = 0; member < plan->decomposition->members; member++) {
        const uint32_t band_ring = plan->decomposition->levels[member] ? ring / 2 : ring;
        for (unsigned orientation = 0; orientation < 4; orientation++) {
            const dwt_band *band = level->bands[member][orientation];
            if (band && !take_rows(plan, dwt_band_coverage(band), band_ring, &level->rows[member][orientation]))
                return false;
        }
    }
    return true;
}

uint64_t dwt_most_blocks_ahead(const dwt_tile_component *component, const dwt_cpu_workspace *workspace,
                               unsigned threads)
{
    return 2 * list_length(component, workspace) * (uint64_t)threads;
}

static uint64_t blocks_at(const dwt_decomposition *decomposition, unsigned depth)
{
    uint64_t count = 0;
    for (unsigned i = 0; i < 4 * decomposition->members; i++) {
        const dwt_band *band = decomposition->at_depth[depth].bands[i / 4][i % 4];
        count += band ? dwt_rect_area(band->grid) : 0;
    }
    return count;
}

bool dwt_decode_ahead(dwt_decomposition *decomposition, const dwt_thread_budget *budget, dwt_block_queue *queue)
{
    const layout plan = {.decomposition = decomposition, .budget = budget};
    const uint64_t most =
        dwt_most_blocks_ahead(&decomposition->job->plan.components[decomposition->first], budget->workspace,
                              dwt_cpu_free_threads(budget->workspace, budget->threads));
    uint64_t count = 0;
    for (unsigned depth = decomposition->depths; depth-- > 0; decomposition->depths_ahead++) {
        count += blocks_at(decomposition, depth);
        if (count > most)
            break;
        if (!take_block_rings(&plan, depth, UINT32_MAX))
            return false;
        dwt_queue_patch(queue, decomposition, depth, decomposition->at_depth[depth].span);
    }
    return true;
}

/* Those that have a stage for decoding them. */
static unsigned depths_with_blocks(const dwt_decomposition *decomposition)
{
    return decomposition->inverse && decomposition->job ? decomposition->depths - decomposition->depths_ahead : 0;
}

/* The deepest stage comes first, so that a low band is lifted again as soon as it can be. */
static bool lay_out_forward(const layout *plan)
{
    const dwt_decomposition *decomposition = plan->decomposition;
    dwt_pipeline_stage *above = NULL;
    for (unsigned depth = 0; depth < decomposition->depths; depth++) {
        dwt_pipeline_stage *stage = place_stage(plan, decomposition->depths - 1 - depth, depth);
        stage->reach = (uint8_t)decomposition->kernels->reach;
        stage->run = dwt_patch_analyse;
        if (above && !take_low_rings(plan, depth - 1, dwt_pipeline_connect(above, stage, lead_of(plan, above)) / 2))
            return false;
        above = stage;
    }
    return true;
}

/*
 * Lifting comes first, so that it follows its blocks while they are in the cache. Among the blocks the deepest come
 * first, since all lifting waits for them.
 */
static bool lay_out_inverse(const layout *plan)
{
    const dwt_decomposition *decomposition = plan->decomposition;
    dwt_pipeline_stage *above = NULL;
    for (unsigned depth = 0; depth < decomposition->depths; depth++) {
        dwt_pipeline_stage *stage = place_stage(plan, depth, depth);
        stage->reach = stage->lag = (uint8_t)decomposition->kernels->reach;
        stage->run = dwt_patch_synthesise;
        if (above && !take_low_rings(plan, depth - 1, dwt_pipeline_connect(stage, above, lead_of(plan, stage))))
            return false;
        above = stage;
        if (depth >= depths_with_blocks(decomposition))
            continue;
        dwt_pipeline_stage *blocks = place_stage(plan, plan->stage_count - 1 - depth, depth);
        blocks->width_log2 = plan->blocks_width_log2;
        blocks->run = dwt_patch_decode;
        if (!take_block_rings(plan, depth, dwt_pipeline_connect(blocks, stage, lead_of(plan, blocks))))
            return false;
    }
    return true;
}

bool dwt_run_decomposition(const dwt_decomposition *decomposition, const dwt_thread_budget *budget)
{
    layout plan = {
        .decomposition = decomposition, .budget = budget, .shape = choose_shape(decomposition, budget->threads)};
    plan.blocks_width_log2 = plan.shape.width_log2;
    if (decomposition->lists && depths_with_blocks(decomposition))
        grow_for_lists(&plan);
    const dwt_pipeline_stage shape = plan.shape;
    const dwt_rect span = decomposition->at_depth[0].span;
    dwt_patch_work work = {
        .decomposition = decomposition,
        .workspace = budget->workspace,
        .width = DWT_MIN((1u << shape.width_log2) + (decomposition->inverse ? decomposition->kernels->reach : 0),
                         dwt_rect_width(span)),
        .height = DWT_MIN(1u << shape.height_log2, dwt_rect_height(span)),
    };
    if (decomposition->job)
        dwt_pixels_init(&work.pixels, decomposition->kernels, decomposition->job, decomposition->first,
                        decomposition->members);

    plan.stage_count = decomposition->depths + depths_with_blocks(decomposition);
    plan.stages = dwt_cpu_take(budget->workspace, budget->arena, plan.stage_count, sizeof *plan.stages);
    dwt_claim *claims = dwt_cpu_take(budget->workspace, budget->arena, budget->threads, sizeof *claims);
    work.scratch = dwt_cpu_take(budget->workspace, budget->arena, budget->threads, dwt_patch_room(&work));
    if (!plan.stages || !claims || !work.scratch ||
        !(decomposition->inverse ? lay_out_inverse(&plan) : lay_out_forward(&plan)))
        return false;
    dwt_pipeline_run(budget->workspace->options.pool, plan.stages, plan.stage_count, claims, budget->threads, &work);
    return !work.is_refused;
}
