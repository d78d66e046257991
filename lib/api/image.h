/* Checking a caller's image, and finding a job's samples in it. */
#ifndef DWT_API_IMAGE_H
#define DWT_API_IMAGE_H

#include "lib/api/choice.h"

dwt_status dwt_check_memory_kind(dwt_memory memory, dwt_diag *diag);

/* Copies the description, and checks its size and types. on_rows stays only if it is to be used. */
dwt_status dwt_adopt_image(dwt_image *image, const dwt_image *callers, dwt_diag *diag);

/* Checks the pointers and strides. */
dwt_status dwt_check_pixels(dwt_lane *lane, const dwt_image *image, dwt_diag *diag);

/* For an image with on_rows: the size of a row, room for a band as its data, and the call of the callback. */
static inline size_t dwt_row_bytes(const dwt_image *image)
{
    return (size_t)image->width * image->components * dwt_sample_bytes(image->type);
}
dwt_status dwt_take_band(dwt_lane *lane, dwt_image *image, uint32_t rows, dwt_diag *diag);
dwt_status dwt_pass_band(const dwt_image *image, uint32_t y, uint32_t rows, dwt_diag *diag);

/* dwt_image_plane(), for an adopted image. */
dwt_plane dwt_plane_of(const dwt_image *image, uint32_t index);

/* Adds a caller's image, which may be anything, to a workload. */
void dwt_weigh_image(const dwt_image *callers, dwt_workload *work);

static inline dwt_view dwt_view_of(const dwt_plane *plane)
{
    return (dwt_view){plane->data, plane->sample_stride, plane->row_stride, plane->type};
}

/* The part of a view over `whole` that starts at `part`. It has no data if the part is empty. */
static inline dwt_view dwt_view_part(dwt_view view, dwt_rect whole, dwt_rect part)
{
    view.data =
        view.data && !dwt_rect_is_empty(part) ? dwt_view_at(&view, part.x0 - whole.x0, part.y0 - whole.y0) : NULL;
    return view;
}

dwt_sample_type dwt_type_for(unsigned bits, bool is_signed);

#endif
