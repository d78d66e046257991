/* What a JP2's boxes do to an image: its colour space, its palette and the order of its channels. */
#ifndef DWT_OPENJP2_CHANNELS_H
#define DWT_OPENJP2_CHANNELS_H

#include "lib/openjp2/decoder.h"

/* Gives a new image its colour space and profile. False if memory runs out. */
bool describe_colour(const dwt_header *header, opj_image_t *image);

/* Turns all the decoded components into channels. */
bool apply_boxes(const file_decoder *decoder, opj_image_t *image);

#endif
