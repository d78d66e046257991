#include "lib/format/pieces.h"

#include "kernels/common/passes.h"

enum {
    MOST_FETCH = 1 << 20,
    /* A GPU is sent all of job->coded, so gaps in it may be no larger than this and the blocks together. */
    FREE_GAPS = 4096,
};

static void extend_block(dwt_block *block, const dwt_block *part)
{
    block->length += part->length;
    block->refinement_length += part->refinement_length;
    block->first_detail = part->first_detail;
    if (!block->is_ht || block->refinement_length)
        block->passes = part->passes;
}

void dwt_accept_pieces(dwt_pieces *pieces, uint64_t offset, uint64_t size)
{
    dwt_block *blocks = pieces->job->blocks;
    dwt_piece *items = pieces->list.items;
    const uint64_t shift = offset - pieces->base;
    size_t count = pieces->list.count;
    while (count > pieces->accepted && items[count - 1].part.offset + items[count - 1].part.length > size)
        count--;
    uint64_t bytes = 0;
    for (dwt_piece *piece = items + pieces->accepted; piece < items + count; piece++) {
        dwt_block *block = &blocks[piece->block];
        const uint64_t start = piece->part.offset + shift;
        bytes += piece->part.length;
        if (piece->continues) {
            pieces->scattered |= piece->part.length && start != block->offset + block->length;
            extend_block(block, &piece->part);
        } else {
            *block = piece->part;
            block->offset = start;
        }
        piece->part.offset = start;
    }
    pieces->bytes += bytes;
    pieces->list.count = pieces->accepted = count;
}

static bool has_segments(const dwt_plan *plan)
{
    for (uint32_t c = 0; c < plan->component_count; c++)
        if (dwt_style_has_segments(plan->components[c].coding->style))
            return true;
    return false;
}

/* Each block's first_detail comes in as its number of segments. */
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
        if (!items[i].part.is_ht)
            job->segment_lengths[job->blocks[items[i].block].first_detail + items[i].part.first_detail - 1] +=
                items[i].part.length;
    return DWT_OK;
}

/* The end of the pieces from `first` on that touch in the file, which one fetch can bring. */
static size_t end_of_stretch(const dwt_pieces *pieces, size_t first)
{
    const dwt_piece *items = pieces->list.items;
    size_t end = first + 1;
    while (end < pieces->accepted &&
           items[end].part.offset == items[end - 1].part.offset + items[end - 1].part.length &&
           items[end].part.offset - items[first].part.offset < MOST_FETCH)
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
        const uint64_t start = items[i].part.offset;
        dwt_reader in;
        DWT_TRY(dwt_source_view(source, pieces->base + start,
                                items[end - 1].part.offset + items[end - 1].part.length - start, &in));
        for (; i < end; i++) {
            dwt_block *block = &job->blocks[items[i].block];
            if (!items[i].part.length || items[i].part.missing_planes != block->missing_planes)
                continue;
            memcpy(coded + block->offset + block->length, in.next + (items[i].part.offset - start),
                   items[i].part.length);
            block->length += items[i].part.length;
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
    const uint64_t span = last->part.offset + last->part.length;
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
