/*
 * nvJPEG2000 at its best. One frame is timed in every setting. A batch takes too long for that, so a short run of each
 * picks the one to time. It decodes its own files, or libdwt's where it cannot write the case.
 */
#include <math.h>

#include "kernels/common/portable.h"
#include "lib/base/machine.h"
#include "tests/bench/fixture.h"
#include "tests/bench/nvjpeg2000.h"

enum {
    LEAST_THREADS = 4
};

/* A batch that would take longer is cut short, though never to less than a frame for each state. */
static const double scouting_seconds = 0.05, batch_seconds = 0.2;

static const gpu_codec *const peer = &nvjpeg2000_codec;

typedef struct search {
    const fixture *bench;
    double coarseness; /* 0: the files are libdwt's */
    figures best;
    peer_setting alone[DIRECTIONS];
    bool tiles_work;
} search;

typedef struct candidate {
    peer_setting setting;
    double rate; /* frames a second; 0 if it fails */
} candidate;

static bool borrow_files(const fixture *bench)
{
    void *state = libdwt_codec.open(bench);
    const bool written = tune(&libdwt_codec, state, bench) != 0 && libdwt_codec.encode(state, 0, bench->frames);
    libdwt_codec.close(state);
    return written;
}

/* The two layouts are the same for one component. */
static bool has_two_layouts(const fixture *bench)
{
    return bench->pictures->image.components > 1;
}

/* Returns the lowest PSNR, or 0 if that is too low. */
static double check(const fixture *bench, size_t frames, peer_setting setting)
{
    const double psnr = rig_lowest_psnr(bench, frames, setting.planar);
    if (rig_accepts(bench, psnr))
        return psnr;
    note("%s: %s gave a wrong picture (%.1f dB; threads %u, %s%s)", bench->what->name, peer->name, psnr,
         setting.threads, setting.planar ? "planar" : "interleaved", setting.by_tiles ? ", by tiles" : "");
    return 0;
}

static trial time_alone(void *state, const fixture *bench, direction way, peer_setting setting)
{
    if (!nvjpeg2000_arrange(state, way, setting))
        return (trial){0};
    rig_poison(bench, frames_past_cache(bench), way == ENCODING);
    return time_frames(call_of(peer, way), state, 1, frames_past_cache(bench));
}

static void keep_quicker(search *found, direction way, trial tried, peer_setting setting)
{
    trial *best = &found->best.alone[way];
    if (tried.frames && (!best->frames || tried.time.seconds < best->time.seconds)) {
        *best = tried;
        found->alone[way] = setting;
    }
}

/* An encode counts once its files have decoded to the right pixels. */
static void time_layout(void *state, search *found, bool planar)
{
    const fixture *bench = found->bench;
    const peer_setting plain = {1, planar, false};
    const trial encoded = found->coarseness != 0 ? time_alone(state, bench, ENCODING, plain) : (trial){0};
    if (found->coarseness != 0 && !encoded.frames)
        return;
    for (int by_tiles = 0; by_tiles <= (bench->what->tile_side != 0); by_tiles++) {
        const peer_setting setting = {1, planar, by_tiles};
        const trial decoded = time_alone(state, bench, DECODING, setting);
        const bool is_right = decoded.frames && check(bench, frames_past_cache(bench), setting) != 0;
        if (is_right) {
            keep_quicker(found, ENCODING, encoded, plain);
            keep_quicker(found, DECODING, decoded, setting);
        } else if (by_tiles) {
            found->tiles_work = false;
        }
    }
}

/* Whole rounds of the threads, so that none idles at the end. */
static size_t frames_for(const fixture *bench, unsigned threads, double wanted)
{
    const size_t rounds = (size_t)fmax(ceil(wanted / threads), PEER_LANES_A_THREAD);
    return DWT_MIN(rounds * threads, bench->frames);
}

/* Runs a setting briefly. Returns whether it is the best so far. */
static bool scout(void *state, const search *found, direction way, peer_setting setting, candidate *best)
{
    if (!nvjpeg2000_arrange(state, way, setting))
        return false;
    const double expected = best->rate != 0 ? best->rate : setting.threads / found->best.alone[way].time.seconds;
    const size_t count = frames_for(found->bench, setting.threads, expected * scouting_seconds);
    double rate = 0;
    const double end = dwt_seconds() + 2 * scouting_seconds;
    do {
        const double start = dwt_seconds();
        if (!call_of(peer, way)(state, 0, count))
            return false;
        rate = fmax(rate, (double)count / (dwt_seconds() - start));
    } while (dwt_seconds() < end);
    if (rate <= best->rate)
        return false;
    *best = (candidate){setting, rate};
    return true;
}

static candidate best_setting(void *state, const search *found, direction way)
{
    candidate best = {0};
    peer_setting setting = {LEAST_THREADS, found->alone[way].planar, false};
    /* The most threads take long to set up, so they are tried only if half as many were the best. */
    for (bool gains = true; setting.threads < PEER_MOST_THREADS || (gains && setting.threads == PEER_MOST_THREADS);
         setting.threads *= 2)
        gains = scout(state, found, way, setting, &best);
    if (best.rate != 0 && has_two_layouts(found->bench))
        scout(state, found, way, (peer_setting){best.setting.threads, !best.setting.planar, false}, &best);
    if (best.rate != 0 && way == DECODING && found->tiles_work)
        scout(state, found, way, (peer_setting){best.setting.threads, best.setting.planar, true}, &best);
    return best;
}

/* Leaves every frame coded or decoded. Each direction opens the codec anew, to have all the memory for its states. */
static trial time_batch(const search *found, direction way, peer_setting *setting)
{
    const fixture *bench = found->bench;
    void *state = peer->open(bench);
    const bool is_ready = way == DECODING || peer->configure(state, found->coarseness);
    const candidate best = is_ready ? best_setting(state, found, way) : (candidate){0};
    trial timed = {0};
    if (best.rate != 0 && nvjpeg2000_arrange(state, way, best.setting)) {
        const size_t count = frames_for(bench, best.setting.threads, best.rate * batch_seconds);
        rig_poison(bench, bench->frames, way == ENCODING);
        timed = time_frames(call_of(peer, way), state, count, 1);
        if (!call_of(peer, way)(state, count, bench->frames - count))
            timed.frames = 0;
    }
    peer->close(state);
    *setting = best.setting;
    return timed;
}

static void time_batches(search *found)
{
    const fixture *bench = found->bench;
    const char *name = bench->what->name;
    peer_setting settings[DIRECTIONS];
    const trial encoded = found->coarseness != 0 ? time_batch(found, ENCODING, &settings[ENCODING]) : (trial){0};
    if (found->coarseness != 0 && !encoded.frames && !borrow_files(bench))
        return;
    const trial decoded = time_batch(found, DECODING, &settings[DECODING]);
    const double psnr = decoded.frames ? check(bench, bench->frames, settings[DECODING]) : 0;
    if (psnr == 0)
        return;
    found->best.batched[ENCODING] = encoded;
    found->best.batched[DECODING] = decoded;
    rig_report_files(bench, peer->name, psnr);
    if (encoded.frames)
        report(name, peer->name, "encode threads", settings[ENCODING].threads);
    report(name, peer->name, "decode threads", settings[DECODING].threads);
}

void time_peer(const codec_case *what)
{
    fixture bench;
    rig_open(&bench, what, DWT_MAX(what->frames, (uint32_t)PEER_MOST_THREADS * PEER_LANES_A_THREAD));
    rig_add_planes(&bench);
    void *state = peer->open(&bench);
    search found = {&bench, tune(peer, state, &bench), .tiles_work = what->tile_side != 0};
    if (found.coarseness != 0 || borrow_files(&bench)) {
        time_layout(state, &found, true);
        if (has_two_layouts(&bench))
            time_layout(state, &found, false);
    }
    peer->close(state);
    if (found.best.alone[DECODING].frames)
        time_batches(&found);
    report_figures(what->name, peer->name, &found.best);
    if (!found.best.batched[DECODING].frames || (found.coarseness != 0 && !found.best.batched[ENCODING].frames))
        note("%s: figures of %s are left out", what->name, peer->name);
    rig_close(&bench);
}
