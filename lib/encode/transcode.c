#include "lib/encode/transcode.h"

#include <inttypes.h>

#include "lib/base/sized.h"
#include "lib/decode/input.h"
#include "lib/encode/profile.h"
#include "lib/encode/tiles.h"
#include "lib/format/metadata.h"
#include "lib/format/pages.h"
#include "lib/format/syntax.h"
#include "lib/schedule/submit.h"

typedef struct transcoding {
    dwt_encoding encoding; /* its item, spec and sink */
    dwt_transcode_options options;
    dwt_parsed_file file;
    bool warned_of_layers;
} transcoding;

/* Of the styles, only the causal one bears on which samples a pass codes, and only it means anything to both coders. */
static dwt_status recast(dwt_tile_coding *to, const dwt_tile_coding *from, const transcoding *picture, dwt_arena *arena,
                         dwt_diag *diag)
{
    const uint32_t components = picture->file.frame.component_count;
    *to = *from;
    to->layers = 1;
    to->components = dwt_arena_take(arena, components, sizeof *to->components);
    to->progressions = dwt_arena_take(arena, from->progression_count, sizeof *to->progressions);
    if (!to->components || !to->progressions)
        return dwt_out_of_memory(diag);
    for (uint32_t c = 0; c < components; c++) {
        to->components[c] = from->components[c];
        to->components[c].coder = picture->options.coder;
        to->components[c].style &= DWT_STYLE_CAUSAL;
    }
    for (uint32_t i = 0; i < from->progression_count; i++) {
        to->progressions[i] = from->progressions[i];
        to->progressions[i].layer_end = DWT_MIN(from->progressions[i].layer_end, 1u);
    }
    return DWT_OK;
}

static dwt_status copy_in_options(dwt_transcode_options *options, const dwt_transcode_options *callers, dwt_diag *diag)
{
    *options = (dwt_transcode_options)DWT_TRANSCODE_DEFAULTS;
    if (callers)
        DWT_TRY(dwt_copy_in(options, callers, "dwt_transcode_options", diag));
    if ((unsigned)options->coder > DWT_CODER_CLASSIC || (unsigned)options->container > DWT_CONTAINER_BARE)
        return dwt_invalid(diag, "the coder or the container is not a valid one");
    return DWT_OK;
}

/* Finds the division that gives as many tile-parts as the file has. Those of layers become one along with them. */
static void keep_tile_parts(dwt_file_spec *spec, const dwt_parsed_file *file, const dwt_diag *diag)
{
    static const dwt_tile_parts divisions[] = {DWT_TILE_PARTS_BY_RESOLUTION, DWT_TILE_PARTS_BY_COMPONENT,
                                               DWT_TILE_PARTS_BY_LAYER};
    const uint64_t tiles = (uint64_t)file->frame.tiles_across * file->frame.tiles_down;
    if (file->tile_parts <= tiles)
        return;
    dwt_file_spec original = {.frame = file->frame, .coding = file->coding};
    for (size_t i = 0; i < DWT_COUNT(divisions) && !file->tiles_differ && !spec->tile_parts; i++) {
        original.tile_parts = divisions[i];
        if (tiles * dwt_parts_per_tile(&original) == file->tile_parts)
            spec->tile_parts = divisions[i];
    }
    if (!spec->tile_parts) {
        spec->tile_parts = file->tiles_differ ? DWT_TILE_PARTS_NONE : DWT_TILE_PARTS_BY_RESOLUTION;
        dwt_verbose(diag, "the tiles are divided into other tile-parts than before");
    }
    if (dwt_parts_per_tile(spec) > DWT_MAX_TILE_PARTS || tiles * dwt_parts_per_tile(spec) > DWT_MOST_LISTED_PARTS)
        spec->tile_parts = DWT_TILE_PARTS_NONE;
}

/* Recoding changes the bytes, on which most profiles put a ceiling. */
static void keep_profile(dwt_file_spec *spec, const dwt_parsed_file *file, const dwt_diag *diag)
{
    const bool was_classic = !(file->profile & DWT_RSIZ_HAS_CAP);
    const uint32_t rsiz = was_classic ? file->profile : file->former_profile;
    if (!rsiz || rsiz >= DWT_RSIZ_HAS_CAP)
        return;
    const bool is_ht = spec->coding.components->coder == DWT_CODER_HT;
    spec->rsiz = is_ht || dwt_is_sure_to_conform(spec, rsiz) ? rsiz : 0;
    if (is_ht && was_classic && dwt_is_cinema_rsiz(rsiz))
        dwt_warn(diag, "as HT this is no longer a cinema frame");
    if (!spec->rsiz)
        dwt_warn(diag, "the file no longer states its profile (Rsiz 0x%04X), which it may not meet", rsiz);
}

static dwt_status spec_like_file(transcoding *picture, dwt_arena *arena, dwt_diag *diag)
{
    const dwt_parsed_file *file = &picture->file;
    const uint32_t tiles = file->frame.tiles_across * file->frame.tiles_down;
    dwt_file_spec *spec = &picture->encoding.spec;
    *spec = (dwt_file_spec){
        .container = picture->options.container,
        .colour = dwt_stated_colour(file->picture.space.colour, file->picture.alpha, file->frame.component_count),
        .alpha = file->picture.alpha,
        .frame = file->frame,
        .plt = file->markers & DWT_MARKERS_PLT,
        .tlm = file->markers & DWT_MARKERS_TLM,
        .tiles_differ = file->tiles_differ,
    };
    DWT_TRY(recast(&spec->coding, &file->coding, picture, arena, diag));
    keep_tile_parts(spec, file, diag);
    keep_profile(spec, file, diag);
    dwt_metadata replacement = DWT_METADATA_DEFAULTS;
    if (picture->options.metadata)
        DWT_TRY(dwt_copy_in(&replacement, picture->options.metadata, "dwt_metadata", diag));
    DWT_TRY(dwt_check_metadata(&replacement, diag));
    DWT_TRY(dwt_carry_over(file, picture->options.strip, picture->options.metadata ? &replacement : NULL, spec, arena,
                           diag));
    if (file->brand[0] && spec->container == DWT_CONTAINER_BARE && !picture->options.strip) {
        if (dwt_needs_boxes(file))
            return dwt_fail(
                diag, DWT_ERROR_UNSUPPORTED,
                "without its boxes the codestream would show other colours; keep them, or ask to strip them");
        dwt_warn(diag, "a bare codestream cannot hold the boxes: colour space, alpha and metadata are left out");
    }
    spec->part_lengths = dwt_arena_take_zeroed(arena, (size_t)tiles * dwt_parts_per_tile(spec), sizeof(uint64_t));
    return spec->part_lengths ? DWT_OK : dwt_out_of_memory(diag);
}

static bool involves_classic(const dwt_parsed_file *file, const dwt_transcode_options *options)
{
    return file->coding.components->coder != DWT_CODER_HT || options->coder != DWT_CODER_HT;
}

static dwt_status open_picture(dwt_worker *worker, dwt_item *item, const void *request)
{
    const dwt_transcode_item *callers = request;
    transcoding *picture = (transcoding *)item;
    dwt_parsed_file *file = &picture->file;
    dwt_diag *diag = &item->diag;
    dwt_decode_options everything;
    DWT_TRY(dwt_sink_open(&picture->encoding.sink, callers->output, diag));
    DWT_TRY(dwt_sink_check_memory(&picture->encoding.sink, worker, diag));
    DWT_TRY(copy_in_options(&picture->options, callers->options, diag));
    DWT_TRY(dwt_open_input(worker, file, &everything, callers->input, NULL, &worker->arena, diag));
    DWT_TRY(dwt_check_pixel_limit(worker->runtime, dwt_rect_width(file->frame.area), dwt_rect_height(file->frame.area),
                                  diag));
    if (dwt_frame_is_wide(&file->frame))
        return dwt_fail(
            diag, DWT_ERROR_UNSUPPORTED,
            "32-bit floats and integers of more than %d bits cannot be transcoded: only the HT coder takes them",
            DWT_MAX_FUSED_BITS);
    /* A transcode leaves out nothing, and reads each packet once. */
    if (file->partial)
        return dwt_invalid(diag, "a file that was opened as partial cannot be transcoded");
    file->packets = NULL;
    file->is_for_device = worker->runtime->backend->memory == DWT_MEMORY_DEVICE;
    DWT_TRY(dwt_index_tiles(file, &worker->arena, diag));
    uint32_t pages;
    DWT_TRY(dwt_count_unpicked_pages(file, worker->runtime->memory_limit, &pages, diag));
    if (pages > 1)
        return dwt_fail(diag, DWT_ERROR_UNSUPPORTED,
                        "the file holds %u pictures, and only one could be kept; see dwt_pages_find()", pages);
    DWT_TRY(dwt_scan_tile_headers(file, &worker->arena, diag));
    DWT_TRY(spec_like_file(picture, &worker->arena, diag));
    dwt_sink_begin(&picture->encoding.sink, &picture->encoding.spec);
    dwt_count_tiles(item, &file->frame);
    item->classic = involves_classic(file, &picture->options);
    item->serial = !file->input.data;
    return DWT_OK;
}

static dwt_status read_tile(dwt_slot *slot)
{
    const transcoding *picture = (const transcoding *)slot->item;
    slot->job.new_coder = picture->options.coder;
    return dwt_read_tile(&picture->file, slot->number, NULL, 0, &slot->job, &slot->diag);
}

/* Checks the outcome, and points the plan at the coding that the blocks have now. */
static dwt_status accept_blocks(dwt_slot *slot, transcoding *picture, dwt_diag *diag)
{
    dwt_plan *plan = &slot->job.plan;
    if (slot->job.stray_bytes)
        return dwt_fail(diag, DWT_ERROR_CORRUPT, "tile %u: %" PRIu64 " bytes follow its last packet, and would be lost",
                        slot->number, slot->job.stray_bytes);
    for (uint32_t block = 0; block < plan->block_count; block++) {
        if (slot->job.blocks[block].damaged)
            return dwt_fail_block(diag, DWT_ERROR_CORRUPT, plan, slot->number, block, "is damaged");
        if (slot->job.blocks[block].inexact)
            return dwt_fail_block(diag, DWT_ERROR_UNSUPPORTED, plan, slot->number, block,
                                  "cannot be stated exactly by the other coder, so samples would change");
    }
    if (plan->coding->layers > 1 && !picture->warned_of_layers)
        dwt_warn(diag, "the %u quality layers are merged into one", plan->coding->layers);
    picture->warned_of_layers |= plan->coding->layers > 1;

    dwt_tile_coding *coding = &picture->encoding.spec.coding;
    if (dwt_has_own_coding(&picture->file, plan)) {
        coding = dwt_arena_take(slot->job.arena, 1, sizeof *coding);
        DWT_TRY(coding ? recast(coding, plan->coding, picture, slot->job.arena, diag) : dwt_out_of_memory(diag));
    }
    plan->coding = coding;
    for (uint32_t c = 0; c < plan->component_count; c++)
        plan->components[c].coding = &coding->components[c];
    return DWT_OK;
}

static void recode_group(dwt_worker *worker)
{
    dwt_for_each_job(worker, read_tile);
    dwt_drop_failed_jobs(worker);
    if (!dwt_submit_group(worker, worker->runtime->backend->recode))
        return;
    for (size_t i = 0; i < worker->count; i++)
        accept_blocks(worker->slots[i], (transcoding *)worker->slots[i]->item, &worker->slots[i]->item->diag);
    dwt_write_tile_headers(worker, (dwt_job_range){0, worker->count});
    dwt_write_tile_bytes(worker);
}

/*
 * Only a file's header says how much work it is. The first that can be read speaks for the batch, so that the others
 * are opened just once, and on their workers' threads. The classic coder, on either side, is most of that work.
 */
static void preview_files(dwt_worker *first, const dwt_transcode_item *items, size_t count, dwt_workload *load)
{
    if (count == 1 && !dwt_selects_by_work(first->runtime))
        return;
    for (size_t i = 0; i < count && load->samples == 0; i++) {
        dwt_diag ignored = {0};
        dwt_transcode_options options;
        dwt_decode_options everything;
        dwt_parsed_file file;
        if (copy_in_options(&options, items[i].options, &ignored) == DWT_OK &&
            dwt_open_input(first, &file, &everything, items[i].input, NULL, &first->arena, &ignored) == DWT_OK) {
            load->samples = (double)dwt_rect_area(file.frame.area) * file.frame.component_count * (double)(count - i);
            load->kind = involves_classic(&file, &options) ? DWT_WORK_CLASSIC : load->kind;
        }
        dwt_arena_reset(&first->arena);
    }
}

static dwt_status begin_batch(dwt_worker *first, const dwt_transcode_item *items, size_t count, dwt_workload *load)
{
    for (size_t i = 0; i < count; i++) {
        dwt_transcode_options options;
        dwt_add_input_to_workload(items[i].input, load);
        load->on_device |= dwt_is_device_output(items[i].output);
        /* To the scheduler, writing HT adds little to a decode. Writing classic blocks takes an encoder's memory. */
        if (copy_in_options(&options, items[i].options, &(dwt_diag){0}) == DWT_OK && options.coder != DWT_CODER_HT) {
            load->kind = DWT_WORK_CLASSIC;
            load->encodes = true;
        }
    }
    /* Device memory settles the back end, and its headers can be read only once the caller's stream has ended. */
    if (!load->on_device)
        preview_files(first, items, count, load);
    DWT_TRY(dwt_select_backend(first, load));
    DWT_TRY(dwt_await_stream(first));
    if (load->on_device)
        preview_files(first, items, count, load);
    return DWT_OK;
}

dwt_status dwt_transcode_pictures(dwt_scheduler *scheduler, dwt_transcode_item *items, size_t count)
{
    static const dwt_operation operation = {
        .request_size = sizeof(dwt_transcode_item),
        .status_offset = offsetof(dwt_transcode_item, status),
        .item_size = sizeof(transcoding),
        .open = open_picture,
        .run_group = recode_group,
        .finish = dwt_close_files,
    };
    dwt_workload load = {.kind = DWT_WORK_HT, .transcodes = true};
    const dwt_status status = begin_batch(scheduler->workers, items, count, &load);
    if (status == DWT_OK)
        return dwt_run_batch(scheduler, &operation, items, count, &load);
    for (size_t i = 0; i < count; i++)
        items[i].status = status;
    return status;
}
