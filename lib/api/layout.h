/* What a decode gives for a file and its options: the channels of the output, and what each is made from. */
#ifndef DWT_API_LAYOUT_H
#define DWT_API_LAYOUT_H

#include "kernels/common/render.h"
#include "lib/format/format.h"

typedef struct dwt_output_channel {
    dwt_render_model model;
    uint32_t primary;
    const dwt_channel *sources; /* as many as the model takes */
    dwt_sampling sampling;
    dwt_rect area; /* of its samples, in reduced coordinates */
} dwt_output_channel;

typedef struct dwt_layout {
    dwt_render render;
    uint32_t reduce;
    dwt_rect area; /* the region, reduced */
    dwt_colour colour;
    dwt_alpha alpha;
    bool rescaled; /* some channel is brought to the depth or sign of the others */
    uint32_t channel_count;
    dwt_output_channel *channels;
} dwt_layout;

/* Copies the caller's input and options, of which NULL gives the defaults, and opens the file. */
dwt_status dwt_open_input(dwt_file *file, dwt_decode_options *options, const dwt_input *input,
                          const dwt_decode_options *callers, dwt_arena *arena, dwt_diag *diag);

dwt_status dwt_make_layout(dwt_layout *layout, const dwt_context *context, const dwt_file *file,
                           const dwt_decode_options *options, dwt_arena *arena, dwt_diag *diag);

/* Makes it the layout of these rows, in reduced coordinates. */
void dwt_layout_rows(dwt_layout *layout, uint32_t y0, uint32_t y1);

/* Whether channels fill their sample type, whatever depth the file has. */
static inline bool dwt_fills_type(dwt_render render)
{
    return render == DWT_RENDER_GREY || render == DWT_RENDER_RGB;
}

#endif
