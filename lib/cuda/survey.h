/* The surveys of a group's jobs (kernels/common/survey.h). */
#ifndef DWT_CUDA_SURVEY_H
#define DWT_CUDA_SURVEY_H

#include "kernels/cuda/survey.h"
#include "lib/cuda/group.h"

typedef struct dwt_cuda_surveys {
    dwt_survey **wholes;                 /* the jobs' */
    dwt_cuda_surveyed_picture *pictures; /* what this group has for each, in pinned memory */
    uint32_t count;
} dwt_cuda_surveys;

/* Follows the wavelet. Queues nothing if no job has a survey. */
dwt_status dwt_cuda_queue_surveys(dwt_cuda_workspace *workspace, const dwt_cuda_group *group,
                                  dwt_cuda_surveys *surveys);

/* Once the stream has been waited for. Other workspaces may be adding to the same ones. */
void dwt_cuda_add_surveys(const dwt_cuda_surveys *surveys);

#endif
