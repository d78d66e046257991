#include "cli/metadata/metadata.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ICC_SPACE_OFFSET = 16
};

const char png_chunk_uuid[UUID_SIZE] = "\x6f\x1d\x52\xc4\x9b\x37\x4e\x0a\xa8\x65\x3c\xd1\x70\x4e\x47\x92";

const char band_roles_uuid[UUID_SIZE] = "\x9a\x41\xe3\x6c\x52\xb8\x4d\x17\x8f\x2b\x60\xd4\x1e\xa7\xc5\x93";

/* By bit number. Chunks and boxes are named one by one. */
static const char *const kind_names[] = {"the ICC profile",
                                         "the resolution",
                                         "the orientation",
                                         "XMP",
                                         "IPTC",
                                         "descriptive tags",
                                         "Exif",
                                         "GPS tags",
                                         "the stated range of the samples",
                                         "georeferencing",
                                         "RPC coefficients",
                                         "the no-data value",
                                         "GDAL metadata",
                                         "Photoshop's layers",
                                         NULL,
                                         NULL,
                                         NULL,
                                         "comments",
                                         "the palette's indices (their colours are stored)",
                                         "the palette",
                                         "the maximum value",
                                         "the colour space",
                                         "the frames of the animation",
                                         "some of what lies beside the input",
                                         "private data that might show the whole picture",
                                         "private data that cannot be moved",
                                         "metadata that is damaged",
                                         "which components are alpha, CMYK or Lab"};
_Static_assert(1 << COUNT_OF(kind_names) == KIND_STRUCTURE, "a name for each kind");

bool text_begin(text_builder *text, tag_list *tags)
{
    *text = (text_builder){0};
    text->stream = open_memstream(&text->bytes, &text->size);
    tags->no_memory |= !text->stream;
    return text->stream;
}

bool text_end(text_builder *text, tag_list *tags)
{
    const bool printed = !ferror(text->stream);
    const bool whole = fclose(text->stream) == 0 && printed && text->bytes;
    tags->no_memory |= !whole;
    return whole;
}

image_resolution metadata_resolution(const image_metadata *metadata)
{
    const double x = tag_number(tags_find(&metadata->tags, TIFFTAG_XRESOLUTION), 0);
    const double y = tag_number(tags_find(&metadata->tags, TIFFTAG_YRESOLUTION), 0);
    const double unit = tag_number(tags_find(&metadata->tags, TIFFTAG_RESOLUTIONUNIT), 0);
    if (!(x > 1e-9 && x <= UINT32_MAX && y > 1e-9 && y <= UINT32_MAX))
        return (image_resolution){0};
    return (image_resolution){x, y, unit == RESUNIT_NONE || unit == RESUNIT_CENTIMETER ? (uint16_t)unit : RESUNIT_INCH};
}

/* The first convergent of its continued fraction that is as close as a resolution box can be. */
static void set_rational(tag_list *tags, uint16_t number, double value)
{
    double before[2] = {0, 1}, best[2] = {1, 0};
    for (double rest = value; best[1] == 0 || fabs(best[0] / best[1] - value) > 1e-8 * value;) {
        const double whole = floor(rest), next[2] = {whole * best[0] + before[0], whole * best[1] + before[1]};
        if (!(next[0] <= UINT32_MAX && next[1] <= UINT32_MAX))
            break;
        memcpy(before, best, sizeof best);
        memcpy(best, next, sizeof best);
        rest = 1 / (rest - whole);
    }
    tags_set(tags, number, TIFF_RATIONAL, 1, (uint32_t[]){(uint32_t)best[0], (uint32_t)best[1]});
}

void metadata_set_resolution(image_metadata *metadata, image_resolution resolution)
{
    set_rational(&metadata->tags, TIFFTAG_XRESOLUTION, resolution.x);
    set_rational(&metadata->tags, TIFFTAG_YRESOLUTION, resolution.y);
    tags_set(&metadata->tags, TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, 1, &resolution.unit);
    if (metadata_resolution(metadata).x == 0)
        metadata_lose(metadata, KIND_RESOLUTION);
}

double units_a_metre(uint16_t unit)
{
    return unit == RESUNIT_INCH ? 1 / METRES_AN_INCH : unit == RESUNIT_CENTIMETER ? 100 : 0;
}

void metadata_add_box(image_metadata *metadata, const char type[4], dwt_bytes head, dwt_bytes body)
{
    if (!tags_make_room(&metadata->tags, head.size + body.size))
        return;
    dwt_metadata_box *grown = reallocarray(metadata->boxes, metadata->box_count + 1, sizeof *grown);
    if (grown)
        metadata->boxes = grown;
    uint8_t *contents = grown ? calloc(head.size + body.size + 1, 1) : NULL;
    if (!contents) {
        metadata->tags.no_memory = true;
        return;
    }
    if (head.size)
        memcpy(contents, head.data, head.size);
    if (body.size)
        memcpy(contents + head.size, body.data, body.size);
    grown[metadata->box_count++] =
        (dwt_metadata_box){{type[0], type[1], type[2], type[3]}, {contents, head.size + body.size}};
}

void metadata_remove_box(image_metadata *metadata, size_t index)
{
    dwt_metadata_box *box = &metadata->boxes[index];
    free((void *)box->contents.data);
    memmove(box, box + 1, (--metadata->box_count - index) * sizeof *box);
}

dwt_bytes box_under_uuid(const dwt_metadata_box *box, const char uuid[UUID_SIZE])
{
    const dwt_bytes contents = box->contents;
    if (memcmp(box->type, "uuid", 4) != 0 || contents.size <= UUID_SIZE || memcmp(contents.data, uuid, UUID_SIZE) != 0)
        return (dwt_bytes){0};
    return (dwt_bytes){(const uint8_t *)contents.data + UUID_SIZE, contents.size - UUID_SIZE};
}

bool is_gml_box(const dwt_metadata_box *box)
{
    static const char label[] = "lbl gml.data";
    return memcmp(box->type, "asoc", 4) == 0 && memmem(box->contents.data, box->contents.size, label, strlen(label));
}

box_name name_of_box(const dwt_metadata_box *box)
{
    box_name name;
    const dwt_bytes chunk = box_under_uuid(box, png_chunk_uuid);
    const char *type = chunk.data;
    const uint8_t *id = box->contents.data;
    if (chunk.size > 4 && memcmp(type + 2, "Xt", 2) == 0)
        snprintf(name.text, sizeof name.text, "PNG text '%.79s'", type + 4);
    else if (chunk.size > 4 && memcmp(type, "cICP", 4) == 0)
        snprintf(name.text, sizeof name.text, "the colour primaries and transfer curve");
    else if (box_under_uuid(box, band_roles_uuid).size)
        snprintf(name.text, sizeof name.text, "what the bands mean");
    else if (chunk.size)
        snprintf(name.text, sizeof name.text, "PNG's %.4s chunk", type);
    else if (memcmp(box->type, "uuid", 4) == 0 && box->contents.size >= UUID_SIZE)
        snprintf(name.text, sizeof name.text, "the 'uuid' box %02x%02x%02x%02x", id[0], id[1], id[2], id[3]);
    else if (is_gml_box(box))
        snprintf(name.text, sizeof name.text, "the GMLJP2 box");
    else
        snprintf(name.text, sizeof name.text, "the '%.4s' box", box->type);
    return name;
}

void metadata_lose_box(image_metadata *metadata, size_t index)
{
    static const char more[] = ", and more";
    const box_name name = name_of_box(&metadata->boxes[index]);
    if (is_gml_box(&metadata->boxes[index]) && !(tags_kinds(&metadata->tags) & KIND_GEOREFERENCING))
        metadata->lost |= KIND_GEOREFERENCING;
    char *names = metadata->lost_boxes;
    const size_t used = strlen(names), room = sizeof metadata->lost_boxes - used;
    if (!strstr(names, name.text) && !strstr(names, more))
        snprintf(names + used, room, ", %s", strlen(name.text) + 2 + sizeof more <= room ? name.text : more + 2);
    metadata_remove_box(metadata, index);
}

void metadata_add_comment(image_metadata *metadata, dwt_comment comment)
{
    const dwt_bytes contents = comment.contents;
    dwt_comment *grown = tags_make_room(&metadata->tags, contents.size)
                             ? reallocarray(metadata->comments, metadata->comment_count + 1, sizeof *grown)
                             : NULL;
    if (grown)
        metadata->comments = grown;
    void *copy = grown ? calloc(contents.size + 1, 1) : NULL;
    metadata->tags.no_memory |= !copy;
    if (copy)
        grown[metadata->comment_count++] =
            (dwt_comment){{memcpy(copy, contents.data, contents.size), contents.size}, comment.is_binary};
}

static void remove_comments(image_metadata *metadata)
{
    for (; metadata->comment_count; metadata->comment_count--)
        free((void *)metadata->comments[metadata->comment_count - 1].contents.data);
}

char *metadata_take_comments(image_metadata *metadata)
{
    text_builder text;
    if (!metadata->comment_count || !text_begin(&text, &metadata->tags))
        return NULL;
    for (const dwt_comment *comment = metadata->comments; comment < metadata->comments + metadata->comment_count;
         comment++) {
        const char *line = comment->contents.data;
        const bool is_text = !comment->is_binary && strlen(line) + 1 >= comment->contents.size;
        if (is_text)
            fprintf(text.stream, "%s%s", ftell(text.stream) ? "\n" : "", line);
        metadata->lost |= is_text ? 0 : KIND_COMMENT;
    }
    remove_comments(metadata);
    if (text_end(&text, &metadata->tags) && text.size)
        return text.bytes;
    free(text.bytes);
    return NULL;
}

dwt_no_data metadata_no_data(const image_metadata *metadata, dwt_no_data_rule rule)
{
    const char *text = tags_text(&metadata->tags, TAG_GDAL_NO_DATA);
    char *end = NULL;
    const double value = text ? strtod(text, &end) : NAN;
    const bool is_sample = end != text && fabs(value) <= INT32_MAX && value == rint(value);
    return is_sample ? (dwt_no_data){rule, (int32_t)value} : (dwt_no_data){DWT_NO_DATA_UNSTATED, 0};
}

void metadata_set_no_data(image_metadata *metadata, int32_t value)
{
    char text[16];
    tags_set(&metadata->tags, TAG_GDAL_NO_DATA, TIFF_ASCII, (size_t)snprintf(text, sizeof text, "%d", value) + 1, text);
}

static uint32_t box_kind(const dwt_metadata_box *box)
{
    return box_under_uuid(box, png_chunk_uuid).size    ? KIND_PNG_CHUNK
           : box_under_uuid(box, band_roles_uuid).size ? KIND_BAND_ROLES
                                                       : KIND_BOX;
}

void metadata_lose(image_metadata *metadata, uint32_t kinds)
{
    for (size_t i = metadata->box_count; i-- > 0;)
        if (kinds & box_kind(&metadata->boxes[i]))
            metadata_lose_box(metadata, i);
    metadata->lost |= tags_kinds(&metadata->tags) & kinds;
    tags_remove_kinds(&metadata->tags, kinds);
    if (kinds & KIND_COMMENT && metadata->comment_count) {
        metadata->lost |= KIND_COMMENT;
        remove_comments(metadata);
    }
}

void metadata_lose_indices(image_metadata *metadata)
{
    metadata->lost |= KIND_INDICES;
    metadata_lose(metadata, KIND_NO_DATA);
    tags_remove_kinds(&metadata->tags, KIND_SAMPLE_RANGE);
}

bool metadata_profile_misfits(const image_metadata *metadata, dwt_colour colour)
{
    static const char *const spaces[] = {
        [DWT_COLOUR_UNKNOWN] = "none", [DWT_COLOUR_GREY] = "GRAY", [DWT_COLOUR_RGB] = "RGB ",
        [DWT_COLOUR_YCC] = "YCbr",     [DWT_COLOUR_CMYK] = "CMYK", [DWT_COLOUR_LAB] = "Lab "};
    const dwt_bytes profile = tag_bytes(tags_find(&metadata->tags, TIFFTAG_ICCPROFILE));
    return profile.size && (profile.size < ICC_SPACE_OFFSET + 4 ||
                            memcmp((const char *)profile.data + ICC_SPACE_OFFSET, spaces[colour], 4) != 0);
}

bool metadata_check(const image_metadata *metadata, io_report *report)
{
    const tag_list *tags = &metadata->tags;
    if (tags->limit && tags->used > tags->limit)
        return report_fail(report, "its metadata is too large for --max-memory; --strip goes without");
    return !tags->no_memory || report_no_memory(report);
}

bool metadata_settle(const image_metadata *metadata, const char *extension, io_report *report)
{
    if (!metadata_check(metadata, report))
        return false;
    char names[REPORT_SIZE];
    int length = 0;
    for (size_t bit = 0; bit < COUNT_OF(kind_names); bit++)
        if (metadata->lost >> bit & 1 && kind_names[bit])
            length += snprintf(names + length, sizeof names - length, ", %s", kind_names[bit]);
    snprintf(names + length, sizeof names - length, "%s", metadata->lost_boxes);
    if (names[0])
        report_warn(report, "not kept in the .%s: %s", extension, names + 2);
    return true;
}

void metadata_free(image_metadata *metadata)
{
    tags_free(&metadata->tags);
    for (size_t i = 0; i < metadata->box_count; i++)
        free((void *)metadata->boxes[i].contents.data);
    free(metadata->boxes);
    remove_comments(metadata);
    free(metadata->comments);
}
