/* Runs a decomposition: lays out its stages and rings, and passes them to the pipeline. */
#ifndef DWT_CPU_DECOMPOSE_H
#define DWT_CPU_DECOMPOSE_H

#include "lib/cpu/decomposition.h"

/* Gives `at_depth` room for the deepest member, all zeros. False if memory is refused. */
bool dwt_take_levels(dwt_decomposition *decomposition, const dwt_thread_budget *budget);

/*
 * Gives the last depths of a decoder, as many as are small, rows for their whole bands, and passes their blocks to the
 * queue. That must be flushed before the decomposition runs. False if memory is refused.
 */
bool dwt_decode_ahead(dwt_decomposition *decomposition, const dwt_thread_budget *budget, dwt_block_queue *queue);

/* The most of its blocks that dwt_decode_ahead() takes. */
uint64_t dwt_most_blocks_ahead(const dwt_tile_component *component, const dwt_cpu_workspace *workspace,
                               unsigned threads);

/* False if memory is refused; no sample has been written then. */
bool dwt_run_decomposition(const dwt_decomposition *decomposition, const dwt_thread_budget *budget);

#endif
