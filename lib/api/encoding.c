#include "lib/api/encoding.h"

#include <string.h>

#include "lib/api/batch.h"
#include "lib/api/image.h"
#include "lib/api/inspect.h"
#include "lib/api/settings.h"

enum {
    BAND_BYTES = 16 << 20 /* as many rows of tiles are fetched together as fit this */
};

static dwt_encoding *picture_of(const dwt_slot *slot)
{
    return (dwt_encoding *)slot->item;
}

static dwt_encoding *unfailed_picture(const dwt_slot *slot)
{
    return slot->item->diag.status == DWT_OK ? picture_of(slot) : NULL;
}

static dwt_status prepare_tile(dwt_slot *slot)
{
    const dwt_encoding *picture = picture_of(slot);
    const dwt_draft *draft = &picture->draft;
    dwt_job *job = &slot->job;
    DWT_TRY(dwt_plan_tile(&job->plan, &draft->frame, &draft->coding, slot->number, NULL, job->arena, &slot->diag));
    job->blocks = dwt_arena_take_zeroed(job->arena, job->plan.block_count, sizeof *job->blocks);
    job->pixels = dwt_arena_take(job->arena, job->plan.component_count, sizeof *job->pixels);
    if (!job->blocks || !job->pixels)
        return dwt_out_of_memory(&slot->diag);
    job->memory = picture->image.memory;
    job->wants_gains = picture->wants_gains;
    job->keeps_coefficients = picture->may_requantise && draft->coding.components->wavelet == DWT_WAVELET_97;
    for (uint32_t c = 0; c < job->plan.component_count; c++) {
        const dwt_plane plane = dwt_plane_of(&picture->image, c);
        job->pixels[c] = dwt_view_part(dwt_view_of(&plane), dwt_rect_subsample(picture->pixels, plane.dx, plane.dy),
                                       dwt_component_window(&job->plan.components[c]));
    }
    return DWT_OK;
}

static bool code_group(dwt_lane *lane)
{
    if (!dwt_lane_submit(lane, dwt_ops_of(lane->context->backend)->encode))
        return false;
    for (size_t i = 0; i < lane->count; i++)
        if (lane->jobs[i]->out_of_range && unfailed_picture(lane->slots[i]))
            dwt_report_out_of_range(lane, lane->jobs[i], &lane->slots[i]->item->diag);
    return true;
}

static dwt_status write_tile(dwt_slot *slot)
{
    return dwt_write_tile(&picture_of(slot)->draft, slot->number, &slot->job, &slot->diag);
}

void dwt_assemble_group(dwt_lane *lane)
{
    dwt_lane_each(lane, write_tile);
}

dwt_status dwt_see_samples(dwt_lane *lane, dwt_encoding *picture, uint32_t rows)
{
    dwt_image image = picture->image;
    image.height = rows;
    DWT_TRY(dwt_see_image(lane, &image, picture->options.no_data, picture->seen, &picture->item.diag));
    for (uint32_t c = 0; c < image.components; c++)
        picture->draft.notes.no_data_occurs |= picture->seen[c].no_data;
    return DWT_OK;
}

/* Only now is it known whether a target has left the file lossless. */
static dwt_status check_no_data(dwt_encoding *picture)
{
    const dwt_no_data no_data = picture->options.no_data;
    if (no_data.rule == DWT_NO_DATA_KEEP && picture->draft.notes.no_data_occurs &&
        picture->draft.coding.components->wavelet == DWT_WAVELET_97)
        return dwt_fail(&picture->item.diag, DWT_ERROR_NO_DATA,
                        "lossy coding would blend the no-data value %d with data", no_data.value);
    return DWT_OK;
}

void dwt_emit_group(dwt_lane *lane)
{
    dwt_encoding *picture;
    for (size_t i = 0; i < lane->count; i++) {
        lane->jobs[i]->destination = NULL;
        if ((picture = unfailed_picture(lane->slots[i])) && check_no_data(picture) == DWT_OK)
            dwt_sink_place(&picture->sink, lane->jobs[i], &lane->slots[i]->file_offset, &picture->item.diag);
    }
    dwt_lane_submit(lane, dwt_ops_of(lane->context->backend)->gather);
    for (size_t i = 0; i < lane->count; i++)
        if ((picture = unfailed_picture(lane->slots[i])))
            dwt_sink_deliver(&picture->sink, lane->jobs[i], lane->slots[i]->file_offset, &picture->item.diag);
}

void dwt_close_files(dwt_lane *lane)
{
    for (dwt_item *item = lane->items; item; item = item->next) {
        dwt_encoding *picture = (dwt_encoding *)item;
        if (item->diag.status == DWT_OK)
            dwt_sink_close(&picture->sink, &picture->draft, &lane->arena, &item->diag);
    }
}

void dwt_count_tiles(dwt_item *item, const dwt_frame *frame)
{
    item->job_count = frame->tiles_across * frame->tiles_down;
    item->job_weight =
        dwt_job_weight(dwt_rect_area(frame->area) * frame->component_count, frame->component_count, item->job_count);
}

static void code_and_write(dwt_lane *lane)
{
    if (!code_group(lane))
        return;
    dwt_assemble_group(lane);
    dwt_emit_group(lane);
}

const dwt_steps dwt_encode_steps = {prepare_tile, code_and_write};

static void code_and_visit(dwt_lane *lane)
{
    dwt_encoding *picture = picture_of(lane->slots[0]);
    if (code_group(lane) && picture->item.diag.status == DWT_OK)
        picture->visit(lane, picture, picture->visit_user);
}

static const dwt_steps sweep_steps = {prepare_tile, code_and_visit};

static dwt_status fetch_band(dwt_lane *lane, dwt_encoding *picture, uint32_t first_row, uint32_t rows)
{
    const dwt_frame *frame = &picture->draft.frame;
    dwt_image *image = &picture->image;
    picture->pixels = dwt_rect_within(frame->area, 0, (uint64_t)first_row * frame->tile_height, frame->area.x1,
                                      ((uint64_t)first_row + rows) * frame->tile_height);
    DWT_TRY(dwt_take_band(lane, image, dwt_rect_height(picture->pixels), &picture->item.diag));
    DWT_TRY(dwt_pass_band(image, picture->pixels.y0, dwt_rect_height(picture->pixels), &picture->item.diag));
    const bool seeks_no_data =
        picture->options.no_data.rule != DWT_NO_DATA_UNSTATED && !picture->draft.notes.no_data_occurs;
    return seeks_no_data ? dwt_see_samples(lane, picture, dwt_rect_height(picture->pixels)) : DWT_OK;
}

static dwt_status sweep_afresh(dwt_lane *lane, dwt_encoding *picture)
{
    const dwt_frame *frame = &picture->draft.frame;
    dwt_item *item = &picture->item;
    uint32_t band_rows = frame->tiles_down;
    const uint64_t band_bytes = DWT_MIN(dwt_memory_limit(lane->context) / 16, (uint64_t)BAND_BYTES);
    if (picture->image.on_rows)
        band_rows = (uint32_t)DWT_MAX(band_bytes / dwt_row_bytes(&picture->image) / frame->tile_height, 1u);
    for (uint32_t row = 0; row < frame->tiles_down && item->diag.status == DWT_OK; row += band_rows) {
        const uint32_t rows = DWT_MIN(band_rows, frame->tiles_down - row);
        dwt_lane_clear(lane);
        if (picture->image.on_rows)
            DWT_TRY(fetch_band(lane, picture, row, rows));
        dwt_lane_feed(lane, &sweep_steps, item, row * frame->tiles_across, rows * frame->tiles_across);
        dwt_lane_run(lane, &sweep_steps);
    }
    picture->held = lane->count == item->job_count ? DWT_HELD_BLOCKS : DWT_HELD_NOTHING;
    picture->may_requantise &= picture->held == DWT_HELD_BLOCKS;
    return item->diag.status;
}

static dwt_status take_new_steps(dwt_slot *slot)
{
    dwt_job *job = &slot->job;
    memset(job->blocks, 0, job->plan.block_count * sizeof *job->blocks);
    job->passes = NULL;
    job->layer_passes = NULL;
    return dwt_plan_steps(&job->plan, &slot->diag);
}

dwt_status dwt_sweep(dwt_lane *lane, dwt_encoding *picture, dwt_visit visit, void *user)
{
    picture->visit = visit;
    picture->visit_user = user;
    if (picture->held == DWT_HELD_NOTHING)
        return sweep_afresh(lane, picture);
    if (picture->held == DWT_HELD_COEFFICIENTS) {
        dwt_lane_each(lane, take_new_steps);
        dwt_lane_submit(lane, dwt_ops_of(lane->context->backend)->requantise);
        picture->held = DWT_HELD_BLOCKS;
    }
    if (picture->item.diag.status == DWT_OK)
        visit(lane, picture, user);
    return picture->item.diag.status;
}

void dwt_restep(dwt_encoding *picture, double step)
{
    const bool stays_lossy = step != 0 && picture->draft.coding.components->wavelet == DWT_WAVELET_97;
    const bool kept = picture->held != DWT_HELD_NOTHING && picture->may_requantise && stays_lossy;
    picture->held = kept ? DWT_HELD_COEFFICIENTS : DWT_HELD_NOTHING;
    dwt_set_step(&picture->draft, step);
}
