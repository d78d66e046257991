#ifndef DWT_TEST_KERNELS_CLASSIC_CUDA_RECORD_H
#define DWT_TEST_KERNELS_CLASSIC_CUDA_RECORD_H

#include "tests/simt/device_test.h"
#include "tests/unit/kernels/classic/cases.h"

/* What the encoder's and the decoder's records of a block share. The coefficients are in device memory. */
static inline dwt_cuda_block record_of(const dwt_block_samples *samples, void *coefficients)
{
    return (dwt_cuda_block){.coefficients = coefficients,
                            .pitch = (uint32_t)samples->pitch,
                            .width = (uint16_t)samples->width,
                            .height = (uint16_t)samples->height,
                            .step = samples->step,
                            .type = (uint8_t)samples->type,
                            .planes = samples->planes,
                            .orientation = (uint8_t)samples->orientation,
                            .style = samples->style};
}

#endif
