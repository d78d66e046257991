#include "cli/commands/conversion.h"
#include "cli/metadata/boxes.h"
#include "cli/run/existing.h"
#include "cli/run/picture_metadata.h"
#include "cli/run/profile.h"
#include "cli/run/verify.h"
#include "cli/support/values.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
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

static bool parse_max_bytes(cli_settings *settings, const char *text)
{
    return parse_size(text, &settings->encode.max_bytes);
}

static bool parse_bpp(cli_settings *settings, const char *text)
{
    return parse_positive(text, &settings->encode.bits_per_pixel);
}

static bool parse_ratio(cli_settings *settings, const char *text)
{
    double *ratio = &settings->encode.ratio;
    return scan_real(&text, ratio) && (!*text || strcmp(text, ":1") == 0) && *ratio >= 1;
}

static bool parse_psnr(cli_settings *settings, const char *text)
{
    return parse_positive(text, &settings->encode.psnr);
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
    static const char *const divisions[] = {"none", "resolution", NULL};
    const int division = find_name(text, divisions);
    settings->encode.tile_parts = (dwt_tile_parts)division;
    return division >= 0;
}

static bool parse_style(cli_settings *settings, const char *text)
{
    return parse_set(text, style_names, &settings->encode.style);
}

static exit_status check_with_library(const cli_settings *settings)
{
    cli_worker worker;
    exit_status status = STATUS_OK;
    if (!worker_create_light(&worker, settings) && !worker_end_file(&worker, false))
        status = STATUS_FAILED;
    else if (dwt_encode_check(worker.context, &settings->encode) != DWT_OK)
        status = usage_error(settings, "%s", dwt_context_error(worker.context));
    worker_destroy(&worker);
    return status;
}

static exit_status prepare(cli_settings *settings)
{
    const exit_status status = settle_encoding(settings);
    return status == STATUS_OK ? check_with_library(settings) : status;
}

/* The library measures pixels that it is given whole. Those that stream are read once more for that. */
static dwt_status run_encoder(cli_picture *picture, dwt_encode_options options, dwt_output *output)
{
    dwt_context *context = picture->worker->context;
    const dwt_image *image = &picture->image;
    if (options.quality == 0 || image->bits <= 8 || !image->on_rows)
        return dwt_encode(context, image, &options, output);
    dwt_range ranges[DWT_MAX_COMPONENTS];
    options.ranges = ranges;
    const dwt_status status = dwt_measure_ranges(context, image, options.no_data, ranges);
    return status == DWT_OK ? dwt_encode(context, image, &options, output) : status;
}

static bool encode_with(cli_picture *picture, const dwt_metadata *boxed, dwt_no_data no_data, cli_task *task,
                        const char *path)
{
    cli_worker *worker = picture->worker;
    double psnr = INFINITY;
    dwt_encode_options options = encoding_for(worker->settings, &picture->image);
    options.metadata = worker->settings->strip ? NULL : boxed;
    options.no_data = no_data;
    coded_output coded;
    if (!coded_output_open(&coded, worker, task, path) || !picture_offer(picture))
        return false;
    const dwt_status status = run_encoder(picture, options, &coded.output);
    if (status == DWT_ERROR_TARGET && digest_of_boxes(boxed).size > 0)
        return report_fail(&worker->report, "%s; --strip would save over %" PRIu64, dwt_context_error(worker->context),
                           digest_of_boxes(boxed).size);
    if (!worker_ran(worker, status))
        return false;
    if (worker->settings->verify && !verify_encoded(picture, boxed, (verify_target){.sink = coded.sink}, &psnr))
        return false;
    task_count_picture(task, &picture->image);
    task->coded_bytes += coded.output.size;
    task->psnr = fmin(task->psnr, psnr);
    return sink_close(coded.sink);
}

/* The library notes a no-data value in the codestream, which also holds the comments. */
static void lose_boxes(image_metadata *metadata, dwt_no_data no_data, const dwt_image *image,
                       const cli_settings *settings)
{
    if (no_data.rule)
        tags_remove_kinds(&metadata->tags, KIND_NO_DATA);
    metadata_lose(metadata, ~KIND_COMMENT);
    const bool evident =
        image->alpha == DWT_ALPHA_NONE && image->colour != DWT_COLOUR_CMYK && image->colour != DWT_COLOUR_LAB;
    if (!evident && !settings->strip)
        metadata->lost |= KIND_MEANING;
}

/* Where a palette's colours are coded, its no-data value is an index that the library will not see. */
static bool guard_void_index(cli_picture *picture, dwt_no_data *no_data)
{
    cli_worker *worker = picture->worker;
    dwt_info info = DWT_INFO_DEFAULTS;
    if (picture->is_coded && !picture_info(picture, &info))
        return false;
    const bool is_lossy = lossy_option(worker->settings, 0);
    if (info.colour == DWT_COLOUR_YCC && !is_lossy && !picture->image.palette)
        report_warn(&worker->report, "its YCbCr samples are converted to RGB; transcode keeps them as they are");
    picture->reader.void_index.rule = DWT_NO_DATA_UNSTATED;
    if (picture->image.palette || !(info.palette_entries || picture->reader.image.palette))
        return true;
    const dwt_no_data index = *no_data;
    no_data->rule = DWT_NO_DATA_UNSTATED;
    if (is_lossy)
        picture->reader.void_index = index;
    return !(is_lossy && picture->is_coded && index.rule == DWT_NO_DATA_KEEP) ||
           report_fail(&worker->report,
                       "lossy coding would blend the no-data index %d with data; --no-data blend allows that",
                       index.value);
}

static bool encode_page(cli_picture *picture, cli_task *task, const char *path)
{
    cli_worker *worker = picture->worker;
    const cli_settings *settings = worker->settings;
    const output_state state =
        check_output(worker, task, path, (output_plan){&picture->image, NULL, !lossy_option(settings, 0)});
    if (state == OUTPUT_TO_SKIP || state == OUTPUT_IN_THE_WAY)
        return state == OUTPUT_TO_SKIP;

    image_metadata metadata;
    dwt_no_data no_data;
    bool done = picture_metadata(picture, &metadata, &no_data) && guard_void_index(picture, &no_data);
    if (settings->encode.container == DWT_CONTAINER_BARE) {
        done = done &&
               (state != OUTPUT_TO_MAKE || write_sidecars(worker, task, path, &metadata, picture->image.components));
        lose_boxes(&metadata, no_data, &picture->image, settings);
    }
    dwt_metadata boxed = metadata_to_boxes(&metadata);
    if (state == OUTPUT_TO_VERIFY)
        done = done && picture_offer(picture) &&
               verify_encoded(picture, &boxed, (verify_target){.path = path}, &(double){0});
    else
        done = done && encode_with(picture, &boxed, no_data, task, path) &&
               metadata_settle(&metadata, settings->format, &worker->report);
    boxes_free(&boxed);
    metadata_free(&metadata);
    return done;
}

static bool convert(cli_worker *worker, cli_task *task)
{
    const cli_settings *settings = worker->settings;
    const bool keeps_indices = !lossy_option(settings, 0) && settings->encode.container == DWT_CONTAINER_BOXES &&
                               settings->encode.colour_transform != DWT_SWITCH_ON;
    return convert_pages(worker, task, (picture_request){.keeps_indices = keeps_indices}, encode_page);
}

/* In a folder, --raw describes only the files that are named so, and without it those mean nothing. */
static bool reads(const cli_settings *settings, const char *extension)
{
    const image_format *format = image_format_named(extension);
    return format && (format == &format_raw) == (settings->read.raw.width > 0);
}

static const cli_converter encoder = {.default_format = default_coded_format,
                                      .formats = CODED_FORMATS,
                                      .writes = writes_coded,
                                      .prepare = prepare,
                                      .convert = convert,
                                      .reads = reads};

static exit_status run(cli_settings *settings)
{
    return run_conversion(settings, &encoder);
}

static const cli_option loss[] = {
    VALUE_OPTION("quality", "1..100", "on the scale of JPEG", parse_quality),
    VALUE_OPTION("step", "FRACTION", "the base step, as a fraction of the sample range", parse_step),
    VALUE_OPTION("size", "BYTES[K|M|G]", "a ceiling on the whole file", parse_max_bytes),
    VALUE_OPTION("bpp", "BITS", "the same in bits a pixel, over all components", parse_bpp),
    VALUE_OPTION("ratio", "NUMBER>=1", "the same as the ratio of the samples to the file, such as 10 or 10:1",
                 parse_ratio),
    VALUE_OPTION("psnr", "DECIBELS", "at least this PSNR", parse_psnr),
};
static const option_group loss_options = OPTION_GROUP("Lossy coding (at most one; default: lossless)", loss);

static const cli_option coding[] = {
    VALUE_OPTION("profile", "dicom|iiif|archive",
                 "a named set of these options, which any of them overrides:\n"
                 "dicom    bare lossless HT for the HTJ2K-RPCL transfer syntax\n"
                 "iiif     512x512 tiles, precincts and indexes for image servers\n"
                 "archive  as iiif, in lossless .jp2 with 6 layers and --verify",
                 parse_profile),
    FLAG_OPTION(
        "verify",
        "sync the output, read it back and compare its samples and\nmetadata with the input's before keeping it",
        verify),
    FLAG_OPTION("strip", "leave out all metadata, the colour profile too", strip),
    VALUE_OPTION("no-data", "keep|blend", "keep, the default, refuses lossy coding where a no-data value occurs",
                 parse_no_data),
    VALUE_OPTION("format", "jph|jhc|jp2|j2k|j2c", "default: the output's extension, or jph for - and folders",
                 parse_format),
    VALUE_OPTION("coder", "ht|classic", "the block coder (default: that of the format)", parse_coder),
    VALUE_OPTION("mct", "on|off", "the colour transform (default: on for RGB)", parse_mct),
    VALUE_OPTION("levels", "0..32", "wavelet levels (default 5)", parse_levels),
    VALUE_OPTION("block", "WxH", "code-block size (default 64x64)", parse_block),
    VALUE_OPTION("tile", "WxH", "default: one tile, or 1024x1024 above 8192x8192 pixels", parse_tile),
    VALUE_OPTION("precincts", "WxH[,WxH...]", "from full resolution down; the last repeats (default: none)",
                 parse_precincts),
    VALUE_OPTION("order", "LRCP|RLCP|RPCL|PCRL|CPRL", "progression order (default RPCL)", parse_order),
    VALUE_OPTION("layers", "1..65535", "each about doubles the bytes; classic only (default 1)", parse_layers),
    VALUE_OPTION("markers", "sop,eph,plt,tlm", "any of these optional markers, or none (the default)", parse_markers),
    VALUE_OPTION("tile-parts", "resolution", "one tile-part a resolution; none, the default, is one a tile",
                 parse_tile_parts),
    VALUE_OPTION("style", "bypass,reset,termall,causal,pterm,segsym",
                 "any of these code-block styles, or none (the default); classic only", parse_style),
};
static const option_group coding_options = OPTION_GROUP("Coding", coding);

const cli_command encode_command = {
    .name = "encode",
    .purpose = "an image to HTJ2K or JPEG 2000",
    .operands = " INPUT OUTPUT\n       dwt-cli encode [options] --output-dir DIR INPUT...",
    .description = "Reads PNG, TIFF, Netpbm, PGX or raw samples. Writes HTJ2K (.jph, or bare .jhc) or\n"
                   "classic JPEG 2000 (.jp2, or bare .j2k or .j2c). - is standard input or output.",
    .examples = "  dwt-cli encode scan.tif scan.jph\n"
                "  dwt-cli encode --quality 85 photo.png photo.jph\n"
                "  dwt-cli encode --profile archive --output-dir coded masters/\n"
                "  dwt-cli encode --device cuda:all --output-dir coded scans/",
    .groups = {&loss_options, &coding_options, &input_options, &batch_options, &general_options},
    .run = run,
};
