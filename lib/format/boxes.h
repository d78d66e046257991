/* The boxes around a codestream (T.800 annex I, T.801 annex M, T.814 annex D). */
#ifndef DWT_FORMAT_BOXES_H
#define DWT_FORMAT_BOXES_H

#include "lib/format/format.h"
#include "lib/format/source.h"
#include "lib/format/syntax.h"

/* Where a box's contents lie. An offset of 0: there is no such box. */
typedef struct dwt_box {
    uint32_t type;
    uint64_t offset, size;
} dwt_box;

/* The first of each kind that bears on the picture. All zeros describes a bare codestream. */
typedef struct dwt_boxes {
    char brand[5];
    dwt_box image_header, palette, mapping, channels, codestream;
    dwt_colour colour; /* of the first colr box that is understood */
    uint32_t icc_profile_size;
} dwt_boxes;

dwt_status dwt_read_boxes(dwt_source *source, dwt_boxes *boxes);

/* Sets file->picture. Where the boxes disagree with the main header, that wins, with a warning. */
dwt_status dwt_describe_picture(dwt_file *file, const dwt_boxes *boxes, dwt_source *source);

/* All that comes before the codestream's first byte. */
void dwt_write_boxes(dwt_writer *out, const dwt_draft *draft, uint64_t file_size);

static inline uint32_t dwt_colour_channels(dwt_colour colour)
{
    return colour == DWT_COLOUR_CMYK ? 4 : colour == DWT_COLOUR_GREY || colour == DWT_COLOUR_UNKNOWN ? 1 : 3;
}

static inline uint32_t dwt_depth_field(dwt_sampling sampling)
{
    return (sampling.bits - 1u) | (sampling.is_signed ? DWT_DEPTH_SIGNED : 0);
}

#endif
