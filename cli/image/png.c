/*
 * PNG through libpng, with no transformation that changes a sample: gamma and sBIT are not applied, and grey of
 * under 8 bits keeps its values. libpng reports failure by longjmp(), so each entry point here sets the jump.
 */
#include "cli/image/formats.h"
#include "cli/image/png_idat.h"
#include "cli/metadata/chunks.h"

#include <assert.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_DEFLATE_RATIO = 1032,
    ROW_BUFFERS = 3, /* libpng's own, of up to 8 bytes a pixel */
};

typedef struct png_reading {
    png_structp png;
    png_infop info;
    size_t position;
    int passes;
    int clear_grey;   /* the value that tRNS makes transparent where libpng would scale the samples to say so; or -1 */
    uint8_t *picture; /* an interlaced file that is wanted in strips */
} png_reading;

typedef struct png_writing {
    png_idat idat;
    png_structp png;
    png_infop info;
} png_writing;

static void on_error(png_structp png, const char *message)
{
    report_record(png_get_error_ptr(png), "PNG: %s", message);
    png_longjmp(png, 1);
}

/* They concern ancillary chunks; whatever harms a sample is an error. */
static void on_warning(png_structp png, const char *message)
{
    (void)png;
    (void)message;
}

static bool recognise(const io_source *source)
{
    return source_starts_with(source, "\x89PNG", 4);
}

static picture_extent measure(const io_source *source)
{
    picture_extent extent = {0};
    uint32_t frames = 0;
    bool first_is_shown = false; /* the picture that libpng reads is the animation's first frame */
    bool has_samples = false;
    png_chunk chunk;
    for (size_t offset = PNG_SIGNATURE_SIZE; !extent.size && next_chunk(source, &offset, &chunk);) {
        if (strcmp(chunk.type, "acTL") == 0 && chunk.data.size >= 4)
            frames = png_get_uint_32((const uint8_t *)chunk.data.data);
        first_is_shown |= !has_samples && strcmp(chunk.type, "fcTL") == 0;
        has_samples |= strcmp(chunk.type, "IDAT") == 0;
        extent.size = strcmp(chunk.type, "IEND") == 0 ? offset : 0;
    }
    extent.is_cut = !extent.size;
    extent.is_animated = frames > first_is_shown;
    return extent;
}

static void read_bytes(png_structp png, png_bytep bytes, size_t size)
{
    image_reader *reader = png_get_io_ptr(png);
    png_reading *reading = reader->state;
    if (size > reader->source->size - reading->position)
        png_error(png, "the file is cut short");
    memcpy(bytes, reader->source->bytes + reading->position, size);
    reading->position += size;
}

static void add_alpha(uint8_t *row, const dwt_image *image, int clear_grey)
{
    for (size_t x = image->width; x-- > 0;) {
        const uint8_t grey = row[x];
        row[2 * x] = grey;
        row[2 * x + 1] = grey == clear_grey ? 0 : (uint8_t)highest_value(image->bits);
    }
}

static void decode_rows(image_reader *reader, uint8_t *rows, uint32_t count)
{
    const png_reading *reading = reader->state;
    const size_t stride = row_bytes(&reader->image);
    for (int pass = 0; pass < reading->passes; pass++)
        for (uint32_t y = 0; y < count; y++)
            png_read_row(reading->png, rows + y * stride, NULL);
    for (uint32_t y = 0; y < count && reading->clear_grey >= 0; y++)
        add_alpha(rows + y * stride, &reader->image, reading->clear_grey);
    uint8_t highest = 0;
    for (size_t i = 0; reader->image.palette && i < count * stride; i++)
        highest = rows[i] > highest ? rows[i] : highest;
    if (reader->image.palette && highest >= reader->palette.entries)
        png_error(reading->png, "a pixel's index is past the end of the palette");
}

static bool read_rows(image_reader *reader, uint8_t *rows, uint32_t count)
{
    png_reading *reading = reader->state;
    const dwt_image *image = &reader->image;
    if (setjmp(png_jmpbuf(reading->png)))
        return false;
    if (reader->next_row == 0)
        png_read_update_info(reading->png, reading->info);
    if (reading->passes == 1 || count == image->height) {
        decode_rows(reader, rows, count);
        return true;
    }
    if (!reading->picture) {
        reading->picture = calloc(image->height, row_bytes(image));
        if (!reading->picture)
            return report_no_memory(reader->report);
        decode_rows(reader, reading->picture, image->height);
    }
    memcpy(rows, reading->picture + reader->next_row * row_bytes(image), count * row_bytes(image));
    return true;
}

static bool read_palette(image_reader *reader, const png_reading *reading)
{
    png_colorp colours;
    png_bytep alphas = NULL;
    int count = 0, alpha_count = 0;
    png_get_PLTE(reading->png, reading->info, &colours, &count);
    png_get_tRNS(reading->png, reading->info, &alphas, &alpha_count, NULL);
    if (count <= 0)
        return report_fail(reader->report, "its palette is missing");
    uint16_t *values = reader_set_palette(reader, (uint32_t)count, alpha_count ? 4 : 3, 8);
    for (int i = 0; values && i < count; i++) {
        *values++ = colours[i].red;
        *values++ = colours[i].green;
        *values++ = colours[i].blue;
        if (alpha_count)
            *values++ = i < alpha_count ? alphas[i] : UINT8_MAX;
    }
    reader->image.alpha = alpha_count ? DWT_ALPHA_STRAIGHT : DWT_ALPHA_NONE;
    return values;
}

/* libpng takes its buffers when it is told that the rows will be read, so that waits until they are. */
static bool describe(image_reader *reader, png_reading *reading)
{
    png_structp png = reading->png;
    png_uint_32 width, height;
    int depth, type;
    png_get_IHDR(png, reading->info, &width, &height, &depth, &type, NULL, NULL, NULL);
    if ((uint64_t)width * height / 8 / MAX_DEFLATE_RATIO > reader->source->size)
        return report_fail(reader->report, "the file is cut short: it is too small for %ux%u pixels", width, height);

    png_color_16p clear = NULL;
    png_get_tRNS(png, reading->info, NULL, NULL, &clear);
    const bool is_shallow_grey = type == PNG_COLOR_TYPE_GRAY && depth < 8;
    reading->clear_grey = is_shallow_grey && clear ? (int)(clear->gray & highest_value(depth)) : -1;
    const bool indexed = type == PNG_COLOR_TYPE_PALETTE;
    if (is_shallow_grey || indexed)
        png_set_packing(png);
    else
        png_set_expand(png);
    if (!HOST_IS_BIG_ENDIAN)
        png_set_swap(png);
    reading->passes = png_set_interlace_handling(png);

    const uint32_t components =
        png_get_channels(png, reading->info) + (clear && !indexed && !(type & PNG_COLOR_MASK_ALPHA));
    if (!reader_set_shape(reader, width, height, components, depth, false))
        return false;
    reader->image.colour = components >= 3 ? DWT_COLOUR_RGB : DWT_COLOUR_GREY;
    reader->image.alpha = components % 2 == 0 ? DWT_ALPHA_STRAIGHT : DWT_ALPHA_NONE;
    reader->read_rows = read_rows;
    reader->buffer_bytes =
        ROW_BUFFERS * row_bytes(&reader->image) + (reading->passes > 1 ? image_bytes(&reader->image) : 0);
    return !indexed || read_palette(reader, reading);
}

static bool read_header(image_reader *reader)
{
    png_reading *reading = reader->state;
    if (setjmp(png_jmpbuf(reading->png)))
        return false;
    png_set_read_fn(reading->png, reader, read_bytes);
    png_set_user_limits(reading->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_chunk_malloc_max(reading->png, 0);
    png_set_keep_unknown_chunks(reading->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); /* every ancillary one but tRNS */
    png_read_info(reading->png, reading->info);
    return describe(reader, reading);
}

static bool open_reader(image_reader *reader)
{
    png_reading *reading = reader->state = calloc(1, sizeof *reading);
    if (!reading)
        return report_no_memory(reader->report);
    reading->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, reader->report, on_error, on_warning);
    reading->info = png_create_info_struct(reading->png);
    return reading->info ? read_header(reader) : report_no_memory(reader->report);
}

static bool read_metadata(const image_reader *reader, image_metadata *metadata)
{
    metadata_from_png(metadata, reader->source);
    return true;
}

static void close_reader(image_reader *reader)
{
    png_reading *reading = reader->state;
    png_destroy_read_struct(&reading->png, &reading->info, NULL);
    free(reading->picture);
}

static const char *cannot_hold(const dwt_image *image)
{
    if (image->components > 4)
        return "more than four components";
    if (image->width > PNG_UINT_31_MAX || image->height > PNG_UINT_31_MAX)
        return "so many rows or columns";
    const bool has_inner_alpha = image->alpha != DWT_ALPHA_NONE && colour_components(image) + 1 != channel_count(image);
    const char *unfit = unfit_for_display(image);
    return !unfit && has_inner_alpha ? "bands after its alpha" : unfit;
}

static void write_bytes(png_structp png, png_bytep bytes, size_t size)
{
    if (!sink_append(png_get_io_ptr(png), bytes, size))
        png_longjmp(png, 1);
}

static void flush_nothing(png_structp png)
{
    (void)png;
}

static bool holds_palette(const dwt_image *image)
{
    const dwt_palette *palette = image->palette;
    return palette && image->components == 1 && image->bits <= 8 && palette->bits == 8 &&
           image->colour == DWT_COLOUR_RGB && palette->columns == 3u + (image->alpha != DWT_ALPHA_NONE);
}

/* Values up to `from` are scaled to reach `to`, and any above it count as it. */
static bool prepare_scaling(image_writer *writer, png_writing *writing, uint32_t from, uint32_t to)
{
    assert(writer->image.bits <= 16);
    const uint32_t highest = highest_value(writer->image.bits);
    writing->idat.scaled = malloc((highest + 1) * sizeof *writing->idat.scaled);
    if (!writing->idat.scaled)
        return report_no_memory(writer->report);
    for (uint32_t value = 0; value <= highest; value++)
        writing->idat.scaled[value] = value >= from ? to : (uint16_t)((value * to + from / 2) / from);
    return true;
}

static bool set_palette(image_writer *writer, png_writing *writing)
{
    const dwt_palette *palette = writer->image.palette;
    const uint32_t count = smaller(palette->entries, 1u << writing->idat.depth);
    png_color colours[PNG_MAX_PALETTE_LENGTH];
    png_byte alphas[PNG_MAX_PALETTE_LENGTH];
    for (size_t i = 0; i < count; i++) {
        const uint16_t *entry = palette->values + i * palette->columns;
        colours[i] = (png_color){entry[0], entry[1], entry[2]};
        alphas[i] = entry[palette->columns - 1];
    }
    png_set_PLTE(writing->png, writing->info, colours, (int)count);
    if (palette->columns > 3)
        png_set_tRNS(writing->png, writing->info, alphas, (int)count, NULL);
    return prepare_scaling(writer, writing, count - 1, count - 1);
}

/* In PNG the highest value of the depth is white. Indices are numbers, and stay as they are. */
static bool fill_depth(image_writer *writer, png_writing *writing)
{
    const dwt_image *image = &writer->image;
    const uint32_t bits = image->bits, white = image->maximum ? image->maximum : highest_value(bits);
    writer_lose_palette(writer);
    if (white == highest_value(writing->idat.depth) || image->palette)
        return true;
    if (bits < writing->idat.depth)
        png_set_sBIT(writing->png, writing->info, &(png_color_8){bits, bits, bits, bits, bits});
    report_warn(writer->report,
                "PNG lacks this range, so the %u-bit samples are scaled to %u bits, with %u as white; .tif keeps them",
                bits, writing->idat.depth, white);
    return prepare_scaling(writer, writing, white, highest_value(writing->idat.depth));
}

static void write_metadata(const image_writer *writer, const png_writing *writing)
{
    dwt_image written = writer->image;
    written.palette = holds_palette(&written) ? written.palette : NULL;
    metadata_to_chunks(writer->metadata, &written, writing->idat.scaled && !written.palette);
    for (size_t i = 0; i < writer->metadata->box_count; i++) {
        const png_chunk chunk = chunk_in_box(&writer->metadata->boxes[i]);
        if (strcmp(chunk.type, "bKGD") != 0)
            png_write_chunk(writing->png, (png_const_bytep)chunk.type, chunk.data.data, chunk.data.size);
    }
    png_write_info(writing->png, writing->info);
    /* The background follows any palette, and the chunks on colour come before it. */
    for (size_t i = 0; i < writer->metadata->box_count; i++) {
        const png_chunk chunk = chunk_in_box(&writer->metadata->boxes[i]);
        if (strcmp(chunk.type, "bKGD") == 0)
            png_write_chunk(writing->png, (png_const_bytep)chunk.type, chunk.data.data, chunk.data.size);
    }
}

static bool write_header(image_writer *writer)
{
    static const int types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGB_ALPHA};
    png_writing *writing = writer->state;
    const dwt_image *image = &writer->image;
    if (setjmp(png_jmpbuf(writing->png)))
        return false;
    png_set_write_fn(writing->png, writer->sink, write_bytes, flush_nothing);
    png_set_user_limits(writing->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(writing->png, writing->info, image->width, image->height, (int)writing->idat.depth,
                 holds_palette(image) ? PNG_COLOR_TYPE_PALETTE : types[image->components - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (!(holds_palette(image) ? set_palette : fill_depth)(writer, writing))
        return false;
    png_write_info_before_PLTE(writing->png, writing->info);
    write_metadata(writer, writing);
    return png_idat_start(writer);
}

static bool open_writer(image_writer *writer)
{
    const dwt_image *image = &writer->image;
    if (image->alpha == DWT_ALPHA_NONE && image->components % 2 == 0)
        report_warn(writer->report, "the file does not say what its last component is; PNG takes it as alpha");
    png_writing *writing = writer->state = calloc(1, sizeof *writing);
    if (!writing)
        return report_no_memory(writer->report);
    for (writing->idat.depth = image->components == 1 ? 1 : 8; writing->idat.depth < image->bits;)
        writing->idat.depth *= 2;
    writing->png = png_create_write_struct(PNG_LIBPNG_VER_STRING, writer->report, on_error, on_warning);
    writing->info = png_create_info_struct(writing->png);
    return writing->info ? write_header(writer) : report_no_memory(writer->report);
}

static bool close_writer(image_writer *writer, bool complete)
{
    png_writing *writing = writer->state;
    png_destroy_write_struct(&writing->png, &writing->info);
    free(writing->idat.scaled);
    return complete;
}

const image_format format_png = {.name = "PNG",
                                 .recognise = recognise,
                                 .measure = measure,
                                 .open_reader = open_reader,
                                 .read_metadata = read_metadata,
                                 .close_reader = close_reader,
                                 .cannot_hold = cannot_hold,
                                 .holds = KINDS_OF_PNG | KIND_PALETTE | KIND_MAXIMUM,
                                 .needs_straight_alpha = true,
                                 .open_writer = open_writer,
                                 .close_writer = close_writer};
