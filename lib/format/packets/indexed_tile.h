/*
 * The contributions of one tile's packets, by block, as far as windows have needed them. A packet is *located* when it
 * is known where it starts, and *parsed* when its header has been read. Without PLT the two go together, in the file's
 * order. With PLT, only the precincts that are wanted are parsed.
 */
#ifndef DWT_FORMAT_PACKETS_INDEXED_TILE_H
#define DWT_FORMAT_PACKETS_INDEXED_TILE_H

#include "lib/format/markers/tile_index.h"
#include "lib/format/packets/contributions.h"

typedef struct dwt_indexed_tile dwt_indexed_tile;

/*
 * Reads the tile's headers. What lasts comes from `arena`. Fails, perhaps without a message, for a tile that has its
 * own coding, packed headers, or tile-parts that are missing or out of order.
 */
dwt_status dwt_start_indexing(dwt_indexed_tile **result, const dwt_parsed_file *file, uint32_t tile, dwt_source *source,
                              dwt_arena *arena);

/*
 * Lists the contributions that the first `layers` make to the blocks of the job's plan, with their offsets in the file,
 * and sets the base. After a failure the tile is of no more use.
 */
dwt_status dwt_list_window(dwt_indexed_tile *indexed, uint32_t layers, dwt_source *source,
                           dwt_contributions *contributions);

#endif
