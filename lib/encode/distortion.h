/* The true error of an encoding, found by decoding its blocks. No estimate knows what rounding and clipping will do. */
#ifndef DWT_ENCODE_DISTORTION_H
#define DWT_ENCODE_DISTORTION_H

#include "lib/schedule/worker.h"

typedef struct dwt_distortion_task {
    dwt_job_range jobs;
    uint32_t last_layer;
    double *error;
} dwt_distortion_task;

/*
 * Adds the squared error of each task's coded jobs, with each component's range counted as 1. The decoded samples stay
 * in the kind of memory that holds the sources, which is one for all. Spoils those jobs' assemblies.
 */
dwt_status dwt_measure_distortion(dwt_worker *worker, const dwt_distortion_task *tasks, size_t count, dwt_diag *diag);

#endif
