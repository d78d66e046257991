/* A .npy file as a picture: an array of (height, width) or (height, width, components), in its own type. */
#include "cli/image/formats.h"
#include "cli/image/npy.h"

#include <string.h>

static uint64_t body_offset(const io_source *source, const npy_storage *storage)
{
    return (uint64_t)(storage->elements - source->bytes);
}

static picture_extent measure(const io_source *source)
{
    npy_array array = {0};
    npy_storage storage = {0};
    if (!npy_read_header(source, DWT_MAX_COMPONENTS, &array, &storage, &(io_report){0}))
        return (picture_extent){.is_cut = storage.is_cut};
    return extent_of_body(source, body_offset(source, &storage), npy_elements(&array) * storage.size);
}

/* In Fortran's order a column's samples lie together. */
static bool read_transposed_rows(image_reader *reader, uint8_t *rows, uint32_t count)
{
    const dwt_image *image = &reader->image;
    const size_t size = dwt_sample_size(image->type), stride = row_bytes(image);
    for (uint64_t c = 0; c < image->components; c++)
        for (uint64_t x = 0; x < image->width; x++) {
            const uint8_t *column = reader->source->bytes + reader->flat.offset +
                                    ((c * image->width + x) * image->height + reader->next_row) * size;
            for (size_t y = 0; y < count; y++)
                memcpy(rows + y * stride + (x * image->components + c) * size, column + y * size, size);
        }
    if (size > 1 && reader->flat.big_endian != HOST_IS_BIG_ENDIAN)
        swap_samples(rows, rows, count * row_samples(image), size);
    return true;
}

static bool open_reader(image_reader *reader)
{
    npy_array array = {0};
    npy_storage storage = {0};
    if (!npy_read_header(reader->source, DWT_MAX_COMPONENTS, &array, &storage, reader->report))
        return false;
    const uint32_t bits = storage.kind == 'b' ? 1 : 8 * storage.size;
    const uint64_t offset = body_offset(reader->source, &storage);
    if (array.is_float ? !reader_set_float_shape(reader, array.width, array.height, array.planes, bits)
                       : !reader_set_shape(reader, array.width, array.height, array.planes, bits, storage.kind == 'i'))
        return false;
    if (!reader_expect_body(reader, offset, image_bytes(&reader->image)))
        return false;
    reader_use_flat(reader, (flat_layout){.offset = offset, .big_endian = storage.big_endian});
    if (storage.fortran_order) {
        reader->image.data = NULL;
        reader->read_rows = read_transposed_rows;
    }
    return true;
}

static bool open_writer(image_writer *writer)
{
    const dwt_image *image = &writer->image;
    const npy_array array = {.rank = image->components == 1 ? 2 : 3,
                             .shape = {image->height, image->width, image->components}};
    const char *kind = is_float_type(image->type) ? "f" : is_signed_type(image->type) ? "i" : "u";
    writer_use_flat(writer, HOST_IS_BIG_ENDIAN);
    return npy_write_header(writer->sink, &array, *kind, dwt_sample_size(image->type));
}

const image_format format_npy = {.name = "NumPy",
                                 .recognise = npy_recognise,
                                 .measure = measure,
                                 .open_reader = open_reader,
                                 .open_writer = open_writer};
