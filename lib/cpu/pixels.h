/* Between the caller's pixels and lines of coefficients, for components that are handled together. */
#ifndef DWT_CPU_PIXELS_H
#define DWT_CPU_PIXELS_H

#include "kernels/cpu/wavelet/lines.h"
#include "lib/plan/job.h"

/* Samples that one call of a kernel moves: all of a group's if they are interleaved, or else one member's. */
typedef struct dwt_pixel_source {
    dwt_view view; /* of the first channel in memory */
    dwt_packing packing;
    uint8_t members[DWT_MOST_CHANNELS]; /* by channel */
} dwt_pixel_source;

typedef struct dwt_pixels {
    const dwt_line_kernels *kernels;
    dwt_rect window;
    bool has_colour_transform;
    unsigned source_count;
    dwt_pixel_source sources[DWT_MOST_CHANNELS];
} dwt_pixels;

/* How many components, from `first` on, go together: those of a colour transform, or of interleaved pixels. */
uint32_t dwt_pixels_group(const dwt_job *job, uint32_t first);

void dwt_pixels_init(dwt_pixels *pixels, const dwt_line_kernels *kernels, const dwt_job *job, uint32_t first,
                     uint32_t members);

/*
 * Both take columns x0 to x1 of row y, and a line for each member with DWT_VECTOR_SLACK to spare. Loading returns false
 * if a sample does not fit its depth. Storing spoils the lines.
 */
bool dwt_pixels_load(const dwt_pixels *pixels, uint32_t x0, uint32_t x1, uint32_t y, void *const *lines);
void dwt_pixels_store(const dwt_pixels *pixels, uint32_t x0, uint32_t x1, uint32_t y, void *const *lines);

#endif
