#include "python/core/source.h"

#include <string.h>

#include "python/core/errors.h"
#include "python/core/interrupt.h"
#include "python/core/options.h"

static const char capsule_name[] = "libdwt.file";

typedef struct open_file {
    source bytes; /* a reader is borrowed, so that the collector can free a cycle through its last exception */
    open_settings settings;
    dwt_pages *pages;
    dwt_file *file;
    pid_t process;
} open_file;

bool source_open(source *self, PyObject *object)
{
    self->input = (dwt_input)DWT_INPUT_DEFAULTS;
    if (!PyTuple_Check(object)) {
        if (PyObject_GetBuffer(object, &self->view, PyBUF_SIMPLE) < 0)
            return false;
        self->input.data = self->view.buf;
        self->input.size = (uint64_t)self->view.len;
        return true;
    }
    PyObject *capsule, *owner;
    const open_file *opened = PyArg_ParseTuple(object, "OOI", &capsule, &owner, &self->reduce)
                                  ? PyCapsule_GetPointer(capsule, capsule_name)
                                  : NULL;
    if (!opened)
        return false;
    self->input.file = opened->file;
    self->input.size = opened->bytes.input.size;
    self->reader = opened->bytes.reader;
    return true;
}

void source_close(source *self)
{
    PyBuffer_Release(&self->view);
}

PyObject *source_failure(const source *self, dwt_status status, const char *message)
{
    if (status != DWT_ERROR_IO || !self->reader)
        return errors_make(status, message);
    return PyObject_GetAttrString(self->reader, "failure");
}

bool source_end_call(const source *self, call *ended, dwt_status status)
{
    if (status != DWT_OK && !PyErr_Occurred())
        errors_raise(source_failure(self, status, dwt_context_error(ended->context)));
    return call_end(ended, status);
}

/* May run on the library's threads. */
static bool read_at(void *user, uint64_t offset, void *bytes, size_t size)
{
    PyObject *reader = user;
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result = PyObject_CallMethod(reader, "read", "Kn", (unsigned long long)offset, (Py_ssize_t)size);
    const bool is_read = result && PyBytes_Size(result) == (Py_ssize_t)size;
    if (is_read) {
        memcpy(bytes, PyBytes_AsString(result), size);
    } else if (PyErr_Occurred() && !interrupt_keep_exception()) {
        PyObject *exception = errors_catch();
        if (PyObject_SetAttrString(reader, "failure", exception) < 0)
            PyErr_Clear();
        Py_DECREF(exception);
    }
    Py_XDECREF(result);
    PyGILState_Release(state);
    return is_read;
}

static void free_file(open_file *self)
{
    /* In the child of a fork(), a thread that is gone may hold its locks. */
    if (self->process == getpid()) {
        dwt_file_close(self->file);
        dwt_pages_free(self->pages);
    }
    source_close(&self->bytes);
    PyMem_Free(self);
}

static void free_capsule(PyObject *capsule)
{
    free_file(PyCapsule_GetPointer(capsule, capsule_name));
}

static dwt_status open_page(call *running, void *user)
{
    open_file *self = user;
    dwt_input input = self->bytes.input;
    if (self->settings.page != UINT32_MAX) {
        const dwt_status status = self->pages ? DWT_OK : dwt_pages_find(running->context, &input, &self->pages);
        if (status != DWT_OK)
            return status;
        input.pages = self->pages;
        input.page = self->settings.page;
    }
    return dwt_file_open(running->context, &input, &self->settings.options, &self->file);
}

static bool open_reader(source *self, PyObject *reader)
{
    PyObject *size = PyObject_GetAttrString(reader, "size");
    if (!size)
        return false;
    self->reader = reader;
    self->input = (dwt_input)DWT_INPUT_DEFAULTS;
    self->input.size = PyLong_AsUnsignedLongLong(size);
    self->input.read_at = read_at;
    self->input.user = reader;
    Py_DECREF(size);
    return !PyErr_Occurred();
}

PyObject *core_open(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *bytes, *keywords, *capsule = NULL;
    int device;
    if (!PyArg_ParseTuple(args, "OO!i", &bytes, &PyDict_Type, &keywords, &device))
        return NULL;
    open_file *self = PyMem_Calloc(1, sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    self->process = getpid();
    if (options_for_open(&self->settings, keywords) &&
        (PyObject_CheckBuffer(bytes) ? source_open(&self->bytes, bytes) : open_reader(&self->bytes, bytes))) {
        self->settings.where.device = device;
        self->settings.options.copy_to_device = device != ON_CPU;
        call *running = call_begin(&self->settings.where);
        if (running && source_end_call(&self->bytes, running, call_run(running, open_page, self)))
            capsule = PyCapsule_New(self, capsule_name, free_capsule);
    }
    if (!capsule)
        free_file(self);
    return capsule;
}
