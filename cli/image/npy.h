/* NumPy's .npy files: their headers, and their elements as planes of int32 or float32. */
#ifndef DWT_CLI_NPY_H
#define DWT_CLI_NPY_H

#include "cli/io/sink.h"

enum {
    NPY_MAX_RANK = 32,
    NPY_MAX_PLANES = 4, /* a longer last axis is more likely the rows of a stack than a picture's components */
};

/* In a file the planes are the last axis, as a picture's components are; in memory they follow one another. */
typedef struct npy_array {
    uint32_t rank;
    uint32_t shape[NPY_MAX_RANK];
    uint32_t width, height, planes;
    bool is_float;
    void *data;
} npy_array;

/* How a file stores its elements. */
typedef struct npy_storage {
    char kind; /* b, i, u or f */
    uint32_t size;
    bool big_endian, fortran_order;
    bool is_cut; /* why the header was refused */
    const uint8_t *elements;
} npy_storage;

static inline uint64_t npy_elements(const npy_array *array)
{
    return (uint64_t)array->width * array->height * array->planes;
}

bool npy_recognise(const io_source *source);

/* Sets all but the array's data. It is float if the file is. */
bool npy_read_header(const io_source *source, uint32_t most_planes, npy_array *array, npy_storage *storage,
                     io_report *report);

/* Fails at the first element that the array's type cannot hold exactly. */
bool npy_read_elements(const npy_storage *storage, const npy_array *array, io_report *report);

/* For elements in the host's byte order. Takes only the array's rank and shape. */
bool npy_write_header(io_sink *sink, const npy_array *array, char kind, size_t size);

bool npy_write(const npy_array *array, io_outputs *outputs, const char *path);

#endif
