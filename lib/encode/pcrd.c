#include "lib/encode/pcrd.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "lib/encode/weighting.h"
#include "lib/plan/steps.h"

enum {
    SLOPE_SHIFT = 17, /* a slope's rank is the top of its float: 64 ranks an octave */
    SLOPE_RANKS = 1 << (31 - SLOPE_SHIFT),
    GAIN_FRACTION_BITS = 10,
    INCLUSION_BYTES = 2, /* about what a block's first pass costs in the packet header */
    MOST_PASSES = UINT8_MAX,
    NEGLIGIBLE_SHARE = 500, /* 1/500 of the budget is the window of a size search, so less may stay unspent */
};

typedef struct dwt_rd_bin {
    uint64_t bytes;
    double gain;
} dwt_rd_bin;

typedef struct hull_point {
    unsigned passes;
    double bytes, error;
} hull_point;

dwt_status dwt_rd_table_begin(dwt_rd_table *table, const dwt_file_spec *spec, dwt_arena *arena, dwt_diag *diag)
{
    const uint32_t tiles = spec->frame.tiles_across * spec->frame.tiles_down;
    *table = (dwt_rd_table){
        .arena = arena,
        .spec = spec,
        .tiles = dwt_arena_take_zeroed(arena, tiles, sizeof(dwt_rd_tile)),
        .tile_count = tiles,
        .bins = dwt_arena_take_zeroed(arena, SLOPE_RANKS, sizeof(dwt_rd_bin)),
    };
    return table->tiles && table->bins ? DWT_OK : dwt_out_of_memory(diag);
}

static uint16_t rank_of(double slope)
{
    const float rounded = (float)slope;
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    return (uint16_t)DWT_MAX(bits >> SLOPE_SHIFT, 1u);
}

static uint32_t bytes_up_to(const dwt_pass *passes, unsigned count)
{
    return count ? passes[count - 1].length : 0;
}

/*
 * The error that is left after each number of passes, beyond that after all. `weight` turns the first pass's gain into
 * error. Each lower plane counts a quarter as much.
 *
 * Gains are estimates. Where all of a block's samples are alike and lie near the middle of a high plane, its error
 * would seem to be gone there, and to come back with the next pass. So no error counts as less than a later one.
 */
static void find_errors(double *errors, const dwt_pass *passes, unsigned count, double weight)
{
    double error = errors[count] = 0;
    weight = ldexp(weight, -2 * (int)((count + 1) / 3));
    for (unsigned pass = count; pass-- > 0;) {
        error += passes[pass].gain * weight;
        errors[pass] = DWT_MAX(error, errors[pass + 1]);
        if (pass % 3 == 1)
            weight *= 4;
    }
}

/* The truncation points worth stopping at: the lower convex hull of error against bytes. */
static unsigned find_hull(hull_point *hull, const dwt_pass *passes, unsigned count, double weight)
{
    double errors[MOST_PASSES + 1];
    find_errors(errors, passes, count, weight);
    unsigned top = 0;
    hull[0] = (hull_point){.error = errors[0]};
    for (unsigned pass = 0; pass < count; pass++) {
        const hull_point next = {pass + 1, (double)passes[pass].length + INCLUSION_BYTES, errors[pass + 1]};
        if (next.error >= hull[top].error)
            continue;
        while (top > 0 && (hull[top].error - next.error) * (hull[top].bytes - hull[top - 1].bytes) >=
                              (hull[top - 1].error - hull[top].error) * (next.bytes - hull[top].bytes))
            top--;
        hull[++top] = next;
    }
    return top;
}

static void rank_passes(dwt_rd_table *table, uint16_t *slopes, const dwt_pass *passes, unsigned count, double weight)
{
    hull_point hull[MOST_PASSES + 1];
    assert(count <= MOST_PASSES);
    const unsigned top = find_hull(hull, passes, count, weight);
    for (unsigned i = 1; i <= top; i++) {
        const double gain = hull[i - 1].error - hull[i].error;
        const uint16_t rank = slopes[hull[i].passes - 1] = rank_of(gain / (hull[i].bytes - hull[i - 1].bytes));
        table->bins[rank].bytes += bytes_up_to(passes, hull[i].passes) - bytes_up_to(passes, hull[i - 1].passes);
        table->bins[rank].gain += gain;
    }
    table->bytes += bytes_up_to(passes, count);
}

/* The picture's squared error, as the eye weighs it if that is asked for, for a unit of gain in plane 0. */
static double band_weight(const dwt_file_spec *spec, const dwt_plan *plan, uint32_t component, uint32_t band)
{
    const dwt_tile_component *samples = &plan->components[component];
    const dwt_wavelet wavelet = samples->coding->wavelet;
    const double step = (wavelet == DWT_WAVELET_97 ? samples->bands[band].step : 1) /
                        (ldexp(1, samples->sampling.bits) - 1) / dwt_step_factor(spec, component, band);
    const double colour = plan->coding->colour_transform ? 3 * dwt_colour_energy(wavelet, component) : 1;
    return ldexp(step * step * dwt_band_energy(samples->coding, band) * (component < 3 ? colour : 1),
                 -GAIN_FRACTION_BITS);
}

static dwt_status copy_records(dwt_rd_table *table, dwt_rd_tile *copy, const dwt_job *job, dwt_diag *diag)
{
    const uint32_t blocks = job->plan.block_count;
    uint64_t passes = 0;
    for (uint32_t i = 0; i < blocks; i++)
        passes += job->blocks[i].passes;
    copy->job.blocks = dwt_arena_take(table->arena, blocks, sizeof(dwt_block));
    copy->job.layer_passes = dwt_arena_take(table->arena, blocks, table->spec->coding.layers);
    copy->job.passes = dwt_arena_take(table->arena, passes, sizeof(dwt_pass));
    copy->slopes = dwt_arena_take_zeroed(table->arena, passes, sizeof(uint16_t));
    if (!copy->job.blocks || !copy->job.layer_passes || !copy->job.passes || !copy->slopes)
        return dwt_out_of_memory(diag);
    uint32_t next = 0;
    for (uint32_t i = 0; i < blocks; i++) {
        dwt_block *block = &copy->job.blocks[i];
        *block = job->blocks[i];
        if (block->passes)
            memcpy(copy->job.passes + next, job->passes + block->first_detail, block->passes * sizeof(dwt_pass));
        block->first_detail = next;
        next += block->passes;
    }
    return DWT_OK;
}

/* Those that the back end has left out. A block that has none has no bytes either, so it does not matter. */
static unsigned passes_left_out(const dwt_band *band, const dwt_block *block)
{
    return block->passes ? dwt_passes_of_planes(band->planes - block->missing_planes) - block->passes : 0;
}

dwt_status dwt_rd_table_add(dwt_rd_table *table, uint32_t tile, const dwt_job *job, dwt_diag *diag)
{
    dwt_rd_tile *copy = &table->tiles[tile];
    const dwt_plan *plan = &copy->job.plan;
    DWT_TRY(dwt_plan_tile(&copy->job.plan, &table->spec->frame, &table->spec->coding, tile, NULL, table->arena, diag));
    DWT_TRY(copy_records(table, copy, job, diag));
    for (const dwt_tile_component *each = plan->components; each < plan->components + plan->component_count; each++) {
        for (const dwt_band *band = each->bands; band < each->bands + each->band_count; band++) {
            const dwt_block *blocks = copy->job.blocks + band->first_block;
            for (const dwt_block *block = blocks; block < blocks + dwt_rect_area(band->grid); block++)
                dwt_add_pass_bytes(&table->pass_bytes, copy->job.passes + block->first_detail, block->passes,
                                   passes_left_out(band, block));
        }
    }
    return DWT_OK;
}

static void rank_band(dwt_rd_table *table, dwt_rd_tile *tile, const dwt_band *band, double weight, unsigned dropped)
{
    dwt_block *blocks = tile->job.blocks + band->first_block;
    for (dwt_block *block = blocks; block < blocks + dwt_rect_area(band->grid); block++) {
        const dwt_pass *passes = tile->job.passes + block->first_detail;
        assert(passes_left_out(band, block) <= dropped);
        block->passes -= (uint8_t)DWT_MIN(dropped - passes_left_out(band, block), block->passes);
        block->length = bytes_up_to(passes, block->passes);
        rank_passes(table, tile->slopes + block->first_detail, passes, block->passes,
                    ldexp(weight, 2 * (band->planes - 1 - block->missing_planes)));
    }
}

void dwt_rd_table_rank(dwt_rd_table *table, unsigned dropped)
{
    for (dwt_rd_tile *tile = table->tiles; tile < table->tiles + table->tile_count; tile++) {
        const dwt_plan *plan = &tile->job.plan;
        for (uint32_t c = 0; c < plan->component_count; c++)
            for (uint32_t b = 0; b < plan->components[c].band_count; b++)
                rank_band(table, tile, &plan->components[c].bands[b], band_weight(table->spec, plan, c, b), dropped);
    }
}

/* Every pass above `rank` is taken, and of those at it, as many as `spare` bytes pay for. */
typedef struct threshold {
    unsigned rank;
    uint64_t spare;
} threshold;

static threshold threshold_for(const dwt_rd_bin *bins, uint64_t budget)
{
    threshold cut = {SLOPE_RANKS - 1, budget};
    while (cut.rank > 1 && bins[cut.rank].bytes <= cut.spare)
        cut.spare -= bins[cut.rank--].bytes;
    return cut;
}

static unsigned passes_above(const dwt_rd_tile *tile, const dwt_block *block, threshold *cut)
{
    const uint16_t *slopes = tile->slopes + block->first_detail;
    const dwt_pass *passes = tile->job.passes + block->first_detail;
    unsigned taken = 0;
    for (unsigned pass = 0; pass < block->passes; pass++) {
        if (!slopes[pass])
            continue;
        const uint32_t bytes = slopes[pass] == cut->rank ? passes[pass].length - bytes_up_to(passes, taken) : 0;
        if (slopes[pass] < cut->rank || bytes > cut->spare)
            break;
        cut->spare -= bytes;
        taken = pass + 1;
    }
    return taken;
}

/* Where one pass is a large part of the budget, the threshold leaves room that lesser passes can use. */
static void spend_spare(const dwt_rd_table *table, uint64_t spare)
{
    const uint32_t layers = table->spec->coding.layers;
    for (const dwt_rd_tile *tile = table->tiles; tile < table->tiles + table->tile_count; tile++) {
        for (uint32_t i = 0; i < tile->job.plan.block_count; i++) {
            const dwt_block *block = &tile->job.blocks[i];
            const dwt_pass *passes = tile->job.passes + block->first_detail;
            uint8_t *end = tile->job.layer_passes + (size_t)(i + 1) * layers - 1;
            const uint64_t reach = bytes_up_to(passes, *end) + spare;
            for (unsigned pass = *end; pass < block->passes && passes[pass].length <= reach; pass++)
                if (passes[pass].gain > 0)
                    *end = (uint8_t)(pass + 1);
            spare = reach - bytes_up_to(passes, *end);
        }
    }
}

/* From the last layer down, so that none holds more than the one after it. */
void dwt_allocate_passes(const dwt_rd_table *table, const uint64_t *budgets)
{
    const uint32_t layers = table->spec->coding.layers;
    for (uint32_t layer = layers; layer-- > 0;) {
        const uint64_t budget = DWT_MIN(budgets[layer], table->bytes);
        threshold cut = threshold_for(table->bins, budget);
        for (const dwt_rd_tile *tile = table->tiles; tile < table->tiles + table->tile_count; tile++) {
            for (uint32_t i = 0; i < tile->job.plan.block_count; i++) {
                const dwt_block *block = &tile->job.blocks[i];
                uint8_t *ends = tile->job.layer_passes + (size_t)i * layers;
                const unsigned passes = budget == table->bytes ? block->passes
                                        : budget               ? passes_above(tile, block, &cut)
                                                               : 0;
                ends[layer] = (uint8_t)(layer + 1 < layers ? DWT_MIN(passes, ends[layer + 1]) : passes);
            }
        }
        if (layer + 1 == layers && budget < table->bytes && cut.spare > budget / NEGLIGIBLE_SHARE)
            spend_spare(table, cut.spare);
    }
}

uint64_t dwt_budget_for_error(const dwt_rd_table *table, double error)
{
    uint64_t budget = 0;
    for (unsigned rank = 1; rank < SLOPE_RANKS; rank++) {
        error -= table->bins[rank].gain;
        budget += error < 0 ? table->bins[rank].bytes : 0;
    }
    return budget;
}

static dwt_block *first_block_from(const dwt_rd_tile *tile, uint32_t component, uint32_t resolution)
{
    const dwt_tile_component *each = &tile->job.plan.components[component];
    const dwt_band *last = &each->bands[each->band_count - 1];
    return tile->job.blocks + (resolution <= each->coding->levels ? each->resolutions[resolution].bands->first_block
                                                                  : last->first_block + dwt_rect_area(last->grid));
}

uint64_t dwt_bytes_in_region(const dwt_rd_table *table, dwt_rd_region region)
{
    const dwt_job *job = &table->tiles->job;
    const dwt_block *end = first_block_from(table->tiles, region.component, region.resolution_end);
    uint64_t bytes = 0;
    for (const dwt_block *block = first_block_from(table->tiles, region.component, region.resolution_start);
         block < end; block++)
        bytes += bytes_up_to(job->passes + block->first_detail, job->layer_passes[block - job->blocks]);
    return bytes;
}

/* Adds the bytes of a block's ranked passes from `first` on to their bins, or with a sign of -1 takes them off. */
static void count_in_bins(dwt_rd_bin *bins, const dwt_rd_tile *tile, const dwt_block *block, unsigned first, int sign)
{
    const dwt_pass *passes = tile->job.passes + block->first_detail;
    for (unsigned pass = first, taken = first; pass < block->passes; pass++) {
        const uint16_t rank = tile->slopes[block->first_detail + pass];
        if (!rank)
            continue;
        bins[rank].bytes += (uint64_t)((int64_t)sign * (passes[pass].length - bytes_up_to(passes, taken)));
        taken = pass + 1;
    }
}

dwt_status dwt_limit_region(dwt_rd_table *table, dwt_rd_region region, uint64_t budget, dwt_arena *arena,
                            dwt_diag *diag)
{
    assert(table->tile_count == 1);
    const dwt_rd_tile *tile = table->tiles;
    dwt_block *const first = first_block_from(tile, region.component, region.resolution_start);
    dwt_block *const end = first_block_from(tile, region.component, region.resolution_end);
    dwt_rd_bin *bins = dwt_arena_take_zeroed(arena, SLOPE_RANKS, sizeof *bins);
    if (!bins)
        return dwt_out_of_memory(diag);
    for (const dwt_block *block = first; block < end; block++)
        count_in_bins(bins, tile, block, 0, 1);
    threshold cut = threshold_for(bins, budget);
    for (dwt_block *block = first; block < end; block++) {
        const unsigned kept = budget ? passes_above(tile, block, &cut) : 0;
        count_in_bins(table->bins, tile, block, kept, -1);
        table->bytes -= block->length;
        block->passes = (uint8_t)kept;
        block->length = bytes_up_to(tile->job.passes + block->first_detail, kept);
        table->bytes += block->length;
    }
    return DWT_OK;
}
