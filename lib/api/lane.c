#include "lib/api/lane.h"

#include <stdlib.h>

#include "lib/api/context.h"
#include "lib/base/machine.h"
#include "lib/cpu/cpu.h"

enum {
    FIRST_CAPACITY = 16,
    WEIGHT_FOR_A_WORKER = 4 << 20, /* less header work than this is not worth waking a thread for */
};

void dwt_lane_init(dwt_lane *lane, dwt_context *context)
{
    const dwt_arena empty = {.limit = dwt_memory_limit(context)};
    *lane = (dwt_lane){
        .context = context, .arena = empty, .band_arena = empty, .survey_arena = empty, .trial_arena = empty};
}

const dwt_backend_ops *dwt_ops_of(dwt_backend backend)
{
    return backend == DWT_BACKEND_CUDA ? &dwt_cuda_backend()->backend : &dwt_cpu_backend;
}

void dwt_lane_release(dwt_lane *lane)
{
    for (dwt_backend backend = DWT_BACKEND_CPU; backend <= DWT_BACKEND_CUDA; backend++) {
        if (lane->workspaces[backend])
            dwt_ops_of(backend)->close(lane->workspaces[backend]);
        if (lane->second_workspaces[backend])
            dwt_ops_of(backend)->close(lane->second_workspaces[backend]);
    }
    for (size_t i = 0; i < lane->capacity; i++) {
        if (lane->slots[i])
            dwt_arena_release(&lane->slots[i]->arena);
        free(lane->slots[i]);
    }
    free(lane->slots);
    free(lane->jobs);
    dwt_arena_release(&lane->arena);
    dwt_arena_release(&lane->band_arena);
    dwt_arena_release(&lane->survey_arena);
    dwt_arena_release(&lane->trial_arena);
    dwt_lane_init(lane, lane->context);
}

void dwt_lane_blame_limit(const dwt_lane *lane, dwt_diag *diag)
{
    dwt_blame_limit(&lane->arena, diag);
    dwt_blame_limit(&lane->band_arena, diag);
    dwt_blame_limit(&lane->survey_arena, diag);
    dwt_blame_limit(&lane->trial_arena, diag);
}

static dwt_status workspace_among(dwt_lane *lane, dwt_workspace **workspaces, dwt_backend backend,
                                  dwt_workspace **workspace, dwt_diag *diag)
{
    if (!workspaces[backend]) {
        const dwt_context *context = lane->context;
        const dwt_workspace_options options = {
            .pool = context->pool,
            .workspaces_at_once = &context->active_lanes,
            .device = context->options.device,
            .max_memory = backend == DWT_BACKEND_CPU ? dwt_memory_limit(context) : context->options.max_memory,
            .stage_seconds = context->options.time_stages ? lane->stage_seconds : NULL,
        };
        dwt_workspace *opened;
        DWT_TRY(dwt_ops_of(backend)->open(&options, &opened, diag));
        workspaces[backend] = opened;
    }
    *workspace = workspaces[backend];
    return DWT_OK;
}

dwt_status dwt_lane_workspace(dwt_lane *lane, dwt_backend backend, dwt_workspace **workspace, dwt_diag *diag)
{
    return workspace_among(lane, lane->workspaces, backend, workspace, diag);
}

dwt_status dwt_lane_second_workspace(dwt_lane *lane, dwt_backend backend, dwt_workspace **workspace, dwt_diag *diag)
{
    return workspace_among(lane, lane->second_workspaces, backend, workspace, diag);
}

static bool grow(dwt_lane *lane)
{
    const size_t capacity = lane->capacity ? 2 * lane->capacity : FIRST_CAPACITY;
    dwt_job **jobs = realloc(lane->jobs, capacity * sizeof(dwt_job *));
    if (!jobs)
        return false;
    lane->jobs = jobs;
    dwt_slot **slots = realloc(lane->slots, capacity * sizeof(dwt_slot *));
    if (!slots)
        return false;
    lane->slots = slots;
    while (lane->capacity < capacity)
        slots[lane->capacity++] = NULL;
    return true;
}

static dwt_status add_job(dwt_lane *lane, dwt_item *item, uint32_t number)
{
    if (lane->count == lane->capacity && !grow(lane))
        return dwt_out_of_memory(&item->diag);
    dwt_slot *slot = lane->slots[lane->count];
    if (!slot)
        slot = lane->slots[lane->count] = calloc(1, sizeof *slot);
    if (!slot)
        return dwt_out_of_memory(&item->diag);
    dwt_arena_reset(&slot->arena);
    slot->arena.limit = lane->arena.limit;
    slot->job = (dwt_job){.arena = &slot->arena};
    slot->item = item;
    slot->number = number;
    dwt_init_diag(lane->context, &slot->diag);
    lane->jobs[lane->count++] = &slot->job;
    lane->weight += item->job_weight;
    return DWT_OK;
}

static void drop_failed(dwt_lane *lane)
{
    size_t kept = 0;
    for (size_t i = 0; i < lane->count; i++) {
        dwt_slot *slot = lane->slots[i];
        if (slot->item->diag.status != DWT_OK)
            continue;
        lane->slots[i] = lane->slots[kept];
        lane->slots[kept] = slot;
        lane->jobs[kept++] = &slot->job;
    }
    lane->count = kept;
}

void dwt_lane_run(dwt_lane *lane, const dwt_steps *steps)
{
    dwt_lane_each(lane, steps->prepare);
    drop_failed(lane);
    if (lane->count)
        steps->run(lane);
}

void dwt_lane_clear(dwt_lane *lane)
{
    lane->count = 0;
    lane->weight = 0;
}

void dwt_lane_progress(const dwt_lane *lane, double fraction)
{
    if (lane->reports_progress && fraction < 1)
        dwt_report_progress(lane->context, fraction);
}

bool dwt_lane_feed(dwt_lane *lane, const dwt_steps *steps, dwt_item *item, uint32_t first, uint32_t count)
{
    bool was_full = false;
    for (uint32_t number = first; number < first + count && item->diag.status == DWT_OK; number++) {
        if (lane->count && lane->weight + item->job_weight > lane->most_weight) {
            dwt_lane_run(lane, steps);
            dwt_lane_clear(lane);
            was_full = true;
            if (!item->alone)
                dwt_lane_progress(lane, (double)number / item->job_count);
        }
        add_job(lane, item, number);
    }
    return was_full;
}

typedef struct each_call {
    dwt_slot **slots;
    dwt_status (*step)(dwt_slot *slot);
} each_call;

static void run_step(void *user, size_t index, unsigned worker)
{
    (void)worker;
    const each_call *call = user;
    dwt_slot *slot = call->slots[index];
    if (slot->item->diag.status == DWT_OK && call->step(slot) != DWT_OK)
        dwt_blame_limit(&slot->arena, &slot->diag);
}

void dwt_lane_each(dwt_lane *lane, dwt_status (*step)(dwt_slot *slot))
{
    const double start = lane->context->options.time_stages ? dwt_seconds() : 0;
    unsigned workers = (unsigned)DWT_MIN(lane->workers, lane->weight / WEIGHT_FOR_A_WORKER + 1);
    for (const dwt_item *item = lane->items; item; item = item->next)
        if (item->serial)
            workers = 1;
    dwt_pool_run(lane->context->pool, workers, lane->count, run_step, &(each_call){lane->slots, step});
    for (size_t i = 0; i < lane->count; i++)
        dwt_diag_inherit(&lane->slots[i]->item->diag, &lane->slots[i]->diag);
    if (lane->context->options.time_stages)
        lane->stage_seconds[DWT_STAGE_FORMAT] += dwt_seconds() - start;
}

bool dwt_lane_submit(dwt_lane *lane, dwt_group_call call)
{
    dwt_diag diag;
    dwt_init_diag(lane->context, &diag);
    dwt_workspace *workspace;
    if (!lane->count || (dwt_lane_workspace(lane, lane->context->backend, &workspace, &diag) == DWT_OK &&
                         call(workspace, lane->jobs, lane->count, &diag) == DWT_OK))
        return true;
    for (size_t i = 0; i < lane->count; i++)
        dwt_diag_inherit(&lane->slots[i]->item->diag, &diag);
    return false;
}
