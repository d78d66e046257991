#include "lib/openjp2/planes.h"

#include <string.h>

enum {
    PLANE_ALIGNMENT = 64
};

static size_t plane_bytes(const dwt_plane *plane, bool is_aligned)
{
    const size_t size = (size_t)plane->row_stride * plane->height;
    return is_aligned ? roundup(size, (size_t)PLANE_ALIGNMENT) : size;
}

size_t planes_shape(const plane_set *set, bool is_aligned)
{
    const size_t most = PTRDIFF_MAX / 2;
    size_t size = 0;
    for (dwt_plane *plane = set->planes; plane < set->planes + set->count; plane++) {
        const grid_rect samples = rect_samples(set->area, plane->dx, plane->dy, set->reduce);
        if (size > most || rect_area(samples) > most / sizeof(int32_t))
            return SIZE_MAX;
        plane->width = samples.x1 - samples.x0;
        plane->height = samples.y1 - samples.y0;
        plane->row_stride = (ptrdiff_t)(plane->width * dwt_sample_size(plane->type));
        size += plane_bytes(plane, is_aligned);
    }
    return size;
}

void planes_place(const plane_set *set, void *bytes, bool is_aligned)
{
    uint8_t *next = bytes;
    for (dwt_plane *plane = set->planes; plane < set->planes + set->count; plane++) {
        plane->data = next;
        next += plane_bytes(plane, is_aligned);
    }
}

static void *row_of(const dwt_plane *plane, uint32_t y)
{
    return (uint8_t *)plane->data + (ptrdiff_t)y * plane->row_stride;
}

dwt_plane plane_part(const plane_set *set, uint32_t index, grid_rect part)
{
    dwt_plane plane = set->planes[index];
    const grid_rect outer = rect_samples(set->area, plane.dx, plane.dy, set->reduce);
    const grid_rect inner = rect_samples(part, plane.dx, plane.dy, set->reduce);
    plane.width = inner.x1 - inner.x0;
    plane.height = inner.y1 - inner.y0;
    if (rect_area(inner))
        plane.data =
            (uint8_t *)row_of(&plane, inner.y0 - outer.y0) + (inner.x0 - outer.x0) * dwt_sample_size(plane.type);
    return plane;
}

#define WIDEN(type)                                                                                                    \
    for (size_t x = 0; x < width; x++)                                                                                 \
    to[x] = (int32_t)((const type *)from)[x]

static void widen_row(int32_t *restrict to, const void *restrict from, dwt_sample_type type, size_t width)
{
    if (type == DWT_SAMPLE_U8)
        WIDEN(uint8_t);
    else if (type == DWT_SAMPLE_S8)
        WIDEN(int8_t);
    else if (type == DWT_SAMPLE_U16)
        WIDEN(uint16_t);
    else
        WIDEN(int16_t);
}

void plane_copy(dwt_plane to, dwt_plane from)
{
    const size_t size = dwt_sample_size(to.type);
    const bool is_alike = size == dwt_sample_size(from.type);
    for (uint32_t y = 0; y < to.height && to.width; y++) {
        if (is_alike)
            memcpy(row_of(&to, y), row_of(&from, y), to.width * size);
        else
            widen_row(row_of(&to, y), row_of(&from, y), from.type, to.width);
    }
}

void plane_clear(dwt_plane plane)
{
    for (uint32_t y = 0; y < plane.height && plane.width; y++)
        memset(row_of(&plane, y), 0, plane.width * dwt_sample_size(plane.type));
}

#define CLIP(type)                                                                                                     \
    for (size_t x = 0; x < width; x++)                                                                                 \
    ((type *)row)[x] = (type)MAX(MIN((int32_t)((type *)row)[x], most), least)

static void clip_row(void *row, dwt_sample_type type, size_t width, int32_t least, int32_t most)
{
    if (type == DWT_SAMPLE_U8)
        CLIP(uint8_t);
    else if (type == DWT_SAMPLE_S8)
        CLIP(int8_t);
    else if (type == DWT_SAMPLE_U16)
        CLIP(uint16_t);
    else if (type == DWT_SAMPLE_S16)
        CLIP(int16_t);
    else
        CLIP(int32_t); /* OpenJPEG's samples are signed, whatever the component is */
}

void plane_clip(dwt_plane plane)
{
    const bool is_signed = plane.type == DWT_SAMPLE_S8 || plane.type == DWT_SAMPLE_S16 || plane.type == DWT_SAMPLE_S32;
    const int32_t most = (int32_t)((UINT32_C(1) << (plane.bits - is_signed)) - 1);
    for (uint32_t y = 0; y < plane.height; y++)
        clip_row(row_of(&plane, y), plane.type, plane.width, is_signed ? ~most : 0, most);
}

dwt_image image_of_planes(const plane_set *set)
{
    const grid_rect pixels = rect_samples(set->area, 1, 1, set->reduce);
    dwt_image image = DWT_IMAGE_DEFAULTS;
    image.width = pixels.x1 - pixels.x0;
    image.height = pixels.y1 - pixels.y0;
    image.components = set->count;
    image.planes = set->planes;
    return image;
}
