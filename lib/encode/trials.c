#include "lib/encode/trials.h"

enum {
    /* From this many samples on, half as many squares give a forecast that is as good as its model. */
    SPARSE_SURVEY_SAMPLES = 8 << 20,
    SURVEY_SPACING = 8,
};

uint64_t dwt_framing_size(const dwt_encoding *picture)
{
    return dwt_head_size(&picture->spec) + DWT_TAIL_SIZE;
}

void dwt_start_trials(dwt_trials *trials, uint64_t ceiling)
{
    trials->ceiling = ceiling;
    trials->layer = trials->picture->options.layers - 1;
    trials->found = (dwt_findings){0};
    trials->place = &trials->record;
    trials->picture->spec.finest_level_step = 0;
}

void dwt_try_step(dwt_trials *trials, double step)
{
    trials->found.assembled = false;
    dwt_change_step(trials->picture, step);
}

dwt_status dwt_begin_trial(dwt_trials *trials)
{
    dwt_worker *worker = trials->worker;
    dwt_encoding *picture = trials->picture;
    dwt_findings *found = &trials->found;
    switch (trials->kind) {
    case DWT_TRIAL_SURVEY:
        found->survey = picture->survey = dwt_arena_take_zeroed(&worker->arena, 1, sizeof *found->survey);
        if (!found->survey)
            return dwt_out_of_memory(&picture->item.diag);
        found->survey->first_spacing = SURVEY_SPACING
                                       << (dwt_frame_samples(&picture->spec.frame, false) >= SPARSE_SURVEY_SAMPLES);
        return DWT_OK;
    case DWT_TRIAL_SIZE:
        found->size = trials->block_bytes = dwt_framing_size(picture);
        found->finest_bytes = trials->header_bound = trials->blocks = 0;
        return DWT_OK;
    case DWT_TRIAL_PASSES:
        if (!picture->item.company)
            dwt_arena_reset(&worker->table_arena);
        return dwt_rd_table_begin(&found->table, &picture->spec, &worker->table_arena, &picture->item.diag);
    default:
        found->error = 0;
        return DWT_OK;
    }
}

/* Also adds those of the finest level to *finest. */
static uint64_t count_block_bytes(const dwt_job *job, uint64_t *finest)
{
    uint64_t all = 0;
    for (uint32_t c = 0; c < job->plan.component_count; c++) {
        const dwt_tile_component *component = &job->plan.components[c];
        for (const dwt_band *band = component->bands; band < component->bands + component->band_count; band++) {
            uint64_t bytes = 0;
            for (uint64_t i = 0; i < dwt_rect_area(band->grid); i++)
                bytes += job->blocks[band->first_block + i].length;
            all += bytes;
            *finest += dwt_band_is_finest(component, band) ? bytes : 0;
        }
    }
    return all;
}

/*
 * Headers take as long to write as a GPU takes to code the blocks, so a trial that is sure to miss only guesses them,
 * if they are small beside the blocks. The least size, which a refusal states, is never a guess.
 */
static bool guesses_headers(const dwt_trials *trials)
{
    const uint64_t least = trials->block_bytes, headers = trials->header_bound;
    return (least > trials->ceiling || least + headers < trials->ceiling / 100 * 98) &&
           headers < (least - dwt_framing_size(trials->picture)) / 4;
}

static void measure_size(dwt_trials *trials, dwt_job_range jobs)
{
    dwt_worker *worker = trials->worker;
    for (size_t i = jobs.first; i < jobs.end; i++) {
        const dwt_job *job = worker->jobs[i];
        trials->block_bytes += count_block_bytes(job, &trials->found.finest_bytes);
        trials->header_bound += dwt_tile_overhead_bound(&trials->picture->spec, &job->plan);
        trials->blocks += job->plan.block_count;
    }
    const bool is_whole = jobs.end - jobs.first == trials->picture->item.job_count;
    if (is_whole && guesses_headers(trials))
        return;
    dwt_write_tile_headers(worker, jobs);
    trials->found.assembled = is_whole;
    for (size_t i = jobs.first; i < jobs.end; i++)
        trials->found.size += worker->jobs[i]->assembly.size;
}

static void apply_cuts(const dwt_trials *trials, dwt_job_range jobs)
{
    const dwt_worker *worker = trials->worker;
    const dwt_rd_tile *tiles = trials->found.table.tiles;
    for (size_t i = jobs.first; tiles && i < jobs.end; i++)
        worker->jobs[i]->layer_passes = tiles[worker->slots[i]->number].job.layer_passes;
}

dwt_distortion_task dwt_measure_trial(dwt_trials *trials, dwt_job_range jobs)
{
    const dwt_worker *worker = trials->worker;
    dwt_diag *diag = &trials->picture->item.diag;
    if (trials->kind == DWT_TRIAL_SIZE)
        measure_size(trials, jobs);
    for (size_t i = jobs.first; trials->kind == DWT_TRIAL_PASSES && i < jobs.end && diag->status == DWT_OK; i++)
        (void)dwt_rd_table_add(&trials->found.table, worker->slots[i]->number, worker->jobs[i], diag);
    if (trials->kind == DWT_TRIAL_ERROR)
        apply_cuts(trials, jobs);
    return (dwt_distortion_task){jobs, trials->layer, &trials->found.error};
}

dwt_status dwt_end_trial(dwt_trials *trials)
{
    dwt_encoding *picture = trials->picture;
    picture->survey = NULL;
    DWT_TRY(picture->item.diag.status);
    /* Also where the headers were written, so that the search does not depend on how the tiles were grouped. */
    if (trials->kind == DWT_TRIAL_SIZE && guesses_headers(trials))
        trials->found.size = trials->block_bytes + DWT_MIN(2 * trials->blocks, trials->header_bound);
    if (trials->kind == DWT_TRIAL_PASSES && !picture->early_stop)
        dwt_rd_table_rank(&trials->found.table, 0);
    if (!picture->item.company)
        return DWT_OK;
    dwt_trial_record *record = *trials->place = dwt_arena_take(&trials->worker->table_arena, 1, sizeof *record);
    if (!record)
        return dwt_out_of_memory(&picture->item.diag);
    *record = (dwt_trial_record){trials->found, NULL};
    return DWT_OK;
}

static dwt_status recall_trial(dwt_trials *trials)
{
    dwt_trial_record *record = *trials->place;
    if (!record)
        return DWT_AWAITS_TRIAL;
    trials->found = record->findings;
    trials->place = &record->next;
    trials->picture->held = DWT_HELD_BLOCKS;
    return DWT_OK;
}

dwt_status dwt_make_trial(dwt_trials *trials, dwt_trial_kind kind)
{
    dwt_worker *worker = trials->worker;
    trials->kind = kind;
    if (trials->picture->item.company)
        return recall_trial(trials);
    DWT_TRY(dwt_begin_trial(trials));
    for (dwt_tile_cursor cursor = {0}; dwt_encode_tiles(worker, trials->picture, &cursor);) {
        const dwt_distortion_task task = dwt_measure_trial(trials, (dwt_job_range){0, worker->count});
        if (kind == DWT_TRIAL_ERROR)
            DWT_TRY(dwt_measure_distortion(worker, &task, 1, &trials->picture->item.diag));
    }
    return dwt_end_trial(trials);
}

void dwt_assemble_settled(dwt_trials *trials, dwt_job_range jobs)
{
    apply_cuts(trials, jobs);
    if (!trials->found.assembled)
        dwt_write_tile_headers(trials->worker, jobs);
}
