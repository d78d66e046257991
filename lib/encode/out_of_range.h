/* A back end sees only that some sample does not fit its depth. This finds it, on the host, for the message. */
#ifndef DWT_ENCODE_OUT_OF_RANGE_H
#define DWT_ENCODE_OUT_OF_RANGE_H

#include "lib/schedule/worker.h"

/* Never returns DWT_OK. Memory comes from worker->trial_arena. */
dwt_status dwt_report_out_of_range(dwt_worker *worker, const dwt_job *job, dwt_rect picture, dwt_diag *diag);

#endif
