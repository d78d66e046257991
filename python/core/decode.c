/* Decoding. One picture is a batch of one, whose array lacks the first axis. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "python/core/array.h"
#include "python/core/errors.h"
#include "python/core/interrupt.h"
#include "python/core/options.h"
#include "python/core/source.h"
#include "python/core/window.h"

static const char ticket_name[] = "libdwt.ticket";

typedef struct picture {
    bool is_absent; /* Python could not read it, and has its error */
    source bytes;
    window wanted;
    dwt_decode_options options;
    dwt_image image;
    dwt_status status; /* of reading its headers. The library gets only those pictures that pass. */
    char *message;
} picture;

typedef struct batch {
    PyObject *arguments; /* keeps the sources and the array alive */
    decode_settings settings;
    array out;
    dwt_decode_item *items;
    size_t item_count;
    dwt_ticket *ticket;
    size_t count;
    picture pictures[];
} batch;

static void free_batch(batch *self)
{
    if (!self)
        return;
    if (self->ticket) {
        PyThreadState *state = PyEval_SaveThread();
        dwt_ticket_free(self->ticket);
        PyEval_RestoreThread(state);
    }
    for (size_t i = 0; i < self->count; i++) {
        source_close(&self->pictures[i].bytes);
        free(self->pictures[i].message);
    }
    array_close(&self->out);
    PyMem_Free((void *)self->settings.options.components);
    Py_DECREF(self->arguments);
    PyMem_Free(self);
}

static bool add_picture(batch *self, size_t index, PyObject *object, PyObject *region)
{
    picture *one = &self->pictures[index];
    one->is_absent = object == Py_None;
    if (!window_parse(&one->wanted, region) || (!one->is_absent && !source_open(&one->bytes, object)))
        return false;
    one->options = self->settings.options;
    one->options.reduce += one->bytes.reduce;
    one->image = (dwt_image)DWT_IMAGE_DEFAULTS;
    return true;
}

static bool aim_at_array(batch *self, PyObject *out, bool is_stacked)
{
    dwt_image image = DWT_IMAGE_DEFAULTS;
    if (!array_open(&self->out, out) || !array_as_image(&self->out, is_stacked, self->settings.channels_first, &image))
        return false;
    if ((is_stacked ? (size_t)self->out.shape[0] : 1) != self->count) {
        PyErr_Format(PyExc_ValueError, "the shape of out has room for %zd pictures, but there are %zu sources",
                     self->out.shape[0], self->count);
        return false;
    }
    for (size_t i = 0; i < self->count; i++) {
        self->pictures[i].image = image;
        self->pictures[i].image.data = self->out.data + (Py_ssize_t)i * self->out.strides[0];
    }
    return true;
}

static batch *make_batch(PyObject *args)
{
    PyObject *sources, *regions, *keywords, *out = NULL;
    int is_stacked = false, device = ON_CPU;
    unsigned long long stream = 0;
    if (!PyArg_ParseTuple(args, "O!OO!|OpiK", &PyTuple_Type, &sources, &regions, &PyDict_Type, &keywords, &out,
                          &is_stacked, &device, &stream))
        return NULL;
    const size_t count = (size_t)PyTuple_Size(sources);
    batch *self = PyMem_Calloc(1, sizeof *self + count * (sizeof(picture) + sizeof(dwt_decode_item)));
    if (!self) {
        PyErr_NoMemory();
        return NULL;
    }
    self->arguments = Py_NewRef(args);
    self->count = count;
    self->items = (dwt_decode_item *)(self->pictures + count);
    bool is_valid = options_for_decode(&self->settings, keywords);
    self->settings.where.device = device;
    self->settings.where.stream = stream;
    for (size_t i = 0; is_valid && i < count; i++) {
        PyObject *region = regions == Py_None ? Py_None : PyTuple_GetItem(regions, i);
        is_valid = region && add_picture(self, i, PyTuple_GetItem(sources, i), region);
    }
    if (is_valid && (!out || aim_at_array(self, out, is_stacked)))
        return self;
    free_batch(self);
    return NULL;
}

static bool note_status(picture *one, dwt_status status, const char *message)
{
    free(one->message);
    one->message = status == DWT_OK ? NULL : strdup(message);
    one->status = status;
    return status == DWT_OK;
}

static bool find_layout(dwt_context *context, picture *one, const dwt_decode_options *options, dwt_image *image)
{
    *image = (dwt_image)DWT_IMAGE_DEFAULTS;
    const dwt_status status = dwt_decode_layout(context, &one->bytes.input, options, image);
    return note_status(one, status, dwt_context_error(context));
}

static bool is_same_picture(const picture *one, const picture *other)
{
    const dwt_input *a = &one->bytes.input, *b = &other->bytes.input;
    return a->file == b->file && a->data == b->data && a->size == b->size && one->bytes.reduce == other->bytes.reduce;
}

/* Turns each window into a region. Windows of one file, one after another, read its headers once. */
static void place_windows(dwt_context *context, batch *self)
{
    const picture *measured = NULL;
    dwt_image full = DWT_IMAGE_DEFAULTS, reduced = DWT_IMAGE_DEFAULTS;
    for (picture *one = self->pictures; one < self->pictures + self->count; one++) {
        note_status(one, DWT_OK, "");
        if (one->is_absent || !one->wanted.is_given)
            continue;
        if (interrupt_has_come(context))
            return;
        if (!measured || !is_same_picture(one, measured)) {
            measured = NULL;
            dwt_decode_options options = one->options;
            options.region = (dwt_region){0};
            if (!find_layout(context, one, &options, &reduced))
                continue;
            full = reduced;
            options.reduce = 0;
            if (one->options.reduce && !find_layout(context, one, &options, &full))
                continue;
            measured = one;
        }
        if (!window_place(&one->wanted, (dwt_extent){full.width, full.height},
                          (dwt_extent){reduced.width, reduced.height}, one->options.reduce, &one->options.region)) {
            char message[96];
            snprintf(message, sizeof message, "the region holds no pixel of the picture's %u rows and %u columns",
                     reduced.height, reduced.width);
            note_status(one, DWT_ERROR_INVALID_ARGUMENT, message);
        }
    }
}

static bool is_live(const picture *one)
{
    return !one->is_absent && one->status == DWT_OK;
}

static dwt_status find_layouts(call *running, void *user)
{
    batch *self = user;
    place_windows(running->context, self);
    for (picture *one = self->pictures; one < self->pictures + self->count; one++)
        if (is_live(one) && !interrupt_has_come(running->context))
            find_layout(running->context, one, &one->options, &one->image);
    return interrupt_has_come(running->context) ? DWT_ERROR_CANCELLED : DWT_OK;
}

static dwt_status list_items(dwt_context *context, batch *self)
{
    place_windows(context, self);
    self->item_count = 0;
    for (picture *one = self->pictures; one < self->pictures + self->count; one++)
        if (is_live(one))
            self->items[self->item_count++] = (dwt_decode_item){&one->bytes.input, &one->options, &one->image, DWT_OK};
    return interrupt_has_come(context) ? DWT_ERROR_CANCELLED : DWT_OK;
}

static dwt_status decode_items(call *running, void *user)
{
    batch *self = user;
    const dwt_status status = list_items(running->context, self);
    return status == DWT_OK ? dwt_decode_batch(running->context, self->items, self->item_count) : status;
}

static dwt_status submit_items(call *running, void *user)
{
    batch *self = user;
    list_items(running->context, self);
    return dwt_decode_submit(running->context, self->items, self->item_count,
                             (void *)(uintptr_t)self->settings.where.stream, &self->ticket);
}

/* An exception for each picture that failed, by its index. The items' outcomes are the ticket's or the context's. */
static PyObject *list_failures(const batch *self, const dwt_context *context)
{
    PyObject *failures = PyDict_New();
    for (size_t i = 0, item = 0; failures && i < self->count; i++) {
        const picture *one = &self->pictures[i];
        dwt_result result = DWT_RESULT_DEFAULTS;
        result.status = one->status;
        result.message = one->message;
        if (is_live(one) && item < self->item_count) {
            if (self->ticket)
                dwt_ticket_result(self->ticket, item, &result);
            else if (self->items[item].status != DWT_OK)
                dwt_context_result(context, item, &result);
            item++;
        }
        const bool goes_on =
            result.status != DWT_OK
                ? errors_record(failures, (Py_ssize_t)i, source_failure(&one->bytes, result.status, result.message))
                : !result.damaged_blocks || errors_warn("damaged code-blocks are left blank");
        if (!goes_on)
            Py_CLEAR(failures);
    }
    return failures;
}

/* The shape of the first picture that has one, and a bit for each type that any picture needs. */
static PyObject *build_layout(const batch *self)
{
    const dwt_image *first = NULL;
    unsigned types = 0;
    for (const picture *one = self->pictures; one < self->pictures + self->count; one++) {
        if (is_live(one)) {
            first = first ? first : &one->image;
            types |= 1u << one->image.type;
        }
    }
    if (!first)
        return list_failures(self, NULL);
    if (first->components == 1)
        return Py_BuildValue("(II)I", first->height, first->width, types);
    if (self->settings.channels_first)
        return Py_BuildValue("(III)I", first->components, first->height, first->width, types);
    return Py_BuildValue("(III)I", first->height, first->width, first->components, types);
}

PyObject *core_layout(PyObject *Py_UNUSED(module), PyObject *args)
{
    batch *self = make_batch(args);
    call *running = self ? call_begin(&self->settings.where) : NULL;
    PyObject *layout = NULL;
    if (running) {
        /* Watching for Ctrl-C takes longer than reading one header from memory. */
        const bool is_brief = self->count == 1 && !self->pictures->bytes.reader;
        (is_brief ? call_run_to_end : call_run)(running, find_layouts, self);
        call_drop_warnings(running); /* decoding repeats them */
        if (call_end(running, DWT_OK))
            layout = build_layout(self);
    }
    free_batch(self);
    return layout;
}

PyObject *core_decode(PyObject *Py_UNUSED(module), PyObject *args)
{
    batch *self = make_batch(args);
    call *running = self ? call_begin(&self->settings.where) : NULL;
    PyObject *failures = NULL;
    if (running) {
        const dwt_status status = call_run(running, decode_items, self);
        failures = PyErr_Occurred() ? NULL : list_failures(self, running->context);
        if (!call_end(running, failures && PyDict_Size(failures) ? DWT_OK : status))
            Py_CLEAR(failures);
    }
    free_batch(self);
    return failures;
}

static void free_ticket(PyObject *capsule)
{
    free_batch(PyCapsule_GetPointer(capsule, ticket_name));
}

PyObject *core_submit(PyObject *Py_UNUSED(module), PyObject *args)
{
    batch *self = make_batch(args);
    call *running = self ? call_begin(&self->settings.where) : NULL;
    PyObject *capsule = NULL;
    if (running) {
        const dwt_status status = call_run_to_end(running, submit_items, self);
        if (call_end(running, self->ticket ? DWT_OK : status))
            capsule = PyCapsule_New(self, ticket_name, free_ticket);
    }
    if (!capsule)
        free_batch(self);
    return capsule;
}

PyObject *core_ticket_done(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    const batch *self = PyCapsule_GetPointer(capsule, ticket_name);
    return self ? PyBool_FromLong(dwt_ticket_done(self->ticket)) : NULL;
}

PyObject *core_ticket_failures(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    const batch *self = PyCapsule_GetPointer(capsule, ticket_name);
    if (!self)
        return NULL;
    PyThreadState *state = PyEval_SaveThread();
    dwt_ticket_wait(self->ticket);
    PyEval_RestoreThread(state);
    return list_failures(self, NULL);
}
