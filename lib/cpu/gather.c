/* Copies assemblies to their destinations, in stretches that threads share. */
#include <string.h>

#include "lib/cpu/blocks.h"
#include "lib/cpu/calls.h"

enum {
    STRETCH_BYTES = 512 << 10 /* the least, but for a job's last */
};

typedef struct stretch {
    const dwt_job *job;
    size_t first_run, end_run;
    uint8_t *target;
} stretch;

static void copy_stretch(void *user, size_t index, unsigned thread)
{
    (void)thread;
    const stretch *part = (const stretch *)user + index;
    const dwt_job *job = part->job;
    uint8_t *target = part->target;
    for (size_t i = part->first_run; i < part->end_run; i++) {
        const dwt_run run = job->assembly.runs[i];
        const uint8_t *source =
            run.block == DWT_RUN_LITERAL ? job->assembly.literals : dwt_cpu_block_bytes(&job->blocks[run.block]);
        if (run.length)
            memcpy(target, source + run.from, run.length);
        target += run.length;
    }
}

static size_t cut_job(const dwt_job *job, stretch *stretches)
{
    size_t count = 0;
    uint8_t *target = job->destination;
    for (size_t run = 0; target && run < job->assembly.run_count;) {
        stretch *part = &stretches[count++];
        *part = (stretch){.job = job, .first_run = run, .target = target};
        while (run < job->assembly.run_count && target - part->target < STRETCH_BYTES)
            target += job->assembly.runs[run++].length;
        part->end_run = run;
    }
    return count;
}

dwt_status dwt_cpu_gather(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag)
{
    dwt_cpu_workspace *cpu = dwt_cpu_workspace_of(workspace);
    const double start = dwt_cpu_clock(cpu);
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += jobs[i]->destination ? jobs[i]->assembly.size : 0;
    stretch *stretches = dwt_cpu_new_list(cpu, bytes / STRETCH_BYTES + count, sizeof *stretches);
    if (!stretches)
        return dwt_cpu_refusal(cpu, diag);
    size_t stretch_count = 0;
    for (size_t i = 0; i < count; i++)
        stretch_count += cut_job(jobs[i], stretches + stretch_count);
    const uint64_t threads = DWT_MIN(bytes / STRETCH_BYTES, dwt_pool_threads(cpu->options.pool));
    dwt_pool_run(cpu->options.pool, (unsigned)DWT_MAX(threads, 1), stretch_count, copy_stretch, stretches);
    if (cpu->options.stage_seconds)
        cpu->options.stage_seconds[DWT_STAGE_FORMAT] += dwt_cpu_clock(cpu) - start;
    return DWT_OK;
}
