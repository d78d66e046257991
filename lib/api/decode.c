/* Decoding, as steps of the batch loop. */
#include <inttypes.h>

#include "lib/api/batch.h"
#include "lib/api/image.h"
#include "lib/api/render.h"
#include "lib/api/routes.h"
#include "lib/format/pages.h"

/* For an image with on_rows: the least and the most bytes that a band should have. */
enum {
    LEAST_BAND_BYTES = 16 << 20,
    MOST_BAND_BYTES = 64 << 20,
    MOST_TILE_ROW_BYTES = 1 << 30,
};

typedef struct decoding {
    dwt_item item;
    dwt_file file;
    dwt_layout layout;
    dwt_image image;
    dwt_routes routes;
    dwt_selection selection;
    uint32_t layers;
    dwt_rect tiles; /* the indices of those that the selection meets */
    uint64_t damaged_blocks, stray_bytes;
    bool lacks_layers;
} decoding;

static bool has_classic_blocks(const dwt_file *file)
{
    return file->coding.components[0].coder != DWT_CODER_HT;
}

/* Only the choice of back end needs the coder beforehand, and the first file speaks for a batch. */
static void weigh_request(dwt_context *context, const void *request, dwt_workload *work)
{
    const dwt_decode_item *callers = request;
    if (context->options.backend == DWT_BACKEND_AUTO && work->samples == 0) {
        dwt_arena *arena = &context->lanes[0].arena;
        dwt_diag ignored = {0};
        dwt_decode_options options;
        dwt_file file;
        if (dwt_open_input(&file, &options, callers->input, callers->options, arena, &ignored) == DWT_OK &&
            has_classic_blocks(&file))
            work->kind = DWT_WORK_CLASSIC;
        dwt_arena_reset(arena);
    }
    dwt_weigh_image(callers->image, work);
}

/* A sample belongs to the tile that holds its place on the reference grid. */
static dwt_rect tiles_of_window(const dwt_frame *frame, dwt_sampling sampling, dwt_rect window, uint32_t reduce)
{
    const uint64_t across = (uint64_t)sampling.dx << reduce;
    const uint64_t down = (uint64_t)sampling.dy << reduce;
    return (dwt_rect){
        (uint32_t)((window.x0 * across - frame->tile_x0) / frame->tile_width),
        (uint32_t)((window.y0 * down - frame->tile_y0) / frame->tile_height),
        (uint32_t)(((window.x1 - 1) * across - frame->tile_x0) / frame->tile_width) + 1,
        (uint32_t)(((window.y1 - 1) * down - frame->tile_y0) / frame->tile_height) + 1,
    };
}

/* Sets up the jobs that decode the layout as it stands into the image. */
static dwt_status aim(dwt_lane *lane, decoding *picture, dwt_arena *arena)
{
    DWT_TRY(dwt_make_routes(&picture->routes, lane, &picture->file, &picture->layout, &picture->image, arena,
                            &picture->item.diag));
    picture->selection =
        (dwt_selection){picture->layout.decimates ? 0 : picture->layout.reduce, picture->routes.windows};
    picture->tiles = (dwt_rect){0};
    const dwt_frame *frame = &picture->file.frame;
    uint64_t samples = 0;
    for (uint32_t c = 0; c < frame->component_count; c++) {
        const dwt_rect window = picture->routes.windows[c];
        if (dwt_rect_is_empty(window))
            continue;
        samples += dwt_rect_area(window);
        picture->tiles = dwt_rect_enclose(
            picture->tiles, tiles_of_window(frame, frame->components[c], window, picture->selection.reduce));
    }
    picture->item.job_count = (uint32_t)dwt_rect_area(picture->tiles);
    picture->item.job_weight = dwt_job_weight(samples, frame->component_count, picture->item.job_count);
    return DWT_OK;
}

/* A lane that works alone has no other to keep the bus busy while it reads packet headers. */
static dwt_status preload(dwt_lane *lane, decoding *picture)
{
    const dwt_context *context = lane->context;
    const dwt_file *file = &picture->file;
    const bool uses_bytes_as_they_lie = file->input.data && file->coding.layers == 1 &&
                                        dwt_rect_area(picture->layout.area) == dwt_rect_area(file->frame.area);
    if (context->backend != DWT_BACKEND_CUDA || context->active_lanes > 1 || !uses_bytes_as_they_lie)
        return DWT_OK;
    dwt_workspace *workspace;
    DWT_TRY(dwt_lane_workspace(lane, DWT_BACKEND_CUDA, &workspace, &picture->item.diag));
    return context->cuda->preload(workspace, file->input.data, file->input.size, &picture->item.diag);
}

static dwt_status open_picture(dwt_lane *lane, dwt_item *item, const void *request)
{
    const dwt_decode_item *callers = request;
    decoding *picture = (decoding *)item;
    dwt_diag *diag = &item->diag;
    dwt_decode_options options;
    DWT_TRY(dwt_open_input(&picture->file, &options, callers->input, callers->options, &lane->arena, diag));
    DWT_TRY(dwt_make_layout(&picture->layout, lane->context, &picture->file, &options, &lane->arena, diag));
    DWT_TRY(dwt_adopt_image(&picture->image, callers->image, diag));
    DWT_TRY(dwt_check_pixels(lane, &picture->image, diag));
    DWT_TRY(dwt_check_targets(&picture->layout, &picture->image, diag));
    item->alone = picture->image.on_rows;
    if (!item->alone)
        DWT_TRY(preload(lane, picture));
    DWT_TRY(dwt_index_tiles(&picture->file, &lane->arena, diag));
    uint32_t pages;
    DWT_TRY(dwt_count_unpicked_pages(&picture->file, dwt_memory_limit(lane->context), &pages, diag));
    if (pages > 1)
        dwt_warn(diag, "the file holds %u pictures, and only the first is decoded; see dwt_pages_find()", pages);
    if (picture->layout.rescaled)
        dwt_warn(diag, "the channels differ in depth or sign, and are all scaled to %u bits",
                 picture->layout.channels->sampling.bits);
    picture->layers = options.layers;
    item->classic = has_classic_blocks(&picture->file);
    item->serial = !picture->file.input.data;
    return item->alone ? DWT_OK : aim(lane, picture, &lane->arena);
}

static uint32_t tile_of(const dwt_slot *slot)
{
    const decoding *picture = (const decoding *)slot->item;
    const uint32_t across = dwt_rect_width(picture->tiles);
    return (picture->tiles.y0 + slot->number / across) * picture->file.frame.tiles_across + picture->tiles.x0 +
           slot->number % across;
}

static dwt_status prepare_tile(dwt_slot *slot)
{
    const decoding *picture = (const decoding *)slot->item;
    const dwt_routes *routes = &picture->routes;
    dwt_job *job = &slot->job;
    DWT_TRY(dwt_read_tile(&picture->file, tile_of(slot), &picture->selection, picture->layers, job, &slot->diag));
    job->memory = routes->memory;
    job->pixels = dwt_arena_take(job->arena, job->plan.component_count, sizeof *job->pixels);
    if (!job->pixels)
        return dwt_out_of_memory(&slot->diag);
    for (uint32_t c = 0; c < job->plan.component_count; c++)
        job->pixels[c] =
            dwt_view_part(routes->views[c], routes->windows[c], dwt_component_window(&job->plan.components[c]));
    return DWT_OK;
}

static void decode_group(dwt_lane *lane)
{
    if (!dwt_lane_submit(lane, dwt_ops_of(lane->context->backend)->decode))
        return;
    for (size_t i = 0; i < lane->count; i++) {
        const dwt_slot *slot = lane->slots[i];
        decoding *picture = (decoding *)slot->item;
        picture->stray_bytes += slot->job.stray_bytes;
        picture->lacks_layers |= slot->job.lacks_layers;
        for (uint32_t block = 0; block < slot->job.plan.block_count; block++)
            if (slot->job.blocks[block].damaged && !picture->damaged_blocks++ && !picture->file.partial)
                dwt_fail_block(&slot->item->diag, DWT_ERROR_CORRUPT, &slot->job.plan, tile_of(slot), block,
                               "is damaged");
    }
}

static const dwt_steps decode_steps = {prepare_tile, decode_group};

/* A band ends where a row of tiles does if it can, since blocks that straddle two bands are decoded twice. */
static uint32_t band_end(const dwt_context *context, const decoding *picture, uint32_t y0, uint32_t bottom)
{
    const dwt_frame *frame = &picture->file.frame;
    const uint32_t reduce = picture->layout.reduce;
    const uint64_t room = dwt_memory_limit(context) / 4;
    /* Decimated rows are first decoded at full size. */
    const uint32_t shift = picture->layout.decimates ? DWT_MIN(2 * reduce, 20u) : 0;
    const uint64_t row = DWT_MIN(dwt_row_bytes(&picture->image), UINT64_MAX >> 21) << shift;
    const uint64_t least_end = DWT_MIN(y0 + DWT_MIN(room / 2, (uint64_t)LEAST_BAND_BYTES) / row + 1, bottom);
    const uint64_t tile_row = (((least_end - 1) << reduce) - frame->tile_y0) / frame->tile_height;
    const uint64_t edge = DWT_MIN(frame->tile_y0 + (tile_row + 1) * frame->tile_height, frame->area.y1);
    const uint32_t tile_end = DWT_MIN(dwt_shift_up((uint32_t)edge, reduce), bottom);
    if (frame->tiles_down > 1 && tile_end - y0 <= DWT_MIN(room, (uint64_t)MOST_TILE_ROW_BYTES) / row)
        return tile_end;
    return (uint32_t)DWT_MIN(y0 + DWT_MIN(room, (uint64_t)MOST_BAND_BYTES) / row + 1, bottom);
}

static dwt_status decode_in_bands(dwt_lane *lane, dwt_item *item)
{
    decoding *picture = (decoding *)item;
    const dwt_rect whole = picture->layout.area;
    for (uint32_t y0 = whole.y0, y1; y0 < whole.y1; y0 = y1) {
        y1 = band_end(lane->context, picture, y0, whole.y1);
        dwt_layout_rows(&picture->layout, y0, y1);
        picture->image.height = y1 - y0;
        DWT_TRY(dwt_take_band(lane, &picture->image, y1 - y0, &item->diag));
        DWT_TRY(aim(lane, picture, &lane->band_arena));
        dwt_lane_feed(lane, &decode_steps, item, 0, item->job_count);
        dwt_lane_run(lane, &decode_steps);
        dwt_lane_clear(lane);
        DWT_TRY(item->diag.status);
        dwt_render_on_host(lane->context->pool, picture->routes.tasks, picture->routes.task_count);
        picture->routes.task_count = 0;
        DWT_TRY(dwt_pass_band(&picture->image, y0 - whole.y0, y1 - y0, &item->diag));
        dwt_lane_progress(lane, (double)(y1 - whole.y0) / dwt_rect_height(whole));
    }
    return DWT_OK;
}

static const dwt_routes *routes_to_render(const dwt_item *item, dwt_memory memory)
{
    const dwt_routes *routes = &((const decoding *)item)->routes;
    return item->diag.status == DWT_OK && routes->task_count && routes->memory == memory ? routes : NULL;
}

/* One launch serves all the lane's pictures. */
static dwt_status render_on_device(dwt_lane *lane, dwt_diag *diag)
{
    size_t count = 0;
    const dwt_routes *routes;
    for (const dwt_item *item = lane->items; item; item = item->next)
        if ((routes = routes_to_render(item, DWT_MEMORY_DEVICE)))
            count += routes->task_count;
    if (!count)
        return DWT_OK;
    const dwt_render_task **tasks = dwt_arena_take(&lane->arena, count, sizeof(dwt_render_task *));
    if (!tasks)
        return dwt_out_of_memory(diag);
    count = 0;
    for (const dwt_item *item = lane->items; item; item = item->next)
        if ((routes = routes_to_render(item, DWT_MEMORY_DEVICE)))
            for (uint32_t i = 0; i < routes->task_count; i++)
                tasks[count++] = &routes->tasks[i];
    return lane->context->cuda->render(lane->workspaces[DWT_BACKEND_CUDA], tasks, count, diag);
}

static void warn_of_faults(const decoding *picture)
{
    const dwt_diag *diag = &picture->item.diag;
    if (picture->damaged_blocks)
        dwt_warn(diag, "damaged code-blocks are left blank: %" PRIu64 " of them", picture->damaged_blocks);
    if (picture->stray_bytes)
        dwt_warn(diag, "%" PRIu64 " bytes follow the last packet that the headers announce, and are not decoded",
                 picture->stray_bytes);
    if (picture->lacks_layers)
        dwt_warn(diag, "the codestream leaves out its last quality layers");
}

static void finish_pictures(dwt_lane *lane)
{
    dwt_diag device_diag = {0};
    render_on_device(lane, &device_diag);
    for (dwt_item *item = lane->items; item; item = item->next) {
        const dwt_routes *routes = routes_to_render(item, DWT_MEMORY_HOST);
        if (routes)
            dwt_render_on_host(lane->context->pool, routes->tasks, routes->task_count);
        if (routes_to_render(item, DWT_MEMORY_DEVICE))
            dwt_diag_inherit(&item->diag, &device_diag);
        if (item->diag.status == DWT_OK)
            warn_of_faults((const decoding *)item);
    }
    if (lane->workspaces[DWT_BACKEND_CUDA])
        dwt_cuda_backend()->recycle_canvases(lane->workspaces[DWT_BACKEND_CUDA]);
}

static const dwt_direction decoder = {
    .request_size = sizeof(dwt_decode_item),
    .status_offset = offsetof(dwt_decode_item, status),
    .item_size = sizeof(decoding),
    .weigh = weigh_request,
    .open = open_picture,
    .steps = &decode_steps,
    .run_alone = decode_in_bands,
    .finish = finish_pictures,
};

dwt_status dwt_decode_batch(dwt_context *context, dwt_decode_item *items, size_t count)
{
    return DWT_CALL(context, dwt_run_batch(context, &decoder, items, count));
}

dwt_status dwt_decode(dwt_context *context, const dwt_input *input, const dwt_decode_options *options,
                      const dwt_image *image)
{
    return dwt_decode_batch(context, &(dwt_decode_item){input, options, image, DWT_OK}, 1);
}
