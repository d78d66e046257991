/* OpenJPEG's encoding parameters in libdwt's terms. What has no such terms is refused by name. */
#ifndef DWT_OPENJP2_PARAMETERS_H
#define DWT_OPENJP2_PARAMETERS_H

#include "lib/openjp2/codec.h"
#include "lib/openjp2/planes.h"

/* All that a tile writer needs. It points into itself, and into nothing of the client's. */
typedef struct file_plan {
    tile_grid grid;
    plane_set components; /* of the whole picture, in the types of a tile's data and without samples */
    dwt_colour colour;
    dwt_encode_options options;
    dwt_tile_writer_options writing;
    dwt_metadata metadata;
    dwt_comment comment;
} file_plan;

/* `plan` is all zeros, and is for release_plan() whatever the result. */
bool plan_file(file_plan *plan, const codec_base *codec, const opj_cparameters_t *parameters, const opj_image_t *image);

/* Leaves lossy coding without the profile and its rules. False if there was none. */
bool drop_cinema(opj_cparameters_t *parameters);

void release_plan(file_plan *plan);

#endif
