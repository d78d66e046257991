/*
 * Vector code is written once and built for each instruction set, with DWT_ISA set to its name (portable, avx2 or
 * avx512) and DWT_VECTOR_BYTES to 16, 32 or 64. Each module has a table of functions that plain C fills first.
 */
#ifndef DWT_KERNELS_CPU_ISA_H
#define DWT_KERNELS_CPU_ISA_H

#include <stdbool.h>

typedef enum dwt_isa {
    DWT_ISA_C,
    DWT_ISA_PORTABLE, /* SSE2 or NEON */
    DWT_ISA_AVX2,     /* with BMI1, BMI2, LZCNT and POPCNT */
    DWT_ISA_AVX512,   /* F, BW, CD, DQ and VL */
} dwt_isa;

/* The best that this machine runs, capped by the environment: DWT_ISA=c, portable, avx2 or avx512. */
dwt_isa dwt_best_isa(void);
const char *dwt_isa_name(dwt_isa isa);

/* Whether the machine has AVX-512's VBMI and VBMI2, which only the classic coder's lanes use. */
bool dwt_has_vbmi(void);

/* The name that a global has in the build in hand: DWT_ISA_NAME(dwt_lift_init) is dwt_lift_init_avx2, say. */
#define DWT_ISA_NAME(name) DWT_ISA_JOIN(name, DWT_ISA)
#define DWT_ISA_JOIN(name, isa) DWT_ISA_PASTE(name, isa)
#define DWT_ISA_PASTE(name, isa) name##_##isa

#endif
