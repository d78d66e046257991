#include "python/core/call.h"

#include <stdlib.h>
#include <string.h>

#include "python/core/errors.h"
#include "python/core/interrupt.h"

enum {
    MOST_IDLE = 64,               /* more than the threads of Python's default executor */
    MOST_KEPT_SCRATCH = 64 << 20, /* holds a 4k frame of 16-bit RGB */
};

static call *idle; /* the last used first */
static dwt_pool *shared_threads;

static void keep_warning(void *user, dwt_message_level level, const char *message)
{
    call *self = user;
    if (level != DWT_MESSAGE_WARNING || self->warning_count == MOST_WARNINGS)
        return;
    for (size_t i = 0; i < self->warning_count; i++)
        if (strcmp(self->warnings[i], message) == 0)
            return;
    char *copy = strdup(message);
    if (copy)
        self->warnings[self->warning_count++] = copy;
}

void call_drop_warnings(call *self)
{
    while (self->warning_count)
        free(self->warnings[--self->warning_count]);
}

static void destroy_list(call *first)
{
    PyThreadState *state = PyEval_SaveThread();
    for (call *next; first; first = next) {
        next = first->next_idle;
        dwt_context_destroy(first->context);
        call_drop_warnings(first);
        free(first->scratch);
        free(first);
    }
    PyEval_RestoreThread(state);
}

static call *create(const placement *where)
{
    if (!where->threads && !shared_threads)
        shared_threads = dwt_pool_create(0);
    call *self = calloc(1, sizeof *self);
    if (!self) {
        PyErr_NoMemory();
        return NULL;
    }
    self->where = *where;
    dwt_context_options options = DWT_CONTEXT_DEFAULTS;
    /* Never AUTO: once CUDA has started, a process's forked children cannot use it. */
    options.backend = where->device == ON_CPU ? DWT_BACKEND_CPU : DWT_BACKEND_CUDA;
    options.device = where->device == ON_CPU ? 0 : (uint32_t)where->device;
    options.threads = where->threads;
    options.pool = where->threads ? NULL : shared_threads;
    options.max_pixels = where->max_pixels;
    options.on_message = keep_warning;
    options.user = self;
    PyThreadState *state = PyEval_SaveThread();
    const dwt_status status = dwt_context_create(&options, &self->context);
    PyEval_RestoreThread(state);
    if (status == DWT_OK)
        return self;
    errors_raise(errors_make(status, dwt_context_error(self->context)));
    destroy_list(self);
    return NULL;
}

static bool suits(const call *self, const placement *where)
{
    return self->where.device == where->device && self->where.threads == where->threads &&
           self->where.max_pixels == where->max_pixels;
}

call *call_begin(const placement *where)
{
    call **link = &idle;
    size_t passed = 0;
    for (; *link && !suits(*link, where) && passed < MOST_IDLE; link = &(*link)->next_idle)
        passed++;
    call *self = *link;
    if (self && suits(self, where)) {
        *link = self->next_idle;
    } else {
        *link = NULL;
        destroy_list(self);
        self = create(where);
    }
    if (self)
        dwt_context_set_stream(self->context, (void *)(uintptr_t)where->stream);
    return self;
}

dwt_status call_run_to_end(call *self, call_work work, void *user)
{
    PyThreadState *state = PyEval_SaveThread();
    /* The library forgets a cancel from before its call, and dropping the GIL may have let another thread run first. */
    const dwt_status status = interrupt_has_come(self->context) ? DWT_ERROR_CANCELLED : work(self, user);
    PyEval_RestoreThread(state);
    return status;
}

dwt_status call_run(call *self, call_work work, void *user)
{
    for (;;) {
        const bool is_watched = interrupt_watch(self->context);
        const bool came_earlier = is_watched && PyErr_CheckSignals() < 0;
        const dwt_status status = came_earlier ? DWT_ERROR_CANCELLED : call_run_to_end(self, work, user);
        const bool was_interrupted = is_watched && interrupt_unwatch();
        if (!was_interrupted || status == DWT_OK || PyErr_Occurred())
            return status;
    }
}

uint8_t *call_scratch(call *self, size_t size)
{
    if (size > self->scratch_size) {
        free(self->scratch);
        self->scratch = malloc(size);
        self->scratch_size = self->scratch ? size : 0;
    }
    return self->scratch;
}

bool call_end(call *self, dwt_status status)
{
    if (status != DWT_OK && !PyErr_Occurred())
        errors_raise(errors_make(status, dwt_context_error(self->context)));
    for (size_t i = 0; i < self->warning_count && !PyErr_Occurred(); i++)
        errors_warn(self->warnings[i]);
    call_drop_warnings(self);
    if (self->scratch_size > MOST_KEPT_SCRATCH) {
        free(self->scratch);
        self->scratch = NULL;
        self->scratch_size = 0;
    }
    self->next_idle = idle;
    idle = self;
    return !PyErr_Occurred();
}

void call_abandon_contexts(void)
{
    idle = NULL;
    shared_threads = NULL;
}

PyObject *core_trim(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    call *first = idle;
    idle = NULL;
    destroy_list(first);
    Py_RETURN_NONE;
}
