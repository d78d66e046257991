#include "kernels/cpu/isa.h"

#include <stdlib.h>
#include <string.h>

const char *dwt_isa_name(dwt_isa isa)
{
    static const char *const names[] = {"c", "portable", "avx2", "avx512"};
    return names[isa];
}

static dwt_isa machine_isa(void)
{
#ifdef __x86_64__
    /* No processor has AVX2 and BMI2 without LZCNT and POPCNT. */
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2"))
        return DWT_ISA_PORTABLE;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return DWT_ISA_AVX512;
    return DWT_ISA_AVX2;
#else
    return DWT_ISA_PORTABLE;
#endif
}

bool dwt_has_vbmi(void)
{
#ifdef __x86_64__
    return __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2");
#else
    return false;
#endif
}

dwt_isa dwt_best_isa(void)
{
    const dwt_isa best = machine_isa();
    const char *cap = getenv("DWT_ISA");
    for (dwt_isa isa = DWT_ISA_C; cap && isa < best; isa++)
        if (strcmp(cap, dwt_isa_name(isa)) == 0)
            return isa;
    return best;
}
