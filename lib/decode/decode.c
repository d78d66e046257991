#include "lib/decode/decode.h"

#include <inttypes.h>

#include "lib/decode/channel_map.h"
#include "lib/decode/file.h"
#include "lib/decode/input.h"
#include "lib/decode/own_ticket.h"
#include "lib/decode/shared_inputs.h"
#include "lib/format/packets/packet_index.h"
#include "lib/format/pages.h"
#include "lib/schedule/batch_plan.h"
#include "lib/schedule/image.h"
#include "lib/schedule/submit.h"

/* For an image with on_rows: the least and the most bytes that a strip should have. */
enum {
    LEAST_STRIP_BYTES = 16 << 20,
    MOST_STRIP_BYTES = 64 << 20,
    MOST_TILE_ROW_BYTES = 1 << 30,
    STRIP_INDEX_MEMORY = 64 << 20,
};

enum {
    MOST_READS_A_WINDOW = 16 /* of an open file, which is often behind a network */
};

typedef struct decoding {
    dwt_item item;
    dwt_parsed_file file;
    dwt_layout layout;
    dwt_image image;
    dwt_channel_map map;
    dwt_selection selection;
    uint32_t layers;
    const dwt_preloaded *preloaded;
    dwt_rect tiles; /* the indices of those that the selection meets */
    uint64_t stray_bytes;
    bool lacks_layers;
} decoding;

static bool has_classic_blocks(const dwt_parsed_file *file)
{
    return file->coding.components[0].coder != DWT_CODER_HT;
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
static dwt_status plan_jobs(dwt_worker *worker, decoding *picture, dwt_arena *arena)
{
    DWT_TRY(dwt_map_channels(&picture->map, worker, &picture->file, &picture->layout, &picture->image, arena,
                             &picture->item.diag));
    picture->selection.reduce = picture->layout.decimates ? 0 : picture->layout.reduce;
    picture->selection.windows = picture->map.windows;
    picture->tiles = (dwt_rect){0};
    const dwt_frame *frame = &picture->file.frame;
    uint64_t samples = 0;
    for (uint32_t c = 0; c < frame->component_count; c++) {
        const dwt_rect window = picture->map.windows[c];
        if (dwt_rect_is_empty(window))
            continue;
        samples += dwt_rect_area(window);
        picture->tiles = dwt_rect_enclose(
            picture->tiles, tiles_of_window(frame, frame->components[c], window, picture->selection.reduce));
    }
    picture->item.job_count = (uint32_t)dwt_rect_area(picture->tiles);
    picture->item.job_cost = dwt_job_cost(samples, frame->component_count, picture->item.job_count);
    return DWT_OK;
}

/* The bus would be idle while packet headers are read: for a batch's first picture, and for each of a lone worker's. */
static dwt_status preload(dwt_worker *worker, decoding *picture)
{
    const dwt_runtime *runtime = worker->runtime;
    const dwt_parsed_file *file = &picture->file;
    const bool finds_bus_idle = picture->item.index == 0 || (runtime->active_workers == 1 && !runtime->ticket);
    const bool uses_all_bytes = file->input.data && (!picture->layers || picture->layers >= file->coding.layers) &&
                                dwt_rect_area(picture->layout.area) == dwt_rect_area(file->frame.area);
    if (!runtime->backend->preload || !finds_bus_idle || !uses_all_bytes || file->device_bytes ||
        dwt_is_queueing(runtime))
        return DWT_OK;
    dwt_workspace *workspace;
    DWT_TRY(dwt_workspace_for(worker, runtime->backend, DWT_WORKSPACE_MAIN, &workspace, &picture->item.diag));
    return runtime->backend->preload(workspace, file->input.data, file->input.size, &picture->preloaded,
                                     &picture->item.diag);
}

static dwt_status open_picture(dwt_worker *worker, dwt_item *item, const void *request)
{
    const dwt_decode_item *callers = request;
    decoding *picture = (decoding *)item;
    dwt_diag *diag = &item->diag;
    dwt_decode_options options;
    DWT_TRY(dwt_open_input(worker, &picture->file, &options, callers->input, callers->options, &worker->arena, diag));
    DWT_TRY(dwt_check_wide_frame(worker->runtime, &picture->file.frame, diag));
    DWT_TRY(dwt_make_layout(&picture->layout, worker->runtime, &picture->file, &options, &worker->arena, diag));
    DWT_TRY(dwt_copy_in_image(&picture->image, callers->image, diag));
    DWT_TRY(dwt_check_pixels(worker, &picture->image, diag));
    DWT_TRY(dwt_check_targets(&picture->layout, &picture->image, diag));
    dwt_ticket_start_item(worker->runtime, item->index, picture->file.partial);
    picture->file.is_for_device = worker->runtime->backend->memory == DWT_MEMORY_DEVICE;
    picture->layers = options.layers;
    picture->selection.keeps_colour_transform = options.keeps_colour_transform;
    item->exclusive = picture->image.on_rows;
    if (!item->exclusive)
        DWT_TRY(preload(worker, picture));
    if (!picture->file.tiles) {
        DWT_TRY(dwt_index_tiles(&picture->file, &worker->arena, diag));
        DWT_TRY(dwt_warn_of_unpicked_pages(&picture->file, worker->runtime->memory_limit, diag));
    }
    item->damage.lacks_data = picture->file.lacks_tiles;
    if (picture->layout.rescaled)
        dwt_warn(diag, "the channels differ in depth or sign, and are all scaled to %u bits",
                 picture->layout.channels->sampling.bits);
    item->classic = has_classic_blocks(&picture->file);
    item->serial = !picture->file.input.data && (!picture->file.packets || picture->file.reads_on_caller);
    if (item->exclusive)
        return DWT_OK;
    DWT_TRY(plan_jobs(worker, picture, &worker->arena));
    if (picture->file.packets)
        picture->file.most_reads = DWT_MAX(MOST_READS_A_WINDOW / DWT_MAX(item->job_count, 1u), 1u);
    return DWT_OK;
}

static uint32_t tile_of(const dwt_slot *slot)
{
    const decoding *picture = (const decoding *)slot->item;
    const uint32_t across = dwt_rect_width(picture->tiles);
    return (picture->tiles.y0 + slot->number / across) * picture->file.frame.tiles_across + picture->tiles.x0 +
           slot->number % across;
}

/* Tier-2: the tile's packets become block records. */
static dwt_status prepare_tile(dwt_slot *slot)
{
    const decoding *picture = (const decoding *)slot->item;
    const dwt_channel_map *map = &picture->map;
    dwt_job *job = &slot->job;
    DWT_TRY(dwt_read_tile(&picture->file, tile_of(slot), &picture->selection, picture->layers, job, &slot->diag));
    job->preloaded = picture->preloaded;
    job->memory = map->memory;
    job->pixels = dwt_arena_take(job->arena, job->plan.component_count, sizeof *job->pixels);
    if (!job->pixels)
        return dwt_out_of_memory(&slot->diag);
    for (uint32_t c = 0; c < job->plan.component_count; c++)
        job->pixels[c] = dwt_view_part(map->views[c], map->windows[c], dwt_component_window(&job->plan.components[c]));
    return DWT_OK;
}

static void decode_group(dwt_worker *worker)
{
    dwt_for_each_job(worker, prepare_tile);
    dwt_drop_failed_jobs(worker);
    if (!worker->count)
        return;
    dwt_deferred_call *deferred = dwt_defer_call(worker, worker->count);
    for (size_t i = 0; deferred && i < worker->count; i++) {
        const dwt_slot *slot = worker->slots[i];
        deferred->jobs[i] = (dwt_queued_job){slot->item->index, tile_of(slot)};
    }
    const bool submitted = dwt_submit_group(worker, worker->runtime->backend->decode);
    dwt_seal_call(worker, deferred);
    if (!submitted)
        return;
    for (size_t i = 0; i < worker->count; i++) {
        const dwt_slot *slot = worker->slots[i];
        decoding *picture = (decoding *)slot->item;
        picture->stray_bytes += slot->job.stray_bytes;
        picture->lacks_layers |= slot->job.lacks_layers;
        picture->item.damage.lacks_data |= slot->job.lacks_layers || slot->job.lacks_data;
        for (uint32_t block = 0; !deferred && block < slot->job.plan.block_count; block++) {
            if (!slot->job.blocks[block].damaged)
                continue;
            picture->item.damage.blocks++;
            if (picture->item.damage.blocks == 1 && !picture->file.partial)
                dwt_fail_block(&slot->item->diag, DWT_ERROR_CORRUPT, &slot->job.plan, tile_of(slot), block,
                               "is damaged");
        }
    }
}

static dwt_status render(dwt_worker *worker, dwt_memory memory, const dwt_render_list *pictures, size_t count,
                         dwt_diag *diag)
{
    const dwt_backend_ops *backend = worker->runtime->backend_in[memory];
    dwt_workspace *workspace;
    DWT_TRY(dwt_workspace_for(worker, backend, DWT_WORKSPACE_MAIN, &workspace, diag));
    dwt_deferred_call *deferred = dwt_defer_call(worker, 0);
    const dwt_status status = backend->render(workspace, pictures, count, diag);
    dwt_seal_call(worker, deferred);
    return status;
}

/* A strip ends where a row of tiles does if it can, since blocks that straddle two strips are decoded twice. */
static uint32_t strip_end(const dwt_runtime *runtime, const decoding *picture, uint32_t y0, uint32_t bottom)
{
    const dwt_frame *frame = &picture->file.frame;
    const uint32_t reduce = picture->layout.reduce;
    const uint64_t room = runtime->memory_limit / 4;
    /* Decimated rows are first decoded at full size. */
    const uint32_t shift = picture->layout.decimates ? DWT_MIN(2 * reduce, 20u) : 0;
    const uint64_t row = DWT_MIN(dwt_row_bytes(&picture->image), UINT64_MAX >> 21) << shift;
    const uint64_t least_end = DWT_MIN(y0 + DWT_MIN(room / 2, (uint64_t)LEAST_STRIP_BYTES) / row + 1, bottom);
    const uint64_t tile_row = (((least_end - 1) << reduce) - frame->tile_y0) / frame->tile_height;
    const uint64_t edge = DWT_MIN(frame->tile_y0 + (tile_row + 1) * frame->tile_height, frame->area.y1);
    const uint32_t tile_end = DWT_MIN(dwt_shift_up((uint32_t)edge, reduce), bottom);
    if (frame->tiles_down > 1 && tile_end - y0 <= DWT_MIN(room, (uint64_t)MOST_TILE_ROW_BYTES) / row)
        return tile_end;
    return (uint32_t)DWT_MIN(y0 + DWT_MIN(room, (uint64_t)MOST_STRIP_BYTES) / row + 1, bottom);
}

static dwt_status decode_each_strip(dwt_worker *worker, decoding *picture)
{
    dwt_item *item = &picture->item;
    const dwt_rect whole = picture->layout.area;
    for (uint32_t y0 = whole.y0, y1; y0 < whole.y1; y0 = y1) {
        y1 = strip_end(worker->runtime, picture, y0, whole.y1);
        dwt_layout_rows(&picture->layout, y0, y1);
        picture->image.height = y1 - y0;
        DWT_TRY(dwt_take_strip(worker, &picture->image, y1 - y0, &item->diag));
        DWT_TRY(plan_jobs(worker, picture, &worker->strip_arena));
        for (uint32_t next = 0; next < item->job_count; dwt_clear_group(worker)) {
            next = dwt_add_jobs(worker, item, next, item->job_count);
            decode_group(worker);
        }
        DWT_TRY(item->diag.status);
        const dwt_render_list channels = {picture->map.tasks, picture->map.task_count};
        picture->map.task_count = 0;
        if (channels.count)
            DWT_TRY(render(worker, DWT_MEMORY_HOST, &channels, 1, &item->diag));
        item->is_unrepeatable = true;
        DWT_TRY(dwt_pass_strip(&picture->image, y0 - whole.y0, y1 - y0, &item->diag));
        dwt_report_part_done(worker, (double)(y1 - whole.y0) / dwt_rect_height(whole));
    }
    return DWT_OK;
}

/* Where several strips cut each tile, an index saves parsing its packets again for every one. */
static dwt_status decode_in_strips(dwt_worker *worker, dwt_item *item)
{
    decoding *picture = (decoding *)item;
    dwt_parsed_file *file = &picture->file;
    const dwt_rect area = picture->layout.area;
    const uint64_t first_rows = (uint64_t)(strip_end(worker->runtime, picture, area.y0, area.y1) - area.y0);
    const bool cuts_tiles =
        first_rows < dwt_rect_height(area) && first_rows << picture->layout.reduce < file->frame.tile_height / 2;
    dwt_packet_index *own = NULL;
    if (cuts_tiles && !file->packets)
        file->packets = own =
            dwt_packet_index_new(file->frame.tiles_across * file->frame.tiles_down,
                                 DWT_MIN(worker->runtime->memory_limit / 4, (uint64_t)STRIP_INDEX_MEMORY));
    const dwt_status status = decode_each_strip(worker, picture);
    dwt_packet_index_free(own);
    return status;
}

static bool awaits_rendering(const dwt_item *item, dwt_memory memory)
{
    const dwt_channel_map *map = &((const decoding *)item)->map;
    return item->diag.status == DWT_OK && map->task_count && map->memory == memory;
}

/* One call, and so on a GPU one launch, serves all the worker's pictures in this kind of memory. */
static void render_pictures(dwt_worker *worker, dwt_memory memory)
{
    size_t count = 0;
    for (const dwt_item *item = worker->items; item; item = item->next)
        count += awaits_rendering(item, memory);
    if (!count)
        return;
    dwt_diag diag = {0};
    dwt_render_list *pictures = dwt_arena_take(&worker->arena, count, sizeof *pictures), *next = pictures;
    for (const dwt_item *item = worker->items; item && pictures; item = item->next) {
        const dwt_channel_map *map = &((const decoding *)item)->map;
        if (awaits_rendering(item, memory))
            *next++ = (dwt_render_list){map->tasks, map->task_count};
    }
    if ((pictures ? render(worker, memory, pictures, count, &diag) : dwt_out_of_memory(&diag)) == DWT_OK)
        return;
    for (dwt_item *item = worker->items; item; item = item->next)
        if (awaits_rendering(item, memory))
            dwt_diag_inherit(&item->diag, &diag);
}

static void finish_pictures(dwt_worker *worker)
{
    render_pictures(worker, DWT_MEMORY_DEVICE);
    render_pictures(worker, DWT_MEMORY_HOST);
    dwt_recycle_component_buffers(worker, DWT_WORKSPACE_MAIN);
    for (const dwt_item *item = worker->items; item; item = item->next) {
        const decoding *picture = (const decoding *)item;
        if (item->diag.status != DWT_OK)
            continue;
        dwt_warn_of_blank_blocks(&item->diag, item->damage.blocks);
        if (picture->stray_bytes)
            dwt_warn(&item->diag,
                     "%" PRIu64 " bytes follow the last packet that the headers announce, and are not decoded",
                     picture->stray_bytes);
        if (picture->lacks_layers)
            dwt_warn(&item->diag, "the codestream leaves out its last quality layers");
    }
}

/*
 * Only the choice of back end needs to know the files beforehand. The first speaks for a batch's coder, and a later one
 * is opened only if its image has room for wide samples.
 */
static void preview_files(dwt_worker *first, const dwt_decode_item *items, size_t count, dwt_workload *load)
{
    load->kind = DWT_WORK_HT;
    load->is_wide = false;
    for (size_t i = 0; i < count && !load->is_wide; i++) {
        dwt_workload own = {0};
        dwt_add_to_workload(items[i].image, &own);
        dwt_decode_options options;
        dwt_parsed_file file;
        if ((i == 0 || own.is_wide) && dwt_open_input(first, &file, &options, items[i].input, items[i].options,
                                                      &first->arena, &(dwt_diag){0}) == DWT_OK) {
            load->kind = i == 0 && has_classic_blocks(&file) ? DWT_WORK_CLASSIC : load->kind;
            load->is_wide = dwt_frame_is_wide(&file.frame);
        }
        dwt_arena_reset(&first->arena);
    }
}

/* Selects the back end, and starts to queue its work or else waits for the caller's stream. */
static dwt_status begin_batch(dwt_scheduler *scheduler, const dwt_workload *load, size_t count, dwt_ticket *ticket)
{
    const dwt_runtime *runtime = scheduler->runtime;
    DWT_TRY(dwt_select_backend(scheduler->workers, load));
    /* The host cannot take pixels, or read headers, without waiting for the device. */
    const bool can_defer = runtime->backend->fences && load->on_device && !load->on_host;
    if (ticket && can_defer && !load->reads_device)
        return dwt_begin_queueing(ticket, scheduler);
    DWT_TRY(dwt_await_stream(scheduler->workers));
    if (!ticket && can_defer && dwt_batch_wants_ticket(runtime, count))
        dwt_begin_own_ticket(scheduler, count);
    return DWT_OK;
}

dwt_status dwt_decode_pictures(dwt_scheduler *scheduler, dwt_decode_item *items, size_t count, dwt_ticket *ticket)
{
    static const dwt_operation operation = {
        .request_size = sizeof(dwt_decode_item),
        .status_offset = offsetof(dwt_decode_item, status),
        .item_size = sizeof(decoding),
        .open = open_picture,
        .run_group = decode_group,
        .run_exclusive = decode_in_strips,
        .finish = finish_pictures,
    };
    dwt_workload load = {0};
    size_t first_sized = count;
    for (size_t i = 0; i < count; i++) {
        dwt_add_to_workload(items[i].image, &load);
        first_sized = load.samples > 0 ? DWT_MIN(first_sized, i) : count;
        dwt_add_input_to_workload(items[i].input, &load);
        dwt_file *file = dwt_file_of_input(items[i].input);
        dwt_retain_file(file);
        if (ticket)
            dwt_ticket_keep_file(ticket, i, file);
    }
    if (dwt_selects_by_work(scheduler->runtime) && !load.on_device && first_sized < count)
        preview_files(scheduler->workers, items + first_sized, count - first_sized, &load);

    dwt_status status = begin_batch(scheduler, &load, count, ticket);
    if (status == DWT_OK) {
        dwt_shared_inputs shared;
        dwt_share_inputs(&shared, scheduler->workers, items, count);
        dwt_run_batch(scheduler, &operation, shared.items ? shared.items : items, count, &load);
        dwt_unshare_inputs(&shared, items, count);
    } else {
        for (size_t i = 0; i < count; i++)
            items[i].status = status;
    }
    status = ticket ? dwt_end_queueing(ticket, scheduler, items) : dwt_end_own_ticket(scheduler, items, count);
    for (size_t i = 0; i < count; i++)
        dwt_release_file(dwt_file_of_input(items[i].input));
    return status;
}
