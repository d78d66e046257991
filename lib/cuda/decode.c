/*
 * Coded blocks to pixels. The file's bytes are uploaded as they are, and the host writes the block records while they
 * travel.
 */
#include "lib/cuda/decode.h"

#include <assert.h>
#include <string.h>

#include "kernels/common/passes.h"
#include "kernels/cuda/bytes.h"

enum {
    BRIDGED_GAP = 4096,      /* tile headers between two jobs' bytes cost less to upload than a second copy would */
    LIGHT_BLOCK_BYTES = 512, /* blocks of fewer take longer to decode than to cross the bus */
};

/* Grows the transfer to hold the job's bytes, if they start in it or just after it. */
static bool absorb(dwt_cuda_transfer *transfer, const dwt_job *job)
{
    if (job->coded < transfer->host || (size_t)(job->coded - transfer->host) > transfer->width + BRIDGED_GAP)
        return false;
    transfer->width = DWT_MAX(transfer->width, (size_t)(job->coded - transfer->host) + job->coded_size);
    return true;
}

/* NULL unless all the job's bytes were sent ahead. */
static const uint8_t *find_preloaded(const dwt_job *job)
{
    const dwt_preloaded *preloaded = job->preloaded;
    if (!preloaded)
        return NULL;
    const size_t offset = (uintptr_t)job->coded - (uintptr_t)preloaded->host;
    return offset < preloaded->size && job->coded_size <= preloaded->size - offset ? preloaded->device + offset : NULL;
}

/* Sets on_device[j] to where job j's coded bytes are going. */
static dwt_status send_bytes(dwt_cuda_workspace *workspace, dwt_job *const *jobs, size_t count,
                             const uint8_t **on_device)
{
    dwt_cuda_transfers transfers = {.list = dwt_cuda_take_host(workspace, count, sizeof *transfers.list)};
    const dwt_cuda_transfer **carriers = dwt_cuda_take_host(workspace, count, sizeof(dwt_cuda_transfer *));
    if (!transfers.list || !carriers)
        return workspace->queue.diag->status;
    const void *buffer = NULL;
    for (size_t j = 0; j < count; j++) {
        on_device[j] = jobs[j]->coded_memory == DWT_MEMORY_DEVICE ? jobs[j]->coded : find_preloaded(jobs[j]);
        carriers[j] = NULL;
        if (on_device[j] || !jobs[j]->coded_size)
            continue;
        if (!buffer || jobs[j]->coded_buffer != buffer || !absorb(&transfers.list[transfers.count - 1], jobs[j]))
            transfers.list[transfers.count++] = dwt_cuda_transfer_of_bytes(jobs[j]->coded, jobs[j]->coded_size);
        buffer = jobs[j]->coded_buffer;
        carriers[j] = &transfers.list[transfers.count - 1];
    }
    DWT_TRY(dwt_cuda_place_transfers(workspace, &transfers));
    for (size_t j = 0; j < count; j++) {
        if (carriers[j])
            on_device[j] = carriers[j]->device + (jobs[j]->coded - carriers[j]->host);
        else if (!on_device[j])
            on_device[j] = transfers.staged_start; /* it has none, so any address will do */
    }
    return dwt_cuda_send(workspace, &transfers);
}

/* Another workspace may have sent them. All that name one are of the same worker, and so name the same. */
static dwt_status follow_preload(dwt_cuda_workspace *workspace, dwt_job *const *jobs, size_t count)
{
    size_t j = 0;
    while (j < count && !find_preloaded(jobs[j]))
        j++;
    if (j < count && jobs[j]->preloaded != &workspace->preloaded)
        cudaCheckError(workspace->queue.diag,
                       cudaStreamWaitEvent(workspace->queue.stream, jobs[j]->preloaded->arrived, 0));
    return DWT_OK;
}

/* For the jobs whose bytes are scattered: one launch joins them, and on_device[j] follows. */
static dwt_status join_extents(dwt_cuda_workspace *workspace, dwt_job *const *jobs, size_t count,
                               const uint8_t **on_device)
{
    size_t run_count = 0;
    uintptr_t lowest = UINTPTR_MAX;
    for (size_t j = 0; j < count; j++) {
        run_count += jobs[j]->extent_count;
        lowest = jobs[j]->extent_count ? DWT_MIN(lowest, (uintptr_t)on_device[j]) : lowest;
    }
    if (!run_count)
        return DWT_OK;
    dwt_diag *diag = workspace->queue.diag;
    if (run_count > INT32_MAX)
        return dwt_fail(diag, DWT_ERROR_LIMIT, "the GPU takes at most 2^31 contributions at once");
    dwt_cuda_run *runs = dwt_cuda_take_pinned(workspace, run_count, sizeof *runs), *next = runs;
    for (size_t j = 0; j < count && runs; j++) {
        const dwt_job *job = jobs[j];
        if (!job->extent_count)
            continue;
        uint8_t *joined =
            dwt_cuda_take_device(workspace, DIVANDRND(job->joined_size, DWT_CODED_MARGIN), DWT_CODED_MARGIN);
        if (!joined)
            return diag->status;
        for (const dwt_byte_extent *extent = job->extents; extent < job->extents + job->extent_count; extent++)
            *next++ = (dwt_cuda_run){joined + extent->to, (uintptr_t)on_device[j] - lowest + extent->from,
                                     DWT_CUDA_LITERAL, extent->length};
        on_device[j] = joined;
    }
    const dwt_cuda_run *uploaded = runs ? dwt_cuda_upload(workspace, runs, run_count, sizeof *runs) : NULL;
    if (!uploaded)
        return diag->status;
    return dwt_cuda_launch_gather(&workspace->queue, uploaded, (uint32_t)run_count, NULL, (const uint8_t *)lowest);
}

dwt_status dwt_cuda_send_coded(dwt_cuda_workspace *workspace, dwt_job *const *jobs, size_t count,
                               const uint8_t **on_device)
{
    DWT_TRY(dwt_cuda_begin_stage(workspace, DWT_STAGE_UPLOAD));
    DWT_TRY(send_bytes(workspace, jobs, count, on_device));
    DWT_TRY(follow_preload(workspace, jobs, count));
    return join_extents(workspace, jobs, count, on_device);
}

size_t dwt_cuda_count_segments(unsigned style, unsigned passes)
{
    size_t count = 0;
    for (unsigned pass = 0; dwt_style_has_segments(style) && pass < passes; pass++)
        count += dwt_pass_ends_segment(style, pass) || pass + 1 == passes;
    return count;
}

static size_t table_size(dwt_cuda_table_places sizes)
{
    return (sizes.ht + sizes.classic) * sizeof(dwt_cuda_block) + sizes.segments * sizeof(uint32_t);
}

dwt_status dwt_cuda_start_table(dwt_cuda_workspace *workspace, dwt_cuda_table_places sizes,
                                dwt_cuda_decoder_table *table)
{
    dwt_diag *diag = workspace->queue.diag;
    if (sizes.segments > UINT32_MAX)
        return dwt_fail(diag, DWT_ERROR_LIMIT, "the GPU takes at most 2^32 codeword segments at once");
    const size_t count = sizes.ht + sizes.classic;
    *table = (dwt_cuda_decoder_table){.sizes = sizes, .next = {.classic = sizes.ht}};
    table->records = dwt_cuda_take_pinned(workspace, table_size(sizes), 1);
    table->damaged = dwt_cuda_take_flags(workspace, count);
    if (!table->records || !table->damaged)
        return diag->status;
    table->segment_lengths = (uint32_t *)(table->records + count);
    return DWT_OK;
}

uint32_t dwt_cuda_add_to_table(dwt_cuda_decoder_table *table, const dwt_cuda_block *record, bool is_classic,
                               const uint32_t *segment_lengths, size_t segments)
{
    const size_t place = is_classic ? table->next.classic++ : table->next.ht++;
    table->records[place] = *record;
    table->records[place].first_segment = (uint32_t)table->next.segments;
    if (segments)
        memcpy(table->segment_lengths + table->next.segments, segment_lengths, segments * sizeof *segment_lengths);
    table->next.segments += segments;
    return (uint32_t)place;
}

static bool is_classic(const dwt_cuda_walk *walk, const dwt_block *block)
{
    const dwt_coder coder = walk->component->coding->coder;
    return coder == DWT_CODER_CLASSIC || (coder == DWT_CODER_MIXED && block->passes && !block->is_ht);
}

static size_t count_segments(const dwt_cuda_walk *walk, const dwt_block *block)
{
    return is_classic(walk, block) ? dwt_cuda_count_segments(walk->component->coding->style, block->passes) : 0;
}

/* Whether the band's blocks are all classic, and have one segment each. */
static bool is_plain_classic(const dwt_cuda_walk *walk)
{
    return walk->component->coding->coder == DWT_CODER_CLASSIC &&
           !dwt_style_has_segments(walk->component->coding->style);
}

static dwt_cuda_table_places count_blocks(const dwt_cuda_group *group)
{
    dwt_cuda_table_places sizes = {0};
    for (size_t j = 0; j < group->count; j++) {
        for (dwt_cuda_walk walk = {.job = &group->jobs[j]}; dwt_cuda_next_band(&walk);) {
            if (is_plain_classic(&walk)) {
                sizes.classic += walk.block_count;
                continue;
            }
            for (uint32_t i = 0; walk.component->coding->coder != DWT_CODER_HT && i < walk.block_count; i++) {
                sizes.classic += is_classic(&walk, &walk.blocks[i]);
                sizes.segments += count_segments(&walk, &walk.blocks[i]);
            }
        }
    }
    sizes.ht = group->block_count - sizes.classic;
    return sizes;
}

static void add_coding(const dwt_cuda_walk *walk, const uint8_t *bytes, dwt_cuda_block *records)
{
    for (const dwt_block *block = walk->blocks, *end = block + walk->block_count; block < end; block++, records++) {
        records->bytes = bytes + block->offset;
        records->length = block->length;
        records->refinement_length = block->refinement_length;
        records->passes = block->passes;
        records->missing_planes = block->missing_planes;
    }
}

/* Moves each of a band's records to its coder's part of the table. */
static void deal_out(const dwt_cuda_walk *walk, const dwt_cuda_block *records, dwt_cuda_decoder_table *table)
{
    for (uint32_t i = 0; i < walk->block_count; i++) {
        const dwt_block *block = &walk->blocks[i];
        const size_t segments = count_segments(walk, block);
        dwt_cuda_add_to_table(table, &records[i], is_classic(walk, block),
                              segments ? walk->job->job->segment_lengths + block->first_detail : NULL, segments);
    }
}

static dwt_status add_band(dwt_cuda_workspace *workspace, const dwt_cuda_walk *walk, const uint8_t *bytes,
                           dwt_cuda_decoder_table *table)
{
    const bool all_ht = walk->component->coding->coder == DWT_CODER_HT;
    size_t *next = all_ht ? &table->next.ht : is_plain_classic(walk) ? &table->next.classic : NULL;
    dwt_cuda_block *records =
        next ? table->records + *next : dwt_cuda_take_host(workspace, walk->block_count, sizeof *records);
    if (!records)
        return workspace->queue.diag->status;
    dwt_cuda_describe_blocks(walk, records);
    add_coding(walk, bytes, records);
    if (next)
        *next += walk->block_count;
    else
        deal_out(walk, records, table);
    return DWT_OK;
}

/* These kernels also read the flags, which across the bus would be slow. */
static dwt_status decode_classic(dwt_cuda_workspace *workspace, const dwt_cuda_block_list *blocks,
                                 const uint32_t *segment_lengths, uint8_t *damaged)
{
    const dwt_cuda_queue *queue = &workspace->queue;
    if (!blocks->count)
        return DWT_OK;
    uint8_t *flags = dwt_cuda_upload(workspace, damaged, blocks->count, 1);
    if (!flags)
        return queue->diag->status;
    workspace->is_slow = true;
    DWT_TRY(dwt_cuda_classic_decode(workspace, blocks, segment_lengths, flags));
    cudaCheckError(queue->diag, cudaMemcpyAsync(damaged, flags, blocks->count, cudaMemcpyDeviceToHost, queue->stream));
    return DWT_OK;
}

dwt_status dwt_cuda_decode_table(dwt_cuda_workspace *workspace, const dwt_cuda_decoder_table *table)
{
    const dwt_cuda_table_places sizes = table->sizes;
    const size_t count = sizes.ht + sizes.classic;
    assert(table->next.ht == sizes.ht && table->next.classic == count && table->next.segments == sizes.segments);
    const dwt_cuda_block *uploaded = dwt_cuda_upload(workspace, table->records, table_size(sizes), 1);
    if (!uploaded)
        return workspace->queue.diag->status;
    const dwt_cuda_block_list ht = {table->records, uploaded, (uint32_t)sizes.ht};
    const dwt_cuda_block_list classic = {table->records + sizes.ht, uploaded + sizes.ht, (uint32_t)sizes.classic};
    DWT_TRY(dwt_cuda_begin_stage(workspace, DWT_STAGE_BLOCKS));
    DWT_TRY(dwt_cuda_ht_decode(workspace, &ht, table->damaged));
    return decode_classic(workspace, &classic, (const uint32_t *)(uploaded + count), table->damaged + sizes.ht);
}

/* From the jobs' block records to the bands. */
static dwt_status decode_blocks(dwt_cuda_workspace *workspace, const dwt_cuda_group *group, const uint8_t *const *bytes,
                                dwt_cuda_verdicts *outcome)
{
    dwt_cuda_decoder_table table;
    DWT_TRY(dwt_cuda_start_table(workspace, count_blocks(group), &table));
    outcome->damaged = table.damaged;
    outcome->starts[0] = table.next;
    size_t coded_size = 0;
    for (size_t j = 0; j < group->count; j++) {
        coded_size += group->jobs[j].job->coded_size;
        for (dwt_cuda_walk walk = {.job = &group->jobs[j]}; dwt_cuda_next_band(&walk);)
            DWT_TRY(add_band(workspace, &walk, bytes[j], &table));
        outcome->starts[j + 1] = table.next;
    }
    workspace->queue.hints.has_idle_bus =
        dwt_cuda_shares_device(workspace) && coded_size < table.sizes.ht * LIGHT_BLOCK_BYTES;
    return dwt_cuda_decode_table(workspace, &table);
}

static void report_damage(const dwt_cuda_group *group, const dwt_cuda_verdicts *outcome)
{
    assert(outcome->damaged);
    if (!memchr(outcome->damaged, 1, group->block_count))
        return;
    dwt_cuda_table_places next = outcome->starts[0];
    for (size_t j = 0; j < group->count; j++)
        for (dwt_cuda_walk walk = {.job = &group->jobs[j]}; dwt_cuda_next_band(&walk);)
            for (dwt_block *block = walk.blocks; block < walk.blocks + walk.block_count; block++)
                block->damaged |= outcome->damaged[is_classic(&walk, block) ? next.classic++ : next.ht++];
}

dwt_status dwt_cuda_decode(dwt_cuda_workspace *workspace, dwt_job *const *jobs, size_t count)
{
    dwt_cuda_group group;
    dwt_cuda_verdicts outcome = {.starts = dwt_cuda_take_host(workspace, count + 1, sizeof *outcome.starts)};
    const uint8_t **bytes = dwt_cuda_take_host(workspace, count, sizeof *bytes);
    if (!outcome.starts || !bytes)
        return workspace->queue.diag->status;
    if (dwt_cuda_shares_device(workspace))
        workspace->queue.hints.most_urgent_blocks = workspace->limits.multiprocessors;
    DWT_TRY(dwt_cuda_send_coded(workspace, jobs, count, bytes));
    DWT_TRY(dwt_cuda_place_group(workspace, jobs, count, &group));
    const dwt_cuda_mark before_coder = dwt_cuda_mark_memory(workspace);
    DWT_TRY(decode_blocks(workspace, &group, bytes, &outcome));
    dwt_cuda_rewind_device(workspace, &before_coder);
    DWT_TRY(dwt_cuda_begin_stage(workspace, DWT_STAGE_WAVELET));
    DWT_TRY(dwt_cuda_follow_caller(workspace));
    DWT_TRY(dwt_cuda_synthesise(workspace, group.jobs, count));
    DWT_TRY(dwt_cuda_begin_stage(workspace, DWT_STAGE_DOWNLOAD));
    DWT_TRY(dwt_cuda_fetch(workspace, &group.pixels));
    DWT_TRY(dwt_cuda_finish(workspace));
    if (workspace->fence)
        workspace->fence->verdicts = outcome;
    else
        report_damage(&group, &outcome);
    return DWT_OK;
}
