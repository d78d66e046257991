#include "lib/schedule/batch_plan.h"

static bool lists_decisions(const dwt_tuning *tuning, const dwt_workload *load)
{
    return tuning->lists_decisions && load->encodes && load->kind == DWT_WORK_CLASSIC;
}

/* The samples that all groups together may have. */
static uint64_t find_room(const dwt_runtime *runtime, const dwt_workload *load)
{
    uint64_t memory = runtime->memory_limit;
    if (runtime->backend->memory == DWT_MEMORY_DEVICE)
        memory = DWT_MIN(memory, runtime->device_memory);
    if (lists_decisions(runtime->tuning, load))
        return memory / DWT_LISTED_BYTES_A_SAMPLE;
    return memory / (runtime->ticket ? DWT_QUEUED_BYTES_A_SAMPLE : DWT_BYTES_A_SAMPLE);
}

/* Workspaces could keep neither to one memory limit nor to one clock. */
static bool can_overlap(const dwt_runtime *runtime)
{
    return runtime->backend->memory == DWT_MEMORY_DEVICE && !runtime->options.max_memory &&
           !runtime->options.time_stages;
}

bool dwt_batch_wants_ticket(const dwt_runtime *runtime, size_t pictures)
{
    return can_overlap(runtime) && pictures > DWT_MOST_STREAMS / 2;
}

static unsigned count_workers(const dwt_runtime *runtime, const dwt_workload *load, size_t pictures, uint64_t picture,
                              uint64_t room)
{
    const dwt_tuning *tuning = runtime->tuning;
    const bool is_large = picture >= tuning->enough_classic_cost;
    const uint64_t least_group = runtime->ticket ? DWT_LEAST_QUEUED_COST : tuning->enough_classic_cost;
    /* Under a stated memory limit there is one, since a workspace cannot see what the others hold. */
    uint64_t workers = runtime->options.max_memory ? 1 : room / DWT_MAX(least_group, picture);
    workers = DWT_MIN(workers, DWT_MIN(runtime->options.threads, pictures));
    workers = DWT_MIN(workers, load->encodes && !is_large ? tuning->most_encoders : tuning->most_workers);
    return (unsigned)DWT_MAX(workers, 1u);
}

/*
 * The host prepares a worker's next group while the GPU decodes the last, and both use the same device memory. So HT
 * goes in several rounds. A classic group lasts as long as its deepest block, however small it is, so a second round
 * costs a fifth more time. A batch pays that only where it keeps the memory modest.
 *
 * Twice the groups fill the GPU better. A batch gets them once its pixels take more memory than they do.
 */
static void cut_into_rounds(dwt_batch_plan *plan, const dwt_workload *load, uint64_t even_share)
{
    if (load->samples >= (double)DWT_LONG_BATCH_COST)
        plan->enough_cost *= 2;
    plan->enough_cost = DWT_MIN(plan->enough_cost, DWT_MAX(even_share / DWT_HT_ROUNDS, (uint64_t)DWT_LEAST_ROUND_COST));
    const bool halves = load->samples > DWT_MODEST_CLASSIC_COST && load->samples <= 2.0 * DWT_MODEST_CLASSIC_COST;
    plan->enough_classic_cost = halves ? even_share / 2 : DWT_MIN(even_share, (uint64_t)DWT_QUEUED_CLASSIC_COST);
}

dwt_batch_plan dwt_plan_batch(const dwt_runtime *runtime, const dwt_workload *load, size_t pictures)
{
    const dwt_tuning *tuning = runtime->tuning;
    const uint64_t room = find_room(runtime, load);
    const uint64_t picture = (uint64_t)DWT_MIN(load->samples / (double)pictures, (double)room);
    dwt_batch_plan plan = {.workers = count_workers(runtime, load, pictures, picture, room)};
    plan.most_cost = DWT_MIN(tuning->most_cost, room / plan.workers);
    const unsigned streams = DWT_MIN(runtime->options.threads, (unsigned)DWT_MOST_STREAMS);
    if (can_overlap(runtime) && !runtime->ticket && streams > plan.workers)
        plan.helpers_each = streams / plan.workers - 1;

    /* Otherwise the quickest workers take all of a small batch, and each needs memory for more than its share. */
    const uint64_t even_share = (uint64_t)DWT_MIN(load->samples / plan.workers, (double)room);
    plan.enough_cost = DWT_MIN(tuning->enough_cost, even_share);
    plan.enough_classic_cost =
        DWT_MIN(lists_decisions(tuning, load) ? DWT_ENOUGH_LISTED_COST : tuning->enough_classic_cost, even_share);
    if (runtime->ticket)
        cut_into_rounds(&plan, load, even_share);

    /* Workers that started together would all end their kernels together, and until then the bus would be idle. */
    const uint64_t first_group = DWT_MIN(even_share, DWT_MAX(tuning->enough_cost, picture));
    if (tuning->samples_a_nanosecond && load->encodes && load->kind == DWT_WORK_HT)
        plan.stagger = DWT_MIN(first_group, plan.most_cost) / tuning->samples_a_nanosecond;
    return plan;
}
