/* All that is said of a picture, in its file and beside it. */
#ifndef DWT_CLI_RUN_PICTURE_METADATA_H
#define DWT_CLI_RUN_PICTURE_METADATA_H

#include "cli/run/picture.h"

/*
 * That of the page, or of the part of it that is decoded. Under --strip there is none, but the no-data value is found
 * all the same, since it bears on the samples. The metadata is to be freed whether or not this succeeds.
 */
bool picture_metadata(const cli_picture *picture, image_metadata *metadata, dwt_no_data *no_data);

/* Whether deep samples have a no-data value to keep that a dwt_no_data cannot state, such as NaN or -3.4e38. */
bool keeps_unstated_no_data(const cli_picture *picture, const image_metadata *metadata, dwt_no_data no_data);

#endif
