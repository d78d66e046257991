/*
 * Reading TIFF. A "chunk" is a strip or a tile of one plane, and a "slab" is all the chunks that cover the same rows.
 * A slab is decoded straight into the caller's rows if they hold all of it, and is otherwise kept for the next band.
 */
#include "cli/image/tiff_file.h"
#include "cli/metadata/directory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_STRIP_BYTES = 1 << 24,
    MAX_TILE_OVERHANG = 8192, /* past the picture; a tile is decoded whole, so more would only use up memory */
};

/* How one page is stored. */
typedef struct tiff_page {
    uint16_t bits, samples, format, photometric, compression;
    bool planar;
    bool as_rgba;  /* subsampled YCbCr, which only libtiff's RGBA interface untangles */
    bool by_lines; /* the strips are too large to hold, so each line is a chunk */
    bool has_holes;
    int32_t hole_value;
    uint64_t directory;
    uint32_t chunk_width, chunk_height;
    const uint16_t *palette[3];
    uint32_t palette_shift;
    uint8_t *chunk, *line, *slab;
} tiff_page;

typedef struct tiff_reading {
    tiff_file file;
    uint64_t *directories; /* the offset of each full page's */
    bool has_mask;
    tiff_page page;
} tiff_reading;

static uint32_t chunk_samples(const tiff_page *page)
{
    return page->planar ? 1 : page->samples;
}

static size_t chunk_row_bytes(const tiff_page *page)
{
    return page->as_rgba ? page->chunk_width * sizeof(uint32_t)
                         : packed_bytes((size_t)page->chunk_width * chunk_samples(page), page->bits);
}

static bool in_whole_bytes(const tiff_page *page)
{
    return page->bits == 8 || page->bits == 16;
}

/* Whether a strip, once decompressed, is rows as the caller wants them. */
static bool strips_are_rows(const tiff_reading *reading)
{
    const tiff_page *page = &reading->page;
    return !TIFFIsTiled(reading->file.tiff) && !page->planar && in_whole_bytes(page) && !page->palette[0] &&
           !page->as_rgba;
}

/* GDAL can leave out chunks that hold nothing. */
static bool is_hole(tiff_reading *reading, uint32_t index)
{
    TIFF *tiff = reading->file.tiff;
    int failed;
    return !TIFFGetStrileOffsetWithErr(tiff, index, &failed) && !failed && !TIFFGetStrileByteCount(tiff, index) &&
           reading->page.compression != COMPRESSION_OJPEG;
}

/* As in GDAL, holes hold the no-data value if a sample can, and otherwise 0. */
static bool find_hole_value(tiff_reading *reading)
{
    tiff_page *page = &reading->page;
    const io_source *source = reading->file.source;
    tag_list tags = {0};
    directory_read(&tags, (dwt_bytes){source->bytes, source->size}, page->directory, KIND_NO_DATA);
    const char *text = tags_text(&tags, TAG_GDAL_NO_DATA);
    const double value = text && !page->as_rgba ? strtod(text, NULL) : 0;
    const bool complete = !tags.no_memory;
    tags_free(&tags);
    if (!complete)
        return report_no_memory(reading->file.report);
    const double lowest = page->format == SAMPLEFORMAT_INT ? -ldexp(1, page->bits - 1) : 0;
    page->hole_value = value >= lowest && value <= lowest + highest_value(page->bits) ? (int32_t)lround(value) : 0;
    page->has_holes = true;
    report_warn(reading->file.report, "some of its tiles or strips were never written, and are read as %d",
                page->hole_value);
    return true;
}

static bool fill_hole(tiff_reading *reading, uint8_t *bytes, size_t size)
{
    const tiff_page *page = &reading->page;
    if (!page->has_holes && !find_hole_value(reading))
        return false;
    if (!page->hole_value) {
        memset(bytes, 0, size);
        return true;
    }
    const size_t count = (size_t)page->chunk_width * chunk_samples(page), stride = chunk_row_bytes(page);
    const dwt_sample_type type = sample_type_for(page->bits, page->format == SAMPLEFORMAT_INT);
    for (size_t i = 0; i < count; i++)
        store_sample(in_whole_bytes(page) ? bytes : page->line, i, dwt_sample_size(type), (uint32_t)page->hole_value);
    if (!in_whole_bytes(page)) {
        pack_samples(bytes, page->line, type, count, page->bits);
        tiff_order_packed(bytes, count, page->bits);
    }
    for (size_t row = stride; row < size; row += stride)
        memcpy(bytes + row, bytes, stride);
    return true;
}

static bool check_chunk(const tiff_reading *reading, uint32_t index, uint32_t y, dwt_bytes decoded)
{
    const tiff_page *page = &reading->page;
    if (page->compression != COMPRESSION_ADOBE_DEFLATE && page->compression != COMPRESSION_DEFLATE)
        return true;
    if (!page->by_lines)
        return tiff_check_deflate(&reading->file, index, decoded);
    const bool starts_strip = y == 0 || TIFFComputeStrip(reading->file.tiff, y - 1, 0) != index;
    return !starts_strip || tiff_check_deflate(&reading->file, index, (dwt_bytes){0});
}

static bool decode_chunk(tiff_reading *reading, uint8_t *bytes, uint32_t x, uint32_t y, uint16_t plane, uint32_t rows)
{
    TIFF *tiff = reading->file.tiff;
    const bool tiled = TIFFIsTiled(tiff);
    const uint32_t index = tiled ? TIFFComputeTile(tiff, x, y, 0, plane) : TIFFComputeStrip(tiff, y, plane);
    const tmsize_t size = (tmsize_t)((tiled ? reading->page.chunk_height : rows) * chunk_row_bytes(&reading->page));
    if (is_hole(reading, index))
        return fill_hole(reading, bytes, (size_t)size);
    reading->file.complaint[0] = '\0';
    reading->file.in_samples = true;
    bool decoded;
    if (reading->page.by_lines)
        decoded = TIFFReadScanline(tiff, bytes, y, 0) == 1;
    else if (reading->page.as_rgba)
        decoded = tiled ? TIFFReadRGBATileExt(tiff, x, y, (uint32_t *)bytes, 1)
                        : TIFFReadRGBAStripExt(tiff, y, (uint32_t *)bytes, 1);
    else
        decoded = (tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, index, bytes, size) == size;
    reading->file.in_samples = false;
    if (!decoded || reading->file.complaint[0])
        return tiff_fail(&reading->file, "the TIFF is cut short or damaged");
    return check_chunk(reading, index, y, (dwt_bytes){bytes, (size_t)size});
}

static void place_rgba(uint8_t *target, const uint32_t *pixels, size_t width)
{
    for (size_t x = 0; x < width; x++) {
        target[3 * x] = TIFFGetR(pixels[x]);
        target[3 * x + 1] = TIFFGetG(pixels[x]);
        target[3 * x + 2] = TIFFGetB(pixels[x]);
    }
}

/* Any samples beside the index follow the three colours, scaled to their depth. */
static void place_indexed(const dwt_image *image, const tiff_page *page, uint8_t *target, const uint8_t *line,
                          size_t width, uint16_t plane)
{
    const size_t size = dwt_sample_size(image->type), samples = chunk_samples(page);
    const dwt_sample_type type = sample_type_for(page->bits, false);
    for (size_t x = 0; x < width; x++, target += image->components * size)
        for (size_t s = plane; s < plane + samples; s++) {
            const uint32_t value = load_sample(line, x * samples + s - plane, type);
            for (size_t c = 0; c < 3 && s == 0; c++)
                store_sample(target, c, size, page->palette[c][value] >> page->palette_shift);
            if (s > 0)
                store_sample(target, 2 + s, size, value * highest_value(image->bits) / highest_value(page->bits));
        }
}

/* From one row of a chunk to the `width` pixels at `target`. */
static void place_line(const dwt_image *image, const tiff_page *page, uint8_t *target, uint8_t *line, size_t width,
                       uint16_t plane)
{
    const size_t count = width * chunk_samples(page), size = dwt_sample_size(image->type);
    if (!in_whole_bytes(page)) {
        tiff_order_packed(line, count, page->bits);
        unpack_samples(page->line, sample_type_for(page->bits, is_signed_type(image->type)), line, count, page->bits);
        line = page->line;
    }
    if (page->as_rgba)
        place_rgba(target, (const uint32_t *)line, width);
    else if (page->palette[0])
        place_indexed(image, page, target, line, width, plane);
    else
        spread_samples(target + plane * size, page->planar ? image->components : 1, line, count, size);
}

static bool gather_chunks(image_reader *reader, uint8_t *rows, uint32_t top, uint32_t count)
{
    tiff_reading *reading = reader->state;
    tiff_page *page = &reading->page;
    const dwt_image *image = &reader->image;
    if (!page->chunk) {
        page->chunk = calloc(page->chunk_height, chunk_row_bytes(page));
        page->line = calloc(page->chunk_width, page->samples * dwt_sample_size(DWT_SAMPLE_U32));
    }
    if (!page->chunk || !page->line)
        return report_no_memory(reader->report);
    const size_t stride = row_bytes(image), pixel_bytes = stride / image->width;
    const uint32_t last_line = (TIFFIsTiled(reading->file.tiff) ? page->chunk_height : count) - 1;
    const uint16_t planes = page->planar ? page->samples : 1;
    for (uint16_t plane = 0; plane < planes; plane++)
        for (uint64_t x = 0; x < image->width; x += page->chunk_width) {
            if (!decode_chunk(reading, page->chunk, (uint32_t)x, top, plane, count))
                return false;
            for (uint32_t y = 0; y < count; y++) /* RGBA comes bottom up */
                place_line(image, page, rows + y * stride + x * pixel_bytes,
                           page->chunk + (page->as_rgba ? last_line - y : y) * chunk_row_bytes(page),
                           smaller(page->chunk_width, image->width - x), plane);
        }
    return true;
}

static bool decode_slab(image_reader *reader, uint8_t *rows, uint32_t top, uint32_t count)
{
    tiff_reading *reading = reader->state;
    const dwt_image *image = &reader->image;
    if (strips_are_rows(reading) ? !decode_chunk(reading, rows, 0, top, 0, count)
                                 : !gather_chunks(reader, rows, top, count))
        return false;
    if (reading->page.photometric == PHOTOMETRIC_MINISWHITE)
        xor_samples(rows, image->components, (size_t)count * image->width, dwt_sample_size(image->type),
                    is_signed_type(image->type) ? UINT32_MAX : highest_value(image->bits));
    if (image->colour == DWT_COLOUR_LAB)
        tiff_flip_lab(rows, image, count);
    return true;
}

static bool read_rows(image_reader *reader, uint8_t *rows, uint32_t count)
{
    tiff_page *page = &((tiff_reading *)reader->state)->page;
    const size_t stride = row_bytes(&reader->image);
    for (uint32_t y = reader->next_row, end = y + count; y < end;) {
        const uint32_t top = y - y % page->chunk_height;
        const uint32_t height = smaller(page->chunk_height, reader->image.height - top);
        const uint32_t taken = smaller(top + height, end) - y;
        if (taken < height && !page->slab && !(page->slab = calloc(height, stride)))
            return report_no_memory(reader->report);
        if (y == top && !decode_slab(reader, taken < height ? page->slab : rows, top, height))
            return false;
        if (taken < height)
            memcpy(rows, page->slab + (y - top) * stride, taken * stride);
        rows += taken * stride;
        y += taken;
    }
    return true;
}

/*
 * A colour map has 16 bits an entry, but most hold 8-bit values: repeated in both bytes, in the high one or, from
 * old writers, in the low one. Returns the depth that loses nothing.
 */
static uint32_t read_palette(TIFF *tiff, tiff_page *page)
{
    if (page->bits > 16 ||
        !TIFFGetField(tiff, TIFFTAG_COLORMAP, &page->palette[0], &page->palette[1], &page->palette[2]))
        return 0;
    bool repeated = true, high = true, low = true;
    for (size_t c = 0; c < 3; c++)
        for (uint32_t i = 0; i <= highest_value(page->bits); i++) {
            const uint16_t entry = page->palette[c][i];
            repeated = repeated && entry % 257 == 0;
            high = high && entry % 256 == 0;
            low = low && entry < 256;
        }
    const bool fits = (repeated || high || low) && (page->samples == 1 || page->bits <= 8);
    page->palette_shift = fits && !low ? 8 : 0;
    return fits ? 8 : 16;
}

static bool prepare_ycbcr(image_reader *reader, tiff_reading *reading)
{
    TIFF *tiff = reading->file.tiff;
    tiff_page *page = &reading->page;
    if (page->compression == COMPRESSION_JPEG && !page->planar)
        return TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB) ||
               tiff_fail(&reading->file, "cannot read its JPEG compression");
    if (page->bits != 8 || page->samples != 3)
        return report_fail(reader->report, "YCbCr is supported only as three samples of 8 bits");
    report_warn(reader->report, "its YCbCr samples are converted to RGB");
    page->as_rgba = true;
    page->planar = false;
    /* Keeps the stored orientation, as for any other page. */
    return TIFFSetField(tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
}

static dwt_colour colour_of(image_reader *reader, TIFF *tiff, const tiff_page *page)
{
    const uint32_t components = reader->image.components;
    const uint16_t kind = page->photometric;
    if (kind == PHOTOMETRIC_MINISBLACK || kind == PHOTOMETRIC_MINISWHITE || components == 1)
        return DWT_COLOUR_GREY;
    if ((kind == PHOTOMETRIC_RGB || kind == PHOTOMETRIC_PALETTE || kind == PHOTOMETRIC_YCBCR) && components >= 3)
        return DWT_COLOUR_RGB;
    if (kind == PHOTOMETRIC_SEPARATED && components >= 4 && tiff_short(tiff, TIFFTAG_INKSET, 1) == INKSET_CMYK)
        return DWT_COLOUR_CMYK;
    if (kind == PHOTOMETRIC_CIELAB && components >= 3 && page->format != SAMPLEFORMAT_INT)
        return DWT_COLOUR_LAB;
    report_warn(reader->report, "its colour model (photometric %u) is kept as plain bands", kind);
    return DWT_COLOUR_GREY;
}

/* The library takes alpha only straight after the colours. */
static dwt_alpha alpha_of(image_reader *reader, TIFF *tiff)
{
    uint16_t count = 0;
    const uint16_t *kinds = NULL;
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    dwt_alpha alpha = DWT_ALPHA_NONE;
    for (uint32_t i = 0; i < count && count <= reader->image.components; i++) {
        if (kinds[i] != EXTRASAMPLE_ASSOCALPHA && kinds[i] != EXTRASAMPLE_UNASSALPHA)
            continue;
        const uint32_t component = reader->image.components - count + i;
        if (component == colour_components(&reader->image))
            alpha = kinds[i] == EXTRASAMPLE_ASSOCALPHA ? DWT_ALPHA_PREMULTIPLIED : DWT_ALPHA_STRAIGHT;
        else
            report_warn(reader->report, "component %u is alpha, and is kept as a plain band", component);
    }
    return alpha;
}

static bool describe_samples(image_reader *reader, tiff_reading *reading)
{
    TIFF *tiff = reading->file.tiff;
    tiff_page *page = &reading->page;
    const bool logarithmic = page->photometric == PHOTOMETRIC_LOGL || page->photometric == PHOTOMETRIC_LOGLUV;
    if (page->format == SAMPLEFORMAT_IEEEFP || logarithmic)
        return report_fail(reader->report, "has floating-point samples; JPEG 2000 holds only integers");
    if (page->format == SAMPLEFORMAT_COMPLEXINT || page->format == SAMPLEFORMAT_COMPLEXIEEEFP)
        return report_fail(reader->report, "has complex samples; JPEG 2000 holds only integers");
    if (tiff_long(tiff, TIFFTAG_IMAGEDEPTH, 1) > 1)
        return report_fail(reader->report, "is a volume (ImageDepth); save its slices as pages");
    if (!TIFFIsCODECConfigured(page->compression))
        return report_fail(reader->report, "uses compression %u, which this libtiff cannot read", page->compression);
    if (page->photometric == PHOTOMETRIC_YCBCR && page->samples > 1 && !prepare_ycbcr(reader, reading))
        return false;
    const bool indexed = page->photometric == PHOTOMETRIC_PALETTE;
    const uint32_t bits = indexed ? read_palette(tiff, page) : page->bits;
    if (indexed && !bits)
        return report_fail(reader->report, "its palette is missing");
    if (!reader_set_shape(reader, tiff_long(tiff, TIFFTAG_IMAGEWIDTH, 0), tiff_long(tiff, TIFFTAG_IMAGELENGTH, 0),
                          page->samples + (indexed ? 2 : 0), bits, !indexed && page->format == SAMPLEFORMAT_INT))
        return false;
    reader->image.colour = colour_of(reader, tiff, page);
    reader->image.alpha = alpha_of(reader, tiff);
    return true;
}

/* Whether the strips are plain samples that follow one another, plane after plane, inside the file. */
static bool is_flat(const image_reader *reader, const tiff_reading *reading)
{
    TIFF *tiff = reading->file.tiff;
    const tiff_page *page = &reading->page;
    if (page->compression != COMPRESSION_NONE || TIFFIsTiled(tiff) || !in_whole_bytes(page) || page->palette[0] ||
        page->as_rgba || page->photometric == PHOTOMETRIC_MINISWHITE || reader->image.colour == DWT_COLOUR_LAB ||
        tiff_short(tiff, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) != FILLORDER_MSB2LSB)
        return false;
    uint64_t next = TIFFGetStrileOffset(tiff, 0);
    for (uint32_t strip = 0, y = 0; strip < TIFFNumberOfStrips(tiff); strip++) {
        const uint32_t rows = smaller(page->chunk_height, reader->image.height - y);
        const uint64_t size = rows * chunk_row_bytes(page);
        if (TIFFGetStrileOffset(tiff, strip) != next || TIFFGetStrileByteCount(tiff, strip) < size ||
            next > reader->source->size || size > reader->source->size - next)
            return false;
        next += size;
        y = (y + rows) % reader->image.height;
    }
    return true;
}

static void free_page(tiff_page *page)
{
    free(page->chunk);
    free(page->line);
    free(page->slab);
    *page = (tiff_page){0};
}

bool tiff_turn_page(image_reader *reader, uint32_t number)
{
    tiff_reading *reading = reader->state;
    TIFF *tiff = reading->file.tiff;
    tiff_page *page = &reading->page;
    free_page(page);
    reading->file.complaint[0] = '\0';
    page->directory = reading->directories[number];
    if (!TIFFSetSubDirectory(tiff, page->directory))
        return tiff_fail(&reading->file, "the TIFF is cut short or damaged");
    page->bits = tiff_short(tiff, TIFFTAG_BITSPERSAMPLE, 1);
    page->samples = tiff_short(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    page->format = tiff_short(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    page->compression = tiff_short(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    page->photometric =
        tiff_short(tiff, TIFFTAG_PHOTOMETRIC, page->samples == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    page->planar = page->samples > 1 && tiff_short(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    if (!describe_samples(reader, reading))
        return false;

    const dwt_image *image = &reader->image;
    page->chunk_width = TIFFIsTiled(tiff) ? tiff_long(tiff, TIFFTAG_TILEWIDTH, 0) : image->width;
    page->chunk_height = TIFFIsTiled(tiff) ? tiff_long(tiff, TIFFTAG_TILELENGTH, 0)
                                           : smaller(tiff_long(tiff, TIFFTAG_ROWSPERSTRIP, UINT32_MAX), image->height);
    if (page->chunk_width == 0 || page->chunk_height == 0)
        return report_fail(reader->report, "the TIFF is damaged: its strips or tiles are empty");
    if (page->chunk_width > (uint64_t)image->width + MAX_TILE_OVERHANG ||
        page->chunk_height > (uint64_t)image->height + MAX_TILE_OVERHANG)
        return report_fail(reader->report, "the TIFF is damaged: its %ux%u tiles dwarf the picture", page->chunk_width,
                           page->chunk_height);
    reader->read_rows = read_rows;
    if (is_flat(reader, reading))
        reader_use_flat(reader, (flat_layout){TIFFGetStrileOffset(tiff, 0), page->planar, TIFFIsBigEndian(tiff)});
    page->by_lines = !TIFFIsTiled(tiff) && !page->planar && !page->as_rgba &&
                     (uint64_t)page->chunk_height * row_bytes(image) > MAX_STRIP_BYTES;
    if (page->by_lines)
        page->chunk_height = 1;
    return true;
}

bool tiff_read_metadata(const image_reader *reader, image_metadata *metadata)
{
    const tiff_reading *reading = reader->state;
    const dwt_bytes file = {reader->source->bytes, reader->source->size};
    metadata->lost |= directory_read(&metadata->tags, file, reading->page.directory, KINDS_OF_TAGS);
    metadata->lost |= reading->has_mask ? KIND_MASK : 0;
    if (reading->page.palette[0])
        metadata_lose_palette(metadata);
    if (reading->page.photometric == PHOTOMETRIC_MINISWHITE) { /* these speak of the samples before inversion */
        tags_remove_kinds(&metadata->tags, KIND_SAMPLE_RANGE);
        metadata_lose(metadata, KIND_NO_DATA);
    }
    return true;
}

static bool add_page(image_reader *reader, uint64_t directory)
{
    tiff_reading *reading = reader->state;
    if ((reader->pages & (reader->pages + 1)) == 0) { /* the list doubles */
        uint64_t *grown = reallocarray(reading->directories, 2 * (size_t)reader->pages + 1, sizeof *grown);
        if (!grown)
            return report_no_memory(reader->report);
        reading->directories = grown;
    }
    reading->directories[reader->pages++] = directory;
    return true;
}

static bool find_pages(image_reader *reader, tiff_reading *reading)
{
    const tiff_file *file = &reading->file;
    const uint64_t first = TIFFCurrentDirOffset(file->tiff);
    reader->pages = 0;
    bool damaged = false;
    for (bool last = false; !last && !damaged;) {
        const uint32_t type = tiff_long(file->tiff, TIFFTAG_SUBFILETYPE, 0);
        const bool is_page = !(type & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
        reading->has_mask |= (type & FILETYPE_MASK) != 0;
        if (is_page && !add_page(reader, TIFFCurrentDirOffset(file->tiff)))
            return false;
        last = TIFFLastDirectory(file->tiff);
        damaged = !last && !TIFFReadDirectory(file->tiff);
    }
    reader->pages_are_cut = damaged;
    return reader->pages > 0 || add_page(reader, first);
}

bool tiff_open_reader(image_reader *reader)
{
    tiff_reading *reading = reader->state = calloc(1, sizeof *reading);
    if (!reading)
        return report_no_memory(reader->report);
    reading->file = (tiff_file){.source = reader->source, .report = reader->report};
    return tiff_open(&reading->file, "r") && find_pages(reader, reading);
}

void tiff_close_reader(image_reader *reader)
{
    tiff_reading *reading = reader->state;
    if (reading->file.tiff)
        TIFFClose(reading->file.tiff);
    free_page(&reading->page);
    free(reading->directories);
}
