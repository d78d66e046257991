/*
 * What the API holds as a workspace: a leader, and helpers that are opened when first needed. With hundreds of tiles
 * the host takes longer to describe the work than the GPU takes to do it, so each member then takes a run of the jobs,
 * on a thread and a stream of its own.
 */
#ifndef DWT_CUDA_CREW_H
#define DWT_CUDA_CREW_H

#include "lib/cuda/current.h"
#include "lib/cuda/workspace.h"

enum {
    DWT_CUDA_MOST_MEMBERS = 8 /* more only queue for the driver's lock */
};

typedef struct dwt_cuda_crew {
    dwt_workspace_options options;
    dwt_cuda_workspace *members[DWT_CUDA_MOST_MEMBERS]; /* the leader first */
    unsigned size;                                      /* of those that have the jobs in hand */
    unsigned workspaces_at_once;                        /* as the members see it */
} dwt_cuda_crew;

/* The options' device must be current, here and for all that follows. */
dwt_status dwt_cuda_open_crew(const dwt_workspace_options *options, dwt_cuda_crew **crew, dwt_diag *diag);
void dwt_cuda_close_crew(dwt_cuda_crew *crew);

static inline dwt_cuda_workspace *dwt_cuda_leader_of(dwt_workspace *workspace)
{
    return ((dwt_cuda_crew *)workspace)->members[0];
}

/* Closes the helpers, which gives their memory back. */
void dwt_cuda_dismiss_helpers(dwt_cuda_crew *crew);

typedef dwt_status (*dwt_cuda_jobs_call)(dwt_cuda_workspace *workspace, dwt_job *const *jobs, size_t count);

/* Deals out new jobs, recycles the members' memory, and makes the call on each. Reports to the leader's diag. */
dwt_status dwt_cuda_start_jobs(dwt_cuda_crew *crew, dwt_cuda_jobs_call call, dwt_job *const *jobs, size_t count);

/* Makes another call for the same jobs. */
dwt_status dwt_cuda_continue_jobs(dwt_cuda_crew *crew, dwt_cuda_jobs_call call, dwt_job *const *jobs, size_t count);

#endif
