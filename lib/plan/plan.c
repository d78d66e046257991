#include "lib/plan/plan.h"

#include "kernels/common/lifting.h"
#include "kernels/common/quantiser.h"
#include "lib/plan/steps.h"

/* 16-bit lifting needs a bit for the sign and one for the sum of two neighbours. */
enum {
    MOST_NARROW_PLANES = 13,
    MOST_NARROW_BITS = 12,
};

static void plan_bands(const dwt_tile_component *component, uint32_t index)
{
    const dwt_component_coding *coding = component->coding;
    const dwt_resolution *resolution = &component->resolutions[index];
    const unsigned halved = index > 0;
    for (unsigned i = 0; i < resolution->band_count; i++) {
        dwt_band *band = &resolution->bands[i];
        band->orientation = (dwt_orientation)(i + halved);
        band->area = halved ? dwt_rect_band(resolution->area, band->orientation) : resolution->area;
        band->window = halved ? dwt_rect_band(resolution->span, band->orientation) : resolution->span;
        band->block_width_log2 = DWT_MIN(coding->block_width_log2, resolution->precinct_width_log2 - halved);
        band->block_height_log2 = DWT_MIN(coding->block_height_log2, resolution->precinct_height_log2 - halved);
        band->grid = dwt_rect_cells(band->window, band->block_width_log2, band->block_height_log2);
    }
}

static void plan_resolutions(dwt_tile_component *component, dwt_rect area, dwt_rect window)
{
    const dwt_component_coding *coding = component->coding;
    const uint32_t reach = coding->wavelet == DWT_WAVELET_53 ? DWT_53_REACH : DWT_97_REACH;
    dwt_rect wanted = {0};
    for (uint32_t index = coding->levels + 1; index-- > 0; area = dwt_rect_band(area, DWT_BAND_LL)) {
        if (index == component->top)
            wanted = dwt_rect_intersect(area, window);
        if (dwt_rect_is_empty(wanted))
            wanted = (dwt_rect){0};
        dwt_resolution *resolution = &component->resolutions[index];
        *resolution = (dwt_resolution){
            .area = area,
            .span = dwt_rect_with_reach(wanted, area, index ? reach : 0),
            .wanted = wanted,
            .precincts = dwt_rect_cells(area, coding->precinct_width_log2[index], coding->precinct_height_log2[index]),
            .precinct_width_log2 = coding->precinct_width_log2[index],
            .precinct_height_log2 = coding->precinct_height_log2[index],
            .band_count = index ? 3 : 1,
            .bands = &component->bands[index ? 3 * index - 2 : 0],
        };
        plan_bands(component, index);
        wanted = dwt_rect_band(resolution->span, DWT_BAND_LL);
    }
}

static dwt_status plan_quantisation(dwt_tile_component *component, bool is_wide, dwt_diag *diag)
{
    const dwt_component_coding *coding = component->coding;
    if (is_wide && (coding->coder != DWT_CODER_HT || coding->roi_shift))
        return dwt_fail(diag, DWT_ERROR_UNSUPPORTED, "samples of more than %d bits are supported only %s",
                        DWT_MAX_FUSED_BITS, coding->roi_shift ? "without a region of interest" : "with the HT coder");
    const unsigned limit = is_wide ? DWT_MAX_WIDE_PLANES : DWT_MAX_PLANES;
    unsigned most_planes = 0;
    for (uint32_t i = 0; i < component->band_count; i++) {
        dwt_band *band = &component->bands[i];
        const unsigned planes = dwt_band_planes(coding, i);
        if (planes > limit)
            return dwt_fail(diag, DWT_ERROR_UNSUPPORTED, "a sub-band has %u magnitude planes; at most %u are supported",
                            planes, limit);
        band->planes = (uint8_t)planes;
        band->step = dwt_band_step(coding, i, component->sampling.bits);
        most_planes = DWT_MAX(most_planes, planes);
    }
    if (coding->wavelet == DWT_WAVELET_97)
        component->coefficient_type = DWT_COEFFICIENT_F32;
    else if (most_planes <= MOST_NARROW_PLANES && component->sampling.bits <= MOST_NARROW_BITS)
        component->coefficient_type = DWT_COEFFICIENT_I16;
    else
        component->coefficient_type = DWT_COEFFICIENT_I32;
    return DWT_OK;
}

static dwt_rect window_of(const dwt_selection *selection, const dwt_tile_coding *coding, uint32_t index)
{
    if (!selection)
        return (dwt_rect){0, 0, UINT32_MAX, UINT32_MAX};
    if (coding->colour_transform && index < 3)
        return dwt_rect_enclose(dwt_rect_enclose(selection->windows[0], selection->windows[1]), selection->windows[2]);
    return selection->windows[index];
}

static dwt_status plan_component(dwt_plan *plan, uint32_t index, const dwt_selection *selection, dwt_arena *arena,
                                 dwt_diag *diag)
{
    dwt_tile_component *component = &plan->components[index];
    const uint32_t levels = component->coding->levels;
    const dwt_rect window = window_of(selection, plan->coding, index);
    const uint32_t reduce = selection && !dwt_rect_is_empty(window) ? selection->reduce : 0;
    if (reduce > levels)
        return dwt_fail(diag, DWT_ERROR_INVALID_ARGUMENT, "cannot reduce by %u levels: component %u has only %u",
                        reduce, index, levels);
    component->top = levels - reduce;
    component->band_count = 3 * levels + 1;
    component->resolutions = dwt_arena_take(arena, levels + 1, sizeof(dwt_resolution));
    component->bands = dwt_arena_take(arena, component->band_count, sizeof(dwt_band));
    if (!component->resolutions || !component->bands)
        return dwt_out_of_memory(diag);
    plan_resolutions(component, dwt_rect_subsample(plan->area, component->sampling.dx, component->sampling.dy), window);
    return DWT_OK;
}

static dwt_status number_blocks(dwt_plan *plan, dwt_diag *diag)
{
    uint64_t count = 0;
    for (uint32_t c = 0; c < plan->component_count; c++) {
        for (uint32_t b = 0; b < plan->components[c].band_count; b++) {
            dwt_band *band = &plan->components[c].bands[b];
            band->first_block = (uint32_t)count;
            count += dwt_rect_area(band->grid);
            if (count > INT32_MAX)
                return dwt_fail(diag, DWT_ERROR_LIMIT, "a tile has more than 2^31 code-blocks");
        }
    }
    plan->block_count = (uint32_t)count;
    return DWT_OK;
}

static void match_colour_types(dwt_tile_component *components)
{
    const dwt_coefficient_type first_two = DWT_MAX(components[0].coefficient_type, components[1].coefficient_type);
    const dwt_coefficient_type widest = DWT_MAX(first_two, components[2].coefficient_type);
    for (unsigned c = 0; c < 3; c++)
        components[c].coefficient_type = widest;
}

dwt_status dwt_plan_steps(dwt_plan *plan, dwt_diag *diag)
{
    for (uint32_t c = 0; c < plan->component_count; c++)
        DWT_TRY(plan_quantisation(&plan->components[c], plan->is_wide, diag));
    if (plan->coding->colour_transform)
        match_colour_types(plan->components);
    return DWT_OK;
}

dwt_status dwt_plan_tile(dwt_plan *plan, const dwt_frame *frame, const dwt_tile_coding *coding, uint32_t tile,
                         const dwt_selection *selection, dwt_arena *arena, dwt_diag *diag)
{
    if (selection && selection->keeps_colour_transform && coding->colour_transform) {
        dwt_tile_coding *plain = dwt_arena_take(arena, 1, sizeof *plain);
        if (!plain)
            return dwt_out_of_memory(diag);
        *plain = *coding;
        plain->colour_transform = false;
        coding = plain;
    }
    *plan = (dwt_plan){
        .area = dwt_tile_area(frame, tile),
        .coding = coding,
        .component_count = frame->component_count,
        .components = dwt_arena_take(arena, frame->component_count, sizeof(dwt_tile_component)),
        .is_wide = dwt_frame_is_wide(frame),
    };
    if (!plan->components)
        return dwt_out_of_memory(diag);
    for (uint32_t c = 0; c < plan->component_count; c++) {
        plan->components[c] = (dwt_tile_component){.sampling = frame->components[c], .coding = &coding->components[c]};
        DWT_TRY(plan_component(plan, c, selection, arena, diag));
        plan->samples += dwt_rect_area(dwt_component_window(&plan->components[c]));
    }
    DWT_TRY(dwt_plan_steps(plan, diag));
    return number_blocks(plan, diag);
}

dwt_block_place dwt_locate_block(const dwt_plan *plan, uint32_t index)
{
    dwt_block_place place = {0};
    for (uint32_t end = plan->component_count; end - place.component > 1;) {
        const uint32_t middle = (place.component + end) / 2;
        *(plan->components[middle].bands->first_block <= index ? &place.component : &end) = middle;
    }
    const dwt_tile_component *component = &plan->components[place.component];
    for (place.band = component->band_count - 1; component->bands[place.band].first_block > index;)
        place.band--;
    const dwt_band *band = &component->bands[place.band];
    place.column = band->grid.x0 + (index - band->first_block) % dwt_rect_width(band->grid);
    place.row = band->grid.y0 + (index - band->first_block) / dwt_rect_width(band->grid);
    return place;
}

dwt_status dwt_fail_block(dwt_diag *diag, dwt_status status, const dwt_plan *plan, uint32_t tile, uint32_t index,
                          const char *what)
{
    static const char *const orientations[] = {"LL", "HL", "LH", "HH"};
    const dwt_block_place place = dwt_locate_block(plan, index);
    return dwt_fail(diag, status, "tile %u, component %u, resolution %u, band %s: code-block %u,%u %s", tile,
                    place.component, (place.band + 2) / 3, orientations[dwt_band_orientation(place.band)], place.column,
                    place.row, what);
}
