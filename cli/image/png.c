/*
 * PNG through libpng, with no transformation that changes a sample: gamma and sBIT are not applied, and grey of
 * under 8 bits keeps its values. libpng reports failure by longjmp(), so each entry point here sets the jump.
 */
#include "cli/image/formats.h"
#include "cli/metadata/chunks.h"

#include <assert.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    MAX_DEFLATE_RATIO = 1032
};

typedef struct png_reading {
    png_structp png;
    png_infop info;
    size_t position;
    int passes;
    bool indexed;
    int clear_grey;   /* the value that tRNS makes transparent where libpng would scale the samples to say so; or -1 */
    uint8_t *picture; /* an interlaced file that is wanted in bands */
} png_reading;

typedef struct png_writing {
    png_structp png;
    png_infop info;
    uint32_t depth;
    uint16_t *scaled; /* each value at `depth`, if the image's is another */
    uint8_t *row;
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
}

static bool read_rows(image_reader *reader, uint8_t *rows, uint32_t count)
{
    png_reading *reading = reader->state;
    const dwt_image *image = &reader->image;
    if (setjmp(png_jmpbuf(reading->png)))
        return false;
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
    if (is_shallow_grey)
        png_set_packing(png);
    else
        png_set_expand(png);
    if (!HOST_IS_BIG_ENDIAN)
        png_set_swap(png);
    reading->passes = png_set_interlace_handling(png);
    png_read_update_info(png, reading->info);

    const uint32_t components = png_get_channels(png, reading->info) + (reading->clear_grey >= 0);
    reading->indexed = type == PNG_COLOR_TYPE_PALETTE;
    const uint32_t bits = reading->indexed ? 8 : depth;
    if (!reader_set_shape(reader, width, height, components, bits, false))
        return false;
    reader->image.colour = components >= 3 ? DWT_COLOUR_RGB : DWT_COLOUR_GREY;
    reader->image.alpha = components % 2 == 0 ? DWT_ALPHA_STRAIGHT : DWT_ALPHA_NONE;
    reader->read_rows = read_rows;
    return true;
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
    if (((const png_reading *)reader->state)->indexed)
        metadata_lose_palette(metadata);
    return metadata_from_png(metadata, reader->source, reader->report);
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
    /* A bare codestream does not say what its components are, so there the last may well be alpha. */
    const bool last_is_alpha = image->alpha == DWT_ALPHA_NONE ? image->colour == DWT_COLOUR_UNKNOWN
                                                              : colour_components(image) + 1 == image->components;
    const char *unfit = unfit_for_display(image);
    return !unfit && image->components % 2 == 0 && !last_is_alpha ? "bands that are neither colour nor alpha" : unfit;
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

static void encode_row(const png_writing *writing, const dwt_image *image, const uint8_t *row)
{
    const size_t samples = writing->scaled ? row_samples(image) : 0, sample_size = dwt_sample_size(image->type);
    for (size_t i = 0; i < samples; i++)
        store_sample(writing->row, i, sample_size,
                     writing->scaled[load_sample(row, i, image->type) & highest_value(image->bits)]);
    png_write_row(writing->png, writing->scaled ? writing->row : row);
}

static bool write_rows(image_writer *writer, const uint8_t *rows, uint32_t count)
{
    const png_writing *writing = writer->state;
    if (setjmp(png_jmpbuf(writing->png)))
        return false;
    for (uint32_t y = 0; y < count; y++)
        encode_row(writing, &writer->image, rows + y * row_bytes(&writer->image));
    if (writer->next_row + count == writer->image.height)
        png_write_end(writing->png, NULL);
    return true;
}

static bool prepare_scaling(image_writer *writer, png_writing *writing)
{
    assert(writing->depth <= 16);
    const uint32_t bits = writer->image.bits, from = highest_value(bits), to = highest_value(writing->depth);
    assert(from > 0);
    writing->scaled = malloc((from + 1) * sizeof *writing->scaled);
    writing->row = malloc(row_bytes(&writer->image));
    if (!writing->scaled || !writing->row)
        return report_no_memory(writer->report);
    for (uint32_t value = 0; value <= from; value++)
        writing->scaled[value] = (uint16_t)((value * to + from / 2) / from);
    const png_color_8 significant = {bits, bits, bits, bits, bits};
    png_set_sBIT(writing->png, writing->info, &significant);
    report_warn(writer->report, "PNG lacks this depth, so the %u-bit samples are scaled to %u bits; .tif keeps them",
                bits, writing->depth);
    return true;
}

static void write_metadata(const image_writer *writer, const png_writing *writing)
{
    metadata_to_chunks(writer->metadata, &writer->image, writing->scaled);
    for (size_t i = 0; i < writer->metadata->box_count; i++) {
        const png_chunk chunk = chunk_in_box(&writer->metadata->boxes[i]);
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
    png_set_IHDR(writing->png, writing->info, image->width, image->height, (int)writing->depth,
                 types[image->components - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    if (writing->depth != image->bits && !prepare_scaling(writer, writing))
        return false;
    /* In photographs, choosing filters and searching for matches take most of the time and gain little. */
    png_set_filter(writing->png, PNG_FILTER_TYPE_BASE, PNG_FILTER_PAETH);
    png_set_compression_strategy(writing->png, Z_RLE);
    png_set_compression_buffer_size(writing->png, 1 << 18);
    png_write_info(writing->png, writing->info);
    write_metadata(writer, writing);
    png_set_packing(writing->png);
    if (!HOST_IS_BIG_ENDIAN)
        png_set_swap(writing->png);
    return true;
}

static bool open_writer(image_writer *writer)
{
    const dwt_image *image = &writer->image;
    if (image->alpha == DWT_ALPHA_PREMULTIPLIED)
        report_warn(writer->report, "PNG cannot mark alpha as premultiplied, as .tif can; the samples are unchanged");
    if (image->alpha == DWT_ALPHA_NONE && image->components % 2 == 0)
        report_warn(writer->report, "the file does not say what its last component is; PNG takes it as alpha");
    png_writing *writing = writer->state = calloc(1, sizeof *writing);
    if (!writing)
        return report_no_memory(writer->report);
    for (writing->depth = image->components == 1 ? 1 : 8; writing->depth < image->bits;)
        writing->depth *= 2;
    writing->png = png_create_write_struct(PNG_LIBPNG_VER_STRING, writer->report, on_error, on_warning);
    writing->info = png_create_info_struct(writing->png);
    writer->write_rows = write_rows;
    return writing->info ? write_header(writer) : report_no_memory(writer->report);
}

static bool close_writer(image_writer *writer, bool complete)
{
    png_writing *writing = writer->state;
    png_destroy_write_struct(&writing->png, &writing->info);
    free(writing->scaled);
    free(writing->row);
    return complete;
}

const image_format format_png = {.name = "PNG",
                                 .recognise = recognise,
                                 .open_reader = open_reader,
                                 .read_metadata = read_metadata,
                                 .close_reader = close_reader,
                                 .cannot_hold = cannot_hold,
                                 .holds = KINDS_OF_PNG,
                                 .open_writer = open_writer,
                                 .close_writer = close_writer};
