#define LANE_BITS 32
#define ENCODE DWT_ISA_NAME(dwt_ht_encode_32)
#include "kernels/cpu/ht/encode_template.h"
