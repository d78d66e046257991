/* Keyword options, checked by name and put into the library's structs. None stands for the default. */
#ifndef PYTHON_CORE_OPTIONS_H
#define PYTHON_CORE_OPTIONS_H

#include "python/core/call.h"

typedef struct decode_settings {
    placement where;
    bool channels_first;
    dwt_decode_options options; /* its `components` are for PyMem_Free(), also after a failure */
} decode_settings;

typedef enum subsampling {
    SUBSAMPLING_NONE,
    SUBSAMPLING_422,
    SUBSAMPLING_420,
} subsampling;

typedef struct encode_settings {
    placement where;
    bool channels_first;
    dwt_image meaning; /* bits, colour, alpha and maximum */
    dwt_encode_options options;
    subsampling subsampling;
    uint32_t target_count; /* of a list with a target for each layer */
    dwt_metadata metadata; /* for metadata_release(), also after a failure */
} encode_settings;

typedef struct transcode_settings {
    placement where;
    dwt_transcode_options options;
} transcode_settings;

typedef struct open_settings {
    placement where;
    uint32_t page; /* UINT32_MAX: none is picked */
    dwt_file_options options;
} open_settings;

typedef struct transform_settings {
    placement where;
    dwt_transform shape;
} transform_settings;

/* Each sets all of the settings, for the CPU, and returns false with an exception. */
bool options_for_decode(decode_settings *settings, PyObject *keywords);
bool options_for_encode(encode_settings *settings, PyObject *keywords);
bool options_for_transcode(transcode_settings *settings, PyObject *keywords);
bool options_for_open(open_settings *settings, PyObject *keywords);
bool options_for_transform(transform_settings *settings, PyObject *keywords);

/* The names that the options take, by the library's numbers. */
extern const char *const coder_names[];
extern const char *const colour_names[];
extern const char *const alpha_names[];

#endif
