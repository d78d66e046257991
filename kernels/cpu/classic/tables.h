/* The look-up tables of the classic coder on the CPU, which dwt_classic_coder_init() fills once. */
#ifndef DWT_KERNELS_CPU_CLASSIC_TABLES_H
#define DWT_KERNELS_CPU_CLASSIC_TABLES_H

#include "kernels/common/classic/mq.h"
#include "kernels/common/classic/window.h"

typedef struct dwt_classic_tables {
    uint32_t after_mps[DWT_MQ_ESTIMATES], after_lps[DWT_MQ_ESTIMATES];
    uint32_t initial_contexts[DWT_CONTEXTS];
    uint8_t sign_contexts[DWT_PATCH_INDICES];
    uint8_t zero_contexts[DWT_BAND_HH + 1][DWT_PATCH_INDICES];
} dwt_classic_tables;

extern __attribute__((visibility("hidden"))) dwt_classic_tables dwt_classic_lookup;

#endif
