#include "cli/image/formats.h"

#include <inttypes.h>
#include <stdlib.h>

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
    reader->image.type = dwt_sample_type_for(bits, is_signed);
    reader->image.bits = bits;
    reader->next_row = 0;
    return true;
}

bool reader_set_float_shape(image_reader *reader, uint64_t width, uint64_t height, uint64_t components, uint32_t bits)
{
    if (bits != 16 && bits != 32)
        return report_fail(reader->report,
                           "has %u-bit floating-point samples; only floats of 16 and 32 bits are supported", bits);
    if (!reader_set_shape(reader, width, height, components, bits, true))
        return false;
    reader->image.type = float_type_for(bits);
    return true;
}

bool image_state_depth(dwt_image *image, uint32_t bits, io_report *report)
{
    if (!bits || bits == image->bits)
        return true;
    if (is_float_type(image->type) || image->palette)
        return report_fail(report, "has %s, to which --bits cannot give another depth",
                           image->palette ? "a palette" : "floating-point samples");
    if (bits > 8 * dwt_sample_size(image->type))
        return report_fail(report, "has samples of %u bits, which cannot hold the %u that --bits states", image->bits,
                           bits);
    image->bits = bits;
    if (image->maximum >= highest_value(bits))
        image->maximum = 0;
    return true;
}

uint16_t *reader_set_palette(image_reader *reader, uint32_t entries, uint32_t columns, uint32_t bits)
{
    uint16_t *values = calloc(entries, columns * sizeof *values);
    if (!values)
        (void)report_no_memory(reader->report);
    reader->palette = (dwt_palette){entries, columns, bits, values};
    reader->image.palette = &reader->palette;
    reader->image.colour = DWT_COLOUR_RGB;
    return values;
}

void writer_lose_palette(const image_writer *writer)
{
    writer->metadata->lost |= writer->image.palette ? KIND_PALETTE : 0;
}

const char *unfit_for_display(const dwt_image *image)
{
    if (is_float_type(image->type))
        return "floating-point samples";
    if (is_signed_type(image->type))
        return "signed samples";
    if (image->bits > 16)
        return "more than 16 bits a sample";
    if (image->colour == DWT_COLOUR_CMYK)
        return "CMYK";
    return image->colour == DWT_COLOUR_LAB ? "Lab colour" : NULL;
}
