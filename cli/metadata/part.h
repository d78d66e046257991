/* Making metadata true of the part of a picture that was decoded. */
#ifndef DWT_CLI_PART_H
#define DWT_CLI_PART_H

#include "cli/metadata/metadata.h"
#include "dwt/decode.h"

void metadata_fit_part(image_metadata *metadata, const dwt_info *whole, const dwt_decode_options *options);

#endif
