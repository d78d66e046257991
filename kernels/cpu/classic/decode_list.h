/* Decoding a list of classic blocks: which of them share a vector, and which go to the scalar decoder. */
#ifndef DWT_KERNELS_CPU_CLASSIC_DECODE_LIST_H
#define DWT_KERNELS_CPU_CLASSIC_DECODE_LIST_H

#include "kernels/cpu/classic/classic.h"

/* Blocks that are decoded together. */
typedef struct dwt_bundle {
    dwt_listed_block *const *blocks;
    const dwt_lane_build *build; /* NULL: one block, for the scalar decoder */
    unsigned count;
    float cost, cost_onwards; /* estimated nanoseconds: its own, and with all that follow it */
} dwt_bundle;

bool dwt_fits_a_lane(const dwt_listed_block *block);

/* False for a block that the scalar decoder is sure to be given, so that it need not wait in a list. */
bool dwt_is_worth_listing(const dwt_listed_block *block);

/*
 * Sorts blocks that fit a lane, and cuts them into the bundles that so many threads will finish soonest. Styles, bands
 * and types may be mixed. `bundles` has room for count + 1. Returns their number; the longest jobs are mostly first.
 */
size_t dwt_make_bundles(const dwt_classic_coder *coder, dwt_listed_block **blocks, size_t count, unsigned threads,
                        dwt_bundle *bundles);

/* Gives each block the coefficients and verdict that coder->decode would. `room` is as the wide decoder asks. */
void dwt_decode_bundle(const dwt_classic_coder *coder, const dwt_bundle *bundle, void *room, dwt_scratch scratch);

#endif
