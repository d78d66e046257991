/* A bytes object that a file is written straight into, and that is then cut to the file's length. */
#ifndef PYTHON_CORE_ROOM_H
#define PYTHON_CORE_ROOM_H

#include "python/core/core.h"

bool room_start(void);

/* Its contents are not set. NULL with an exception. */
PyObject *room_make(size_t capacity);

/* Takes over the only reference to the room, and gives its first `size` bytes. NULL with an exception. */
PyObject *room_cut(PyObject *room, size_t size);

#endif
