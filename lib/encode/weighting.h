/* Visual weighting: coarser steps in the bands where the eye sees less. */
#ifndef DWT_ENCODE_WEIGHTING_H
#define DWT_ENCODE_WEIGHTING_H

#include "lib/format/format.h"

/* What a 9/7 band's step is multiplied by; 1 unless the spec is visual. */
double dwt_step_factor(const dwt_file_spec *spec, uint32_t component, uint32_t band);

/* The base step for a quality from 1 to 100. */
double dwt_step_for_quality(const dwt_file_spec *spec, double quality);

#endif
