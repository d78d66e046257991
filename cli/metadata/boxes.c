#include "cli/metadata/boxes.h"

#include "cli/metadata/chunks.h"
#include "cli/metadata/directory.h"
#include "cli/metadata/gdal.h"
#include "cli/metadata/georeference.h"
#include "cli/metadata/gml.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    /* Of H.273. */
    PRIMARIES_SRGB = 1,
    TRANSFER_SRGB = 13,
    CODE_UNSPECIFIED = 2,
    /* Of T.801: those whose primaries or curve are not sRGB's. */
    SPACE_ESRGB = 20,
    SPACE_ROMM_RGB = 21,
};

/* As Photoshop writes it. */
static const char iptc_uuid[UUID_SIZE] = "\x33\xc7\xa4\xd2\xb8\x1d\x47\x23\xa0\xba\xf1\xa3\xe0\x97\xad\x38";

/* A resolution box holds fractions of 16 bits. */
static bool nearly_equal(double a, double b)
{
    return fabs(a - b) <= 1e-4 * b;
}

static void add_directory(image_metadata *metadata, dwt_bytes file, uint32_t kinds)
{
    if (file.size)
        metadata->lost |=
            directory_read(&metadata->tags, file, directory_first(file), kinds) & (KIND_DAMAGED | KIND_UNMOVABLE);
}

static bool is_signature(dwt_comment comment)
{
    static const char *const starts[] = {"Created by OpenJPEG", "Created by Grok",
                                         "Created by: JJ2000",  "Creator: JasPer",
                                         "Creator: AV-J2K",     "Kakadu-",
                                         "Kdu-Layer-Info",      "OpenJPH Ver",
                                         "OpenHTJ2K version",   "Lavc"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (comment.contents.size >= strlen(starts[i]) &&
            memcmp(comment.contents.data, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

/* Where the Exif has the same grid, it has the tags as they were before write_geojp2() restated them. */
static void add_geojp2(image_metadata *metadata, dwt_bytes geotiff)
{
    tag_list own = {0};
    geo_transform before, after;
    if (geotiff.size)
        directory_read(&own, geotiff, directory_first(geotiff), KIND_GEOREFERENCING);
    bool is_restated = geo_find_transform(&metadata->tags, &before) && geo_find_transform(&own, &after) &&
                       geo_code(&metadata->tags) == geo_code(&own);
    for (size_t i = 0; i < COUNT_OF(before.terms) && is_restated; i++)
        is_restated = before.terms[i] == after.terms[i];
    if (!is_restated && own.count)
        tags_remove_kinds(&metadata->tags, KIND_GEOREFERENCING);
    tags_free(&own);
    add_directory(metadata, geotiff, is_restated ? KINDS_GEOGRAPHIC & ~KIND_GEOREFERENCING : KINDS_GEOGRAPHIC);
}

void metadata_from_info(image_metadata *metadata, const dwt_info *info)
{
    const uint8_t primaries = info->colour_primaries, transfer = info->transfer_function;
    if ((primaries && primaries != PRIMARIES_SRGB && primaries != CODE_UNSPECIFIED) ||
        (transfer && transfer != TRANSFER_SRGB && transfer != CODE_UNSPECIFIED))
        metadata_add_code_points(metadata, primaries, transfer);
    if (info->colour_space == SPACE_ESRGB || info->colour_space == SPACE_ROMM_RGB)
        metadata->lost |= info->icc_profile_size ? 0 : KIND_COLOUR_SPACE;
    if (info->no_data.rule && !tags_find(&metadata->tags, TAG_GDAL_NO_DATA))
        metadata_set_no_data(metadata, info->no_data.value);
}

void metadata_from_boxes(image_metadata *metadata, const dwt_metadata *boxed)
{
    tag_list *tags = &metadata->tags;
    for (size_t i = 0; i < boxed->comment_count; i++)
        if (!is_signature(boxed->comments[i]))
            metadata_add_comment(metadata, boxed->comments[i]);
    add_directory(metadata, boxed->exif, KINDS_OF_TAGS);
    add_geojp2(metadata, boxed->geotiff);
    tags_set(tags, TIFFTAG_ICCPROFILE, TIFF_UNDEFINED, boxed->icc_profile.size, boxed->icc_profile.data);
    tags_set(tags, TIFFTAG_XMLPACKET, TIFF_BYTE, boxed->xmp.size, boxed->xmp.data);

    /* The box is what other programs read and change, but Exif that agrees with it also knows the unit. */
    const image_resolution known = metadata_resolution(metadata);
    const double x = boxed->x_resolution, y = boxed->y_resolution, scale = units_a_metre(known.unit);
    if (x > 0 && !(nearly_equal(known.x * scale, x) && nearly_equal(known.y * scale, y)))
        metadata_set_resolution(metadata, (image_resolution){x * METRES_AN_INCH, y * METRES_AN_INCH, RESUNIT_INCH});

    bool has_gdal_box = false; /* GDAL reads only one */
    for (const dwt_metadata_box *box = boxed->boxes; box && box < boxed->boxes + boxed->box_count; box++) {
        const dwt_bytes iptc = box_under_uuid(box, iptc_uuid);
        tags_set(tags, TIFFTAG_RICHTIFFIPTC, TIFF_UNDEFINED, iptc.size, iptc.data);
        const bool is_gdal_box = !has_gdal_box && gdal_is_box(box);
        has_gdal_box |= is_gdal_box;
        if (!iptc.size && !(is_gdal_box && gdal_absorb_box(metadata, box)))
            metadata_add_box(metadata, box->type, (dwt_bytes){0}, box->contents);
    }
    for (size_t i = 0; i < metadata->box_count; i++)
        if (is_gml_box(&metadata->boxes[i]) && !tags_find(tags, TAG_TIEPOINTS) && !tags_find(tags, TAG_TRANSFORMATION))
            metadata_read_gml(metadata, &metadata->boxes[i]);
}

/* A whole TIFF of one grey pixel, whose sample is a 0 byte of the header. */
static dwt_bytes write_geojp2(tag_list *tags)
{
    static const uint16_t picture[][2] = {{TIFFTAG_IMAGEWIDTH, 1},      {TIFFTAG_IMAGELENGTH, 1},
                                          {TIFFTAG_BITSPERSAMPLE, 8},   {TIFFTAG_COMPRESSION, 1},
                                          {TIFFTAG_PHOTOMETRIC, 1},     {TIFFTAG_STRIPOFFSETS, 6},
                                          {TIFFTAG_SAMPLESPERPIXEL, 1}, {TIFFTAG_ROWSPERSTRIP, 1},
                                          {TIFFTAG_STRIPBYTECOUNTS, 1}, {TIFFTAG_PLANARCONFIG, 1}};
    if (!(tags_kinds(tags) & KINDS_GEOGRAPHIC))
        return (dwt_bytes){0};
    for (size_t i = 0; i < COUNT_OF(picture); i++)
        tags_set(tags, picture[i][0], TIFF_SHORT, 1, &picture[i][1]);
    return directory_write_file(tags, KINDS_GEOGRAPHIC | KIND_STRUCTURE);
}

dwt_metadata metadata_to_boxes(image_metadata *metadata)
{
    tag_list *tags = &metadata->tags;
    dwt_metadata boxed = DWT_METADATA_DEFAULTS;
    const image_resolution resolution = metadata_resolution(metadata);
    boxed.x_resolution = resolution.x * units_a_metre(resolution.unit);
    boxed.y_resolution = resolution.y * units_a_metre(resolution.unit);
    /* GDAL misplaces a GeoJP2 whose matrix counts from pixels' centres, so there it is restated. */
    const bool restates = is_pixel_a_point(tags) && tags_find(tags, TAG_TRANSFORMATION);
    const uint32_t for_exif = KINDS_DESCRIBING | KIND_SAMPLE_RANGE | KIND_LAYERS | (restates ? KIND_GEOREFERENCING : 0);
    if (tags_kinds(tags) & for_exif || resolution.unit != RESUNIT_INCH)
        boxed.exif = directory_write_file(tags, for_exif | KIND_RESOLUTION);
    if (restates)
        geo_count_from_corner(tags);
    boxed.geotiff = write_geojp2(tags);
    gdal_add_box(metadata);
    boxed.icc_profile = tag_bytes(tags_find(tags, TIFFTAG_ICCPROFILE));
    boxed.xmp = tag_bytes(tags_find(tags, TIFFTAG_XMLPACKET));
    const dwt_bytes iptc = tag_bytes(tags_find(tags, TIFFTAG_RICHTIFFIPTC));
    if (iptc.size)
        metadata_add_box(metadata, "uuid", (dwt_bytes){iptc_uuid, UUID_SIZE}, iptc);
    boxed.boxes = metadata->boxes;
    boxed.box_count = metadata->box_count;
    boxed.comments = metadata->comments;
    boxed.comment_count = metadata->comment_count;
    return boxed;
}

void boxes_free(dwt_metadata *boxed)
{
    free((void *)boxed->exif.data);
    free((void *)boxed->geotiff.data);
}

static void add_bytes(boxes_digest *digest, dwt_bytes bytes)
{
    digest->size += bytes.size;
    digest->checksum += bytes.size ? crc32_z(0, bytes.data, bytes.size) : 0;
}

boxes_digest digest_of_boxes(const dwt_metadata *boxed)
{
    boxes_digest digest = {.x_resolution = boxed->x_resolution, .y_resolution = boxed->y_resolution};
    const dwt_bytes known[] = {boxed->icc_profile, boxed->xmp, boxed->exif, boxed->geotiff};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        add_bytes(&digest, known[i]);
    for (size_t i = 0; i < boxed->box_count; i++) {
        add_bytes(&digest, (dwt_bytes){boxed->boxes[i].type, sizeof boxed->boxes[i].type});
        add_bytes(&digest, boxed->boxes[i].contents);
    }
    for (size_t i = 0; i < boxed->comment_count; i++)
        add_bytes(&digest, boxed->comments[i].contents);
    return digest;
}

bool digests_agree(boxes_digest a, boxes_digest b)
{
    return a.checksum == b.checksum && nearly_equal(a.x_resolution, b.x_resolution) &&
           nearly_equal(a.y_resolution, b.y_resolution);
}
