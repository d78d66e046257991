/* Timing either GPU codec on a case's frames. */
#ifndef DWT_TESTS_BENCH_TRIALS_H
#define DWT_TESTS_BENCH_TRIALS_H

#include "tests/bench/gpu.h"

typedef enum direction {
    ENCODING,
    DECODING,
    DIRECTIONS,
} direction;

typedef struct trial {
    timing time;
    size_t frames; /* in each call; 0 if there is no figure */
} trial;

typedef struct figures {
    trial alone[DIRECTIONS], batched[DIRECTIONS];
} figures;

typedef bool (*frames_call)(void *state, size_t first, size_t count);
frames_call call_of(const gpu_codec *codec, direction way);

/* Leaves the codec set to the case, at about 2 bpp if that is lossy. Returns the coarseness; 0 if it cannot write it.
 */
double tune(const gpu_codec *codec, void *state, const fixture *bench);

/* How many frames single calls rotate through. */
size_t frames_past_cache(const fixture *bench);

/* Each call takes `count` frames, and starts at the next of the first `rotation`. */
trial time_frames(frames_call call, void *state, size_t count, size_t rotation);

void report_figures(const char *name, const char *codec, const figures *found);

#endif
