/*
 * How the codec's coefficients lie in device memory. An array has room for every aligned group of 8 columns that its
 * rectangle meets, so lanes move whole vectors at any edge. The three bands of a level have one pitch. Neighbouring
 * components that are alike lie a fixed distance apart, so that one lift can take them all.
 */
#ifndef DWT_CUDA_WAVELET_BANDS_H
#define DWT_CUDA_WAVELET_BANDS_H

#include "kernels/cuda/wavelet/lift.h"
#include "lib/cuda/stages.h"

bool dwt_components_are_alike(const dwt_tile_component *a, const dwt_tile_component *b);

/* `plane` is the distance to the same band of the next component. */
dwt_lift_array dwt_band_array(const dwt_tile_component *component, const dwt_cuda_band *placed, uint32_t band,
                              ptrdiff_t plane);

/* Takes device memory for a stack of such arrays. */
dwt_status dwt_take_array(dwt_cuda_workspace *workspace, dwt_rect rect, size_t element_size, uint32_t planes,
                          dwt_lift_array *array);

#endif
