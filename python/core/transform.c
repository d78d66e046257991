/* The bare transforms, on arrays of three axes whose rows have no gaps. */
#include "python/core/array.h"
#include "python/core/device.h"
#include "python/core/options.h"

typedef struct transforming {
    transform_settings settings;
    int is_inverse;
    array from, to;
} transforming;

static dwt_status transform_array(call *running, void *user)
{
    const transforming *self = user;
    const dwt_transform *shape = &self->settings.shape;
    const dwt_status status =
        (self->is_inverse ? dwt_inverse : dwt_forward)(running->context, shape, self->from.data, self->to.data);
    return status == DWT_OK && shape->memory == DWT_MEMORY_DEVICE ? device_await_stream(running, NULL) : status;
}

PyObject *core_transform(PyObject *Py_UNUSED(module), PyObject *args)
{
    transforming self = {0};
    PyObject *from, *to, *keywords;
    int device;
    unsigned long long stream;
    if (PyArg_ParseTuple(args, "OOpO!iK", &from, &to, &self.is_inverse, &PyDict_Type, &keywords, &device, &stream) &&
        options_for_transform(&self.settings, keywords) && array_open(&self.from, from) && array_open(&self.to, to)) {
        dwt_transform *shape = &self.settings.shape;
        shape->planes = (uint32_t)self.from.shape[0];
        shape->height = (uint32_t)self.from.shape[1];
        shape->width = (uint32_t)self.from.shape[2];
        shape->memory = self.from.memory;
        shape->source = (dwt_strides){.row = self.from.strides[1], .plane = self.from.strides[0]};
        shape->target = (dwt_strides){.row = self.to.strides[1], .plane = self.to.strides[0]};
        self.settings.where.device = device;
        self.settings.where.stream = stream;
        call *running = call_begin(&self.settings.where);
        const bool is_in_place = self.from.data == self.to.data;
        if (running)
            call_end(running, (is_in_place ? call_run_to_end : call_run)(running, transform_array, &self));
    }
    array_close(&self.from);
    array_close(&self.to);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

PyObject *core_band_region(PyObject *Py_UNUSED(module), PyObject *args)
{
    dwt_transform shape = DWT_TRANSFORM_DEFAULTS;
    int orientation;
    if (!PyArg_ParseTuple(args, "IIIi", &shape.height, &shape.width, &shape.levels, &orientation))
        return NULL;
    const dwt_region band = dwt_band_region(&shape, shape.levels, (dwt_orientation)orientation);
    return Py_BuildValue("IIII", band.y, band.x, band.height, band.width);
}
