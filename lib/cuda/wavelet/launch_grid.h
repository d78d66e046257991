/* How the lifts of one launch are shared out among warps. */
#ifndef DWT_CUDA_WAVELET_LAUNCH_GRID_H
#define DWT_CUDA_WAVELET_LAUNCH_GRID_H

#include "kernels/cuda/wavelet/lift.h"

/* Sets each lift's grid to suit the device, and checks that the launch fits it. */
dwt_status dwt_plan_launch_grid(dwt_lift_launch *launch, const dwt_cuda_limits *limits, bool shared_device,
                                dwt_diag *diag);

#endif
