/*
 * Encoding and decoding: each group of a job's components is one decomposition. Groups with too few classic blocks to
 * fill the lanes join in clusters, across tiles and pictures, and a cluster is one task.
 */
#include <assert.h>
#include <math.h>

#include "lib/cpu/blocks.h"
#include "lib/cpu/calls.h"
#include "lib/cpu/decompose.h"
#include "lib/cpu/wide.h"

/* With less, too few blocks end up in lanes to pay for lists and larger rings. */
enum {
    LEAST_BLOCKS_FOR_LANES = 8,
    LEAST_BYTES_FOR_LANES = 4096,
    MOST_SAMPLES_A_BYTE = 128,
};

typedef struct call {
    dwt_job *const *jobs;
    bool is_decoding, may_use_lanes;
} call;

static const dwt_tile_component *components_of(const call *work, const dwt_component_group *group)
{
    return &work->jobs[group->item]->plan.components[group->first];
}

static uint64_t classic_blocks_of(const call *work, const dwt_component_group *group)
{
    const dwt_tile_component *components = components_of(work, group);
    uint64_t count = 0;
    for (const dwt_tile_component *each = components; each < components + group->members; each++)
        for (uint32_t band = 0; each->coding->coder != DWT_CODER_HT && band < each->band_count; band++)
            count += dwt_rect_area(each->bands[band].grid);
    return count;
}

/* False if memory is refused. */
static bool describe_group(dwt_decomposition *decomposition, const call *work, const dwt_component_group *group,
                           const dwt_thread_budget *budget)
{
    dwt_job *job = work->jobs[group->item];
    const dwt_tile_component *components = components_of(work, group);
    assert(group->members >= 1 && group->members <= DWT_MOST_CHANNELS);
    *decomposition = (dwt_decomposition){
        .kernels = dwt_line_kernels_for(components->coefficient_type, budget->workspace->isa),
        .inverse = work->is_decoding,
        .members = group->members,
        .job = job,
        .first = group->first,
    };
    if (!work->is_decoding && job->keeps_coefficients)
        decomposition->kept = &budget->workspace->kept_at[group->item][group->first];
    for (uint32_t member = 0; member < group->members; member++)
        decomposition->levels[member] = components[member].top;
    if (!dwt_take_levels(decomposition, budget))
        return false;

    /* Depth 0 is the top resolution. The lowest resolution's one band goes with the depth that makes it. */
    for (uint32_t member = 0; member < group->members; member++) {
        const dwt_tile_component *component = &components[member];
        const uint32_t top = component->top;
        for (uint32_t depth = 0; depth < DWT_MAX(top, 1); depth++) {
            const dwt_resolution *resolution = &component->resolutions[top - depth];
            if (dwt_rect_is_empty(resolution->wanted))
                break;
            dwt_decomposition_level *level = &decomposition->at_depth[depth];
            /* A member without levels has no reach, so its span gives way to any other's. */
            if (top || !decomposition->depths) {
                level->span = resolution->span;
                level->wanted = resolution->wanted;
            }
            decomposition->depths = DWT_MAX(decomposition->depths, depth + 1);
            for (unsigned i = 0; i < resolution->band_count; i++)
                level->bands[member][resolution->bands[i].orientation] = &resolution->bands[i];
            if (top - depth == 1)
                level->bands[member][DWT_BAND_LL] = component->resolutions[0].bands;
        }
    }
    return true;
}

/* The small levels of all the cluster's groups make one list, and then each group runs in its turn. */
static bool decode_in_lanes(const call *work, const dwt_component_group *groups, const dwt_thread_budget *budget,
                            uint64_t blocks)
{
    dwt_cpu_workspace *workspace = budget->workspace;
    const size_t count = 1 + (size_t)groups->followers;
    dwt_decomposition *decompositions = dwt_cpu_take(workspace, budget->arena, count, sizeof *decompositions);
    dwt_block_list *lists = dwt_cpu_take_lists(budget, blocks);
    if (!decompositions || !lists)
        return false;
    double clock = dwt_cpu_clock(workspace);
    dwt_block_queue queue = {.workspace = workspace, .list = &lists[budget->threads]};
    for (size_t i = 0; i < count; i++)
        if (!describe_group(&decompositions[i], work, &groups[i], budget) ||
            !dwt_decode_ahead(&decompositions[i], budget, &queue))
            return false;
    dwt_cpu_flush_blocks(&queue);
    dwt_cpu_charge(workspace, DWT_STAGE_BLOCKS, &clock);

    for (dwt_decomposition *each = decompositions; each < decompositions + count; each++) {
        dwt_thread_budget own = *budget;
        if (each->depths_ahead == each->depths) /* only lifting is left */
            own.threads = dwt_cpu_useful_threads(dwt_rect_area(each->at_depth->span) * each->members, own.threads);
        each->lists = lists;
        if (!dwt_run_decomposition(each, &own))
            return false;
    }
    return true;
}

/* Blocks stay in their lanes from one group to the next. */
static bool encode_in_lanes(const call *work, const dwt_component_group *groups, const dwt_thread_budget *budget,
                            uint64_t blocks)
{
    dwt_lane_queue *queues = dwt_cpu_take_lane_queues(budget, blocks);
    if (!queues)
        return false;
    for (size_t i = 0; i <= groups->followers; i++) {
        dwt_decomposition decomposition;
        if (!describe_group(&decomposition, work, &groups[i], budget))
            return false;
        decomposition.lane_queues = queues;
        if (!dwt_run_decomposition(&decomposition, budget))
            return false;
    }
    return dwt_cpu_finish_lane_queues(queues, budget);
}

static bool has_bytes_for_lanes(const call *work, const dwt_component_group *groups)
{
    uint64_t bytes = 0, samples = 0;
    for (const dwt_component_group *group = groups; group <= groups + groups->followers; group++) {
        const dwt_tile_component *components = components_of(work, group);
        for (const dwt_tile_component *each = components; each < components + group->members; each++) {
            for (const dwt_band *band = each->bands; band < each->bands + each->band_count; band++) {
                const dwt_block *blocks = work->jobs[group->item]->blocks + band->first_block;
                for (uint64_t i = 0; i < dwt_rect_area(band->grid); i++)
                    bytes += blocks[i].length;
                samples += dwt_rect_area(band->window);
            }
        }
    }
    return bytes >= LEAST_BYTES_FOR_LANES && bytes >= samples / MOST_SAMPLES_A_BYTE;
}

static bool code_cluster(const void *user, const dwt_component_group *groups, const dwt_thread_budget *budget)
{
    const call *work = user;
    if (work->jobs[groups->item]->plan.is_wide)
        return dwt_cpu_code_wide(work->jobs[groups->item], groups, budget, work->is_decoding);
    uint64_t blocks = 0;
    for (size_t i = 0; work->may_use_lanes && !budget->is_frugal && i <= groups->followers; i++)
        blocks += classic_blocks_of(work, &groups[i]);
    if (blocks >= LEAST_BLOCKS_FOR_LANES && !work->is_decoding)
        return encode_in_lanes(work, groups, budget, blocks);
    if (blocks >= LEAST_BLOCKS_FOR_LANES && has_bytes_for_lanes(work, groups))
        return decode_in_lanes(work, groups, budget, blocks);

    for (size_t i = 0; i <= groups->followers; i++) {
        dwt_decomposition decomposition;
        dwt_arena_reset(budget->arena);
        if (!describe_group(&decomposition, work, &groups[i], budget) || !dwt_run_decomposition(&decomposition, budget))
            return false;
    }
    return true;
}

/* The part of a thread's list that a group's classic blocks fill; more than 1 if it cannot share one. */
static double part_of_list(const dwt_cpu_workspace *workspace, const call *work, const dwt_component_group *group)
{
    const uint64_t blocks = classic_blocks_of(work, group);
    return blocks ? (double)blocks / (double)dwt_most_blocks_ahead(components_of(work, group), workspace, 1) : INFINITY;
}

/* Joins neighbours that are small, into clusters of even size whose number the threads divide. */
static void form_clusters(const dwt_cpu_workspace *workspace, const call *work, dwt_component_group *groups,
                          size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        const double part = part_of_list(workspace, work, &groups[i]);
        total += part <= 1 ? part : 0;
    }
    if (total == 0)
        return;
    const unsigned threads = dwt_cpu_free_threads(workspace, dwt_pool_threads(workspace->options.pool));
    const double even_size = total / (ceil(total / threads) * threads);
    dwt_component_group *leader = NULL;
    double passed = 0, end = 0;
    for (dwt_component_group *group = groups; group < groups + count; group++) {
        const double part = part_of_list(workspace, work, group), middle = passed + part / 2;
        if (part > 1) {
            leader = NULL;
            continue;
        }
        passed += part;
        if (leader && middle < end) {
            leader->followers++;
            leader->work += group->work;
            group->work = 0;
            group->is_done = true;
        } else {
            leader = group;
            end = (floor(middle / even_size) + 1) * even_size;
        }
    }
}

static dwt_status run_jobs(dwt_cpu_workspace *workspace, const call *work, size_t count, dwt_diag *diag)
{
    dwt_cpu_forget_blocks(workspace);
    dwt_arena_reset(&workspace->kept);
    if (!work->is_decoding && !dwt_cpu_make_room_to_keep(workspace, work->jobs, count))
        return dwt_cpu_refusal(workspace, diag);
    dwt_component_group *groups = dwt_cpu_new_list(workspace, dwt_count_components(work->jobs, count), sizeof *groups);
    if (!groups)
        return dwt_cpu_refusal(workspace, diag);
    size_t group_count = 0;
    for (size_t i = 0; i < count; i++) {
        const dwt_job *job = work->jobs[i];
        for (uint32_t first = 0, members; first < job->plan.component_count; first += members) {
            members = dwt_pixels_group(job, first);
            dwt_component_group group = {.item = i, .first = first, .members = members};
            bool is_wanted = false;
            for (uint32_t c = first; c < first + members; c++) {
                group.work += dwt_component_work(&job->plan.components[c]);
                is_wanted |= job->pixels[c].data != NULL;
            }
            if (is_wanted && group.work)
                groups[group_count++] = group;
        }
    }
    if (work->may_use_lanes)
        form_clusters(workspace, work, groups, group_count);
    return dwt_cpu_run_groups(workspace, groups, group_count, code_cluster, work, diag);
}

/* A second try cannot free the bytes that the first has coded, so under a tight limit lanes are not tried at all. */
static bool has_memory_for_encoders(const dwt_cpu_workspace *workspace, dwt_job *const *jobs, size_t count)
{
    const unsigned ample_bytes_a_sample = 4;
    uint64_t bytes = 2 * (uint64_t)dwt_pool_threads(workspace->options.pool) * workspace->classic.wide->encoder->room;
    for (size_t i = 0; i < count; i++)
        bytes += ample_bytes_a_sample * jobs[i]->plan.samples;
    return !workspace->options.max_memory || bytes <= workspace->options.max_memory;
}

dwt_status dwt_cpu_encode(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag)
{
    for (size_t i = 0; i < count; i++) {
        jobs[i]->out_of_range = false;
        DWT_TRY(dwt_cpu_make_room_for_passes(jobs[i], diag));
    }
    dwt_cpu_workspace *cpu = dwt_cpu_workspace_of(workspace);
    const call work = {.jobs = jobs,
                       .may_use_lanes =
                           cpu->classic.wide && !jobs[0]->survey && has_memory_for_encoders(cpu, jobs, count)};
    return run_jobs(cpu, &work, count, diag);
}

dwt_status dwt_cpu_decode(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag)
{
    dwt_cpu_workspace *cpu = dwt_cpu_workspace_of(workspace);
    uint64_t most_bytes = 0;
    for (size_t i = 0; i < count; i++)
        most_bytes += jobs[i]->coded_size;
    const call work = {
        .jobs = jobs, .is_decoding = true, .may_use_lanes = cpu->classic.wide && most_bytes >= LEAST_BYTES_FOR_LANES};
    return run_jobs(cpu, &work, count, diag);
}
