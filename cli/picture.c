#include "cli/picture.h"

#include <stdlib.h>

enum {
    BAND_BYTES = 1 << 26, /* between reports of progress */
    PLANE_ALIGNMENT = 64,
};

bool source_is_coded(const io_source *source)
{
    return dwt_recognise(source->bytes, source->size);
}

dwt_input coded_input(const io_source *source)
{
    dwt_input input = DWT_INPUT_DEFAULTS;
    input.data = source->bytes;
    input.size = source->size;
    return input;
}

static bool check_decoding(cli_picture *picture, dwt_status status)
{
    cli_worker *worker = picture->worker;
    const bool damaged = status == DWT_ERROR_TRUNCATED || status == DWT_ERROR_CORRUPT;
    if (damaged && !picture->options.partial)
        return report_fail(&worker->report, "%s; 'dwt-cli decode --partial' recovers what it can",
                           dwt_context_error(worker->context));
    return worker_check(worker, status);
}

static bool open_coded(cli_picture *picture, const io_source *source, dwt_render render)
{
    cli_worker *worker = picture->worker;
    if (worker->settings->read.page > 0)
        return report_fail(&worker->report, "has no page %u: JPEG 2000 holds one picture", worker->settings->read.page);
    picture->input = coded_input(source);
    picture->options = worker->settings->decode;
    picture->options.render = render;
    const bool was_muted = worker->muted;
    worker->muted = true; /* decoding repeats the warnings */
    const dwt_status status = dwt_decode_layout(worker->context, &picture->input, &picture->options, &picture->image);
    worker->muted = was_muted;
    return check_decoding(picture, status);
}

bool picture_open(cli_picture *picture, cli_worker *worker, const io_source *source, dwt_render render)
{
    const cli_settings *settings = worker->settings;
    *picture = (cli_picture){.worker = worker, .image = DWT_IMAGE_DEFAULTS};
    picture->is_coded = source_is_coded(source) && !settings->read.raw.width;
    if (picture->is_coded)
        return open_coded(picture, source, render);
    if (!reader_open(&picture->reader, source, &settings->read, &worker->report))
        return false;
    picture->image = picture->reader.image;
    if (picture->reader.pages > 1 && settings->pages == PAGE_UNSTATED)
        report_warn(&worker->report, "has %u pages, and only the first is used; see --page", picture->reader.pages);
    return true;
}

bool picture_turn_page(cli_picture *picture, uint32_t page)
{
    if (!reader_turn_page(&picture->reader, page))
        return false;
    picture->image = picture->reader.image;
    return true;
}

static uint64_t plane_bytes(const dwt_plane *plane)
{
    const uint64_t size = (uint64_t)plane->width * plane->height * dwt_sample_size(plane->type);
    return (size + PLANE_ALIGNMENT - 1) / PLANE_ALIGNMENT * PLANE_ALIGNMENT;
}

static void *take_memory(const cli_picture *picture, uint64_t size)
{
    cli_worker *worker = picture->worker;
    if (!worker_within_limits(worker, (dwt_extent){picture->image.width, picture->image.height}, size))
        return NULL;
    worker_reserve(worker, size);
    return worker_buffer(worker, size > 0 ? size : 1);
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
    uint8_t *next = take_memory(picture, total);
    for (uint32_t c = 0; c < image->components && next; c++) {
        planes[c].data = next;
        next += plane_bytes(&planes[c]);
    }
    image->planes = planes;
    return next;
}

static bool place_rows(cli_picture *picture)
{
    dwt_image *image = &picture->image;
    image->component_stride = image->pixel_stride = image->row_stride = 0;
    image->data = take_memory(picture, image_bytes(image));
    return image->data;
}

static uint32_t band_height(const dwt_image *image, uint32_t top)
{
    return smaller(BAND_BYTES / row_bytes(image) + 1, image->height - top);
}

static bool read_image(cli_picture *picture)
{
    cli_worker *worker = picture->worker;
    const dwt_image *image = &picture->image;
    if (image->data && !worker_wants_pinned(worker)) {
        worker_reserve(worker, image_bytes(image));
        return true;
    }
    if (!place_rows(picture))
        return false;
    for (uint32_t y = 0; y < image->height; y += band_height(image, y)) {
        worker_progress(worker, "reading", (double)y / image->height);
        if (!reader_rows(&picture->reader, (uint8_t *)image->data + y * row_bytes(image), band_height(image, y)))
            return false;
    }
    return true;
}

bool picture_load(cli_picture *picture)
{
    cli_worker *worker = picture->worker;
    if (picture->is_coded)
        return (picture->options.render == DWT_RENDER_COMPONENTS ? place_planes(picture) : place_rows(picture)) &&
               check_decoding(picture,
                              dwt_decode(worker->context, &picture->input, &picture->options, &picture->image));
    const double start = console_seconds();
    const bool loaded = read_image(picture);
    worker->read_seconds += console_seconds() - start;
    return loaded;
}

void picture_close(cli_picture *picture)
{
    if (!picture->is_coded)
        reader_close(&picture->reader);
    free(picture->planes);
}

bool picture_save(cli_worker *worker, const dwt_image *image, const image_format *format, io_outputs *outputs,
                  const char *path)
{
    const double start = console_seconds();
    image_writer writer;
    if (!writer_open(&writer, format, image, worker->settings->compression, outputs, path))
        return false;
    for (uint32_t y = 0; y < image->height; y += band_height(image, y)) {
        worker_progress(worker, "writing", (double)y / image->height);
        if (!writer_rows(&writer, (const uint8_t *)image->data + y * row_bytes(image), band_height(image, y)))
            break;
    }
    const bool saved = writer_close(&writer);
    worker->write_seconds += console_seconds() - start;
    return saved;
}
