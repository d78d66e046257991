/*
 * A tile's bytes do not depend on its neighbours. So each is encoded as a picture of one tile, at its place on the
 * reference grid and with the file's coding, and its tile-parts are appended to the file.
 */
#include "lib/encode/tile_writer.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/sized.h"
#include "lib/encode/encode.h"
#include "lib/encode/rate_control.h"
#include "lib/encode/settings.h"
#include "lib/schedule/image.h"

enum {
    RSIZ_PROFILE_1 = 2
};

typedef struct tile_request {
    const dwt_tile_writer *writer;
    const dwt_image *image;
    uint32_t tile;
    dwt_output output;
    uint8_t *bytes; /* its tile-parts */
    size_t size;
    dwt_status status;
} tile_request;

static uint32_t tile_count(const dwt_tile_writer *writer)
{
    return writer->whole.spec.frame.tiles_across * writer->whole.spec.frame.tiles_down;
}

/* The checks of dwt_encode() allow a target only without a step, so they see the 5/3 and the step is set afterwards. */
static dwt_status set_step_aside(dwt_encode_options *options, double *step, dwt_diag *diag)
{
    *step = options->step;
    if (!(*step >= 0 && *step <= 1) || options->wavelet == (*step != 0 ? DWT_USE_53 : DWT_USE_97))
        return dwt_invalid(diag, "in a tile writer, a target cuts the 9/7 at a step of at most 1, or the 5/3 at none");
    if (options->coder != DWT_CODER_CLASSIC)
        return dwt_invalid(diag, "in a tile writer, a target needs the classic coder, not HT");
    options->step = 0;
    options->wavelet = DWT_USE_53;
    return DWT_OK;
}

dwt_status dwt_start_tile_writer(dwt_tile_writer *writer, dwt_runtime *runtime, const dwt_image *picture,
                                 const dwt_encode_options *callers, const dwt_tile_writer_options *writer_options)
{
    dwt_diag *diag = &runtime->diag;
    dwt_tile_writer_options *output = &writer->output;
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    *output = (dwt_tile_writer_options)DWT_TILE_WRITER_DEFAULTS;
    DWT_TRY(dwt_copy_in(output, writer_options, "dwt_tile_writer_options", diag));
    if (callers)
        DWT_TRY(dwt_copy_in(&options, callers, "dwt_encode_options", diag));
    if (!output->write_at)
        return dwt_invalid(diag, "the tile writer has no write_at");
    if (output->rsiz > RSIZ_PROFILE_1 || (output->rsiz && (options.profile || options.coder != DWT_CODER_CLASSIC)))
        return dwt_invalid(diag, "an rsiz must be 1 or 2, and needs the classic coder and no delivery profile");
    if (output->definition_count > UINT16_MAX || (output->definition_count && !output->definitions))
        return dwt_invalid(diag, "the list of channel definitions is NULL, or longer than %d", UINT16_MAX);
    if (options.no_data.rule != DWT_NO_DATA_UNSTATED)
        return dwt_fail(diag, DWT_ERROR_UNSUPPORTED, "a tile writer does not support a no-data value");
    const bool is_cut = !options.profile && (options.layer_unit || dwt_has_target(&options));
    if (is_cut)
        DWT_TRY(set_step_aside(&options, &writer->step, diag));

    /* A frame of film is a bare codestream, and the profile's rules are for that. */
    const dwt_container container = options.container;
    if (options.profile && options.profile != DWT_PROFILE_NDNP && container == DWT_CONTAINER_BOXES)
        options.container = DWT_CONTAINER_BARE;

    dwt_encoding *whole = &writer->whole;
    DWT_TRY(dwt_specify_file(runtime, whole, picture, &options, &writer->arena, diag));
    if (options.profile && tile_count(writer) > 1)
        return dwt_fail(diag, DWT_ERROR_UNSUPPORTED, "a tile writer supports a delivery profile only with one tile");
    if (is_cut)
        dwt_set_step(&whole->spec, writer->step);
    else
        writer->step = dwt_step_of(&whole->spec, &whole->options);
    whole->spec.container = container;
    if (output->rsiz)
        whole->spec.rsiz = output->rsiz;
    whole->spec.defines_channels = output->defines_channels;
    whole->spec.definition_count = output->definition_count;
    whole->spec.definitions = output->definitions;
    writer->head_size = dwt_head_size(&whole->spec);
    return DWT_OK;
}

/* A picture of one tile is written in one piece. */
static bool keep_bytes(void *user, uint64_t offset, const void *bytes, size_t size)
{
    (void)offset;
    tile_request *request = user;
    free(request->bytes);
    request->bytes = malloc(size);
    request->size = size;
    return request->bytes && memcpy(request->bytes, bytes, size);
}

static dwt_status check_tile(const dwt_image *image, const dwt_image *whole, const dwt_frame *frame, uint32_t tile,
                             dwt_diag *diag)
{
    if (image->components != frame->component_count || image->on_rows)
        return dwt_invalid(diag, "tile %u needs %u components in memory", tile, frame->component_count);
    for (uint32_t c = 0; c < image->components; c++) {
        const dwt_plane plane = dwt_plane_of(image, c);
        const dwt_sampling sampling = frame->components[c];
        const dwt_rect area = dwt_rect_subsample(frame->area, sampling.dx, sampling.dy);
        const dwt_plane model = dwt_plane_of(whole, c);
        const bool has_size = plane.width == dwt_rect_width(area) && plane.height == dwt_rect_height(area) &&
                              plane.dx == sampling.dx && plane.dy == sampling.dy;
        const bool has_depth = plane.bits == model.bits && plane.bits <= 8 * dwt_sample_bytes(plane.type) &&
                               (sampling.is_float ? plane.type == model.type
                                                  : !dwt_sample_is_float(plane.type) &&
                                                        dwt_sample_is_signed(plane.type) == sampling.is_signed);
        if (!has_size || !has_depth)
            return dwt_invalid(diag, "component %u of tile %u must be %ux%u, with the picture's depth and subsampling",
                               c, tile, dwt_rect_width(area), dwt_rect_height(area));
    }
    return DWT_OK;
}

/* Gives the tile its part of the file's framing, and of any target in bytes. The other units scale by themselves. */
static void share_sizes(dwt_encoding *picture, const dwt_tile_writer *writer)
{
    dwt_encode_options *options = &picture->options;
    const double share =
        (double)dwt_rect_area(picture->spec.frame.area) / (double)dwt_rect_area(writer->whole.spec.frame.area);
    picture->spec.head_share = (size_t)((double)writer->head_size * share) + 1;
    if (options->max_bytes)
        options->max_bytes = (uint64_t)fmax(fmin((double)options->max_bytes * share, 0x1p62), 1);
    for (uint32_t layer = 0; options->layer_unit == DWT_TARGET_BYTES && layer < options->layers; layer++)
        options->layer_targets[layer] *= share;
}

static dwt_status open_tile(dwt_worker *worker, dwt_item *item, const void *opaque)
{
    tile_request *request = (tile_request *)opaque;
    const dwt_tile_writer *writer = request->writer;
    dwt_encoding *picture = (dwt_encoding *)item;
    dwt_file_spec *spec = &picture->spec;
    dwt_frame *frame = &spec->frame;
    picture->options = writer->whole.options;
    *spec = writer->whole.spec;
    frame->area = dwt_tile_area(frame, request->tile);
    frame->tile_x0 += request->tile % frame->tiles_across * frame->tile_width;
    frame->tile_y0 += request->tile / frame->tiles_across * frame->tile_height;
    frame->tiles_across = frame->tiles_down = 1;
    spec->first_tile = request->tile;
    spec->part_lengths += (size_t)request->tile * dwt_parts_per_tile(spec);

    /* A profile chooses the steps of its one tile, and the head that is written afterwards states them. */
    if (!picture->options.profile) {
        const size_t size = frame->component_count * sizeof(dwt_component_coding);
        if (!(spec->coding.components = dwt_arena_take(&worker->arena, 1, size)))
            return dwt_out_of_memory(&item->diag);
        memcpy(spec->coding.components, writer->whole.spec.coding.components, size);
        picture->has_fixed_step = true;
        picture->fixed_step = writer->step;
        share_sizes(picture, writer);
    }
    DWT_TRY(dwt_sink_open(&picture->sink, &request->output, &item->diag));
    DWT_TRY(dwt_copy_in_image(&picture->image, request->image, &item->diag));
    DWT_TRY(dwt_check_wide_frame(worker->runtime, frame, &item->diag));
    DWT_TRY(check_tile(&picture->image, &writer->whole.image, frame, request->tile, &item->diag));
    DWT_TRY(dwt_check_pixels(worker, &picture->image, &item->diag));
    dwt_plan_encoding(picture);
    return DWT_OK;
}

/* The file is completed once, after its last tile. */
static void leave_open(dwt_worker *worker)
{
    (void)worker;
}

static dwt_status write_at(dwt_tile_writer *writer, uint64_t offset, const void *bytes, size_t size, dwt_diag *diag)
{
    writer->is_broken = !writer->output.write_at(writer->output.user, offset, bytes, size);
    if (writer->is_broken)
        return dwt_fail(diag, DWT_ERROR_IO, "writing %zu bytes at offset %" PRIu64 " failed", size, offset);
    writer->size = DWT_MAX(writer->size, offset + size);
    return DWT_OK;
}

/* `head` has room for the head, if these are the first tiles or the last. */
static dwt_status append_tiles(dwt_tile_writer *writer, const tile_request *requests, size_t count, uint8_t *head,
                               dwt_diag *diag)
{
    const dwt_file_spec *spec = &writer->whole.spec;
    const size_t head_size = head ? dwt_head_size(spec) : 0;
    if (writer->next_tile == 0) {
        dwt_write_head(spec, UINT64_MAX, head);
        DWT_TRY(write_at(writer, 0, head, head_size, diag));
    }
    for (size_t i = 0; i < count; i++, writer->next_tile++)
        DWT_TRY(write_at(writer, writer->size, requests[i].bytes, requests[i].size, diag));
    if (writer->next_tile < tile_count(writer))
        return DWT_OK;
    uint8_t tail[DWT_TAIL_SIZE];
    dwt_write_tail(tail);
    DWT_TRY(write_at(writer, writer->size, tail, sizeof tail, diag));
    if (spec->container == DWT_CONTAINER_BARE && !spec->tlm)
        return DWT_OK;
    dwt_write_head(spec, writer->size, head);
    return write_at(writer, 0, head, head_size, diag);
}

static dwt_status code_and_append(dwt_tile_writer *writer, dwt_scheduler *scheduler, tile_request *requests,
                                  size_t count)
{
    static const dwt_operation operation = {
        .request_size = sizeof(tile_request),
        .status_offset = offsetof(tile_request, status),
        .item_size = sizeof(dwt_encoding),
        .open = open_tile,
        .run_group = dwt_encode_group,
        .run_exclusive = dwt_encode_with_rate_control,
        .finish = leave_open,
    };
    dwt_diag *diag = &scheduler->runtime->diag;
    dwt_workload load = {.encodes = true};
    load.kind = writer->whole.item.classic ? DWT_WORK_CLASSIC : DWT_WORK_HT;
    for (size_t i = 0; i < count; i++)
        dwt_add_to_workload(requests[i].image, &load);
    DWT_TRY(dwt_select_backend(scheduler->workers, &load));
    DWT_TRY(dwt_await_stream(scheduler->workers));
    DWT_TRY(dwt_run_batch(scheduler, &operation, requests, count, &load));

    const bool needs_head = writer->next_tile == 0 || writer->next_tile + count == tile_count(writer);
    uint8_t *head = needs_head ? malloc(dwt_head_size(&writer->whole.spec)) : NULL;
    const dwt_status status =
        needs_head && !head ? dwt_out_of_memory(diag) : append_tiles(writer, requests, count, head, diag);
    free(head);
    return status;
}

dwt_status dwt_add_tiles(dwt_tile_writer *writer, dwt_scheduler *scheduler, const dwt_image *tiles, size_t count)
{
    dwt_diag *diag = &scheduler->runtime->diag;
    if (writer->is_broken)
        return dwt_fail(diag, DWT_ERROR_IO, "an earlier write failed");
    if (count > tile_count(writer) - writer->next_tile)
        return dwt_invalid(diag, "%zu tiles are given, and the file lacks only %u", count,
                           tile_count(writer) - writer->next_tile);
    tile_request *requests = calloc(count, sizeof *requests);
    if (!requests)
        return dwt_out_of_memory(diag);
    for (size_t i = 0; i < count; i++) {
        /* The caller's images may be smaller than ours. */
        const dwt_image *image = (const dwt_image *)((const char *)tiles + i * tiles->struct_size);
        requests[i] = (tile_request){writer, image, writer->next_tile + (uint32_t)i, .output = DWT_OUTPUT_DEFAULTS};
        requests[i].output.write_at = keep_bytes;
        requests[i].output.user = &requests[i];
    }
    const dwt_status status = code_and_append(writer, scheduler, requests, count);
    for (size_t i = 0; i < count; i++)
        free(requests[i].bytes);
    free(requests);
    return status;
}
