#include "cli/metadata/previews.h"

#include "cli/metadata/chunks.h"
#include "cli/metadata/xml.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_PICTURE_BYTES = 128, /* a JPEG's tables alone take more */
    IPTC_MARKER = 0x1c,
    IPTC_HEAD_SIZE = 5,
    RESOURCE_HEAD_SIZE = 6, /* "8BIM" and the resource's number */
    TAG_XP_TITLE = 40091,   /* to Subject: Windows' texts, which are stored as bytes */
    TAG_XP_SUBJECT = 40095,
};

/* Whether it has a run of base 64 or hexadecimal that is long enough, over any number of lines. */
static bool spells_picture(const char *text)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    enum {
        LEAST_LINE = 32
    };
    for (size_t run = 0; *text;) {
        const size_t line = strspn(text, digits), gap = strspn(text + line, " \t\r\n");
        run += line;
        if (run >= 2 * LEAST_PICTURE_BYTES)
            return true;
        run = line >= LEAST_LINE && gap ? run : 0;
        text += line + gap ? line + gap : 1;
    }
    return false;
}

/* Returns whether anything was removed. */
static bool prune_xmp(xml_element *element)
{
    bool pruned = false;
    for (char **attribute = element->attributes; *attribute; attribute += 2)
        if (spells_picture(attribute[1])) {
            attribute[1][0] = '\0';
            pruned = true;
        }
    for (xml_element **link = &element->first_child, *child; (child = *link);) {
        const bool is_preview =
            xml_is(child, "Thumbnails") || xml_is(child, "image") || spells_picture(xml_text(child));
        pruned |= is_preview || prune_xmp(child);
        if (is_preview) {
            *link = child->next;
            xml_free(child);
        } else {
            link = &child->next;
        }
    }
    return pruned;
}

static void clean_xmp(image_metadata *metadata)
{
    tag_list *tags = &metadata->tags;
    xml_element *root = xml_parse(tag_bytes(tags_find(tags, TIFFTAG_XMLPACKET)));
    text_builder text;
    if (!root) {
        metadata_lose(metadata, KIND_XMP);
    } else if (prune_xmp(root) && text_begin(&text, tags)) {
        fputs("<?xpacket begin=\"\xef\xbb\xbf\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>", text.stream);
        xml_put_element(text.stream, root);
        fputs("<?xpacket end=\"w\"?>", text.stream);
        if (text_end(&text, tags))
            tags_set(tags, TIFFTAG_XMLPACKET, TIFF_BYTE, text.size, text.bytes);
        free(text.bytes);
    }
    xml_free(root);
}

/* The size of the record at the start of `bytes`, or 0 if there is none; and whether it may be kept. */
typedef size_t (*record_reader)(const uint8_t *bytes, size_t size, bool *is_harmless);

/* Record 2 holds texts, but for the preview in its data sets 200 to 202. Records 7 to 9 hold a picture itself. */
static size_t read_iptc_record(const uint8_t *bytes, size_t size, bool *is_harmless)
{
    if (size < IPTC_HEAD_SIZE || bytes[0] != IPTC_MARKER)
        return 0;
    *is_harmless = bytes[1] == 1 || (bytes[1] == 2 && bytes[2] < 200);
    const size_t length = png_get_uint_16(bytes + 3);
    if (length < 0x8000)
        return IPTC_HEAD_SIZE + length;
    return length == 0x8004 && size >= IPTC_HEAD_SIZE + 4
               ? IPTC_HEAD_SIZE + 4 + (size_t)png_get_uint_32(bytes + IPTC_HEAD_SIZE)
               : 0;
}

/* Photoshop's image resources: thumbnails, and copies of IPTC, Exif and XMP, which may each hold another. */
static size_t read_resource(const uint8_t *bytes, size_t size, bool *is_harmless)
{
    static const uint16_t previews[] = {1028, 1033, 1036, 1058, 1059, 1060};
    const size_t head =
        size > RESOURCE_HEAD_SIZE ? RESOURCE_HEAD_SIZE + (bytes[RESOURCE_HEAD_SIZE] | 1u) + 1 + 4 : SIZE_MAX;
    if (head > size)
        return 0;
    const size_t length = png_get_uint_32(bytes + head - 4);
    *is_harmless =
        memcmp(bytes, "8BIM", 4) == 0 && length <= size - head && !memmem(bytes + head, length, "\xff\xd8\xff", 3);
    for (size_t i = 0; i < COUNT_OF(previews); i++)
        *is_harmless &= png_get_uint_16(bytes + 4) != previews[i];
    return head + length + (head + length < size ? length % 2 : 0);
}

/* In place. Whatever follows the last whole record goes too. */
static void keep_harmless_records(tag_list *tags, uint16_t number, record_reader read)
{
    tiff_tag *tag = tags_find(tags, number);
    if (!tag)
        return;
    uint8_t *bytes = tag->values;
    const size_t size = tag_bytes(tag).size;
    size_t kept = 0;
    bool is_harmless = false;
    for (size_t at = 0, length; (length = read(bytes + at, size - at, &is_harmless)) && length <= size - at;
         at += length)
        if (is_harmless) {
            memmove(bytes + kept, bytes + at, length);
            kept += length;
        }
    tag->type = tag_type_size(tag->type) == 1 ? tag->type : TIFF_UNDEFINED;
    tag->count = kept;
    if (!kept)
        tags_remove(tags, DIRECTORY_MAIN, number);
}

static bool may_hide_picture(const tiff_tag *tag)
{
    const bool is_text =
        tag->number == EXIFTAG_USERCOMMENT || (tag->number >= TAG_XP_TITLE && tag->number <= TAG_XP_SUBJECT);
    if (!(tag_kind(tag) & KINDS_DESCRIBING) || tag->number == TIFFTAG_PHOTOSHOP || tag->count < LEAST_PICTURE_BYTES)
        return false;
    if (tag->type == TIFF_ASCII)
        return spells_picture(tag->values);
    return tag_type_size(tag->type) == 1 ? !is_text
                                         : memmem(tag->values, tag_bytes(tag).size, "\xff\xd8\xff", 3) != NULL;
}

/* Only PNG chunks can reach a window's file; other boxes are named as lost anyway. */
static bool chunk_may_hide_picture(image_metadata *metadata, const png_chunk *chunk)
{
    if (strcmp(chunk->type + 1, "EXt") != 0 && strcmp(chunk->type + 1, "TXt") != 0)
        return chunk->data.size >= LEAST_PICTURE_BYTES && strcmp(chunk->type, "sPLT") != 0 &&
               strcmp(chunk->type, "iCCP") != 0;
    const dwt_bytes text = chunk_text(chunk, &metadata->inflated);
    const bool may_hide =
        !text.data || strlen(text.data) < text.size || spells_picture(text.data) || strstr(text.data, "Thumbnails");
    free((void *)text.data);
    return may_hide;
}

void metadata_remove_previews(image_metadata *metadata)
{
    tag_list *tags = &metadata->tags;
    if (tags_find(tags, TIFFTAG_XMLPACKET))
        clean_xmp(metadata);
    keep_harmless_records(tags, TIFFTAG_RICHTIFFIPTC, read_iptc_record);
    keep_harmless_records(tags, TIFFTAG_PHOTOSHOP, read_resource);
    for (size_t i = tags->count; i-- > 0;)
        if (may_hide_picture(&tags->tags[i])) {
            tags_remove(tags, tags->tags[i].directory, tags->tags[i].number);
            metadata->lost |= KIND_OPAQUE;
        }
    for (size_t i = metadata->box_count; i-- > 0;) {
        const png_chunk chunk = chunk_in_box(&metadata->boxes[i]);
        if (chunk.type[0] && chunk_may_hide_picture(metadata, &chunk))
            metadata_lose_box(metadata, i);
    }
    for (size_t i = metadata->comment_count; i-- > 0;)
        if (!metadata->comments[i].is_binary && spells_picture(metadata->comments[i].contents.data))
            metadata->comments[i].is_binary = true; /* which no picture's format holds */
}
