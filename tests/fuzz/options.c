/*
 * The encoder, with any options and any shape of image. It must refuse them with a reason, or else keep its promises:
 * the file fits its bound and its ceiling, decodes, and is exact unless loss was asked for.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dwt/dwt.h"
#include "tests/fuzz/fuzz.h"

enum {
    MOST_SIDE = 40,
    MOST_COMPONENTS = 5,
    MOST_SAMPLES = MOST_SIDE * MOST_SIDE * MOST_COMPONENTS,
    MOST_FILE_SIZE = 8 << 20,
};

typedef struct choices {
    const uint8_t *next, *end;
} choices;

/* From 0 to count - 1. An input that has run out goes on with zeros. */
static uint32_t choose(choices *from, uint32_t count)
{
    return from->next < from->end ? *from->next++ % count : 0;
}

/* Mostly one of the `count` valid values, and sometimes the one after them. */
static uint32_t choose_or_pass(choices *from, uint32_t count)
{
    const uint32_t value = choose(from, 256);
    return value == 255 ? count : value % count;
}

static dwt_extent choose_powers(choices *from, uint32_t least_log2, uint32_t count)
{
    const uint32_t width = 1u << (least_log2 + choose_or_pass(from, count));
    return (dwt_extent){width, 1u << (least_log2 + choose_or_pass(from, count))};
}

static dwt_encode_options choose_options(choices *from)
{
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.coder = (dwt_coder)choose_or_pass(from, 2);
    options.container = (dwt_container)choose_or_pass(from, 2);
    options.levels = choose_or_pass(from, DWT_MAX_LEVELS + 1);
    options.block = choose_powers(from, 2, 9);
    options.order = (dwt_order)choose_or_pass(from, 5);
    options.colour_transform = (dwt_switch)choose_or_pass(from, 3);
    options.markers = choose_or_pass(from, 16);
    options.tile_parts = (dwt_tile_parts)choose_or_pass(from, 6);
    options.no_data.rule = (dwt_no_data_rule)choose_or_pass(from, 3);
    options.no_data.value = (int32_t)choose(from, 256) - 64;
    if (options.coder == DWT_CODER_CLASSIC) {
        options.style = choose_or_pass(from, 64);
        options.layers = 1 + choose_or_pass(from, 32);
    }
    if (choose(from, 2)) {
        options.tile.width = 5 + choose(from, MOST_SIDE);
        options.tile.height = 5 + choose(from, MOST_SIDE);
    }
    for (uint32_t i = 0, count = choose(from, 4); i < count; i++)
        options.precincts[i] = choose_powers(from, 1, 15);

    const uint32_t way = choose(from, 8), code = choose(from, 256);
    const double amount = code == 255 ? NAN : code == 254 ? -1 : exp2((code - 150.0) / 8);
    double *const ways[] = {&options.quality, &options.step, &options.bits_per_pixel, &options.ratio, &options.psnr};
    if (way == 2)
        options.max_bytes = (uint64_t)code * code;
    else if (way > 2)
        *ways[way - 3] = amount;
    return options;
}

static void choose_delivery(dwt_encode_options *options, choices *from)
{
    options->wavelet = (dwt_wavelet_choice)choose_or_pass(from, 3);
    options->weighting = (dwt_weighting)choose_or_pass(from, 3);
    options->guard_bits = choose_or_pass(from, 8);
    options->tile_offset.x = choose(from, 256) << choose(from, 24);
    options->tile_offset.y = choose(from, 256);
    options->offset.x = options->tile_offset.x + choose(from, 8);
    options->offset.y = options->tile_offset.y + choose(from, 8);
    options->layer_unit = (dwt_target_unit)choose_or_pass(from, 5);
    double target = 1 + choose(from, 256);
    const double growth = exp2((1 + choose(from, 16)) / (options->layer_unit == DWT_TARGET_RATIO ? -8.0 : 8.0));
    const uint32_t count = (options->layers < DWT_MAX_LAYERS ? options->layers : DWT_MAX_LAYERS) - choose(from, 2);
    for (uint32_t layer = 0; layer < count; layer++)
        options->layer_targets[layer] = target *= growth;
    const uint32_t profile = choose(from, 16);
    if (profile < DWT_PROFILE_NDNP || profile > DWT_PROFILE_IMF)
        return;
    const dwt_encode_options chosen = *options;
    *options = (dwt_encode_options)DWT_ENCODE_DEFAULTS;
    options->coder = chosen.coder;
    options->max_bytes = chosen.max_bytes;
    options->fps = 4 * choose(from, 256);
    dwt_use_profile(options, (dwt_profile)profile);
}

static bool may_lose(const dwt_encode_options *options)
{
    if (options->layer_unit)
        return options->layer_targets[options->layers - 1] != DWT_LOSSLESS;
    return options->quality != 0 || options->step != 0 || options->max_bytes || options->bits_per_pixel != 0 ||
           options->ratio != 0 || options->psnr != 0 || (options->profile && options->profile != DWT_PROFILE_IMF);
}

static void insist(bool holds, const dwt_context *context, const char *promise)
{
    if (holds)
        return;
    fprintf(stderr, "broken: %s (%s)\n", promise, dwt_context_error(context));
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static int32_t samples[MOST_SAMPLES], decoded[MOST_SAMPLES];
    static uint8_t file[MOST_FILE_SIZE];
    dwt_context *context = fuzz_context();
    choices from = {bytes, bytes + size};
    dwt_encode_options options = choose_options(&from);
    choose_delivery(&options, &from);
    const dwt_metadata metadata = DWT_METADATA_DEFAULTS;
    options.metadata = choose(&from, 2) ? &metadata : NULL;

    dwt_image image = DWT_IMAGE_DEFAULTS;
    image.width = 1 + choose(&from, MOST_SIDE);
    image.height = 1 + choose(&from, MOST_SIDE);
    image.components = 1 + choose(&from, MOST_COMPONENTS);
    image.bits = 1 + choose(&from, DWT_MAX_BITS);
    image.type = choose(&from, 2) ? DWT_SAMPLE_S32 : DWT_SAMPLE_U32;
    image.colour = (dwt_colour)choose_or_pass(&from, 6);
    image.alpha = (dwt_alpha)choose_or_pass(&from, 3);
    image.data = samples;
    /* The rest of the input, repeated, is the top bits of the samples. */
    const size_t count = (size_t)image.width * image.height * image.components, left = (size_t)(from.end - from.next);
    const uint32_t lowest = image.type == DWT_SAMPLE_S32 ? -(1u << (image.bits - 1)) : 0;
    for (size_t i = 0; i < count; i++)
        samples[i] = (int32_t)(lowest + ((left ? from.next[i % left] : 0) * 0x01010101u >> (32 - image.bits)));

    uint64_t bound;
    if (dwt_encode_bound(context, &image, &options, &bound) != DWT_OK) {
        insist(*dwt_context_error(context), context, "a refusal has a reason");
        return 0;
    }
    dwt_output output = DWT_OUTPUT_DEFAULTS;
    output.data = file;
    output.capacity = sizeof file;
    const dwt_status status = dwt_encode(context, &image, &options, &output);
    if (status == DWT_ERROR_TARGET || status == DWT_ERROR_NO_DATA || status == DWT_ERROR_LIMIT)
        return 0;
    insist(status == DWT_OK, context, "options that have a bound can be encoded");
    insist(output.size <= bound && (!options.max_bytes || output.size <= options.max_bytes), context, "the file fits");

    const dwt_input input = {sizeof input, file, output.size, NULL, NULL, NULL, 0, NULL, DWT_MEMORY_HOST};
    dwt_decode_options as_stored = DWT_DECODE_DEFAULTS;
    as_stored.render = DWT_RENDER_COMPONENTS;
    image.data = decoded;
    insist(dwt_decode(context, &input, &as_stored, &image) == DWT_OK, context, "the file decodes");
    insist(may_lose(&options) || memcmp(samples, decoded, count * sizeof *samples) == 0, context, "lossless is exact");
    return 0;
}
