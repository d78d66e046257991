#include "lib/encode/options.h"

#include <math.h>

#include "lib/base/sized.h"
#include "lib/encode/profile.h"

enum {
    LEAST_BLOCK_SIDE = 4,
    MOST_BLOCK_SIDE = 1024,
    MOST_BLOCK_SAMPLES = 4096,
    MOST_PRECINCT_SIDE = 1 << DWT_NO_PRECINCTS_LOG2,
    MOST_GUARD_BITS = 7,
    ALL_MARKERS = DWT_MARKERS_SOP | DWT_MARKERS_EPH | DWT_MARKERS_PLT | DWT_MARKERS_TLM,
    ALL_STYLES = 2 * DWT_STYLE_SEGSYM - 1,
};

static bool is_power_between(uint32_t value, uint32_t least, uint32_t most)
{
    return value >= least && value <= most && !(value & (value - 1));
}

dwt_extent dwt_precinct_of(const dwt_encode_options *options, uint32_t from_top)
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
        const dwt_extent size = dwt_precinct_of(options, from_top);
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
        {"coder", options->coder, DWT_CODER_CLASSIC},
        {"container", options->container, DWT_CONTAINER_BARE},
        {"order", options->order, DWT_ORDER_CPRL},
        {"colour_transform", options->colour_transform, DWT_SWITCH_OFF},
        {"markers", options->markers, ALL_MARKERS},
        {"tile_parts", options->tile_parts, DWT_TILE_PARTS_BY_ALL_THREE},
        {"wavelet", options->wavelet, DWT_USE_97},
        {"weighting", options->weighting, DWT_WEIGHTING_VISUAL},
        {"layer_unit", options->layer_unit, DWT_TARGET_PSNR},
        {"number of guard bits", options->guard_bits, MOST_GUARD_BITS},
        {"style", options->style, ALL_STYLES},
        {"rule for no-data", options->no_data.rule, DWT_NO_DATA_BLEND},
    };
    for (size_t i = 0; i < DWT_COUNT(choices); i++)
        if (choices[i].value > choices[i].most)
            return dwt_invalid(diag, "%u is not a valid %s", choices[i].value, choices[i].name);
    static const char *const divisions[] = {
        [DWT_TILE_PARTS_BY_RESOLUTION] = "resolution need the order RPCL or RLCP, or LRCP with one layer",
        [DWT_TILE_PARTS_BY_LAYER] = "layer need the order LRCP",
        [DWT_TILE_PARTS_BY_COMPONENT] = "component need the order CPRL",
        [DWT_TILE_PARTS_BY_LAYER_AND_RESOLUTION] = "layer and resolution need the order LRCP or RLCP",
        [DWT_TILE_PARTS_BY_ALL_THREE] = "layer, resolution and component need the order LRCP or RLCP",
    };
    if (options->tile_parts && !dwt_order_divides(options->order, options->layers, options->tile_parts))
        return dwt_invalid(diag, "tile-parts by %s", divisions[options->tile_parts]);
    if (!options->layers || options->layers > DWT_MAX_LAYERS)
        return dwt_invalid(diag, "%u layers: there must be 1 to %d", options->layers, DWT_MAX_LAYERS);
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

static dwt_status check_offsets(const dwt_encode_options *options, dwt_diag *diag)
{
    const dwt_point picture = options->offset, grid = options->tile_offset;
    if (picture.x > INT32_MAX || picture.y > INT32_MAX)
        return dwt_invalid(diag, "an offset of %u,%u: each must be below 2^31", picture.x, picture.y);
    if (grid.x > picture.x || grid.y > picture.y)
        return dwt_invalid(diag, "a tile offset of %u,%u: it must not pass the picture's offset, %u,%u", grid.x, grid.y,
                           picture.x, picture.y);
    if (options->tile.width &&
        (picture.x - grid.x >= options->tile.width || picture.y - grid.y >= options->tile.height))
        return dwt_invalid(diag, "with these offsets, the first tile would not hold the picture's first pixel");
    return DWT_OK;
}

bool dwt_has_target(const dwt_encode_options *options)
{
    return options->max_bytes || options->bits_per_pixel != 0 || options->ratio != 0 || options->psnr != 0;
}

bool dwt_asks_for_loss(const dwt_encode_options *options)
{
    return options->quality != 0 || options->step != 0 || dwt_has_target(options);
}

/* Leaves the last layer's target in the field that would have it if it were the only one. */
static dwt_status take_layer_targets(dwt_encode_options *options, dwt_diag *diag)
{
    if (dwt_asks_for_loss(options))
        return dwt_invalid(diag, "layer_targets cannot go with a quality, a step or another target");
    const double *targets = options->layer_targets, last = targets[options->layers - 1];
    const double direction = options->layer_unit == DWT_TARGET_RATIO ? -1 : 1;
    for (uint32_t layer = 0; layer < options->layers - (last == DWT_LOSSLESS); layer++) {
        if (targets[layer] == DWT_LOSSLESS)
            return dwt_invalid(diag, "only the last layer can be lossless");
        if (!(targets[layer] > 0 && isfinite(targets[layer])))
            return dwt_invalid(diag, "a layer's target of %g: it must be a number above 0", targets[layer]);
        if (layer > 0 && direction * (targets[layer] - targets[layer - 1]) <= 0)
            return dwt_invalid(diag, "each layer must improve on the one before, and %g follows %g", targets[layer],
                               targets[layer - 1]);
    }
    if (options->layer_unit == DWT_TARGET_BYTES)
        options->max_bytes = (uint64_t)ceil(fmin(last, 0x1p62));
    options->bits_per_pixel = options->layer_unit == DWT_TARGET_BITS_PER_PIXEL ? last : 0;
    options->ratio = options->layer_unit == DWT_TARGET_RATIO ? last : 0;
    options->psnr = options->layer_unit == DWT_TARGET_PSNR ? last : 0;
    return DWT_OK;
}

static dwt_status check_wavelet(const dwt_encode_options *options, dwt_diag *diag)
{
    if (options->wavelet == DWT_USE_97 && !dwt_asks_for_loss(options))
        return dwt_invalid(diag, "the 9/7 wavelet cannot be lossless; give a quality, a step or a target");
    if (options->wavelet == DWT_USE_53 && (options->quality != 0 || options->step != 0))
        return dwt_invalid(diag, "the 5/3 wavelet has no step or quality; it can be cut to a size or a PSNR");
    if (options->wavelet == DWT_USE_53 && dwt_has_target(options) && options->coder == DWT_CODER_HT)
        return dwt_invalid(diag, "cutting the 5/3 wavelet to a target needs the classic coder, not HT");
    return DWT_OK;
}

dwt_status dwt_copy_in_encode_options(dwt_encode_options *options, const dwt_encode_options *callers, dwt_diag *diag)
{
    *options = (dwt_encode_options)DWT_ENCODE_DEFAULTS;
    if (!callers)
        return DWT_OK;
    DWT_TRY(dwt_copy_in(options, callers, "dwt_encode_options", diag));
    if (options->profile)
        DWT_TRY(dwt_check_profile_options(options, diag));
    DWT_TRY(check_choices(options, diag));
    DWT_TRY(check_structure(options, diag));
    DWT_TRY(check_offsets(options, diag));
    if (options->layer_unit)
        DWT_TRY(take_layer_targets(options, diag));
    DWT_TRY(check_loss(options, diag));
    return check_wavelet(options, diag);
}
