#include "lib/decode/channel_map.h"

#include "lib/schedule/image.h"

typedef struct mapper {
    dwt_channel_map *map;
    dwt_worker *worker;
    dwt_arena *arena;
    const dwt_parsed_file *file;
    const dwt_layout *layout;
    uint32_t *uses; /* for each component: by how many channels */
    dwt_diag *diag;
} mapper;

static int32_t lowest_value(unsigned bits, bool is_signed)
{
    return is_signed ? INT32_MIN >> (32 - bits) : 0;
}

static uint32_t spread_of(unsigned bits)
{
    return (uint32_t)(((uint64_t)1 << bits) - 1);
}

static bool type_holds(dwt_sample_type type, dwt_sampling sampling)
{
    const size_t room = 8 * dwt_sample_bytes(type);
    if (sampling.is_float || dwt_sample_is_float(type))
        return type == dwt_type_of_samples(sampling);
    if (dwt_sample_is_signed(type))
        return sampling.bits + (size_t)!sampling.is_signed <= room;
    return !sampling.is_signed && sampling.bits <= room;
}

static dwt_status check_target(const dwt_layout *layout, uint32_t index, const dwt_plane *plane, dwt_diag *diag)
{
    const dwt_output_channel *channel = &layout->channels[index];
    if (plane->width != dwt_rect_width(channel->area) || plane->height != dwt_rect_height(channel->area))
        return dwt_invalid(diag, "component %u decodes to %ux%u pixels, but the output has %ux%u", index,
                           dwt_rect_width(channel->area), dwt_rect_height(channel->area), plane->width, plane->height);
    if (dwt_fills_type(layout->render)) {
        if (plane->type != DWT_SAMPLE_U8 && plane->type != DWT_SAMPLE_U16 && plane->type != DWT_SAMPLE_F32)
            return dwt_invalid(diag, "grey and RGB are rendered only as U8, U16 or F32");
    } else if (plane->type == DWT_SAMPLE_F32 && !channel->sampling.is_float) {
        return dwt_invalid(diag, "component %u has integers, which become floats only when rendered as grey or RGB",
                           index);
    } else if (!type_holds(plane->type, channel->sampling)) {
        return dwt_invalid(diag, "the type of component %u cannot hold %s samples of %u bits", index,
                           channel->sampling.is_float    ? "floating-point"
                           : channel->sampling.is_signed ? "signed"
                                                         : "unsigned",
                           channel->sampling.bits);
    }
    return DWT_OK;
}

dwt_status dwt_check_targets(const dwt_layout *layout, const dwt_image *image, dwt_diag *diag)
{
    if (image->components != layout->channel_count)
        return dwt_invalid(diag, "the image has %u components, but the file gives %u", image->components,
                           layout->channel_count);
    for (uint32_t i = 0; i < layout->channel_count; i++) {
        const dwt_plane plane = dwt_plane_of(image, i);
        DWT_TRY(check_target(layout, i, &plane, diag));
    }
    return DWT_OK;
}

/* Pixel p lies at p << shift, and takes the last sample at or before it, or the component's first if there is none. */
static dwt_render_axis resampling_axis(uint32_t from, uint32_t to, uint32_t shift, uint32_t factor,
                                       uint32_t first_sample, uint32_t *start)
{
    from <<= shift;
    *start = DWT_MAX(from / factor, first_sample);
    const uint32_t last = DWT_MAX(((to - 1) << shift) / factor, first_sample);
    return (dwt_render_axis){factor, shift, from % factor, *start - from / factor, last + 1 - *start};
}

/* The next value up, unless there is none. */
static int32_t nudge_for(const dwt_layout *layout, dwt_sampling sampling)
{
    const int32_t highest = lowest_value(sampling.bits, sampling.is_signed) +
                            (int32_t)(layout->white ? layout->white : spread_of(sampling.bits));
    return layout->avoided.rule != DWT_NO_DATA_KEEP ? 0 : layout->avoided.value < highest ? 1 : -1;
}

static dwt_status map_source(const mapper *state, const dwt_output_channel *target, const dwt_channel *channel,
                             uint32_t colour_index, dwt_render_source *source)
{
    const dwt_layout *layout = state->layout;
    const uint32_t shift = layout->decimates ? layout->reduce : 0;
    const dwt_frame *frame = &state->file->frame;
    const dwt_sampling sampling = frame->components[channel->component];
    const dwt_rect whole =
        dwt_rect_reduce(dwt_rect_subsample(frame->area, sampling.dx, sampling.dy), layout->reduce - shift);
    if (dwt_rect_is_empty(whole))
        return dwt_fail(state->diag, DWT_ERROR_UNSUPPORTED, "component %u has no samples to make a picture from",
                        channel->component);
    const dwt_rect area = target->area;
    dwt_rect *window = &state->map->windows[channel->component];
    const uint32_t spread =
        layout->white ? layout->white : spread_of(target->is_index ? target->sampling.bits : channel->bits);
    const dwt_levels levels =
        colour_index == DWT_NOT_A_COLOUR || layout->white
            ? (dwt_levels){0, (float)spread}
            : dwt_colour_levels(&state->file->picture.space, colour_index, channel->bits, channel->is_signed);
    *source = (dwt_render_source){
        .across = resampling_axis(area.x0, area.x1, shift, sampling.dx / target->sampling.dx, whole.x0, &window->x0),
        .down = resampling_axis(area.y0, area.y1, shift, sampling.dy / target->sampling.dy, whole.y0, &window->y0),
        .palette = channel->palette,
        .palette_entries = state->file->picture.palette_entries,
        .no_data = layout->avoided.value,
        .nudge = nudge_for(layout, sampling),
        .lowest = lowest_value(channel->bits, channel->is_signed),
        .spread = spread,
        .zero = levels.zero,
        .span = levels.span,
    };
    window->x1 = window->x0 + source->across.count;
    window->y1 = window->y0 + source->down.count;
    dwt_view *view = &state->map->views[channel->component];
    if (!view->data)
        DWT_TRY(dwt_take_component_buffer(state->worker, DWT_WORKSPACE_MAIN, state->map->memory, state->arena, sampling,
                                          *window, view, state->diag));
    source->samples = *view;
    return DWT_OK;
}

static bool needs_no_rendering(const mapper *state, const dwt_output_channel *channel, dwt_sampling wanted)
{
    const dwt_channel *source = channel->sources;
    const dwt_sampling stored = state->file->frame.components[source->component];
    const dwt_layout *layout = state->layout;
    const bool guarded =
        layout->avoided.rule == DWT_NO_DATA_KEEP || (layout->white && (layout->scales_white || !layout->is_exact));
    /* The wide path puts singles back in their own order as it stores them. */
    const bool is_as_stored =
        channel->model == DWT_MODEL_DIRECT || (channel->model == DWT_MODEL_BITS && stored.bits > DWT_MAX_FUSED_BITS);
    return is_as_stored && !source->palette && !guarded && !layout->decimates && state->uses[source->component] == 1 &&
           stored.bits == wanted.bits && stored.is_signed == wanted.is_signed && stored.dx == wanted.dx &&
           stored.dy == wanted.dy;
}

static dwt_status map_channel(const mapper *state, const dwt_output_channel *channel, const dwt_plane *plane)
{
    dwt_channel_map *map = state->map;
    dwt_sampling wanted = channel->sampling;
    if (dwt_fills_type(state->layout->render))
        wanted.bits = (uint8_t)(8 * dwt_sample_bytes(plane->type));
    if (dwt_rect_is_empty(channel->area))
        return DWT_OK;
    if (needs_no_rendering(state, channel, wanted)) {
        map->windows[channel->sources->component] = channel->area;
        map->views[channel->sources->component] = dwt_view_of(plane);
        return DWT_OK;
    }
    if (!map->tasks && !(map->tasks = dwt_arena_take(state->arena, state->layout->channel_count, sizeof *map->tasks)))
        return dwt_out_of_memory(state->diag);
    dwt_render_task *task = &map->tasks[map->task_count++];
    const dwt_layout *layout = state->layout;
    const uint32_t spread = layout->white && !layout->scales_white ? layout->white : spread_of(wanted.bits);
    const uint32_t middle = (spread + 1) / 2;
    const bool may_overshoot = state->file->coding.components[channel->sources->component].wavelet == DWT_WAVELET_97;
    *task = (dwt_render_task){
        .model = channel->model,
        .primary = channel->primary,
        .straightens = channel->alpha,
        .gain = channel->is_ink ? -1 : 1,
        .bias = channel->is_ink          ? 1
                : channel->is_lab_chroma ? (float)middle / (float)spread
                                         : 0,
        .target = dwt_view_of(plane),
        .width = plane->width,
        .height = plane->height,
        .lowest = lowest_value(wanted.bits, wanted.is_signed),
        .spread = spread,
        .greatest = wanted.is_float && may_overshoot ? dwt_greatest_finite(wanted.bits) : 0,
        .magnitude_mask = wanted.is_float ? dwt_float_magnitude_mask(wanted.bits) : 0,
    };
    dwt_chroma_weights(state->file->picture.space.matrix, task->chroma);
    const unsigned count = dwt_model_sources(channel->model);
    for (unsigned i = 0; i < count; i++)
        DWT_TRY(map_source(state, channel, &channel->sources[i], channel->colour_index + i, &task->sources[i]));
    return channel->alpha ? map_source(state, channel, channel->alpha, DWT_NOT_A_COLOUR, &task->sources[count])
                          : DWT_OK;
}

dwt_status dwt_map_channels(dwt_channel_map *map, dwt_worker *worker, const dwt_parsed_file *file,
                            const dwt_layout *layout, const dwt_image *image, dwt_arena *arena, dwt_diag *diag)
{
    const uint32_t components = file->frame.component_count;
    *map = (dwt_channel_map){
        .memory = image->memory,
        .windows = dwt_arena_take_zeroed(arena, components, sizeof(dwt_rect)),
        .views = dwt_arena_take_zeroed(arena, components, sizeof(dwt_view)),
    };
    const mapper state = {map, worker, arena, file, layout, dwt_arena_take_zeroed(arena, components, sizeof(uint32_t)),
                          diag};
    if (!map->windows || !map->views || !state.uses)
        return dwt_out_of_memory(diag);
    for (const dwt_output_channel *channel = layout->channels; channel < layout->channels + layout->channel_count;
         channel++) {
        for (unsigned s = 0; s < dwt_model_sources(channel->model); s++)
            state.uses[channel->sources[s].component]++;
        if (channel->alpha)
            state.uses[channel->alpha->component]++;
    }
    for (uint32_t i = 0; i < layout->channel_count; i++) {
        const dwt_plane plane = dwt_plane_of(image, i);
        DWT_TRY(map_channel(&state, &layout->channels[i], &plane));
    }
    return DWT_OK;
}
