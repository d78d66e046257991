/* From the caller's image and options to the parameters of a file. */
#ifndef DWT_ENCODE_SETTINGS_H
#define DWT_ENCODE_SETTINGS_H

#include "lib/encode/options.h"

/* Takes an image and options that have been copied in. A profile may complete the options. */
dwt_status dwt_make_file_spec(dwt_file_spec *spec, const dwt_image *image, dwt_encode_options *options,
                              dwt_arena *arena, dwt_diag *diag);

/* The base step that the quality or the step gives; 0 with neither. */
double dwt_step_of(const dwt_file_spec *spec, const dwt_encode_options *options);

/* Whether the steps depend on the range that the samples use. */
bool dwt_follows_range(const dwt_file_spec *spec, const dwt_encode_options *options);

/* Sets the wavelet and the steps of every component; a step of 0 is lossless. */
void dwt_set_step(dwt_file_spec *spec, double step);

#endif
