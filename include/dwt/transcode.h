/* Between classic JPEG 2000 and HTJ2K, without running the wavelet. */
#ifndef DWT_TRANSCODE_H
#define DWT_TRANSCODE_H

#include "dwt/decode.h"
#include "dwt/encode.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct dwt_transcode_options {
    size_t struct_size;
    dwt_coder coder; /* of the output */
    dwt_container container;
    /*
     * Keep only the boxes and markers that say what the samples are. Without it, a bare codestream is refused where it
     * would show another picture, as for a palette.
     */
    bool strip;
    /* Not NULL: its XMP, Exif, GeoJP2 and boxes take the place of the file's. The rest of it is not read. */
    const dwt_metadata *metadata;
} dwt_transcode_options;

// clang-format off
#define DWT_TRANSCODE_DEFAULTS {sizeof(dwt_transcode_options), DWT_CODER_HT, DWT_CONTAINER_BOXES, false, NULL}
// clang-format on

/*
 * Recodes each code-block, and checks that it decodes as before; if one cannot, the call fails and says why. Tiles,
 * precincts, order, markers, comments and boxes are kept. Quality layers merge into one, with a warning.
 *
 * Every back end gives the same bytes. NULL options mean the defaults.
 */
DWT_API dwt_status dwt_transcode(dwt_context *context, const dwt_input *input, const dwt_transcode_options *options,
                                 dwt_output *output);

/* One file of a batch. This struct will not grow. */
typedef struct dwt_transcode_item {
    const dwt_input *input;
    const dwt_transcode_options *options;
    dwt_output *output;
    dwt_status status; /* set by the library */
} dwt_transcode_item;

/* As dwt_encode_batch(), for transcoding. Different items' read_at and write_at callbacks may run at the same time. */
DWT_API dwt_status dwt_transcode_batch(dwt_context *context, dwt_transcode_item *items, size_t count);

#ifdef __cplusplus
}
#endif

#endif
