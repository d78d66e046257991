#include "kernels/cpu/wavelet/lines.h"

const dwt_line_kernels *dwt_line_kernels_for(dwt_coefficient_type type, dwt_isa isa)
{
    static const dwt_line_kernels *const tables[][3] = {
        [DWT_ISA_C] = {&dwt_lines_i16_c, &dwt_lines_i32_c, &dwt_lines_f32_c},
        [DWT_ISA_PORTABLE] = {&dwt_lines_i16_portable, &dwt_lines_i32_portable, &dwt_lines_f32_portable},
#ifdef __x86_64__
        [DWT_ISA_AVX2] = {&dwt_lines_i16_avx2, &dwt_lines_i32_avx2, &dwt_lines_f32_avx2},
        [DWT_ISA_AVX512] = {&dwt_lines_i16_avx512, &dwt_lines_i32_avx512, &dwt_lines_f32_avx512},
#endif
    };
    return tables[isa][type];
}
