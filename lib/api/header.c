/* The entry points of dwt/header.h. */
#include "dwt/header.h"

#include <stdlib.h>

#include "lib/api/context.h"
#include "lib/api/info.h"
#include "lib/decode/input.h"
#include "lib/format/markers/tile_index.h"
#include "lib/format/metadata.h"

enum {
    SPACE_NUMBER_SIZE = 4,
    DEFINITION_SIZE = 6,
};

typedef struct owned_header {
    dwt_header header;
    dwt_info info;
    dwt_arena arena;
} owned_header;

static dwt_status read_colour(dwt_header *header, const dwt_box *box, dwt_source *source)
{
    header->colour_space = UINT32_MAX;
    if (box->size > DWT_MOST_METADATA_BYTES)
        return dwt_fail(source->diag, DWT_ERROR_LIMIT, "the colour box holds more than 1 GiB");
    dwt_reader in;
    DWT_TRY(dwt_source_view(source, box->offset, box->size, &in));
    const bool is_profile = dwt_get(&in, DWT_COLR_FIELDS_SIZE) >> 16 == DWT_COLR_RESTRICTED_ICC;
    if (!is_profile && in.left >= SPACE_NUMBER_SIZE)
        header->colour_space = dwt_get(&in, SPACE_NUMBER_SIZE);
    if (!in.left)
        return DWT_OK;
    void *rest = dwt_arena_take(source->arena, in.left, 1);
    if (!rest)
        return dwt_out_of_memory(source->diag);
    *(is_profile ? &header->icc_profile : &header->colour_parameters) =
        (dwt_bytes){memcpy(rest, in.next, in.left), in.left};
    return DWT_OK;
}

/* The picture that the boxes would describe without those that reorder its channels. */
static dwt_status list_channels(dwt_header *header, dwt_parsed_file file, dwt_source *source)
{
    dwt_boxes boxes = file.header->boxes;
    boxes.channels = boxes.long_palette = (dwt_box){0};
    DWT_TRY(dwt_describe_picture(&file, &boxes, source));
    dwt_channel_source *channels = dwt_arena_take(source->arena, file.picture.channel_count, sizeof *channels);
    if (!channels)
        return dwt_out_of_memory(source->diag);
    for (uint32_t i = 0; i < file.picture.channel_count; i++) {
        const dwt_channel each = file.picture.channels[i];
        channels[i] = (dwt_channel_source){each.component, each.bits, each.is_signed, each.palette};
    }
    header->has_mapping = boxes.palette.offset && boxes.mapping.offset;
    header->channel_count = file.picture.channel_count;
    header->channels = channels;
    return DWT_OK;
}

static dwt_status list_definitions(dwt_header *header, const dwt_box *box, dwt_source *source)
{
    dwt_reader in;
    DWT_TRY(dwt_source_view(source, box->offset, DWT_MIN(box->size, (uint64_t)DEFINITION_SIZE << 16), &in));
    const size_t stated = dwt_get(&in, 2), count = DWT_MIN(stated, in.left / DEFINITION_SIZE);
    dwt_channel_definition *definitions = dwt_arena_take(source->arena, count, sizeof *definitions);
    if (!definitions)
        return dwt_out_of_memory(source->diag);
    for (size_t i = 0; i < count; i++) {
        definitions[i].channel = (uint16_t)dwt_get(&in, 2);
        definitions[i].type = (uint16_t)dwt_get(&in, 2);
        definitions[i].association = (uint16_t)dwt_get(&in, 2);
    }
    header->definition_count = (uint32_t)count;
    header->definitions = definitions;
    return DWT_OK;
}

static dwt_status list_steps(dwt_header *header, const dwt_parsed_file *file, dwt_arena *arena, dwt_diag *diag)
{
    const dwt_stated_step **lists = dwt_arena_take(arena, file->frame.component_count, sizeof(dwt_stated_step *));
    if (!lists)
        return dwt_out_of_memory(diag);
    for (uint32_t c = 0; c < file->frame.component_count; c++) {
        const dwt_component_coding *coding = &file->coding.components[c];
        const uint32_t bands = 3u * coding->levels + 1;
        dwt_stated_step *steps = dwt_arena_take(arena, bands, sizeof *steps);
        if (!steps)
            return dwt_out_of_memory(diag);
        for (uint32_t band = 0; band < bands; band++)
            steps[band] = (dwt_stated_step){coding->steps[band].exponent, coding->steps[band].mantissa};
        lists[c] = steps;
    }
    header->steps = lists;
    return DWT_OK;
}

static dwt_status fill_header(dwt_worker *first, const dwt_input *input, owned_header *owned, dwt_diag *diag)
{
    dwt_header *header = &owned->header;
    dwt_decode_options options;
    dwt_parsed_file file;
    DWT_TRY(dwt_await_input(first, input));
    DWT_TRY(dwt_open_input(first, &file, &options, input, NULL, &owned->arena, diag));
    DWT_TRY(dwt_describe_file(&file, &owned->info, &owned->arena, diag));
    *header = (dwt_header){.info = &owned->info, .start = file.header->start, .end = file.header->end};
    DWT_TRY(list_steps(header, &file, &owned->arena, diag));

    /* Opening the file has given the warnings. */
    dwt_diag quiet = {0};
    dwt_source source = dwt_source_of(&file.input, &owned->arena, &quiet);
    const dwt_box *image_header = &file.header->boxes.image_header;
    const uint64_t size = image_header->size >= sizeof size ? dwt_source_word(&source, image_header->offset) : 0;
    header->boxed_size = (dwt_extent){(uint32_t)size, (uint32_t)(size >> 32)};
    dwt_status status = read_colour(header, &file.header->boxes.plain_colour, &source);
    if (status == DWT_OK)
        status = list_channels(header, file, &source);
    if (status == DWT_OK)
        status = list_definitions(header, &file.header->boxes.channels, &source);
    dwt_diag_inherit(diag, &quiet);
    return status;
}

static dwt_status read_header(dwt_context *context, const dwt_input *input, dwt_header **header)
{
    dwt_diag *diag = &context->runtime.diag;
    if (!header)
        return dwt_invalid(diag, "the place for the header is NULL");
    *header = NULL;
    owned_header *owned = calloc(1, sizeof *owned);
    if (!owned)
        return dwt_out_of_memory(diag);
    owned->arena.limit = context->runtime.memory_limit;
    const dwt_status status = fill_header(dwt_first_worker(context), input, owned, diag);
    if (status == DWT_OK) {
        *header = &owned->header;
        return DWT_OK;
    }
    dwt_blame_limit(&owned->arena, diag);
    dwt_header_free(&owned->header);
    return status;
}

dwt_status dwt_header_read(dwt_context *context, const dwt_input *input, dwt_header **header)
{
    return DWT_CALL(context, read_header(context, input, header));
}

void dwt_header_free(dwt_header *header)
{
    if (header)
        dwt_arena_release(&((owned_header *)header)->arena);
    free(header);
}
