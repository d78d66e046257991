/*
 * Host pixels are staged as they lie: components that fill their pixels between them travel as one rectangle and stay
 * interleaved. A component with gaps beside it becomes a plane of its own, so that the gaps are never touched.
 */
#include "lib/cuda/group.h"

#include <string.h>

enum {
    PREFETCH_DISTANCE = 2048 /* bytes; the GPU read the last table, which took it out of this core's cache */
};

static bool is_staged(const dwt_job *job, uint32_t component)
{
    return job->pixels[component].data && !dwt_rect_is_empty(dwt_component_window(&job->plan.components[component]));
}

static bool lie_alike(const dwt_job *job, uint32_t first, uint32_t other)
{
    const dwt_view *a = &job->pixels[first], *b = &job->pixels[other];
    const dwt_rect a_window = dwt_component_window(&job->plan.components[first]);
    const dwt_rect b_window = dwt_component_window(&job->plan.components[other]);
    return b->data && a->sample_stride == b->sample_stride && a->row_stride == b->row_stride &&
           dwt_sample_bytes(a->type) == dwt_sample_bytes(b->type) && !memcmp(&a_window, &b_window, sizeof a_window);
}

/* How many components from `first` on fill whole pixels, in rising or in falling order; 1 if they do not. */
static uint32_t count_interleaved(const dwt_job *job, uint32_t first)
{
    const dwt_view *views = job->pixels + first;
    const ptrdiff_t size = (ptrdiff_t)dwt_sample_bytes(views->type);
    const ptrdiff_t count = views->sample_stride / size;
    if (count < 2 || count > job->plan.component_count - first)
        return 1;
    const ptrdiff_t step = (uintptr_t)views[1].data < (uintptr_t)views[0].data ? -size : size;
    for (uint32_t i = 1; i < count; i++)
        if (!lie_alike(job, first, first + i) || (uintptr_t)views[i].data != (uintptr_t)views->data + i * step)
            return 1;
    return (uint32_t)count;
}

static dwt_cuda_transfer transfer_of(const dwt_job *job, uint32_t first, uint32_t count)
{
    const dwt_view *view = &job->pixels[first];
    const dwt_rect window = dwt_component_window(&job->plan.components[first]);
    const size_t size = dwt_sample_bytes(view->type);
    return (dwt_cuda_transfer){
        .host = DWT_MIN(view->data, view[count - 1].data),
        .element_stride = count > 1 ? (ptrdiff_t)size : view->sample_stride,
        .row_stride = view->row_stride,
        .element_size = size,
        .width = (size_t)dwt_rect_width(window) * count,
        .height = dwt_rect_height(window),
    };
}

static void list_transfers(const dwt_job *job, dwt_cuda_transfers *transfers)
{
    for (uint32_t c = 0, count; c < job->plan.component_count; c += count) {
        count = is_staged(job, c) ? count_interleaved(job, c) : 1;
        if (is_staged(job, c))
            transfers->list[transfers->count++] = transfer_of(job, c, count);
    }
}

/* Sets the job's views from its transfers, and returns the next job's first. */
static const dwt_cuda_transfer *view_on_device(const dwt_job *job, const dwt_cuda_transfer *transfer, dwt_view *views)
{
    for (uint32_t c = 0; c < job->plan.component_count;) {
        if (!is_staged(job, c)) {
            views[c] = (dwt_view){.type = job->pixels[c].type};
            c++;
            continue;
        }
        const uint32_t count = count_interleaved(job, c);
        for (const uint32_t end = c + count; c < end; c++)
            views[c] = (dwt_view){transfer->device + (job->pixels[c].data - transfer->host),
                                  (ptrdiff_t)(count * transfer->element_size), (ptrdiff_t)transfer->pitch,
                                  job->pixels[c].type};
        transfer++;
    }
    return transfer;
}

static dwt_status place_pixels(dwt_cuda_workspace *workspace, dwt_cuda_group *group, size_t host_components)
{
    dwt_view *views = dwt_cuda_take_host(workspace, host_components, sizeof *views);
    group->pixels.list = dwt_cuda_take_host(workspace, host_components, sizeof *group->pixels.list);
    if (!views || !group->pixels.list)
        return workspace->queue.diag->status;
    for (size_t j = 0; j < group->count; j++)
        if (group->jobs[j].job->memory == DWT_MEMORY_HOST)
            list_transfers(group->jobs[j].job, &group->pixels);
    DWT_TRY(dwt_cuda_place_transfers(workspace, &group->pixels));
    const dwt_cuda_transfer *transfer = group->pixels.list;
    for (dwt_cuda_job *placed = group->jobs; placed < group->jobs + group->count; placed++) {
        if (placed->job->memory != DWT_MEMORY_HOST)
            continue;
        placed->pixels = views;
        transfer = view_on_device(placed->job, transfer, views);
        views += placed->job->plan.component_count;
    }
    return DWT_OK;
}

dwt_status dwt_cuda_place_group(dwt_cuda_workspace *workspace, dwt_job *const *jobs, size_t count,
                                dwt_cuda_group *group)
{
    *group = (dwt_cuda_group){.jobs = dwt_cuda_take_host(workspace, count, sizeof *group->jobs), .count = count};
    if (!group->jobs)
        return workspace->queue.diag->status;
    size_t host_components = 0;
    uint64_t blocks = 0;
    for (size_t j = 0; j < count; j++) {
        group->jobs[j] = (dwt_cuda_job){.job = jobs[j], .pixels = jobs[j]->pixels};
        host_components += jobs[j]->memory == DWT_MEMORY_HOST ? jobs[j]->plan.component_count : 0;
        blocks += jobs[j]->plan.block_count;
    }
    if (blocks > INT32_MAX)
        return dwt_fail(workspace->queue.diag, DWT_ERROR_LIMIT, "the GPU takes at most 2^31 code-blocks at once");
    group->block_count = (uint32_t)blocks;
    DWT_TRY(place_pixels(workspace, group, host_components));
    DWT_TRY(dwt_cuda_list_bands(workspace, group->jobs, count));
    dwt_cuda_quantise_bands(group->jobs, count);
    return dwt_cuda_place_bands(workspace, group->jobs, count);
}

bool dwt_cuda_next_band(dwt_cuda_walk *walk)
{
    const dwt_job *job = walk->job->job;
    if (walk->next_component == job->plan.component_count)
        return false;
    walk->component = &job->plan.components[walk->next_component];
    walk->band = &walk->component->bands[walk->next_band];
    walk->place = &walk->job->bands[walk->visited++];
    walk->blocks = job->blocks + walk->band->first_block;
    walk->block_count = (uint32_t)dwt_rect_area(walk->band->grid);
    if (++walk->next_band == walk->component->band_count) {
        walk->next_band = 0;
        walk->next_component++;
    }
    return true;
}

/* As far as the next line of the partition, or the band's end. */
static uint32_t side_from(uint32_t start, uint32_t end, unsigned side_log2)
{
    const uint32_t side = 1u << side_log2;
    return DWT_MIN(side - start % side, end - start);
}

void dwt_cuda_describe_blocks(const dwt_cuda_walk *walk, dwt_cuda_block *records)
{
    if (!walk->block_count)
        return;
    const dwt_band band = *walk->band;
    const dwt_cuda_band place = *walk->place;
    const dwt_rect coverage = dwt_band_coverage(&band);
    const dwt_coefficient_type type = place.quantised ? DWT_COEFFICIENT_I16 : walk->component->coefficient_type;
    const size_t size = dwt_coefficient_size(type);
    const dwt_cuda_block shared = {
        .pitch = place.pitch,
        .step = band.step,
        .type = (uint8_t)type,
        .planes = band.planes,
        .orientation = (uint8_t)band.orientation,
        .style = walk->component->coding->style,
        .roi_shift = walk->component->coding->roi_shift,
    };
    for (uint32_t y = coverage.y0, height; y < coverage.y1; y += height) {
        height = side_from(y, coverage.y1, band.block_height_log2);
        uint8_t *coefficients = place.data + (size_t)(y - coverage.y0) * place.pitch * size;
        for (uint32_t x = coverage.x0, width; x < coverage.x1; x += width, records++) {
            width = side_from(x, coverage.x1, band.block_width_log2);
            __builtin_prefetch((const void *)((uintptr_t)records + PREFETCH_DISTANCE), 1);
            *records = shared;
            records->coefficients = coefficients;
            records->width = (uint16_t)width;
            records->height = (uint16_t)height;
            coefficients += width * size;
        }
    }
}
