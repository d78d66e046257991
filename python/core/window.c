#include "python/core/window.h"

bool window_parse(window *self, PyObject *region)
{
    *self = (window){region != Py_None, {0, 0}, {PY_SSIZE_T_MAX, PY_SSIZE_T_MAX}};
    const bool is_pair = PyTuple_Check(region) && PyTuple_Size(region) == 2;
    for (int axis = 0; self->is_given && axis < 1 + is_pair; axis++) {
        PyObject *slice = is_pair ? PyTuple_GetItem(region, axis) : region;
        Py_ssize_t step;
        if (!PySlice_Check(slice) || PySlice_Unpack(slice, &self->start[axis], &self->stop[axis], &step) < 0) {
            PyErr_Clear();
            PyErr_Format(PyExc_TypeError, "a region must be like numpy.s_[y0:y1, x0:x1], not %.80R", region);
            return false;
        }
        if (step != 1) {
            PyErr_Format(PyExc_ValueError, "a region takes no step, as in %.80R; reduce= makes a picture smaller",
                         region);
            return false;
        }
    }
    return true;
}

/* Whatever the picture's offset on the grid, 2^reduce full pixels from its corner make one reduced pixel. */
static uint32_t full_position(Py_ssize_t index, uint32_t reduced, uint32_t full, uint32_t reduce)
{
    const int64_t from_start = index < 0 ? index + (int64_t)reduced : index;
    if (from_start <= 0)
        return 0;
    return from_start >= reduced ? full : (uint32_t)(from_start << reduce);
}

bool window_place(const window *self, dwt_extent full, dwt_extent reduced, uint32_t reduce, dwt_region *region)
{
    const uint32_t y0 = full_position(self->start[0], reduced.height, full.height, reduce);
    const uint32_t y1 = full_position(self->stop[0], reduced.height, full.height, reduce);
    const uint32_t x0 = full_position(self->start[1], reduced.width, full.width, reduce);
    const uint32_t x1 = full_position(self->stop[1], reduced.width, full.width, reduce);
    *region = (dwt_region){x0, y0, x1 - x0, y1 - y0};
    return x0 < x1 && y0 < y1;
}
