#include "cli/image/formats.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

/* In the order in which they are suggested. */
static const struct {
    const char *extension;
    const image_format *format;
} formats[] = {
    {"png", &format_png}, {"tif", &format_tiff}, {"tiff", &format_tiff}, {"pbm", &format_pbm}, {"pgm", &format_pgm},
    {"ppm", &format_ppm}, {"pnm", &format_pnm},  {"pam", &format_pam},   {"pgx", &format_pgx}, {"raw", &format_raw},
};

const image_format *image_format_of(const io_source *source)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i].format->recognise && formats[i].format->recognise(source))
            return formats[i].format;
    return NULL;
}

const image_format *image_format_named(const char *extension)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(extension, formats[i].extension) == 0)
            return formats[i].format;
    return NULL;
}

static void report_unknown_format(const io_source *source, io_report *report)
{
    static const struct {
        const char *name, *magic;
        size_t size;
    } others[] = {
        {"a JPEG", "\xff\xd8\xff", 3}, {"a GIF", "GIF8", 4},         {"a BMP", "BM", 2},
        {"a PDF", "%PDF", 4},          {"a gzip", "\x1f\x8b", 2},    {"a NumPy", "\x93NUMPY", 6},
        {"a RIFF or WebP", "RIFF", 4}, {"an OpenEXR", "v/1\x01", 4}, {"a Photoshop", "8BPS", 4},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (source_starts_with(source, others[i].magic, others[i].size))
            report_record(report, "is %s file; convert it to PNG or TIFF first", others[i].name);
    report_record(report, "not a PNG, TIFF, Netpbm, PGX or JPEG 2000 file; bare samples need --raw");
}

bool reader_open(image_reader *reader, const io_source *source, const read_options *options, io_report *report)
{
    *reader = (image_reader){.format = options->raw.width ? &format_raw : image_format_of(source),
                             .source = source,
                             .report = report,
                             .image = DWT_IMAGE_DEFAULTS,
                             .pages = 1,
                             .options = options};
    if (!reader->format) {
        report_unknown_format(source, report);
        return false;
    }
    if (reader->format->open_reader(reader) && reader_turn_page(reader, options->page))
        return true;
    reader_close(reader);
    return false;
}

bool reader_turn_page(image_reader *reader, uint32_t page)
{
    if (page >= reader->pages)
        return report_fail(reader->report, "has no page %u: pages count from 0, and the last is %u", page,
                           reader->pages - 1);
    reader->page = page;
    return !reader->format->turn_page || reader->format->turn_page(reader, page);
}

bool reader_rewind(image_reader *reader)
{
    if (reader->format->turn_page)
        return reader_turn_page(reader, reader->page);
    reader_close(reader);
    return reader->format->open_reader(reader);
}

bool reader_rows(image_reader *reader, void *rows, uint32_t count)
{
    if (!reader->read_rows(reader, rows, count))
        return false;
    reader->next_row += count;
    return true;
}

bool reader_metadata(const image_reader *reader, image_metadata *metadata)
{
    return !reader->format->read_metadata || reader->format->read_metadata(reader, metadata);
}

void reader_close(image_reader *reader)
{
    if (reader->state && reader->format->close_reader)
        reader->format->close_reader(reader);
    free(reader->state);
    reader->state = NULL;
}

bool reader_set_shape(image_reader *reader, uint64_t width, uint64_t height, uint64_t components, uint32_t bits,
                      bool is_signed)
{
    if (width == 0 || height == 0)
        return report_fail(reader->report, "the picture is empty: %" PRIu64 "x%" PRIu64 " pixels", width, height);
    if (components == 0 || components > DWT_MAX_COMPONENTS)
        return report_fail(reader->report, "has %" PRIu64 " components; JPEG 2000 allows 1 to %d", components,
                           DWT_MAX_COMPONENTS);
    if (bits == 0 || bits > DWT_MAX_BITS)
        return report_fail(reader->report, "has %u-bit samples; 1 to %d bits are supported", bits, DWT_MAX_BITS);
    /* Leaves room to count the picture's bits without overflow. */
    if (width * height > (SIZE_MAX >> 8) / components)
        return report_fail(reader->report, "%" PRIu64 "x%" PRIu64 " pixels are too many to address", width, height);
    reader->image = (dwt_image)DWT_IMAGE_DEFAULTS;
    reader->image.width = (uint32_t)width;
    reader->image.height = (uint32_t)height;
    reader->image.components = (uint32_t)components;
    reader->image.type = sample_type_for(bits, is_signed);
    reader->image.bits = bits;
    reader->next_row = 0;
    return true;
}

const char *unfit_for_display(const dwt_image *image)
{
    if (is_signed_type(image->type))
        return "signed samples";
    if (image->bits > 16)
        return "more than 16 bits a sample";
    if (image->colour == DWT_COLOUR_CMYK)
        return "CMYK";
    return image->colour == DWT_COLOUR_LAB ? "Lab colour" : NULL;
}

static const char *obstacle(const image_format *format, const dwt_image *image)
{
    return format->cannot_hold ? format->cannot_hold(image) : NULL;
}

static bool check_format(const image_format *format, const dwt_image *image, io_report *report)
{
    const char *what = obstacle(format, image);
    if (!what)
        return true;
    size_t other = 0;
    while (obstacle(formats[other].format, image)) /* raw holds anything */
        other++;
    return report_fail(report, "%s cannot hold %s (the picture has %u component%s of %u bits); use .%s", format->name,
                       what, image->components, image->components == 1 ? "" : "s", image->bits,
                       formats[other].extension);
}

bool writer_open(image_writer *writer, const image_format *format, const dwt_image *image, write_options options,
                 io_outputs *outputs, const char *path)
{
    *writer = (image_writer){.format = format,
                             .report = outputs->report,
                             .image = *image,
                             .compression = options.compression,
                             .metadata = options.metadata};
    if (!check_format(format, image, outputs->report))
        return false;
    metadata_lose(options.metadata, ~format->holds);
    writer->sink = sink_open(outputs, path, format->access);
    if (writer->sink && format->open_writer(writer))
        return true;
    writer_close(writer);
    return false;
}

void *writer_place(image_writer *writer)
{
    const bool aligned = sink_size(writer->sink) % dwt_sample_size(writer->image.type) == 0;
    return writer->verbatim && aligned ? sink_map_next(writer->sink, image_bytes(&writer->image)) : NULL;
}

bool writer_rows(image_writer *writer, const void *rows, uint32_t count)
{
    if (!writer->write_rows(writer, rows, count))
        return false;
    writer->next_row += count;
    return true;
}

bool writer_close(image_writer *writer)
{
    bool complete = writer->next_row == writer->image.height;
    if (writer->state && writer->format->close_writer)
        complete = writer->format->close_writer(writer, complete);
    free(writer->state);
    return complete && sink_close(writer->sink);
}

bool image_save(const dwt_image *image, const image_format *format, io_outputs *outputs, const char *path)
{
    image_writer writer;
    image_metadata none = {0};
    bool saved = writer_open(&writer, format, image, (write_options){.metadata = &none}, outputs, path);
    if (saved) {
        writer_rows(&writer, image->data, image->height);
        saved = writer_close(&writer);
    }
    metadata_free(&none);
    return saved;
}

static bool read_whole(image_reader *reader, dwt_image *image)
{
    *image = reader->image;
    image->component_stride = image->pixel_stride = image->row_stride = 0;
    image->data = malloc(image_bytes(image));
    if (!image->data)
        return report_no_memory(reader->report);
    if (reader_rows(reader, image->data, image->height))
        return true;
    free(image->data);
    return false;
}

bool image_load(const char *path, dwt_image *image, io_report *report)
{
    io_source source;
    if (!source_open(&source, path, report))
        return false;
    const read_options options = {0};
    image_reader reader;
    bool loaded = reader_open(&reader, &source, &options, report);
    if (loaded) {
        loaded = read_whole(&reader, image);
        reader_close(&reader);
    }
    source_close(&source);
    return loaded;
}
