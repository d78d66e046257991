#include "lib/api/judge.h"

#include "kernels/common/passes.h"
#include "lib/api/image.h"
#include "lib/api/inspect.h"

static unsigned passes_kept(const dwt_job *job, uint32_t block)
{
    const uint32_t layers = job->plan.coding->layers;
    return job->layer_passes ? job->layer_passes[((size_t)block + 1) * layers - 1] : job->blocks[block].passes;
}

static uint32_t *list_segments(uint32_t *lengths, const dwt_pass *passes, unsigned count, unsigned style)
{
    uint32_t start = 0;
    for (unsigned pass = 0; pass < count; pass++) {
        if (pass + 1 == count || dwt_pass_ends_segment(style, pass)) {
            *lengths++ = passes[pass].length - start;
            start = passes[pass].length;
        }
    }
    return lengths;
}

/* Makes the job's assembly its blocks' bytes alone, and `twin` the job that decodes them. */
static bool lay_out_blocks(dwt_job *job, dwt_job *twin, dwt_arena *arena)
{
    const uint32_t count = job->plan.block_count;
    const unsigned style = job->plan.components->coding->style;
    size_t most_segments = 0;
    for (uint32_t i = 0; dwt_style_has_segments(style) && i < count; i++)
        most_segments += job->blocks[i].passes;
    dwt_assembly *assembly = &job->assembly;
    *assembly = (dwt_assembly){.runs = dwt_arena_take(arena, count, sizeof(dwt_run))};
    twin->blocks = dwt_arena_take_zeroed(arena, count, sizeof(dwt_block));
    uint32_t *segments = twin->segment_lengths = dwt_arena_take(arena, most_segments, sizeof(uint32_t));
    if (!assembly->runs || !twin->blocks || !segments)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const unsigned kept = passes_kept(job, i);
        if (!kept)
            continue;
        dwt_block *block = &twin->blocks[i];
        *block = job->blocks[i];
        block->offset = assembly->size;
        block->passes = (uint8_t)kept;
        if (job->passes) {
            const dwt_pass *passes = job->passes + block->first_detail;
            block->length = passes[kept - 1].length;
            block->first_detail = (uint32_t)(segments - twin->segment_lengths);
            segments = dwt_style_has_segments(style) ? list_segments(segments, passes, kept, style) : segments;
        }
        if (block->length)
            assembly->runs[assembly->run_count++] = (dwt_run){i, 0, block->length};
        assembly->size += block->length;
    }
    twin->coded_buffer = twin->coded = job->destination = dwt_arena_take(arena, assembly->size, 1);
    twin->coded_size = assembly->size;
    return twin->coded;
}

static bool make_room_for_pixels(dwt_job *twin, dwt_arena *arena)
{
    twin->pixels = dwt_arena_take(arena, twin->plan.component_count, sizeof(dwt_view));
    for (uint32_t c = 0; twin->pixels && c < twin->plan.component_count; c++) {
        const dwt_tile_component *component = &twin->plan.components[c];
        const dwt_rect window = dwt_component_window(component);
        const dwt_sample_type type = dwt_type_for(component->sampling.bits, component->sampling.is_signed);
        const ptrdiff_t size = (ptrdiff_t)dwt_sample_bytes(type);
        const dwt_view plane = {dwt_arena_take(arena, dwt_rect_area(window), size), size, dwt_rect_width(window) * size,
                                type};
        if (!plane.data)
            return false;
        twin->pixels[c] = dwt_view_part(plane, window, window);
    }
    return twin->pixels;
}

dwt_status dwt_judge_group(dwt_lane *lane, double *error, dwt_diag *diag)
{
    dwt_arena *arena = &lane->trial_arena;
    dwt_arena_reset(arena);
    dwt_job *twins = dwt_arena_take(arena, lane->count, sizeof(dwt_job));
    dwt_job **list = dwt_arena_take(arena, lane->count, sizeof(dwt_job *));
    if (!twins || !list)
        return dwt_out_of_memory(diag);
    for (size_t i = 0; i < lane->count; i++) {
        twins[i] = (dwt_job){.plan = lane->jobs[i]->plan, .arena = lane->jobs[i]->arena, .memory = DWT_MEMORY_HOST};
        list[i] = &twins[i];
        if (!lay_out_blocks(lane->jobs[i], &twins[i], arena) || !make_room_for_pixels(&twins[i], arena))
            return dwt_out_of_memory(diag);
    }
    const dwt_backend backend = lane->context->backend;
    dwt_workspace *decoder;
    DWT_TRY(dwt_ops_of(backend)->gather(lane->workspaces[backend], lane->jobs, lane->count, diag));
    DWT_TRY(dwt_lane_second_workspace(lane, backend, &decoder, diag));
    DWT_TRY(dwt_ops_of(backend)->decode(decoder, list, lane->count, diag));
    for (size_t i = 0; i < lane->count; i++)
        DWT_TRY(dwt_add_squared_error(lane, lane->jobs[i], twins[i].pixels, error, diag));
    return DWT_OK;
}
