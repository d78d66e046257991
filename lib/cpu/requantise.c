/* Coding blocks again from the coefficients that encoding kept. A group is a component, and a task a row of blocks. */
#include "lib/cpu/blocks.h"
#include "lib/cpu/calls.h"

static uint8_t **take_components(dwt_cpu_workspace *workspace, const dwt_plan *plan)
{
    uint8_t **kept = dwt_cpu_take_alone(workspace, &workspace->kept, plan->component_count, sizeof *kept);
    for (uint32_t c = 0; kept && c < plan->component_count; c++) {
        const dwt_tile_component *component = &plan->components[c];
        const uint64_t count = dwt_rect_area(dwt_component_window(component)) + DWT_BLOCK_ROW_SLACK;
        kept[c] =
            dwt_cpu_take_alone(workspace, &workspace->kept, count, dwt_coefficient_size(component->coefficient_type));
        if (!kept[c])
            return NULL;
    }
    return kept;
}

bool dwt_cpu_make_room_to_keep(dwt_cpu_workspace *workspace, dwt_job *const *jobs, size_t count)
{
    workspace->kept_at = dwt_cpu_take_alone(workspace, &workspace->kept, count, sizeof *workspace->kept_at);
    for (size_t i = 0; workspace->kept_at && i < count; i++) {
        workspace->kept_at[i] = jobs[i]->keeps_coefficients ? take_components(workspace, &jobs[i]->plan) : NULL;
        if (jobs[i]->keeps_coefficients && !workspace->kept_at[i])
            return false;
    }
    return workspace->kept_at;
}

typedef struct recoding {
    dwt_cpu_workspace *workspace;
    dwt_band_part component; /* without its band and rectangle */
    atomic_bool is_refused;
} recoding;

static void recode_row(void *user, size_t index, unsigned thread)
{
    (void)thread;
    recoding *work = user;
    double clock = dwt_cpu_clock(work->workspace);
    dwt_band_part part = work->component;
    for (part.band = part.component->bands; index >= dwt_rect_height(part.band->grid); part.band++)
        index -= dwt_rect_height(part.band->grid);
    const dwt_band *band = part.band;
    const uint32_t row = band->grid.y0 + (uint32_t)index;
    const dwt_rect cells = {band->grid.x0, row, band->grid.x1, row + 1};
    part.rect = dwt_rect_of_cells(band->area, cells, band->block_width_log2, band->block_height_log2);
    if (!dwt_cpu_encode_blocks(work->workspace, NULL, &part))
        work->is_refused = true;
    dwt_cpu_charge(work->workspace, DWT_STAGE_BLOCKS, &clock);
}

static bool recode_component(const void *user, const dwt_component_group *group, const dwt_thread_budget *budget)
{
    dwt_job *job = ((dwt_job *const *)user)[group->item];
    const dwt_tile_component *component = &job->plan.components[group->first];
    recoding work = {
        .workspace = budget->workspace,
        .component = {.job = job,
                      .component = component,
                      .kept = budget->workspace->kept_at[group->item][group->first]},
    };
    size_t rows = 0;
    for (const dwt_band *band = component->bands; band < component->bands + component->band_count; band++)
        rows += dwt_job_keeps_band(job, component, band) ? 0 : dwt_rect_height(band->grid);
    dwt_pool_run(budget->workspace->options.pool, budget->threads, rows, recode_row, &work);
    return !work.is_refused;
}

dwt_status dwt_cpu_requantise(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag)
{
    dwt_cpu_workspace *cpu = dwt_cpu_workspace_of(workspace);
    if (!dwt_any_job_keeps_blocks(jobs, count))
        dwt_cpu_forget_blocks(cpu);
    dwt_component_group *groups = dwt_cpu_new_list(cpu, dwt_count_components(jobs, count), sizeof *groups);
    if (!groups)
        return dwt_cpu_refusal(cpu, diag);
    for (size_t i = 0; i < count; i++)
        if (cpu->kept_at[i] && jobs[i]->kept_blocks == DWT_KEEP_NO_BLOCKS)
            DWT_TRY(dwt_cpu_make_room_for_passes(jobs[i], diag));
    size_t group_count = 0;
    for (size_t i = 0; i < count; i++)
        for (uint32_t c = 0; cpu->kept_at[i] && c < jobs[i]->plan.component_count; c++)
            groups[group_count++] = (dwt_component_group){
                .work = dwt_component_work(&jobs[i]->plan.components[c]), .item = i, .first = c, .members = 1};
    return dwt_cpu_run_groups(cpu, groups, group_count, recode_component, jobs, diag);
}
