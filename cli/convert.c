#include "cli/convert.h"

#include "cli/batch/batch.h"
#include "cli/paths.h"
#include "cli/values.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const coded_format *coded_format_named(const char *extension)
{
    static const coded_format formats[] = {
        {"jph", DWT_CODER_HT, DWT_CONTAINER_BOXES},      {"jhc", DWT_CODER_HT, DWT_CONTAINER_BARE},
        {"jp2", DWT_CODER_CLASSIC, DWT_CONTAINER_BOXES}, {"j2k", DWT_CODER_CLASSIC, DWT_CONTAINER_BARE},
        {"j2c", DWT_CODER_CLASSIC, DWT_CONTAINER_BARE},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(extension, formats[i].extension) == 0)
            return &formats[i];
    return NULL;
}

bool writes_coded(const char *extension)
{
    return coded_format_named(extension);
}

bool reads_coded(const cli_settings *settings, const char *extension)
{
    static const char *const others[] = {"jpx", "jpf", "jpc", NULL};
    (void)settings;
    return coded_format_named(extension) || find_name(extension, others) >= 0;
}

static bool write_coded(void *user, uint64_t offset, const void *bytes, size_t size)
{
    const coded_output *coded = user;
    const double start = console_seconds();
    const bool written = sink_write_at(coded->sink, offset, bytes, size);
    coded->worker->write_seconds += console_seconds() - start;
    return written;
}

bool coded_output_open(coded_output *coded, cli_worker *worker, cli_task *task, const char *path)
{
    *coded = (coded_output){worker, sink_open(&task->outputs, path, SINK_ANY_ORDER), DWT_OUTPUT_DEFAULTS};
    coded->output.write_at = write_coded;
    coded->output.user = coded;
    return coded->sink;
}

static bool convert_each_page(cli_picture *picture, cli_task *task, page_converter convert)
{
    io_report *report = &picture->worker->report;
    const dwt_decode_options options = picture->options; /* a page's conversion may adapt them to it */
    for (uint32_t page = 0; page < picture_pages(picture); page++) {
        char *path = path_numbered(task->output, page);
        picture->options = page > 0 ? options : picture->options;
        const bool converted = path ? (page == 0 || picture_turn_page(picture, page)) && convert(picture, task, path)
                                    : report_no_memory(report);
        free(path);
        if (converted)
            continue;
        const io_report cause = *report;
        report->error[0] = '\0';
        return report_fail(report, "page %u: %s", page, cause.error);
    }
    return true;
}

bool convert_pages(cli_worker *worker, cli_task *task, picture_request request, page_converter convert)
{
    const cli_settings *settings = worker->settings;
    request.source = &task->source;
    request.path = task->input;
    request.page = settings->read.page;
    cli_picture picture;
    if (!picture_open(&picture, worker, request))
        return false;
    const bool numbers =
        settings->pages == PAGE_ALL || (settings->pages == PAGE_UNSTATED && picture_pages(&picture) > 1);
    const bool converted =
        picture_check_pages(&picture, settings->output_dir ? UINT32_MAX : 1) &&
        (numbers ? convert_each_page(&picture, task, convert) : convert(&picture, task, task->output));
    picture_close(&picture);
    return converted;
}

void task_count_picture(cli_task *task, const dwt_image *image)
{
    task->size = (dwt_extent){image->width, image->height};
    task->components = image->components;
    task->pixels += (uint64_t)image->width * image->height;
    task->bits = 0;
    for (uint32_t c = 0; c < image->components; c++) {
        const dwt_plane plane = dwt_image_plane(image, c);
        task->bits = plane.bits > task->bits ? plane.bits : task->bits;
        task->sample_bits += (uint64_t)plane.width * plane.height * plane.bits;
    }
}

static void tell_result(const cli_worker *worker, const cli_task *task, console_level level, double seconds)
{
    char ratio[64] = "", verdict[48] = "";
    if (worker->settings->verify)
        snprintf(verdict, sizeof verdict, isinf(task->psnr) ? ", verified exact" : ", verified at %.2f dB", task->psnr);
    const double coded_bits = 8.0 * (double)task->coded_bytes;
    if (task->coded_bytes)
        snprintf(ratio, sizeof ratio, ", ratio %.2f:1 (%.3f bpp)", (double)task->sample_bits / coded_bits,
                 coded_bits / (double)task->pixels);
    console_say(level, "%s: %ux%ux%u, %u bit%s, %" PRIu64 " bytes%s%s, %.3f s on %s",
                strcmp(task->output, "-") == 0 ? "standard output" : task->output, task->size.width, task->size.height,
                task->components, task->bits, plural(task->bits), task->outputs.bytes, ratio, verdict, seconds,
                worker_device(worker).text);
}

bool convert_file(cli_worker *worker, const cli_converter *converter, cli_task *task, console_level level)
{
    const double start = worker->gate ? console_seconds() : 0; /* a lone file also pays for starting the device */
    worker_begin_file(worker, task->input);
    if (!source_open(&task->source, task->input, &worker->report))
        return worker_end_file(worker, false);
    task->psnr = INFINITY;
    task->outputs.input = &task->source;
    task->outputs.report = &worker->report;
    const bool complete = converter->convert(worker, task) && source_check_unchanged(&task->source, &worker->report);
    const bool converted = outputs_finish(&task->outputs, complete, task->input);
    source_close(&task->source);
    if (converted && task->outputs.bytes) {
        worker_tell_stages(worker);
        tell_result(worker, task, level, console_seconds() - start);
    }
    return worker_end_file(worker, converted);
}

static exit_status check_operands(const cli_settings *settings, const cli_converter *converter)
{
    if (settings->output_dir)
        return settings->file_count > 0 ? STATUS_OK : usage_error(settings, "--output-dir needs at least one INPUT");
    if (settings->shard.count || settings->shard.automatic)
        return usage_error(settings, "--shard needs --output-dir");
    if (settings->file_count == 2 && settings->pages == PAGE_ALL && strcmp(settings->files[1], "-") == 0)
        return usage_error(settings, "--page all writes several files, which standard output cannot hold");
    if (settings->file_count == 2)
        return STATUS_OK;
    return usage_error(settings, "%s needs an INPUT and an OUTPUT, but %zu file%s given%s", settings->command->name,
                       settings->file_count, settings->file_count == 1 ? " was" : "s were",
                       settings->file_count > 2 && converter->reads ? "; for many files use --output-dir" : "");
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static exit_status choose_format(cli_settings *settings, const cli_converter *converter)
{
    if (settings->format)
        return converter->writes(settings->format)
                   ? STATUS_OK
                   : usage_error(settings, "--format takes %s, not '%s'", converter->formats, settings->format);
    const bool unnamed = settings->output_dir || strcmp(settings->files[1], "-") == 0;
    settings->format = unnamed ? converter->default_format(settings) : path_extension(settings->files[1]);
    if (converter->writes(settings->format))
        return STATUS_OK;
    const char *input = settings->files[0], *output = settings->files[1];
    if (converter->reads && (is_folder(input) || is_folder(output) || !*path_name(output)))
        return usage_error(settings, "for a folder, use: dwt-cli %s --output-dir %s %s", settings->command->name,
                           output, input);
    return usage_error(settings, "%s: %s writes %s; give the output one of those extensions, or use --format", output,
                       settings->command->name, converter->formats);
}

static exit_status convert_one(const cli_settings *settings, const cli_converter *converter)
{
    cli_worker worker;
    cli_task task = {.input = settings->files[0], .output = settings->files[1]};
    const bool converted = worker_create(&worker, settings, &settings->context, NULL)
                               ? convert_file(&worker, converter, &task, CONSOLE_SUMMARY)
                               : worker_end_file(&worker, false);
    worker_destroy(&worker);
    return converted ? STATUS_OK : STATUS_FAILED;
}

exit_status run_conversion(cli_settings *settings, const cli_converter *converter)
{
    sinks_start();
    exit_status status = check_operands(settings, converter);
    if (status == STATUS_OK)
        status = choose_format(settings, converter);
    if (status == STATUS_OK && converter->prepare)
        status = converter->prepare(settings);
    if (status != STATUS_OK)
        return status;
    return settings->output_dir ? convert_many(settings, converter) : convert_one(settings, converter);
}
