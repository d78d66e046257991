/* Netpbm: P1 to P3 (decimal text), P4 to P6 (binary) and P7 (PAM). In PBM, unlike the rest, 1 is black. */
#include "cli/image/formats.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    KINDS_OF_NETPBM = KIND_COMMENT | KIND_MAXIMUM
};

typedef struct netpbm_header {
    int kind; /* the digit after the P */
    uint32_t width, height, components, maxval;
    dwt_colour colour;
    dwt_alpha alpha;
} netpbm_header;

typedef struct netpbm_reading {
    netpbm_header header;
    text_cursor body;
} netpbm_reading;

/* A name that another begins with comes after it. */
static const struct {
    const char *name;
    uint32_t components;
    dwt_colour colour;
    dwt_alpha alpha;
} tuple_types[] = {
    {"GRAYSCALE_ALPHA", 2, DWT_COLOUR_GREY, DWT_ALPHA_STRAIGHT},
    {"GRAYSCALE", 1, DWT_COLOUR_GREY, DWT_ALPHA_NONE},
    {"BLACKANDWHITE_ALPHA", 2, DWT_COLOUR_GREY, DWT_ALPHA_STRAIGHT},
    {"RGB_ALPHA", 4, DWT_COLOUR_RGB, DWT_ALPHA_STRAIGHT},
    {"RGB", 3, DWT_COLOUR_RGB, DWT_ALPHA_NONE},
    {"CMYK_ALPHA", 5, DWT_COLOUR_CMYK, DWT_ALPHA_STRAIGHT},
    {"CMYK", 4, DWT_COLOUR_CMYK, DWT_ALPHA_NONE},
};

static text_cursor after_byte_order_mark(const io_source *source)
{
    return text_of(source, source_starts_with(source, "\xef\xbb\xbf", 3) ? 3 : 0);
}

static bool recognise(const io_source *source)
{
    text_cursor text = after_byte_order_mark(source);
    return text_take(&text, "P") && text.end - text.at >= 2 && text.at[0] >= '1' && text.at[0] <= '7' &&
           (isspace(text.at[1]) || text.at[1] == '#');
}

/* An index into tuple_types, or its length for a type that means nothing here. */
static size_t take_tuple_type(text_cursor *text)
{
    text_cursor line = text_take_line(text);
    size_t type = 0;
    while (type < COUNT_OF(tuple_types) && !text_take(&line, tuple_types[type].name))
        type++;
    return type;
}

static bool parse_pam_header(text_cursor *text, netpbm_header *header)
{
    size_t type = COUNT_OF(tuple_types);
    while (!text_take(text, "ENDHDR")) {
        uint32_t *field = text_take(text, "WIDTH")    ? &header->width
                          : text_take(text, "HEIGHT") ? &header->height
                          : text_take(text, "DEPTH")  ? &header->components
                          : text_take(text, "MAXVAL") ? &header->maxval
                                                      : NULL;
        if (field ? !text_number(text, field) : !text_take(text, "TUPLTYPE"))
            return false;
        if (!field)
            type = take_tuple_type(text);
    }
    if (type < COUNT_OF(tuple_types) && header->components >= tuple_types[type].components) {
        header->colour = tuple_types[type].colour;
        header->alpha = tuple_types[type].alpha;
    }
    return true;
}

static bool parse_header(text_cursor *text, netpbm_header *header)
{
    text_take(text, "P");
    *header = (netpbm_header){.kind = *text->at++ - '0'};
    if (header->kind == 7)
        return parse_pam_header(text, header);
    const bool is_bitmap = header->kind % 3 == 1, is_colour = header->kind % 3 == 0;
    header->components = is_colour ? 3 : 1;
    header->colour = is_colour ? DWT_COLOUR_RGB : DWT_COLOUR_GREY;
    header->maxval = 1;
    return text_number(text, &header->width) && text_number(text, &header->height) &&
           (is_bitmap || text_number(text, &header->maxval));
}

/* The digits of a P1 file need nothing between them. */
static bool take_text_sample(netpbm_reading *reading, uint32_t *value)
{
    if (reading->header.kind != 1)
        return text_number(&reading->body, value);
    *value = text_take(&reading->body, "0");
    return *value || text_take(&reading->body, "1");
}

static bool read_text_rows(image_reader *reader, uint8_t *rows, uint32_t count)
{
    netpbm_reading *reading = reader->state;
    const size_t samples = row_samples(&reader->image), sample_size = dwt_sample_size(reader->image.type);
    for (size_t i = 0; i < count * samples; i++) {
        uint32_t value;
        const bool found = take_text_sample(reading, &value);
        if (found && value <= reading->header.maxval) {
            store_sample(rows, i, sample_size, value);
            continue;
        }
        const size_t x = i % samples / reader->image.components, y = reader->next_row + i / samples;
        if (found)
            return report_fail(reader->report, "the sample at (%zu, %zu) is %u, above the header's maximum of %u", x, y,
                               value, reading->header.maxval);
        return report_fail(reader->report, "%s at pixel (%zu, %zu)",
                           reading->body.at == reading->body.end ? "the file is cut short" : "not a valid sample", x,
                           y);
    }
    text_skip_space(&reading->body);
    if (reader->next_row + count < reader->image.height)
        return true;
    return reader_expect_body(reader, (uint64_t)(reading->body.at - reader->source->bytes), 0);
}

static bool read_bitmap_rows(image_reader *reader, uint8_t *rows, uint32_t count)
{
    netpbm_reading *reading = reader->state;
    const size_t width = reader->image.width;
    for (uint32_t y = 0; y < count; y++, reading->body.at += packed_bytes(width, 1))
        unpack_samples(rows + y * width, DWT_SAMPLE_U8, reading->body.at, width, 1);
    xor_samples(rows, 1, count * width, 1, 1);
    return true;
}

static uint64_t binary_size(const dwt_image *image, int kind)
{
    return kind == 4 ? (uint64_t)packed_bytes(image->width, 1) * image->height : image_bytes(image);
}

static bool find_body(image_reader *reader, netpbm_reading *reading)
{
    const dwt_image *image = &reader->image;
    if (reading->header.kind <= 3) {
        reader->read_rows = read_text_rows;
        return image_samples(image) <= (uint64_t)(reading->body.end - reading->body.at) ||
               report_fail(reader->report, "the file is cut short: it is too small for %ux%u pixels", image->width,
                           image->height);
    }
    const bool is_bitmap = reading->header.kind == 4;
    const uint64_t size = binary_size(image, reading->header.kind);
    const uint64_t offset = text_end_header(&reading->body, reader->source, size);
    if (!reader_expect_body(reader, offset, size))
        return false;
    if (is_bitmap)
        reader->read_rows = read_bitmap_rows;
    else
        reader_use_flat(reader, (flat_layout){.offset = offset, .big_endian = true});
    return true;
}

/* Sets the reader's image, and leaves the body at the end of the header's last word. */
static bool read_header(image_reader *reader, netpbm_reading *reading)
{
    const netpbm_header *header = &reading->header;
    reading->body = after_byte_order_mark(reader->source);
    if (!parse_header(&reading->body, &reading->header))
        return report_fail(reader->report, "the Netpbm header is %s at byte %td",
                           reading->body.at == reading->body.end ? "cut short" : "not valid",
                           reading->body.at - reader->source->bytes);
    if (header->maxval == 0 || header->maxval > UINT16_MAX)
        return report_fail(reader->report, "the header's maximum value is %u; Netpbm allows 1 to 65535",
                           header->maxval);
    const uint32_t bits = 32 - (uint32_t)__builtin_clz(header->maxval);
    if (!reader_set_shape(reader, header->width, header->height, header->components, bits, false))
        return false;
    reader->image.colour = header->colour;
    reader->image.alpha = header->alpha;
    reader->image.maximum = header->maxval != highest_value(bits) ? header->maxval : 0;
    return true;
}

static picture_extent measure(const io_source *source)
{
    image_reader reader = {.source = source, .report = &(io_report){0}};
    netpbm_reading reading;
    bool valid = read_header(&reader, &reading);
    if (valid && reading.header.kind > 3) {
        const uint64_t size = binary_size(&reader.image, reading.header.kind);
        return extent_of_body(source, text_end_header(&reading.body, source, size), size);
    }
    uint32_t value;
    for (uint64_t left = valid ? image_samples(&reader.image) : 0; left > 0 && valid; left--)
        valid = take_text_sample(&reading, &value);
    if (!valid)
        return (picture_extent){.is_cut = reading.body.at == reading.body.end};
    return (picture_extent){.size = (uint64_t)(reading.body.at - source->bytes)};
}

static bool open_reader(image_reader *reader)
{
    netpbm_reading *reading = reader->state = malloc(sizeof *reading);
    if (!reading)
        return report_no_memory(reader->report);
    return read_header(reader, reading) && find_body(reader, reading);
}

static const char *pbm_cannot_hold(const dwt_image *image)
{
    return image->components != 1 || image->bits != 1 ? "more than one bit a pixel" : unfit_for_display(image);
}

static const char *pgm_cannot_hold(const dwt_image *image)
{
    return image->components != 1 ? "more than one component" : unfit_for_display(image);
}

static const char *ppm_cannot_hold(const dwt_image *image)
{
    return image->components != 3 ? "other than three components" : unfit_for_display(image);
}

static const char *pnm_cannot_hold(const dwt_image *image)
{
    return image->components != 1 && image->components != 3 ? "other than one or three components"
                                                            : unfit_for_display(image);
}

static const char *pam_cannot_hold(const dwt_image *image)
{
    dwt_image bands = *image;
    if (image->colour == DWT_COLOUR_CMYK)
        bands.colour = DWT_COLOUR_UNKNOWN;
    return unfit_for_display(&bands);
}

static bool write_bitmap_rows(image_writer *writer, const uint8_t *rows, uint32_t count)
{
    const size_t width = writer->image.width, size = packed_bytes(width, 1);
    uint8_t *packed = writer->state;
    for (uint32_t y = 0; y < count; y++) {
        pack_samples(packed, rows + y * width, DWT_SAMPLE_U8, width, 1);
        xor_samples(packed, 1, size, 1, 0xff);
        packed[size - 1] &= 0xff << (8 * size - width);
        if (!sink_append(writer->sink, packed, size))
            return false;
    }
    return true;
}

/* The first line of the header, and the comments. */
static bool write_magic(image_writer *writer, int kind)
{
    char *comments = metadata_take_comments(writer->metadata), *rest = NULL;
    bool written = sink_print(writer->sink, "P%d\n", kind);
    for (char *line = comments ? strtok_r(comments, "\r\n", &rest) : NULL; line && written;
         line = strtok_r(NULL, "\r\n", &rest))
        written = sink_print(writer->sink, "# %s\n", line);
    free(comments);
    return written;
}

/* The maximum also tells whether a sample takes one byte or two. */
static uint32_t maxval_of(const image_writer *writer)
{
    const dwt_image *image = &writer->image;
    if (image->maximum && (image->maximum > UINT8_MAX) == (image->bits > 8))
        return image->maximum;
    writer->metadata->lost |= image->maximum ? KIND_MAXIMUM : 0;
    return highest_value(image->bits);
}

static bool open_pbm_writer(image_writer *writer)
{
    writer->state = malloc(packed_bytes(writer->image.width, 1));
    if (!writer->state)
        return report_no_memory(writer->report);
    writer->write_rows = write_bitmap_rows;
    return write_magic(writer, 4) && sink_print(writer->sink, "%u %u\n", writer->image.width, writer->image.height);
}

static bool open_pnm_writer(image_writer *writer)
{
    const dwt_image *image = &writer->image;
    writer_use_flat(writer, true);
    return write_magic(writer, image->components == 1 ? 5 : 6) &&
           sink_print(writer->sink, "%u %u\n%u\n", image->width, image->height, maxval_of(writer));
}

static const char *tuple_type_of(const dwt_image *image)
{
    const bool has_alpha = image->alpha != DWT_ALPHA_NONE;
    if (image->palette || image->colour == DWT_COLOUR_YCC)
        return "";
    for (size_t i = 0; i < COUNT_OF(tuple_types); i++)
        if (tuple_types[i].components == colour_components(image) + has_alpha &&
            (tuple_types[i].alpha != DWT_ALPHA_NONE) == has_alpha)
            return tuple_types[i].name;
    return "";
}

static bool open_pam_writer(image_writer *writer)
{
    const dwt_image *image = &writer->image;
    writer_use_flat(writer, true);
    return write_magic(writer, 7) &&
           sink_print(writer->sink, "WIDTH %u\nHEIGHT %u\nDEPTH %u\nMAXVAL %u\nTUPLTYPE %s\nENDHDR\n", image->width,
                      image->height, image->components, maxval_of(writer), tuple_type_of(image));
}

/* One reader serves every kind. */
const image_format format_pnm = {.name = "Netpbm",
                                 .recognise = recognise,
                                 .measure = measure,
                                 .open_reader = open_reader,
                                 .cannot_hold = pnm_cannot_hold,
                                 .holds = KINDS_OF_NETPBM,
                                 .open_writer = open_pnm_writer};
const image_format format_pbm = {
    .name = "PBM", .cannot_hold = pbm_cannot_hold, .holds = KINDS_OF_NETPBM, .open_writer = open_pbm_writer};
const image_format format_pgm = {
    .name = "PGM", .cannot_hold = pgm_cannot_hold, .holds = KINDS_OF_NETPBM, .open_writer = open_pnm_writer};
const image_format format_ppm = {
    .name = "PPM", .cannot_hold = ppm_cannot_hold, .holds = KINDS_OF_NETPBM, .open_writer = open_pnm_writer};
const image_format format_pam = {.name = "PAM",
                                 .cannot_hold = pam_cannot_hold,
                                 .holds = KINDS_OF_NETPBM,
                                 .needs_straight_alpha = true,
                                 .open_writer = open_pam_writer};
