/*
 * Tier-2 of the decoder: a tile's packets (T.800 B.9), in order, until the last one that is wanted. Of one that is not
 * wanted only the length matters, which PLT gives if it is there, and the packet's header if not.
 */
#include "lib/format/packets/packet_index.h"
#include "lib/format/packets/packet_stream.h"

enum {
    EMPTY_PACKET_HEADER = 0x80 /* as some writers spell it: "not empty", and then no block */
};

typedef struct tile_reader {
    dwt_packet_stream stream;
    dwt_contributions contributions;
    uint32_t layers;
    bool may_lack_layers; /* nothing shows that the tile has lost bytes */
} tile_reader;

/* Saturates, at far more than any file holds. */
static uint64_t count_wanted_precincts(const dwt_plan *plan)
{
    const uint64_t most = UINT64_MAX >> 17;
    uint64_t precincts = 0;
    for (uint32_t c = 0; c < plan->component_count; c++) {
        for (uint32_t r = 0; r <= plan->components[c].top; r++) {
            const uint64_t count = dwt_rect_area(dwt_wanted_precincts(&plan->components[c].resolutions[r]));
            precincts += DWT_MIN(count, most - precincts);
        }
    }
    return precincts;
}

static dwt_status pass_packet(tile_reader *self, const dwt_packet *packet, bool wanted, bool trusts_lengths)
{
    dwt_packet_stream *stream = &self->stream;
    stream->packet_start = stream->offset;
    const bool has_length = trusts_lengths && stream->part->lengths.left;
    const uint64_t length = has_length ? dwt_get_packet_length(&stream->part->lengths) : 0;
    if (has_length && !wanted) {
        stream->offset += length;
        return DWT_OK;
    }
    DWT_TRY(dwt_read_packet_start(stream, packet, wanted));
    const uint64_t room = stream->part->end - stream->offset;
    const bool fits = stream->packets.body_size <= room;
    if (fits)
        dwt_source_prefetch(stream->source, stream->offset + stream->packets.body_size);
    /* If the file is cut the header is still right, and so are the blocks before the cut. */
    if (fits || stream->part->end == stream->file->input.size)
        dwt_accept_contributions(&self->contributions, stream->offset, room);
    stream->offset += stream->packets.body_size;
    if (!fits)
        return dwt_fail_overrun(stream, packet);
    if (has_length && stream->offset != stream->packet_start + length)
        return dwt_fail_packet(stream, packet, DWT_ERROR_CORRUPT, "its header and PLT disagree about its length");
    return DWT_OK;
}

static dwt_status read_packets(tile_reader *self, bool trusts_lengths)
{
    const dwt_plan *plan = &self->contributions.job->plan;
    dwt_packet_order order;
    DWT_TRY(dwt_packet_order_start(&order, plan, self->stream.source->arena, self->stream.source->diag));
    uint64_t left_of_first_layer = count_wanted_precincts(plan);
    for (uint64_t left = left_of_first_layer * self->layers; left > 0; self->stream.packet_number++) {
        const dwt_packet *packet;
        DWT_TRY(dwt_next_packet(&order, &packet));
        if (!packet)
            break;
        if (!dwt_find_next_packet(&self->stream) && self->may_lack_layers && left_of_first_layer == 0) {
            self->contributions.job->lacks_layers = true;
            break;
        }
        const bool wanted = packet->layer < self->layers &&
                            dwt_rect_holds(dwt_wanted_precincts(packet->resolution), packet->column, packet->row);
        DWT_TRY(pass_packet(self, packet, wanted, trusts_lengths));
        left -= wanted;
        left_of_first_layer -= wanted && packet->layer == 0;
    }
    return DWT_OK;
}

/* Padding, empty packets with their markers, and an end marker with whatever follows it hold nothing of the picture. */
static dwt_status count_stray_bytes(dwt_packet_stream *stream, uint64_t *count)
{
    while (dwt_find_next_packet(stream) && stream->offset < stream->part->end) {
        const uint32_t marker = dwt_source_marker(stream->source, stream->offset);
        DWT_TRY(stream->source->status);
        const bool is_empty = marker >> 8 == 0 || marker >> 8 == EMPTY_PACKET_HEADER;
        const uint64_t size = is_empty ? 1 : marker == DWT_EPH ? DWT_MARKER_SIZE : marker == DWT_SOP ? DWT_SOP_SIZE : 0;
        if (!size && marker != DWT_EOC)
            *count += stream->part->end - stream->offset;
        stream->offset = size ? DWT_MIN(stream->offset + size, stream->part->end) : stream->part->end;
    }
    if (*count <= DWT_MARKER_SIZE)
        *count = 0;
    return DWT_OK;
}

/* In a partial decode, turns missing or damaged data into a warning. */
static dwt_status forgive(const dwt_parsed_file *file, dwt_job *job, dwt_status status, dwt_diag *diag)
{
    if (!file->partial || !dwt_is_loss(status))
        return status;
    job->lacks_data = true;
    if (status == DWT_ERROR_CORRUPT || !file->tiles->loss_reported)
        dwt_warn(diag, "%s; using what is there", diag->message);
    dwt_diag_clear(diag);
    return DWT_OK;
}

static bool wants_everything(const dwt_parsed_file *file, uint32_t tile, const dwt_selection *selection)
{
    if (!selection)
        return true;
    const dwt_rect area = dwt_tile_area(&file->frame, tile);
    for (uint32_t c = 0; c < file->frame.component_count; c++) {
        const dwt_rect own = dwt_rect_subsample(area, file->frame.components[c].dx, file->frame.components[c].dy);
        if (dwt_rect_area(dwt_rect_intersect(own, selection->windows[c])) != dwt_rect_area(own))
            return false;
    }
    return selection->reduce == 0;
}

static dwt_status read_blocks(tile_reader *self, const dwt_tile_headers *headers, bool whole)
{
    dwt_job *job = self->contributions.job;
    dwt_diag *diag = self->stream.source->diag;
    self->stream.part = headers->bodies.items;
    self->stream.last_part = self->stream.part + headers->bodies.count - 1;
    self->contributions.base = self->stream.offset = self->stream.part->start;
    uint64_t size = 0;
    for (const dwt_part_body *part = self->stream.part; part <= self->stream.last_part; part++) {
        self->contributions.base = DWT_MIN(self->contributions.base, part->start);
        self->contributions.scattered |= part > self->stream.part && part->start < part[-1].start;
        size += part->end - part->start;
    }
    self->stream.packets = (dwt_packet_reader){.contributions = &self->contributions.list, .arena = job->arena};
    const uint64_t likely_contributions = DWT_MIN(job->plan.block_count, size);
    if (!dwt_list_reserve(&self->contributions.list, likely_contributions, sizeof(dwt_contribution), job->arena))
        return dwt_out_of_memory(diag);
    const dwt_status status = read_packets(self, dwt_can_skip_packets(headers));
    if (status == DWT_OK && whole && self->layers == headers->coding->layers)
        return count_stray_bytes(&self->stream, &job->stray_bytes);
    return forgive(self->stream.file, job, status, diag);
}

dwt_status dwt_read_tile(const dwt_parsed_file *file, uint32_t tile, const dwt_selection *selection, uint32_t layers,
                         dwt_job *job, dwt_diag *diag)
{
    dwt_source source = dwt_source_of(&file->input, job->arena, diag);
    job->segment_lengths = NULL;
    if (file->lacks_tiles && !file->partial && !file->tiles->tiles[tile].first)
        return dwt_fail(diag, DWT_ERROR_TRUNCATED, "tile %u is missing from the codestream", tile);
    if (file->packets) {
        bool was_indexed;
        DWT_TRY(dwt_select_from_index(file, tile, selection, layers, job, &source, &was_indexed));
        if (was_indexed)
            return DWT_OK;
    }

    const bool whole = (layers == 0 || layers >= file->coding.layers) && wants_everything(file, tile, selection);
    if (whole)
        DWT_TRY(dwt_fetch_tile(file, tile, UINT64_MAX, &source));
    dwt_tile_headers headers;
    DWT_TRY(forgive(file, job, dwt_read_tile_headers(file, tile, !whole, &source, &headers), diag));

    DWT_TRY(dwt_plan_tile(&job->plan, &file->frame, headers.coding, tile, selection, job->arena, diag));
    job->blocks = dwt_arena_take_zeroed(job->arena, job->plan.block_count, sizeof(dwt_block));
    if (!job->blocks)
        return dwt_out_of_memory(diag);

    const dwt_input packed_input = {.data = headers.packed.items, .size = headers.packed.count};
    dwt_source packed = dwt_source_of(&packed_input, job->arena, diag);
    tile_reader self = {
        .stream = {file, tile, headers.coding->eph, &source, .packed = headers.is_packed ? &packed : NULL},
        .contributions = {.job = job, .file = file},
        .layers = layers ? DWT_MIN(layers, headers.coding->layers) : headers.coding->layers,
        .may_lack_layers = !file->is_cut && !file->lacks_tiles && headers.is_in_sequence,
    };
    if (headers.bodies.count)
        DWT_TRY(read_blocks(&self, &headers, whole));
    return dwt_finish_contributions(&self.contributions, &source);
}
