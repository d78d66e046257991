/*
 * A block on its way from coefficients to symbols. Every array here is a map (kernels/common/classic/encode_model.h),
 * so that a loop over cells, the empty ones between stripes included, is one that the compiler can vectorise.
 */
#ifndef DWT_KERNELS_CPU_CLASSIC_ENCODE_MODEL_H
#define DWT_KERNELS_CPU_CLASSIC_ENCODE_MODEL_H

#include "kernels/common/classic/encode_model.h"
#include "kernels/cpu/classic/encode.h"

enum {
    DWT_MOST_PASS_SYMBOLS = 4096 * 5 / 2 + DWT_SEGMENTATION_DECISIONS,
    DWT_MODEL_SLACK_WORDS = 16, /* a vector that starts at a map's last cell may reach this far */
};

typedef uint32_t dwt_map[DWT_MAP_WORDS];

typedef struct dwt_block_model {
    const dwt_block_samples *samples;
    dwt_map_shape shape;
    size_t first, end; /* the block's cells */
    unsigned fraction_bits, plane;
    dwt_map present, planes[DWT_CELL_SAMPLES];
    dwt_map refined, before, middle, after;

    /* Of the plane in hand, as in dwt_cell_symbols. */
    dwt_map members[DWT_PASS_KINDS], fresh, ends_run;
    dwt_map symbols[DWT_SYMBOL_WORDS], signs[DWT_SYMBOL_WORDS];
    uint32_t slack[DWT_MODEL_SLACK_WORDS];
} dwt_block_model;

/* Lists what the style adds to a cleanup pass, and returns how many symbols that is. */
DWT_INLINE size_t dwt_list_segmentation(unsigned style, uint8_t *symbols)
{
    const unsigned count = style & DWT_STYLE_SEGSYM ? DWT_SEGMENTATION_DECISIONS : 0;
    for (unsigned i = 0; i < count; i++)
        symbols[i] = dwt_segmentation_symbol(i);
    return count;
}

/* Returns the number of planes to code. */
unsigned DWT_ISA_NAME(dwt_model_block)(dwt_block_model *model, const dwt_block_samples *samples, bool wants_gains);

/* Moves down to the next of them. */
void DWT_ISA_NAME(dwt_model_plane)(dwt_block_model *model, bool is_bypassed);

/* Returns the number of symbols in one of that plane's passes. It may write a few bytes after them. */
size_t DWT_ISA_NAME(dwt_list_symbols)(const dwt_block_model *model, dwt_pass_kind kind, uint8_t *symbols);

int32_t DWT_ISA_NAME(dwt_gain_of_pass)(const dwt_block_model *model, dwt_pass_kind kind);

#endif
