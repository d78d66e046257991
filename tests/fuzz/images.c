/* The image readers: their pages, masks, palettes and metadata. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/image/image.h"
#include "cli/image/npy.h"
#include "tests/fuzz/fuzz.h"

enum {
    MOST_BYTES = 1 << 22
};

static void read_array(const io_source *source, io_report *report)
{
    npy_array array;
    npy_storage storage;
    if (!npy_read_header(source, NPY_MAX_PLANES, &array, &storage, report) ||
        npy_elements(&array) > MOST_BYTES / sizeof(float))
        return;
    array.is_float ^= source->size % 2;
    array.data = malloc(npy_elements(&array) * sizeof(float));
    if (array.data)
        npy_read_elements(&storage, &array, report);
    free(array.data);
}

static void read_page(image_reader *reader)
{
    image_metadata metadata = {0};
    reader_metadata(reader, &metadata);
    metadata_free(&metadata);
    const dwt_image *picture = &reader->picture;
    void *row = image_bytes(picture) + reader->buffer_bytes <= MOST_BYTES ? malloc(row_bytes(picture)) : NULL;
    for (uint32_t y = 0; row && y < picture->height && reader_rows(reader, row, 1);)
        y++;
    free(row);
}

static void read_image(const io_source *source, io_report *report)
{
    const image_format *format = image_format_of(source);
    if (format)
        format->measure(source);
    image_reader reader;
    if (!reader_open(&reader, source, &(read_options){.keeps_indices = source->size % 2}, report))
        return;
    read_page(&reader);
    if (reader.pages > 1 && reader_turn_page(&reader, reader.pages - 1))
        read_page(&reader);
    reader_close(&reader);
}

/* The readers take bytes both from a descriptor and from its mapping, for which the fuzzer's exact buffer stands in. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (!size)
        return 0;
    const io_source source = {.descriptor = memfd_create("fuzzed", 0), .bytes = bytes, .size = size};
    if (source.descriptor < 0 || write(source.descriptor, bytes, size) != (ssize_t)size)
        abort();
    io_report report = {0};
    if (npy_recognise(&source))
        read_array(&source, &report);
    read_image(&source, &report);
    close(source.descriptor);
    return 0;
}
