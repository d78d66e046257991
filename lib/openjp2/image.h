/* Images are plain heap blocks without hidden fields, since clients make and free parts of them. */
#ifndef DWT_OPENJP2_IMAGE_H
#define DWT_OPENJP2_IMAGE_H

#include <openjpeg.h>

#include "lib/openjp2/geometry.h"

/* Room for a component of its stated size, not cleared. False if memory runs out. */
bool image_allocate_samples(opj_image_comp_t *component);

/* Frees the samples, and leaves `count` components of all zeros. The array stays where it is if it has that many. */
bool image_reset_components(opj_image_t *image, uint32_t count);

/* Sets the corners, which stay at full resolution, and the components' origins and sizes. */
void image_set_area(opj_image_t *image, grid_rect area, uint32_t reduce);

#endif
