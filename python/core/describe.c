/* What a file's headers say. */
#include "python/core/metadata.h"
#include "python/core/options.h"
#include "python/core/source.h"

typedef struct description {
    source bytes;
    dwt_decode_options options;
    dwt_image image;
    dwt_info info;
    dwt_metadata metadata;
} description;

static dwt_status read_headers(call *running, void *user)
{
    description *self = user;
    const dwt_status status = dwt_decode_layout(running->context, &self->bytes.input, &self->options, &self->image);
    return status == DWT_OK ? dwt_read_info(running->context, &self->bytes.input, &self->info) : status;
}

static dwt_status read_metadata(call *running, void *user)
{
    description *self = user;
    return dwt_read_metadata(running->context, &self->bytes.input, &self->metadata);
}

static PyObject *build_headers(const description *self)
{
    const dwt_info *info = &self->info;
    const dwt_image *image = &self->image;
    const dwt_component_info *first = dwt_info_component(info, 0);
    return Py_BuildValue("(IIII)i(II)IIzzzNN", image->height, image->width, image->components, image->bits,
                         (int)image->type, info->tile.height, info->tile.width, first->levels, info->layers,
                         coder_names[first->coder], colour_names[image->colour], alpha_names[image->alpha],
                         PyBool_FromLong(info->container == DWT_CONTAINER_BARE),
                         PyBool_FromLong(info->colour_transform));
}

static PyObject *build_metadata(const description *self)
{
    return metadata_pack(&self->metadata);
}

/* The answer is built before the context, whose memory it points into, is given back. */
static PyObject *ask(PyObject *object, const decode_settings *settings, call_work work,
                     PyObject *(*build)(const description *))
{
    description self = {.options = settings->options,
                        .image = DWT_IMAGE_DEFAULTS,
                        .info = DWT_INFO_DEFAULTS,
                        .metadata = DWT_METADATA_DEFAULTS};
    PyObject *answer = NULL;
    call *running = source_open(&self.bytes, object) ? call_begin(&settings->where) : NULL;
    if (running) {
        self.options.reduce += self.bytes.reduce;
        const dwt_status status = call_run(running, work, &self);
        if (status == DWT_OK && !PyErr_Occurred())
            answer = build(&self);
        if (work == read_headers) /* opening or decoding the file gives the same warnings */
            call_drop_warnings(running);
        if (!source_end_call(&self.bytes, running, status))
            Py_CLEAR(answer);
    }
    source_close(&self.bytes);
    return answer;
}

PyObject *core_describe(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *object, *keywords;
    if (!PyArg_ParseTuple(args, "OO!", &object, &PyDict_Type, &keywords))
        return NULL;
    decode_settings settings;
    PyObject *answer =
        options_for_decode(&settings, keywords) ? ask(object, &settings, read_headers, build_headers) : NULL;
    PyMem_Free((void *)settings.options.components);
    return answer;
}

PyObject *core_metadata(PyObject *Py_UNUSED(module), PyObject *object)
{
    return ask(object, &(decode_settings){.where = {.device = ON_CPU}}, read_metadata, build_metadata);
}
