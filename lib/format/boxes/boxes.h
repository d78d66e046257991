/* The boxes around a codestream (T.800 annex I, T.801 annex M, T.814 annex D). */
#ifndef DWT_FORMAT_BOXES_BOXES_H
#define DWT_FORMAT_BOXES_BOXES_H

#include "lib/base/list.h"
#include "lib/format/format.h"
#include "lib/format/source.h"
#include "lib/format/syntax.h"

/* Where a box's contents lie. An offset of 0: there is no such box. */
typedef struct dwt_box {
    uint32_t type;
    uint64_t offset, size;
} dwt_box;

enum {
    DWT_MOST_BOX_DEPTH = 16
};

/* The first of each kind that bears on the picture. */
typedef struct dwt_boxes {
    char brand[5];
    dwt_box image_header, palette, mapping, channels, codestream;
    dwt_box long_palette;   /* what follows its identifier */
    dwt_colour_space space; /* of the first colr box that is understood */
    dwt_box plain_colour;   /* the first colr box with one of the two methods of plain JP2 */
    dwt_box icc_profile;    /* the profile alone */
    dwt_box capture_resolution, display_resolution;
    bool states_floats; /* a pxfm box does */
} dwt_boxes;

/* Those of a bare codestream. */
#define DWT_NO_BOXES ((dwt_boxes){.space = DWT_NO_COLOUR_SPACE})

/* Takes a list of the page's boxes at the top level. */
dwt_status dwt_read_boxes(dwt_source *source, const dwt_list *top_level, dwt_boxes *boxes);

/* False if the box does not fit before `end`. The codestream's own markers say where it ends, so it always does. */
bool dwt_read_box_header(dwt_source *source, uint64_t offset, uint64_t end, dwt_box *box);

/* Whether a file of boxes starts here. */
bool dwt_has_signature(dwt_source *source, uint64_t offset);

/* A box whose own boxes say what the picture is. */
bool dwt_holds_header_boxes(uint32_t type);

bool dwt_is_long_palette(dwt_source *source, const dwt_box *box);

/* Sets file->picture. Where the boxes disagree with the main header, that wins, with a warning. */
dwt_status dwt_describe_picture(dwt_parsed_file *file, const dwt_boxes *boxes, dwt_source *source);

/* All that comes before the codestream's first byte. */
void dwt_write_boxes(dwt_writer *out, const dwt_file_spec *spec, uint64_t file_size);

static inline size_t dwt_begin_box(dwt_writer *out, uint32_t type)
{
    dwt_put(out, 0, 4);
    dwt_put(out, type, 4);
    return out->size - DWT_BOX_HEADER_SIZE;
}

static inline void dwt_end_box(const dwt_writer *out, size_t start)
{
    dwt_put_at(out, start, (uint32_t)(out->size - start), 4);
}

static inline uint32_t dwt_depth_field(dwt_sampling sampling)
{
    return (sampling.bits - 1u) | (sampling.is_signed ? DWT_DEPTH_SIGNED : 0);
}

#endif
