/* Where each tile's tile-parts lie, and what the main header holds for them. */
#ifndef DWT_FORMAT_MARKERS_TILE_INDEX_H
#define DWT_FORMAT_MARKERS_TILE_INDEX_H

#include "lib/format/boxes/boxes.h"
#include "lib/format/markers/coding_read.h"

struct dwt_main_header {
    dwt_boxes boxes;
    dwt_stated_coding stated;
    uint64_t start;    /* of SOC */
    uint64_t end;      /* where the first tile-part starts */
    dwt_list ppm, tlm; /* of dwt_marker_segment */
};

typedef struct dwt_tile_part {
    uint64_t start, end; /* from SOT onwards, as far as the file goes */
    dwt_reader packed;   /* its share of PPM */
    uint32_t tile;
    uint32_t next; /* the same tile's next part; 0: none */
} dwt_tile_part;

typedef struct dwt_tile_ends {
    uint32_t first, last; /* 0: the tile has no part */
} dwt_tile_ends;

struct dwt_tile_index {
    dwt_list parts; /* of dwt_tile_part in the file's order, after an unused one */
    dwt_tile_ends *tiles;
    uint64_t end; /* of the codestream, as far as its markers tell */
    bool has_eoc;
    bool loss_reported; /* a warning has said that data is missing, so tiles need not */
};

/* NULL for the number 0. */
static inline const dwt_tile_part *dwt_tile_part_at(const dwt_tile_index *index, uint32_t number)
{
    return number ? (const dwt_tile_part *)index->parts.items + number : NULL;
}

/*
 * For a file behind a callback: one read for the whole tile in place of one for each packet, unless it has more than
 * `most` bytes or other tiles' parts lie in between.
 */
dwt_status dwt_fetch_tile(const dwt_parsed_file *file, uint32_t tile, uint64_t most, dwt_source *source);

/* The count of tile-parts is left out, since writers often get it wrong. */
typedef struct dwt_sot {
    bool found;
    uint32_t tile, length;
    uint8_t number; /* among the tile's parts */
} dwt_sot;

dwt_sot dwt_read_sot(dwt_source *source, uint64_t offset);

#endif
