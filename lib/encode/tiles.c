#include "lib/encode/tiles.h"

#include <assert.h>

#include "lib/encode/out_of_range.h"
#include "lib/encode/sample_stage.h"
#include "lib/encode/settings.h"
#include "lib/schedule/batch.h"
#include "lib/schedule/image.h"
#include "lib/schedule/submit.h"

enum {
    STRIP_BYTES = 16 << 20 /* as many rows of tiles are fetched together as fit this */
};

static dwt_encoding *picture_of(const dwt_slot *slot)
{
    return (dwt_encoding *)slot->item;
}

static dwt_encoding *unfailed_picture(const dwt_slot *slot)
{
    return slot->item->diag.status == DWT_OK ? picture_of(slot) : NULL;
}

static bool is_lossy(const dwt_encoding *picture)
{
    return picture->spec.coding.components->wavelet == DWT_WAVELET_97;
}

static dwt_status prepare_tile(dwt_slot *slot)
{
    const dwt_encoding *picture = picture_of(slot);
    const dwt_file_spec *spec = &picture->spec;
    dwt_job *job = &slot->job;
    DWT_TRY(dwt_plan_tile(&job->plan, &spec->frame, &spec->coding, slot->number, NULL, job->arena, &slot->diag));
    job->blocks = dwt_arena_take_zeroed(job->arena, job->plan.block_count, sizeof *job->blocks);
    job->pixels = dwt_arena_take(job->arena, job->plan.component_count, sizeof *job->pixels);
    if (!job->blocks || !job->pixels)
        return dwt_out_of_memory(&slot->diag);
    job->memory = picture->image.memory;
    job->wants_gains = picture->wants_gains;
    job->early_stop = picture->early_stop;
    job->survey = picture->survey;
    job->keeps_coefficients = picture->may_requantise && is_lossy(picture);
    for (uint32_t c = 0; c < job->plan.component_count; c++) {
        const dwt_plane plane = dwt_plane_of(&picture->image, c);
        job->pixels[c] = dwt_view_part(dwt_view_of(&plane), dwt_rect_subsample(picture->pixels, plane.dx, plane.dy),
                                       dwt_component_window(&job->plan.components[c]));
    }
    return DWT_OK;
}

static void stage_samples(dwt_worker *worker)
{
    bool has_buffers = false;
    for (size_t i = 0; i < worker->count; i++) {
        dwt_encoding *picture = unfailed_picture(worker->slots[i]);
        if (!picture || !picture->has_sample_stage)
            continue;
        if (!has_buffers)
            dwt_recycle_component_buffers(worker, DWT_WORKSPACE_MAIN);
        has_buffers = true;
        dwt_run_sample_stage(worker, worker->jobs[i], &picture->image, dwt_asks_for_loss(&picture->options),
                             &picture->item.diag);
    }
}

bool dwt_code_tiles(dwt_worker *worker)
{
    dwt_for_each_job(worker, prepare_tile);
    stage_samples(worker);
    dwt_drop_failed_jobs(worker);
    if (!worker->count || !dwt_submit_group(worker, worker->runtime->backend->encode))
        return false;
    for (size_t i = 0; i < worker->count; i++)
        if (worker->jobs[i]->out_of_range && unfailed_picture(worker->slots[i]))
            dwt_report_out_of_range(worker, worker->jobs[i], picture_of(worker->slots[i])->spec.frame.area,
                                    &worker->slots[i]->item->diag);
    return true;
}

static dwt_status write_tile(dwt_slot *slot)
{
    return dwt_write_tile(&picture_of(slot)->spec, slot->number, &slot->job, &slot->diag);
}

void dwt_write_tile_headers(dwt_worker *worker, dwt_job_range jobs)
{
    dwt_for_jobs_in(worker, jobs, write_tile);
}

dwt_status dwt_see_samples(dwt_worker *worker, dwt_encoding *picture, uint32_t rows)
{
    /* The value is stated as a small integer, and deep samples are not searched for it. */
    if (dwt_frame_is_deep(&picture->spec.frame)) {
        picture->spec.notes.no_data_occurs = true;
        return DWT_OK;
    }
    dwt_image image = picture->image;
    image.height = rows;
    DWT_TRY(dwt_see_image(worker, &image, picture->options.no_data, picture->seen, &picture->item.diag));
    for (uint32_t c = 0; c < image.components; c++)
        picture->spec.notes.no_data_occurs |= picture->seen[c].no_data;
    return DWT_OK;
}

static dwt_encoding *picture_to_write(const dwt_slot *slot)
{
    return !slot->item->company || picture_of(slot)->held == DWT_HELD_BLOCKS ? unfailed_picture(slot) : NULL;
}

void dwt_write_tile_bytes(dwt_worker *worker)
{
    for (size_t i = 0; i < worker->count; i++) {
        dwt_slot *slot = worker->slots[i];
        dwt_encoding *picture = picture_to_write(slot);
        slot->job.destination = NULL;
        if (!picture)
            continue;
        /* Only now is it known whether a target has left the file lossless. */
        const dwt_no_data no_data = picture->options.no_data;
        if (no_data.rule == DWT_NO_DATA_KEEP && picture->spec.notes.no_data_occurs && is_lossy(picture))
            (void)dwt_fail(&picture->item.diag, DWT_ERROR_NO_DATA,
                           "lossy coding would blend the no-data value %d with data", no_data.value);
        else
            dwt_sink_place(&picture->sink, &slot->job, &slot->file_offset, &picture->item.diag);
    }
    dwt_resubmit_group(worker, worker->runtime->backend->gather);
    for (size_t i = 0; i < worker->count; i++) {
        const dwt_slot *slot = worker->slots[i];
        dwt_encoding *picture = picture_to_write(slot);
        if (picture)
            dwt_sink_deliver(&picture->sink, &slot->job, slot->file_offset, &picture->item.diag);
    }
}

void dwt_close_files(dwt_worker *worker)
{
    for (dwt_item *item = worker->items; item; item = item->next) {
        dwt_encoding *picture = (dwt_encoding *)item;
        if (item->diag.status == DWT_OK)
            dwt_sink_close(&picture->sink, &picture->spec, &worker->arena, &item->diag);
    }
}

void dwt_count_tiles(dwt_item *item, const dwt_frame *frame)
{
    item->job_count = frame->tiles_across * frame->tiles_down;
    item->job_cost =
        dwt_job_cost(dwt_rect_area(frame->area) * frame->component_count, frame->component_count, item->job_count);
}

/* Asks the caller for the next rows of tiles. */
static dwt_status fetch_strip(dwt_worker *worker, dwt_encoding *picture, dwt_tile_cursor *cursor)
{
    const dwt_frame *frame = &picture->spec.frame;
    dwt_image *image = &picture->image;
    assert(cursor->next % frame->tiles_across == 0);
    const uint64_t room = DWT_MIN(worker->runtime->memory_limit / 16, (uint64_t)STRIP_BYTES);
    const uint64_t first_row = cursor->next / frame->tiles_across;
    const uint64_t rows = DWT_MAX(room / dwt_row_bytes(image) / frame->tile_height, 1u);
    const uint64_t end_row = DWT_MIN(first_row + rows, frame->tiles_down);
    cursor->strip_end = (uint32_t)end_row * frame->tiles_across;
    picture->pixels = dwt_rect_within(frame->area, 0, frame->tile_y0 + first_row * frame->tile_height, frame->area.x1,
                                      frame->tile_y0 + end_row * frame->tile_height);

    const uint32_t height = dwt_rect_height(picture->pixels);
    DWT_TRY(dwt_take_strip(worker, image, height, &picture->item.diag));
    picture->item.is_unrepeatable = true;
    DWT_TRY(dwt_pass_strip(image, picture->pixels.y0 - frame->area.y0, height, &picture->item.diag));
    const bool seeks_no_data =
        picture->options.no_data.rule != DWT_NO_DATA_UNSTATED && !picture->spec.notes.no_data_occurs;
    return seeks_no_data ? dwt_see_samples(worker, picture, height) : DWT_OK;
}

static dwt_status take_new_steps(dwt_slot *slot)
{
    dwt_job *job = &slot->job;
    if (picture_of(slot)->held != DWT_HELD_COEFFICIENTS)
        return DWT_OK;
    job->kept_blocks = picture_of(slot)->spec.finest_level_step != 0 ? DWT_KEEP_FINEST_BLOCKS : DWT_KEEP_NO_BLOCKS;
    job->survey = NULL;
    job->passes = NULL;
    job->layer_passes = NULL;
    return dwt_plan_steps(&job->plan, &slot->diag);
}

void dwt_requantise_tiles(dwt_worker *worker)
{
    for (size_t i = 0; i < worker->count; i++)
        worker->jobs[i]->kept_blocks = DWT_KEEP_ALL_BLOCKS;
    dwt_for_each_job(worker, take_new_steps);
    dwt_resubmit_group(worker, worker->runtime->backend->requantise);
    for (size_t i = 0; i < worker->count; i++)
        if (worker->jobs[i]->kept_blocks != DWT_KEEP_ALL_BLOCKS)
            picture_of(worker->slots[i])->held = DWT_HELD_BLOCKS;
}

bool dwt_encode_tiles(dwt_worker *worker, dwt_encoding *picture, dwt_tile_cursor *cursor)
{
    dwt_item *item = &picture->item;
    assert(item->exclusive);
    if (cursor->next == item->job_count || item->diag.status != DWT_OK)
        return false;

    if (picture->held != DWT_HELD_NOTHING) {
        assert(cursor->next == 0 && worker->count == item->job_count);
        if (picture->held == DWT_HELD_COEFFICIENTS)
            dwt_requantise_tiles(worker);
        cursor->next = item->job_count;
        return item->diag.status == DWT_OK;
    }

    dwt_clear_group(worker);
    if (!picture->image.on_rows)
        cursor->strip_end = item->job_count;
    else if (cursor->next == cursor->strip_end && fetch_strip(worker, picture, cursor) != DWT_OK)
        return false;
    cursor->next = dwt_add_jobs(worker, item, cursor->next, cursor->strip_end);
    const bool is_whole = worker->count == item->job_count;
    picture->held = is_whole ? DWT_HELD_BLOCKS : DWT_HELD_NOTHING;
    picture->may_requantise &= is_whole && !dwt_frame_is_wide(&picture->spec.frame);
    return dwt_code_tiles(worker) && item->diag.status == DWT_OK;
}

void dwt_change_step(dwt_encoding *picture, double step)
{
    const bool keeps = picture->held != DWT_HELD_NOTHING && picture->may_requantise && is_lossy(picture) && step != 0;
    picture->held = keeps ? DWT_HELD_COEFFICIENTS : DWT_HELD_NOTHING;
    dwt_set_step(&picture->spec, step);
}
