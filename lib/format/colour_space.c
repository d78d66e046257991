#include "lib/format/colour_space.h"

#include <math.h>

#include "kernels/common/colour.h"
#include "lib/format/syntax.h"

enum {
    FULL_RANGE_FLAG = 0x80,
    TIFF_CHROMA_RANGE = 255,
};

/* T.801 table M.25. */
static dwt_colour_space enumerated_space(uint32_t number)
{
    switch (number) {
    case DWT_SPACE_GREY:
    case DWT_SPACE_BILEVEL:
        return (dwt_colour_space){.colour = DWT_COLOUR_GREY};
    case DWT_SPACE_INVERTED_BILEVEL:
        return (dwt_colour_space){.colour = DWT_COLOUR_GREY, .inverted = true};
    case DWT_SPACE_SRGB:
    case DWT_SPACE_ESRGB:
    case DWT_SPACE_ROMM_RGB:
        return (dwt_colour_space){.colour = DWT_COLOUR_RGB};
    case DWT_SPACE_CMY:
        return (dwt_colour_space){.colour = DWT_COLOUR_RGB, .inverted = true};
    case DWT_SPACE_SYCC:
    case DWT_SPACE_ESYCC:
    case DWT_SPACE_YCBCR_2:
        return (dwt_colour_space){.colour = DWT_COLOUR_YCC, .matrix = DWT_MATRIX_BT601};
    case DWT_SPACE_YCBCR_1:
    case DWT_SPACE_YCBCR_3:
        return (dwt_colour_space){.colour = DWT_COLOUR_YCC, .matrix = DWT_MATRIX_BT601, .limited_range = true};
    case DWT_SPACE_CMYK:
        return (dwt_colour_space){.colour = DWT_COLOUR_CMYK};
    case DWT_SPACE_YCCK:
        return (dwt_colour_space){.colour = DWT_COLOUR_CMYK, .matrix = DWT_MATRIX_BT601};
    case DWT_SPACE_LAB:
        return (dwt_colour_space){.colour = DWT_COLOUR_LAB};
    case DWT_SPACE_PHOTO_YCC:
        return (dwt_colour_space){.unsupported = "PhotoYCC"};
    case DWT_SPACE_JAB:
        return (dwt_colour_space){.unsupported = "CIE Jab"};
    case DWT_SPACE_YPBPR_60:
    case DWT_SPACE_YPBPR_50:
        return (dwt_colour_space){.unsupported = "YPbPr"};
    default:
        return (dwt_colour_space){.colour = DWT_COLOUR_UNKNOWN};
    }
}

static dwt_colour_space read_enumerated(dwt_reader *in)
{
    const uint32_t number = dwt_get(in, 4);
    if (in->overrun)
        return DWT_NO_COLOUR_SPACE;
    dwt_colour_space space = enumerated_space(number);
    space.enumerated = number;
    const bool has_parameters = number == DWT_SPACE_LAB && in->left >= 6 * sizeof(uint32_t);
    for (unsigned c = 0; c < 3 && has_parameters; c++) {
        space.lab_ranges[c] = dwt_get(in, 4);
        space.lab_offsets[c] = dwt_get(in, 4);
    }
    return space;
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

static dwt_colour_space read_profile(dwt_reader *in)
{
    for (unsigned skipped = 0; skipped < DWT_ICC_SPACE_OFFSET; skipped += 4)
        dwt_get(in, 4);
    dwt_colour_space space = DWT_NO_COLOUR_SPACE;
    space.colour = dwt_profile_colour(dwt_get(in, 4));
    space.matrix = space.colour == DWT_COLOUR_YCC ? DWT_MATRIX_BT601 : DWT_MATRIX_NONE;
    space.lab_as_in_tiff = true;
    return space;
}

/* T.814 D.4.3: the primaries, transfer function and matrix of H.273, and its flag for the full range. */
static dwt_colour_space read_code_points(dwt_reader *in)
{
    dwt_colour_space space = DWT_NO_COLOUR_SPACE;
    space.primaries = (uint8_t)dwt_get(in, 2);
    space.transfer = (uint8_t)dwt_get(in, 2);
    const uint32_t matrix = dwt_get(in, 2);
    space.limited_range = !(dwt_get(in, 1) & FULL_RANGE_FLAG);
    if (in->overrun)
        return DWT_NO_COLOUR_SPACE;
    if (matrix > DWT_MATRIX_BT2020 || matrix == DWT_MATRIX_UNSPECIFIED + 1) {
        space.unsupported = "this matrix of H.273";
    } else if (matrix != DWT_MATRIX_UNSPECIFIED) {
        space.matrix = (dwt_matrix)matrix;
        space.colour = matrix == DWT_MATRIX_NONE ? DWT_COLOUR_RGB : DWT_COLOUR_YCC;
    }
    return space;
}

dwt_colour_space dwt_read_colour_space(dwt_reader in)
{
    const uint32_t method = dwt_get(&in, DWT_COLR_FIELDS_SIZE) >> 16;
    dwt_colour_space space = DWT_NO_COLOUR_SPACE;
    if (method == DWT_COLR_ENUMERATED)
        space = read_enumerated(&in);
    else if (method == DWT_COLR_RESTRICTED_ICC || method == DWT_COLR_ANY_ICC)
        space = read_profile(&in);
    else if (method == DWT_COLR_CODE_POINTS)
        space = read_code_points(&in);
    space.method = (uint8_t)method;
    return space;
}

static dwt_levels plain_levels(const dwt_colour_space *space, uint32_t index, unsigned bits)
{
    const bool is_chroma = (index == 1 || index == 2) && (space->matrix || space->colour == DWT_COLOUR_LAB);
    return (dwt_levels){is_chroma ? ldexpf(1, (int)bits - 1) : 0, ldexpf(1, (int)bits) - 1};
}

/* Stated offsets count from the value 0, and the defaults from the lowest value. */
static dwt_levels lab_levels(const dwt_colour_space *space, uint32_t index, unsigned bits, bool is_signed)
{
    static const float default_ranges[] = {100, 170, 200};
    static const float default_offsets[] = {0, 0.5f, 0.375f};
    const float values = ldexpf(1, (int)bits);
    const bool stated = space->lab_ranges[index];
    const float range = stated ? (float)space->lab_ranges[index] : default_ranges[index];
    const float below_zero = is_signed && index > 0 ? values / 2 : 0;
    return (dwt_levels){stated ? (float)space->lab_offsets[index] + below_zero : default_offsets[index] * values,
                        (values - 1) * ((index == 0 ? 100 : TIFF_CHROMA_RANGE) / range)};
}

dwt_levels dwt_colour_levels(const dwt_colour_space *space, uint32_t index, unsigned bits, bool is_signed)
{
    const dwt_levels plain = plain_levels(space, index, bits);
    if (space->colour == DWT_COLOUR_LAB && !space->lab_as_in_tiff)
        return lab_levels(space, index, bits, is_signed);
    if (space->inverted)
        return (dwt_levels){plain.span, -plain.span};
    if (!space->limited_range)
        return plain;
    /* H.273 8.3. YCgCo is made from primaries that are already in the limited range. */
    const float unit = ldexpf(1, (int)bits - 8);
    if (plain.zero == 0)
        return (dwt_levels){16 * unit, 219 * unit};
    return (dwt_levels){plain.zero, (space->matrix == DWT_MATRIX_YCGCO ? 219.0f : 224.0f) * unit};
}

bool dwt_has_plain_levels(const dwt_colour_space *space, uint32_t index, unsigned bits, bool is_signed)
{
    const dwt_levels own = dwt_colour_levels(space, index, bits, is_signed), plain = plain_levels(space, index, bits);
    return own.zero == plain.zero && own.span == plain.span;
}

void dwt_chroma_weights(dwt_matrix matrix, float weights[3][2])
{
    static const float ycgco[3][2] = {{-1, 1}, {1, 0}, {-1, -1}};
    static const float ict[3][2] = {
        {0, DWT_ICT_RED(0, 1)}, {DWT_ICT_GREEN(0, 1, 0), DWT_ICT_GREEN(0, 0, 1)}, {DWT_ICT_BLUE(0, 1), 0}};
    /* The shares of red and blue in luma, from H.273's table 4. */
    static const float shares[DWT_MATRIX_BT2020 + 1][2] = {[DWT_MATRIX_BT709] = {0.2126f, 0.0722f},
                                                           [DWT_MATRIX_FCC] = {0.30f, 0.11f},
                                                           [DWT_MATRIX_SMPTE240] = {0.212f, 0.087f},
                                                           [DWT_MATRIX_BT2020] = {0.2627f, 0.0593f}};
    const float red = shares[matrix][0], blue = shares[matrix][1], green = 1 - red - blue;
    const float derived[3][2] = {
        {0, 2 - 2 * red}, {-blue * (2 - 2 * blue) / green, -red * (2 - 2 * red) / green}, {2 - 2 * blue, 0}};
    memcpy(weights, matrix == DWT_MATRIX_YCGCO ? ycgco : red == 0 ? ict : derived, sizeof derived);
}
