/* The true error of an encoding, found by decoding its blocks. No estimate knows what rounding and clipping will do. */
#ifndef DWT_API_JUDGE_H
#define DWT_API_JUDGE_H

#include "lib/api/lane.h"

/* Adds the squared error of the lane's encoded jobs, as dwt_add_squared_error() counts it. Spoils their assemblies. */
dwt_status dwt_judge_group(dwt_lane *lane, double *error, dwt_diag *diag);

#endif
