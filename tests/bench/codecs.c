/*
 * The codecs on the GPU, by the wall clock, between pixels in device memory and a whole codestream in pinned memory.
 * A process times either libdwt or the peer, since they run in different environments.
 */
#include <stdio.h>

#include "kernels/common/portable.h"
#include "tests/bench/fixture.h"
#include "tests/bench/trials.h"

/* The classic coders sort blocks into warps, where copies of one frame would run in perfect step, so theirs differ. */
static const codec_case cases[] = {
    {"ht 4k16 lossless", "4k16", 32, .most_ratio = 0.9},
    {"ht 4k lossless", "4k", 96, .most_ratio = 0.4},
    {"ht 4k 2 bpp", "4k", 160, .most_ratio = 0.25, .loss = LOSS_BY_STEP},
    {"ht 4k 2 bpp by target", "4k", 96, .most_ratio = 0.25, .loss = LOSS_BY_TARGET},
    {"ht 4k 2 bpp by psnr", "4k", 96, .most_ratio = 0.25, .loss = LOSS_BY_PSNR},
    {"ht 8k lossless", "8k", 32, .most_ratio = 0.4},
    {"ht tiles lossless", "tiles", 2048, .most_ratio = 0.6},
    {"ht tiles 2 bpp by target", "tiles", 1024, .most_ratio = 0.25, .loss = LOSS_BY_TARGET},
    {"ht square as one tile", "square", 32, .most_ratio = 0.4},
    {"ht square in 256 tiles", "square", 32, .most_ratio = 0.4, .tile_side = 256},
    {"ht 4k busy lossless", "4k busy", 64, .most_ratio = 0.7},
    {"ht 4k busy 2 bpp", "4k busy", 160, .most_ratio = 0.4, .loss = LOSS_BY_STEP},
    {"ht 4k grey12 lossless", "4k grey12", 96, .most_ratio = 0.7},
    {"ht 4k lossless on the device", "4k", 96, .most_ratio = 0.4, .on_device = true},
    {"classic 4k lossless", "4k pan", 48, .most_ratio = 0.4, .coder = DWT_CODER_CLASSIC},
    {"classic 4k 2 bpp", "4k pan", 48, .most_ratio = 0.4, .coder = DWT_CODER_CLASSIC, .loss = LOSS_BY_TARGET},
    {"classic tiles lossless", "tiles", 1024, .most_ratio = 0.6, .coder = DWT_CODER_CLASSIC},
    {"classic tiles 2 bpp", "tiles", 1024, .most_ratio = 0.4, .coder = DWT_CODER_CLASSIC, .loss = LOSS_BY_TARGET},
    {"classic 4k bypass", "4k pan", 48, .most_ratio = 0.4, .coder = DWT_CODER_CLASSIC, .style = DWT_STYLE_BYPASS},
    {"classic 4k 6 layers", "4k pan", 48, .most_ratio = 0.4, .coder = DWT_CODER_CLASSIC, .layers = 6},
    {"classic cinema-4k", "4k film", 48, .most_ratio = 0.03, .coder = DWT_CODER_CLASSIC, .loss = LOSS_BY_PROFILE},
    {"classic 2k busy lossless", "2k busy pan", 128, .most_ratio = 0.7, .coder = DWT_CODER_CLASSIC},
    {"classic 4k grey12 lossless", "4k grey12 pan", 96, .most_ratio = 0.7, .coder = DWT_CODER_CLASSIC},
    {"classic 4k lossless on the device", "4k pan", 48, .most_ratio = 0.4, .coder = DWT_CODER_CLASSIC,
     .on_device = true},
};

/* Times both directions, with `count` of the first `frames` frames in each call. Returns their lowest PSNR. */
static double time_round_trip(void *state, const fixture *bench, size_t count, size_t frames, trial *trials)
{
    rig_poison(bench, frames, true);
    for (direction way = ENCODING; way < DIRECTIONS; way++) {
        trials[way] = time_frames(call_of(&libdwt_codec, way), state, count, frames - count + 1);
        if (!trials[way].frames)
            die("%s: libdwt refused a frame like one that it had taken", bench->what->name);
    }
    const double psnr = rig_lowest_psnr(bench, frames, false);
    if (!rig_accepts(bench, psnr))
        die("%s: libdwt gave a wrong picture (%.1f dB)", bench->what->name, psnr);
    return psnr;
}

static void time_libdwt(const codec_case *what, bool with_stages)
{
    fixture bench;
    rig_open(&bench, what, what->frames);
    void *state = libdwt_codec.open(&bench);
    const double coarseness = tune(&libdwt_codec, state, &bench);
    if (coarseness != 0) {
        figures found;
        time_round_trip(state, &bench, 1, frames_past_cache(&bench), found.alone);
        const double psnr = time_round_trip(state, &bench, bench.frames, bench.frames, found.batched);
        report_figures(what->name, libdwt_codec.name, &found);
        rig_report_files(&bench, libdwt_codec.name, psnr);
    }
    libdwt_codec.close(state);
    if (coarseness != 0 && with_stages)
        report_stages(&bench, coarseness);
    if (coarseness != 0 && !what->on_device)
        rig_report_floor(&bench);
    rig_close(&bench);
}

static void run_case(const codec_case *what, const gpu_request *request)
{
    if (!request->times_peer && is_selected(what->name))
        time_libdwt(what, request->with_stages);
#ifdef BENCH_NVJPEG2000
    if (request->times_peer && what->loss < LOSS_BY_PROFILE && !what->on_device && is_selected(what->name))
        time_peer(what);
#endif
}

void bench_gpu_codecs(const gpu_request *request)
{
    for (size_t i = 0; i < DWT_COUNT(cases); i++)
        run_case(&cases[i], request);
    for (size_t i = 0; i < request->image_count; i++) {
        char name[64];
        snprintf(name, sizeof name, "ht image%zu lossless", i + 1);
        run_case(&(codec_case){name, request->images[i], 32, .most_ratio = 1.5}, request);
    }
}
