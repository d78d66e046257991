#include "cli/commands/drawing.h"

#include "cli/io/samples.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

typedef struct band_statistics {
    double lowest, highest, rms;
} band_statistics;

/* What is not finite counts as 0. */
static double value_at(const npy_array *array, uint32_t plane, uint32_t x, uint32_t y)
{
    const uint64_t index = ((uint64_t)plane * array->height + y) * array->width + x;
    const double value =
        array->is_float ? (double)((const float *)array->data)[index] : ((const int32_t *)array->data)[index];
    return isfinite(value) ? value : 0;
}

/* Over all planes, so that colours keep their balance. */
static band_statistics survey(const npy_array *array, dwt_region band)
{
    band_statistics found = {INFINITY, -INFINITY, 0};
    for (uint32_t plane = 0; plane < array->planes; plane++)
        for (uint32_t y = band.y; y < band.y + band.height; y++)
            for (uint32_t x = band.x; x < band.x + band.width; x++) {
                const double value = value_at(array, plane, x, y);
                found.lowest = value < found.lowest ? value : found.lowest;
                found.highest = value > found.highest ? value : found.highest;
                found.rms += value * value;
            }
    found.rms = sqrt(found.rms / fmax(1, (double)band.width * band.height * array->planes));
    return found;
}

static void paint(const dwt_image *image, const npy_array *array, dwt_region band, double scale, double offset)
{
    const double white = highest_value(image->bits);
    const size_t sample_size = dwt_sample_size(image->type);
    for (uint32_t y = band.y; y < band.y + band.height; y++)
        for (uint32_t x = band.x; x < band.x + band.width; x++)
            for (uint32_t c = 0; c < image->components; c++) {
                const double level = value_at(array, c, x, y) * scale + offset;
                store_sample(image->data, ((size_t)y * image->width + x) * image->components + c, sample_size,
                             (uint32_t)(level < 0       ? 0
                                        : level > white ? white
                                                        : level + 0.5));
            }
}

static bool make_canvas(dwt_image *image, const npy_array *array, uint32_t bits, io_report *report)
{
    *image = (dwt_image)DWT_IMAGE_DEFAULTS;
    image->width = array->width;
    image->height = array->height;
    image->components = array->planes;
    image->alpha = array->planes % 2 == 0 ? DWT_ALPHA_STRAIGHT : DWT_ALPHA_NONE;
    image->type = dwt_sample_type_for(bits, false);
    image->bits = bits;
    assert(image_bytes(image) > 0);
    image->data = malloc(image_bytes(image));
    return image->data || report_no_memory(report);
}

bool draw_bands(dwt_image *image, const npy_array *array, const dwt_transform *transform, io_report *report)
{
    npy_array colours = *array;
    colours.planes -= array->planes % 2 == 0; /* the bands of alpha would only hide the others */
    if (!make_canvas(image, &colours, 8, report))
        return false;
    dwt_region low = {0, 0, array->width, array->height};
    for (uint32_t level = 1; level <= transform->levels; level++) {
        for (dwt_orientation orientation = DWT_BAND_HL; orientation <= DWT_BAND_HH; orientation++) {
            const dwt_region band = dwt_band_region(transform, level, orientation);
            const double rms = survey(&colours, band).rms;
            paint(image, &colours, band, rms > 0 ? 32 / rms : 0, 128); /* black and white at 4 RMS */
        }
        low = dwt_band_region(transform, level, DWT_BAND_LL);
    }
    const band_statistics range = survey(&colours, low);
    const double scale = range.highest > range.lowest ? 255 / (range.highest - range.lowest) : 0;
    paint(image, &colours, low, scale, scale > 0 ? -range.lowest * scale : 128);
    return true;
}

bool draw_samples(dwt_image *image, const npy_array *array, io_report *report)
{
    const dwt_region whole = {0, 0, array->width, array->height};
    const band_statistics range = survey(array, whole);
    /* Thresholded coefficients make 8-bit pictures overshoot, which is no reason to make them 16-bit and dark. */
    if (!make_canvas(image, array, range.highest < 384 ? 8 : 16, report))
        return false;
    if (range.lowest <= -0.5 || range.highest >= highest_value(image->bits) + 0.5)
        report_warn(report, "values from %g to %g are clipped to %u bits; .npy keeps them", range.lowest, range.highest,
                    image->bits);
    paint(image, array, whole, 1, 0);
    return true;
}
