/*
 * A job's components are taken in stacks: neighbours that are alike, and share their lifts. A stack in one of the
 * common layouts has a first level that reads or writes the pixels itself; any other is converted to planes and back.
 */
#ifndef DWT_CUDA_WAVELET_STACKS_H
#define DWT_CUDA_WAVELET_STACKS_H

#include "lib/cuda/wavelet/bands.h"

/* The pointers are to what belongs to the first component. */
typedef struct dwt_stack {
    const dwt_tile_component *component;
    const dwt_view *views;
    dwt_cuda_band *bands;
    uint32_t count;
    bool colour;        /* it has the colour transform; if it is converted, its three components need not be alike */
    dwt_lift_form form; /* of the lift that meets the pixels */
} dwt_stack;

/* Steps to the job's next stack that is wanted, or returns false. Start from all zeros. */
bool dwt_next_stack(const dwt_cuda_job *job, dwt_stack *stack);

/* One of a stack's components on its own. */
dwt_stack dwt_stack_member(const dwt_stack *stack, uint32_t index);

/* The distance from the first component's pixels to another's. */
static inline ptrdiff_t dwt_stack_offset(const dwt_stack *stack, uint32_t index)
{
    return (ptrdiff_t)((uintptr_t)stack->views[index].data - (uintptr_t)stack->views->data);
}

#endif
