/* The scalar MQ encoder. */
#ifndef DWT_KERNELS_CPU_CLASSIC_ENCODE_PASSES_H
#define DWT_KERNELS_CPU_CLASSIC_ENCODE_PASSES_H

#include "kernels/common/classic/encode_writer.h"
#include "kernels/cpu/isa.h"

typedef struct dwt_mq_encoder {
    dwt_mq_writer writer;
    uint32_t width; /* A */
    uint32_t contexts[DWT_CONTEXTS];
} dwt_mq_encoder;

void DWT_ISA_NAME(dwt_code_symbols)(dwt_mq_encoder *mq, const uint8_t *symbols, size_t count);

#endif
