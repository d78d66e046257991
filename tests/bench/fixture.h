/* Setting up a case's frames, and checking what comes back. */
#ifndef DWT_TESTS_BENCH_FIXTURE_H
#define DWT_TESTS_BENCH_FIXTURE_H

#include "tests/bench/gpu.h"

void rig_open(fixture *bench, const codec_case *what);
void rig_close(fixture *bench);

/* Fills the source frames, in planes or interleaved. */
void rig_load(fixture *bench, bool planar);

/* Spoils the first frames' decoded pixels, and their coded bytes if those are to be written again. */
void rig_poison(const fixture *bench, size_t frames, bool coded_too);

/* The lowest PSNR among the first decoded frames. Ends the program if it is too low for the case. */
double rig_check(const fixture *bench, size_t frames, const char *codec);

/* The best sustained rate at which the frames' coded bytes alone cross the bus, in frames a second. */
double rig_transfer_rate(const fixture *bench, enum cudaMemcpyKind direction);

#endif
