/* Setting up a case's frames, and checking what comes back. */
#ifndef DWT_BENCH_RIG_H
#define DWT_BENCH_RIG_H

#include "tests/bench/gpu.h"

void rig_open(rig *bench, const codec_case *what);
void rig_close(rig *bench);

/* Fills the source frames, in planes or interleaved. */
void rig_load(rig *bench, bool planar);

/* Spoils the first frames' decoded pixels, and their coded bytes if those are to be written again. */
void rig_poison(const rig *bench, size_t frames, bool coded_too);

/* The lowest PSNR among the first decoded frames. Ends the program if it is too low for the case. */
double rig_check(const rig *bench, size_t frames, const char *codec);

/* The best sustained rate at which the frames' coded bytes alone cross the bus, in frames a second. */
double rig_transfer_rate(const rig *bench, enum cudaMemcpyKind direction);

#endif
