/* Bare samples of 1, 2 or 4 bytes each. They are written interleaved and little-endian. */
#include "cli/image/formats.h"

#include <inttypes.h>
#include <stdlib.h>

/* Y, Cb and Cr follow one another, and are used in place unless their bytes need swapping. */
static bool open_subsampled(image_reader *reader)
{
    const raw_description *raw = &reader->options.raw;
    dwt_image *image = &reader->image;
    const size_t size = dwt_sample_size(image->type);
    uint64_t starts[COUNT_OF(reader->planes) + 1] = {0};
    for (size_t c = 0; c < COUNT_OF(reader->planes); c++) {
        const uint32_t dx = c ? raw->chroma_dx : 1, dy = c ? raw->chroma_dy : 1;
        reader->planes[c] = (dwt_plane){.width = (raw->width - 1) / dx + 1,
                                        .height = (raw->height - 1) / dy + 1,
                                        .dx = dx,
                                        .dy = dy,
                                        .type = image->type,
                                        .bits = image->bits};
        starts[c + 1] = starts[c] + (uint64_t)reader->planes[c].width * reader->planes[c].height * size;
    }
    const uint64_t total = starts[COUNT_OF(reader->planes)];
    if (reader->source->size != total)
        return report_fail(reader->report,
                           "has %zu bytes, but --raw describes %" PRIu64 " (%ux%u and twice %ux%u samples of %zu)",
                           reader->source->size, total, raw->width, raw->height, reader->planes[1].width,
                           reader->planes[1].height, size);
    uint8_t *samples = (uint8_t *)reader->source->bytes;
    if (size > 1 && raw->big_endian != HOST_IS_BIG_ENDIAN) {
        if (!(reader->state = malloc(total)))
            return report_no_memory(reader->report);
        swap_samples(reader->state, samples, total / size, size);
        samples = reader->state;
    }
    for (size_t c = 0; c < COUNT_OF(reader->planes); c++)
        reader->planes[c].data = samples + starts[c];
    image->planes = reader->planes;
    image->colour = DWT_COLOUR_YCC;
    return true;
}

static bool open_reader(image_reader *reader)
{
    const raw_description *raw = &reader->options.raw;
    if (raw->is_float ? !reader_set_float_shape(reader, raw->width, raw->height, raw->components, raw->bits)
                      : !reader_set_shape(reader, raw->width, raw->height, raw->components, raw->bits, raw->is_signed))
        return false;
    if (raw->chroma_dx)
        return open_subsampled(reader);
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
