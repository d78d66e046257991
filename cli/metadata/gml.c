/* Coordinates come in the order of their system's axes, and GeoTIFF always has the easting first. */
#include "cli/metadata/gml.h"

#include "cli/metadata/epsg.h"
#include "cli/metadata/georeference.h"
#include "cli/metadata/xml.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    BOX_HEADER_SIZE = 8,
    MAX_ASSOCIATION_DEPTH = 4,
    EPSG_WGS84 = 4326,
};

typedef struct gml_system {
    unsigned long code;
    epsg_system known;
} gml_system;

/* The first document with a grid among an association's boxes, for the caller to free. */
static xml_element *find_document(dwt_bytes boxes, unsigned depth)
{
    xml_element *root = NULL;
    for (const uint8_t *at = boxes.data, *end = at + boxes.size; !root && end - at >= BOX_HEADER_SIZE;) {
        const size_t length = png_get_uint_32(at) ? png_get_uint_32(at) : (size_t)(end - at);
        if (length < BOX_HEADER_SIZE || length > (size_t)(end - at))
            break;
        const dwt_bytes contents = {at + BOX_HEADER_SIZE, length - BOX_HEADER_SIZE};
        if (memcmp(at + 4, "asoc", 4) == 0 && depth < MAX_ASSOCIATION_DEPTH)
            root = find_document(contents, depth + 1);
        else if (memcmp(at + 4, "xml ", 4) == 0)
            root = xml_parse(contents);
        if (!xml_find(root, "RectifiedGrid")) {
            xml_free(root);
            root = NULL;
        }
        at += length;
    }
    return root;
}

/*
 * URNs and URLs mean EPSG's own order. The short "EPSG:N" is written with either, so it serves only where they agree.
 */
static gml_system system_named(const char *name)
{
    const char *digits = name + strlen(name);
    while (digits > name && digits[-1] >= '0' && digits[-1] <= '9')
        digits--;
    if (strcasestr(name, "OGC") && digits - name >= 3 && strcmp(digits - 3, "CRS84") == 0)
        return (gml_system){EPSG_WGS84, {true, true, EPSG_EAST}};
    const unsigned long code =
        strcasestr(name, "EPSG") && !strcasestr(name, "compound") && !strchr(name, ',') ? strtoul(digits, NULL, 10) : 0;
    gml_system system = {code, epsg_lookup(code)};
    const bool is_short = strncasecmp(name, "EPSG:", 5) == 0 || strchr(name, '#');
    if (is_short && system.known.first_axis != EPSG_EAST)
        system.known.first_axis = EPSG_OTHER;
    return system;
}

static bool names_axis(const xml_element *axis, const char *word)
{
    const char *text = xml_text(axis);
    return text && strncasecmp(text + strspn(text, " \t\r\n"), word, strlen(word)) == 0;
}

static void read_grid(tag_list *tags, const xml_element *root, const xml_element *grid)
{
    const xml_element *point = xml_child(xml_child(grid, "origin"), "Point");
    const xml_element *position = xml_child(point, "pos") ? xml_child(point, "pos") : xml_child(point, "coordinates");
    const xml_element *across = xml_child(grid, "offsetVector"), *down = xml_next(across, "offsetVector");
    const xml_element *may_name[] = {across, position, point, grid, xml_find(root, "Envelope")};
    const size_t candidates = sizeof may_name / sizeof(const xml_element *);
    const char *name = NULL;
    for (size_t i = 0; i < candidates && !name; i++)
        name = xml_attribute(may_name[i], "srsName");

    double centre[2], step_across[2], step_down[2]; /* of the first pixel, and from it to its neighbours */
    gml_system system = system_named(name ? name : "");
    const xml_element *axis = xml_child(grid, "axisName");
    if (names_axis(axis, "East") && names_axis(xml_next(axis, "axisName"), "North"))
        system.known.first_axis = EPSG_EAST;
    if (!system.known.is_known || system.known.first_axis == EPSG_OTHER ||
        !parse_reals(xml_text(position), centre, 2) || !parse_reals(xml_text(across), step_across, 2) ||
        !parse_reals(xml_text(down), step_down, 2))
        return;
    const size_t x = system.known.first_axis == EPSG_EAST ? 0 : 1, y = 1 - x;
    geo_set_code(tags, (uint16_t)system.code, system.known.is_geographic);
    geo_set_transform(tags, geo_shifted((geo_transform){{centre[x], step_across[x], step_down[x], centre[y],
                                                         step_across[y], step_down[y]}},
                                        -0.5));
}

void metadata_read_gml(image_metadata *metadata, const dwt_metadata_box *box)
{
    xml_element *root = find_document(box->contents, 0);
    const xml_element *grid = xml_find(root, "RectifiedGrid");
    if (grid && !xml_find(xml_after(grid), "RectifiedGrid"))
        read_grid(&metadata->tags, root, grid);
    xml_free(root);
}
