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
};

#define IIIF_STRUCTURE                                                                                                 \
    "order", "RPCL", "levels", "6", "tile", "512x512", "precincts", "256x256,256x256,128x128", "tile-parts",           \
        "resolution"

static const cli_profile profiles[] = {
    {"dicom", "jhc", {"order", "RPCL", "markers", "tlm", "tile-parts", "resolution"}, 64, true},
    {"iiif", NULL, {IIIF_STRUCTURE, "markers", "plt,tlm"}, 0, false},
    {"archive",
     "jp2",
     {IIIF_STRUCTURE, "markers", "sop,eph,plt,tlm", "layers", "6", "style", "segsym", "verify", ""},
     0,
     true},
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

const char *lossy_option(const cli_settings *settings, size_t index)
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
        options->coder = needed->coder;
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
           (strcmp(name, "tile-parts") == 0 && !resolutions_apart);
}

exit_status settle_encoding(cli_settings *settings)
{
    const char *lossy = lossy_option(settings, 0);
    if (lossy_option(settings, 1))
        return usage_error(settings, "--%s and --%s conflict; give one", lossy, lossy_option(settings, 1));
    const exit_status status = settle_coder(settings);
    if (status != STATUS_OK)
        return status;
    const dwt_encode_options *options = &settings->encode;
    if (options->coder == DWT_CODER_HT && (options->style || options->layers > 1))
        return usage_error(settings, "--%s and the HT coder conflict; write .jp2 or .j2k with the classic coder",
                           options->style ? "style" : "layers");
    const cli_profile *profile = settings->profile;
    if (!profile)
        return STATUS_OK;
    for (const char *const *option = profile->options; *option; option += 2)
        if (!is_overridden(settings, option[0]))
            set_option(settings, option[0], option[1]);
    if (profile->lossless && lossy)
        console_say(CONSOLE_WARNING, "--%s makes the file lossy, which --profile %s is not", lossy, profile->name);
    return STATUS_OK;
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
