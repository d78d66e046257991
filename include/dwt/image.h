/* How the caller's pixels lie in memory. */
#ifndef DWT_IMAGE_H
#define DWT_IMAGE_H

#include "dwt/context.h"

#ifdef __cplusplus
extern "C" {
#endif

#define DWT_MAX_BITS 32
#define DWT_MAX_COMPONENTS 16384

/*
 * The container of a sample, in the machine's byte order. Integers sit in its low bits, sign-extended if signed.
 * Samples of more than 24 bits, and so F32, are coded only on the CPU and only as HT.
 */
typedef enum dwt_sample_type {
    DWT_SAMPLE_U8 = 0,
    DWT_SAMPLE_S8 = 1,
    DWT_SAMPLE_U16 = 2,
    DWT_SAMPLE_S16 = 3,
    DWT_SAMPLE_U32 = 4,
    DWT_SAMPLE_S32 = 5,
    DWT_SAMPLE_F32 = 6, /* IEEE single. DWT_RENDER_GREY and DWT_RENDER_RGB fill it from 0 to 1. */
    DWT_SAMPLE_F16 = 7, /* IEEE half */
} dwt_sample_type;

/* What the first components mean. Any after them are alpha, if the image has it, and then plain bands. */
typedef enum dwt_colour {
    DWT_COLOUR_UNKNOWN = 0, /* on encoding: RGB for 3 components beside any alpha, otherwise grey */
    DWT_COLOUR_GREY = 1,    /* also for multi-band data */
    DWT_COLOUR_RGB = 2,
    DWT_COLOUR_YCC = 3, /* sYCC */
    DWT_COLOUR_CMYK = 4,
    DWT_COLOUR_LAB = 5,
} dwt_colour;

typedef enum dwt_alpha {
    DWT_ALPHA_NONE = 0,
    DWT_ALPHA_STRAIGHT = 1,
    DWT_ALPHA_PREMULTIPLIED = 2,
} dwt_alpha;

/* One component on its own. This struct will not grow. */
typedef struct dwt_plane {
    void *data;
    ptrdiff_t sample_stride; /* bytes; 0: the size of a sample */
    ptrdiff_t row_stride;    /* bytes; 0: width * sample_stride */
    uint32_t width, height;  /* on encoding, the image's divided by dx and dy and rounded up */
    uint32_t dx, dy;         /* subsampling, 1 to 255 */
    dwt_sample_type type;
    uint32_t bits; /* 0: all of the type */
} dwt_plane;

/* The colours that a first component of indices stands for. This struct will not grow. */
typedef struct dwt_palette {
    uint32_t entries;       /* 1 to 65536. An index past the last entry means that entry. */
    uint32_t columns;       /* 1 to 255: the channels that take the place of the first component */
    uint32_t bits;          /* 1 to 16 */
    const uint16_t *values; /* entry after entry, in host memory */
} dwt_palette;

/*
 * Fills (when encoding) or takes (when decoding) `count` rows from row `y` on, and returns false if it cannot. They are
 * interleaved and without gaps. Strips come from top to bottom; a size or PSNR target may start again from the top.
 */
typedef bool (*dwt_rows_callback)(void *user, uint32_t y, uint32_t count, void *pixels);

/*
 * Sample c of pixel (x, y) is at data + y * row_stride + x * pixel_stride + c * component_stride. With the strides
 * left at 0 the pixels are interleaved without gaps. Strides may be negative; they and the pointers must be multiples
 * of the sample's size.
 */
typedef struct dwt_image {
    size_t struct_size;
    uint32_t width, height, components;
    dwt_sample_type type;
    uint32_t bits; /* 1 to 32; 0: all of the type, as floats must have */
    dwt_colour colour;
    dwt_alpha alpha;
    dwt_memory memory;
    void *data;
    ptrdiff_t component_stride; /* bytes; 0: the size of a sample */
    ptrdiff_t pixel_stride;     /* bytes; 0: components * the size of a sample */
    ptrdiff_t row_stride;       /* bytes; 0: width * pixel_stride */
    /* For components that differ in size or depth, or lie apart: one entry each, in place of type, bits and data. */
    const dwt_plane *planes;
    /*
     * For a picture larger than memory: with neither data nor planes, its rows pass through this, in host memory. An
     * encoder holds one row of tiles at a time.
     */
    dwt_rows_callback on_rows;
    void *user;
    /* With a palette, colour and alpha speak of its columns and the components after the first. Lossless only. */
    const dwt_palette *palette;
    /* The value of white, where unsigned samples of one depth stop short of 2^bits - 1; otherwise 0. */
    uint32_t maximum;
} dwt_image;

// clang-format off
#define DWT_IMAGE_DEFAULTS \
    {sizeof(dwt_image), 0, 0, 0, DWT_SAMPLE_U8, 0, DWT_COLOUR_UNKNOWN, DWT_ALPHA_NONE, DWT_MEMORY_HOST, NULL, 0, 0, 0, \
     NULL, NULL, NULL, NULL, 0}
// clang-format on

/* In bytes; 0 for an unknown type. */
DWT_API size_t dwt_sample_size(dwt_sample_type type);

/* The smallest type that holds integers of 1 to 32 bits. */
DWT_API dwt_sample_type dwt_sample_type_for(uint32_t bits, bool is_signed);

/* Component `index` of a valid image in either form, with every default worked out. */
DWT_API dwt_plane dwt_image_plane(const dwt_image *image, uint32_t index);

/*
 * Gives an image pixels without gaps in its `memory`, as dwt_allocate() does, and sets `data` and the strides. If it
 * has `planes`, they are replaced by a copy that points at the new pixels.
 */
DWT_API dwt_status dwt_image_allocate(dwt_context *context, dwt_image *image);

/* Undoes dwt_image_allocate() on the same context, and clears `data` and `planes`. */
DWT_API void dwt_image_free(dwt_context *context, dwt_image *image);

#ifdef __cplusplus
}
#endif

#endif
