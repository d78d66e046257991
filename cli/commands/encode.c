#include "cli/commands/conversion.h"
#include "cli/commands/encode_options.h"
#include "cli/metadata/boxes.h"
#include "cli/run/additions.h"
#include "cli/run/existing.h"
#include "cli/run/picture_metadata.h"
#include "cli/run/profile.h"
#include "cli/run/verify.h"

#include <inttypes.h>
#include <math.h>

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
    exit_status status = settle_encoding(settings);
    status = status == STATUS_OK ? check_with_library(settings) : status;
    return status == STATUS_OK ? open_additions(settings) : status;
}

/* The library measures pixels that it is given whole. Those that stream are read once more for that. */
static dwt_status run_encoder(cli_picture *picture, dwt_encode_options options, dwt_output *output)
{
    dwt_context *context = picture->worker->context;
    const dwt_image *image = &picture->image;
    if (options.quality == 0 || image->bits <= 8 || is_deep(image) || !image->on_rows)
        return dwt_encode(context, image, &options, output);
    dwt_range ranges[DWT_MAX_COMPONENTS];
    options.ranges = ranges;
    const dwt_status status = dwt_measure_ranges(context, image, options.no_data, ranges);
    return status == DWT_OK ? dwt_encode(context, image, &options, output) : status;
}

/* Whether the picture would be taken without its ICC profile. */
static bool is_refused_for_icc(const cli_picture *picture, dwt_encode_options options)
{
    if (!options.metadata || !options.metadata->icc_profile.size)
        return false;
    dwt_metadata without = *options.metadata;
    without.icc_profile.size = 0;
    options.metadata = &without;
    return dwt_encode_bound(picture->worker->context, &picture->image, &options, &(uint64_t){0}) == DWT_OK;
}

static bool encode_with(cli_picture *picture, const dwt_metadata *boxed, dwt_no_data no_data, cli_task *task,
                        const char *path)
{
    cli_worker *worker = picture->worker;
    double psnr = INFINITY;
    dwt_encode_options options = encoding_for(worker->settings, &picture->image);
    options.metadata = worker->settings->strip && !has_additions(worker->settings) ? NULL : boxed;
    options.no_data = no_data;
    coded_output coded;
    if (!check_profile_takes(worker->settings, &picture->image, &worker->report) ||
        !coded_output_open(&coded, worker, task, path) || !picture_offer(picture))
        return false;
    const dwt_status status = run_encoder(picture, options, &coded.output);
    if (status == DWT_ERROR_UNSUPPORTED && options.needs_plain_icc) {
        io_report reason = {0};
        report_record(&reason, "%s", dwt_context_error(worker->context));
        return report_fail(&worker->report, "%s%s", reason.error,
                           is_refused_for_icc(picture, options) ? "; --strip leaves it out, and .jph can hold it" : "");
    }
    if (status == DWT_ERROR_TARGET && !has_additions(worker->settings) && digest_of_boxes(boxed).size > 0)
        return report_fail(&worker->report, "%s; --strip would save over %" PRIu64, dwt_context_error(worker->context),
                           digest_of_boxes(boxed).size);
    if (!worker_ran(worker, status))
        return false;
    if (worker->settings->verify && !verify_encoded(picture, boxed, (verify_target){.sink = coded.sink}, &psnr))
        return false;
    const dwt_image coded_image = image_as_coded(picture->image, worker->settings);
    task_count_picture(task, &coded_image);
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
    const bool loses = is_lossy(worker->settings);
    if (info.colour == DWT_COLOUR_YCC && !loses && !picture->image.palette)
        report_warn(&worker->report, "its YCbCr samples are converted to RGB; transcode keeps them as they are");
    picture->reader.void_index.rule = DWT_NO_DATA_UNSTATED;
    if (picture->image.palette || !(info.palette_entries || picture->reader.image.palette))
        return true;
    const dwt_no_data index = *no_data;
    no_data->rule = DWT_NO_DATA_UNSTATED;
    if (loses)
        picture->reader.void_index = index;
    return !(loses && picture->is_coded && index.rule == DWT_NO_DATA_KEEP) ||
           report_fail(&worker->report,
                       "lossy coding would blend the no-data index %d with data; --no-data blend allows that",
                       index.value);
}

static bool encode_page(cli_picture *picture, cli_task *task, const char *path)
{
    cli_worker *worker = picture->worker;
    const cli_settings *settings = worker->settings;
    const output_state state =
        check_output(worker, task, path, (output_plan){&picture->image, NULL, !is_lossy(settings)});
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
    add_to_metadata(&metadata, settings);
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
    const bool keeps_indices = !is_lossy(settings) && settings->encode.container == DWT_CONTAINER_BOXES &&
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
    const exit_status status = run_conversion(settings, &encoder);
    close_additions(settings);
    return status;
}

const cli_command encode_command = {
    .name = "encode",
    .purpose = "an image to HTJ2K or JPEG 2000",
    .operands = " INPUT OUTPUT\n       dwt-cli encode [options] --output-dir DIR INPUT...",
    .description = "Reads PNG, TIFF, Netpbm, PFM, PGX, .npy or raw samples. Writes HTJ2K (.jph, or bare .jhc)\n"
                   "or classic JPEG 2000 (.jp2, or bare .j2k or .j2c). - is standard input or output.",
    .examples = "  dwt-cli encode scan.tif scan.jph\n"
                "  dwt-cli encode --quality 85 photo.png photo.jph\n"
                "  dwt-cli encode --profile archive --output-dir coded masters/\n"
                "  dwt-cli encode --device cuda:all --output-dir coded scans/",
    .groups = {&loss_options, &coding_options, &input_options, &batch_options, &general_options},
    .run = run,
};
