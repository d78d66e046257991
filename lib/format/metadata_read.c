#include <math.h>

#include "lib/format/boxes.h"
#include "lib/format/metadata.h"
#include "lib/format/tile_index.h"

static dwt_status copy_bytes(dwt_source *source, uint64_t offset, uint64_t size, dwt_bytes *copy)
{
    if (size > DWT_MOST_METADATA_BYTES)
        return dwt_fail(source->diag, DWT_ERROR_UNSUPPORTED, "the box at byte %" PRIu64 " is larger than 1 GiB",
                        offset);
    dwt_reader view;
    DWT_TRY(dwt_source_view(source, offset, size, &view));
    void *bytes = dwt_arena_take(source->arena, view.left, 1);
    if (!bytes)
        return dwt_out_of_memory(source->diag);
    *copy = (dwt_bytes){view.left ? memcpy(bytes, view.next, view.left) : NULL, view.left};
    return DWT_OK;
}

/* Padding is nothing to keep, and the indexes of T.808 hold offsets that are true only of this file. */
static bool is_disposable(uint32_t type)
{
    return type == DWT_TAG('f', 'r', 'e', 'e') || type == DWT_TAG('i', 'p', 't', 'r') ||
           type == DWT_TAG('c', 'i', 'd', 'x') || type == DWT_TAG('f', 'i', 'd', 'x');
}

/* Bytes that trail a file seldom spell a box's type. */
static bool is_plausible_type(uint32_t type)
{
    for (; type; type <<= 8)
        if (type >> 24 < ' ' || type >> 24 > '~')
            return false;
    return true;
}

static bool is_header_box(uint32_t type)
{
    return type == DWT_BOX_REQUIREMENTS || type == DWT_BOX_HEADER || type == DWT_BOX_CODESTREAM_HEADER ||
           type == DWT_BOX_LAYER_HEADER;
}

static bool is_metadata_box(uint32_t type)
{
    return !dwt_is_structural_box(type) && !is_disposable(type);
}

static bool is_either(uint32_t type)
{
    return is_header_box(type) || is_metadata_box(type);
}

/* Copies the wanted boxes of the top level, in order, and counts the codestreams. */
static dwt_status list_boxes(dwt_source *source, bool (*wanted)(uint32_t type), dwt_list *list, uint32_t *codestreams)
{
    const uint64_t end = source->input->size;
    dwt_box box;
    for (uint64_t offset = 0; end - offset >= DWT_BOX_HEADER_SIZE; offset = box.offset + box.size) {
        const bool fits = dwt_read_box_header(source, offset, end, &box);
        if (!fits && box.type && is_plausible_type(box.type) && wanted(box.type))
            dwt_warn(source->diag, "the box at byte %" PRIu64 " is cut short, and is left out", offset);
        if (!fits || !box.type || !is_plausible_type(box.type))
            break;
        *codestreams += box.type == DWT_BOX_CODESTREAM || box.type == DWT_BOX_FRAGMENTS;
        if (!wanted(box.type))
            continue;
        dwt_metadata_box *copy = dwt_list_append(list, sizeof *copy, source->arena);
        if (!copy)
            return dwt_out_of_memory(source->diag);
        dwt_put(&(dwt_writer){(uint8_t *)copy->type, 0}, box.type, 4);
        DWT_TRY(copy_bytes(source, box.offset, box.size, &copy->contents));
    }
    return source->status;
}

/* Moves the first of each known uuid box into its field. */
static bool claim_box(dwt_metadata *metadata, const dwt_metadata_box *box)
{
    static const char exif_preamble[6] = "Exif";
    for (size_t i = 0; dwt_type_of(box) == DWT_BOX_UUID && box->contents.size > DWT_UUID_SIZE && i < DWT_KNOWN_UUIDS;
         i++) {
        dwt_bytes *field = (dwt_bytes *)((char *)metadata + dwt_known_uuids[i].field);
        if (field->size || memcmp(box->contents.data, dwt_known_uuids[i].identifier, DWT_UUID_SIZE) != 0)
            continue;
        *field = (dwt_bytes){(const uint8_t *)box->contents.data + DWT_UUID_SIZE, box->contents.size - DWT_UUID_SIZE};
        /* Some writers keep JPEG's preamble. */
        if (field == &metadata->exif && field->size > sizeof exif_preamble &&
            memcmp(field->data, exif_preamble, sizeof exif_preamble) == 0)
            *field =
                (dwt_bytes){(const uint8_t *)field->data + sizeof exif_preamble, field->size - sizeof exif_preamble};
        return true;
    }
    return false;
}

static dwt_status read_resolution(dwt_source *source, const dwt_box *box, dwt_metadata *metadata)
{
    dwt_reader in;
    DWT_TRY(dwt_source_view(source, box->offset, DWT_MIN(box->size, (uint64_t)DWT_RESOLUTION_FIELDS_SIZE), &in));
    double values[2];
    for (size_t i = 0; i < 2; i++) {
        const uint32_t fraction = dwt_get(&in, 4);
        values[i] = fraction & UINT16_MAX ? (double)(fraction >> 16) / (fraction & UINT16_MAX) : 0;
    }
    for (size_t i = 0; i < 2; i++)
        values[i] *= pow(10, (int8_t)dwt_get(&in, 1));
    if (!in.overrun && dwt_is_resolution(values[0]) && dwt_is_resolution(values[1])) {
        metadata->y_resolution = values[0];
        metadata->x_resolution = values[1];
    }
    return DWT_OK;
}

dwt_status dwt_read_file_metadata(const dwt_file *file, dwt_metadata *metadata, dwt_arena *arena, dwt_diag *diag)
{
    *metadata = (dwt_metadata){.struct_size = metadata->struct_size};
    if (!file->brand[0])
        return DWT_OK;
    dwt_source source = dwt_source_of(&file->input, arena, diag);
    const dwt_boxes *found = &file->header->boxes;
    if (found->icc_profile.size)
        DWT_TRY(copy_bytes(&source, found->icc_profile.offset, found->icc_profile.size, &metadata->icc_profile));
    DWT_TRY(read_resolution(&source, &found->display_resolution, metadata));
    DWT_TRY(read_resolution(&source, &found->capture_resolution, metadata));

    dwt_list list = {0};
    uint32_t codestreams = 0;
    DWT_TRY(list_boxes(&source, is_metadata_box, &list, &codestreams));
    dwt_metadata_box *boxes = list.items;
    for (size_t i = 0; i < list.count; i++)
        if (!claim_box(metadata, &boxes[i]))
            boxes[metadata->box_count++] = boxes[i];
    metadata->boxes = boxes;
    return DWT_OK;
}

static dwt_status carry_segments(const dwt_file *file, bool strip, dwt_source *source, dwt_bytes *carried)
{
    dwt_list bytes = {0};
    uint64_t offset = file->header->boxes.codestream.offset + DWT_MARKER_SIZE;
    while (offset < file->header->end) {
        dwt_segment segment;
        DWT_TRY(dwt_read_segment(source, &offset, file->input.size, &segment));
        if (segment.marker != DWT_CRG && (segment.marker != DWT_COM || strip))
            continue;
        if (!dwt_list_reserve(&bytes, segment.fields.left + 4, 1, source->arena))
            return dwt_out_of_memory(source->diag);
        dwt_writer out = {bytes.items, bytes.count};
        const size_t start = dwt_begin_segment(&out, segment.marker);
        dwt_put_bytes(&out, segment.fields.next, segment.fields.left);
        dwt_end_segment(&out, start);
        bytes.count = out.size;
    }
    *carried = (dwt_bytes){bytes.items, bytes.count};
    return DWT_OK;
}

dwt_status dwt_carry_over(const dwt_file *file, bool strip, dwt_draft *draft, dwt_arena *arena, dwt_diag *diag)
{
    dwt_source source = dwt_source_of(&file->input, arena, diag);
    DWT_TRY(carry_segments(file, strip, &source, &draft->carried_segments));
    if (!file->brand[0])
        return DWT_OK;
    dwt_list list = {0};
    uint32_t codestreams = 0;
    DWT_TRY(list_boxes(&source, strip ? is_header_box : is_either, &list, &codestreams));
    if (codestreams > 1)
        return dwt_fail(diag, DWT_ERROR_UNSUPPORTED, "the file has %u codestreams, and only the first could be kept",
                        codestreams);
    draft->metadata.boxes = list.items;
    draft->metadata.box_count = list.count;
    if (file->header->boxes.image_header.offset)
        draft->carried_brand = strcmp(file->brand, "jpx ") == 0 ? DWT_BRAND_JPX : DWT_BRAND_JP2;
    return DWT_OK;
}
