/*
 * Each round codes the pictures whose searches have changed their steps, and measures their trials. After a few rounds
 * those that are settled are written. The rest, and any that needs the other wavelet, start again in a smaller group.
 */
#include "lib/encode/company.h"

#include "lib/encode/rate_control.h"

enum {
    MOST_CODINGS = 5 /* of one group, whose memory grows with each */
};

typedef struct member {
    dwt_trials trials;
    dwt_job_range jobs; /* empty if it is not in the group */
    bool awaits_trial;
} member;

typedef struct company {
    dwt_worker *worker;
    member *members, *end;
    dwt_distortion_task *distortions;
} company;

static bool has_failed(const member *each)
{
    return each->trials.picture->item.diag.status != DWT_OK;
}

static bool holds(const member *each, dwt_held what)
{
    return each->jobs.first < each->jobs.end && !has_failed(each) && each->trials.picture->held == what;
}

/* Runs its search as far as the trials so far allow. */
static void search_on(member *each)
{
    each->awaits_trial = dwt_settle_rate(&each->trials) == DWT_AWAITS_TRIAL;
    if (each->awaits_trial)
        (void)dwt_begin_trial(&each->trials);
}

/* Codes all the tiles of the group. False if no picture is left. */
static bool code_group(const company *all)
{
    dwt_worker *worker = all->worker;
    if (!worker->count || !dwt_code_tiles(worker))
        return false;
    size_t place = 0;
    for (member *each = all->members; each < all->end; each++) {
        each->jobs.first = place;
        while (place < worker->count && worker->slots[place]->item == &each->trials.picture->item)
            place++;
        each->jobs.end = place;
        each->trials.picture->held = DWT_HELD_BLOCKS;
    }
    return true;
}

static bool awaits_measure(const member *each)
{
    return holds(each, DWT_HELD_BLOCKS) && each->awaits_trial;
}

/* Ends each trial whose blocks are coded. Returns whether there was one. */
static bool measure_trials(const company *all)
{
    size_t count = 0;
    bool has_measured = false;
    for (member *each = all->members; each < all->end; each++) {
        if (!awaits_measure(each))
            continue;
        all->distortions[count] = dwt_measure_trial(&each->trials, each->jobs);
        count += each->trials.kind == DWT_TRIAL_ERROR;
        has_measured = true;
    }
    dwt_diag diag;
    dwt_init_diag(all->worker->runtime, &diag);
    if (count)
        (void)dwt_measure_distortion(all->worker, all->distortions, count, &diag);
    for (member *each = all->members; each < all->end; each++) {
        if (!awaits_measure(each))
            continue;
        if (each->trials.kind == DWT_TRIAL_ERROR)
            dwt_diag_inherit(&each->trials.picture->item.diag, &diag);
        if (dwt_end_trial(&each->trials) == DWT_OK)
            search_on(each);
    }
    return has_measured;
}

static void run_rounds(const company *all)
{
    for (unsigned codings = 1;; codings++) {
        /* The classic coder's trials may only move the cuts. */
        while (measure_trials(all))
            ;
        const member *each = all->members;
        while (each < all->end && !holds(each, DWT_HELD_COEFFICIENTS))
            each++;
        if (each == all->end || codings == MOST_CODINGS)
            return;
        dwt_requantise_tiles(all->worker);
    }
}

/* Leaves the others in the group, not yet coded. */
static void write_settled(const company *all)
{
    dwt_worker *worker = all->worker;
    bool has_settled = false;
    for (member *each = all->members; each < all->end; each++) {
        dwt_encoding *picture = each->trials.picture;
        if (!holds(each, DWT_HELD_BLOCKS))
            continue;
        dwt_sink_begin(&picture->sink, &picture->spec);
        dwt_assemble_settled(&each->trials, each->jobs);
        has_settled = true;
    }
    /* A back end that has failed the group may have let its blocks go. */
    if (has_settled)
        dwt_write_tile_bytes(worker);
    dwt_clear_group(worker);
    for (member *each = all->members; each < all->end; each++) {
        dwt_item *item = &each->trials.picture->item;
        if (holds(each, DWT_HELD_NOTHING) || holds(each, DWT_HELD_COEFFICIENTS))
            dwt_add_jobs(worker, item, 0, item->job_count);
    }
}

void dwt_encode_in_company(dwt_worker *worker)
{
    dwt_arena *arena = &worker->table_arena;
    dwt_arena_reset(arena);
    company all = {worker, dwt_arena_take(arena, worker->count, sizeof(member)),
                   .distortions = dwt_arena_take(arena, worker->count, sizeof(dwt_distortion_task))};
    if (!all.members || !all.distortions) {
        for (size_t i = 0; i < worker->count; i++)
            (void)dwt_out_of_memory(&worker->slots[i]->item->diag);
        return;
    }
    all.end = all.members;
    for (size_t i = 0; i < worker->count; i++) {
        if (worker->slots[i]->number > 0)
            continue;
        *all.end = (member){.trials = {.worker = worker, .picture = (dwt_encoding *)worker->slots[i]->item}};
        search_on(all.end++);
    }
    while (code_group(&all)) {
        run_rounds(&all);
        write_settled(&all);
    }
}
