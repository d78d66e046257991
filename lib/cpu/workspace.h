/*
 * What the CPU back end keeps between calls, and how a call shares out its threads and memory.
 *
 * A call is a list of component groups that need nothing of each other: the components of a tile that are lifted
 * together, or one plane of a bare transform.
 * Each group gets threads by its share of the work, so many small ones run side by side and a large one has them all.
 */
#ifndef DWT_CPU_WORKSPACE_H
#define DWT_CPU_WORKSPACE_H

#include <pthread.h>
#include <stdatomic.h>

#include "kernels/cpu/classic/classic.h"
#include "kernels/cpu/ht/ht.h"
#include "lib/plan/backend.h"

typedef struct dwt_slab dwt_slab;

/* The CUDA back end has its own struct behind dwt_workspace, so this one has another name. */
typedef struct dwt_cpu_workspace {
    dwt_workspace_options options;
    dwt_isa isa;
    dwt_ht_coder ht;
    dwt_classic_coder classic;
    void *callers_room; /* for dwt_cpu_scratch(). Like a stack, it is outside the limit on memory */

    _Atomic uint64_t busy[DWT_STAGE_COUNT]; /* nanoseconds of the call in hand, over all threads */

    pthread_mutex_t lock; /* of all that follows, and of what threads write to a job itself */
    uint64_t held;        /* by all arenas */
    bool is_past_limit;   /* why memory was last refused */
    dwt_arena lists;      /* of the call in hand */
    dwt_arena coded;      /* slabs of the blocks that were last encoded */
    dwt_arena kept;       /* the coefficients of the jobs that were last encoded, if they asked for that */
    uint8_t ***kept_at;   /* [job][component]; NULL for a job that did not ask */
    dwt_slab *open_slabs; /* those with room, that no thread is filling */
    dwt_arena scratch[];  /* one for each group that can run at once */
} dwt_cpu_workspace;

/* NULL if memory runs out. */
dwt_cpu_workspace *dwt_cpu_open(const dwt_workspace_options *options);
void dwt_cpu_close(dwt_cpu_workspace *workspace);

/* The block coders' scratch for the thread in hand. It is the same each time, and so stays in that core's cache. */
dwt_scratch dwt_cpu_scratch(const dwt_cpu_workspace *workspace);

/* dwt_arena_take() on one of the workspace's arenas, within the limit on them all. Any thread may call it. */
void *dwt_cpu_take(dwt_cpu_workspace *workspace, dwt_arena *arena, size_t count, size_t size);
/* The same while no group is running, so that scratch can make way for it. */
void *dwt_cpu_take_alone(dwt_cpu_workspace *workspace, dwt_arena *arena, size_t count, size_t size);
/* Forgets the last call's lists and gives room for a new one. */
void *dwt_cpu_new_list(dwt_cpu_workspace *workspace, size_t count, size_t size);
/* The failure to report when one of them gave NULL. */
dwt_status dwt_cpu_refusal(const dwt_cpu_workspace *workspace, dwt_diag *diag);

/* Time since `*start` goes to a stage, and the clock starts anew. Both cost nothing unless stages are timed. */
double dwt_cpu_clock(const dwt_cpu_workspace *workspace);
void dwt_cpu_charge(dwt_cpu_workspace *workspace, dwt_stage stage, double *start);

typedef struct dwt_component_group {
    uint64_t work;           /* in samples that are lifted and HT-coded, or what takes as long */
    size_t item;             /* the job or plane */
    uint32_t first, members; /* of a job's components */
    bool is_done;
    uint32_t
        followers; /* the next groups, which its task takes too. Their work is in its own, and they count as done */
} dwt_component_group;

/* What a group may use. */
typedef struct dwt_thread_budget {
    dwt_cpu_workspace *workspace;
    dwt_arena *arena;
    unsigned threads;
    bool is_frugal; /* memory has been refused once, so it does without what only buys speed */
} dwt_thread_budget;

/* How many of these threads so much work is worth. */
unsigned dwt_cpu_useful_threads(uint64_t work, unsigned threads);

/* Of so many of the pool's threads, those that the other workspaces of a batch are likely to leave to this one. */
unsigned dwt_cpu_free_threads(const dwt_cpu_workspace *workspace, unsigned threads);

/* Returns false if memory is refused, and must then be fit to run again. */
typedef bool (*dwt_component_group_task)(const void *user, const dwt_component_group *group,
                                         const dwt_thread_budget *budget);

dwt_status dwt_cpu_run_groups(dwt_cpu_workspace *workspace, dwt_component_group *groups, size_t count,
                              dwt_component_group_task task, const void *user, dwt_diag *diag);

#endif
