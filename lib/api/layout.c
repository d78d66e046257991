#include "lib/api/layout.h"

#include "lib/api/image.h"

dwt_status dwt_open_input(dwt_file *file, dwt_decode_options *options, const dwt_input *input,
                          const dwt_decode_options *callers, dwt_arena *arena, dwt_diag *diag)
{
    dwt_input source = DWT_INPUT_DEFAULTS;
    DWT_TRY(dwt_adopt(&source, input, "dwt_input", diag));
    if (source.size && !source.data && !source.read_at)
        return dwt_invalid(diag, "the input has neither data nor read_at");
    *options = (dwt_decode_options)DWT_DECODE_DEFAULTS;
    if (callers)
        DWT_TRY(dwt_adopt(options, callers, "dwt_decode_options", diag));
    if ((unsigned)options->render > DWT_RENDER_RGB)
        return dwt_invalid(diag, "%d is not a valid render", (int)options->render);
    if (options->component_count && (!options->components || options->component_count > DWT_MAX_COMPONENTS))
        return dwt_invalid(diag, "the list of components is NULL, or longer than %d", DWT_MAX_COMPONENTS);
    return dwt_open_file(file, &source, options->partial, arena, diag);
}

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

static dwt_status check_reduce(const dwt_file *file, uint32_t reduce, dwt_diag *diag)
{
    uint32_t levels = 0;
    for (uint32_t c = 0; c < file->frame.component_count; c++)
        levels = DWT_MAX(levels, file->coding.components[c].levels);
    if (reduce > levels)
        return dwt_invalid(diag, "cannot reduce by %u levels: the file has only %u", reduce, levels);
    return DWT_OK;
}

static dwt_status find_model(const dwt_picture *picture, dwt_render render, dwt_render_model *model, dwt_diag *diag)
{
    static const dwt_render_model models[] = {
        [DWT_COLOUR_GREY] = DWT_MODEL_DIRECT, [DWT_COLOUR_RGB] = DWT_MODEL_RGB,    [DWT_COLOUR_YCC] = DWT_MODEL_YCC,
        [DWT_COLOUR_CMYK] = DWT_MODEL_CMYK,   [DWT_COLOUR_LAB] = DWT_MODEL_DIRECT,
    };
    if (dwt_fills_type(render) && picture->colour == DWT_COLOUR_LAB)
        return dwt_fail(diag, DWT_ERROR_UNSUPPORTED, "converting Lab to grey or RGB is not supported");
    const bool could_be_rgb = picture->channel_count - (picture->alpha != DWT_ALPHA_NONE) >= 3;
    *model = picture->colour != DWT_COLOUR_UNKNOWN ? models[picture->colour]
             : could_be_rgb                        ? DWT_MODEL_RGB
                                                   : DWT_MODEL_DIRECT;
    return DWT_OK;
}

static dwt_output_channel made_from(const dwt_channel *sources, dwt_render_model model, uint32_t primary)
{
    dwt_output_channel channel = {model, primary, sources, {.dx = 1, .dy = 1}, {0}};
    channel.sampling.is_signed = model == DWT_MODEL_DIRECT && sources->is_signed;
    for (unsigned i = 0; i < dwt_model_sources(model); i++)
        channel.sampling.bits = DWT_MAX(channel.sampling.bits, sources[i].bits);
    return channel;
}

/* `index` counts the channels that the render gives, before any are picked. */
static dwt_output_channel rendered_channel(const dwt_picture *picture, dwt_render render, dwt_render_model model,
                                           uint32_t index)
{
    const dwt_channel *first = picture->channels;
    if (render == DWT_RENDER_PICTURE)
        return model == DWT_MODEL_YCC && index < 3 ? made_from(first, model, index)
                                                   : made_from(first + index, DWT_MODEL_DIRECT, 0);
    if (render == DWT_RENDER_GREY)
        return made_from(first, model == DWT_MODEL_YCC ? DWT_MODEL_DIRECT : model, DWT_RENDER_LUMA);
    return model == DWT_MODEL_RGB ? made_from(first + index, DWT_MODEL_DIRECT, 0) : made_from(first, model, index);
}

static dwt_output_channel stored_channel(const dwt_frame *frame, uint32_t index, dwt_channel *source)
{
    const dwt_sampling sampling = frame->components[index];
    *source = (dwt_channel){.component = index, .bits = sampling.bits, .is_signed = sampling.is_signed};
    return (dwt_output_channel){DWT_MODEL_DIRECT, 0, source, sampling, {0}};
}

static dwt_status pick_channels(dwt_layout *layout, const dwt_file *file, const dwt_decode_options *options,
                                dwt_arena *arena, dwt_diag *diag)
{
    const uint32_t counts[] = {[DWT_RENDER_PICTURE] = file->picture.channel_count,
                               [DWT_RENDER_COMPONENTS] = file->frame.component_count,
                               [DWT_RENDER_GREY] = 1,
                               [DWT_RENDER_RGB] = 3};
    const uint32_t available = counts[layout->render];
    dwt_render_model model;
    DWT_TRY(find_model(&file->picture, layout->render, &model, diag));
    layout->channel_count = options->component_count ? options->component_count : available;
    layout->channels = dwt_arena_take(arena, layout->channel_count, sizeof *layout->channels);
    dwt_channel *stored = dwt_arena_take(arena, layout->channel_count, sizeof *stored);
    if (!layout->channels || !stored)
        return dwt_out_of_memory(diag);
    for (uint32_t i = 0; i < layout->channel_count; i++) {
        const uint32_t index = options->component_count ? options->components[i] : i;
        if (index >= available)
            return dwt_invalid(diag, "there is no component %u: they run from 0 to %u", index, available - 1);
        layout->channels[i] = layout->render == DWT_RENDER_COMPONENTS
                                  ? stored_channel(&file->frame, index, &stored[i])
                                  : rendered_channel(&file->picture, layout->render, model, index);
    }
    return DWT_OK;
}

static void level_depths(dwt_layout *layout)
{
    dwt_sampling shared = {.dx = 1, .dy = 1, .is_signed = true};
    for (uint32_t i = 0; i < layout->channel_count; i++) {
        shared.bits = DWT_MAX(shared.bits, layout->channels[i].sampling.bits);
        shared.is_signed &= layout->channels[i].sampling.is_signed;
    }
    if (dwt_fills_type(layout->render))
        shared = (dwt_sampling){.bits = shared.bits > 8 ? 16 : 8, .dx = 1, .dy = 1};
    for (uint32_t i = 0; i < layout->channel_count; i++) {
        dwt_sampling *sampling = &layout->channels[i].sampling;
        layout->rescaled |= layout->render == DWT_RENDER_PICTURE &&
                            (sampling->bits != shared.bits || sampling->is_signed != shared.is_signed);
        *sampling = shared;
    }
}

static bool channels_are_components(const dwt_picture *picture)
{
    for (uint32_t i = 0; i < picture->channel_count; i++)
        if (picture->channels[i].component != i || picture->channels[i].palette)
            return false;
    return true;
}

/* Picked channels keep their meaning as far as they are the first ones, in order. */
static void name_colours(dwt_layout *layout, const dwt_picture *picture, const dwt_decode_options *options)
{
    layout->colour = picture->colour;
    layout->alpha = picture->alpha;
    if (dwt_fills_type(layout->render)) {
        layout->colour = layout->render == DWT_RENDER_RGB ? DWT_COLOUR_RGB : DWT_COLOUR_GREY;
        layout->alpha = DWT_ALPHA_NONE;
    } else if (layout->render == DWT_RENDER_PICTURE && picture->colour == DWT_COLOUR_YCC) {
        layout->colour = DWT_COLOUR_RGB;
    }
    uint32_t in_order = 0;
    if (layout->render != DWT_RENDER_COMPONENTS || channels_are_components(picture))
        while (in_order < layout->channel_count &&
               (!options->component_count || options->components[in_order] == in_order))
            in_order++;
    if (in_order <= dwt_colour_channels(layout->colour))
        layout->alpha = DWT_ALPHA_NONE;
    if (in_order < dwt_colour_channels(layout->colour))
        layout->colour = DWT_COLOUR_UNKNOWN;
}

void dwt_layout_rows(dwt_layout *layout, uint32_t y0, uint32_t y1)
{
    layout->area.y0 = y0;
    layout->area.y1 = y1;
    for (dwt_output_channel *channel = layout->channels; channel < layout->channels + layout->channel_count; channel++)
        channel->area = dwt_rect_subsample(layout->area, channel->sampling.dx, channel->sampling.dy);
}

dwt_status dwt_make_layout(dwt_layout *layout, const dwt_context *context, const dwt_file *file,
                           const dwt_decode_options *options, dwt_arena *arena, dwt_diag *diag)
{
    *layout = (dwt_layout){.render = options->render, .reduce = options->reduce};
    DWT_TRY(dwt_check_pixel_limit(context, dwt_rect_width(file->frame.area), dwt_rect_height(file->frame.area), diag));
    DWT_TRY(check_reduce(file, options->reduce, diag));
    DWT_TRY(find_area(layout, &file->frame, options->region, diag));
    DWT_TRY(pick_channels(layout, file, options, arena, diag));
    if (layout->render != DWT_RENDER_COMPONENTS)
        level_depths(layout);
    dwt_layout_rows(layout, layout->area.y0, layout->area.y1);
    name_colours(layout, &file->picture, options);
    return DWT_OK;
}
