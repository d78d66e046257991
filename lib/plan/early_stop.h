/*
 * Not coding the classic passes that a size target is going to cut, where the steps were fixed beforehand.
 *
 * Steps make a plane worth the same in every band, so PCRD cuts all blocks within a few passes of one depth. Rate
 * control therefore drops the same number of last passes from every block before it starts, by a rule that reads only
 * the lengths of the passes that it keeps. A back end may guess that number while it codes, and leave those passes out.
 * If it never leaves out more than the rule drops, the file is the same as if it had coded them all. If it does, the
 * picture is coded again.
 */
#ifndef DWT_PLAN_EARLY_STOP_H
#define DWT_PLAN_EARLY_STOP_H

#include "kernels/common/classic/encode_record.h"
#include "kernels/common/classic/encode_sizes.h"

/* The bytes that passes add to their blocks, summed by the number of passes that follow them in a whole block. */
typedef struct dwt_pass_bytes {
    uint64_t followed_by[DWT_MAX_WRITTEN_PASSES];
} dwt_pass_bytes;

/* For a block that has `dropped` more passes than these. */
void dwt_add_pass_bytes(dwt_pass_bytes *bytes, const dwt_pass *passes, unsigned count, unsigned dropped);

/* The passes that are kept have at least this many times the target's bytes, for PCRD to choose from. */
static const double dwt_pass_headroom = 1.5;

/* The rule. If passes are missing from `bytes`, it gives no more than it would with them. */
unsigned dwt_passes_to_drop(const dwt_pass_bytes *bytes, double ceiling);

/* Shared by the jobs of a picture. The back end that has them keeps its threads from calling at once. */
typedef struct dwt_early_stop {
    uint64_t ceiling, samples; /* of the picture */
    bool is_settled;           /* most_dropped is known to be safe, so there is nothing to guess */
    unsigned most_dropped;     /* from any block so far */
    uint64_t seen_samples;
    dwt_pass_bytes seen_bytes;
} dwt_early_stop;

void dwt_early_stop_report(dwt_early_stop *stop, uint64_t samples, const dwt_pass_bytes *bytes);

/* How many passes to leave out of the next blocks. */
unsigned dwt_early_stop_guess(dwt_early_stop *stop);

#endif
