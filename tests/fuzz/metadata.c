/*
 * TIFF directories, PNG chunks, GMLJP2 and GDAL's XML, and all that dwt-cli then does with their metadata. The input
 * lists bytes to change in a valid sample of each, so this needs no seeds.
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
#include "cli/metadata/georeference.h"
#include "cli/metadata/part.h"
#include "cli/metadata/sidecars.h"
#include "tests/fuzz/fuzz.h"

enum {
    ROOM = 4096,
    SIGNATURE_SIZE = 8,
    CHUNK_FRAME = 12, /* length, type and CRC */
};

static const dwt_image rgb = {.components = 3};

static image_metadata sample_metadata(void)
{
    static const char items[] =
        "<G><Item name=\"STATISTICS_MEAN\" sample=\"0\">1</Item><Item sample=\"1\" role=\"scale\">2</Item>"
        "<Item name=\"A\" domain=\"D\">&amp;lt;</Item></G>";
    static const char packet[] = "<x a=\"b\"><y:Thumbnails><i>c</i></y:Thumbnails><d>e</d></x>";
    static const char resources[] = "8BIM\x04\x0c\0\0\0\0\0\3abc\0"
                                    "8BIM\x03\xed\1n\0\0\0\2de";
    static const double numbers[92] = {1, 2, 0, 3, 4};
    image_metadata metadata = {0};
    tag_list *tags = &metadata.tags;
    metadata_set_resolution(&metadata, (image_resolution){400, 72.5, RESUNIT_INCH});
    tags_set(tags, TIFFTAG_ARTIST, TIFF_ASCII, 5, "Zo\xc3\xab");
    tags_set(tags, TIFFTAG_XMLPACKET, TIFF_BYTE, sizeof packet - 1, packet);
    tags_set(tags, TIFFTAG_PHOTOSHOP, TIFF_BYTE, sizeof resources - 1, resources);
    tags_set(tags, TIFFTAG_RICHTIFFIPTC, TIFF_LONG, 4, "\x1c\2\5\0\1a\x1c\2\xca\x80\4\0\0\0\1b");
    tags_set(tags, TAG_GDAL_NO_DATA, TIFF_ASCII, 3, "-9");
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
    metadata_from_png(metadata, &source);
    close(source.descriptor);
}

static void read_boxes(const uint8_t *bytes, size_t size)
{
    char gml[] =
        "\0\0\0\x10lbl gml.data\0\0\0\0xml <g:RectifiedGrid srsName=\"urn:EPSG::4326\"><axisName>East</axisName>"
        "<origin><Point><pos>1,2</pos></Point></origin><offsetVector>0 1</offsetVector>"
        "<offsetVector>-1 0</offsetVector></g:RectifiedGrid>";
    char gdal[] = "<GDALMultiDomainMetadata><Metadata domain=\"D\"><MDI "
                  "key=\"A\">&amp;</MDI></Metadata></GDALMultiDomainMetadata>";
    change((uint8_t *)gml, sizeof gml - 1, bytes, size);
    change((uint8_t *)gdal, sizeof gdal - 1, bytes, size);
    const dwt_metadata_box boxes[] = {{"asoc", {gml, sizeof gml - 1}}, {"xml ", {gdal, sizeof gdal - 1}}};
    image_metadata metadata = {0};
    metadata_from_boxes(&metadata, &(dwt_metadata){.boxes = boxes, .box_count = 2});
    metadata_free(&metadata);
}

/* The sidecars are links to files in memory, so that a run leaves only one small folder behind. */
static void read_sidecars(image_metadata *metadata, const uint8_t *bytes, size_t size)
{
    static const char *const names[] = {"a.tfw", "a.prj", "a.tif.aux.xml"};
    static const char *const samples[] = {
        "2,0\r\n0\r\n0\r\n-2\r\n440721\r\n3751319\r\n", "PROJCS[\"x\",UNIT[\"m\",1],AUTHORITY[\"EPSG\",\"25832\"]]",
        "<PAMDataset><SRS>GEOGCS[\"y\"]</SRS><GeoTransform>1, 2, 0, 3, 0, -2</GeoTransform><PAMRasterBand band=\"2\">"
        "<NoDataValue>7</NoDataValue><Scale>2</Scale><Metadata><MDI "
        "key=\"A\">b</MDI></Metadata></PAMRasterBand></PAMDataset>"};
    static char folder[] = "sidecars-XXXXXX";
    static int descriptors[COUNT_OF(names)];
    char path[64], target[64], text[ROOM];
    if (!descriptors[0] && !mkdtemp(folder))
        abort();
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!descriptors[i]) {
            snprintf(path, sizeof path, "%s/%s", folder, names[i]);
            snprintf(target, sizeof target, "/proc/self/fd/%d", descriptors[i] = memfd_create(names[i], 0));
            if (symlink(target, path) != 0)
                abort();
        }
        const size_t length = (size_t)(stpcpy(text, samples[i]) - text);
        if (size / 2 % COUNT_OF(names) == i)
            change((uint8_t *)text, length, bytes, size);
        if (pwrite(descriptors[i], text, length, 0) != (ssize_t)length)
            abort();
    }
    snprintf(path, sizeof path, "%s/a.tif", folder);
    sidecars_read(metadata, path, &(io_report){0});
    sidecar files[SIDECARS];
    sidecars_make(files, metadata, "b.png", 3);
    sidecars_free(files);
}

/* Through the boxes, to a window, and into PNG. */
static void convert(image_metadata *metadata)
{
    const dwt_decode_options window = {
        .reduce = 2, .region = {5, 6, 7, 8}, .component_count = 2, .components = (uint32_t[]){0, 1}};
    dwt_metadata boxed = metadata_to_boxes(metadata);
    image_metadata decoded = {0};
    metadata_from_boxes(&decoded, &boxed);
    metadata_fit_part(&decoded, &(dwt_info){.width = 20, .components = 2}, &window);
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
    read_boxes(bytes, size);
    if (size % 4 < 2)
        tags_remove_kinds(&metadata.tags, KIND_GEOREFERENCING);
    read_sidecars(&metadata, bytes, size);
    metadata_free(&metadata);
    free(file);
    return 0;
}
