#include "lib/cuda/wavelet/schedule.h"

typedef struct listed_pass {
    dwt_cuda_pass pass;
    struct listed_pass *earlier;
} listed_pass;

struct dwt_pass_group {
    uint32_t stage;
    dwt_pass_launch launch;
    listed_pass *latest;
    dwt_pass_group *next;
};

static dwt_pass_group *find_group(dwt_schedule *schedule, uint32_t stage, dwt_pass_kind kind, dwt_coefficient_type type)
{
    dwt_pass_group **link = &schedule->groups;
    for (; *link && (schedule->inverse ? (*link)->stage >= stage : (*link)->stage <= stage); link = &(*link)->next) {
        if ((*link)->stage == stage && (*link)->launch.kind == kind && (*link)->launch.type == type)
            return *link;
    }
    dwt_pass_group *group = dwt_cuda_take_host(schedule->session, 1, sizeof *group);
    if (!group)
        return NULL;
    *group = (dwt_pass_group){stage, {.kind = kind, .type = type, .inverse = schedule->inverse}, NULL, *link};
    return *link = group;
}

dwt_cuda_pass *dwt_schedule_add(dwt_schedule *schedule, uint32_t stage, dwt_pass_kind kind, dwt_coefficient_type type)
{
    dwt_pass_group *group = find_group(schedule, stage, kind, type);
    listed_pass *listed = group ? dwt_cuda_take_host(schedule->session, 1, sizeof *listed) : NULL;
    if (!listed)
        return NULL;
    *listed = (listed_pass){.earlier = group->latest};
    group->latest = listed;
    group->launch.count++;
    return &listed->pass;
}

static size_t places_in_table(const dwt_pass_group *group)
{
    return group->launch.count > 1 ? group->launch.count : 0;
}

/* Puts a group's passes side by side, in `table` if they need it. */
static void line_up(dwt_pass_group *group, dwt_cuda_pass *table)
{
    size_t place = places_in_table(group);
    group->launch.passes = place ? table : &group->latest->pass;
    for (const listed_pass *listed = group->latest; place; listed = listed->earlier)
        table[--place] = listed->pass;
}

dwt_status dwt_schedule_run(const dwt_schedule *schedule, const dwt_cuda_queue *queue)
{
    size_t count = 0;
    for (const dwt_pass_group *group = schedule->groups; group; group = group->next)
        count += places_in_table(group);
    dwt_cuda_pass *table = NULL;
    if (count && !(table = dwt_cuda_take_pinned(schedule->session, count, sizeof *table)))
        return queue->diag->status;

    size_t place = 0;
    for (dwt_pass_group *group = schedule->groups; group; group = group->next) {
        line_up(group, place < count ? table + place : NULL);
        place += places_in_table(group);
        DWT_TRY(dwt_share_passes(&group->launch, queue->limits, queue->diag));
    }
    const dwt_cuda_pass *uploaded = NULL;
    if (count && !(uploaded = dwt_cuda_upload(schedule->session, table, count, sizeof *table)))
        return queue->diag->status;

    for (dwt_pass_group *group = schedule->groups; group; group = group->next) {
        group->launch.table = places_in_table(group) ? uploaded + (group->launch.passes - table) : NULL;
        DWT_TRY(dwt_cuda_launch_passes(queue, &group->launch));
    }
    return DWT_OK;
}
