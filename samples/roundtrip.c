/*
 * Encodes a picture as lossless HTJ2K in memory, decodes it and compares.
 *
 *     cc -std=c11 roundtrip.c $(pkg-config --cflags --libs dwt) -o roundtrip
 */
#include <dwt/dwt.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    WIDTH = 640,
    HEIGHT = 480,
};

static uint8_t pixels[HEIGHT][WIDTH][3];

static void check(const dwt_context *context, dwt_status status)
{
    if (status == DWT_OK)
        return;
    fprintf(stderr, "roundtrip: %s\n", dwt_context_error(context));
    exit(EXIT_FAILURE);
}

int main(void)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            for (int c = 0; c < 3; c++)
                pixels[y][x][c] = (uint8_t)((x * (c + 1) + y * y / 64) / 4);

    dwt_context *context;
    const dwt_status created = dwt_context_create(NULL, &context);
    check(context, created);

    dwt_image image = DWT_IMAGE_DEFAULTS;
    image.width = WIDTH;
    image.height = HEIGHT;
    image.components = 3;
    image.data = pixels;

    uint64_t bound;
    check(context, dwt_encode_bound(context, &image, NULL, &bound));
    dwt_output output = DWT_OUTPUT_DEFAULTS;
    output.capacity = bound;
    check(context, dwt_allocate(context, DWT_MEMORY_HOST, bound, &output.data));
    check(context, dwt_encode(context, &image, NULL, &output));

    dwt_input input = DWT_INPUT_DEFAULTS;
    input.data = output.data;
    input.size = output.size;
    dwt_image decoded = DWT_IMAGE_DEFAULTS;
    check(context, dwt_decode_layout(context, &input, NULL, &decoded));
    check(context, dwt_image_allocate(context, &decoded));
    check(context, dwt_decode(context, &input, NULL, &decoded));

    const bool same = memcmp(decoded.data, pixels, sizeof pixels) == 0;
    printf("libdwt %s: %zu bytes became %zu, and came back %s\n", dwt_version(), sizeof pixels, (size_t)output.size,
           same ? "exactly" : "WRONG");
    dwt_context_destroy(context); /* with all that it allocated */
    return same ? EXIT_SUCCESS : EXIT_FAILURE;
}
