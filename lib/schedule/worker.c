#include "lib/schedule/worker.h"

#include <assert.h>
#include <stdlib.h>

#include "lib/base/machine.h"

enum {
    FIRST_CAPACITY = 16
};

void dwt_worker_init(dwt_worker *worker, dwt_runtime *runtime)
{
    const dwt_arena empty = {.limit = runtime->memory_limit};
    *worker = (dwt_worker){.runtime = runtime,
                           .workspaces_at_once = 1,
                           .arena = empty,
                           .strip_arena = empty,
                           .table_arena = empty,
                           .trial_arena = empty};
}

void dwt_worker_release(dwt_worker *worker)
{
    for (unsigned memory = 0; memory < DWT_MEMORY_KINDS; memory++)
        for (unsigned role = 0; role < DWT_WORKSPACE_ROLES; role++)
            if (worker->workspaces[memory][role])
                worker->runtime->backend_in[memory]->close(worker->workspaces[memory][role]);
    for (size_t i = 0; i < worker->capacity; i++) {
        if (worker->slots[i])
            dwt_arena_release(&worker->slots[i]->arena);
        free(worker->slots[i]);
    }
    free(worker->slots);
    free(worker->jobs);
    dwt_arena_release(&worker->arena);
    dwt_arena_release(&worker->strip_arena);
    dwt_arena_release(&worker->table_arena);
    dwt_arena_release(&worker->trial_arena);
    dwt_worker_init(worker, worker->runtime);
}

void dwt_worker_blame_limit(const dwt_worker *worker, dwt_diag *diag)
{
    dwt_blame_limit(&worker->arena, diag);
    dwt_blame_limit(&worker->strip_arena, diag);
    dwt_blame_limit(&worker->table_arena, diag);
    dwt_blame_limit(&worker->trial_arena, diag);
}

dwt_status dwt_workspace_for(dwt_worker *worker, const dwt_backend_ops *backend, dwt_workspace_role role,
                             dwt_workspace **workspace, dwt_diag *diag)
{
    const dwt_runtime *runtime = worker->runtime;
    assert(backend && backend == runtime->backend_in[backend->memory]);
    dwt_workspace **kept = &worker->workspaces[backend->memory][role];
    if (!*kept) {
        const dwt_workspace_options options = {
            .pool = runtime->pool,
            .workspaces_at_once = &worker->workspaces_at_once,
            .is_cancelled = &runtime->is_cancelled,
            .device = runtime->options.device,
            .max_memory = backend->memory == DWT_MEMORY_HOST ? runtime->memory_limit : runtime->options.max_memory,
            .stage_seconds = runtime->options.time_stages ? worker->stage_seconds : NULL,
        };
        dwt_workspace *opened;
        DWT_TRY(backend->open(&options, &opened, diag));
        *kept = opened;
    }
    *workspace = *kept;
    return DWT_OK;
}

static bool grow_group(dwt_worker *worker)
{
    const size_t capacity = worker->capacity ? 2 * worker->capacity : FIRST_CAPACITY;
    dwt_job **jobs = realloc(worker->jobs, capacity * sizeof(dwt_job *));
    if (!jobs)
        return false;
    worker->jobs = jobs;
    dwt_slot **slots = realloc(worker->slots, capacity * sizeof(dwt_slot *));
    if (!slots)
        return false;
    worker->slots = slots;
    while (worker->capacity < capacity)
        slots[worker->capacity++] = NULL;
    return true;
}

uint32_t dwt_add_jobs(dwt_worker *worker, dwt_item *item, uint32_t first, uint32_t end)
{
    assert(first <= end && end <= item->job_count);
    for (uint32_t number = first; number < end && item->diag.status == DWT_OK; number++) {
        if (worker->count && worker->cost + item->job_cost > worker->most_cost)
            return number;
        dwt_slot **place =
            worker->count < worker->capacity || grow_group(worker) ? &worker->slots[worker->count] : NULL;
        if (place && !*place)
            *place = calloc(1, sizeof **place);
        if (!place || !*place) {
            (void)dwt_out_of_memory(&item->diag);
            break;
        }
        dwt_slot *slot = *place;
        dwt_arena_reset(&slot->arena);
        slot->arena.limit = worker->arena.limit;
        slot->job = (dwt_job){.arena = &slot->arena};
        slot->item = item;
        slot->number = number;
        dwt_init_diag(worker->runtime, &slot->diag);
        worker->jobs[worker->count++] = &slot->job;
        worker->cost += item->job_cost;
    }
    return end;
}

void dwt_clear_group(dwt_worker *worker)
{
    worker->count = 0;
    worker->cost = 0;
}

typedef struct header_work {
    dwt_slot **slots;
    dwt_status (*task)(dwt_slot *slot);
    const bool *is_cancelled;
} header_work;

static void run_header_task(void *user, size_t index, unsigned thread)
{
    (void)thread;
    const header_work *work = user;
    dwt_slot *slot = work->slots[index];
    if (slot->item->diag.status == DWT_OK && dwt_check_cancel(work->is_cancelled, &slot->diag) == DWT_OK &&
        work->task(slot) != DWT_OK)
        dwt_blame_limit(&slot->arena, &slot->diag);
}

void dwt_for_jobs_in(dwt_worker *worker, dwt_job_range range, dwt_status (*task)(dwt_slot *slot))
{
    const dwt_runtime *runtime = worker->runtime;
    const double start = runtime->options.time_stages ? dwt_seconds() : 0;
    unsigned threads = (unsigned)DWT_MIN(worker->threads, worker->cost / DWT_HEADER_COST_A_THREAD + 1);
    for (const dwt_item *item = worker->items; item; item = item->next)
        if (item->serial)
            threads = 1;
    dwt_pool_run(runtime->pool, threads, range.end - range.first, run_header_task,
                 &(header_work){worker->slots + range.first, task, &runtime->is_cancelled});
    for (size_t i = range.first; i < range.end; i++)
        dwt_diag_inherit(&worker->slots[i]->item->diag, &worker->slots[i]->diag);
    if (runtime->options.time_stages)
        worker->stage_seconds[DWT_STAGE_FORMAT] += dwt_seconds() - start;
}

void dwt_for_each_job(dwt_worker *worker, dwt_status (*task)(dwt_slot *slot))
{
    dwt_for_jobs_in(worker, (dwt_job_range){0, worker->count}, task);
}

void dwt_drop_failed_jobs(dwt_worker *worker)
{
    size_t kept = 0;
    for (size_t i = 0; i < worker->count; i++) {
        dwt_slot *slot = worker->slots[i];
        if (slot->item->diag.status != DWT_OK)
            continue;
        worker->slots[i] = worker->slots[kept];
        worker->slots[kept] = slot;
        worker->jobs[kept++] = &slot->job;
    }
    worker->count = kept;
}

void dwt_report_part_done(const dwt_worker *worker, double fraction)
{
    if (worker->reports_progress && fraction < 1)
        dwt_report_progress(worker->runtime, fraction);
}
