#include "lib/encode/settings.h"

#include <inttypes.h>
#include <math.h>

#include "lib/base/sized.h"
#include "lib/encode/profile.h"
#include "lib/encode/weighting.h"
#include "lib/format/metadata.h"
#include "lib/plan/steps.h"
#include "lib/schedule/image.h"

enum {
    MOST_SUBSAMPLING = 255,
    MOST_UNTILED_PIXELS = 8192 * 8192,
    DEFAULT_TILE_SIDE = 1024,
    LEAST_RANGE = 256, /* so that the grain of a blank page is not stretched */
    MOST_PALETTE_ENTRIES = 65536,
    MOST_PALETTE_COLUMNS = 255,
    MOST_PALETTE_BITS = 16,
};

static dwt_status describe_component(dwt_sampling *sampling, dwt_rect area, const dwt_image *image, uint32_t index,
                                     dwt_diag *diag)
{
    const dwt_plane plane = dwt_plane_of(image, index);
    const bool is_float = dwt_sample_is_float(plane.type);
    if (is_float && plane.bits != 8 * dwt_sample_bytes(plane.type))
        return dwt_invalid(diag, "floating-point samples of %zu bytes cannot have %u bits",
                           dwt_sample_bytes(plane.type), plane.bits);
    if (plane.bits > 8 * dwt_sample_bytes(plane.type))
        return dwt_invalid(diag, "%u bits do not fit samples of %zu bytes", plane.bits, dwt_sample_bytes(plane.type));
    if (!plane.dx || !plane.dy || plane.dx > MOST_SUBSAMPLING || plane.dy > MOST_SUBSAMPLING)
        return dwt_invalid(diag, "component %u is subsampled by %ux%u: each must be from 1 to %d", index, plane.dx,
                           plane.dy, MOST_SUBSAMPLING);
    const dwt_rect size = dwt_rect_subsample(area, plane.dx, plane.dy);
    if (plane.width != dwt_rect_width(size) || plane.height != dwt_rect_height(size))
        return dwt_invalid(diag, "component %u is %ux%u, but its subsampling makes it %ux%u", index, plane.width,
                           plane.height, dwt_rect_width(size), dwt_rect_height(size));
    *sampling = (dwt_sampling){(uint8_t)plane.bits, (uint8_t)plane.dx, (uint8_t)plane.dy,
                               is_float || dwt_sample_is_signed(plane.type), is_float};
    return DWT_OK;
}

static dwt_status describe_palette(dwt_file_spec *spec, const dwt_palette *palette, const dwt_encode_options *options,
                                   dwt_diag *diag)
{
    if (!palette->entries || palette->entries > MOST_PALETTE_ENTRIES || !palette->columns ||
        palette->columns > MOST_PALETTE_COLUMNS || !palette->bits || palette->bits > MOST_PALETTE_BITS ||
        !palette->values)
        return dwt_invalid(diag, "a palette needs values, in 1 to %d entries of 1 to %d columns of 1 to %d bits",
                           MOST_PALETTE_ENTRIES, MOST_PALETTE_COLUMNS, MOST_PALETTE_BITS);
    for (size_t i = 0; i < (size_t)palette->entries * palette->columns; i++)
        if (palette->values[i] >> palette->bits)
            return dwt_fail(diag, DWT_ERROR_SAMPLE_RANGE, "entry %zu of the palette does not fit %u bits",
                            i / palette->columns, palette->bits);
    if (dwt_asks_for_loss(options) || options->colour_transform == DWT_SWITCH_ON ||
        options->container == DWT_CONTAINER_BARE)
        return dwt_invalid(diag,
                           "a palette needs lossless coding, boxes and no colour transform; give its colours instead");
    if (dwt_frame_is_deep(&spec->frame))
        return dwt_invalid(diag, "a palette cannot go with floats, or samples of more than %d bits",
                           DWT_MAX_FUSED_BITS);
    if (spec->frame.components->is_signed)
        return dwt_invalid(diag, "a palette's indices cannot be signed");
    spec->palette = palette;
    return DWT_OK;
}

static dwt_status describe_maximum(dwt_file_spec *spec, const dwt_image *image, dwt_diag *diag)
{
    const dwt_sampling *components = spec->frame.components;
    if (dwt_frame_is_wide(&spec->frame))
        return dwt_invalid(diag, "a maximum needs samples of at most %d bits", DWT_MAX_FUSED_BITS);
    for (uint32_t c = 0; c < image->components; c++)
        if (components[c].is_signed || components[c].bits != components->bits || image->maximum >> components->bits ||
            image->palette)
            return dwt_invalid(diag,
                               "a maximum of %u needs unsigned samples of one depth that holds it, and no palette",
                               image->maximum);
    spec->notes.maximum = image->maximum + 1 == 1u << components->bits ? 0 : image->maximum;
    return DWT_OK;
}

static dwt_status describe_colour(dwt_file_spec *spec, const dwt_image *image, dwt_diag *diag)
{
    if ((unsigned)image->colour > DWT_COLOUR_LAB || (unsigned)image->alpha > DWT_ALPHA_PREMULTIPLIED)
        return dwt_invalid(diag, "the image's colour or alpha is not a valid one");
    const uint32_t channels = image->components + (image->palette ? image->palette->columns - 1 : 0);
    const uint32_t beside_alpha = channels - (image->alpha != DWT_ALPHA_NONE);
    spec->alpha = image->alpha;
    spec->colour = dwt_stated_colour(image->colour, image->alpha, channels);
    if (beside_alpha < dwt_colour_channels(spec->colour))
        return dwt_invalid(diag, "%u components are too few for the image's colour and alpha", image->components);
    return DWT_OK;
}

static uint64_t cut_into_tiles(dwt_frame *frame, dwt_extent tile)
{
    frame->tile_width = tile.width;
    frame->tile_height = tile.height;
    frame->tiles_across = DIVANDRND(frame->area.x1 - frame->tile_x0, tile.width);
    frame->tiles_down = DIVANDRND(frame->area.y1 - frame->tile_y0, tile.height);
    return (uint64_t)frame->tiles_across * frame->tiles_down;
}

static dwt_status choose_tiles(dwt_file_spec *spec, dwt_extent tile, dwt_diag *diag)
{
    dwt_frame *frame = &spec->frame;
    if (tile.width) {
        const uint64_t count = cut_into_tiles(frame, tile);
        if (count > DWT_MAX_TILES)
            return dwt_invalid(diag, "tiles of %ux%u make %" PRIu64 " of them, and JPEG 2000 holds at most %d",
                               tile.width, tile.height, count, DWT_MAX_TILES);
    } else if (dwt_rect_area(frame->area) <= MOST_UNTILED_PIXELS) {
        cut_into_tiles(frame, (dwt_extent){frame->area.x1 - frame->tile_x0, frame->area.y1 - frame->tile_y0});
    } else {
        uint32_t side = DEFAULT_TILE_SIDE;
        while (cut_into_tiles(frame, (dwt_extent){side, side}) > DWT_MAX_TILES ||
               side <= frame->area.x0 - frame->tile_x0 || side <= frame->area.y0 - frame->tile_y0)
            side *= 2;
        spec->tlm = true;
    }
    return DWT_OK;
}

static bool first_three_alike(const dwt_frame *frame)
{
    const dwt_sampling *first = frame->components;
    for (uint32_t c = 1; c < 3; c++)
        if (c >= frame->component_count || first[c].bits != first->bits || first[c].dx != first->dx ||
            first[c].dy != first->dy || first[c].is_float != first->is_float)
            return false;
    return true;
}

static dwt_status choose_colour_transform(dwt_file_spec *spec, dwt_switch choice, dwt_diag *diag)
{
    const bool possible = first_three_alike(&spec->frame);
    if (choice == DWT_SWITCH_ON && !possible)
        return dwt_invalid(diag, "the colour transform needs three components of one size and depth");
    spec->coding.colour_transform = choice == DWT_SWITCH_ON || (choice == DWT_SWITCH_AUTO && possible &&
                                                                !spec->palette && spec->colour == DWT_COLOUR_RGB);
    return DWT_OK;
}

static dwt_component_coding shared_coding(const dwt_encode_options *options)
{
    dwt_component_coding coding = {
        .coder = options->coder,
        .levels = (uint8_t)options->levels,
        .block_width_log2 = (uint8_t)(dwt_bit_length(options->block.width) - 1),
        .block_height_log2 = (uint8_t)(dwt_bit_length(options->block.height) - 1),
        .style = (uint8_t)options->style,
    };
    for (uint32_t resolution = 0; resolution <= options->levels; resolution++) {
        const dwt_extent size = dwt_precinct_of(options, options->levels - resolution);
        coding.precinct_width_log2[resolution] = (uint8_t)(dwt_bit_length(size.width) - 1);
        coding.precinct_height_log2[resolution] = (uint8_t)(dwt_bit_length(size.height) - 1);
    }
    return coding;
}

double dwt_step_of(const dwt_file_spec *spec, const dwt_encode_options *options)
{
    return spec->quality != 0 ? dwt_step_for_quality(spec->quality) : options->step;
}

bool dwt_follows_range(const dwt_file_spec *spec, const dwt_encode_options *options)
{
    for (uint32_t c = 0; c < spec->frame.component_count && options->quality != 0; c++)
        if ((uint64_t)1 << spec->frame.components[c].bits > LEAST_RANGE)
            return true;
    return false;
}

/* How much of its depth a component uses. The colour transform mixes the first three, so they count as one. */
static double share_in_use(const dwt_file_spec *spec, uint32_t component)
{
    if (!spec->ranges)
        return 1;
    const bool is_mixed = spec->coding.colour_transform && component < 3;
    double values = LEAST_RANGE;
    for (uint32_t c = is_mixed ? 0 : component; c <= (is_mixed ? 2 : component); c++)
        values = fmax(values, (double)spec->ranges[c].most - spec->ranges[c].least + 1);
    return fmin(1, ldexp(values, -spec->frame.components[component].bits));
}

static void choose_lossy_steps(const dwt_file_spec *spec, uint32_t component, double step)
{
    dwt_component_coding *coding = &spec->coding.components[component];
    double factors[DWT_MAX_BANDS];
    for (uint32_t band = 0; band <= 3u * coding->levels; band++)
        factors[band] = dwt_step_factor(spec, component, band);
    dwt_choose_lossy_steps(coding, step * share_in_use(spec, component), factors);
    if (spec->finest_level_step == 0 || !coding->levels)
        return;
    dwt_component_coding finest = *coding;
    dwt_choose_lossy_steps(&finest, spec->finest_level_step * share_in_use(spec, component), factors);
    for (uint32_t band = dwt_first_detail(coding->levels); band <= 3u * coding->levels; band++)
        coding->steps[band] = finest.steps[band];
}

/* Every component gets the RCT's extra bit, which costs no bytes and lets them share one set of steps. */
void dwt_set_step(dwt_file_spec *spec, double step)
{
    dwt_component_coding *codings = spec->coding.components;
    codings->wavelet = step != 0 ? DWT_WAVELET_97 : DWT_WAVELET_53;
    for (uint32_t c = 0; c < spec->frame.component_count; c++) {
        if (c > 0)
            codings[c] = codings[c - 1];
        if (step == 0)
            dwt_choose_lossless_steps(&codings[c], spec->frame.components[c].bits + spec->coding.colour_transform);
        else if (c == 0 || spec->is_visual || share_in_use(spec, c) != share_in_use(spec, c - 1))
            choose_lossy_steps(spec, c, step);
        if (spec->guard_bits)
            dwt_change_guard_bits(&codings[c], spec->guard_bits);
        if (spec->most_planes)
            dwt_limit_planes(&codings[c], spec->most_planes);
    }
}

static dwt_status check_deep_samples(const dwt_file_spec *spec, const dwt_encode_options *options, dwt_diag *diag)
{
    const dwt_frame *frame = &spec->frame;
    if (options->coder == DWT_CODER_CLASSIC && dwt_frame_is_wide(frame))
        return dwt_fail(diag, DWT_ERROR_UNSUPPORTED,
                        "32-bit floats and integers of more than %d bits need the HT coder", DWT_MAX_FUSED_BITS);
    if (options->quality != 0 || options->psnr != 0 || options->layer_unit == DWT_TARGET_PSNR)
        return dwt_fail(diag, DWT_ERROR_UNSUPPORTED,
                        "a quality or a PSNR is not defined for floats or for integers of more than %d bits; "
                        "give a size, a ratio or a step, which need a picture without NaN or infinity",
                        DWT_MAX_FUSED_BITS);
    /* A decoder could not tell its overshoot from a true infinity. */
    if (dwt_count_floats(frame) && options->wavelet == DWT_USE_53 && dwt_asks_for_loss(options))
        return dwt_fail(diag, DWT_ERROR_UNSUPPORTED, "lossy coding of floats needs the 9/7 wavelet");
    for (uint32_t c = 0; c < frame->component_count && options->guard_bits; c++) {
        const unsigned least = dwt_least_guard_bits(frame->components[c].bits + spec->coding.colour_transform);
        if (options->guard_bits < least)
            return dwt_fail(diag, DWT_ERROR_UNSUPPORTED, "samples of %u bits need at least %u guard bits",
                            frame->components[c].bits, least);
    }
    return DWT_OK;
}

static dwt_status check_icc_profile(const dwt_file_spec *spec, dwt_diag *diag)
{
    dwt_file_spec without = *spec;
    without.metadata.icc_profile.size = 0;
    if (spec->container == DWT_CONTAINER_BOXES && dwt_needs_jpx(spec) && !dwt_needs_jpx(&without))
        return dwt_fail(diag, DWT_ERROR_UNSUPPORTED, "a valid JP2 file cannot hold this ICC profile");
    return DWT_OK;
}

static dwt_status divide_tiles(dwt_file_spec *spec, dwt_arena *arena, dwt_diag *diag)
{
    const uint32_t parts = dwt_parts_per_tile(spec);
    if (parts > DWT_MAX_TILE_PARTS)
        return dwt_invalid(diag, "a tile would have %u tile-parts, and JPEG 2000 holds at most %d", parts,
                           DWT_MAX_TILE_PARTS);
    const size_t count = (size_t)spec->frame.tiles_across * spec->frame.tiles_down * parts;
    if (spec->tlm && count > DWT_MOST_LISTED_PARTS)
        return dwt_invalid(diag, "%zu tile-parts are more than TLM can list; use larger tiles", count);
    spec->part_lengths = dwt_arena_take_zeroed(arena, count, sizeof(uint64_t));
    return spec->part_lengths ? DWT_OK : dwt_out_of_memory(diag);
}

dwt_status dwt_make_file_spec(dwt_file_spec *spec, const dwt_image *image, dwt_encode_options *options,
                              dwt_arena *arena, dwt_diag *diag)
{
    const dwt_point offset = options->offset;
    if (image->width > UINT32_MAX - offset.x || image->height > UINT32_MAX - offset.y)
        return dwt_invalid(diag, "at this offset the picture would reach past 2^32");
    if (options->profile)
        DWT_TRY(dwt_fit_profile_options(options, (dwt_extent){image->width, image->height}, diag));
    *spec = (dwt_file_spec){
        .container = options->container,
        .frame = {.area = {offset.x, offset.y, offset.x + image->width, offset.y + image->height},
                  .tile_x0 = options->tile_offset.x,
                  .tile_y0 = options->tile_offset.y,
                  .component_count = image->components,
                  .components = dwt_arena_take(arena, image->components, sizeof(dwt_sampling))},
        .coding = {.order = options->order,
                   .layers = options->layers,
                   .sop = options->markers & DWT_MARKERS_SOP,
                   .eph = options->markers & DWT_MARKERS_EPH,
                   .components = dwt_arena_take(arena, image->components, sizeof(dwt_component_coding))},
        .quality = options->quality,
        .guard_bits = options->guard_bits,
        .plt = options->markers & DWT_MARKERS_PLT,
        .tlm = options->markers & DWT_MARKERS_TLM,
        .tile_parts = options->tile_parts,
        .metadata = DWT_METADATA_DEFAULTS,
    };
    if (!spec->frame.components || !spec->coding.components)
        return dwt_out_of_memory(diag);
    for (uint32_t c = 0; c < image->components; c++)
        DWT_TRY(describe_component(&spec->frame.components[c], spec->frame.area, image, c, diag));
    if (options->metadata)
        DWT_TRY(dwt_copy_in(&spec->metadata, options->metadata, "dwt_metadata", diag));
    DWT_TRY(dwt_check_metadata(&spec->metadata, diag));
    if (image->palette)
        DWT_TRY(describe_palette(spec, image->palette, options, diag));
    if (image->maximum)
        DWT_TRY(describe_maximum(spec, image, diag));
    if (options->metadata)
        spec->notes.no_data = options->no_data;
    dwt_fit_profile_depth(spec, options->profile);
    spec->ranges = dwt_follows_range(spec, options) ? options->ranges : NULL;
    DWT_TRY(describe_colour(spec, image, diag));
    DWT_TRY(choose_tiles(spec, options->tile, diag));
    DWT_TRY(choose_colour_transform(spec, options->colour_transform, diag));
    if (dwt_frame_is_deep(&spec->frame))
        DWT_TRY(check_deep_samples(spec, options, diag));
    spec->coding.components[0] = shared_coding(options);
    spec->is_visual = options->weighting ? options->weighting == DWT_WEIGHTING_VISUAL
                                         : options->quality != 0 && spec->colour == DWT_COLOUR_RGB;
    dwt_set_step(spec, dwt_step_of(spec, options));
    if (options->profile)
        DWT_TRY(dwt_apply_profile(spec, options, diag));
    if (options->needs_plain_icc)
        DWT_TRY(check_icc_profile(spec, diag));
    return divide_tiles(spec, arena, diag);
}
