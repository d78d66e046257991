/* HTJ2K or JPEG 2000, bare or in boxes, to pixels. */
#ifndef DWT_DECODE_H
#define DWT_DECODE_H

#include "dwt/coding.h"
#include "dwt/image.h"
#include "dwt/metadata.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Fetches exactly `size` bytes from `offset` in the file, and returns false if it cannot. */
typedef bool (*dwt_read_callback)(void *user, uint64_t offset, void *bytes, size_t size);

/* Where a file's pictures lie: the codestreams of a JPX, or codestreams and whole files joined end to end. */
typedef struct dwt_pages dwt_pages;

/* A file whose headers have been read once and for all; see dwt/file.h. */
typedef struct dwt_file dwt_file;

/* A file of `size` bytes: at `data`, or, if that is NULL, behind `read_at`. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): fields are only ever added at the end
typedef struct dwt_input {
    size_t struct_size;
    const void *data;
    uint64_t size;
    dwt_read_callback read_at;
    void *user;
    /*
     * Picks one of several pictures, from 0; `pages` is what dwt_pages_find() gave for this file. Without it, decoding
     * takes the first and warns of any more, and transcoding refuses a file that has more.
     */
    const dwt_pages *pages;
    uint32_t page;
    dwt_file *file;    /* not NULL: takes the place of all the other fields */
    dwt_memory memory; /* of `data`. Of a file in device memory, only the headers visit the host. */
} dwt_input;

// clang-format off
#define DWT_INPUT_DEFAULTS {sizeof(dwt_input), NULL, 0, NULL, NULL, NULL, 0, NULL, DWT_MEMORY_HOST}
// clang-format on

/* One component of a codestream, as the main header codes it. Only the library makes these, and they may grow. */
typedef struct dwt_component_info {
    uint32_t width, height, dx, dy, bits;
    bool is_signed;
    dwt_coder coder;
    dwt_wavelet wavelet;
    uint32_t levels;
    dwt_extent block;
    dwt_extent precincts[DWT_MAX_LEVELS + 1]; /* levels + 1 of them, from full resolution down */
    uint32_t style;                           /* DWT_STYLE_* */
    uint32_t guard_bits;
    bool derived_steps;
    double step; /* of the lowest band, as a fraction of the sample range; 0 with the 5/3 wavelet */
    uint32_t roi_shift;
    bool is_float; /* IEEE half or single, by its bits; it is signed too */
} dwt_component_info;

typedef struct dwt_info {
    size_t struct_size;
    uint32_t width, height, components;
    uint32_t x_offset, y_offset; /* of the picture on the reference grid */
    dwt_container container;
    char brand[5]; /* "jph ", "jp2 " or "jpx "; "" for a bare codestream */
    dwt_colour colour;
    dwt_alpha alpha;
    uint32_t palette_entries;
    uint32_t icc_profile_size;
    uint32_t profile; /* Rsiz */
    dwt_extent tile;
    uint32_t tile_x_offset, tile_y_offset, tiles_across, tiles_down;
    uint32_t tile_parts; /* over all tiles */
    dwt_order order;
    uint32_t order_changes; /* entries of the main header's POC */
    uint32_t layers;
    bool colour_transform;
    bool packed_headers; /* PPM or PPT */
    bool tiles_differ;   /* some tile overrides the coding given here */
    uint32_t markers;    /* DWT_MARKERS_* */
    const void *details; /* for dwt_info_component() */
    bool is_cut;         /* the codestream has no end marker */
    bool lacks_tiles;    /* a tile, or the end of one, is missing */
    /* H.273's code points, where the file states its colour space by them; otherwise 0. */
    uint8_t colour_primaries, transfer_function;
    uint32_t colour_space; /* T.801's number for it, where the file states it so; otherwise UINT32_MAX */
    dwt_no_data no_data;   /* DWT_NO_DATA_KEEP and the value, if the file records one */
} dwt_info;

// clang-format off
#define DWT_INFO_DEFAULTS \
    {sizeof(dwt_info), 0, 0, 0, 0, 0, DWT_CONTAINER_BOXES, {0}, DWT_COLOUR_UNKNOWN, DWT_ALPHA_NONE, 0, 0, 0, {0, 0}, \
     0, 0, 0, 0, 0, DWT_ORDER_LRCP, 0, 0, false, false, false, 0, NULL, false, false, 0, 0, 0, {DWT_NO_DATA_UNSTATED, 0}}
// clang-format on

typedef enum dwt_render {
    /*
     * The picture that the file describes: palette applied, channels in order with alpha after the colours, YCbCr as
     * RGB, YCCK as CMYK, Lab in the ranges of TIFF, and every channel at the full size and the greatest depth.
     */
    DWT_RENDER_PICTURE = 0,
    DWT_RENDER_COMPONENTS = 1, /* the codestream's own components, each at its own size and depth */
    /* One or three channels whatever the file holds, scaled to fill U8, U16 or F32. Alpha is left out. */
    DWT_RENDER_GREY = 2,
    DWT_RENDER_RGB = 3,
    /* As a picture, but no colour is converted, and a palette is given with the indices where dwt_palette holds it. */
    DWT_RENDER_AS_CODED = 4,
} dwt_render;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): fields are only ever added at the end
typedef struct dwt_decode_options {
    size_t struct_size;
    dwt_render render;
    /*
     * Resolution levels to drop; each halves the size. A palette's indices, and samples among which a no-data value may
     * occur, cannot be filtered: those are decoded at full size, and every 2^reduce-th is taken. Floats and integers of
     * more than 24 bits count among them, unless the rule is DWT_NO_DATA_BLEND.
     */
    uint32_t reduce;
    dwt_region region; /* in full-resolution pixels from the picture's top left; 0 by 0: all of it */
    uint32_t layers;   /* only this many quality layers; 0: all */
    /* Only these channels of what `render` gives, in this order. A count of 0: all. */
    uint32_t component_count;
    const uint32_t *components;
    bool partial;      /* decode what a cut or damaged file still holds, with a warning in place of the error */
    uint8_t unused[7]; /* never read: a program built for 1.0 leaves anything here */
    /*
     * DWT_NO_DATA_KEEP names a value that the file may not record. Where the file records that the value does not
     * occur, a sample that loss or reduction would give that value gets the next one.
     */
    dwt_no_data no_data;
    /* RGB or YCC: what the first three components are, if no box or colour transform says. */
    dwt_colour assume_colour;

    /* These two are for DWT_RENDER_PICTURE. GREY or RGB converts the colours, keeps alpha, and drops plain bands. */
    dwt_colour colour;
    bool straighten_alpha; /* divide premultiplied alpha out of the colours */
    /* For PICTURE and AS_CODED. 8 scales the whole range to unsigned bytes, and 16 widens without changing values. */
    uint32_t bits;
    /* For DWT_RENDER_COMPONENTS: the RCT or ICT is not undone, so the first three are luma and chroma, clipped. */
    bool keeps_colour_transform;
    bool ignores_maximum; /* decode as if the file recorded no dwt_image.maximum, as other programs do */
} dwt_decode_options;

// clang-format off
#define DWT_DECODE_DEFAULTS \
    {sizeof(dwt_decode_options), DWT_RENDER_PICTURE, 0, {0, 0, 0, 0}, 0, 0, NULL, false, {0}, {DWT_NO_DATA_UNSTATED, 0}, \
     DWT_COLOUR_UNKNOWN, DWT_COLOUR_UNKNOWN, false, 0, false, false}
// clang-format on

/* One picture of a batch. This struct will not grow. */
typedef struct dwt_decode_item {
    const dwt_input *input;
    const dwt_decode_options *options;
    const dwt_image *image;
    dwt_status status; /* set by the library */
} dwt_decode_item;

/* Whether the first bytes of a file are those of JPEG 2000 or HTJ2K. Twelve are enough. */
DWT_API bool dwt_recognise(const void *bytes, size_t size);

/*
 * Finds the file's pictures, of which there is at least one. The result outlives the context, may be shared among
 * threads, and is for dwt_pages_free(), which accepts NULL. A damaged picture is listed, and fails when it is opened.
 */
DWT_API dwt_status dwt_pages_find(dwt_context *context, const dwt_input *input, dwt_pages **pages);
DWT_API uint32_t dwt_pages_count(const dwt_pages *pages);
DWT_API void dwt_pages_free(dwt_pages *pages);

/* Reads the headers only. */
DWT_API dwt_status dwt_read_info(dwt_context *context, const dwt_input *input, dwt_info *info);

/* NULL past the last. Valid until the context next runs dwt_read_info() or dwt_decode_layout(). */
DWT_API const dwt_component_info *dwt_info_component(const dwt_info *info, uint32_t index);

/* What it points to is the context's own copy, valid until the context next runs this function. */
DWT_API dwt_status dwt_read_metadata(dwt_context *context, const dwt_input *input, dwt_metadata *metadata);

/*
 * Describes what dwt_decode() will give with these options: sets the image's size, components, depth, colour, alpha,
 * maximum and the smallest type that holds the samples, and clears its pointer and strides. Then give it pixels, your
 * own or with dwt_image_allocate(). `planes` is set only for DWT_RENDER_COMPONENTS of unlike components, and `palette`
 * only for DWT_RENDER_AS_CODED. Both are valid until the context next runs this function or dwt_read_info().
 */
DWT_API dwt_status dwt_decode_layout(dwt_context *context, const dwt_input *input, const dwt_decode_options *options,
                                     dwt_image *image);

/*
 * NULL options mean the defaults. The image needs the size and the number of components that dwt_decode_layout()
 * gives, and any strides and type that hold the samples; its bits, colour and alpha are not read. After a failure the
 * pixels hold nothing of use.
 */
DWT_API dwt_status dwt_decode(dwt_context *context, const dwt_input *input, const dwt_decode_options *options,
                              const dwt_image *image);

/* As dwt_encode_batch(), for decoding. Different items' read_at callbacks may run at the same time. */
DWT_API dwt_status dwt_decode_batch(dwt_context *context, dwt_decode_item *items, size_t count);

#ifdef __cplusplus
}
#endif

#endif
