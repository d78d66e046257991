#include "lib/format/packets/indexed_tile.h"

#include <assert.h>

#include "lib/format/packets/packet_stream.h"

enum {
    /* An empty tile may have far more blocks than bytes. Its index would cost more than its headers do to read. */
    FREE_BLOCKS = 4096,
    BLOCKS_A_BYTE = 16,
};

typedef struct listed_contribution {
    dwt_block part;   /* as in dwt_contribution, with its offset in the file */
    uint32_t earlier; /* the block's contribution before this one, counted from 1; or 0 */
    uint16_t layer;
    bool continues;
} listed_contribution;

typedef struct packet_place {
    uint64_t offset;
    uint32_t length, part;
} packet_place;

typedef struct precinct {
    void *state;              /* as in dwt_packet */
    packet_place *places;     /* with PLT: one for each layer */
    uint32_t located, parsed; /* layers */
} precinct;

struct dwt_indexed_tile {
    dwt_arena *arena;
    dwt_plan plan; /* of the whole tile, on whose grids blocks are numbered */
    dwt_packet_order order;
    dwt_part_body *parts;
    dwt_packet_stream stream; /* at the first packet that is not located */
    uint64_t unlocated;
    bool has_lengths;
    precinct ***precincts;  /* [component][resolution][in raster order] */
    uint32_t *latest;       /* for each block: its last contribution, counted from 1; or 0 */
    dwt_list contributions; /* of listed_contribution */
    dwt_list newest;        /* of dwt_contribution: those of the packet in hand */
};

static dwt_status copy_parts(dwt_indexed_tile *indexed, const dwt_tile_headers *headers, uint64_t *size, dwt_diag *diag)
{
    const size_t count = headers->bodies.count;
    indexed->parts = dwt_arena_take(indexed->arena, count, sizeof(dwt_part_body));
    if (!indexed->parts)
        return dwt_out_of_memory(diag);
    memcpy(indexed->parts, headers->bodies.items, count * sizeof(dwt_part_body));
    for (dwt_part_body *part = indexed->parts; part < indexed->parts + count; part++) {
        if (part > indexed->parts && part->start < part[-1].end)
            return DWT_ERROR_UNSUPPORTED;
        *size += part->end - part->start;
        if (!indexed->has_lengths || !part->lengths.left)
            continue;
        uint8_t *lengths = dwt_arena_take(indexed->arena, part->lengths.left, 1);
        if (!lengths)
            return dwt_out_of_memory(diag);
        part->lengths.next = memcpy(lengths, part->lengths.next, part->lengths.left);
    }
    return DWT_OK;
}

static dwt_status make_precincts(dwt_indexed_tile *indexed, uint64_t size, dwt_diag *diag)
{
    const dwt_plan *plan = &indexed->plan;
    indexed->precincts = dwt_arena_take(indexed->arena, plan->component_count, sizeof(precinct **));
    for (uint32_t c = 0; indexed->precincts && c < plan->component_count; c++) {
        const uint32_t levels = plan->components[c].coding->levels;
        indexed->precincts[c] = dwt_arena_take(indexed->arena, levels + 1, sizeof(precinct *));
        if (!indexed->precincts[c])
            return dwt_out_of_memory(diag);
        for (uint32_t r = 0; r <= levels; r++) {
            /* Every packet takes a byte, so a tile with fewer lacks some. */
            const uint64_t count = dwt_rect_area(plan->components[c].resolutions[r].precincts);
            if (count > (size - indexed->unlocated) / plan->coding->layers)
                return DWT_ERROR_TRUNCATED;
            indexed->unlocated += count * plan->coding->layers;
            indexed->precincts[c][r] = dwt_arena_take_zeroed(indexed->arena, count, sizeof(precinct));
            if (!indexed->precincts[c][r])
                return dwt_out_of_memory(diag);
        }
    }
    return indexed->precincts ? DWT_OK : dwt_out_of_memory(diag);
}

dwt_status dwt_start_indexing(dwt_indexed_tile **result, const dwt_parsed_file *file, uint32_t tile, dwt_source *source,
                              dwt_arena *arena)
{
    dwt_diag *diag = source->diag;
    dwt_tile_headers headers;
    DWT_TRY(dwt_read_tile_headers(file, tile, true, source, &headers));
    if (headers.coding != file->header->stated.coding || headers.is_packed || !headers.is_in_sequence ||
        !headers.bodies.count)
        return DWT_ERROR_UNSUPPORTED;

    dwt_indexed_tile *indexed = dwt_arena_take_zeroed(arena, 1, sizeof *indexed);
    if (!indexed)
        return dwt_out_of_memory(diag);
    indexed->arena = arena;
    indexed->has_lengths = dwt_can_skip_packets(&headers);
    uint64_t size = 0;
    DWT_TRY(copy_parts(indexed, &headers, &size, diag));
    DWT_TRY(dwt_plan_tile(&indexed->plan, &file->frame, headers.coding, tile, NULL, arena, diag));
    const uint32_t blocks = indexed->plan.block_count;
    if (blocks > FREE_BLOCKS + BLOCKS_A_BYTE * size)
        return DWT_ERROR_UNSUPPORTED;
    DWT_TRY(make_precincts(indexed, size, diag));
    DWT_TRY(dwt_packet_order_start(&indexed->order, &indexed->plan, arena, diag));
    indexed->latest = dwt_arena_take_zeroed(arena, blocks, sizeof *indexed->latest);
    const uint64_t likely = indexed->has_lengths ? 0 : DWT_MIN(blocks, size);
    if (!indexed->latest || !dwt_list_reserve(&indexed->contributions, likely, sizeof(listed_contribution), arena))
        return dwt_out_of_memory(diag);
    indexed->stream = (dwt_packet_stream){
        .tile = tile,
        .has_eph = headers.coding->eph,
        .part = indexed->parts,
        .last_part = indexed->parts + headers.bodies.count - 1,
        .offset = indexed->parts->start,
    };
    indexed->stream.packets.arena = arena;
    *result = indexed;
    return DWT_OK;
}

static precinct *precinct_of(const dwt_indexed_tile *indexed, const dwt_packet *packet)
{
    const dwt_rect all = packet->resolution->precincts;
    return &indexed->precincts[packet->component][packet->resolution_index]
                              [(size_t)(packet->row - all.y0) * dwt_rect_width(all) + (packet->column - all.x0)];
}

/* Parses the precinct's next packet, which starts where the stream is, and steps over it. */
static dwt_status parse_packet(dwt_indexed_tile *indexed, dwt_packet packet)
{
    dwt_packet_stream *stream = &indexed->stream;
    precinct *owner = precinct_of(indexed, &packet);
    packet.layer = owner->parsed++;
    packet.state = indexed->plan.coding->layers > 1 ? &owner->state : NULL;
    indexed->newest.count = 0;
    DWT_TRY(dwt_read_packet_start(stream, &packet, true));
    const size_t count = indexed->newest.count;
    if (stream->packets.body_size > stream->part->end - stream->offset ||
        indexed->contributions.count + count > UINT32_MAX)
        return DWT_ERROR_CORRUPT;
    if (!dwt_list_reserve(&indexed->contributions, count, sizeof(listed_contribution), indexed->arena))
        return dwt_out_of_memory(stream->source->diag);

    listed_contribution *listed = indexed->contributions.items;
    const dwt_contribution *newest = indexed->newest.items;
    for (size_t i = 0; i < count; i++) {
        listed_contribution *entry = &listed[indexed->contributions.count++];
        *entry = (listed_contribution){newest[i].part, indexed->latest[newest[i].block], (uint16_t)packet.layer,
                                       newest[i].continues};
        entry->part.offset += stream->offset;
        indexed->latest[newest[i].block] = (uint32_t)indexed->contributions.count;
    }
    stream->offset += stream->packets.body_size;
    return DWT_OK;
}

static dwt_status locate_next_packet(dwt_indexed_tile *indexed)
{
    dwt_packet_stream *stream = &indexed->stream;
    const dwt_packet *packet;
    DWT_TRY(dwt_next_packet(&indexed->order, &packet));
    if (!packet || !dwt_find_next_packet(stream))
        return DWT_ERROR_TRUNCATED;
    precinct *owner = precinct_of(indexed, packet);
    assert(packet->layer == owner->located);
    if (indexed->has_lengths) {
        const uint64_t length = dwt_get_packet_length(&stream->part->lengths);
        if (length > UINT32_MAX || length > stream->part->end - stream->offset)
            return DWT_ERROR_CORRUPT;
        if (!owner->places)
            owner->places = dwt_arena_take(indexed->arena, indexed->plan.coding->layers, sizeof(packet_place));
        if (!owner->places)
            return dwt_out_of_memory(stream->source->diag);
        owner->places[owner->located] =
            (packet_place){stream->offset, (uint32_t)length, (uint32_t)(stream->part - indexed->parts)};
        stream->offset += length;
    } else {
        DWT_TRY(parse_packet(indexed, *packet));
    }
    owner->located++;
    indexed->unlocated--;
    /* Whether bytes after the last packet matter is for the plain reader to say. */
    return !indexed->unlocated && dwt_find_next_packet(stream) ? DWT_ERROR_UNSUPPORTED : DWT_OK;
}

static dwt_status parse_precinct(dwt_indexed_tile *indexed, const dwt_packet *packet, uint32_t layers)
{
    dwt_packet_stream *stream = &indexed->stream;
    const precinct *owner = precinct_of(indexed, packet);
    while (owner->located < layers)
        DWT_TRY(locate_next_packet(indexed));

    dwt_part_body *const part = stream->part;
    const uint64_t offset = stream->offset;
    while (owner->parsed < layers) {
        const packet_place place = owner->places[owner->parsed];
        stream->part = &indexed->parts[place.part];
        stream->offset = place.offset;
        DWT_TRY(parse_packet(indexed, *packet));
        if (stream->offset != place.offset + place.length)
            return DWT_ERROR_CORRUPT;
    }
    stream->part = part;
    stream->offset = offset;
    return DWT_OK;
}

/* A block's contributions are linked from its last, so they are listed backwards and then turned round. */
static dwt_status list_band(const dwt_indexed_tile *indexed, const dwt_band *whole, const dwt_band *window,
                            uint32_t layers, dwt_contributions *contributions, dwt_diag *diag)
{
    const listed_contribution *listed = indexed->contributions.items;
    dwt_list *list = &contributions->list;
    uint32_t block = window->first_block;
    for (uint32_t row = window->grid.y0; row < window->grid.y1; row++) {
        for (uint32_t column = window->grid.x0; column < window->grid.x1; column++, block++) {
            const size_t first = list->count;
            for (uint32_t n = indexed->latest[dwt_block_index(whole, column, row)]; n; n = listed[n - 1].earlier) {
                const listed_contribution *entry = &listed[n - 1];
                if (entry->layer >= layers)
                    continue;
                dwt_contribution *added = dwt_list_append(list, sizeof *added, contributions->job->arena);
                if (!added)
                    return dwt_out_of_memory(diag);
                *added = (dwt_contribution){entry->part, block, entry->continues};
                contributions->base = DWT_MIN(contributions->base, entry->part.offset);
            }
            dwt_contribution *items = list->items;
            for (size_t low = first, high = list->count; low + 1 < high; low++, high--) {
                const dwt_contribution swapped = items[low];
                items[low] = items[high - 1];
                items[high - 1] = swapped;
            }
        }
    }
    return DWT_OK;
}

dwt_status dwt_list_window(dwt_indexed_tile *indexed, uint32_t layers, dwt_source *source,
                           dwt_contributions *contributions)
{
    const dwt_plan *window = &contributions->job->plan;
    indexed->stream.file = contributions->file;
    indexed->stream.source = source;
    indexed->stream.packets.contributions = &indexed->newest;
    indexed->order.diag = source->diag;
    contributions->base = indexed->stream.last_part->end;
    if (!dwt_list_reserve(&contributions->list, window->block_count, sizeof(dwt_contribution),
                          contributions->job->arena))
        return dwt_out_of_memory(source->diag);

    /* Lowest resolutions first, which is the order of most files. */
    for (uint32_t r = 0; r <= DWT_MAX_LEVELS; r++) {
        for (uint32_t c = 0; c < window->component_count; c++) {
            if (r > window->components[c].top)
                continue;
            const dwt_tile_component *whole = &indexed->plan.components[c];
            const dwt_resolution *wanted = &window->components[c].resolutions[r];
            const dwt_rect precincts = dwt_wanted_precincts(wanted);
            dwt_packet packet = {whole->coding, &whole->resolutions[r], c, r, 0, 0, 0, NULL};
            for (packet.row = precincts.y0; packet.row < precincts.y1; packet.row++)
                for (packet.column = precincts.x0; packet.column < precincts.x1; packet.column++)
                    DWT_TRY(parse_precinct(indexed, &packet, layers));
            for (unsigned b = 0; b < wanted->band_count; b++)
                DWT_TRY(list_band(indexed, &whole->resolutions[r].bands[b], &wanted->bands[b], layers, contributions,
                                  source->diag));
        }
    }
    return DWT_OK;
}
