#include "lib/cpu/pixels.h"

#include <string.h>

#include "lib/cpu/rows.h"

static dwt_pixel_source lone_source(const dwt_job *job, uint32_t first, uint8_t member)
{
    const dwt_view *view = &job->pixels[first + member];
    const dwt_sampling *sampling = &job->plan.components[first + member].sampling;
    const dwt_packing packing = {view->sample_stride, 1, (uint8_t)dwt_sample_bytes(view->type), sampling->bits,
                                 sampling->is_signed};
    return (dwt_pixel_source){*view, packing, {member}};
}

static bool are_alike(const dwt_job *job, uint32_t a, uint32_t b)
{
    const dwt_tile_component *first = &job->plan.components[a], *second = &job->plan.components[b];
    const dwt_view *first_view = &job->pixels[a], *second_view = &job->pixels[b];
    const dwt_rect windows[] = {dwt_component_window(first), dwt_component_window(second)};
    return memcmp(&first->sampling, &second->sampling, sizeof first->sampling) == 0 &&
           memcmp(&windows[0], &windows[1], sizeof windows[0]) == 0 &&
           first->coefficient_type == second->coefficient_type && first_view->type == second_view->type &&
           first_view->sample_stride == second_view->sample_stride && first_view->row_stride == second_view->row_stride;
}

/* Whether 3 or 4 components fill their pixels, in any order. If so, `source` is made to move them all. */
static bool interleave(const dwt_job *job, uint32_t first, uint32_t members, dwt_pixel_source *source)
{
    if (members < 3 || members > job->plan.component_count - first)
        return false;
    const dwt_view *views = &job->pixels[first];
    uint8_t lowest = 0;
    for (uint32_t member = 0; member < members; member++) {
        if (!views[member].data || !are_alike(job, first, first + member))
            return false;
        if ((uintptr_t)views[member].data < (uintptr_t)views[lowest].data)
            lowest = (uint8_t)member;
    }
    *source = lone_source(job, first, lowest);
    source->packing.channels = (uint8_t)members;
    const size_t size = source->packing.sample_bytes;
    unsigned filled = 0;
    for (uint32_t member = 0; member < members; member++) {
        const uintptr_t channel = ((uintptr_t)views[member].data - (uintptr_t)source->view.data) / size;
        if (channel >= members)
            return false;
        source->members[channel] = (uint8_t)member;
        filled |= 1u << channel;
    }
    return filled + 1 == 1u << members && source->packing.stride == (ptrdiff_t)(members * size);
}

uint32_t dwt_pixels_group(const dwt_job *job, uint32_t first)
{
    dwt_pixel_source source;
    if (interleave(job, first, 4, &source))
        return 4;
    return (first == 0 && job->plan.coding->colour_transform) || interleave(job, first, 3, &source) ? 3 : 1;
}

void dwt_pixels_init(dwt_pixels *pixels, const dwt_line_kernels *kernels, const dwt_job *job, uint32_t first,
                     uint32_t members)
{
    *pixels = (dwt_pixels){
        .kernels = kernels,
        .window = dwt_component_window(&job->plan.components[first]),
        .has_colour_transform = first == 0 && job->plan.coding->colour_transform,
    };
    if (interleave(job, first, members, &pixels->sources[0])) {
        pixels->source_count = 1;
        return;
    }
    for (uint32_t member = 0; member < members; member++)
        if (job->pixels[first + member].data)
            pixels->sources[pixels->source_count++] = lone_source(job, first, (uint8_t)member);
}

static void order_lines(const dwt_pixel_source *source, void *const *lines, void **by_channel)
{
    for (unsigned channel = 0; channel < source->packing.channels; channel++)
        by_channel[channel] = lines[source->members[channel]];
}

static uint8_t *row_at(const dwt_pixels *pixels, const dwt_pixel_source *source, uint32_t x0, uint32_t x1, uint32_t y)
{
    const dwt_view *view = &source->view;
    uint8_t *row = dwt_view_at(view, x0 - pixels->window.x0, y - pixels->window.y0);
    if (view->sample_stride > 0 && view->sample_stride <= DWT_CACHE_LINE)
        dwt_prefetch(row, (x1 - x0) * (size_t)view->sample_stride, 2 * view->row_stride);
    return row;
}

bool dwt_pixels_load(const dwt_pixels *pixels, uint32_t x0, uint32_t x1, uint32_t y, void *const *lines)
{
    bool fits = true;
    for (const dwt_pixel_source *source = pixels->sources; source < pixels->sources + pixels->source_count; source++) {
        void *by_channel[DWT_MOST_CHANNELS];
        order_lines(source, lines, by_channel);
        const uint8_t *at = row_at(pixels, source, x0, x1, y);
        fits &= pixels->kernels->unpack(&source->packing, at, by_channel, x1 - x0);
    }
    if (pixels->has_colour_transform)
        pixels->kernels->forward_colour(lines, x1 - x0);
    return fits;
}

void dwt_pixels_store(const dwt_pixels *pixels, uint32_t x0, uint32_t x1, uint32_t y, void *const *lines)
{
    const dwt_pixel_source *first = pixels->sources;
    if (pixels->has_colour_transform && first->packing.channels == 3 && first->members[0] == 0 &&
        first->members[1] == 1) {
        pixels->kernels->pack_colour(&first->packing, row_at(pixels, first, x0, x1, y), lines, x1 - x0);
        return;
    }
    if (pixels->has_colour_transform)
        pixels->kernels->inverse_colour(lines, x1 - x0);
    for (const dwt_pixel_source *source = pixels->sources; source < pixels->sources + pixels->source_count; source++) {
        void *by_channel[DWT_MOST_CHANNELS];
        order_lines(source, lines, by_channel);
        uint8_t *at = row_at(pixels, source, x0, x1, y);
        pixels->kernels->pack(&source->packing, at, by_channel, x1 - x0);
    }
}
