/* The vector HT coder in each of its builds. */
#ifndef DWT_KERNELS_CPU_HT_CODER_H
#define DWT_KERNELS_CPU_HT_CODER_H

#include "kernels/cpu/ht/ht.h"

extern const dwt_ht_coder dwt_ht_coder_portable, dwt_ht_coder_avx2, dwt_ht_coder_avx512;

#endif
