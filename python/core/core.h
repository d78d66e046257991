/* The functions of libdwt._core. python/libdwt/_core.pyi gives their arguments and results. */
#ifndef PYTHON_CORE_CORE_H
#define PYTHON_CORE_CORE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "dwt/dwt.h"

PyObject *core_allocate(PyObject *module, PyObject *args);
PyObject *core_band_region(PyObject *module, PyObject *args);
PyObject *core_count_gpus(PyObject *module, PyObject *args);
PyObject *core_decode(PyObject *module, PyObject *args);
PyObject *core_describe(PyObject *module, PyObject *args);
PyObject *core_encode(PyObject *module, PyObject *args);
PyObject *core_export_tensor(PyObject *module, PyObject *args);
PyObject *core_import_tensor(PyObject *module, PyObject *capsule);
PyObject *core_layout(PyObject *module, PyObject *args);
PyObject *core_metadata(PyObject *module, PyObject *object);
PyObject *core_open(PyObject *module, PyObject *args);
PyObject *core_submit(PyObject *module, PyObject *args);
PyObject *core_synchronize(PyObject *module, PyObject *args);
PyObject *core_ticket_done(PyObject *module, PyObject *capsule);
PyObject *core_ticket_failures(PyObject *module, PyObject *capsule);
PyObject *core_transcode(PyObject *module, PyObject *args);
PyObject *core_transform(PyObject *module, PyObject *args);
PyObject *core_trim(PyObject *module, PyObject *args);

#endif
