/*
 * Pixels to coded blocks. The wavelet is queued first, so that the host writes the block records while it runs.
 * Kernels write what the host must learn straight to pinned memory.
 */
#include <assert.h>

#include "kernels/cuda/bytes.h"
#include "lib/cuda/survey.h"
#include "lib/plan/records.h"

/* The records of a group's HT blocks come first, and then those of its classic ones. */
typedef struct block_table {
    uint32_t count, ht_count;
    uint32_t first_coded; /* the place of its blocks in the encoding's `coded` */
    bool wants_passes;
    dwt_cuda_pass_records passes;
} block_table;

static bool is_ht(const dwt_cuda_walk *walk)
{
    return walk->component->coding->coder == DWT_CODER_HT;
}

static bool next_coded_band(dwt_cuda_walk *walk)
{
    const dwt_job *job = walk->job->job;
    while (!job->survey && dwt_cuda_next_band(walk))
        if (!dwt_job_keeps_band(job, walk->component, walk->band))
            return true;
    return false;
}

static block_table plan_table(const dwt_cuda_group *group)
{
    block_table table = {0};
    for (size_t j = 0; j < group->count; j++) {
        for (dwt_cuda_walk walk = {.job = &group->jobs[j]}; next_coded_band(&walk);) {
            table.count += walk.block_count;
            table.ht_count += is_ht(&walk) ? walk.block_count : 0;
        }
        table.wants_passes |= dwt_job_wants_passes(group->jobs[j].job);
        table.passes.wants_gains |= group->jobs[j].job->wants_gains;
    }
    return table;
}

static void describe_group(const dwt_cuda_group *group, const block_table *table, dwt_cuda_block *records)
{
    dwt_cuda_block *next[] = {[false] = records + table->ht_count, [true] = records};
    for (size_t j = 0; j < group->count; j++) {
        for (dwt_cuda_walk walk = {.job = &group->jobs[j]}; next_coded_band(&walk);) {
            dwt_cuda_describe_blocks(&walk, next[is_ht(&walk)]);
            next[is_ht(&walk)] += walk.block_count;
        }
    }
}

static void report_blocks(const dwt_cuda_group *group, const block_table *table, const dwt_cuda_summary *summaries)
{
    uint32_t next[] = {[false] = table->ht_count, [true] = 0}, next_pass = 0;
    for (size_t j = 0; j < group->count; j++) {
        dwt_job *job = group->jobs[j].job;
        if (job->kept_blocks == DWT_KEEP_NO_BLOCKS)
            job->passes = dwt_job_wants_passes(job) ? table->passes.passes : NULL;
        for (dwt_cuda_walk walk = {.job = &group->jobs[j]}; next_coded_band(&walk);) {
            const bool ht = is_ht(&walk);
            const uint32_t first = next[ht];
            for (uint32_t i = 0; i < walk.block_count; i++) {
                const dwt_cuda_summary summary = summaries[first + i];
                walk.blocks[i] = (dwt_block){.offset = table->first_coded + first + i,
                                             .length = summary.length,
                                             .first_detail = ht ? 0 : next_pass,
                                             .passes = summary.passes,
                                             .missing_planes = summary.missing_planes,
                                             .is_ht = ht};
                next_pass += ht ? 0 : summary.passes;
            }
            next[ht] += walk.block_count;
        }
    }
}

/* Makes places for the table's blocks after those of earlier calls, and as many again for calls that may follow. */
static dwt_status extend_coded(dwt_cuda_workspace *workspace, dwt_cuda_encoding *encoding, block_table *table)
{
    const dwt_cuda_queue *queue = &workspace->queue;
    const size_t before = encoding->coded_count;
    table->first_coded = (uint32_t)before;
    encoding->coded_count += table->count;
    if (encoding->coded_count <= encoding->coded_capacity)
        return DWT_OK;
    encoding->coded_capacity = 2 * encoding->coded_count;
    dwt_cuda_coded *coded = dwt_cuda_take_device(workspace, encoding->coded_capacity, sizeof *coded);
    if (!coded)
        return queue->diag->status;
    if (before)
        cudaCheckError(queue->diag, cudaMemcpyAsync(coded, encoding->coded, before * sizeof *coded,
                                                    cudaMemcpyDeviceToDevice, queue->stream));
    encoding->coded = coded;
    return DWT_OK;
}

static dwt_status queue_coders(dwt_cuda_workspace *workspace, dwt_cuda_encoding *encoding, block_table *table,
                               dwt_cuda_summary *summaries)
{
    const uint32_t count = table->count;
    dwt_cuda_block *records = dwt_cuda_take_pinned(workspace, count, sizeof *records);
    if (!records)
        return workspace->queue.diag->status;
    DWT_TRY(extend_coded(workspace, encoding, table));
    dwt_cuda_coded *coded = encoding->coded + table->first_coded;
    DWT_TRY(dwt_cuda_begin_stage(workspace, DWT_STAGE_BLOCKS));
    describe_group(&encoding->group, table, records);
    const dwt_cuda_block_list ht = {records, dwt_cuda_upload(workspace, records, count, sizeof *records),
                                    table->ht_count};
    if (!ht.device)
        return workspace->queue.diag->status;
    const dwt_cuda_block_list classic = {ht.host + ht.count, ht.device + ht.count, count - ht.count};
    DWT_TRY(dwt_cuda_ht_encode(workspace, &ht, coded));
    DWT_TRY(
        dwt_cuda_classic_encode(workspace, &classic, coded + ht.count, table->wants_passes ? &table->passes : NULL));
    workspace->is_slow = classic.count > 0;
    return dwt_cuda_launch_summarise(&workspace->queue, coded, count, summaries);
}

/* From the bands, at the steps that the plans now have, to the jobs' block records. */
static dwt_status code_blocks(dwt_cuda_workspace *workspace, dwt_cuda_encoding *encoding)
{
    block_table table = plan_table(&encoding->group);
    dwt_cuda_summary *summaries = dwt_cuda_take_pinned(workspace, table.count, sizeof *summaries);
    if (!summaries)
        return workspace->queue.diag->status;
    if (table.count)
        DWT_TRY(queue_coders(workspace, encoding, &table, summaries));
    DWT_TRY(dwt_cuda_finish(workspace));
    report_blocks(&encoding->group, &table, summaries);
    encoding->after_coder = dwt_cuda_mark_memory(workspace);
    return DWT_OK;
}

static dwt_cuda_hints choose_hints(const dwt_cuda_workspace *workspace, const dwt_job *first)
{
    if (!dwt_cuda_shares_device(workspace))
        return (dwt_cuda_hints){0};
    /* With less, that share would leave room for fewer thread blocks. */
    const bool has_ample_memory = workspace->limits.shared_per_multiprocessor >= 200 << 10;
    return (dwt_cuda_hints){.shared_percent = has_ample_memory ? 60 : 0,
                            .most_urgent_blocks = workspace->limits.multiprocessors,
                            .has_idle_bus = first->memory == DWT_MEMORY_DEVICE};
}

dwt_status dwt_cuda_encode(dwt_cuda_workspace *workspace, dwt_job *const *jobs, size_t count)
{
    dwt_cuda_encoding *encoding = dwt_cuda_take_host(workspace, 1, sizeof *encoding);
    uint8_t *out_of_range = dwt_cuda_take_flags(workspace, count);
    if (!encoding || !out_of_range)
        return workspace->queue.diag->status;
    *encoding = (dwt_cuda_encoding){0};
    workspace->queue.hints = choose_hints(workspace, jobs[0]);
    DWT_TRY(dwt_cuda_place_group(workspace, jobs, count, &encoding->group));
    DWT_TRY(dwt_cuda_begin_stage(workspace, DWT_STAGE_UPLOAD));
    DWT_TRY(dwt_cuda_send(workspace, &encoding->group.pixels));
    DWT_TRY(dwt_cuda_begin_stage(workspace, DWT_STAGE_WAVELET));
    DWT_TRY(dwt_cuda_analyse(workspace, encoding->group.jobs, count, out_of_range));
    encoding->after_wavelet = dwt_cuda_mark_memory(workspace);
    dwt_cuda_surveys surveys;
    DWT_TRY(dwt_cuda_queue_surveys(workspace, &encoding->group, &surveys));
    DWT_TRY(code_blocks(workspace, encoding));
    dwt_cuda_add_surveys(&surveys);
    for (size_t j = 0; j < count; j++)
        jobs[j]->out_of_range = out_of_range[j];
    workspace->encoding = encoding;
    return DWT_OK;
}

dwt_status dwt_cuda_requantise(dwt_cuda_workspace *workspace, dwt_job *const *jobs, size_t count)
{
    dwt_cuda_encoding *encoding = workspace->encoding;
    assert(encoding && encoding->group.count == count);
    for (size_t j = 0; j < count; j++)
        encoding->group.jobs[j].job = jobs[j];
    const bool keeps_blocks = dwt_any_job_keeps_blocks(jobs, count);
    dwt_cuda_rewind(workspace, keeps_blocks ? &encoding->after_coder : &encoding->after_wavelet);
    if (!keeps_blocks)
        encoding->coded_count = encoding->coded_capacity = 0;
    return code_blocks(workspace, encoding);
}
