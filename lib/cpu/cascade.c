#include "lib/cpu/cascade.h"

#include <string.h>

#include "lib/cpu/patches.h"
#include "lib/cpu/pipeline.h"

enum {
    PATCH_BYTES_LOG2 = 18, /* of one member, so that a patch stays in the second-level cache */
    LEAST_SIDE_LOG2 = 7,   /* so that the reach around a patch adds little */
    PATCHES_A_WORKER = 4,  /* fewer, and the last of them would leave threads idle */
};

typedef struct layout {
    const dwt_cascade *cascade;
    const dwt_share *share;
    dwt_sweep shape; /* what all sweeps share */
    dwt_sweep *sweeps;
    size_t sweep_count;
} layout;

bool dwt_cascade_take_levels(dwt_cascade *cascade, const dwt_share *share)
{
    size_t count = 1;
    for (uint32_t member = 0; member < cascade->members; member++)
        count = DWT_MAX(count, cascade->levels[member]);
    cascade->at_depth = dwt_cpu_take(share->workspace, share->arena, count, sizeof(dwt_cascade_level));
    if (cascade->at_depth)
        memset(cascade->at_depth, 0, count * sizeof(dwt_cascade_level));
    return cascade->at_depth;
}

/* A patch holds whole blocks of every band, and is narrower where that is needed to keep the workers busy. */
static dwt_sweep choose_shape(const dwt_cascade *cascade, unsigned workers)
{
    int width_log2 = LEAST_SIDE_LOG2, height_log2 = LEAST_SIDE_LOG2;
    for (uint32_t member = 0; cascade->job && member < cascade->members; member++) {
        const dwt_component_coding *coding = cascade->job->plan.components[cascade->first + member].coding;
        width_log2 = DWT_MAX(width_log2, coding->block_width_log2 + 1);
        height_log2 = DWT_MAX(height_log2, coding->block_height_log2 + 1);
    }
    const int least_width_log2 = width_log2;
    width_log2 = DWT_MAX(width_log2, PATCH_BYTES_LOG2 - height_log2 - (int)cascade->kernels->size / 2);
    while (workers > 1 && width_log2 > least_width_log2 &&
           dwt_rect_area(dwt_rect_cells(cascade->at_depth[0].span, width_log2, height_log2)) <
               (uint64_t)PATCHES_A_WORKER * workers)
        width_log2--;
    return (dwt_sweep){.width_log2 = (uint8_t)width_log2, .height_log2 = (uint8_t)height_log2};
}

static dwt_sweep *place_sweep(const layout *plan, size_t rank, unsigned depth)
{
    dwt_sweep *sweep = &plan->sweeps[rank];
    *sweep = plan->shape;
    sweep->area = plan->cascade->at_depth[depth].span;
    sweep->depth = depth;
    return sweep;
}

/* The strips by which a producer at this depth must be able to run ahead for every worker to find a patch. */
static uint32_t lead_at(const layout *plan, unsigned depth)
{
    const dwt_rect cells =
        dwt_rect_cells(plan->cascade->at_depth[0].span, plan->shape.width_log2, plan->shape.height_log2);
    const uint64_t patches_a_strip = (uint64_t)DWT_MAX(dwt_rect_width(cells), 1) << depth;
    return plan->share->workers > 1 ? (uint32_t)DIVANDRND(2 * (uint64_t)plan->share->workers, patches_a_strip) : 0;
}

/* Gives a rectangle its rows: a ring of `ring`, unless that is no fewer than it has. */
static bool take_rows(const layout *plan, dwt_rect rect, uint32_t ring, dwt_rows *rows)
{
    const unsigned size = plan->cascade->kernels->size;
    const bool wraps = dwt_rect_height(rect) > ring;
    /* An odd number of cache lines, so that the rows of a block do not crowd into a few sets. */
    const size_t pitch = (DIVANDRND((size_t)dwt_rect_width(rect) * size, DWT_VECTOR_SLACK) | 1) * DWT_VECTOR_SLACK;
    *rows = (dwt_rows){
        .data = dwt_cpu_take(plan->share->workspace, plan->share->arena, wraps ? ring : dwt_rect_height(rect), pitch),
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
    dwt_cascade_level *level = &plan->cascade->at_depth[depth];
    for (uint32_t member = 0; member < plan->cascade->members; member++)
        if (depth + 1 < plan->cascade->levels[member] &&
            !take_rows(plan, dwt_rect_band(level->span, DWT_BAND_LL), ring, &level->rows[member][DWT_BAND_LL]))
            return false;
    return true;
}

static bool take_block_rings(const layout *plan, unsigned depth, uint32_t ring)
{
    dwt_cascade_level *level = &plan->cascade->at_depth[depth];
    for (uint32_t member = 0; member < plan->cascade->members; member++) {
        const uint32_t band_ring = plan->cascade->levels[member] ? ring / 2 : ring;
        for (unsigned orientation = 0; orientation < 4; orientation++) {
            const dwt_band *band = level->bands[member][orientation];
            if (band && !take_rows(plan, dwt_band_coverage(band), band_ring, &level->rows[member][orientation]))
                return false;
        }
    }
    return true;
}

/* The deepest sweep comes first, so that a low band is lifted again as soon as it can be. */
static bool lay_out_forward(const layout *plan)
{
    const dwt_cascade *cascade = plan->cascade;
    dwt_sweep *above = NULL;
    for (unsigned depth = 0; depth < cascade->depths; depth++) {
        dwt_sweep *sweep = place_sweep(plan, cascade->depths - 1 - depth, depth);
        sweep->reach = (uint8_t)cascade->kernels->reach;
        sweep->run = dwt_patch_analyse;
        if (above && !take_low_rings(plan, depth - 1, dwt_sweep_feed(above, sweep, lead_at(plan, depth - 1)) / 2))
            return false;
        above = sweep;
    }
    return true;
}

/* Lifting comes first, to follow its blocks while they are in cache. Then the deepest blocks, which all others await.
 */
static bool lay_out_inverse(const layout *plan)
{
    const dwt_cascade *cascade = plan->cascade;
    dwt_sweep *above = NULL;
    for (unsigned depth = 0; depth < cascade->depths; depth++) {
        dwt_sweep *sweep = place_sweep(plan, depth, depth);
        sweep->reach = sweep->lag = (uint8_t)cascade->kernels->reach;
        sweep->run = dwt_patch_synthesise;
        if (above && !take_low_rings(plan, depth - 1, dwt_sweep_feed(sweep, above, lead_at(plan, depth))))
            return false;
        above = sweep;
        if (!cascade->job)
            continue;
        dwt_sweep *blocks = place_sweep(plan, plan->sweep_count - 1 - depth, depth);
        blocks->run = dwt_patch_decode;
        if (!take_block_rings(plan, depth, dwt_sweep_feed(blocks, sweep, lead_at(plan, depth))))
            return false;
    }
    return true;
}

bool dwt_cascade_run(const dwt_cascade *cascade, const dwt_share *share)
{
    const dwt_sweep shape = choose_shape(cascade, share->workers);
    const dwt_rect span = cascade->at_depth[0].span;
    dwt_patch_work work = {
        .cascade = cascade,
        .workspace = share->workspace,
        .width =
            DWT_MIN((1u << shape.width_log2) + (cascade->inverse ? cascade->kernels->reach : 0), dwt_rect_width(span)),
        .height = DWT_MIN(1u << shape.height_log2, dwt_rect_height(span)),
    };
    if (cascade->job)
        dwt_pixels_init(&work.pixels, cascade->kernels, cascade->job, cascade->first, cascade->members);

    const size_t sweep_count = cascade->depths * (cascade->inverse && cascade->job ? 2 : 1);
    dwt_sweep *sweeps = dwt_cpu_take(share->workspace, share->arena, sweep_count, sizeof *sweeps);
    dwt_claim *claims = dwt_cpu_take(share->workspace, share->arena, share->workers, sizeof *claims);
    work.scratch = dwt_cpu_take(share->workspace, share->arena, share->workers, dwt_patch_room(&work));
    const layout plan = {cascade, share, shape, sweeps, sweep_count};
    if (!sweeps || !claims || !work.scratch || !(cascade->inverse ? lay_out_inverse(&plan) : lay_out_forward(&plan)))
        return false;
    dwt_pipeline_run(share->workspace->options.pool, sweeps, sweep_count, claims, share->workers, &work);
    return !work.is_refused;
}
