#include "cli/commands/encode_options.h"

#include "cli/run/profile.h"
#include "cli/support/values.h"

#include <string.h>
#include <strings.h>

static bool parse_quality(cli_settings *settings, const char *text)
{
    double *quality = &settings->encode.quality;
    return parse_positive(text, quality) && *quality >= 1 && *quality <= 100;
}

static bool parse_step(cli_settings *settings, const char *text)
{
    return parse_positive(text, &settings->encode.step);
}

static bool scan_target(const char **text, dwt_target_unit unit, double *target)
{
    *target = DWT_LOSSLESS;
    if (scan_word(text, "lossless"))
        return true;
    if (unit == DWT_TARGET_BYTES)
        return scan_size(text, target);
    if (!scan_real(text, target))
        return false;
    if (unit != DWT_TARGET_RATIO)
        return *target > 0;
    scan_word(text, ":1");
    return *target >= 1;
}

static bool parse_targets(cli_settings *settings, const char *text, dwt_target_unit unit)
{
    settings->encode.layer_unit = unit;
    settings->target_count = 0;
    do {
        if (settings->target_count == DWT_MAX_LAYERS ||
            !scan_target(&text, unit, &settings->encode.layer_targets[settings->target_count++]))
            return false;
    } while (scan_word(&text, ","));
    return !*text;
}

static bool parse_max_bytes(cli_settings *settings, const char *text)
{
    return parse_targets(settings, text, DWT_TARGET_BYTES);
}

static bool parse_bpp(cli_settings *settings, const char *text)
{
    return parse_targets(settings, text, DWT_TARGET_BITS_PER_PIXEL);
}

static bool parse_ratio(cli_settings *settings, const char *text)
{
    return parse_targets(settings, text, DWT_TARGET_RATIO);
}

static bool parse_psnr(cli_settings *settings, const char *text)
{
    return parse_targets(settings, text, DWT_TARGET_PSNR);
}

static bool parse_wavelet(cli_settings *settings, const char *text)
{
    static const char *const wavelets[] = {"auto", "53", "97", NULL};
    const int choice = find_name(text, wavelets);
    settings->encode.wavelet = (dwt_wavelet_choice)choice;
    return choice >= 0;
}

static bool parse_weighting(cli_settings *settings, const char *text)
{
    static const char *const weightings[] = {"auto", "flat", "visual", NULL};
    const int choice = find_name(text, weightings);
    settings->encode.weighting = (dwt_weighting)choice;
    return choice >= 0;
}

static bool parse_point(const char *text, dwt_point *point)
{
    return scan_count(&text, &point->x) && scan_word(&text, ",") && scan_count(&text, &point->y) && !*text;
}

static bool parse_offset(cli_settings *settings, const char *text)
{
    return parse_point(text, &settings->encode.offset);
}

static bool parse_tile_offset(cli_settings *settings, const char *text)
{
    return parse_point(text, &settings->encode.tile_offset);
}

static bool parse_guard_bits(cli_settings *settings, const char *text)
{
    return parse_count(text, 1, 7, &settings->encode.guard_bits);
}

/* Film's rates are often given as fractions, such as 24000/1001. */
static bool parse_fps(cli_settings *settings, const char *text)
{
    double divisor = 1;
    if (!scan_real(&text, &settings->encode.fps) ||
        (*text && !(scan_word(&text, "/") && parse_positive(text, &divisor))))
        return false;
    settings->encode.fps /= divisor;
    return settings->encode.fps > 0;
}

static bool add_text(text_list *list, const char *text)
{
    if (list->count < COUNT_OF(list->texts))
        list->texts[list->count] = text;
    list->count++;
    return *text;
}

static bool parse_comment(cli_settings *settings, const char *text)
{
    return add_text(&settings->comments, text);
}

static bool parse_xml(cli_settings *settings, const char *text)
{
    return add_text(&settings->xml_paths, text);
}

static bool parse_layers(cli_settings *settings, const char *text)
{
    return parse_count(text, 1, UINT16_MAX, &settings->encode.layers);
}

static bool parse_mct(cli_settings *settings, const char *text)
{
    static const char *const switches[] = {"auto", "on", "off", NULL};
    const int choice = find_name(text, switches);
    settings->encode.colour_transform = (dwt_switch)choice;
    return choice >= 0;
}

static bool parse_levels(cli_settings *settings, const char *text)
{
    return parse_count(text, 0, DWT_MAX_LEVELS, &settings->encode.levels);
}

static bool parse_block(cli_settings *settings, const char *text)
{
    return parse_extent(text, &settings->encode.block);
}

static bool parse_tile(cli_settings *settings, const char *text)
{
    return parse_extent(text, &settings->encode.tile);
}

static bool parse_precincts(cli_settings *settings, const char *text)
{
    dwt_extent *precincts = memset(settings->encode.precincts, 0, sizeof settings->encode.precincts);
    size_t count = 0;
    do {
        if (count > DWT_MAX_LEVELS || !scan_extent(&text, &precincts[count++]))
            return false;
    } while (scan_word(&text, ","));
    return !*text;
}

static bool parse_order(cli_settings *settings, const char *text)
{
    const int order = find_name(text, order_names);
    settings->encode.order = (dwt_order)order;
    return order >= 0;
}

/* "none" turns off those of a profile. */
static bool parse_set(const char *text, const char *const *names, uint32_t *set)
{
    if (strcasecmp(text, "none") != 0)
        return parse_flags(text, names, set);
    *set = 0;
    return true;
}

static bool parse_markers(cli_settings *settings, const char *text)
{
    return parse_set(text, marker_names, &settings->encode.markers);
}

static bool parse_tile_parts(cli_settings *settings, const char *text)
{
    static const char *const divisions[] = {"none", "resolution", "layer", "component", NULL};
    const int division = find_name(text, divisions);
    settings->encode.tile_parts = (dwt_tile_parts)division;
    return division >= 0;
}

static bool parse_style(cli_settings *settings, const char *text)
{
    return parse_set(text, style_names, &settings->encode.style);
}

static const cli_option loss[] = {
    VALUE_OPTION("quality", "1..100", "on the scale of JPEG", parse_quality),
    VALUE_OPTION("step", "FRACTION", "the base step, as a fraction of the sample range", parse_step),
    VALUE_OPTION("size", "BYTES[K|M|G][,...]",
                 "a ceiling on the whole file. A list, here and below, has one for each\nlayer, and may end with "
                 "lossless; classic only",
                 parse_max_bytes),
    VALUE_OPTION("bpp", "BITS[,...]", "the same in bits a pixel, over all components", parse_bpp),
    VALUE_OPTION("ratio", "NUMBER>=1[,...]", "the same as the ratio of the samples to the file, such as 10 or 10:1",
                 parse_ratio),
    VALUE_OPTION("psnr", "DECIBELS[,...]", "at least this PSNR", parse_psnr),
};
const option_group loss_options = OPTION_GROUP("Lossy coding (at most one; default: lossless)", loss);

static const cli_option coding[] = {
    VALUE_OPTION("profile", "dicom|iiif|archive|ndnp|cinema-2k|cinema-4k|imf",
                 "a named set of these options. Any of them overrides the first three:\n"
                 "dicom    bare lossless HT for the HTJ2K-RPCL transfer syntax\n"
                 "iiif     512x512 tiles, precincts and indexes for image servers\n"
                 "archive  as iiif, in lossless .jp2 with 6 layers and --verify\n"
                 "The rest are delivery standards, and refuse what breaks their rules",
                 parse_profile),
    VALUE_OPTION("fps", "NUMBER[/NUMBER]", "frames a second, for the cinema and imf profiles (default 24)", parse_fps),
    FLAG_OPTION(
        "verify",
        "sync the output, read it back and compare its samples and\nmetadata with the input's before keeping it",
        verify),
    FLAG_OPTION("strip", "leave out all metadata, the colour profile too", strip),
    VALUE_OPTION("comment", "TEXT", "add a comment to the codestream; may be repeated", parse_comment),
    VALUE_OPTION("xml", "FILE", "add the file as an XML box; may be repeated", parse_xml),
    VALUE_OPTION("no-data", "keep|blend", "keep, the default, refuses lossy coding where a no-data value occurs",
                 parse_no_data),
    VALUE_OPTION("format", "jph|jhc|jp2|j2k|j2c", "default: the output's extension, or jph for - and folders",
                 parse_format),
    VALUE_OPTION("coder", "ht|classic", "the block coder (default: that of the format)", parse_coder),
    VALUE_OPTION("wavelet", "53|97", "with a target (default: 97, unless the lossless file meets it too)",
                 parse_wavelet),
    VALUE_OPTION("weighting", "flat|visual",
                 "least squared error, or least visible error\n(default: visual for RGB under --quality)",
                 parse_weighting),
    VALUE_OPTION("mct", "on|off", "the colour transform (default: on for RGB)", parse_mct),
    VALUE_OPTION("levels", "0..32", "wavelet levels (default 5)", parse_levels),
    VALUE_OPTION("block", "WxH", "code-block size (default 64x64)", parse_block),
    VALUE_OPTION("tile", "WxH", "default: one tile, or 1024x1024 above 8192x8192 pixels", parse_tile),
    VALUE_OPTION("offset", "X,Y", "of the picture on the reference grid (default 0,0)", parse_offset),
    VALUE_OPTION("tile-offset", "X,Y", "of the first tile; at most the picture's (default 0,0)", parse_tile_offset),
    VALUE_OPTION("guard-bits", "1..7", "default 2", parse_guard_bits),
    VALUE_OPTION("precincts", "WxH[,WxH...]", "from full resolution down; the last repeats (default: none)",
                 parse_precincts),
    VALUE_OPTION("order", "LRCP|RLCP|RPCL|PCRL|CPRL", "progression order (default RPCL)", parse_order),
    VALUE_OPTION("layers", "1..32", "each about doubles the bytes; classic only (default 1)", parse_layers),
    VALUE_OPTION("markers", "sop,eph,plt,tlm", "any of these optional markers, or none (the default)", parse_markers),
    VALUE_OPTION("tile-parts", "resolution|layer|component",
                 "one for each, in an order that starts with it; none, the default,\nis one a tile", parse_tile_parts),
    VALUE_OPTION("style", "bypass,reset,termall,causal,pterm,segsym",
                 "any of these code-block styles, or none (the default); classic only", parse_style),
};
const option_group coding_options = OPTION_GROUP("Coding", coding);
