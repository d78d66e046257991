/*
 * The wavelet in its plainest form, with the library's order of operations. A plane is lifted where it lies: after
 * level n, its low band is the samples whose coordinates are multiples of 2^n.
 */
#ifndef DWT_TEST_CUDA_WAVELET_REFERENCE_H
#define DWT_TEST_CUDA_WAVELET_REFERENCE_H

#include "lib/plan/parameters.h"

typedef union reference_value {
    int32_t integer;
    float real;
} reference_value;

typedef struct reference_plane {
    dwt_rect area;
    dwt_wavelet wavelet;
    reference_value *values;
} reference_plane;

/* Its values are zeros, and are for the caller to free. */
reference_plane reference_create(dwt_rect area, dwt_wavelet wavelet);

/* Takes a band's own coordinates. The LL band of level 0 is the plane itself. */
reference_value *reference_at(const reference_plane *plane, unsigned level, unsigned orientation, uint32_t x,
                              uint32_t y);

void reference_forward(const reference_plane *plane, unsigned levels);

/* Stops when the LL band of level `reduce` is made. */
void reference_inverse(const reference_plane *plane, unsigned levels, unsigned reduce);

#endif
