/* Planes of samples: parts of them, copies between their types, and the layout of a tile's data. */
#ifndef DWT_OPENJP2_PLANES_H
#define DWT_OPENJP2_PLANES_H

#include "lib/openjp2/geometry.h"

/* The planes of the same components for one rectangle of the picture. Every row_stride is stated. */
typedef struct plane_set {
    grid_rect area;
    uint32_t reduce, count;
    dwt_plane *planes;
} plane_set;

/* Sizes the planes, whose types and subsampling are set, for rows without gaps. Returns their bytes, or SIZE_MAX. */
size_t planes_shape(const plane_set *set, bool is_aligned);

/* Points them into such bytes, one after another. `is_aligned` starts each on a multiple of 64. */
void planes_place(const plane_set *set, void *bytes, bool is_aligned);

/* The samples of plane `index` in a part of the set's area. */
dwt_plane plane_part(const plane_set *set, uint32_t index, grid_rect part);

/* `to` has the type of `from`, or one of 4 bytes. Only a change of type needs aligned samples. */
void plane_copy(dwt_plane to, dwt_plane from);

void plane_clear(dwt_plane plane);

/* Brings each sample within the plane's depth. */
void plane_clip(dwt_plane plane);

dwt_image image_of_planes(const plane_set *set);

#endif
