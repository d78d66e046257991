/* Surveys bands of float coefficients (kernels/common/survey.h). */
#ifndef DWT_KERNELS_CUDA_SURVEY_H
#define DWT_KERNELS_CUDA_SURVEY_H

#include "kernels/common/rect.h"
#include "kernels/common/survey.h"
#include "kernels/cuda/common.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A band that is not empty. Each row of its squares has `visits_a_row` visits, of which the last may find no square. */
typedef struct dwt_cuda_surveyed_band {
    const float *corner;  /* columns that are multiples of 8 are aligned to 16 bytes */
    uint64_t first_visit; /* among those of its picture's bands */
    dwt_rect area;
    uint32_t pitch, visits_a_row;
    float inverse_step;
    uint8_t width_log2, height_log2, spacing; /* of its squares */
} dwt_cuda_surveyed_band;

typedef struct dwt_cuda_surveyed_picture {
    dwt_survey survey; /* the launch adds to its counts */
    uint64_t visits;
    uint32_t first_band, band_count;
} dwt_cuda_surveyed_picture;

/* The arrays are in device memory. */
dwt_status dwt_cuda_launch_survey(const dwt_cuda_queue *queue, dwt_cuda_surveyed_picture *pictures, uint32_t count,
                                  const dwt_cuda_surveyed_band *bands, uint64_t most_visits);

#ifdef __cplusplus
}
#endif

#endif
