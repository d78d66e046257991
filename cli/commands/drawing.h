/* Arrays as pictures. The image's pixels are for the caller to free. */
#ifndef DWT_CLI_COMMANDS_DRAWING_H
#define DWT_CLI_COMMANDS_DRAWING_H

#include "cli/image/npy.h"
#include "dwt/dwt.h"

/* The low band from black to white, and each other band about mid-grey at its own scale. */
bool draw_bands(dwt_image *image, const npy_array *array, const dwt_transform *transform, io_report *report);

/* The values themselves, rounded, in 8 bits if they fit and otherwise in 16. */
bool draw_samples(dwt_image *image, const npy_array *array, io_report *report);

#endif
