/*
 * A visual band's step is the visual scale's step times the band's weight, raised to the scale's strength. Weights are
 * at least 1, and neither step nor strength rises with the quality, so no band's step does.
 *
 * The visual constants were fitted with the HT coder on Kodak's photographs 3, 5, 13 and 23, by SSIMULACRA2.
 * tests/bench/looks.py measures the result.
 */
#include "lib/encode/weighting.h"

#include <math.h>

#include "lib/plan/steps.h"

enum {
    WEIGHTED_LEVELS = 5,
    USUAL_QUALITY = 75, /* whose weights go with a step or a target */
};

typedef struct scale_point {
    double quality;
    double step; /* in 8-bit levels */
    double strength;
} scale_point;

/* At each step, libjpeg's PSNR lies between what a smooth and a busy photograph get here. */
static const scale_point flat_scale[] = {
    {1, 240, 0},   {5, 140, 0},   {10, 67, 0},  {20, 37, 0},  {30, 28, 0},   {45, 21, 0},
    {60, 16.2, 0}, {75, 11.1, 0}, {90, 5.4, 0}, {95, 3.5, 0}, {100, 1.1, 0},
};

/*
 * Each step gives the mean score of libjpeg's 4:2:0 at that quality. The strengths follow the best weights for scores
 * of 50, 75 and 87. The last point is the flat scale's, so that 100 spares every band.
 */
static const scale_point visual_scale[] = {
    {1, 212, 1.2},   {5, 113, 1.2},    {10, 42, 1.2},   {15, 23.9, 1.2}, {20, 17.2, 1.2},
    {30, 10.7, 1.2}, {40, 7.9, 1.2},   {50, 6.9, 1.1},  {60, 5.8, 1.1},  {75, 4.4, 1},
    {85, 3, 1},      {90, 2.35, 0.95}, {95, 1.64, 0.9}, {98, 1.28, 0.8}, {100, 1.1, 0},
};

/*
 * From the finest level; the last column serves all further levels, and LL. These give the fewest bytes for a score of
 * 75. Where coarser chroma gained next to nothing, the finer was kept.
 */
static const double colour_weights[3][WEIGHTED_LEVELS] = {
    {3.25, 1.68, 1.22, 1, 1}, /* Y, and any colour that is not chroma */
    {8, 4.4, 2.5, 1.6, 1.4},  /* Cb */
    {6, 3.4, 2.6, 2.2, 2.1},  /* Cr */
};
static const double diagonal_weights[WEIGHTED_LEVELS] = {1.45, 1.37, 1.22, 1, 1}; /* for HH, on top of those */

static scale_point interpolate(const scale_point *scale, size_t count, double quality)
{
    const scale_point *upper = scale + 1;
    while (upper + 1 < scale + count && upper->quality < quality)
        upper++;
    const scale_point *lower = upper - 1;
    const double share = (quality - lower->quality) / (upper->quality - lower->quality);
    return (scale_point){quality, lower->step + share * (upper->step - lower->step),
                         lower->strength + share * (upper->strength - lower->strength)};
}

double dwt_step_for_quality(double quality)
{
    return interpolate(flat_scale, DWT_COUNT(flat_scale), quality).step / 256;
}

static double band_weight(const dwt_file_spec *spec, uint32_t component, uint32_t band)
{
    const bool has_chroma = spec->coding.colour_transform || spec->colour == DWT_COLOUR_YCC;
    const double *weights = colour_weights[has_chroma && component < 3 ? component : 0];
    if (band == 0)
        return weights[WEIGHTED_LEVELS - 1];
    /* A subsampled component lacks the picture's finest levels. */
    const dwt_sampling *sampling = &spec->frame.components[component];
    const uint32_t lacking = dwt_bit_length(DWT_MAX(sampling->dx, sampling->dy)) - 1;
    const uint32_t level = dwt_band_level(spec->coding.components, band) + lacking;
    const uint32_t column = DWT_MIN(level, (uint32_t)WEIGHTED_LEVELS) - 1;
    return weights[column] * (dwt_band_orientation(band) == DWT_BAND_HH ? diagonal_weights[column] : 1);
}

double dwt_step_factor(const dwt_file_spec *spec, uint32_t component, uint32_t band)
{
    if (!spec->is_visual || component >= dwt_colour_channels(spec->colour))
        return 1;
    const double quality = spec->quality != 0 ? spec->quality : USUAL_QUALITY;
    const scale_point point = interpolate(visual_scale, DWT_COUNT(visual_scale), quality);
    /* An error in a subsampled component spreads over this many pixels. */
    const double pixels = spec->frame.components[component].dx * spec->frame.components[component].dy;
    const double step = point.step / 256 * pow(band_weight(spec, component, band), point.strength) / sqrt(pixels);
    return step / dwt_step_for_quality(quality);
}
