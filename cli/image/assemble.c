#include "cli/image/assemble.h"

bool reader_plan_assembly(image_reader *reader)
{
    dwt_image *picture = &reader->picture;
    *picture = reader->image;
    if (picture->palette && !reader->options.keeps_indices) {
        picture->components = channel_count(picture);
        picture->bits = picture->palette->bits;
        picture->type = dwt_sample_type_for(picture->bits, false);
        picture->palette = NULL;
    }
    if (!image_state_depth(picture, reader->options.bits, reader->report))
        return false;
    for (size_t c = 0; picture->planes && c < COUNT_OF(reader->planes); c++)
        reader->planes[c].bits = picture->bits;
    if (reader->mask && picture->planes)
        return report_fail(reader->report, "subsampled planes cannot take the mask that lies beside them");
    if (reader->mask) {
        picture->colour = stated_colour(picture);
        if (channel_count(picture) == colour_components(picture))
            picture->alpha = DWT_ALPHA_STRAIGHT;
        picture->components++;
    }
    if (picture->components == reader->image.components)
        return true;
    picture->data = NULL;
    picture->component_stride = picture->pixel_stride = picture->row_stride = 0;
    reader->buffer_bytes += row_bytes(&reader->image) + (reader->mask ? row_bytes(&reader->mask->picture) : 0);
    return picture->components <= DWT_MAX_COMPONENTS ||
           report_fail(reader->report, "has over %d components with its palette and mask", DWT_MAX_COMPONENTS);
}

/* Any samples beside the index follow the colours, scaled to their depth. */
static bool apply_palette(const image_reader *reader, uint8_t *row)
{
    const dwt_image *stored = &reader->image, *picture = &reader->picture;
    const dwt_palette *palette = stored->palette;
    const size_t size = dwt_sample_size(picture->type);
    for (size_t x = 0; x < stored->width; x++, row += picture->components * size) {
        const int32_t index = load_sample(reader->line, x * stored->components, stored->type);
        if (reader->void_index.rule == DWT_NO_DATA_KEEP && index == reader->void_index.value)
            return report_fail(reader->report,
                               "lossy coding would blend the no-data index %d with data; --no-data blend allows that",
                               index);
        const uint16_t *entry = palette->values + smaller(index, palette->entries - 1) * palette->columns;
        for (size_t c = 0; c < palette->columns; c++)
            store_sample(row, c, size, entry[c]);
        for (size_t c = 1; c < stored->components; c++) {
            const uint64_t value = load_sample(reader->line, x * stored->components + c, stored->type);
            store_sample(row, palette->columns + c - 1, size,
                         value * highest_value(picture->bits) / highest_value(stored->bits));
        }
    }
    return true;
}

static void copy_samples(const image_reader *reader, uint8_t *row)
{
    const dwt_image *stored = &reader->image;
    for (size_t x = 0; x < stored->width; x++)
        for (size_t c = 0; c < stored->components; c++)
            store_sample(row, x * reader->picture.components + c, dwt_sample_size(stored->type),
                         load_sample(reader->line, x * stored->components + c, stored->type));
}

/* Valid pixels get the highest value, and the others the lowest. Floats get 1 and 0. */
static void add_mask(const image_reader *reader, uint8_t *row)
{
    const dwt_image *picture = &reader->picture;
    const uint32_t lowest = is_signed_type(picture->type) ? ~highest_value(picture->bits - 1) : 0;
    const uint32_t highest = is_float_type(picture->type) ? float_bits(1, picture->type)
                             : picture->maximum           ? picture->maximum
                                                          : lowest + highest_value(picture->bits);
    for (size_t x = 0; x < picture->width; x++)
        store_sample(row, (x + 1) * picture->components - 1, dwt_sample_size(picture->type),
                     load_sample(reader->mask_line, x, reader->mask->picture.type) ? highest : lowest);
}

bool reader_assemble_row(const image_reader *reader, uint8_t *row)
{
    if (!reader->image.palette || reader->picture.palette)
        copy_samples(reader, row);
    else if (!apply_palette(reader, row))
        return false;
    if (reader->mask)
        add_mask(reader, row);
    return true;
}
