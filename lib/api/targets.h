/* Encoding to a size or a PSNR, or in layers: whatever needs to see the whole picture before writing any of it. */
#ifndef DWT_API_TARGETS_H
#define DWT_API_TARGETS_H

#include "lib/api/encoding.h"

/* The most bytes that the file may have; UINT64_MAX if it has no ceiling. */
uint64_t dwt_size_ceiling(const dwt_encoding *picture);

/* No search goes below this base step. */
double dwt_finest_step(const dwt_frame *frame);

/* Writes all the tiles of a picture that has the lane to itself, with or without a target. */
dwt_status dwt_encode_alone(dwt_lane *lane, dwt_encoding *picture);

#endif
