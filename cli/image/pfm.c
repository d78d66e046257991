/*
 * PFM: "PF" for RGB or "Pf" for grey, the width, the height, and a scale that is negative if the floats are
 * little-endian. Their rows run from the bottom up.
 */
#include "cli/image/formats.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

typedef struct pfm_header {
    flat_layout layout;
    double scale;
} pfm_header;

/* Leaves the cursor after it. Gives the number of components, or 0. */
static uint32_t take_magic(text_cursor *text)
{
    text_take(text, "\xEF\xBB\xBF"); /* an editor's byte order mark */
    const uint32_t components = text_take(text, "PF") ? 3 : text_take(text, "Pf") ? 1 : 0;
    return text->at < text->end && (isspace(*text->at) || *text->at == '#') ? components : 0;
}

static bool recognise(const io_source *source)
{
    text_cursor text = text_of(source, 0);
    return take_magic(&text);
}

static bool take_scale(text_cursor *text, double *scale)
{
    char word[64] = "", *end;
    text_skip_space(text);
    for (size_t i = 0; i + 1 < sizeof word && text->at < text->end && !isspace(*text->at) && *text->at != '#';
         i++, text->at++)
        word[i] = (char)(*text->at == ',' ? '.' : *text->at); /* some writers follow their locale */
    *scale = strtod(word, &end);
    return !*end && isfinite(*scale) && *scale != 0;
}

/* Sets the reader's image. After a failure the offset is where the header stopped. */
static bool read_header(image_reader *reader, pfm_header *header)
{
    text_cursor text = text_of(reader->source, 0);
    const uint32_t components = take_magic(&text);
    uint32_t width, height;
    *header = (pfm_header){0};
    if (!text_number(&text, &width) || !text_number(&text, &height) || !take_scale(&text, &header->scale)) {
        header->layout.offset = (uint64_t)(text.at - reader->source->bytes);
        return report_fail(reader->report, "the PFM header lacks a valid width, height or scale");
    }
    if (!reader_set_float_shape(reader, width, height, components, 32))
        return false;
    header->layout.offset = text_end_header(&text, reader->source, image_bytes(&reader->image));
    header->layout.big_endian = header->scale > 0;
    return true;
}

static picture_extent measure(const io_source *source)
{
    image_reader reader = {.source = source, .report = &(io_report){0}};
    pfm_header header;
    if (!read_header(&reader, &header))
        return (picture_extent){.is_cut = header.layout.offset == source->size};
    return extent_of_body(source, header.layout.offset, image_bytes(&reader.image));
}

static bool read_rows(image_reader *reader, uint8_t *rows, uint32_t count)
{
    const dwt_image *image = &reader->image;
    const size_t size = row_bytes(image);
    for (uint32_t y = reader->next_row; y < reader->next_row + count; y++, rows += size) {
        if (!source_read(reader->source, reader->flat.offset + (uint64_t)(image->height - 1 - y) * size, rows, size,
                         reader->report))
            return false;
        if (reader->flat.big_endian != HOST_IS_BIG_ENDIAN)
            swap_samples(rows, rows, row_samples(image), sizeof(float));
    }
    return true;
}

static bool open_reader(image_reader *reader)
{
    dwt_image *image = &reader->image;
    pfm_header header;
    if (!read_header(reader, &header) || !reader_expect_body(reader, header.layout.offset, image_bytes(image)))
        return false;
    if (fabs(header.scale) != 1)
        report_warn(reader->report, "its scale of %g is not kept; the samples are taken as they are",
                    fabs(header.scale));
    reader_use_flat(reader, header.layout);
    reader->read_rows = read_rows;
    if (image->data) {
        image->data = (uint8_t *)image->data + image_bytes(image) - row_bytes(image);
        image->row_stride = -(ptrdiff_t)row_bytes(image);
    }
    return true;
}

static const char *cannot_hold(const dwt_image *image)
{
    if (image->type != DWT_SAMPLE_F32)
        return "samples other than 32-bit floats";
    return image->components == 1 || image->components == 3 ? NULL : "other than one or three components";
}

static bool write_rows(image_writer *writer, const uint8_t *rows, uint32_t count)
{
    const uint64_t *body = writer->state;
    const size_t size = row_bytes(&writer->image);
    for (uint32_t y = writer->next_row; y < writer->next_row + count; y++, rows += size)
        if (!sink_write_at(writer->sink, *body + (uint64_t)(writer->image.height - 1 - y) * size, rows, size))
            return false;
    return true;
}

static bool open_writer(image_writer *writer)
{
    const dwt_image *image = &writer->image;
    uint64_t *body = writer->state = malloc(sizeof *body);
    if (!body)
        return report_no_memory(writer->report);
    writer->write_rows = write_rows;
    if (!sink_print(writer->sink, "P%c\n%u %u\n%s\n", image->components == 3 ? 'F' : 'f', image->width, image->height,
                    HOST_IS_BIG_ENDIAN ? "1.0" : "-1.0"))
        return false;
    *body = sink_size(writer->sink);
    return true;
}

const image_format format_pfm = {.name = "PFM",
                                 .recognise = recognise,
                                 .measure = measure,
                                 .open_reader = open_reader,
                                 .cannot_hold = cannot_hold,
                                 .access = SINK_ANY_ORDER,
                                 .open_writer = open_writer};
