/*
 * Denoises an 8-bit grey picture with the bare 9/7 transform: forward, shrink the detail bands, inverse.
 *
 *     cc denoise.c $(pkg-config --cflags --libs dwt) -o denoise
 *     ./denoise 10 < noisy.pgm > clean.pgm
 *
 * The argument is the noise's standard deviation. The input is a binary PGM without comments.
 */
#include <dwt/dwt.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    LEVELS = 4,
    MAX_SIDE = 65535,
};

static int fail(const char *reason)
{
    fprintf(stderr, "denoise: %s\n", reason);
    return EXIT_FAILURE;
}

static float *read_pgm(uint32_t *width, uint32_t *height)
{
    unsigned maximum;
    if (scanf("P5 %5u %5u %5u%*c", width, height, &maximum) != 3 || maximum != 255 || *width == 0 || *height == 0 ||
        *width > MAX_SIDE || *height > MAX_SIDE)
        return NULL;
    const size_t count = (size_t)*width * *height;
    float *samples = calloc(count, sizeof *samples);
    for (size_t i = 0; samples && i < count; i++) {
        const int byte = getchar();
        if (byte == EOF) {
            free(samples);
            return NULL;
        }
        samples[i] = (float)byte;
    }
    return samples;
}

static bool write_pgm(const float *samples, uint32_t width, uint32_t height)
{
    printf("P5\n%u %u\n255\n", width, height);
    for (size_t i = 0; i < (size_t)width * height; i++)
        putchar(samples[i] < 0 ? 0 : samples[i] > 255 ? 255 : (int)(samples[i] + 0.5f));
    return fflush(stdout) == 0 && !ferror(stdout);
}

/* Soft thresholding: what is smaller than the threshold is taken for noise, and the rest moves towards 0. */
static void shrink_band(float *plane, uint32_t width, dwt_region band, float threshold)
{
    for (uint32_t y = band.y; y < band.y + band.height; y++)
        for (uint32_t x = band.x; x < band.x + band.width; x++) {
            float *value = &plane[(size_t)y * width + x];
            *value = *value > threshold ? *value - threshold : *value < -threshold ? *value + threshold : 0;
        }
}

/*
 * JPEG 2000's filters are not orthonormal. White noise is about as strong in the finest HL and LH bands as in the
 * picture, twice that in HH, and half as strong at each further level.
 */
static void shrink_details(float *plane, const dwt_transform *transform, float sigma)
{
    float threshold = 1.5f * sigma;
    for (uint32_t level = 1; level <= transform->levels; level++, threshold /= 2) {
        shrink_band(plane, transform->width, dwt_band_region(transform, level, DWT_BAND_HL), threshold);
        shrink_band(plane, transform->width, dwt_band_region(transform, level, DWT_BAND_LH), threshold);
        shrink_band(plane, transform->width, dwt_band_region(transform, level, DWT_BAND_HH), 2 * threshold);
    }
}

static dwt_status denoise(dwt_context *context, float *plane, uint32_t width, uint32_t height, float sigma)
{
    dwt_transform transform = DWT_TRANSFORM_DEFAULTS;
    transform.wavelet = DWT_WAVELET_97;
    transform.levels = LEVELS;
    transform.width = width;
    transform.height = height;

    const dwt_status status = dwt_forward(context, &transform, plane, plane);
    if (status != DWT_OK)
        return status;
    shrink_details(plane, &transform, sigma);
    return dwt_inverse(context, &transform, plane, plane);
}

int main(int argc, char **argv)
{
    char *end = NULL;
    const float sigma = argc == 2 ? strtof(argv[1], &end) : 0;
    if (argc != 2 || end == argv[1] || *end || !(sigma >= 0 && sigma <= 255))
        return fail("usage: denoise SIGMA < noisy.pgm > clean.pgm");
    uint32_t width, height;
    float *plane = read_pgm(&width, &height);
    if (!plane)
        return fail("cannot read an 8-bit binary PGM from standard input");

    dwt_context *context;
    int result = EXIT_SUCCESS;
    if (dwt_context_create(NULL, &context) != DWT_OK || denoise(context, plane, width, height, sigma) != DWT_OK)
        result = fail(dwt_context_error(context));
    else if (!write_pgm(plane, width, height))
        result = fail("cannot write standard output");
    dwt_context_destroy(context);
    free(plane);
    return result;
}
