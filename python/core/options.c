#include "python/core/options.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_THREADS = 1024,
};

typedef struct option {
    const char *name;
    bool (*parse)(const struct option *self, PyObject *value, void *field);
    size_t offset;
    long long least, most;    /* of a number, or of the index of a name */
    const char *const *names; /* a NULL among them is a value that Python cannot choose */
} option;

const char *const coder_names[] = {"ht", "classic", "mixed"};
const char *const colour_names[] = {NULL, "grey", "rgb", "ycc", "cmyk", "lab"};
const char *const alpha_names[] = {NULL, "straight", "premultiplied"};
static const char *const mode_names[] = {NULL, NULL, "grey", "rgb", "coded"};
static const char *const order_names[] = {"LRCP", "RLCP", "RPCL", "PCRL", "CPRL"};
static const char *const tile_part_names[] = {NULL, "resolution"};
static const char *const wavelet_names[] = {"53", "97"};
/* These two are by bit number. */
static const char *const marker_names[] = {"sop", "eph", "plt", "tlm"};
static const char *const style_names[] = {"bypass", "reset", "termall", "causal", "pterm", "segsym"};

static bool refuse(PyObject *kind, const option *self, const char *wanted, PyObject *value)
{
    PyErr_Format(kind, "%s must be %s, not %.80R", self->name, wanted, value);
    return false;
}

static bool read_integer(const option *self, PyObject *value, long long *number)
{
    if (PyBool_Check(value) || !PyIndex_Check(value))
        return refuse(PyExc_TypeError, self, "an integer", value);
    int overflow;
    *number = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (PyErr_Occurred()) {
        PyErr_Clear();
        return refuse(PyExc_TypeError, self, "an integer", value);
    }
    if (!overflow && *number >= self->least && *number <= self->most)
        return true;
    PyErr_Format(PyExc_ValueError, "%s must be from %lld to %lld, not %.80R", self->name, self->least, self->most,
                 value);
    return false;
}

static bool parse_32(const option *self, PyObject *value, void *field)
{
    long long number;
    if (!read_integer(self, value, &number))
        return false;
    *(uint32_t *)field = (uint32_t)number;
    return true;
}

static bool parse_64(const option *self, PyObject *value, void *field)
{
    long long number;
    if (!read_integer(self, value, &number))
        return false;
    *(uint64_t *)field = (uint64_t)number;
    return true;
}

/* The library would take 0 for "not set". */
static bool parse_positive(const option *self, PyObject *value, void *field)
{
    const double number = PyFloat_AsDouble(value);
    if (PyErr_Occurred() || PyBool_Check(value)) {
        PyErr_Clear();
        return refuse(PyExc_TypeError, self, "a number", value);
    }
    *(double *)field = number;
    return (number > 0 && isfinite(number)) || refuse(PyExc_ValueError, self, "above 0", value);
}

static bool parse_flag(const option *self, PyObject *value, void *field)
{
    const int truth = PyNumber_Check(value) ? PyObject_IsTrue(value) : -1;
    if (truth < 0) {
        PyErr_Clear();
        return refuse(PyExc_TypeError, self, "True or False", value);
    }
    *(bool *)field = truth;
    return true;
}

static bool parse_bare(const option *self, PyObject *value, void *field)
{
    bool is_bare = false;
    const bool is_valid = parse_flag(self, value, &is_bare);
    *(dwt_container *)field = is_bare ? DWT_CONTAINER_BARE : DWT_CONTAINER_BOXES;
    return is_valid;
}

static bool parse_switch(const option *self, PyObject *value, void *field)
{
    bool is_on = false;
    const bool is_valid = parse_flag(self, value, &is_on);
    *(dwt_switch *)field = is_on ? DWT_SWITCH_ON : DWT_SWITCH_OFF;
    return is_valid;
}

static bool parse_name(const option *self, PyObject *value, void *field)
{
    for (long long i = self->least; i <= self->most && PyUnicode_Check(value); i++) {
        if (self->names[i] && PyUnicode_CompareWithASCIIString(value, self->names[i]) == 0) {
            *(uint32_t *)field = (uint32_t)i;
            return true;
        }
    }
    char wanted[128] = "one of";
    for (long long i = self->least; i <= self->most; i++)
        if (self->names[i])
            snprintf(wanted + strlen(wanted), sizeof wanted - strlen(wanted), " '%s'", self->names[i]);
    return refuse(PyUnicode_Check(value) ? PyExc_ValueError : PyExc_TypeError, self, wanted, value);
}

/* The value's items as a tuple; NULL with an exception. */
static PyObject *items_of(const option *self, PyObject *value, Py_ssize_t least, Py_ssize_t most, const char *wanted)
{
    PyObject *items = PyUnicode_Check(value) ? NULL : PySequence_Tuple(value);
    if (items && PyTuple_Size(items) >= least && PyTuple_Size(items) <= most)
        return items;
    PyErr_Clear();
    refuse(items ? PyExc_ValueError : PyExc_TypeError, self, wanted, value);
    Py_XDECREF(items);
    return NULL;
}

static bool parse_name_set(const option *self, PyObject *value, void *field)
{
    PyObject *items = items_of(self, value, 0, PY_SSIZE_T_MAX, "a list of names");
    uint32_t bit = 0;
    for (Py_ssize_t i = 0; items && i < PyTuple_Size(items) && parse_name(self, PyTuple_GetItem(items, i), &bit); i++)
        *(uint32_t *)field |= 1u << bit;
    Py_XDECREF(items);
    return !PyErr_Occurred();
}

static bool parse_extent(const option *self, PyObject *value, void *field)
{
    dwt_extent *extent = field;
    PyObject *items = items_of(self, value, 2, 2, "(rows, columns)");
    const bool is_valid = items && parse_32(self, PyTuple_GetItem(items, 0), &extent->height) &&
                          parse_32(self, PyTuple_GetItem(items, 1), &extent->width);
    Py_XDECREF(items);
    return is_valid;
}

static bool parse_precincts(const option *self, PyObject *value, void *field)
{
    PyObject *items = items_of(self, value, 0, DWT_MAX_LEVELS + 1, "a list of at most 33 (rows, columns)");
    bool is_valid = items;
    for (Py_ssize_t i = 0; is_valid && i < PyTuple_Size(items); i++)
        is_valid = parse_extent(self, PyTuple_GetItem(items, i), (dwt_extent *)field + i);
    Py_XDECREF(items);
    return is_valid;
}

static bool parse_channels(const option *self, PyObject *value, void *field)
{
    dwt_decode_options *options = field;
    PyObject *items = items_of(self, value, 1, DWT_MAX_COMPONENTS, "a list of 1 to 16384 indices");
    if (!items)
        return false;
    uint32_t *indices = PyMem_Calloc(PyTuple_Size(items), sizeof *indices);
    options->components = indices;
    options->component_count = (uint32_t)PyTuple_Size(items);
    bool is_valid = indices || PyErr_NoMemory();
    for (uint32_t i = 0; indices && is_valid && i < options->component_count; i++)
        is_valid = parse_32(self, PyTuple_GetItem(items, i), &indices[i]);
    Py_DECREF(items);
    return is_valid;
}

static bool parse_no_data(const option *self, PyObject *value, void *field)
{
    dwt_no_data *no_data = field;
    if (!PyUnicode_Check(value)) {
        no_data->rule = DWT_NO_DATA_KEEP;
        return parse_32(self, value, &no_data->value);
    }
    no_data->rule = DWT_NO_DATA_BLEND;
    return PyUnicode_CompareWithASCIIString(value, "blend") == 0 ||
           refuse(PyExc_ValueError, self, "an integer or 'blend'", value);
}

/* As libdwt._metadata packs it. */
static bool parse_metadata(const option *Py_UNUSED(self), PyObject *value, void *field)
{
    dwt_metadata *metadata = field;
    const char *data[4];
    Py_ssize_t sizes[4];
    if (!PyArg_ParseTuple(value, "y#y#y#y#dd", &data[0], &sizes[0], &data[1], &sizes[1], &data[2], &sizes[2], &data[3],
                          &sizes[3], &metadata->x_resolution, &metadata->y_resolution))
        return false;
    metadata->icc_profile = (dwt_bytes){data[0], sizes[0]};
    metadata->xmp = (dwt_bytes){data[1], sizes[1]};
    metadata->exif = (dwt_bytes){data[2], sizes[2]};
    metadata->geotiff = (dwt_bytes){data[3], sizes[3]};
    return true;
}

static bool parse_keywords(const option *table, void *settings, PyObject *keywords)
{
    PyObject *name, *value;
    for (Py_ssize_t position = 0; PyDict_Next(keywords, &position, &name, &value);) {
        const option *found = table;
        while (found->name && PyUnicode_CompareWithASCIIString(name, found->name) != 0)
            found++;
        if (!found->name) {
            PyErr_Format(PyExc_TypeError, "there is no option %R", name);
            return false;
        }
        if (value != Py_None && !found->parse(found, value, (char *)settings + found->offset))
            return false;
    }
    return true;
}

#define AT(field) offsetof(SETTINGS, field)

bool options_for_decode(decode_settings *settings, PyObject *keywords)
{
#define SETTINGS decode_settings
    static const option table[] = {
        {"threads", parse_32, AT(where.threads), 1, MOST_THREADS, NULL},
        {"max_pixels", parse_64, AT(where.max_pixels), 1, INT64_MAX, NULL},
        {"channels_first", parse_flag, AT(channels_first), 0, 0, NULL},
        {"mode", parse_name, AT(options.render), DWT_RENDER_GREY, DWT_RENDER_AS_CODED, mode_names},
        {"reduce", parse_32, AT(options.reduce), 0, DWT_MAX_LEVELS, NULL},
        {"layers", parse_32, AT(options.layers), 1, UINT16_MAX, NULL},
        {"channels", parse_channels, AT(options), 0, DWT_MAX_COMPONENTS - 1, NULL},
        {"partial", parse_flag, AT(options.partial), 0, 0, NULL},
        {"no_data", parse_no_data, AT(options.no_data), INT32_MIN, INT32_MAX, NULL},
        {"assume_colour", parse_name, AT(options.assume_colour), DWT_COLOUR_RGB, DWT_COLOUR_YCC, colour_names},
        {0},
    };
#undef SETTINGS
    *settings = (decode_settings){.where = {.device = ON_CPU}, .options = DWT_DECODE_DEFAULTS};
    return parse_keywords(table, settings, keywords);
}

bool options_for_encode(encode_settings *settings, PyObject *keywords)
{
#define SETTINGS encode_settings
    static const option table[] = {
        {"threads", parse_32, AT(where.threads), 1, MOST_THREADS, NULL},
        {"max_pixels", parse_64, AT(where.max_pixels), 1, INT64_MAX, NULL},
        {"coder", parse_name, AT(options.coder), DWT_CODER_HT, DWT_CODER_CLASSIC, coder_names},
        {"bare", parse_bare, AT(options.container), 0, 0, NULL},
        {"channels_first", parse_flag, AT(channels_first), 0, 0, NULL},
        {"bits", parse_32, AT(meaning.bits), 1, DWT_MAX_BITS, NULL},
        {"colour", parse_name, AT(meaning.colour), DWT_COLOUR_GREY, DWT_COLOUR_LAB, colour_names},
        {"alpha", parse_name, AT(meaning.alpha), DWT_ALPHA_STRAIGHT, DWT_ALPHA_PREMULTIPLIED, alpha_names},
        {"maximum", parse_32, AT(meaning.maximum), 1, (1 << DWT_MAX_BITS) - 1, NULL},
        {"quality", parse_positive, AT(options.quality), 0, 0, NULL},
        {"step", parse_positive, AT(options.step), 0, 0, NULL},
        {"ratio", parse_positive, AT(options.ratio), 0, 0, NULL},
        {"bpp", parse_positive, AT(options.bits_per_pixel), 0, 0, NULL},
        {"psnr", parse_positive, AT(options.psnr), 0, 0, NULL},
        {"size", parse_64, AT(options.max_bytes), 1, INT64_MAX, NULL},
        {"levels", parse_32, AT(options.levels), 0, DWT_MAX_LEVELS, NULL},
        {"layers", parse_32, AT(options.layers), 1, UINT16_MAX, NULL},
        {"tile", parse_extent, AT(options.tile), 1, UINT32_MAX, NULL},
        {"block", parse_extent, AT(options.block), 1, UINT32_MAX, NULL},
        {"precincts", parse_precincts, AT(options.precincts), 1, UINT32_MAX, NULL},
        {"order", parse_name, AT(options.order), DWT_ORDER_LRCP, DWT_ORDER_CPRL, order_names},
        {"colour_transform", parse_switch, AT(options.colour_transform), 0, 0, NULL},
        {"markers", parse_name_set, AT(options.markers), 0, 3, marker_names},
        {"style", parse_name_set, AT(options.style), 0, 5, style_names},
        {"tile_parts", parse_name, AT(options.tile_parts), 1, DWT_TILE_PARTS_BY_RESOLUTION, tile_part_names},
        {"no_data", parse_no_data, AT(options.no_data), INT32_MIN, INT32_MAX, NULL},
        {"metadata", parse_metadata, AT(metadata), 0, 0, NULL},
        {0},
    };
#undef SETTINGS
    *settings = (encode_settings){.where = {.device = ON_CPU},
                                  .meaning = DWT_IMAGE_DEFAULTS,
                                  .options = DWT_ENCODE_DEFAULTS,
                                  .metadata = DWT_METADATA_DEFAULTS};
    settings->options.metadata = &settings->metadata; /* even if empty, so that a no-data value is recorded */
    return parse_keywords(table, settings, keywords);
}

bool options_for_transcode(transcode_settings *settings, PyObject *keywords)
{
#define SETTINGS transcode_settings
    static const option table[] = {
        {"threads", parse_32, AT(where.threads), 1, MOST_THREADS, NULL},
        {"max_pixels", parse_64, AT(where.max_pixels), 1, INT64_MAX, NULL},
        {"coder", parse_name, AT(options.coder), DWT_CODER_HT, DWT_CODER_CLASSIC, coder_names},
        {"bare", parse_bare, AT(options.container), 0, 0, NULL},
        {"strip", parse_flag, AT(options.strip), 0, 0, NULL},
        {0},
    };
#undef SETTINGS
    *settings = (transcode_settings){.where = {.device = ON_CPU}, .options = DWT_TRANSCODE_DEFAULTS};
    return parse_keywords(table, settings, keywords);
}

bool options_for_open(open_settings *settings, PyObject *keywords)
{
#define SETTINGS open_settings
    static const option table[] = {
        {"page", parse_32, AT(page), 0, UINT32_MAX - 1, NULL},
        {"partial", parse_flag, AT(options.partial), 0, 0, NULL},
        {0},
    };
#undef SETTINGS
    *settings = (open_settings){.where = {.device = ON_CPU}, .page = UINT32_MAX, .options = DWT_FILE_DEFAULTS};
    return parse_keywords(table, settings, keywords);
}

bool options_for_transform(transform_settings *settings, PyObject *keywords)
{
#define SETTINGS transform_settings
    static const option table[] = {
        {"threads", parse_32, AT(where.threads), 1, MOST_THREADS, NULL},
        {"wavelet", parse_name, AT(shape.wavelet), DWT_WAVELET_53, DWT_WAVELET_97, wavelet_names},
        {"levels", parse_32, AT(shape.levels), 0, DWT_MAX_LEVELS, NULL},
        {0},
    };
#undef SETTINGS
    *settings = (transform_settings){.where = {.device = ON_CPU}, .shape = DWT_TRANSFORM_DEFAULTS};
    return parse_keywords(table, settings, keywords);
}
