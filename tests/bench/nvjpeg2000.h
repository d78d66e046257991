/* nvJPEG2000, and the ways in which it can be driven. */
#ifndef DWT_TESTS_BENCH_NVJPEG2000_H
#define DWT_TESTS_BENCH_NVJPEG2000_H

#include "tests/bench/trials.h"

enum {
    PEER_MOST_THREADS = 32,
    PEER_LANES_A_THREAD = 2,
};

typedef struct peer_setting {
    unsigned threads;
    bool planar;
    bool by_tiles; /* a call for each tile, on several streams; only for decoding */
} peer_setting;

/* It opens with one thread and planar pixels. A call that fails notes why. */
extern const gpu_codec nvjpeg2000_codec;

/*
 * Sets how the next calls run; false if they cannot. With several threads, each new state first codes a frame in that
 * direction, so that no timed call allocates.
 */
bool nvjpeg2000_arrange(void *state, direction way, peer_setting setting);

#endif
