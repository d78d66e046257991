/* The terms of JPEG 2000 that encoding, decoding and the transforms share. */
#ifndef DWT_CODING_H
#define DWT_CODING_H

#include <stdint.h>

#define DWT_MAX_LEVELS 32

typedef enum dwt_wavelet {
    DWT_WAVELET_53 = 0, /* reversible, on integers */
    DWT_WAVELET_97 = 1, /* irreversible, on floats */
} dwt_wavelet;

/* The first letter is the horizontal filter, the second the vertical. */
typedef enum dwt_orientation {
    DWT_BAND_LL = 0,
    DWT_BAND_HL = 1,
    DWT_BAND_LH = 2,
    DWT_BAND_HH = 3,
} dwt_orientation;

typedef enum dwt_coder {
    DWT_CODER_HT = 0,      /* T.814 */
    DWT_CODER_CLASSIC = 1, /* T.800 */
    DWT_CODER_MIXED = 2,   /* only found in files: each block is one or the other */
} dwt_coder;

typedef enum dwt_container {
    DWT_CONTAINER_BOXES = 0, /* JPH for HT, JP2 for classic */
    DWT_CONTAINER_BARE = 1,  /* the codestream alone */
} dwt_container;

typedef enum dwt_order {
    DWT_ORDER_LRCP = 0,
    DWT_ORDER_RLCP = 1,
    DWT_ORDER_RPCL = 2,
    DWT_ORDER_PCRL = 3,
    DWT_ORDER_CPRL = 4,
} dwt_order;

/* Bits of a set of code-block styles (T.800 table A.19). */
enum {
    DWT_STYLE_BYPASS = 0x01,
    DWT_STYLE_RESET = 0x02,
    DWT_STYLE_TERMALL = 0x04,
    DWT_STYLE_CAUSAL = 0x08,
    DWT_STYLE_PTERM = 0x10,
    DWT_STYLE_SEGSYM = 0x20,
};

/* Bits of a set of optional markers. */
enum {
    DWT_MARKERS_SOP = 0x01,
    DWT_MARKERS_EPH = 0x02,
    DWT_MARKERS_PLT = 0x04,
    DWT_MARKERS_TLM = 0x08,
};

typedef struct dwt_extent {
    uint32_t width, height;
} dwt_extent;

typedef struct dwt_point {
    uint32_t x, y;
} dwt_point;

typedef struct dwt_region {
    uint32_t x, y, width, height;
} dwt_region;

typedef enum dwt_no_data_rule {
    DWT_NO_DATA_UNSTATED = 0, /* encoding: there is no such value. Decoding: keep the one that the file records. */
    DWT_NO_DATA_KEEP = 1,     /* no sample takes the value or loses it, or else the call gives DWT_ERROR_NO_DATA */
    DWT_NO_DATA_BLEND = 2,    /* it is filtered and quantised like any other value */
} dwt_no_data_rule;

/* The sample value that stands for "nothing was measured here", in every component. This struct will not grow. */
typedef struct dwt_no_data {
    dwt_no_data_rule rule;
    int32_t value;
} dwt_no_data;

#endif
