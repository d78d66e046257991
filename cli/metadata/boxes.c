#include "cli/metadata/boxes.h"

#include "cli/metadata/directory.h"
#include "cli/metadata/gml.h"

#include <math.h>
#include <stdlib.h>
#include <zlib.h>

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

void metadata_from_boxes(image_metadata *metadata, const dwt_metadata *boxed)
{
    tag_list *tags = &metadata->tags;
    add_directory(metadata, boxed->exif, KINDS_OF_TAGS);
    add_directory(metadata, boxed->geotiff, KINDS_GEOGRAPHIC);
    tags_set(tags, TIFFTAG_ICCPROFILE, TIFF_UNDEFINED, boxed->icc_profile.size, boxed->icc_profile.data);
    tags_set(tags, TIFFTAG_XMLPACKET, TIFF_BYTE, boxed->xmp.size, boxed->xmp.data);

    /* The box is what other programs read and change, but Exif that agrees with it also knows the unit. */
    const image_resolution known = metadata_resolution(metadata);
    const double x = boxed->x_resolution, y = boxed->y_resolution, scale = units_a_metre(known.unit);
    if (x > 0 && !(nearly_equal(known.x * scale, x) && nearly_equal(known.y * scale, y)))
        metadata_set_resolution(metadata, (image_resolution){x * METRES_AN_INCH, y * METRES_AN_INCH, RESUNIT_INCH});

    for (size_t i = 0; i < boxed->box_count; i++) {
        const dwt_bytes iptc = box_under_uuid(&boxed->boxes[i], iptc_uuid);
        tags_set(tags, TIFFTAG_RICHTIFFIPTC, TIFF_UNDEFINED, iptc.size, iptc.data);
        if (!iptc.size)
            metadata_add_box(metadata, boxed->boxes[i].type, (dwt_bytes){0}, boxed->boxes[i].contents);
    }
    for (size_t i = 0; i < metadata->box_count; i++)
        if (is_gml_box(&metadata->boxes[i]) && !(tags_kinds(tags) & KIND_GEOREFERENCING))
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
    const uint32_t for_exif = KINDS_DESCRIBING | KIND_SAMPLE_RANGE;
    if (tags_kinds(tags) & for_exif || resolution.unit != RESUNIT_INCH)
        boxed.exif = directory_write_file(tags, for_exif | KIND_RESOLUTION);
    boxed.geotiff = write_geojp2(tags);
    boxed.icc_profile = tag_bytes(tags_find(tags, TIFFTAG_ICCPROFILE));
    boxed.xmp = tag_bytes(tags_find(tags, TIFFTAG_XMLPACKET));
    const dwt_bytes iptc = tag_bytes(tags_find(tags, TIFFTAG_RICHTIFFIPTC));
    if (iptc.size)
        metadata_add_box(metadata, "uuid", (dwt_bytes){iptc_uuid, UUID_SIZE}, iptc);
    boxed.boxes = metadata->boxes;
    boxed.box_count = metadata->box_count;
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
    return digest;
}

bool digests_agree(boxes_digest a, boxes_digest b)
{
    return a.checksum == b.checksum && nearly_equal(a.x_resolution, b.x_resolution) &&
           nearly_equal(a.y_resolution, b.y_resolution);
}
