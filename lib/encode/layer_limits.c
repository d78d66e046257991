#include "lib/encode/layer_limits.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    FREE_ROUNDS = 6, /* in which budgets may also rise */
    WINDOW_SHARE = 200,
};

dwt_status dwt_measure_layers(const dwt_rd_table *table, uint64_t *sizes, dwt_arena *arena, dwt_diag *diag)
{
    const uint32_t layers = table->spec->coding.layers;
    uint64_t added[DWT_MAX_LAYERS] = {0}, size = dwt_head_size(table->spec) + DWT_TAIL_SIZE;
    for (uint32_t tile = 0; tile < table->tile_count; tile++) {
        dwt_job job = table->tiles[tile].job;
        job.arena = arena;
        job.layer_bytes = added;
        dwt_arena_reset(arena);
        DWT_TRY(dwt_write_tile(table->spec, tile, &job, diag));
        size += job.assembly.size;
    }
    for (uint32_t layer = layers; layer-- > 0; size -= added[layer])
        sizes[layer] = size;
    return DWT_OK;
}

/* Packet headers grow about in step with the bodies, beyond what they take in an empty file. */
static uint64_t rescale(uint64_t budget, uint64_t size, uint64_t empty, uint64_t goal)
{
    if (goal <= empty)
        return 0;
    return size > empty && budget ? (uint64_t)fmin((double)budget * (double)(goal - empty) / (double)(size - empty),
                                                   (double)(goal - empty))
                                  : goal - empty;
}

/* A layer's size hangs on the earlier ones' headers too, so all move together, and in the end only downwards. */
dwt_status dwt_fit_layers(const dwt_rd_table *table, const uint64_t *ceilings, uint64_t *budgets, dwt_arena *arena,
                          dwt_diag *diag)
{
    const uint32_t layers = table->spec->coding.layers;
    uint64_t empty[DWT_MAX_LAYERS] = {0}, sizes[DWT_MAX_LAYERS];
    memset(budgets, 0, layers * sizeof *budgets);
    dwt_allocate_passes(table, budgets);
    DWT_TRY(dwt_measure_layers(table, empty, arena, diag));
    for (uint32_t layer = 0; layer < layers; layer++)
        budgets[layer] = rescale(0, 0, empty[layer], ceilings[layer]);

    for (unsigned round = 0, moved = 1; moved; round++) {
        dwt_allocate_passes(table, budgets);
        DWT_TRY(dwt_measure_layers(table, sizes, arena, diag));
        moved = 0;
        for (uint32_t layer = 0; layer < layers; layer++) {
            const uint64_t ceiling = ceilings[layer], window = ceiling / WINDOW_SHARE, before = budgets[layer];
            const bool is_over = sizes[layer] > ceiling;
            const uint64_t budget = DWT_MIN(before, table->bytes);
            if (round < FREE_ROUNDS && (is_over || (sizes[layer] < ceiling - window && budget < table->bytes)))
                budgets[layer] = rescale(budget, sizes[layer], empty[layer], ceiling - window / 2);
            else if (is_over)
                budgets[layer] =
                    budget -
                    (uint64_t)fmin(ldexp((double)(sizes[layer] - ceiling), (int)(round - FREE_ROUNDS)), (double)budget);
            moved += budgets[layer] != before || (is_over && before);
        }
    }
    return DWT_OK;
}

static dwt_rd_region region_of_part(const dwt_file_spec *spec, uint32_t part)
{
    const dwt_tile_coding *coding = &spec->coding;
    const uint32_t component = part % spec->frame.component_count;
    if (!coding->progression_count)
        return (dwt_rd_region){component, 0, coding->components[component].levels + 1u};
    const dwt_progression *progression = &coding->progressions[part / spec->frame.component_count];
    return (dwt_rd_region){component, progression->resolution_start, progression->resolution_end};
}

dwt_status dwt_limit_tile_parts(dwt_rd_table *table, uint64_t ceiling, bool *has_changed, dwt_arena *arena,
                                dwt_diag *diag)
{
    const dwt_file_spec *spec = table->spec;
    uint64_t size;
    *has_changed = false;
    DWT_TRY(dwt_measure_layers(table, &size, arena, diag));
    for (uint32_t part = 0; part < dwt_parts_per_tile(spec) && !*has_changed; part++) {
        const uint64_t length = spec->part_lengths[part];
        if (length <= ceiling)
            continue;
        const dwt_rd_region region = region_of_part(spec, part);
        const uint64_t bodies = dwt_bytes_in_region(table, region), excess = length - ceiling;
        if (!bodies)
            return dwt_fail(diag, DWT_ERROR_TARGET, "the headers of a tile-part pass its ceiling of %" PRIu64 " bytes",
                            ceiling);
        DWT_TRY(dwt_limit_region(table, region, bodies - DWT_MIN(excess, bodies), arena, diag));
        *has_changed = true;
    }
    return DWT_OK;
}
