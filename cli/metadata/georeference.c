#include "cli/metadata/georeference.h"

#include "cli/io/report.h"
#include "cli/metadata/epsg.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    KEY_FIELDS = 4 /* the key, the tag that holds its value or 0, a count, and the value or its place in that tag */
};

/* How ArcGIS and GDAL put well-known text in a GeoTIFF. */
static const char text_label[] = "ESRI PE String = ";
static const char white_space[] = " \t\r\n";

static uint16_t *find_key(const tag_list *tags, uint32_t key, uint16_t location)
{
    const tiff_tag *keys = tags_find(tags, TAG_GEO_KEYS);
    for (size_t i = KEY_FIELDS; keys && keys->type == TIFF_SHORT && i + KEY_FIELDS <= keys->count; i += KEY_FIELDS)
        if (tag_number(keys, i) == key && tag_number(keys, i + 1) == location)
            return (uint16_t *)keys->values + i;
    return NULL;
}

/* The value of a GeoTIFF key that is one number; 0 if there is none. */
static uint32_t geo_key(const tag_list *tags, uint32_t key)
{
    const uint16_t *fields = find_key(tags, key, 0);
    return fields ? fields[3] : 0;
}

bool is_pixel_a_point(const tag_list *tags)
{
    return geo_key(tags, GEO_KEY_RASTER_TYPE) == RASTER_PIXEL_IS_POINT;
}

geo_transform geo_shifted(geo_transform transform, double pixels)
{
    for (double *row = transform.terms; row < transform.terms + 6; row += 3)
        row[0] += pixels * (row[1] + row[2]);
    return transform;
}

bool geo_find_transform(const tag_list *tags, geo_transform *transform)
{
    const tiff_tag *matrix = tags_find(tags, TAG_TRANSFORMATION), *size = tags_find(tags, TAG_PIXEL_SCALE);
    const tiff_tag *point = size ? tags_find(tags, TAG_TIEPOINTS) : NULL;
    for (size_t axis = 0; axis < 2; axis++) {
        double *row = transform->terms + 3 * axis;
        if (point) {
            row[1 + axis] = (axis == 0 ? 1 : -1) * tag_number(size, axis);
            row[2 - axis] = 0;
            row[0] = tag_number(point, 3 + axis) - tag_number(point, axis) * row[1 + axis];
        } else {
            row[0] = tag_number(matrix, 4 * axis + 3);
            row[1] = tag_number(matrix, 4 * axis);
            row[2] = tag_number(matrix, 4 * axis + 1);
        }
    }
    *transform = geo_shifted(*transform, is_pixel_a_point(tags) ? -0.5 : 0);
    return point || matrix;
}

void geo_set_transform(tag_list *tags, geo_transform transform)
{
    transform = geo_shifted(transform, is_pixel_a_point(tags) ? 0.5 : 0);
    const double *x = transform.terms, *y = x + 3;
    tags_remove(tags, DIRECTORY_MAIN, TAG_TRANSFORMATION);
    tags_remove(tags, DIRECTORY_MAIN, TAG_PIXEL_SCALE);
    tags_remove(tags, DIRECTORY_MAIN, TAG_TIEPOINTS);
    if (x[1] > 0 && x[2] == 0 && y[1] == 0 && y[2] < 0) {
        tags_set(tags, TAG_PIXEL_SCALE, TIFF_DOUBLE, 3, (double[]){x[1], -y[2], 0});
        tags_set(tags, TAG_TIEPOINTS, TIFF_DOUBLE, TIEPOINT_VALUES, (double[]){0, 0, 0, x[0], y[0], 0});
    } else {
        tags_set(tags, TAG_TRANSFORMATION, TIFF_DOUBLE, 16,
                 (double[]){x[1], x[2], 0, x[0], y[1], y[2], 0, y[0], [15] = 1});
    }
}

void geo_count_from_corner(tag_list *tags)
{
    geo_transform transform;
    uint16_t *raster_type = find_key(tags, GEO_KEY_RASTER_TYPE, 0);
    if (!raster_type || !geo_find_transform(tags, &transform))
        return;
    raster_type[3] = RASTER_PIXEL_IS_AREA;
    geo_set_transform(tags, transform);
}

uint32_t geo_code(const tag_list *tags)
{
    const uint32_t projected = geo_key(tags, GEO_KEY_PROJECTED_CRS), model = geo_key(tags, GEO_KEY_MODEL_TYPE);
    if (projected)
        return projected;
    return model == GEO_MODEL_PROJECTED || model == GEO_USER_DEFINED ? GEO_USER_DEFINED
                                                                     : geo_key(tags, GEO_KEY_GEOGRAPHIC_CRS);
}

/* Replaces the keys. Whether a pixel is a point stays, since the transform counts on it. */
static void set_keys(tag_list *tags, uint16_t model, const uint16_t system[KEY_FIELDS])
{
    const uint16_t keys[][KEY_FIELDS] = {
        {1, 1, 0, 3},
        {GEO_KEY_MODEL_TYPE, 0, 1, model},
        {GEO_KEY_RASTER_TYPE, 0, 1, is_pixel_a_point(tags) ? RASTER_PIXEL_IS_POINT : RASTER_PIXEL_IS_AREA},
        {system[0], system[1], system[2], system[3]}};
    tags_set(tags, TAG_GEO_KEYS, TIFF_SHORT, COUNT_OF(keys) * KEY_FIELDS, keys);
}

void geo_set_code(tag_list *tags, uint16_t code, bool is_geographic)
{
    set_keys(tags, is_geographic ? GEO_MODEL_GEOGRAPHIC : GEO_MODEL_PROJECTED,
             (uint16_t[]){is_geographic ? GEO_KEY_GEOGRAPHIC_CRS : GEO_KEY_PROJECTED_CRS, 0, 1, code});
}

/* The identifier of the system itself is its last member: AUTHORITY["EPSG","N"]] or ID["EPSG",N]]. */
static unsigned long outer_code(const char *text)
{
    static const char authority[] = "[\"EPSG\",";
    const char *last = strrchr(text, '[');
    if (!last || strncmp(last, authority, strlen(authority)) != 0)
        return 0;
    char *end;
    last += strlen(authority);
    const unsigned long code = strtoul(last + (*last == '"'), &end, 10);
    size_t closed = 0;
    for (; *end; end++)
        closed += *end == ']';
    return closed == 2 ? code : 0;
}

bool geo_set_system(tag_list *tags, const char *text)
{
    text += strspn(text, white_space);
    const bool is_code = strncasecmp(text, "EPSG:", 5) == 0;
    const unsigned long code = is_code ? strtoul(text + 5, NULL, 10) : outer_code(text);
    const epsg_system system = epsg_lookup(code);
    const bool is_geographic = is_code ? system.is_geographic : strncmp(text, "GEOG", 4) == 0;
    if (code && code < GEO_USER_DEFINED &&
        (is_code ? system.is_known : is_geographic || strncmp(text, "PROJ", 4) == 0)) {
        geo_set_code(tags, (uint16_t)code, is_geographic);
        return true;
    }
    const char *end = strrchr(text, ']');
    char *citation;
    const int length =
        end && end - text < INT16_MAX ? asprintf(&citation, "%s%.*s|", text_label, (int)(end + 1 - text), text) : -1;
    if (length < 0)
        return false;
    set_keys(tags, GEO_USER_DEFINED, (uint16_t[]){GEO_KEY_PROJECTED_CITATION, TAG_GEO_TEXT, (uint16_t)length, 0});
    tags_set(tags, TAG_GEO_TEXT, TIFF_ASCII, (size_t)length + 1, citation);
    free(citation);
    return true;
}

char *geo_system(const tag_list *tags)
{
    const uint32_t code = geo_code(tags);
    char *text;
    if (code && code != GEO_USER_DEFINED)
        return asprintf(&text, "EPSG:%u", code) < 0 ? NULL : text;
    const char *citations = tags_text(tags, TAG_GEO_TEXT), *label = citations ? strstr(citations, text_label) : NULL;
    return label ? strndup(label + strlen(text_label), strcspn(label, "|") - strlen(text_label)) : NULL;
}

bool parse_reals(const char *text, double *numbers, size_t count)
{
    for (size_t i = 0; i < count && text; i++) {
        char *end;
        text += strspn(text, white_space);
        numbers[i] = strtod(text += i > 0 && *text == ',', &end);
        text = end > text && isfinite(numbers[i]) ? end : NULL;
    }
    return text && !text[strspn(text, white_space)];
}
