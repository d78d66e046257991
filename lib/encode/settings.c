#include "lib/encode/settings.h"

#include <inttypes.h>
#include <math.h>

#include "lib/base/sized.h"
#include "lib/format/metadata.h"
#include "lib/plan/steps.h"
#include "lib/schedule/image.h"

enum {
    LEAST_BLOCK_SIDE = 4,
    MOST_BLOCK_SIDE = 1024,
    MOST_BLOCK_SAMPLES = 4096,
    MOST_PRECINCT_SIDE = 1 << DWT_NO_PRECINCTS_LOG2,
    MOST_SUBSAMPLING = 255,
    MOST_LAYERS = 32, /* each doubles the bytes */
    MOST_UNTILED_PIXELS = 8192 * 8192,
    DEFAULT_TILE_SIDE = 1024,
    LEAST_RANGE = 256, /* so that the grain of a blank page is not stretched */
    MOST_PALETTE_ENTRIES = 65536,
    MOST_PALETTE_COLUMNS = 255,
    MOST_PALETTE_BITS = 16,
    ALL_MARKERS = DWT_MARKERS_SOP | DWT_MARKERS_EPH | DWT_MARKERS_PLT | DWT_MARKERS_TLM,
    ALL_STYLES = 2 * DWT_STYLE_SEGSYM - 1,
};

static bool is_power_between(uint32_t value, uint32_t least, uint32_t most)
{
    return value >= least && value <= most && !(value & (value - 1));
}

static dwt_extent precinct_of(const dwt_encode_options *options, uint32_t from_top)
{
    dwt_extent size = {MOST_PRECINCT_SIDE, MOST_PRECINCT_SIDE};
    for (uint32_t i = 0; i <= from_top && (options->precincts[i].width || options->precincts[i].height); i++)
        size = options->precincts[i];
    return size;
}

static dwt_status check_structure(const dwt_encode_options *options, dwt_diag *diag)
{
    const dwt_extent block = options->block;
    if (options->levels > DWT_MAX_LEVELS)
        return dwt_invalid(diag, "%u levels: at most %d are allowed", options->levels, DWT_MAX_LEVELS);
    if (!is_power_between(block.width, LEAST_BLOCK_SIDE, MOST_BLOCK_SIDE) ||
        !is_power_between(block.height, LEAST_BLOCK_SIDE, MOST_BLOCK_SIDE) ||
        block.width * block.height > MOST_BLOCK_SAMPLES)
        return dwt_invalid(diag,
                           "blocks of %ux%u: the sides must be powers of two from %d to %d, with at most %d samples",
                           block.width, block.height, LEAST_BLOCK_SIDE, MOST_BLOCK_SIDE, MOST_BLOCK_SAMPLES);
    if (!options->tile.width != !options->tile.height)
        return dwt_invalid(diag, "tiles of %ux%u: give both sides or neither", options->tile.width,
                           options->tile.height);
    for (uint32_t from_top = 0; from_top <= options->levels; from_top++) {
        const dwt_extent size = precinct_of(options, from_top);
        const uint32_t least = from_top < options->levels ? 2 : 1;
        if (!is_power_between(size.width, least, MOST_PRECINCT_SIDE) ||
            !is_power_between(size.height, least, MOST_PRECINCT_SIDE))
            return dwt_invalid(diag, "precincts of %ux%u: the sides must be powers of two from %u to %d", size.width,
                               size.height, least, MOST_PRECINCT_SIDE);
    }
    return DWT_OK;
}

static dwt_status check_choices(const dwt_encode_options *options, dwt_diag *diag)
{
    const struct {
        const char *name;
        unsigned value, most;
    } choices[] = {
        {"coder", options->coder, DWT_CODER_CLASSIC}, {"container", options->container, DWT_CONTAINER_BARE},
        {"order", options->order, DWT_ORDER_CPRL},    {"colour_transform", options->colour_transform, DWT_SWITCH_OFF},
        {"markers", options->markers, ALL_MARKERS},   {"tile_parts", options->tile_parts, DWT_TILE_PARTS_BY_RESOLUTION},
        {"style", options->style, ALL_STYLES},        {"rule for no-data", options->no_data.rule, DWT_NO_DATA_BLEND},
    };
    for (size_t i = 0; i < DWT_COUNT(choices); i++)
        if (choices[i].value > choices[i].most)
            return dwt_invalid(diag, "%u is not a valid %s", choices[i].value, choices[i].name);
    if (options->tile_parts == DWT_TILE_PARTS_BY_RESOLUTION &&
        (options->order > DWT_ORDER_RPCL || (options->order == DWT_ORDER_LRCP && options->layers > 1)))
        return dwt_invalid(diag, "tile-parts by resolution need the order RPCL or RLCP, or LRCP with one layer");
    if (!options->layers || options->layers > MOST_LAYERS)
        return dwt_invalid(diag, "%u layers: there must be 1 to %d", options->layers, MOST_LAYERS);
    if (options->layers > 1 && options->coder == DWT_CODER_HT)
        return dwt_invalid(diag, "layers need the classic coder, not HT");
    if (options->style && options->coder == DWT_CODER_HT)
        return dwt_invalid(diag, "block styles need the classic coder, not HT");
    return DWT_OK;
}

static dwt_status check_loss(const dwt_encode_options *options, dwt_diag *diag)
{
    const struct {
        const char *name;
        double value;
    } ways[] = {
        {"quality", options->quality},
        {"step", options->step},
        {"max_bytes", (double)options->max_bytes},
        {"bits_per_pixel", options->bits_per_pixel},
        {"ratio", options->ratio},
        {"psnr", options->psnr},
    };
    const char *chosen = NULL;
    for (size_t i = 0; i < DWT_COUNT(ways); i++) {
        if (ways[i].value == 0)
            continue;
        if (chosen)
            return dwt_invalid(diag, "%s and %s cannot both be set", chosen, ways[i].name);
        if (!(ways[i].value > 0 && isfinite(ways[i].value)))
            return dwt_invalid(diag, "a %s of %g: it must be a number above 0", ways[i].name, ways[i].value);
        chosen = ways[i].name;
    }
    if (options->quality != 0 && !(options->quality >= 1 && options->quality <= 100))
        return dwt_invalid(diag, "a quality of %g: it must be from 1 to 100", options->quality);
    if (options->step > 1)
        return dwt_invalid(diag, "a step of %g: it must be at most 1", options->step);
    return DWT_OK;
}

dwt_status dwt_copy_in_encode_options(dwt_encode_options *options, const dwt_encode_options *callers, dwt_diag *diag)
{
    *options = (dwt_encode_options)DWT_ENCODE_DEFAULTS;
    if (!callers)
        return DWT_OK;
    DWT_TRY(dwt_copy_in(options, callers, "dwt_encode_options", diag));
    DWT_TRY(check_choices(options, diag));
    DWT_TRY(check_structure(options, diag));
    return check_loss(options, diag);
}

static dwt_status describe_component(dwt_sampling *sampling, const dwt_image *image, uint32_t index, dwt_diag *diag)
{
    const dwt_plane plane = dwt_plane_of(image, index);
    if (plane.type == DWT_SAMPLE_F32)
        return dwt_fail(diag, DWT_ERROR_UNSUPPORTED, "floating-point samples are not supported");
    if (plane.bits > 8 * dwt_sample_bytes(plane.type))
        return dwt_invalid(diag, "%u bits do not fit samples of %zu bytes", plane.bits, dwt_sample_bytes(plane.type));
    if (plane.bits > DWT_MAX_BITS)
        return dwt_fail(diag, DWT_ERROR_UNSUPPORTED, "samples of %u bits are not supported: the most is %d", plane.bits,
                        DWT_MAX_BITS);
    if (!plane.dx || !plane.dy || plane.dx > MOST_SUBSAMPLING || plane.dy > MOST_SUBSAMPLING)
        return dwt_invalid(diag, "component %u is subsampled by %ux%u: each must be from 1 to %d", index, plane.dx,
                           plane.dy, MOST_SUBSAMPLING);
    const dwt_rect size = dwt_rect_subsample((dwt_rect){0, 0, image->width, image->height}, plane.dx, plane.dy);
    if (plane.width != size.x1 || plane.height != size.y1)
        return dwt_invalid(diag, "component %u is %ux%u, but its subsampling makes it %ux%u", index, plane.width,
                           plane.height, size.x1, size.y1);
    *sampling =
        (dwt_sampling){(uint8_t)plane.bits, (uint8_t)plane.dx, (uint8_t)plane.dy, dwt_sample_is_signed(plane.type)};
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
    if (dwt_step_of(options) != 0 || options->max_bytes || options->bits_per_pixel != 0 || options->ratio != 0 ||
        options->psnr != 0 || options->colour_transform == DWT_SWITCH_ON || options->container == DWT_CONTAINER_BARE)
        return dwt_invalid(diag,
                           "a palette needs lossless coding, boxes and no colour transform; give its colours instead");
    if (spec->frame.components->is_signed)
        return dwt_invalid(diag, "a palette's indices cannot be signed");
    spec->palette = palette;
    return DWT_OK;
}

static dwt_status describe_maximum(dwt_file_spec *spec, const dwt_image *image, dwt_diag *diag)
{
    const dwt_sampling *components = spec->frame.components;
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
    frame->tiles_across = DIVANDRND(frame->area.x1, tile.width);
    frame->tiles_down = DIVANDRND(frame->area.y1, tile.height);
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
        cut_into_tiles(frame, (dwt_extent){frame->area.x1, frame->area.y1});
    } else {
        uint32_t side = DEFAULT_TILE_SIDE;
        while (cut_into_tiles(frame, (dwt_extent){side, side}) > DWT_MAX_TILES)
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
            first[c].dy != first->dy)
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
        const dwt_extent size = precinct_of(options, options->levels - resolution);
        coding.precinct_width_log2[resolution] = (uint8_t)(dwt_bit_length(size.width) - 1);
        coding.precinct_height_log2[resolution] = (uint8_t)(dwt_bit_length(size.height) - 1);
    }
    return coding;
}

double dwt_step_of(const dwt_encode_options *options)
{
    return options->quality != 0 ? dwt_step_for_quality(options->quality) : options->step;
}

bool dwt_follows_range(const dwt_file_spec *spec, const dwt_encode_options *options)
{
    for (uint32_t c = 0; c < spec->frame.component_count && options->quality != 0; c++)
        if (1u << spec->frame.components[c].bits > LEAST_RANGE)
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
        else if (c == 0 || share_in_use(spec, c) != share_in_use(spec, c - 1))
            dwt_choose_lossy_steps(&codings[c], step * share_in_use(spec, c));
    }
}

dwt_status dwt_make_file_spec(dwt_file_spec *spec, const dwt_image *image, const dwt_encode_options *options,
                              dwt_arena *arena, dwt_diag *diag)
{
    *spec = (dwt_file_spec){
        .container = options->container,
        .frame = {.area = {0, 0, image->width, image->height},
                  .component_count = image->components,
                  .components = dwt_arena_take(arena, image->components, sizeof(dwt_sampling))},
        .coding = {.order = options->order,
                   .layers = options->layers,
                   .sop = options->markers & DWT_MARKERS_SOP,
                   .eph = options->markers & DWT_MARKERS_EPH,
                   .components = dwt_arena_take(arena, image->components, sizeof(dwt_component_coding))},
        .plt = options->markers & DWT_MARKERS_PLT,
        .tlm = options->markers & DWT_MARKERS_TLM,
        .tile_parts = options->tile_parts,
        .metadata = DWT_METADATA_DEFAULTS,
    };
    if (!spec->frame.components || !spec->coding.components)
        return dwt_out_of_memory(diag);
    for (uint32_t c = 0; c < image->components; c++)
        DWT_TRY(describe_component(&spec->frame.components[c], image, c, diag));
    if (options->metadata)
        DWT_TRY(dwt_copy_in(&spec->metadata, options->metadata, "dwt_metadata", diag));
    DWT_TRY(dwt_check_metadata(&spec->metadata, diag));
    if (image->palette)
        DWT_TRY(describe_palette(spec, image->palette, options, diag));
    if (image->maximum)
        DWT_TRY(describe_maximum(spec, image, diag));
    if (options->metadata)
        spec->notes.no_data = options->no_data;
    spec->ranges = dwt_follows_range(spec, options) ? options->ranges : NULL;
    DWT_TRY(describe_colour(spec, image, diag));
    DWT_TRY(choose_tiles(spec, options->tile, diag));
    DWT_TRY(choose_colour_transform(spec, options->colour_transform, diag));
    spec->coding.components[0] = shared_coding(options);
    dwt_set_step(spec, dwt_step_of(options));
    const size_t parts = (size_t)spec->frame.tiles_across * spec->frame.tiles_down * dwt_parts_per_tile(spec);
    spec->part_lengths = dwt_arena_take_zeroed(arena, parts, sizeof(uint64_t));
    return spec->part_lengths ? DWT_OK : dwt_out_of_memory(diag);
}
