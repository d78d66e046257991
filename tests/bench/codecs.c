/*
 * The codecs on the GPU, by the wall clock, between pixels in device memory and a whole codestream in pinned memory.
 * Each decodes its own files; one that cannot write a case decodes the other's.
 */
#include <math.h>
#include <stdio.h>

#include "kernels/common/portable.h"
#include "tests/bench/fixture.h"

enum {
    SEARCH_ROUNDS = 12,
    LATENCY_BYTES = 64 << 20, /* single frames rotate through more than this, which is past the cache */
};

/* The classic coders sort blocks into warps, where copies of one frame would run in perfect step, so theirs differ. */
static const codec_case cases[] = {
    {"ht 4k16 lossless", "4k16", 32, .most_ratio = 0.9},
    {"ht 4k lossless", "4k", 96, .most_ratio = 0.4},
    {"ht 4k 2 bpp", "4k", 160, .most_ratio = 0.25, .loss = LOSS_BY_STEP},
    {"ht 4k 2 bpp by target", "4k", 96, .most_ratio = 0.25, .loss = LOSS_BY_TARGET},
    {"ht 4k 2 bpp by psnr", "4k", 96, .most_ratio = 0.25, .loss = LOSS_BY_PSNR},
    {"ht 8k lossless", "8k", 32, .most_ratio = 0.4},
    {"ht tiles lossless", "tiles", 2048, .most_ratio = 0.6},
    {"ht square as one tile", "square", 4, .most_ratio = 0.4},
    {"ht square in 256 tiles", "square", 4, .most_ratio = 0.4, .tile_side = 256},
    {"classic 4k lossless", "4k pan", 48, .most_ratio = 0.4, .coder = DWT_CODER_CLASSIC},
    {"classic 4k 2 bpp", "4k pan", 48, .most_ratio = 0.4, .coder = DWT_CODER_CLASSIC, .loss = LOSS_BY_TARGET},
    {"classic tiles lossless", "tiles", 1024, .most_ratio = 0.6, .coder = DWT_CODER_CLASSIC},
    {"classic 4k bypass", "4k pan", 48, .most_ratio = 0.4, .coder = DWT_CODER_CLASSIC, .style = DWT_STYLE_BYPASS},
    {"classic 4k 6 layers", "4k pan", 48, .most_ratio = 0.4, .coder = DWT_CODER_CLASSIC, .layers = 6},
    {"classic cinema-4k", "4k film", 48, .most_ratio = 0.03, .coder = DWT_CODER_CLASSIC, .loss = LOSS_BY_PROFILE},
};

static const gpu_codec *const peer =
#ifdef BENCH_NVJPEG2000
    &nvjpeg2000_codec;
#else
    NULL;
#endif

/* In frames a second, so that more is better throughout; 0 where a codec refuses. */
typedef struct figures {
    double alone[2], batched[2]; /* encoding, then decoding */
    double bytes, psnr, coarseness;
} figures;

typedef struct timed_frames {
    bool (*call)(void *state, size_t first, size_t count);
    void *state;
    size_t count, rotation, next;
} timed_frames;

static void run_frames(void *user)
{
    timed_frames *work = user;
    if (!work->call(work->state, work->next++ % work->rotation, work->count))
        die("a codec refused a frame like one that it had taken");
}

static double mean_size(const fixture *bench, size_t frames)
{
    double total = 0;
    for (size_t i = 0; i < frames; i++)
        total += (double)bench->sizes[i];
    return total / (double)frames;
}

/* Leaves the codec set to the case, at about 2 bpp if that is lossy. Returns 0 if it cannot write the case. */
static double tune(const gpu_codec *codec, void *state, const fixture *bench)
{
    const double target =
        (double)bench->pictures->image.width * bench->pictures->image.height * TARGET_BITS_A_PIXEL / 8;
    double coarseness = 1;
    for (int round = 1;; round++) {
        if (!codec->configure(state, coarseness) || !codec->encode(state, 0, 1))
            return 0;
        const double excess = (double)bench->sizes[0] / target;
        if (bench->what->loss == LOSSLESS || bench->what->loss == LOSS_BY_PROFILE || fabs(excess - 1) < 0.01 ||
            round == SEARCH_ROUNDS)
            return coarseness;
        coarseness *= pow(excess, 0.8);
    }
}

/* Returns whether the frames now hold the files of another codec. */
static bool borrow_files(const gpu_codec *writer, fixture *bench)
{
    const bool planar = bench->planar;
    rig_load(bench, false);
    void *state = writer->open(bench);
    const bool written = tune(writer, state, bench) != 0 && writer->encode(state, 0, bench->frames);
    writer->close(state);
    rig_load(bench, planar);
    return written;
}

static void keep_best(double *best, timed_frames work, unsigned calls)
{
    *best = fmax(*best, (double)work.count / median_seconds(run_frames, &work, calls));
}

static void time_layout(const gpu_codec *codec, const gpu_codec *other, fixture *bench, figures *best)
{
    void *state = codec->open(bench);
    best->coarseness = tune(codec, state, bench);
    const bool writes = best->coarseness != 0;
    if ((writes || (other && borrow_files(other, bench))) && codec->decode(state, 0, 1)) {
        const size_t past_cache = LATENCY_BYTES / bench->pictures->picture_bytes + 2;
        const size_t rotation = DWT_MIN(bench->frames, DWT_MIN(past_cache, (size_t)MOST_CALLS));
        rig_poison(bench, rotation, writes);
        if (writes)
            keep_best(&best->alone[0], (timed_frames){codec->encode, state, 1, rotation, 0}, DWT_MAX(rotation, 7u));
        keep_best(&best->alone[1], (timed_frames){codec->decode, state, 1, rotation, 0}, DWT_MAX(rotation, 7u));
        rig_check(bench, rotation, codec->name);

        rig_poison(bench, bench->frames, writes);
        if (writes)
            keep_best(&best->batched[0], (timed_frames){codec->encode, state, bench->frames, 1, 0}, 3);
        keep_best(&best->batched[1], (timed_frames){codec->decode, state, bench->frames, 1, 0}, 3);
        best->psnr = rig_check(bench, bench->frames, codec->name);
        best->bytes = mean_size(bench, bench->frames);
    }
    codec->close(state);
}

static figures time_codec(const gpu_codec *codec, const gpu_codec *other, fixture *bench)
{
    static const char *const latencies[] = {"encode ms", "decode ms"};
    static const char *const rates[] = {"encode /s", "decode /s"};
    const char *name = bench->what->name;
    figures best = {0};
    for (int planar = 0; planar <= codec->tries_planar; planar++) {
        rig_load(bench, planar);
        time_layout(codec, other, bench, &best);
    }
    for (int way = 0; way < 2; way++) {
        if (best.alone[way] == 0)
            continue;
        report(name, codec->name, latencies[way], 1e3 / best.alone[way]);
        report(name, codec->name, rates[way], best.batched[way]);
    }
    if (best.bytes != 0)
        report(name, codec->name, "bytes", round(best.bytes));
    if (best.bytes != 0 && !isinf(best.psnr))
        report(name, codec->name, "dB", best.psnr);
    return best;
}

static void run_case(const codec_case *what, const gpu_request *request)
{
    if (!is_selected(what->name))
        return;
    fixture bench;
    rig_open(&bench, what);
    const figures ours = time_codec(&libdwt_codec, peer, &bench);
    if (ours.bytes != 0) {
        if (request->with_stages)
            report_stages(&bench, ours.coarseness);
        report(what->name, "transfer floor", "decode /s", rig_transfer_rate(&bench, cudaMemcpyHostToDevice));
        report(what->name, "transfer floor", "encode /s", rig_transfer_rate(&bench, cudaMemcpyDeviceToHost));
    }
    if (peer && request->with_peer && what->loss < LOSS_BY_PROFILE)
        time_codec(peer, &libdwt_codec, &bench);
    rig_close(&bench);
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
