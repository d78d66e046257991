/*
 * How far down a block is coded, which recoding keeps. A classic block that is cut within a plane is one HT set: a
 * cleanup down to its last whole plane, then SigProp and MagRef, which code the same samples as its last two passes.
 */
#ifndef DWT_PLAN_REACH_H
#define DWT_PLAN_REACH_H

#include "lib/plan/job.h"

/* Whole planes down to `plane`, and then 0 to 2 passes of the next. */
typedef struct dwt_reach {
    uint8_t plane, more_passes;
} dwt_reach;

/*
 * Takes a decoder's record in a band of `planes`, and drops any passes below plane 0. False if there is nothing to
 * recode: the record is then final, and says if the block is damaged or inexact.
 */
bool dwt_find_reach(dwt_block *block, unsigned planes, dwt_reach *reach);

/* How many are left of the `passes` that code a classic block down to plane 0. */
unsigned dwt_passes_within(dwt_reach reach, unsigned passes);

#endif
