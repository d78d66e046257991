#define LANE_BITS 16
#define ENCODE DWT_ISA_NAME(dwt_ht_encode_16)
#include "kernels/cpu/ht/encode_template.h"
