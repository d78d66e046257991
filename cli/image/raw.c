/* Bare samples of 1, 2 or 4 bytes each. They are written interleaved and little-endian. */
#include "cli/image/formats.h"

#include <inttypes.h>

static bool open_reader(image_reader *reader)
{
    const raw_description *raw = &reader->options.raw;
    if (!reader_set_shape(reader, raw->width, raw->height, raw->components, raw->bits, raw->is_signed))
        return false;
    /* Any other size means that the description is wrong, and every sample with it. */
    if (reader->source->size != image_bytes(&reader->image))
        return report_fail(reader->report, "has %zu bytes, but --raw describes %" PRIu64 " (%ux%ux%u samples of %zu)",
                           reader->source->size, image_bytes(&reader->image), raw->width, raw->height, raw->components,
                           dwt_sample_size(reader->image.type));
    reader_use_flat(reader, (flat_layout){.planar = raw->planar, .big_endian = raw->big_endian});
    return true;
}

static bool open_writer(image_writer *writer)
{
    writer_use_flat(writer, false);
    return true;
}

const image_format format_raw = {.name = "raw", .open_reader = open_reader, .open_writer = open_writer};
