#include "lib/schedule/batch.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* In the place of a request's status, until the call ends. */
#define TO_BE_RETRIED ((dwt_status)-1)

typedef struct batch {
    dwt_scheduler *scheduler;
    dwt_runtime *runtime;
    const dwt_operation *operation;
    uint8_t *requests;
    size_t count;
    atomic_size_t next;
    uint64_t enough_cost, enough_classic_cost, most_cost; /* as in dwt_tuning, for this batch */
    uint64_t stagger;                                     /* nanoseconds between the starts of two workers */
    bool can_retry;                                       /* a picture that runs out of memory now */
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
    const bool tries_again = status == DWT_ERROR_OUT_OF_MEMORY && work->can_retry && !item->is_unrepeatable;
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
        uint32_t next = dwt_add_jobs(worker, item, 0, item->job_count);
        may_wait =
            next == item->job_count && worker->cost < (item->classic ? work->enough_classic_cost : work->enough_cost);
        while (next < item->job_count) {
            flush_group(work, worker);
            dwt_report_part_done(worker, (double)next / item->job_count);
            next = dwt_add_jobs(worker, item, next, item->job_count);
        }
    }
    if (!may_wait)
        complete_items(work, worker);
}

static void run_worker(void *user, size_t worker_index, unsigned thread)
{
    (void)thread;
    batch *work = user;
    dwt_worker *worker = &work->scheduler->workers[worker_index];
    assert(!worker->items && !worker->count);
    worker->threads = work->runtime->options.threads / work->runtime->active_workers;
    worker->most_cost = work->most_cost;
    worker->reports_progress = work->count == 1;
    if (work->stagger && worker_index)
        nanosleep(&(struct timespec){.tv_nsec = (long)(work->stagger * worker_index)}, NULL);
    for (size_t index = work->next++; index < work->count; index = work->next++)
        take_request(work, worker, index);
    complete_items(work, worker);
}

/* Gives the pictures that ran out of memory all there is, one at a time. */
static void retry_one_by_one(batch *work)
{
    dwt_worker *workers = work->scheduler->workers;
    work->runtime->active_workers = 1;
    work->runtime->retries++;
    workers->threads = work->runtime->options.threads;
    workers->most_cost = work->most_cost;
    for (size_t index = 0; index < work->count; index++) {
        if (*status_of(work, index) != TO_BE_RETRIED)
            continue;
        for (unsigned i = 1; i < work->runtime->options.threads; i++)
            dwt_worker_release(&workers[i]);
        take_request(work, workers, index);
        complete_items(work, workers);
    }
}

/* Chooses the number of workers and the size of their groups, so that all fit the memory together. */
static void plan_batch(batch *work, const dwt_workload *load)
{
    dwt_runtime *runtime = work->runtime;
    const dwt_tuning *tuning = runtime->tuning;
    uint64_t memory = runtime->memory_limit;
    if (runtime->backend->memory == DWT_MEMORY_DEVICE)
        memory = DWT_MIN(memory, runtime->device_memory);
    const bool lists_decisions = tuning->lists_decisions && load->encodes && load->kind == DWT_WORK_CLASSIC;
    const uint64_t room = memory / (lists_decisions ? DWT_LISTED_BYTES_A_SAMPLE : DWT_BYTES_A_SAMPLE);
    const uint64_t picture = (uint64_t)DWT_MIN(load->samples / (double)work->count, (double)room);
    const uint64_t group = DWT_MAX(tuning->enough_classic_cost, picture);

    /* Under a stated memory limit there is one worker, since a workspace cannot see what the others hold. */
    uint64_t workers = DWT_MIN(runtime->options.threads, work->count);
    workers = DWT_MIN(workers, runtime->options.max_memory ? 1 : room / group);
    workers = DWT_MIN(workers, picture < group ? tuning->most_workers : tuning->most_workers_on_large_pictures);
    runtime->active_workers = (unsigned)DWT_MAX(workers, 1u);
    work->most_cost = DWT_MIN(tuning->most_cost, room / runtime->active_workers);

    /* Otherwise the quickest workers take all of a small batch, and each needs memory for more than its share. */
    const uint64_t even_share = (uint64_t)DWT_MIN(load->samples / runtime->active_workers, (double)room);
    work->enough_cost = DWT_MIN(tuning->enough_cost, even_share);
    work->enough_classic_cost = lists_decisions ? work->enough_cost : DWT_MIN(tuning->enough_classic_cost, even_share);

    /* Workers that started together would all end their kernels together, and until then the bus would be idle. */
    const uint64_t first_group = DWT_MIN(even_share, DWT_MAX(tuning->enough_cost, picture));
    if (tuning->samples_a_nanosecond && load->encodes && load->kind == DWT_WORK_HT)
        work->stagger = DWT_MIN(first_group, work->most_cost) / tuning->samples_a_nanosecond;
}

dwt_status dwt_run_batch(dwt_scheduler *scheduler, const dwt_operation *operation, void *requests, size_t count,
                         const dwt_workload *load)
{
    assert(requests && count > 0);
    dwt_runtime *runtime = scheduler->runtime;
    batch work = {scheduler, runtime, operation, requests, count, .first_failed = SIZE_MAX};
    dwt_status status = dwt_select_backend(scheduler->workers, load);
    if (status == DWT_OK && !runtime->ticket)
        status = dwt_await_stream(scheduler->workers);
    if (status != DWT_OK) {
        for (size_t i = 0; i < count; i++)
            *status_of(&work, i) = status;
        return status;
    }
    plan_batch(&work, load);
    scheduler->outcomes.count = count;
    const bool is_shared = runtime->active_workers > 1;
    const bool can_fall_back = dwt_can_fall_back(runtime, load);
    work.can_retry = is_shared || can_fall_back;
    dwt_pool_run(runtime->pool, runtime->active_workers, runtime->active_workers, run_worker, &work);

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
        plan_batch(&work, load);
        work.can_retry = false;
        retry_one_by_one(&work);
    }
    if (count == 1 && runtime->diag.status == DWT_OK)
        dwt_report_progress(runtime, 1);
    return runtime->diag.status;
}
