/* The wavelet on whole planes, a sample at a time: slow, and sharing only its arithmetic with the back end. */
#ifndef DWT_TESTS_CPU_REFERENCE_H
#define DWT_TESTS_CPU_REFERENCE_H

#include "lib/base/arena.h"
#include "lib/plan/parameters.h"

typedef union reference_value {
    int32_t integer; /* 5/3 */
    float real;      /* 9/7 */
} reference_value;

typedef struct reference_plane {
    dwt_rect area;
    reference_value *values;
} reference_plane;

/* Of zeros, with the slack that block encoders need. */
reference_plane reference_new(dwt_arena *arena, dwt_rect area);

static inline reference_value *reference_at(reference_plane plane, uint32_t x, uint32_t y)
{
    return plane.values + (size_t)(y - plane.area.y0) * dwt_rect_width(plane.area) + (x - plane.area.x0);
}

/* One level. The first spoils its plane. Bands go by orientation. */
void reference_forward(dwt_arena *arena, dwt_wavelet wavelet, reference_plane plane, reference_plane bands[4]);
reference_plane reference_inverse(dwt_arena *arena, dwt_wavelet wavelet, dwt_rect area, const reference_plane bands[4]);

#endif
