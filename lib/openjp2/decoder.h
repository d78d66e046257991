/* The state of a decoder. opj_read_header() reads the main header alone; the first decode finds the tiles. */
#ifndef DWT_OPENJP2_DECODER_H
#define DWT_OPENJP2_DECODER_H

#include "lib/openjp2/codec.h"
#include "lib/openjp2/input.h"
#include "lib/openjp2/planes.h"

typedef enum tile_state {
    TILE_MISSING,
    TILE_PRESENT,
    TILE_CUT, /* the file ends in it, or right after it */
} tile_state;

/* Samples that were decoded before the client asked for them. */
typedef struct read_ahead {
    plane_set kept; /* of an empty area if there are none */
    void *bytes;
    size_t capacity;
    grid_rect last;      /* the window before */
    grid_rect run;       /* around the latest windows, each of which touched those before */
    uint64_t run_pixels; /* of those windows */
    bool has_failed;     /* so the file has damage, which must spoil only the windows that meet it */
} read_ahead;

typedef struct file_decoder {
    codec_base codec;
    uint32_t reduce, layers;
    bool is_lenient; /* the client has turned strict mode off */
    bool ignores_boxes;
    uint32_t *components, component_count; /* a count of 0: all, with the colour transform undone */
    grid_rect area;

    stream_input source;
    dwt_header *header;
    tile_grid grid;

    dwt_file *file;
    uint8_t *tiles; /* a tile_state for each */
    bool is_cut, has_warned;
    read_ahead ahead;

    uint32_t next_tile; /* of the tile loop, counted among those of the area */
    bool has_announced_tile;
} file_decoder;

/* NULL for NULL, or for an encoder. */
static inline file_decoder *decoder_of(opj_codec_t *handle)
{
    return handle && ((codec_base *)handle)->decodes ? (file_decoder *)handle : NULL;
}

static inline bool decoder_has_header(const file_decoder *decoder)
{
    return decoder && (decoder->header || codec_fail(&decoder->codec, "opj_read_header() has not succeeded yet"));
}

/* How many components a decode gives, before any palette. */
static inline uint32_t decoded_count(const file_decoder *decoder)
{
    return decoder->component_count ? decoder->component_count : decoder->header->info->components;
}

static inline const dwt_component_info *decoded_component(const file_decoder *decoder, uint32_t index)
{
    return dwt_info_component(decoder->header->info, decoder->component_count ? decoder->components[index] : index);
}

#endif
