#include "cli/io/paths.h"
#include "cli/run/difference.h"

#include <inttypes.h>

/* One of the two files. It has its own worker, so that messages name the right one. */
typedef struct compare_side {
    cli_settings settings;
    cli_worker worker;
    io_source source;
    cli_picture picture;
    bool source_open, picture_open;
} compare_side;

static bool open_side(compare_side *side, const cli_settings *settings, const char *path)
{
    cli_worker *worker = &side->worker;
    side->settings = *settings;
    if (!worker_create(worker, &side->settings, &settings->context, NULL))
        return worker_end_file(worker, false);
    worker_begin_file(worker, path);
    side->source_open = source_open(&side->source, path, &worker->report);
    if (!side->source_open)
        return worker_end_file(worker, false);
    /* --raw describes only a file that cannot describe itself. */
    const bool is_coded = source_is_coded(&side->source);
    if ((is_coded || image_format_of(&side->source)) && image_format_named(path_extension(path)) != &format_raw)
        side->settings.read.raw.width = 0;
    side->picture_open = picture_open(&side->picture, worker, (picture_request){.source = &side->source, .path = path});
    if (side->picture_open && side->picture.image.planes)
        return worker_end_file(
            worker, report_fail(&worker->report, "compare takes no subsampled planes; encode --verify checks them"));
    return worker_end_file(worker, side->picture_open && picture_check_pages(&side->picture, UINT32_MAX));
}

static void close_side(compare_side *side)
{
    if (side->picture_open)
        picture_close(&side->picture);
    if (side->source_open)
        source_close(&side->source);
    worker_destroy(&side->worker);
}

static bool measure(picture_difference *found, compare_side *a, compare_side *b)
{
    /* A coded picture can stream only as the one that is scanned. */
    compare_side *scanned = b->picture.is_coded ? b : a, *offered = scanned == a ? b : a;
    if (picture_offer(&offered->picture) && measure_difference(found, &scanned->picture, &offered->picture, 0))
        return true;
    worker_end_file(offered->worker.report.error[0] ? &offered->worker : &scanned->worker, false);
    return false;
}

static void print_difference(const picture_difference *found, const dwt_image *image)
{
    printf("%s samples: peak error %.10g, PSNR %.2f dB\n", found->count ? "different" : "identical", found->peak,
           difference_psnr(found, image));
    if (found->count)
        printf("%" PRIu64 " of %" PRIu64 " differ; the peak is at (%u, %u) in component %u\n", found->count,
               found->samples, found->peak_x, found->peak_y, found->peak_component);
}

static const char *signedness(const dwt_image *image)
{
    return is_float_type(image->type) ? "float" : is_signed_type(image->type) ? "signed" : "unsigned";
}

static bool are_same(compare_side *first, compare_side *second)
{
    const dwt_image *a = &first->picture.image, *b = &second->picture.image;
    if (!same_size(a, b)) {
        printf("different sizes: %ux%ux%u and %ux%ux%u\n", a->width, a->height, a->components, b->width, b->height,
               b->components);
        return false;
    }
    if (!same_depth(a, b))
        printf("different depths: %u bits %s and %u bits %s\n", a->bits, signedness(a), b->bits, signedness(b));
    picture_difference found;
    if (!measure(&found, first, second))
        return false;
    print_difference(&found, a->bits >= b->bits ? a : b);
    return same_depth(a, b) && found.count == 0;
}

/* A file of one picture is compared with the page of the other, as when it was made from that page. */
static bool turn_page(compare_side *side, const compare_side *other, uint32_t page)
{
    const bool stays = page == 0 || (picture_pages(&side->picture) == 1 && picture_pages(&other->picture) > 1);
    return stays || worker_end_file(&side->worker, picture_turn_page(&side->picture, page));
}

static bool compare_pages(const cli_settings *settings, compare_side *a, compare_side *b)
{
    if (settings->pages == PAGE_ONE)
        return turn_page(a, b, settings->read.page) && turn_page(b, a, settings->read.page) && are_same(a, b);
    const uint32_t pages = picture_pages(&a->picture);
    if (pages != picture_pages(&b->picture)) {
        printf("different numbers of pages: %u and %u; --page N compares one\n", pages, picture_pages(&b->picture));
        return false;
    }
    bool same = true;
    for (uint32_t page = 0; page < pages; page++) {
        if (!turn_page(a, b, page) || !turn_page(b, a, page))
            return false;
        if (pages > 1)
            printf("page %u: ", page);
        same = are_same(a, b) && same;
    }
    return same;
}

static exit_status run(cli_settings *settings)
{
    if (settings->file_count != 2)
        return usage_error(settings, "compare needs two files");
    compare_side a = {0}, b = {0};
    const bool same = open_side(&a, settings, settings->files[0]) && open_side(&b, settings, settings->files[1]) &&
                      compare_pages(settings, &a, &b);
    close_side(&a);
    close_side(&b);
    return same ? STATUS_OK : STATUS_FAILED;
}

const cli_command compare_command = {
    .name = "compare",
    .purpose = "the peak error and PSNR between two pictures",
    .operands = " A B",
    .description = "Compares the samples of any two readable files, coded or not. PSNR is over all components.\n"
                   "The status is 1 if they differ in size, depth or any sample, on any page.\n"
                   "To check a folder against its outputs, run encode or transcode on it again with --verify.",
    .examples = "  dwt-cli compare scan.tif scan.jph",
    .groups = {&input_options, &general_options},
    .run = run,
};
