/* Making metadata true of the part of a picture that was decoded. */
#ifndef DWT_CLI_PART_H
#define DWT_CLI_PART_H

#include "cli/metadata/metadata.h"
#include "dwt/decode.h"

enum {
    GEO_KEY_MODEL_TYPE = 1024,
    GEO_KEY_RASTER_TYPE = 1025,
    GEO_KEY_GEOGRAPHIC_CRS = 2048,
    GEO_KEY_PROJECTED_CRS = 3072,
    GEO_MODEL_PROJECTED = 1,
    GEO_MODEL_GEOGRAPHIC = 2,
    RASTER_PIXEL_IS_AREA = 1,
    RASTER_PIXEL_IS_POINT = 2,
    TIEPOINT_VALUES = 6, /* column, row, 0, and the model's x, y and z */
};

/* The value of a GeoTIFF key that is one number; 0 if there is none. */
uint32_t geo_key(const tag_list *tags, uint32_t key);
/* Whether GeoTIFF's columns and rows count from the centre of the first pixel, not its corner. */
bool is_pixel_a_point(const tag_list *tags);

void metadata_fit_part(image_metadata *metadata, const dwt_info *whole, const dwt_decode_options *options);

#endif
