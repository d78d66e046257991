#include "lib/encode/weighting.h"

#include "lib/plan/steps.h"

double dwt_step_factor(const dwt_file_spec *spec, uint32_t component, uint32_t band)
{
    static const double luma[] = {2.5, 1.3, 1, 1}, chroma[] = {4, 2.2, 1.4, 1.1}, diagonal[] = {1.4, 1.4, 1, 1};
    const uint32_t level = dwt_band_level(spec->coding.components, band);
    if (!spec->is_visual || band == 0 || level > DWT_COUNT(luma) || component >= dwt_colour_channels(spec->colour))
        return 1;
    const bool is_chroma = component > 0 && (spec->coding.colour_transform || spec->colour == DWT_COLOUR_YCC);
    return (is_chroma ? chroma : luma)[level - 1] *
           (dwt_band_orientation(band) == DWT_BAND_HH ? diagonal[level - 1] : 1);
}

/* Steps in 8-bit levels. At each, libjpeg's PSNR lies between what a smooth and a busy photograph get here. */
double dwt_step_for_quality(const dwt_file_spec *spec, double quality)
{
    (void)spec;
    static const struct {
        double quality, step;
    } knots[] = {{1, 240},   {5, 140},   {10, 67},  {20, 37},  {30, 28},  {45, 21},
                 {60, 16.2}, {75, 11.1}, {90, 5.4}, {95, 3.5}, {100, 1.1}};
    size_t upper = 1;
    while (upper + 1 < DWT_COUNT(knots) && knots[upper].quality < quality)
        upper++;
    const double share = (quality - knots[upper - 1].quality) / (knots[upper].quality - knots[upper - 1].quality);
    return (knots[upper - 1].step + share * (knots[upper].step - knots[upper - 1].step)) / 256;
}
