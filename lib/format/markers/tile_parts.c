/* Where the writer divides a tile into tile-parts (T.800 A.4.2). */
#include "lib/format/format.h"

typedef struct span {
    uint32_t start, end;
} span;

bool dwt_order_divides(dwt_order order, uint32_t layers, dwt_tile_parts division)
{
    if (division >= DWT_TILE_PARTS_BY_LAYER_AND_RESOLUTION)
        return order == DWT_ORDER_LRCP || order == DWT_ORDER_RLCP;
    if (division == DWT_TILE_PARTS_BY_RESOLUTION)
        return order == DWT_ORDER_RLCP || order == DWT_ORDER_RPCL || (order == DWT_ORDER_LRCP && layers == 1);
    return order == (division == DWT_TILE_PARTS_BY_LAYER ? DWT_ORDER_LRCP : DWT_ORDER_CPRL);
}

/* The place of a packet's combination in the progression. The encoder gives all components the same levels. */
static uint32_t combined_place(const dwt_file_spec *spec, uint32_t component, uint32_t resolution, uint32_t layer)
{
    const dwt_tile_coding *coding = &spec->coding;
    const uint32_t pair = coding->order == DWT_ORDER_LRCP ? layer * (coding->components->levels + 1u) + resolution
                                                          : resolution * coding->layers + layer;
    return spec->tile_parts == DWT_TILE_PARTS_BY_ALL_THREE ? pair * spec->frame.component_count + component : pair;
}

/* The resolutions, layers or components that get a part each in one progression. Empty if it is not divided. */
static span divided_span(const dwt_file_spec *spec, uint32_t progression)
{
    const dwt_tile_coding *coding = &spec->coding;
    const dwt_progression whole = {coding->order, UINT32_MAX, 0, UINT32_MAX, 0, UINT32_MAX};
    const dwt_progression *volume = coding->progression_count ? &coding->progressions[progression] : &whole;
    if (!dwt_order_divides(volume->order, coding->layers, spec->tile_parts))
        return (span){0};
    if (spec->tile_parts == DWT_TILE_PARTS_BY_LAYER)
        return (span){0, DWT_MIN(volume->layer_end, coding->layers)};
    if (spec->tile_parts == DWT_TILE_PARTS_BY_COMPONENT)
        return (span){volume->component_start, DWT_MIN(volume->component_end, spec->frame.component_count)};
    uint32_t levels = 0;
    for (uint32_t c = 0; c < spec->frame.component_count; c++)
        levels = DWT_MAX(levels, coding->components[c].levels);
    return (span){volume->resolution_start, DWT_MIN(volume->resolution_end, levels + 1)};
}

static uint32_t parts_before(const dwt_file_spec *spec, uint32_t progression)
{
    uint32_t parts = 0;
    for (uint32_t earlier = 0; earlier < progression; earlier++) {
        const span divided = divided_span(spec, earlier);
        parts += divided.end > divided.start ? divided.end - divided.start : 1;
    }
    return parts;
}

uint32_t dwt_parts_per_tile(const dwt_file_spec *spec)
{
    if (spec->tile_parts >= DWT_TILE_PARTS_BY_LAYER_AND_RESOLUTION)
        return combined_place(spec, spec->frame.component_count - 1, spec->coding.components->levels,
                              spec->coding.layers - 1) +
               1;
    return spec->tile_parts ? parts_before(spec, DWT_MAX(spec->coding.progression_count, 1u)) : 1;
}

uint32_t dwt_part_of_packet(const dwt_file_spec *spec, uint32_t progression, uint32_t component, uint32_t resolution,
                            uint32_t layer)
{
    if (spec->tile_parts >= DWT_TILE_PARTS_BY_LAYER_AND_RESOLUTION)
        return combined_place(spec, component, resolution, layer);
    const span divided = divided_span(spec, progression);
    const uint32_t place = spec->tile_parts == DWT_TILE_PARTS_BY_LAYER       ? layer
                           : spec->tile_parts == DWT_TILE_PARTS_BY_COMPONENT ? component
                                                                             : resolution;
    return parts_before(spec, progression) + (divided.end > divided.start ? place - divided.start : 0);
}
