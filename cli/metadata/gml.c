/* Coordinates come in the order of their system's axes. Without EPSG's database that is known for only a few. */
#include "cli/metadata/gml.h"

#include "cli/metadata/part.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    EPSG_WGS84 = 4326,
    EPSG_UTM_NORTH = 32600, /* plus the zone */
    EPSG_UTM_SOUTH = 32700,
    UTM_ZONES = 60,
};

/* From a URN or a URL; 0 for any other name. The short "EPSG:4326" is used with either order of axes. */
static unsigned long epsg_code(const char *grid)
{
    static const char key[] = "srsName=\"";
    const char *name = strstr(grid, key), *end = name ? strchr(name + strlen(key), '"') : NULL;
    if (!end || !memmem(name, (size_t)(end - name), "EPSG", 4) || strncmp(name + strlen(key), "EPSG", 4) == 0)
        return 0;
    while (end[-1] >= '0' && end[-1] <= '9')
        end--;
    return strtoul(end, NULL, 10);
}

/* The two numbers in the next element that has this in its opening tag. Returns what follows its closing tag. */
static const char *take_pair(const char *text, const char *name, double pair[2])
{
    text = text ? strstr(text, name) : NULL;
    text = text ? strchr(text, '>') : NULL;
    for (size_t i = 0; i < 2 && text; i++) {
        char *end;
        pair[i] = strtod(text + 1, &end);
        text = end > text + 1 && *end && isfinite(pair[i]) ? end : NULL;
    }
    return text ? strchr(text, '>') : NULL;
}

void metadata_read_gml(image_metadata *metadata, const dwt_metadata_box *box)
{
    static const char element[] = ":RectifiedGrid ";
    const char *grid = memmem(box->contents.data, box->contents.size, element, strlen(element));
    const unsigned long code = grid ? epsg_code(grid) : 0;
    const bool is_utm = (code > EPSG_UTM_NORTH && code <= EPSG_UTM_NORTH + UTM_ZONES) ||
                        (code > EPSG_UTM_SOUTH && code <= EPSG_UTM_SOUTH + UTM_ZONES);
    double centre[2] = {0}, across[2] = {0}, down[2] = {0}; /* of the first pixel, and the steps from it */
    if ((!is_utm && code != EPSG_WGS84) ||
        !take_pair(take_pair(take_pair(grid, ":pos", centre), ":offsetVector", across), ":offsetVector", down))
        return;
    const size_t x = is_utm ? 0 : 1, y = 1 - x;
    if (across[x] <= 0 || across[y] != 0 || down[x] != 0 || down[y] >= 0)
        return;
    const uint16_t keys[][4] = {{1, 1, 0, 3},
                                {GEO_KEY_MODEL_TYPE, 0, 1, is_utm ? GEO_MODEL_PROJECTED : GEO_MODEL_GEOGRAPHIC},
                                {GEO_KEY_RASTER_TYPE, 0, 1, RASTER_PIXEL_IS_AREA},
                                {is_utm ? GEO_KEY_PROJECTED_CRS : GEO_KEY_GEOGRAPHIC_CRS, 0, 1, (uint16_t)code}};
    tags_set(&metadata->tags, TAG_GEO_KEYS, TIFF_SHORT, COUNT_OF(keys) * COUNT_OF(*keys), keys);
    tags_set(&metadata->tags, TAG_PIXEL_SCALE, TIFF_DOUBLE, 3, (double[]){across[x], -down[y], 0});
    tags_set(&metadata->tags, TAG_TIEPOINTS, TIFF_DOUBLE, TIEPOINT_VALUES,
             (double[]){0, 0, 0, centre[x] - across[x] / 2, centre[y] - down[y] / 2, 0});
}
