/* Checking the options of an encode by themselves, before there is a picture. */
#ifndef DWT_ENCODE_OPTIONS_H
#define DWT_ENCODE_OPTIONS_H

#include "lib/format/format.h"

/*
 * Copies and checks them. NULL gives the defaults. In the copy, the last of any layer targets, and a profile's own
 * ceiling, are in the fields for a single target as well.
 */
dwt_status dwt_copy_in_encode_options(dwt_encode_options *options, const dwt_encode_options *callers, dwt_diag *diag);

/* Of the whole file, in such a copy: a size or a PSNR; and those, a quality or a step. */
bool dwt_has_target(const dwt_encode_options *options);
bool dwt_asks_for_loss(const dwt_encode_options *options);

/* `from_top` is 0 for the full resolution. */
dwt_extent dwt_precinct_of(const dwt_encode_options *options, uint32_t from_top);

#endif
