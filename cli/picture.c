#include "cli/picture.h"

#include "cli/metadata/boxes.h"
#include "cli/metadata/part.h"

#include <stdlib.h>

enum {
    MAX_HELD_BYTES = 1 << 27,
    MAX_MAPPED_BYTES = 1 << 25, /* of a coded file of which only a part is wanted at a time */
    BAND_BYTES = 1 << 23,
    PLANE_ALIGNMENT = 64,
};

typedef struct decoded_scan {
    const cli_picture *picture;
    band_callback take;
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

bool picture_open_part(cli_picture *picture, cli_worker *worker, const io_source *source, dwt_decode_options options)
{
    if (!source_is_coded(source))
        return fail_not_coded(worker, source);
    *picture = (cli_picture){
        .worker = worker, .source = source, .is_coded = true, .options = options, .image = DWT_IMAGE_DEFAULTS};
    const dwt_input input = picture_input(picture);
    return worker_check(worker, dwt_decode_layout(worker->context, &input, &picture->options, &picture->image));
}

bool picture_open_coded(cli_picture *picture, cli_worker *worker, const io_source *source, dwt_render render)
{
    dwt_decode_options options = worker->settings->decode;
    options.render = render;
    return picture_open_part(picture, worker, source, options);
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

bool picture_boxes(const cli_picture *picture, dwt_metadata *boxed)
{
    const dwt_input input = picture_input(picture);
    return worker_check(picture->worker, dwt_read_metadata(picture->worker->context, &input, boxed));
}

bool picture_metadata(const cli_picture *picture, image_metadata *metadata)
{
    if (picture->worker->settings->strip)
        return true;
    if (!picture->is_coded)
        return reader_metadata(&picture->reader, metadata);
    dwt_info info = DWT_INFO_DEFAULTS;
    dwt_metadata boxed = DWT_METADATA_DEFAULTS;
    if (!picture_info(picture, &info) || !picture_boxes(picture, &boxed))
        return false;
    metadata_from_boxes(metadata, &boxed);
    if (info.palette_entries && picture->options.render == DWT_RENDER_PICTURE)
        metadata_lose_palette(metadata);
    metadata_fit_part(metadata, &info, &picture->options);
    return true;
}

static bool check_pages(const image_reader *reader, const cli_settings *settings)
{
    if (reader->pages_are_cut && (settings->pages == PAGE_ALL || (settings->pages != PAGE_ONE && settings->verify)))
        return report_fail(reader->report,
                           "its list of pages is cut short or damaged after %u of them; --page N takes one of those",
                           reader->pages);
    if (reader->pages_are_cut)
        report_warn(reader->report, "its list of pages is cut short or damaged after %u of them", reader->pages);
    if (reader->pages == 1 || settings->pages != PAGE_UNSTATED)
        return true;
    if (settings->verify)
        return report_fail(reader->report, "has %u pages, and --verify will not drop any; use --page all or --page N",
                           reader->pages);
    report_warn(reader->report, "has %u pages, and only the first is used; see --page", reader->pages);
    return true;
}

bool picture_open(cli_picture *picture, cli_worker *worker, const io_source *source)
{
    const cli_settings *settings = worker->settings;
    if (source_is_coded(source) && !settings->read.raw.width)
        return settings->read.page == 0
                   ? picture_open_coded(picture, worker, source, DWT_RENDER_PICTURE)
                   : report_fail(&worker->report, "has no page %u: JPEG 2000 holds one picture", settings->read.page);
    *picture = (cli_picture){.worker = worker, .source = source};
    if (!reader_open(&picture->reader, source, &settings->read, &worker->report))
        return false;
    picture->image = picture->reader.image;
    if (check_pages(&picture->reader, settings))
        return true;
    picture_close(picture);
    return false;
}

bool picture_turn_page(cli_picture *picture, uint32_t page)
{
    if (!reader_turn_page(&picture->reader, page))
        return false;
    picture->image = picture->reader.image;
    picture->held = false;
    return true;
}

void picture_close(cli_picture *picture)
{
    if (!picture->is_coded)
        reader_close(&picture->reader);
    free(picture->planes);
}

bool picture_streams(const cli_picture *picture)
{
    return image_bytes(&picture->image) > smaller(MAX_HELD_BYTES, memory_limit(picture->worker->settings) / 4);
}

/* Waits for the batch to have room for the picture; a copy to check it against is counted with the original. */
static void reserve(const cli_picture *picture, uint64_t size)
{
    if (picture->role == BUFFER_MAIN)
        worker_reserve(picture->worker, picture->worker->settings->verify ? 2 * size : size);
}

static void *take_buffer(const cli_picture *picture, uint64_t size)
{
    if (!worker_within_limits(picture->worker, (dwt_extent){picture->image.width, picture->image.height}, size))
        return NULL;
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
    dwt_image *image = &picture->image;
    dwt_plane *planes = picture->planes = calloc(image->components, sizeof *planes);
    if (!planes)
        return report_no_memory(&picture->worker->report);
    uint64_t total = 0;
    for (uint32_t c = 0; c < image->components; c++) {
        planes[c] = dwt_image_plane(image, c);
        planes[c].sample_stride = planes[c].row_stride = 0;
        total += plane_bytes(&planes[c]);
    }
    uint8_t *next = take_buffer(picture, total);
    for (uint32_t c = 0; c < image->components && next; c++) {
        planes[c].data = next;
        next += plane_bytes(&planes[c]);
    }
    image->planes = planes;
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

static uint32_t band_height(const dwt_image *image, uint32_t count)
{
    return smaller(BAND_BYTES / row_bytes(image) + 1, count);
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
        read = reader_rewind(&picture->reader);
    }
    for (uint32_t done = 0; done < count && read; done += band_height(image, count - done)) {
        if (picture->held)
            worker_progress(worker, "reading", (double)done / count);
        read = reader_rows(&picture->reader, (uint8_t *)pixels + done * row_bytes(image),
                           band_height(image, count - done));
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
    if (!image->data || worker_wants_pinned(picture->worker))
        return place_rows(picture) && read_rows(picture, 0, image->height, image->data);
    reserve(picture, image_bytes(image));
    return worker_within_limits(picture->worker, (dwt_extent){image->width, image->height}, 0);
}

bool picture_offer(cli_picture *picture)
{
    if (picture->is_coded || !picture_streams(picture))
        return picture_hold(picture);
    dwt_image *image = &picture->image;
    *image = rows_at(image, NULL, image->height);
    image->on_rows = read_rows;
    image->user = picture;
    picture->band = take_buffer(picture, band_height(image, image->height) * row_bytes(image));
    return picture->band;
}

bool picture_band(cli_picture *picture, uint32_t y, uint32_t count, dwt_image *band)
{
    const dwt_image *image = &picture->image;
    count = band_height(image, count);
    if (!picture->held) {
        *band = rows_at(image, picture->band, count);
        return read_rows(picture, y, count, picture->band);
    }
    *band = *image;
    band->height = count;
    band->data = (uint8_t *)image->data + (ptrdiff_t)y * dwt_image_plane(image, 0).row_stride;
    return true;
}

static bool pass_decoded_rows(void *user, uint32_t y, uint32_t count, void *pixels)
{
    const decoded_scan *scan = user;
    const dwt_image band = rows_at(&scan->picture->image, pixels, count);
    return scan->take(scan->user, y, &band);
}

bool picture_scan(cli_picture *picture, band_callback take, void *user)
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
    dwt_image band;
    for (uint32_t y = 0; y < height; y += band.height) {
        worker_progress(picture->worker, "finishing", (double)y / height);
        if (!picture_band(picture, y, height - y, &band) || !take(user, y, &band))
            return false;
    }
    return true;
}
