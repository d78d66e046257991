/*
 * NDNP is the Library of Congress's JPEG 2000 Profile 2.6 for newspapers. The cinema profiles are those of T.800 A.10
 * and the DCI specification. IMF is that of T.800 A.10, or for HT of SMPTE ST 2067-21 annex I.
 */
#include "lib/encode/profile.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "lib/format/metadata.h"

enum {
    FRAME_PRECINCT_LOG2 = 8, /* and one less at the lowest resolution */
    CINEMA_FRAME_BITS_A_SECOND = 250000000,
    CINEMA_PART_BITS_A_SECOND = 200000000,
    CINEMA_BITS = 12,
    CINEMA_MASTER_BITS = 16,
    USUAL_FPS = 24,
    RSIZ_CINEMA_2K = 3,
    RSIZ_CINEMA_4K = 4,
    RSIZ_LAST_CINEMA = 7, /* the scalable and the archival ones */
    RSIZ_IMF_LOSSY = 0x400,
    RSIZ_IMF_LOSSLESS = 0x700,
    RSIZ_FAMILY = 0x100,
    RSIZ_SUB_LEVEL = 0x10,
    MOST_SUB_LEVEL = 9,
    IMF_MOST_HT_PLANES = 21,
};

typedef struct profile_rules {
    const char *name;
    dwt_profile profile;
    dwt_coder coder;
    dwt_container container; /* a bare one is a frame of film, with rules in common */
    dwt_order order;
    uint32_t levels; /* 0: by the picture's size */
    dwt_extent block, tile;
    uint32_t style, guard_bits, rsiz;
    dwt_tile_parts tile_parts;
    dwt_extent largest;
    uint32_t least_components, most_components, least_bits, most_bits;
} profile_rules;

// clang-format off
static const profile_rules profiles[] = {
    {"ndnp", DWT_PROFILE_NDNP, DWT_CODER_CLASSIC, DWT_CONTAINER_BOXES, DWT_ORDER_RLCP, 6, {64, 64}, {1024, 1024},
     DWT_STYLE_BYPASS, 0, 0, DWT_TILE_PARTS_NONE, {UINT32_MAX, UINT32_MAX}, 1, 1, 8, 8},
    {"cinema-2k", DWT_PROFILE_CINEMA_2K, DWT_CODER_CLASSIC, DWT_CONTAINER_BARE, DWT_ORDER_CPRL, 5, {32, 32}, {0, 0},
     0, 1, RSIZ_CINEMA_2K, DWT_TILE_PARTS_BY_COMPONENT, {2048, 1080}, 3, 3, 12, 12},
    {"cinema-4k", DWT_PROFILE_CINEMA_4K, DWT_CODER_CLASSIC, DWT_CONTAINER_BARE, DWT_ORDER_CPRL, 6, {32, 32}, {0, 0},
     0, 2, RSIZ_CINEMA_4K, DWT_TILE_PARTS_BY_COMPONENT, {4096, 2160}, 3, 3, 12, 12},
    {"imf", DWT_PROFILE_IMF, DWT_CODER_CLASSIC, DWT_CONTAINER_BARE, DWT_ORDER_CPRL, 0, {32, 32}, {0, 0},
     0, 0, 0, DWT_TILE_PARTS_BY_COMPONENT, {8192, 6224}, 1, 3, 8, 16},
    {"imf", DWT_PROFILE_IMF, DWT_CODER_HT, DWT_CONTAINER_BARE, DWT_ORDER_RPCL, 0, {64, 64}, {0, 0},
     0, 0, 0, DWT_TILE_PARTS_BY_RESOLUTION, {8192, 6224}, 1, 3, 8, 16},
};

static const double ndnp_bits_per_pixel[] = {
    0.015625, 0.01858, 0.0221, 0.025, 0.03125, 0.03716, 0.04419, 0.05, 0.0625, 0.07, 0.088, 0.1, 0.125,
    0.15, 0.18, 0.21, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7, 0.84, 1};
// clang-format on

static const dwt_extent imf_families[] = {{2048, 1556}, {4096, 3112}, {8192, 6224}};

/* From main level 1 on. */
static const struct {
    double million_samples_a_second;
    uint32_t most_sub_level;
} imf_main_levels[] = {{65, 1},   {130, 1},  {195, 1},  {260, 2},   {520, 3},  {1200, 4},
                       {2400, 5}, {4800, 6}, {9600, 7}, {19200, 8}, {38400, 9}};

/* The row for that coder, or else the profile's first. NULL if there is no such profile. */
static const profile_rules *rules_of(dwt_profile profile, dwt_coder coder)
{
    const profile_rules *found = NULL;
    for (const profile_rules *rules = profiles; rules < profiles + DWT_COUNT(profiles); rules++)
        if (rules->profile == profile && (!found || rules->coder == coder))
            found = rules;
    return found;
}

static bool is_frame(const profile_rules *rules)
{
    return rules->container == DWT_CONTAINER_BARE;
}

static bool is_cinema(dwt_profile profile)
{
    return profile == DWT_PROFILE_CINEMA_2K || profile == DWT_PROFILE_CINEMA_4K;
}

bool dwt_is_cinema_rsiz(uint32_t rsiz)
{
    return rsiz >= RSIZ_CINEMA_2K && rsiz <= RSIZ_LAST_CINEMA;
}

bool dwt_set_profile_options(dwt_encode_options *options, dwt_profile profile)
{
    const profile_rules *rules = rules_of(profile, options->coder);
    if (!rules)
        return false;
    options->profile = profile;
    options->coder = rules->coder;
    options->container = rules->container;
    options->order = rules->order;
    options->levels = rules->levels;
    options->block = rules->block;
    options->tile = rules->tile;
    options->style = rules->style;
    options->guard_bits = rules->guard_bits;
    options->tile_parts = rules->tile_parts;
    options->markers = is_frame(rules) ? DWT_MARKERS_TLM : 0;
    if (profile == DWT_PROFILE_NDNP) {
        options->layers = DWT_COUNT(ndnp_bits_per_pixel);
        options->layer_unit = DWT_TARGET_BITS_PER_PIXEL;
        memcpy(options->layer_targets, ndnp_bits_per_pixel, sizeof ndnp_bits_per_pixel);
    }
    return true;
}

static uint64_t bytes_a_frame(const dwt_encode_options *options, double bits_a_second)
{
    return is_cinema(options->profile) ? (uint64_t)(bits_a_second / (8 * options->fps)) : UINT64_MAX;
}

uint64_t dwt_frame_ceiling(const dwt_encode_options *options)
{
    return bytes_a_frame(options, CINEMA_FRAME_BITS_A_SECOND);
}

uint64_t dwt_tile_part_ceiling(const dwt_encode_options *options)
{
    return bytes_a_frame(options, CINEMA_PART_BITS_A_SECOND);
}

/* Sub-level s allows 100 * 2^s Mbit/s, and 0 any rate. It follows the ceiling, so that all frames of a track agree. */
static uint32_t imf_sub_level(const dwt_encode_options *options)
{
    uint32_t level = options->max_bytes > 0;
    while (level && ldexp(100e6, (int)level) < (double)options->max_bytes * 8 * options->fps)
        level++;
    return level;
}

static bool same_extent(dwt_extent a, dwt_extent b)
{
    return a.width == b.width && a.height == b.height;
}

static bool allows_block(const profile_rules *rules, dwt_extent block)
{
    if (rules->coder == DWT_CODER_HT)
        return block.width >= 32 && block.width <= 128 && block.height >= 32 && block.height <= 64;
    return same_extent(block, rules->block);
}

static bool has_ndnp_layers(const dwt_encode_options *options)
{
    bool same = options->layers == DWT_COUNT(ndnp_bits_per_pixel) && options->layer_unit == DWT_TARGET_BITS_PER_PIXEL;
    for (uint32_t layer = 0; same && layer < options->layers; layer++)
        same = options->layer_targets[layer] == ndnp_bits_per_pixel[layer];
    return same;
}

typedef struct rule {
    bool holds;
    const char *text;
} rule;

static const char *first_broken(const rule *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!list[i].holds)
            return list[i].text;
    return NULL;
}

static const char *broken_by_options(const profile_rules *rules, const dwt_encode_options *options)
{
    const bool frame = is_frame(rules), is_imf = rules->profile == DWT_PROFILE_IMF;
    const bool has_relative_size = options->bits_per_pixel != 0 || options->ratio != 0;
    const bool is_lossless = is_imf && !options->max_bytes;
    const rule list[] = {
        {options->coder == rules->coder, "needs the classic coder"},
        {options->container == rules->container, frame ? "needs a bare codestream" : "needs a JP2 file"},
        {options->order == rules->order, "fixes the progression order"},
        {!rules->levels || options->levels == rules->levels, "fixes the number of levels"},
        {allows_block(rules, options->block), "does not allow that code-block size"},
        {same_extent(options->tile, rules->tile), frame ? "needs one tile" : "needs tiles of 1024x1024"},
        {!(options->offset.x | options->offset.y | options->tile_offset.x | options->tile_offset.y),
         "allows no offset"},
        {options->style == rules->style, "fixes the code-block style"},
        {!frame || options->guard_bits == rules->guard_bits || (is_imf && options->guard_bits <= 2),
         "does not allow that number of guard bits"},
        {!frame || options->tile_parts == rules->tile_parts, "fixes the tile-parts"},
        {!frame || options->markers == DWT_MARKERS_TLM, "needs TLM, and allows no SOP, EPH or PLT"},
        {!options->precincts[0].width, frame ? "sets the precincts itself" : "allows no precincts"},
        {frame ? options->layers == 1 && !options->layer_unit : has_ndnp_layers(options),
         frame ? "needs one layer" : "fixes 25 layers and their sizes"},
        {options->colour_transform == DWT_SWITCH_AUTO || (rules->rsiz && options->colour_transform == DWT_SWITCH_ON),
         "fixes the colour transform"},
        {options->quality == 0 && options->step == 0 && options->psnr == 0,
         "takes a size, and no quality, step or PSNR"},
        {frame || (!options->max_bytes && !has_relative_size), "fixes the size, at 1 bit a pixel"},
        {!is_imf || !has_relative_size, "takes its ceiling in bytes, from which it states a bit rate"},
        {options->wavelet != (is_lossless ? DWT_USE_97 : DWT_USE_53),
         is_imf ? "has the 9/7 wavelet with a ceiling, and the 5/3 without" : "needs the 9/7 wavelet"},
    };
    return first_broken(list, DWT_COUNT(list));
}

dwt_status dwt_check_profile_options(dwt_encode_options *options, dwt_diag *diag)
{
    const profile_rules *rules = rules_of(options->profile, options->coder);
    if (!rules)
        return dwt_invalid(diag, "%u is not a valid profile", options->profile);
    const char *broken = broken_by_options(rules, options);
    if (broken)
        return dwt_invalid(diag, "the profile %s %s", rules->name, broken);
    options->fps = options->fps == 0 ? USUAL_FPS : options->fps;
    if (!(options->fps >= 1 && options->fps <= 1000))
        return dwt_invalid(diag, "%g frames a second: it must be from 1 to 1000", options->fps);
    const uint64_t ceiling = dwt_frame_ceiling(options);
    if (options->max_bytes > ceiling)
        return dwt_invalid(diag, "the profile %s allows a frame at most %" PRIu64 " bytes at %g frames a second",
                           rules->name, ceiling, options->fps);
    if (rules->profile == DWT_PROFILE_IMF && imf_sub_level(options) > MOST_SUB_LEVEL)
        return dwt_invalid(diag, "the profile imf allows at most %d Mbit/s", 100 << MOST_SUB_LEVEL);
    if (is_cinema(rules->profile) && !options->max_bytes && options->bits_per_pixel == 0 && options->ratio == 0)
        options->max_bytes = ceiling;
    if (is_cinema(rules->profile))
        options->colour_transform = DWT_SWITCH_AUTO;
    options->wavelet = rules->profile == DWT_PROFILE_IMF && !options->max_bytes ? DWT_USE_53 : DWT_USE_97;
    return DWT_OK;
}

/* The smallest that holds the picture, or else the largest. */
static uint32_t imf_family(dwt_extent size)
{
    uint32_t family = 0;
    while (family + 1 < DWT_COUNT(imf_families) &&
           (size.width > imf_families[family].width || size.height > imf_families[family].height))
        family++;
    return family;
}

static uint32_t most_imf_levels(dwt_extent size, bool is_lossless)
{
    if (!is_lossless)
        return 5 + imf_family(size);
    return 4 + (size.width >= 2048) + (size.width >= 4096) + (size.width >= 8192);
}

dwt_status dwt_fit_profile_options(dwt_encode_options *options, dwt_extent size, dwt_diag *diag)
{
    const profile_rules *rules = rules_of(options->profile, options->coder);
    if (size.width > rules->largest.width || size.height > rules->largest.height)
        return dwt_fail(diag, DWT_ERROR_UNSUPPORTED, "the profile %s allows at most %ux%u pixels, not %ux%u",
                        rules->name, rules->largest.width, rules->largest.height, size.width, size.height);
    if (!is_frame(rules))
        return DWT_OK;
    const uint32_t most = rules->levels ? rules->levels : most_imf_levels(size, options->wavelet == DWT_USE_53);
    options->levels = options->levels ? options->levels : most;
    if (options->levels > most)
        return dwt_fail(diag, DWT_ERROR_UNSUPPORTED, "the profile imf allows a picture of this size at most %u levels",
                        most);
    for (uint32_t from_top = 0; from_top <= options->levels; from_top++) {
        const uint32_t side = 1u << (FRAME_PRECINCT_LOG2 - (from_top == options->levels));
        options->precincts[from_top] = (dwt_extent){side, side};
    }
    return DWT_OK;
}

void dwt_fit_profile_depth(dwt_file_spec *spec, dwt_profile profile)
{
    dwt_sampling *components = spec->frame.components;
    if (!is_cinema(profile))
        return;
    if (components->bits == CINEMA_MASTER_BITS)
        spec->notes.maximum >>= CINEMA_MASTER_BITS - CINEMA_BITS;
    for (uint32_t c = 0; c < spec->frame.component_count; c++)
        if (components[c].bits == CINEMA_MASTER_BITS && !components[c].is_signed)
            components[c].bits = CINEMA_BITS;
}

static bool has_rights_box(const dwt_metadata *metadata)
{
    for (size_t i = 0; i < metadata->box_count; i++)
        if (memcmp(metadata->boxes[i].type, "jp2i", sizeof metadata->boxes[i].type) == 0)
            return true;
    return false;
}

static const char *broken_by_samples(const profile_rules *rules, const dwt_frame *frame)
{
    const bool is_imf = rules->profile == DWT_PROFILE_IMF;
    const dwt_sampling *components = frame->components;
    bool has_depth = true, has_sampling = components->dx == 1;
    for (uint32_t c = 0; c < frame->component_count; c++) {
        const dwt_sampling each = components[c];
        has_depth &= !each.is_signed && each.bits >= rules->least_bits && each.bits <= rules->most_bits;
        has_sampling &= each.dy == 1 && each.dx <= (is_imf ? 2 : 1) && (c < 2 || each.dx == components[1].dx);
    }
    const rule list[] = {
        {frame->component_count >= rules->least_components && frame->component_count <= rules->most_components,
         is_imf            ? "needs one to three components"
         : is_frame(rules) ? "needs three components"
                           : "needs one grey component"},
        {has_depth, is_imf            ? "needs unsigned samples of 8 to 16 bits"
                    : is_frame(rules) ? "needs unsigned samples of 12 or 16 bits"
                                      : "needs unsigned samples of 8 bits"},
        {has_sampling, is_imf ? "allows no subsampling but 4:2:2" : "allows no subsampling"},
    };
    return first_broken(list, DWT_COUNT(list));
}

static const char *broken_by_meaning(const profile_rules *rules, const dwt_file_spec *spec)
{
    const rule list[] = {
        {!spec->palette, "allows no palette"},
        {!is_cinema(rules->profile) || spec->coding.colour_transform, "needs X'Y'Z', given as if it were RGB"},
        {is_frame(rules) || !dwt_needs_jpx(spec), "allows no ICC profile but a plain grey one"},
        {is_frame(rules) || !has_rights_box(&spec->metadata), "allows no box of intellectual property rights"},
    };
    return first_broken(list, DWT_COUNT(list));
}

static dwt_extent size_of(const dwt_frame *frame)
{
    return (dwt_extent){dwt_rect_width(frame->area), dwt_rect_height(frame->area)};
}

static dwt_status state_imf_level(dwt_file_spec *spec, const dwt_encode_options *options, dwt_diag *diag)
{
    const uint32_t sub_level = imf_sub_level(options);
    const double samples_a_second = dwt_frame_samples(&spec->frame, false) * options->fps;
    for (uint32_t i = 0; i < DWT_COUNT(imf_main_levels); i++) {
        if (samples_a_second > 1e6 * imf_main_levels[i].million_samples_a_second ||
            sub_level > imf_main_levels[i].most_sub_level)
            continue;
        spec->rsiz = (sub_level ? RSIZ_IMF_LOSSY : RSIZ_IMF_LOSSLESS) +
                     RSIZ_FAMILY * imf_family(size_of(&spec->frame)) + RSIZ_SUB_LEVEL * sub_level + i + 1;
        return DWT_OK;
    }
    return dwt_fail(diag, DWT_ERROR_UNSUPPORTED, "the profile imf has no level for %g samples a second",
                    samples_a_second);
}

dwt_status dwt_apply_profile(dwt_file_spec *spec, const dwt_encode_options *options, dwt_diag *diag)
{
    /* All of a 2K picture comes first, so that a 2K projector need read no further. */
    static const dwt_progression four_k[] = {{DWT_ORDER_CPRL, 1, 0, 6, 0, 3}, {DWT_ORDER_CPRL, 1, 6, 7, 0, 3}};
    const profile_rules *rules = rules_of(options->profile, options->coder);
    const char *broken = broken_by_samples(rules, &spec->frame);
    broken = broken ? broken : broken_by_meaning(rules, spec);
    if (broken)
        return dwt_fail(diag, DWT_ERROR_UNSUPPORTED, "the profile %s %s", rules->name, broken);
    spec->rsiz = rules->rsiz;
    spec->most_planes = rules->coder == DWT_CODER_HT ? IMF_MOST_HT_PLANES : 0;
    if (rules->profile == DWT_PROFILE_CINEMA_4K) {
        spec->coding.progressions = (dwt_progression *)four_k;
        spec->coding.progression_count = DWT_COUNT(four_k);
    }
    const bool states_level = rules->profile == DWT_PROFILE_IMF && rules->coder == DWT_CODER_CLASSIC;
    return states_level ? state_imf_level(spec, options, diag) : DWT_OK;
}

static bool is_coded_as_imf(const profile_rules *rules, const dwt_component_coding *coding, uint32_t levels)
{
    bool holds = coding->wavelet == DWT_WAVELET_53 && coding->levels == levels && !coding->style &&
                 !coding->roi_shift && 1u << coding->block_width_log2 == rules->block.width &&
                 1u << coding->block_height_log2 == rules->block.height;
    for (uint32_t r = 0; r <= coding->levels; r++)
        holds &= coding->precinct_width_log2[r] == FRAME_PRECINCT_LOG2 - !r &&
                 coding->precinct_height_log2[r] == FRAME_PRECINCT_LOG2 - !r;
    return holds;
}

/* Only lossless IMF at sub-level 0 puts no bound on the bytes. */
bool dwt_is_sure_to_conform(const dwt_file_spec *spec, uint32_t rsiz)
{
    const profile_rules *rules = rules_of(DWT_PROFILE_IMF, DWT_CODER_CLASSIC);
    const dwt_frame *frame = &spec->frame;
    const dwt_tile_coding *coding = &spec->coding;
    const dwt_extent size = size_of(frame);
    const uint32_t family = rsiz / RSIZ_FAMILY - RSIZ_IMF_LOSSLESS / RSIZ_FAMILY, levels = coding->components->levels;
    bool holds = family < DWT_COUNT(imf_families) && rsiz % RSIZ_FAMILY < RSIZ_SUB_LEVEL &&
                 size.width <= imf_families[family].width && size.height <= imf_families[family].height &&
                 !(frame->area.x0 | frame->area.y0) && frame->tiles_across * frame->tiles_down == 1 &&
                 !broken_by_samples(rules, frame) && coding->order == rules->order && !coding->progression_count &&
                 !coding->sop && !coding->eph && spec->tlm && !spec->plt && !spec->tiles_differ &&
                 dwt_parts_per_tile(spec) == frame->component_count && levels >= 1 &&
                 levels <= most_imf_levels(size, true);
    for (uint32_t c = 0; c < frame->component_count; c++)
        holds = holds && is_coded_as_imf(rules, &coding->components[c], levels);
    return holds;
}
