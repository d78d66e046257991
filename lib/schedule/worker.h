/*
 * A worker is what one thread needs to take pictures through a back end: a workspace, and a group of jobs. A batch runs
 * several workers at once, which is how transfers, kernels and header work overlap.
 */
#ifndef DWT_SCHEDULE_WORKER_H
#define DWT_SCHEDULE_WORKER_H

#include "lib/schedule/outcomes.h"
#include "lib/schedule/runtime.h"

/* A picture that a worker has open. Encoding and decoding each put it at the start of a struct of their own. */
typedef struct dwt_item {
    struct dwt_item *next;
    size_t index; /* in the batch */
    dwt_diag diag;
    uint32_t job_count;
    uint64_t job_cost;    /* about how many samples a job has */
    bool classic;         /* such blocks need larger groups to fill a GPU */
    bool serial;          /* its jobs must be prepared one at a time */
    bool exclusive;       /* it runs its own groups, which no other picture shares */
    unsigned company;     /* not 0: it needs all its jobs in one group, and only pictures of the same company there */
    bool is_unrepeatable; /* rows have passed through its callback, so it gets no second try */
    dwt_damage damage;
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

typedef enum dwt_workspace_role {
    DWT_WORKSPACE_MAIN,
    DWT_WORKSPACE_TRIAL, /* decodes and measures while the main one still holds what it has encoded */
    DWT_WORKSPACE_ROLES,
} dwt_workspace_role;

typedef struct dwt_worker {
    dwt_runtime *runtime;
    dwt_workspace *workspaces[DWT_MEMORY_KINDS][DWT_WORKSPACE_ROLES]; /* as runtime->backend_in; NULL until used */
    double stage_seconds[DWT_STAGE_COUNT];

    /* The group. */
    dwt_slot **slots;
    dwt_job **jobs; /* those of the slots, as a back end takes them */
    size_t count, capacity;
    uint64_t cost, most_cost;

    bool reports_progress;
    bool allows_company;         /* its pictures may share the launches of their trials */
    unsigned threads;            /* this worker's share of the pool */
    unsigned workspaces_at_once; /* as its workspaces are told */

    /* Workers that the batch leaves idle. */
    struct dwt_worker *helpers;
    unsigned helper_count;
    unsigned sharers; /* of the group: the worker itself, and its first helpers */

    dwt_item *items; /* the open ones, newest first */
    dwt_arena arena; /* holds them; reset when none is open */

    /* Whoever fills one of these resets it first. */
    dwt_arena strip_arena; /* the rows that pass through a callback */
    dwt_arena table_arena; /* what lasts for a whole rate search */
    dwt_arena trial_arena; /* what lasts for one of its trials, or for one look at the samples */
} dwt_worker;

void dwt_worker_init(dwt_worker *worker, dwt_runtime *runtime);

/* Gives back its workspaces and memory. It can be used again. */
void dwt_worker_release(dwt_worker *worker);

/* dwt_blame_limit() for all the worker's arenas. */
void dwt_worker_blame_limit(const dwt_worker *worker, dwt_diag *diag);

/* Opens it on first use. */
dwt_status dwt_workspace_for(dwt_worker *worker, const dwt_backend_ops *backend, dwt_workspace_role role,
                             dwt_workspace **workspace, dwt_diag *diag);

/*
 * Adds an item's jobs from `first` up to `end`, as far as the group has room. An empty group takes at least one.
 * Returns the first that was left out, or `end`. A failed item has nothing left to add.
 */
uint32_t dwt_add_jobs(dwt_worker *worker, dwt_item *item, uint32_t first, uint32_t end);
void dwt_clear_group(dwt_worker *worker);

/*
 * Runs header work on each job of an item that has not failed, on several threads if there is enough. The task reports
 * to slot->diag, and a failure there becomes its item's.
 */
void dwt_for_each_job(dwt_worker *worker, dwt_status (*task)(dwt_slot *slot));

/* Some of a group's jobs, by their places in it. */
typedef struct dwt_job_range {
    size_t first, end;
} dwt_job_range;

void dwt_for_jobs_in(dwt_worker *worker, dwt_job_range range, dwt_status (*task)(dwt_slot *slot));

/* Takes the jobs of failed items out of the group. */
void dwt_drop_failed_jobs(dwt_worker *worker);

/* Reports on a picture that is not yet done, unless it is one of a batch. */
void dwt_report_part_done(const dwt_worker *worker, double fraction);

#endif
