/* Which share of a cluster job this process is, and which GPUs are its own. */
#include "cli/run/placement.h"

#include "cli/support/values.h"

#include <stdlib.h>

/* Slurm's come last, because under mpirun they describe the allocation and not this process. */
static const struct {
    const char *rank, *count, *local_rank;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"},
    {"SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID"},
};

enum {
    SLURM_LAUNCHERS = 2
};

static bool read_variable(const char *name, uint32_t *value)
{
    const char *text = getenv(name);
    return text && parse_count(text, 0, UINT32_MAX, value);
}

/*
 * A batch script and the shell of salloc or of srun --pty are told the job's count of tasks too, but are one process,
 * and would do just one share. Slurm gives the first two no step, or one of the numbers that it reserves.
 */
static bool is_lone_in_slurm_job(void)
{
    const uint32_t first_reserved_step = 0xfffffff0;
    uint32_t step;
    const bool has_step = read_variable("SLURM_STEP_ID", &step) || read_variable("SLURM_STEPID", &step);
    return has_step ? step >= first_reserved_step || getenv("SLURM_PTY_PORT")
                    : getenv("SLURM_JOB_ID") || getenv("SLURM_JOBID");
}

exit_status find_rank(cli_settings *settings)
{
    cli_shard *shard = &settings->shard;
    for (size_t i = 0; i < COUNT_OF(launchers) - (is_lone_in_slurm_job() ? SLURM_LAUNCHERS : 0); i++) {
        if (!read_variable(launchers[i].rank, &shard->index) || !read_variable(launchers[i].count, &shard->count))
            continue;
        if (shard->index >= shard->count)
            return usage_error(settings, "--shard auto: %s is %u, but %s is only %u", launchers[i].rank, shard->index,
                               launchers[i].count, shard->count);
        if (!read_variable(launchers[i].local_rank, &shard->local_rank) &&
            !read_variable("SLURM_LOCALID", &shard->local_rank))
            shard->local_rank = shard->index;
        console_set_rank(shard->index);
        return STATUS_OK;
    }
    return usage_error(settings, "--shard auto needs to be started by mpirun or srun; otherwise give --shard I/N");
}

bool choose_gpus(cli_settings *settings, cli_worker *probe)
{
    gpu_list *gpus = &settings->gpus;
    const dwt_backend backend = settings->context.backend;
    const uint32_t local_rank = settings->shard.local_rank;
    /* Counting starts the driver, so it is left out where the answer is the first GPU anyway. */
    if (gpus->all || (gpus->count == 0 && local_rank > 0 && backend != DWT_BACKEND_CPU)) {
        const dwt_status status = dwt_count_devices(probe->context, DWT_BACKEND_CUDA, &gpus->count);
        if (backend == DWT_BACKEND_CUDA && !worker_check(probe, status))
            return false;
        gpus->count = status == DWT_OK ? smaller(gpus->count, MAX_GPUS) : 0;
        for (uint32_t i = 0; i < gpus->count; i++)
            gpus->numbers[i] = i;
    }
    if (gpus->count == 0)
        gpus->count = 1;
    if (settings->shard.automatic) {
        gpus->numbers[0] = gpus->numbers[local_rank % gpus->count];
        gpus->count = 1;
    }
    return true;
}
