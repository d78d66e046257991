/* PGX, the format of JPEG 2000's conformance tests: "PG ML|LM [+|-]bits width height", then one component. */
#include "cli/image/formats.h"

static bool take_magic(text_cursor *text, bool *big_endian)
{
    if (!text_take(text, "PG"))
        return false;
    *big_endian = text_take(text, "ML");
    return *big_endian || text_take(text, "LM");
}

static bool recognise(const io_source *source)
{
    text_cursor text = text_of(source, 0);
    bool big_endian;
    return take_magic(&text, &big_endian);
}

/* Sets the reader's image, and where its samples lie. */
static bool read_header(image_reader *reader, flat_layout *layout)
{
    text_cursor text = text_of(reader->source, 0);
    *layout = (flat_layout){0};
    take_magic(&text, &layout->big_endian);
    const bool is_signed = !text_take(&text, "+") && text_take(&text, "-");
    uint32_t bits, width, height;
    if (!text_number(&text, &bits) || !text_number(&text, &width) || !text_number(&text, &height)) {
        layout->offset = (uint64_t)(text.at - reader->source->bytes);
        return report_fail(reader->report, "the PGX header lacks a valid depth, width or height");
    }
    if (!reader_set_shape(reader, width, height, 1, bits, is_signed))
        return false;
    layout->offset = text_end_header(&text, reader->source, image_bytes(&reader->image));
    return true;
}

static picture_extent measure(const io_source *source)
{
    image_reader reader = {.source = source, .report = &(io_report){0}};
    flat_layout layout;
    if (!read_header(&reader, &layout))
        return (picture_extent){.is_cut = layout.offset == source->size};
    return extent_of_body(source, layout.offset, image_bytes(&reader.image));
}

static bool open_reader(image_reader *reader)
{
    flat_layout layout;
    if (!read_header(reader, &layout) || !reader_expect_body(reader, layout.offset, image_bytes(&reader->image)))
        return false;
    reader_use_flat(reader, layout);
    return true;
}

static const char *cannot_hold(const dwt_image *image)
{
    if (is_float_type(image->type))
        return "floating-point samples";
    return image->components == 1 ? NULL : "several components in one file";
}

static bool open_writer(image_writer *writer)
{
    const dwt_image *image = &writer->image;
    writer_use_flat(writer, true);
    return sink_print(writer->sink, "PG ML %c %u %u %u\n", is_signed_type(image->type) ? '-' : '+', image->bits,
                      image->width, image->height);
}

const image_format format_pgx = {.name = "PGX",
                                 .recognise = recognise,
                                 .measure = measure,
                                 .open_reader = open_reader,
                                 .cannot_hold = cannot_hold,
                                 .file_per_component = true,
                                 .open_writer = open_writer};
