#include "lib/cpu/workspace.h"

#include <stdlib.h>

#include "lib/base/machine.h"

enum {
    LEAST_WORK_A_THREAD = 1 << 17, /* less would take no longer than starting the thread */
    ARENA_ALIGNMENT = 64,
};

dwt_cpu_workspace *dwt_cpu_open(const dwt_workspace_options *options)
{
    dwt_cpu_workspace *workspace = calloc(1, sizeof *workspace + dwt_pool_threads(options->pool) * sizeof(dwt_arena));
    void *room = workspace ? dwt_heap_allocate(DWT_SCRATCH_BYTES) : NULL;
    if (!room) {
        free(workspace);
        return NULL;
    }
    workspace->callers_room = room;
    workspace->options = *options;
    workspace->isa = dwt_best_isa();
    dwt_ht_coder_init(&workspace->ht, workspace->isa);
    dwt_classic_coder_init(&workspace->classic, workspace->isa);
    pthread_mutex_init(&workspace->lock, NULL);
    return workspace;
}

static void release(dwt_cpu_workspace *workspace, dwt_arena *arena)
{
    workspace->held -= arena->held;
    dwt_arena_release(arena);
}

static void release_scratch(dwt_cpu_workspace *workspace)
{
    for (unsigned i = 0; i < dwt_pool_threads(workspace->options.pool); i++)
        release(workspace, &workspace->scratch[i]);
}

/* Makes way under the limit: what the workspace keeps from earlier calls must not fail this one. */
static void release_idle(dwt_cpu_workspace *workspace)
{
    release_scratch(workspace);
    if (!workspace->coded.current)
        release(workspace, &workspace->coded);
    if (!workspace->kept.current)
        release(workspace, &workspace->kept);
}

void dwt_cpu_close(dwt_cpu_workspace *workspace)
{
    release_scratch(workspace);
    release(workspace, &workspace->coded);
    release(workspace, &workspace->kept);
    release(workspace, &workspace->lists);
    pthread_mutex_destroy(&workspace->lock);
    free(workspace->callers_room);
    free(workspace);
}

dwt_scratch dwt_cpu_scratch(const dwt_cpu_workspace *workspace)
{
    _Static_assert((size_t)DWT_SCRATCH_BYTES <= DWT_HELPER_ROOM && DWT_HEAP_ALIGNMENT % DWT_SCRATCH_ALIGNMENT == 0,
                   "a helper's room must serve as scratch");
    /* Of the threads that work for a workspace, only the one that has called it may be no pool's helper. */
    void *room = dwt_helper_room();
    return dwt_scratch_at(room ? room : workspace->callers_room);
}

void *dwt_cpu_take(dwt_cpu_workspace *workspace, dwt_arena *arena, size_t count, size_t size)
{
    const uint64_t limit = workspace->options.max_memory;
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
        bytes = PTRDIFF_MAX;
    pthread_mutex_lock(&workspace->lock);
    const uint64_t before = arena->held, left = limit - workspace->held, needed = bytes + ARENA_ALIGNMENT;
    if (limit) {
        /* An arena may grow ahead of its needs, but not so far as to starve the others. */
        const uint64_t allowance = DWT_MAX(needed, left / 16);
        arena->limit = DWT_MAX(before + DWT_MIN(allowance, left), 1);
    }
    void *piece = dwt_arena_take(arena, 1, bytes);
    workspace->held += arena->held - before;
    if (!piece)
        workspace->is_past_limit = limit && needed > left;
    pthread_mutex_unlock(&workspace->lock);
    return piece;
}

void *dwt_cpu_take_alone(dwt_cpu_workspace *workspace, dwt_arena *arena, size_t count, size_t size)
{
    void *piece = dwt_cpu_take(workspace, arena, count, size);
    if (piece)
        return piece;
    release_idle(workspace);
    return dwt_cpu_take(workspace, arena, count, size);
}

void *dwt_cpu_new_list(dwt_cpu_workspace *workspace, size_t count, size_t size)
{
    dwt_arena_reset(&workspace->lists);
    return dwt_cpu_take_alone(workspace, &workspace->lists, count, size);
}

dwt_status dwt_cpu_refusal(const dwt_cpu_workspace *workspace, dwt_diag *diag)
{
    if (!workspace->is_past_limit)
        return dwt_out_of_memory(diag);
    return dwt_past_limit(diag, DWT_LIMIT_MEMORY, workspace->options.max_memory,
                          "more than %llu bytes of working memory are needed; raise max_memory",
                          (unsigned long long)workspace->options.max_memory);
}

double dwt_cpu_clock(const dwt_cpu_workspace *workspace)
{
    return workspace->options.stage_seconds ? dwt_seconds() : 0;
}

void dwt_cpu_charge(dwt_cpu_workspace *workspace, dwt_stage stage, double *start)
{
    if (!workspace->options.stage_seconds)
        return;
    const double now = dwt_seconds();
    workspace->busy[stage] += (uint64_t)(1e9 * (now - *start));
    *start = now;
}

/* Stages run together, so each is given its share of the time that has passed. */
static void report_stages(dwt_cpu_workspace *workspace, double seconds)
{
    uint64_t total = 0;
    for (unsigned stage = 0; stage < DWT_STAGE_COUNT; stage++)
        total += workspace->busy[stage];
    for (unsigned stage = 0; total && stage < DWT_STAGE_COUNT; stage++)
        workspace->options.stage_seconds[stage] +=
            seconds * (double)atomic_exchange(&workspace->busy[stage], 0) / (double)total;
}

unsigned dwt_cpu_useful_threads(uint64_t work, unsigned threads)
{
    return (unsigned)DWT_MAX(DWT_MIN(work / LEAST_WORK_A_THREAD, threads), 1);
}

unsigned dwt_cpu_free_threads(const dwt_cpu_workspace *workspace, unsigned threads)
{
    const unsigned *workspaces = workspace->options.workspaces_at_once;
    return DWT_MAX(threads / (workspaces ? DWT_MAX(*workspaces, 1u) : 1), 1u);
}

typedef struct call {
    dwt_cpu_workspace *workspace;
    dwt_component_group *groups;
    dwt_component_group_task task;
    const void *user;
    uint64_t work_a_thread;
} call;

static void run_group(const call *work, dwt_component_group *group, unsigned slot, unsigned threads, bool is_frugal)
{
    const dwt_thread_budget budget = {work->workspace, &work->workspace->scratch[slot], threads, is_frugal};
    dwt_arena_reset(budget.arena);
    group->is_done = work->task(work->user, group, &budget);
}

static void run_with_fair_threads(void *user, size_t index, unsigned slot)
{
    const call *work = user;
    dwt_component_group *group = &work->groups[index];
    const uint64_t fair = DIVANDRND(group->work, work->work_a_thread);
    if (!group->is_done)
        run_group(work, group, slot, dwt_cpu_useful_threads(group->work, (unsigned)fair), false);
}

dwt_status dwt_cpu_run_groups(dwt_cpu_workspace *workspace, dwt_component_group *groups, size_t count,
                              dwt_component_group_task task, const void *user, dwt_diag *diag)
{
    const double start = dwt_cpu_clock(workspace);
    const unsigned threads = dwt_pool_threads(workspace->options.pool);
    uint64_t total = 1;
    for (size_t i = 0; i < count; i++)
        total += groups[i].work;
    call work = {workspace, groups, task, user, DIVANDRND(total, threads)};
    dwt_pool_run(workspace->options.pool, dwt_cpu_useful_threads(total, threads), count, run_with_fair_threads, &work);

    /* Threads and lanes cost memory, so a group that found too little has another try on its own. */
    bool fits = true;
    for (size_t i = 0; fits && i < count; i++) {
        if (groups[i].is_done)
            continue;
        release_idle(workspace);
        run_group(&work, &groups[i], 0, 1, true);
        fits = groups[i].is_done;
    }
    report_stages(workspace, dwt_cpu_clock(workspace) - start);
    return fits ? dwt_check_cancel(workspace->options.is_cancelled, diag) : dwt_cpu_refusal(workspace, diag);
}
