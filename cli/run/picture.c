#include "cli/run/picture.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_HELD_BYTES = 1 << 27,
    MAX_MAPPED_BYTES = 1 << 25, /* of a coded file of which only a part is wanted at a time */
    STRIP_BYTES = 1 << 23,
    PLANE_ALIGNMENT = 64,
};

typedef struct decoded_scan {
    const cli_picture *picture;
    strip_callback take;
    void *user;
} decoded_scan;

bool source_is_coded(const io_source *source)
{
    return dwt_recognise(source->bytes, source->size);
}

static bool read_coded(void *user, uint64_t offset, void *bytes, size_t size)
{
    const cli_picture *picture = user;
    return source_read(picture->source, offset, bytes, size, &picture->worker->report);
}

/* The mapping saves a copy, but every page of it that is touched stays in the process. */
dwt_input picture_input(const cli_picture *picture)
{
    const io_source *source = picture->source;
    dwt_input input = DWT_INPUT_DEFAULTS;
    input.size = source->size;
    input.read_at = read_coded;
    input.user = (void *)picture;
    input.pages = picture->pages;
    input.page = picture->page;
    if (source->size <= MAX_MAPPED_BYTES || (picture->held && source->size <= image_bytes(&picture->image)))
        input.data = source->bytes;
    return input;
}

bool picture_ran(const cli_picture *picture, dwt_status status)
{
    cli_worker *worker = picture->worker;
    const bool damaged = status == DWT_ERROR_TRUNCATED || status == DWT_ERROR_CORRUPT;
    if (damaged && !picture->options.partial && picture->role == BUFFER_MAIN)
        return report_fail(&worker->report, "%s; 'dwt-cli decode --partial' recovers what it can",
                           dwt_context_error(worker->context));
    return worker_ran(worker, status);
}

static bool decode_into(const cli_picture *picture, const dwt_image *image)
{
    const dwt_input input = picture_input(picture);
    return picture_ran(picture, dwt_decode(picture->worker->context, &input, &picture->options, image));
}

static bool fail_not_coded(cli_worker *worker, const io_source *source)
{
    const image_format *format = image_format_of(source);
    if (format)
        return report_fail(&worker->report, "is a %s image, not JPEG 2000; 'dwt-cli encode' reads it", format->name);
    return report_fail(&worker->report, "not a JPEG 2000 or HTJ2K file");
}

/* The library's planes and palette last only until it next reads headers. */
static bool copy_description(cli_picture *picture)
{
    dwt_image *image = &picture->image;
    if (picture->options.render == DWT_RENDER_COMPONENTS) {
        dwt_plane *planes = picture->planes = calloc(image->components, sizeof *planes);
        for (uint32_t c = 0; planes && c < image->components; c++) {
            planes[c] = dwt_image_plane(image, c);
            planes[c].sample_stride = planes[c].row_stride = 0;
        }
        image->planes = planes;
        return planes || report_no_memory(&picture->worker->report);
    }
    if (!image->palette)
        return true;
    const size_t size = (size_t)image->palette->entries * image->palette->columns * sizeof(uint16_t);
    void *values = malloc(size);
    picture->palette = *image->palette;
    picture->palette.values = values ? memcpy(values, image->palette->values, size) : NULL;
    image->palette = &picture->palette;
    return values || report_no_memory(&picture->worker->report);
}

static void forget_description(cli_picture *picture)
{
    free(picture->planes);
    free((void *)picture->palette.values);
    picture->planes = NULL;
    picture->palette.values = NULL;
}

bool picture_describe(cli_picture *picture)
{
    const dwt_input input = picture_input(picture);
    forget_description(picture);
    picture->held = false;
    picture->image = (dwt_image)DWT_IMAGE_DEFAULTS;
    return worker_check(picture->worker,
                        dwt_decode_layout(picture->worker->context, &input, &picture->options, &picture->image)) &&
           copy_description(picture);
}

/* As coded is how a palette's indices are asked for, but it is not wanted of any other picture. */
static bool describe_page(cli_picture *picture)
{
    if (!picture->keeps_indices)
        return picture_describe(picture);
    picture->options.render = DWT_RENDER_AS_CODED;
    if (!picture_describe(picture))
        return false;
    if (picture->image.palette && picture->image.colour != DWT_COLOUR_YCC)
        return true;
    picture->options.render = DWT_RENDER_PICTURE;
    return picture_describe(picture);
}

/* GDAL keeps the mask of valid pixels there, unless it is told to put it inside a TIFF. */
static bool open_mask(cli_picture *picture)
{
    char *path;
    struct stat status;
    if (!picture->path)
        return true;
    if (asprintf(&path, "%s.msk", picture->path) < 0)
        return report_no_memory(&picture->worker->report);
    io_report own = {0};
    const bool opened =
        stat(path, &status) != 0 || !S_ISREG(status.st_mode) || source_open(&picture->mask, path, &own) ||
        report_fail(&picture->worker->report, "cannot use %s, which lies beside it: %s", path, own.error);
    free(path);
    return opened;
}

static bool open_coded(cli_picture *picture, picture_request request)
{
    const dwt_input input = picture_input(picture);
    picture->is_coded = true;
    picture->options = request.options ? *request.options : (dwt_decode_options)DWT_DECODE_DEFAULTS;
    picture->stated_bits = request.options ? 0 : picture->worker->settings->read.bits;
    picture->borrows_pages = request.twin;
    if (request.twin)
        picture->pages = request.twin->pages;
    else if (!worker_check(picture->worker, dwt_pages_find(picture->worker->context, &input, &picture->pages)))
        return false;
    return picture_turn_page(picture, request.page);
}

static bool open_image(cli_picture *picture, picture_request request)
{
    read_options options = picture->worker->settings->read;
    options.page = picture->page = request.page;
    options.keeps_indices = request.keeps_indices;
    options.mask = picture->mask.size ? &picture->mask : NULL;
    if (!reader_open(&picture->reader, picture->source, &options, &picture->worker->report))
        return false;
    picture->image = picture->reader.picture;
    return true;
}

bool picture_open(cli_picture *picture, cli_worker *worker, picture_request request)
{
    const bool is_coded = source_is_coded(request.source) && (request.options || !worker->settings->read.raw.width);
    if (request.options && !is_coded)
        return fail_not_coded(worker, request.source);
    *picture = (cli_picture){.worker = worker,
                             .source = request.source,
                             .path = request.path && strcmp(request.path, "-") != 0 ? request.path : NULL,
                             .keeps_indices = request.keeps_indices};
    if (open_mask(picture) && (is_coded ? open_coded : open_image)(picture, request))
        return true;
    picture_close(picture);
    return false;
}

bool picture_info(const cli_picture *picture, dwt_info *info)
{
    cli_worker *worker = picture->worker;
    const dwt_input input = picture_input(picture);
    const bool was_muted = worker->muted;
    worker->muted |= picture->is_coded; /* it is open to be decoded, which repeats the warnings */
    const dwt_status status = dwt_read_info(worker->context, &input, info);
    worker->muted = was_muted;
    return worker_check(worker, status);
}

bool is_reversible(const dwt_info *info)
{
    for (uint32_t c = 0; c < info->components; c++)
        if (dwt_info_component(info, c)->wavelet != DWT_WAVELET_53)
            return false;
    return true;
}

bool picture_boxes(const cli_picture *picture, dwt_metadata *boxed)
{
    const dwt_input input = picture_input(picture);
    return worker_check(picture->worker, dwt_read_metadata(picture->worker->context, &input, boxed));
}

bool picture_check_pages(const cli_picture *picture, uint32_t can_take)
{
    const page_choice choice = picture->worker->settings->pages;
    const uint32_t pages = picture_pages(picture);
    io_report *report = &picture->worker->report;
    if (choice == PAGE_ONE)
        return true;
    if (!picture->is_coded && picture->reader.unreachable)
        return report_fail(report, "%s; --page 0%s takes what can be read", picture->reader.unreachable,
                           pages > 1 ? " or a later one" : "");
    return choice == PAGE_ALL || pages <= can_take ||
           report_fail(report, "has %u pages, and one output holds only one; use --page N%s", pages,
                       command_has_option(picture->worker->settings->command, "output-dir")
                           ? ", --page all or --output-dir"
                           : "");
}

bool picture_turn_page(cli_picture *picture, uint32_t page)
{
    if (picture->is_coded && page >= picture_pages(picture))
        return report_no_page(&picture->worker->report, page, picture_pages(picture));
    picture->page = page;
    picture->held = false;
    if (picture->is_coded)
        return describe_page(picture) &&
               image_state_depth(&picture->image, picture->stated_bits, &picture->worker->report);
    if (!reader_turn_page(&picture->reader, page))
        return false;
    picture->image = picture->reader.picture;
    return true;
}

void picture_close(cli_picture *picture)
{
    reader_close(&picture->reader);
    if (!picture->borrows_pages)
        dwt_pages_free(picture->pages);
    if (picture->mask.size)
        source_close(&picture->mask);
    forget_description(picture);
    *picture = (cli_picture){0};
}

/* A reduced picture may be made from samples of the full size, which the library then holds unless it streams. */
bool picture_streams(const cli_picture *picture)
{
    const uint32_t shift = picture->is_coded && picture->may_decimate ? 2 * picture->options.reduce : 0;
    return image_bytes(&picture->image) > smaller(MAX_HELD_BYTES, memory_limit(picture->worker->settings) / 4) >>
           smaller(shift, 63);
}

/* Waits for the batch to have room for the picture; a copy to check it against is counted with the original. */
static void reserve(const cli_picture *picture, uint64_t size)
{
    if (picture->role == BUFFER_MAIN)
        worker_reserve(picture->worker,
                       (picture->worker->settings->verify ? 2 * size : size) + picture->reader.buffer_bytes);
}

static void *take_buffer(const cli_picture *picture, uint64_t size)
{
    if (!worker_within_limits(picture->worker, (dwt_extent){picture->image.width, picture->image.height}, size))
        return NULL;
    /* The other half is for the rows and the codec. */
    const uint64_t limit = memory_limit(picture->worker->settings);
    if (picture->reader.buffer_bytes > limit / 2) {
        report_record(&picture->worker->report,
                      "the way that it is stored takes %" PRIu64
                      " bytes to read, which needs a --max-memory of twice that, not %" PRIu64,
                      picture->reader.buffer_bytes, limit);
        return NULL;
    }
    reserve(picture, picture->held ? size : MAX_HELD_BYTES / 2);
    return worker_buffer(picture->worker, picture->role, size);
}

static uint64_t plane_bytes(const dwt_plane *plane)
{
    const uint64_t size = (uint64_t)plane->width * plane->height * dwt_sample_size(plane->type);
    return (size + PLANE_ALIGNMENT - 1) / PLANE_ALIGNMENT * PLANE_ALIGNMENT;
}

static bool place_planes(cli_picture *picture)
{
    const dwt_image *image = &picture->image;
    dwt_plane *planes = picture->planes;
    uint64_t total = 0;
    for (uint32_t c = 0; c < image->components; c++)
        total += plane_bytes(&planes[c]);
    uint8_t *next = take_buffer(picture, total);
    for (uint32_t c = 0; c < image->components && next; c++) {
        planes[c].data = next;
        next += plane_bytes(&planes[c]);
    }
    return next;
}

/* The image's shape, on `count` rows without gaps. */
static dwt_image rows_at(const dwt_image *image, void *pixels, uint32_t count)
{
    dwt_image rows = *image;
    rows.height = count;
    rows.data = pixels;
    rows.component_stride = rows.pixel_stride = rows.row_stride = 0;
    rows.on_rows = NULL;
    return rows;
}

static bool place_rows(cli_picture *picture)
{
    picture->image =
        rows_at(&picture->image, take_buffer(picture, image_bytes(&picture->image)), picture->image.height);
    return picture->image.data;
}

bool picture_decode_to(cli_picture *picture, void *rows)
{
    picture->held = true;
    picture->image.data = rows;
    return decode_into(picture, &picture->image);
}

static uint32_t strip_height(const dwt_image *image, uint32_t count)
{
    return smaller(STRIP_BYTES / row_bytes(image) + 1, count);
}

static bool read_rows(void *user, uint32_t y, uint32_t count, void *pixels)
{
    cli_picture *picture = user;
    cli_worker *worker = picture->worker;
    const dwt_image *image = &picture->image;
    const double start = console_seconds();
    bool read = true;
    if (y < picture->reader.next_row) {
        worker->muted = true; /* the file's warnings have been given */
        read = reader_turn_page(&picture->reader, picture->page);
    }
    for (uint32_t done = 0; done < count && read; done += strip_height(image, count - done)) {
        if (picture->held)
            worker_progress(worker, "reading", (double)done / count);
        read = reader_rows(&picture->reader, (uint8_t *)pixels + done * row_bytes(image),
                           strip_height(image, count - done));
        if (!picture->held)
            source_forget_pages(picture->source);
    }
    worker->muted = false;
    worker->read_seconds += console_seconds() - start;
    return read;
}

bool picture_hold(cli_picture *picture)
{
    dwt_image *image = &picture->image;
    picture->held = true;
    if (picture->is_coded)
        return (picture->options.render == DWT_RENDER_COMPONENTS ? place_planes(picture) : place_rows(picture)) &&
               decode_into(picture, image);
    if (!image->planes && (!image->data || worker_wants_pinned(picture->worker)))
        return place_rows(picture) && read_rows(picture, 0, image->height, image->data);
    reserve(picture, image_bytes(image));
    return worker_within_limits(picture->worker, (dwt_extent){image->width, image->height}, 0);
}

bool picture_offer(cli_picture *picture)
{
    if (picture->is_coded || picture->image.planes || !picture_streams(picture))
        return picture_hold(picture);
    dwt_image *image = &picture->image;
    *image = rows_at(image, NULL, image->height);
    image->on_rows = read_rows;
    image->user = picture;
    picture->strip = take_buffer(picture, strip_height(image, image->height) * row_bytes(image));
    return picture->strip;
}

bool picture_strip(cli_picture *picture, uint32_t y, uint32_t count, dwt_image *strip)
{
    const dwt_image *image = &picture->image;
    count = strip_height(image, count);
    if (!picture->held) {
        *strip = rows_at(image, picture->strip, count);
        return read_rows(picture, y, count, picture->strip);
    }
    *strip = *image;
    strip->height = count;
    strip->data = (uint8_t *)image->data + (ptrdiff_t)y * dwt_image_plane(image, 0).row_stride;
    return true;
}

static bool pass_decoded_rows(void *user, uint32_t y, uint32_t count, void *pixels)
{
    const decoded_scan *scan = user;
    const dwt_image strip = rows_at(&scan->picture->image, pixels, count);
    return scan->take(scan->user, y, &strip);
}

bool picture_scan(cli_picture *picture, strip_callback take, void *user)
{
    const uint32_t height = picture->image.height;
    if (picture->is_coded && picture_streams(picture)) {
        dwt_image image = picture->image;
        image.on_rows = pass_decoded_rows;
        image.user = &(decoded_scan){picture, take, user};
        reserve(picture, MAX_HELD_BYTES / 2);
        return decode_into(picture, &image);
    }
    if (!picture_offer(picture))
        return false;
    dwt_image strip;
    for (uint32_t y = 0; y < height; y += strip.height) {
        worker_progress(picture->worker, "finishing", (double)y / height);
        if (!picture_strip(picture, y, height - y, &strip) || !take(user, y, &strip))
            return false;
    }
    return true;
}
