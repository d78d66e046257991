/* Step sizes and magnitude planes: reading them from the parameters, and choosing them for the encoder. */
#ifndef DWT_PLAN_STEPS_H
#define DWT_PLAN_STEPS_H

#include "lib/plan/parameters.h"

/* `band` indexes coding->steps throughout. */
static inline dwt_orientation dwt_band_orientation(uint32_t band)
{
    return band ? (dwt_orientation)((band - 1) % 3 + 1) : DWT_BAND_LL;
}

/* 1 is the finest; the LL band shares the last level. */
static inline uint32_t dwt_band_level(const dwt_component_coding *coding, uint32_t band)
{
    return band ? coding->levels - (band - 1) / 3 : coding->levels;
}

/* Mb with any ROI shift. */
unsigned dwt_band_planes(const dwt_component_coding *coding, uint32_t band);

/* In sample units; 0 on the 5/3 path. */
float dwt_band_step(const dwt_component_coding *coding, uint32_t band, unsigned bits);

/* The squared error in a component's samples that an error of 1 in one of the band's coefficients causes. */
double dwt_band_energy(const dwt_component_coding *coding, uint32_t band);

/* The same from a component to the red, green and blue that the colour transform makes of it, as their mean. */
double dwt_colour_energy(dwt_wavelet wavelet, uint32_t component);

/* Sets the guard bits and exponents that hold any content. `bits` counts the extra bit of the RCT's differences. */
void dwt_choose_lossless_steps(dwt_component_coding *coding, unsigned bits);

/* The fewest with which those planes can be stated. */
unsigned dwt_least_guard_bits(unsigned bits);

/* Sets steps that spread the error evenly over the bands. `base_step` is a fraction of the sample range. Any `factors`
 * multiply it, band by band. */
void dwt_choose_lossy_steps(dwt_component_coding *coding, double base_step, const double *factors);

/* Follows either. The 5/3 keeps its planes, and the 9/7 its steps, as far as the exponents reach. */
void dwt_change_guard_bits(dwt_component_coding *coding, unsigned guard_bits);

/* Coarsens any step of the 9/7 that would need more planes. */
void dwt_limit_planes(dwt_component_coding *coding, unsigned planes);

#endif
