#include "lib/openjp2/parameters.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    CSTY_PRECINCTS = 1,
    CSTY_SOP = 2,
    CSTY_EPH = 4,
    ALL_STYLES = 2 * DWT_STYLE_SEGSYM - 1,
    MOST_BITS = 24, /* of the classic coder */
    MOST_PRECINCT_SIDE = 1 << 15,
    CHANNEL_COLOUR = 0,
    CHANNEL_OPACITY = 1,
};

void opj_set_default_encoder_parameters(opj_cparameters_t *parameters)
{
    if (parameters)
        *parameters = (opj_cparameters_t){.numresolution = 6,
                                          .cblockw_init = 64,
                                          .cblockh_init = 64,
                                          .prog_order = OPJ_LRCP,
                                          .roi_compno = -1,
                                          .subsampling_dx = 1,
                                          .subsampling_dy = 1,
                                          .decod_format = -1,
                                          .cod_format = -1};
}

/* There is no codec to tell yet, so the parameters are marked for opj_setup_encoder() to refuse. */
OPJ_BOOL opj_set_MCT(opj_cparameters_t *parameters, OPJ_FLOAT32 *pEncodingMatrix, OPJ_INT32 *p_dc_shift,
                     OPJ_UINT32 pNbComp)
{
    (void)pEncodingMatrix;
    (void)p_dc_shift;
    (void)pNbComp;
    if (parameters)
        parameters->tcp_mct = 2;
    return OPJ_FALSE;
}

/* Older clients state it in one of two other fields. */
static uint32_t rsiz_of(const opj_cparameters_t *given)
{
    if (given->rsiz || given->cp_rsiz || !given->cp_cinema)
        return given->rsiz ? given->rsiz : (uint32_t)given->cp_rsiz;
    return given->cp_cinema == OPJ_CINEMA4K_24 ? OPJ_PROFILE_CINEMA_4K : OPJ_PROFILE_CINEMA_2K;
}

static bool is_cinema(const opj_cparameters_t *given)
{
    return rsiz_of(given) == OPJ_PROFILE_CINEMA_2K || rsiz_of(given) == OPJ_PROFILE_CINEMA_4K;
}

bool drop_cinema(opj_cparameters_t *parameters)
{
    if (!is_cinema(parameters))
        return false;
    parameters->rsiz = OPJ_PROFILE_NONE;
    parameters->cp_rsiz = OPJ_STD_RSIZ;
    parameters->cp_cinema = OPJ_OFF;
    parameters->numpocs = 0;
    parameters->max_comp_size = 0;
    parameters->max_cs_size = parameters->cp_fixed_quality ? 0 : parameters->max_cs_size;
    parameters->irreversible = 1;
    return true;
}

static bool check_support(const codec_base *codec, const opj_cparameters_t *given)
{
    const struct {
        bool is_asked;
        const char *what;
    } features[] = {
        {given->tcp_mct == 2 || given->mct_data, "a component transform of one's own (opj_set_MCT)"},
        {given->roi_compno >= 0 && given->roi_shift, "a region of interest (roi_shift)"},
        {given->numpocs && !is_cinema(given), "a change of progression order (POC) outside the cinema profiles"},
        {given->max_comp_size > 0 && !is_cinema(given), "max_comp_size outside the cinema profiles"},
        {given->cp_fixed_alloc, "a fixed allocation of layers (cp_fixed_alloc)"},
        {given->cp_fixed_quality && given->max_cs_size > 0 && !is_cinema(given), "max_cs_size beside tcp_distoratio"},
        {given->cp_fixed_quality && given->tcp_distoratio[0] > 0 && is_cinema(given), "tcp_distoratio for cinema"},
        {given->mode & ~ALL_STYLES, "a code-block style (mode) above 63"},
        {given->csty & ~(CSTY_PRECINCTS | CSTY_SOP | CSTY_EPH), "a coding style (csty) above 7"},
        {given->jpip_on, "a JPIP index (jpip_on)"},
        {given->jpwl_epc_on, "JPWL (jpwl_epc_on)"},
        {rsiz_of(given) > OPJ_PROFILE_CINEMA_4K, "a profile (rsiz) other than 0, 1, cinema 2K and cinema 4K"},
        {given->tcp_numlayers < 1 || given->tcp_numlayers > DWT_MAX_LAYERS, "tcp_numlayers outside 1 to 32"},
        {given->numresolution < 1 || given->numresolution > OPJ_J2K_MAXRLVLS, "numresolution outside 1 to 33"},
        {given->res_spec < 0 || given->res_spec > OPJ_J2K_MAXRLVLS, "res_spec outside 0 to 33"},
        {given->tp_on && given->tp_flag != 'R' && given->tp_flag != 'L' && given->tp_flag != 'C',
         "a division into tile-parts (tp_flag) other than R, L and C"},
    };
    for (size_t i = 0; i < sizeof features / sizeof *features; i++)
        if (features[i].is_asked)
            return codec_fail(codec, "libdwt does not support %s", features[i].what);
    return true;
}

static bool plan_components(file_plan *plan, const codec_base *codec, const opj_image_t *image)
{
    if (!image->comps || !image->numcomps || image->numcomps > DWT_MAX_COMPONENTS)
        return codec_fail(codec, "the image has %u components; JPEG 2000 holds 1 to %d", image->numcomps,
                          DWT_MAX_COMPONENTS);
    if (image->x1 <= image->x0 || image->y1 <= image->y0)
        return codec_fail(codec, "the image's corners %u,%u and %u,%u enclose nothing", image->x0, image->y0, image->x1,
                          image->y1);
    plan->components = (plane_set){
        {image->x0, image->y0, image->x1, image->y1}, 0, image->numcomps, calloc(image->numcomps, sizeof(dwt_plane))};
    if (!plan->components.planes)
        return codec_out_of_memory(codec);
    for (uint32_t c = 0; c < image->numcomps; c++) {
        const opj_image_comp_t *component = &image->comps[c];
        if (!component->prec || component->prec > MOST_BITS)
            return codec_fail(codec, "component %u has a precision (prec) of %u bits; libdwt codes 1 to %d", c,
                              component->prec, MOST_BITS);
        if (!component->dx || !component->dy)
            return codec_fail(codec, "component %u has a subsampling (dx, dy) of 0", c);
        plan->components.planes[c] = (dwt_plane){.dx = component->dx,
                                                 .dy = component->dy,
                                                 .type = dwt_sample_type_for(component->prec, component->sgnd),
                                                 .bits = component->prec};
    }
    return planes_shape(&plan->components, false) < SIZE_MAX || codec_fail(codec, "the image is too large");
}

static bool plan_tiles(file_plan *plan, const codec_base *codec, const opj_cparameters_t *given)
{
    const grid_rect area = plan->components.area;
    const dwt_point origin = {(uint32_t)given->cp_tx0, (uint32_t)given->cp_ty0};
    if (origin.x > area.x0 || origin.y > area.y0)
        return codec_fail(codec, "the tiles' origin (cp_tx0, cp_ty0) lies past the image's");
    if (given->tile_size_on && (given->cp_tdx < 1 || given->cp_tdy < 1))
        return codec_fail(codec, "tiles (cp_tdx, cp_tdy) of %dx%d are empty", given->cp_tdx, given->cp_tdy);
    const dwt_extent tile = given->tile_size_on ? (dwt_extent){(uint32_t)given->cp_tdx, (uint32_t)given->cp_tdy}
                                                : (dwt_extent){area.x1 - origin.x, area.y1 - origin.y};
    plan->grid = (tile_grid){area, origin, tile};
    plan->options.offset = (dwt_point){area.x0, area.y0};
    plan->options.tile_offset = origin;
    plan->options.tile = tile;
    return true;
}

/* A side is rounded down to a power of two, and past the end of the list it halves with each resolution. */
static uint32_t precinct_side(const int *sides, int count, int from_top, bool is_lowest)
{
    const int halvings = MIN(MAX(from_top - (count - 1), 0), 31);
    const int side = MIN(MAX(sides[MIN(from_top, count - 1)], 0) >> halvings, MOST_PRECINCT_SIDE);
    if (side < 2)
        return side == 1 && is_lowest ? 1 : 2;
    return 1u << (31 - __builtin_clz((unsigned)side));
}

/* A new part starts wherever the flagged letter of the order changes, or one before it. */
static dwt_tile_parts division_of(const opj_cparameters_t *given)
{
    const bool has_pairs = given->prog_order == OPJ_LRCP || given->prog_order == OPJ_RLCP;
    if (given->tp_flag == 'C')
        return has_pairs ? DWT_TILE_PARTS_BY_ALL_THREE : DWT_TILE_PARTS_BY_COMPONENT;
    if (given->prog_order == (given->tp_flag == 'R' ? OPJ_LRCP : OPJ_RLCP))
        return DWT_TILE_PARTS_BY_LAYER_AND_RESOLUTION;
    return given->tp_flag == 'R' ? DWT_TILE_PARTS_BY_RESOLUTION : DWT_TILE_PARTS_BY_LAYER;
}

static void plan_structure(dwt_encode_options *options, const opj_cparameters_t *given)
{
    options->levels = (uint32_t)given->numresolution - 1;
    options->block = (dwt_extent){(uint32_t)given->cblockw_init, (uint32_t)given->cblockh_init};
    options->order = (dwt_order)given->prog_order;
    options->style = (uint32_t)given->mode;
    options->markers = (given->csty & CSTY_SOP ? DWT_MARKERS_SOP : 0) | (given->csty & CSTY_EPH ? DWT_MARKERS_EPH : 0);
    for (int i = 0; given->csty & CSTY_PRECINCTS && given->res_spec && i < given->numresolution; i++) {
        const bool is_lowest = i + 1 == given->numresolution;
        options->precincts[i] = (dwt_extent){precinct_side(given->prcw_init, given->res_spec, i, is_lowest),
                                             precinct_side(given->prch_init, given->res_spec, i, is_lowest)};
    }
    options->tile_parts = given->tp_on ? division_of(given) : DWT_TILE_PARTS_NONE;
}

/* In bytes, or infinite. A ratio counts every component as if it were like the first. */
static double size_target(const file_plan *plan, const opj_cparameters_t *given, int layer)
{
    const dwt_plane *first = plan->components.planes;
    const double raw =
        (double)rect_area(plan->components.area) * plan->components.count * first->bits / (8.0 * first->dx * first->dy);
    const double size = given->tcp_rates[layer] > 1 ? raw / given->tcp_rates[layer] : INFINITY;
    return given->max_cs_size > 0 ? fmin(size, given->max_cs_size) : size;
}

static void plan_loss(file_plan *plan, const opj_cparameters_t *given)
{
    /* libdwt wants each target above the one before. Where a layer has none, it gets one that nothing reaches. */
    const double beyond_any = given->cp_fixed_quality ? 1000 : 0x1p50;
    dwt_encode_options *options = &plan->options;
    options->layers = (uint32_t)given->tcp_numlayers;
    double target = 0;
    for (int layer = 0; layer < given->tcp_numlayers; layer++) {
        const double psnr = given->tcp_distoratio[layer] > 0 ? given->tcp_distoratio[layer] : INFINITY;
        const double wanted = given->cp_fixed_quality ? psnr : size_target(plan, given, layer);
        target = fmax(fmin(wanted, beyond_any), target + (given->cp_fixed_quality ? 0.001 : 1));
        options->layer_targets[layer] = target;
    }
    if (target >= beyond_any)
        options->layer_targets[options->layers - 1] = DWT_LOSSLESS;
    if (options->layers > 1 || target < beyond_any)
        options->layer_unit = given->cp_fixed_quality ? DWT_TARGET_PSNR : DWT_TARGET_BYTES;

    /* The 9/7 is quantised to one sample level, as in OpenJPEG, and targets only cut its passes. */
    uint32_t bits = 0;
    for (uint32_t c = 0; c < plan->components.count; c++)
        bits = MAX(bits, plan->components.planes[c].bits);
    options->wavelet = given->irreversible ? DWT_USE_97 : DWT_USE_53;
    options->step = given->irreversible ? ldexp(1, -(int)bits) : 0;
}

/* The profile takes the place of the parameters that it fixes, as in OpenJPEG. */
static void plan_cinema(file_plan *plan, const codec_base *codec, const opj_cparameters_t *given)
{
    dwt_encode_options *options = &plan->options;
    const grid_rect area = plan->components.area;
    plan->grid = (tile_grid){area, {0, 0}, {area.x1, area.y1}};
    options->offset = (dwt_point){area.x0, area.y0};
    dwt_use_profile(options, rsiz_of(given) == OPJ_PROFILE_CINEMA_4K ? DWT_PROFILE_CINEMA_4K : DWT_PROFILE_CINEMA_2K);
    /* A component's ceiling follows the frame rate. */
    const int part = given->cp_cinema == OPJ_CINEMA2K_48 ? OPJ_CINEMA_48_COMP : given->max_comp_size;
    options->fps = part > 0 && part < OPJ_CINEMA_24_COMP ? round(24.0 * OPJ_CINEMA_24_COMP / part) : 24;
    if (given->max_cs_size > 0 && given->max_cs_size < OPJ_CINEMA_24_CS * 24 / options->fps)
        options->max_bytes = (uint64_t)given->max_cs_size;
    if (options->levels + 1 != (uint32_t)given->numresolution || given->tcp_numlayers > 1)
        codec_say(codec, MESSAGE_WARNING, "the cinema profile sets numresolution to %u and tcp_numlayers to 1",
                  options->levels + 1);
}

static dwt_switch choose_colour_transform(const codec_base *codec, const opj_cparameters_t *given,
                                          const opj_image_t *image)
{
    if (!given->tcp_mct)
        return DWT_SWITCH_OFF;
    for (uint32_t c = 1; c < 3; c++) {
        if (c >= image->numcomps || image->comps[c].dx != image->comps->dx || image->comps[c].dy != image->comps->dy) {
            codec_say(codec, MESSAGE_WARNING, "tcp_mct needs three components of one size, and is turned off");
            return DWT_SWITCH_OFF;
        }
    }
    return DWT_SWITCH_ON;
}

static bool plan_alpha(file_plan *plan, const codec_base *codec, const opj_image_t *image, uint32_t colours)
{
    uint32_t first = 0;
    while (first < image->numcomps && !image->comps[first].alpha)
        first++;
    plan->writing.defines_channels = true;
    if (first < MIN(colours, image->numcomps))
        codec_say(codec, MESSAGE_WARNING, "component %u is one of the colours, and is not recorded as alpha", first);
    if (first < colours || first == image->numcomps)
        return true;
    dwt_channel_definition *definitions = calloc(image->numcomps, sizeof *definitions);
    if (!definitions)
        return codec_out_of_memory(codec);
    for (uint32_t c = 0; c < image->numcomps; c++)
        definitions[c] = c < colours             ? (dwt_channel_definition){c, CHANNEL_COLOUR, c + 1}
                         : image->comps[c].alpha ? (dwt_channel_definition){c, CHANNEL_OPACITY, 0}
                                                 : (dwt_channel_definition){c, UINT16_MAX, UINT16_MAX};
    plan->writing.definitions = definitions;
    plan->writing.definition_count = image->numcomps;
    return true;
}

static bool keep_copy(dwt_bytes *copy, const void *bytes, size_t size)
{
    void *data = malloc(size + 1);
    *copy = (dwt_bytes){data ? memcpy(data, bytes, size) : NULL, size};
    return data;
}

static bool plan_boxes(file_plan *plan, const codec_base *codec, const opj_image_t *image)
{
    const OPJ_COLOR_SPACE space = image->color_space;
    if (space == OPJ_CLRSPC_EYCC)
        return codec_fail(codec, "libdwt does not support the color_space e-YCC in a JP2 file");
    const bool is_stated = space > OPJ_CLRSPC_UNSPECIFIED;
    uint32_t colours = space == OPJ_CLRSPC_CMYK ? 4 : space == OPJ_CLRSPC_GRAY ? 1 : 3;
    if (colours > image->numcomps && is_stated)
        codec_say(codec, MESSAGE_WARNING, "the color_space needs %u components, so the file states grey", colours);
    if (colours > image->numcomps)
        colours = 1;
    plan->colour = colours == 1               ? DWT_COLOUR_GREY
                   : colours == 4             ? DWT_COLOUR_CMYK
                   : space == OPJ_CLRSPC_SYCC ? DWT_COLOUR_YCC
                                              : DWT_COLOUR_RGB;
    if (image->icc_profile_buf && image->icc_profile_len &&
        !keep_copy(&plan->metadata.icc_profile, image->icc_profile_buf, image->icc_profile_len))
        return codec_out_of_memory(codec);
    return plan_alpha(plan, codec, image, colours);
}

bool plan_file(file_plan *plan, const codec_base *codec, const opj_cparameters_t *parameters, const opj_image_t *image)
{
    dwt_encode_options *options = &plan->options;
    *options = (dwt_encode_options)DWT_ENCODE_DEFAULTS;
    plan->writing = (dwt_tile_writer_options)DWT_TILE_WRITER_DEFAULTS;
    plan->metadata = (dwt_metadata)DWT_METADATA_DEFAULTS;
    if (!check_support(codec, parameters) || !plan_components(plan, codec, image))
        return false;
    options->coder = DWT_CODER_CLASSIC;
    if (is_cinema(parameters)) {
        plan_cinema(plan, codec, parameters);
    } else {
        if (!plan_tiles(plan, codec, parameters))
            return false;
        plan_structure(options, parameters);
        plan_loss(plan, parameters);
        plan->writing.rsiz = rsiz_of(parameters);
    }
    options->container = codec->has_boxes ? DWT_CONTAINER_BOXES : DWT_CONTAINER_BARE;
    options->colour_transform = choose_colour_transform(codec, parameters, image);

    char own_comment[64];
    snprintf(own_comment, sizeof own_comment, "Created by libdwt version %s", dwt_version());
    const char *comment = parameters->cp_comment ? parameters->cp_comment : own_comment;
    if (!keep_copy(&plan->comment.contents, comment, strlen(comment)))
        return codec_out_of_memory(codec);
    plan->metadata.comments = &plan->comment;
    plan->metadata.comment_count = *comment != '\0';
    options->metadata = &plan->metadata;
    return !codec->has_boxes || plan_boxes(plan, codec, image);
}

void release_plan(file_plan *plan)
{
    free(plan->components.planes);
    free((void *)plan->writing.definitions);
    free((void *)plan->metadata.icc_profile.data);
    free((void *)plan->comment.contents.data);
    *plan = (file_plan){0};
}
