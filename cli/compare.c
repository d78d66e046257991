#include "cli/paths.h"
#include "cli/picture.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* One of the two files. It has its own worker, for its own buffer. */
typedef struct compare_side {
    cli_settings settings;
    cli_worker worker;
    io_source source;
    cli_picture picture;
    bool source_open, picture_open;
} compare_side;

typedef struct differences {
    uint64_t count;
    uint32_t peak, peak_x, peak_y, peak_component;
    double squares;
} differences;

static bool load_side(compare_side *side, const cli_settings *settings, const char *path)
{
    cli_worker *worker = &side->worker;
    side->settings = *settings;
    if (!worker_create(worker, &side->settings, &settings->context, NULL))
        return worker_end_file(worker, false);
    worker_begin_file(worker, path);
    side->source_open = source_open(&side->source, path, &worker->report);
    if (!side->source_open)
        return worker_end_file(worker, false);
    /* --raw describes only a file that cannot describe itself, and --page is not for JPEG 2000. */
    const bool is_coded = source_is_coded(&side->source);
    if ((is_coded || image_format_of(&side->source)) && image_format_named(path_extension(path)) != &format_raw)
        side->settings.read.raw.width = 0;
    if (is_coded)
        side->settings.read.page = 0;
    side->picture_open = picture_open(&side->picture, worker, &side->source, DWT_RENDER_PICTURE);
    return worker_end_file(worker, side->picture_open && picture_load(&side->picture));
}

static void close_side(compare_side *side)
{
    if (side->picture_open)
        picture_close(&side->picture);
    if (side->source_open)
        source_close(&side->source);
    worker_destroy(&side->worker);
}

static void compare_rows(differences *found, const int32_t *a, const int32_t *b, uint32_t width, uint32_t y,
                         uint32_t component)
{
    double squares = 0;
    for (uint32_t x = 0; x < width; x++) {
        const uint32_t error = (uint32_t)llabs((int64_t)a[x] - b[x]);
        found->count += error != 0;
        squares += (double)error * error;
        if (error > found->peak)
            *found = (differences){found->count, error, x, y, component, found->squares};
    }
    found->squares += squares;
}

static bool measure(differences *found, const dwt_image *a, const dwt_image *b)
{
    int32_t *rows = calloc(a->width, 2 * sizeof *rows);
    if (!rows)
        return false;
    for (uint32_t y = 0; y < a->height; y++)
        for (uint32_t c = 0; c < a->components; c++) {
            const dwt_plane first = dwt_image_plane(a, c), second = dwt_image_plane(b, c);
            load_plane_row(rows, &first, y);
            load_plane_row(rows + a->width, &second, y);
            compare_rows(found, rows, rows + a->width, a->width, y, c);
        }
    free(rows);
    return true;
}

static void print_differences(const differences *found, const dwt_image *image)
{
    if (found->count == 0) {
        puts("identical samples: peak error 0, PSNR inf dB");
        return;
    }
    const double range = highest_value(image->bits), mean_square = found->squares / (double)image_samples(image);
    printf("different samples: peak error %u, PSNR %.2f dB\n", found->peak, 10 * log10(range * range / mean_square));
    printf("%" PRIu64 " of %" PRIu64 " differ; the peak is at (%u, %u) in component %u\n", found->count,
           image_samples(image), found->peak_x, found->peak_y, found->peak_component);
}

static const char *signedness(const dwt_image *image)
{
    return is_signed_type(image->type) ? "signed" : "unsigned";
}

static bool are_same(const dwt_image *a, const dwt_image *b)
{
    if (a->width != b->width || a->height != b->height || a->components != b->components) {
        printf("different sizes: %ux%ux%u and %ux%ux%u\n", a->width, a->height, a->components, b->width, b->height,
               b->components);
        return false;
    }
    const bool same_depth = a->bits == b->bits && is_signed_type(a->type) == is_signed_type(b->type);
    if (!same_depth)
        printf("different depths: %u bits %s and %u bits %s\n", a->bits, signedness(a), b->bits, signedness(b));
    differences found = {0};
    if (!measure(&found, a, b)) {
        console_say(CONSOLE_ERROR, "out of memory");
        return false;
    }
    print_differences(&found, a->bits >= b->bits ? a : b);
    return same_depth && found.count == 0;
}

static exit_status run(cli_settings *settings)
{
    if (settings->file_count != 2)
        return usage_error(settings, "compare needs two files");
    if (settings->pages == PAGE_ALL)
        return usage_error(settings, "--page all is only for encode");
    compare_side a = {0}, b = {0};
    const bool same = load_side(&a, settings, settings->files[0]) && load_side(&b, settings, settings->files[1]) &&
                      are_same(&a.picture.image, &b.picture.image);
    close_side(&a);
    close_side(&b);
    return same ? STATUS_OK : STATUS_FAILED;
}

const cli_command compare_command = {
    .name = "compare",
    .purpose = "the peak error and PSNR between two pictures",
    .operands = " A B",
    .description = "Compares the samples of any two readable files, coded or not. PSNR is over all components.\n"
                   "The status is 1 if they differ in size, depth or any sample.",
    .examples = "  dwt-cli compare scan.tif scan.jph",
    .groups = {&input_options, &general_options},
    .run = run,
};
