#include "lib/cuda/wavelet/schedule.h"

#include <assert.h>

#include "lib/cuda/wavelet/launch_grid.h"

typedef struct listed_lift {
    dwt_cuda_lift lift;
    struct listed_lift *earlier;
} listed_lift;

struct dwt_lift_group {
    uint32_t stage;
    dwt_lift_launch launch;
    listed_lift *latest;
    dwt_lift_group *next;
};

static bool same_form(dwt_lift_form a, dwt_lift_form b)
{
    return a.kind == b.kind && a.type == b.type && a.wide == b.wide && a.quantised == b.quantised &&
           a.unaligned == b.unaligned;
}

static dwt_lift_group *find_group(dwt_schedule *schedule, uint32_t stage, dwt_lift_form form)
{
    dwt_lift_group **link = &schedule->groups;
    for (; *link && (schedule->inverse ? (*link)->stage >= stage : (*link)->stage <= stage); link = &(*link)->next) {
        if ((*link)->stage == stage && same_form((*link)->launch.form, form))
            return *link;
    }
    dwt_lift_group *group = dwt_cuda_take_host(schedule->workspace, 1, sizeof *group);
    if (!group)
        return NULL;
    *group = (dwt_lift_group){stage, {.form = form, .inverse = schedule->inverse}, NULL, *link};
    return *link = group;
}

dwt_status dwt_schedule_add(dwt_schedule *schedule, uint32_t stage, dwt_lift_form form, const dwt_cuda_lift *lift)
{
    dwt_lift_group *group = find_group(schedule, stage, form);
    assert(form.kind != DWT_LIFT_PAIR || !group || !group->launch.count);
    listed_lift *listed = group ? dwt_cuda_take_host(schedule->workspace, 1, sizeof *listed) : NULL;
    if (!listed)
        return schedule->workspace->queue.diag->status;
    listed->lift = *lift;
    listed->earlier = group->latest;
    group->latest = listed;
    group->launch.count++;
    return DWT_OK;
}

static size_t places_in_table(const dwt_lift_group *group)
{
    return group->launch.count > 1 ? group->launch.count : 0;
}

/* Puts a group's lifts side by side in `table`. A lone one needs none. */
static void line_up(dwt_lift_group *group, dwt_cuda_lift *table)
{
    size_t place = group->launch.count;
    group->launch.lifts = table ? table : &group->latest->lift;
    for (const listed_lift *listed = group->latest; table && listed; listed = listed->earlier)
        table[--place] = listed->lift;
}

dwt_status dwt_schedule_run(const dwt_schedule *schedule, const dwt_cuda_queue *queue)
{
    size_t count = 0;
    for (const dwt_lift_group *group = schedule->groups; group; group = group->next)
        count += places_in_table(group);
    dwt_cuda_lift *table = NULL;
    if (count && !(table = dwt_cuda_take_pinned(schedule->workspace, count, sizeof *table)))
        return queue->diag->status;

    size_t place = 0;
    for (dwt_lift_group *group = schedule->groups; group; group = group->next) {
        line_up(group, places_in_table(group) ? table + place : NULL);
        place += places_in_table(group);
        DWT_TRY(dwt_plan_launch_grid(&group->launch, queue->limits, schedule->shared_device, queue->diag));
    }
    const dwt_cuda_lift *uploaded = NULL;
    if (count && !(uploaded = dwt_cuda_upload(schedule->workspace, table, count, sizeof *table)))
        return queue->diag->status;

    for (dwt_lift_group *group = schedule->groups; group; group = group->next) {
        group->launch.table = places_in_table(group) ? uploaded + (group->launch.lifts - table) : NULL;
        group->launch.follows_lift = group != schedule->groups;
        DWT_TRY(dwt_cuda_launch_lifts(queue, &group->launch));
    }
    return DWT_OK;
}
