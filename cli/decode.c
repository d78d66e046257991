#include "cli/convert.h"
#include "cli/paths.h"
#include "cli/values.h"

#include <stdlib.h>
#include <string.h>

typedef struct band_writing {
    cli_worker *worker;
    image_writer writer;
} band_writing;

static bool parse_reduce(cli_settings *settings, const char *text)
{
    return parse_count(text, 0, DWT_MAX_LEVELS, &settings->decode.reduce);
}

static bool parse_region(cli_settings *settings, const char *text)
{
    uint32_t numbers[4], count;
    if (!parse_counts(text, numbers, COUNT_OF(numbers), &count) || count != COUNT_OF(numbers))
        return false;
    settings->decode.region = (dwt_region){numbers[0], numbers[1], numbers[2], numbers[3]};
    return numbers[2] > 0 && numbers[3] > 0;
}

static bool parse_components(cli_settings *settings, const char *text)
{
    static uint32_t components[DWT_MAX_COMPONENTS];
    settings->decode.components = components;
    return parse_counts(text, components, COUNT_OF(components), &settings->decode.component_count);
}

static bool parse_layers(cli_settings *settings, const char *text)
{
    return parse_count(text, 1, UINT16_MAX, &settings->decode.layers);
}

static bool parse_compress(cli_settings *settings, const char *text)
{
    static const char *const schemes[] = {"none", "deflate", "lzw", "zstd", NULL};
    const int scheme = find_name(text, schemes);
    settings->compression = (tiff_compression)scheme;
    return scheme >= 0;
}

static exit_status prepare(cli_settings *settings)
{
    if (settings->compression != TIFF_COMPRESS_NONE && image_format_named(settings->format) != &format_tiff)
        return usage_error(settings, "--compress and .%s conflict; it is for TIFF", settings->format);
    return STATUS_OK;
}

static bool save_component(cli_worker *worker, cli_task *task, const image_format *format, const dwt_plane *plane,
                           uint32_t index)
{
    dwt_image image = DWT_IMAGE_DEFAULTS;
    image.width = plane->width;
    image.height = plane->height;
    image.components = 1;
    image.type = plane->type;
    image.bits = plane->bits;
    image.data = plane->data;
    char *path = path_numbered(task->output, index);
    if (!path)
        return report_no_memory(&worker->report);
    const double start = console_seconds();
    const bool saved = image_save(&image, format, &task->outputs, path);
    worker->write_seconds += console_seconds() - start;
    free(path);
    return saved;
}

static bool decode_components(cli_picture *picture, image_metadata *metadata, cli_task *task,
                              const image_format *format)
{
    const dwt_image *image = &picture->image;
    if (image->components > 1 && strcmp(task->output, "-") == 0)
        return report_fail(&picture->worker->report,
                           "%s takes a file for each of its %u components; for standard output, pick one with "
                           "--components",
                           format->name, image->components);
    bool saved = picture_hold(picture) && picture_metadata(picture, metadata);
    metadata_lose(metadata, ~format->holds);
    for (uint32_t c = 0; c < image->components && saved; c++)
        saved = save_component(picture->worker, task, format, &image->planes[c], c);
    return saved;
}

static bool write_band(void *user, uint32_t y, const dwt_image *band)
{
    (void)y;
    band_writing *writing = user;
    const double start = console_seconds();
    const bool written = writer_rows(&writing->writer, band->data, band->height);
    writing->worker->write_seconds += console_seconds() - start;
    return written;
}

static bool decode_picture(cli_picture *picture, image_metadata *metadata, cli_task *task, const image_format *format)
{
    band_writing writing = {.worker = picture->worker};
    const write_options options = {picture->worker->settings->compression, metadata};
    if (!picture_metadata(picture, metadata) ||
        !writer_open(&writing.writer, format, &picture->image, options, &task->outputs, task->output))
        return false;
    /* Fresh memory is dear, so a lone picture goes straight into its file. A batch's buffer is already warm. */
    void *place = picture->worker->gate || picture_streams(picture) ? NULL : writer_place(&writing.writer);
    const bool decoded = place ? picture_decode_to(picture, place) && write_band(&writing, 0, &picture->image)
                               : picture_scan(picture, write_band, &writing);
    return writer_close(&writing.writer) && decoded;
}

static const char *default_format(const cli_settings *settings)
{
    (void)settings;
    return "tif";
}

static bool numbers_outputs(const cli_settings *settings)
{
    return image_format_named(settings->format)->file_per_component;
}

static bool convert(cli_worker *worker, cli_task *task)
{
    const image_format *format = image_format_named(worker->settings->format);
    const bool apart = format->file_per_component;
    cli_picture picture;
    if (!picture_open_coded(&picture, worker, &task->source, apart ? DWT_RENDER_COMPONENTS : DWT_RENDER_PICTURE))
        return false;
    image_metadata metadata = {0};
    const bool decoded = (apart ? decode_components : decode_picture)(&picture, &metadata, task, format) &&
                         metadata_settle(&metadata, worker->settings->format, &worker->report);
    metadata_free(&metadata);
    task_count_picture(task, &picture.image);
    const dwt_decode_options *options = &picture.options;
    if (!options->reduce && !options->region.width && !options->component_count && !options->layers &&
        !options->partial)
        task->coded_bytes = task->source.size;
    picture_close(&picture);
    return decoded;
}

static bool writes(const char *extension)
{
    return image_format_named(extension);
}

static const cli_converter decoder = {.default_format = default_format,
                                      .formats = "png, tif, tiff, pbm, pgm, ppm, pnm, pam, pgx or raw",
                                      .writes = writes,
                                      .prepare = prepare,
                                      .convert = convert,
                                      .reads = reads_coded,
                                      .numbers_outputs = numbers_outputs};

static exit_status run(cli_settings *settings)
{
    return run_conversion(settings, &decoder);
}

static const cli_option decoding[] = {
    VALUE_OPTION("reduce", "0..32", "drop resolution levels; each halves the size (default 0)", parse_reduce),
    VALUE_OPTION("region", "X,Y,W,H",
                 "a window, in full-resolution pixels from the top left;\ngeoreferencing follows it", parse_region),
    VALUE_OPTION("components", "N[,N...]", "only these, from 0 and in this order (default: all)", parse_components),
    VALUE_OPTION("layers", "1..65535", "only this many quality layers (default: all)", parse_layers),
    FLAG_OPTION("partial", "decode what a cut or damaged file still holds, with a warning", decode.partial),
    FLAG_OPTION("strip", "leave out all metadata, the colour profile too", strip),
    VALUE_OPTION("format", "png|tif|pbm|pgm|ppm|pnm|pam|pgx|raw",
                 "default: the output's extension, or tif for - and folders", parse_format),
    VALUE_OPTION("compress", "none|deflate|lzw|zstd", "for TIFF (default none)", parse_compress),
};
static const option_group decoding_options = OPTION_GROUP("Decoding", decoding);

const cli_command decode_command = {
    .name = "decode",
    .purpose = "HTJ2K or JPEG 2000 to an image",
    .operands = " INPUT OUTPUT\n       dwt-cli decode [options] --output-dir DIR INPUT...",
    .description = "Writes .png, .tif, .pbm, .pgm, .ppm, .pnm, .pam or .raw; .pgx gives the codestream's own\n"
                   "components as NAME_0.pgx, NAME_1.pgx, ... - is standard input or output.",
    .examples = "  dwt-cli decode scan.jph scan.tif\n"
                "  dwt-cli decode --region 4096,0,2048,2048 --components 3,2,1 scene.jp2 window.tif\n"
                "  dwt-cli decode --reduce 3 map.jp2 preview.png\n"
                "  dwt-cli decode --output-dir pictures --format png coded/",
    .groups = {&decoding_options, &batch_options, &general_options},
    .run = run,
};
