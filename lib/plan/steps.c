#include "lib/plan/steps.h"

#include <math.h>

#include "kernels/common/quantiser.h"

enum {
    GUARD_BITS = 2,
    MOST_EXPONENT = 31,
    MANTISSA_ONE = 1 << 11,
    TABLED_LEVELS = 8,
};

/* log2 of the band's nominal gain (T.800 table E.1). */
static int nominal_gain(uint32_t band)
{
    const dwt_orientation orientation = dwt_band_orientation(band);
    return orientation == DWT_BAND_HH ? 2 : orientation != DWT_BAND_LL;
}

/* Mb of T.800 equation E-2, and the shift of a region of interest (H.1). */
unsigned dwt_band_planes(const dwt_component_coding *coding, uint32_t band)
{
    const unsigned planes = (unsigned)coding->guard_bits + coding->steps[band].exponent;
    return (planes ? planes - 1 : 0) + coding->roi_shift;
}

/* T.800 equation E-3. */
float dwt_band_step(const dwt_component_coding *coding, uint32_t band, unsigned bits)
{
    if (coding->wavelet == DWT_WAVELET_53)
        return 0;
    const dwt_step step = coding->steps[band];
    return ldexpf(1.0f + (float)step.mantissa / MANTISSA_ONE, (int)bits + nominal_gain(band) - step.exponent);
}

/*
 * The energy of a line's synthesis function, low or high, at a level: the sum of squares of what the inverse transform
 * makes of a lone 1. tests/unit/plan/steps.c works the table out again. Past it each level doubles the energy.
 */
static double line_energy(dwt_wavelet wavelet, bool high, uint32_t level)
{
    static const double energies[2][2][TABLED_LEVELS] = {
        {{1.5, 2.75, 5.375, 10.6875, 21.3438, 42.6719, 85.3359, 170.668},
         {0.71875, 0.921875, 1.58594, 3.04297, 6.02148, 12.0107, 24.0054, 48.0027}},
        {{1.96591, 4.12241, 8.41674, 16.9356, 33.9249, 67.8772, 135.768, 271.543},
         {0.520218, 0.967216, 2.07926, 4.30048, 8.68672, 17.4188, 34.8608, 69.7332}},
    };
    if (level == 0)
        return 1;
    const uint32_t tabled = DWT_MIN(level, (uint32_t)TABLED_LEVELS);
    return ldexp(energies[wavelet][high][tabled - 1], (int)(level - tabled));
}

double dwt_band_energy(const dwt_component_coding *coding, uint32_t band)
{
    const dwt_orientation orientation = dwt_band_orientation(band);
    const uint32_t level = dwt_band_level(coding, band);
    return line_energy(coding->wavelet, orientation & 1, level) * line_energy(coding->wavelet, orientation & 2, level);
}

/* The mean of the squares in that column of the inverse RCT or ICT (T.800 G.2, G.3). */
double dwt_colour_energy(dwt_wavelet wavelet, uint32_t component)
{
    static const double energies[2][3] = {{1, 11.0 / 48, 11.0 / 48}, {1, 1.086138, 0.825198}};
    return component < 3 ? energies[wavelet][component] : 1;
}

/* What the exponent of HH has no room for goes into them. */
unsigned dwt_least_guard_bits(unsigned bits)
{
    return (unsigned)DWT_MAX((int)bits + nominal_gain(DWT_BAND_HH) + GUARD_BITS - MOST_EXPONENT, 1);
}

/*
 * The 5/3 analysis gains at most 2.95, 4.92 and 8.23 in LL, HL or LH, and HH, and these exponents hold 4, 8 and 16.
 * Rounding adds up to 1.5 a level before that gain, which matters only for the shallowest samples.
 */
void dwt_choose_lossless_steps(dwt_component_coding *coding, unsigned bits)
{
    const unsigned rounding_bits = coding->levels ? dwt_bit_length(9u * coding->levels - 1) : 0;
    const unsigned range = DWT_MAX(bits, rounding_bits);
    coding->guard_bits = (uint8_t)DWT_MAX(dwt_least_guard_bits(bits), (unsigned)GUARD_BITS);
    for (uint32_t band = 0; band <= 3u * coding->levels; band++)
        coding->steps[band] = (dwt_step){.exponent = range + nominal_gain(band) + GUARD_BITS - coding->guard_bits};
}

/* The nearest step that the format can state, as a fraction of the band's nominal range. */
static dwt_step nearest_step(double fraction)
{
    const int finest = DWT_MAX_WRITTEN_PLANES + 1 - GUARD_BITS;
    int power;
    long mantissa = lround((2 * frexp(fraction, &power) - 1) * MANTISSA_ONE);
    if (mantissa == MANTISSA_ONE) {
        mantissa = 0;
        power++;
    }
    const int exponent = 1 - power;
    if (exponent < 0)
        return (dwt_step){.exponent = 0, .mantissa = MANTISSA_ONE - 1};
    if (exponent > finest)
        return (dwt_step){.exponent = finest};
    return (dwt_step){.exponent = exponent, .mantissa = mantissa};
}

void dwt_choose_lossy_steps(dwt_component_coding *coding, double base_step, const double *factors)
{
    coding->guard_bits = GUARD_BITS;
    for (uint32_t band = 0; band <= 3u * coding->levels; band++)
        coding->steps[band] = nearest_step(ldexp(factors ? base_step * factors[band] : base_step, -nominal_gain(band)) /
                                           sqrt(dwt_band_energy(coding, band)));
}

void dwt_change_guard_bits(dwt_component_coding *coding, unsigned guard_bits)
{
    const int gained = (int)guard_bits - coding->guard_bits;
    coding->guard_bits = (uint8_t)guard_bits;
    for (uint32_t band = 0; coding->wavelet == DWT_WAVELET_53 && band <= 3u * coding->levels; band++)
        coding->steps[band].exponent = DWT_MAX(coding->steps[band].exponent - gained, 0);
    dwt_limit_planes(coding, DWT_MAX_WRITTEN_PLANES);
}

void dwt_limit_planes(dwt_component_coding *coding, unsigned planes)
{
    const unsigned finest = planes + 1 - coding->guard_bits;
    for (uint32_t band = 0; coding->wavelet == DWT_WAVELET_97 && band <= 3u * coding->levels; band++)
        if (coding->steps[band].exponent > finest)
            coding->steps[band] = (dwt_step){.exponent = finest};
}
