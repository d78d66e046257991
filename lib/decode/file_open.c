#include "lib/decode/file_open.h"

#include <stdlib.h>

#include "lib/decode/file.h"
#include "lib/decode/input.h"
#include "lib/format/markers/tile_headers.h"
#include "lib/format/packets/packet_index.h"
#include "lib/format/pages.h"

enum {
    DEFAULT_INDEX_MEMORY = 256 << 20,
    UPLOAD_SIZE = 16 << 20, /* at a time, since a file behind a callback passes through a buffer */
};

static dwt_status copy_to_device(dwt_file *file, dwt_worker *first, dwt_diag *diag)
{
    dwt_parsed_file *parsed = &file->parsed;
    dwt_device_bytes *copy = &file->copy;
    const uint64_t size = parsed->input.size;
    const dwt_page *page = dwt_page_of(&parsed->input);
    const uint64_t start = page ? page->start / DWT_CODED_MARGIN * DWT_CODED_MARGIN : 0;
    const bool *is_cancelled = &first->runtime->is_cancelled;
    void *bytes;
    DWT_TRY(dwt_select_allocator(first, DWT_MEMORY_DEVICE, &copy->backend));
    DWT_TRY(copy->backend->allocate(file->device, DWT_MEMORY_DEVICE,
                                    DIVANDRND(size - start, DWT_CODED_MARGIN) * DWT_CODED_MARGIN, &bytes, diag));
    copy->device = file->device;
    copy->bytes = bytes;
    copy->start = start;
    dwt_arena *scratch = &first->trial_arena;
    dwt_arena_reset(scratch);
    dwt_source source = dwt_source_of(&parsed->input, scratch, diag);
    for (uint64_t offset = start; offset < size; offset += UPLOAD_SIZE) {
        DWT_TRY(dwt_check_cancel(is_cancelled, diag));
        dwt_reader in;
        DWT_TRY(dwt_source_view(&source, offset, UPLOAD_SIZE, &in));
        DWT_TRY(copy->backend->copy(copy->device, copy->bytes + (offset - start), in.next, in.left, diag));
    }
    parsed->device_bytes = copy->bytes - start; /* so that the file's offsets apply */
    parsed->has_device_margin = true;

    /* Packet headers are far quicker to read now than from the device. A fault is for a decode to report. */
    const uint32_t tiles = parsed->frame.tiles_across * parsed->frame.tiles_down;
    for (uint32_t tile = 0; tile < tiles; tile++) {
        DWT_TRY(dwt_check_cancel(is_cancelled, diag));
        dwt_arena_reset(scratch);
        dwt_diag ignored = {0};
        bool was_indexed;
        source = dwt_source_of(&parsed->input, scratch, &ignored);
        dwt_select_from_index(parsed, tile, NULL, 0, &(dwt_job){.arena = scratch}, &source, &was_indexed);
    }
    dwt_read_from_device(&parsed->input, copy);
    return DWT_OK;
}

/*
 * The strict way comes first, since only that may take the tile-parts from TLM. Damage is no cut: where an SOT is out
 * of place, nothing says which of the bytes before it are right.
 */
static dwt_status index_what_is_there(dwt_parsed_file *parsed, dwt_arena *arena, dwt_diag *diag)
{
    const bool is_partial = parsed->partial;
    const dwt_status status = dwt_index_tiles(parsed, arena, diag);
    if (is_partial || status != DWT_ERROR_TRUNCATED)
        return status;
    dwt_diag_clear(diag);
    parsed->partial = true;
    DWT_TRY(dwt_index_tiles(parsed, arena, diag));
    parsed->partial = false;
    return DWT_OK;
}

static dwt_status parse(dwt_file *file, dwt_worker *first, const dwt_input *callers, const dwt_file_options *options,
                        dwt_diag *diag)
{
    const uint64_t memory_limit = first->runtime->memory_limit;
    dwt_parsed_file *parsed = &file->parsed;
    dwt_input input;
    const uint8_t *device_bytes;
    DWT_TRY(dwt_await_input(first, callers));
    DWT_TRY(dwt_copy_in_input(first, &input, callers, &device_bytes, &file->arena, diag));
    if (input.file)
        return dwt_invalid(diag, "the input is an open file already");
    DWT_TRY(dwt_open_file(parsed, &input, options->partial, &file->arena, diag));
    parsed->device_bytes = device_bytes;
    parsed->reads_on_caller = options->reads_on_caller;
    DWT_TRY(options->may_be_cut ? index_what_is_there(parsed, &file->arena, diag)
                                : dwt_index_tiles(parsed, &file->arena, diag));
    DWT_TRY(dwt_warn_of_unpicked_pages(parsed, memory_limit, diag));
    const uint64_t wanted = options->max_index_memory ? options->max_index_memory : DEFAULT_INDEX_MEMORY;
    parsed->packets =
        dwt_packet_index_new(parsed->frame.tiles_across * parsed->frame.tiles_down, DWT_MIN(wanted, memory_limit));
    if (!parsed->packets)
        return dwt_out_of_memory(diag);
    return options->copy_to_device ? copy_to_device(file, first, diag) : DWT_OK;
}

dwt_status dwt_make_file(dwt_worker *first, const dwt_input *input, const dwt_file_options *options, dwt_file **result,
                         dwt_diag *diag)
{
    dwt_runtime *runtime = first->runtime;
    dwt_file *file = calloc(1, sizeof *file);
    if (!file)
        return dwt_out_of_memory(diag);
    file->users = 1;
    file->arena.limit = runtime->memory_limit;
    file->device = runtime->options.device;
    const dwt_status status = parse(file, first, input, options, diag);
    if (status == DWT_OK) {
        *result = file;
        return DWT_OK;
    }
    dwt_blame_limit(&file->arena, diag);
    dwt_worker_blame_limit(first, diag);
    dwt_release_file(file);
    return status;
}
