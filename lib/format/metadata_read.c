#include <math.h>

#include "lib/format/boxes/page_boxes.h"
#include "lib/format/markers/comments.h"
#include "lib/format/markers/tile_index.h"
#include "lib/format/metadata.h"

static dwt_status copy_bytes(dwt_source *source, uint64_t offset, uint64_t size, dwt_bytes *copy)
{
    if (size > DWT_MOST_METADATA_BYTES)
        return dwt_fail_at(source->diag, DWT_ERROR_UNSUPPORTED, offset,
                           "the box at byte %" PRIu64 " is larger than 1 GiB", offset);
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

/* A box within a header box that says what the samples are. Any other there is metadata. */
static bool describes_picture(uint32_t type)
{
    static const uint32_t types[] = {DWT_BOX_IMAGE_HEADER,
                                     DWT_BOX_DEPTHS,
                                     DWT_BOX_COLOUR,
                                     DWT_BOX_PALETTE,
                                     DWT_BOX_MAPPING,
                                     DWT_BOX_CHANNELS,
                                     DWT_BOX_CAPTURE_RESOLUTION,
                                     DWT_BOX_DISPLAY_RESOLUTION,
                                     DWT_BOX_OPACITY,
                                     DWT_BOX_REGISTRATION,
                                     DWT_BOX_PIXEL_FORMAT};
    for (size_t i = 0; i < DWT_COUNT(types); i++)
        if (type == types[i])
            return true;
    return false;
}

static dwt_status add_box(dwt_source *source, uint32_t type, dwt_bytes contents, dwt_list *list)
{
    dwt_metadata_box *box = dwt_list_append(list, sizeof *box, source->arena);
    if (!box)
        return dwt_out_of_memory(source->diag);
    dwt_put(&(dwt_writer){(uint8_t *)box->type, 0}, type, 4);
    box->contents = contents;
    return DWT_OK;
}

static dwt_status copy_box(dwt_source *source, const dwt_box *box, dwt_list *list)
{
    dwt_bytes contents;
    DWT_TRY(copy_bytes(source, box->offset, box->size, &contents));
    return add_box(source, box->type, contents, list);
}

/*
 * Parts a header box. What describes the picture goes to `kept`, which has room for all of the box or only counts, and
 * the rest to `metadata` unless that is NULL. Opening the file has bounded the depth, but not of boxes past the
 * codestream.
 */
static dwt_status sift_header(dwt_source *source, const dwt_box *header, unsigned depth, dwt_writer *kept,
                              dwt_list *metadata)
{
    const uint64_t end = header->offset + header->size;
    dwt_box box;
    for (uint64_t offset = header->offset; end - offset >= DWT_BOX_HEADER_SIZE && depth < DWT_MOST_BOX_DEPTH &&
                                           dwt_read_box_header(source, offset, end, &box);
         offset = box.offset + box.size) {
        if (dwt_holds_header_boxes(box.type)) {
            const size_t start = dwt_begin_box(kept, box.type);
            DWT_TRY(sift_header(source, &box, depth + 1, kept, metadata));
            dwt_end_box(kept, start);
        } else if (describes_picture(box.type)) {
            dwt_reader in = {0};
            if (kept->bytes)
                DWT_TRY(dwt_source_view(source, box.offset, box.size, &in));
            const size_t start = dwt_begin_box(kept, box.type);
            dwt_put_bytes(kept, in.next, in.left);
            dwt_end_box(kept, start);
        } else if (metadata && !is_disposable(box.type) && !dwt_is_structural_box(box.type)) {
            DWT_TRY(copy_box(source, &box, metadata));
        }
    }
    return source->status;
}

static dwt_status copy_sifted_header(dwt_source *source, const dwt_box *header, dwt_list *list)
{
    dwt_bytes room;
    DWT_TRY(copy_bytes(source, header->offset, header->size, &room));
    dwt_writer kept = {(uint8_t *)room.data, 0};
    DWT_TRY(sift_header(source, header, 0, &kept, NULL));
    return add_box(source, header->type, (dwt_bytes){room.data, kept.size}, list);
}

static bool is_header_box(uint32_t type)
{
    return type == DWT_BOX_HEADER || type == DWT_BOX_CODESTREAM_HEADER || type == DWT_BOX_LAYER_HEADER;
}

static bool is_metadata_box(dwt_source *source, const dwt_box *box)
{
    return !dwt_is_structural_box(box->type) && !is_disposable(box->type) && !dwt_is_long_palette(source, box);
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

dwt_status dwt_read_file_metadata(const dwt_parsed_file *file, dwt_metadata *metadata, dwt_arena *arena, dwt_diag *diag)
{
    *metadata = (dwt_metadata){.struct_size = metadata->struct_size};
    dwt_source source = dwt_source_of(&file->input, arena, diag);
    DWT_TRY(dwt_read_comments(file, &source, metadata));
    if (!file->brand[0])
        return DWT_OK;
    const dwt_boxes *found = &file->header->boxes;
    if (found->icc_profile.size)
        DWT_TRY(copy_bytes(&source, found->icc_profile.offset, found->icc_profile.size, &metadata->icc_profile));
    DWT_TRY(read_resolution(&source, &found->display_resolution, metadata));
    DWT_TRY(read_resolution(&source, &found->capture_resolution, metadata));

    dwt_list top_level, list = {0};
    DWT_TRY(dwt_list_page_boxes(&source, true, &top_level));
    for (size_t i = 0; i < top_level.count; i++) {
        const dwt_box *box = (const dwt_box *)top_level.items + i;
        if (is_header_box(box->type))
            DWT_TRY(sift_header(&source, box, 0, &(dwt_writer){NULL, 0}, &list));
        else if (is_metadata_box(&source, box))
            DWT_TRY(copy_box(&source, box, &list));
    }
    dwt_metadata_box *boxes = list.items;
    for (size_t i = 0; i < list.count; i++)
        if (!claim_box(metadata, &boxes[i]))
            boxes[metadata->box_count++] = boxes[i];
    metadata->boxes = boxes;
    return DWT_OK;
}

/* CRG, which says where subsampled components lie. */
static dwt_status carry_segments(const dwt_parsed_file *file, dwt_source *source, dwt_bytes *carried)
{
    dwt_list bytes = {0};
    uint64_t offset = file->header->start + DWT_MARKER_SIZE;
    while (offset < file->header->end) {
        dwt_segment segment;
        DWT_TRY(dwt_read_segment(source, &offset, file->input.size, &segment));
        if (segment.marker != DWT_CRG)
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

/* The association of a later page numbers it, and in the new file it is the first. */
static void renumber_association(const dwt_metadata_box *box)
{
    dwt_reader in = {.next = box->contents.data, .left = box->contents.size};
    const uint32_t length = dwt_get(&in, 4);
    if (dwt_type_of(box) != DWT_BOX_ASSOCIATION || dwt_get(&in, 4) != DWT_BOX_NUMBER_LIST)
        return;
    for (size_t entry = DWT_BOX_HEADER_SIZE; entry + 4 <= DWT_MIN(length, box->contents.size); entry += 4)
        dwt_put_at(&(dwt_writer){(uint8_t *)box->contents.data, 0}, entry + 1, 0, 3);
}

/* With `only_header`, just the boxes that say what the samples are. */
static dwt_status carry_boxes(const dwt_parsed_file *file, bool only_header, dwt_source *source, dwt_list *list,
                              dwt_file_spec *spec)
{
    dwt_list top_level;
    bool has_requirements = false;
    /* A header without its image header box is no valid one to carry, so a new one is written in its place. */
    const bool keeps_header = file->header->boxes.image_header.offset;
    if (!keeps_header && (dwt_needs_boxes(file) || file->picture.icc_profile_size))
        return dwt_fail(source->diag, DWT_ERROR_CORRUPT,
                        "the file has no image header box, so its palette or colours cannot be carried over; "
                        "decode it, and encode the result");
    DWT_TRY(dwt_list_page_boxes(source, true, &top_level));
    for (size_t i = 0; i < top_level.count; i++) {
        const dwt_box *box = (const dwt_box *)top_level.items + i;
        has_requirements |= box->type == DWT_BOX_REQUIREMENTS;
        if (!keeps_header && (is_header_box(box->type) || box->type == DWT_BOX_REQUIREMENTS))
            continue;
        if (is_header_box(box->type) && only_header)
            DWT_TRY(copy_sifted_header(source, box, list));
        else if (is_header_box(box->type) || box->type == DWT_BOX_REQUIREMENTS || dwt_is_long_palette(source, box) ||
                 (!only_header && is_metadata_box(source, box)))
            DWT_TRY(copy_box(source, box, list));
    }
    for (size_t i = 0; i < list->count && file->input.page > 0; i++)
        renumber_association((const dwt_metadata_box *)list->items + i);
    if (!keeps_header)
        return DWT_OK;
    /* JPH has ways to state floats and a colour space that plain JP2 lacks. */
    const bool beyond_jp2 =
        spec->coding.components->coder == DWT_CODER_CLASSIC && strcmp(file->brand, "jph ") == 0 &&
        (file->header->boxes.space.method > DWT_COLR_RESTRICTED_ICC || dwt_has_classic_floats(spec));
    spec->carried_brand = beyond_jp2 || strcmp(file->brand, "jpx ") == 0 ? DWT_BRAND_JPX : DWT_BRAND_JP2;
    spec->adds_requirements = beyond_jp2 && !has_requirements;
    return DWT_OK;
}

dwt_status dwt_carry_over(const dwt_parsed_file *file, bool strip, const dwt_metadata *replacement, dwt_file_spec *spec,
                          dwt_arena *arena, dwt_diag *diag)
{
    dwt_source source = dwt_source_of(&file->input, arena, diag);
    dwt_metadata *metadata = &spec->metadata;
    spec->notes = strip ? (dwt_notes){.maximum = file->notes.maximum} : file->notes;
    DWT_TRY(carry_segments(file, &source, &spec->carried_segments));
    if (!strip)
        DWT_TRY(dwt_read_comments(file, &source, metadata));
    dwt_list list = {0};
    if (file->brand[0])
        DWT_TRY(carry_boxes(file, strip || replacement, &source, &list, spec));
    if (replacement) {
        metadata->xmp = replacement->xmp;
        metadata->exif = replacement->exif;
        metadata->geotiff = replacement->geotiff;
        for (size_t i = 0; i < replacement->box_count; i++)
            DWT_TRY(add_box(&source, dwt_type_of(&replacement->boxes[i]), replacement->boxes[i].contents, &list));
    }
    metadata->boxes = list.items;
    metadata->box_count = list.count;
    return DWT_OK;
}
