/* Naming the sample that does not fit its depth, once a back end has seen that there is one. */
#ifndef DWT_API_RANGE_H
#define DWT_API_RANGE_H

#include "lib/api/lane.h"

/* Never returns DWT_OK. */
dwt_status dwt_report_out_of_range(dwt_lane *lane, const dwt_job *job, dwt_diag *diag);

#endif
