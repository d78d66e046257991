/* What a colr box says of the colours, and so what a channel's values mean. */
#ifndef DWT_FORMAT_COLOUR_SPACE_H
#define DWT_FORMAT_COLOUR_SPACE_H

#include "dwt/image.h"
#include "lib/format/bytes.h"

/* The rows of H.273's table 4 that can be undone here. */
typedef enum dwt_matrix {
    DWT_MATRIX_NONE = 0,
    DWT_MATRIX_BT709 = 1,
    DWT_MATRIX_UNSPECIFIED = 2,
    DWT_MATRIX_FCC = 4,
    DWT_MATRIX_BT470 = 5,
    DWT_MATRIX_BT601 = 6,
    DWT_MATRIX_SMPTE240 = 7,
    DWT_MATRIX_YCGCO = 8,
    DWT_MATRIX_BT2020 = 9,
} dwt_matrix;

typedef struct dwt_colour_space {
    dwt_colour colour;       /* YCC for any luma and chroma of RGB, and CMYK for YCCK too */
    dwt_matrix matrix;       /* that made the first three channels luma and chroma */
    bool limited_range;      /* as in video: luma from 16 to 235 in 8 bits */
    bool inverted;           /* 0 is white */
    const char *unsupported; /* the name of a space that cannot be converted; or NULL */

    /* Lab: as a colr box states them (T.801 M.11.7.4.1). Where it states none, the ranges are 0. */
    uint32_t lab_ranges[3], lab_offsets[3];
    bool lab_as_in_tiff; /* as under an ICC profile */

    /* As in dwt_info. */
    uint32_t enumerated;
    uint8_t primaries, transfer;
    uint8_t method;
} dwt_colour_space;

/* A value, counted from the channel's lowest, means (value - zero) / span. */
typedef struct dwt_levels {
    float zero, span;
} dwt_levels;

/* That of a file that states none. */
#define DWT_NO_COLOUR_SPACE ((dwt_colour_space){.enumerated = UINT32_MAX})

enum {
    DWT_COLR_FIELDS_SIZE = 3, /* before the method's own */
    DWT_COLR_MOST_SIZE = 40,  /* of all that is read here */
};

/* Takes the start of the box's contents. The colour is unknown if the box is not understood. */
dwt_colour_space dwt_read_colour_space(dwt_reader in);

/* Takes the colour space in a profile's header. */
dwt_colour dwt_profile_colour(uint32_t space);

/*
 * For colour channel `index`. Luma, primaries and inks mean 0 to 1; chroma -1/2 to 1/2; L* / 100, and a* or b* / 255.
 */
dwt_levels dwt_colour_levels(const dwt_colour_space *space, uint32_t index, unsigned bits, bool is_signed);

/* Whether those are the levels of plain grey, RGB, sYCC, CMYK or TIFF's Lab. */
bool dwt_has_plain_levels(const dwt_colour_space *space, uint32_t index, unsigned bits, bool is_signed);

/* Red, green and blue are each luma plus these multiples of the two chroma channels. */
void dwt_chroma_weights(dwt_matrix matrix, float weights[3][2]);

#endif
