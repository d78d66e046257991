#include "lib/schedule/batch.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "lib/schedule/batch_plan.h"

/* In the place of a request's status, until the call ends. */
#define TO_BE_RETRIED ((dwt_status)-1)

typedef struct batch {
    dwt_scheduler *scheduler;
    dwt_runtime *runtime;
    const dwt_operation *operation;
    uint8_t *requests;
    size_t count;
    atomic_size_t next;
    dwt_batch_plan plan;
    bool allows_company;
    bool can_retry;      /* a picture that runs out of memory now */
    size_t first_failed; /* this and the errors are under the runtime's callback lock */
} batch;

dwt_status dwt_scheduler_start(dwt_scheduler *scheduler, dwt_runtime *runtime)
{
    *scheduler = (dwt_scheduler){.runtime = runtime, .workers = calloc(runtime->options.threads, sizeof(dwt_worker))};
    if (!scheduler->workers)
        return dwt_out_of_memory(&runtime->diag);
    for (unsigned i = 0; i < runtime->options.threads; i++)
        dwt_worker_init(&scheduler->workers[i], runtime);
    return dwt_start_backends(scheduler->workers);
}

void dwt_scheduler_trim(dwt_scheduler *scheduler)
{
    for (unsigned i = 0; scheduler->workers && i < scheduler->runtime->options.threads; i++)
        dwt_worker_release(&scheduler->workers[i]);
    dwt_fence_store_trim(scheduler->fences);
    if (scheduler->runtime)
        scheduler->runtime->device_memory = 0;
}

void dwt_scheduler_release(dwt_scheduler *scheduler)
{
    dwt_scheduler_trim(scheduler);
    dwt_fence_store_close(scheduler->fences);
    free(scheduler->workers);
    dwt_forget_outcomes(&scheduler->outcomes);
}

uint64_t dwt_job_cost(uint64_t samples, uint32_t components, uint32_t jobs)
{
    return samples / DWT_MAX(jobs, 1u) + (uint64_t)components * DWT_COMPONENT_COST;
}

static dwt_status *status_of(const batch *work, size_t index)
{
    return (dwt_status *)(work->requests + index * work->operation->request_size + work->operation->status_offset);
}

static void record_outcome(batch *work, const dwt_item *item)
{
    dwt_runtime *runtime = work->runtime;
    const dwt_status status = item->diag.status;
    /* Groups are cut to fit a memory limit, but not for what a company's searches keep. */
    const bool ran_short = status == DWT_ERROR_OUT_OF_MEMORY || (status == DWT_ERROR_LIMIT && item->company);
    const bool tries_again = ran_short && work->can_retry && !item->is_unrepeatable;
    *status_of(work, item->index) = tries_again ? TO_BE_RETRIED : status;
    if (tries_again || (status == DWT_OK && !item->damage.blocks && !item->damage.lacks_data))
        return;
    pthread_mutex_lock(&runtime->callback_lock);
    /* If memory for this runs out, the status still tells. */
    dwt_add_outcome(&work->scheduler->outcomes, item->index, &item->diag, item->damage);
    if (status != DWT_OK && item->index < work->first_failed) {
        work->first_failed = item->index;
        dwt_diag_clear(&runtime->diag);
        dwt_diag_inherit(&runtime->diag, &item->diag);
    }
    pthread_mutex_unlock(&runtime->callback_lock);
}

static void flush_group(const batch *work, dwt_worker *worker)
{
    if (worker->count)
        work->operation->run_group(worker);
    dwt_clear_group(worker);
}

static void complete_items(batch *work, dwt_worker *worker)
{
    if (!worker->items)
        return;
    flush_group(work, worker);
    work->operation->finish(worker);
    for (dwt_item *item = worker->items; item; item = item->next) {
        dwt_worker_blame_limit(worker, &item->diag);
        record_outcome(work, item);
    }
    worker->items = NULL;
    dwt_arena_reset(&worker->arena);
}

static bool can_join_group(const dwt_worker *worker, const dwt_item *item)
{
    if (worker->count && worker->slots[0]->item->company != item->company)
        return false;
    return !item->company || worker->cost + item->job_count * item->job_cost <= worker->most_cost;
}

/* A small picture only joins the worker's group, and is completed along with later ones. */
static void take_request(batch *work, dwt_worker *worker, size_t index)
{
    const dwt_operation *operation = work->operation;
    dwt_item *item = dwt_arena_take_zeroed(&worker->arena, 1, operation->item_size);
    if (!item) {
        dwt_item failed = {.index = index};
        (void)dwt_out_of_memory(&failed.diag);
        dwt_worker_blame_limit(worker, &failed.diag);
        record_outcome(work, &failed);
        return;
    }
    item->index = index;
    item->next = worker->items;
    worker->items = item;
    dwt_init_diag(work->runtime, &item->diag);

    bool may_wait = false;
    const bool opened = dwt_check_cancel(&work->runtime->is_cancelled, &item->diag) == DWT_OK &&
                        operation->open(worker, item, work->requests + index * operation->request_size) == DWT_OK;
    if (opened && item->exclusive) {
        flush_group(work, worker);
        operation->run_exclusive(worker, item);
        dwt_clear_group(worker);
    } else if (opened) {
        if (!can_join_group(worker, item))
            flush_group(work, worker);
        uint32_t next = dwt_add_jobs(worker, item, 0, item->job_count);
        may_wait = next == item->job_count && (!item->company || worker->count < DWT_ENOUGH_JOBS_IN_COMPANY) &&
                   worker->cost < (item->classic ? work->plan.enough_classic_cost : work->plan.enough_cost);
        while (next < item->job_count) {
            flush_group(work, worker);
            dwt_report_part_done(worker, (double)next / item->job_count);
            next = dwt_add_jobs(worker, item, next, item->job_count);
        }
    }
    if (!may_wait)
        complete_items(work, worker);
}

/* Readies the first `count` workers, each with as many of the others for helpers. */
static void engage_workers(batch *work, unsigned count, unsigned helpers_each)
{
    dwt_worker *workers = work->scheduler->workers;
    work->runtime->active_workers = count;
    for (dwt_worker *worker = workers; worker < workers + count; worker++) {
        assert(!worker->items && !worker->count);
        /* Queued groups are short, and helpers would spin between them for longer than they work. */
        worker->threads =
            work->runtime->ticket && count >= DWT_MOST_STREAMS ? 1 : work->runtime->options.threads / count;
        worker->workspaces_at_once = count;
        worker->helpers = workers + count + (worker - workers) * helpers_each;
        worker->helper_count = helpers_each;
        worker->most_cost = work->plan.most_cost;
        worker->reports_progress = work->count == 1;
        worker->allows_company = work->allows_company;
    }
}

static void run_worker(void *user, size_t worker_index, unsigned thread)
{
    (void)thread;
    batch *work = user;
    dwt_worker *worker = &work->scheduler->workers[worker_index];
    if (work->plan.stagger && worker_index)
        nanosleep(&(struct timespec){.tv_nsec = (long)(work->plan.stagger * worker_index)}, NULL);
    for (size_t index = work->next++; index < work->count; index = work->next++)
        take_request(work, worker, index);
    complete_items(work, worker);
}

/* Gives the pictures that ran out of memory all there is, one at a time. */
static void retry_one_by_one(batch *work)
{
    dwt_worker *workers = work->scheduler->workers;
    work->runtime->retries++;
    work->allows_company = false;
    engage_workers(work, 1, 0);
    for (size_t index = 0; index < work->count; index++) {
        if (*status_of(work, index) != TO_BE_RETRIED)
            continue;
        for (unsigned i = 1; i < work->runtime->options.threads; i++)
            dwt_worker_release(&workers[i]);
        work->runtime->device_memory = 0; /* another program has taken some, so later batches plan for less */
        take_request(work, workers, index);
        complete_items(work, workers);
    }
}

dwt_status dwt_run_batch(dwt_scheduler *scheduler, const dwt_operation *operation, void *requests, size_t count,
                         const dwt_workload *load)
{
    assert(requests && count > 0);
    dwt_runtime *runtime = scheduler->runtime;
    batch work = {scheduler, runtime, operation, requests, count, .first_failed = SIZE_MAX};
    work.plan = dwt_plan_batch(runtime, load, count);
    work.allows_company = load->encodes && count > 1 && runtime->backend->memory == DWT_MEMORY_DEVICE;
    engage_workers(&work, work.plan.workers, work.plan.helpers_each);
    scheduler->outcomes.count = count;
    const bool is_shared = work.plan.workers > 1 || runtime->ticket || work.allows_company;
    const bool can_fall_back = dwt_can_fall_back(runtime, load);
    work.can_retry = is_shared || can_fall_back;
    dwt_pool_run(runtime->pool, work.plan.workers, work.plan.workers, run_worker, &work);

    /* A picture that ran out of memory beside others may fit by itself. If not, the CPU may have room for it. */
    if (is_shared) {
        work.can_retry = can_fall_back;
        retry_one_by_one(&work);
    }
    size_t first_left = 0;
    while (can_fall_back && first_left < count && *status_of(&work, first_left) != TO_BE_RETRIED)
        first_left++;
    if (can_fall_back && first_left < count) {
        dwt_fall_back(runtime);
        work.plan = dwt_plan_batch(runtime, load, count);
        work.can_retry = false;
        retry_one_by_one(&work);
    }
    if (count == 1 && runtime->diag.status == DWT_OK)
        dwt_report_progress(runtime, 1);
    return runtime->diag.status;
}
