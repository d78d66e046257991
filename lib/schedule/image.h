/* Checking a caller's image, and finding a job's samples in it. */
#ifndef DWT_SCHEDULE_IMAGE_H
#define DWT_SCHEDULE_IMAGE_H

#include "lib/schedule/select_backend.h"

dwt_status dwt_check_memory_kind(dwt_memory memory, dwt_diag *diag);

/* Copies the description, and checks its size and types. on_rows stays only if it is to be used. */
dwt_status dwt_copy_in_image(dwt_image *image, const dwt_image *callers, dwt_diag *diag);

/* Checks the pointers and strides. */
dwt_status dwt_check_pixels(dwt_worker *worker, const dwt_image *image, dwt_diag *diag);

/* For an image with on_rows: the size of a row, room for a strip as its data, and the call of the callback. */
static inline size_t dwt_row_bytes(const dwt_image *image)
{
    return (size_t)image->width * image->components * dwt_sample_bytes(image->type);
}
dwt_status dwt_take_strip(dwt_worker *worker, dwt_image *image, uint32_t rows, dwt_diag *diag);
dwt_status dwt_pass_strip(const dwt_image *image, uint32_t y, uint32_t rows, dwt_diag *diag);

/* dwt_image_plane(), for an image that has been copied in. */
dwt_plane dwt_plane_of(const dwt_image *image, uint32_t index);

/* Adds a caller's image, which may be anything, to a workload. It counts as wide if its depth is. */
void dwt_add_to_workload(const dwt_image *callers, dwt_workload *work);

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

/*
 * Room for a decoded component that has no place in the caller's image. On the host it comes from the arena. On the
 * device it lasts until the buffers of that workspace are recycled.
 */
dwt_status dwt_take_component_buffer(dwt_worker *worker, dwt_workspace_role role, dwt_memory memory, dwt_arena *arena,
                                     dwt_sampling sampling, dwt_rect window, dwt_view *view, dwt_diag *diag);
void dwt_recycle_component_buffers(const dwt_worker *worker, dwt_workspace_role role);

/* The smallest that holds such samples. */
dwt_sample_type dwt_type_for(unsigned bits, bool is_signed);
/* The same as the caller sees them, which may be as floats. */
dwt_sample_type dwt_type_of_samples(dwt_sampling sampling);

#endif
