#include "cli/run/verify.h"

#include "cli/metadata/boxes.h"
#include "cli/run/difference.h"
#include "cli/run/profile.h"

#include <inttypes.h>
#include <string.h>

enum {
    STRIP_BYTES = 1 << 25 /* of a transcoded picture, compared at a time */
};

static bool judge(const picture_difference *found, double psnr, const cli_settings *settings, io_report *report)
{
    if (!is_lossy(settings) && found->count > 0)
        return report_fail(report, "%" PRIu64 " samples differ, the one at (%u, %u) in component %u by %.10g",
                           found->count, found->peak_x, found->peak_y, found->peak_component, found->peak);
    if (least_psnr(settings) > 0 && psnr < least_psnr(settings) - 1e-9)
        return report_fail(report, "its PSNR is %.3f dB, short of %g", psnr, least_psnr(settings));
    return true;
}

static bool same_meaning(const dwt_image *a, const dwt_image *b)
{
    const dwt_palette *first = a->palette, *second = b->palette;
    if (!first || !second)
        return first == second && a->maximum == b->maximum;
    return first->entries == second->entries && first->columns == second->columns && first->bits == second->bits &&
           memcmp(first->values, second->values, (size_t)first->entries * first->columns * sizeof *first->values) == 0;
}

/* What is compared is what the file holds, so no sample is moved off a no-data value. */
static dwt_decode_options unadapted(dwt_render render)
{
    dwt_decode_options options = DWT_DECODE_DEFAULTS;
    options.render = render;
    options.no_data.rule = DWT_NO_DATA_BLEND;
    return options;
}

/* The cinema profiles code the top 12 bits of 16. */
static dwt_image as_coded(dwt_image image, const cli_settings *settings)
{
    const dwt_profile profile = settings->encode.profile;
    if ((profile == DWT_PROFILE_CINEMA_2K || profile == DWT_PROFILE_CINEMA_4K) && image.bits == 16) {
        image.bits = 12;
        image.maximum = image.maximum >> 4 == highest_value(12) ? 0 : image.maximum >> 4;
    }
    return image;
}

static bool check_samples(cli_picture *original, const io_source *written, double *psnr)
{
    cli_worker *worker = original->worker;
    const dwt_image expected = as_coded(original->image, worker->settings);
    const dwt_decode_options options = unadapted(expected.planes    ? DWT_RENDER_COMPONENTS
                                                 : expected.palette ? DWT_RENDER_AS_CODED
                                                                    : DWT_RENDER_PICTURE);
    cli_picture decoded;
    if (!picture_open(&decoded, worker, (picture_request){.source = written, .options = &options}))
        return false;
    decoded.role = BUFFER_CHECK;
    picture_difference found;
    bool measured;
    if (!same_size(&decoded.image, &expected) || !same_depth(&decoded.image, &expected) ||
        !same_meaning(&decoded.image, &expected))
        measured = report_fail(&worker->report, "its size, depth or palette is not the input's");
    else if (expected.planes)
        measured = picture_hold(&decoded) && measure_plane_difference(&found, &decoded, original);
    else
        measured = measure_difference(&found, &decoded, original, original->image.bits - expected.bits);
    picture_close(&decoded);
    if (!measured)
        return false;
    *psnr = difference_psnr(&found, &expected);
    return judge(&found, *psnr, worker->settings, &worker->report);
}

static bool check_metadata(cli_worker *worker, const io_source *written, const dwt_metadata *expected)
{
    const boxes_digest digest = digest_of_boxes(expected); /* which may be the context's, and about to be replaced */
    dwt_metadata found = DWT_METADATA_DEFAULTS;
    if (!picture_boxes(&(cli_picture){.worker = worker, .source = written}, &found))
        return false;
    return digests_agree(digest_of_boxes(&found), digest) ||
           report_fail(&worker->report, "its metadata is not the input's");
}

/* Always false. */
static bool blame(cli_worker *worker, verify_target target)
{
    const io_report cause = worker->report;
    worker->report.error[0] = '\0';
    if (target.sink)
        return report_fail(&worker->report, "the output failed --verify, and was not kept: %s", cause.error);
    return report_fail(&worker->report, "%s exists and was left as it is, but failed --verify: %s; --force replaces it",
                       target.path, cause.error);
}

static bool open_target(cli_worker *worker, verify_target target, io_source *written)
{
    if (target.sink)
        return sink_read_back(target.sink, written);
    return source_open(written, target.path, &worker->report) || blame(worker, target);
}

bool verify_encoded(cli_picture *original, const dwt_metadata *metadata, verify_target target, double *psnr)
{
    cli_worker *worker = original->worker;
    io_source written;
    if (!open_target(worker, target, &written))
        return false;
    const bool verified = check_samples(original, &written, psnr) && check_metadata(worker, &written, metadata);
    source_close(&written);
    return verified || blame(worker, target);
}

/* `twin` is the open picture whose page is meant, or NULL for the only one of a file. */
static bool hold_part(cli_picture *part, cli_worker *worker, const io_source *source, const cli_picture *twin,
                      dwt_region region, buffer_role role)
{
    dwt_decode_options options = unadapted(DWT_RENDER_COMPONENTS);
    options.region = region;
    const bool opened = picture_open(
        part, worker,
        (picture_request){.source = source, .page = twin ? twin->page : 0, .options = &options, .twin = twin});
    part->role = role;
    return opened && picture_hold(part);
}

static bool same_planes(const dwt_image *a, const dwt_image *b)
{
    bool same = same_size(a, b);
    for (uint32_t c = 0; c < a->components && same; c++) {
        const dwt_plane *x = &a->planes[c], *y = &b->planes[c];
        same = x->width == y->width && x->height == y->height && x->type == y->type && x->bits == y->bits &&
               memcmp(x->data, y->data, (size_t)x->width * x->height * dwt_sample_size(x->type)) == 0;
    }
    return same;
}

static bool check_strip(const cli_picture *original, const io_source *written, dwt_region strip)
{
    cli_worker *worker = original->worker;
    cli_picture before = {0}, after = {0};
    const bool same =
        hold_part(&before, worker, original->source, original, strip, BUFFER_MAIN) &&
        hold_part(&after, worker, written, NULL, strip, BUFFER_CHECK) &&
        (same_planes(&before.image, &after.image) ||
         report_fail(&worker->report, "samples differ in rows %u to %u", strip.y, strip.y + strip.height - 1));
    picture_close(&before);
    picture_close(&after);
    return same;
}

/* Strips are whole rows of tiles where those are small enough, so that no tile is read twice. */
static bool check_components(const cli_picture *original, const io_source *written)
{
    const dwt_image *image = &original->image;
    dwt_info info = DWT_INFO_DEFAULTS;
    if (!picture_info(original, &info))
        return false;
    const uint64_t most = smaller(STRIP_BYTES, memory_limit(original->worker->settings) / 8);
    const uint64_t rows = most / row_bytes(image) + 1, tile = info.tile.height;
    const uint64_t height = tile <= 2 * rows ? (rows + tile - 1) / tile * tile : rows;
    bool same = true;
    for (uint64_t y = 0; y < image->height && same; y += height)
        same = check_strip(original, written, (dwt_region){0, y, image->width, smaller(height, image->height - y)});
    return same;
}

static bool check_carried(const cli_picture *original, const dwt_metadata *replacement, const io_source *written)
{
    dwt_metadata expected = DWT_METADATA_DEFAULTS;
    if (!picture_boxes(original, &expected))
        return false;
    if (replacement) {
        expected.xmp = replacement->xmp;
        expected.exif = replacement->exif;
        expected.geotiff = replacement->geotiff;
        expected.boxes = replacement->boxes;
        expected.box_count = replacement->box_count;
    }
    return check_metadata(original->worker, written, &expected);
}

bool verify_transcoded(const cli_picture *original, const dwt_metadata *replacement, verify_target target)
{
    cli_worker *worker = original->worker;
    io_source written;
    if (!open_target(worker, target, &written))
        return false;
    const bool keeps_boxes = !worker->settings->strip && worker->settings->encode.container == DWT_CONTAINER_BOXES;
    worker->muted = true; /* transcoding has given the original's warnings */
    const bool verified =
        check_components(original, &written) && (!keeps_boxes || check_carried(original, replacement, &written));
    worker->muted = false;
    source_close(&written);
    return verified || blame(worker, target);
}
