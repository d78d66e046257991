#include "python/core/room.h"

static PyObject *stream_type, *truncate_method, *value_method;

bool room_start(void)
{
    PyObject *io = PyImport_ImportModule("io");
    stream_type = io ? PyObject_GetAttrString(io, "BytesIO") : NULL;
    truncate_method = stream_type ? PyObject_GetAttrString(stream_type, "truncate") : NULL;
    value_method = truncate_method ? PyObject_GetAttrString(stream_type, "getvalue") : NULL;
    Py_XDECREF(io);
    return value_method;
}

PyObject *room_make(size_t capacity)
{
    /* glibc maps fresh pages for each large block until it has seen one as large freed, and rooms are freed cut. */
    static size_t largest;
    if (capacity > largest) {
        PyObject *example = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)capacity);
        if (!example)
            return NULL;
        Py_DECREF(example);
        largest = capacity;
    }
    return PyBytes_FromStringAndSize(NULL, (Py_ssize_t)capacity);
}

/* The limited API cannot shrink a bytes object. BytesIO does, without a copy, if it is the only owner. */
PyObject *room_cut(PyObject *room, size_t size)
{
    PyObject *stream = PyObject_CallFunctionObjArgs(stream_type, room, NULL);
    Py_DECREF(room);
    PyObject *length = stream ? PyObject_CallFunction(truncate_method, "On", stream, (Py_ssize_t)size) : NULL;
    PyObject *file = length ? PyObject_CallFunctionObjArgs(value_method, stream, NULL) : NULL;
    Py_XDECREF(length);
    Py_XDECREF(stream);
    return file;
}
