/* GPUs, their streams, and the device memory of arrays that libdwt makes. */
#ifndef PYTHON_CORE_DEVICE_H
#define PYTHON_CORE_DEVICE_H

#include "python/core/call.h"

/* Counted apart from Python's objects, since a DLPack consumer may let go on any thread, without the GIL. */
typedef struct device_block device_block;

/* One more reference to the block in a capsule from core_allocate(); NULL with an exception. */
device_block *device_retain(PyObject *capsule);
void device_release(device_block *block);

/* A call_work that returns once what is on the call's stream has ended. */
dwt_status device_await_stream(call *running, void *unused);

/* In the child of a fork(). */
void device_abandon_allocators(void);

#endif
