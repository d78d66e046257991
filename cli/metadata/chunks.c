#include "cli/metadata/chunks.h"

#include "cli/io/descriptor.h"
#include "cli/metadata/directory.h"

#include <ctype.h>
#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    CHUNK_HEAD_SIZE = 8,
    CRC_SIZE = 4,
    PHYS_SIZE = 9,
    MAX_KEYWORD = 79,
    INFLATED_PIECE = 1 << 14,
    MAX_CHUNKS = 1 << 14, /* ancillary ones */
};

static const char xmp_keyword[] = "XML:com.adobe.xmp";

static const struct {
    const char *keyword;
    uint16_t tag;
} text_tags[] = {{"Title", TIFFTAG_DOCUMENTNAME},
                 {"Description", TIFFTAG_IMAGEDESCRIPTION},
                 {"Author", TIFFTAG_ARTIST},
                 {"Copyright", TIFFTAG_COPYRIGHT},
                 {"Software", TIFFTAG_SOFTWARE}};

/* `types` has a space after each. */
static bool is_among(const png_chunk *chunk, const char *types)
{
    return strlen(chunk->type) == 4 && !strchr(chunk->type, ' ') && strstr(types, chunk->type);
}

/* Whether it is still true once the samples are compressed anew. PNG's own flag says so only of some. */
static bool can_be_copied(const png_chunk *chunk)
{
    for (size_t i = 0; i < 4; i++)
        if (!isalpha((uint8_t)chunk->type[i]))
            return false;
    return (islower((uint8_t)chunk->type[0]) && islower((uint8_t)chunk->type[3])) ||
           is_among(chunk, "bKGD cHRM cICP cLLI gAMA iCCP mDCV pCAL sBIT sCAL sPLT sRGB sTER tIME ");
}

png_chunk chunk_in_box(const dwt_metadata_box *box)
{
    const dwt_bytes contents = box_under_uuid(box, png_chunk_uuid);
    const char *type = contents.data;
    if (contents.size < 4)
        return (png_chunk){.data = {"", 0}};
    return (png_chunk){{type[0], type[1], type[2], type[3]}, {type + 4, contents.size - 4}};
}

/* Its data is `keyword`, if any, `zeros` 0 bytes and `body`. Zeros end a keyword, and say "plain" or "deflated". */
static void add_chunk(image_metadata *metadata, const char *type, const char *keyword, size_t zeros, dwt_bytes body)
{
    char head[UUID_SIZE + 4 + MAX_KEYWORD + 8] = {0};
    memcpy(head, png_chunk_uuid, UUID_SIZE);
    const char *end = stpcpy(stpcpy(head + UUID_SIZE, type), keyword);
    metadata_add_box(metadata, "uuid", (dwt_bytes){head, (size_t)(end - head) + zeros}, body);
}

static dwt_bytes after(dwt_bytes bytes, size_t count)
{
    return count <= bytes.size ? (dwt_bytes){(const char *)bytes.data + count, bytes.size - count} : (dwt_bytes){0};
}

static dwt_bytes after_string(dwt_bytes bytes)
{
    return bytes.data ? after(bytes, strnlen(bytes.data, bytes.size) + 1) : bytes;
}

/* Counts the bytes first, so that a stream that passes the limit takes no memory. */
static dwt_bytes inflate_whole(dwt_bytes packed, uint64_t *inflated)
{
    uint8_t piece[INFLATED_PIECE];
    z_stream stream = {.next_in = (Bytef *)packed.data, .avail_in = (uInt)packed.size};
    int status = inflateInit(&stream);
    while (status == Z_OK && *inflated + stream.total_out <= MAX_INFLATED_BYTES) {
        stream.next_out = piece;
        stream.avail_out = sizeof piece;
        status = inflate(&stream, Z_NO_FLUSH);
    }
    uLongf size = stream.total_out;
    *inflated += size;
    inflateEnd(&stream);
    uint8_t *bytes = status == Z_STREAM_END ? calloc(size + 1, 1) : NULL;
    if (bytes && uncompress(bytes, &size, packed.data, packed.size) == Z_OK)
        return (dwt_bytes){bytes, size};
    free(bytes);
    return (dwt_bytes){0};
}

static dwt_bytes as_utf8(dwt_bytes text, bool is_latin1)
{
    uint8_t *copy = text.data ? calloc(text.size + 1, 2) : NULL;
    size_t size = 0;
    for (size_t i = 0; copy && i < text.size; i++) {
        const uint8_t byte = ((const uint8_t *)text.data)[i];
        const bool wide = is_latin1 && byte >= 0x80;
        if (wide)
            copy[size++] = 0xc0 | byte >> 6;
        copy[size++] = wide ? 0x80 | (byte & 0x3f) : byte;
    }
    return (dwt_bytes){copy, size};
}

dwt_bytes chunk_text(const png_chunk *chunk, uint64_t *inflated)
{
    const dwt_bytes rest = after_string(chunk->data);
    if (is_among(chunk, "tEXt "))
        return as_utf8(rest, true);
    if (is_among(chunk, "zTXt ")) {
        const dwt_bytes latin1 = inflate_whole(after(rest, 1), inflated), text = as_utf8(latin1, true);
        free((void *)latin1.data);
        return text;
    }
    if (!is_among(chunk, "iTXt ") || rest.size < 2)
        return (dwt_bytes){0};
    const dwt_bytes text = after_string(after_string(after(rest, 2))); /* past the language and the keyword in it */
    return *(const char *)rest.data ? inflate_whole(text, inflated) : as_utf8(text, false);
}

static bool names_language(const png_chunk *chunk)
{
    const dwt_bytes language = after(after_string(chunk->data), 2);
    return is_among(chunk, "iTXt ") && language.size > 0 && *(const char *)language.data;
}

static bool absorb_text(image_metadata *metadata, const png_chunk *chunk)
{
    tag_list *tags = &metadata->tags;
    const bool is_xmp = strcmp(chunk->data.data, xmp_keyword) == 0 && !tags_find(tags, TIFFTAG_XMLPACKET);
    uint16_t tag = is_xmp ? TIFFTAG_XMLPACKET : 0;
    for (size_t i = 0; i < COUNT_OF(text_tags) && !names_language(chunk); i++)
        if (strcmp(chunk->data.data, text_tags[i].keyword) == 0)
            tag = text_tags[i].tag;
    const dwt_bytes text = tag ? chunk_text(chunk, &metadata->inflated) : (dwt_bytes){0};
    const char *known = tags_text(tags, tag);
    const bool absorbed = text.size > 0 && (!known || strcmp(known, text.data) == 0);
    if (absorbed)
        tags_set(tags, tag, is_xmp ? TIFF_BYTE : TIFF_ASCII, text.size + !is_xmp, text.data);
    free((void *)text.data);
    return absorbed;
}

/* PNG counts whole pixels a metre, so 400 an inch arrives as 399.9992. */
static double likely_dpi(double a_metre)
{
    const double dpi = a_metre * METRES_AN_INCH;
    return round(round(dpi) / METRES_AN_INCH) == a_metre ? round(dpi) : dpi;
}

static void absorb_resolution(image_metadata *metadata, const uint8_t *fields)
{
    const double x = png_get_uint_32(fields), y = png_get_uint_32(fields + 4);
    if (x > 0 && y > 0)
        metadata_set_resolution(metadata, fields[8] == PNG_RESOLUTION_METER
                                              ? (image_resolution){likely_dpi(x), likely_dpi(y), RESUNIT_INCH}
                                              : (image_resolution){x, y, RESUNIT_NONE});
}

/* Returns whether tags now stand for the chunk. */
static bool absorb_chunk(image_metadata *metadata, const png_chunk *chunk)
{
    if (is_among(chunk, "iCCP ")) {
        const dwt_bytes profile = inflate_whole(after(after_string(chunk->data), 1), &metadata->inflated);
        const bool is_too_large = !profile.size && metadata->inflated > MAX_INFLATED_BYTES;
        tags_set(&metadata->tags, TIFFTAG_ICCPROFILE, TIFF_UNDEFINED, profile.size, profile.data);
        metadata->lost |= profile.size || is_too_large ? 0 : KIND_DAMAGED;
        free((void *)profile.data);
        return !is_too_large;
    }
    if (is_among(chunk, "pHYs ") && chunk->data.size == PHYS_SIZE) {
        absorb_resolution(metadata, chunk->data.data);
        return true;
    }
    return is_among(chunk, "tEXt zTXt iTXt ") && absorb_text(metadata, chunk);
}

static bool absorb_exif(image_metadata *metadata, dwt_bytes exif)
{
    static const char jpeg_preamble[6] = "Exif";
    if (exif.size > sizeof jpeg_preamble && memcmp(exif.data, jpeg_preamble, sizeof jpeg_preamble) == 0)
        exif = after(exif, sizeof jpeg_preamble);
    if (!directory_first(exif))
        return false;
    metadata->lost |= directory_read(&metadata->tags, exif, directory_first(exif), KINDS_OF_TAGS);
    return true;
}

static int hex_value(char digit)
{
    return isdigit((uint8_t)digit) ? digit - '0' : tolower((uint8_t)digit) - 'a' + 10;
}

/* GIMP and ImageMagick write Exif as text: a line with its name, one with its size, and lines of hexadecimal. */
static bool absorb_exif_text(image_metadata *metadata, const png_chunk *chunk)
{
    static const char keyword[] = "Raw profile type exif";
    if (chunk->data.size < sizeof keyword || memcmp(chunk->data.data, keyword, sizeof keyword) != 0)
        return false;
    char *text = (char *)chunk_text(chunk, &metadata->inflated).data;
    const char *at = text ? strpbrk(text, "0123456789") : NULL;
    size_t size = 0;
    for (at = at ? strchr(at, '\n') : NULL; at && *at; at++)
        if (isxdigit((uint8_t)at[0]) && isxdigit((uint8_t)at[1])) {
            text[size++] = (char)(hex_value(at[0]) << 4 | hex_value(at[1]));
            at++;
        }
    const bool absorbed = absorb_exif(metadata, (dwt_bytes){text, size});
    free(text);
    return absorbed;
}

static void take_chunk(image_metadata *metadata, const png_chunk *chunk)
{
    const uint8_t *data = chunk->data.data;
    if (is_among(chunk, "acTL fcTL fdAT "))
        metadata->lost |= KIND_FRAMES;
    else if (crc32_z(0, data - 4, chunk->data.size + 4) != png_get_uint_32(data + chunk->data.size))
        metadata->lost |= KIND_DAMAGED;
    else if (is_among(chunk, "eXIf "))
        metadata->lost |= absorb_exif(metadata, chunk->data) ? 0 : KIND_DAMAGED;
    else if (!can_be_copied(chunk) || metadata->box_count == MAX_CHUNKS)
        metadata->lost |= KIND_UNMOVABLE;
    else if (!absorb_exif_text(metadata, chunk))
        add_chunk(metadata, chunk->type, "", 0, chunk->data);
}

/* The heads are read, not mapped, which would bring all of a large file into the process. */
bool next_chunk(const io_source *source, size_t *offset, png_chunk *chunk)
{
    uint8_t head[CHUNK_HEAD_SIZE];
    if (*offset + CHUNK_HEAD_SIZE + CRC_SIZE > source->size ||
        !read_all_at(source->descriptor, source->origin + *offset, head, sizeof head))
        return false;
    *chunk = (png_chunk){.data = {source->bytes + *offset + CHUNK_HEAD_SIZE, png_get_uint_32(head)}};
    memcpy(chunk->type, head + 4, 4);
    *offset += CHUNK_HEAD_SIZE + chunk->data.size + CRC_SIZE;
    return *offset <= source->size;
}

void metadata_from_png(image_metadata *metadata, const io_source *source)
{
    /* Text is held inflated, as UTF-8 and as a tag at once. What passes the limit stays compressed, and is kept so. */
    const uint64_t room = metadata->tags.limit / 4;
    if (metadata->tags.limit && room < MAX_INFLATED_BYTES)
        metadata->inflated = MAX_INFLATED_BYTES - room;
    png_chunk each;
    for (size_t offset = PNG_SIGNATURE_SIZE; next_chunk(source, &offset, &each) && !is_among(&each, "IEND ");)
        if (!is_among(&each, "IHDR PLTE IDAT tRNS hIST "))
            take_chunk(metadata, &each);
    for (size_t i = 0; i < metadata->box_count;) { /* after Exif, over which PNG's own chunks have precedence */
        const png_chunk chunk = chunk_in_box(&metadata->boxes[i]);
        if (absorb_chunk(metadata, &chunk))
            metadata_remove_box(metadata, i);
        else
            i++;
    }
}

/* sBIT and bKGD speak of one colour type and depth. */
static bool suits_image(const png_chunk *chunk, const dwt_image *image, bool rescaled)
{
    if (is_among(chunk, "sBIT "))
        return !rescaled && chunk->data.size == (image->palette ? 3 : image->components);
    if (is_among(chunk, "bKGD "))
        return !rescaled && chunk->data.size == (image->palette ? 1 : image->components < 3 ? 2 : 6);
    return can_be_copied(chunk);
}

static void add_profile(image_metadata *metadata, dwt_bytes profile)
{
    uLongf size = compressBound(profile.size);
    uint8_t *packed = malloc(size);
    if (packed && compress(packed, &size, profile.data, profile.size) == Z_OK)
        add_chunk(metadata, "iCCP", "ICC profile", 2, (dwt_bytes){packed, size});
    else
        metadata->tags.no_memory = true;
    free(packed);
}

static void add_resolution(image_metadata *metadata)
{
    const image_resolution stated = metadata_resolution(metadata);
    const bool has_unit = units_a_metre(stated.unit) > 0, whole = fmod(stated.x, 1) == 0 && fmod(stated.y, 1) == 0;
    const double scale = has_unit ? units_a_metre(stated.unit) : whole ? 1 : 1e4;
    const double x = round(stated.x * scale), y = round(stated.y * scale);
    if (fmin(x, y) < 1 || fmax(x, y) > PNG_UINT_31_MAX) {
        metadata_lose(metadata, KIND_RESOLUTION);
        return;
    }
    uint8_t fields[PHYS_SIZE] = {[8] = has_unit ? PNG_RESOLUTION_METER : PNG_RESOLUTION_UNKNOWN};
    png_save_uint_32(fields, (uint32_t)x);
    png_save_uint_32(fields + 4, (uint32_t)y);
    add_chunk(metadata, "pHYs", "", 0, (dwt_bytes){fields, sizeof fields});
}

/* TIFF does not say how its text is encoded. What is not UTF-8 is taken as Latin-1, which tEXt holds. */
static void add_text(image_metadata *metadata, const char *keyword, const char *text)
{
    const size_t size = strlen(text);
    const bool wide = mbstowcs(NULL, text, 0) < size;
    add_chunk(metadata, wide ? "iTXt" : "tEXt", keyword, wide ? 5 : 1, (dwt_bytes){text, size});
}

void metadata_add_code_points(image_metadata *metadata, uint8_t primaries, uint8_t transfer)
{
    add_chunk(metadata, "cICP", "", 0, (dwt_bytes){(uint8_t[]){primaries, transfer, 0, 1}, 4});
}

void metadata_to_chunks(image_metadata *metadata, const dwt_image *image, bool rescaled)
{
    tag_list *tags = &metadata->tags;
    for (size_t i = metadata->box_count; i-- > 0;) {
        const png_chunk chunk = chunk_in_box(&metadata->boxes[i]);
        if (!suits_image(&chunk, image, rescaled))
            metadata_lose_box(metadata, i);
    }
    if (metadata_profile_misfits(metadata, image->components < 3 && !image->palette ? DWT_COLOUR_GREY : DWT_COLOUR_RGB))
        metadata_lose(metadata, KIND_PROFILE);
    if (tags_find(tags, TIFFTAG_ICCPROFILE))
        add_profile(metadata, tag_bytes(tags_find(tags, TIFFTAG_ICCPROFILE)));
    add_resolution(metadata);
    if (tags_find(tags, TIFFTAG_XMLPACKET))
        add_chunk(metadata, "iTXt", xmp_keyword, 5, tag_bytes(tags_find(tags, TIFFTAG_XMLPACKET)));
    for (size_t i = 0; i < COUNT_OF(text_tags); i++)
        if (tags_text(tags, text_tags[i].tag))
            add_text(metadata, text_tags[i].keyword, tags_text(tags, text_tags[i].tag));
    char *comments = metadata_take_comments(metadata);
    if (comments)
        add_text(metadata, "Comment", comments);
    free(comments);
    const dwt_bytes exif = directory_write_file(tags, KINDS_DESCRIBING | KIND_IPTC);
    if (exif.size)
        add_chunk(metadata, "eXIf", "", 0, exif);
    free((void *)exif.data);
}
