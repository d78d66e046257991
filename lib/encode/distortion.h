/* The true error of an encoding, found by decoding its blocks. No estimate knows what rounding and clipping will do. */
#ifndef DWT_ENCODE_DISTORTION_H
#define DWT_ENCODE_DISTORTION_H

#include "lib/schedule/worker.h"

/*
 * Adds the squared error of the worker's coded group, with each component's range counted as 1. The decoded samples
 * stay in the kind of memory that holds the source. Spoils the jobs' assemblies.
 */
dwt_status dwt_measure_distortion(dwt_worker *worker, uint32_t last_layer, double *error, dwt_diag *diag);

#endif
