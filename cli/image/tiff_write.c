/*
 * Writing TIFF: interleaved strips at the image's true depth. libtiff compresses only on the way into a file, so each
 * thread has a file of its own that is stored nowhere. What that is given for a strip goes raw into the real one.
 */
#include "cli/image/tiff_file.h"
#include "cli/metadata/directory.h"

#include <stdlib.h>
#include <string.h>

typedef struct tiff_writing {
    tiff_file file;
    tiff_file *compressors; /* by thread; each is opened when it is first needed */
    bool bigtiff, big_endian;
    uint32_t strip_height;
    size_t line_bytes;
} tiff_writing;

/* By tiff_compression. The sizes are those of the codecs' tables and libtiff's buffer, at its default levels. */
static const struct {
    int scheme;
    size_t state_bytes;
} codecs[] = {[TIFF_COMPRESS_NONE] = {COMPRESSION_NONE, 1 << 20},
              [TIFF_COMPRESS_DEFLATE] = {COMPRESSION_ADOBE_DEFLATE, 2 << 20},
              [TIFF_COMPRESS_LZW] = {COMPRESSION_LZW, 2 << 20},
              [TIFF_COMPRESS_ZSTD] = {COMPRESSION_ZSTD, 16 << 20}};

static bool in_whole_bytes(const dwt_image *image)
{
    return image->bits == 8 || image->bits == 16 || image->bits == 32;
}

static bool is_lab(const dwt_image *image)
{
    return image->colour == DWT_COLOUR_LAB && !is_signed_type(image->type) && !is_deep(image);
}

static bool holds_palette(const dwt_image *image)
{
    return image->palette && image->palette->columns == 3 && image->colour == DWT_COLOUR_RGB && image->bits <= 16;
}

static bool set_palette(TIFF *tiff, const image_writer *writer)
{
    const dwt_palette *palette = writer->image.palette;
    const size_t count = (size_t)1 << writer->image.bits;
    uint16_t *map = calloc(count, 3 * sizeof *map);
    if (!map)
        return report_no_memory(writer->report);
    for (size_t i = 0; i < 3 * count; i++) {
        const uint32_t value = palette->values[3 * smaller(i % count, palette->entries - 1) + i / count];
        map[i] = (uint16_t)(value * UINT16_MAX / highest_value(palette->bits));
    }
    const bool set = TIFFSetField(tiff, TIFFTAG_COLORMAP, map, map + count, map + 2 * count);
    free(map);
    return set;
}

/* What the TIFF that these samples came from said of them, if it fits the image; or NULL. */
static const uint8_t *find_band_roles(const image_writer *writer)
{
    for (size_t i = 0; i < writer->metadata->box_count; i++) {
        const dwt_bytes roles = box_under_uuid(&writer->metadata->boxes[i], band_roles_uuid);
        if (roles.size == 2 + writer->image.components && ((const uint8_t *)roles.data)[2] == 0)
            return roles.data;
    }
    metadata_lose(writer->metadata, KIND_BAND_ROLES);
    return NULL;
}

static bool set_colour(TIFF *tiff, const image_writer *writer)
{
    const dwt_image *image = &writer->image;
    const bool is_plain =
        image->palette || image->colour == DWT_COLOUR_YCC || colour_components(image) > image->components;
    uint32_t colours = is_plain ? 1 : colour_components(image);
    int photometric = holds_palette(image)              ? PHOTOMETRIC_PALETTE
                      : colours == 1                    ? PHOTOMETRIC_MINISBLACK
                      : colours == 4                    ? PHOTOMETRIC_SEPARATED
                      : image->colour == DWT_COLOUR_LAB ? PHOTOMETRIC_CIELAB
                                                        : PHOTOMETRIC_RGB;
    uint16_t kinds[DWT_MAX_COMPONENTS + 1] = {EXTRASAMPLE_UNSPECIFIED}; /* by component */
    const uint32_t alpha = colour_components(image) - (channel_count(image) - image->components);
    if (image->alpha != DWT_ALPHA_NONE && alpha < image->components)
        kinds[alpha] = image->alpha == DWT_ALPHA_PREMULTIPLIED ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA;
    const uint8_t *roles = find_band_roles(writer);
    if (roles && photometric == PHOTOMETRIC_MINISBLACK && (roles[0] << 8 | roles[1]) != UINT16_MAX) {
        photometric = roles[0] << 8 | roles[1];
        while (colours < image->components && !roles[2 + colours])
            colours++;
    }
    for (uint32_t c = colours; roles && c < image->components; c++)
        kinds[c] = roles[2 + c] ? smaller(roles[2 + c] - 1, EXTRASAMPLE_UNASSALPHA) : EXTRASAMPLE_UNSPECIFIED;
    if (!holds_palette(image))
        writer_lose_palette(writer);
    return TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, photometric) &&
           (!holds_palette(image) || set_palette(tiff, writer)) &&
           (colours == image->components ||
            TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, (int)(image->components - colours), kinds + colours));
}

/* All that decides a strip's bytes. */
static bool set_layout(TIFF *tiff, const image_writer *writer)
{
    const tiff_writing *writing = writer->state;
    const dwt_image *image = &writer->image;
    /* libtiff gets the floating-point predictor wrong in the other byte order. */
    const int predictor = !is_float_type(image->type)                 ? PREDICTOR_HORIZONTAL
                          : writing->big_endian == HOST_IS_BIG_ENDIAN ? PREDICTOR_FLOATINGPOINT
                                                                      : PREDICTOR_NONE;
    return TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, image->width) &&
           TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, image->height) &&
           TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, (int)image->bits) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, (int)image->components) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
                        is_float_type(image->type)    ? SAMPLEFORMAT_IEEEFP
                        : is_signed_type(image->type) ? SAMPLEFORMAT_INT
                                                      : SAMPLEFORMAT_UINT) &&
           TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
           TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, writing->strip_height) &&
           TIFFSetField(tiff, TIFFTAG_COMPRESSION, codecs[writer->compression].scheme) &&
           (writer->compression == TIFF_COMPRESS_NONE || !in_whole_bytes(image) ||
            TIFFSetField(tiff, TIFFTAG_PREDICTOR, predictor));
}

static bool open_file(tiff_file *file, const image_writer *writer)
{
    const tiff_writing *writing = writer->state;
    return tiff_open(file, (char[]){'w', writing->big_endian ? 'b' : 'l', writing->bigtiff ? '8' : '\0', '\0'}) &&
           (set_layout(file->tiff, writer) || tiff_fail(file, "cannot describe the picture in TIFF"));
}

static bool compress_strip(const image_writer *writer, image_strip *strip, uint32_t thread)
{
    const tiff_writing *writing = writer->state;
    const dwt_image *image = &writer->image;
    if (is_lab(image))
        tiff_flip_lab(strip->rows, image, strip->height);
    for (uint32_t y = 0; y < strip->height && !in_whole_bytes(image); y++) {
        uint8_t *line = strip->rows + y * writing->line_bytes;
        pack_samples(line, strip->rows + y * row_bytes(image), image->type, row_samples(image), image->bits);
        tiff_order_packed(line, row_samples(image), image->bits);
    }
    tiff_file *file = &writing->compressors[thread];
    file->report = &strip->report;
    if (!file->tiff && !open_file(file, writer))
        return false;
    file->strip = strip;
    const tmsize_t size = (tmsize_t)(strip->height * writing->line_bytes);
    const bool compressed = TIFFWriteEncodedStrip(file->tiff, strip->index, strip->rows, size) >= 0 ||
                            tiff_fail(file, "cannot compress the TIFF");
    file->strip = NULL;
    return compressed;
}

static bool append_to_strip(tiff_writing *writing, uint32_t index, const uint8_t *bytes, size_t size)
{
    return TIFFWriteRawStrip(writing->file.tiff, index, (void *)bytes, (tmsize_t)size) >= 0 ||
           tiff_fail(&writing->file, "cannot write the TIFF");
}

static bool write_strip(image_writer *writer, image_strip *strip)
{
    return append_to_strip(writer->state, strip->index, strip->bytes, strip->size);
}

static bool write_verbatim(image_writer *writer, const uint8_t *rows, uint32_t count)
{
    tiff_writing *writing = writer->state;
    for (uint32_t done = 0, taken; done < count; done += taken) {
        const uint32_t y = writer->next_row + done;
        taken = smaller(writing->strip_height - y % writing->strip_height, count - done);
        if (!append_to_strip(writing, y / writing->strip_height, rows + done * writing->line_bytes,
                             taken * writing->line_bytes))
            return false;
    }
    return true;
}

/* LZW makes noise up to half as large again. The rest is room for the tags' entries. */
static bool needs_bigtiff(const image_writer *writer, size_t line_bytes)
{
    const uint64_t size = (uint64_t)line_bytes * writer->image.height;
    uint64_t most = size + (writer->compression == TIFF_COMPRESS_NONE ? 0 : size / 2);
    for (size_t i = 0; i < writer->metadata->tags.count; i++)
        most += tag_bytes(&writer->metadata->tags.tags[i]).size;
    return most > UINT32_MAX - (1u << 26);
}

/* libtiff refuses a file in which these do not have a value for each component. */
static void check_sample_range(const image_writer *writer)
{
    const tag_list *tags = &writer->metadata->tags;
    bool fits = true;
    for (size_t i = 0; i < tags->count; i++) {
        const tiff_tag *tag = &tags->tags[i];
        const bool shared = tag->count == 1 && tag->number <= TIFFTAG_MAXSAMPLEVALUE;
        fits = fits && (tag_kind(tag) != KIND_SAMPLE_RANGE || shared || tag->count == writer->image.components);
    }
    if (!fits)
        metadata_lose(writer->metadata, KIND_SAMPLE_RANGE);
}

/* TIFF has no tag for comments as such, so they take the first of these that is free. */
static void place_comments(image_metadata *metadata)
{
    tag_list *tags = &metadata->tags;
    char *comments = metadata_take_comments(metadata);
    const uint16_t number = tags_find(tags, TIFFTAG_IMAGEDESCRIPTION) ? EXIFTAG_USERCOMMENT : TIFFTAG_IMAGEDESCRIPTION;
    if (comments && tags_find(tags, number))
        metadata->lost |= KIND_COMMENT;
    else if (comments)
        tags_set(tags, number, TIFF_ASCII, strlen(comments) + 1, comments);
    free(comments);
}

/* Photoshop's layers are in the byte order of the file around them, which their first signature shows. */
static bool needs_big_endian(const tag_list *tags)
{
    const dwt_bytes layers = tag_bytes(tags_find(tags, TAG_PHOTOSHOP_LAYERS));
    const size_t title = layers.size ? strnlen(layers.data, layers.size) + 1 : 0;
    return title + 4 <= layers.size ? ((const char *)layers.data)[title] == '8' : HOST_IS_BIG_ENDIAN;
}

/* libtiff has ended the file with its directory. One that also has the metadata takes its place. */
static bool add_metadata(const image_writer *writer, const tiff_writing *writing)
{
    tag_list *tags = &writer->metadata->tags;
    if (writer->image.maximum > UINT16_MAX)
        writer->metadata->lost |= KIND_MAXIMUM;
    else if (writer->image.maximum)
        tags_set(tags, TIFFTAG_MAXSAMPLEVALUE, TIFF_SHORT, 1, &(uint16_t){writer->image.maximum});
    io_source written;
    check_sample_range(writer);
    if (tags->count == 0)
        return true;
    if (!sink_view(writer->sink, &written))
        return false;
    const dwt_bytes file = {written.bytes, written.size};
    const uint64_t offset = directory_first(file);
    directory_read(tags, file, offset, KIND_STRUCTURE);
    source_close(&written);
    const dwt_bytes directory =
        directory_write(tags, KINDS_OF_TAGS | KIND_STRUCTURE, offset, writing->bigtiff, writing->big_endian);
    const bool added = metadata_check(writer->metadata, writer->report) &&
                       sink_write_at(writer->sink, offset, directory.data, directory.size);
    free((void *)directory.data);
    return added;
}

bool tiff_open_writer(image_writer *writer)
{
    const dwt_image *image = &writer->image;
    tiff_writing *writing = writer->state = calloc(1, sizeof *writing);
    if (!writing)
        return report_no_memory(writer->report);
    writing->file = (tiff_file){.sink = writer->sink, .report = writer->report};
    writing->line_bytes = packed_bytes(row_samples(image), image->bits);
    writing->strip_height = strip_height_for(image, writing->line_bytes);
    if (!TIFFIsCODECConfigured(codecs[writer->compression].scheme))
        return report_fail(writer->report, "this libtiff was built without that compression");
    place_comments(writer->metadata);
    writing->big_endian = needs_big_endian(&writer->metadata->tags);
    writer->verbatim = in_whole_bytes(image) && !is_lab(image) && writer->compression == TIFF_COMPRESS_NONE &&
                       writing->big_endian == HOST_IS_BIG_ENDIAN;
    writing->bigtiff = needs_bigtiff(writer, writing->line_bytes);
    if (!open_file(&writing->file, writer))
        return false;
    if (!set_colour(writing->file.tiff, writer))
        return tiff_fail(&writing->file, "cannot describe the picture in TIFF");
    if (writer->verbatim) {
        writer->write_rows = write_verbatim;
        return true;
    }
    if (!writer_use_strips(writer, (strip_coder){.strip_height = writing->strip_height,
                                                 .state_bytes = codecs[writer->compression].state_bytes,
                                                 .compress = compress_strip,
                                                 .write = write_strip}))
        return false;
    writing->compressors = calloc(writer->threads, sizeof *writing->compressors);
    return writing->compressors || report_no_memory(writer->report);
}

bool tiff_close_writer(image_writer *writer, bool complete)
{
    tiff_writing *writing = writer->state;
    complete = complete && (TIFFFlush(writing->file.tiff) || tiff_fail(&writing->file, "cannot write the TIFF"));
    if (writing->file.tiff)
        TIFFClose(writing->file.tiff);
    complete = complete && add_metadata(writer, writing);
    for (uint32_t i = 0; writing->compressors && i < writer->threads; i++)
        if (writing->compressors[i].tiff)
            TIFFClose(writing->compressors[i].tiff);
    free(writing->compressors);
    return complete;
}
