#include "lib/openjp2/channels.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "lib/openjp2/image.h"

/* T.801 table M.25. */
enum {
    SPACE_CMYK = 12,
    SPACE_LAB = 14,
    SPACE_SRGB = 16,
    SPACE_GREY = 17,
    SPACE_SYCC = 18,
    SPACE_EYCC = 24,
};

enum {
    LAB_PARAMETERS = 7,
    LAB_DEFAULTS = 0x44454600, /* "DEF" */
    ILLUMINANT_D50 = 0x00443530,
};

static OPJ_COLOR_SPACE space_of(const dwt_header *header)
{
    switch (header->colour_space) {
    case SPACE_CMYK:
        return OPJ_CLRSPC_CMYK;
    case SPACE_SRGB:
        return OPJ_CLRSPC_SRGB;
    case SPACE_GREY:
        return OPJ_CLRSPC_GRAY;
    case SPACE_SYCC:
        return OPJ_CLRSPC_SYCC;
    case SPACE_EYCC:
        return OPJ_CLRSPC_EYCC;
    default:
        return OPJ_CLRSPC_UNKNOWN;
    }
}

/* Clients find Lab as a profile of length 0: the space's number, whether it has defaults, and the box's parameters. */
static uint32_t *describe_lab(dwt_bytes parameters)
{
    uint32_t *words = calloc(2 + LAB_PARAMETERS, sizeof *words);
    if (!words)
        return NULL;
    words[0] = SPACE_LAB;
    if (parameters.size != LAB_PARAMETERS * sizeof *words) {
        words[1] = LAB_DEFAULTS;
        words[1 + LAB_PARAMETERS] = ILLUMINANT_D50;
        return words;
    }
    memcpy(words + 2, parameters.data, parameters.size);
    for (size_t i = 2; i < 2 + LAB_PARAMETERS; i++)
        words[i] = be32toh(words[i]);
    return words;
}

bool describe_colour(const dwt_header *header, opj_image_t *image)
{
    /* Pillow refuses an unknown space at this point, though not after decoding. */
    image->color_space = space_of(header) == OPJ_CLRSPC_UNKNOWN ? OPJ_CLRSPC_UNSPECIFIED : space_of(header);
    const dwt_bytes profile = header->icc_profile;
    if (!profile.size && header->colour_space != SPACE_LAB)
        return true;
    image->icc_profile_buf = profile.size ? malloc(profile.size) : (void *)describe_lab(header->colour_parameters);
    if (image->icc_profile_buf && profile.size) {
        memcpy(image->icc_profile_buf, profile.data, profile.size);
        image->icc_profile_len = (uint32_t)profile.size;
    }
    return image->icc_profile_buf;
}

static bool make_channel(opj_image_comp_t *channel, const opj_image_comp_t *component, const dwt_channel_source *source,
                         uint32_t entries)
{
    *channel = *component;
    channel->prec = source->bits;
    channel->sgnd = source->is_signed;
    if (!image_allocate_samples(channel))
        return false;
    const size_t count = (size_t)channel->w * channel->h;
    const int32_t *indices = component->data, last = (int32_t)entries - 1;
    if (!source->palette)
        memcpy(channel->data, component->data, count * sizeof *channel->data);
    for (size_t i = 0; source->palette && i < count; i++)
        channel->data[i] = source->palette[MIN(MAX(indices[i], 0), last)];
    return true;
}

static bool apply_palette(const dwt_header *header, opj_image_t *image)
{
    opj_image_t mapped = {0};
    bool is_done = image_reset_components(&mapped, header->channel_count);
    for (uint32_t i = 0; is_done && i < header->channel_count; i++)
        is_done = make_channel(&mapped.comps[i], &image->comps[header->channels[i].component], &header->channels[i],
                               header->info->palette_entries);
    image_reset_components(is_done ? image : &mapped, 0);
    if (is_done) {
        image->comps = mapped.comps;
        image->numcomps = mapped.numcomps;
    }
    return is_done;
}

/* Each colour changes places with whatever is in its own. `stored` gets the stored index of the channel in each place.
 */
static bool order_channels(const file_decoder *decoder, opj_image_t *image, uint32_t *stored, uint32_t *places)
{
    const dwt_header *header = decoder->header;
    for (uint32_t i = 0; i < image->numcomps; i++)
        stored[i] = places[i] = i;
    for (uint32_t i = 0; i < header->definition_count; i++) {
        const dwt_channel_definition entry = header->definitions[i];
        const bool has_colour = entry.association && entry.association != UINT16_MAX;
        if (entry.channel >= image->numcomps || (has_colour && entry.association > image->numcomps))
            return codec_fail(&decoder->codec,
                              "the channel definition box names a channel beyond the %u that there are",
                              image->numcomps);
        const uint32_t from = places[entry.channel], to = has_colour && !entry.type ? entry.association - 1u : from;
        const opj_image_comp_t moved = image->comps[from];
        image->comps[from] = image->comps[to];
        image->comps[to] = moved;
        image->comps[to].alpha = entry.type;
        stored[from] = stored[to];
        stored[to] = entry.channel;
        places[stored[from]] = from;
        places[entry.channel] = to;
    }
    return true;
}

bool apply_boxes(const file_decoder *decoder, opj_image_t *image)
{
    const dwt_header *header = decoder->header;
    image->color_space = space_of(header);
    if (header->has_mapping && !apply_palette(header, image))
        return codec_out_of_memory(&decoder->codec);
    if (!header->definition_count)
        return true;
    uint32_t *lists = calloc(image->numcomps, 2 * sizeof *lists);
    const bool is_done =
        lists ? order_channels(decoder, image, lists, lists + image->numcomps) : codec_out_of_memory(&decoder->codec);
    free(lists);
    return is_done;
}
