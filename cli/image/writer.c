/* What writing any format takes. */
#include "cli/image/formats.h"
#include "cli/image/strips.h"

#include <stdlib.h>

static bool check_format(const image_format *format, const dwt_image *image, io_report *report)
{
    const char *what = format_obstacle(format, image);
    if (!what)
        return true;
    dwt_image scaled = *image;
    scaled.type = DWT_SAMPLE_U8;
    scaled.bits = 8;
    return report_fail(report, "%s cannot hold %s (the picture has %u component%s of %u bits); use .%s%s", format->name,
                       what, image->components, image->components == 1 ? "" : "s", image->bits,
                       extension_that_holds(image),
                       is_deep(image) || format_obstacle(format, &scaled) ? "" : ", or decode with --bits 8");
}

bool writer_open(image_writer *writer, const image_format *format, const dwt_image *image, write_options options,
                 io_outputs *outputs, const char *path)
{
    *writer = (image_writer){.format = format,
                             .report = outputs->report,
                             .image = *image,
                             .compression = options.compression,
                             .metadata = options.metadata,
                             .threads = options.threads,
                             .max_memory = options.max_memory};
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
    void *place = writer->verbatim && aligned ? sink_map_next(writer->sink, image_bytes(&writer->image)) : NULL;
    if (place && writer->threads <= 1)
        sink_populate(writer->sink);
    return place;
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
    strip_queue_free(writer->strips);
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
