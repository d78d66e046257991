/* Setting up a case's frames, and checking what comes back. */
#ifndef DWT_TESTS_BENCH_FIXTURE_H
#define DWT_TESTS_BENCH_FIXTURE_H

#include "tests/bench/gpu.h"

/* With the source frames filled, interleaved. There are fewer of them if the GPU's memory is short. */
void rig_open(fixture *bench, const codec_case *what, size_t frames);
void rig_add_planes(fixture *bench);
void rig_close(fixture *bench);

/* Spoils the first frames' decoded pixels, and their coded bytes if those are to be written again. */
void rig_poison(const fixture *bench, size_t frames, bool coded_too);

/* The lowest PSNR among the first decoded frames. */
double rig_lowest_psnr(const fixture *bench, size_t frames, bool planar);
bool rig_accepts(const fixture *bench, double psnr);

/* Reports the mean size of the coded frames, and their PSNR if they are lossy. */
void rig_report_files(const fixture *bench, const char *codec, double psnr);

/* Reports the best sustained rates at which the frames' coded bytes alone cross the bus. */
void rig_report_floor(const fixture *bench);

#endif
