#include "kernels/cpu/wide/wide.h"

#define KERNELS(isa)                                                                                                   \
    ((dwt_wide_kernels){dwt_wide_analyse_##isa, dwt_wide_synthesise_##isa, dwt_wide_encode_##isa,                      \
                        dwt_wide_decode_##isa})

dwt_wide_kernels dwt_wide_kernels_for(dwt_isa isa)
{
#ifdef __x86_64__
    if (isa >= DWT_ISA_AVX2)
        return isa == DWT_ISA_AVX2 ? KERNELS(avx2) : KERNELS(avx512);
#endif
    (void)isa;
    return KERNELS(portable);
}
