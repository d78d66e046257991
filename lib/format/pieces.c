#include "lib/format/pieces.h"

#include "kernels/common/passes.h"

enum {
    MOST_FETCH = 1 << 20,
    /* A GPU is sent all of job->coded, so gaps in it may be no larger than this and the blocks together. */
    FREE_GAPS = 4096,
};

/* Until dwt_finish_pieces(), first_detail counts the block's segments. */
DWT_INLINE void add_piece(dwt_pieces *pieces, const dwt_piece *piece)
{
    dwt_block *block = &pieces->job->blocks[piece->block];
    if (piece->kind == DWT_PIECE_CLEANUP || !block->passes) {
        *block = (dwt_block){.offset = piece->offset,
                             .length = piece->length,
                             .first_detail = piece->kind == DWT_PIECE_CLASSIC ? piece->segment + 1u : 0,
                             .passes = piece->passes,
                             .missing_planes = piece->missing_planes,
                             .is_ht = piece->kind != DWT_PIECE_CLASSIC};
        return;
    }
    pieces->scattered |= piece->length && piece->offset != block->offset + block->length;
    block->length += piece->length;
    if (piece->kind == DWT_PIECE_REFINEMENT) {
        block->refinement_length += piece->length;
        block->passes = block->refinement_length ? piece->passes : 1;
    } else {
        block->first_detail = piece->segment + 1u;
        block->passes = piece->passes;
    }
}

void dwt_accept_pieces(dwt_pieces *pieces, uint64_t offset, uint64_t size)
{
    dwt_piece *items = pieces->list.items;
    const uint64_t shift = offset - pieces->base;
    const size_t count = pieces->list.count;
    uint64_t bytes = 0;
    size_t i = pieces->accepted;
    for (; i < count && items[i].offset + items[i].length <= size; i++) {
        items[i].offset += shift;
        bytes += items[i].length;
        add_piece(pieces, &items[i]);
    }
    pieces->bytes += bytes;
    pieces->list.count = pieces->accepted = i;
}

static bool has_segments(const dwt_plan *plan)
{
    for (uint32_t c = 0; c < plan->component_count; c++)
        if (dwt_style_has_segments(plan->components[c].coding->style))
            return true;
    return false;
}

static dwt_status list_segments(const dwt_pieces *pieces, dwt_diag *diag)
{
    dwt_job *job = pieces->job;
    uint64_t total = 0;
    for (uint32_t b = 0; b < job->plan.block_count; b++) {
        const uint32_t count = job->blocks[b].first_detail;
        job->blocks[b].first_detail = (uint32_t)total;
        total += count;
    }
    job->segment_lengths = total <= UINT32_MAX ? dwt_arena_take_zeroed(job->arena, total, sizeof(uint32_t)) : NULL;
    if (!job->segment_lengths)
        return dwt_out_of_memory(diag);
    const dwt_piece *items = pieces->list.items;
    for (size_t i = 0; i < pieces->accepted; i++)
        if (items[i].kind == DWT_PIECE_CLASSIC)
            job->segment_lengths[job->blocks[items[i].block].first_detail + items[i].segment] += items[i].length;
    return DWT_OK;
}

/* The end of the pieces from `first` on that touch in the file, which one fetch can bring. */
static size_t end_of_stretch(const dwt_pieces *pieces, size_t first)
{
    const dwt_piece *items = pieces->list.items;
    size_t end = first + 1;
    while (end < pieces->accepted && items[end].offset == items[end - 1].offset + items[end - 1].length &&
           items[end].offset - items[first].offset < MOST_FETCH)
        end++;
    return end;
}

/* Each block's length is counted up again as its pieces arrive. */
static dwt_status gather(const dwt_pieces *pieces, dwt_source *source)
{
    dwt_job *job = pieces->job;
    uint64_t size = 0;
    for (uint32_t b = 0; b < job->plan.block_count; b++) {
        job->blocks[b].offset = size;
        size += job->blocks[b].length;
        job->blocks[b].length = 0;
    }
    uint8_t *coded = dwt_arena_take(job->arena, size, 1);
    if (!coded)
        return dwt_out_of_memory(source->diag);
    job->coded_buffer = job->coded = coded;
    job->coded_size = size;

    const dwt_piece *items = pieces->list.items;
    for (size_t i = 0; i < pieces->accepted;) {
        const size_t end = end_of_stretch(pieces, i);
        const uint64_t start = items[i].offset;
        dwt_reader in;
        DWT_TRY(
            dwt_source_view(source, pieces->base + start, items[end - 1].offset + items[end - 1].length - start, &in));
        for (; i < end; i++) {
            dwt_block *block = &job->blocks[items[i].block];
            if (!items[i].length || items[i].missing_planes != block->missing_planes)
                continue;
            memcpy(coded + block->offset + block->length, in.next + (items[i].offset - start), items[i].length);
            block->length += items[i].length;
        }
    }
    return DWT_OK;
}

dwt_status dwt_finish_pieces(dwt_pieces *pieces, dwt_source *source)
{
    dwt_job *job = pieces->job;
    if (has_segments(&job->plan))
        DWT_TRY(list_segments(pieces, source->diag));
    if (!pieces->bytes)
        return gather(pieces, source);
    const dwt_piece *last = (const dwt_piece *)pieces->list.items + pieces->accepted - 1;
    const uint64_t span = last->offset + last->length;
    if (pieces->scattered || span > 2 * pieces->bytes + FREE_GAPS)
        return gather(pieces, source);

    /* The source is not used again, so its buffer can stay with the job. */
    dwt_reader in;
    DWT_TRY(dwt_source_view(source, pieces->base, span, &in));
    job->coded = in.next;
    job->coded_size = in.left;
    job->coded_buffer = source->held;
    return DWT_OK;
}
