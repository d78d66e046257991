#include "lib/plan/records.h"

#include "kernels/common/passes.h"

bool dwt_job_wants_passes(const dwt_job *job)
{
    for (uint32_t c = 0; c < job->plan.component_count; c++) {
        const dwt_tile_component *component = &job->plan.components[c];
        if (component->coding->coder != DWT_CODER_HT &&
            (job->wants_gains || dwt_style_has_segments(component->coding->style)))
            return true;
    }
    return false;
}

dwt_status dwt_job_take_passes(dwt_job *job, uint64_t count, dwt_diag *diag)
{
    if (count > UINT32_MAX)
        return dwt_fail(diag, DWT_ERROR_LIMIT, "a tile may have at most 2^32 coding passes; use smaller tiles");
    job->passes = dwt_arena_take(job->arena, count, sizeof *job->passes);
    if (job->passes)
        return DWT_OK;
    const dwt_status status = dwt_out_of_memory(diag);
    dwt_blame_limit(job->arena, diag);
    return job->arena->at_limit ? DWT_ERROR_LIMIT : status;
}
