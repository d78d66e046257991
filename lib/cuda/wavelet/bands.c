#include "lib/cuda/wavelet/bands.h"

#include <string.h>

enum {
    CACHE_LINE = 128
};

static uint64_t round_up(uint64_t value, uint64_t step)
{
    return DIVANDRND(value, step) * step;
}

static uint32_t left_padding(dwt_rect rect)
{
    return rect.x0 % DWT_LIFT_MOST_COLUMNS;
}

/* Rows that are long enough for it to cost little start on cache lines. */
static uint64_t row_bytes(dwt_rect rect, size_t element_size)
{
    const uint64_t columns = round_up((uint64_t)left_padding(rect) + dwt_rect_width(rect), DWT_LIFT_MOST_COLUMNS);
    const uint64_t bytes = columns * element_size;
    return bytes > 4 * CACHE_LINE ? round_up(bytes, CACHE_LINE) : bytes;
}

static dwt_lift_array array_at(const uint8_t *corner, dwt_rect rect, size_t element_size, uint64_t row, ptrdiff_t plane)
{
    return (dwt_lift_array){(uintptr_t)corner - rect.x0 * element_size - rect.y0 * row, (ptrdiff_t)row, plane};
}

static size_t element_size_of(const dwt_tile_component *component, const dwt_cuda_band *placed)
{
    return placed->quantised ? sizeof(int16_t) : dwt_coefficient_size(component->coefficient_type);
}

dwt_lift_array dwt_band_array(const dwt_tile_component *component, const dwt_cuda_band *placed, uint32_t band,
                              ptrdiff_t plane)
{
    const size_t size = element_size_of(component, &placed[band]);
    return array_at(placed[band].data, dwt_band_coverage(&component->bands[band]), size, placed[band].pitch * size,
                    plane);
}

dwt_status dwt_take_array(dwt_cuda_workspace *workspace, dwt_rect rect, size_t element_size, uint32_t planes,
                          dwt_lift_array *array)
{
    const uint64_t row = row_bytes(rect, element_size);
    const uint8_t *memory = dwt_cuda_take_device(workspace, (size_t)planes * dwt_rect_height(rect), row);
    if (!memory)
        return workspace->queue.diag->status;
    const uint8_t *corner = memory + left_padding(rect) * element_size;
    *array = array_at(corner, rect, element_size, row, (ptrdiff_t)(row * dwt_rect_height(rect)));
    return DWT_OK;
}

static bool same_partition(const dwt_component_coding *a, const dwt_component_coding *b)
{
    return a->levels == b->levels && a->block_width_log2 == b->block_width_log2 &&
           a->block_height_log2 == b->block_height_log2 &&
           !memcmp(a->precinct_width_log2, b->precinct_width_log2, a->levels + 1) &&
           !memcmp(a->precinct_height_log2, b->precinct_height_log2, a->levels + 1);
}

bool dwt_components_are_alike(const dwt_tile_component *a, const dwt_tile_component *b)
{
    const dwt_rect windows[] = {dwt_component_window(a), dwt_component_window(b)};
    return a->coefficient_type == b->coefficient_type && a->top == b->top && a->sampling.dx == b->sampling.dx &&
           a->sampling.dy == b->sampling.dy && !memcmp(&windows[0], &windows[1], sizeof windows[0]) &&
           same_partition(a->coding, b->coding);
}

/* Sets the pitches, and `data` as if the component began at address `*end`, which it moves on. */
static bool lay_out_resolution(const dwt_resolution *resolution, size_t element_size, dwt_cuda_band *placed,
                               uint64_t *end)
{
    dwt_rect coverage[3];
    uint64_t row = 0;
    for (unsigned i = 0; i < resolution->band_count; i++) {
        coverage[i] = dwt_band_coverage(&resolution->bands[i]);
        const uint64_t bytes = dwt_rect_is_empty(coverage[i]) ? 0 : row_bytes(coverage[i], element_size);
        row = DWT_MAX(row, bytes);
    }
    for (unsigned i = 0; i < resolution->band_count; i++) {
        const uint64_t corner = *end + (dwt_rect_is_empty(coverage[i]) ? 0 : left_padding(coverage[i]) * element_size);
        placed[i].data = (uint8_t *)(uintptr_t)corner;
        placed[i].pitch = (uint32_t)(row / element_size);
        const uint64_t height = dwt_rect_height(coverage[i]);
        if (row / element_size > UINT32_MAX || (row && height > (INT64_MAX - *end) / row))
            return false;
        *end += round_up(row * height, CACHE_LINE);
    }
    return true;
}

/* Places `count` alike components. */
static dwt_status place_components(dwt_cuda_workspace *workspace, const dwt_tile_component *component, uint32_t count,
                                   dwt_cuda_band *placed)
{
    uint64_t size = 0;
    for (uint32_t index = 0; index <= component->coding->levels; index++) {
        const dwt_resolution *resolution = &component->resolutions[index];
        dwt_cuda_band *first = placed + (resolution->bands - component->bands);
        if (!lay_out_resolution(resolution, element_size_of(component, first), first, &size))
            return dwt_fail(workspace->queue.diag, DWT_ERROR_LIMIT, "a tile is too large for the GPU's addresses");
    }
    uint8_t *memory = dwt_cuda_take_device(workspace, count, size);
    if (!memory)
        return workspace->queue.diag->status;
    for (uint32_t c = count; c-- > 0;) {
        for (uint32_t b = 0; b < component->band_count; b++)
            placed[c * component->band_count + b] =
                (dwt_cuda_band){memory + c * size + (uintptr_t)placed[b].data, placed[b].pitch, placed[b].quantised};
    }
    return DWT_OK;
}

/* Whether the component that comes `index` after this one can have the same layout. */
static bool lies_alike(const dwt_tile_component *component, const dwt_cuda_band *placed, uint32_t index)
{
    if (!dwt_components_are_alike(component, component + index))
        return false;
    for (uint32_t b = 0; b < component->band_count; b++)
        if (placed[b].quantised != placed[index * component->band_count + b].quantised)
            return false;
    return true;
}

static dwt_status place_job(dwt_cuda_workspace *workspace, const dwt_cuda_job *job)
{
    const dwt_tile_component *components = job->job->plan.components;
    const uint32_t component_count = job->job->plan.component_count;
    dwt_cuda_band *placed = job->bands;
    for (uint32_t c = 0, count; c < component_count; c += count) {
        for (count = 1; c + count < component_count && lies_alike(&components[c], placed, count);)
            count++;
        DWT_TRY(place_components(workspace, &components[c], count, placed));
        placed += count * components[c].band_count;
    }
    return DWT_OK;
}

dwt_status dwt_cuda_list_bands(dwt_cuda_workspace *workspace, dwt_cuda_job *jobs, size_t count)
{
    for (dwt_cuda_job *job = jobs; job < jobs + count; job++) {
        size_t band_count = 0;
        for (uint32_t c = 0; c < job->job->plan.component_count; c++)
            band_count += job->job->plan.components[c].band_count;
        job->bands = dwt_cuda_take_host(workspace, band_count, sizeof *job->bands);
        if (!job->bands)
            return workspace->queue.diag->status;
        memset(job->bands, 0, band_count * sizeof *job->bands);
    }
    return DWT_OK;
}

dwt_status dwt_cuda_place_bands(dwt_cuda_workspace *workspace, const dwt_cuda_job *jobs, size_t count)
{
    for (size_t j = 0; j < count; j++)
        DWT_TRY(place_job(workspace, &jobs[j]));
    return DWT_OK;
}
