/* Encoding, as the batch loop sees it. */
#include "lib/api/batch.h"
#include "lib/api/image.h"
#include "lib/api/settings.h"
#include "lib/api/targets.h"
#include "lib/format/metadata.h"
#include "lib/plan/bound.h"

static void weigh_request(dwt_context *context, const void *request, dwt_workload *work)
{
    (void)context;
    const dwt_encode_item *callers = request;
    dwt_weigh_image(callers->image, work);
    if (callers->options && callers->options->struct_size > offsetof(dwt_encode_options, coder) &&
        callers->options->coder == DWT_CODER_CLASSIC)
        work->kind = DWT_WORK_CLASSIC;
}

static dwt_status draft_picture(const dwt_context *context, dwt_encoding *picture, const dwt_image *image,
                                const dwt_encode_options *options, dwt_arena *arena, dwt_diag *diag)
{
    DWT_TRY(dwt_adopt_encode_options(&picture->options, options, diag));
    DWT_TRY(dwt_adopt_image(&picture->image, image, diag));
    DWT_TRY(dwt_check_pixel_limit(context, picture->image.width, picture->image.height, diag));
    DWT_TRY(dwt_make_draft(&picture->draft, &picture->image, &picture->options, arena, diag));
    const dwt_frame *frame = &picture->draft.frame;
    dwt_item *item = &picture->item;
    picture->pixels = frame->area;
    dwt_count_tiles(item, frame);
    item->classic = picture->options.coder == DWT_CODER_CLASSIC;
    item->alone = picture->image.on_rows || picture->options.layers > 1 || picture->options.psnr != 0 ||
                  dwt_size_ceiling(picture) != UINT64_MAX;
    return DWT_OK;
}

static void warn_of_container(const dwt_encoding *picture)
{
    const dwt_draft *draft = &picture->draft;
    dwt_writer boxes = {NULL, 0};
    dwt_put_metadata_boxes(&boxes, &draft->metadata);
    if (draft->container == DWT_CONTAINER_BOXES && dwt_needs_jpx(draft))
        dwt_warn(&picture->item.diag,
                 "plain JP2 cannot state %s, so the file is branded JPX, which not every reader knows",
                 draft->colour == DWT_COLOUR_CMYK  ? "CMYK"
                 : draft->colour == DWT_COLOUR_LAB ? "Lab"
                                                   : "this kind of ICC profile");
    if (draft->container == DWT_CONTAINER_BARE &&
        (boxes.size || draft->metadata.icc_profile.size || draft->metadata.x_resolution != 0))
        dwt_warn(&picture->item.diag, "a bare codestream cannot hold the metadata, which is left out");
}

/* Rows by callback are asked for only once, so a no-data value is sought among them as they pass. */
static dwt_status fit_to_samples(dwt_lane *lane, dwt_encoding *picture)
{
    const dwt_encode_options *options = &picture->options;
    const uint32_t components = picture->image.components;
    const bool measures = dwt_follows_range(&picture->draft, options) && !options->ranges && !picture->image.on_rows;
    if (!measures && options->no_data.rule == DWT_NO_DATA_UNSTATED)
        return DWT_OK;
    picture->seen = dwt_take_values_seen(&lane->arena, components);
    dwt_range *ranges = dwt_arena_take(&lane->arena, components, sizeof *ranges);
    if (!picture->seen || !ranges)
        return dwt_out_of_memory(&picture->item.diag);
    if (!picture->image.on_rows)
        DWT_TRY(dwt_see_samples(lane, picture, picture->image.height));
    if (!measures)
        return DWT_OK;
    for (uint32_t c = 0; c < components; c++)
        ranges[c] = dwt_range_of(picture->seen[c]);
    picture->draft.ranges = ranges;
    dwt_set_step(&picture->draft, dwt_step_of(options));
    return DWT_OK;
}

static dwt_status open_picture(dwt_lane *lane, dwt_item *item, const void *request)
{
    const dwt_encode_item *callers = request;
    dwt_encoding *picture = (dwt_encoding *)item;
    DWT_TRY(dwt_sink_open(&picture->sink, callers->output, &item->diag));
    DWT_TRY(draft_picture(lane->context, picture, callers->image, callers->options, &lane->arena, &item->diag));
    warn_of_container(picture);
    DWT_TRY(dwt_check_pixels(lane, &picture->image, &item->diag));
    DWT_TRY(fit_to_samples(lane, picture));
    dwt_sink_begin(&picture->sink, &picture->draft);
    return DWT_OK;
}

static dwt_status run_alone(dwt_lane *lane, dwt_item *item)
{
    return dwt_encode_alone(lane, (dwt_encoding *)item);
}

static const dwt_direction encoder = {
    .request_size = sizeof(dwt_encode_item),
    .status_offset = offsetof(dwt_encode_item, status),
    .item_size = sizeof(dwt_encoding),
    .encodes = true,
    .weigh = weigh_request,
    .open = open_picture,
    .steps = &dwt_encode_steps,
    .run_alone = run_alone,
    .finish = dwt_close_files,
};

dwt_status dwt_encode_batch(dwt_context *context, dwt_encode_item *items, size_t count)
{
    return DWT_CALL(context, dwt_run_batch(context, &encoder, items, count));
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

/* Raises *size to the worst case of the draft. */
static dwt_status bound_draft(const dwt_draft *draft, uint64_t *size, dwt_arena *arena, dwt_diag *diag)
{
    uint64_t bound = dwt_head_size(draft) + DWT_TAIL_SIZE;
    for (uint32_t tile = 0; tile < draft->frame.tiles_across * draft->frame.tiles_down; tile++) {
        dwt_plan plan;
        dwt_arena_reset(arena);
        DWT_TRY(dwt_plan_tile(&plan, &draft->frame, &draft->coding, tile, NULL, arena, diag));
        bound += dwt_tile_overhead_bound(draft, &plan) + dwt_block_bytes_bound(&plan);
    }
    *size = DWT_MAX(*size, bound);
    return DWT_OK;
}

static dwt_status bound_file(dwt_context *context, const dwt_image *image, const dwt_encode_options *options,
                             uint64_t *size)
{
    dwt_diag *diag = &context->diag;
    dwt_lane *lane = &context->lanes[0];
    if (!size)
        return dwt_invalid(diag, "the place for the size is NULL");
    *size = 0;
    dwt_encoding picture;
    dwt_arena_reset(&lane->survey_arena);
    DWT_TRY(draft_picture(context, &picture, image, options, &lane->survey_arena, diag));
    DWT_TRY(bound_draft(&picture.draft, size, &lane->trial_arena, diag));
    if (dwt_follows_range(&picture.draft, &picture.options)) {
        /* The narrowest ranges give the finest steps, and each component may need a segment for its own. */
        picture.draft.ranges = dwt_arena_take_zeroed(&lane->survey_arena, picture.image.components, sizeof(dwt_range));
        if (!picture.draft.ranges)
            return dwt_out_of_memory(diag);
        dwt_set_step(&picture.draft, dwt_step_of(&picture.options));
        DWT_TRY(bound_draft(&picture.draft, size, &lane->trial_arena, diag));
        *size += (uint64_t)picture.image.components * DWT_MOST_QCC_SIZE;
    }
    /* With a target the draft starts lossless, and may end at any step. */
    const uint64_t ceiling = dwt_size_ceiling(&picture);
    if (picture.options.psnr != 0 || ceiling != UINT64_MAX) {
        dwt_set_step(&picture.draft, dwt_finest_step(&picture.draft.frame));
        DWT_TRY(bound_draft(&picture.draft, size, &lane->trial_arena, diag));
    }
    *size = DWT_MIN(*size, ceiling);
    return DWT_OK;
}

dwt_status dwt_encode_bound(dwt_context *context, const dwt_image *image, const dwt_encode_options *options,
                            uint64_t *size)
{
    return DWT_CALL(context, bound_file(context, image, options, size));
}
