/* Encoding and decoding: each group of a job's components is one cascade. */
#include "lib/cpu/blocks.h"
#include "lib/cpu/calls.h"
#include "lib/cpu/cascade.h"

typedef struct call {
    dwt_job *const *jobs;
    bool is_decoding;
} call;

static void describe_member(dwt_cascade *cascade, uint32_t member, const dwt_tile_component *component)
{
    const uint32_t top = component->top;
    for (uint32_t depth = 0; depth < DWT_MAX(top, 1); depth++) {
        const dwt_resolution *resolution = &component->resolutions[top - depth];
        if (dwt_rect_is_empty(resolution->wanted))
            return;
        dwt_cascade_level *level = &cascade->at_depth[depth];
        /* A member without levels has no reach, so its span gives way to any other's. */
        if (top || !cascade->depths) {
            level->span = resolution->span;
            level->wanted = resolution->wanted;
        }
        cascade->depths = DWT_MAX(cascade->depths, depth + 1);
        for (unsigned i = 0; i < resolution->band_count; i++)
            level->bands[member][resolution->bands[i].orientation] = &resolution->bands[i];
        if (top - depth == 1)
            level->bands[member][DWT_BAND_LL] = component->resolutions[0].bands;
    }
}

static bool run_group(const void *user, const dwt_unit *unit, const dwt_share *share)
{
    const call *work = user;
    dwt_job *job = work->jobs[unit->item];
    const dwt_tile_component *components = &job->plan.components[unit->first];
    dwt_cascade cascade = {
        .kernels = dwt_line_kernels_for(components->coefficient_type, share->workspace->isa),
        .inverse = work->is_decoding,
        .members = unit->members,
        .job = job,
        .first = unit->first,
    };
    if (!work->is_decoding && job->keeps_coefficients)
        cascade.kept = &share->workspace->kept_at[unit->item][unit->first];
    for (uint32_t member = 0; member < unit->members; member++)
        cascade.levels[member] = components[member].top;
    if (!dwt_cascade_take_levels(&cascade, share))
        return false;
    for (uint32_t member = 0; member < unit->members; member++)
        describe_member(&cascade, member, &components[member]);
    return dwt_cascade_run(&cascade, share);
}

/* 0 if none of the group's samples is wanted. */
static uint64_t work_of_group(const dwt_job *job, uint32_t first, uint32_t members)
{
    uint64_t work = 0;
    bool is_wanted = false;
    for (uint32_t c = first; c < first + members; c++) {
        work += dwt_component_work(&job->plan.components[c]);
        is_wanted |= job->pixels[c].data != NULL;
    }
    return is_wanted ? work : 0;
}

static dwt_status run_jobs(dwt_cpu_workspace *workspace, const call *work, size_t count, dwt_diag *diag)
{
    dwt_cpu_forget_blocks(workspace);
    dwt_arena_reset(&workspace->kept);
    if (!work->is_decoding && !dwt_cpu_make_room_to_keep(workspace, work->jobs, count))
        return dwt_cpu_refusal(workspace, diag);
    dwt_unit *units = dwt_cpu_new_list(workspace, dwt_count_components(work->jobs, count), sizeof *units);
    if (!units)
        return dwt_cpu_refusal(workspace, diag);
    size_t unit_count = 0;
    for (size_t i = 0; i < count; i++) {
        const dwt_job *job = work->jobs[i];
        for (uint32_t first = 0, members; first < job->plan.component_count; first += members) {
            members = dwt_pixels_group(job, first);
            const dwt_unit unit = {work_of_group(job, first, members), i, first, members, false};
            if (unit.work)
                units[unit_count++] = unit;
        }
    }
    return dwt_cpu_run_units(workspace, units, unit_count, run_group, work, diag);
}

dwt_status dwt_cpu_encode(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag)
{
    for (size_t i = 0; i < count; i++) {
        jobs[i]->out_of_range = false;
        DWT_TRY(dwt_cpu_make_room_for_passes(jobs[i], diag));
    }
    return run_jobs(dwt_cpu_workspace_of(workspace), &(call){jobs, false}, count, diag);
}

dwt_status dwt_cpu_decode(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag)
{
    return run_jobs(dwt_cpu_workspace_of(workspace), &(call){jobs, true}, count, diag);
}
