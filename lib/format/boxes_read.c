/* Finds the boxes that bear on the picture, and passes over all others. */
#include "lib/format/boxes.h"

enum {
    MOST_DEPTH = 16,
    COLOUR_FIELDS_SIZE = 3,
};

typedef struct box_walk {
    dwt_source *source;
    dwt_boxes *boxes;
    bool has_header, has_fragments;
} box_walk;

static dwt_colour enumerated_colour(uint32_t space)
{
    switch (space) {
    case DWT_SPACE_GREY:
    case DWT_SPACE_BILEVEL:
        return DWT_COLOUR_GREY;
    case DWT_SPACE_SRGB:
    case DWT_SPACE_ESRGB:
    case DWT_SPACE_ROMM_RGB:
        return DWT_COLOUR_RGB;
    case DWT_SPACE_SYCC:
    case DWT_SPACE_ESYCC:
        return DWT_COLOUR_YCC;
    case DWT_SPACE_CMYK:
        return DWT_COLOUR_CMYK;
    case DWT_SPACE_LAB:
        return DWT_COLOUR_LAB;
    default:
        return DWT_COLOUR_UNKNOWN;
    }
}

dwt_colour dwt_profile_colour(uint32_t space)
{
    switch (space) {
    case DWT_TAG('G', 'R', 'A', 'Y'):
        return DWT_COLOUR_GREY;
    case DWT_TAG('R', 'G', 'B', ' '):
        return DWT_COLOUR_RGB;
    case DWT_TAG('Y', 'C', 'b', 'r'):
        return DWT_COLOUR_YCC;
    case DWT_TAG('C', 'M', 'Y', 'K'):
        return DWT_COLOUR_CMYK;
    case DWT_TAG('L', 'a', 'b', ' '):
        return DWT_COLOUR_LAB;
    default:
        return DWT_COLOUR_UNKNOWN;
    }
}

static uint32_t field_of(dwt_source *source, const dwt_box *box, uint64_t position)
{
    return position + 4 <= box->size ? (uint32_t)(dwt_source_word(source, box->offset + position) >> 32) : 0;
}

static void read_colour(const box_walk *walk, const dwt_box *box)
{
    dwt_boxes *boxes = walk->boxes;
    const uint32_t method = field_of(walk->source, box, 0) >> 24;
    dwt_colour colour = DWT_COLOUR_UNKNOWN;
    if (method == DWT_COLR_ENUMERATED) {
        colour = enumerated_colour(field_of(walk->source, box, COLOUR_FIELDS_SIZE));
    } else if (method == DWT_COLR_RESTRICTED_ICC || method == DWT_COLR_ANY_ICC) {
        colour = dwt_profile_colour(field_of(walk->source, box, COLOUR_FIELDS_SIZE + DWT_ICC_SPACE_OFFSET));
        if (!boxes->icc_profile.offset && box->size > COLOUR_FIELDS_SIZE)
            boxes->icc_profile = (dwt_box){box->type, box->offset + COLOUR_FIELDS_SIZE, box->size - COLOUR_FIELDS_SIZE};
    }
    if (boxes->colour == DWT_COLOUR_UNKNOWN)
        boxes->colour = colour;
}

/* The brand reaches terminals and JSON, so it is kept to plain letters and digits. */
static void read_brand(const box_walk *walk, const dwt_box *box)
{
    const uint32_t brand = field_of(walk->source, box, 0);
    for (unsigned i = 0; i < 4; i++) {
        const int letter = (int)(brand >> (24 - 8 * i) & 0xFF);
        const bool plain = letter == ' ' || (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z');
        walk->boxes->brand[i] = (char)(plain ? letter : '?');
    }
}

/* T.801 M.11.7.8: after a count, each channel's index and format, of which 0 is the plain integer. */
static dwt_status check_pixel_format(dwt_source *source, const dwt_box *box)
{
    for (uint64_t position = 2; position + 4 <= box->size; position += 4)
        if (field_of(source, box, position) & 0xF000)
            return dwt_fail(source->diag, DWT_ERROR_UNSUPPORTED,
                            "floating-point and fixed-point samples (a pxfm box) are not supported");
    return DWT_OK;
}

static void keep_first(dwt_box *kept, const dwt_box *box)
{
    if (!kept->offset)
        *kept = *box;
}

static dwt_status note_box(box_walk *walk, const dwt_box *box)
{
    dwt_boxes *boxes = walk->boxes;
    switch (box->type) {
    case DWT_BOX_FILE_TYPE:
        read_brand(walk, box);
        break;
    case DWT_BOX_IMAGE_HEADER:
        keep_first(&boxes->image_header, box);
        break;
    case DWT_BOX_COLOUR:
        read_colour(walk, box);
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
    case DWT_BOX_FRAGMENTS:
        walk->has_fragments = true;
        break;
    case DWT_BOX_PIXEL_FORMAT:
        return check_pixel_format(walk->source, box);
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

static bool holds_header_boxes(uint32_t type)
{
    return type == DWT_BOX_HEADER || type == DWT_BOX_CODESTREAM_HEADER || type == DWT_BOX_LAYER_HEADER ||
           type == DWT_BOX_COLOUR_GROUP || type == DWT_BOX_RESOLUTION;
}

/* Goes on past the codestream only for a header box that should have come before it. */
static dwt_status walk_boxes(box_walk *walk, uint64_t offset, uint64_t end, unsigned depth)
{
    dwt_source *source = walk->source;
    if (depth > MOST_DEPTH)
        return dwt_fail(source->diag, DWT_ERROR_CORRUPT, "boxes are nested more than %d deep", MOST_DEPTH);
    while (end - offset >= DWT_BOX_HEADER_SIZE && !(walk->has_header && walk->boxes->codestream.offset)) {
        dwt_box box;
        const bool fits = dwt_read_box_header(source, offset, end, &box);
        DWT_TRY(source->status);
        if (!fits && depth > 0)
            dwt_warn(source->diag, "the box at byte %" PRIu64 " does not fit in the one around it; skipped", offset);
        if (!fits && (depth > 0 || walk->boxes->codestream.offset))
            break;
        if (!fits)
            return dwt_fail(source->diag, DWT_ERROR_TRUNCATED,
                            "the box at byte %" PRIu64 " is cut short, or its length is damaged", offset);
        offset = box.offset + box.size;
        DWT_TRY(holds_header_boxes(box.type) ? walk_boxes(walk, box.offset, offset, depth + 1) : note_box(walk, &box));
        walk->has_header |= box.type == DWT_BOX_HEADER;
    }
    return source->status;
}

dwt_status dwt_read_boxes(dwt_source *source, dwt_boxes *boxes)
{
    box_walk walk = {.source = source, .boxes = boxes};
    *boxes = (dwt_boxes){.brand = "jp2 "};
    DWT_TRY(walk_boxes(&walk, 0, source->input->size, 0));
    if (boxes->codestream.offset)
        return DWT_OK;
    if (walk.has_fragments)
        return dwt_fail(source->diag, DWT_ERROR_UNSUPPORTED, "codestreams in fragments (JPX) are not supported");
    return dwt_fail(source->diag, DWT_ERROR_TRUNCATED, "the file ends at byte %" PRIu64 ", before any codestream box",
                    source->input->size);
}
