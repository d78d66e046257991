/* What is left of a submitted batch: the fences of its back-end calls, and how each item has gone so far. */
#ifndef DWT_DECODE_TICKET_H
#define DWT_DECODE_TICKET_H

#include "dwt/ticket.h"
#include "lib/schedule/batch.h"

/* A job of a deferred decode call. */
typedef struct dwt_queued_job {
    size_t item;
    uint32_t tile;
} dwt_queued_job;

typedef struct dwt_deferred_call {
    struct dwt_deferred_call *next;
    dwt_taken_fence *taken;
    dwt_workspace *workspace;
    unsigned attempt; /* the runtime's retries, when it was queued */
    size_t job_count;
    dwt_queued_job jobs[];
} dwt_deferred_call;

/* For so many items; NULL if memory runs out. */
dwt_ticket *dwt_ticket_new(size_t count);

/* Keeps an item's open file, which may be NULL, until the ticket has been waited for. */
void dwt_ticket_keep_file(dwt_ticket *ticket, size_t index, dwt_file *file);

/* From now on the runtime's back end queues its work; with the second, behind the caller's stream. Both report to the
 * runtime's diag. */
dwt_status dwt_begin_deferring(dwt_ticket *ticket, dwt_scheduler *scheduler);
dwt_status dwt_begin_queueing(dwt_ticket *ticket, dwt_scheduler *scheduler);

/* Makes the caller's stream wait for all that was queued, and takes a copy of the items' outcomes. */
dwt_status dwt_end_queueing(dwt_ticket *ticket, dwt_scheduler *scheduler, const dwt_decode_item *items);

/* Whether the call in hand is a submit that queues its work. */
bool dwt_is_queueing(const dwt_runtime *runtime);

/* Comes before an item's jobs, if the runtime has a ticket. The damage of any earlier try counts for nothing. */
void dwt_ticket_start_item(const dwt_runtime *runtime, size_t index, bool partial);

/*
 * These go round a worker's call of decode or render. The first gives NULL if the call is to run as usual, and has then
 * waited for the caller's stream. Otherwise the caller fills in the jobs. The second accepts NULL.
 */
dwt_deferred_call *dwt_defer_call(dwt_worker *worker, size_t job_count);
void dwt_seal_call(dwt_worker *worker, dwt_deferred_call *call);

bool dwt_ticket_has_passed(dwt_ticket *ticket);

/* Waits for all that was queued, and sleeps only after so long. Then the second says what the GPU found of an item. */
void dwt_await_calls(dwt_ticket *ticket, double poll_seconds);
dwt_damage dwt_judge_item(const dwt_ticket *ticket, size_t index, dwt_diag *diag);

/* Waits, the first time. The outcomes do not change after that. */
const dwt_outcomes *dwt_collect_ticket(dwt_ticket *ticket);

/* It must have been collected, unless it has no files and no calls. */
void dwt_ticket_release(dwt_ticket *ticket);

/* False in the child of a fork(), which must not touch its GPU. */
bool dwt_ticket_is_of_this_process(const dwt_ticket *ticket);

#endif
