#include "lib/format/packets/contributions.h"

#include "kernels/common/passes.h"
#include "lib/format/extents.h"

enum {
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

void dwt_accept_contributions(dwt_contributions *contributions, uint64_t offset, uint64_t size)
{
    dwt_block *blocks = contributions->job->blocks;
    dwt_contribution *items = contributions->list.items;
    const uint64_t shift = offset - contributions->base;
    size_t count = contributions->list.count;
    while (count > contributions->accepted && items[count - 1].part.offset + items[count - 1].part.length > size)
        count--;
    uint64_t bytes = 0, span = contributions->span;
    for (dwt_contribution *contribution = items + contributions->accepted; contribution < items + count;
         contribution++) {
        dwt_block *block = &blocks[contribution->block];
        const uint64_t start = contribution->part.offset + shift;
        bytes += contribution->part.length;
        span = DWT_MAX(span, start + contribution->part.length);
        if (contribution->continues) {
            contributions->scattered |= contribution->part.length && start != block->offset + block->length;
            extend_block(block, &contribution->part);
        } else {
            *block = contribution->part;
            block->offset = start;
        }
        contribution->part.offset = start;
    }
    contributions->bytes += bytes;
    contributions->span = span;
    contributions->list.count = contributions->accepted = count;
}

static bool has_segments(const dwt_plan *plan)
{
    for (uint32_t c = 0; c < plan->component_count; c++)
        if (dwt_style_has_segments(plan->components[c].coding->style))
            return true;
    return false;
}

/* Each block's first_detail comes in as its number of segments. */
static dwt_status list_segments(const dwt_contributions *contributions, dwt_diag *diag)
{
    dwt_job *job = contributions->job;
    uint64_t total = 0;
    for (uint32_t b = 0; b < job->plan.block_count; b++) {
        const uint32_t count = job->blocks[b].first_detail;
        job->blocks[b].first_detail = (uint32_t)total;
        total += count;
    }
    job->segment_lengths = total <= UINT32_MAX ? dwt_arena_take_zeroed(job->arena, total, sizeof(uint32_t)) : NULL;
    if (!job->segment_lengths)
        return dwt_out_of_memory(diag);
    const dwt_contribution *items = contributions->list.items;
    for (size_t i = 0; i < contributions->accepted; i++)
        if (!items[i].part.is_ht)
            job->segment_lengths[job->blocks[items[i].block].first_detail + items[i].part.first_detail - 1] +=
                items[i].part.length;
    return DWT_OK;
}

static bool is_dense(const dwt_contributions *contributions)
{
    return contributions->bytes && contributions->span <= 2 * contributions->bytes + FREE_GAPS;
}

/*
 * Brings each block's bytes together in a new buffer, or lists what a GPU must do for that. A block's length is counted
 * up again as its contributions arrive.
 */
static dwt_status gather(const dwt_contributions *contributions, dwt_source *source)
{
    dwt_job *job = contributions->job;
    uint64_t size = 0;
    for (uint32_t b = 0; b < job->plan.block_count; b++) {
        job->blocks[b].offset = size;
        size += job->blocks[b].length;
        job->blocks[b].length = 0;
    }
    const uint8_t *device_bytes = contributions->file->device_bytes;
    const uint8_t *held = device_bytes ? NULL : dwt_source_if_held(source, contributions->base, contributions->span);
    const bool device_joins = device_bytes || (held && contributions->file->is_for_device && is_dense(contributions));
    const bool copies = held && !device_joins;
    const uint64_t origin = held ? 0 : contributions->base;
    uint8_t *coded = dwt_arena_take(job->arena, device_joins ? 0 : size, 1);
    dwt_byte_extent *extents = dwt_arena_take(job->arena, copies ? 0 : contributions->accepted, sizeof *extents);
    if (!coded || !extents)
        return dwt_out_of_memory(source->diag);
    job->coded_buffer = job->coded = coded;
    job->coded_size = size;

    size_t count = 0;
    const dwt_contribution *items = contributions->list.items;
    for (const dwt_contribution *item = items; item < items + contributions->accepted; item++) {
        dwt_block *block = &job->blocks[item->block];
        /* A later HT set has taken the place of one with other planes. */
        if (!item->part.length || item->part.missing_planes != block->missing_planes)
            continue;
        const uint64_t to = block->offset + block->length;
        if (copies)
            memcpy(coded + to, held + item->part.offset, item->part.length);
        else
            extents[count++] = (dwt_byte_extent){origin + item->part.offset, to, item->part.length};
        block->length += item->part.length;
    }
    if (!device_joins)
        return dwt_read_extents(source, extents, count, contributions->file->most_reads, coded);
    job->coded = held ? held : device_bytes;
    job->coded_size = held ? contributions->span : contributions->base + contributions->span;
    job->coded_buffer = source->held;
    job->joined_size = size;
    job->extents = extents;
    job->extent_count = count;
    return DWT_OK;
}

dwt_status dwt_finish_contributions(dwt_contributions *contributions, dwt_source *source)
{
    dwt_job *job = contributions->job;
    if (has_segments(&job->plan))
        DWT_TRY(list_segments(contributions, source->diag));
    const dwt_parsed_file *file = contributions->file;
    job->coded_memory = file->device_bytes ? DWT_MEMORY_DEVICE : DWT_MEMORY_HOST;
    if (file->device_bytes && file->has_device_margin && contributions->bytes && !contributions->scattered) {
        job->coded = file->device_bytes + contributions->base;
        job->coded_size = contributions->span;
        return DWT_OK;
    }
    if (file->device_bytes || contributions->scattered || !is_dense(contributions))
        return gather(contributions, source);

    /* The source is not used again, so its buffer can stay with the job. */
    dwt_reader in;
    DWT_TRY(dwt_source_view(source, contributions->base, contributions->span, &in));
    job->coded = in.next;
    job->coded_size = in.left;
    job->coded_buffer = source->held;
    return DWT_OK;
}
