#include "lib/decode/ticket.h"

#include <stdlib.h>
#include <unistd.h>

#include "lib/decode/file.h"

struct dwt_ticket {
    pid_t process;
    const dwt_fence_ops *ops; /* NULL if nothing was queued */
    dwt_fence_store *store;
    dwt_taken_fence *after; /* the caller's stream, as the submit found it */

    pthread_mutex_t lock; /* of the calls, and of the failure while they are queued. Nobody sleeps with it. */
    dwt_deferred_call *calls;
    pthread_mutex_t wait_lock; /* of the rest */
    dwt_diag failure;          /* of the device, which is that of every item */
    bool is_collected;
    dwt_outcomes outcomes;
    struct ticket_item {
        dwt_file *file;
        unsigned retries; /* of its last job; earlier tries count for nothing */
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

dwt_status dwt_begin_queueing(dwt_ticket *ticket, dwt_scheduler *scheduler)
{
    dwt_runtime *runtime = scheduler->runtime;
    const dwt_fence_ops *ops = runtime->backend->fences;
    if (!scheduler->fences)
        scheduler->fences = dwt_fence_store_new(ops, runtime->options.device, runtime->memory_limit);
    if (!scheduler->fences)
        return dwt_out_of_memory(&runtime->diag);
    DWT_TRY(dwt_take_fence(scheduler->fences, false, &ticket->after, &runtime->diag));
    ticket->ops = ops;
    ticket->store = scheduler->fences;
    DWT_TRY(ops->mark_stream(ticket->after->fence, runtime->stream, &runtime->diag));
    runtime->ticket = ticket;
    return DWT_OK;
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

static void fail_ticket(dwt_ticket *ticket, const dwt_diag *diag)
{
    pthread_mutex_lock(&ticket->lock);
    dwt_diag_inherit(&ticket->failure, diag);
    pthread_mutex_unlock(&ticket->lock);
}

dwt_deferred_call *dwt_defer_call(dwt_worker *worker, size_t job_count)
{
    dwt_ticket *ticket = worker->runtime->ticket;
    if (!ticket)
        return NULL;
    /* Whatever keeps a call from being deferred either lets it run as usual, or fails it then with a reason. */
    dwt_diag diag = {0};
    dwt_deferred_call *call =
        dwt_fence_store_is_full(ticket->store) ? NULL : malloc(sizeof *call + job_count * sizeof(dwt_queued_job));
    if (call &&
        dwt_workspace_for(worker, worker->runtime->backend, DWT_WORKSPACE_MAIN, &call->workspace, &diag) == DWT_OK &&
        dwt_take_fence(ticket->store, true, &call->taken, &diag) == DWT_OK) {
        call->job_count = job_count;
        ticket->ops->defer(call->workspace, ticket->after->fence, call->taken->fence);
        return call;
    }
    free(call);
    dwt_diag_clear(&diag);
    if (ticket->ops->await(ticket->after->fence, &diag) != DWT_OK)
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
    for (size_t j = 0; j < call->job_count; j++)
        ticket->items[call->jobs[j].item].retries = call->jobs[j].retries;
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

static void collect_call(dwt_ticket *ticket, const dwt_deferred_call *call)
{
    const dwt_fence *fence = call->taken->fence;
    for (size_t j = 0; j < call->job_count; j++) {
        const dwt_damage damage = {ticket->ops->damaged_blocks(fence, j), false};
        if (!damage.blocks || call->jobs[j].retries != ticket->items[call->jobs[j].item].retries)
            continue;
        dwt_diag diag = {0};
        if (!call->jobs[j].partial)
            dwt_diag_record(&diag, DWT_ERROR_CORRUPT, "tile %u: a code-block is damaged", call->jobs[j].tile);
        dwt_add_outcome(&ticket->outcomes, call->jobs[j].item, &diag, damage);
    }
}

const dwt_outcomes *dwt_collect_ticket(dwt_ticket *ticket)
{
    pthread_mutex_lock(&ticket->wait_lock);
    while (ticket->calls) {
        dwt_deferred_call *call = ticket->calls;
        if (ticket->ops->await(call->taken->fence, &ticket->failure) == DWT_OK)
            collect_call(ticket, call);
        pthread_mutex_lock(&ticket->lock);
        ticket->calls = call->next;
        pthread_mutex_unlock(&ticket->lock);
        dwt_give_fence_back(call->taken);
        free(call);
    }
    /* It has no memory, and a wait that is queued does not follow its event to a later mark. */
    if (ticket->after)
        dwt_give_fence_back(ticket->after);
    ticket->after = NULL;
    for (size_t i = 0; !ticket->is_collected && i < ticket->outcomes.count; i++) {
        dwt_add_outcome(&ticket->outcomes, i, &ticket->failure, (dwt_damage){0});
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

bool dwt_is_own_ticket(const dwt_ticket *ticket)
{
    return ticket->process == getpid();
}
