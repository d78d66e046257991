/* Runs a decomposition: lays out its stages and rings, and passes them to the pipeline. */
#ifndef DWT_CPU_DECOMPOSE_H
#define DWT_CPU_DECOMPOSE_H

#include "lib/cpu/decomposition.h"

/* Gives `at_depth` room for the deepest member, all zeros. False if memory is refused. */
bool dwt_take_levels(dwt_decomposition *decomposition, const dwt_thread_budget *budget);

/* False if memory is refused; no sample has been written then. */
bool dwt_run_decomposition(const dwt_decomposition *decomposition, const dwt_thread_budget *budget);

#endif
