/*
 * Reading TIFF. A "chunk" is a strip or a tile of one plane, and a "slab" is all the chunks that cover the same rows.
 * A slab is decoded straight into the caller's rows if they hold all of it, and is otherwise kept for the next call.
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
    uint32_t hole_value;
    uint64_t directory;
    uint32_t chunk_width, chunk_height;
    uint64_t stack_offset; /* from the samples that the directory describes to this plane's */
    bool has_other_roles;  /* than the image's colour and alpha can state */
    uint8_t *chunk, *line, *slab;
} tiff_page;

typedef struct tiff_reading {
    tiff_file file;
    tiff_pages pages;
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
    return page->bits == 8 || page->bits == 16 || page->bits == 32;
}

/* Whether a strip, once decompressed, is rows as the caller wants them. */
static bool strips_are_rows(const tiff_reading *reading)
{
    const tiff_page *page = &reading->page;
    return !TIFFIsTiled(reading->file.tiff) && !page->planar && in_whole_bytes(page) && !page->as_rgba;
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
    const bool is_float = page->format == SAMPLEFORMAT_IEEEFP;
    const bool fits = is_float || (value >= lowest && value <= lowest + highest_value(page->bits));
    page->hole_value = !fits ? 0 : is_float ? float_bits(value, float_type_for(page->bits)) : (uint32_t)llround(value);
    page->has_holes = true;
    report_warn(reading->file.report, "some of its tiles or strips were never written, and are read as %.10g",
                is_float ? value
                : fits   ? round(value)
                         : 0);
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
    const dwt_sample_type type = dwt_sample_type_for(page->bits, page->format == SAMPLEFORMAT_INT);
    for (size_t i = 0; i < count; i++)
        store_sample(in_whole_bytes(page) ? bytes : page->line, i, dwt_sample_size(type), page->hole_value);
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

/* libtiff knows only a stack's first plane. The others are stored as it is, uncompressed. */
static bool read_from_stack(const tiff_reading *reading, uint32_t index, uint32_t y, uint8_t *bytes, size_t size)
{
    TIFF *tiff = reading->file.tiff;
    const tiff_page *page = &reading->page;
    const uint64_t skipped = page->by_lines ? y % tiff_long(tiff, TIFFTAG_ROWSPERSTRIP, UINT32_MAX) * size : 0;
    if (!source_read(reading->file.source, page->stack_offset + TIFFGetStrileOffset(tiff, index) + skipped, bytes, size,
                     reading->file.report))
        return false;
    if (page->bits > 8 && page->bits % 8 == 0 && TIFFIsByteSwapped(tiff))
        swap_samples(bytes, bytes, size / (page->bits / 8), page->bits / 8);
    return true;
}

static bool fail_to_decode(const tiff_reading *reading)
{
    static const char *const excuses[] = {"not supported",  "nsupported",     "not implemented",
                                          "not configured", "Can not handle", "can not handle"};
    const tiff_file *file = &reading->file;
    if (reading->page.compression == COMPRESSION_JPEG && reading->page.bits != 8)
        return report_fail(file->report, "holds JPEG of %u bits, which this libtiff cannot read", reading->page.bits);
    for (size_t i = 0; i < COUNT_OF(excuses); i++)
        if (strstr(file->complaint, excuses[i]))
            return tiff_fail(file, "this libtiff cannot read it");
    return tiff_fail(file, "the TIFF is cut short or damaged");
}

static bool decode_chunk(tiff_reading *reading, uint8_t *bytes, uint32_t x, uint32_t y, uint16_t plane, uint32_t rows)
{
    TIFF *tiff = reading->file.tiff;
    const bool tiled = TIFFIsTiled(tiff);
    const uint32_t index = tiled ? TIFFComputeTile(tiff, x, y, 0, plane) : TIFFComputeStrip(tiff, y, plane);
    const tmsize_t size = (tmsize_t)((tiled ? reading->page.chunk_height : rows) * chunk_row_bytes(&reading->page));
    if (is_hole(reading, index))
        return fill_hole(reading, bytes, (size_t)size);
    if (reading->page.stack_offset)
        return read_from_stack(reading, index, y, bytes, (size_t)size);
    const bool had_padded_lines = reading->file.padded_lines;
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
        return fail_to_decode(reading);
    if (reading->file.padded_lines && !had_padded_lines)
        report_warn(reading->file.report, "some lines of the fax end early, and the rest of each is taken as white");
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

/* From one row of a chunk to the `width` pixels at `target`. */
static void place_line(const dwt_image *image, const tiff_page *page, uint8_t *target, uint8_t *line, size_t width,
                       uint16_t plane)
{
    const size_t count = width * chunk_samples(page), size = dwt_sample_size(image->type);
    if (!in_whole_bytes(page)) {
        tiff_order_packed(line, count, page->bits);
        unpack_samples(page->line, dwt_sample_type_for(page->bits, is_signed_type(image->type)), line, count,
                       page->bits);
        line = page->line;
    }
    if (page->as_rgba)
        place_rgba(target, (const uint32_t *)line, width);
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
    if (image->colour == DWT_COLOUR_LAB && reading->page.photometric == PHOTOMETRIC_CIELAB)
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
 * old writers, in the low one. The palette gets the depth that loses nothing.
 */
static bool read_palette(image_reader *reader, TIFF *tiff, const tiff_page *page)
{
    const uint16_t *map[3];
    if (page->bits > 16 || !TIFFGetField(tiff, TIFFTAG_COLORMAP, &map[0], &map[1], &map[2]))
        return report_fail(reader->report, "its palette is missing");
    uint32_t entries = 1u << page->bits, needed = 1; /* the last entry stands for all after it */
    bool repeated = true, high = true, low = true;
    for (uint32_t i = 0; i < entries; i++)
        for (size_t c = 0; c < 3; c++) {
            repeated = repeated && map[c][i] % 257 == 0;
            high = high && map[c][i] % 256 == 0;
            low = low && map[c][i] < 256;
            needed = i > 0 && map[c][i] != map[c][i - 1] ? i + 1 : needed;
        }
    const bool fits = (repeated || high || low) && (page->samples == 1 || page->bits <= 8);
    entries = page->bits > 8 ? needed : entries;
    uint16_t *values = reader_set_palette(reader, entries, 3, fits ? 8 : 16);
    for (size_t i = 0; values && i < 3 * (size_t)entries; i++)
        values[i] = map[i % 3][i / 3] >> (fits && !low ? 8 : 0);
    return values;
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
    uint16_t across = 1, down = 1;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
    if (page->planar && (across != 1 || down != 1))
        return report_fail(reader->report, "subsampled YCbCr in separate planes is not supported");
    report_warn(reader->report, "its YCbCr samples are converted to RGB");
    page->as_rgba = true;
    page->planar = false;
    /* Keeps the stored orientation, as for any other page. */
    return TIFFSetField(tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
}

static dwt_colour colour_of(const dwt_image *image, TIFF *tiff, const tiff_page *page)
{
    const uint32_t channels = channel_count(image);
    const uint16_t kind = page->photometric;
    if ((kind == PHOTOMETRIC_RGB || kind == PHOTOMETRIC_PALETTE || kind == PHOTOMETRIC_YCBCR) && channels >= 3)
        return DWT_COLOUR_RGB;
    if (kind == PHOTOMETRIC_SEPARATED && channels >= 4 && tiff_short(tiff, TIFFTAG_INKSET, 1) == INKSET_CMYK)
        return DWT_COLOUR_CMYK;
    if ((kind == PHOTOMETRIC_CIELAB || kind == PHOTOMETRIC_ICCLAB) && channels >= 3 &&
        page->format != SAMPLEFORMAT_INT && !is_deep(image))
        return DWT_COLOUR_LAB;
    return DWT_COLOUR_GREY;
}

/* Whether grey, or plain bands, is what the photometric interpretation says. */
static bool means_grey(const tiff_page *page)
{
    const uint16_t kind = page->photometric;
    return kind <= PHOTOMETRIC_MASK || kind == PHOTOMETRIC_YCBCR;
}

/* The library takes alpha only straight after the colours. */
static void find_alpha(dwt_image *image, TIFF *tiff, tiff_page *page)
{
    uint16_t count = 0;
    const uint16_t *kinds = NULL;
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    for (uint32_t i = 0; i < count && count <= image->components; i++) {
        if (kinds[i] != EXTRASAMPLE_ASSOCALPHA && kinds[i] != EXTRASAMPLE_UNASSALPHA)
            continue;
        if (channel_count(image) - count + i == colour_components(image))
            image->alpha = kinds[i] == EXTRASAMPLE_ASSOCALPHA ? DWT_ALPHA_PREMULTIPLIED : DWT_ALPHA_STRAIGHT;
        else
            page->has_other_roles = true;
    }
}

static bool describe_samples(image_reader *reader, tiff_reading *reading)
{
    TIFF *tiff = reading->file.tiff;
    tiff_page *page = &reading->page;
    const bool logarithmic = page->photometric == PHOTOMETRIC_LOGL || page->photometric == PHOTOMETRIC_LOGLUV;
    const bool is_float = page->format == SAMPLEFORMAT_IEEEFP, indexed = page->photometric == PHOTOMETRIC_PALETTE;
    if (logarithmic)
        return report_fail(reader->report,
                           "has logarithmic floating-point samples (LogLuv); save it with plain floats");
    if (is_float && (indexed || page->photometric == PHOTOMETRIC_MINISWHITE))
        return report_fail(reader->report, "has floating-point samples %s, which is not supported",
                           indexed ? "and a palette" : "in which 0 is white");
    if (page->format == SAMPLEFORMAT_COMPLEXINT || page->format == SAMPLEFORMAT_COMPLEXIEEEFP)
        return report_fail(reader->report, "has complex samples; JPEG 2000 holds only real ones");
    if (tiff_long(tiff, TIFFTAG_IMAGEDEPTH, 1) > 1)
        return report_fail(reader->report, "is a volume (ImageDepth); save its slices as pages");
    if (!TIFFIsCODECConfigured(page->compression))
        return report_fail(reader->report, "uses compression %u, which this libtiff cannot read", page->compression);
    if (page->photometric == PHOTOMETRIC_YCBCR && page->samples > 1 && !prepare_ycbcr(reader, reading))
        return false;
    const uint32_t width = tiff_long(tiff, TIFFTAG_IMAGEWIDTH, 0), height = tiff_long(tiff, TIFFTAG_IMAGELENGTH, 0);
    const bool is_shaped = is_float ? reader_set_float_shape(reader, width, height, page->samples, page->bits)
                                    : reader_set_shape(reader, width, height, page->samples, page->bits,
                                                       !indexed && page->format == SAMPLEFORMAT_INT);
    if (!is_shaped || (indexed && !read_palette(reader, tiff, page)))
        return false;
    reader->image.colour = colour_of(&reader->image, tiff, page);
    page->has_other_roles = reader->image.colour == DWT_COLOUR_GREY && !means_grey(page);
    find_alpha(&reader->image, tiff, page);
    return true;
}

/* Whether the strips are plain samples that follow one another, plane after plane, inside the file. */
static bool is_flat(const image_reader *reader, const tiff_reading *reading)
{
    TIFF *tiff = reading->file.tiff;
    const tiff_page *page = &reading->page;
    if (page->compression != COMPRESSION_NONE || TIFFIsTiled(tiff) || !in_whole_bytes(page) || page->as_rgba ||
        page->photometric == PHOTOMETRIC_MINISWHITE || reader->image.colour == DWT_COLOUR_LAB ||
        tiff_short(tiff, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) != FILLORDER_MSB2LSB)
        return false;
    uint64_t next = TIFFGetStrileOffset(tiff, 0);
    const uint64_t end = reader->source->size - page->stack_offset;
    for (uint32_t strip = 0, y = 0; strip < TIFFNumberOfStrips(tiff); strip++) {
        const uint32_t rows = smaller(page->chunk_height, reader->image.height - y);
        const uint64_t size = rows * chunk_row_bytes(page);
        if (TIFFGetStrileOffset(tiff, strip) != next || TIFFGetStrileByteCount(tiff, strip) < size || next > end ||
            size > end - next)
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

/* A slab, a chunk and libtiff's own copy of it. Some codecs decode a whole strip however it is asked for. */
static uint64_t count_buffer_bytes(const image_reader *reader, const tiff_reading *reading)
{
    TIFF *tiff = reading->file.tiff;
    const tiff_page *page = &reading->page;
    const bool keeps_copy = page->as_rgba || page->compression == COMPRESSION_WEBP ||
                            page->compression == COMPRESSION_JBIG || page->compression == COMPRESSION_LERC ||
                            page->compression == COMPRESSION_PIXARLOG;
    const double copy = keeps_copy ? (double)(TIFFIsTiled(tiff) ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff)) : 0;
    const double slab = (double)smaller(page->chunk_height, reader->image.height) * (double)row_bytes(&reader->image);
    const double line = (double)page->chunk_width * page->samples * sizeof(uint32_t);
    const double chunk =
        strips_are_rows(reading) ? 0 : (double)page->chunk_height * (double)chunk_row_bytes(page) + line;
    return (uint64_t)fmin(copy + slab + chunk, 0x1p60);
}

bool tiff_turn_page(image_reader *reader, uint32_t number)
{
    tiff_reading *reading = reader->state;
    TIFF *tiff = reading->file.tiff;
    tiff_page *page = &reading->page;
    free_page(page);
    reading->file.complaint[0] = '\0';
    const tiff_place *place = &reading->pages.places[reading->pages.planes ? 0 : number];
    page->directory = place->directory;
    reader->mask_directory = place->mask;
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
    reading->file.may_pad_lines = page->compression == COMPRESSION_CCITTFAX3;
    if (reading->pages.planes && number > 0) {
        if (page->as_rgba)
            return report_fail(reader->report, "a stack of YCbCr planes is not supported");
        const uint32_t last = TIFFNumberOfStrips(tiff) - 1;
        page->stack_offset = number * (TIFFGetStrileOffset(tiff, last) + TIFFGetStrileByteCount(tiff, last) -
                                       TIFFGetStrileOffset(tiff, 0));
    }
    if (is_flat(reader, reading)) {
        reader_use_flat(reader, (flat_layout){page->stack_offset + TIFFGetStrileOffset(tiff, 0), page->planar,
                                              TIFFIsBigEndian(tiff)});
        return true;
    }
    page->by_lines = !TIFFIsTiled(tiff) && !page->planar && !page->as_rgba &&
                     (uint64_t)page->chunk_height * row_bytes(image) > MAX_STRIP_BYTES;
    if (page->by_lines)
        page->chunk_height = 1;
    reader->buffer_bytes = count_buffer_bytes(reader, reading);
    return true;
}

/* The samples are stored as plain bands, and a TIFF that is made from them can say again what they are. */
static void add_band_roles(const image_reader *reader, image_metadata *metadata)
{
    const tiff_reading *reading = reader->state;
    const uint32_t components = reader->picture.components, own = components - (reader->mask != NULL);
    uint16_t count = 0;
    const uint16_t *kinds = NULL;
    TIFFGetField(reading->file.tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    const uint16_t photometric =
        reader->image.colour == DWT_COLOUR_GREY && !means_grey(&reading->page) ? reading->page.photometric : UINT16_MAX;
    uint8_t roles[2 + DWT_MAX_COMPONENTS] = {photometric >> 8, photometric & 0xff};
    for (uint32_t i = 0; i < count && count <= own; i++)
        roles[2 + own - count + i] = 1 + (kinds[i] <= EXTRASAMPLE_UNASSALPHA ? kinds[i] : 0);
    if (reader->mask)
        roles[2 + own] = 1 + EXTRASAMPLE_UNASSALPHA;
    metadata_add_box(metadata, "uuid", (dwt_bytes){band_roles_uuid, UUID_SIZE}, (dwt_bytes){roles, 2 + components});
}

bool tiff_read_metadata(const image_reader *reader, image_metadata *metadata)
{
    const tiff_reading *reading = reader->state;
    const dwt_bytes file = {reader->source->bytes, reader->source->size};
    metadata->lost |= directory_read(&metadata->tags, file, reading->page.directory, KINDS_OF_TAGS);
    if (reader->pages > 1)
        tiff_unstack_metadata(metadata);
    if (reading->page.has_other_roles || (reader->mask && reader->picture.alpha == reader->image.alpha))
        add_band_roles(reader, metadata);
    if (reading->page.photometric == PHOTOMETRIC_MINISWHITE) { /* these speak of the samples before inversion */
        const dwt_no_data stored = metadata_no_data(metadata, DWT_NO_DATA_KEEP);
        const int32_t sum = is_signed_type(reader->image.type) ? -1 : (int32_t)highest_value(reader->image.bits);
        if (stored.rule)
            metadata_set_no_data(metadata, sum - stored.value);
        tags_remove_kinds(&metadata->tags, KIND_SAMPLE_RANGE);
    }
    return true;
}

bool tiff_open_reader(image_reader *reader)
{
    tiff_reading *reading = reader->state = calloc(1, sizeof *reading);
    if (!reading)
        return report_no_memory(reader->report);
    reading->file = (tiff_file){.source = reader->source, .report = reader->report};
    tiff_pages *pages = &reading->pages;
    if (!tiff_open(&reading->file, "r"))
        return false;
    if (reader->options.directory) {
        pages->places = calloc(1, sizeof *pages->places);
        if (pages->places)
            pages->places->directory = reader->options.directory;
        return pages->places || report_no_memory(reader->report);
    }
    if (!tiff_find_pages(&reading->file, pages))
        return false;
    reader->pages = pages->planes ? pages->planes : pages->count;
    reader->unreachable = pages->is_cut ? "its list of pages is cut short or damaged" : NULL;
    return true;
}

void tiff_close_reader(image_reader *reader)
{
    tiff_reading *reading = reader->state;
    if (reading->file.tiff)
        TIFFClose(reading->file.tiff);
    free_page(&reading->page);
    free(reading->pages.places);
}
