#include "python/core/errors.h"

static PyObject *errors_module;

bool errors_start(void)
{
    errors_module = PyImport_ImportModule("libdwt._errors");
    return errors_module;
}

/* A message may quote bytes of the file, so it is passed as bytes. */
PyObject *errors_make(dwt_status status, const char *message)
{
    return PyObject_CallMethod(errors_module, "from_status", "iy", (int)status,
                               message && *message ? message : dwt_status_name(status));
}

void errors_raise(PyObject *exception)
{
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
}

PyObject *errors_catch(void)
{
    PyObject *type, *exception, *traceback;
    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    if (traceback)
        PyException_SetTraceback(exception, traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return exception;
}

bool errors_record(PyObject *failures, Py_ssize_t index, PyObject *exception)
{
    PyObject *key = exception ? PyLong_FromSsize_t(index) : NULL;
    const bool is_recorded = key && PyDict_SetItem(failures, key, exception) == 0;
    Py_XDECREF(key);
    Py_XDECREF(exception);
    return is_recorded;
}

bool errors_warn(const char *message)
{
    PyObject *result = PyObject_CallMethod(errors_module, "warn_of", "y", message);
    const bool went_on = result;
    Py_XDECREF(result);
    return went_on;
}
