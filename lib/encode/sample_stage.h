/*
 * What lies between the caller's pixels and the samples that are coded: floats are put in numeric order, and a cinema
 * master loses its low bits. The back end that has the pixels' memory renders them to a buffer, which is then coded.
 */
#ifndef DWT_ENCODE_SAMPLE_STAGE_H
#define DWT_ENCODE_SAMPLE_STAGE_H

#include "lib/schedule/worker.h"

/* Whether any component of an image that has been copied in goes through the stage. */
bool dwt_needs_sample_stage(const dwt_image *image, const dwt_frame *frame, bool is_lossy);

/*
 * Points a job's pixels, which are the image's, at the samples to code. Those in device memory last until the worker's
 * component buffers are recycled. Under `is_lossy`, fails for a NaN or an infinity.
 */
dwt_status dwt_run_sample_stage(dwt_worker *worker, dwt_job *job, const dwt_image *image, bool is_lossy,
                                dwt_diag *diag);

#endif
