#include "kernels/cpu/render/render.h"

dwt_row_renderer dwt_row_renderer_for(dwt_isa isa)
{
#ifdef __x86_64__
    if (isa >= DWT_ISA_AVX2)
        return isa >= DWT_ISA_AVX512 ? dwt_render_row_avx512 : dwt_render_row_avx2;
#endif
    return isa >= DWT_ISA_PORTABLE ? dwt_render_row_portable : dwt_render_row_c;
}
