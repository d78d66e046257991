/*
 * A lane is what one thread needs to take pictures through a back end: a session, and a group of jobs. A batch runs
 * several lanes at once, which is how transfers, kernels and header work overlap.
 */
#ifndef DWT_API_LANE_H
#define DWT_API_LANE_H

#include "lib/plan/backend.h"

/* A picture that a lane has open. Encoding and decoding each put it at the start of a struct of their own. */
typedef struct dwt_item {
    struct dwt_item *next;
    size_t index; /* in the batch */
    dwt_diag diag;
    uint32_t job_count;
    uint64_t job_weight; /* about how many samples a job has */
    bool classic;        /* such blocks need larger groups to fill a GPU */
    bool serial;         /* its jobs must be prepared one at a time */
} dwt_item;

/* A place in a group. Its arena is kept for the job that next takes the place. */
typedef struct dwt_slot {
    dwt_job job;
    dwt_item *item;
    uint32_t number;      /* among the item's jobs */
    uint64_t file_offset; /* encoding: where its assembly goes */
    dwt_diag diag;
    dwt_arena arena;
} dwt_slot;

typedef struct dwt_lane {
    dwt_context *context;
    dwt_session *sessions[DWT_BACKEND_CUDA + 1];
    double stage_seconds[DWT_STAGE_COUNT];

    dwt_slot **slots;
    dwt_job **jobs; /* those of the slots, as a back end takes them */
    size_t count, capacity;
    uint64_t weight;
    unsigned workers; /* this lane's share of the threads */

    dwt_item *items; /* the open ones, newest first */
    dwt_arena arena; /* holds them; reset when none is open */
} dwt_lane;

void dwt_lane_init(dwt_lane *lane, dwt_context *context);

/* Gives back its sessions and memory. It can be used again. */
void dwt_lane_release(dwt_lane *lane);

const dwt_backend_ops *dwt_ops_of(dwt_backend backend);

/* Opens it on first use. */
dwt_status dwt_lane_session(dwt_lane *lane, dwt_backend backend, dwt_session **session, dwt_diag *diag);

/* Adds an empty job to the group. */
dwt_status dwt_lane_add(dwt_lane *lane, dwt_item *item, uint32_t number);

/* Takes the jobs of failed items out of the group. */
void dwt_lane_drop_failed(dwt_lane *lane);

/*
 * Runs header work on each job of an item that has not failed, on several threads if there is enough. A step reports
 * to slot->diag, and a failure there becomes its item's.
 */
void dwt_lane_each(dwt_lane *lane, dwt_status (*step)(dwt_slot *slot));

/* Passes the group to one of a back end's functions. If that fails, so do all the group's items. */
typedef dwt_status (*dwt_group_call)(dwt_session *session, dwt_job *const *jobs, size_t count, dwt_diag *diag);
bool dwt_lane_submit(dwt_lane *lane, dwt_group_call call);

#endif
