/*
 * The checksums of Deflate strips and tiles. libtiff stops once it has the bytes that it wants, so it takes damage that
 * lengthens a stream for sound data.
 */
#include "cli/image/tiff_file.h"

#include <string.h>
#include <zlib.h>

enum {
    PIECE_BYTES = 1 << 14,
    PADDING_BYTES = 1 << 18, /* some writers fill a short strip up with rows past the picture's end */
};

typedef struct stored_chunk {
    uint64_t offset, size;
} stored_chunk;

/* Each of `count` samples of 1 or 2 bytes, less the one `gap` bytes before it. */
static void subtract_neighbours(void *restrict differences, const uint8_t *samples, size_t gap, size_t count,
                                size_t size)
{
    const void *own = samples, *before = samples - gap;
    if (size == 1)
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)differences)[i] = ((const uint8_t *)own)[i] - ((const uint8_t *)before)[i];
    else
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)differences)[i] = ((const uint16_t *)own)[i] - ((const uint16_t *)before)[i];
}

/* The sum is of the bytes before libtiff undid the predictor and the byte order. */
static uint32_t stored_sum(TIFF *tiff, dwt_bytes decoded)
{
    const size_t size = tiff_short(tiff, TIFFTAG_BITSPERSAMPLE, 1) == 16 ? 2 : 1;
    const size_t row_size = TIFFIsTiled(tiff) ? TIFFTileRowSize64(tiff) : TIFFScanlineSize64(tiff);
    const bool planar = tiff_short(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    const size_t pixel_size = size * (planar ? 1 : tiff_short(tiff, TIFFTAG_SAMPLESPERPIXEL, 1));
    const size_t unpredicted = tiff_short(tiff, TIFFTAG_PREDICTOR, 0) == PREDICTOR_HORIZONTAL ? pixel_size : row_size;
    uint32_t sum = 1;
    for (size_t done = 0, length; row_size && unpredicted && done < decoded.size; done += length) {
        uint16_t stored[PIECE_BYTES / 2];
        const uint8_t *samples = (const uint8_t *)decoded.data + done;
        const size_t x = done % row_size;
        length = smaller(smaller(sizeof stored, decoded.size - done), (x < unpredicted ? unpredicted : row_size) - x);
        if (x < unpredicted)
            memcpy(stored, samples, length);
        else
            subtract_neighbours(stored, samples, pixel_size, length / size, size);
        if (size == 2 && TIFFIsByteSwapped(tiff))
            TIFFSwabArrayOfShort(stored, (tmsize_t)(length / size));
        sum = adler32_z(sum, (const uint8_t *)stored, length);
    }
    return sum;
}

/* Far quicker than inflating again. A sound chunk fails this too if it is padded, or of an unusual depth. */
static bool ends_with_sum_of(const tiff_file *file, stored_chunk chunk, dwt_bytes decoded)
{
    if (!decoded.size || chunk.size < 4)
        return false;
    const uint8_t *sum = file->source->bytes + chunk.offset + chunk.size - 4;
    return stored_sum(file->tiff, decoded) == ((uint32_t)sum[0] << 24 | sum[1] << 16 | sum[2] << 8 | sum[3]);
}

static int inflate_to_end(const tiff_file *file, stored_chunk chunk, uint64_t most)
{
    uint8_t coded[PIECE_BYTES], discarded[PIECE_BYTES];
    z_stream stream = {0};
    int status = inflateInit(&stream);
    for (uint64_t taken = 0; status == Z_OK && stream.total_out <= most;) {
        if (!stream.avail_in) {
            stream.next_in = coded;
            stream.avail_in = smaller(sizeof coded, chunk.size - taken);
            if (!source_read(file->source, chunk.offset + taken, coded, stream.avail_in, file->report))
                break;
            if (tiff_short(file->tiff, TIFFTAG_FILLORDER, 0) == FILLORDER_LSB2MSB)
                TIFFReverseBits(coded, stream.avail_in);
            taken += stream.avail_in;
        }
        stream.next_out = discarded;
        stream.avail_out = sizeof discarded;
        status = inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    return status;
}

bool tiff_check_deflate(const tiff_file *file, uint32_t index, dwt_bytes decoded)
{
    TIFF *tiff = file->tiff;
    stored_chunk chunk = {.offset = smaller(TIFFGetStrileOffset(tiff, index), file->source->size)};
    chunk.size = smaller(TIFFGetStrileByteCount(tiff, index), file->source->size - chunk.offset);
    if (ends_with_sum_of(file, chunk, decoded))
        return true;
    const uint64_t whole = TIFFIsTiled(tiff) ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff);
    const int status = inflate_to_end(file, chunk, 2 * whole + PADDING_BYTES);
    if (status == Z_MEM_ERROR)
        return report_no_memory(file->report);
    return status == Z_STREAM_END ||
           report_fail(file->report, "the TIFF is cut short or damaged: %s %u fails its checksum",
                       TIFFIsTiled(tiff) ? "tile" : "strip", index);
}
