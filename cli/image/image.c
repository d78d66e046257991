/* The list of formats, and what writing any of them takes. */
#include "cli/image/formats.h"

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

const char *format_obstacle(const image_format *format, const dwt_image *image)
{
    return format->cannot_hold ? format->cannot_hold(image) : NULL;
}

static bool check_format(const image_format *format, const dwt_image *image, io_report *report)
{
    const char *what = format_obstacle(format, image);
    if (!what)
        return true;
    size_t other = 0;
    while (format_obstacle(formats[other].format, image)) /* raw holds anything */
        other++;
    dwt_image scaled = *image;
    scaled.type = DWT_SAMPLE_U8;
    scaled.bits = 8;
    return report_fail(report, "%s cannot hold %s (the picture has %u component%s of %u bits); use .%s%s", format->name,
                       what, image->components, image->components == 1 ? "" : "s", image->bits,
                       formats[other].extension, format_obstacle(format, &scaled) ? "" : ", or decode with --bits 8");
}

void writer_lose_palette(const image_writer *writer)
{
    writer->metadata->lost |= writer->image.palette ? KIND_PALETTE : 0;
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
    options.metadata->lost |=
        ((image->palette ? KIND_PALETTE : 0) | (image->maximum ? KIND_MAXIMUM : 0)) & ~format->holds;
    if (format->needs_straight_alpha && image->alpha == DWT_ALPHA_PREMULTIPLIED)
        report_warn(outputs->report, "%s cannot mark alpha as premultiplied, as .tif can", format->name);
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
