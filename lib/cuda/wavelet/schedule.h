/*
 * Collects lifts and runs them in as few launches as there can be. A lift has a stage, counted from the pixels, and
 * depends only on earlier stages going forward and on later ones going back. So both directions list the same lifts.
 */
#ifndef DWT_CUDA_WAVELET_SCHEDULE_H
#define DWT_CUDA_WAVELET_SCHEDULE_H

#include "kernels/cuda/wavelet/lift.h"
#include "lib/cuda/workspace.h"

typedef struct dwt_lift_group dwt_lift_group;

/* Starts with no groups. */
typedef struct dwt_schedule {
    dwt_cuda_workspace *workspace;
    bool inverse;
    bool shared_device;     /* other workspaces are at work on it */
    dwt_lift_group *groups; /* in the order of their launches */
} dwt_schedule;

dwt_status dwt_schedule_add(dwt_schedule *schedule, uint32_t stage, dwt_lift_form form, const dwt_cuda_lift *lift);

/* Only lifts that share a launch need pinned memory and an upload, which goes on the workspace's stream. */
dwt_status dwt_schedule_run(const dwt_schedule *schedule, const dwt_cuda_queue *queue);

#endif
