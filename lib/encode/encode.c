#include "lib/encode/encode.h"

#include "lib/encode/bound.h"
#include "lib/encode/company.h"
#include "lib/encode/rate_control.h"
#include "lib/encode/sample_stage.h"
#include "lib/encode/settings.h"
#include "lib/format/metadata.h"
#include "lib/schedule/image.h"

void dwt_plan_encoding(dwt_encoding *picture)
{
    const dwt_frame *frame = &picture->spec.frame;
    dwt_item *item = &picture->item;
    picture->pixels = frame->area;
    picture->has_sample_stage = dwt_needs_sample_stage(&picture->image, frame, dwt_asks_for_loss(&picture->options));
    dwt_count_tiles(item, frame);
    item->classic = picture->options.coder == DWT_CODER_CLASSIC;
    item->exclusive = picture->image.on_rows || picture->options.layers > 1 || picture->options.psnr != 0 ||
                      dwt_size_ceiling(picture) != UINT64_MAX;
}

dwt_status dwt_specify_file(const dwt_runtime *runtime, dwt_encoding *picture, const dwt_image *image,
                            const dwt_encode_options *options, dwt_arena *arena, dwt_diag *diag)
{
    DWT_TRY(dwt_copy_in_encode_options(&picture->options, options, diag));
    DWT_TRY(dwt_copy_in_image(&picture->image, image, diag));
    DWT_TRY(dwt_check_pixel_limit(runtime, picture->image.width, picture->image.height, diag));
    DWT_TRY(dwt_make_file_spec(&picture->spec, &picture->image, &picture->options, arena, diag));
    dwt_plan_encoding(picture);
    return DWT_OK;
}

static void warn_of_container(const dwt_encoding *picture)
{
    const dwt_file_spec *spec = &picture->spec;
    dwt_writer boxes = {NULL, 0};
    dwt_put_metadata_boxes(&boxes, &spec->metadata);
    if (spec->container == DWT_CONTAINER_BOXES && dwt_needs_jpx(spec))
        dwt_warn(&picture->item.diag,
                 "plain JP2 cannot state %s, so the file is branded JPX, which not every reader knows",
                 dwt_has_classic_floats(spec)      ? "floats"
                 : spec->colour == DWT_COLOUR_CMYK ? "CMYK"
                 : spec->colour == DWT_COLOUR_LAB  ? "Lab"
                                                   : "this kind of ICC profile");
    if (spec->container == DWT_CONTAINER_BARE &&
        (boxes.size || spec->metadata.icc_profile.size || spec->metadata.x_resolution != 0))
        dwt_warn(&picture->item.diag, "a bare codestream cannot hold the metadata, which is left out");
}

/* Rows by callback are asked for only once, so a no-data value is sought among them as they pass. */
static dwt_status fit_to_samples(dwt_worker *worker, dwt_encoding *picture)
{
    const dwt_encode_options *options = &picture->options;
    const uint32_t components = picture->image.components;
    const bool measures = dwt_follows_range(&picture->spec, options) && !options->ranges && !picture->image.on_rows;
    if (!measures && options->no_data.rule == DWT_NO_DATA_UNSTATED)
        return DWT_OK;
    picture->seen = dwt_take_values_seen(&worker->arena, components);
    dwt_range *ranges = dwt_arena_take(&worker->arena, components, sizeof *ranges);
    if (!picture->seen || !ranges)
        return dwt_out_of_memory(&picture->item.diag);
    if (!picture->image.on_rows)
        DWT_TRY(dwt_see_samples(worker, picture, picture->image.height));
    if (!measures)
        return DWT_OK;
    for (uint32_t c = 0; c < components; c++)
        ranges[c] = dwt_range_of(picture->seen[c]);
    picture->spec.ranges = ranges;
    dwt_set_step(&picture->spec, dwt_step_of(&picture->spec, options));
    return DWT_OK;
}

/* On a GPU, the pictures of a batch share the launches of their trials. */
static void seek_company(const dwt_worker *worker, dwt_encoding *picture)
{
    dwt_item *item = &picture->item;
    if (!item->exclusive || picture->image.on_rows || !worker->allows_company ||
        item->job_count * item->job_cost > worker->most_cost)
        return;
    item->exclusive = false;
    item->company = 1 + picture->image.memory; /* errors are measured where the pixels are */
}

static dwt_status open_picture(dwt_worker *worker, dwt_item *item, const void *request)
{
    const dwt_encode_item *callers = request;
    dwt_encoding *picture = (dwt_encoding *)item;
    DWT_TRY(dwt_sink_open(&picture->sink, callers->output, &item->diag));
    DWT_TRY(dwt_sink_check_memory(&picture->sink, worker, &item->diag));
    DWT_TRY(dwt_specify_file(worker->runtime, picture, callers->image, callers->options, &worker->arena, &item->diag));
    DWT_TRY(dwt_check_wide_frame(worker->runtime, &picture->spec.frame, &item->diag));
    warn_of_container(picture);
    DWT_TRY(dwt_check_pixels(worker, &picture->image, &item->diag));
    DWT_TRY(fit_to_samples(worker, picture));
    dwt_sink_begin(&picture->sink, &picture->spec);
    seek_company(worker, picture);
    return DWT_OK;
}

void dwt_encode_group(dwt_worker *worker)
{
    if (worker->slots[0]->item->company) {
        dwt_encode_in_company(worker);
    } else if (dwt_code_tiles(worker)) {
        dwt_write_tile_headers(worker, (dwt_job_range){0, worker->count});
        dwt_write_tile_bytes(worker);
    }
}

dwt_status dwt_encode_pictures(dwt_scheduler *scheduler, dwt_encode_item *items, size_t count)
{
    static const dwt_operation encoding = {
        .request_size = sizeof(dwt_encode_item),
        .status_offset = offsetof(dwt_encode_item, status),
        .item_size = sizeof(dwt_encoding),
        .open = open_picture,
        .run_group = dwt_encode_group,
        .run_exclusive = dwt_encode_with_rate_control,
        .finish = dwt_close_files,
    };
    dwt_workload load = {.encodes = true};
    for (size_t i = 0; i < count; i++) {
        const dwt_encode_options *options = items[i].options;
        dwt_add_to_workload(items[i].image, &load);
        load.on_device |= dwt_is_device_output(items[i].output);
        if (options && options->struct_size > offsetof(dwt_encode_options, coder) &&
            options->coder == DWT_CODER_CLASSIC)
            load.kind = DWT_WORK_CLASSIC;
    }
    if (dwt_select_backend(scheduler->workers, &load) == DWT_OK && dwt_await_stream(scheduler->workers) == DWT_OK)
        return dwt_run_batch(scheduler, &encoding, items, count, &load);
    for (size_t i = 0; i < count; i++)
        items[i].status = scheduler->runtime->diag.status;
    return scheduler->runtime->diag.status;
}

/* Raises *size to the worst case of the spec. */
static dwt_status bound_spec(const dwt_file_spec *spec, uint64_t *size, dwt_arena *arena, dwt_diag *diag)
{
    uint64_t bound = dwt_head_size(spec) + DWT_TAIL_SIZE;
    for (uint32_t tile = 0; tile < spec->frame.tiles_across * spec->frame.tiles_down; tile++) {
        dwt_plan plan;
        dwt_arena_reset(arena);
        DWT_TRY(dwt_plan_tile(&plan, &spec->frame, &spec->coding, tile, NULL, arena, diag));
        bound += dwt_tile_overhead_bound(spec, &plan) + dwt_block_bytes_bound(&plan);
    }
    *size = DWT_MAX(*size, bound);
    return DWT_OK;
}

dwt_status dwt_bound_file(dwt_worker *worker, const dwt_image *image, const dwt_encode_options *options, uint64_t *size)
{
    dwt_diag *diag = &worker->runtime->diag;
    *size = 0;
    dwt_encoding picture;
    dwt_arena_reset(&worker->table_arena);
    DWT_TRY(dwt_specify_file(worker->runtime, &picture, image, options, &worker->table_arena, diag));
    DWT_TRY(bound_spec(&picture.spec, size, &worker->trial_arena, diag));
    if (dwt_follows_range(&picture.spec, &picture.options)) {
        /* The narrowest ranges give the finest steps, and each component may need a segment for its own. */
        picture.spec.ranges = dwt_arena_take_zeroed(&worker->table_arena, picture.image.components, sizeof(dwt_range));
        if (!picture.spec.ranges)
            return dwt_out_of_memory(diag);
        dwt_set_step(&picture.spec, dwt_step_of(&picture.spec, &picture.options));
        DWT_TRY(bound_spec(&picture.spec, size, &worker->trial_arena, diag));
        *size += (uint64_t)picture.image.components * DWT_MOST_QCC_SIZE;
    }
    /* With a target the spec starts lossless, and may end at any step. */
    const uint64_t ceiling = dwt_size_ceiling(&picture);
    if (picture.options.psnr != 0 || ceiling != UINT64_MAX) {
        dwt_set_step(&picture.spec, dwt_finest_step(&picture.spec.frame));
        DWT_TRY(bound_spec(&picture.spec, size, &worker->trial_arena, diag));
    }
    *size = DWT_MIN(*size, ceiling);
    return DWT_OK;
}
