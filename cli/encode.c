#include "cli/convert.h"
#include "cli/metadata/boxes.h"
#include "cli/paths.h"
#include "cli/profile.h"
#include "cli/values.h"
#include "cli/verify.h"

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
    if (settings->pages == PAGE_ALL && !settings->output_dir && strcmp(settings->files[1], "-") == 0)
        return usage_error(settings, "--page all writes several files, which standard output cannot hold");
    const exit_status status = settle_encoding(settings);
    return status == STATUS_OK ? check_with_library(settings) : status;
}

static bool encode_with(cli_picture *picture, const dwt_metadata *boxed, cli_task *task, const char *path)
{
    cli_worker *worker = picture->worker;
    double psnr = INFINITY;
    if (task->exists)
        return picture_offer(picture) && verify_encoded(picture, boxed, (verify_target){.path = path}, &psnr);
    dwt_encode_options options = encoding_for(worker->settings, &picture->image);
    options.metadata = options.container == DWT_CONTAINER_BOXES ? boxed : NULL;
    coded_output coded;
    if (!coded_output_open(&coded, worker, task, path) || !picture_offer(picture))
        return false;
    const dwt_status status = dwt_encode(worker->context, &picture->image, &options, &coded.output);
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

static void lose_boxes(image_metadata *metadata, const dwt_image *image, const cli_settings *settings)
{
    metadata_lose(metadata, UINT32_MAX);
    const bool evident =
        image->alpha == DWT_ALPHA_NONE && image->colour != DWT_COLOUR_CMYK && image->colour != DWT_COLOUR_LAB;
    if (!evident && !settings->strip)
        metadata->lost |= KIND_MEANING;
}

static bool encode_picture(cli_picture *picture, cli_task *task, const char *path)
{
    const cli_settings *settings = picture->worker->settings;
    io_report *report = &picture->worker->report;
    image_metadata metadata = {0};
    const bool read = picture_metadata(picture, &metadata);
    if (settings->encode.container == DWT_CONTAINER_BARE)
        lose_boxes(&metadata, &picture->image, settings);
    dwt_metadata boxed = metadata_to_boxes(&metadata);
    const bool encoded =
        read && encode_with(picture, &boxed, task, path) && metadata_settle(&metadata, settings->format, report);
    if (encoded && lossy_option(settings, 0) && tags_text(&metadata.tags, TAG_GDAL_NO_DATA))
        report_warn(report, "lossy coding does not keep no-data samples at %s",
                    tags_text(&metadata.tags, TAG_GDAL_NO_DATA));
    boxes_free(&boxed);
    metadata_free(&metadata);
    return encoded;
}

static bool encode_pages(cli_picture *picture, cli_task *task)
{
    bool encoded = true;
    for (uint32_t page = 0; page < picture_pages(picture) && encoded; page++) {
        char *path = path_numbered(task->output, page);
        if (!path)
            return report_no_memory(&picture->worker->report);
        encoded = (page == 0 || picture_turn_page(picture, page)) && encode_picture(picture, task, path);
        free(path);
    }
    return encoded;
}

static bool numbers_outputs(const cli_settings *settings)
{
    return settings->pages == PAGE_ALL;
}

static bool convert(cli_worker *worker, cli_task *task)
{
    cli_picture picture;
    if (!picture_open(&picture, worker, &task->source))
        return false;
    const bool encoded =
        numbers_outputs(worker->settings) ? encode_pages(&picture, task) : encode_picture(&picture, task, task->output);
    picture_close(&picture);
    return encoded;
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
                                      .reads = reads,
                                      .numbers_outputs = numbers_outputs};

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
