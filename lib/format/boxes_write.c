/* JPH for HT and JP2 for classic. Those two cannot state CMYK or Lab, which make a file JPX. */
#include "lib/format/boxes.h"

enum {
    BRAND_JP2 = DWT_TAG('j', 'p', '2', ' '),
    BRAND_JPH = DWT_TAG('j', 'p', 'h', ' '),
    BRAND_JPX = DWT_TAG('j', 'p', 'x', ' '),
    COMPRESSION_JPEG_2000 = 7,
    DEPTHS_DIFFER = 0xFF,
    ILLUMINANT_D50 = DWT_TAG(0, 'D', '5', '0'),
    /* The standard features of a reader requirements box. */
    FEATURE_CMYK = 55,
    FEATURE_LAB_WITH_PARAMETERS = 57,
};

static size_t begin_box(dwt_writer *out, uint32_t type)
{
    dwt_put(out, 0, 4);
    dwt_put(out, type, 4);
    return out->size - DWT_BOX_HEADER_SIZE;
}

static void end_box(const dwt_writer *out, size_t start)
{
    dwt_put_at(out, start, (uint32_t)(out->size - start), 4);
}

static bool needs_jpx(const dwt_draft *draft)
{
    return draft->colour == DWT_COLOUR_CMYK || draft->colour == DWT_COLOUR_LAB;
}

static void put_file_type(dwt_writer *out, const dwt_draft *draft)
{
    const uint32_t plain = draft->coding.components[0].coder == DWT_CODER_CLASSIC ? BRAND_JP2 : BRAND_JPH;
    const size_t box = begin_box(out, DWT_BOX_FILE_TYPE);
    dwt_put(out, needs_jpx(draft) ? BRAND_JPX : plain, 4);
    dwt_put(out, 0, 4);
    if (needs_jpx(draft))
        dwt_put(out, BRAND_JPX, 4);
    dwt_put(out, plain, 4);
    end_box(out, box);
}

/* One feature, the colour space, which both understanding and displaying the file need. */
static void put_requirements(dwt_writer *out, const dwt_draft *draft)
{
    const uint32_t mask = 0x80;
    const size_t box = begin_box(out, DWT_BOX_REQUIREMENTS);
    dwt_put(out, 1, 1); /* bytes in a mask */
    dwt_put(out, mask, 1);
    dwt_put(out, mask, 1);
    dwt_put(out, 1, 2); /* standard features */
    dwt_put(out, draft->colour == DWT_COLOUR_CMYK ? FEATURE_CMYK : FEATURE_LAB_WITH_PARAMETERS, 2);
    dwt_put(out, mask, 1);
    dwt_put(out, 0, 2); /* vendors' features */
    end_box(out, box);
}

static void put_size_and_depths(dwt_writer *out, const dwt_frame *frame)
{
    uint32_t depth = dwt_depth_field(frame->components[0]);
    for (uint32_t c = 1; c < frame->component_count; c++)
        if (dwt_depth_field(frame->components[c]) != depth)
            depth = DEPTHS_DIFFER;

    size_t box = begin_box(out, DWT_BOX_IMAGE_HEADER);
    dwt_put(out, dwt_rect_height(frame->area), 4);
    dwt_put(out, dwt_rect_width(frame->area), 4);
    dwt_put(out, frame->component_count, 2);
    dwt_put(out, depth, 1);
    dwt_put(out, COMPRESSION_JPEG_2000, 1);
    dwt_put(out, 0, 2); /* the colour space is known, and no box states rights */
    end_box(out, box);
    if (depth != DEPTHS_DIFFER)
        return;
    box = begin_box(out, DWT_BOX_DEPTHS);
    for (uint32_t c = 0; c < frame->component_count; c++)
        dwt_put(out, dwt_depth_field(frame->components[c]), 1);
    end_box(out, box);
}

/* The ranges of TIFF and ICC, with a* and b* centred; JPX's own defaults are narrower. */
static void put_lab_parameters(dwt_writer *out, const dwt_sampling *components)
{
    dwt_put(out, 100, 4);
    dwt_put(out, 0, 4);
    for (unsigned c = 1; c < 3; c++) {
        dwt_put(out, 255, 4);
        dwt_put(out, components[c].is_signed ? 0 : 1u << (components[c].bits - 1), 4);
    }
    dwt_put(out, ILLUMINANT_D50, 4);
}

static void put_colour(dwt_writer *out, const dwt_draft *draft)
{
    static const uint8_t spaces[] = {
        [DWT_COLOUR_UNKNOWN] = DWT_SPACE_GREY, [DWT_COLOUR_GREY] = DWT_SPACE_GREY, [DWT_COLOUR_RGB] = DWT_SPACE_SRGB,
        [DWT_COLOUR_YCC] = DWT_SPACE_SYCC,     [DWT_COLOUR_CMYK] = DWT_SPACE_CMYK, [DWT_COLOUR_LAB] = DWT_SPACE_LAB,
    };
    const size_t box = begin_box(out, DWT_BOX_COLOUR);
    dwt_put(out, DWT_COLR_ENUMERATED, 1);
    dwt_put(out, 0, 1);                /* precedence */
    dwt_put(out, needs_jpx(draft), 1); /* JPX wants 1 for "accurate", the others 0 */
    dwt_put(out, spaces[draft->colour], 4);
    if (draft->colour == DWT_COLOUR_LAB)
        put_lab_parameters(out, draft->frame.components);
    end_box(out, box);
}

static void put_channels(dwt_writer *out, const dwt_draft *draft)
{
    const uint32_t colours = dwt_colour_channels(draft->colour);
    if (draft->frame.component_count == colours)
        return;
    const size_t box = begin_box(out, DWT_BOX_CHANNELS);
    dwt_put(out, draft->frame.component_count, 2);
    for (uint32_t c = 0; c < draft->frame.component_count; c++) {
        uint32_t type = DWT_CDEF_UNSPECIFIED;
        uint32_t association = DWT_CDEF_UNSPECIFIED;
        if (c < colours) {
            type = DWT_CDEF_COLOUR;
            association = c + 1;
        } else if (c == colours && draft->alpha != DWT_ALPHA_NONE) {
            type = draft->alpha == DWT_ALPHA_STRAIGHT ? DWT_CDEF_OPACITY : DWT_CDEF_PREMULTIPLIED;
            association = DWT_CDEF_WHOLE_PICTURE;
        }
        dwt_put(out, c, 2);
        dwt_put(out, type, 2);
        dwt_put(out, association, 2);
    }
    end_box(out, box);
}

void dwt_write_boxes(dwt_writer *out, const dwt_draft *draft, uint64_t file_size)
{
    size_t box = begin_box(out, DWT_BOX_SIGNATURE);
    dwt_put(out, DWT_SIGNATURE, 4);
    end_box(out, box);
    put_file_type(out, draft);
    if (needs_jpx(draft))
        put_requirements(out, draft);

    box = begin_box(out, DWT_BOX_HEADER);
    put_size_and_depths(out, &draft->frame);
    put_colour(out, draft);
    put_channels(out, draft);
    end_box(out, box);

    /* A length of 0 means "to the end of the file", and unlike a long one it takes no more room. */
    box = begin_box(out, DWT_BOX_CODESTREAM);
    if (file_size - box <= UINT32_MAX)
        dwt_put_at(out, box, (uint32_t)(file_size - box), 4);
}
