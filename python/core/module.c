#include <pthread.h>

#include "python/core/call.h"
#include "python/core/device.h"
#include "python/core/errors.h"
#include "python/core/interrupt.h"
#include "python/core/room.h"

static PyMethodDef functions[] = {
    {"allocate", core_allocate, METH_VARARGS, NULL},
    {"band_region", core_band_region, METH_VARARGS, NULL},
    {"count_gpus", core_count_gpus, METH_NOARGS, NULL},
    {"decode", core_decode, METH_VARARGS, NULL},
    {"describe", core_describe, METH_VARARGS, NULL},
    {"encode", core_encode, METH_VARARGS, NULL},
    {"export_tensor", core_export_tensor, METH_VARARGS, NULL},
    {"import_tensor", core_import_tensor, METH_O, NULL},
    {"layout", core_layout, METH_VARARGS, NULL},
    {"metadata", core_metadata, METH_O, NULL},
    {"open", core_open, METH_VARARGS, NULL},
    {"submit", core_submit, METH_VARARGS, NULL},
    {"synchronize", core_synchronize, METH_VARARGS, NULL},
    {"ticket_done", core_ticket_done, METH_O, NULL},
    {"ticket_failures", core_ticket_failures, METH_O, NULL},
    {"transcode", core_transcode, METH_VARARGS, NULL},
    {"transform", core_transform, METH_VARARGS, NULL},
    {"trim", core_trim, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, .m_name = "libdwt._core", .m_doc = "The calls into the C library. Private.",
    .m_size = -1,          .m_methods = functions,
};

static void start_child(void)
{
    call_abandon_contexts();
    device_abandon_allocators();
    interrupt_adopt_thread();
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void)
{
    if (!errors_start() || !interrupt_start() || !room_start())
        return NULL;
    if (pthread_atfork(NULL, NULL, start_child) != 0)
        return PyErr_NoMemory();
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "version", dwt_version()) < 0)
        Py_CLEAR(module);
    return module;
}
