/*
 * Collects passes and runs them in as few launches as there can be. A pass has a stage, counted from the pixels, and
 * depends only on earlier stages going forward and on later ones going back. So both directions list the same passes.
 */
#ifndef DWT_CUDA_WAVELET_SCHEDULE_H
#define DWT_CUDA_WAVELET_SCHEDULE_H

#include "kernels/cuda/wavelet/pass.h"
#include "lib/cuda/session.h"

typedef struct dwt_pass_group dwt_pass_group;

/* Starts with no groups. */
typedef struct dwt_schedule {
    dwt_cuda_session *session;
    bool inverse;
    dwt_pass_group *groups; /* in the order of their launches */
} dwt_schedule;

/* A zeroed pass to fill in, or NULL as from dwt_cuda_take_host(). */
dwt_cuda_pass *dwt_schedule_add(dwt_schedule *schedule, uint32_t stage, dwt_pass_kind kind, dwt_coefficient_type type);

/* Only passes that share a launch need pinned memory and an upload, which goes on the session's stream. */
dwt_status dwt_schedule_run(const dwt_schedule *schedule, const dwt_cuda_queue *queue);

/* Whether a level that lifts `fine` should take the next, which lifts `coarse`, into its pass. */
bool dwt_levels_pair_up(dwt_rect fine, dwt_rect coarse);

/* The launch plan: shares the passes out among warps to suit the device, and checks that the launch fits it. */
dwt_status dwt_share_passes(dwt_pass_launch *launch, const dwt_cuda_limits *limits, dwt_diag *diag);

#endif
