/* Listing a pass's symbols with shuffles. It gives the same list as dwt_list_symbols(), several times as fast. */
#ifndef DWT_KERNELS_CPU_CLASSIC_LANES_ENCODE_LIST_H
#define DWT_KERNELS_CPU_CLASSIC_LANES_ENCODE_LIST_H

#include <stdalign.h>

#include "kernels/cpu/classic/encode_model.h"
#include "kernels/cpu/classic/lanes/lanes.h"

enum {
    DWT_LIST_SLACK = 64 /* that listing may write after a list */
};

/* For each cell of a map, its samples in scan order: the symbol of each, and then that of its sign. */
typedef struct dwt_symbol_pairs {
    alignas(64) uint8_t cells[DWT_MAP_WORDS + DWT_MODEL_SLACK_WORDS][2 * DWT_CELL_SAMPLES];
} dwt_symbol_pairs;

/* Of the model's plane in hand. */
void DWT_LANES_NAME(dwt_pair_symbols)(const dwt_block_model *model, dwt_symbol_pairs *pairs);

/* Returns the number of symbols. */
size_t DWT_LANES_NAME(dwt_list_pairs)(const dwt_block_model *model, const dwt_symbol_pairs *pairs, dwt_pass_kind kind,
                                      uint8_t *symbols);

#endif
