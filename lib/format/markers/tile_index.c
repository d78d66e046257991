/* Finding the tile-parts (T.800 A.4.2, A.7.1, A.7.4): from TLM if there are many, or else from one SOT to the next. */
#include "lib/format/markers/tile_index.h"

enum {
    /* Fewer tile-parts cost little to visit, and SOT is right more often than TLM. */
    LEAST_USEFUL_TLM_SIZE = 256,
    MOST_PADDING = 16,
};

typedef struct indexer {
    const dwt_parsed_file *file;
    dwt_tile_index *index;
    dwt_source source;
    uint32_t tile_count;
} indexer;

dwt_sot dwt_read_sot(dwt_source *source, uint64_t offset)
{
    const uint64_t word = dwt_source_word(source, offset);
    const uint64_t fields = dwt_source_word(source, offset + 2 * DWT_MARKER_SIZE);
    const uint32_t length = (uint32_t)(fields >> 16);
    const bool found = word >> 32 == ((uint32_t)DWT_SOT << 16 | (DWT_SOT_SIZE - DWT_MARKER_SIZE)) &&
                       offset + DWT_SOT_SIZE <= source->input->size && (length == 0 || length >= DWT_SOT_SIZE);
    return (dwt_sot){found, (uint16_t)(fields >> 48), length, (uint8_t)(fields >> 8)};
}

static dwt_status add_part(indexer *self, uint32_t tile, uint64_t start, uint64_t end)
{
    dwt_list *parts = &self->index->parts;
    dwt_tile_part *part = dwt_list_append(parts, sizeof *part, self->source.arena);
    if (!part || parts->count > UINT32_MAX)
        return dwt_out_of_memory(self->source.diag);
    *part = (dwt_tile_part){.start = start, .end = end, .tile = tile};
    const uint32_t number = (uint32_t)(parts->count - 1);
    dwt_tile_ends *ends = &self->index->tiles[tile];
    *(ends->last ? &((dwt_tile_part *)parts->items)[ends->last].next : &ends->first) = number;
    ends->last = number;
    return DWT_OK;
}

static void clear_parts(const indexer *self)
{
    self->index->parts.count = 1;
    memset(self->index->tiles, 0, self->tile_count * sizeof(dwt_tile_ends));
}

/* Subsampling can leave a narrow tile without any, and some writers then leave the tile out. */
static bool has_samples(const dwt_frame *frame, uint32_t tile)
{
    const dwt_rect area = dwt_tile_area(frame, tile);
    for (uint32_t c = 0; c < frame->component_count; c++)
        if (!dwt_rect_is_empty(dwt_rect_subsample(area, frame->components[c].dx, frame->components[c].dy)))
            return true;
    return false;
}

static uint32_t first_missing_tile(const indexer *self)
{
    uint32_t tile = 0;
    while (tile < self->tile_count && (self->index->tiles[tile].first || !has_samples(&self->file->frame, tile)))
        tile++;
    return tile;
}

/* An error, or for a partial decode one warning for the whole file. */
static dwt_status report_loss(indexer *self, dwt_status status, const char *what, uint64_t offset, uint32_t tile)
{
    if (!self->file->partial)
        return dwt_fail_at(self->source.diag, status, offset, "tile %u: %s at byte %" PRIu64, tile, what, offset);
    if (!self->index->loss_reported)
        dwt_warn(self->source.diag, "tile %u: %s at byte %" PRIu64 "; using what is there", tile, what, offset);
    self->index->loss_reported = true;
    return DWT_OK;
}

/* Leaves no part unless the lengths lead exactly to the end marker. */
static dwt_status follow_tlm(indexer *self)
{
    const dwt_main_header *header = self->file->header;
    const dwt_marker_segment *segments = header->tlm.items;
    uint64_t offset = header->end;
    bool valid = true;
    for (size_t i = 0; i < header->tlm.count && valid; i++) {
        dwt_reader in;
        DWT_TRY(dwt_source_view(&self->source, segments[i].offset, segments[i].size, &in));
        const uint32_t sizes = dwt_get(&in, 1);
        const unsigned tile_size = sizes >> 4 & 3;
        while (in.left && valid) {
            const uint32_t tile = tile_size ? dwt_get(&in, tile_size) : (uint32_t)self->index->parts.count - 1;
            const uint32_t length = dwt_get(&in, sizes & 0x40 ? 4 : 2);
            valid = tile < self->tile_count && length >= DWT_SOT_SIZE;
            if (valid)
                DWT_TRY(add_part(self, tile, offset, offset + length));
            offset += length;
        }
    }
    if (!valid || dwt_source_marker(&self->source, offset) != DWT_EOC || first_missing_tile(self) < self->tile_count)
        clear_parts(self);
    self->index->has_eoc = true;
    self->index->end = offset + DWT_MARKER_SIZE;
    return self->source.status;
}

/* Coded bytes cannot imitate SOT, so after damage the next one can be searched for. Gives the file's end if none. */
static dwt_status find_next_sot(indexer *self, uint64_t *offset)
{
    static const uint8_t pattern[] = {DWT_SOT >> 8, DWT_SOT & 0xFF, 0, DWT_SOT_SIZE - DWT_MARKER_SIZE};
    ++*offset;
    return dwt_source_find(&self->source, offset, self->file->input.size, pattern, sizeof pattern);
}

/*
 * The end marker before `end`, behind the padding that writers put between pictures; or 0. DICOM pads to an even
 * length, and other containers to a few bytes more.
 */
static uint64_t find_eoc_before(indexer *self, uint64_t start, uint64_t end)
{
    for (unsigned padding = 0; padding <= MOST_PADDING && start + DWT_SOT_SIZE + DWT_MARKER_SIZE <= end;
         padding++, end--)
        if (dwt_source_marker(&self->source, end - DWT_MARKER_SIZE) == DWT_EOC)
            return end - DWT_MARKER_SIZE;
    return 0;
}

/* A length of 0 means "to the end marker", and so does one that is too long in a file that has its end marker. */
static dwt_status add_found_part(indexer *self, dwt_sot sot, uint64_t *offset)
{
    const uint64_t start = *offset;
    const uint64_t size = self->file->input.size;
    *offset = start + sot.length;
    if (sot.length && *offset <= size)
        return add_part(self, sot.tile, start, *offset);

    uint64_t next_part = start, next_codestream = start;
    DWT_TRY(find_next_sot(self, &next_part));
    if (next_part < size)
        DWT_TRY(dwt_find_codestream(&self->source, &next_codestream, next_part));
    const bool another_follows = next_part < size && next_codestream < next_part;
    const uint64_t end = another_follows ? next_codestream : size;
    const uint64_t eoc = find_eoc_before(self, start, end);
    *offset = eoc ? DWT_MIN(next_part, eoc) : end;
    if (!eoc && sot.length)
        DWT_TRY(report_loss(self, DWT_ERROR_TRUNCATED, "the file ends inside its data,", *offset, sot.tile));
    return add_part(self, sot.tile, start, *offset);
}

static dwt_status follow_sots(indexer *self)
{
    const uint64_t size = self->file->input.size;
    uint64_t offset = self->file->header->end;
    while (offset < size && dwt_source_marker(&self->source, offset) != DWT_EOC) {
        const dwt_sot sot = dwt_read_sot(&self->source, offset);
        DWT_TRY(self->source.status);
        if (sot.found && sot.tile < self->tile_count)
            DWT_TRY(add_found_part(self, sot, &offset));
        else if (self->file->partial)
            DWT_TRY(find_next_sot(self, &offset));
        else
            break;
    }
    const bool has_eoc = dwt_source_marker(&self->source, offset) == DWT_EOC;
    DWT_TRY(self->source.status);
    self->index->has_eoc = has_eoc;
    self->index->end = has_eoc ? offset + DWT_MARKER_SIZE : offset;
    const uint32_t missing = first_missing_tile(self);
    if (missing == self->tile_count) {
        if (!has_eoc)
            dwt_verbose(self->source.diag, "the codestream has no end marker at byte %" PRIu64, offset);
        return DWT_OK;
    }
    if (has_eoc || offset + DWT_SOT_SIZE > size)
        return report_loss(self, DWT_ERROR_TRUNCATED, "missing from a codestream that ends", offset, missing);
    return report_loss(self, DWT_ERROR_CORRUPT, "missing, as no valid tile-part starts", offset, missing);
}

/* PPM holds the packet headers of each tile-part in turn, after their length. Those that it lacks get none. */
static dwt_status share_out_ppm(indexer *self)
{
    dwt_list bytes = {0};
    DWT_TRY(dwt_join_segments(&self->source, &self->file->header->ppm, &bytes));
    dwt_reader in = {.next = bytes.items, .left = bytes.count};
    dwt_tile_part *parts = self->index->parts.items;
    for (size_t i = 1; i < self->index->parts.count && in.left; i++) {
        const size_t stated = dwt_get(&in, 4);
        parts[i].packed = (dwt_reader){.next = in.next, .left = DWT_MIN(stated, in.left)};
        in.next += parts[i].packed.left;
        in.left -= parts[i].packed.left;
    }
    return DWT_OK;
}

dwt_status dwt_index_tiles(dwt_parsed_file *file, dwt_arena *arena, dwt_diag *diag)
{
    if (file->tiles)
        return DWT_OK;
    indexer self = {file, dwt_arena_take_zeroed(arena, 1, sizeof(dwt_tile_index)),
                    dwt_source_of(&file->input, arena, diag), file->frame.tiles_across * file->frame.tiles_down};
    if (!self.index)
        return dwt_out_of_memory(diag);
    self.index->tiles = dwt_arena_take(arena, self.tile_count, sizeof(dwt_tile_ends));
    if (!self.index->tiles || !dwt_list_reserve(&self.index->parts, self.tile_count + 1, sizeof(dwt_tile_part), arena))
        return dwt_out_of_memory(diag);
    clear_parts(&self);

    const dwt_list *tlm = &file->header->tlm;
    if (!file->partial && tlm->count && ((const dwt_marker_segment *)tlm->items)->size >= LEAST_USEFUL_TLM_SIZE)
        DWT_TRY(follow_tlm(&self));
    if (self.index->parts.count == 1)
        DWT_TRY(follow_sots(&self));
    DWT_TRY(share_out_ppm(&self));
    file->tiles = self.index;
    file->is_cut = !self.index->has_eoc;
    file->lacks_tiles = self.index->loss_reported;
    file->tile_parts = (uint32_t)self.index->parts.count - 1;
    return DWT_OK;
}

dwt_status dwt_fetch_tile(const dwt_parsed_file *file, uint32_t tile, uint64_t most, dwt_source *source)
{
    const dwt_tile_ends ends = file->tiles->tiles[tile];
    if (file->input.data || file->device_bytes || !ends.first)
        return DWT_OK;
    for (uint32_t number = ends.first; number < ends.last; number++)
        if (dwt_tile_part_at(file->tiles, number)->tile != tile)
            return DWT_OK;
    const uint64_t start = dwt_tile_part_at(file->tiles, ends.first)->start;
    const uint64_t size = dwt_tile_part_at(file->tiles, ends.last)->end - start;
    const uint64_t read_ahead = 2 * sizeof(uint64_t);
    return size <= most ? dwt_source_view(source, start, size + read_ahead, &(dwt_reader){0}) : DWT_OK;
}
