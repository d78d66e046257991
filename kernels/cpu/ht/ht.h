/* The HT block coder (T.814) on the CPU. */
#ifndef DWT_KERNELS_CPU_HT_H
#define DWT_KERNELS_CPU_HT_H

#include "kernels/cpu/block.h"
#include "kernels/cpu/isa.h"

/* The room that `encode` needs at `bytes`, whatever the block. */
enum {
    DWT_HT_BLOCK_ROOM = 20480
};

typedef struct dwt_ht_coder {
    /*
     * Codes the whole magnitudes as one cleanup pass, so with planes - 1 missing planes. Returns its length: 0 for a
     * block of zeros, which has no pass.
     */
    uint32_t (*encode)(const dwt_block_samples *samples, uint8_t *bytes, dwt_scratch scratch);
    /* Takes 1 to 3 passes. Returns false if the bytes are invalid, leaving anything in the block's coefficients. */
    bool (*decode)(const dwt_block_code *code, const dwt_block_samples *samples, dwt_scratch scratch);
    /* The same for a list. A block's bits must be read one after another, so many blocks go faster together. */
    void (*decode_list)(dwt_listed_block *blocks, size_t count, dwt_scratch scratch);
} dwt_ht_coder;

void dwt_ht_coder_init(dwt_ht_coder *coder, dwt_isa isa);

/*
 * Codes the magnitudes down to `plane` in a cleanup pass, and the plane below it in SigProp if `passes` is 2 or 3 and
 * in MagRef if it is 3. There are no passes if the cleanup has only zeros, and one if refinement has nothing to say.
 * Needs plane < samples->planes, and DWT_HT_BLOCK_ROOM at `bytes`.
 */
dwt_block_code dwt_ht_encode_passes(const dwt_ht_coder *coder, const dwt_block_samples *samples, unsigned plane,
                                    unsigned passes, uint8_t *bytes, dwt_scratch scratch);

#endif
