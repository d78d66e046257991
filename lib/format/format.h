/* Bytes to parameters and block records, and back: boxes, markers and packets. */
#ifndef DWT_FORMAT_FORMAT_H
#define DWT_FORMAT_FORMAT_H

#include "dwt/decode.h"
#include "dwt/encode.h"
#include "dwt/header.h"
#include "lib/format/colour_space.h"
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

/* What the components mean. A bare codestream has a channel for each, and a colour only where its coding shows one. */
typedef struct dwt_picture {
    dwt_colour_space space; /* there are at least as many channels as its colour and alpha need */
    bool colour_is_guessed; /* neither a box nor a colour transform states it */
    dwt_alpha alpha;
    uint32_t channel_count;
    dwt_channel *channels; /* the colours in order, then alpha, then the rest */
    uint32_t palette_entries;
    uint32_t icc_profile_size;
} dwt_picture;

/* What libdwt records of the samples in comments of its own. */
typedef struct dwt_notes {
    uint32_t maximum; /* as in dwt_image */
    dwt_no_data no_data;
    bool no_data_occurs;
} dwt_notes;

typedef struct dwt_main_header dwt_main_header;
typedef struct dwt_tile_index dwt_tile_index;
typedef struct dwt_packet_index dwt_packet_index;

/* A file that is open for reading. Everything in it is checked against T.800's ranges, and lives in one arena. */
typedef struct dwt_parsed_file {
    dwt_input input; /* it ends where the page's file does */
    bool partial;    /* cut or damaged data is a warning */
    char brand[5];   /* "" for a bare codestream */
    dwt_picture picture;
    dwt_notes notes;
    uint32_t profile;        /* Rsiz */
    uint32_t former_profile; /* the Rsiz that CPF says an HT file had as a classic one; or 0 */
    dwt_frame frame;
    dwt_tile_coding coding; /* of the main header */
    dwt_main_header *header;
    dwt_tile_index *tiles;
    dwt_packet_index *packets; /* NULL: each read of a tile parses its packets afresh */
    uint32_t most_reads;       /* not 0: a tile's bytes come in so many calls of read_at, if the gaps allow */
    /* Not NULL: the same bytes in device memory, which jobs point at. read_at then serves only the headers. */
    const uint8_t *device_bytes;
    bool has_device_margin; /* they are in whole stretches of DWT_CODED_MARGIN */
    bool is_for_device;     /* the back end takes extents, even of bytes on the host */
    bool reads_on_caller;   /* as in dwt_file_options */

    bool is_cut, lacks_tiles; /* as in dwt_info; set by dwt_index_tiles() */

    /* As in dwt_info; complete after dwt_scan_tile_headers(). */
    uint32_t markers, tile_parts;
    bool packed_headers, tiles_differ;
} dwt_parsed_file;

/* Whether these are the first bytes of a codestream, or of a file of boxes. */
bool dwt_starts_file(const void *bytes, size_t size);

/* Reads the boxes and the main header of the input's page. */
dwt_status dwt_open_file(dwt_parsed_file *file, const dwt_input *input, bool partial, dwt_arena *arena, dwt_diag *diag);

/* Finds the tile-parts, and fails for a cut file unless it is `partial`. Does nothing the second time. */
dwt_status dwt_index_tiles(dwt_parsed_file *file, dwt_arena *arena, dwt_diag *diag);

/* Takes the first three channels as RGB or YCC, if the file leaves their colour to be guessed. */
void dwt_assume_colour(dwt_picture *picture, dwt_colour colour);

/* Whether the colour channels have to be converted to show their colour, by more than dwt_colour says. */
bool dwt_has_coded_colours(const dwt_picture *picture);

/* Whether the codestream alone would show other colours than it does in its boxes. */
bool dwt_needs_boxes(const dwt_parsed_file *file);

/* Looks through the tile-part headers for what dwt_info reports. */
dwt_status dwt_scan_tile_headers(dwt_parsed_file *file, dwt_arena *arena, dwt_diag *diag);

/*
 * Reads a tile's headers, plans the selection, and reads its packets up to `layers` (0: all). Sets the job's plan,
 * blocks, coded bytes and segment lengths, from job->arena. Blocks that layers scatter, or that are few among the
 * tile's bytes, are copied together. Tiles of a file in memory may be read on several threads at once.
 */
dwt_status dwt_read_tile(const dwt_parsed_file *file, uint32_t tile, const dwt_selection *selection, uint32_t layers,
                         dwt_job *job, dwt_diag *diag);

/* Whether a tile that was read overrides the main header's coding. */
bool dwt_has_own_coding(const dwt_parsed_file *file, const dwt_plan *plan);

/* A file to be written. */
typedef struct dwt_file_spec {
    dwt_container container;
    dwt_colour colour;
    dwt_alpha alpha;
    const dwt_palette *palette;
    dwt_notes notes;
    dwt_frame frame;
    dwt_tile_coding coding;
    const dwt_range *ranges;  /* for each component, if its steps follow its range in use */
    double quality;           /* 0 unless that sets the steps */
    double finest_level_step; /* if not 0, that level has this in the place of the base step */
    bool is_visual;
    uint32_t guard_bits;  /* 0: the usual */
    uint32_t most_planes; /* of the 9/7, where a profile says; or 0 */
    uint32_t rsiz;        /* of a classic file. An HT one states it in CPF. */
    bool plt, tlm;
    dwt_tile_parts tile_parts;
    uint64_t *part_lengths; /* [tile][dwt_parts_per_tile()]: filled by dwt_write_tile(), read for TLM */
    dwt_metadata metadata;

    /* For a file that is written tile by tile. */
    bool defines_channels; /* this and the next two are as in dwt_tile_writer_options */
    uint32_t definition_count;
    const dwt_channel_definition *definitions;
    uint32_t first_tile; /* of a spec that is one tile of a larger file: its index there, */
    size_t head_share;   /* and the bytes of that file's head that count as its own */

    /* For a file that is made from another. */
    bool tiles_differ;          /* jobs may have their own coding; there is one tile-part each then */
    uint32_t carried_brand;     /* not 0: the metadata's boxes include the other file's header boxes */
    bool adds_requirements;     /* those lack the box that a JPX file must have */
    dwt_bytes carried_segments; /* for the main header */
} dwt_file_spec;

enum {
    DWT_TAIL_SIZE = 2,
    DWT_TLM_ENTRIES = (UINT16_MAX - 4) / 6, /* of one segment */
    DWT_MOST_LISTED_PARTS = 256 * DWT_TLM_ENTRIES,
    DWT_MOST_QCC_SIZE = 7 + 2 * DWT_MAX_BANDS,
};

/*
 * A tile is divided wherever the resolution, layer or component changes, if its order starts with that; and in any case
 * where a new progression starts. 1 with DWT_TILE_PARTS_NONE.
 */
uint32_t dwt_parts_per_tile(const dwt_file_spec *spec);

/* The part that a packet of this progression goes to. */
uint32_t dwt_part_of_packet(const dwt_file_spec *spec, uint32_t progression, uint32_t component, uint32_t resolution,
                            uint32_t layer);

/* Whether each resolution's, layer's or component's packets lie together in this order. */
bool dwt_order_divides(dwt_order order, uint32_t layers, dwt_tile_parts division);

/* The bytes before the first tile. Their number does not depend on what the tiles turn out to hold. */
size_t dwt_head_size(const dwt_file_spec *spec);
/* `file_size` counts head, tiles and tail. */
void dwt_write_head(const dwt_file_spec *spec, uint64_t file_size, uint8_t *head);
void dwt_write_tail(uint8_t tail[DWT_TAIL_SIZE]);

/* Sets job->assembly from its block records, in job->arena. Different tiles may be written on several threads. */
dwt_status dwt_write_tile(const dwt_file_spec *spec, uint32_t tile, dwt_job *job, dwt_diag *diag);

/* The most that markers and packet headers can add to the block bytes of a tile with this plan. */
uint64_t dwt_tile_overhead_bound(const dwt_file_spec *spec, const dwt_plan *plan);

#endif
