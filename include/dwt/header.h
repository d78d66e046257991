/* A file's boxes and main header as they are stated, for programs that apply palettes and channel orders themselves. */
#ifndef DWT_HEADER_H
#define DWT_HEADER_H

#include "dwt/decode.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Where a channel's samples come from (T.800 I.5.3.5). This struct will not grow. */
typedef struct dwt_channel_source {
    uint32_t component;
    uint32_t bits; /* of the palette's column, or else of the component */
    bool is_signed;
    const int32_t *palette; /* the info's palette_entries values, which the component indexes; or NULL */
} dwt_channel_source;

/* An entry of the channel definition box (T.800 I.5.3.6). This struct will not grow. */
typedef struct dwt_channel_definition {
    uint16_t channel;
    uint16_t type;        /* 0: a colour. 1: opacity. 2: premultiplied opacity. 65535: unspecified. */
    uint16_t association; /* the colour, from 1. 0: the whole picture. 65535: none. */
} dwt_channel_definition;

/* A quantiser step as the codestream states it (T.800 A.6.4). This struct will not grow. */
typedef struct dwt_stated_step {
    uint16_t exponent, mantissa;
} dwt_stated_step;

/* Only the library makes these, and they may grow. */
typedef struct dwt_header {
    const dwt_info *info; /* of the main header alone: it counts no tile-part, and knows of no cut */
    uint64_t start, end;  /* the offsets of SOC and of the first tile-part */
    /* Of the first colour box that plain JP2 knows: a profile, or else T.801's number and what follows it. */
    dwt_bytes icc_profile;
    uint32_t colour_space; /* UINT32_MAX: none */
    dwt_bytes colour_parameters;
    bool has_mapping; /* a box says how the palette is applied */
    uint32_t channel_count;
    const dwt_channel_source *channels; /* in their stored order, to which the definitions refer */
    uint32_t definition_count;
    const dwt_channel_definition *definitions; /* unchecked */
    const dwt_stated_step *const *steps; /* for each component: LL, then HL, LH and HH of each resolution upwards */
    dwt_extent boxed_size;               /* as the image header box has it; 0 by 0 without one */
} dwt_header;

/*
 * Reads no further than the main header, so the time does not grow with the number of tiles. The result needs neither
 * the context nor the input, and is for dwt_header_free(), which accepts NULL.
 */
DWT_API dwt_status dwt_header_read(dwt_context *context, const dwt_input *input, dwt_header **header);
DWT_API void dwt_header_free(dwt_header *header);

#ifdef __cplusplus
}
#endif

#endif
