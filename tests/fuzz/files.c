/* Boxes and codestreams, through every call that reads one. A file's last bytes also choose the options. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dwt/dwt.h"
#include "kernels/common/portable.h"
#include "tests/fuzz/fuzz.h"

enum {
    MOST_SAMPLES = 1 << 15,
    OPTION_BYTES = 6,
};

static bool read_bytes(void *user, uint64_t offset, void *bytes, size_t size)
{
    memcpy(bytes, (const uint8_t *)user + offset, size);
    return true;
}

/* The second decode finds the index filled. */
static void compare_with_open_file(dwt_context *context, const dwt_input *input, const dwt_decode_options *options,
                                   dwt_image image)
{
    static uint8_t pixels[MOST_SAMPLES * sizeof(int32_t)];
    const void *expected = image.data;
    image.data = pixels;
    dwt_file_options settings = DWT_FILE_DEFAULTS;
    settings.partial = options->partial;
    dwt_input opened = DWT_INPUT_DEFAULTS;
    bool same = dwt_file_open(context, input, &settings, &opened.file) == DWT_OK;
    for (int round = 0; round < 2 && same; round++)
        same = dwt_decode(context, &opened, options, &image) == DWT_OK &&
               memcmp(pixels, expected, image.height * image.row_stride) == 0;
    if (!same) {
        fprintf(stderr, "an open file differs from its bytes: %s\n", dwt_context_error(context));
        abort();
    }
    dwt_file_close(opened.file);
}

static void decode(dwt_context *context, const dwt_input *input, const dwt_info *info,
                   const uint8_t choices[OPTION_BYTES])
{
    const uint32_t component = choices[1] >> 6;
    dwt_decode_options options = DWT_DECODE_DEFAULTS;
    options.render = (dwt_render)(choices[0] & 3);
    options.partial = choices[0] & 4;
    options.component_count = choices[0] >> 3 & 1;
    options.components = &component;
    options.reduce = choices[1] & 3;
    options.layers = choices[1] >> 2 & 3;
    if (options.render == DWT_RENDER_PICTURE) {
        options.render = choices[4] & 3 ? DWT_RENDER_PICTURE : DWT_RENDER_AS_CODED;
        options.colour = options.render == DWT_RENDER_PICTURE ? (dwt_colour)(choices[4] % 3) : DWT_COLOUR_UNKNOWN;
        options.straighten_alpha = options.render == DWT_RENDER_PICTURE && choices[4] & 4;
        options.bits = (choices[4] >> 3) % 3 * 8;
    }
    options.assume_colour = choices[5] & 1 ? DWT_COLOUR_YCC : DWT_COLOUR_UNKNOWN;
    options.no_data.rule = (dwt_no_data_rule)((choices[5] >> 1) % 3);
    if (choices[0] & 16) {
        options.region.x = (uint32_t)((uint64_t)info->width * choices[2] / 256);
        options.region.y = (uint32_t)((uint64_t)info->height * choices[3] / 256);
        options.region.width = (info->width - options.region.x - 1) % 97 + 1;
        options.region.height = (info->height - options.region.y - 1) % 97 + 1;
    }
    dwt_image image = DWT_IMAGE_DEFAULTS;
    if (dwt_decode_layout(context, input, &options, &image) != DWT_OK ||
        (double)image.width * image.height * DWT_MAX(info->components, image.components) * (1 << 2 * options.reduce) >
            MOST_SAMPLES ||
        dwt_image_allocate(context, &image) != DWT_OK)
        return;
    if (dwt_decode(context, input, &options, &image) == DWT_OK && !image.planes)
        compare_with_open_file(context, input, &options, image);
    dwt_image_free(context, &image);
}

/* What it writes is read in turn. */
static void transcode(dwt_context *context, const dwt_input *input, dwt_coder coder, bool strip)
{
    static uint8_t room[8 << 20];
    dwt_transcode_options options = DWT_TRANSCODE_DEFAULTS;
    options.coder = coder;
    options.strip = strip;
    dwt_output output = DWT_OUTPUT_DEFAULTS;
    output.data = room;
    output.capacity = sizeof room;
    if (dwt_transcode(context, input, &options, &output) != DWT_OK)
        return;
    const dwt_input written = {sizeof written, room, output.size, NULL, NULL, NULL, 0, NULL, DWT_MEMORY_HOST};
    dwt_info info = DWT_INFO_DEFAULTS;
    if (!dwt_recognise(room, output.size) || dwt_read_info(context, &written, &info) != DWT_OK || info.is_cut) {
        fprintf(stderr, "transcoding wrote a file that cannot be read: %s\n", dwt_context_error(context));
        abort();
    }
}

static void read_page(dwt_context *context, const dwt_input *input, const uint8_t choices[OPTION_BYTES])
{
    dwt_info info = DWT_INFO_DEFAULTS;
    if (dwt_read_info(context, input, &info) != DWT_OK)
        return;
    dwt_read_metadata(context, input, &(dwt_metadata)DWT_METADATA_DEFAULTS);
    decode(context, input, &info, choices);
    if (choices[0] & 64 && (double)info.width * info.height * info.components <= MOST_SAMPLES)
        transcode(context, input, (dwt_coder)(choices[0] >> 7), choices[5] & 16);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size < OPTION_BYTES)
        return 0;
    dwt_context *context = fuzz_context();
    const uint8_t *choices = bytes + size - OPTION_BYTES;
    dwt_input input = {
        sizeof input,   choices[0] & 32 ? NULL : bytes, size - OPTION_BYTES, read_bytes, (void *)bytes, NULL, 0, NULL,
        DWT_MEMORY_HOST};
    dwt_pages *pages = NULL;
    if (choices[5] & 32 && dwt_pages_find(context, &input, &pages) == DWT_OK) {
        input.pages = pages;
        input.page = (choices[5] >> 6) % dwt_pages_count(pages);
    }
    read_page(context, &input, choices);
    dwt_pages_free(pages);
    return 0;
}
