/* The calls of dwt_backend_ops that do work, and what they share. */
#ifndef DWT_CPU_CALLS_H
#define DWT_CPU_CALLS_H

#include "lib/cpu/workspace.h"

dwt_status dwt_cpu_encode(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag);
dwt_status dwt_cpu_requantise(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag);
dwt_status dwt_cpu_gather(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag);
dwt_status dwt_cpu_decode(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag);
dwt_status dwt_cpu_recode(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag);
dwt_status dwt_cpu_transform(dwt_workspace *workspace, const dwt_transform_task *task, dwt_diag *diag);
dwt_status dwt_cpu_render(dwt_workspace *workspace, const dwt_render_list *pictures, size_t count, dwt_diag *diag);
dwt_status dwt_cpu_find_ranges(dwt_workspace *workspace, dwt_range_task *tasks, uint32_t count, dwt_diag *diag);
dwt_status dwt_cpu_squared_error(dwt_workspace *workspace, const dwt_error_task *tasks, size_t count,
                                 dwt_error_sum *sums, dwt_diag *diag);

/* Sets workspace->kept_at for the jobs that keep their coefficients. False if memory is refused. */
bool dwt_cpu_make_room_to_keep(dwt_cpu_workspace *workspace, dwt_job *const *jobs, size_t count);

static inline dwt_cpu_workspace *dwt_cpu_workspace_of(dwt_workspace *workspace)
{
    return (dwt_cpu_workspace *)workspace;
}

static inline size_t dwt_count_components(dwt_job *const *jobs, size_t count)
{
    size_t components = 0;
    for (size_t i = 0; i < count; i++)
        components += jobs[i]->plan.component_count;
    return components;
}

/* For dwt_component_group.work. */
static inline uint64_t dwt_component_work(const dwt_tile_component *component)
{
    const unsigned classic_cost = 16; /* roughly how much longer than HT; see docs/performance.md */
    return dwt_rect_area(dwt_component_window(component)) *
           (component->coding->coder == DWT_CODER_HT ? 1 : classic_cost);
}

#endif
