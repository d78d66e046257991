/*
 * Each strip is deflated by itself into one chunk. All but the last end with an empty stored block, which brings them
 * to a whole byte, so that together they are one zlib stream (RFC 1950). Its Adler-32 is combined from the strips' own.
 *
 * In photographs, choosing filters and searching for matches take most of the time and gain little. So every row has
 * the Paeth filter, and only runs are matched.
 */
#include "cli/image/png_idat.h"

#include "cli/image/strips.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    PIECE_BYTES = 1 << 14, /* filtered at a time */
    DEFLATE_STATE_BYTES = 1 << 19,
    DEFAULT_MEMORY_LEVEL = 8,

    /* A chunk is its length, its type, its data, and the CRC of those two. */
    WORD_BYTES = 4,
    CHUNK_DATA = 2 * WORD_BYTES,
    MOST_CHUNK_BYTES = 1 << 30, /* PNG allows under 2^31, and one row may be longer */
};

typedef struct deflater {
    z_stream stream;
    size_t used;
    uint8_t piece[PIECE_BYTES + 1]; /* so that a byte always fits after a row's filter type */
} deflater;

static size_t line_bytes(const image_writer *writer)
{
    const png_idat *idat = writer->state;
    return packed_bytes(row_samples(&writer->image), idat->depth);
}

/* In place, to the samples as PNG has them. */
static void make_line(const image_writer *writer, uint8_t *row)
{
    const png_idat *idat = writer->state;
    const dwt_image *image = &writer->image;
    const size_t count = row_samples(image), sample_size = dwt_sample_size(image->type);
    for (size_t i = 0; idat->scaled && i < count; i++)
        store_sample(row, i, sample_size, idat->scaled[load_sample(row, i, image->type) & highest_value(image->bits)]);
    if (idat->depth != 8 * sample_size)
        pack_samples(row, row, image->type, count, idat->depth);
    else if (sample_size > 1 && !HOST_IS_BIG_ENDIAN)
        swap_samples(row, row, count, sample_size);
}

static inline int16_t magnitude(int16_t value)
{
    const int16_t negated = (int16_t)-value;
    return value > negated ? value : negated;
}

/* PNG 9.4, in 16 bits and without branches, so that compilers make a vector loop of it. */
static inline uint8_t predict(uint8_t left, uint8_t above, uint8_t corner)
{
    const int16_t down = (int16_t)(left - corner), across = (int16_t)(above - corner);
    const int16_t to_left = magnitude(across), to_above = magnitude(down),
                  to_corner = magnitude((int16_t)(down + across));
    const int16_t to_other = to_above < to_corner ? to_above : to_corner;
    const uint8_t other = to_above <= to_corner ? above : corner;
    return to_left <= to_other ? left : other;
}

/* Bytes `start` to `end` of a line. The first pixel has zeros to its left, so the one above predicts it. */
static void filter(uint8_t *restrict filtered, const uint8_t *line, const uint8_t *above, size_t start, size_t end,
                   size_t pixel_bytes)
{
    size_t i = start;
    for (; i < end && i < pixel_bytes; i++)
        filtered[i - start] = line[i] - above[i];
    for (; i < end; i++)
        filtered[i - start] = line[i] - predict(line[i - pixel_bytes], above[i], above[i - pixel_bytes]);
}

static bool deflate_piece(deflater *state, image_strip *strip, int flush)
{
    z_stream *stream = &state->stream;
    strip->checksum = adler32_z(strip->checksum, state->piece, state->used);
    stream->next_in = state->piece;
    stream->avail_in = state->used;
    state->used = 0;
    do {
        /* Always the same room, since what zlib writes at a flush can depend on it. */
        stream->avail_out = 4 * PIECE_BYTES;
        stream->next_out = strip_make_room(strip, stream->avail_out);
        if (!stream->next_out)
            return false;
        if (deflate(stream, flush) == Z_STREAM_ERROR)
            return report_fail(&strip->report, "PNG: zlib failed to deflate");
        strip->size = (size_t)(stream->next_out - strip->bytes);
    } while (stream->avail_out == 0);
    return true;
}

static bool is_last(const image_writer *writer, const image_strip *strip)
{
    return strip->top + strip->height == writer->image.height;
}

static bool deflate_rows(deflater *state, const image_writer *writer, image_strip *strip)
{
    const png_idat *idat = writer->state;
    const size_t length = line_bytes(writer), pixel_bytes = packed_bytes(writer->image.components, idat->depth);
    if (strip->top)
        make_line(writer, strip->above);
    const uint8_t *above = strip->above;
    for (uint32_t y = 0; y < strip->height; y++) {
        uint8_t *line = strip->rows + y * row_bytes(&writer->image);
        make_line(writer, line);
        state->piece[state->used++] = PNG_FILTER_VALUE_PAETH;
        for (size_t x = 0, count; x < length; x += count) {
            count = smaller(length - x, sizeof state->piece - state->used);
            filter(state->piece + state->used, line, above, x, x + count, pixel_bytes);
            state->used += count;
            if (state->used >= PIECE_BYTES && !deflate_piece(state, strip, Z_NO_FLUSH))
                return false;
        }
        above = line;
    }
    return deflate_piece(state, strip, is_last(writer, strip) ? Z_FINISH : Z_SYNC_FLUSH);
}

static bool compress_strip(const image_writer *writer, image_strip *strip, uint32_t thread)
{
    (void)thread;
    static const uint8_t zlib_header[] = {0x78, 0x01}; /* Deflate with a window of 32 KiB, at its fastest */
    deflater state = {0};
    if (deflateInit2(&state.stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, DEFAULT_MEMORY_LEVEL, Z_RLE) != Z_OK)
        return report_no_memory(&strip->report);
    strip->checksum = adler32_z(0, NULL, 0);
    const bool deflated =
        (strip->top || strip_append(strip, zlib_header, sizeof zlib_header)) && deflate_rows(&state, writer, strip);
    deflateEnd(&state.stream);
    return deflated;
}

static bool write_chunk(io_sink *sink, const char *type, const uint8_t *data, size_t size)
{
    uint8_t head[CHUNK_DATA], crc[WORD_BYTES];
    png_save_uint_32(head, size);
    memcpy(head + WORD_BYTES, type, WORD_BYTES);
    png_save_uint_32(crc, crc32_z(crc32_z(0, head + WORD_BYTES, WORD_BYTES), data, size));
    return sink_append(sink, head, sizeof head) && sink_append(sink, data, size) && sink_append(sink, crc, sizeof crc);
}

static bool write_strip(image_writer *writer, image_strip *strip)
{
    png_idat *idat = writer->state;
    idat->adler = adler32_combine(idat->adler, strip->checksum, (z_off_t)(strip->height * (1 + line_bytes(writer))));
    uint8_t adler[WORD_BYTES];
    png_save_uint_32(adler, idat->adler);
    if (is_last(writer, strip) && !strip_append(strip, adler, sizeof adler))
        return report_no_memory(writer->report);
    for (size_t done = 0; done < strip->size; done += MOST_CHUNK_BYTES)
        if (!write_chunk(writer->sink, "IDAT", strip->bytes + done, smaller(strip->size - done, MOST_CHUNK_BYTES)))
            return false;
    return !is_last(writer, strip) || write_chunk(writer->sink, "IEND", strip->bytes, 0);
}

bool png_idat_start(image_writer *writer)
{
    png_idat *idat = writer->state;
    idat->adler = adler32_z(0, NULL, 0);
    return writer_use_strips(writer, (strip_coder){.strip_height = strip_height_for(&writer->image, line_bytes(writer)),
                                                   .needs_row_above = true,
                                                   .state_bytes = DEFLATE_STATE_BYTES,
                                                   .compress = compress_strip,
                                                   .write = write_strip});
}
