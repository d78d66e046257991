/* The worst case of the block coders, for sizing an output. */
#ifndef DWT_ENCODE_BOUND_H
#define DWT_ENCODE_BOUND_H

#include "lib/plan/plan.h"

/* The most bytes that the plan's blocks can be coded in, whatever their coefficients are. */
uint64_t dwt_block_bytes_bound(const dwt_plan *plan);

#endif
