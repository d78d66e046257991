/* Memory that a context allocates for its caller. */
#include "lib/api/allocations.h"
#include "lib/api/context.h"
#include "lib/base/sized.h"
#include "lib/schedule/image.h"

enum {
    PLANE_ALIGNMENT = 256
};

static dwt_status allocate_bytes(dwt_context *context, dwt_memory memory, size_t size, void **pointer)
{
    if (!pointer)
        return dwt_invalid(&context->runtime.diag, "the place for the pointer is NULL");
    *pointer = NULL;
    dwt_allocation *block;
    DWT_TRY(dwt_add_allocation(&context->allocations, dwt_first_worker(context), memory, size, 0, &block));
    *pointer = block->pointer;
    return DWT_OK;
}

dwt_status dwt_allocate(dwt_context *context, dwt_memory memory, size_t size, void **pointer)
{
    return DWT_CALL(context, allocate_bytes(context, memory, size, pointer));
}

void dwt_free(dwt_context *context, void *pointer)
{
    if (context && dwt_is_own_context(context))
        dwt_free_allocation(&context->allocations, pointer);
}

/* Saturates, so that a sum over all components cannot wrap and any limit refuses it. */
static uint64_t plane_size(const dwt_plane *plane)
{
    const uint64_t samples = (uint64_t)plane->width * plane->height;
    return DWT_MIN(samples, (uint64_t)1 << 46) * dwt_sample_bytes(plane->type);
}

static uint64_t padded_plane_size(const dwt_plane *plane)
{
    const uint64_t size = plane_size(plane);
    return DIVANDRND(size, PLANE_ALIGNMENT) * PLANE_ALIGNMENT;
}

static void lay_out_planes(dwt_image *image, dwt_allocation *block)
{
    uint8_t *next = block->pointer;
    for (uint32_t c = 0; c < image->components; c++) {
        dwt_plane *plane = &block->planes[c];
        *plane = image->planes[c];
        plane->data = next;
        plane->sample_stride = (ptrdiff_t)dwt_sample_bytes(plane->type);
        plane->row_stride = plane->width * plane->sample_stride;
        next += padded_plane_size(plane);
    }
    image->planes = block->planes;
}

static dwt_status allocate_image(dwt_context *context, dwt_image *callers)
{
    dwt_image image;
    DWT_TRY(dwt_copy_in_image(&image, callers, &context->runtime.diag));
    DWT_TRY(dwt_check_pixel_limit(&context->runtime, image.width, image.height, &context->runtime.diag));
    uint64_t size = 0;
    for (uint32_t c = 0; c < image.components; c++) {
        const dwt_plane plane = dwt_plane_of(&image, c);
        size += image.planes ? padded_plane_size(&plane) : plane_size(&plane);
    }
    dwt_allocation *block;
    DWT_TRY(dwt_add_allocation(&context->allocations, dwt_first_worker(context), image.memory, size,
                               image.planes ? image.components : 0, &block));
    image.data = block->pointer;
    if (image.planes) {
        lay_out_planes(&image, block);
    } else {
        image.component_stride = (ptrdiff_t)dwt_sample_bytes(image.type);
        image.pixel_stride = image.components * image.component_stride;
        image.row_stride = image.width * image.pixel_stride;
    }
    dwt_copy_out(callers, &image);
    return DWT_OK;
}

dwt_status dwt_image_allocate(dwt_context *context, dwt_image *image)
{
    return DWT_CALL(context, allocate_image(context, image));
}

void dwt_image_free(dwt_context *context, dwt_image *image)
{
    dwt_image copy = DWT_IMAGE_DEFAULTS;
    if (dwt_copy_in(&copy, image, "dwt_image", &(dwt_diag){0}) != DWT_OK)
        return;
    dwt_free(context, copy.data);
    copy.data = NULL;
    copy.planes = NULL;
    dwt_copy_out(image, &copy);
}
