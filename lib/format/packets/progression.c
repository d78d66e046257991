#include "lib/format/packets/progression.h"

enum {
    MOST_IDLE_VISITS = 256 /* for each track */
};

/* Every layer meets a track's precincts in the same order, so a chain finds their states, and grows as it is used. */
typedef struct precinct_link {
    struct precinct_link *next;
    void *state;
} precinct_link;

struct dwt_track {
    dwt_packet packet; /* the one whose turn it is */
    uint32_t first_layer, layer_end;
    precinct_link *chain, **link;
};

/* Ordered by `major`, then `minor`. */
struct dwt_turn {
    uint64_t major, minor;
    dwt_track *track;
};

static bool by_position(dwt_order order)
{
    return order >= DWT_ORDER_RPCL;
}

/* Where a precinct starts on the reference grid. One that the tile's edge cuts starts at that edge. */
static uint64_t position(uint32_t index, unsigned size_log2, uint32_t sampling, uint32_t tile_start)
{
    const uint64_t start = ((uint64_t)index * sampling) << size_log2;
    return DWT_MAX(start, tile_start);
}

static dwt_turn turn_of(const dwt_packet_order *order, dwt_track *track)
{
    const dwt_packet *packet = &track->packet;
    const uint64_t c = packet->component;
    const uint64_t r = packet->resolution_index;
    if (order->current.order == DWT_ORDER_LRCP)
        return (dwt_turn){packet->layer, r << 32 | c, track};
    if (order->current.order == DWT_ORDER_RLCP)
        return (dwt_turn){r << 32 | packet->layer, c, track};

    const dwt_plan *plan = order->plan;
    const dwt_sampling sampling = plan->components[c].sampling;
    const unsigned levels = packet->coding->levels - packet->resolution_index;
    const uint64_t x =
        position(packet->column, packet->resolution->precinct_width_log2 + levels, sampling.dx, plan->area.x0);
    const uint64_t y =
        position(packet->row, packet->resolution->precinct_height_log2 + levels, sampling.dy, plan->area.y0);
    const uint64_t outer = order->current.order == DWT_ORDER_RPCL ? r : order->current.order == DWT_ORDER_CPRL ? c : 0;
    return (dwt_turn){outer << 32 | y, x << 32 | c << 8 | r, track};
}

static bool precedes(const dwt_turn *a, const dwt_turn *b)
{
    return a->major < b->major || (a->major == b->major && a->minor < b->minor);
}

static void push(dwt_packet_order *order, dwt_turn turn)
{
    uint32_t at = order->heap_size++;
    for (; at > 0 && precedes(&turn, &order->heap[(at - 1) / 2]); at = (at - 1) / 2)
        order->heap[at] = order->heap[(at - 1) / 2];
    order->heap[at] = turn;
}

static void replace_first(dwt_packet_order *order, dwt_turn turn)
{
    dwt_turn *heap = order->heap;
    uint32_t at = 0;
    for (uint32_t child = 1; child < order->heap_size; at = child, child = 2 * child + 1) {
        child += child + 1 < order->heap_size && precedes(&heap[child + 1], &heap[child]);
        if (precedes(&turn, &heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = turn;
}

static void rewind_precincts(dwt_track *track)
{
    track->packet.column = track->packet.resolution->precincts.x0;
    track->packet.row = track->packet.resolution->precincts.y0;
    track->link = &track->chain;
}

static bool next_precinct(dwt_track *track)
{
    dwt_packet *packet = &track->packet;
    if (*track->link)
        track->link = &(*track->link)->next;
    if (++packet->column < packet->resolution->precincts.x1)
        return true;
    packet->column = packet->resolution->precincts.x0;
    return ++packet->row < packet->resolution->precincts.y1;
}

/* Steps of the innermost loop, over layers or over precincts, keep the turn and leave the heap alone. */
static void advance_first(dwt_packet_order *order)
{
    dwt_track *track = order->heap[0].track;
    bool goes_on;
    if (by_position(order->current.order)) {
        if (++track->packet.layer < track->layer_end)
            return;
        track->packet.layer = track->first_layer;
        goes_on = next_precinct(track);
    } else {
        if (next_precinct(track))
            return;
        rewind_precincts(track);
        goes_on = ++track->packet.layer < track->layer_end;
    }
    replace_first(order, goes_on ? turn_of(order, track) : order->heap[--order->heap_size]);
}

/* A track takes up its layers where earlier progressions left them. */
static void enter_track(dwt_packet_order *order, dwt_track *track)
{
    const uint32_t layer_end = DWT_MIN(order->current.layer_end, order->plan->coding->layers);
    if (track->layer_end >= layer_end || dwt_rect_is_empty(track->packet.resolution->precincts)) {
        order->patience--;
        return;
    }
    track->packet.layer = track->first_layer = track->layer_end;
    track->layer_end = layer_end;
    rewind_precincts(track);
    push(order, turn_of(order, track));
}

static dwt_status begin_progression(dwt_packet_order *order)
{
    const dwt_plan *plan = order->plan;
    if (plan->coding->progression_count)
        order->current = plan->coding->progressions[order->progressions_begun];
    order->progressions_begun++;
    const uint32_t component_end = DWT_MIN(order->current.component_end, plan->component_count);
    order->patience--;
    for (uint32_t c = order->current.component_start; c < component_end; c++) {
        const uint32_t end = DWT_MIN(order->current.resolution_end, plan->components[c].coding->levels + 1u);
        order->patience -= order->current.resolution_start >= end;
        for (uint32_t r = order->current.resolution_start; r < end; r++)
            enter_track(order, &order->tracks[order->first_tracks[c] + r]);
    }
    if (order->patience < 0)
        return dwt_fail(order->diag, DWT_ERROR_CORRUPT, "POC: hundreds of progressions go over the same packets");
    return DWT_OK;
}

dwt_status dwt_packet_order_start(dwt_packet_order *order, const dwt_plan *plan, dwt_arena *arena, dwt_diag *diag)
{
    uint32_t count = 0;
    for (uint32_t c = 0; c < plan->component_count; c++)
        count += plan->components[c].coding->levels + 1u;
    *order = (dwt_packet_order){
        .plan = plan,
        .arena = arena,
        .diag = diag,
        .tracks = dwt_arena_take(arena, count, sizeof(dwt_track)),
        .first_tracks = dwt_arena_take(arena, plan->component_count, sizeof(uint32_t)),
        .heap = dwt_arena_take(arena, count, sizeof(dwt_turn)),
        .current = {plan->coding->order, plan->coding->layers, 0, DWT_MAX_LEVELS + 1, 0, plan->component_count},
        .patience = (int64_t)MOST_IDLE_VISITS * count,
    };
    if (!order->tracks || !order->first_tracks || !order->heap)
        return dwt_out_of_memory(diag);
    dwt_track *track = order->tracks;
    for (uint32_t c = 0; c < plan->component_count; c++) {
        const dwt_tile_component *component = &plan->components[c];
        order->first_tracks[c] = (uint32_t)(track - order->tracks);
        for (uint32_t r = 0; r <= component->coding->levels; r++)
            *track++ = (dwt_track){.packet = {.coding = component->coding,
                                              .resolution = &component->resolutions[r],
                                              .component = c,
                                              .resolution_index = r}};
    }
    return DWT_OK;
}

dwt_status dwt_next_packet(dwt_packet_order *order, const dwt_packet **packet)
{
    const dwt_tile_coding *coding = order->plan->coding;
    *packet = NULL;
    if (order->heap_size)
        advance_first(order);
    while (!order->heap_size) {
        if (order->progressions_begun == DWT_MAX(coding->progression_count, 1u))
            return DWT_OK;
        DWT_TRY(begin_progression(order));
    }
    dwt_track *track = order->heap[0].track;
    if (coding->layers > 1) {
        if (!*track->link)
            *track->link = dwt_arena_take_zeroed(order->arena, 1, sizeof(precinct_link));
        if (!*track->link)
            return dwt_out_of_memory(order->diag);
        track->packet.state = &(*track->link)->state;
    }
    *packet = &track->packet;
    return DWT_OK;
}
