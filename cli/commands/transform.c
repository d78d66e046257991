#include "cli/commands/conversion.h"
#include "cli/commands/drawing.h"
#include "cli/support/values.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool parse_wavelet(cli_settings *settings, const char *text)
{
    static const char *const wavelets[] = {"53", "97", "5/3", "9/7", NULL};
    const int wavelet = find_name(text, wavelets);
    settings->transform.wavelet = wavelet % 2 ? DWT_WAVELET_97 : DWT_WAVELET_53;

    return wavelet >= 0;
}

static bool parse_levels(cli_settings *settings, const char *text)
{
    return parse_count(text, 0, DWT_MAX_LEVELS, &settings->transform.levels);
}

/* The worker's own buffer may hold the picture that this is filled from. */
static bool allocate_array(cli_worker *worker, npy_array *array)
{
    const cli_settings *settings = worker->settings;
    if (option_stated(settings, "wavelet"))
        array->is_float = settings->transform.wavelet == DWT_WAVELET_97;
    const uint64_t size = npy_elements(array) * sizeof(int32_t);
    return worker_within_limits(worker, (dwt_extent){array->width, array->height}, size) &&
           worker_check(worker, dwt_allocate(worker->context, DWT_MEMORY_HOST, size, &array->data));
}

static bool read_npy(cli_worker *worker, const io_source *source, npy_array *array)
{
    npy_storage storage;
    return npy_read_header(source, NPY_MAX_PLANES, array, &storage, &worker->report) && allocate_array(worker, array) &&
           npy_read_elements(&storage, array, &worker->report);
}

static void copy_samples(const npy_array *array, const dwt_image *image)
{
    int32_t *row = array->data;
    for (uint32_t c = 0; c < image->components; c++) {
        const dwt_plane plane = dwt_image_plane(image, c);
        for (uint32_t y = 0; y < image->height; y++, row += image->width) {
            load_plane_row(row, &plane, y);
            for (uint32_t x = 0; x < image->width && array->is_float; x++)
                memcpy(&row[x], &(float){(float)row[x]}, sizeof(float));
        }
    }
}

static bool read_picture(cli_worker *worker, const io_source *source, npy_array *array)
{
    cli_picture picture;
    if (!picture_open(&picture, worker, (picture_request){.source = source, .page = worker->settings->read.page}))
        return false;
    const dwt_image *image = &picture.image;
    *array = (npy_array){.rank = image->components == 1 ? 2 : 3,
                         .shape = {image->height, image->width, image->components},
                         .width = image->width,
                         .height = image->height,
                         .planes = image->components};
    const bool loaded =
        is_deep(image) || image->planes ? report_fail(&worker->report, "has %s, which transform takes only as .npy",
                                                      image->planes                ? "subsampled planes"
                                                      : is_float_type(image->type) ? "floating-point samples"
                                                                                   : "samples of more than 24 bits")
        : image->components > NPY_MAX_PLANES
            ? report_fail(&worker->report, "has %u components, and transform takes at most %d", image->components,
                          NPY_MAX_PLANES)
            : picture_check_pages(&picture, 1) && picture_hold(&picture) && allocate_array(worker, array);
    if (loaded)
        copy_samples(array, image);
    picture_close(&picture);
    return loaded;
}

static bool write_png(cli_worker *worker, cli_task *task, const npy_array *array, const dwt_transform *transform)
{
    dwt_image image;
    if (!(worker->settings->inverse ? draw_samples(&image, array, &worker->report)
                                    : draw_bands(&image, array, transform, &worker->report)))
        return false;
    task_count_picture(task, &image);
    const bool saved = image_save(&image, &format_png, &task->outputs, task->output);
    free(image.data);
    return saved;
}

static bool transform_array(cli_worker *worker, cli_task *task, const npy_array *array)
{
    const cli_settings *settings = worker->settings;
    dwt_transform transform = settings->transform;
    transform.wavelet = array->is_float ? DWT_WAVELET_97 : DWT_WAVELET_53;
    transform.width = array->width;
    transform.height = array->height;
    transform.planes = array->planes;
    if (!worker_ran(worker, (settings->inverse ? dwt_inverse : dwt_forward)(worker->context, &transform, array->data,
                                                                            array->data)))
        return false;
    if (strcasecmp(settings->format, "png") == 0)
        return write_png(worker, task, array, &transform);
    task->size = (dwt_extent){array->width, array->height};
    task->components = array->planes;
    task->bits = 32;
    return npy_write(array, &task->outputs, task->output);
}

static bool convert(cli_worker *worker, cli_task *task)
{
    npy_array array = {0};
    const bool converted = (npy_recognise(&task->source) ? read_npy : read_picture)(worker, &task->source, &array) &&
                           transform_array(worker, task, &array);
    dwt_free(worker->context, array.data);
    return converted;
}

static const char *default_format(const cli_settings *settings)
{
    (void)settings;
    return "npy";
}

static bool writes(const char *extension)
{
    return strcasecmp(extension, "npy") == 0 || strcasecmp(extension, "png") == 0;
}

static exit_status run(cli_settings *settings)
{
    static const cli_converter transformer = {
        .default_format = default_format, .formats = "npy or png", .writes = writes, .convert = convert};
    if (settings->pages == PAGE_ALL)
        return usage_error(settings, "--page all is for encode, decode and transcode");
    return run_conversion(settings, &transformer);
}

static const cli_option transforming[] = {
    VALUE_OPTION("wavelet", "53|97", "5/3 on int32, or 9/7 on float32 (default: 97 for floats, else 53)",
                 parse_wavelet),
    VALUE_OPTION("levels", "0..32", "default 5", parse_levels),
    FLAG_OPTION("inverse", "from coefficients back to samples", inverse),
    VALUE_OPTION("format", "npy|png", "default: the output's extension, or npy for -", parse_format),
};
static const option_group transforming_options = OPTION_GROUP("Transform", transforming);

const cli_command transform_command = {
    .name = "transform",
    .purpose = "the bare wavelet transform",
    .operands = " INPUT OUTPUT",
    .description = "Reads a NumPy .npy array or an image, and writes an array of the same shape in the Mallat\n"
                   "layout, with no level shift. A .png output draws the sub-bands, each scaled to be seen.",
    .examples = "  dwt-cli transform --levels 3 photo.png bands.png\n"
                "  dwt-cli transform --wavelet 97 samples.npy coefficients.npy\n"
                "  dwt-cli transform --inverse coefficients.npy back.npy",
    .groups = {&transforming_options, &input_options, &general_options},
    .run = run,
};
