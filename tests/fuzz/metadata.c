/*
 * TIFF directories, PNG chunks and GMLJP2, and all that dwt-cli then does with their metadata. The input lists bytes to
 * change in a valid sample of each, so this needs no seeds.
 */
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "cli/metadata/boxes.h"
#include "cli/metadata/chunks.h"
#include "cli/metadata/directory.h"
#include "cli/metadata/part.h"
#include "tests/fuzz/fuzz.h"

enum {
    ROOM = 4096,
    SIGNATURE_SIZE = 8,
    CHUNK_FRAME = 12, /* length, type and CRC */
};

static const dwt_image rgb = {.components = 3};

static image_metadata sample_metadata(void)
{
    static const char items[] = "<Item name=\"STATISTICS_MEAN\" sample=\"0\">1</Item><Item sample=\"1\">2</Item>";
    static const double numbers[92] = {1, 2, 0, 3, 4};
    image_metadata metadata = {0};
    tag_list *tags = &metadata.tags;
    metadata_set_resolution(&metadata, (image_resolution){400, 72.5, RESUNIT_INCH});
    tags_set(tags, TIFFTAG_ARTIST, TIFF_ASCII, 5, "Zo\xc3\xab");
    tags_set(tags, TIFFTAG_XMLPACKET, TIFF_BYTE, 4, "<x/>");
    tags_set(tags, TIFFTAG_RICHTIFFIPTC, TIFF_LONG, 1, "iptc");
    tags_set(tags, TIFFTAG_ICCPROFILE, TIFF_UNDEFINED, 20, "0123456789abscnrRGB ");
    tags_set(tags, TAG_GEO_KEYS, TIFF_SHORT, 8, (uint16_t[]){1, 1, 0, 1, GEO_KEY_RASTER_TYPE, 0, 1, 2});
    tags_set(tags, TAG_PIXEL_SCALE, TIFF_DOUBLE, 3, numbers);
    tags_set(tags, TAG_TIEPOINTS, TIFF_DOUBLE, TIEPOINT_VALUES, numbers);
    tags_set(tags, TAG_TRANSFORMATION, TIFF_DOUBLE, 16, numbers);
    tags_set(tags, TAG_RPC, TIFF_DOUBLE, COUNT_OF(numbers), numbers);
    tags_set(tags, TAG_GDAL_METADATA, TIFF_ASCII, sizeof items, items);
    tags_add(tags, (tiff_tag){DIRECTORY_INTEROPERABILITY, 1, TIFF_ASCII, 4, "R98"});
    return metadata;
}

static size_t put_chunk(uint8_t *file, size_t size, png_chunk chunk)
{
    png_save_uint_32(file + size, chunk.data.size);
    memcpy(file + size + 4, chunk.type, 4);
    memcpy(file + size + 8, chunk.data.data, chunk.data.size);
    return size + chunk.data.size + CHUNK_FRAME;
}

static size_t make_sample(uint8_t *file, bool is_png)
{
    static const char exif_text[] = "Raw profile type exif\0\nexif\n14\n49492a00080000000000\n00000000";
    image_metadata metadata = sample_metadata();
    size_t size;
    if (is_png) {
        metadata_to_chunks(&metadata, &rgb, false);
        size = put_chunk(file, SIGNATURE_SIZE, (png_chunk){"tEXt", {exif_text, sizeof exif_text - 1}});
        for (size_t i = 0; i < metadata.box_count; i++)
            size = put_chunk(file, size, chunk_in_box(&metadata.boxes[i]));
    } else {
        const dwt_bytes tiff = directory_write_file(&metadata.tags, KINDS_OF_TAGS);
        size = tiff.size;
        memcpy(file, tiff.data, size);
        free((void *)tiff.data);
    }
    metadata_free(&metadata);
    return size;
}

/* Each change is a place of two bytes, and a value. */
static void change(uint8_t *file, size_t length, const uint8_t *changes, size_t size)
{
    for (size_t i = 0; i + 3 <= size; i += 3)
        file[png_get_uint_16(changes + i) % length] = changes[i + 2];
}

static void read_png(image_metadata *metadata, uint8_t *file, size_t size)
{
    for (size_t at = SIGNATURE_SIZE; at + CHUNK_FRAME <= size; at += CHUNK_FRAME + (size_t)png_get_uint_32(file + at)) {
        const size_t length = png_get_uint_32(file + at);
        if (at + CHUNK_FRAME + length <= size)
            png_save_uint_32(file + at + 8 + length, crc32_z(0, file + at + 4, length + 4));
    }
    const io_source source = {.descriptor = memfd_create("fuzzed", 0), .bytes = file, .size = size};
    if (source.descriptor < 0 || write(source.descriptor, file, size) != (ssize_t)size)
        abort();
    metadata_from_png(metadata, &source, &(io_report){0});
    close(source.descriptor);
}

static void read_gml(const uint8_t *bytes, size_t size)
{
    char text[] = "lbl gml.data<g:RectifiedGrid srsName=\"urn:EPSG::4326\"><g:pos>1 2</g:pos>"
                  "<g:offsetVector>0 1</g:offsetVector><g:offsetVector>-1 0</g:offsetVector>";
    change((uint8_t *)text, sizeof text - 1, bytes, size);
    const dwt_metadata_box box = {"asoc", {text, sizeof text - 1}};
    image_metadata metadata = {0};
    metadata_from_boxes(&metadata, &(dwt_metadata){.boxes = &box, .box_count = 1});
    metadata_free(&metadata);
}

/* Through the boxes, to a window, and into PNG. */
static void convert(image_metadata *metadata)
{
    const dwt_decode_options window = {
        .reduce = 2, .region = {5, 6, 7, 8}, .component_count = 2, .components = (uint32_t[]){0, 1}};
    dwt_metadata boxed = metadata_to_boxes(metadata);
    image_metadata decoded = {0};
    metadata_from_boxes(&decoded, &boxed);
    metadata_fit_part(&decoded, &(dwt_info){.components = 2}, &window);
    metadata_lose(&decoded, ~KINDS_OF_PNG);
    metadata_to_chunks(&decoded, &rgb, false);
    metadata_lose(&decoded, UINT32_MAX);
    metadata_settle(&decoded, "raw", &(io_report){0});
    metadata_free(&decoded);
    boxes_free(&boxed);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const bool is_png = size % 2;
    uint8_t sample[ROOM] = {0};
    const size_t length = make_sample(sample, is_png);
    uint8_t *file = malloc(length);
    if (!file)
        abort();
    memcpy(file, sample, length);
    change(file, length, bytes, size);
    image_metadata metadata = {0};
    const dwt_bytes tiff = {file, length};
    if (is_png)
        read_png(&metadata, file, length);
    else
        directory_read(&metadata.tags, tiff, directory_first(tiff), KINDS_OF_TAGS);
    convert(&metadata);
    read_gml(bytes, size);
    metadata_free(&metadata);
    free(file);
    return 0;
}
