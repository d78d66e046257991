#include "cli/commands/info_metadata.h"
#include "cli/metadata/boxes.h"
#include "cli/metadata/sidecars.h"
#include "cli/run/picture.h"
#include "cli/support/record.h"
#include "cli/support/values.h"

#include <string.h>

static void record_colour(cli_record *record, dwt_colour colour, dwt_alpha alpha)
{
    static const char *const colours[] = {"unknown", "grey", "RGB", "sYCC", "CMYK", "Lab"};
    static const char *const alphas[] = {"none", "straight", "premultiplied"};
    record_text(record, "colour", colours[colour]);
    record_text(record, "alpha", alphas[alpha]);
}

static void record_shape(cli_record *record, const io_source *source, const dwt_image *image)
{
    record_number(record, "bytes", source->size);
    record_number(record, "width", image->width);
    record_number(record, "height", image->height);
    record_number(record, "components", image->components);
    record_number(record, "bits", image->bits);
    record_boolean(record, "signed", is_signed_type(image->type) || is_float_type(image->type));
    record_boolean(record, "float", is_float_type(image->type));
    record_colour(record, image->colour, image->alpha);
}

static void record_component(cli_record *record, const char *title, const dwt_component_info *component)
{
    record_begin_item(record, title);
    record_number(record, "width", component->width);
    record_number(record, "height", component->height);
    record_pair(record, "subsampling", component->dx, component->dy);
    record_number(record, "bits", component->bits);
    record_boolean(record, "signed", component->is_signed);
    record_boolean(record, "float", component->is_float);
    record_text(record, "coder", coder_names[component->coder]);
    record_text(record, "wavelet", component->wavelet == DWT_WAVELET_53 ? "5/3" : "9/7");
    record_number(record, "levels", component->levels);
    record_pair(record, "block", component->block.width, component->block.height);
    record_pairs(record, "precincts", component->precincts, component->levels + 1);
    record_flags(record, "style", component->style, style_names);
    record_text(record, "quantisation",
                component->step == 0       ? "none"
                : component->derived_steps ? "derived"
                                           : "expounded");
    record_real(record, "step", component->step);
    record_number(record, "guard_bits", component->guard_bits);
    record_number(record, "roi_shift", component->roi_shift);
    record_end_item(record);
}

static bool coded_alike(const dwt_component_info *a, const dwt_component_info *b)
{
    return a->dx == b->dx && a->dy == b->dy && a->bits == b->bits && a->is_signed == b->is_signed &&
           a->is_float == b->is_float && a->coder == b->coder && a->wavelet == b->wavelet && a->levels == b->levels &&
           a->block.width == b->block.width && a->block.height == b->block.height &&
           memcmp(a->precincts, b->precincts, (a->levels + 1) * sizeof *a->precincts) == 0 && a->style == b->style &&
           a->guard_bits == b->guard_bits && a->derived_steps == b->derived_steps && a->step == b->step &&
           a->roi_shift == b->roi_shift;
}

/* People see a run of like components once. */
static void record_components(cli_record *record, const dwt_info *info)
{
    record_begin_list(record, "component_coding");
    for (uint32_t first = 0, last = 0; first < info->components; first = ++last) {
        const dwt_component_info *component = dwt_info_component(info, first);
        while (!record->json && last + 1 < info->components &&
               coded_alike(component, dwt_info_component(info, last + 1)))
            last++;
        char title[48];
        if (first == last)
            snprintf(title, sizeof title, "component %u", first);
        else
            snprintf(title, sizeof title, "components %u to %u", first, last);
        record_component(record, title, component);
    }
    record_end_list(record);
}

static void record_structure(cli_record *record, const dwt_info *info)
{
    record_number(record, "palette_entries", info->palette_entries);
    record_number(record, "rsiz", info->profile);
    record_pair(record, "offset", info->x_offset, info->y_offset);
    record_pair(record, "tile", info->tile.width, info->tile.height);
    record_pair(record, "tile_offset", info->tile_x_offset, info->tile_y_offset);
    record_pair(record, "tiles", info->tiles_across, info->tiles_down);
    record_number(record, "tile_parts", info->tile_parts);
    record_boolean(record, "tiles_differ", info->tiles_differ);
    record_text(record, "order", order_names[info->order]);
    record_number(record, "order_changes", info->order_changes);
    record_number(record, "layers", info->layers);
    record_boolean(record, "mct", info->colour_transform);
    record_flags(record, "markers", info->markers, marker_names);
    record_boolean(record, "packed_headers", info->packed_headers);
}

/* With the depth of the deepest component. */
static dwt_image shape_of(const dwt_info *info)
{
    dwt_image image = DWT_IMAGE_DEFAULTS;
    image.width = info->width;
    image.height = info->height;
    image.components = info->components;
    image.colour = info->colour;
    image.alpha = info->alpha;
    for (uint32_t c = 0; c < info->components; c++) {
        const dwt_component_info *component = dwt_info_component(info, c);
        if (component->bits > image.bits) {
            image.bits = component->bits;
            image.type = component->is_float ? float_type_for(component->bits)
                                             : dwt_sample_type_for(component->bits, component->is_signed);
        }
    }
    return image;
}

/* A faulty one does not keep the file from being described. */
static void add_sidecars(cli_worker *worker, const char *path, image_metadata *metadata)
{
    io_report own = {0};
    if (strcmp(path, "-") != 0 && !sidecars_read(metadata, path, &own))
        report_warn(&worker->report, "%s", own.error);
}

static bool print_page(const cli_picture *picture, const char *path, image_metadata *metadata)
{
    cli_worker *worker = picture->worker;
    const io_source *source = picture->source;
    dwt_info info = DWT_INFO_DEFAULTS;
    dwt_metadata boxed = DWT_METADATA_DEFAULTS;
    if (!picture_info(picture, &info) || !picture_boxes(picture, &boxed))
        return false;
    /* Here the encoder's signature is of interest too. */
    for (size_t i = 0; i < boxed.comment_count; i++)
        metadata_add_comment(metadata, boxed.comments[i]);
    boxed.comment_count = 0;
    metadata_from_boxes(metadata, &boxed);
    metadata_from_info(metadata, &info);
    add_sidecars(worker, path, metadata);
    cli_record record;
    record_begin(&record, worker->settings->json, path);
    record_text(&record, "format", dwt_info_component(&info, 0)->coder == DWT_CODER_CLASSIC ? "JPEG 2000" : "HTJ2K");
    info.brand[strcspn(info.brand, " ")] = '\0';
    record_text(&record, "container", info.container == DWT_CONTAINER_BARE ? "bare" : info.brand);
    const dwt_image shape = shape_of(&info);
    record_shape(&record, source, &shape);
    record_number(&record, "pages", dwt_pages_count(picture->pages));
    record_structure(&record, &info);
    record_components(&record, &info);
    record_metadata(&record, metadata);
    record_end(&record);
    return true;
}

static bool print_coded(cli_worker *worker, const io_source *source, const char *path, image_metadata *metadata)
{
    cli_picture picture = {.worker = worker, .source = source};
    const dwt_input input = picture_input(&picture);
    if (!worker_check(worker, dwt_pages_find(worker->context, &input, &picture.pages)))
        return false;
    picture.page = worker->settings->read.page;
    const uint32_t pages = dwt_pages_count(picture.pages);
    const bool printed = picture.page < pages ? print_page(&picture, path, metadata)
                                              : report_no_page(&worker->report, picture.page, pages);
    dwt_pages_free(picture.pages);
    return printed;
}

static bool print_image(cli_worker *worker, const io_source *source, const char *path, image_metadata *metadata)
{
    image_reader reader;
    if (!reader_open(&reader, source, &worker->settings->read, &worker->report))
        return false;
    const bool read = reader_metadata(&reader, metadata);
    add_sidecars(worker, path, metadata);
    if (reader.unreachable)
        report_warn(&worker->report, "%s", reader.unreachable);
    cli_record record;
    record_begin(&record, worker->settings->json, path);
    record_text(&record, "format", reader.format->name);
    record_shape(&record, source, &reader.picture);
    record_number(&record, "pages", reader.pages);
    if (reader.image.palette)
        record_number(&record, "palette_entries", reader.palette.entries);
    if (reader.image.maximum)
        record_number(&record, "maximum", reader.image.maximum);
    record_metadata(&record, metadata);
    record_end(&record);
    reader_close(&reader);
    return read;
}

static bool print_file(cli_worker *worker, const char *path)
{
    worker_begin_file(worker, path);
    io_source source;
    if (!source_open(&source, path, &worker->report))
        return worker_end_file(worker, false);
    image_metadata metadata = {.tags = {.limit = memory_limit(worker->settings)}};
    const bool printed = (source_is_coded(&source) ? print_coded : print_image)(worker, &source, path, &metadata) &&
                         metadata_check(&metadata, &worker->report);
    if (metadata.lost & KIND_DAMAGED)
        report_warn(&worker->report, "some of its metadata is damaged");
    metadata_free(&metadata);
    source_close(&source);
    return worker_end_file(worker, printed);
}

static exit_status run(cli_settings *settings)
{
    if (settings->file_count == 0)
        return usage_error(settings, "info needs at least one file");
    if (settings->pages == PAGE_ALL)
        return usage_error(settings, "--page all is for encode, decode and transcode");
    cli_worker worker;
    const bool ready = worker_end_file(&worker, worker_create_light(&worker, settings));
    bool all_printed = ready;
    for (size_t i = 0; i < settings->file_count && ready; i++)
        all_printed = print_file(&worker, settings->files[i]) && all_printed;
    worker_destroy(&worker);
    return all_printed ? STATUS_OK : STATUS_FAILED;
}

static const cli_option output[] = {
    FLAG_OPTION("json", "print one JSON object a file, each on its own line", json),
};
static const option_group output_options = OPTION_GROUP("Output", output);

const cli_command info_command = {
    .name = "info",
    .purpose = "a file's size, depth, coding parameters and metadata",
    .operands = " FILE...",
    .description = "Describes any readable file from its headers alone.",
    .examples = "  dwt-cli info scan.jph\n"
                "  dwt-cli info --json *.jp2",
    .groups = {&output_options, &input_options, &general_options},
    .run = run,
};
