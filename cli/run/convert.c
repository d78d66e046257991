#include "cli/run/convert.h"

#include "cli/io/paths.h"
#include "cli/support/values.h"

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
    task->pages = picture_pages(picture);
    for (uint32_t page = 0; page < task->pages; page++) {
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
    char shape[64], ratio[64] = "", verdict[48] = "";
    if (worker->settings->verify)
        snprintf(verdict, sizeof verdict, task->psnr == INFINITY ? ", verified exact" : ", verified at %.2f dB",
                 task->psnr);
    const double coded_bits = 8.0 * (double)task->coded_bytes;
    if (task->coded_bytes)
        snprintf(ratio, sizeof ratio, ", ratio %.2f:1 (%.3f bpp)", (double)task->sample_bits / coded_bits,
                 coded_bits / (double)task->pixels);
    if (task->pages > 1)
        snprintf(shape, sizeof shape, "%u pages", task->pages);
    else
        snprintf(shape, sizeof shape, "%ux%ux%u, %u bit%s", task->size.width, task->size.height, task->components,
                 task->bits, plural(task->bits));
    const char *name = strcmp(task->output, "-") == 0 ? "standard output" : task->output;
    char *first = task->pages ? path_numbered(task->output, 0) : NULL;
    char *last = task->pages > 1 ? path_numbered(task->output, task->pages - 1) : NULL;
    console_say(level, "%s%s%s: %s, %" PRIu64 " bytes%s%s, %.3f s on %s", first ? first : name, last ? " to " : "",
                last ? last : "", shape, task->outputs.bytes, ratio, verdict, seconds, worker_device(worker).text);
    free(first);
    free(last);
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
