/* Finds the boxes that bear on the picture, and passes over all others. */
#include "lib/format/boxes/boxes.h"

static uint32_t field_of(dwt_source *source, const dwt_box *box, uint64_t position)
{
    return position + 4 <= box->size ? (uint32_t)(dwt_source_word(source, box->offset + position) >> 32) : 0;
}

static dwt_status read_colour(dwt_source *source, const dwt_box *box, dwt_boxes *boxes)
{
    dwt_reader in;
    DWT_TRY(dwt_source_view(source, box->offset, DWT_MIN(box->size, (uint64_t)DWT_COLR_MOST_SIZE), &in));
    const dwt_colour_space space = dwt_read_colour_space(in);
    const bool is_profile = space.method == DWT_COLR_RESTRICTED_ICC || space.method == DWT_COLR_ANY_ICC;
    if (is_profile && !boxes->icc_profile.offset && box->size > DWT_COLR_FIELDS_SIZE)
        boxes->icc_profile = (dwt_box){box->type, box->offset + DWT_COLR_FIELDS_SIZE, box->size - DWT_COLR_FIELDS_SIZE};
    if (!boxes->plain_colour.offset && (space.method == DWT_COLR_ENUMERATED || space.method == DWT_COLR_RESTRICTED_ICC))
        boxes->plain_colour = *box;
    if (!boxes->space.method || (boxes->space.colour == DWT_COLOUR_UNKNOWN && space.colour != DWT_COLOUR_UNKNOWN))
        boxes->space = space;
    return DWT_OK;
}

/* The brand reaches terminals and JSON, so it is kept to plain letters and digits. */
static void read_brand(dwt_source *source, const dwt_box *box, dwt_boxes *boxes)
{
    const uint32_t brand = field_of(source, box, 0);
    for (unsigned i = 0; i < 4; i++) {
        const int letter = (int)(brand >> (24 - 8 * i) & 0xFF);
        const bool plain = letter == ' ' || (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z');
        boxes->brand[i] = (char)(plain ? letter : '?');
    }
}

/* T.801 M.11.7.8: after a count, each channel's index and format, of which 0 is the plain integer. */
static dwt_status read_pixel_format(dwt_source *source, const dwt_box *box, dwt_boxes *boxes)
{
    for (uint64_t position = 2; position + 4 <= box->size; position += 4) {
        const uint32_t format = field_of(source, box, position) & UINT16_MAX;
        const bool is_float = format == DWT_PXFM_HALF || format == DWT_PXFM_SINGLE;
        if (!is_float && format & DWT_PXFM_KIND)
            return dwt_fail(source->diag, DWT_ERROR_UNSUPPORTED,
                            "fixed-point samples, and floating-point ones but IEEE half and single, are not supported "
                            "(a pxfm box states 0x%04X)",
                            format);
        boxes->states_floats |= is_float;
    }
    return DWT_OK;
}

static void keep_first(dwt_box *kept, const dwt_box *box)
{
    if (!kept->offset)
        *kept = *box;
}

bool dwt_is_long_palette(dwt_source *source, const dwt_box *box)
{
    dwt_reader in;
    return box->type == DWT_BOX_UUID && box->size > DWT_UUID_SIZE &&
           dwt_source_view(source, box->offset, DWT_UUID_SIZE, &in) == DWT_OK && in.left == DWT_UUID_SIZE &&
           memcmp(in.next, DWT_LONG_PALETTE_UUID, DWT_UUID_SIZE) == 0;
}

static dwt_status note_box(dwt_source *source, const dwt_box *box, dwt_boxes *boxes)
{
    switch (box->type) {
    case DWT_BOX_FILE_TYPE:
        read_brand(source, box, boxes);
        break;
    case DWT_BOX_IMAGE_HEADER:
        keep_first(&boxes->image_header, box);
        break;
    case DWT_BOX_COLOUR:
        return read_colour(source, box, boxes);
    case DWT_BOX_UUID:
        if (dwt_is_long_palette(source, box))
            keep_first(&boxes->long_palette,
                       &(dwt_box){box->type, box->offset + DWT_UUID_SIZE, box->size - DWT_UUID_SIZE});
        break;
    case DWT_BOX_PALETTE:
        keep_first(&boxes->palette, box);
        break;
    case DWT_BOX_MAPPING:
        keep_first(&boxes->mapping, box);
        break;
    case DWT_BOX_CHANNELS:
        keep_first(&boxes->channels, box);
        break;
    case DWT_BOX_CAPTURE_RESOLUTION:
        keep_first(&boxes->capture_resolution, box);
        break;
    case DWT_BOX_DISPLAY_RESOLUTION:
        keep_first(&boxes->display_resolution, box);
        break;
    case DWT_BOX_CODESTREAM:
        keep_first(&boxes->codestream, box);
        break;
    case DWT_BOX_PIXEL_FORMAT:
        return read_pixel_format(source, box, boxes);
    default:
        break;
    }
    return DWT_OK;
}

bool dwt_read_box_header(dwt_source *source, uint64_t offset, uint64_t end, dwt_box *box)
{
    const uint64_t header = dwt_source_word(source, offset);
    uint64_t length = header >> 32;
    *box = (dwt_box){.type = (uint32_t)header, .offset = offset + DWT_BOX_HEADER_SIZE};
    if (length == 1) {
        length = dwt_source_word(source, box->offset);
        box->offset += 8;
    }
    const bool fits = length >= box->offset - offset && length <= end - offset;
    if (box->offset > end || (!fits && length != 0 && box->type != DWT_BOX_CODESTREAM))
        return false;
    box->size = (fits ? offset + length : end) - box->offset;
    return true;
}

bool dwt_has_signature(dwt_source *source, uint64_t offset)
{
    return dwt_source_word(source, offset) == ((uint64_t)DWT_SIGNATURE_BOX_SIZE << 32 | DWT_BOX_SIGNATURE);
}

bool dwt_holds_header_boxes(uint32_t type)
{
    return type == DWT_BOX_HEADER || type == DWT_BOX_CODESTREAM_HEADER || type == DWT_BOX_LAYER_HEADER ||
           type == DWT_BOX_COLOUR_GROUP || type == DWT_BOX_RESOLUTION;
}

static dwt_status read_box(dwt_source *source, const dwt_box *box, unsigned depth, dwt_boxes *boxes)
{
    if (!dwt_holds_header_boxes(box->type))
        return note_box(source, box, boxes);
    if (depth == DWT_MOST_BOX_DEPTH)
        return dwt_fail(source->diag, DWT_ERROR_CORRUPT, "boxes are nested more than %d deep", DWT_MOST_BOX_DEPTH);
    const uint64_t end = box->offset + box->size;
    dwt_box inner;
    for (uint64_t offset = box->offset; end - offset >= DWT_BOX_HEADER_SIZE; offset = inner.offset + inner.size) {
        const bool fits = dwt_read_box_header(source, offset, end, &inner);
        DWT_TRY(source->status);
        if (!fits) {
            dwt_warn(source->diag, "the box at byte %" PRIu64 " does not fit in the one around it; skipped", offset);
            break;
        }
        DWT_TRY(read_box(source, &inner, depth + 1, boxes));
    }
    return source->status;
}

/* In JPX the jp2h box holds only the defaults for a codestream's and a layer's own header boxes, so it comes last. */
dwt_status dwt_read_boxes(dwt_source *source, const dwt_list *top_level, dwt_boxes *boxes)
{
    const dwt_box *list = top_level->items;
    const char *elsewhere = NULL;
    *boxes = (dwt_boxes){.brand = "jp2 ", .space = DWT_NO_COLOUR_SPACE};
    for (size_t i = 0; i < top_level->count; i++) {
        if (list[i].type == DWT_BOX_FRAGMENTS || list[i].type == DWT_BOX_MOVIE)
            elsewhere =
                list[i].type == DWT_BOX_MOVIE ? "the frames of Motion JPEG 2000" : "codestreams in fragments (JPX)";
        if (list[i].type != DWT_BOX_HEADER)
            DWT_TRY(read_box(source, &list[i], 0, boxes));
    }
    for (size_t i = 0; i < top_level->count; i++)
        if (list[i].type == DWT_BOX_HEADER)
            DWT_TRY(read_box(source, &list[i], 0, boxes));
    if (boxes->codestream.offset)
        return DWT_OK;
    if (elsewhere)
        return dwt_fail(source->diag, DWT_ERROR_UNSUPPORTED, "%s are not supported", elsewhere);
    return dwt_fail_at(source->diag, DWT_ERROR_TRUNCATED, source->input->size,
                       "the file ends at byte %" PRIu64 ", before any codestream box", source->input->size);
}
