#include "cli/commands/conversion.h"
#include "cli/io/paths.h"
#include "cli/run/existing.h"
#include "cli/run/picture_metadata.h"
#include "cli/support/values.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* For the threads that compress. Less for a picture that streams, so that it stays within 256 MiB in all. */
    WRITER_BYTES = 256 << 20,
    STREAMING_WRITER_BYTES = 48 << 20,
};

typedef struct strip_writing {
    cli_worker *worker;
    image_writer writer;
} strip_writing;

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

static bool parse_colour(cli_settings *settings, const char *text)
{
    static const char *const choices[] = {"auto", "as-coded", "grey", "rgb", "gray", NULL};
    const int choice = find_name(text, choices);
    settings->colour = choice > COLOUR_RGB ? COLOUR_GREY : (colour_choice)choice;
    return choice >= 0;
}

static bool parse_bits(cli_settings *settings, const char *text)
{
    return parse_count(text, 8, 16, &settings->decode.bits) && settings->decode.bits % 8 == 0;
}

static exit_status prepare(cli_settings *settings)
{
    dwt_decode_options *options = &settings->decode;
    const bool apart = image_format_named(settings->format)->file_per_component;
    options->render = apart                                 ? DWT_RENDER_COMPONENTS
                      : settings->colour == COLOUR_AS_CODED ? DWT_RENDER_AS_CODED
                                                            : DWT_RENDER_PICTURE;
    options->colour = settings->colour == COLOUR_GREY  ? DWT_COLOUR_GREY
                      : settings->colour == COLOUR_RGB ? DWT_COLOUR_RGB
                                                       : DWT_COLOUR_UNKNOWN;
    options->no_data.rule = settings->blends_no_data ? DWT_NO_DATA_BLEND : DWT_NO_DATA_UNSTATED;
    if (apart && (options->colour || options->bits))
        return usage_error(settings, "--%s and .%s conflict; it holds the codestream's own components",
                           options->bits ? "bits" : "colour", settings->format);
    if (settings->compression != TIFF_COMPRESS_NONE && image_format_named(settings->format) != &format_tiff)
        return usage_error(settings, "--compress and .%s conflict; it is for TIFF", settings->format);
    return STATUS_OK;
}

static dwt_image image_of_plane(const dwt_plane *plane)
{
    dwt_image image = DWT_IMAGE_DEFAULTS;
    image.width = plane->width;
    image.height = plane->height;
    image.components = 1;
    image.type = plane->type;
    image.bits = plane->bits;
    image.data = plane->data;
    return image;
}

/* The picture is decoded when the first of its files turns out to be needed. */
static bool save_component(cli_picture *picture, image_metadata *metadata, cli_task *task, const char *path,
                           uint32_t index)
{
    cli_worker *worker = picture->worker;
    const image_format *format = image_format_named(worker->settings->format);
    dwt_image image = image_of_plane(&picture->planes[index]);
    const output_state state = check_output(worker, task, path, (output_plan){&image, format, true});
    if (state != OUTPUT_TO_MAKE)
        return state != OUTPUT_IN_THE_WAY;
    if ((!picture->held && !picture_hold(picture)) || !write_sidecars(worker, task, path, metadata, 1))
        return false;
    image = image_of_plane(&picture->planes[index]);
    const double start = console_seconds();
    const bool saved = image_save(&image, format, &task->outputs, path);
    worker->write_seconds += console_seconds() - start;
    return saved;
}

static bool decode_components(cli_picture *picture, image_metadata *metadata, cli_task *task, const char *path)
{
    const dwt_image *image = &picture->image;
    io_report *report = &picture->worker->report;
    if (image->components > 1 && strcmp(path, "-") == 0)
        return report_fail(
            report, "PGX takes a file for each of its %u components; for standard output, pick one with --components",
            image->components);
    bool saved = true;
    for (uint32_t c = 0; c < image->components && saved; c++) {
        char *numbered = path_numbered(path, c);
        saved = numbered ? save_component(picture, metadata, task, numbered, c) : report_no_memory(report);
        free(numbered);
    }
    metadata_lose(metadata, UINT32_MAX);
    metadata->lost |= image->maximum && !picture->worker->settings->strip ? KIND_MAXIMUM : 0;
    return saved;
}

static bool write_strip(void *user, uint32_t y, const dwt_image *strip)
{
    (void)y;
    strip_writing *writing = user;
    const double start = console_seconds();
    const bool written = writer_rows(&writing->writer, strip->data, strip->height);
    writing->worker->write_seconds += console_seconds() - start;
    return written;
}

/*
 * For a format that cannot hold the picture as it is: RGB for other colours, or the colours alone where those were
 * asked for.
 */
static bool adapt_colours(cli_picture *picture, const image_format *format)
{
    static const uint32_t leading[] = {0, 1, 2};
    const dwt_decode_options asked = picture->options;
    const dwt_image own = picture->image;
    const bool has_alpha = own.alpha != DWT_ALPHA_NONE;
    if (is_deep(&own) || asked.component_count || colour_components(&own) + has_alpha != own.components ||
        (asked.colour && !has_alpha))
        return true;
    dwt_image adapted = own;
    adapted.colour = asked.colour ? asked.colour : DWT_COLOUR_RGB;
    adapted.alpha = asked.colour ? DWT_ALPHA_NONE : own.alpha;
    adapted.components = colour_components(&adapted) + (adapted.alpha != DWT_ALPHA_NONE);
    adapted.type = own.colour == DWT_COLOUR_GREY ? own.type : dwt_sample_type_for(own.bits, false);
    if (format_obstacle(format, &adapted))
        return true;
    picture->options.colour = adapted.colour;
    picture->options.components = leading;
    picture->options.component_count = asked.colour ? adapted.components : 0;
    return picture_describe(picture);
}

static bool fit_to_format(cli_picture *picture, const image_format *format)
{
    if (picture->options.render != DWT_RENDER_PICTURE)
        return true;
    if (format_obstacle(format, &picture->image) && !adapt_colours(picture, format))
        return false;
    picture->options.straighten_alpha =
        !is_deep(&picture->image) && format->needs_straight_alpha && picture->image.alpha == DWT_ALPHA_PREMULTIPLIED;
    return !picture->options.straighten_alpha || picture_describe(picture);
}

/* What spoke of the samples' values or colours is untrue once those are converted. */
static bool fit_metadata(const cli_picture *picture, image_metadata *metadata, const image_format *format)
{
    cli_worker *worker = picture->worker;
    const dwt_decode_options *options = &picture->options;
    dwt_image own = DWT_IMAGE_DEFAULTS;
    dwt_decode_options plain = *options;
    plain.colour = DWT_COLOUR_UNKNOWN;
    plain.bits = plain.component_count = 0;
    const dwt_input input = picture_input(picture);
    if (!options->colour && options->bits != 8)
        return true;
    if (!worker_check(worker, dwt_decode_layout(worker->context, &input, &plain, &own)))
        return false;
    const bool is_scaled =
        options->bits == 8 && (own.type != DWT_SAMPLE_U8 || own.bits != 8 || own.maximum) && !own.palette;
    const bool is_converted = options->colour && options->colour != stated_colour(&own);
    if (is_scaled || is_converted)
        metadata_lose(metadata, KIND_NO_DATA | KIND_SAMPLE_RANGE | KIND_GDAL_METADATA | KIND_LAYERS);
    if (options->colour)
        metadata_lose(metadata,
                      KIND_BAND_ROLES | (metadata_profile_misfits(metadata, options->colour) ? KIND_PROFILE : 0));
    if (options->colour && worker->settings->colour == COLOUR_AUTO)
        report_warn(&worker->report, "%s cannot hold its colours, so they are converted to RGB", format->name);
    return true;
}

/* Gives the writer the worker's share of the cores. */
static bool share_threads(const cli_picture *picture, write_options *options)
{
    cli_worker *worker = picture->worker;
    dwt_device_info cpu = DWT_DEVICE_INFO_DEFAULTS;
    if (!worker->threads && !worker_check(worker, dwt_describe_device(worker->context, DWT_BACKEND_CPU, 0, &cpu)))
        return false;
    options->threads = worker->threads ? worker->threads : cpu.processors;
    options->max_memory = smaller(picture_streams(picture) ? STREAMING_WRITER_BYTES : WRITER_BYTES,
                                  memory_limit(worker->settings) / 8 / (worker->gate ? worker->gate->workers : 1));
    return true;
}

static bool decode_picture(cli_picture *picture, image_metadata *metadata, cli_task *task, const char *path)
{
    cli_worker *worker = picture->worker;
    const image_format *format = image_format_named(worker->settings->format);
    if (!fit_to_format(picture, format))
        return false;
    const output_state state = check_output(worker, task, path, (output_plan){&picture->image, format, true});
    if (state != OUTPUT_TO_MAKE)
        return state != OUTPUT_IN_THE_WAY;
    strip_writing writing = {.worker = worker};
    write_options options = {.compression = worker->settings->compression, .metadata = metadata};
    if (!share_threads(picture, &options) || !fit_metadata(picture, metadata, format) ||
        (!(format->holds & KIND_GEOREFERENCING) &&
         !write_sidecars(worker, task, path, metadata, picture->image.components)) ||
        !writer_open(&writing.writer, format, &picture->image, options, &task->outputs, path))
        return false;
    /* Fresh memory is dear, so a lone picture goes straight into its file. A batch's buffer is already warm. */
    void *place = picture->worker->gate || picture_streams(picture) ? NULL : writer_place(&writing.writer);
    const bool decoded = place ? picture_decode_to(picture, place) && write_strip(&writing, 0, &picture->image)
                               : picture_scan(picture, write_strip, &writing);
    return writer_close(&writing.writer) && decoded;
}

static const char *default_format(const cli_settings *settings)
{
    (void)settings;
    return "tif";
}

static bool decode_page(cli_picture *picture, cli_task *task, const char *path)
{
    cli_worker *worker = picture->worker;
    dwt_decode_options *options = &picture->options;
    const uint32_t made_before = task->made;
    image_metadata metadata;
    dwt_no_data no_data;
    dwt_info info = DWT_INFO_DEFAULTS;
    bool decoded = picture_metadata(picture, &metadata, &no_data) && (!options->reduce || picture_info(picture, &info));
    if (is_deep(&picture->image) && worker->settings->blends_no_data)
        no_data.rule = DWT_NO_DATA_BLEND;
    if (no_data.rule)
        options->no_data = no_data;
    picture->may_decimate = no_data.rule == DWT_NO_DATA_KEEP || info.palette_entries || is_deep(&picture->image);
    decoded = decoded && (picture->planes ? decode_components : decode_picture)(picture, &metadata, task, path) &&
              (task->made == made_before || metadata_settle(&metadata, worker->settings->format, &worker->report));
    metadata_free(&metadata);
    task_count_picture(task, &picture->image);
    const bool is_whole = !options->reduce && !options->region.width && !options->component_count && !options->layers &&
                          !options->partial;
    if (is_whole && (picture_pages(picture) == 1 || worker->settings->pages != PAGE_ONE))
        task->coded_bytes = task->source.size;
    return decoded;
}

static bool convert(cli_worker *worker, cli_task *task)
{
    return convert_pages(worker, task, (picture_request){.options = &worker->settings->decode}, decode_page);
}

static bool writes(const char *extension)
{
    return image_format_named(extension);
}

static const cli_converter decoder = {.default_format = default_format,
                                      .formats = "png, tif, tiff, pbm, pgm, ppm, pnm, pam, pfm, pgx, npy or raw",
                                      .writes = writes,
                                      .prepare = prepare,
                                      .convert = convert,
                                      .reads = reads_coded};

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
    PAGE_OPTION,
    VALUE_OPTION("colour", "auto|as-coded|grey|rgb",
                 "auto, the default: the picture's own, or RGB if the output cannot hold\nthem; as-coded converts "
                 "nothing, and keeps a palette",
                 parse_colour),
    VALUE_OPTION("bits", "8|16", "8 scales the whole range; 16 widens, and keeps the values", parse_bits),
    VALUE_OPTION("no-data", "keep|blend", "blend lets --reduce filter a no-data value with its neighbours",
                 parse_no_data),
    FLAG_OPTION("partial", "decode what a cut or damaged file still holds, with a warning", decode.partial),
    FLAG_OPTION("strip", "leave out all metadata, the colour profile too", strip),
    VALUE_OPTION("format", "png|tif|pbm|pgm|ppm|pnm|pam|pfm|pgx|npy|raw",
                 "default: the output's extension, or tif for - and folders", parse_format),
    VALUE_OPTION("compress", "none|deflate|lzw|zstd", "for TIFF (default none)", parse_compress),
};
static const option_group decoding_options = OPTION_GROUP("Decoding", decoding);

const cli_command decode_command = {
    .name = "decode",
    .purpose = "HTJ2K or JPEG 2000 to an image",
    .operands = " INPUT OUTPUT\n       dwt-cli decode [options] --output-dir DIR INPUT...",
    .description = "Writes .png, .tif, .pbm, .pgm, .ppm, .pnm, .pam, .pfm, .npy or .raw; .pgx gives the\n"
                   "codestream's own components as NAME_0.pgx, NAME_1.pgx, ... - is standard input or output.",
    .examples = "  dwt-cli decode scan.jph scan.tif\n"
                "  dwt-cli decode --region 4096,0,2048,2048 --components 3,2,1 scene.jp2 window.tif\n"
                "  dwt-cli decode --reduce 3 map.jp2 preview.png\n"
                "  dwt-cli decode --output-dir pictures --format png coded/",
    .groups = {&decoding_options, &batch_options, &general_options},
    .run = run,
};
