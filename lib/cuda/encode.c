/*
 * Pixels to coded blocks. The wavelet is queued first, so that the host writes
 * the block records while it runs. Kernels write what the host must learn straight to pinned memory.
 */
#include "kernels/cuda/bytes.h"
#include "lib/cuda/group.h"

static dwt_status refuse_classic(dwt_job *const *jobs, size_t count, dwt_diag *diag)
{
    for (size_t j = 0; j < count; j++)
        for (uint32_t c = 0; c < jobs[j]->plan.component_count; c++)
            if (jobs[j]->plan.components[c].coding->coder != DWT_CODER_HT)
                return dwt_fail(diag, DWT_ERROR_UNSUPPORTED, "the GPU cannot encode classic JPEG 2000 blocks, only HT");
    return DWT_OK;
}

/* The jobs' records follow each other, each job's in the order of its own. */
static void describe_group(const dwt_cuda_group *group, dwt_cuda_block *records)
{
    for (size_t j = 0; j < group->count; j++) {
        for (dwt_cuda_walk walk = {.job = &group->jobs[j]}; dwt_cuda_next_band(&walk);)
            dwt_cuda_describe_blocks(&walk, records + walk.band->first_block);
        records += group->jobs[j].job->plan.block_count;
    }
}

static void report_blocks(const dwt_cuda_group *group, const dwt_cuda_summary *summaries)
{
    uint32_t index = 0;
    for (size_t j = 0; j < group->count; j++) {
        const dwt_job *job = group->jobs[j].job;
        for (dwt_block *block = job->blocks, *end = block + job->plan.block_count; block < end; block++, index++) {
            const dwt_cuda_summary summary = summaries[index];
            *block = (dwt_block){.offset = index,
                                 .length = summary.length,
                                 .passes = summary.passes,
                                 .missing_planes = summary.missing_planes,
                                 .is_ht = true};
        }
    }
}

/* From the bands, at the steps that the plans now have, to the jobs' block records. */
static dwt_status code_blocks(dwt_cuda_session *session, dwt_cuda_encoding *encoding)
{
    const dwt_cuda_group *group = &encoding->group;
    const uint32_t count = group->block_count;
    dwt_cuda_block *records = dwt_cuda_take_pinned(session, count, sizeof *records);
    dwt_cuda_summary *summaries = dwt_cuda_take_pinned(session, count, sizeof *summaries);
    dwt_cuda_coded *coded = dwt_cuda_take_device(session, count, sizeof *coded);
    if (!records || !summaries || !coded)
        return session->queue.diag->status;
    DWT_TRY(dwt_cuda_begin_stage(session, DWT_STAGE_BLOCKS));
    describe_group(group, records);
    const dwt_cuda_block_list list = {records, dwt_cuda_upload(session, records, count, sizeof *records), count};
    if (!list.device)
        return session->queue.diag->status;
    DWT_TRY(dwt_cuda_ht_encode(session, &list, coded));
    DWT_TRY(dwt_cuda_launch_summarise(&session->queue, coded, count, summaries));
    DWT_TRY(dwt_cuda_finish(session));
    report_blocks(group, summaries);
    encoding->coded = coded;
    encoding->after_coder = dwt_cuda_mark_memory(session);
    return DWT_OK;
}

dwt_status dwt_cuda_encode(dwt_cuda_session *session, dwt_job *const *jobs, size_t count)
{
    DWT_TRY(refuse_classic(jobs, count, session->queue.diag));
    dwt_cuda_encoding *encoding = dwt_cuda_take_host(session, 1, sizeof *encoding);
    uint8_t *out_of_range = dwt_cuda_take_flags(session, count);
    if (!encoding || !out_of_range)
        return session->queue.diag->status;
    DWT_TRY(dwt_cuda_place_group(session, jobs, count, &encoding->group));
    DWT_TRY(dwt_cuda_begin_stage(session, DWT_STAGE_UPLOAD));
    DWT_TRY(dwt_cuda_send(session, &encoding->group.pixels));
    DWT_TRY(dwt_cuda_begin_stage(session, DWT_STAGE_WAVELET));
    DWT_TRY(dwt_cuda_analyse(session, encoding->group.jobs, count, out_of_range));
    encoding->after_wavelet = dwt_cuda_mark_memory(session);
    DWT_TRY(code_blocks(session, encoding));
    for (size_t j = 0; j < count; j++)
        jobs[j]->out_of_range = out_of_range[j];
    session->encoding = encoding;
    return DWT_OK;
}

dwt_status dwt_cuda_requantise(dwt_cuda_session *session, dwt_job *const *jobs, size_t count)
{
    dwt_cuda_encoding *encoding = session->encoding;
    for (size_t j = 0; j < count; j++)
        encoding->group.jobs[j].job = jobs[j];
    dwt_cuda_rewind(session, &encoding->after_wavelet);
    return code_blocks(session, encoding);
}
