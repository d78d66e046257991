/* Encoding, as steps of the batch loop. */
#include "lib/api/batch.h"
#include "lib/api/image.h"
#include "lib/api/range.h"
#include "lib/api/settings.h"
#include "lib/api/sink.h"
#include "lib/plan/bound.h"

typedef struct encoding {
    dwt_item item;
    dwt_image image;
    dwt_draft draft;
    dwt_sink sink;
} encoding;

static void weigh_request(dwt_context *context, const void *request, dwt_workload *work)
{
    (void)context;
    const dwt_encode_item *callers = request;
    dwt_weigh_image(callers->image, work);
    if (callers->options && callers->options->coder == DWT_CODER_CLASSIC)
        work->kind = DWT_WORK_CLASSIC;
}

static dwt_status draft_picture(const dwt_context *context, encoding *picture, const dwt_image *image,
                                const dwt_encode_options *callers, dwt_arena *arena, dwt_diag *diag)
{
    dwt_encode_options options;
    DWT_TRY(dwt_adopt_encode_options(&options, callers, diag));
    DWT_TRY(dwt_adopt_image(&picture->image, image, diag));
    DWT_TRY(dwt_check_pixel_limit(context, picture->image.width, picture->image.height, diag));
    DWT_TRY(dwt_make_draft(&picture->draft, &picture->image, &options, arena, diag));
    const dwt_frame *frame = &picture->draft.frame;
    picture->item.job_count = frame->tiles_across * frame->tiles_down;
    picture->item.job_weight = dwt_job_weight(dwt_rect_area(frame->area) * frame->component_count,
                                              frame->component_count, picture->item.job_count);
    picture->item.classic = options.coder == DWT_CODER_CLASSIC;
    return DWT_OK;
}

static dwt_status open_picture(dwt_lane *lane, dwt_item *item, const void *request)
{
    const dwt_encode_item *callers = request;
    encoding *picture = (encoding *)item;
    DWT_TRY(dwt_sink_open(&picture->sink, callers->output, &item->diag));
    DWT_TRY(draft_picture(lane->context, picture, callers->image, callers->options, &lane->arena, &item->diag));
    dwt_sink_begin(&picture->sink, &picture->draft);
    return dwt_check_pixels(lane, &picture->image, &item->diag);
}

static dwt_status prepare_tile(dwt_slot *slot)
{
    const encoding *picture = (const encoding *)slot->item;
    const dwt_draft *draft = &picture->draft;
    dwt_job *job = &slot->job;
    DWT_TRY(dwt_plan_tile(&job->plan, &draft->frame, &draft->coding, slot->number, NULL, job->arena, &slot->diag));
    job->blocks = dwt_arena_take_zeroed(job->arena, job->plan.block_count, sizeof *job->blocks);
    job->pixels = dwt_arena_take(job->arena, job->plan.component_count, sizeof *job->pixels);
    if (!job->blocks || !job->pixels)
        return dwt_out_of_memory(&slot->diag);
    job->memory = picture->image.memory;
    for (uint32_t c = 0; c < job->plan.component_count; c++) {
        const dwt_plane plane = dwt_plane_of(&picture->image, c);
        const dwt_rect whole = {0, 0, plane.width, plane.height};
        job->pixels[c] = dwt_view_part(dwt_view_of(&plane), whole, dwt_component_window(&job->plan.components[c]));
    }
    return DWT_OK;
}

static dwt_status write_tile(dwt_slot *slot)
{
    return dwt_write_tile(&((const encoding *)slot->item)->draft, slot->number, &slot->job, &slot->diag);
}

static encoding *unfailed_picture(const dwt_slot *slot)
{
    return slot->item->diag.status == DWT_OK ? (encoding *)slot->item : NULL;
}

static void encode_group(dwt_lane *lane)
{
    const dwt_backend_ops *ops = dwt_ops_of(lane->context->backend);
    encoding *picture;
    if (!dwt_lane_submit(lane, ops->encode))
        return;
    for (size_t i = 0; i < lane->count; i++)
        if (lane->jobs[i]->out_of_range && (picture = unfailed_picture(lane->slots[i])))
            dwt_report_out_of_range(lane, lane->jobs[i], &picture->item.diag);
    dwt_lane_each(lane, write_tile);
    for (size_t i = 0; i < lane->count; i++)
        if ((picture = unfailed_picture(lane->slots[i])))
            dwt_sink_place(&picture->sink, lane->jobs[i], &lane->slots[i]->file_offset, &picture->item.diag);
    dwt_lane_submit(lane, ops->gather);
    for (size_t i = 0; i < lane->count; i++)
        if ((picture = unfailed_picture(lane->slots[i])))
            dwt_sink_deliver(&picture->sink, lane->jobs[i], lane->slots[i]->file_offset, &picture->item.diag);
}

static void close_files(dwt_lane *lane)
{
    for (dwt_item *item = lane->items; item; item = item->next) {
        encoding *picture = (encoding *)item;
        if (item->diag.status == DWT_OK)
            dwt_sink_close(&picture->sink, &picture->draft, &lane->arena, &item->diag);
    }
}

static const dwt_direction encode_steps = {
    .request_size = sizeof(dwt_encode_item),
    .status_offset = offsetof(dwt_encode_item, status),
    .item_size = sizeof(encoding),
    .weigh = weigh_request,
    .open = open_picture,
    .prepare = prepare_tile,
    .run = encode_group,
    .finish = close_files,
};

dwt_status dwt_encode_batch(dwt_context *context, dwt_encode_item *items, size_t count)
{
    return DWT_CALL(context, dwt_run_batch(context, &encode_steps, items, count));
}

dwt_status dwt_encode(dwt_context *context, const dwt_image *image, const dwt_encode_options *options,
                      dwt_output *output)
{
    return dwt_encode_batch(context, &(dwt_encode_item){image, options, output, DWT_OK}, 1);
}

dwt_status dwt_encode_check(dwt_context *context, const dwt_encode_options *options)
{
    dwt_encode_options adopted;
    return DWT_CALL(context, dwt_adopt_encode_options(&adopted, options, &context->diag));
}

static dwt_status bound_file(const dwt_context *context, const dwt_image *image, const dwt_encode_options *options,
                             uint64_t *size, dwt_arena arenas[2], dwt_diag *diag)
{
    if (!size)
        return dwt_invalid(diag, "the place for the size is NULL");
    encoding picture;
    const dwt_draft *draft = &picture.draft;
    DWT_TRY(draft_picture(context, &picture, image, options, &arenas[0], diag));
    *size = dwt_head_size(draft) + DWT_TAIL_SIZE;
    for (uint32_t tile = 0; tile < picture.item.job_count; tile++) {
        dwt_plan plan;
        dwt_arena_reset(&arenas[1]);
        DWT_TRY(dwt_plan_tile(&plan, &draft->frame, &draft->coding, tile, NULL, &arenas[1], diag));
        *size += dwt_tile_overhead_bound(draft, &plan) + dwt_block_bytes_bound(&plan);
    }
    return DWT_OK;
}

dwt_status dwt_encode_bound(dwt_context *context, const dwt_image *image, const dwt_encode_options *options,
                            uint64_t *size)
{
    dwt_arena arenas[2] = {{0}, {0}}; /* for the picture, and for each tile in turn */
    const dwt_status status = DWT_CALL(context, bound_file(context, image, options, size, arenas, &context->diag));
    dwt_arena_release(&arenas[0]);
    dwt_arena_release(&arenas[1]);
    return status;
}
