/*
 * Passing a worker's group to the back end. With hundreds of tiles the host takes longer to describe the work than a
 * GPU takes to do it, so the worker's helpers then each take a run of the jobs, on a thread and a stream of their own.
 */
#ifndef DWT_SCHEDULE_SUBMIT_H
#define DWT_SCHEDULE_SUBMIT_H

#include "lib/schedule/worker.h"

typedef dwt_status (*dwt_group_call)(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag);

/* For a group that the back end has not seen. If the call fails, so do all the group's items. */
bool dwt_submit_group(dwt_worker *worker, dwt_group_call call);

/* The same for a later call on that group, in which each job goes to the workspace that had it before. */
bool dwt_resubmit_group(dwt_worker *worker, dwt_group_call call);

#endif
