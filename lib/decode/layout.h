/* What a decode gives for a file and its options: the channels of the output, and what each is made from. */
#ifndef DWT_DECODE_LAYOUT_H
#define DWT_DECODE_LAYOUT_H

#include "kernels/common/render.h"
#include "lib/format/format.h"
#include "lib/schedule/runtime.h"

typedef struct dwt_output_channel {
    dwt_render_model model;
    uint32_t primary;
    const dwt_channel *sources; /* as many as the model takes */
    uint32_t colour_index;      /* of the first source among the picture's colours; DWT_NOT_A_COLOUR if it is none */
    const dwt_channel *alpha;   /* to be divided out; or NULL */
    bool is_ink;                /* the model gives the primary that the ink takes away */
    bool is_lab_chroma;         /* the model's level is 0 in the middle of the range */
    bool is_index;              /* of a palette, and so never scaled */
    dwt_sampling sampling;
    dwt_rect area; /* of its samples, in reduced coordinates */
} dwt_output_channel;

#define DWT_NOT_A_COLOUR UINT32_MAX

typedef struct dwt_layout {
    dwt_render render;
    uint32_t reduce;
    bool decimates; /* it reduces by taking every 2^reduce-th sample of the full size */
    dwt_rect area;  /* the region, reduced */
    dwt_colour colour;
    dwt_alpha alpha;
    uint32_t widened_bits;    /* the depth that the caller is told, if that is not the channels' own; or 0 */
    uint32_t white;           /* the file's maximum, where it applies; or 0 */
    bool scales_white;        /* to the top of the output's range */
    bool is_exact;            /* the decoded samples are those that were encoded */
    dwt_no_data avoided;      /* DWT_NO_DATA_KEEP: no sample may come out with this value */
    bool rescaled;            /* some channel is brought to the depth or sign of the others */
    uint32_t palette_columns; /* not 0: the first channel indexes this many of the picture's first */
    uint32_t channel_count;
    dwt_output_channel *channels;
} dwt_layout;

dwt_status dwt_make_layout(dwt_layout *layout, const dwt_runtime *runtime, const dwt_parsed_file *file,
                           const dwt_decode_options *options, dwt_arena *arena, dwt_diag *diag);

/* Makes it the layout of these rows, in reduced coordinates. */
void dwt_layout_rows(dwt_layout *layout, uint32_t y0, uint32_t y1);

/* Whether channels fill their sample type, whatever depth the file has. */
static inline bool dwt_fills_type(dwt_render render)
{
    return render == DWT_RENDER_GREY || render == DWT_RENDER_RGB;
}

#endif
