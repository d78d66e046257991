#include "python/core/options.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "python/core/metadata.h"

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
static const char *const tile_part_names[] = {NULL, "resolution", "layer", "component"};
static const char *const choice_names[] = {NULL, "53", "97"};
static const char *const weighting_names[] = {NULL, "flat", "visual"};
static const char *const profile_names[] = {NULL, "ndnp", "cinema-2k", "cinema-4k", "imf"};
static const char *const subsampling_names[] = {NULL, "422", "420"};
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

static bool parse_point(const option *self, PyObject *value, void *field)
{
    dwt_extent from_origin = {0};
    const bool is_valid = parse_extent(self, value, &from_origin);
    *(dwt_point *)field = (dwt_point){from_origin.width, from_origin.height};
    return is_valid;
}

static bool parse_layer_targets(const option *self, PyObject *value, encode_settings *settings, dwt_target_unit unit)
{
    dwt_encode_options *options = &settings->options;
    if (settings->target_count)
        return refuse(PyExc_ValueError, self, "the only list of targets", value);
    PyObject *items = items_of(self, value, 1, DWT_MAX_LAYERS, "a number, or a list of 1 to 32");
    if (!items)
        return false;
    options->layer_unit = unit;
    settings->target_count = (uint32_t)PyTuple_Size(items);
    bool is_valid = true;
    for (uint32_t i = 0; is_valid && i < settings->target_count; i++) {
        PyObject *item = PyTuple_GetItem(items, i);
        options->layer_targets[i] = DWT_LOSSLESS;
        if (!PyUnicode_Check(item) || PyUnicode_CompareWithASCIIString(item, "lossless") != 0)
            is_valid = parse_positive(self, item, &options->layer_targets[i]);
    }
    Py_DECREF(items);
    return is_valid;
}

static bool is_list(PyObject *value)
{
    return PyList_Check(value) || PyTuple_Check(value);
}

static bool parse_size(const option *self, PyObject *value, void *field)
{
    encode_settings *settings = field;
    return is_list(value) ? parse_layer_targets(self, value, settings, DWT_TARGET_BYTES)
                          : parse_64(self, value, &settings->options.max_bytes);
}

/* The option's `least` is the unit. */
static bool parse_target(const option *self, PyObject *value, void *field)
{
    encode_settings *settings = field;
    dwt_encode_options *options = &settings->options;
    const dwt_target_unit unit = (dwt_target_unit)self->least;
    if (is_list(value))
        return parse_layer_targets(self, value, settings, unit);
    return parse_positive(self, value,
                          unit == DWT_TARGET_PSNR    ? &options->psnr
                          : unit == DWT_TARGET_RATIO ? &options->ratio
                                                     : &options->bits_per_pixel);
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

static bool parse_metadata(const option *Py_UNUSED(self), PyObject *value, void *field)
{
    return metadata_unpack(field, value);
}

static bool parse_keyword(const option *table, void *settings, PyObject *name, PyObject *value)
{
    const option *found = table;
    while (found->name && PyUnicode_CompareWithASCIIString(name, found->name) != 0)
        found++;
    if (!found->name) {
        PyErr_Format(PyExc_TypeError, "there is no option %R", name);
        return false;
    }
    return value == Py_None || found->parse(found, value, (char *)settings + found->offset);
}

static bool parse_keywords(const option *table, void *settings, PyObject *keywords)
{
    PyObject *name, *value;
    for (Py_ssize_t position = 0; PyDict_Next(keywords, &position, &name, &value);)
        if (!parse_keyword(table, settings, name, value))
            return false;
    return true;
}

/* A profile depends on the coder, and sets the defaults of all the other options. */
static bool use_profile(const option *table, encode_settings *settings, PyObject *keywords)
{
    PyObject *name, *value;
    for (Py_ssize_t position = 0; PyDict_Next(keywords, &position, &name, &value);) {
        const bool comes_first = PyUnicode_CompareWithASCIIString(name, "profile") == 0 ||
                                 PyUnicode_CompareWithASCIIString(name, "coder") == 0;
        if (comes_first && !parse_keyword(table, settings, name, value))
            return false;
    }
    if (settings->options.profile)
        dwt_use_profile(&settings->options, settings->options.profile);
    return true;
}

static bool count_layers(encode_settings *settings, PyObject *keywords)
{
    if (!settings->target_count)
        return true;
    PyObject *given = PyDict_GetItemString(keywords, "layers");
    if (given && given != Py_None && settings->options.layers != settings->target_count) {
        PyErr_Format(PyExc_ValueError, "layers is %u, but there are %u targets", settings->options.layers,
                     settings->target_count);
        return false;
    }
    settings->options.layers = settings->target_count;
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
        {"maximum", parse_32, AT(meaning.maximum), 1, UINT32_MAX, NULL},
        {"quality", parse_positive, AT(options.quality), 0, 0, NULL},
        {"step", parse_positive, AT(options.step), 0, 0, NULL},
        {"ratio", parse_target, 0, DWT_TARGET_RATIO, 0, NULL},
        {"bpp", parse_target, 0, DWT_TARGET_BITS_PER_PIXEL, 0, NULL},
        {"psnr", parse_target, 0, DWT_TARGET_PSNR, 0, NULL},
        {"size", parse_size, 0, 1, INT64_MAX, NULL},
        {"wavelet", parse_name, AT(options.wavelet), DWT_USE_53, DWT_USE_97, choice_names},
        {"weighting", parse_name, AT(options.weighting), DWT_WEIGHTING_FLAT, DWT_WEIGHTING_VISUAL, weighting_names},
        {"profile", parse_name, AT(options.profile), DWT_PROFILE_NDNP, DWT_PROFILE_IMF, profile_names},
        {"fps", parse_positive, AT(options.fps), 0, 0, NULL},
        {"subsampling", parse_name, AT(subsampling), SUBSAMPLING_422, SUBSAMPLING_420, subsampling_names},
        {"offset", parse_point, AT(options.offset), 0, UINT32_MAX, NULL},
        {"tile_offset", parse_point, AT(options.tile_offset), 0, UINT32_MAX, NULL},
        {"guard_bits", parse_32, AT(options.guard_bits), 1, 7, NULL},
        {"levels", parse_32, AT(options.levels), 0, DWT_MAX_LEVELS, NULL},
        {"layers", parse_32, AT(options.layers), 1, UINT16_MAX, NULL},
        {"tile", parse_extent, AT(options.tile), 1, UINT32_MAX, NULL},
        {"block", parse_extent, AT(options.block), 1, UINT32_MAX, NULL},
        {"precincts", parse_precincts, AT(options.precincts), 1, UINT32_MAX, NULL},
        {"order", parse_name, AT(options.order), DWT_ORDER_LRCP, DWT_ORDER_CPRL, order_names},
        {"colour_transform", parse_switch, AT(options.colour_transform), 0, 0, NULL},
        {"markers", parse_name_set, AT(options.markers), 0, 3, marker_names},
        {"style", parse_name_set, AT(options.style), 0, 5, style_names},
        {"tile_parts", parse_name, AT(options.tile_parts), 1, DWT_TILE_PARTS_BY_COMPONENT, tile_part_names},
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
    return use_profile(table, settings, keywords) && parse_keywords(table, settings, keywords) &&
           count_layers(settings, keywords);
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
