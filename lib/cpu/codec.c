/* Encoding and decoding: each group of a job's components is one decomposition. */
#include <assert.h>

#include "lib/cpu/blocks.h"
#include "lib/cpu/calls.h"
#include "lib/cpu/decompose.h"

typedef struct call {
    dwt_job *const *jobs;
    bool is_decoding;
} call;

static bool code_group(const void *user, const dwt_component_group *group, const dwt_thread_budget *budget)
{
    const call *work = user;
    dwt_job *job = work->jobs[group->item];
    const dwt_tile_component *components = &job->plan.components[group->first];
    assert(group->members >= 1 && group->members <= DWT_MOST_CHANNELS);
    dwt_decomposition decomposition = {
        .kernels = dwt_line_kernels_for(components->coefficient_type, budget->workspace->isa),
        .inverse = work->is_decoding,
        .members = group->members,
        .job = job,
        .first = group->first,
    };
    if (!work->is_decoding && job->keeps_coefficients)
        decomposition.kept = &budget->workspace->kept_at[group->item][group->first];
    for (uint32_t member = 0; member < group->members; member++)
        decomposition.levels[member] = components[member].top;
    if (!dwt_take_levels(&decomposition, budget))
        return false;

    /* Depth 0 is the top resolution. The lowest resolution's one band goes with the depth that makes it. */
    for (uint32_t member = 0; member < group->members; member++) {
        const dwt_tile_component *component = &components[member];
        const uint32_t top = component->top;
        for (uint32_t depth = 0; depth < DWT_MAX(top, 1); depth++) {
            const dwt_resolution *resolution = &component->resolutions[top - depth];
            if (dwt_rect_is_empty(resolution->wanted))
                break;
            dwt_decomposition_level *level = &decomposition.at_depth[depth];
            /* A member without levels has no reach, so its span gives way to any other's. */
            if (top || !decomposition.depths) {
                level->span = resolution->span;
                level->wanted = resolution->wanted;
            }
            decomposition.depths = DWT_MAX(decomposition.depths, depth + 1);
            for (unsigned i = 0; i < resolution->band_count; i++)
                level->bands[member][resolution->bands[i].orientation] = &resolution->bands[i];
            if (top - depth == 1)
                level->bands[member][DWT_BAND_LL] = component->resolutions[0].bands;
        }
    }
    return dwt_run_decomposition(&decomposition, budget);
}

static dwt_status run_jobs(dwt_cpu_workspace *workspace, const call *work, size_t count, dwt_diag *diag)
{
    dwt_cpu_forget_blocks(workspace);
    dwt_arena_reset(&workspace->kept);
    if (!work->is_decoding && !dwt_cpu_make_room_to_keep(workspace, work->jobs, count))
        return dwt_cpu_refusal(workspace, diag);
    dwt_component_group *groups = dwt_cpu_new_list(workspace, dwt_count_components(work->jobs, count), sizeof *groups);
    if (!groups)
        return dwt_cpu_refusal(workspace, diag);
    size_t group_count = 0;
    for (size_t i = 0; i < count; i++) {
        const dwt_job *job = work->jobs[i];
        for (uint32_t first = 0, members; first < job->plan.component_count; first += members) {
            members = dwt_pixels_group(job, first);
            dwt_component_group group = {.item = i, .first = first, .members = members};
            bool is_wanted = false;
            for (uint32_t c = first; c < first + members; c++) {
                group.work += dwt_component_work(&job->plan.components[c]);
                is_wanted |= job->pixels[c].data != NULL;
            }
            if (is_wanted && group.work)
                groups[group_count++] = group;
        }
    }
    return dwt_cpu_run_groups(workspace, groups, group_count, code_group, work, diag);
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
