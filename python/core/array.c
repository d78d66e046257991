#include "python/core/array.h"

static bool open_on_device(array *self, PyObject *memory)
{
    unsigned long long address;
    PyObject *shape, *strides, *owner;
    if (!PyArg_ParseTuple(memory, "KO!O!O", &address, &PyTuple_Type, &shape, &PyTuple_Type, &strides, &owner))
        return false;
    self->memory = DWT_MEMORY_DEVICE;
    self->data = (char *)(uintptr_t)address;
    self->axes = (int)PyTuple_Size(shape);
    for (int i = 0; i < self->axes && i < MOST_AXES && PyTuple_Size(strides) == self->axes; i++) {
        self->shape[i] = PyLong_AsSsize_t(PyTuple_GetItem(shape, i));
        self->strides[i] = PyLong_AsSsize_t(PyTuple_GetItem(strides, i));
    }
    return !PyErr_Occurred();
}

static bool open_on_host(array *self, PyObject *memory)
{
    if (PyObject_GetBuffer(memory, &self->view, PyBUF_STRIDES) < 0)
        return false;
    self->memory = DWT_MEMORY_HOST;
    self->data = self->view.buf;
    self->axes = self->view.ndim;
    for (int i = 0; i < self->axes && i < MOST_AXES; i++) {
        self->shape[i] = self->view.shape[i];
        self->strides[i] = self->view.strides[i];
    }
    return true;
}

bool array_open(array *self, PyObject *described)
{
    PyObject *memory;
    int type;
    if (!PyArg_ParseTuple(described, "Oi", &memory, &type) ||
        !(PyTuple_Check(memory) ? open_on_device(self, memory) : open_on_host(self, memory)))
        return false;
    self->type = (dwt_sample_type)type;
    for (int i = 0; i < self->axes && i < MOST_AXES; i++) {
        if (self->shape[i] > UINT32_MAX) {
            PyErr_Format(PyExc_ValueError, "an axis of the array's shape is too long: %zd", self->shape[i]);
            return false;
        }
        /* An axis of one may have any stride, and the library has its own default for 0. */
        if (self->shape[i] == 1)
            self->strides[i] = 0;
    }
    return true;
}

void array_close(array *self)
{
    PyBuffer_Release(&self->view);
}

bool array_as_image(const array *self, int first_axis, bool channels_first, dwt_image *image)
{
    const int axes = self->axes - first_axis;
    if (axes != 2 && axes != 3) {
        PyErr_Format(PyExc_ValueError, "the array's shape must be (%sH, W) or (%s%s), but it has %d axes",
                     first_axis ? "N, " : "", first_axis ? "N, " : "", channels_first ? "C, H, W" : "H, W, C",
                     self->axes);
        return false;
    }
    const int rows = first_axis + (axes == 3 && channels_first), channels = first_axis + (channels_first ? 0 : 2);
    image->height = (uint32_t)self->shape[rows];
    image->width = (uint32_t)self->shape[rows + 1];
    image->components = axes == 3 ? (uint32_t)self->shape[channels] : 1;
    image->row_stride = self->strides[rows];
    image->pixel_stride = self->strides[rows + 1];
    image->component_stride = axes == 3 ? self->strides[channels] : 0;
    image->type = self->type;
    image->memory = self->memory;
    image->data = self->data;
    return true;
}
