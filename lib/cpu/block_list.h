/* Classic blocks that wait to be decoded together, in the lanes of vectors. */
#ifndef DWT_CPU_BLOCK_LIST_H
#define DWT_CPU_BLOCK_LIST_H

#include "kernels/cpu/classic/decode_list.h"
#include "lib/cpu/workspace.h"

typedef struct dwt_block_list {
    dwt_cpu_workspace *workspace;
    unsigned threads; /* that decode it */
    uint8_t *rooms;   /* the lane decoder's, for each of them */
    size_t count, capacity;
    dwt_listed_block *blocks, **order;
    dwt_block **records;
    dwt_bundle *bundles;
} dwt_block_list;

/* How many blocks of this many bytes a thread should have in hand, to fill its lanes with like ones. */
size_t dwt_cpu_list_length(const dwt_cpu_workspace *workspace, size_t block_bytes);

/*
 * Returns a list for each of the budget's threads, and then one that they decode together; NULL if memory is refused.
 * That last one may not be flushed while any other is.
 */
dwt_block_list *dwt_cpu_take_lists(const dwt_thread_budget *budget, uint64_t most_blocks);

/* The block must fit a lane. A full list is flushed. */
void dwt_cpu_list_block(dwt_block_list *list, const dwt_listed_block *block, dwt_block *record);

/* Decodes the blocks, and gives each verdict to dwt_cpu_record_verdict(). */
void dwt_cpu_flush_list(dwt_block_list *list);

void dwt_cpu_clear_block(const dwt_block_samples *samples);

/* A damaged block is marked, and gives zeros. */
void dwt_cpu_record_verdict(dwt_block *record, const dwt_block_samples *samples, bool is_valid);

#endif
