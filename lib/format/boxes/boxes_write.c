/* JPH for HT and JP2 for classic. CMYK, Lab, classic floats and a profile that those two cannot state make a file JPX.
 */
#include "lib/format/boxes/boxes.h"
#include "lib/format/metadata.h"

enum {
    COMPRESSION_JPEG_2000 = 7,
    DEPTHS_DIFFER = 0xFF,
    ILLUMINANT_D50 = DWT_TAG(0, 'D', '5', '0'),
    /* The standard features of a reader requirements box. */
    FEATURE_NO_EXTENSIONS = 1,
    FEATURE_PART_2 = 6,
    FEATURE_ANY_ICC = 44,
    FEATURE_CMYK = 55,
    FEATURE_LAB_WITH_PARAMETERS = 57,
};

static void put_file_type(dwt_writer *out, const dwt_file_spec *spec)
{
    const uint32_t plain = spec->coding.components[0].coder == DWT_CODER_CLASSIC ? DWT_BRAND_JP2 : DWT_BRAND_JPH;
    const size_t box = dwt_begin_box(out, DWT_BOX_FILE_TYPE);
    dwt_put(out, dwt_needs_jpx(spec) ? DWT_BRAND_JPX : plain, 4);
    dwt_put(out, 0, 4);
    if (dwt_needs_jpx(spec))
        dwt_put(out, DWT_BRAND_JPX, 4);
    dwt_put(out, plain, 4);
    dwt_end_box(out, box);
}

/* One feature, the floats or else the colour space, which both understanding and displaying the file need. */
static void put_requirements(dwt_writer *out, const dwt_file_spec *spec)
{
    const uint32_t mask = 0x80;
    const uint32_t feature = dwt_has_classic_floats(spec)      ? FEATURE_PART_2
                             : spec->carried_brand             ? FEATURE_NO_EXTENSIONS
                             : spec->colour == DWT_COLOUR_CMYK ? FEATURE_CMYK
                             : spec->colour == DWT_COLOUR_LAB  ? FEATURE_LAB_WITH_PARAMETERS
                                                               : FEATURE_ANY_ICC;
    const size_t box = dwt_begin_box(out, DWT_BOX_REQUIREMENTS);
    dwt_put(out, 1, 1); /* bytes in a mask */
    dwt_put(out, mask, 1);
    dwt_put(out, mask, 1);
    dwt_put(out, 1, 2); /* standard features */
    dwt_put(out, feature, 2);
    dwt_put(out, mask, 1);
    dwt_put(out, 0, 2); /* vendors' features */
    dwt_end_box(out, box);
}

static void put_size_and_depths(dwt_writer *out, const dwt_frame *frame)
{
    uint32_t depth = dwt_depth_field(frame->components[0]);
    for (uint32_t c = 1; c < frame->component_count; c++)
        if (dwt_depth_field(frame->components[c]) != depth)
            depth = DEPTHS_DIFFER;

    size_t box = dwt_begin_box(out, DWT_BOX_IMAGE_HEADER);
    dwt_put(out, dwt_rect_height(frame->area), 4);
    dwt_put(out, dwt_rect_width(frame->area), 4);
    dwt_put(out, frame->component_count, 2);
    dwt_put(out, depth, 1);
    dwt_put(out, COMPRESSION_JPEG_2000, 1);
    dwt_put(out, 0, 2); /* the colour space is known, and no box states rights */
    dwt_end_box(out, box);
    if (depth != DEPTHS_DIFFER)
        return;
    box = dwt_begin_box(out, DWT_BOX_DEPTHS);
    for (uint32_t c = 0; c < frame->component_count; c++)
        dwt_put(out, dwt_depth_field(frame->components[c]), 1);
    dwt_end_box(out, box);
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

static void put_named_colour(dwt_writer *out, const dwt_file_spec *spec)
{
    static const uint8_t spaces[] = {
        [DWT_COLOUR_UNKNOWN] = DWT_SPACE_GREY, [DWT_COLOUR_GREY] = DWT_SPACE_GREY, [DWT_COLOUR_RGB] = DWT_SPACE_SRGB,
        [DWT_COLOUR_YCC] = DWT_SPACE_SYCC,     [DWT_COLOUR_CMYK] = DWT_SPACE_CMYK, [DWT_COLOUR_LAB] = DWT_SPACE_LAB,
    };
    const size_t box = dwt_begin_box(out, DWT_BOX_COLOUR);
    dwt_put(out, DWT_COLR_ENUMERATED, 1);
    dwt_put(out, 0, 1);                   /* precedence */
    dwt_put(out, dwt_needs_jpx(spec), 1); /* JPX wants 1 for "accurate", the others 0 */
    dwt_put(out, spaces[spec->colour], 4);
    if (spec->colour == DWT_COLOUR_LAB)
        put_lab_parameters(out, spec->frame.components);
    dwt_end_box(out, box);
}

/* Plain JP2 readers take the first box, so there a profile stands alone, and in JPX it outranks a named space. */
static void put_colour(dwt_writer *out, const dwt_file_spec *spec)
{
    const dwt_bytes profile = spec->metadata.icc_profile;
    const bool jpx = dwt_needs_jpx(spec);
    if (!profile.size || jpx)
        put_named_colour(out, spec);
    if (!profile.size)
        return;
    const size_t box = dwt_begin_box(out, DWT_BOX_COLOUR);
    dwt_put(out, !jpx && dwt_is_restricted_profile(profile, spec->colour) ? DWT_COLR_RESTRICTED_ICC : DWT_COLR_ANY_ICC,
            1);
    dwt_put(out, jpx, 1); /* precedence */
    dwt_put(out, jpx, 1); /* accuracy */
    dwt_put_bytes(out, profile.data, profile.size);
    dwt_end_box(out, box);
}

/* Readers differ in which of the two they look at. */
static void put_resolutions(dwt_writer *out, const dwt_metadata *metadata)
{
    static const uint32_t types[] = {DWT_BOX_CAPTURE_RESOLUTION, DWT_BOX_DISPLAY_RESOLUTION};
    if (metadata->x_resolution == 0)
        return;
    const size_t outer = dwt_begin_box(out, DWT_BOX_RESOLUTION);
    for (size_t i = 0; i < DWT_COUNT(types); i++) {
        const size_t box = dwt_begin_box(out, types[i]);
        dwt_put_resolution(out, metadata);
        dwt_end_box(out, box);
    }
    dwt_end_box(out, outer);
}

/* T.800 I.5.3.4, but for the size of the count. */
static void put_palette_fields(dwt_writer *out, const dwt_palette *palette, unsigned count_size)
{
    dwt_put(out, palette->entries, count_size);
    dwt_put(out, palette->columns, 1);
    for (uint32_t column = 0; column < palette->columns; column++)
        dwt_put(out, palette->bits - 1, 1);
    for (size_t i = 0; i < (size_t)palette->entries * palette->columns; i++)
        dwt_put(out, palette->values[i], DIVANDRND(palette->bits, 8));
}

static void put_palette(dwt_writer *out, const dwt_file_spec *spec)
{
    size_t box = dwt_begin_box(out, DWT_BOX_PALETTE);
    put_palette_fields(out, spec->palette, 2);
    dwt_end_box(out, box);
    box = dwt_begin_box(out, DWT_BOX_MAPPING);
    for (uint32_t column = 0; column < spec->palette->columns; column++)
        dwt_put(out, 1 << 8 | column, 4); /* component 0, through the palette */
    for (uint32_t c = 1; c < spec->frame.component_count; c++)
        dwt_put(out, c << 16, 4);
    dwt_end_box(out, box);
}

static void put_channels(dwt_writer *out, const dwt_file_spec *spec)
{
    const uint32_t colours = dwt_colour_channels(spec->colour);
    const uint32_t count = spec->frame.component_count + (spec->palette ? spec->palette->columns - 1 : 0);
    if (count == colours)
        return;
    const size_t box = dwt_begin_box(out, DWT_BOX_CHANNELS);
    dwt_put(out, count, 2);
    for (uint32_t c = 0; c < count; c++) {
        uint32_t type = DWT_CDEF_UNSPECIFIED;
        uint32_t association = DWT_CDEF_UNSPECIFIED;
        if (c < colours) {
            type = DWT_CDEF_COLOUR;
            association = c + 1;
        } else if (c == colours && spec->alpha != DWT_ALPHA_NONE) {
            type = spec->alpha == DWT_ALPHA_STRAIGHT ? DWT_CDEF_OPACITY : DWT_CDEF_PREMULTIPLIED;
            association = DWT_CDEF_WHOLE_PICTURE;
        }
        dwt_put(out, c, 2);
        dwt_put(out, type, 2);
        dwt_put(out, association, 2);
    }
    dwt_end_box(out, box);
}

static void put_definitions(dwt_writer *out, const dwt_file_spec *spec)
{
    const size_t box = dwt_begin_box(out, DWT_BOX_CHANNELS);
    dwt_put(out, spec->definition_count, 2);
    for (uint32_t i = 0; i < spec->definition_count; i++) {
        dwt_put(out, spec->definitions[i].channel, 2);
        dwt_put(out, spec->definitions[i].type, 2);
        dwt_put(out, spec->definitions[i].association, 2);
    }
    dwt_end_box(out, box);
}

static void put_pixel_format(dwt_writer *out, const dwt_frame *frame)
{
    const size_t box = dwt_begin_box(out, DWT_BOX_PIXEL_FORMAT);
    dwt_put(out, frame->component_count, 2);
    for (uint32_t c = 0; c < frame->component_count; c++) {
        const dwt_sampling sampling = frame->components[c];
        dwt_put(out, c, 2);
        dwt_put(out, !sampling.is_float ? DWT_PXFM_INTEGER : sampling.bits == 16 ? DWT_PXFM_HALF : DWT_PXFM_SINGLE, 2);
    }
    dwt_end_box(out, box);
}

static void put_header_boxes(dwt_writer *out, const dwt_file_spec *spec)
{
    const size_t box = dwt_begin_box(out, DWT_BOX_HEADER);
    put_size_and_depths(out, &spec->frame);
    put_colour(out, spec);
    if (spec->palette)
        put_palette(out, spec);
    if (!spec->defines_channels)
        put_channels(out, spec);
    else if (spec->definition_count)
        put_definitions(out, spec);
    if (dwt_count_floats(&spec->frame))
        put_pixel_format(out, &spec->frame);
    put_resolutions(out, &spec->metadata);
    dwt_end_box(out, box);
}

/* Readers refuse a pclr box that is too long, so to them the indices are grey. */
static void put_boxes_with_long_palette(dwt_writer *out, const dwt_file_spec *spec)
{
    dwt_file_spec as_grey = *spec;
    as_grey.palette = NULL;
    as_grey.colour = DWT_COLOUR_GREY;
    if (spec->palette->columns != dwt_colour_channels(spec->colour))
        as_grey.alpha = DWT_ALPHA_NONE;
    put_header_boxes(out, &as_grey);
    const size_t box = dwt_begin_box(out, DWT_BOX_UUID);
    dwt_put_bytes(out, DWT_LONG_PALETTE_UUID, DWT_UUID_SIZE);
    put_palette_fields(out, spec->palette, 4);
    dwt_end_box(out, box);
}

void dwt_write_boxes(dwt_writer *out, const dwt_file_spec *spec, uint64_t file_size)
{
    size_t box = dwt_begin_box(out, DWT_BOX_SIGNATURE);
    dwt_put(out, DWT_SIGNATURE, 4);
    dwt_end_box(out, box);
    put_file_type(out, spec);
    if (spec->carried_brand ? spec->adds_requirements : dwt_needs_jpx(spec))
        put_requirements(out, spec);
    if (dwt_has_long_palette(spec))
        put_boxes_with_long_palette(out, spec);
    else if (!spec->carried_brand)
        put_header_boxes(out, spec);
    dwt_put_metadata_boxes(out, &spec->metadata);

    /* A length of 0 means "to the end of the file", and unlike a long one it takes no more room. */
    box = dwt_begin_box(out, DWT_BOX_CODESTREAM);
    if (file_size - box <= UINT32_MAX)
        dwt_put_at(out, box, (uint32_t)(file_size - box), 4);
}
