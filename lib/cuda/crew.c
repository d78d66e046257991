#include "lib/cuda/crew.h"

#include <stdlib.h>

/* Host work is counted in code-blocks. */
enum {
    JOB_COST = 128,
    LEAST_SHARE = 6400, /* less is not worth the launches that it adds */
};

static dwt_status open_member(dwt_cuda_crew *crew, unsigned index, dwt_diag *diag)
{
    dwt_workspace_options options = crew->options;
    options.workspaces_at_once = &crew->workspaces_at_once;
    return crew->members[index] ? DWT_OK : dwt_cuda_open(&options, &crew->members[index], diag);
}

dwt_status dwt_cuda_open_crew(const dwt_workspace_options *options, dwt_cuda_crew **crew, dwt_diag *diag)
{
    dwt_cuda_crew *opened = malloc(sizeof *opened);
    if (!opened)
        return dwt_out_of_memory(diag);
    *opened = (dwt_cuda_crew){.options = *options, .size = 1, .workspaces_at_once = 1};
    const dwt_status status = open_member(opened, 0, diag);
    if (status == DWT_OK)
        *crew = opened;
    else
        free(opened);
    return status;
}

void dwt_cuda_dismiss_helpers(dwt_cuda_crew *crew)
{
    for (unsigned i = 1; i < DWT_CUDA_MOST_MEMBERS && crew->members[i]; i++) {
        dwt_cuda_close(crew->members[i]);
        crew->members[i] = NULL;
    }
    crew->size = 1;
}

void dwt_cuda_close_crew(dwt_cuda_crew *crew)
{
    dwt_cuda_dismiss_helpers(crew);
    dwt_cuda_close(crew->members[0]);
    free(crew);
}

/* Members could not keep to one memory limit or one clock, and with pixels on the host the bus is the slow part. */
static unsigned choose_size(const dwt_workspace_options *options, unsigned crews, dwt_job *const *jobs, size_t count)
{
    if (options->max_memory || options->stage_seconds)
        return 1;
    uint64_t cost = 0;
    for (size_t j = 0; j < count; j++)
        cost += jobs[j]->memory == DWT_MEMORY_DEVICE ? JOB_COST + jobs[j]->plan.block_count : 0;
    const unsigned threads = DWT_MIN(dwt_pool_threads(options->pool), (unsigned)DWT_CUDA_MOST_MEMBERS);
    const uint64_t shares = DWT_MIN(cost / LEAST_SHARE, count);
    return (unsigned)DWT_MAX(DWT_MIN(shares, threads / crews), 1u);
}

dwt_status dwt_cuda_start_jobs(dwt_cuda_crew *crew, dwt_cuda_jobs_call call, dwt_job *const *jobs, size_t count)
{
    dwt_cuda_workspace *leader = crew->members[0];
    const unsigned crews = crew->options.workspaces_at_once ? DWT_MAX(*crew->options.workspaces_at_once, 1u) : 1;
    const unsigned size = leader->fence ? 1 : choose_size(&crew->options, crews, jobs, count);
    /* Helpers write to the leader's component buffers, which its own stream may not be done with. */
    if (size > 1 && leader->has_deferred)
        DWT_TRY(dwt_cuda_wait(leader));
    for (unsigned i = 0; i < size; i++) {
        DWT_TRY(open_member(crew, i, leader->queue.diag));
        dwt_cuda_recycle(crew->members[i]);
        crew->members[i]->preloaded = leader->preloaded;
    }
    crew->size = size;
    crew->workspaces_at_once = crews * size;
    return dwt_cuda_continue_jobs(crew, call, jobs, count);
}

typedef struct shared_call {
    const dwt_cuda_crew *crew;
    dwt_cuda_jobs_call call;
    dwt_job *const *jobs;
    size_t count;
    dwt_diag diags[DWT_CUDA_MOST_MEMBERS];
} shared_call;

static void run_member(void *user, size_t index, unsigned thread)
{
    (void)thread;
    shared_call *work = user;
    dwt_cuda_workspace *member = work->crew->members[index];
    const size_t first = work->count * index / work->crew->size, end = work->count * (index + 1) / work->crew->size;
    member->queue.diag = &work->diags[index];
    (void)DWT_ON_DEVICE(member->options.device, member->queue.diag,
                        dwt_cuda_end_call(member, work->call(member, work->jobs + first, end - first)));
}

dwt_status dwt_cuda_continue_jobs(dwt_cuda_crew *crew, dwt_cuda_jobs_call call, dwt_job *const *jobs, size_t count)
{
    dwt_cuda_workspace *leader = crew->members[0];
    if (crew->size == 1)
        return call(leader, jobs, count);
    dwt_diag *diag = leader->queue.diag;
    shared_call work = {.crew = crew, .call = call, .jobs = jobs, .count = count};
    for (unsigned i = 0; i < crew->size; i++)
        work.diags[i] = (dwt_diag){.on_message = diag->on_message, .user = diag->user};
    dwt_pool_run(crew->options.pool, crew->size, crew->size, run_member, &work);
    leader->queue.diag = diag;
    dwt_status status = DWT_OK;
    for (unsigned i = 0; i < crew->size && status == DWT_OK; i++) {
        status = work.diags[i].status;
        dwt_diag_inherit(diag, &work.diags[i]);
    }
    return status;
}
