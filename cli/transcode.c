#include "cli/convert.h"
#include "cli/profile.h"
#include "cli/verify.h"

static exit_status prepare(cli_settings *settings)
{
    if (settings->context.backend == DWT_BACKEND_CUDA)
        return usage_error(settings, "--device cuda and transcode conflict: it runs only on the CPU");
    settings->context.backend = DWT_BACKEND_CPU;
    return settle_coder(settings);
}

/* .j2k and .j2c may hold either coder, so asking for one of them by extension alone is easily a slip. */
static void warn_of_same_coder(cli_worker *worker, const dwt_info *info)
{
    const cli_settings *settings = worker->settings;
    if (dwt_info_component(info, 0)->coder == DWT_CODER_CLASSIC && settings->encode.coder == DWT_CODER_CLASSIC &&
        settings->encode.container == DWT_CONTAINER_BARE && !option_stated(settings, "coder"))
        report_warn(&worker->report, "is classic, and stays so; for HT in a .%s, give --coder ht", settings->format);
}

static bool transcode_picture(cli_picture *picture, cli_task *task)
{
    cli_worker *worker = picture->worker;
    const cli_settings *settings = worker->settings;
    if (task->exists)
        return verify_transcoded(picture, (verify_target){.path = task->output});
    task_count_picture(task, &picture->image);
    dwt_info info = DWT_INFO_DEFAULTS;
    if (!picture_info(picture, &info))
        return false;
    warn_of_same_coder(worker, &info);

    dwt_transcode_options options = DWT_TRANSCODE_DEFAULTS;
    options.coder = settings->encode.coder;
    options.container = settings->encode.container;
    options.strip = settings->strip;
    coded_output coded;
    if (!coded_output_open(&coded, worker, task, task->output))
        return false;
    worker_reserve(worker, task->source.size);
    const dwt_input input = picture_input(picture);
    if (!picture_ran(picture, dwt_transcode(worker->context, &input, &options, &coded.output)) ||
        (settings->verify && !verify_transcoded(picture, (verify_target){.sink = coded.sink})))
        return false;
    task->coded_bytes = coded.output.size;
    return sink_close(coded.sink);
}

static bool convert(cli_worker *worker, cli_task *task)
{
    cli_picture picture;
    if (!picture_open_coded(&picture, worker, &task->source, DWT_RENDER_COMPONENTS))
        return false;
    const bool transcoded = transcode_picture(&picture, task);
    picture_close(&picture);
    return transcoded;
}

static exit_status run(cli_settings *settings)
{
    static const cli_converter transcoder = {.default_format = default_coded_format,
                                             .formats = CODED_FORMATS,
                                             .writes = writes_coded,
                                             .prepare = prepare,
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
    FLAG_OPTION("strip", "leave out metadata and comments; the colour profile and resolution stay", strip),
};
static const option_group transcoding_options = OPTION_GROUP("Transcoding", transcoding);

const cli_command transcode_command = {
    .name = "transcode",
    .purpose = "classic JPEG 2000 to HTJ2K or back; no sample changes",
    .operands = " INPUT OUTPUT\n       dwt-cli transcode [options] --output-dir DIR INPUT...",
    .description = "Recodes each code-block on the CPU, lossy ones too, and refuses a file if a decoded sample\n"
                   "would change. Structure and metadata are kept; quality layers merge into one.",
    .examples = "  dwt-cli transcode scan.jp2 scan.jph\n"
                "  dwt-cli transcode --coder ht frame.j2c fast.j2c\n"
                "  dwt-cli transcode --verify --output-dir ht collection/",
    .groups = {&transcoding_options, &batch_options, &general_options},
    .run = run,
};
