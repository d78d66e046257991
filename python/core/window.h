/* A region as Python gives it: slices of the reduced picture, which may be open-ended, negative or too long. */
#ifndef PYTHON_CORE_WINDOW_H
#define PYTHON_CORE_WINDOW_H

#include "python/core/core.h"

typedef struct window {
    bool is_given;
    Py_ssize_t start[2], stop[2]; /* rows, then columns */
} window;

/* From None, a slice of rows, or a pair of slices. */
bool window_parse(window *self, PyObject *region);

/* The same pixels as a region at full resolution. False if there are none. It needs no GIL. */
bool window_place(const window *self, dwt_extent full, dwt_extent reduced, uint32_t reduce, dwt_region *region);

#endif
