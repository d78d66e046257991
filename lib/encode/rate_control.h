/* Encoding to a size or a PSNR, or in layers: whatever needs to see the whole picture before writing any of it. */
#ifndef DWT_ENCODE_RATE_CONTROL_H
#define DWT_ENCODE_RATE_CONTROL_H

#include "lib/encode/trials.h"

/* The most bytes that the file may have; UINT64_MAX if it has no ceiling. */
uint64_t dwt_size_ceiling(const dwt_encoding *picture);

/* No search goes below this base step. */
double dwt_finest_step(const dwt_frame *frame);

/* The search. Leaves the steps and the cuts of the picture as they are to be written, or returns DWT_AWAITS_TRIAL. */
dwt_status dwt_settle_rate(dwt_trials *trials);

/* Writes all the tiles of an exclusive picture, with or without a target. The item is that of a dwt_encoding. */
dwt_status dwt_encode_with_rate_control(dwt_worker *worker, dwt_item *item);

#endif
