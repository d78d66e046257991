/* DLPack capsules in and out, for arrays on a GPU. The structs follow the layout of its ABI, major version 1. */
#include <stdlib.h>

#include "python/core/device.h"

enum {
    DEVICE_CUDA = 2,
    FLAG_READ_ONLY = 1,
    FLAG_IS_COPIED = 2,
};

static const char legacy_name[] = "dltensor", versioned_name[] = "dltensor_versioned";

typedef struct tensor {
    void *data;
    int32_t device_type, device;
    int32_t axes;
    uint8_t type_code, bits;
    uint16_t lanes;
    int64_t *shape, *strides; /* strides count elements; NULL means no gaps, in C's order */
    uint64_t byte_offset;
} tensor;

typedef struct legacy_tensor {
    tensor contents;
    void *manager;
    void (*deleter)(struct legacy_tensor *);
} legacy_tensor;

typedef struct versioned_tensor {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct versioned_tensor *);
    uint64_t flags;
    tensor contents;
} versioned_tensor;

typedef struct exported {
    union {
        legacy_tensor legacy;
        versioned_tensor versioned;
    };
    int64_t shape_and_strides[];
} exported;

static PyObject *tuple_of(const int64_t *values, int32_t count)
{
    PyObject *tuple = PyTuple_New(count);
    for (int32_t i = 0; tuple && i < count; i++) {
        PyObject *value = PyLong_FromLongLong(values[i]);
        if (!value || PyTuple_SetItem(tuple, i, value) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

/* The capsule is left unconsumed: whoever holds it holds the memory, and its destructor tells the producer. */
PyObject *core_import_tensor(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    const tensor *found;
    uint64_t flags = 0;
    if (PyCapsule_IsValid(capsule, versioned_name)) {
        const versioned_tensor *versioned = PyCapsule_GetPointer(capsule, versioned_name);
        if (versioned->major != 1)
            return PyErr_Format(PyExc_BufferError, "DLPack %u is not supported", (unsigned)versioned->major);
        found = &versioned->contents;
        flags = versioned->flags;
    } else {
        const legacy_tensor *legacy = PyCapsule_GetPointer(capsule, legacy_name);
        if (!legacy)
            return NULL;
        found = &legacy->contents;
    }
    return Py_BuildValue("KNNiiN", (unsigned long long)(uintptr_t)found->data + found->byte_offset,
                         tuple_of(found->shape, found->axes),
                         found->strides ? tuple_of(found->strides, found->axes) : Py_NewRef(Py_None),
                         found->lanes == 1 ? found->type_code : -1, found->bits,
                         PyBool_FromLong(!(flags & (FLAG_READ_ONLY | FLAG_IS_COPIED))));
}

static void delete_legacy(legacy_tensor *self)
{
    device_release(self->manager);
    free(self);
}

static void delete_versioned(versioned_tensor *self)
{
    device_release(self->manager);
    free(self);
}

/* A consumer renames the capsule, and then calls the deleter itself. */
static void free_unconsumed(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, versioned_name))
        delete_versioned(PyCapsule_GetPointer(capsule, versioned_name));
    else if (PyCapsule_IsValid(capsule, legacy_name))
        delete_legacy(PyCapsule_GetPointer(capsule, legacy_name));
}

PyObject *core_export_tensor(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *owner, *shape_and_strides;
    unsigned long long address;
    int is_versioned;
    tensor contents = {.device_type = DEVICE_CUDA, .lanes = 1};
    if (!PyArg_ParseTuple(args, "OKO!bbip", &owner, &address, &PyTuple_Type, &shape_and_strides, &contents.type_code,
                          &contents.bits, &contents.device, &is_versioned))
        return NULL;
    const Py_ssize_t count = PyTuple_Size(shape_and_strides);
    exported *self = malloc(sizeof *self + count * sizeof(int64_t));
    if (!self)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++)
        self->shape_and_strides[i] = PyLong_AsLongLong(PyTuple_GetItem(shape_and_strides, i));
    device_block *block = PyErr_Occurred() ? NULL : device_retain(owner);
    if (!block) {
        free(self);
        return NULL;
    }
    contents.data = (void *)(uintptr_t)address;
    contents.axes = (int32_t)(count / 2);
    contents.shape = self->shape_and_strides;
    contents.strides = self->shape_and_strides + contents.axes;
    if (is_versioned)
        self->versioned = (versioned_tensor){1, 0, block, delete_versioned, 0, contents};
    else
        self->legacy = (legacy_tensor){contents, block, delete_legacy};
    PyObject *capsule = PyCapsule_New(self, is_versioned ? versioned_name : legacy_name, free_unconsumed);
    if (!capsule) {
        device_release(block);
        free(self);
    }
    return capsule;
}
