#include "lib/format/markers/tile_headers.h"

enum {
    PART_NUMBERS = 256
};

typedef struct header_reader {
    const dwt_parsed_file *file;
    dwt_source *source;
    dwt_tile_headers *headers;
    bool wants_lengths;
    dwt_coding_reader *coding; /* NULL as long as the tile keeps the main header's */
    int last_number;
    bool out_of_order;
} header_reader;

static dwt_status read_coding(header_reader *self, const dwt_segment *segment)
{
    const dwt_source *source = self->source;
    if (!self->coding) {
        self->coding = dwt_arena_take(source->arena, 1, sizeof *self->coding);
        if (!self->coding)
            return dwt_out_of_memory(source->diag);
        DWT_TRY(dwt_coding_start(self->coding, &self->file->frame, &self->file->header->stated, source->arena,
                                 source->diag));
    }
    return dwt_coding_read(self->coding, segment);
}

static dwt_status keep_lengths(dwt_source *source, const dwt_list *plt, dwt_part_body *body)
{
    dwt_list bytes = {0};
    DWT_TRY(dwt_join_segments(source, plt, &bytes));
    const dwt_reader lengths = {.next = bytes.items, .left = bytes.count};
    uint64_t offset = body->start;
    for (dwt_reader in = lengths; in.left && offset <= body->end;) {
        const uint64_t length = dwt_get_packet_length(&in);
        if (length == 0)
            return DWT_OK;
        offset += length;
    }
    if (offset == body->end)
        body->lengths = lengths;
    return DWT_OK;
}

static dwt_status keep_packed_headers(const header_reader *self, const dwt_tile_part *part, const dwt_list *ppt)
{
    dwt_list *packed = &self->headers->packed;
    self->headers->is_packed |= ppt->count > 0;
    if (part->packed.left) {
        if (!dwt_list_reserve(packed, part->packed.left, 1, self->source->arena))
            return dwt_out_of_memory(self->source->diag);
        memcpy((uint8_t *)packed->items + packed->count, part->packed.next, part->packed.left);
        packed->count += part->packed.left;
    }
    return dwt_join_segments(self->source, ppt, packed);
}

static dwt_status read_part_header(header_reader *self, const dwt_tile_part *part)
{
    dwt_source *source = self->source;
    const dwt_sot sot = dwt_read_sot(source, part->start);
    DWT_TRY(source->status);
    if (!sot.found || sot.tile != part->tile)
        return dwt_fail_at(source->diag, DWT_ERROR_CORRUPT, part->start,
                           "no tile-part of it at byte %" PRIu64 ", where TLM puts one", part->start);
    self->headers->is_in_sequence &= sot.number == self->last_number + 1;
    self->out_of_order |= sot.number < self->last_number;
    self->last_number = sot.number;
    dwt_list ppt = {0};
    dwt_list plt = {0};
    uint64_t offset = part->start + DWT_SOT_SIZE;
    /* Some writers leave SOD out of an empty tile-part. */
    for (dwt_segment segment = {0}; segment.marker != DWT_SOD && sot.length != DWT_SOT_SIZE;) {
        DWT_TRY(dwt_read_segment(source, &offset, part->end, &segment));
        if (dwt_is_coding_marker(segment.marker))
            DWT_TRY(read_coding(self, &segment));
        else if (segment.marker == DWT_PPT)
            DWT_TRY(dwt_note_segment(source, &ppt, &segment));
        else if (segment.marker == DWT_PLT && self->wants_lengths)
            DWT_TRY(dwt_note_segment(source, &plt, &segment));
        else if (segment.marker == DWT_NLT)
            return dwt_fail(source->diag, DWT_ERROR_UNSUPPORTED,
                            "a non-linear transform (NLT) is supported only in the main header");
        else if (segment.marker == DWT_SOT || segment.marker == DWT_EOC)
            return dwt_fail_at(source->diag, DWT_ERROR_CORRUPT, segment.offset, "no SOD before byte %" PRIu64,
                               segment.offset);
    }
    dwt_part_body *body = dwt_list_append(&self->headers->bodies, sizeof *body, source->arena);
    if (!body)
        return dwt_out_of_memory(source->diag);
    *body = (dwt_part_body){.start = offset, .end = part->end};
    DWT_TRY(keep_lengths(source, &plt, body));
    return keep_packed_headers(self, part, &ppt);
}

/* Names the tile in a failure that was recorded without it. */
static dwt_status fail_in_tile(dwt_diag *diag, uint32_t tile, dwt_status status)
{
    const dwt_diag cause = *diag;
    dwt_diag_clear(diag);
    diag->cause = cause.cause;
    return dwt_fail(diag, status, "tile %u: %s", tile, cause.message);
}

static void start_reading(header_reader *self)
{
    const dwt_main_header *header = self->file->header;
    *self->headers =
        (dwt_tile_headers){.coding = header->stated.coding, .is_packed = header->ppm.count > 0, .is_in_sequence = true};
    self->coding = NULL;
    self->last_number = -1;
}

/* False if two parts share a number. Such numbers are wrong, and the order in the file is what the writer meant. */
static bool sort_parts(const header_reader *self, const dwt_tile_part *part, const dwt_tile_part **by_number)
{
    for (; part; part = dwt_tile_part_at(self->file->tiles, part->next)) {
        const dwt_sot sot = dwt_read_sot(self->source, part->start);
        if (by_number[sot.number])
            return false;
        by_number[sot.number] = part;
    }
    return true;
}

/* T.800 A.4.2 wants the parts in the order of their numbers, so the rare tile that has them otherwise is read twice. */
static dwt_status read_part_headers(header_reader *self, const dwt_tile_part *first)
{
    start_reading(self);
    for (const dwt_tile_part *part = first; part; part = dwt_tile_part_at(self->file->tiles, part->next))
        DWT_TRY(read_part_header(self, part));
    if (!self->out_of_order)
        return DWT_OK;
    const dwt_tile_part *by_number[PART_NUMBERS] = {NULL};
    if (!sort_parts(self, first, by_number))
        return DWT_OK;
    start_reading(self);
    for (size_t number = 0; number < PART_NUMBERS; number++)
        if (by_number[number])
            DWT_TRY(read_part_header(self, by_number[number]));
    return DWT_OK;
}

dwt_status dwt_read_tile_headers(const dwt_parsed_file *file, uint32_t tile, bool wants_lengths, dwt_source *source,
                                 dwt_tile_headers *headers)
{
    header_reader self = {.file = file, .source = source, .headers = headers, .wants_lengths = wants_lengths};
    dwt_status status = read_part_headers(&self, dwt_tile_part_at(file->tiles, file->tiles->tiles[tile].first));

    /* A segment that was only cut short has changed nothing; a damaged one may have left the coding half made. */
    if (self.coding && (status == DWT_OK || status == DWT_ERROR_TRUNCATED)) {
        const dwt_status finished = dwt_coding_finish(self.coding);
        if (finished == DWT_OK)
            headers->coding = self.coding->result.coding;
        status = status == DWT_OK ? finished : status;
    }
    if (self.coding && headers->coding == file->header->stated.coding)
        headers->bodies.count = 0;
    return status == DWT_OK ? DWT_OK : fail_in_tile(source->diag, tile, status);
}

bool dwt_has_own_coding(const dwt_parsed_file *file, const dwt_plan *plan)
{
    return plan->coding != file->header->stated.coding;
}

dwt_status dwt_scan_tile_headers(dwt_parsed_file *file, dwt_arena *arena, dwt_diag *diag)
{
    dwt_source source = dwt_source_of(&file->input, arena, diag);
    for (uint32_t number = 1; number <= file->tile_parts; number++) {
        const dwt_tile_part *part = dwt_tile_part_at(file->tiles, number);
        uint64_t offset = part->start + DWT_SOT_SIZE;
        for (dwt_segment segment = {0}; offset < part->end && !dwt_ends_header(segment.marker);) {
            const dwt_status status = dwt_read_segment(&source, &offset, part->end, &segment);
            if (status != DWT_OK && !(file->partial && dwt_is_loss(status)))
                return fail_in_tile(diag, part->tile, status);
            if (status != DWT_OK) {
                dwt_diag_clear(diag);
                break;
            }
            file->markers |= segment.marker == DWT_PLT ? DWT_MARKERS_PLT : 0;
            file->packed_headers |= segment.marker == DWT_PPT;
            file->tiles_differ |= dwt_is_coding_marker(segment.marker);
        }
    }
    return DWT_OK;
}
