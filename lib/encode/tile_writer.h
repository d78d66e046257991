/* A file that is written tile by tile. Both functions report to the runtime's diag. */
#ifndef DWT_ENCODE_TILE_WRITER_H
#define DWT_ENCODE_TILE_WRITER_H

#include "dwt/tile_writer.h"
#include "lib/encode/tiles.h"
#include "lib/schedule/batch.h"

struct dwt_tile_writer {
    dwt_arena arena;
    dwt_tile_writer_options output;
    dwt_encoding whole; /* only its options, image and spec */
    double step;        /* that the main header states */
    size_t head_size;
    uint32_t next_tile;
    uint64_t size; /* written so far */
    bool is_broken;
};

/* The writer is all zeros but for its arena's limit. */
dwt_status dwt_start_tile_writer(dwt_tile_writer *writer, dwt_runtime *runtime, const dwt_image *picture,
                                 const dwt_encode_options *callers, const dwt_tile_writer_options *writer_options);

/* As dwt_tile_writer_add(), for at least one tile. */
dwt_status dwt_add_tiles(dwt_tile_writer *writer, dwt_scheduler *scheduler, const dwt_image *tiles, size_t count);

#endif
