/*
 * Decodes a window of any JPEG 2000 file as 8-bit RGB, reading only the bytes that it needs.
 *
 *     cc -std=c11 window.c $(pkg-config --cflags --libs dwt) -o window
 *     ./window scene.jp2 1000,2000,512,512 > window.ppm
 */
#include <dwt/dwt.h>

#include <stdio.h>
#include <stdlib.h>

static bool read_at(void *file, uint64_t offset, void *bytes, size_t size)
{
    return fseek(file, (long)offset, SEEK_SET) == 0 && fread(bytes, 1, size, file) == size;
}

static dwt_status decode_window(dwt_context *context, FILE *file, dwt_region window, dwt_image *image)
{
    dwt_input input = DWT_INPUT_DEFAULTS;
    input.size = fseek(file, 0, SEEK_END) == 0 ? (uint64_t)ftell(file) : 0;
    input.read_at = read_at;
    input.user = file;

    dwt_decode_options options = DWT_DECODE_DEFAULTS;
    options.region = window;
    options.render = DWT_RENDER_RGB;

    dwt_status status = dwt_decode_layout(context, &input, &options, image);
    image->type = DWT_SAMPLE_U8; /* deeper samples are scaled to fit */
    image->bits = 8;
    if (status == DWT_OK)
        status = dwt_image_allocate(context, image);
    return status == DWT_OK ? dwt_decode(context, &input, &options, image) : status;
}

static bool write_ppm(const dwt_image *image)
{
    printf("P6\n%u %u\n255\n", image->width, image->height);
    return fwrite(image->data, 3 * (size_t)image->width, image->height, stdout) == image->height && fflush(stdout) == 0;
}

int main(int argc, char **argv)
{
    dwt_region window;
    if (argc != 3 || sscanf(argv[2], "%9u,%9u,%9u,%9u", &window.x, &window.y, &window.width, &window.height) != 4) {
        fputs("usage: window FILE X,Y,WIDTH,HEIGHT > window.ppm\n", stderr);
        return EXIT_FAILURE;
    }
    FILE *file = fopen(argv[1], "rb");
    if (!file) {
        perror("window");
        return EXIT_FAILURE;
    }

    dwt_context *context;
    dwt_image image = DWT_IMAGE_DEFAULTS;
    int result = EXIT_FAILURE;
    if (dwt_context_create(NULL, &context) != DWT_OK || decode_window(context, file, window, &image) != DWT_OK)
        fprintf(stderr, "window: %s\n", dwt_context_error(context));
    else if (!write_ppm(&image))
        perror("window");
    else
        result = EXIT_SUCCESS;
    dwt_context_destroy(context);
    fclose(file);
    return result;
}
