#include "python/core/device.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "python/core/errors.h"

static const char capsule_name[] = "libdwt.device_block";

/* A context frees its memory when it is destroyed, so each GPU has one that only allocates, and lasts. */
typedef struct allocator {
    struct allocator *next;
    int device;
    dwt_context *context;
} allocator;

struct device_block {
    atomic_size_t users;
    dwt_context *context;
    void *pointer;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* of the list and its contexts. Its holder needs no GIL. */
static allocator *allocators;

void device_abandon_allocators(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    allocators = NULL;
}

/* With the lock held. */
static dwt_status allocate_block(device_block *block, int device, size_t size, char *message, size_t message_size)
{
    allocator *found = allocators;
    while (found && found->device != device)
        found = found->next;
    if (!found) {
        found = calloc(1, sizeof *found);
        if (!found)
            return DWT_ERROR_OUT_OF_MEMORY;
        /* The default back end starts the GPU with the first allocation, and tries again after a lack of memory. */
        dwt_context_options options = DWT_CONTEXT_DEFAULTS;
        options.device = (uint32_t)device;
        options.threads = 1;
        const dwt_status status = dwt_context_create(&options, &found->context);
        if (status != DWT_OK) {
            dwt_context_destroy(found->context);
            free(found);
            return status;
        }
        found->device = device;
        found->next = allocators;
        allocators = found;
    }
    block->context = found->context;
    const dwt_status status = dwt_allocate(found->context, DWT_MEMORY_DEVICE, size, &block->pointer);
    snprintf(message, message_size, "%s", dwt_context_error(found->context));
    return status;
}

device_block *device_retain(PyObject *capsule)
{
    device_block *block = PyCapsule_GetPointer(capsule, capsule_name);
    if (block)
        block->users++;
    return block;
}

/* cudaFree() waits for the device, so a consumer's kernels that are still queued keep their input. */
void device_release(device_block *block)
{
    if (atomic_fetch_sub(&block->users, 1) > 1)
        return;
    pthread_mutex_lock(&lock);
    dwt_free(block->context, block->pointer);
    pthread_mutex_unlock(&lock);
    free(block);
}

static void free_capsule(PyObject *capsule)
{
    device_block *block = PyCapsule_GetPointer(capsule, capsule_name);
    PyThreadState *state = PyEval_SaveThread();
    device_release(block);
    PyEval_RestoreThread(state);
}

PyObject *core_allocate(PyObject *Py_UNUSED(module), PyObject *args)
{
    int device;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(args, "in", &device, &size))
        return NULL;
    device_block *block = calloc(1, sizeof *block);
    if (!block)
        return PyErr_NoMemory();
    block->users = 1;
    char message[512] = "";
    PyThreadState *state = PyEval_SaveThread();
    pthread_mutex_lock(&lock);
    const dwt_status status = allocate_block(block, device, size ? (size_t)size : 1, message, sizeof message);
    pthread_mutex_unlock(&lock);
    PyEval_RestoreThread(state);
    PyObject *capsule = status == DWT_OK ? PyCapsule_New(block, capsule_name, free_capsule) : NULL;
    if (capsule)
        return Py_BuildValue("NK", capsule, (unsigned long long)(uintptr_t)block->pointer);
    if (status != DWT_OK)
        errors_raise(errors_make(status, message));
    device_release(block);
    return NULL;
}

/* The library has no call that only waits. A transform in host memory comes after the stream, and returns when done. */
dwt_status device_await_stream(call *running, void *Py_UNUSED(unused))
{
    dwt_transform least = DWT_TRANSFORM_DEFAULTS;
    least.width = least.height = 1;
    least.levels = 0;
    int32_t sample = 0;
    return dwt_forward(running->context, &least, &sample, &sample);
}

PyObject *core_synchronize(PyObject *Py_UNUSED(module), PyObject *args)
{
    placement where = {0};
    call *running = PyArg_ParseTuple(args, "iK", &where.device, &where.stream) ? call_begin(&where) : NULL;
    return running && call_end(running, call_run(running, device_await_stream, NULL)) ? Py_NewRef(Py_None) : NULL;
}

static dwt_status count_gpus(call *running, void *count)
{
    const dwt_status status = dwt_count_devices(running->context, DWT_BACKEND_CUDA, count);
    return status == DWT_ERROR_NO_DEVICE ? DWT_OK : status;
}

PyObject *core_count_gpus(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    uint32_t count = 0;
    call *running = call_begin(&(placement){.device = ON_CPU});
    return running && call_end(running, call_run_to_end(running, count_gpus, &count)) ? PyLong_FromLong(count) : NULL;
}
