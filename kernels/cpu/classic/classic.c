#include "kernels/cpu/classic/classic.h"

#include "kernels/common/classic/tables.h"
#include "kernels/cpu/classic/decode.h"

void dwt_classic_coder_init(dwt_classic_coder *coder, dwt_isa isa)
{
    dwt_classic_prepare_lookup();
    coder->decode = dwt_classic_decode_portable;
#ifdef __x86_64__
    if (isa >= DWT_ISA_AVX2)
        coder->decode = isa == DWT_ISA_AVX2 ? dwt_classic_decode_avx2 : dwt_classic_decode_avx512;
#else
    (void)isa;
#endif
}
