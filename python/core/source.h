/* Coded bytes: any buffer, or an open file as libdwt._sources describes it. */
#ifndef PYTHON_CORE_SOURCE_H
#define PYTHON_CORE_SOURCE_H

#include "python/core/core.h"

typedef struct source {
    dwt_input input;  /* its size is set for an open file too */
    Py_buffer view;   /* holds a buffer in place */
    PyObject *reader; /* of an open file that is not in memory; borrowed */
    uint32_t reduce;  /* of File.reduced() */
} source;

/* The source must start as zeros, and be closed even if this fails. The object must outlast it. */
bool source_open(source *self, PyObject *object);
void source_close(source *self);

/* The exception for a call that failed: the reader's own, if that was the cause. NULL if it could not be made. */
PyObject *source_failure(const source *self, dwt_status status, const char *message);

/* As call_end(), with source_failure(). */
struct call;
bool source_end_call(const source *self, struct call *ended, dwt_status status);

#endif
