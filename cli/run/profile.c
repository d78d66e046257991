#include "cli/run/profile.h"

#include "cli/support/values.h"

#include <string.h>
#include <strings.h>

struct cli_profile {
    const char *name;
    const char *format;      /* whose coder and container it needs; NULL if any will do */
    const char *options[20]; /* names and values, as on the command line; ends at NULL */
    uint32_t smallest_side;  /* if not 0, levels are added until the lowest resolution fits this square */
    bool lossless;
    dwt_profile delivery; /* if set, the library has the options, and none may be overridden */
};

#define IIIF_STRUCTURE                                                                                                 \
    "order", "RPCL", "levels", "6", "tile", "512x512", "precincts", "256x256,256x256,128x128", "tile-parts",           \
        "resolution"

static const cli_profile profiles[] = {
    {"dicom", "jhc", {"order", "RPCL", "markers", "tlm", "tile-parts", "resolution"}, 64, true, DWT_PROFILE_NONE},
    {"iiif", NULL, {IIIF_STRUCTURE, "markers", "plt,tlm"}, 0, false, DWT_PROFILE_NONE},
    {"archive",
     "jp2",
     {IIIF_STRUCTURE, "markers", "sop,eph,plt,tlm", "layers", "6", "style", "segsym", "verify", ""},
     0,
     true,
     DWT_PROFILE_NONE},
    {"ndnp", "jp2", .delivery = DWT_PROFILE_NDNP},
    {"cinema-2k", "j2c", .delivery = DWT_PROFILE_CINEMA_2K},
    {"cinema-4k", "j2c", .delivery = DWT_PROFILE_CINEMA_4K},
    {"imf", "j2c", .delivery = DWT_PROFILE_IMF},
};

bool parse_profile(cli_settings *settings, const char *text)
{
    for (size_t i = 0; i < COUNT_OF(profiles); i++)
        if (strcasecmp(text, profiles[i].name) == 0) {
            settings->profile = &profiles[i];
            return true;
        }
    return false;
}

bool parse_coder(cli_settings *settings, const char *text)
{
    const int coder = find_name(text, coder_names);
    settings->encode.coder = (dwt_coder)coder;
    return coder == DWT_CODER_HT || coder == DWT_CODER_CLASSIC;
}

const char *default_coded_format(const cli_settings *settings)
{
    const char *needed = settings->profile && settings->profile->format ? settings->profile->format : "jph";
    if (!option_stated(settings, "coder"))
        return needed;
    const bool is_ht = settings->encode.coder == DWT_CODER_HT;
    if (coded_format_named(needed)->container == DWT_CONTAINER_BARE)
        return is_ht ? "jhc" : "j2c";
    return is_ht ? "jph" : "jp2";
}

/* The name of the first (0), second (1)... option given that may make the coding lossy, or NULL. */
static const char *lossy_option(const cli_settings *settings, size_t index)
{
    static const char *const names[] = {"quality", "step", "size", "bpp", "ratio", "psnr"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (option_stated(settings, names[i]) && index-- == 0)
            return names[i];
    return NULL;
}

/* .j2k and .j2c are classic unless asked, but may hold either. */
static bool can_hold(const coded_format *format, dwt_coder coder)
{
    return format->coder == coder || (format->container == DWT_CONTAINER_BARE && format->coder == DWT_CODER_CLASSIC);
}

exit_status settle_coder(cli_settings *settings)
{
    const cli_profile *profile = settings->profile;
    const coded_format *format = coded_format_named(settings->format);
    const coded_format *needed = profile && profile->format ? coded_format_named(profile->format) : format;
    dwt_encode_options *options = &settings->encode;
    options->container = format->container;
    if (!option_stated(settings, "coder"))
        options->coder = profile && profile->delivery == DWT_PROFILE_IMF ? format->coder : needed->coder;
    else if (!can_hold(format, options->coder))
        return usage_error(settings, "--coder %s and .%s conflict; use %s", coder_names[options->coder],
                           format->extension, options->coder == DWT_CODER_HT ? ".jph or .j2c" : ".jp2 or .j2k");
    if (profile && (needed->container != format->container || !can_hold(format, options->coder)))
        return usage_error(settings, "--profile %s and .%s conflict; use .%s", profile->name, format->extension,
                           default_coded_format(settings));
    return STATUS_OK;
}

static bool is_for_classic(const char *name)
{
    return strcmp(name, "style") == 0 || strcmp(name, "layers") == 0;
}

/* An option also overrides whatever of the profile cannot go with it. */
static bool is_overridden(const cli_settings *settings, const char *name)
{
    const dwt_encode_options *options = &settings->encode;
    const bool resolutions_apart = options->order == DWT_ORDER_RPCL || options->order == DWT_ORDER_RLCP;
    return option_stated(settings, name) || (is_for_classic(name) && options->coder == DWT_CODER_HT) ||
           (strcmp(name, "layers") == 0 && options->layer_unit) ||
           (strcmp(name, "tile-parts") == 0 && !resolutions_apart);
}

/* One value is the whole file's, however many layers it has. */
static exit_status settle_targets(cli_settings *settings)
{
    dwt_encode_options *options = &settings->encode;
    if (settings->target_count > 1) {
        if (option_stated(settings, "layers") && options->layers != settings->target_count)
            return usage_error(settings, "--layers %u and a list of %u targets conflict", options->layers,
                               settings->target_count);
        options->layers = settings->target_count;
        return STATUS_OK;
    }
    const double target = options->layer_targets[0];
    options->max_bytes = options->layer_unit == DWT_TARGET_BYTES ? (uint64_t)target : 0;
    options->bits_per_pixel = options->layer_unit == DWT_TARGET_BITS_PER_PIXEL ? target : 0;
    options->ratio = options->layer_unit == DWT_TARGET_RATIO ? target : 0;
    options->psnr = options->layer_unit == DWT_TARGET_PSNR ? target : 0;
    options->layer_unit = DWT_TARGET_NONE;
    return STATUS_OK;
}

/* What was stated stays, so that the library can say if it breaks a rule. */
static void use_delivery_profile(cli_settings *settings)
{
    const dwt_encode_options stated = settings->encode;
    dwt_encode_options *options = &settings->encode;
    dwt_use_profile(options, settings->profile->delivery);
    options->coder = stated.coder;
    options->order = option_stated(settings, "order") ? stated.order : options->order;
    options->levels = option_stated(settings, "levels") ? stated.levels : options->levels;
    options->block = option_stated(settings, "block") ? stated.block : options->block;
    options->tile = option_stated(settings, "tile") ? stated.tile : options->tile;
    options->style = option_stated(settings, "style") ? stated.style : options->style;
    options->guard_bits = option_stated(settings, "guard-bits") ? stated.guard_bits : options->guard_bits;
    options->tile_parts = option_stated(settings, "tile-parts") ? stated.tile_parts : options->tile_parts;
    options->markers = option_stated(settings, "markers") ? stated.markers : options->markers;
    options->layers = option_stated(settings, "layers") || stated.layer_unit ? stated.layers : options->layers;
    if (!stated.layer_unit)
        return;
    options->layer_unit = stated.layer_unit;
    memcpy(options->layer_targets, stated.layer_targets, sizeof stated.layer_targets);
}

/* Whether an option asks for what the profile would never write, in a way that the library cannot see. */
static exit_status check_delivery(const cli_settings *settings)
{
    const cli_profile *profile = settings->profile;
    const dwt_profile delivery = profile ? profile->delivery : DWT_PROFILE_NONE;
    if (option_stated(settings, "fps") && (!delivery || delivery == DWT_PROFILE_NDNP))
        return usage_error(settings, "--fps needs --profile cinema-2k, cinema-4k or imf");
    if (delivery && option_stated(settings, "levels") && !settings->encode.levels)
        return usage_error(settings, "--profile %s needs at least one level", profile->name);
    if (delivery && delivery != DWT_PROFILE_IMF && settings->target_count == 1 &&
        settings->encode.layer_targets[0] == DWT_LOSSLESS)
        return usage_error(settings, "--profile %s cannot be lossless", profile->name);
    return STATUS_OK;
}

exit_status settle_encoding(cli_settings *settings)
{
    const char *lossy = lossy_option(settings, 0);
    if (lossy_option(settings, 1))
        return usage_error(settings, "--%s and --%s conflict; give one", lossy, lossy_option(settings, 1));
    exit_status status = settle_coder(settings);
    status = status == STATUS_OK ? check_delivery(settings) : status;
    status = status == STATUS_OK ? settle_targets(settings) : status;
    if (status != STATUS_OK)
        return status;
    dwt_encode_options *options = &settings->encode;
    if (options->coder == DWT_CODER_HT && (options->style || options->layers > 1))
        return usage_error(settings, "%s and the HT coder conflict; write .jp2 or .j2k with the classic coder",
                           options->style        ? "--style"
                           : options->layer_unit ? "a list of targets"
                                                 : "--layers");
    const cli_profile *profile = settings->profile;
    if (!profile)
        return STATUS_OK;
    if (profile->delivery)
        use_delivery_profile(settings);
    options->needs_plain_icc = profile->format && strcmp(profile->format, "jp2") == 0;
    for (const char *const *option = profile->options; *option; option += 2)
        if (!is_overridden(settings, option[0]))
            set_option(settings, option[0], option[1]);
    if (profile->lossless && is_lossy(settings))
        console_say(CONSOLE_WARNING, "--%s makes the file lossy, which --profile %s is not", lossy, profile->name);
    return STATUS_OK;
}

bool is_lossy(const cli_settings *settings)
{
    const dwt_encode_options *options = &settings->encode;
    if (options->layer_unit)
        return options->layer_targets[options->layers - 1] != DWT_LOSSLESS;
    return options->quality != 0 || options->step != 0 || options->max_bytes || options->bits_per_pixel != 0 ||
           options->ratio != 0 || options->psnr != 0 || (options->profile && options->profile != DWT_PROFILE_IMF);
}

double least_psnr(const cli_settings *settings)
{
    const dwt_encode_options *options = &settings->encode;
    return options->layer_unit == DWT_TARGET_PSNR ? options->layer_targets[options->layers - 1] : options->psnr;
}

dwt_encode_options encoding_for(const cli_settings *settings, const dwt_image *image)
{
    dwt_encode_options options = settings->encode;
    const uint64_t side =
        settings->profile && !option_stated(settings, "levels") ? settings->profile->smallest_side : 0;
    while (side && (image->width > side << options.levels || image->height > side << options.levels))
        options.levels++;
    return options;
}

dwt_image image_as_coded(dwt_image image, const cli_settings *settings)
{
    const dwt_profile profile = settings->encode.profile;
    if ((profile == DWT_PROFILE_CINEMA_2K || profile == DWT_PROFILE_CINEMA_4K) && image.bits == 16) {
        image.bits = 12;
        image.maximum = image.maximum >> 4 == highest_value(12) ? 0 : image.maximum >> 4;
    }
    return image;
}

bool check_profile_takes(const cli_settings *settings, const dwt_image *image, io_report *report)
{
    return !(is_float_type(image->type) && settings->profile && settings->profile->lossless) ||
           report_fail(report, "--profile %s takes only integers, since floats need an extension from Part 2",
                       settings->profile->name);
}
