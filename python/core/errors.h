/* The library's statuses and warnings, as the exceptions of libdwt._errors. */
#ifndef PYTHON_CORE_ERRORS_H
#define PYTHON_CORE_ERRORS_H

#include "python/core/core.h"

bool errors_start(void);

/* An exception that is not yet raised; NULL if it could not be made. */
PyObject *errors_make(dwt_status status, const char *message);

/* Raises it, and takes over the reference. Accepts NULL from errors_make(). */
void errors_raise(PyObject *exception);

/* Takes the exception that is being raised, with its traceback. */
PyObject *errors_catch(void);

/* Sets failures[index], and takes over the reference. */
bool errors_record(PyObject *failures, Py_ssize_t index, PyObject *exception);

/* False if the program has made warnings errors. */
bool errors_warn(const char *message);

#endif
