#include "cli/commands/conversion.h"
#include "cli/metadata/boxes.h"
#include "cli/run/existing.h"
#include "cli/run/picture_metadata.h"
#include "cli/run/profile.h"
#include "cli/run/verify.h"

/* .j2k and .j2c may hold either coder, so asking for one of them by extension alone is easily a slip. */
static void warn_of_same_coder(cli_worker *worker, bool is_classic)
{
    const cli_settings *settings = worker->settings;
    if (is_classic && settings->encode.coder == DWT_CODER_CLASSIC && settings->encode.container == DWT_CONTAINER_BARE &&
        !option_stated(settings, "coder"))
        report_warn(&worker->report, "is classic, and stays so; for HT in a .%s, give --coder ht", settings->format);
}

static bool write_transcoded(cli_picture *picture, const dwt_metadata *replacement, cli_task *task, const char *path)
{
    cli_worker *worker = picture->worker;
    const cli_settings *settings = worker->settings;
    dwt_transcode_options options = DWT_TRANSCODE_DEFAULTS;
    options.coder = settings->encode.coder;
    options.container = settings->encode.container;
    options.strip = settings->strip;
    options.metadata = replacement;
    coded_output coded;
    if (!coded_output_open(&coded, worker, task, path))
        return false;
    worker_reserve(worker, task->source.size / picture_pages(picture));
    const dwt_input input = picture_input(picture);
    if (!picture_ran(picture, dwt_transcode(worker->context, &input, &options, &coded.output)) ||
        (settings->verify && !verify_transcoded(picture, replacement, (verify_target){.sink = coded.sink})))
        return false;
    task_count_picture(task, &picture->image);
    task->coded_bytes += coded.output.size;
    return sink_close(coded.sink);
}

/* The library copies the file's own boxes byte for byte. They are written anew only to take in what lies beside it. */
static bool transcode_page(cli_picture *picture, cli_task *task, const char *path)
{
    cli_worker *worker = picture->worker;
    dwt_info info = DWT_INFO_DEFAULTS;
    if (!picture_info(picture, &info))
        return false;
    const bool is_classic = dwt_info_component(&info, 0)->coder == DWT_CODER_CLASSIC;
    const output_state state =
        check_output(worker, task, path, (output_plan){&picture->image, NULL, is_reversible(&info)});
    if (state == OUTPUT_TO_SKIP || state == OUTPUT_IN_THE_WAY)
        return state == OUTPUT_TO_SKIP;

    image_metadata metadata;
    const bool is_bare = worker->settings->encode.container == DWT_CONTAINER_BARE;
    bool done = picture_metadata(picture, &metadata, &(dwt_no_data){0});
    const bool replaces = metadata.from_sidecars && !is_bare;
    if (state == OUTPUT_TO_MAKE) {
        warn_of_same_coder(worker, is_classic);
        done = done && (!is_bare || write_sidecars(worker, task, path, &metadata, info.components));
    }
    dwt_metadata boxed = replaces ? metadata_to_boxes(&metadata) : (dwt_metadata)DWT_METADATA_DEFAULTS;
    metadata.lost &= replaces ? KIND_SIDECAR | KIND_DAMAGED | KIND_UNMOVABLE : KIND_SIDECAR;
    if (state == OUTPUT_TO_VERIFY)
        done = done && verify_transcoded(picture, replaces ? &boxed : NULL, (verify_target){.path = path});
    else
        done = done && write_transcoded(picture, replaces ? &boxed : NULL, task, path) &&
               metadata_settle(&metadata, worker->settings->format, &worker->report);
    boxes_free(&boxed);
    metadata_free(&metadata);
    return done;
}

static bool convert(cli_worker *worker, cli_task *task)
{
    dwt_decode_options options = DWT_DECODE_DEFAULTS;
    options.render = DWT_RENDER_COMPONENTS;
    return convert_pages(worker, task, (picture_request){.options = &options}, transcode_page);
}

static exit_status run(cli_settings *settings)
{
    static const cli_converter transcoder = {.default_format = default_coded_format,
                                             .formats = CODED_FORMATS,
                                             .writes = writes_coded,
                                             .prepare = settle_coder,
                                             .convert = convert,
                                             .reads = reads_coded};
    return run_conversion(settings, &transcoder);
}

static const cli_option transcoding[] = {
    VALUE_OPTION("format", "jph|jhc|jp2|j2k|j2c", "default: the output's extension, or jph for - and folders",
                 parse_format),
    VALUE_OPTION("coder", "ht|classic", "of the output (default: that of the format)", parse_coder),
    FLAG_OPTION(
        "verify",
        "sync the output, read it back and compare its samples and\nmetadata with the input's before keeping it",
        verify),
    PAGE_OPTION,
    FLAG_OPTION("strip", "leave out metadata and comments; the colour profile and resolution stay", strip),
};
static const option_group transcoding_options = OPTION_GROUP("Transcoding", transcoding);

const cli_command transcode_command = {
    .name = "transcode",
    .purpose = "classic JPEG 2000 to HTJ2K or back; no sample changes",
    .operands = " INPUT OUTPUT\n       dwt-cli transcode [options] --output-dir DIR INPUT...",
    .description = "Recodes each code-block, lossy ones too, and refuses a file if a decoded sample would\n"
                   "change. Structure and metadata are kept; quality layers merge into one.",
    .examples = "  dwt-cli transcode scan.jp2 scan.jph\n"
                "  dwt-cli transcode --coder ht frame.j2c fast.j2c\n"
                "  dwt-cli transcode --verify --output-dir ht collection/",
    .groups = {&transcoding_options, &batch_options, &general_options},
    .run = run,
};
