/* Bytes to parameters and block records, and back: boxes, markers and packets. */
#ifndef DWT_FORMAT_FORMAT_H
#define DWT_FORMAT_FORMAT_H

#include "dwt/decode.h"
#include "dwt/encode.h"
#include "lib/plan/job.h"

/* How many components a colour model takes. */
static inline uint32_t dwt_colour_channels(dwt_colour colour)
{
    return colour == DWT_COLOUR_CMYK ? 4 : colour == DWT_COLOUR_GREY || colour == DWT_COLOUR_UNKNOWN ? 1 : 3;
}

/* What a file states for an image whose colour may be unknown. */
static inline dwt_colour dwt_stated_colour(dwt_colour colour, dwt_alpha alpha, uint32_t components)
{
    if (colour != DWT_COLOUR_UNKNOWN)
        return colour;
    return components - (alpha != DWT_ALPHA_NONE) == 3 ? DWT_COLOUR_RGB : DWT_COLOUR_GREY;
}

/* One channel of the picture that the boxes describe. */
typedef struct dwt_channel {
    uint32_t component;
    uint8_t bits; /* of the palette's column, or else of the component */
    bool is_signed;
    const int32_t *palette; /* palette_entries values that the component indexes; NULL if it is used directly */
} dwt_channel;

/* What the components mean. A bare codestream has a channel for each, and RGB only under a colour transform. */
typedef struct dwt_picture {
    dwt_colour colour; /* there are at least as many channels as it and alpha need */
    dwt_alpha alpha;
    uint32_t channel_count;
    dwt_channel *channels; /* the colours in order, then alpha, then the rest */
    uint32_t palette_entries;
    uint32_t icc_profile_size;
} dwt_picture;

typedef struct dwt_main_header dwt_main_header;
typedef struct dwt_tile_index dwt_tile_index;

/* A file that is open for reading. Everything in it is checked against T.800's ranges, and lives in one arena. */
typedef struct dwt_file {
    dwt_input input;
    bool partial;  /* cut or damaged data is a warning */
    char brand[5]; /* "" for a bare codestream */
    dwt_picture picture;
    uint32_t profile;
    dwt_frame frame;
    dwt_tile_coding coding; /* of the main header */
    dwt_main_header *header;
    dwt_tile_index *tiles;

    /* As in dwt_info; complete after dwt_survey_tiles(). */
    uint32_t markers, tile_parts;
    bool packed_headers, tiles_differ;
} dwt_file;

/* Reads the boxes and the main header. */
dwt_status dwt_open_file(dwt_file *file, const dwt_input *input, bool partial, dwt_arena *arena, dwt_diag *diag);

/* Finds the tile-parts, and fails for a cut file unless it is `partial`. Needed before either function below. */
dwt_status dwt_index_tiles(dwt_file *file, dwt_arena *arena, dwt_diag *diag);

/* Looks through the tile-part headers for what dwt_info reports. */
dwt_status dwt_survey_tiles(dwt_file *file, dwt_arena *arena, dwt_diag *diag);

/*
 * Reads a tile's headers, plans the selection, and reads its packets up to `layers` (0: all). Sets the job's plan,
 * blocks, coded bytes and segment lengths, from job->arena. Blocks that layers scatter, or that are few among the
 * tile's bytes, are copied together. Tiles of a file in memory may be read on several threads at once.
 */
dwt_status dwt_read_tile(const dwt_file *file, uint32_t tile, const dwt_selection *selection, uint32_t layers,
                         dwt_job *job, dwt_diag *diag);

/* Whether a tile that was read overrides the main header's coding. */
bool dwt_has_own_coding(const dwt_file *file, const dwt_plan *plan);

/* A file to be written. */
typedef struct dwt_draft {
    dwt_container container;
    dwt_colour colour;
    dwt_alpha alpha;
    dwt_frame frame;
    dwt_tile_coding coding;
    bool plt, tlm;
    dwt_tile_parts tile_parts;
    uint64_t *part_lengths; /* [tile][dwt_parts_per_tile()]: filled by dwt_write_tile(), read for TLM */
    dwt_metadata metadata;

    /* For a file that is made from another. */
    bool tiles_differ;          /* jobs may have their own coding; there is one tile-part each then */
    uint32_t carried_brand;     /* not 0: the metadata's boxes include the other file's header boxes */
    dwt_bytes carried_segments; /* for the main header */
} dwt_draft;

enum {
    DWT_TAIL_SIZE = 2
};

/* 1 unless the order keeps each resolution's packets together: RPCL, RLCP, or LRCP with one layer. */
uint32_t dwt_parts_per_tile(const dwt_draft *draft);

/* The bytes before the first tile. Their number does not depend on what the tiles turn out to hold. */
size_t dwt_head_size(const dwt_draft *draft);
/* `file_size` counts head, tiles and tail. */
void dwt_write_head(const dwt_draft *draft, uint64_t file_size, uint8_t *head);
void dwt_write_tail(uint8_t tail[DWT_TAIL_SIZE]);

/* Sets job->assembly from its block records, in job->arena. Different tiles may be written on several threads. */
dwt_status dwt_write_tile(const dwt_draft *draft, uint32_t tile, dwt_job *job, dwt_diag *diag);

/* The most that markers and packet headers can add to the block bytes of a tile with this plan. */
uint64_t dwt_tile_overhead_bound(const dwt_draft *draft, const dwt_plan *plan);

#endif
