#include "lib/decode/ticket.h"

#include <stdlib.h>
#include <unistd.h>

#include "lib/base/machine.h"
#include "lib/decode/file.h"

enum {
    GROUPS_IN_FLIGHT = 4 /* for each worker, on a batch's own ticket */
};

typedef struct item_verdict {
    unsigned attempt; /* the runtime's retries, when the item was last opened */
    bool partial;
    uint64_t damaged_blocks;
    uint32_t tile; /* the first that has one */
} item_verdict;

struct dwt_ticket {
    pid_t process;
    const dwt_fence_ops *ops; /* NULL if nothing was queued */
    dwt_fence_store *store;
    dwt_taken_fence *after; /* the caller's stream, as the submit found it; NULL on a batch's own ticket */
    unsigned first_try;

    pthread_mutex_t lock; /* of the calls, and of the failure while they are queued. Nobody sleeps with it. */
    dwt_deferred_call *calls;
    pthread_mutex_t wait_lock; /* of the rest */
    dwt_diag failure;          /* of the device, which is that of every item */
    bool is_collected;
    dwt_outcomes outcomes;
    struct ticket_item {
        dwt_file *file;
        item_verdict verdict;
    } items[];
};

dwt_ticket *dwt_ticket_new(size_t count)
{
    dwt_outcome *outcomes = calloc(count + 1, sizeof *outcomes);
    dwt_ticket *ticket = outcomes ? calloc(1, sizeof *ticket + count * sizeof *ticket->items) : NULL;
    if (!ticket) {
        free(outcomes);
        return NULL;
    }
    ticket->process = getpid();
    ticket->outcomes = (dwt_outcomes){count, outcomes};
    pthread_mutex_init(&ticket->lock, NULL);
    pthread_mutex_init(&ticket->wait_lock, NULL);
    return ticket;
}

void dwt_ticket_keep_file(dwt_ticket *ticket, size_t index, dwt_file *file)
{
    dwt_retain_file(file);
    ticket->items[index].file = file;
}

dwt_status dwt_begin_deferring(dwt_ticket *ticket, dwt_scheduler *scheduler)
{
    dwt_runtime *runtime = scheduler->runtime;
    if (!scheduler->fences)
        scheduler->fences =
            dwt_fence_store_new(runtime->backend->fences, runtime->options.device, runtime->memory_limit);
    if (!scheduler->fences)
        return dwt_out_of_memory(&runtime->diag);
    ticket->ops = runtime->backend->fences;
    ticket->store = scheduler->fences;
    ticket->first_try = runtime->retries;
    runtime->ticket = ticket;
    return DWT_OK;
}

dwt_status dwt_begin_queueing(dwt_ticket *ticket, dwt_scheduler *scheduler)
{
    dwt_runtime *runtime = scheduler->runtime;
    DWT_TRY(dwt_begin_deferring(ticket, scheduler));
    DWT_TRY(dwt_take_fence(scheduler->fences, false, &ticket->after, &runtime->diag));
    return ticket->ops->mark_stream(ticket->after->fence, runtime->stream, &runtime->diag);
}

bool dwt_is_queueing(const dwt_runtime *runtime)
{
    return runtime->ticket && runtime->ticket->after;
}

dwt_status dwt_end_queueing(dwt_ticket *ticket, dwt_scheduler *scheduler, const dwt_decode_item *items)
{
    dwt_runtime *runtime = scheduler->runtime;
    runtime->ticket = NULL;
    for (const dwt_deferred_call *call = ticket->calls; call; call = call->next)
        ticket->ops->hold_stream(call->taken->fence, runtime->stream, &ticket->failure);
    for (size_t i = 0; i < ticket->outcomes.count; i++) {
        if (items[i].status == DWT_OK && !scheduler->outcomes.items)
            continue;
        const dwt_outcome known = scheduler->outcomes.items ? scheduler->outcomes.items[i] : (dwt_outcome){0};
        dwt_diag diag = {.cause = known.cause};
        if (items[i].status != DWT_OK)
            dwt_diag_record(&diag, items[i].status, "%s", known.message ? known.message : runtime->diag.message);
        dwt_add_outcome(&ticket->outcomes, i, &diag, known.damage);
    }
    dwt_diag_inherit(&runtime->diag, &ticket->failure);
    return runtime->diag.status;
}

void dwt_ticket_start_item(const dwt_runtime *runtime, size_t index, bool partial)
{
    if (runtime->ticket)
        runtime->ticket->items[index].verdict = (item_verdict){.attempt = runtime->retries, .partial = partial};
}

static void fail_ticket(dwt_ticket *ticket, const dwt_diag *diag)
{
    pthread_mutex_lock(&ticket->lock);
    dwt_diag_inherit(&ticket->failure, diag);
    pthread_mutex_unlock(&ticket->lock);
}

/* Waits for it, adds its damage to its items', and frees it. */
static void retire_call(dwt_ticket *ticket, dwt_deferred_call *call)
{
    const dwt_fence *fence = call->taken->fence;
    dwt_diag diag = {0};
    if (ticket->ops->await(fence, &diag) != DWT_OK)
        fail_ticket(ticket, &diag);
    for (size_t j = 0; j < call->job_count && diag.status == DWT_OK; j++) {
        item_verdict *verdict = &ticket->items[call->jobs[j].item].verdict;
        const uint64_t blocks = call->attempt == verdict->attempt ? ticket->ops->damaged_blocks(fence, j) : 0;
        if (blocks && (!verdict->damaged_blocks || call->jobs[j].tile < verdict->tile))
            verdict->tile = call->jobs[j].tile;
        verdict->damaged_blocks += blocks;
    }
    pthread_mutex_lock(&ticket->lock);
    dwt_deferred_call **link = &ticket->calls;
    while (*link != call)
        link = &(*link)->next;
    *link = call->next;
    pthread_mutex_unlock(&ticket->lock);
    dwt_give_fence_back(call->taken);
    free(call);
}

/* The oldest call of a workspace that has enough groups queued; or else NULL. */
static dwt_deferred_call *find_backlog(dwt_ticket *ticket, const dwt_workspace *workspace)
{
    dwt_deferred_call *oldest = NULL;
    unsigned groups = 0;
    pthread_mutex_lock(&ticket->lock);
    for (dwt_deferred_call *call = ticket->calls; call; call = call->next) {
        oldest = call->workspace == workspace ? call : oldest;
        groups += call->workspace == workspace && call->job_count;
    }
    pthread_mutex_unlock(&ticket->lock);
    return groups >= GROUPS_IN_FLIGHT ? oldest : NULL;
}

/* A batch's own ticket keeps its memory small by waiting, and on a second try needs it to be as small as can be. */
static bool make_room(dwt_ticket *ticket, const dwt_runtime *runtime, const dwt_workspace *workspace)
{
    for (dwt_deferred_call *call; !ticket->after && (call = find_backlog(ticket, workspace));)
        retire_call(ticket, call);
    return (ticket->after || runtime->retries == ticket->first_try) && !dwt_fence_store_is_full(ticket->store);
}

dwt_deferred_call *dwt_defer_call(dwt_worker *worker, size_t job_count)
{
    const dwt_runtime *runtime = worker->runtime;
    dwt_ticket *ticket = runtime->ticket;
    if (!ticket)
        return NULL;
    /* Whatever keeps a call from being deferred either lets it run as usual, or fails it then with a reason. */
    dwt_diag diag = {0};
    const dwt_fence *after = ticket->after ? ticket->after->fence : NULL;
    dwt_deferred_call *call = malloc(sizeof *call + job_count * sizeof(dwt_queued_job));
    if (call && dwt_workspace_for(worker, runtime->backend, DWT_WORKSPACE_MAIN, &call->workspace, &diag) == DWT_OK &&
        make_room(ticket, runtime, call->workspace) &&
        dwt_take_fence(ticket->store, true, &call->taken, &diag) == DWT_OK) {
        call->attempt = runtime->retries;
        call->job_count = job_count;
        ticket->ops->defer(call->workspace, after, call->taken->fence);
        return call;
    }
    free(call);
    dwt_diag_clear(&diag);
    if (after && ticket->ops->await(after, &diag) != DWT_OK)
        fail_ticket(ticket, &diag);
    return NULL;
}

void dwt_seal_call(dwt_worker *worker, dwt_deferred_call *call)
{
    if (!call)
        return;
    dwt_ticket *ticket = worker->runtime->ticket;
    dwt_diag diag = {0};
    ticket->ops->seal(call->workspace, &diag);
    dwt_count_fence(call->taken);
    pthread_mutex_lock(&ticket->lock);
    dwt_diag_inherit(&ticket->failure, &diag);
    call->next = ticket->calls;
    ticket->calls = call;
    pthread_mutex_unlock(&ticket->lock);
}

bool dwt_ticket_has_passed(dwt_ticket *ticket)
{
    pthread_mutex_lock(&ticket->lock);
    const dwt_deferred_call *call = ticket->calls;
    while (call && ticket->ops->has_passed(call->taken->fence))
        call = call->next;
    pthread_mutex_unlock(&ticket->lock);
    return !call;
}

void dwt_await_calls(dwt_ticket *ticket, double poll_seconds)
{
    const double end = dwt_seconds() + poll_seconds;
    while (ticket->calls)
        if (dwt_seconds() >= end || ticket->ops->has_passed(ticket->calls->taken->fence))
            retire_call(ticket, ticket->calls);
}

dwt_damage dwt_judge_item(const dwt_ticket *ticket, size_t index, dwt_diag *diag)
{
    const item_verdict *verdict = &ticket->items[index].verdict;
    if (verdict->damaged_blocks && !verdict->partial)
        dwt_diag_record(diag, DWT_ERROR_CORRUPT, "tile %u: a code-block is damaged", verdict->tile);
    dwt_diag_inherit(diag, &ticket->failure);
    return (dwt_damage){verdict->damaged_blocks, false};
}

const dwt_outcomes *dwt_collect_ticket(dwt_ticket *ticket)
{
    pthread_mutex_lock(&ticket->wait_lock);
    dwt_await_calls(ticket, 0);
    /* It has no memory, and a wait that is queued does not follow its event to a later mark. */
    if (ticket->after)
        dwt_give_fence_back(ticket->after);
    ticket->after = NULL;
    for (size_t i = 0; !ticket->is_collected && i < ticket->outcomes.count; i++) {
        dwt_diag diag;
        dwt_diag_clear(&diag);
        dwt_add_outcome(&ticket->outcomes, i, &diag, dwt_judge_item(ticket, i, &diag));
        dwt_release_file(ticket->items[i].file);
    }
    ticket->is_collected = true;
    pthread_mutex_unlock(&ticket->wait_lock);
    return &ticket->outcomes;
}

void dwt_ticket_release(dwt_ticket *ticket)
{
    dwt_forget_outcomes(&ticket->outcomes);
    pthread_mutex_destroy(&ticket->lock);
    pthread_mutex_destroy(&ticket->wait_lock);
    free(ticket);
}

bool dwt_ticket_is_of_this_process(const dwt_ticket *ticket)
{
    return ticket->process == getpid();
}
