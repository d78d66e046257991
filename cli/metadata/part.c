#include "cli/metadata/part.h"

#include "cli/io/samples.h"
#include "cli/metadata/gdal.h"
#include "cli/metadata/georeference.h"
#include "cli/metadata/previews.h"

#include <math.h>

enum {
    MATRIX_SIDE = 4,
    RPC_VALUES = 92,
    RPC_ROW_OFFSET = 2, /* the column's follows each */
    RPC_ROW_SCALE = 7,
};

/* Column or row p of the part is `origin + p * scale` of the whole. */
typedef struct part_grid {
    double origin[2], scale;
} part_grid;

/* Counted from pixels' corners. A reduced pixel covers the square that starts at its sample, as in GDAL's overviews. */
static part_grid grid_of(const dwt_info *whole, const dwt_decode_options *options)
{
    const double scale = ldexp(1, (int)options->reduce), x = whole->x_offset, y = whole->y_offset;
    return (part_grid){
        {ceil((x + options->region.x) / scale) * scale - x, ceil((y + options->region.y) / scale) * scale - y}, scale};
}

static part_grid from_centres(part_grid grid)
{
    const double shift = (grid.scale - 1) / 2;
    return (part_grid){{grid.origin[0] + shift, grid.origin[1] + shift}, grid.scale};
}

/* NULL if the tag is absent, or is not as it should be, in which case its kind joins `malformed`. */
static double *doubles_of(image_metadata *metadata, uint16_t number, size_t least, uint32_t *malformed)
{
    const tiff_tag *tag = tags_find(&metadata->tags, number);
    if (tag && tag->type == TIFF_DOUBLE && tag->count >= least)
        return tag->values;
    *malformed |= tag ? tag_kind(tag) : 0;
    return NULL;
}

static void fit_tiepoints(double *points, size_t count, double *pixel_size, part_grid grid)
{
    for (size_t axis = 0; axis < 2; axis++) {
        for (size_t i = 0; i < count; i++)
            points[i * TIEPOINT_VALUES + axis] = (points[i * TIEPOINT_VALUES + axis] - grid.origin[axis]) / grid.scale;
        if (!pixel_size)
            continue;
        pixel_size[axis] *= grid.scale;
        if (count == 1) { /* many readers take it to be at the corner */
            points[3 + axis] += (axis == 0 ? -1 : 1) * points[axis] * pixel_size[axis];
            points[axis] = 0;
        }
    }
}

static void fit_matrix(double *matrix, part_grid grid)
{
    for (size_t row = 0; row < MATRIX_SIDE - 1; row++)
        for (size_t axis = 0; axis < 2; axis++) {
            double *terms = matrix + row * MATRIX_SIDE;
            terms[MATRIX_SIDE - 1] += terms[axis] * grid.origin[axis];
            terms[axis] *= grid.scale;
        }
}

static void fit_rpc(double *rpc, part_grid grid)
{
    for (size_t i = 0; i < 2; i++) {
        rpc[RPC_ROW_OFFSET + i] = (rpc[RPC_ROW_OFFSET + i] - grid.origin[1 - i]) / grid.scale;
        rpc[RPC_ROW_SCALE + i] /= grid.scale;
    }
}

static void fit_geometry(image_metadata *metadata, part_grid corners)
{
    const part_grid grid = is_pixel_a_point(&metadata->tags) ? from_centres(corners) : corners;
    uint32_t malformed = 0;
    double *points = doubles_of(metadata, TAG_TIEPOINTS, TIEPOINT_VALUES, &malformed);
    fit_tiepoints(points, points ? tags_find(&metadata->tags, TAG_TIEPOINTS)->count / TIEPOINT_VALUES : 0,
                  doubles_of(metadata, TAG_PIXEL_SCALE, 2, &malformed), grid);
    double *matrix = doubles_of(metadata, TAG_TRANSFORMATION, (size_t)MATRIX_SIDE * MATRIX_SIDE, &malformed);
    if (matrix)
        fit_matrix(matrix, grid);
    double *rpc = doubles_of(metadata, TAG_RPC, RPC_VALUES, &malformed);
    if (rpc)
        fit_rpc(rpc, from_centres(corners));
    metadata_lose(metadata, malformed);

    const image_resolution whole = metadata_resolution(metadata);
    if (corners.scale > 1 && units_a_metre(whole.unit) > 0)
        metadata_set_resolution(metadata, (image_resolution){whole.x / grid.scale, whole.y / grid.scale, whole.unit});
    tags_remove(&metadata->tags, DIRECTORY_EXIF, EXIFTAG_PIXELXDIMENSION);
    tags_remove(&metadata->tags, DIRECTORY_EXIF, EXIFTAG_PIXELYDIMENSION);
}

static bool keeps_colours(const dwt_info *whole, const dwt_decode_options *options)
{
    const uint32_t colours = colour_components(&(dwt_image){.colour = whole->colour, .components = whole->components});
    for (uint32_t c = 0; c < colours; c++)
        if (c >= options->component_count || options->components[c] != c)
            return false;
    return true;
}

void metadata_fit_part(image_metadata *metadata, const dwt_info *whole, const dwt_decode_options *options)
{
    const bool window = options->region.width || options->reduce;
    if (window)
        fit_geometry(metadata, grid_of(whole, options));
    if (options->region.width && (options->region.width < whole->width || options->region.height < whole->height))
        metadata_remove_previews(metadata);
    if (options->component_count)
        metadata_lose(metadata,
                      KIND_SAMPLE_RANGE | KIND_BAND_ROLES | (keeps_colours(whole, options) ? 0 : KIND_PROFILE));
    if (window || options->component_count) {
        metadata_lose(metadata, KIND_LAYERS);
        gdal_fit_part(metadata, options);
    }
}
