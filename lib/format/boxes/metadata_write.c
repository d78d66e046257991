#include <math.h>

#include "lib/format/boxes/boxes.h"
#include "lib/format/metadata.h"

enum {
    ICC_CLASS_OFFSET = 12,
    ICC_CONNECTION_OFFSET = 20,
    ICC_HEADER_SIZE = 128,
    ICC_TAG_SIZE = 12,
};

const dwt_known_uuid dwt_known_uuids[DWT_KNOWN_UUIDS] = {
    {"JpgTiffExif->JP2", offsetof(dwt_metadata, exif)},
    {"\xb1\x4b\xf8\xbd\x08\x3d\x4b\x43\xa5\xae\x8c\xd7\xd5\xa6\xce\x03", offsetof(dwt_metadata, geotiff)},
    {"\xbe\x7a\xcf\xcb\x97\xa9\x42\xe8\x9c\x71\x99\x94\x91\xe3\xaf\xac", offsetof(dwt_metadata, xmp)},
};

static dwt_bytes known_field(const dwt_metadata *metadata, size_t index)
{
    return *(const dwt_bytes *)((const char *)metadata + dwt_known_uuids[index].field);
}

bool dwt_is_structural_box(uint32_t type)
{
    return type == DWT_BOX_SIGNATURE || type == DWT_BOX_FILE_TYPE || type == DWT_BOX_REQUIREMENTS ||
           type == DWT_BOX_HEADER || type == DWT_BOX_CODESTREAM_HEADER || type == DWT_BOX_LAYER_HEADER ||
           type == DWT_BOX_CODESTREAM || type == DWT_BOX_FRAGMENTS || type == DWT_BOX_MEDIA || type == DWT_BOX_MOVIE;
}

static dwt_status check_bytes(dwt_bytes bytes, dwt_diag *diag)
{
    if (bytes.size && (!bytes.data || bytes.size > DWT_MOST_METADATA_BYTES))
        return dwt_invalid(diag, "a piece of metadata of %zu bytes is NULL, or larger than 1 GiB", bytes.size);
    return DWT_OK;
}

dwt_status dwt_check_metadata(const dwt_metadata *metadata, dwt_diag *diag)
{
    const double across = metadata->x_resolution;
    const double down = metadata->y_resolution;
    if ((across != 0 || down != 0) && !(dwt_is_resolution(across) && dwt_is_resolution(down)))
        return dwt_invalid(diag, "a resolution of %g by %g pixels a metre cannot be stated", across, down);
    DWT_TRY(check_bytes(metadata->icc_profile, diag));
    for (size_t i = 0; i < DWT_KNOWN_UUIDS; i++)
        DWT_TRY(check_bytes(known_field(metadata, i), diag));
    if ((metadata->box_count && !metadata->boxes) || (metadata->comment_count && !metadata->comments))
        return dwt_invalid(diag, "the metadata's boxes or comments are NULL");
    for (size_t i = 0; i < metadata->comment_count; i++) {
        const dwt_bytes contents = metadata->comments[i].contents;
        if (!contents.data || !contents.size || contents.size > DWT_MOST_COMMENT_SIZE)
            return dwt_invalid(diag, "comment %zu is empty, or longer than %d bytes", i, DWT_MOST_COMMENT_SIZE);
    }
    for (size_t i = 0; i < metadata->box_count; i++) {
        if (dwt_is_structural_box(dwt_type_of(&metadata->boxes[i])))
            return dwt_invalid(diag, "a \"%.4s\" box is part of the file's structure, not metadata",
                               metadata->boxes[i].type);
        DWT_TRY(check_bytes(metadata->boxes[i].contents, diag));
    }
    return DWT_OK;
}

static uint32_t profile_field(dwt_bytes profile, size_t offset)
{
    if (offset > profile.size)
        return 0;
    return dwt_get(&(dwt_reader){.next = (const uint8_t *)profile.data + offset, .left = profile.size - offset}, 4);
}

static bool profile_has_tag(dwt_bytes profile, uint32_t tag)
{
    const size_t count = DWT_MIN(profile_field(profile, ICC_HEADER_SIZE), profile.size / ICC_TAG_SIZE);
    for (size_t i = 0; i < count; i++)
        if (profile_field(profile, ICC_HEADER_SIZE + 4 + i * ICC_TAG_SIZE) == tag)
            return true;
    return false;
}

static bool describes_grey_or_rgb(dwt_bytes profile, dwt_colour colour)
{
    return (colour == DWT_COLOUR_GREY || colour == DWT_COLOUR_RGB) &&
           dwt_profile_colour(profile_field(profile, DWT_ICC_SPACE_OFFSET)) == colour;
}

bool dwt_is_restricted_profile(dwt_bytes profile, dwt_colour colour)
{
    const uint32_t class = profile_field(profile, ICC_CLASS_OFFSET);
    const bool grey = colour == DWT_COLOUR_GREY;
    return describes_grey_or_rgb(profile, colour) &&
           (class == DWT_TAG('s', 'c', 'n', 'r') || class == DWT_TAG('m', 'n', 't', 'r')) &&
           profile_field(profile, ICC_CONNECTION_OFFSET) == DWT_TAG('X', 'Y', 'Z', ' ') &&
           profile_has_tag(profile, DWT_TAG(grey ? 'k' : 'r', 'T', 'R', 'C')) &&
           !profile_has_tag(profile, DWT_TAG('A', '2', 'B', '0'));
}

bool dwt_needs_jpx(const dwt_file_spec *spec)
{
    if (spec->carried_brand)
        return spec->carried_brand == DWT_BRAND_JPX;
    const dwt_bytes profile = spec->metadata.icc_profile;
    if (spec->colour == DWT_COLOUR_CMYK || spec->colour == DWT_COLOUR_LAB || dwt_has_classic_floats(spec))
        return true;
    /* JPH takes any profile of the right colours. */
    const bool is_ht = spec->coding.components->coder != DWT_CODER_CLASSIC;
    return profile.size && (dwt_has_long_palette(spec) ||
                            !(is_ht ? describes_grey_or_rgb : dwt_is_restricted_profile)(profile, spec->colour));
}

typedef struct stated_number {
    uint32_t numerator, denominator;
    int exponent;
} stated_number;

/* The last convergent of the value's continued fraction that fits 16 bits, for a value from 1e-4 to 1e4. */
static stated_number nearest_fraction(double value)
{
    stated_number before = {0, 1, 0};
    stated_number best = {1, 0, 0};
    while (value < UINT16_MAX) {
        const uint32_t whole = (uint32_t)value;
        const stated_number next = {whole * best.numerator + before.numerator,
                                    whole * best.denominator + before.denominator, 0};
        if (next.numerator > UINT16_MAX || next.denominator > UINT16_MAX)
            break;
        before = best;
        best = next;
        value = value > whole ? 1 / (value - whole) : INFINITY;
    }
    return best;
}

/* Some power of ten makes a whole number of dots an inch come out exact. */
static stated_number state_number(double value)
{
    stated_number best = {0};
    double least_error = INFINITY;
    const int magnitude = (int)floor(log10(value));
    for (int exponent = magnitude - 3; exponent <= magnitude + 3; exponent++) {
        const double scaled = value / pow(10, exponent);
        stated_number number = nearest_fraction(scaled);
        number.exponent = exponent;
        const double error = fabs(number.numerator / (scaled * number.denominator) - 1);
        if (error < least_error - 1e-14) {
            least_error = error;
            best = number;
        }
    }
    return best;
}

void dwt_put_resolution(dwt_writer *out, const dwt_metadata *metadata)
{
    const stated_number numbers[] = {state_number(metadata->y_resolution), state_number(metadata->x_resolution)};
    for (size_t i = 0; i < DWT_COUNT(numbers); i++)
        dwt_put(out, numbers[i].numerator << 16 | numbers[i].denominator, 4);
    for (size_t i = 0; i < DWT_COUNT(numbers); i++)
        dwt_put(out, (uint8_t)numbers[i].exponent, 1);
}

void dwt_put_metadata_boxes(dwt_writer *out, const dwt_metadata *metadata)
{
    for (size_t i = 0; i < metadata->box_count; i++) {
        const size_t box = dwt_begin_box(out, dwt_type_of(&metadata->boxes[i]));
        dwt_put_bytes(out, metadata->boxes[i].contents.data, metadata->boxes[i].contents.size);
        dwt_end_box(out, box);
    }
    for (size_t i = 0; i < DWT_KNOWN_UUIDS; i++) {
        const dwt_bytes contents = known_field(metadata, i);
        if (!contents.size)
            continue;
        const size_t box = dwt_begin_box(out, DWT_BOX_UUID);
        dwt_put_bytes(out, dwt_known_uuids[i].identifier, DWT_UUID_SIZE);
        dwt_put_bytes(out, contents.data, contents.size);
        dwt_end_box(out, box);
    }
}
