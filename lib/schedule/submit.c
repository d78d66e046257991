#include "lib/schedule/submit.h"

typedef struct shared_call {
    dwt_worker *worker;
    dwt_group_call call;
    dwt_diag diags[DWT_MOST_STREAMS];
} shared_call;

static dwt_worker *sharer(dwt_worker *worker, size_t index)
{
    return index ? &worker->helpers[index - 1] : worker;
}

/* With pixels on the host the bus is the slow part, so those jobs do not count. */
static unsigned count_sharers(const dwt_worker *worker)
{
    uint64_t blocks = 0;
    for (size_t j = 0; worker->helper_count && j < worker->count; j++)
        if (worker->jobs[j]->memory == DWT_MEMORY_DEVICE)
            blocks += DWT_BLOCKS_A_JOB + worker->jobs[j]->plan.block_count;
    const uint64_t shares = DWT_MIN(blocks / DWT_LEAST_SHARED_BLOCKS, worker->count);
    return (unsigned)DWT_MAX(DWT_MIN(shares, worker->helper_count + 1), 1u);
}

static void run_share(void *user, size_t index, unsigned thread)
{
    (void)thread;
    shared_call *work = user;
    const dwt_worker *worker = work->worker;
    dwt_worker *member = sharer(work->worker, index);
    const size_t first = worker->count * index / worker->sharers, end = worker->count * (index + 1) / worker->sharers;
    member->workspaces_at_once = worker->runtime->active_workers * worker->sharers;
    dwt_workspace *workspace;
    if (dwt_workspace_for(member, worker->runtime->backend, DWT_WORKSPACE_MAIN, &workspace, &work->diags[index]) ==
        DWT_OK)
        work->call(workspace, worker->jobs + first, end - first, &work->diags[index]);
}

static bool fail_group(dwt_worker *worker, const dwt_diag *diag)
{
    for (size_t i = 0; i < worker->count; i++)
        dwt_diag_inherit(&worker->slots[i]->item->diag, diag);
    if (diag->status == DWT_ERROR_OUT_OF_MEMORY)
        for (unsigned i = 0; i < worker->helper_count; i++)
            dwt_worker_release(&worker->helpers[i]);
    return false;
}

bool dwt_resubmit_group(dwt_worker *worker, dwt_group_call call)
{
    if (!worker->count)
        return true;
    shared_call work;
    work.worker = worker;
    work.call = call;
    for (unsigned i = 0; i < worker->sharers; i++)
        dwt_init_diag(worker->runtime, &work.diags[i]);
    if (dwt_check_cancel(&worker->runtime->is_cancelled, work.diags) == DWT_OK)
        dwt_pool_run(worker->runtime->pool, worker->sharers, worker->sharers, run_share, &work);
    for (unsigned i = 0; i < worker->sharers; i++)
        if (work.diags[i].status != DWT_OK)
            return fail_group(worker, &work.diags[i]);
    return true;
}

bool dwt_submit_group(dwt_worker *worker, dwt_group_call call)
{
    worker->sharers = count_sharers(worker);
    /* Helpers write to the worker's component buffers, which the work of an earlier ticket may still be reading. */
    dwt_workspace *own = worker->workspaces[DWT_MEMORY_DEVICE][DWT_WORKSPACE_MAIN];
    if (worker->sharers > 1 && own) {
        dwt_diag diag = {0};
        if (worker->runtime->backend->fences->drain(own, &diag) != DWT_OK)
            return fail_group(worker, &diag);
    }
    return dwt_resubmit_group(worker, call);
}
