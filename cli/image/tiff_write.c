/* Writing TIFF: interleaved strips at the image's true depth, in the machine's byte order. */
#include "cli/image/tiff_file.h"
#include "cli/metadata/directory.h"

#include <stdlib.h>
#include <string.h>

enum {
    STRIP_BYTES = 1 << 19
};

typedef struct tiff_writing {
    tiff_file file;
    bool bigtiff;
    uint32_t strip_height;
    size_t line_bytes;
    uint8_t *strip; /* the packed rows so far */
    uint8_t *row;   /* one that has to change before it is packed */
} tiff_writing;

static bool in_whole_bytes(const dwt_image *image)
{
    return image->bits == 8 || image->bits == 16;
}

static bool is_lab(const dwt_image *image)
{
    return image->colour == DWT_COLOUR_LAB && !is_signed_type(image->type);
}

static void pack_row(tiff_writing *writing, const dwt_image *image, uint8_t *line, const uint8_t *row)
{
    if (is_lab(image)) {
        row = memcpy(writing->row, row, row_bytes(image));
        tiff_flip_lab(writing->row, image, 1);
    }
    if (in_whole_bytes(image)) {
        memcpy(line, row, writing->line_bytes);
        return;
    }
    pack_samples(line, row, image->type, row_samples(image), image->bits);
    tiff_order_packed(line, row_samples(image), image->bits);
}

static bool write_rows(image_writer *writer, const uint8_t *rows, uint32_t count)
{
    tiff_writing *writing = writer->state;
    const dwt_image *image = &writer->image;
    for (uint32_t y = writer->next_row, end = y + count; y < end;) {
        const uint32_t top = y - y % writing->strip_height;
        const uint32_t height = smaller(writing->strip_height, image->height - top);
        const uint32_t taken = smaller(top + height, end) - y;
        uint8_t *strip = writer->verbatim && taken == height ? (uint8_t *)rows : writing->strip;
        for (uint32_t i = 0; i < taken && strip == writing->strip; i++)
            pack_row(writing, image, strip + (y - top + i) * writing->line_bytes, rows + i * row_bytes(image));
        rows += taken * row_bytes(image);
        y += taken;
        if (y == top + height && TIFFWriteEncodedStrip(writing->file.tiff, top / writing->strip_height, strip,
                                                       (tmsize_t)(height * writing->line_bytes)) < 0)
            return tiff_fail(&writing->file, "cannot write the TIFF");
    }
    return true;
}

static bool set_colour(TIFF *tiff, const dwt_image *image)
{
    const uint32_t colours = colour_components(image) <= image->components ? colour_components(image) : 1;
    const int photometric = colours == 1                      ? PHOTOMETRIC_MINISBLACK
                            : colours == 4                    ? PHOTOMETRIC_SEPARATED
                            : image->colour == DWT_COLOUR_LAB ? PHOTOMETRIC_CIELAB
                                                              : PHOTOMETRIC_RGB;
    uint16_t extras[DWT_MAX_COMPONENTS] = {EXTRASAMPLE_UNSPECIFIED};
    if (image->alpha != DWT_ALPHA_NONE)
        extras[0] = image->alpha == DWT_ALPHA_PREMULTIPLIED ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA;
    return TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, photometric) &&
           (colours == image->components ||
            TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, (int)(image->components - colours), extras));
}

static bool set_compression(TIFF *tiff, const image_writer *writer)
{
    static const int schemes[] = {[TIFF_COMPRESS_NONE] = COMPRESSION_NONE,
                                  [TIFF_COMPRESS_DEFLATE] = COMPRESSION_ADOBE_DEFLATE,
                                  [TIFF_COMPRESS_LZW] = COMPRESSION_LZW,
                                  [TIFF_COMPRESS_ZSTD] = COMPRESSION_ZSTD};
    const int scheme = schemes[writer->compression];
    if (!TIFFIsCODECConfigured(scheme))
        return report_fail(writer->report, "this libtiff was built without that compression");
    return TIFFSetField(tiff, TIFFTAG_COMPRESSION, scheme) &&
           (scheme == COMPRESSION_NONE || !in_whole_bytes(&writer->image) ||
            TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL));
}

static bool set_fields(TIFF *tiff, const image_writer *writer, uint32_t strip_height)
{
    const dwt_image *image = &writer->image;
    return TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, image->width) &&
           TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, image->height) &&
           TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, (int)image->bits) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, (int)image->components) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
                        is_signed_type(image->type) ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT) &&
           TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
           TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, strip_height) && set_colour(tiff, image) &&
           set_compression(tiff, writer);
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

/* libtiff has ended the file with its directory. One that also has the metadata takes its place. */
static bool add_metadata(const image_writer *writer, bool bigtiff)
{
    tag_list *tags = &writer->metadata->tags;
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
    const dwt_bytes directory = directory_write(tags, KINDS_OF_TAGS | KIND_STRUCTURE, offset, bigtiff);
    const bool added = tags->no_memory ? report_no_memory(writer->report)
                                       : sink_write_at(writer->sink, offset, directory.data, directory.size);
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
    writing->strip_height = smaller(STRIP_BYTES / writing->line_bytes + 1, image->height);
    writing->strip = malloc(writing->strip_height * writing->line_bytes);
    writing->row = malloc(row_bytes(image));
    if (!writing->strip || !writing->row)
        return report_no_memory(writer->report);
    writer->write_rows = write_rows;
    /* libtiff's predictor changes what it is given, so only uncompressed rows can be handed over as they are. */
    writer->verbatim = in_whole_bytes(image) && !is_lab(image) && writer->compression == TIFF_COMPRESS_NONE;
    writing->bigtiff = needs_bigtiff(writer, writing->line_bytes);
    if (!tiff_open(&writing->file, writing->bigtiff ? "w8" : "w"))
        return false;
    return set_fields(writing->file.tiff, writer, writing->strip_height) ||
           tiff_fail(&writing->file, "cannot describe the picture in TIFF");
}

bool tiff_close_writer(image_writer *writer, bool complete)
{
    tiff_writing *writing = writer->state;
    complete = complete && (TIFFFlush(writing->file.tiff) || tiff_fail(&writing->file, "cannot write the TIFF"));
    if (writing->file.tiff)
        TIFFClose(writing->file.tiff);
    complete = complete && add_metadata(writer, writing->bigtiff);
    free(writing->strip);
    free(writing->row);
    return complete;
}
