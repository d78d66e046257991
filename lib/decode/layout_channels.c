#include "lib/decode/layout_channels.h"

enum {
    MOST_PALETTE_BITS = 16
};

/* From the picture's colours to those that are wanted. */
typedef struct conversion {
    const dwt_picture *picture;
    dwt_colour from, to;
    bool straightens;
    uint32_t channel_count; /* that it gives, before any are picked */
} conversion;

static dwt_colour wanted_colour(const dwt_decode_options *options)
{
    return options->render == DWT_RENDER_GREY  ? DWT_COLOUR_GREY
           : options->render == DWT_RENDER_RGB ? DWT_COLOUR_RGB
                                               : options->colour;
}

static conversion plan_conversion(const dwt_picture *picture, const dwt_decode_options *options)
{
    const dwt_colour own = picture->space.colour, wanted = wanted_colour(options);
    const bool has_alpha = picture->alpha != DWT_ALPHA_NONE;
    conversion plan = {picture, own, own == DWT_COLOUR_YCC ? DWT_COLOUR_RGB : own,
                       options->straighten_alpha && picture->alpha == DWT_ALPHA_PREMULTIPLIED, picture->channel_count};
    if (wanted == DWT_COLOUR_UNKNOWN)
        return plan;
    if (own == DWT_COLOUR_UNKNOWN)
        plan.from = picture->channel_count - has_alpha >= 3 ? DWT_COLOUR_RGB : DWT_COLOUR_GREY;
    plan.to = wanted;
    plan.channel_count = dwt_colour_channels(wanted) + (has_alpha && !dwt_fills_type(options->render));
    return plan;
}

static dwt_output_channel made_from(const dwt_channel *sources, dwt_render_model model, uint32_t primary)
{
    dwt_output_channel channel = {
        .model = model,
        .primary = primary,
        .sources = sources,
        .colour_index = DWT_NOT_A_COLOUR,
        .sampling = {.dx = 1, .dy = 1, .is_signed = model == DWT_MODEL_DIRECT && sources->is_signed}};
    for (unsigned i = 0; i < dwt_model_sources(model); i++)
        channel.sampling.bits = DWT_MAX(channel.sampling.bits, sources[i].bits);
    return channel;
}

/* One of the picture's colour channels, brought to plain levels if it lacks them. */
static dwt_output_channel single_colour(const conversion *plan, uint32_t index)
{
    const dwt_channel *source = &plan->picture->channels[index];
    const bool is_plain = dwt_has_plain_levels(&plan->picture->space, index, source->bits, source->is_signed);
    dwt_output_channel channel =
        made_from(source, is_plain && !plan->straightens ? DWT_MODEL_DIRECT : DWT_MODEL_LEVEL, 0);
    channel.colour_index = index;
    channel.is_lab_chroma = plan->from == DWT_COLOUR_LAB && index > 0;
    return channel;
}

static dwt_output_channel mixed_colour(const conversion *plan, dwt_render_model model, uint32_t primary)
{
    dwt_output_channel channel = made_from(plan->picture->channels, model, primary);
    channel.colour_index = 0;
    channel.is_ink = plan->to == DWT_COLOUR_CMYK;
    return channel;
}

static dwt_output_channel colour_channel(const conversion *plan, uint32_t index)
{
    const uint32_t primary = plan->to == DWT_COLOUR_GREY ? DWT_RENDER_LUMA : index;
    const bool has_chroma = plan->picture->space.matrix != DWT_MATRIX_NONE;
    switch (plan->from) {
    case DWT_COLOUR_YCC:
        return plan->to == DWT_COLOUR_GREY ? single_colour(plan, 0) : mixed_colour(plan, DWT_MODEL_YCC, primary);
    case DWT_COLOUR_CMYK:
        if (plan->to != DWT_COLOUR_CMYK)
            return mixed_colour(plan, has_chroma ? DWT_MODEL_YCCK : DWT_MODEL_CMYK, primary);
        return has_chroma && index < 3 ? mixed_colour(plan, DWT_MODEL_YCC, index) : single_colour(plan, index);
    case DWT_COLOUR_LAB:
    case DWT_COLOUR_RGB:
        if (plan->to == plan->from)
            return single_colour(plan, index);
        return mixed_colour(plan, plan->from == DWT_COLOUR_LAB ? DWT_MODEL_LAB : DWT_MODEL_RGB, primary);
    default:
        return single_colour(plan, 0);
    }
}

static dwt_output_channel converted_channel(const conversion *plan, uint32_t index)
{
    const dwt_channel *after_colours = plan->picture->channels + dwt_colour_channels(plan->from);
    const uint32_t colours = dwt_colour_channels(plan->to);
    if (index >= colours)
        return made_from(after_colours + (index - colours), DWT_MODEL_DIRECT, 0);
    dwt_output_channel channel = colour_channel(plan, index);
    channel.alpha = plan->straightens ? after_colours : NULL;
    return channel;
}

static dwt_output_channel stored_channel(const dwt_frame *frame, uint32_t index, dwt_channel *source)
{
    const dwt_sampling sampling = frame->components[index];
    *source = (dwt_channel){.component = index, .bits = sampling.bits, .is_signed = sampling.is_signed};
    dwt_output_channel channel = made_from(source, DWT_MODEL_DIRECT, 0);
    channel.sampling = sampling;
    return channel;
}

static bool indexes_palette(const dwt_picture *picture, uint32_t component)
{
    for (uint32_t i = 0; i < picture->channel_count; i++)
        if (picture->channels[i].palette && picture->channels[i].component == component)
            return true;
    return false;
}

/* How many channels a dwt_palette on the first component stands for; 0 if it cannot describe the picture. */
static uint32_t count_palette_columns(const dwt_parsed_file *file)
{
    const dwt_picture *picture = &file->picture;
    const dwt_channel *channels = picture->channels;
    uint32_t columns = 0;
    while (columns < picture->channel_count && channels[columns].palette && channels[columns].component == 0 &&
           !channels[columns].is_signed && channels[columns].bits == channels->bits)
        columns++;
    for (uint32_t i = columns; i < picture->channel_count; i++)
        if (channels[i].palette || channels[i].component != i - columns + 1)
            return 0;
    const bool fits = channels->bits <= MOST_PALETTE_BITS && !file->frame.components->is_signed;
    return fits && picture->channel_count - columns + 1 == file->frame.component_count ? columns : 0;
}

static dwt_status pick_channels(dwt_layout *layout, const dwt_parsed_file *file, const conversion *plan,
                                const dwt_decode_options *options, dwt_arena *arena, dwt_diag *diag)
{
    const dwt_picture *picture = &file->picture;
    const bool as_coded = layout->render == DWT_RENDER_AS_CODED;
    const bool stored = layout->render == DWT_RENDER_COMPONENTS || (as_coded && picture->palette_entries);
    const uint32_t available = stored ? file->frame.component_count : plan->channel_count;
    layout->channel_count = options->component_count ? options->component_count : available;
    layout->channels = dwt_arena_take(arena, layout->channel_count, sizeof *layout->channels);
    dwt_channel *sources = dwt_arena_take(arena, layout->channel_count, sizeof *sources);
    if (!layout->channels || !sources)
        return dwt_out_of_memory(diag);
    for (uint32_t i = 0; i < layout->channel_count; i++) {
        const uint32_t index = options->component_count ? options->components[i] : i;
        if (index >= available)
            return dwt_invalid(diag, "there is no component %u: they run from 0 to %u", index, available - 1);
        layout->channels[i] = stored     ? stored_channel(&file->frame, index, &sources[i])
                              : as_coded ? made_from(picture->channels + index, DWT_MODEL_DIRECT, 0)
                                         : converted_channel(plan, index);
        layout->channels[i].is_index = stored && as_coded && indexes_palette(picture, index);
    }
    return DWT_OK;
}

static bool is_made_from_deep(const dwt_frame *frame, const dwt_output_channel *channel)
{
    bool is_deep = channel->alpha && dwt_is_deep(frame->components[channel->alpha->component]);
    for (unsigned i = 0; i < dwt_model_sources(channel->model); i++)
        is_deep |= dwt_is_deep(frame->components[channel->sources[i].component]);
    return is_deep;
}

/* Deep samples are only ever moved. */
static dwt_status pass_deep_channels(dwt_layout *layout, const dwt_frame *frame, uint32_t wanted_bits, dwt_diag *diag)
{
    const bool is_levelled = layout->render != DWT_RENDER_COMPONENTS;
    bool has_deep = false, are_alike = true;
    for (dwt_output_channel *channel = layout->channels; channel < layout->channels + layout->channel_count;
         channel++) {
        if (is_made_from_deep(frame, channel)) {
            const bool is_scaled = dwt_fills_type(layout->render) || (wanted_bits && is_levelled);
            if (is_scaled || channel->model != DWT_MODEL_DIRECT || channel->sources->palette || channel->is_index)
                return dwt_fail(diag, DWT_ERROR_UNSUPPORTED,
                                "floats and samples of more than %d bits cannot be %s; they decode only as coded",
                                DWT_MAX_FUSED_BITS,
                                is_scaled ? "brought to another depth" : "converted to other colours");
            has_deep = true;
            channel->model = DWT_MODEL_BITS;
            channel->sampling.is_float = frame->components[channel->sources->component].is_float;
        }
        const dwt_sampling own = channel->sampling, first = layout->channels->sampling;
        are_alike &= own.bits == first.bits && own.is_signed == first.is_signed && own.is_float == first.is_float;
    }
    if (has_deep && is_levelled && !are_alike)
        return dwt_fail(diag, DWT_ERROR_UNSUPPORTED,
                        "the channels differ in type, and floats and samples of more than %d bits cannot be scaled; "
                        "decode components of one type at a time",
                        DWT_MAX_FUSED_BITS);
    return DWT_OK;
}

/* Gives every channel one depth, one sign and the full size. */
static dwt_status level_depths(dwt_layout *layout, uint32_t wanted_bits, dwt_diag *diag)
{
    dwt_sampling shared = {.dx = 1, .dy = 1, .is_signed = true, .is_float = layout->channels->sampling.is_float};
    bool has_index = false;
    for (uint32_t i = 0; i < layout->channel_count; i++) {
        shared.bits = DWT_MAX(shared.bits, layout->channels[i].sampling.bits);
        shared.is_signed &= layout->channels[i].sampling.is_signed;
        has_index |= layout->channels[i].is_index;
    }
    if (wanted_bits && shared.bits > wanted_bits && (wanted_bits == 16 || has_index))
        return dwt_fail(diag, DWT_ERROR_SAMPLE_RANGE, "%s of %u bits cannot keep their values in %u",
                        has_index ? "indices" : "samples", shared.bits, wanted_bits);
    layout->scales_white = dwt_fills_type(layout->render) || wanted_bits == 8;
    layout->widened_bits = wanted_bits == 16 ? 16 : 0;
    if (layout->scales_white)
        shared = (dwt_sampling){.bits = shared.bits > 8 && wanted_bits != 8 ? 16 : 8, .dx = 1, .dy = 1};
    for (dwt_output_channel *channel = layout->channels; channel < layout->channels + layout->channel_count;
         channel++) {
        layout->rescaled |= !layout->scales_white && !channel->is_index &&
                            (channel->sampling.bits != shared.bits || channel->sampling.is_signed != shared.is_signed);
        channel->sampling = shared;
    }
    return DWT_OK;
}

static bool channels_are_components(const dwt_picture *picture)
{
    for (uint32_t i = 0; i < picture->channel_count; i++)
        if (picture->channels[i].component != i || picture->channels[i].palette)
            return false;
    return true;
}

/* Picked channels keep their meaning as far as they are the first ones, in order. */
static void name_colours(dwt_layout *layout, const dwt_parsed_file *file, const conversion *plan,
                         const dwt_decode_options *options)
{
    const dwt_picture *picture = &file->picture;
    const bool as_coded = layout->render == DWT_RENDER_AS_CODED;
    const bool unconverted = as_coded || layout->render == DWT_RENDER_COMPONENTS;
    layout->colour = unconverted ? plan->from : plan->to;
    layout->alpha = dwt_fills_type(layout->render) ? DWT_ALPHA_NONE
                    : plan->straightens            ? DWT_ALPHA_STRAIGHT
                                                   : picture->alpha;

    uint32_t in_order = 0;
    while (in_order < layout->channel_count && (!options->component_count || options->components[in_order] == in_order))
        in_order++;
    if (as_coded && in_order && picture->palette_entries && !dwt_has_coded_colours(picture))
        layout->palette_columns = count_palette_columns(file);
    if (layout->palette_columns)
        in_order += layout->palette_columns - 1;
    else if (unconverted && (as_coded ? picture->palette_entries : !channels_are_components(picture)))
        in_order = 0;

    if (in_order <= dwt_colour_channels(layout->colour))
        layout->alpha = DWT_ALPHA_NONE;
    if (in_order < dwt_colour_channels(layout->colour))
        layout->colour = DWT_COLOUR_UNKNOWN;
    /* No dwt_colour names such samples, so they are plain bands. */
    if (unconverted && dwt_has_coded_colours(picture)) {
        layout->colour = DWT_COLOUR_GREY;
        layout->alpha = DWT_ALPHA_NONE;
    }
}

/* A note that does not suit the samples is passed over. */
static uint32_t white_of(const dwt_parsed_file *file)
{
    const dwt_sampling *components = file->frame.components;
    for (uint32_t c = 0; c < file->frame.component_count; c++)
        if (components[c].is_signed || components[c].bits != components->bits || dwt_is_deep(components[c]))
            return 0;
    const dwt_picture *picture = &file->picture;
    const bool is_plain = !picture->palette_entries && !picture->space.matrix &&
                          picture->space.colour != DWT_COLOUR_LAB && !dwt_has_coded_colours(picture);
    return is_plain && file->notes.maximum >> components->bits == 0 ? file->notes.maximum : 0;
}

dwt_status dwt_choose_channels(dwt_layout *layout, const dwt_parsed_file *file, const dwt_decode_options *options,
                               dwt_arena *arena, dwt_diag *diag)
{
    const char *unsupported = file->picture.space.unsupported;
    if (unsupported && layout->render != DWT_RENDER_COMPONENTS && layout->render != DWT_RENDER_AS_CODED)
        return dwt_fail(diag, DWT_ERROR_UNSUPPORTED,
                        "converting colours from %s is not supported; they decode only as coded", unsupported);
    const conversion plan = plan_conversion(&file->picture, options);
    layout->white = white_of(file);
    DWT_TRY(pick_channels(layout, file, &plan, options, arena, diag));
    DWT_TRY(pass_deep_channels(layout, &file->frame, options->bits, diag));
    if (layout->render != DWT_RENDER_COMPONENTS)
        DWT_TRY(level_depths(layout, options->bits, diag));
    name_colours(layout, file, &plan, options);
    return DWT_OK;
}
