/* What a file's headers say, and what decoding it would give. */
#include "lib/api/info.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/api/context.h"
#include "lib/base/sized.h"
#include "lib/decode/input.h"
#include "lib/decode/layout.h"
#include "lib/format/metadata.h"
#include "lib/format/pages.h"
#include "lib/plan/steps.h"
#include "lib/schedule/image.h"

bool dwt_recognise(const void *bytes, size_t size)
{
    return dwt_starts_file(bytes, size);
}

static dwt_component_info describe_component(const dwt_parsed_file *file, uint32_t index)
{
    const dwt_sampling sampling = file->frame.components[index];
    const dwt_component_coding *coding = &file->coding.components[index];
    const dwt_rect area = dwt_rect_subsample(file->frame.area, sampling.dx, sampling.dy);
    dwt_component_info info = {
        .width = dwt_rect_width(area),
        .height = dwt_rect_height(area),
        .dx = sampling.dx,
        .dy = sampling.dy,
        .bits = sampling.bits,
        .is_signed = sampling.is_signed,
        .coder = coding->coder,
        .wavelet = coding->wavelet,
        .levels = coding->levels,
        .block = {1u << coding->block_width_log2, 1u << coding->block_height_log2},
        .style = coding->style,
        .guard_bits = coding->guard_bits,
        .derived_steps = coding->derived_steps,
        .step = ldexp(dwt_band_step(coding, 0, sampling.bits), -sampling.bits),
        .roi_shift = coding->roi_shift,
        .is_float = sampling.is_float,
    };
    for (uint32_t resolution = 0; resolution <= coding->levels; resolution++)
        info.precincts[coding->levels - resolution] =
            (dwt_extent){1u << coding->precinct_width_log2[resolution], 1u << coding->precinct_height_log2[resolution]};
    return info;
}

static dwt_info describe_file(const dwt_parsed_file *file, const dwt_component_info *components)
{
    const dwt_frame *frame = &file->frame;
    dwt_info info = {
        .width = dwt_rect_width(frame->area),
        .height = dwt_rect_height(frame->area),
        .components = frame->component_count,
        .x_offset = frame->area.x0,
        .y_offset = frame->area.y0,
        .container = file->brand[0] ? DWT_CONTAINER_BOXES : DWT_CONTAINER_BARE,
        .colour = file->picture.space.colour,
        .alpha = file->picture.alpha,
        .palette_entries = file->picture.palette_entries,
        .icc_profile_size = file->picture.icc_profile_size,
        .profile = file->profile,
        .tile = {frame->tile_width, frame->tile_height},
        .tile_x_offset = frame->tile_x0,
        .tile_y_offset = frame->tile_y0,
        .tiles_across = frame->tiles_across,
        .tiles_down = frame->tiles_down,
        .tile_parts = file->tile_parts,
        .order = file->coding.order,
        .order_changes = file->coding.progression_count,
        .layers = file->coding.layers,
        .colour_transform = file->coding.colour_transform,
        .packed_headers = file->packed_headers,
        .tiles_differ = file->tiles_differ,
        .markers = file->markers,
        .details = components,
        .is_cut = file->is_cut,
        .lacks_tiles = file->lacks_tiles,
        .colour_primaries = file->picture.space.primaries,
        .transfer_function = file->picture.space.transfer,
        .colour_space = file->picture.space.enumerated,
        .no_data = file->notes.no_data,
    };
    memcpy(info.brand, file->brand, sizeof info.brand);
    return info;
}

dwt_status dwt_describe_file(const dwt_parsed_file *file, dwt_info *info, dwt_arena *arena, dwt_diag *diag)
{
    dwt_component_info *components = dwt_arena_take(arena, file->frame.component_count, sizeof *components);
    if (!components)
        return dwt_out_of_memory(diag);
    for (uint32_t c = 0; c < file->frame.component_count; c++)
        components[c] = describe_component(file, c);
    *info = describe_file(file, components);
    info->struct_size = sizeof *info;
    return DWT_OK;
}

static dwt_status read_info(dwt_context *context, const dwt_input *input, dwt_info *callers)
{
    dwt_diag *diag = &context->runtime.diag;
    dwt_arena *arena = &context->descriptions;
    dwt_info info = DWT_INFO_DEFAULTS;
    dwt_decode_options options;
    dwt_parsed_file file;
    DWT_TRY(dwt_copy_in(&info, callers, "dwt_info", diag));
    dwt_arena_reset(arena);
    DWT_TRY(dwt_await_input(dwt_first_worker(context), input));
    DWT_TRY(dwt_open_input(dwt_first_worker(context), &file, &options, input, NULL, arena, diag));
    /* The start of a file is enough to describe it. */
    file.partial = true;
    DWT_TRY(dwt_index_tiles(&file, arena, diag));
    DWT_TRY(dwt_scan_tile_headers(&file, arena, diag));
    DWT_TRY(dwt_describe_file(&file, &info, arena, diag));
    dwt_copy_out(callers, &info);
    return DWT_OK;
}

dwt_status dwt_read_info(dwt_context *context, const dwt_input *input, dwt_info *info)
{
    return DWT_CALL(context, read_info(context, input, info));
}

const dwt_component_info *dwt_info_component(const dwt_info *info, uint32_t index)
{
    const bool has_details =
        info && info->struct_size >= offsetof(dwt_info, details) + sizeof info->details && info->details;
    return has_details && index < info->components ? (const dwt_component_info *)info->details + index : NULL;
}

static dwt_status list_pages(dwt_context *context, const dwt_input *callers, dwt_pages *pages)
{
    dwt_diag *diag = &context->runtime.diag;
    dwt_input input;
    const uint8_t *device_bytes;
    DWT_TRY(dwt_await_input(dwt_first_worker(context), callers));
    DWT_TRY(dwt_copy_in_input(dwt_first_worker(context), &input, callers, &device_bytes, &pages->arena, diag));
    if (input.file)
        return dwt_invalid(diag, "an open file is one page; find the pages before opening it");
    return dwt_find_pages(&input, pages, diag);
}

static dwt_status find_pages(dwt_context *context, const dwt_input *input, dwt_pages **pages)
{
    if (!pages)
        return dwt_invalid(&context->runtime.diag, "the place for the pages is NULL");
    *pages = NULL;
    dwt_pages *found = calloc(1, sizeof *found);
    if (!found)
        return dwt_out_of_memory(&context->runtime.diag);
    found->arena.limit = context->runtime.memory_limit;
    const dwt_status status = list_pages(context, input, found);
    if (status == DWT_OK)
        *pages = found;
    else
        dwt_pages_free(found);
    return status;
}

dwt_status dwt_pages_find(dwt_context *context, const dwt_input *input, dwt_pages **pages)
{
    return DWT_CALL(context, find_pages(context, input, pages));
}

uint32_t dwt_pages_count(const dwt_pages *pages)
{
    return pages ? (uint32_t)pages->list.count : 0;
}

void dwt_pages_free(dwt_pages *pages)
{
    if (pages)
        dwt_arena_release(&pages->arena);
    free(pages);
}

/* The decode that goes with the call gives the warnings. */
static dwt_status open_quietly(dwt_context *context, dwt_parsed_file *file, dwt_decode_options *options,
                               const dwt_input *input, const dwt_decode_options *callers, dwt_arena *arena,
                               dwt_diag *diag)
{
    dwt_diag quiet = {0};
    DWT_TRY(dwt_await_input(dwt_first_worker(context), input));
    const dwt_status status = dwt_open_input(dwt_first_worker(context), file, options, input, callers, arena, &quiet);
    dwt_diag_inherit(diag, &quiet);
    return status;
}

static dwt_status read_metadata(dwt_context *context, const dwt_input *input, dwt_metadata *callers)
{
    dwt_diag *diag = &context->runtime.diag;
    dwt_metadata metadata = DWT_METADATA_DEFAULTS;
    dwt_decode_options options;
    dwt_parsed_file file;
    DWT_TRY(dwt_copy_in(&metadata, callers, "dwt_metadata", diag));
    dwt_arena_reset(&context->metadata);
    DWT_TRY(open_quietly(context, &file, &options, input, NULL, &context->metadata, diag));
    /* For the comments of tile-parts. Those of a damaged file may be missed. */
    dwt_diag quiet = {0};
    if (dwt_index_tiles(&file, &context->metadata, &quiet) == DWT_ERROR_IO)
        return dwt_fail(diag, DWT_ERROR_IO, "%s", quiet.message);
    DWT_TRY(dwt_read_file_metadata(&file, &metadata, &context->metadata, diag));
    dwt_copy_out(callers, &metadata);
    return DWT_OK;
}

dwt_status dwt_read_metadata(dwt_context *context, const dwt_input *input, dwt_metadata *metadata)
{
    return DWT_CALL(context, read_metadata(context, input, metadata));
}

static dwt_plane plane_for(const dwt_output_channel *channel)
{
    return (dwt_plane){
        .width = dwt_rect_width(channel->area),
        .height = dwt_rect_height(channel->area),
        .dx = channel->sampling.dx,
        .dy = channel->sampling.dy,
        .type = dwt_type_of_samples(channel->sampling),
        .bits = channel->sampling.bits,
    };
}

static dwt_status describe_palette(const dwt_parsed_file *file, uint32_t columns, dwt_arena *arena,
                                   const dwt_palette **result, dwt_diag *diag)
{
    const dwt_picture *picture = &file->picture;
    dwt_palette *palette = dwt_arena_take(arena, 1, sizeof *palette);
    uint16_t *values = dwt_arena_take(arena, (size_t)picture->palette_entries * columns, sizeof *values);
    if (!palette || !values)
        return dwt_out_of_memory(diag);
    *palette = (dwt_palette){picture->palette_entries, columns, picture->channels->bits, values};
    for (uint32_t entry = 0; entry < palette->entries; entry++)
        for (uint32_t column = 0; column < columns; column++)
            *values++ = (uint16_t)picture->channels[column].palette[entry];
    *result = palette;
    return DWT_OK;
}

static bool needs_planes(const dwt_layout *layout)
{
    const dwt_sampling first = layout->channels->sampling;
    for (uint32_t i = 0; i < layout->channel_count; i++) {
        const dwt_sampling other = layout->channels[i].sampling;
        if (other.dx != 1 || other.dy != 1 || other.bits != first.bits || other.is_signed != first.is_signed ||
            other.is_float != first.is_float)
            return true;
    }
    return false;
}

static dwt_status describe_output(dwt_context *context, const dwt_input *input,
                                  const dwt_decode_options *callers_options, dwt_image *callers)
{
    dwt_diag *diag = &context->runtime.diag;
    dwt_arena *arena = &context->descriptions;
    dwt_image image = DWT_IMAGE_DEFAULTS;
    dwt_decode_options options;
    dwt_parsed_file file;
    dwt_layout layout;
    DWT_TRY(dwt_copy_in(&image, callers, "dwt_image", diag));
    dwt_arena_reset(arena);
    DWT_TRY(open_quietly(context, &file, &options, input, callers_options, arena, diag));
    DWT_TRY(dwt_make_layout(&layout, &context->runtime, &file, &options, arena, diag));

    dwt_plane *planes = NULL;
    if (needs_planes(&layout) && !(planes = dwt_arena_take(arena, layout.channel_count, sizeof *planes)))
        return dwt_out_of_memory(diag);
    for (uint32_t i = 0; planes && i < layout.channel_count; i++)
        planes[i] = plane_for(&layout.channels[i]);
    const dwt_palette *palette = NULL;
    if (layout.palette_columns)
        DWT_TRY(describe_palette(&file, layout.palette_columns, arena, &palette, diag));
    const dwt_sampling first = layout.channels->sampling;
    const uint32_t bits = layout.widened_bits ? layout.widened_bits : first.bits;
    image = (dwt_image){
        .width = dwt_rect_width(layout.area),
        .height = dwt_rect_height(layout.area),
        .components = layout.channel_count,
        .type = first.is_float ? dwt_type_of_samples(first) : dwt_type_for(bits, first.is_signed),
        .bits = bits,
        .colour = layout.colour,
        .alpha = layout.alpha,
        .memory = image.memory,
        .planes = planes,
        .on_rows = image.on_rows,
        .user = image.user,
        .palette = palette,
        .maximum = layout.scales_white || layout.widened_bits ? 0 : layout.white,
    };
    dwt_copy_out(callers, &image);
    return DWT_OK;
}

dwt_status dwt_decode_layout(dwt_context *context, const dwt_input *input, const dwt_decode_options *options,
                             dwt_image *image)
{
    return DWT_CALL(context, describe_output(context, input, options, image));
}
