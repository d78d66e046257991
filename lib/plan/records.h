/* The classic encoder's records of its passes, as every back end gives them to a job. */
#ifndef DWT_PLAN_RECORDS_H
#define DWT_PLAN_RECORDS_H

#include "lib/plan/job.h"

/* Whether rate allocation or the packet headers need to know where passes end. */
bool dwt_job_wants_passes(const dwt_job *job);

/* Sets job->passes, from the job's arena. */
dwt_status dwt_job_take_passes(dwt_job *job, uint64_t count, dwt_diag *diag);

#endif
