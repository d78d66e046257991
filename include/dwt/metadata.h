/* What a file carries beside its samples. None of it changes a sample. */
#ifndef DWT_METADATA_H
#define DWT_METADATA_H

#include <stdbool.h>
#include <stddef.h>

/* A size of 0: there is none. At most 1 GiB. */
typedef struct dwt_bytes {
    const void *data;
    size_t size;
} dwt_bytes;

/* This struct will not grow. */
typedef struct dwt_metadata_box {
    char type[4];
    dwt_bytes contents; /* those of a "uuid" box start with its 16-byte identifier */
} dwt_metadata_box;

/* A COM marker, of at most 65531 bytes. This struct will not grow. */
typedef struct dwt_comment {
    dwt_bytes contents;
    bool is_binary; /* otherwise text */
} dwt_comment;

typedef struct dwt_metadata {
    size_t struct_size;
    /* One that is not a plain curve-and-matrix profile makes a classic file JPX, with a warning. */
    dwt_bytes icc_profile;
    double x_resolution, y_resolution; /* pixels a metre; both or neither */
    dwt_bytes xmp;
    dwt_bytes exif;    /* a TIFF structure, from its "II" or "MM" on: orientation and descriptive tags */
    dwt_bytes geotiff; /* GeoJP2: a TIFF file of one pixel, with the georeferencing tags */
    /* Any other boxes at the top level, such as "xml ", "asoc" and "uuid". */
    const dwt_metadata_box *boxes;
    size_t box_count;
    /* These are in the codestream, so a bare one holds them too. */
    const dwt_comment *comments;
    size_t comment_count;
} dwt_metadata;

// clang-format off
#define DWT_METADATA_DEFAULTS {sizeof(dwt_metadata), {NULL, 0}, 0, 0, {NULL, 0}, {NULL, 0}, {NULL, 0}, NULL, 0, NULL, 0}
// clang-format on

#endif
