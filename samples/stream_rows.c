/*
 * Encodes a 16-bit picture that is never whole in memory: rows are made as the library asks for them, and coded bytes
 * go straight to a file. Decoding takes an image with on_rows in the same way.
 *
 *     cc -std=c11 stream_rows.c $(pkg-config --cflags --libs dwt) -o stream_rows
 *     ./stream_rows 50000x40000 large.jph
 */
#include <dwt/dwt.h>

#include <stdio.h>
#include <stdlib.h>

static bool make_rows(void *user, uint32_t first, uint32_t count, void *pixels)
{
    const dwt_image *image = user;
    uint16_t *sample = pixels;
    for (uint32_t y = first; y < first + count; y++)
        for (uint32_t x = 0; x < image->width; x++)
            *sample++ = (uint16_t)(x + 3 * y);
    return true;
}

static bool write_at(void *file, uint64_t offset, const void *bytes, size_t size)
{
    return fseek(file, (long)offset, SEEK_SET) == 0 && fwrite(bytes, 1, size, file) == size;
}

int main(int argc, char **argv)
{
    dwt_image image = DWT_IMAGE_DEFAULTS;
    if (argc != 3 || sscanf(argv[1], "%9ux%9u", &image.width, &image.height) != 2) {
        fputs("usage: stream_rows WIDTHxHEIGHT OUTPUT.jph\n", stderr);
        return EXIT_FAILURE;
    }
    image.components = 1;
    image.type = DWT_SAMPLE_U16;
    image.on_rows = make_rows;
    image.user = &image;

    /* The encoder holds one row of tiles at a time. */
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.tile = (dwt_extent){512, 512};
    options.markers = DWT_MARKERS_TLM;

    dwt_output output = DWT_OUTPUT_DEFAULTS;
    output.write_at = write_at;
    output.user = fopen(argv[2], "wb");
    if (!output.user) {
        perror("stream_rows");
        return EXIT_FAILURE;
    }

    dwt_context *context;
    const bool encoded =
        dwt_context_create(NULL, &context) == DWT_OK && dwt_encode(context, &image, &options, &output) == DWT_OK;
    if (!encoded)
        fprintf(stderr, "stream_rows: %s\n", dwt_context_error(context));
    dwt_context_destroy(context);
    const bool closed = fclose(output.user) == 0;
    if (!closed)
        perror("stream_rows");
    return encoded && closed ? EXIT_SUCCESS : EXIT_FAILURE;
}
