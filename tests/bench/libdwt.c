/* libdwt on the GPU: one context, with a batch for throughput. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/common/portable.h"
#include "tests/bench/gpu.h"

typedef struct frame {
    dwt_image source, decoded;
    dwt_output output;
    dwt_input input;
} frame;

typedef struct libdwt {
    const fixture *bench;
    dwt_context *context;
    dwt_encode_options options;
    frame *frames;
    dwt_encode_item *encodes;
    dwt_decode_item *decodes;
} libdwt;

static libdwt *open_with(const fixture *bench, bool time_stages)
{
    libdwt *codec = allocate(sizeof *codec);
    *codec = (libdwt){bench,
                      open_context(DWT_BACKEND_CUDA, 0, time_stages),
                      DWT_ENCODE_DEFAULTS,
                      allocate(bench->frames * sizeof(frame)),
                      allocate(bench->frames * sizeof(dwt_encode_item)),
                      allocate(bench->frames * sizeof(dwt_decode_item))};
    for (size_t i = 0; i < bench->frames; i++) {
        frame *one = &codec->frames[i];
        *one = (frame){bench->pictures->image, bench->pictures->image, DWT_OUTPUT_DEFAULTS, DWT_INPUT_DEFAULTS};
        one->source.memory = one->decoded.memory = DWT_MEMORY_DEVICE;
        one->source.data = bench->sources + i * bench->pictures->picture_bytes;
        one->decoded.data = bench->decoded + i * bench->pictures->picture_bytes;
        one->input.data = one->output.data = bench->coded + i * bench->capacity;
        one->input.memory = one->output.memory = bench->what->on_device ? DWT_MEMORY_DEVICE : DWT_MEMORY_HOST;
        one->output.capacity = bench->capacity;
        codec->encodes[i] = (dwt_encode_item){&one->source, &codec->options, &one->output, DWT_OK};
        codec->decodes[i] = (dwt_decode_item){&one->input, NULL, &one->decoded, DWT_OK};
    }
    return codec;
}

static void *open_codec(const fixture *bench)
{
    return open_with(bench, false);
}

static void close_codec(void *state)
{
    libdwt *codec = state;
    dwt_context_destroy(codec->context);
    free(codec->frames);
    free(codec->encodes);
    free(codec->decodes);
    free(codec);
}

static bool configure(void *state, double coarseness)
{
    libdwt *codec = state;
    const codec_case *what = codec->bench->what;
    codec->options.coder = what->coder;
    codec->options.container = DWT_CONTAINER_BARE;
    codec->options.tile = (dwt_extent){what->tile_side, what->tile_side};
    codec->options.style = what->style;
    codec->options.layers = DWT_MAX(what->layers, 1u);
    codec->options.step = what->loss == LOSS_BY_STEP ? coarseness / 128 : 0;
    codec->options.bits_per_pixel = what->loss == LOSS_BY_TARGET ? TARGET_BITS_A_PIXEL : 0;
    codec->options.psnr = what->loss == LOSS_BY_PSNR ? 46 - 6 * log2(coarseness) : 0;
    return what->loss != LOSS_BY_PROFILE || dwt_use_profile(&codec->options, DWT_PROFILE_CINEMA_4K) == DWT_OK;
}

static bool accepted(const libdwt *codec, dwt_status status)
{
    if (status != DWT_ERROR_UNSUPPORTED)
        expect_ok(codec->context, status);
    return status == DWT_OK;
}

static bool encode(void *state, size_t first, size_t count)
{
    libdwt *codec = state;
    const dwt_status status = dwt_encode_batch(codec->context, codec->encodes + first, count);
    for (size_t i = first; i < first + count; i++)
        codec->bench->sizes[i] = codec->frames[i].output.size;
    return accepted(codec, status);
}

static bool decode(void *state, size_t first, size_t count)
{
    libdwt *codec = state;
    for (size_t i = first; i < first + count; i++)
        codec->frames[i].input.size = codec->bench->sizes[i];
    return accepted(codec, dwt_decode_batch(codec->context, codec->decodes + first, count));
}

const gpu_codec libdwt_codec = {"libdwt", open_codec, close_codec, configure, encode, decode};

static void report_direction(libdwt *codec, const char *direction, bool (*call)(void *, size_t, size_t))
{
    static const char *const stages[] = {"format", "upload", "wavelet", "blocks", "download"};
    enum {
        CALLS = 9
    };
    double times[DWT_COUNT(stages)][CALLS];
    for (size_t i = 0; i < CALLS; i++) {
        if (!call(codec, i % codec->bench->frames, 1))
            return;
        for (size_t stage = 0; stage < DWT_COUNT(stages); stage++)
            times[stage][i] = dwt_context_stage_seconds(codec->context, (dwt_stage)stage);
    }
    for (size_t stage = 0; stage < DWT_COUNT(stages); stage++) {
        char measure[64];
        snprintf(measure, sizeof measure, "%s us", stages[stage]);
        report_time(codec->bench->what->name, direction, measure, timing_of(times[stage], CALLS), 1e6);
    }
}

void report_stages(const fixture *bench, double coarseness)
{
    libdwt *codec = open_with(bench, true);
    configure(codec, coarseness);
    report_direction(codec, "libdwt encode stages", encode);
    report_direction(codec, "libdwt decode stages", decode);
    close_codec(codec);
}
