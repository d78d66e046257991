/*
 * The order of a tile's packets (T.800 B.12), for reading and writing alike.
 *
 * Each resolution of each component is a track, whose own packets always come in a simple order. The five orders differ
 * only in how they merge the tracks, so a heap of tracks gives them all, at a cost that follows the packets and not the
 * size of the reference grid.
 */
#ifndef DWT_FORMAT_PACKETS_PROGRESSION_H
#define DWT_FORMAT_PACKETS_PROGRESSION_H

#include "lib/plan/plan.h"

typedef struct dwt_packet {
    const dwt_component_coding *coding;
    const dwt_resolution *resolution;
    uint32_t component, resolution_index;
    uint32_t column, row; /* of the precinct */
    uint32_t layer;
    void **state; /* for what the precinct's later layers will need; holds NULL at first. NULL if there is one layer */
} dwt_packet;

typedef struct dwt_track dwt_track;
typedef struct dwt_turn dwt_turn;

typedef struct dwt_packet_order {
    const dwt_plan *plan;
    dwt_arena *arena;
    dwt_diag *diag;
    dwt_track *tracks;      /* by component, then resolution */
    uint32_t *first_tracks; /* of each component */
    dwt_turn *heap;
    uint32_t heap_size;
    dwt_progression current;
    uint32_t progressions_begun;
    int64_t patience; /* with progressions that go over tracks and find nothing to do */
} dwt_packet_order;

dwt_status dwt_packet_order_start(dwt_packet_order *order, const dwt_plan *plan, dwt_arena *arena, dwt_diag *diag);

/* Gives NULL after the last. A packet lasts until the next call. */
dwt_status dwt_next_packet(dwt_packet_order *order, const dwt_packet **packet);

static inline bool dwt_rect_holds(dwt_rect rect, uint32_t x, uint32_t y)
{
    return x - rect.x0 < dwt_rect_width(rect) && y - rect.y0 < dwt_rect_height(rect);
}

/* The indices of the precincts that a plan's window needs. */
static inline dwt_rect dwt_wanted_precincts(const dwt_resolution *resolution)
{
    return dwt_rect_cells(resolution->span, resolution->precinct_width_log2, resolution->precinct_height_log2);
}

/* The indices of the blocks that the packet's precinct has in one of its bands, wanted or not. */
DWT_INLINE dwt_rect dwt_packet_blocks(const dwt_packet *packet, const dwt_band *band)
{
    const dwt_rect all = dwt_rect_cells(band->area, band->block_width_log2, band->block_height_log2);
    if (dwt_rect_area(packet->resolution->precincts) == 1)
        return all;
    const unsigned halved = packet->resolution_index > 0;
    const dwt_rect precinct = {packet->column, packet->row, packet->column + 1, packet->row + 1};
    return dwt_rect_of_cells(all, precinct, packet->resolution->precinct_width_log2 - halved - band->block_width_log2,
                             packet->resolution->precinct_height_log2 - halved - band->block_height_log2);
}

/* The levels above the leaves in a tag tree over these blocks. */
static inline unsigned dwt_tree_depth(dwt_rect blocks)
{
    return dwt_bit_length((dwt_rect_width(blocks) - 1) | (dwt_rect_height(blocks) - 1));
}

#endif
