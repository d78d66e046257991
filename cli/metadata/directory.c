#include "cli/metadata/directory.h"

#include "cli/io/samples.h"

#include <stdlib.h>
#include <string.h>

enum {
    HEADER_SIZE = 8,
    MAX_ENTRIES = 4096, /* as in libtiff */
};

/* The tag that leads to each directory. */
static const struct {
    tag_directory parent;
    uint16_t number;
} pointers[DIRECTORIES] = {[DIRECTORY_EXIF] = {DIRECTORY_MAIN, TIFFTAG_EXIFIFD},
                           [DIRECTORY_GPS] = {DIRECTORY_MAIN, TIFFTAG_GPSIFD},
                           [DIRECTORY_INTEROPERABILITY] = {DIRECTORY_EXIF, TIFFTAG_INTEROPERABILITYIFD}};

/* An entry is a number and a type of two bytes each, a count, and either the values or their offset. */
typedef struct field_sizes {
    size_t entry_count, word, entry;
} field_sizes;

typedef struct directory_reading {
    tag_list *list;
    dwt_bytes file;
    bool big_endian;
    field_sizes sizes;
    uint32_t kinds, passed_over;
    bool ran_out;    /* something lies past the file's end */
    uint64_t budget; /* of bytes to copy; tags that overlap could otherwise claim any amount */
    uint64_t offsets[DIRECTORIES];
} directory_reading;

static field_sizes sizes_of(bool bigtiff)
{
    return bigtiff ? (field_sizes){8, 8, 20} : (field_sizes){2, 4, 12};
}

static bool holds(dwt_bytes file, uint64_t offset, uint64_t size)
{
    return offset <= file.size && size <= file.size - offset;
}

/* 0 outside the file. */
static uint64_t number_at(const directory_reading *reading, uint64_t offset, size_t size)
{
    const uint8_t *bytes = reading->file.data;
    uint64_t number = 0;
    for (size_t i = 0; i < size && holds(reading->file, offset, size); i++)
        number = number << 8 | bytes[offset + (reading->big_endian ? i : size - 1 - i)];
    return number;
}

static directory_reading begin_reading(dwt_bytes file)
{
    directory_reading reading = {.file = file, .budget = 2 * (uint64_t)file.size};
    const uint64_t order = number_at(&reading, 0, 2);
    reading.big_endian = order == TIFF_BIGENDIAN;
    const uint64_t version = number_at(&reading, 2, 2);
    reading.sizes = sizes_of(version == TIFF_VERSION_BIG);
    if ((order == TIFF_BIGENDIAN || order == TIFF_LITTLEENDIAN) &&
        (version == TIFF_VERSION_CLASSIC || version == TIFF_VERSION_BIG))
        reading.offsets[DIRECTORY_MAIN] = number_at(&reading, reading.sizes.word, reading.sizes.word);
    return reading;
}

uint64_t directory_first(dwt_bytes file)
{
    return begin_reading(file).offsets[DIRECTORY_MAIN];
}

static void swap_values(void *values, size_t size, uint16_t type)
{
    const size_t unit = type == TIFF_RATIONAL || type == TIFF_SRATIONAL ? 4 : tag_type_size(type);
    if (unit > 1)
        swap_samples(values, values, size / unit, unit);
}

static void copy_tag(directory_reading *reading, tiff_tag tag)
{
    const size_t size = tag_bytes(&tag).size;
    if (tag_kind(&tag) == KIND_IPTC) /* a run of bytes, though Photoshop calls them LONG */
        tag = (tiff_tag){tag.directory, tag.number, TIFF_UNDEFINED, size, tag.values};
    reading->budget -= size;
    void *values = tags_add(reading->list, tag);
    if (values && reading->big_endian != HOST_IS_BIG_ENDIAN)
        swap_values(values, size, tag.type);
}

static void read_entry(directory_reading *reading, tag_directory directory, uint64_t entry)
{
    const size_t word = reading->sizes.word;
    tiff_tag tag = {directory, number_at(reading, entry, 2), number_at(reading, entry + 2, 2),
                    smaller(number_at(reading, entry + 4, word), reading->file.size + 1), NULL};
    const uint64_t field = entry + 4 + word, size = tag_bytes(&tag).size;
    for (tag_directory child = DIRECTORY_EXIF; child < DIRECTORIES; child++)
        if (pointers[child].number == tag.number) {
            if (pointers[child].parent == directory)
                reading->offsets[child] = number_at(reading, field, smaller(size, word));
            return;
        }
    if (tag.count == 0)
        return;
    const uint64_t offset = size <= word ? field : number_at(reading, field, word);
    reading->ran_out |= !holds(reading->file, offset, size);
    if (!(tag_kind(&tag) & reading->kinds)) {
        reading->passed_over |= tag_kind(&tag);
    } else if (size == 0 || size > reading->budget || !holds(reading->file, offset, size)) {
        reading->passed_over |= KIND_DAMAGED;
    } else {
        tag.values = (uint8_t *)reading->file.data + offset;
        copy_tag(reading, tag);
    }
}

static directory_reading read_directories(tag_list *list, dwt_bytes file, uint64_t offset, uint32_t kinds)
{
    directory_reading reading = begin_reading(file);
    reading.list = list;
    reading.kinds = kinds;
    reading.offsets[DIRECTORY_MAIN] = offset;
    const field_sizes sizes = reading.sizes;
    for (tag_directory directory = 0; directory < DIRECTORIES; directory++) {
        const uint64_t start = reading.offsets[directory];
        const uint64_t count = start ? number_at(&reading, start, sizes.entry_count) : 0;
        const bool whole = count <= MAX_ENTRIES && holds(file, start, sizes.entry_count + count * sizes.entry);
        reading.ran_out |=
            start && !holds(file, start, sizes.entry_count + smaller(count, MAX_ENTRIES) * sizes.entry + sizes.word);
        if (start ? !whole : directory == DIRECTORY_MAIN)
            reading.passed_over |= KIND_DAMAGED;
        for (uint64_t i = 0; i < count && whole; i++)
            read_entry(&reading, directory, start + sizes.entry_count + i * sizes.entry);
    }
    return reading;
}

uint32_t directory_read(tag_list *list, dwt_bytes file, uint64_t offset, uint32_t kinds)
{
    return read_directories(list, file, offset, kinds).passed_over;
}

bool directory_is_cut(dwt_bytes file)
{
    return file.size < 2 * HEADER_SIZE || read_directories(NULL, file, directory_first(file), 0).ran_out;
}

/* Everything is laid out twice: once without `bytes`, to find the size and where the directories start. */
typedef struct directory_writing {
    tiff_tag *tags; /* in the order of the file */
    size_t count;
    field_sizes sizes;
    uint64_t origin; /* the offset of `bytes` in the file */
    uint8_t *bytes;
    bool swapped; /* the file's byte order is not the machine's */
    uint64_t starts[DIRECTORIES];
} directory_writing;

static void put_values(const directory_writing *writing, uint64_t offset, const void *values, size_t size,
                       uint16_t type)
{
    if (!writing->bytes)
        return;
    void *place = memcpy(writing->bytes + (offset - writing->origin), values, size);
    if (writing->swapped)
        swap_values(place, size, type);
}

static const void *low_bytes(const uint64_t *number, size_t size)
{
    return (const uint8_t *)number + (HOST_IS_BIG_ENDIAN ? sizeof *number - size : 0);
}

static void put_number(const directory_writing *writing, uint64_t offset, uint64_t number, size_t size)
{
    put_values(writing, offset, low_bytes(&number, size), size,
               size == 2   ? TIFF_SHORT
               : size == 4 ? TIFF_LONG
                           : TIFF_LONG8);
}

/* Returns the offset of its end. */
static uint64_t put_directory(const directory_writing *writing, uint64_t start, const tiff_tag *tags, size_t count)
{
    const field_sizes sizes = writing->sizes;
    put_number(writing, start, count, sizes.entry_count);
    uint64_t entry = start + sizes.entry_count, end = entry + count * sizes.entry + sizes.word;
    for (const tiff_tag *tag = tags; tag < tags + count; tag++, entry += sizes.entry) {
        const dwt_bytes values = tag_bytes(tag);
        const uint64_t field = entry + 4 + sizes.word;
        put_number(writing, entry, tag->number, 2);
        put_number(writing, entry + 2, tag->type, 2);
        put_number(writing, entry + 4, tag->count, sizes.word);
        put_values(writing, values.size <= sizes.word ? field : end, values.data, values.size, tag->type);
        if (values.size > sizes.word) {
            put_number(writing, field, end, sizes.word);
            end += values.size + values.size % 2;
        }
    }
    return end;
}

static uint64_t put_directories(directory_writing *writing, uint64_t offset)
{
    for (size_t first = 0, end = 0; first < writing->count; first = end) {
        while (end < writing->count && writing->tags[end].directory == writing->tags[first].directory)
            end++;
        writing->starts[writing->tags[first].directory] = offset;
        offset = put_directory(writing, offset, &writing->tags[first], end - first);
    }
    return offset;
}

static int compare_tags(const void *a, const void *b)
{
    const tiff_tag *first = a, *second = b;
    return first->directory != second->directory ? (int)first->directory - (int)second->directory
                                                 : first->number - second->number;
}

static void choose_tags(directory_writing *writing, const tag_list *list, uint32_t kinds)
{
    bool used[DIRECTORIES] = {false};
    for (const tiff_tag *tag = list->tags; tag < list->tags + list->count; tag++)
        if (tag_kind(tag) & kinds) {
            writing->tags[writing->count++] = *tag;
            used[tag->directory] = true;
        }
    const size_t word = writing->sizes.word;
    for (tag_directory child = DIRECTORIES - 1; child > DIRECTORY_MAIN; child--)
        if (used[child]) {
            writing->tags[writing->count++] =
                (tiff_tag){pointers[child].parent, pointers[child].number, word == 8 ? TIFF_IFD8 : TIFF_LONG, 1,
                           (void *)low_bytes(&writing->starts[child], word)};
            used[pointers[child].parent] = true;
        }
    qsort(writing->tags, writing->count, sizeof *writing->tags, compare_tags);
}

/* The bytes start at `origin`, and are 0 up to the directory. */
static dwt_bytes write_from(tag_list *list, uint32_t kinds, uint64_t origin, uint64_t offset, bool bigtiff,
                            bool big_endian)
{
    if (!(tags_kinds(list) & kinds))
        return (dwt_bytes){0};
    directory_writing writing = {.tags = calloc(list->count + DIRECTORIES, sizeof *writing.tags),
                                 .sizes = sizes_of(bigtiff),
                                 .origin = origin,
                                 .swapped = big_endian != HOST_IS_BIG_ENDIAN};
    size_t size = 0;
    if (writing.tags) {
        choose_tags(&writing, list, kinds);
        size = put_directories(&writing, offset) - origin;
        writing.bytes = calloc(size + 1, 1);
        put_directories(&writing, offset);
    }
    free(writing.tags);
    list->no_memory |= !writing.bytes;
    return (dwt_bytes){writing.bytes, writing.bytes ? size : 0};
}

dwt_bytes directory_write(tag_list *list, uint32_t kinds, uint64_t offset, bool bigtiff, bool big_endian)
{
    return write_from(list, kinds, offset, offset, bigtiff, big_endian);
}

dwt_bytes directory_write_file(tag_list *list, uint32_t kinds)
{
    const dwt_bytes file = write_from(list, kinds, 0, HEADER_SIZE, false, HOST_IS_BIG_ENDIAN);
    if (file.data)
        memcpy((void *)file.data, HOST_IS_BIG_ENDIAN ? "MM\0*\0\0\0\x08" : "II*\0\x08\0\0\0", HEADER_SIZE);
    return file;
}
