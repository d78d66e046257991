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
    DWT_TILE_PARTS_BY_RESOLUTION = 1, /* needs RLCP or RPCL, or LRCP with one layer */
    DWT_TILE_PARTS_BY_LAYER = 2,      /* needs LRCP */
    DWT_TILE_PARTS_BY_COMPONENT = 3,  /* needs CPRL */
    /* These two need LRCP or RLCP, and give a part to each combination. */
    DWT_TILE_PARTS_BY_LAYER_AND_RESOLUTION = 4,
    DWT_TILE_PARTS_BY_ALL_THREE = 5,
} dwt_tile_parts;

typedef enum dwt_wavelet_choice {
    DWT_USE_EITHER = 0, /* the 9/7 for loss, unless the lossless file meets the target too */
    DWT_USE_53 = 1,     /* cutting it to a target needs the classic coder */
    DWT_USE_97 = 2,
} dwt_wavelet_choice;

typedef enum dwt_weighting {
    DWT_WEIGHTING_AUTO = 0,   /* visual for RGB under `quality`, and otherwise flat */
    DWT_WEIGHTING_FLAT = 1,   /* the least squared error */
    DWT_WEIGHTING_VISUAL = 2, /* more error where the eye sees less of it */
} dwt_weighting;

#define DWT_MAX_LAYERS 32
#define DWT_LOSSLESS 0.0

/* These mean what the options of the same names do. */
typedef enum dwt_target_unit {
    DWT_TARGET_NONE = 0,
    DWT_TARGET_BYTES = 1,
    DWT_TARGET_BITS_PER_PIXEL = 2,
    DWT_TARGET_RATIO = 3,
    DWT_TARGET_PSNR = 4,
} dwt_target_unit;

typedef enum dwt_profile {
    DWT_PROFILE_NONE = 0,
    DWT_PROFILE_NDNP = 1, /* the Library of Congress's, for newspapers */
    DWT_PROFILE_CINEMA_2K = 2,
    DWT_PROFILE_CINEMA_4K = 3,
    DWT_PROFILE_IMF = 4,
} dwt_profile;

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
    uint32_t layers;              /* above 1, classic only; without targets, each about doubles the bytes */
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

    /*
     * In place of the ways to lose above: a target for each of the `layers`, from the first on, each better than the
     * last. A size bounds the whole file less the packets of later layers, and one that the headers alone pass leaves
     * its layer empty. The last may be DWT_LOSSLESS.
     */
    double layer_targets[DWT_MAX_LAYERS];
    dwt_target_unit layer_unit;
    dwt_wavelet_choice wavelet;
    dwt_weighting weighting;
    uint32_t guard_bits;           /* 1 to 7; 0 means the usual number */
    dwt_point offset, tile_offset; /* of the picture and of its first tile, on the reference grid */
    dwt_profile profile;           /* set by dwt_use_profile() */
    bool needs_plain_icc;          /* an ICC profile that would make the file JPX is refused */
    double fps;                    /* frames a second, for the cinema and IMF profiles; 0 means 24 */
} dwt_encode_options;

// clang-format off
#define DWT_ENCODE_DEFAULTS \
    {sizeof(dwt_encode_options), DWT_CODER_HT, DWT_CONTAINER_BOXES, 0, 0, 0, 0, 0, 0, 5, {64, 64}, {0, 0}, {{0, 0}}, \
     DWT_ORDER_RPCL, DWT_SWITCH_AUTO, 0, DWT_TILE_PARTS_NONE, 0, 1, NULL, NULL, {DWT_NO_DATA_UNSTATED, 0}, {0}, \
     DWT_TARGET_NONE, DWT_USE_EITHER, DWT_WEIGHTING_AUTO, 0, {0, 0}, {0, 0}, DWT_PROFILE_NONE, false, 0}
// clang-format on

/* One picture of a batch. This struct will not grow. */
typedef struct dwt_encode_item {
    const dwt_image *image;
    const dwt_encode_options *options;
    dwt_output *output;
    dwt_status status; /* set by the library */
} dwt_encode_item;

/*
 * Sets the options that a profile fixes. IMF has a form for each coder, and takes the one that is set. Encoding then
 * gives DWT_ERROR_INVALID_ARGUMENT for a later change that breaks one of the profile's rules, and DWT_ERROR_UNSUPPORTED
 * for a picture that cannot conform.
 */
DWT_API dwt_status dwt_use_profile(dwt_encode_options *options, dwt_profile profile);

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
