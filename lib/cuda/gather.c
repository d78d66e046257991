/*
 * Coded blocks and packet headers to their places in the file. One table holds the runs of all jobs and then their
 * literals. A kernel lays the tiles out on the device, from where they cross the bus in long, whole stretches
 * unless the file is to stay there.
 */
#include <string.h>

#include "kernels/cuda/bytes.h"
#include "lib/cuda/group.h"

static bool is_gathered(const dwt_job *job)
{
    return job->destination && job->assembly.size;
}

static bool continues(const dwt_cuda_transfer *transfer, const dwt_job *job)
{
    return job->destination == transfer->host + transfer->width;
}

typedef struct gathering {
    dwt_cuda_transfers files;
    size_t run_count, literal_size;
} gathering;

/* Tiles that follow each other in a file share a transfer. */
static void count_assemblies(dwt_job *const *jobs, size_t count, gathering *work)
{
    dwt_cuda_transfers *files = &work->files;
    for (size_t j = 0; j < count; j++) {
        const dwt_job *job = jobs[j];
        if (!is_gathered(job))
            continue;
        work->run_count += job->assembly.run_count;
        work->literal_size += job->assembly.literal_size;
        if (job->coded_memory == DWT_MEMORY_DEVICE)
            continue;
        if (files->count && continues(&files->list[files->count - 1], job))
            files->list[files->count - 1].width += job->assembly.size;
        else
            files->list[files->count++] = dwt_cuda_transfer_of_bytes(job->destination, job->assembly.size);
    }
}

static void translate_runs(const dwt_job *job, uint8_t *to, size_t first_literal, dwt_cuda_run *runs)
{
    for (const dwt_run *run = job->assembly.runs, *end = run + job->assembly.run_count; run < end; run++) {
        if (run->block == DWT_RUN_LITERAL)
            *runs++ = (dwt_cuda_run){to, first_literal + run->from, DWT_CUDA_LITERAL, run->length};
        else
            *runs++ = (dwt_cuda_run){to, run->from, (uint32_t)job->blocks[run->block].offset, run->length};
        to += run->length;
    }
}

static void write_table(dwt_job *const *jobs, size_t count, const gathering *work, dwt_cuda_run *runs)
{
    uint8_t *literals = (uint8_t *)(runs + work->run_count);
    const dwt_cuda_transfer *file = work->files.list;
    size_t in_file = 0, in_literals = 0;
    for (size_t j = 0; j < count; j++) {
        const dwt_assembly *assembly = &jobs[j]->assembly;
        if (!is_gathered(jobs[j]))
            continue;
        uint8_t *to = jobs[j]->destination;
        if (jobs[j]->coded_memory == DWT_MEMORY_HOST) {
            if (in_file == file->width) {
                file++;
                in_file = 0;
            }
            to = file->device + in_file;
            in_file += assembly->size;
        }
        translate_runs(jobs[j], to, in_literals, runs);
        if (assembly->literal_size)
            memcpy(literals + in_literals, assembly->literals, assembly->literal_size);
        runs += assembly->run_count;
        in_literals += assembly->literal_size;
    }
}

dwt_status dwt_cuda_gather(dwt_cuda_workspace *workspace, dwt_job *const *jobs, size_t count)
{
    dwt_diag *diag = workspace->queue.diag;
    dwt_cuda_rewind(workspace, &workspace->encoding->after_coder);
    gathering work = {.files.list = dwt_cuda_take_host(workspace, count, sizeof *work.files.list)};
    if (!work.files.list)
        return diag->status;
    count_assemblies(jobs, count, &work);
    if (work.run_count > INT32_MAX)
        return dwt_fail(diag, DWT_ERROR_LIMIT, "the GPU takes at most 2^31 pieces of packets at once");
    DWT_TRY(dwt_cuda_place_transfers(workspace, &work.files));
    const size_t table_size = work.run_count * sizeof(dwt_cuda_run) + work.literal_size;
    dwt_cuda_run *table = dwt_cuda_take_pinned(workspace, table_size, 1);
    if (!table)
        return diag->status;
    write_table(jobs, count, &work, table);

    DWT_TRY(dwt_cuda_begin_stage(workspace, DWT_STAGE_DOWNLOAD));
    const dwt_cuda_run *runs = dwt_cuda_upload(workspace, table, table_size, 1);
    if (!runs)
        return diag->status;
    DWT_TRY(dwt_cuda_launch_gather(&workspace->queue, runs, (uint32_t)work.run_count, workspace->encoding->coded,
                                   (const uint8_t *)(runs + work.run_count)));
    DWT_TRY(dwt_cuda_fetch(workspace, &work.files));
    return dwt_cuda_finish(workspace);
}
