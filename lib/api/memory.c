/* Memory that a context allocates for its caller. */
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

#include "lib/api/choice.h"
#include "lib/api/image.h"
#include "lib/base/machine.h"

enum {
    PLANE_ALIGNMENT = 256
};

typedef struct allocation {
    void *pointer;
    dwt_memory memory;
    dwt_context *cuda_owner; /* NULL for the heap */
    dwt_plane planes[];      /* of the image that it was made for, if that has them */
} allocation;

static int compare_pointers(const void *a, const void *b)
{
    const uintptr_t first = (uintptr_t)((const allocation *)a)->pointer;
    const uintptr_t second = (uintptr_t)((const allocation *)b)->pointer;
    return (first > second) - (first < second);
}

static void release(void *record)
{
    allocation *block = record;
    const dwt_context *owner = block->cuda_owner;
    if (owner)
        owner->cuda->release(owner->lanes[0].workspaces[DWT_BACKEND_CUDA], block->memory, block->pointer);
    else
        free(block->pointer);
    free(block);
}

static dwt_status obtain(dwt_context *context, allocation *block, size_t size)
{
    dwt_diag *diag = &context->diag;
    if (block->memory == DWT_MEMORY_DEVICE) {
        if (context->options.backend == DWT_BACKEND_CPU)
            return dwt_invalid(diag, "a context for the CPU has no device memory");
        DWT_TRY(dwt_start_cuda(context, diag));
    } else if (!dwt_expects_cuda(context)) {
        block->pointer = dwt_heap_allocate(size);
        return block->pointer ? DWT_OK : dwt_out_of_memory(diag);
    }
    DWT_TRY(context->cuda->allocate(context->lanes[0].workspaces[DWT_BACKEND_CUDA], block->memory, DWT_MAX(size, 1u),
                                    &block->pointer, diag));
    block->cuda_owner = context;
    return DWT_OK;
}

static dwt_status allocate(dwt_context *context, dwt_memory memory, uint64_t size, uint32_t planes, allocation **result)
{
    DWT_TRY(dwt_check_memory_kind(memory, &context->diag));
    if (memory == DWT_MEMORY_HOST && size > dwt_memory_limit(context))
        return dwt_fail(&context->diag, DWT_ERROR_LIMIT,
                        "%" PRIu64 " bytes are more than the %" PRIu64 " of memory allowed; max_memory raises that",
                        size, dwt_memory_limit(context));
    allocation *block = calloc(1, sizeof *block + planes * sizeof(dwt_plane));
    if (!block)
        return dwt_out_of_memory(&context->diag);
    block->memory = memory;
    dwt_status status = obtain(context, block, size);
    if (status == DWT_OK && !tsearch(block, &context->allocations, compare_pointers))
        status = dwt_out_of_memory(&context->diag);
    if (status == DWT_OK)
        *result = block;
    else
        release(block);
    return status;
}

static dwt_status allocate_bytes(dwt_context *context, dwt_memory memory, size_t size, void **pointer)
{
    if (!pointer)
        return dwt_invalid(&context->diag, "the place for the pointer is NULL");
    *pointer = NULL;
    allocation *block;
    DWT_TRY(allocate(context, memory, size, 0, &block));
    *pointer = block->pointer;
    return DWT_OK;
}

dwt_status dwt_allocate(dwt_context *context, dwt_memory memory, size_t size, void **pointer)
{
    return DWT_CALL(context, allocate_bytes(context, memory, size, pointer));
}

void dwt_free(dwt_context *context, void *pointer)
{
    allocation **found = context && dwt_is_own_context(context)
                             ? tfind(&(allocation){.pointer = pointer}, &context->allocations, compare_pointers)
                             : NULL;
    if (!found)
        return;
    allocation *block = *found;
    tdelete(block, &context->allocations, compare_pointers);
    release(block);
}

void dwt_free_allocations(dwt_context *context)
{
    tdestroy(context->allocations, release);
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

static void lay_out_planes(dwt_image *image, allocation *block)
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
    DWT_TRY(dwt_adopt_image(&image, callers, &context->diag));
    DWT_TRY(dwt_check_pixel_limit(context, image.width, image.height, &context->diag));
    uint64_t size = 0;
    for (uint32_t c = 0; c < image.components; c++) {
        const dwt_plane plane = dwt_plane_of(&image, c);
        size += image.planes ? padded_plane_size(&plane) : plane_size(&plane);
    }
    allocation *block;
    DWT_TRY(allocate(context, image.memory, size, image.planes ? image.components : 0, &block));
    image.data = block->pointer;
    if (image.planes) {
        lay_out_planes(&image, block);
    } else {
        image.component_stride = (ptrdiff_t)dwt_sample_bytes(image.type);
        image.pixel_stride = image.components * image.component_stride;
        image.row_stride = image.width * image.pixel_stride;
    }
    dwt_hand_back(callers, &image);
    return DWT_OK;
}

dwt_status dwt_image_allocate(dwt_context *context, dwt_image *image)
{
    return DWT_CALL(context, allocate_image(context, image));
}

void dwt_image_free(dwt_context *context, dwt_image *image)
{
    dwt_image adopted = DWT_IMAGE_DEFAULTS;
    if (dwt_adopt(&adopted, image, "dwt_image", &(dwt_diag){0}) != DWT_OK)
        return;
    dwt_free(context, adopted.data);
    adopted.data = NULL;
    adopted.planes = NULL;
    dwt_hand_back(image, &adopted);
}
