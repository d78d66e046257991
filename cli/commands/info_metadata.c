#include "cli/commands/info_metadata.h"

#include "cli/metadata/chunks.h"
#include "cli/metadata/georeference.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SHOWN_BYTES = 200,
    MAX_INFLATED_TO_SHOW = 1 << 24, /* past this, compressed texts are listed by their size */
};

typedef struct named_tag {
    uint16_t number;
    const char *key;
} named_tag;

static const named_tag sized_tags[] = {{TIFFTAG_ICCPROFILE, "icc_profile_bytes"},
                                       {TIFFTAG_XMLPACKET, "xmp_bytes"},
                                       {TIFFTAG_RICHTIFFIPTC, "iptc_bytes"},
                                       {TAG_PHOTOSHOP_LAYERS, "photoshop_layers_bytes"},
                                       {TAG_GDAL_METADATA, "gdal_metadata_bytes"}};

static const named_tag text_tags[] = {{TAG_GDAL_NO_DATA, "no_data"},
                                      {TIFFTAG_DOCUMENTNAME, "title"},
                                      {TIFFTAG_IMAGEDESCRIPTION, "description"},
                                      {TIFFTAG_PAGENAME, "page_name"},
                                      {TIFFTAG_ARTIST, "artist"},
                                      {TIFFTAG_COPYRIGHT, "copyright"},
                                      {TIFFTAG_DATETIME, "date_time"},
                                      {TIFFTAG_MAKE, "make"},
                                      {TIFFTAG_MODEL, "model"},
                                      {TIFFTAG_SOFTWARE, "software"},
                                      {TIFFTAG_HOSTCOMPUTER, "host_computer"}};

/* People see only the start of a long text. */
static void record_excerpt(cli_record *record, const char *key, const char *text)
{
    const bool whole = record->json || strlen(text) <= MAX_SHOWN_BYTES;
    char excerpt[MAX_SHOWN_BYTES + 64];
    snprintf(excerpt, sizeof excerpt, "%.*s... (%zu bytes; see --json)", MAX_SHOWN_BYTES, text, strlen(text));
    record_text(record, key, whole ? text : excerpt);
}

static void record_display(cli_record *record, const image_metadata *metadata)
{
    const image_resolution resolution = metadata_resolution(metadata);
    const double to_dpi = units_a_metre(resolution.unit) * METRES_AN_INCH;
    if (to_dpi > 0)
        record_reals(record, "dpi", (double[]){resolution.x * to_dpi, resolution.y * to_dpi}, 2);
    else if (resolution.x != resolution.y)
        record_real(record, "pixel_aspect", resolution.y / resolution.x);
    const double orientation = tag_number(tags_find(&metadata->tags, TIFFTAG_ORIENTATION), 0);
    if (orientation >= 0)
        record_real(record, "orientation", orientation);
}

static void record_georeferencing(cli_record *record, const tag_list *tags)
{
    const uint32_t code = geo_code(tags);
    char crs[16] = "user-defined";
    if (code && code != GEO_USER_DEFINED)
        snprintf(crs, sizeof crs, "EPSG:%u", code);
    if (code)
        record_text(record, "crs", crs);
    geo_transform transform;
    if (geo_find_transform(tags, &transform))
        record_reals(record, "geotransform", transform.terms, COUNT_OF(transform.terms));
    else if (tags_find(tags, TAG_TIEPOINTS))
        record_number(record, "control_points", tags_find(tags, TAG_TIEPOINTS)->count / TIEPOINT_VALUES);
    if (tags_find(tags, TAG_RPC))
        record_boolean(record, "rpc", true);
}

static void record_other_tags(cli_record *record, const tag_list *tags)
{
    static const struct {
        uint32_t kinds;
        const char *key;
    } groups[] = {
        {KIND_DESCRIPTIVE | KIND_SAMPLE_RANGE, "other_tags"}, {KIND_EXIF, "exif_tags"}, {KIND_GPS, "gps_tags"}};
    for (size_t g = 0; g < COUNT_OF(groups); g++) {
        size_t count = 0;
        for (size_t i = 0; i < tags->count; i++)
            count += (tag_kind(&tags->tags[i]) & groups[g].kinds) != 0;
        for (size_t i = 0; i < COUNT_OF(text_tags); i++)
            if (tags_text(tags, text_tags[i].number))
                count -= (tag_kind(tags_find(tags, text_tags[i].number)) & groups[g].kinds) != 0;
        if (count)
            record_number(record, groups[g].key, count);
    }
}

static void record_boxes(cli_record *record, const image_metadata *metadata)
{
    uint64_t inflated = MAX_INFLATED_BYTES - MAX_INFLATED_TO_SHOW;
    record_begin_list(record, "others");
    for (size_t i = 0; i < metadata->box_count; i++) {
        const png_chunk chunk = chunk_in_box(&metadata->boxes[i]);
        const dwt_bytes text = chunk_text(&chunk, &inflated);
        const box_name name = name_of_box(&metadata->boxes[i]);
        record_begin_item(record, name.text);
        if (record->json)
            record_text(record, "name", name.text);
        if (text.data)
            record_excerpt(record, "text", text.data);
        else
            record_number(record, "bytes", chunk.type[0] ? chunk.data.size : metadata->boxes[i].contents.size);
        record_end_item(record);
        free((void *)text.data);
    }
    record_end_list(record);
}

static void record_comments(cli_record *record, const image_metadata *metadata)
{
    record_begin_list(record, "comments");
    for (const dwt_comment *comment = metadata->comments; comment < metadata->comments + metadata->comment_count;
         comment++) {
        record_begin_item(record, "comment");
        if (comment->is_binary)
            record_number(record, "bytes", comment->contents.size);
        else
            record_excerpt(record, "text", comment->contents.data);
        record_end_item(record);
    }
    record_end_list(record);
}

void record_metadata(cli_record *record, const image_metadata *metadata)
{
    const tag_list *tags = &metadata->tags;
    if (!record->json && tags->count == 0 && metadata->box_count == 0 && metadata->comment_count == 0) {
        record_text(record, "metadata", "none");
        return;
    }
    record_begin_object(record, "metadata");
    for (size_t i = 0; i < COUNT_OF(sized_tags); i++)
        if (tags_find(tags, sized_tags[i].number))
            record_number(record, sized_tags[i].key, tag_bytes(tags_find(tags, sized_tags[i].number)).size);
    record_display(record, metadata);
    record_georeferencing(record, tags);
    for (size_t i = 0; i < COUNT_OF(text_tags); i++)
        if (tags_text(tags, text_tags[i].number))
            record_excerpt(record, text_tags[i].key, tags_text(tags, text_tags[i].number));
    record_other_tags(record, tags);
    if (metadata->comment_count)
        record_comments(record, metadata);
    if (metadata->box_count)
        record_boxes(record, metadata);
    record_end_item(record);
}
