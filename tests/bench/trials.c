#include "tests/bench/trials.h"

#include <math.h>

#include "kernels/common/portable.h"

enum {
    SEARCH_ROUNDS = 12,
    LATENCY_BYTES = 64 << 20, /* single frames rotate through more than this, which is past the cache */
};

frames_call call_of(const gpu_codec *codec, direction way)
{
    return way == ENCODING ? codec->encode : codec->decode;
}

double tune(const gpu_codec *codec, void *state, const fixture *bench)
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

size_t frames_past_cache(const fixture *bench)
{
    const size_t past_cache = LATENCY_BYTES / bench->pictures->picture_bytes + 2;
    return DWT_MIN(bench->frames, DWT_MIN(past_cache, (size_t)MOST_CALLS));
}

typedef struct timed_frames {
    frames_call call;
    void *state;
    size_t count, rotation, next;
    bool refused;
} timed_frames;

static void run_frames(void *user)
{
    timed_frames *work = user;
    work->refused = work->refused || !work->call(work->state, work->next++ % work->rotation, work->count);
}

trial time_frames(frames_call call, void *state, size_t count, size_t rotation)
{
    timed_frames work = {call, state, count, rotation, 0, false};
    const timing time = time_calls(run_frames, &work, (unsigned)rotation);
    return (trial){time, work.refused ? 0 : count};
}

void report_figures(const char *name, const char *codec, const figures *found)
{
    static const char *const latencies[] = {"encode ms", "decode ms"};
    static const char *const rates[] = {"encode /s", "decode /s"};
    for (direction way = ENCODING; way < DIRECTIONS; way++) {
        if (found->alone[way].frames)
            report_time(name, codec, latencies[way], found->alone[way].time, 1e3);
        if (found->batched[way].frames)
            report_rate(name, codec, rates[way], found->batched[way].time, (double)found->batched[way].frames);
    }
}
