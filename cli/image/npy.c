/* A .npy file is a magic string, a version, a length, a Python dictionary of that length, and the elements. */
#include "cli/image/npy.h"

#include "cli/image/formats.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MAGIC_SIZE = 6,
    HEADER_ALIGNMENT = 64,
    ELEMENT_SIZE = 4,
    PIECE_ELEMENTS = 1 << 15,
};

static const char magic[] = "\x93NUMPY";

bool npy_recognise(const io_source *source)
{
    return source_starts_with(source, magic, MAGIC_SIZE);
}

static uint64_t load_integer(const uint8_t *bytes, uint32_t size, bool big_endian)
{
    uint64_t value = 0;
    for (uint32_t i = 0; i < size; i++)
        value = value << 8 | bytes[big_endian ? i : size - 1 - i];
    return value;
}

static bool take_quote(text_cursor *text)
{
    return text_take(text, "'") || text_take(text, "\"");
}

/* Moves to the value of a key of the dictionary. */
static bool find_key(text_cursor *text, const char *key)
{
    const uint8_t *found = memmem(text->at, (size_t)(text->end - text->at), key, strlen(key));
    if (found)
        text->at = found + strlen(key);
    return found && take_quote(text) && text_take(text, ":");
}

static bool parse_type(text_cursor text, npy_storage *storage, io_report *report)
{
    if (!find_key(&text, "descr"))
        return report_fail(report, "the .npy header gives no type");
    if (!take_quote(&text))
        return report_fail(report, "holds records (a structured type), not numbers");
    char name[16] = "";
    for (size_t i = 0; i + 1 < sizeof name && text.at < text.end && !strchr("'\"", *text.at); i++)
        name[i] = (char)*text.at++;
    static const char *const known[] = {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"};
    const char *type = name + strspn(name, "<>|=");
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(type, known[i]) == 0) {
            storage->kind = type[0];
            storage->size = (uint32_t)(type[1] - '0');
            storage->big_endian = name[0] == '>' || (name[0] != '<' && HOST_IS_BIG_ENDIAN);
            return true;
        }
    return report_fail(report, "holds %s elements ('%s'); save it as int32 or float32",
                       type[0] == 'c'   ? "complex"
                       : type[0] == 'O' ? "object"
                                        : "unsupported",
                       name);
}

static bool parse_shape(text_cursor text, npy_array *array)
{
    if (!find_key(&text, "shape") || !text_take(&text, "("))
        return false;
    for (array->rank = 0; !text_take(&text, ")"); text_take(&text, ","))
        if (array->rank == NPY_MAX_RANK || !text_number(&text, &array->shape[array->rank++]))
            return false;
    return true;
}

/* Beyond a picture's own axes, those of length 1 change nothing. */
static bool find_planes(npy_array *array, uint32_t most, io_report *report)
{
    const uint32_t *axes = array->shape;
    uint32_t count = array->rank;
    for (uint32_t i = 0; i < count; i++)
        if (axes[i] == 0)
            return report_fail(report, "the array is empty");
    while (count > 2 && axes[count - 1] == 1)
        count--;
    for (; count > 2 && axes[0] == 1 && (count > 3 || axes[2] > most); count--)
        axes++;
    if (count > 3 || (count == 3 && axes[2] > most))
        return report_fail(report, "the array has rank %u; it needs (height, width), or (height, width, at most %u)",
                           array->rank, most);
    array->height = count >= 2 ? axes[0] : 1;
    array->width = count >= 2 ? axes[1] : count == 1 ? axes[0] : 1;
    array->planes = count == 3 ? axes[2] : 1;
    return true;
}

bool npy_read_header(const io_source *source, uint32_t most_planes, npy_array *array, npy_storage *storage,
                     io_report *report)
{
    const uint32_t length_size = source->size > MAGIC_SIZE && source->bytes[MAGIC_SIZE] == 1 ? 2 : 4;
    const size_t start = MAGIC_SIZE + 2 + length_size;
    const uint64_t end =
        source->size < start ? start : start + load_integer(source->bytes + MAGIC_SIZE + 2, length_size, false);
    storage->is_cut = end > source->size;
    if (storage->is_cut)
        return report_fail(report, "the file is cut short in its header");
    const text_cursor header = {source->bytes + start, source->bytes + end};
    text_cursor order = header;
    if (!parse_type(header, storage, report))
        return false;
    if (!parse_shape(header, array) || !find_key(&order, "fortran_order"))
        return report_fail(report, "the .npy header gives no valid shape or order");
    storage->fortran_order = text_take(&order, "True");
    storage->elements = header.end;
    array->is_float = storage->kind == 'f';
    if (!find_planes(array, most_planes, report))
        return false;
    storage->is_cut = (uint64_t)array->width * array->height > (source->size - end) / storage->size / array->planes;
    if (storage->is_cut)
        return report_fail(report, "the file is cut short: it is too small for its shape");
    return true;
}

/* A long double holds any 64-bit integer exactly. */
static long double element_value(const npy_storage *storage, uint64_t index)
{
    const union {
        uint64_t bits;
        double value;
    } wide = {load_integer(storage->elements + index * storage->size, storage->size, storage->big_endian)};
    assert(storage->size > 0);
    const uint64_t sign = UINT64_C(1) << (8 * storage->size - 1);
    if (storage->kind == 'f')
        return storage->size == 8 ? wide.value : sample_value((int32_t)wide.bits, float_type_for(8 * storage->size));
    return storage->kind == 'i' ? (long double)(int64_t)((wide.bits ^ sign) - sign) : (long double)wide.bits;
}

static bool store_exactly(const npy_array *array, uint64_t index, long double value)
{
    if (array->is_float) {
        ((float *)array->data)[index] = (float)value;
        return (float)value == value || isnan(value);
    }
    if (!(value >= INT32_MIN && value <= INT32_MAX))
        return false;
    ((int32_t *)array->data)[index] = (int32_t)value;
    return (int32_t)value == value;
}

static bool fail_inexact(const npy_storage *storage, const npy_array *array, uint64_t x, uint64_t y, long double value,
                         io_report *report)
{
    const char *kind = storage->kind == 'f' ? "float" : storage->kind == 'i' ? "int" : "uint";
    const char *wanted = array->is_float ? "float32" : "int32";
    return report_fail(report, "the %s%u value %.17Lg in row %zu, column %zu is not exactly a%s %s; use astype('%s')",
                       kind, 8 * storage->size, value, (size_t)y, (size_t)x, array->is_float ? "" : "n", wanted,
                       wanted);
}

bool npy_read_elements(const npy_storage *storage, const npy_array *array, io_report *report)
{
    if (storage->kind == (array->is_float ? 'f' : 'i') && storage->size == ELEMENT_SIZE && array->planes == 1 &&
        storage->big_endian == HOST_IS_BIG_ENDIAN && !storage->fortran_order) {
        memcpy(array->data, storage->elements, npy_elements(array) * ELEMENT_SIZE);
        return true;
    }
    for (uint64_t plane = 0, next = 0; plane < array->planes; plane++)
        for (uint64_t y = 0; y < array->height; y++)
            for (uint64_t x = 0; x < array->width; x++) {
                const long double value =
                    element_value(storage, storage->fortran_order ? (plane * array->width + x) * array->height + y
                                                                  : (y * array->width + x) * array->planes + plane);
                if (!store_exactly(array, next++, value))
                    return fail_inexact(storage, array, x, y, value, report);
            }
    return true;
}

bool npy_write_header(io_sink *sink, const npy_array *array, char kind, size_t size)
{
    char text[128 + 12 * NPY_MAX_RANK];
    int length = snprintf(text, sizeof text, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                          HOST_IS_BIG_ENDIAN ? '>' : '<', kind, size);
    for (uint32_t i = 0; i < array->rank; i++)
        length += snprintf(text + length, sizeof text - length, "%u, ", array->shape[i]);
    length += snprintf(text + length, sizeof text - length, ")}");
    const int before = MAGIC_SIZE + 4,
              padded = (before + length) / HEADER_ALIGNMENT * HEADER_ALIGNMENT + HEADER_ALIGNMENT - before;
    return sink_print(sink, "%s%c%c%c%c%-*s\n", magic, 1, 0, padded & 0xff, padded >> 8, padded - 1, text);
}

static bool write_interleaved(io_sink *sink, const npy_array *array)
{
    const uint64_t pixels = (uint64_t)array->width * array->height, step = PIECE_ELEMENTS / array->planes;
    uint32_t piece[PIECE_ELEMENTS];
    for (uint64_t done = 0; done < pixels; done += step) {
        const size_t count = smaller(step, pixels - done);
        for (uint32_t plane = 0; plane < array->planes; plane++)
            spread_samples(piece + plane, array->planes, (const uint32_t *)array->data + plane * pixels + done, count,
                           ELEMENT_SIZE);
        if (!sink_append(sink, piece, count * array->planes * ELEMENT_SIZE))
            return false;
    }
    return true;
}

bool npy_write(const npy_array *array, io_outputs *outputs, const char *path)
{
    io_sink *sink = sink_open(outputs, path, SINK_IN_ORDER);
    return sink && npy_write_header(sink, array, array->is_float ? 'f' : 'i', ELEMENT_SIZE) &&
           write_interleaved(sink, array) && sink_close(sink);
}
