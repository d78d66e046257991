/* The classic coder's rules as look-up tables. The GPU has a copy in shared memory. */
#ifndef DWT_KERNELS_CLASSIC_TABLES_H
#define DWT_KERNELS_CLASSIC_TABLES_H

#include <stdalign.h>

#include "kernels/common/classic/mq.h"
#include "kernels/common/classic/window.h"

/*
 * An MQ decoder reads raw bits if it halves its interval every time. So one more context, whose estimate never moves,
 * and maps that lead only to it, let the GPU's lanes run raw and MQ passes with the same instructions.
 */
enum {
    DWT_RAW_STATE = DWT_MQ_STATES,
    DWT_RAW_BAND = DWT_BAND_HH + 1,
};

/* What a context becomes when the coder renormalises. */
typedef struct dwt_mq_successors {
    alignas(8) uint32_t after_mps;
    uint32_t after_lps;
} dwt_mq_successors;

typedef struct dwt_classic_tables {
    alignas(16) dwt_mq_successors successors[DWT_MQ_MPS_ESTIMATE + DWT_RAW_STATE + 1]; /* by estimate */
    uint32_t initial_contexts[DWT_CONTEXT_RAW + 1];
    uint8_t zero_contexts[DWT_RAW_BAND + 1][DWT_NEIGHBOURHOOD_INDICES]; /* by orientation */
    uint8_t sign_contexts[2][DWT_NEIGHBOURHOOD_INDICES];                /* MQ, then raw */
} dwt_classic_tables;

DWT_INLINE dwt_mq_successors dwt_mq_successors_of(const dwt_classic_tables *tables, uint32_t word)
{
    return *(const dwt_mq_successors *)((const uint8_t *)tables->successors + (word >> 16));
}

extern __attribute__((visibility("hidden"))) dwt_classic_tables dwt_classic_lookup;

/* Any thread may call this, any number of times, before it reads dwt_classic_lookup. */
void dwt_classic_prepare_lookup(void);

#endif
