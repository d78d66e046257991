/* An array on the host or a GPU, as libdwt._arrays describes it once it has checked the type and the strides. */
#ifndef PYTHON_CORE_ARRAY_H
#define PYTHON_CORE_ARRAY_H

#include "python/core/core.h"

enum {
    MOST_AXES = 4 /* of a batch of pictures */
};

typedef struct array {
    Py_buffer view; /* holds a host array in place */
    char *data;
    int axes;
    Py_ssize_t shape[MOST_AXES], strides[MOST_AXES];
    dwt_sample_type type;
    dwt_memory memory;
} array;

/* The array must start as zeros, and be closed even if this fails. */
bool array_open(array *self, PyObject *described);
void array_close(array *self);

/* Sets the size, type and pixels of an image from the two or three axes that start at `first_axis`. */
bool array_as_image(const array *self, int first_axis, bool channels_first, dwt_image *image);

#endif
