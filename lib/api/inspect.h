/* Looking at an encoder's source samples on the host, wherever they lie. Memory comes from lane->trial_arena. */
#ifndef DWT_API_INSPECT_H
#define DWT_API_INSPECT_H

#include "lib/api/lane.h"

/* Names the sample that does not fit its depth, once a back end has seen that there is one. Never returns DWT_OK. */
dwt_status dwt_report_out_of_range(dwt_lane *lane, const dwt_job *job, dwt_diag *diag);

/* Adds the squared error of a job's decoded samples, with each component's range counted as 1. */
dwt_status dwt_add_squared_error(dwt_lane *lane, const dwt_job *job, const dwt_view *decoded, double *error,
                                 dwt_diag *diag);

#endif
