/* The conversion of one input. */
#ifndef DWT_CLI_RUN_TASK_H
#define DWT_CLI_RUN_TASK_H

#include "cli/run/picture.h"

typedef struct cli_task {
    const char *input, *output;
    bool had_output; /* in a folder run: the output, or the first numbered one, was there when the run began */
    io_source source;
    io_outputs outputs;
    uint32_t checked, made; /* of its outputs */
    uint32_t pages;         /* that have numbered outputs; 0 if the one output has the plain name */

    /* What was converted, over all pages. */
    dwt_extent size;
    uint32_t components, bits;
    uint64_t pixels, sample_bits;
    uint64_t coded_bytes; /* 0 where a ratio would mean nothing */
    double psnr;          /* the lowest that --verify found */
} cli_task;

#endif
