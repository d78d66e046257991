/* What reading any format takes: finding its pictures, and turning to one of them. */
#include "cli/image/assemble.h"
#include "dwt/decode.h"

#include <ctype.h>
#include <stdlib.h>

static void report_unknown_format(const io_source *source, io_report *report)
{
    static const struct {
        const char *name, *magic;
        size_t size;
    } others[] = {
        {"a JPEG", "\xff\xd8\xff", 3}, {"a GIF", "GIF8", 4},       {"a BMP", "BM", 2},
        {"a PDF", "%PDF", 4},          {"a gzip", "\x1f\x8b", 2},  {"a RIFF or WebP", "RIFF", 4},
        {"an OpenEXR", "v/1\x01", 4},  {"a Photoshop", "8BPS", 4},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (source_starts_with(source, others[i].magic, others[i].size))
            report_record(report, "is %s file; convert it to PNG or TIFF first", others[i].name);
    report_record(report, "not a PNG, TIFF, Netpbm, PFM, PGX, NumPy or JPEG 2000 file; bare samples need --raw");
}

static bool add_start(image_reader *reader, uint64_t start)
{
    if ((reader->pages & (reader->pages - 1)) == 0) { /* the list doubles */
        uint64_t *grown = reallocarray(reader->starts, 2 * (size_t)reader->pages, sizeof *grown);
        if (!grown)
            return report_no_memory(reader->report);
        reader->starts = grown;
        grown[0] = 0;
    }
    reader->starts[reader->pages++] = start;
    return true;
}

/* Video tools write one file after another into a pipe. Between them may lie white space or zeros. */
static bool find_joined_pictures(image_reader *reader)
{
    const io_source *file = reader->file;
    io_source rest = *file;
    for (const image_format *format = reader->format; format;) {
        const picture_extent extent = format->measure(&rest);
        if (extent.is_animated)
            reader->unreachable = "it is an animation, of which only the first frame can be read";
        uint64_t start = rest.origin - file->origin + extent.size;
        while (extent.size && start < file->size && (isspace(file->bytes[start]) || !file->bytes[start]))
            start++;
        if (!extent.size || start >= file->size)
            break;
        rest = source_part(file, start, file->size);
        format = image_format_of(&rest);
        if (format == &format_tiff || dwt_recognise(rest.bytes, rest.size)) {
            reader->unreachable = "a file of another format is joined to its end";
            break;
        }
        if (format && !add_start(reader, start))
            return false;
    }
    return true;
}

static void close_page(image_reader *reader)
{
    if (reader->mask)
        reader_close(reader->mask);
    free(reader->mask);
    free(reader->line);
    free(reader->mask_line);
    free((void *)reader->palette.values);
    reader->mask = NULL;
    reader->line = reader->mask_line = NULL;
    reader->palette.values = NULL;
    reader->buffer_bytes = reader->mask_directory = 0;
}

static void close_format(image_reader *reader)
{
    if (reader->state && reader->format->close_reader)
        reader->format->close_reader(reader);
    free(reader->state);
    reader->state = NULL;
}

bool reader_open(image_reader *reader, const io_source *source, const read_options *options, io_report *report)
{
    *reader = (image_reader){.format = options->raw.width ? &format_raw : image_format_of(source),
                             .source = source,
                             .file = source,
                             .report = report,
                             .pages = 1,
                             .options = *options};
    const image_format *format = reader->format;
    if (!format) {
        report_unknown_format(source, report);
        return false;
    }
    const bool listed =
        format->turn_page ? format->open_reader(reader) : !format->measure || find_joined_pictures(reader);
    if (listed && reader_turn_page(reader, options->page))
        return true;
    reader_close(reader);
    return false;
}

static bool open_mask(image_reader *reader)
{
    const io_source *source = reader->mask_directory ? reader->source : reader->options.mask;
    image_reader *mask = source ? malloc(sizeof *mask) : NULL;
    if (!mask)
        return !source || report_no_memory(reader->report);
    if (!reader_open(mask, source, &(read_options){.directory = reader->mask_directory, .keeps_indices = true},
                     reader->report)) {
        free(mask);
        return false;
    }
    reader->mask = mask;
    reader->buffer_bytes += mask->buffer_bytes;
    const dwt_image *marks = &mask->picture;
    if (marks->width != reader->image.width || marks->height != reader->image.height || marks->components != 1)
        return report_fail(reader->report, "its mask is %ux%ux%u; only one sample for each pixel is supported",
                           marks->width, marks->height, marks->components);
    return true;
}

bool reader_turn_page(image_reader *reader, uint32_t page)
{
    if (page >= reader->pages && reader->unreachable)
        return report_fail(reader->report, "cannot reach page %u: %s", page, reader->unreachable);
    if (page >= reader->pages)
        return report_no_page(reader->report, page, reader->pages);
    close_page(reader);
    reader->page = page;
    if (!reader->format->turn_page)
        close_format(reader);
    if (reader->starts) {
        reader->part = source_part(reader->file, reader->starts[page],
                                   page + 1 < reader->pages ? reader->starts[page + 1] : reader->file->size);
        reader->source = &reader->part;
        reader->format = image_format_of(reader->source);
        if (!reader->format)
            return report_fail(reader->report, "the file changed while it was read");
    }
    const image_format *format = reader->format;
    return (format->turn_page ? format->turn_page(reader, page) : format->open_reader(reader)) && open_mask(reader) &&
           reader_plan_assembly(reader);
}

bool reader_rows(image_reader *reader, void *rows, uint32_t count)
{
    if (reader->picture.planes)
        return report_fail(reader->report, "subsampled planes can only be encoded");
    if (reader->picture.components == reader->image.components) {
        if (!reader->read_rows(reader, rows, count))
            return false;
        reader->next_row += count;
        return true;
    }
    if (!reader->line)
        reader->line = malloc(row_bytes(&reader->image));
    if (reader->mask && !reader->mask_line)
        reader->mask_line = malloc(row_bytes(&reader->mask->picture));
    if (!reader->line || (reader->mask && !reader->mask_line))
        return report_no_memory(reader->report);
    for (uint32_t y = 0; y < count; y++, reader->next_row++)
        if (!reader->read_rows(reader, reader->line, 1) ||
            (reader->mask && !reader_rows(reader->mask, reader->mask_line, 1)) ||
            !reader_assemble_row(reader, (uint8_t *)rows + y * row_bytes(&reader->picture)))
            return false;
    return true;
}

bool reader_metadata(const image_reader *reader, image_metadata *metadata)
{
    return !reader->format->read_metadata || reader->format->read_metadata(reader, metadata);
}

void reader_close(image_reader *reader)
{
    close_page(reader);
    close_format(reader);
    free(reader->starts);
    reader->starts = NULL;
}

static bool read_whole(image_reader *reader, dwt_image *image)
{
    *image = reader->picture;
    image->component_stride = image->pixel_stride = image->row_stride = 0;
    image->data = malloc(image_bytes(image));
    if (!image->data)
        return report_no_memory(reader->report);
    if (reader_rows(reader, image->data, image->height))
        return true;
    free(image->data);
    return false;
}

bool image_load(const char *path, dwt_image *image, io_report *report)
{
    io_source source;
    if (!source_open(&source, path, report))
        return false;
    const read_options options = {0};
    image_reader reader;
    bool loaded = reader_open(&reader, &source, &options, report);
    if (loaded) {
        loaded = read_whole(&reader, image);
        reader_close(&reader);
    }
    source_close(&source);
    return loaded;
}
