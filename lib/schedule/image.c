#include "lib/schedule/image.h"

#include "lib/base/sized.h"

dwt_sample_type dwt_type_for(unsigned bits, bool is_signed)
{
    if (bits <= 8)
        return is_signed ? DWT_SAMPLE_S8 : DWT_SAMPLE_U8;
    if (bits <= 16)
        return is_signed ? DWT_SAMPLE_S16 : DWT_SAMPLE_U16;
    return is_signed ? DWT_SAMPLE_S32 : DWT_SAMPLE_U32;
}

dwt_sample_type dwt_type_of_samples(dwt_sampling sampling)
{
    if (sampling.is_float)
        return sampling.bits == 16 ? DWT_SAMPLE_F16 : DWT_SAMPLE_F32;
    return dwt_type_for(sampling.bits, sampling.is_signed);
}

static dwt_plane shared_plane(const dwt_image *image, uint32_t index)
{
    const ptrdiff_t size = (ptrdiff_t)dwt_sample_bytes(image->type);
    const ptrdiff_t offset = index * (image->component_stride ? image->component_stride : size);
    return (dwt_plane){
        .data = image->data ? (uint8_t *)image->data + offset : NULL,
        .sample_stride = image->pixel_stride ? image->pixel_stride : image->components * size,
        .row_stride = image->row_stride,
        .width = image->width,
        .height = image->height,
        .dx = 1,
        .dy = 1,
        .type = image->type,
        .bits = image->bits,
    };
}

dwt_plane dwt_plane_of(const dwt_image *image, uint32_t index)
{
    dwt_plane plane = image->planes ? image->planes[index] : shared_plane(image, index);
    const size_t size = dwt_sample_bytes(plane.type);
    if (!plane.sample_stride)
        plane.sample_stride = (ptrdiff_t)size;
    if (!plane.row_stride)
        plane.row_stride = plane.width * plane.sample_stride;
    if (!plane.bits)
        plane.bits = 8 * (uint32_t)size;
    return plane;
}

dwt_status dwt_check_memory_kind(dwt_memory memory, dwt_diag *diag)
{
    if ((unsigned)memory > DWT_MEMORY_DEVICE)
        return dwt_invalid(diag, "there is no kind of memory %d", (int)memory);
    return DWT_OK;
}

dwt_status dwt_copy_in_image(dwt_image *image, const dwt_image *callers, dwt_diag *diag)
{
    *image = (dwt_image)DWT_IMAGE_DEFAULTS;
    DWT_TRY(dwt_copy_in(image, callers, "dwt_image", diag));
    if (!image->width || !image->height)
        return dwt_invalid(diag, "the image is empty: %ux%u", image->width, image->height);
    if (!image->components || image->components > DWT_MAX_COMPONENTS)
        return dwt_invalid(diag, "the image has %u components; JPEG 2000 holds 1 to %d", image->components,
                           DWT_MAX_COMPONENTS);
    for (uint32_t c = 0; c < (image->planes ? image->components : 1); c++) {
        const dwt_sample_type type = image->planes ? image->planes[c].type : image->type;
        if ((unsigned)type > DWT_SAMPLE_F16)
            return dwt_invalid(diag, "there is no sample type %d", (int)type);
    }
    if (image->data || image->planes)
        image->on_rows = NULL;
    if (image->on_rows)
        image->component_stride = image->pixel_stride = image->row_stride = 0;
    return dwt_check_memory_kind(image->memory, diag);
}

dwt_status dwt_take_strip(dwt_worker *worker, dwt_image *image, uint32_t rows, dwt_diag *diag)
{
    dwt_arena_reset(&worker->strip_arena);
    image->data = dwt_arena_take(&worker->strip_arena, rows, dwt_row_bytes(image));
    return image->data ? DWT_OK : dwt_out_of_memory(diag);
}

dwt_status dwt_pass_strip(const dwt_image *image, uint32_t y, uint32_t rows, dwt_diag *diag)
{
    if (!image->on_rows(image->user, y, rows, image->data))
        return dwt_fail(diag, DWT_ERROR_IO, "the callback failed at rows %u to %u", y, y + rows - 1);
    return DWT_OK;
}

static uint64_t distance(ptrdiff_t stride)
{
    return stride < 0 ? 0 - (uint64_t)stride : (uint64_t)stride;
}

/* Either axis may be the outer one, so that a transposed picture needs no copy. */
static bool samples_overlap(const dwt_plane *plane)
{
    const uint64_t across = distance(plane->sample_stride);
    const uint64_t down = distance(plane->row_stride);
    return plane->width > 1 && plane->height > 1 && down <= across * (plane->width - 1) &&
           across <= down * (plane->height - 1);
}

dwt_status dwt_check_pixels(dwt_worker *worker, const dwt_image *image, dwt_diag *diag)
{
    if (image->on_rows)
        return image->memory == DWT_MEMORY_HOST ? DWT_OK : dwt_invalid(diag, "on_rows passes rows in host memory only");
    for (uint32_t c = 0; c < image->components; c++) {
        const dwt_plane plane = dwt_plane_of(image, c);
        const size_t size = dwt_sample_bytes(plane.type);
        if (!plane.width || !plane.height)
            continue;
        if (!plane.data)
            return dwt_invalid(diag, "the pixels of component %u are NULL", c);
        if (((uintptr_t)plane.data | distance(plane.sample_stride) | distance(plane.row_stride)) % size)
            return dwt_invalid(diag, "the pointer and strides of component %u are not all multiples of %zu bytes", c,
                               size);
        if (samples_overlap(&plane))
            return dwt_invalid(diag, "a row stride of %td bytes makes rows of %u pixels overlap", plane.row_stride,
                               plane.width);
        if (image->memory == DWT_MEMORY_DEVICE && (c == 0 || image->planes))
            DWT_TRY(dwt_check_device_memory(worker, plane.data, diag));
    }
    return DWT_OK;
}

void dwt_add_to_workload(const dwt_image *callers, dwt_workload *work)
{
    dwt_image image = DWT_IMAGE_DEFAULTS;
    dwt_diag ignored;
    ignored.status = DWT_OK;
    if (dwt_copy_in(&image, callers, "dwt_image", &ignored) != DWT_OK)
        return;
    work->samples += (double)image.width * image.height * image.components;
    for (uint32_t c = 0; c < (image.planes ? DWT_MIN(image.components, DWT_MAX_COMPONENTS) : 1); c++) {
        const dwt_plane plane = image.planes ? image.planes[c] : (dwt_plane){.type = image.type, .bits = image.bits};
        work->is_wide |= dwt_sample_bytes(plane.type) == 4 && (!plane.bits || plane.bits > DWT_MAX_FUSED_BITS);
    }
    work->on_device |= image.memory == DWT_MEMORY_DEVICE;
    work->on_host |= image.memory == DWT_MEMORY_HOST;
}

dwt_status dwt_take_component_buffer(dwt_worker *worker, dwt_workspace_role role, dwt_memory memory, dwt_arena *arena,
                                     dwt_sampling sampling, dwt_rect window, dwt_view *view, dwt_diag *diag)
{
    const dwt_sample_type type = dwt_type_for(sampling.bits, sampling.is_signed);
    const size_t size = dwt_sample_bytes(type);
    void *buffer;
    if (memory == DWT_MEMORY_DEVICE) {
        const dwt_backend_ops *gpu = worker->runtime->backend_in[memory];
        dwt_workspace *workspace;
        DWT_TRY(dwt_workspace_for(worker, gpu, role, &workspace, diag));
        DWT_TRY(gpu->take_component_buffer(workspace, dwt_rect_area(window) * size, &buffer, diag));
    } else {
        buffer = dwt_arena_take(arena, dwt_rect_area(window), size);
        if (!buffer)
            return dwt_out_of_memory(diag);
    }
    *view = (dwt_view){buffer, (ptrdiff_t)size, (ptrdiff_t)(dwt_rect_width(window) * size), type};
    return DWT_OK;
}

void dwt_recycle_component_buffers(const dwt_worker *worker, dwt_workspace_role role)
{
    dwt_workspace *workspace = worker->workspaces[DWT_MEMORY_DEVICE][role];
    if (workspace)
        worker->runtime->backend_in[DWT_MEMORY_DEVICE]->recycle_component_buffers(workspace);
}
