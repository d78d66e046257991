/*
 * Collects passes and runs them in as few launches as there can be. A pass has a stage, counted from the pixels, and
 * depends only on earlier stages going forward and on later ones going back. So both directions list the same passes.
 */
#ifndef DWT_CUDA_WAVELET_SCHEDULE_H
#define DWT_CUDA_WAVELET_SCHEDULE_H

#include "kernels/cuda/wavelet/pass.h"
#include "lib/cuda/workspace.h"

typedef struct dwt_pass_group dwt_pass_group;

/* Starts with no groups. */
typedef struct dwt_schedule {
    dwt_cuda_workspace *workspace;
    bool inverse;
    bool shared_device;     /* other workspaces are at work on it */
    dwt_pass_group *groups; /* in the order of their launches */
} dwt_schedule;

dwt_status dwt_schedule_add(dwt_schedule *schedule, uint32_t stage, dwt_pass_form form, const dwt_cuda_pass *pass);

/* Only passes that share a launch need pinned memory and an upload, which goes on the workspace's stream. */
dwt_status dwt_schedule_run(const dwt_schedule *schedule, const dwt_cuda_queue *queue);

/* The launch plan: shares the passes out among warps to suit the device, and checks that the launch fits it. */
dwt_status dwt_share_passes(dwt_pass_launch *launch, const dwt_cuda_limits *limits, bool shared_device, dwt_diag *diag);

#endif
