#include "kernels/cpu/classic/encode.h"

#include "kernels/common/classic/tables.h"

void dwt_classic_encode(dwt_isa isa, const dwt_block_samples *samples, dwt_classic_output *output, dwt_scratch scratch)
{
    dwt_classic_prepare_lookup();
    switch (isa) {
#ifdef __x86_64__
    case DWT_ISA_AVX512:
        dwt_classic_encode_avx512(samples, output, scratch);
        break;
    case DWT_ISA_AVX2:
        dwt_classic_encode_avx2(samples, output, scratch);
        break;
#endif
    default:
        dwt_classic_encode_portable(samples, output, scratch);
    }
}
