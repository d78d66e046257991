/*
 * A lane is what one thread needs to take pictures through a back end: a workspace, and a group of jobs. A batch runs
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
    bool alone;          /* it runs its own groups, which no other picture shares */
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
    dwt_workspace *workspaces[DWT_BACKEND_CUDA + 1];
    dwt_workspace *second_workspaces[DWT_BACKEND_CUDA + 1];
    double stage_seconds[DWT_STAGE_COUNT];

    dwt_slot **slots;
    dwt_job **jobs; /* those of the slots, as a back end takes them */
    size_t count, capacity;
    uint64_t weight, most_weight;
    bool reports_progress;
    unsigned workers; /* this lane's share of the threads */

    dwt_item *items; /* the open ones, newest first */
    dwt_arena arena; /* holds them; reset when none is open */

    /* For a picture that runs alone; whoever fills one resets it first. */
    dwt_arena band_arena, survey_arena, trial_arena;
} dwt_lane;

/* What becomes of a group. */
typedef struct dwt_steps {
    dwt_status (*prepare)(dwt_slot *slot); /* as a step of dwt_lane_each() */
    void (*run)(dwt_lane *lane);           /* takes the jobs that were prepared, of which there is at least one */
} dwt_steps;

void dwt_lane_init(dwt_lane *lane, dwt_context *context);

/* Gives back its workspaces and memory. It can be used again. */
void dwt_lane_release(dwt_lane *lane);

const dwt_backend_ops *dwt_ops_of(dwt_backend backend);

/* Opens it on first use. */
dwt_status dwt_lane_workspace(dwt_lane *lane, dwt_backend backend, dwt_workspace **workspace, dwt_diag *diag);

/* For decoding while the first still holds what it has encoded. */
dwt_status dwt_lane_second_workspace(dwt_lane *lane, dwt_backend backend, dwt_workspace **workspace, dwt_diag *diag);

/* Adds `count` of an item's jobs, running and clearing the group whenever it is full. Returns whether it ever was. */
bool dwt_lane_feed(dwt_lane *lane, const dwt_steps *steps, dwt_item *item, uint32_t first, uint32_t count);

/* Runs the group, leaving out the jobs of failed items. It stays in the lane until it is cleared. */
void dwt_lane_run(dwt_lane *lane, const dwt_steps *steps);
void dwt_lane_clear(dwt_lane *lane);

/* Reports a picture that is not yet done, unless it is one of a batch. */
void dwt_lane_progress(const dwt_lane *lane, double fraction);

/* dwt_blame_limit() for all the lane's arenas. */
void dwt_lane_blame_limit(const dwt_lane *lane, dwt_diag *diag);

/*
 * Runs header work on each job of an item that has not failed, on several threads if there is enough. A step reports
 * to slot->diag, and a failure there becomes its item's.
 */
void dwt_lane_each(dwt_lane *lane, dwt_status (*step)(dwt_slot *slot));

/* Passes the group to one of a back end's functions. If that fails, so do all the group's items. */
typedef dwt_status (*dwt_group_call)(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag);
bool dwt_lane_submit(dwt_lane *lane, dwt_group_call call);

#endif
