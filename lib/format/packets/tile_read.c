/*
 * Tier-2 of the decoder: a tile's packets (T.800 B.9), in order, until the last one that is wanted. Of one that is not
 * wanted only the length matters, which PLT gives if it is there, and the packet's header if not.
 */
#include "lib/format/markers/tile_headers.h"
#include "lib/format/packets/packet_single_layer.h"

enum {
    EMPTY_PACKET_HEADER = 0x80 /* as some writers spell it: "not empty", and then no block */
};

typedef struct tile_reader {
    const dwt_parsed_file *file;
    uint32_t tile, layers;
    dwt_source *source;
    dwt_packet_reader packets;
    dwt_contributions contributions;
    uint64_t packet_number;
    bool may_lack_layers; /* nothing shows that the tile has lost bytes */

    dwt_part_body *part, *last_part;
    uint64_t offset, packet_start;

    dwt_source *packed; /* the headers, if they are not in front of their bodies */
    uint64_t packed_offset;
} tile_reader;

static dwt_rect wanted_precincts(const dwt_resolution *resolution)
{
    return dwt_rect_cells(resolution->span, resolution->precinct_width_log2, resolution->precinct_height_log2);
}

/* Saturates, at far more than any file holds. */
static uint64_t count_wanted_precincts(const dwt_plan *plan)
{
    const uint64_t most = UINT64_MAX >> 17;
    uint64_t precincts = 0;
    for (uint32_t c = 0; c < plan->component_count; c++) {
        for (uint32_t r = 0; r <= plan->components[c].top; r++) {
            const uint64_t count = dwt_rect_area(wanted_precincts(&plan->components[c].resolutions[r]));
            precincts += DWT_MIN(count, most - precincts);
        }
    }
    return precincts;
}

static dwt_status fail_packet(const tile_reader *self, const dwt_packet *packet, dwt_status status, const char *fault)
{
    return dwt_fail(self->source->diag, status,
                    "tile %u, packet %" PRIu64 " (component %u, resolution %u, layer %u) at byte %" PRIu64 ": %s",
                    self->tile, self->packet_number, packet->component, packet->resolution_index, packet->layer,
                    self->packet_start, fault);
}

/* For a packet that needs more bytes than its tile-part has left. */
static dwt_status fail_overrun(const tile_reader *self, const dwt_packet *packet)
{
    if (self->part->end == self->file->input.size)
        return fail_packet(self, packet, DWT_ERROR_TRUNCATED, "the file ends before the packet does");
    if (self->packet_start == self->part->end)
        return fail_packet(self, packet, DWT_ERROR_TRUNCATED, "the tile's data ends before this packet");
    return fail_packet(self, packet, DWT_ERROR_CORRUPT, "the packet is longer than its tile-part");
}

/* From the tile-part, or from PPM or PPT (T.800 A.7.4, A.7.5). EPH goes where the header does (A.8.2). */
static dwt_status read_header(tile_reader *self, const dwt_packet *packet, bool wanted)
{
    dwt_source *source = self->packed ? self->packed : self->source;
    uint64_t *offset = self->packed ? &self->packed_offset : &self->offset;
    const uint64_t end = self->packed ? self->packed->end : self->part->end;
    dwt_status status = DWT_OK;
    if (!wanted || !dwt_read_single_layer_header(&self->packets, packet, source, offset))
        status = dwt_read_packet_header(&self->packets, packet, wanted, source, offset, end);
    if (status == DWT_OK && self->contributions.job->plan.coding->eph) {
        self->packets.fault = "no EPH marker follows its header";
        status = dwt_source_marker(source, *offset) == DWT_EPH ? DWT_OK : DWT_ERROR_CORRUPT;
        *offset += DWT_MARKER_SIZE;
    }
    DWT_TRY(source->status);
    if (*offset > end)
        return self->packed
                   ? fail_packet(self, packet, DWT_ERROR_TRUNCATED, "the packed headers end before this packet's does")
                   : fail_overrun(self, packet);
    if (status == DWT_ERROR_CORRUPT)
        return fail_packet(self, packet, status, self->packets.fault);
    return status == DWT_OK ? DWT_OK : dwt_out_of_memory(self->source->diag);
}

/* SOP may come before any packet (T.800 A.8.1). */
static dwt_status read_packet(tile_reader *self, const dwt_packet *packet, bool wanted)
{
    if (self->offset < self->part->end && dwt_source_marker(self->source, self->offset) == DWT_SOP)
        self->offset += DWT_SOP_SIZE;
    if (self->offset > self->part->end)
        return fail_overrun(self, packet);
    DWT_TRY(read_header(self, packet, wanted));
    const uint64_t room = self->part->end - self->offset;
    const bool fits = self->packets.body_size <= room;
    if (fits)
        dwt_source_prefetch(self->source, self->offset + self->packets.body_size);
    /* If the file is cut the header is still right, and so are the blocks before the cut. */
    if (fits || self->part->end == self->file->input.size)
        dwt_accept_contributions(&self->contributions, self->offset, room);
    self->offset += self->packets.body_size;
    return fits ? DWT_OK : fail_overrun(self, packet);
}

/* Returns whether the tile has more packets. With packed headers, an empty packet takes no byte of a tile-part. */
static bool find_next_packet(tile_reader *self)
{
    while (self->offset == self->part->end && self->part < self->last_part)
        self->offset = (++self->part)->start;
    return self->offset < self->part->end || (self->packed && self->packed_offset < self->packed->end);
}

static dwt_status pass_packet(tile_reader *self, const dwt_packet *packet, bool wanted, bool trusts_lengths)
{
    self->packet_start = self->offset;
    if (!trusts_lengths || !self->part->lengths.left)
        return read_packet(self, packet, wanted);
    const uint64_t length = dwt_get_packet_length(&self->part->lengths);
    if (!wanted) {
        self->offset += length;
        return DWT_OK;
    }
    DWT_TRY(read_packet(self, packet, true));
    if (self->offset != self->packet_start + length)
        return fail_packet(self, packet, DWT_ERROR_CORRUPT, "its header and PLT disagree about its length");
    return DWT_OK;
}

/*
 * A header can be read only after those of the precinct's earlier layers. So PLT lets packets be skipped only if every
 * tile-part has it.
 */
static bool lengths_are_complete(const dwt_tile_headers *headers)
{
    const dwt_part_body *bodies = headers->bodies.items;
    for (size_t i = 0; i < headers->bodies.count; i++)
        if (!bodies[i].lengths.left && bodies[i].start < bodies[i].end)
            return false;
    return !headers->is_packed;
}

static dwt_status read_packets(tile_reader *self, bool trusts_lengths)
{
    const dwt_plan *plan = &self->contributions.job->plan;
    dwt_packet_order order;
    DWT_TRY(dwt_packet_order_start(&order, plan, self->source->arena, self->source->diag));
    uint64_t left_of_first_layer = count_wanted_precincts(plan);
    for (uint64_t left = left_of_first_layer * self->layers; left > 0; self->packet_number++) {
        const dwt_packet *packet;
        DWT_TRY(dwt_next_packet(&order, &packet));
        if (!packet)
            break;
        if (!find_next_packet(self) && self->may_lack_layers && left_of_first_layer == 0) {
            self->contributions.job->lacks_layers = true;
            break;
        }
        const bool wanted = packet->layer < self->layers &&
                            dwt_rect_holds(wanted_precincts(packet->resolution), packet->column, packet->row);
        DWT_TRY(pass_packet(self, packet, wanted, trusts_lengths));
        left -= wanted;
        left_of_first_layer -= wanted && packet->layer == 0;
    }
    return DWT_OK;
}

/* Padding, empty packets with their markers, and an end marker with whatever follows it hold nothing of the picture. */
static dwt_status count_stray_bytes(tile_reader *self, uint64_t *count)
{
    while (find_next_packet(self) && self->offset < self->part->end) {
        const uint32_t marker = dwt_source_marker(self->source, self->offset);
        DWT_TRY(self->source->status);
        const bool is_empty = marker >> 8 == 0 || marker >> 8 == EMPTY_PACKET_HEADER;
        const uint64_t size = is_empty ? 1 : marker == DWT_EPH ? DWT_MARKER_SIZE : marker == DWT_SOP ? DWT_SOP_SIZE : 0;
        if (!size && marker != DWT_EOC)
            *count += self->part->end - self->offset;
        self->offset = size ? DWT_MIN(self->offset + size, self->part->end) : self->part->end;
    }
    if (*count <= DWT_MARKER_SIZE)
        *count = 0;
    return DWT_OK;
}

/* In a partial decode, turns missing or damaged data into a warning. */
static dwt_status forgive(const dwt_parsed_file *file, dwt_status status, dwt_diag *diag)
{
    if (!file->partial || !dwt_is_loss(status))
        return status;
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

/* One call of read_at in place of one for each packet, unless other tiles' parts lie in between. */
static dwt_status fetch_whole_tile(const dwt_parsed_file *file, uint32_t tile, dwt_source *source)
{
    const dwt_tile_ends ends = file->tiles->tiles[tile];
    for (uint32_t number = ends.first; number < ends.last; number++)
        if (dwt_tile_part_at(file->tiles, number)->tile != tile)
            return DWT_OK;
    if (!ends.first)
        return DWT_OK;
    const uint64_t start = dwt_tile_part_at(file->tiles, ends.first)->start;
    const uint64_t read_ahead = 2 * sizeof(uint64_t);
    dwt_reader view;
    return dwt_source_view(source, start, dwt_tile_part_at(file->tiles, ends.last)->end - start + read_ahead, &view);
}

static dwt_status read_blocks(tile_reader *self, const dwt_tile_headers *headers, bool whole)
{
    dwt_job *job = self->contributions.job;
    dwt_diag *diag = self->source->diag;
    self->part = headers->bodies.items;
    self->last_part = self->part + headers->bodies.count - 1;
    self->contributions.base = self->offset = self->part->start;
    uint64_t size = 0;
    for (const dwt_part_body *part = self->part; part <= self->last_part; part++) {
        self->contributions.base = DWT_MIN(self->contributions.base, part->start);
        self->contributions.scattered |= part > self->part && part->start < part[-1].start;
        size += part->end - part->start;
    }
    self->packets = (dwt_packet_reader){.contributions = &self->contributions.list, .arena = job->arena};
    const uint64_t likely_contributions = DWT_MIN(job->plan.block_count, size);
    if (!dwt_list_reserve(&self->contributions.list, likely_contributions, sizeof(dwt_contribution), job->arena))
        return dwt_out_of_memory(diag);
    const dwt_status status = read_packets(self, lengths_are_complete(headers));
    if (status == DWT_OK && whole && self->layers == headers->coding->layers)
        return count_stray_bytes(self, &job->stray_bytes);
    return forgive(self->file, status, diag);
}

dwt_status dwt_read_tile(const dwt_parsed_file *file, uint32_t tile, const dwt_selection *selection, uint32_t layers,
                         dwt_job *job, dwt_diag *diag)
{
    dwt_source source = dwt_source_of(&file->input, job->arena, diag);
    const bool whole = (layers == 0 || layers >= file->coding.layers) && wants_everything(file, tile, selection);
    if (whole && !file->input.data)
        DWT_TRY(fetch_whole_tile(file, tile, &source));
    dwt_tile_headers headers;
    DWT_TRY(forgive(file, dwt_read_tile_headers(file, tile, !whole, &source, &headers), diag));

    DWT_TRY(dwt_plan_tile(&job->plan, &file->frame, headers.coding, tile, selection, job->arena, diag));
    job->segment_lengths = NULL;
    job->blocks = dwt_arena_take_zeroed(job->arena, job->plan.block_count, sizeof(dwt_block));
    if (!job->blocks)
        return dwt_out_of_memory(diag);

    const dwt_input packed_input = {.data = headers.packed.items, .size = headers.packed.count};
    dwt_source packed = dwt_source_of(&packed_input, job->arena, diag);
    tile_reader self = {
        .file = file,
        .tile = tile,
        .layers = layers ? DWT_MIN(layers, headers.coding->layers) : headers.coding->layers,
        .may_lack_layers = !file->is_cut && !file->lacks_tiles && headers.is_in_sequence,
        .source = &source,
        .contributions = {.job = job},
        .packed = headers.is_packed ? &packed : NULL,
    };
    if (headers.bodies.count)
        DWT_TRY(read_blocks(&self, &headers, whole));
    return dwt_finish_contributions(&self.contributions, &source);
}
