/*
 * Encoding and transcoding. The first try has room for nearly any file, and a second has the size that the first found.
 * A lone picture is coded straight into its bytes object. The files of a batch are copied out of scratch memory, since
 * cutting each to length would leave the heap full of holes.
 */
#include <string.h>

#include "python/core/array.h"
#include "python/core/errors.h"
#include "python/core/metadata.h"
#include "python/core/options.h"
#include "python/core/room.h"
#include "python/core/source.h"

enum {
    HEADER_ROOM = 16 << 10,
    LARGE_COPY = 1 << 20, /* takes longer than dropping the GIL does */
    PLANES = 3,           /* of a subsampled picture */
    MOST_CLASSIC_BITS = 24,
};

typedef struct picture {
    array pixels[PLANES]; /* only the first, unless it is subsampled */
    dwt_plane planes[PLANES];
    dwt_image image;
    dwt_output output;
} picture;

typedef struct batch {
    encode_settings settings;
    dwt_encode_item *items;
    bool lacks_memory;
    size_t count;
    picture pictures[];
} batch;

/* Noise grows by about a tenth when it is coded, and so does a classic file that becomes HT. */
static size_t likely_room(size_t bytes)
{
    return bytes + bytes / 4 + HEADER_ROOM;
}

static PyObject *copy_file(const dwt_output *output)
{
    PyObject *file = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)output->size);
    if (!file)
        return NULL;
    char *bytes = PyBytes_AsString(file);
    PyThreadState *state = output->size >= LARGE_COPY ? PyEval_SaveThread() : NULL;
    memcpy(bytes, output->data, output->size);
    if (state)
        PyEval_RestoreThread(state);
    return file;
}

/* Luma gives the picture's size. The library checks that of the chroma planes. */
static bool open_planes(picture *one, const encode_settings *settings, PyObject *arrays, size_t first)
{
    for (size_t c = 0; c < PLANES; c++) {
        dwt_image plane = settings->meaning;
        if (!array_open(&one->pixels[c], PyTuple_GetItem(arrays, (Py_ssize_t)(first + c))))
            return false;
        if (one->pixels[c].axes != 2 || one->pixels[c].memory != one->pixels->memory) {
            PyErr_SetString(PyExc_ValueError, "with subsampling, the planes must all be (H, W) and on one device");
            return false;
        }
        array_as_image(&one->pixels[c], 0, false, &plane);
        one->planes[c] = dwt_image_plane(&plane, 0);
        if (c == 0)
            one->image = plane;
        one->planes[c].dx = c == 0 ? 1 : 2;
        one->planes[c].dy = c > 0 && settings->subsampling == SUBSAMPLING_420 ? 2 : 1;
    }
    one->image.components = PLANES;
    one->image.planes = one->planes;
    one->image.data = NULL;
    one->image.colour = one->image.colour ? one->image.colour : DWT_COLOUR_YCC;
    return true;
}

static bool open_pixels(picture *one, const encode_settings *settings, PyObject *described)
{
    dwt_image *image = &one->image;
    *image = settings->meaning;
    if (!array_open(one->pixels, described) || !array_as_image(one->pixels, 0, settings->channels_first, image))
        return false;
    const bool is_long = image->type == DWT_SAMPLE_U32 || image->type == DWT_SAMPLE_S32;
    if (!image->bits && is_long && settings->options.coder == DWT_CODER_CLASSIC)
        image->bits = MOST_CLASSIC_BITS;
    return true;
}

static bool add_picture(batch *self, size_t index, PyObject *arrays)
{
    const encode_settings *settings = &self->settings;
    picture *one = &self->pictures[index];
    if (!(settings->subsampling ? open_planes(one, settings, arrays, PLANES * index)
                                : open_pixels(one, settings, PyTuple_GetItem(arrays, (Py_ssize_t)index))))
        return false;
    const dwt_image *image = &one->image;
    one->output = (dwt_output)DWT_OUTPUT_DEFAULTS;
    one->output.capacity =
        likely_room((size_t)image->width * image->height * image->components * dwt_sample_size(image->type)) +
        metadata_size(&settings->metadata);
    self->items[index] = (dwt_encode_item){image, &settings->options, &one->output, DWT_OK};
    return true;
}

static dwt_status encode_items(call *running, void *user)
{
    batch *self = user;
    for (;;) {
        size_t room = 0;
        for (size_t i = 0; i < self->count; i++)
            room += self->pictures[i].output.capacity;
        uint8_t *next = call_scratch(running, room);
        self->lacks_memory = room && !next;
        if (self->lacks_memory)
            return DWT_ERROR_OUT_OF_MEMORY;
        for (size_t i = 0; i < self->count; next += self->pictures[i++].output.capacity)
            self->pictures[i].output.data = next;
        const dwt_status status = dwt_encode_batch(running->context, self->items, self->count);
        bool has_grown = false;
        for (size_t i = 0; i < self->count; i++) {
            dwt_output *output = &self->pictures[i].output;
            if (self->items[i].status == DWT_ERROR_OUTPUT_TOO_SMALL && output->size > output->capacity) {
                output->capacity = output->size;
                has_grown = true;
            }
        }
        if (!has_grown)
            return status;
    }
}

static dwt_status encode_in_place(call *running, void *user)
{
    return dwt_encode_batch(running->context, ((batch *)user)->items, 1);
}

static PyObject *encode_lone(call *running, batch *self)
{
    dwt_output *output = &self->pictures->output;
    for (;; output->capacity = output->size) {
        PyObject *room = room_make(output->capacity);
        if (!room)
            return NULL;
        output->data = PyBytes_AsString(room);
        const dwt_status status = call_run(running, encode_in_place, self);
        if (status == DWT_OK && !PyErr_Occurred())
            return room_cut(room, output->size);
        Py_DECREF(room);
        if (PyErr_Occurred())
            return NULL;
        if (status != DWT_ERROR_OUTPUT_TOO_SMALL || output->size <= output->capacity)
            return errors_make(status, dwt_context_error(running->context));
    }
}

/* For each picture its file, or its exception. */
static PyObject *encode_all(call *running, batch *self)
{
    if (self->count == 1)
        return Py_BuildValue("[N]", encode_lone(running, self));
    call_run(running, encode_items, self);
    if (PyErr_Occurred())
        return NULL;
    if (self->lacks_memory)
        return PyErr_NoMemory();
    PyObject *outcomes = PyList_New((Py_ssize_t)self->count);
    for (size_t i = 0; outcomes && i < self->count; i++) {
        const dwt_status status = self->items[i].status;
        PyObject *outcome = status == DWT_OK ? copy_file(&self->pictures[i].output)
                                             : errors_make(status, dwt_context_item_error(running->context, i));
        if (!outcome || PyList_SetItem(outcomes, (Py_ssize_t)i, outcome) < 0)
            Py_CLEAR(outcomes);
    }
    return outcomes;
}

PyObject *core_encode(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *arrays, *keywords, *outcomes = NULL;
    int device;
    unsigned long long stream;
    if (!PyArg_ParseTuple(args, "O!O!iK", &PyTuple_Type, &arrays, &PyDict_Type, &keywords, &device, &stream))
        return NULL;
    const size_t count = (size_t)PyTuple_Size(arrays);
    batch *self = PyMem_Calloc(1, sizeof *self + count * (sizeof(picture) + sizeof(dwt_encode_item)));
    if (!self)
        return PyErr_NoMemory();
    self->items = (dwt_encode_item *)(self->pictures + count);
    bool is_valid = options_for_encode(&self->settings, keywords);
    self->count = self->settings.subsampling ? count / PLANES : count;
    self->settings.where.device = device;
    self->settings.where.stream = stream;
    for (size_t i = 0; is_valid && i < self->count; i++)
        is_valid = add_picture(self, i, arrays);
    call *running = is_valid ? call_begin(&self->settings.where) : NULL;
    if (running) {
        outcomes = encode_all(running, self);
        if (!call_end(running, DWT_OK))
            Py_CLEAR(outcomes);
    }
    for (size_t i = 0; i < self->count; i++)
        for (size_t c = 0; c < PLANES; c++)
            array_close(&self->pictures[i].pixels[c]);
    metadata_release(&self->settings.metadata);
    PyMem_Free(self);
    return outcomes;
}

typedef struct transcoding {
    transcode_settings settings;
    source bytes;
    dwt_output output;
} transcoding;

static dwt_status transcode_file(call *running, void *user)
{
    transcoding *self = user;
    dwt_output *output = &self->output;
    for (output->capacity = likely_room(self->bytes.input.size);; output->capacity = output->size) {
        output->data = call_scratch(running, output->capacity);
        if (!output->data)
            return DWT_ERROR_OUT_OF_MEMORY;
        const dwt_status status = dwt_transcode(running->context, &self->bytes.input, &self->settings.options, output);
        if (status != DWT_ERROR_OUTPUT_TOO_SMALL || output->size <= output->capacity)
            return status;
    }
}

PyObject *core_transcode(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *object, *keywords, *file = NULL;
    transcoding self = {.output = DWT_OUTPUT_DEFAULTS};
    int device = ON_CPU;
    const bool is_valid = PyArg_ParseTuple(args, "OO!i", &object, &PyDict_Type, &keywords, &device) &&
                          options_for_transcode(&self.settings, keywords) && source_open(&self.bytes, object);
    self.settings.where.device = device;
    if (is_valid && self.bytes.reduce)
        PyErr_SetString(PyExc_ValueError, "a reduced File cannot be transcoded; decode it and encode that");
    call *running = PyErr_Occurred() ? NULL : call_begin(&self.settings.where);
    if (running) {
        const dwt_status status = call_run(running, transcode_file, &self);
        if (!PyErr_Occurred())
            file = !self.output.data ? PyErr_NoMemory() : status == DWT_OK ? copy_file(&self.output) : NULL;
        if (!source_end_call(&self.bytes, running, status))
            Py_CLEAR(file);
    }
    source_close(&self.bytes);
    return file;
}
