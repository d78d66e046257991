/* GeoTIFF's tags, as an affine transform and a coordinate system. */
#ifndef DWT_CLI_GEOREFERENCE_H
#define DWT_CLI_GEOREFERENCE_H

#include "cli/metadata/tags.h"

enum {
    GEO_KEY_MODEL_TYPE = 1024,
    GEO_KEY_RASTER_TYPE = 1025,
    GEO_KEY_GEOGRAPHIC_CRS = 2048,
    GEO_KEY_PROJECTED_CRS = 3072,
    GEO_KEY_PROJECTED_CITATION = 3073,
    GEO_MODEL_PROJECTED = 1,
    GEO_MODEL_GEOGRAPHIC = 2,
    GEO_USER_DEFINED = 32767,
    RASTER_PIXEL_IS_AREA = 1,
    RASTER_PIXEL_IS_POINT = 2,
    TIEPOINT_VALUES = 6, /* column, row, 0, and the model's x, y and z */
};

/* In GDAL's order: x at the corner of the first pixel, its steps across and down, and then the same for y. */
typedef struct geo_transform {
    double terms[6];
} geo_transform;

/* The same grid, counted from a place that is this many pixels across and down. */
geo_transform geo_shifted(geo_transform transform, double pixels);

/* Whether GeoTIFF's columns and rows count from the centre of the first pixel, not its corner. */
bool is_pixel_a_point(const tag_list *tags);
/* Makes them count from the corner, for the same grid. */
void geo_count_from_corner(tag_list *tags);

bool geo_find_transform(const tag_list *tags, geo_transform *transform);
void geo_set_transform(tag_list *tags, geo_transform transform);

/* The system's EPSG code, GEO_USER_DEFINED, or 0 if none is stated. */
uint32_t geo_code(const tag_list *tags);
void geo_set_code(tag_list *tags, uint16_t code, bool is_geographic);

/* From "EPSG:N" or well-known text. False if it is neither. */
bool geo_set_system(tag_list *tags, const char *text);
/* The same as text, for the caller to free. NULL if there is none, or only GeoTIFF's keys can state it. */
char *geo_system(const tag_list *tags);

/* Exactly `count` finite numbers, between white space or commas. */
bool parse_reals(const char *text, double *numbers, size_t count);

#endif
