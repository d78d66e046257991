/* Pixels to HTJ2K or JPEG 2000. */
#ifndef DWT_ENCODE_H
#define DWT_ENCODE_H

#include "dwt/coding.h"
#include "dwt/image.h"
#include "dwt/metadata.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Stores `size` bytes at `offset` in the file, and returns false if it cannot. The file's head is written last. */
typedef bool (*dwt_write_callback)(void *user, uint64_t offset, const void *bytes, size_t size);

/* Where coded bytes go: to host memory at `data`, or, if that is NULL, to `write_at`. */
typedef struct dwt_output {
    size_t struct_size;
    void *data;
    size_t capacity;
    dwt_write_callback write_at;
    void *user;
    uint64_t size;     /* set by the library: the file's length, also with DWT_ERROR_OUTPUT_TOO_SMALL */
    dwt_memory memory; /* of `data` */
} dwt_output;

// clang-format off
#define DWT_OUTPUT_DEFAULTS {sizeof(dwt_output), NULL, 0, NULL, NULL, 0, DWT_MEMORY_HOST}
// clang-format on

typedef enum dwt_switch {
    DWT_SWITCH_AUTO = 0,
    DWT_SWITCH_ON = 1,
    DWT_SWITCH_OFF = 2,
} dwt_switch;

typedef enum dwt_tile_parts {
    DWT_TILE_PARTS_NONE = 0,
    DWT_TILE_PARTS_BY_RESOLUTION = 1,
} dwt_tile_parts;

/* The least and the greatest value of a component. This struct will not grow. */
typedef struct dwt_range {
    int32_t least, most;
} dwt_range;

typedef struct dwt_encode_options {
    size_t struct_size;
    dwt_coder coder;
    dwt_container container;

    /* Set at most one of these. With none the file is lossless. */
    double quality; /* 1 to 100, on the scale of JPEG. Above 8 bits it follows the range in use; see `ranges`. */
    double step;    /* the base quantiser step, as a fraction of the sample range */
    /* Three ways to put a ceiling on the whole file. It is met within 1% where the picture allows, or losslessly. */
    uint64_t max_bytes;
    double bits_per_pixel; /* over all components */
    double ratio;          /* of the samples, at their depth, to the file */
    double psnr; /* at least this many dB over all components, and where the picture allows at most 0.2 more */

    uint32_t levels;
    dwt_extent block; /* powers of two from 4 to 1024, of at most 4096 samples */
    dwt_extent tile;  /* 0: one tile up to 8192x8192 pixels' worth; above that, 1024x1024 tiles with TLM */
    /* Powers of two, from full resolution down. The list ends at a 0, and its last entry repeats. Empty: none. */
    dwt_extent precincts[DWT_MAX_LEVELS + 1];
    dwt_order order;
    dwt_switch colour_transform; /* AUTO: for RGB only */
    uint32_t markers;            /* DWT_MARKERS_* */
    dwt_tile_parts tile_parts;
    uint32_t style;               /* DWT_STYLE_*; classic only */
    uint32_t layers;              /* above 1, classic only; each about doubles the bytes */
    const dwt_metadata *metadata; /* NULL: none. A bare codestream holds only comments, and warns of the rest. */
    /*
     * For `quality`: the range in use, one for each component, as dwt_measure_ranges() gives them. With NULL, pixels in
     * memory are measured, and rows by callback count as using their whole depth.
     */
    const dwt_range *ranges;
    /*
     * Under DWT_NO_DATA_KEEP, lossy coding fails if the value occurs. If `metadata` is not NULL, the file records the
     * value and whether it occurs, for the decoder.
     */
    dwt_no_data no_data;
} dwt_encode_options;

// clang-format off
#define DWT_ENCODE_DEFAULTS \
    {sizeof(dwt_encode_options), DWT_CODER_HT, DWT_CONTAINER_BOXES, 0, 0, 0, 0, 0, 0, 5, {64, 64}, {0, 0}, {{0, 0}}, \
     DWT_ORDER_RPCL, DWT_SWITCH_AUTO, 0, DWT_TILE_PARTS_NONE, 0, 1, NULL, NULL, {DWT_NO_DATA_UNSTATED, 0}}
// clang-format on

/* One picture of a batch. This struct will not grow. */
typedef struct dwt_encode_item {
    const dwt_image *image;
    const dwt_encode_options *options;
    dwt_output *output;
    dwt_status status; /* set by the library */
} dwt_encode_item;

/* Checks the options on their own, as encoding would. */
DWT_API dwt_status dwt_encode_check(dwt_context *context, const dwt_encode_options *options);

/* A capacity that is enough whatever the samples are. The image's pixels are not read, and may be NULL. */
DWT_API dwt_status dwt_encode_bound(dwt_context *context, const dwt_image *image, const dwt_encode_options *options,
                                    uint64_t *size);

/*
 * Finds the range in use of each component, less any no-data value. Colours share one. Rows by callback are asked for
 * once. A component with nothing but no-data gets a range from 0 to 0.
 */
DWT_API dwt_status dwt_measure_ranges(dwt_context *context, const dwt_image *image, dwt_no_data no_data,
                                      dwt_range *ranges);

/* NULL options mean the defaults. After a failure the output holds nothing of use. */
DWT_API dwt_status dwt_encode(dwt_context *context, const dwt_image *image, const dwt_encode_options *options,
                              dwt_output *output);

/*
 * Encodes pictures of any mix of shapes, sharing launches and overlapping transfers. Each gets its own status, and a
 * bad one does not affect the others. Returns the status of the first that failed. Different items' write_at callbacks
 * may run at the same time.
 */
DWT_API dwt_status dwt_encode_batch(dwt_context *context, dwt_encode_item *items, size_t count);

#ifdef __cplusplus
}
#endif

#endif
