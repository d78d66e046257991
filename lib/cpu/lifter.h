/*
 * One level of the wavelet over one patch of one component, a row at a time. It reads `reach` samples around the
 * patch, mirrored at the edges of the span, so patches need nothing of each other and the result does not depend on
 * how a span is cut.
 */
#ifndef DWT_CPU_LIFTER_H
#define DWT_CPU_LIFTER_H

#include "kernels/common/rect.h"
#include "kernels/cpu/wavelet/lines.h"
#include "lib/cpu/rows.h"

typedef struct dwt_lifter {
    const dwt_line_kernels *kernels;
    const dwt_rows *bands; /* by orientation */
    dwt_rect span, patch;
    dwt_rect input;   /* the patch with its reach, within the span */
    int64_t next_row; /* to take, before mirroring */
    dwt_lifting lines;
    /* Whether the kernels can use the bands where they lie, without lines between. */
    bool writes_exactly, reads_inside;
} dwt_lifter;

/* The scratch bytes that a lifter needs for patches up to this width; a multiple of DWT_VECTOR_SLACK. */
size_t dwt_lifter_room(const dwt_line_kernels *kernels, uint32_t width);

/* The patch is not empty, and lies in the span. The scratch is aligned to DWT_VECTOR_SLACK. */
void dwt_lifter_start(dwt_lifter *lifter, const dwt_line_kernels *kernels, dwt_rect span, dwt_rect patch,
                      const dwt_rows bands[4], uint8_t *scratch);

/* Forward: which row it takes next. False once the patch's part of every band is written. */
bool dwt_lifter_wants(const dwt_lifter *lifter, uint32_t *y);
/* The line for that row, from input.x0 to input.x1, which is to be filled and then pushed. */
void *dwt_lifter_line(const dwt_lifter *lifter);
void dwt_lifter_push(dwt_lifter *lifter);

/* Inverse: a line with the patch's part of row y, which the caller may change. The rows are asked for in order. */
void *dwt_lifter_pull(dwt_lifter *lifter, uint32_t y);

#endif
