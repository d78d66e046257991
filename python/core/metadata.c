#include "python/core/metadata.h"

#include <string.h>

static const char xml_type[4] = {'x', 'm', 'l', ' '};

static bool view_bytes(PyObject *object, dwt_bytes *bytes)
{
    char *data;
    Py_ssize_t size;
    if (PyBytes_AsStringAndSize(object, &data, &size) < 0)
        return false;
    *bytes = (dwt_bytes){data, (size_t)size};
    return true;
}

static bool unpack_xml(dwt_metadata *metadata, PyObject *documents)
{
    metadata->box_count = (size_t)PyTuple_Size(documents);
    dwt_metadata_box *boxes = PyMem_Calloc(metadata->box_count, sizeof *boxes);
    metadata->boxes = boxes;
    if (!boxes)
        return PyErr_NoMemory();
    for (size_t i = 0; i < metadata->box_count; i++) {
        memcpy(boxes[i].type, xml_type, sizeof xml_type);
        if (!view_bytes(PyTuple_GetItem(documents, (Py_ssize_t)i), &boxes[i].contents))
            return false;
    }
    return true;
}

static bool unpack_comments(dwt_metadata *metadata, PyObject *pairs)
{
    metadata->comment_count = (size_t)PyTuple_Size(pairs);
    dwt_comment *comments = PyMem_Calloc(metadata->comment_count, sizeof *comments);
    metadata->comments = comments;
    if (!comments)
        return PyErr_NoMemory();
    for (size_t i = 0; i < metadata->comment_count; i++) {
        PyObject *contents;
        int is_binary;
        if (!PyArg_ParseTuple(PyTuple_GetItem(pairs, (Py_ssize_t)i), "Op", &contents, &is_binary) ||
            !view_bytes(contents, &comments[i].contents))
            return false;
        comments[i].is_binary = is_binary;
    }
    return true;
}

bool metadata_unpack(dwt_metadata *metadata, PyObject *packed)
{
    PyObject *icc, *xmp, *exif, *geotiff, *xml, *comments;
    return PyArg_ParseTuple(packed, "OOOOddO!O!", &icc, &xmp, &exif, &geotiff, &metadata->x_resolution,
                            &metadata->y_resolution, &PyTuple_Type, &xml, &PyTuple_Type, &comments) &&
           view_bytes(icc, &metadata->icc_profile) && view_bytes(xmp, &metadata->xmp) &&
           view_bytes(exif, &metadata->exif) && view_bytes(geotiff, &metadata->geotiff) && unpack_xml(metadata, xml) &&
           unpack_comments(metadata, comments);
}

void metadata_release(dwt_metadata *metadata)
{
    PyMem_Free((void *)metadata->boxes);
    PyMem_Free((void *)metadata->comments);
}

size_t metadata_size(const dwt_metadata *metadata)
{
    size_t size = metadata->icc_profile.size + metadata->xmp.size + metadata->exif.size + metadata->geotiff.size;
    for (size_t i = 0; i < metadata->box_count; i++)
        size += metadata->boxes[i].contents.size;
    for (size_t i = 0; i < metadata->comment_count; i++)
        size += metadata->comments[i].contents.size;
    return size;
}

static PyObject *bytes_of(dwt_bytes bytes)
{
    return PyBytes_FromStringAndSize(bytes.data, (Py_ssize_t)bytes.size);
}

/* Takes over both references, and gives the list or NULL. */
static PyObject *appended(PyObject *list, PyObject *item)
{
    if (!item || PyList_Append(list, item) < 0)
        Py_CLEAR(list);
    Py_XDECREF(item);
    return list;
}

PyObject *metadata_pack(const dwt_metadata *metadata)
{
    PyObject *xml = PyList_New(0);
    for (size_t i = 0; xml && i < metadata->box_count; i++)
        if (memcmp(metadata->boxes[i].type, xml_type, sizeof xml_type) == 0)
            xml = appended(xml, bytes_of(metadata->boxes[i].contents));
    PyObject *comments = PyList_New(0);
    for (size_t i = 0; comments && i < metadata->comment_count; i++) {
        const dwt_comment *comment = &metadata->comments[i];
        comments = appended(comments, Py_BuildValue("Ni", bytes_of(comment->contents), comment->is_binary));
    }
    return Py_BuildValue("NNNNddNN", bytes_of(metadata->icc_profile), bytes_of(metadata->xmp), bytes_of(metadata->exif),
                         bytes_of(metadata->geotiff), metadata->x_resolution, metadata->y_resolution, xml, comments);
}
