/* Samples stored whole and uncompressed: the body of raw, PGX, most Netpbm and the plainest TIFF files. */
#include "cli/image/formats.h"

#include <inttypes.h>

enum {
    PIECE_WORDS = 1 << 15 /* of a buffer that stays in the cache between its two uses */
};

static bool needs_swap(const dwt_image *image, bool big_endian)
{
    return dwt_sample_size(image->type) > 1 && big_endian != HOST_IS_BIG_ENDIAN;
}

static bool read_samples(image_reader *reader, uint64_t first, void *samples, size_t count)
{
    const size_t size = dwt_sample_size(reader->image.type);
    if (!source_read(reader->source, reader->flat.offset + first * size, samples, count * size, reader->report))
        return false;
    if (needs_swap(&reader->image, reader->flat.big_endian))
        swap_samples(samples, samples, count, size);
    return true;
}

static bool read_interleaved_rows(image_reader *reader, uint8_t *rows, uint32_t count)
{
    const size_t samples = row_samples(&reader->image);
    return read_samples(reader, (uint64_t)reader->next_row * samples, rows, count * samples);
}

static bool read_planar_rows(image_reader *reader, uint8_t *rows, uint32_t count)
{
    const dwt_image *image = &reader->image;
    const size_t size = dwt_sample_size(image->type), pixels = (size_t)count * image->width;
    uint32_t piece[PIECE_WORDS];
    for (size_t done = 0; done < pixels; done += PIECE_WORDS) {
        const size_t length = smaller(PIECE_WORDS, pixels - done);
        for (uint32_t c = 0; c < image->components; c++) {
            const uint64_t first = ((uint64_t)c * image->height + reader->next_row) * image->width + done;
            if (!read_samples(reader, first, piece, length))
                return false;
            spread_samples(rows + (done * image->components + c) * size, image->components, piece, length, size);
        }
    }
    return true;
}

picture_extent extent_of_body(const io_source *source, uint64_t offset, uint64_t size)
{
    return size <= source->size - offset ? (picture_extent){.size = offset + size} : (picture_extent){.is_cut = true};
}

bool reader_expect_body(const image_reader *reader, uint64_t offset, uint64_t size)
{
    const uint64_t present = reader->source->size - offset;
    if (present < size)
        return report_fail(reader->report, "the file is cut short: it has %" PRIu64 " of %" PRIu64 " bytes of samples",
                           present, size);
    /* Between joined pictures there is only white space. */
    if (present > size && reader->page + 1 >= reader->pages)
        report_warn(reader->report, "ignoring what follows the picture (%" PRIu64 " bytes)", present - size);
    return true;
}

void reader_use_flat(image_reader *reader, flat_layout layout)
{
    dwt_image *image = &reader->image;
    const size_t size = dwt_sample_size(image->type);
    reader->flat = layout;
    reader->read_rows = layout.planar ? read_planar_rows : read_interleaved_rows;
    if (needs_swap(image, layout.big_endian) || (reader->source->origin + layout.offset) % size != 0)
        return;
    image->data = (void *)(reader->source->bytes + layout.offset);
    if (layout.planar) {
        image->pixel_stride = (ptrdiff_t)size;
        image->row_stride = image->pixel_stride * image->width;
        image->component_stride = image->row_stride * image->height;
    }
}

static bool write_flat_rows(image_writer *writer, const uint8_t *rows, uint32_t count)
{
    const size_t size = dwt_sample_size(writer->image.type), total = count * row_bytes(&writer->image);
    if (writer->verbatim)
        return sink_append(writer->sink, rows, total);
    uint32_t piece[PIECE_WORDS];
    for (size_t done = 0; done < total; done += sizeof piece) {
        const size_t length = smaller(sizeof piece, total - done);
        swap_samples(piece, rows + done, length / size, size);
        if (!sink_append(writer->sink, piece, length))
            return false;
    }
    return true;
}

void writer_use_flat(image_writer *writer, bool big_endian)
{
    writer->verbatim = !needs_swap(&writer->image, big_endian);
    writer->write_rows = write_flat_rows;
}
