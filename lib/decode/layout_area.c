/* Which part of the picture a decode gives, and at what size. */
#include "lib/decode/layout.h"
#include "lib/decode/layout_channels.h"

static dwt_status find_area(dwt_layout *layout, const dwt_frame *frame, dwt_region region, dwt_diag *diag)
{
    const uint32_t width = dwt_rect_width(frame->area);
    const uint32_t height = dwt_rect_height(frame->area);
    if (!region.x && !region.y && !region.width && !region.height)
        region = (dwt_region){0, 0, width, height};
    if (!region.width || !region.height || (uint64_t)region.x + region.width > width ||
        (uint64_t)region.y + region.height > height)
        return dwt_invalid(diag, "the region %u,%u,%u,%u is empty or not inside the %ux%u picture", region.x, region.y,
                           region.width, region.height, width, height);
    const uint32_t x0 = frame->area.x0 + region.x;
    const uint32_t y0 = frame->area.y0 + region.y;
    layout->area = dwt_rect_reduce((dwt_rect){x0, y0, x0 + region.width, y0 + region.height}, layout->reduce);
    if (dwt_rect_is_empty(layout->area))
        return dwt_invalid(diag, "no pixel of the %ux%u region is left after reducing by %u levels", region.width,
                           region.height, layout->reduce);
    return DWT_OK;
}

static dwt_status check_reduce(const dwt_layout *layout, const dwt_parsed_file *file, dwt_diag *diag)
{
    uint32_t levels = layout->decimates ? DWT_MAX_LEVELS - 1 : 0;
    for (uint32_t c = 0; c < file->frame.component_count && !layout->decimates; c++)
        levels = DWT_MAX(levels, file->coding.components[c].levels);
    if (layout->reduce > levels)
        return dwt_invalid(diag, "cannot reduce by %u levels: the file has only %u", layout->reduce, levels);
    return DWT_OK;
}

/*
 * The wavelet mixes neighbours, which makes nonsense of a palette's indices and of no-data among data. Where the file
 * records that the value does not occur, loss could still produce it.
 */
static dwt_status protect_samples(dwt_layout *layout, const dwt_parsed_file *file, const dwt_decode_options *options,
                                  dwt_diag *diag)
{
    const dwt_notes *notes = &file->notes;
    const dwt_no_data no_data = options->no_data.rule == DWT_NO_DATA_UNSTATED ? notes->no_data : options->no_data;
    const bool is_absent = notes->no_data.rule && notes->no_data.value == no_data.value && !notes->no_data_occurs &&
                           !dwt_frame_is_deep(&file->frame);
    const bool may_occur = no_data.rule == DWT_NO_DATA_KEEP && !is_absent;
    const bool drops_layers = options->layers && options->layers < file->coding.layers;
    if (may_occur && drops_layers)
        return dwt_fail(diag, DWT_ERROR_NO_DATA, "leaving layers out would blend the no-data value %d with data",
                        no_data.value);
    const bool has_indices = file->picture.palette_entries && layout->render != DWT_RENDER_COMPONENTS;
    layout->decimates = layout->reduce && (may_occur || has_indices);
    layout->is_exact = !drops_layers && !options->partial && (!layout->reduce || layout->decimates);
    for (uint32_t c = 0; c < file->frame.component_count; c++)
        layout->is_exact &= file->coding.components[c].wavelet == DWT_WAVELET_53;
    if (no_data.rule == DWT_NO_DATA_KEEP && is_absent && !layout->is_exact)
        layout->avoided = no_data;
    return DWT_OK;
}

void dwt_layout_rows(dwt_layout *layout, uint32_t y0, uint32_t y1)
{
    layout->area.y0 = y0;
    layout->area.y1 = y1;
    for (dwt_output_channel *channel = layout->channels; channel < layout->channels + layout->channel_count; channel++)
        channel->area = dwt_rect_subsample(layout->area, channel->sampling.dx, channel->sampling.dy);
}

dwt_status dwt_make_layout(dwt_layout *layout, const dwt_runtime *runtime, const dwt_parsed_file *file,
                           const dwt_decode_options *options, dwt_arena *arena, dwt_diag *diag)
{
    *layout = (dwt_layout){.render = options->render, .reduce = options->reduce};
    DWT_TRY(dwt_check_pixel_limit(runtime, dwt_rect_width(file->frame.area), dwt_rect_height(file->frame.area), diag));
    DWT_TRY(protect_samples(layout, file, options, diag));
    DWT_TRY(check_reduce(layout, file, diag));
    DWT_TRY(find_area(layout, &file->frame, options->region, diag));
    DWT_TRY(dwt_choose_channels(layout, file, options, arena, diag));
    dwt_layout_rows(layout, layout->area.y0, layout->area.y1);
    return DWT_OK;
}
