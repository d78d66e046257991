/* The quality scale, and visual weighting: coarser steps in the bands where the eye sees less, and finer elsewhere. */
#ifndef DWT_ENCODE_WEIGHTING_H
#define DWT_ENCODE_WEIGHTING_H

#include "lib/format/format.h"

/* The base step for a quality from 1 to 100. */
double dwt_step_for_quality(double quality);

/* What the base step is multiplied by in a band; 1 unless the spec is visual and the component is one of its colours.
 */
double dwt_step_factor(const dwt_file_spec *spec, uint32_t component, uint32_t band);

#endif
