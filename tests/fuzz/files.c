/* Boxes and codestreams, through every call that reads one. A file's last bytes also choose the options. */
#include <stdlib.h>
#include <string.h>

#include "dwt/dwt.h"
#include "tests/fuzz/fuzz.h"

enum {
    MOST_SAMPLES = 1 << 15,
    MOST_MEMORY = 128 << 20,
    OPTION_BYTES = 4,
};

static bool read_bytes(void *user, uint64_t offset, void *bytes, size_t size)
{
    memcpy(bytes, (const uint8_t *)user + offset, size);
    return true;
}

static dwt_context *shared_context(void)
{
    static dwt_context *context;
    dwt_context_options options = DWT_CONTEXT_DEFAULTS;
    options.backend = DWT_BACKEND_CPU;
    options.threads = 1;
    options.max_memory = MOST_MEMORY;
    if (!context && dwt_context_create(&options, &context) != DWT_OK)
        abort();
    return context;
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
    if (choices[0] & 16) {
        options.region.x = (uint32_t)((uint64_t)info->width * choices[2] / 256);
        options.region.y = (uint32_t)((uint64_t)info->height * choices[3] / 256);
        options.region.width = (info->width - options.region.x - 1) % 97 + 1;
        options.region.height = (info->height - options.region.y - 1) % 97 + 1;
    }
    dwt_image image = DWT_IMAGE_DEFAULTS;
    if (dwt_decode_layout(context, input, &options, &image) != DWT_OK ||
        (double)image.width * image.height * info->components > MOST_SAMPLES ||
        dwt_image_allocate(context, &image) != DWT_OK)
        return;
    dwt_decode(context, input, &options, &image);
    dwt_image_free(context, &image);
}

/* What it writes is read in turn. */
static void transcode(dwt_context *context, const dwt_input *input, dwt_coder coder)
{
    static uint8_t room[8 << 20];
    dwt_transcode_options options = DWT_TRANSCODE_DEFAULTS;
    options.coder = coder;
    dwt_output output = DWT_OUTPUT_DEFAULTS;
    output.data = room;
    output.capacity = sizeof room;
    if (dwt_transcode(context, input, &options, &output) != DWT_OK)
        return;
    const dwt_input written = {sizeof written, room, output.size, NULL, NULL};
    if (!dwt_recognise(room, output.size))
        abort();
    dwt_read_info(context, &written, &(dwt_info)DWT_INFO_DEFAULTS);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size < OPTION_BYTES)
        return 0;
    dwt_context *context = shared_context();
    const uint8_t *choices = bytes + size - OPTION_BYTES;
    const dwt_input input = {sizeof input, choices[0] & 32 ? NULL : bytes, size - OPTION_BYTES, read_bytes,
                             (void *)bytes};
    dwt_info info = DWT_INFO_DEFAULTS;
    if (dwt_read_info(context, &input, &info) != DWT_OK)
        return 0;
    dwt_read_metadata(context, &input, &(dwt_metadata)DWT_METADATA_DEFAULTS);
    decode(context, &input, &info, choices);
    if (choices[0] & 64 && (double)info.width * info.height * info.components <= MOST_SAMPLES)
        transcode(context, &input, (dwt_coder)(choices[0] >> 7));
    return 0;
}
