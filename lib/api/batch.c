#include "lib/api/batch.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Weights are in samples. */
enum {
    COMPONENT_WEIGHT = 1024,
    BYTES_A_SAMPLE = 20,        /* a generous guess at a group's working memory */
    LISTED_BYTES_A_SAMPLE = 40, /* the same where every decision of the classic coder is listed */
    MOST_CUDA_LANES = 16,
    SAMPLES_A_NANOSECOND = 350, /* more than any GPU encodes */
};

/* A lane stops taking new pictures at `enough`, and cuts a picture's jobs short at `most`. */
static const struct {
    uint64_t enough, enough_classic, most;
} group_weights[] = {
    [DWT_BACKEND_CPU] = {1 << 20, 1 << 18, 64 << 20},
    [DWT_BACKEND_CUDA] = {20 << 20, 64 << 20, 256 << 20},
};

typedef struct batch {
    dwt_context *context;
    const dwt_direction *direction;
    uint8_t *requests;
    size_t count;
    atomic_size_t next;
    uint64_t most_weight, even_share;
    uint64_t stagger;     /* nanoseconds between the starts of two lanes */
    bool lists_decisions; /* as the GPU's classic encoder does, which also fills the GPU with a small group */
    size_t first_failed;  /* this and the context's errors are under its callback lock */
} batch;

uint64_t dwt_job_weight(uint64_t samples, uint32_t components, uint32_t jobs)
{
    return samples / DWT_MAX(jobs, 1u) + (uint64_t)components * COMPONENT_WEIGHT;
}

static void *request_of(const batch *work, size_t index)
{
    return work->requests + index * work->direction->request_size;
}

static dwt_status *status_of(const batch *work, size_t index)
{
    return (dwt_status *)((uint8_t *)request_of(work, index) + work->direction->status_offset);
}

/* If memory for the message runs out, the status still tells. */
static void keep_item_error(const batch *work, size_t index, const char *message)
{
    dwt_context *context = work->context;
    if (!context->item_errors && (context->item_errors = calloc(work->count, sizeof(char *))))
        context->item_error_count = work->count;
    if (context->item_errors)
        context->item_errors[index] = strdup(message);
}

static void record_outcome(batch *work, size_t index, const dwt_diag *diag)
{
    dwt_context *context = work->context;
    *status_of(work, index) = diag->status;
    /* Out of memory, a picture of a batch gets a second try. */
    if (diag->status == DWT_OK || (diag->status == DWT_ERROR_OUT_OF_MEMORY && context->active_lanes > 1))
        return;
    pthread_mutex_lock(&context->callback_lock);
    if (work->count > 1)
        keep_item_error(work, index, diag->message);
    if (index < work->first_failed) {
        work->first_failed = index;
        dwt_diag_clear(&context->diag);
        dwt_diag_inherit(&context->diag, diag);
    }
    pthread_mutex_unlock(&context->callback_lock);
}

static void run_group(const batch *work, dwt_lane *lane)
{
    dwt_lane_run(lane, work->direction->steps);
    dwt_lane_clear(lane);
}

static void complete_items(batch *work, dwt_lane *lane)
{
    run_group(work, lane);
    work->direction->finish(lane);
    for (dwt_item *item = lane->items; item; item = item->next) {
        dwt_lane_blame_limit(lane, &item->diag);
        record_outcome(work, item->index, &item->diag);
    }
    lane->items = NULL;
    dwt_arena_reset(&lane->arena);
}

/* Returns whether the item took more than a place in the group. */
static bool add_jobs(const batch *work, dwt_lane *lane, dwt_item *item)
{
    if (!item->alone)
        return dwt_lane_feed(lane, work->direction->steps, item, 0, item->job_count);
    run_group(work, lane);
    work->direction->run_alone(lane, item);
    dwt_lane_clear(lane);
    return true;
}

static void take_request(batch *work, dwt_lane *lane, size_t index)
{
    dwt_item *item = dwt_arena_take_zeroed(&lane->arena, 1, work->direction->item_size);
    if (!item) {
        dwt_diag diag = {0};
        (void)dwt_out_of_memory(&diag);
        dwt_lane_blame_limit(lane, &diag);
        record_outcome(work, index, &diag);
        return;
    }
    item->index = index;
    item->next = lane->items;
    lane->items = item;
    dwt_init_diag(work->context, &item->diag);
    const bool opened = work->direction->open(lane, item, request_of(work, index)) == DWT_OK;
    const dwt_backend backend = work->context->backend;
    const uint64_t enough =
        item->classic && !work->lists_decisions ? group_weights[backend].enough_classic : group_weights[backend].enough;
    if (!opened || add_jobs(work, lane, item) || lane->weight >= DWT_MIN(enough, work->even_share))
        complete_items(work, lane);
}

static void run_lane(void *user, size_t lane_index, unsigned worker)
{
    (void)worker;
    batch *work = user;
    dwt_lane *lane = &work->context->lanes[lane_index];
    lane->workers = work->context->options.threads / work->context->active_lanes;
    lane->most_weight = work->most_weight;
    lane->reports_progress = work->count == 1;
    if (work->stagger && lane_index)
        nanosleep(&(struct timespec){.tv_nsec = (long)(work->stagger * lane_index)}, NULL);
    for (size_t index; (index = atomic_fetch_add(&work->next, 1)) < work->count;)
        take_request(work, lane, index);
    if (lane->items)
        complete_items(work, lane);
}

/* The pictures that ran out of memory side by side may each fit alone. */
static void retry_alone(batch *work)
{
    dwt_context *context = work->context;
    const unsigned lanes = context->active_lanes;
    context->active_lanes = 1;
    for (size_t index = 0; index < work->count; index++) {
        if (*status_of(work, index) != DWT_ERROR_OUT_OF_MEMORY)
            continue;
        for (unsigned i = 1; i < lanes; i++)
            dwt_lane_release(&context->lanes[i]);
        take_request(work, &context->lanes[0], index);
        if (context->lanes[0].items)
            complete_items(work, &context->lanes[0]);
    }
}

/* Under a stated memory limit there is one lane, since a workspace cannot see what the others hold. */
static void share_out(batch *work, const dwt_workload *load)
{
    dwt_context *context = work->context;
    const bool cuda = context->backend == DWT_BACKEND_CUDA;
    uint64_t memory = dwt_memory_limit(context);
    if (cuda)
        memory = DWT_MIN(memory, context->device_memory);
    work->lists_decisions = cuda && work->direction->encodes && load->kind == DWT_WORK_CLASSIC;
    const uint64_t room = memory / (work->lists_decisions ? LISTED_BYTES_A_SAMPLE : BYTES_A_SAMPLE);
    const uint64_t picture = (uint64_t)DWT_MIN(load->samples / (double)work->count, (double)room);
    const uint64_t group = DWT_MAX(group_weights[context->backend].enough_classic, picture);

    uint64_t lanes = DWT_MIN(context->options.threads, work->count);
    lanes = DWT_MIN(lanes, context->options.max_memory ? 1 : room / group);
    if (cuda)
        lanes = DWT_MIN(lanes, (uint64_t)(picture < group ? MOST_CUDA_LANES : MOST_CUDA_LANES / 2));
    context->active_lanes = (unsigned)DWT_MAX(lanes, 1u);
    work->most_weight = DWT_MIN(group_weights[context->backend].most, room / context->active_lanes);
    /* Otherwise the quickest lanes take all of a small batch, and each needs memory for more than its share. */
    work->even_share = (uint64_t)DWT_MIN(load->samples / context->active_lanes, (double)room);
    /* Lanes that started together would all end their kernels together, and until then the bus would be idle. */
    const uint64_t first_group = DWT_MIN(work->even_share, DWT_MAX(group_weights[context->backend].enough, picture));
    if (cuda && work->direction->encodes && load->kind == DWT_WORK_HT)
        work->stagger = DWT_MIN(first_group, work->most_weight) / SAMPLES_A_NANOSECOND;
}

static dwt_status start_batch(batch *work)
{
    dwt_context *context = work->context;
    dwt_workload load = {0};
    for (size_t i = 0; i < work->count; i++)
        work->direction->weigh(context, request_of(work, i), &load);
    DWT_TRY(dwt_choose_backend(context, &load));
    share_out(work, &load);
    return dwt_await_stream(context);
}

dwt_status dwt_run_batch(dwt_context *context, const dwt_direction *direction, void *requests, size_t count)
{
    if (!count)
        return DWT_OK;
    if (!requests)
        return dwt_invalid(&context->diag, "the items are NULL");
    batch work = {
        .context = context, .direction = direction, .requests = requests, .count = count, .first_failed = SIZE_MAX};
    const dwt_status status = start_batch(&work);
    if (status != DWT_OK) {
        for (size_t i = 0; i < count; i++)
            *status_of(&work, i) = status;
        return status;
    }
    dwt_pool_run(context->pool, context->active_lanes, context->active_lanes, run_lane, &work);
    if (context->active_lanes > 1)
        retry_alone(&work);
    if (count == 1 && context->diag.status == DWT_OK)
        dwt_report_progress(context, 1);
    return context->diag.status;
}
